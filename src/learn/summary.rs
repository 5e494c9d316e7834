//! What the seeds of a learner share, as plain data.

use serde::{Deserialize, Serialize};

use super::guarantee::Guarantee;
use super::limit::Limit;
use super::optimum::{Approximation, Interval};
use super::plan::Plan;
use crate::base::text::spelled;
use crate::builtin::Problem;
use crate::features::Conditions;
use crate::mdp::Space;

/// All that is known of a learner before any seed has run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Summary {
    /// The version of beliefq.
    pub version: String,
    /// The problem.
    pub model: Model,
    /// The settings, with every default filled in.
    pub settings: Plan,
    /// The number of anchors.
    pub anchors: usize,
    /// The verdict on a POMDP's belief chain under the behaviour policy, without restarts.
    pub chain: Option<Chain>,
    /// What is known of the features.
    pub conditions: Conditions,
    /// The theorem that covers the run.
    pub guarantee: Guarantee,
    /// The limit that errors are measured from.
    pub fixed_point: Limit,
    /// The distance of `θ₀` from that limit.
    pub initial_error: f64,
    /// Bounds on the optimal value at the start.
    pub optimum: Option<Interval>,
    /// The limit's distance from `Q*`, where `Q*` is known and the papers bound it.
    pub approximation: Option<Approximation>,
    /// The components of `θ` whose paths each run records.
    pub traced: Vec<Traced>,
}

/// The problem that was learned.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Model {
    /// Its name.
    pub name: String,
    /// The hash of its content.
    pub hash: String,
    /// Its name, sizes and discount in a line.
    pub description: String,
    /// `γ`.
    pub discount: f64,
    /// Whether it was given in costs, which are negated.
    pub costs: bool,
    /// The space of its states.
    pub space: Space,
    /// The names of the hidden states, or of the cube's axes; of the first thousand, if more.
    pub axes: Vec<String>,
    /// What 0 and 1 on each of the cube's axes stand for.
    pub ranges: Vec<(f64, f64)>,
    /// The actions' names.
    pub actions: Vec<String>,
}

/// What `check` says of the belief chain.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Chain {
    /// The verdict, as `check --json` spells it.
    pub verdict: String,
    /// Whether the condition of Melo and Ribeiro's Theorem 2 holds.
    pub theorem2: bool,
    /// The verdict and its reason in a line.
    pub description: String,
}

/// A component of `θ` whose path is recorded.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Traced {
    /// Its anchor, from 0.
    pub anchor: usize,
    /// Its action, from 0.
    pub action: usize,
    /// Its value at the limit.
    pub limit: f64,
}

impl Model {
    pub(super) fn new(problem: &Problem) -> Self {
        let mdp = problem.mdp();
        let axes = 0..mdp.space().dimension().min(1000);
        Self {
            name: problem.name().into(),
            hash: problem.hash(),
            description: problem.to_string(),
            discount: mdp.discount(),
            costs: problem.pomdp().is_some_and(|model| model.has_costs()),
            space: mdp.space(),
            axes: axes.clone().map(|axis| mdp.axis_name(axis)).collect(),
            ranges: axes
                .filter(|_| problem.pomdp().is_none())
                .map(|axis| mdp.axis_range(axis))
                .collect(),
            actions: (0..mdp.actions()).map(|action| mdp.action_name(action)).collect(),
        }
    }
}

impl Chain {
    pub(super) fn new(summary: &crate::ergodicity::Summary) -> Self {
        let verdict = spelled(summary.verdict);
        Self { verdict, theorem2: summary.theorem2, description: summary.to_string() }
    }
}

impl Traced {
    /// Up to six components, whose limits are spread from the least to the greatest.
    pub(super) fn choose(limit: &[f64], actions: usize) -> Vec<Self> {
        let mut order: Vec<_> = (0..limit.len()).collect();
        order.sort_by(|&a, &b| limit[a].total_cmp(&limit[b]));
        let (least, range) = (limit[order[0]], limit[order[order.len() - 1]] - limit[order[0]]);
        if order.len() > 6 {
            let near =
                |k: u8| order.partition_point(|&c| limit[c] < least + range * f64::from(k) / 5.0);
            order = (0..6).map(|k| order[near(k).min(order.len() - 1)]).collect();
            order.dedup();
        }
        order
            .into_iter()
            .map(|c| Self { anchor: c / actions, action: c % actions, limit: limit[c] })
            .collect()
    }
}
