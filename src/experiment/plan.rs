//! An experiment with everything settled: what to run, and what to draw from the results.

use std::num::NonZeroUsize;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::figures::FigurePlan;
use super::folder::file_name;
use super::tables::TablePlan;
use super::{Statistic, store};
use crate::base::text::{grouped, spelled};
use crate::builtin::Problem;
use crate::learn::{self, Algorithm, Settings};
use crate::model::{Changes, Names, Pomdp};
use crate::plot::{Format, Style};
use crate::{Error, Result};

const MOST_RUNS: usize = 1_000_000;
const ENDINGS: [&str; 8] = ["pdf", "svg", "png", "csv", "md", "tex", "caption.txt", "caption.tex"];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Plan {
    pub arms: Vec<Arm>,
    pub figures: Vec<FigurePlan>,
    pub tables: Vec<TablePlan>,
    /// What else its folder holds: the policy and the curves of `learn`.
    pub other_files: Vec<String>,
    pub statistic: Statistic,
    pub style: Style,
    pub formats: Vec<Format>,
}

/// A model as the experiment found it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Model {
    pub label: String,
    /// An absolute path or a built-in name, and nothing for a problem that a program gave.
    pub source: Option<String>,
    pub changes: Changes,
    /// The hash of its numbers.
    pub hash: String,
    /// That with its names, since stored results quote them.
    pub key: String,
}

/// One learner on one model, at one point of the sweep. It is run once for each seed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Arm {
    pub model: Model,
    pub learner: String,
    /// Each swept option with its value, as typed.
    pub swept: Vec<(String, String)>,
    pub settings: Settings,
    pub seeds: usize,
    /// Where the store keeps its results.
    pub key: String,
}

impl Model {
    pub fn new(problem: &Problem, source: Option<String>, changes: Changes) -> Self {
        let (hash, pomdp) = (problem.hash(), problem.pomdp());
        let sets = pomdp.into_iter().flat_map(|m| [m.states(), m.actions(), m.observations()]);
        let names = store::sha256(sets.flat_map(Names::iter).map(|name| format!("{name}\n")));
        let key = store::key(&(&hash, names, pomdp.map(Pomdp::has_costs)));
        Self { label: problem.name().into(), source, changes, hash, key }
    }

    /// Loads it again, and fails if it is no longer what it was.
    pub fn reload(&self) -> Result<Problem> {
        let Some(source) = &self.source else {
            return Err(Error::input("these results are from `learn`: give that command again"));
        };
        let problem = Problem::load(source, &self.changes)?;
        if Self::new(&problem, None, Changes::default()).key != self.key {
            let cause = "has changed since this experiment began: run the experiment file again";
            return Err(Error::input(format!("{source} {cause}")));
        }
        Ok(problem)
    }
}

/// A run does not depend on how many others there are, so more seeds add to the same key.
fn key(model: &Model, problem: &Problem, settings: &Settings) -> Result<String> {
    let algorithm = settings.algorithm.or(Some(Algorithm::QLearning));
    let settings = Settings { algorithm, ..settings.check(problem)? };
    Ok(store::key(&(&model.key, settings, learn::VERSION)))
}

impl Arm {
    /// Fails if the settings make no sense for the problem. With no `learner` its algorithm names it.
    pub fn new(
        model: Model,
        problem: &Problem,
        learner: Option<&str>,
        settings: Settings,
    ) -> Result<Self> {
        let algorithm = match settings.algorithm.unwrap_or(Algorithm::QLearning) {
            Algorithm::QLearning => "Q-learning".into(),
            other @ (Algorithm::Ibql | Algorithm::Td | Algorithm::Sarsa) => {
                spelled(other).to_uppercase()
            }
            other => spelled(other).replace("-q", "-Q").replace("-vi", " VI"),
        };
        let (key, seeds) = (key(&model, problem, &settings)?, settings.seed_count());
        let learner = learner.map_or(algorithm, String::from);
        Ok(Self { model, learner, swept: Vec::new(), settings, seeds, key })
    }

    /// Whether this version of the algorithms would keep its results under the same key.
    pub fn is_current(&self, problem: &Problem) -> bool {
        key(&self.model, problem, &self.settings).is_ok_and(|key| key == self.key)
    }

    /// The value of a swept option.
    pub fn value(&self, option: &str) -> Option<&str> {
        self.swept.iter().find(|(name, _)| name == option).map(|(_, value)| value.as_str())
    }

