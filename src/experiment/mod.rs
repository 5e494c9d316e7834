//! Experiments: models × learners × sweeps × seeds, kept in a store and drawn from it.
//!
//! ```
//! use beliefq::Silent;
//! use beliefq::experiment::{Experiment, Shard};
//!
//! let folder = tempfile::tempdir().unwrap();
//! let (file, out) = (folder.path().join("steps.yaml"), folder.path().join("results"));
//! std::fs::write(&file, "{models: [tiger], seeds: 2, sweep: {steps: [1e3, 1e4]}, figures: []}").unwrap();
//! let experiment = Experiment::read(&file)?;
//! assert_eq!(experiment.run(&out, Shard::WHOLE, true, &Silent)?.runs.done, 4);
//! assert_eq!(experiment.run(&out, Shard::WHOLE, true, &Silent)?.runs.reused, 4);
//! assert!(out.join("summary.tex").exists());
//! # Ok::<(), beliefq::Error>(())
//! ```
//!
//! [`learn`] is the case of one learner on one model, and [`plot`] redraws the results of either.

mod caption;
mod compare;
mod draw;
mod figures;
mod folder;
mod one_arm;
mod plan;
mod report;
mod results;
mod slurm;
mod spec;
mod statistics;
mod store;
mod survey;
mod tables;
mod work;

use std::collections::{BTreeMap, HashSet};
use std::hash::Hash;
use std::path::{Path, PathBuf};

pub use compare::compare;
pub use draw::{Drawn, Look, Redraw, plot};
pub use figures::FigureKind;
pub use figures::forgetting::figure as forgetting_figure;
pub use one_arm::{Output, learn};
pub use plan::Shard;
pub use report::{Pending, Preview, Report};
pub use slurm::{Slurm, Submission};
pub use statistics::Statistic;
pub(crate) use store::key as digest;
pub use survey::Counts;

use crate::base::text::listed;
use crate::builtin::Problem;
use crate::{Error, Monitor, Result};
use folder::Folder;
use plan::Plan;
use results::Results;
use store::Store;
use survey::Survey;

/// The problems of an experiment, by their models' keys.
type Problems = BTreeMap<String, Problem>;

/// An experiment that has been checked in full, with its models loaded.
pub struct Experiment {
    name: String,
    usual_folder: PathBuf,
    plan: Plan,
    problems: Problems,
}

impl Experiment {
    /// Reads an experiment file or, given a folder of results, the experiment that they are from.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        if !path.is_dir() {
            return spec::read(path);
        }
        let (plan, mut problems) = (Folder::open(path)?.1, Problems::new());
        for model in plan.arms.iter().map(|arm| &arm.model) {
            if !problems.contains_key(&model.key) {
                problems.insert(model.key.clone(), model.reload()?);
            }
        }
        if plan.arms.iter().any(|arm| !arm.is_current(&problems[&arm.model.key])) {
            return Err(Error::input(
                "these results are from another version of beliefq: run the experiment file again",
            ));
        }
        let name = folder::file_name(&path.file_name().unwrap_or_default().to_string_lossy());
        Ok(Self { name, usual_folder: path.into(), plan, problems })
    }

    /// Where its results go unless the user says otherwise.
    pub fn usual_folder(&self) -> &Path {
        &self.usual_folder
    }

    /// What the user should know of how the models were read, of learners that do not differ, and
    /// of what will not be drawn.
    pub fn remarks(&self) -> Vec<String> {
        let of = |p: &Problem| {
            p.remarks().iter().map(|r| format!("{}: {r}", p.name())).collect::<Vec<_>>()
        };
        let crowded = (self.plan.arms.len() > figures::MOST_LINES && self.plan.figures.len() < 2)
            .then(|| {
                "there are too many arms to draw a curve for each: choose some under `figures`"
                    .into()
            });
        let alike = grouped_by(&self.plan.arms, |arm| (&arm.model.label, &arm.swept, &arm.key));
        let twins = alike.iter().filter(|(_, arms)| arms.len() > 1).map(|(_, arms)| {
            let names = listed(arms.iter().map(|arm| format!("`{}`", arm.learner)), 6);
            format!("{names} have the same settings, and so the same results")
        });
        distinct(self.problems.values().flat_map(of).chain(twins).chain(crowded))
    }

    /// Overrides the file's style and formats.
    pub fn restyle(&mut self, look: &Look) {
        look.apply(&mut self.plan);
    }

    /// Says how much of the shard's work is left in `out`, and changes nothing.
    pub fn preview(&self, out: &Path, shard: Shard, monitor: &dyn Monitor) -> Result<Preview> {
        let survey = Survey::new(&self.plan, &Folder::at(out).store(), shard, monitor)?;
        Ok(Preview::new(&self.plan, &survey, out))
    }

    /// Does the shard's runs that `out` lacks. Then, if asked to `draw` and all shards have ended,
    /// it draws the figures and tables.
    pub fn run(
        &self,
        out: &Path,
        shard: Shard,
        draw: bool,
        monitor: &dyn Monitor,
    ) -> Result<Report> {
        let store = self.prepare(out, monitor)?;
        let survey = Survey::new(&self.plan, &store, shard, monitor)?;
        let (runs, errors) = work::run(&survey, &self.problems, &store, monitor)?;
        let failures =
            distinct(errors.iter().map(|(arm, error)| format!("{}: {error}", arm.name())));
        let mut report =
            Report { runs, failures, waiting: 0, out: out.into(), drawn: Drawn::default() };
        if draw && report.failures.is_empty() {
            let results = Results::load(&self.plan, &store, monitor)?;
            report.waiting = results.missing;
            if results.missing == 0 {
                report.drawn = draw::all(&self.plan, &results, out, monitor)?;
            }
        }
        Ok(report)
    }

    /// Makes `out` this experiment's folder, and stores what its figures need besides the runs.
    fn prepare(&self, out: &Path, monitor: &dyn Monitor) -> Result<Store> {
        let folder = Folder::at(out);
        folder.adopt(&self.plan, monitor)?;
        figures::forgetting::store_curves(&self.plan, &self.problems, &folder.store(), monitor)?;
        Ok(folder.store())
    }
}

/// The items without repeats, in the order that they first come.
fn distinct<T: Clone + Eq + Hash>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = HashSet::new();
    items.into_iter().filter(|item| seen.insert(item.clone())).collect()
}

/// The items by key, with the keys in the order that they first come.
fn grouped_by<T, K: Clone + Eq + Hash>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> Vec<(K, Vec<T>)> {
    let (mut groups, mut places) = (Vec::new(), std::collections::HashMap::new());
    for item in items {
        let place = *places.entry(key(&item)).or_insert_with_key(|key| {
            groups.push((key.clone(), Vec::new()));
            groups.len() - 1
        });
        groups[place].1.push(item);
    }
    groups
}
