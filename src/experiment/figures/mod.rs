//! The kinds of figure: one file for each, which turns outcomes into panels and a caption.

mod belief_chain;
mod convergence;
mod facets;
pub mod forgetting;
mod parameters;
mod returns;
mod space;
mod sweep;
mod value_function;

use serde::{Deserialize, Serialize};

use super::distinct;
use super::plan::{Arm, Selection};
use super::results::{Measure, Outcome, Results};
use super::statistics::{Estimate, Statistic};
use crate::base::text::spelled;
use crate::builtin::Problem;
use crate::learn::{Algorithm, Estimate as Reported, LimitKind};
use crate::plot::{Axis, Figure, Label, Panel, Point};
use crate::{Error, Result};

/// The most lines in one figure.
pub const MOST_LINES: usize = 200;
/// The most arms in a figure that gives each its own panels.
const MOST_APART: usize = 24;

/// A kind of figure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum FigureKind {
    /// The distance from the limit, against steps
    Convergence,
    /// The greedy policy's return, against steps
    Return,
    /// Some components of θ, with their limits
    Parameters,
    /// Learned, limiting and optimal values, with the greedy action
    #[serde(alias = "value")]
    ValueFunction,
    /// The beliefs that were visited, with the anchors
    #[serde(alias = "chain")]
    BeliefChain,
    /// The distance between two filters, against time
    Forgetting,
    /// The final error and return, against a swept option
    Sweep,
}

impl FigureKind {
    /// Whether it shows the whole state space, from the first seed's policy and picture.
    pub(super) fn shows_space(self) -> bool {
        matches!(self, Self::ValueFunction | Self::BeliefChain)
    }

    /// Why it cannot show a problem.
    pub(super) fn unfit(self, problem: &Problem) -> Option<&'static str> {
        if self.shows_space() && !space::can_be_drawn(&problem.mdp().space()) {
            return Some(space::TOO_LARGE);
        }
        (self == Self::Forgetting && problem.pomdp().is_none()).then_some("it has no hidden state")
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FigurePlan {
    pub kind: FigureKind,
    pub name: String,
    pub selection: Selection,
    pub statistic: Statistic,
    pub columns: Option<usize>,
    /// A sweep's option; the first, if none is given.
    pub x: Option<String>,
    /// A sweep's measure; both, if none is given.
    pub y: Option<Measure>,
    pub x_range: [Option<f64>; 2],
    pub y_range: [Option<f64>; 2],
}

impl FigurePlan {
    pub fn new(kind: FigureKind, statistic: Statistic) -> Self {
        let (name, selection, open) = (spelled(kind), Selection::default(), [None; 2]);
        Self {
            kind,
            name,
            selection,
            statistic,
            columns: None,
            x: None,
            y: None,
            x_range: open,
            y_range: open,
        }
    }

    /// The figures of an experiment that lists none.
    pub fn usual(arms: &[Arm], statistic: Statistic) -> Vec<Self> {
        let all = [FigureKind::Convergence, FigureKind::Return, FigureKind::Sweep]
            .map(|kind| Self::new(kind, statistic));
        all.into_iter()
            .filter(|figure| figure.refusal(&arms.iter().collect::<Vec<_>>()).is_none())
            .collect()
    }

