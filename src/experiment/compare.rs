//! Figures and tables of learners that a program ran itself, such as with a rule of its own.

use std::path::Path;

use super::draw::{self, Drawn};
use super::figures::{FigureKind, FigurePlan};
use super::plan::{Arm, Model, Plan};
use super::results::{Outcome, Results};
use super::store::Store;
use super::tables::TablePlan;
use super::{Look, Statistic};
use crate::learn::Report;
use crate::{Error, Result, Silent};

/// Draws labelled reports side by side into `out`: the figures of these `kinds`, a summary table
/// and, for several labels, their paired differences. Nothing is stored.
pub fn compare(
    learners: &[(&str, &Report)],
    kinds: &[FigureKind],
    out: &Path,
    look: &Look,
) -> Result<Drawn> {
    let arm = |&(label, report): &(&str, &Report)| {
        let (name, hash) = (report.summary.model.name.clone(), report.summary.model.hash.clone());
        let (changes, key) = (Default::default(), hash.clone());
        let model = Model { label: name, source: None, changes, hash, key };
        let (settings, seeds, key) = (Default::default(), report.runs.len(), String::new());
        Arm { model, learner: label.into(), swept: Vec::new(), settings, seeds, key }
    };
    let mut plan = Plan::new(learners.iter().map(arm).collect(), Statistic::Mean);
    let names = super::distinct(plan.arms.iter().map(Arm::name));
    if learners.is_empty()
        || names.len() < learners.len()
        || plan.arms.iter().any(|arm| arm.seeds == 0)
    {
        return Err(Error::input(
            "give at least one report, each with its runs and a label of its own",
        ));
    }
    plan.figures = kinds.iter().map(|&kind| FigurePlan::new(kind, plan.statistic)).collect();
    plan.tables = TablePlan::usual(&plan.arms, plan.statistic);
    look.apply(&mut plan);
    let outcomes = plan.arms.iter().zip(learners).map(|(arm, (_, report))| Outcome {
        arm,
        summary: report.summary.clone(),
        runs: report.runs.clone(),
    });
    let results = Results {
        outcomes: outcomes.collect(),
        store: Store(out.into()),
        missing: 0,
        damaged: Vec::new(),
    };
    draw::all(&plan, &results, out, &Silent)
}
