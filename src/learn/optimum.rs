//! How far a limit is from optimal.

use serde::{Deserialize, Serialize};

use super::fixed_point::sup_distance;
use super::picture::lattice;
use crate::builtin::Problem;
use crate::features::Features;
use crate::mdp::{Mdp, Vector};
use crate::policy::Greedy;
use crate::solve::{self, OptimalQ};
use crate::{Monitor, Result};

/// The work given to the solver; 1e9 takes about a second.
const WORK: u64 = 300_000_000;
/// On a large model it gets this much for each state and action, which the first bounds need.
const WORK_EACH: u64 = 500;
/// `Q*` is solved for across the simplex on models of up to this many states.
const FEW_STATES: usize = 4;

/// Certified bounds on a number.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Interval {
    /// At most the number.
    pub lower: f64,
    /// At least the number.
    pub upper: f64,
}

/// How well `Q_θ*` approximates `Q*`. Each supremum is over sampled states, and so is an estimate
/// from below.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Approximation {
    /// `‖Q_θ* − Q*‖∞`.
    pub error: f64,
    /// Melo and Ribeiro's (13): `‖PQ* − Q*‖∞ / (1 − γ)`.
    pub bound_13: f64,
    /// The interpolation paper's Theorem 4.2, with `PQ*` for the best approximation: twice that.
    pub bound_4_2: f64,
    /// `Q*` is known to within this, and is taken at the middle of its bounds.
    pub tolerance: f64,
    /// How many states were sampled.
    pub states: usize,
}

/// What is known of a problem's optimal values. One serves every learner on that problem.
#[derive(Default)]
pub struct Optimum {
    /// Bounds on the optimal value at the start.
    pub start: Option<Interval>,
    q: Option<OptimalQ>,
}

impl Optimum {
    /// Solves on a budget of work and not of time, so that the numbers repeat.
    pub fn of(problem: &Problem, monitor: &dyn Monitor) -> Result<Self> {
        let Some(model) = problem.pomdp() else {
            let (mdp, unknown) = (problem.mdp(), Self::default());
            let value: Option<f64> = mdp
                .starts()
                .iter()
                .map(|(weight, start)| Some(weight * unknown.value(mdp, start)?))
                .sum();
            return Ok(Self {
                start: value.map(|value| Interval { lower: value, upper: value }),
                q: None,
            });
        };
        let work = WORK.max(WORK_EACH * (model.states().len() * model.actions().len()) as u64);
        let report = solve::solve(
            model,
            &solve::Settings { work: Some(work), ..Default::default() },
            monitor,
        )?;
        monitor.proceed()?;
        let q = (model.states().len() <= FEW_STATES)
            .then(|| OptimalQ::new(model, WORK, monitor))
            .transpose()?;
        Ok(Self {
            start: report.lower.zip(report.upper).map(|(lower, upper)| Interval { lower, upper }),
            q,
        })
    }

    /// Bounds on `Q*(state, ·)`.
    fn bounds(&self, mdp: &dyn Mdp, state: &Vector) -> Option<Vec<(f64, f64)>> {
        match &self.q {
            Some(q) => Some(q.bounds(state)),
            None => (0..mdp.actions())
                .map(|action| mdp.optimal_q(state, action).map(|q| (q, q)))
                .collect(),
        }
    }

    /// `V*(state)`, at the middle of its bounds.
    pub(super) fn value(&self, mdp: &dyn Mdp, state: &Vector) -> Option<f64> {
        self.bounds(mdp, state)?.iter().map(|(lower, upper)| (lower + upper) / 2.0).reduce(f64::max)
    }

    /// Compares `Q_θ*` on `features` with `Q*`, at the anchors and on a lattice of states.
    pub(super) fn approximation(
        &self,
        mdp: &dyn Mdp,
        features: &std::sync::Arc<dyn Features>,
        theta_star: &[f64],
    ) -> Option<Approximation> {
        let states = [features.anchors(), &lattice(&mdp.space())?.1].concat();
        let bounds = states
            .iter()
            .map(|state| self.bounds(mdp, state))
            .collect::<Option<Vec<_>>>()?
            .concat();
        let optimal: Vec<_> = bounds.iter().map(|(lower, upper)| (lower + upper) / 2.0).collect();
        let projected =
            Greedy::new(features.clone(), &optimal[..features.anchors().len() * mdp.actions()]);
        let distance = |q: &Greedy| sup_distance(&q.values_at(&states), &optimal);
        let bound_13 = distance(&projected) / (1.0 - mdp.discount());
        let tolerance =
            bounds.iter().map(|(lower, upper)| (upper - lower) / 2.0).fold(0.0, f64::max);
        Some(Approximation {
            error: distance(&Greedy::new(features.clone(), theta_star)),
            bound_13,
            bound_4_2: 2.0 * bound_13,
            tolerance,
            states: states.len(),
        })
    }
}