    /// Its learner with its swept options.
    pub fn label(&self) -> String {
        self.parts(None).join(", ")
    }

    /// What sets it apart on its model: its learner, and each swept option but for `except`.
    pub fn parts(&self, except: Option<&str>) -> Vec<String> {
        let swept = self.swept.iter().filter(|(option, _)| Some(option.as_str()) != except);
        let swept = swept.map(|(option, value)| format!("{option} = {value}"));
        [self.learner.clone()].into_iter().chain(swept).collect()
    }

    /// Its name in a message.
    pub fn name(&self) -> String {
        format!("{} on {}", self.label(), self.model.label)
    }
}

impl Plan {
    /// A plan that draws nothing yet.
    pub fn new(arms: Vec<Arm>, statistic: Statistic) -> Self {
        let (style, formats) = (Style::default(), Format::ALL.into());
        Self {
            arms,
            figures: vec![],
            tables: vec![],
            other_files: vec![],
            statistic,
            style,
            formats,
        }
    }

    /// The stems of its figures' and tables' files.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.figures
            .iter()
            .map(|figure| &*figure.name)
            .chain(self.tables.iter().map(|table| &*table.name))
    }

    /// Every file that may have been drawn from it.
    pub fn files(&self) -> impl Iterator<Item = String> {
        let endings = |name| ENDINGS.map(|ending| format!("{name}.{ending}"));
        self.names().flat_map(endings).chain(self.other_files.iter().cloned())
    }

    /// Whether anything is made from the policy of the arm's first seed, which may be large.
    pub fn needs_policy(&self, arm: &Arm) -> bool {
        let shows = |figure: &FigurePlan| figure.kind.shows_space() && figure.selection.has(arm);
        !self.other_files.is_empty() || self.figures.iter().any(shows)
    }

    /// What must hold of a plan that was read back: above all, that it names no file elsewhere.
    pub fn check(&self) -> Result<(), String> {
        let keys = self.arms.iter().map(|arm| &*arm.key);
        let mut names = self.names().chain(keys).chain(self.other_files.iter().map(String::as_str));
        if let Some(name) = names.find(|name| *name != file_name(name)) {
            return Err(format!("`{name}` is no file name"));
        }
        let runs = self.arms.iter().map(|arm| arm.seeds).fold(0, usize::saturating_add);
        if !(1..=MOST_RUNS).contains(&runs) {
            let (runs, most) = (grouped(runs as u64), grouped(MOST_RUNS as u64));
            return Err(format!("this makes {runs} runs, and the limit is {most}"));
        }
        Ok(())
    }

    /// What tells its results from those of another experiment.
    pub fn identity(&self) -> String {
        let mut runs: Vec<_> = self.arms.iter().map(|arm| (&arm.key, arm.seeds)).collect();
        runs.sort_unstable();
        store::key(&runs)[..8].into()
    }
}

/// Which arms a figure or a table shows. An empty list stands for all.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Selection {
    pub models: Vec<String>,
    pub learners: Vec<String>,
}

impl Selection {
    pub fn has(&self, arm: &Arm) -> bool {
        let allows = |list: &[String], name| list.is_empty() || list.contains(name);
        allows(&self.models, &arm.model.label) && allows(&self.learners, &arm.learner)
    }
}

/// One of several equal parts of an experiment's runs, written `I/N` with `I` from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Shard {
    index: usize,
    count: NonZeroUsize,
}

impl Shard {
    /// The whole experiment.
    pub const WHOLE: Self = Self { index: 0, count: NonZeroUsize::MIN };

    /// Runs are dealt out in turn, so that each shard gets its share of the long ones.
    pub(super) fn has(self, run: usize) -> bool {
        run % self.count == self.index
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let number = |text: &str| text.trim().parse::<NonZeroUsize>().ok();
        let parts = text.split_once('/').and_then(|(i, n)| number(i).zip(number(n)));
        match parts.filter(|(index, count)| index <= count) {
            Some((index, count)) => Ok(Self { index: index.get() - 1, count }),
            None => Err("write I/N with I from 1 to N, such as 2/3".into()),
        }
    }
}

impl TryFrom<String> for Shard {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(Shard { index, count }: Shard) -> Self {
        format!("{}/{count}", index + 1)
    }
}
