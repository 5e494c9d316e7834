//! The experiment file. All of it is checked, and every model loaded, before anything runs.

mod arms;
mod options;
mod outputs;

use std::path::Path;

use rustc_hash::FxHashMap;
use serde::de::DeserializeOwned;

use super::plan::Plan;
use super::{Experiment, folder};
use crate::base::text::closest;
use crate::format::mistake::{Located, Reading};
use crate::format::yaml::tree::{Entry, Kind, Node, Tree};
use crate::format::{text, yaml};
use crate::{Error, Result};
use options::Block;

const KEYS: [&str; 11] = [
    "format",
    "description",
    "models",
    "model",
    "learners",
    "sweep",
    "figures",
    "tables",
    "style",
    "formats",
    "statistic",
];

pub fn read(path: &Path) -> Result<Experiment> {
    let source = yaml::prepare(text::read(path, false)?);
    let beside = std::path::absolute(path).map_err(Error::io(path))?.with_file_name("");
    let name = folder::file_name(&path.file_stem().unwrap_or_default().to_string_lossy());
    let read = Tree::parse(&source).and_then(|tree| experiment(tree.root(), &beside, name));
    read.map_err(|mistake| {
        Error::input(mistake.show(&path.display().to_string(), &source).to_string())
    })
}

fn experiment(root: Node, beside: &Path, name: String) -> Reading<Experiment> {
    if root.kind() != Kind::Map || root.entries()?.iter().any(|entry| entry.key.is("transitions")) {
        return root.fail("this is no experiment file, which starts like `models: [tiger]`");
    }
    let top = Block::read(root, &KEYS, beside)?;
    if let Some(format) = top.get("format").filter(|format| format.text() != "1") {
        return format.fail(match format.text().parse::<f64>() {
            Ok(_) => "this version of beliefq reads `format: 1`",
            Err(_) => "`format` is the file's version: did you mean `formats`?",
        });
    }
    let (arms, problems) = arms::read(root, &top, beside)?;
    let statistic = top.get("statistic").map(keyword).transpose()?.unwrap_or_default();
    let outputs = outputs::Reader { arms: &arms, problems: &problems, statistic };
    let (figures, tables) = outputs.read(top.given("figures"), top.given("tables"))?;
    let mut plan = Plan { figures, tables, ..Plan::new(arms, statistic) };
    if let Some(formats) = top.get("formats") {
        plan.formats = list(formats).into_iter().map(keyword).collect::<Reading<_>>()?;
    }
    plan.style = top.get("style").map(keyword).transpose()?.unwrap_or_default();
    plan.check().or_else(|why| root.fail(why))?;
    Ok(Experiment { usual_folder: folder::usual(&name), name, plan, problems })
}

/// A key or a keyword as we spell it: `Step_Size` and `--step-size` are `step-size`.
fn spelling(typed: &str) -> String {
    typed
        .trim()
        .trim_start_matches('-')
        .to_lowercase()
        .replace(['_', ' '], "-")
        .replace("behavior", "behaviour")
}

fn keyword<T: DeserializeOwned>(node: Node) -> Reading<T> {
    let word = spelling(node.scalar("a word")?);
    serde_json::from_value(word.into()).or_else(|why| node.fail(reworded(&why)))
}

/// serde's complaint, without its programmer's terms.
fn reworded(why: &serde_json::Error) -> String {
    why.to_string().replace("unknown variant", "unknown value").replace("f64", "a number")
}

/// A list's items. One item may stand without brackets.
fn list(node: Node) -> Vec<Node> {
    match node.kind() {
        Kind::List => node.items().collect(),
        _ if node.is_null() => Vec::new(),
        _ => vec![node],
    }
}

/// The file that a node names, if there is one at that path from the folder `beside`.
fn file(node: Node, beside: &Path) -> Option<String> {
    let path = beside.join(node.text().replace('\\', "/"));
    path.is_file().then(|| path.to_string_lossy().into())
}

/// A name that will be printed.
fn label(node: Node) -> Reading<String> {
    const LONGEST: usize = 200;
    let text = node.scalar("a label")?;
    node.check_name(text)?;
    if text.chars().count() > LONGEST || text.trim().is_empty() || text.contains(char::is_control) {
        return node.fail(format!("a label is one line of 1 to {LONGEST} characters"));
    }
    Ok(text.into())
}

/// A map's entries under the names that `name` gives their keys. A key of its own hides a merged one.
fn entries<'a>(map: Node<'a>, name: fn(&str) -> String) -> Reading<Vec<(String, Entry<'a>)>> {
    if map.is_null() {
        return Ok(Vec::new());
    } else if map.kind() != Kind::Map {
        return map.fail(format!("expected a map, as in {{key: value}}{}", map.hint()));
    }
    let (mut found, mut ranks) = (Vec::new(), FxHashMap::default());
    for entry in map.entries()? {
        let name = name(entry.key.text());
        match ranks.insert(name.clone(), entry.rank) {
            None => found.push((name, entry)),
            Some(rank) if rank == entry.rank => {
                return entry.key.fail(format!("`{name}` is given twice"));
            }
            Some(_) => {}
        }
    }
    Ok(found)
}

/// Refuses a name that is not among the `known` ones.
fn unknown<T>(node: Node, what: &str, known: &[&str]) -> Reading<T> {
    const SYNONYMS: [(&str, &[&str]); 6] = [
        ("learners", &["algorithms", "agents", "methods"]),
        ("step-size", &["alpha", "lr", "learning-rate"]),
        ("discount", &["gamma"]),
        ("behaviour", &["epsilon", "exploration", "policy"]),
        ("seeds", &["runs", "trials", "repeats"]),
        ("steps", &["iterations", "timesteps"]),
    ];
    let typed = spelling(node.text());
    let synonym =
        SYNONYMS.iter().find(|(ours, theirs)| known.contains(ours) && theirs.contains(&&*typed));
    let help = match synonym.map(|(ours, _)| ours).or_else(|| closest(node.text(), known)) {
        _ if ["out", "threads"].contains(&&*typed) => format!("give `--{typed}` to the command"),
        _ if node.text().contains(':') && !node.hint().is_empty() => node.hint().trim().into(),
        Some(meant) => format!("did you mean `{meant}`?"),
        None if known.is_empty() => "there is none".into(),
        None => format!("choose from {}", known.join(", ")),
    };
    node.fail(format!("unknown {what} `{}`: {help}", node.text()))
}
