//! The data of the figures that show a whole state space: a segment, a triangle or a square.

use serde::{Deserialize, Serialize};

use super::optimum::Optimum;
use crate::features::{Pool, Recipe};
use crate::mdp::{Mdp, Space, Vector};
use crate::policy::Greedy;

/// Values and visits across a space of one or two dimensions.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Picture {
    /// The lattice has this many cells along each edge.
    pub divisions: usize,
    /// The points of the lattice.
    pub samples: Vec<Sample>,
    /// The most visited states of the sampled chain, each with its share of a pilot run. Where
    /// every step restarts at an anchor there is no chain, and these are from episodes.
    pub visits: Vec<(Vec<f64>, f64)>,
}

/// The values at one state.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Sample {
    /// A belief, or a point of the unit cube.
    pub state: Vec<f64>,
    /// `max_a Q(x, a)` for the learned estimate.
    pub learned: f64,
    /// The action that attains it.
    pub action: usize,
    /// The same value at the limit.
    pub limit: f64,
    /// `V*(x)`, if it is known.
    pub optimal: Option<f64>,
}

/// A regular lattice across a space of up to three dimensions, and its cells along each edge.
pub(super) fn lattice(space: &Space) -> Option<(usize, Vec<Vector>)> {
    let resolution = match space {
        Space::Simplex(2) | Space::Cube(1) => 400,
        Space::Simplex(3) | Space::Cube(2) => 60,
        Space::Simplex(4) | Space::Cube(3) => 14,
        _ => return None,
    };
    Some((resolution, Recipe::Grid { resolution }.build(space, Vec::new()).ok()?.anchors().into()))
}

impl Picture {
    pub(super) fn new(
        mdp: &dyn Mdp,
        [learned, limit]: [&Greedy; 2],
        optimum: &Optimum,
        visited: &Pool,
    ) -> Option<Self> {
        let space = Some(mdp.space())
            .filter(|space| matches!(space, Space::Simplex(2 | 3) | Space::Cube(1 | 2)))?;
        let (divisions, states) = lattice(&space)?;
        let (mut learned, mut limit) = (learned.q_function(), limit.q_function());
        let sample = |state: &Vector| {
            let ((action, learned), limit) = (learned.best(state), limit.best(state).1);
            Sample {
                state: state.to_dense(space.dimension()),
                learned,
                action,
                limit,
                optimal: optimum.value(mdp, state),
            }
        };
        let total: f64 = visited.weights.iter().sum();
        let mut visits: Vec<_> = visited.states.iter().zip(&visited.weights).collect();
        visits.sort_by(|a, b| b.1.total_cmp(a.1));
        let visits = visits
            .iter()
            .take(3000)
            .map(|(state, count)| (state.to_dense(space.dimension()), *count / total));
        Some(Self {
            divisions,
            samples: states.iter().map(sample).collect(),
            visits: visits.collect(),
        })
    }
}
