//! The manual tells the truth: its commands print what it shows, and its links lead somewhere.

mod common;

use std::fs;
use std::path::{Path, PathBuf};

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// Runs a page's `console` blocks in an empty folder. Each line of output that it shows must be
/// printed, in order. A `yaml` block that begins with `# NAME.yaml` is written to that file first.
fn replay(page: &str) {
    let (text, folder) =
        (fs::read_to_string(root().join(page)).unwrap(), tempfile::tempdir().unwrap());
    let mut commands = 0;
    for block in text.split("```").skip(1).step_by(2) {
        if let Some(file) = block.strip_prefix("yaml\n") {
            let name = file.lines().next().unwrap().strip_prefix("# ").unwrap();
            fs::write(folder.path().join(name), file).unwrap();
        }
        for command in
            block.strip_prefix("console").unwrap_or_default().split("\n$ beliefq ").skip(1)
        {
            let (arguments, shown) = command.split_once('\n').unwrap_or((command, ""));
            let ran =
                common::beliefq().current_dir(&folder).args(arguments.split(' ')).output().unwrap();
            let printed = String::from_utf8([ran.stderr, ran.stdout].concat()).unwrap();
            assert_eq!(
                ran.status.success(),
                !shown.starts_with("error"),
                "{arguments}:\n{printed}"
            );
            let mut lines = printed.lines().map(str::trim_end);
            for line in shown.lines().filter(|line| !["", "…"].contains(line)) {
                assert!(
                    lines.any(|printed| printed == line),
                    "{page} shows\n{line}\nbut `{arguments}` prints\n{printed}"
                );
            }
            commands += 1;
        }
    }
    assert!(commands > 0);
}

#[test]
fn the_readme_shows_real_output() {
    replay("README.md");
}

#[test]
fn the_tutorial_shows_real_output() {
    replay("docs/tutorial.md");
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

#[test]
fn links_lead_to_files() {
    for page in files(&root().join("docs")).into_iter().chain([root().join("README.md")]) {
        for rest in fs::read_to_string(&page).unwrap().split("](").skip(1) {
            let target = rest.split([')', '#']).next().unwrap();
            assert!(
                target.contains("://") || page.with_file_name(target).exists() || target.is_empty(),
                "{page:?}: {target}"
            );
        }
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
