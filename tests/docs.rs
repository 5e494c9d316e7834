//! The manual tells the truth: its commands print what it shows, and its links lead somewhere.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use clap::{Arg, Command};
use rayon::prelude::*;

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

/// Each page's path and text.
fn pages() -> Vec<(PathBuf, String)> {
    let paths = files(&root().join("docs")).into_iter().chain([root().join("README.md")]);
    paths.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

/// Whether a line is as the manual shows it, where `…` stands for any text.
fn fits(printed: &str, shown: &str) -> bool {
    let Some((start, rest)) = shown.split_once('…') else { return printed == shown };
    printed.strip_prefix(start).is_some_and(|after| {
        (0..=after.len()).filter_map(|at| after.get(at..)).any(|after| fits(after, rest))
    })
}

/// Gives a page's `console` blocks to a shell, in a folder that holds only `examples` and `models`,
/// and counts the commands. Each line of output that the page shows must be printed, in order. A
/// block that begins with `# NAME.ext` is written to that file first.
#[cfg(unix)]
fn replay((page, text): &(PathBuf, String)) -> usize {
    let (folder, mut commands) = (tempfile::tempdir().unwrap(), 0);
    for name in ["examples", "models"] {
        std::os::unix::fs::symlink(root().join(name), folder.path().join(name)).unwrap();
    }
    for block in text.split("```").skip(1).step_by(2) {
        let (language, content) = block.split_once('\n').unwrap();
        let heading = content.lines().next().and_then(|line| line.strip_prefix("# "));
        if let Some(name) = heading.filter(|name| name.contains('.') && !name.contains(' ')) {
            fs::write(folder.path().join(name), content).unwrap();
        }
        for command in block.split("\n$ ").skip(1).filter(|_| language == "console") {
            let (command, shown) = command.split_once('\n').unwrap_or((command, ""));
            let script = format!("beliefq() {{ \"$0\" \"$@\"; }}; exec 2>&1; {command}");
            let mut shell = std::process::Command::new("sh");
            shell.current_dir(&folder).args(["-c", &script, env!("CARGO_BIN_EXE_beliefq")]);
            let ran = shell.output().unwrap();
            let printed = String::from_utf8(ran.stdout).unwrap();
            let fails = shown.starts_with("error") || shown.contains("--require is unmet");
            assert_eq!(ran.status.success(), !fails, "{page:?}: `{command}` prints\n{printed}");
            let mut lines = printed.lines().map(str::trim_end);
            for line in shown.lines().filter(|line| !["", "…"].contains(&line.trim())) {
                assert!(
                    lines.any(|printed| fits(printed, line)),
                    "{page:?} shows\n{line}\nbut `{command}` prints\n{printed}"
                );
            }
            commands += 1;
        }
    }
    commands
}

#[test]
#[cfg(unix)]
fn every_page_shows_real_output() {
    assert!(pages().par_iter().with_max_len(1).map(replay).sum::<usize>() >= 9);
}

#[test]
fn every_page_with_rust_is_a_doc_test() {
    let library = include_str!("../src/lib.rs");
    for (page, _) in pages().iter().filter(|(_, text)| text.contains("```rust")) {
        let page = page.strip_prefix(root()).unwrap().display();
        assert!(library.contains(&format!("include_str!(\"../{page}\")")), "add {page} to lib.rs");
    }
}

/// An argument's row in the table of its command.
fn row(argument: &Arg) -> String {
    let takes_value = argument.get_action().takes_values();
    let mut help = argument.get_help().map(ToString::to_string).unwrap_or_default();
    if let Some(default) = argument.get_default_values().first().filter(|_| takes_value) {
        write!(help, " [default: {}]", default.display()).unwrap();
    }
    for value in argument.get_possible_values().iter().filter(|_| takes_value) {
        let meaning = value.get_help().map(|help| format!(": {help}")).unwrap_or_default();
        write!(help, "<br>`{}`{meaning}", value.get_name()).unwrap();
    }
    let [usage, help] = [argument.to_string(), help].map(|text| text.replace('|', r"\|"));
    format!("| `{usage}` | {help} |\n")
}

fn table<'a>(arguments: impl Iterator<Item = &'a Arg>) -> String {
    let rows: String = arguments.map(row).collect();
    format!("| Argument | Meaning |\n|---|---|\n{rows}")
}