    /// The option that a sweep figure of these arms runs along.
    fn option<'a>(&'a self, arms: &[&'a Arm]) -> Option<&'a str> {
        self.x.as_deref().or_else(|| arms.iter().find_map(|arm| Some(&*arm.swept.first()?.0)))
    }

    /// Why it cannot show these arms.
    pub fn refusal(&self, arms: &[&Arm]) -> Option<String> {
        let (count, most) = match self.kind {
            FigureKind::Convergence | FigureKind::Return => (arms.len(), MOST_LINES),
            FigureKind::Forgetting => {
                (distinct(arms.iter().map(|arm| &arm.model.label)).len(), MOST_LINES)
            }
            FigureKind::Sweep => {
                let Some(option) = self.option(arms) else {
                    return Some("nothing is swept: add `sweep: {option: [values]}`".into());
                };
                let line = |arm: &&Arm| (arm.model.label.clone(), arm.parts(Some(option)));
                (distinct(arms.iter().map(line)).len(), MOST_LINES)
            }
            _ => (arms.len(), MOST_APART),
        };
        let fix = "list the `models` and `learners` that it should show";
        (count > most)
            .then(|| format!("it would show {count} arms, and {most} is the limit: {fix}"))
    }

    /// Nothing if none of its runs is done.
    pub fn build(&self, results: &Results) -> Result<Option<Figure>> {
        let outcomes = &results.selected(&self.selection)[..];
        if outcomes.is_empty() {
            return Ok(None);
        }
        let arms: Vec<&Arm> = outcomes.iter().map(|outcome| outcome.arm).collect();
        let refuse = |why: String| Error::input(format!("cannot draw `{}`: {why}", self.name));
        self.refusal(&arms).map_or(Ok(()), |why| Err(refuse(why)))?;
        let figure = match self.kind {
            FigureKind::Convergence => convergence::figure(self, outcomes),
            FigureKind::Return => returns::figure(self, outcomes),
            FigureKind::Parameters => parameters::figure(self, outcomes),
            FigureKind::ValueFunction => {
                value_function::figure(&space::views(outcomes).map_err(refuse)?)
            }
            FigureKind::BeliefChain => {
                belief_chain::figure(&space::views(outcomes).map_err(refuse)?)
            }
            FigureKind::Forgetting => forgetting::stored(&arms, &results.store)?,
            FigureKind::Sweep => {
                sweep::figure(self, self.option(&arms).unwrap_or_default(), outcomes)
            }
        };
        Ok(Some(match self.columns {
            Some(columns) => figure.in_columns(columns),
            None => figure,
        }))
    }

    /// A panel whose axes have the ranges that the user asked for.
    fn panel(&self, x: Axis, y: Axis) -> Panel {
        Panel::new(
            x.between(self.x_range[0], self.x_range[1]),
            y.between(self.y_range[0], self.y_range[1]),
        )
    }
}

fn point(x: f64, Estimate { centre, interval }: Estimate) -> Point {
    Point { interval, ..Point::new(x, centre) }
}

fn time_axis(outcomes: &[&Outcome]) -> Axis {
    let sweeps =
        outcomes.iter().filter(|o| o.summary.settings.algorithm == Algorithm::FittedVi).count();
    Axis::log(Label::math(match sweeps {
        0 => "steps $t$",
        _ if sweeps == outcomes.len() => "sweeps $t$",
        _ => "steps or sweeps $t$",
    }))
}

/// The symbol for what the arms report, if they all report the same: the average or the last `θ`.
fn estimate_symbol(outcomes: &[&Outcome]) -> Option<&'static str> {
    let averaged =
        outcomes.iter().filter(|o| o.summary.settings.estimate == Reported::Average).count();
    [(outcomes.len(), "θ̄"), (0, "θ")]
        .into_iter()
        .find(|(count, _)| *count == averaged)
        .map(|(_, symbol)| symbol)
}

/// Only the papers' fixed point is called `θ*`.
fn limit_symbol(outcomes: &[&Outcome]) -> &'static str {
    let is_star = |o: &&Outcome| {
        o.summary.fixed_point.kind == LimitKind::ThetaStar
            && o.summary.fixed_point.basis != crate::learn::Basis::Missing
    };
    if outcomes.iter().all(is_star) { "θ*" } else { "θ_∞" }
}

/// `‖θ̄_t − θ*‖∞`, with `time` for the `t`.
fn error_label(outcomes: &[&Outcome], time: char) -> Label {
    match estimate_symbol(outcomes) {
        Some(estimate) => {
            Label::math(&format!("$‖{estimate}_{time} − {}‖_∞$", limit_symbol(outcomes)))
        }
        None => "distance from the limit".into(),
    }
}