/// The reference, in which the options that commands share stand once.
fn reference(mut program: Command) -> String {
    const SHARED: [&str; 2] = ["Every command", "Model"];
    program.build();
    let mut text = String::new();
    for heading in SHARED {
        let all = program.find_subcommand("info").unwrap().get_arguments();
        let table = table(all.filter(|argument| argument.get_help_heading() == Some(heading)));
        let heading = if heading == "Model" { "Every command that takes a model" } else { heading };
        write!(text, "\n## {heading}\n\n{table}").unwrap();
    }
    for command in program.get_subcommands().filter(|command| command.get_name() != "help") {
        let mut own: Vec<_> = command.get_arguments().collect();
        own.retain(|a| a.get_id() != "help" && !SHARED.map(Some).contains(&a.get_help_heading()));
        own.sort_by_key(|argument| !argument.is_positional());
        let (name, about) = (command.get_name(), command.get_about().unwrap());
        write!(text, "\n## `{name}`\n\n{about}.\n\n{}", table(own.into_iter())).unwrap();
    }
    text
}

#[test]
fn the_page_of_commands_is_the_programs_own_help() {
    const MARK: &str = "<!-- `UPDATE_DOCS=1 cargo test --test docs` writes the rest. -->\n";
    let path = root().join("docs/commands.md");
    let page = fs::read_to_string(&path).unwrap();
    let wanted =
        [page.split_once(MARK).unwrap().0, MARK, &reference(beliefq::cli::definition())].concat();
    if std::env::var_os("UPDATE_DOCS").is_some() {
        return fs::write(path, wanted).unwrap();
    }
    let differing = page.lines().zip(wanted.lines()).find(|(shown, wanted)| shown != wanted);
    assert!(page == wanted, "run this test with UPDATE_DOCS=1: {differing:#?}");
}

/// The anchor that a heading gets.
fn slug(heading: &str) -> String {
    let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
    words.chars().filter(|c| c.is_alphanumeric() || "-_".contains(*c)).collect()
}

#[test]
fn links_lead_to_files_and_headings() {
    for (page, text) in pages() {
        let links = text.split("](").skip(1).map(|rest| rest.split(')').next().unwrap());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            assert!(target.exists(), "{page:?}: {link}");
            if !anchor.is_empty() {
                let text = fs::read_to_string(target).unwrap();
                let mut headings = text.lines().filter(|line| line.starts_with('#'));
                assert!(headings.any(|heading| slug(heading) == anchor), "{page:?}: {link}");
            }
        }
    }
}

#[test]
fn the_map_of_the_code_has_every_module_in_order() {
    let modules = include_str!("../src/lib.rs")
        .lines()
        .filter_map(|line| line.trim_start_matches("pub ").strip_prefix("mod ")?.strip_suffix(';'));
    let page = include_str!("../docs/code.md");
    let map = page.split("\n## ").next().unwrap();
    let rows = map.lines().filter_map(|line| line.strip_prefix("| `")?.split('`').next());
    assert_eq!(rows.collect::<Vec<_>>(), modules.collect::<Vec<_>>());
    for path in page.split('`').filter(|code| code.starts_with("src/")) {
        assert!(root().join(path).exists(), "{path}");
    }
}

#[test]
fn the_map_of_the_papers_names_real_code_and_tests() {
    let sources = [files(&root().join("src")), files(&root().join("tests/learn"))].concat();
    let code: String = sources.iter().map(|path| fs::read_to_string(path).unwrap()).collect();
    let page = fs::read_to_string(root().join("docs/papers.md")).unwrap();
    for row in page.lines().filter(|line| line.starts_with("| ") && !line.starts_with("| In")) {
        let cells = row.rsplit('|').take(3);
        for name in cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)) {
            let is_path = root().join("src").join(name).exists() || root().join(name).exists();
            assert!(is_path || code.contains(&format!("fn {name}(")), "{name}");
        }
    }
}
