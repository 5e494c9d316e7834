//! Distances between states.

use serde::{Deserialize, Serialize};

use crate::mdp::Vector;
use crate::mdp::lanes::Lanes;

/// A distance between states.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Metric {
    /// d² = 1 − Σ √(b·x), between beliefs
    Hellinger,
    /// Half the L1 distance, between beliefs
    TotalVariation,
    /// The L2 distance
    Euclidean,
}

impl Metric {
    /// The distance between two states.
    pub fn distance(self, a: &Vector, b: &Vector) -> f64 {
        let (mut x, mut y) = (Vector::default(), Vector::default());
        self.embed(a, &mut x);
        self.embed(b, &mut y);
        self.between_embedded(&x, &y)
    }

    /// The distance from a belief to the vertex of a state that it gives `mass` to.
    #[inline(always)]
    pub(crate) fn to_vertex(self, belief: &Vector, mass: f64) -> f64 {
        match self {
            Self::Hellinger => (1.0 - mass.sqrt()).max(0.0).sqrt(),
            Self::TotalVariation => (1.0 - mass).max(0.0),
            Self::Euclidean => {
                let others = belief.iter().map(|(_, p)| p * p).sum::<f64>() - mass * mass;
                ((1.0 - mass).powi(2) + others.max(0.0)).sqrt()
            }
        }
    }

    /// Moves a state to where the distance is a norm of the difference.
    #[inline(always)]
    pub(super) fn embed(self, state: &Vector, embedded: &mut Vector) {
        embedded.clone_from(state);
        if self == Self::Hellinger {
            embedded.lanes.iter_mut().for_each(|lanes| *lanes = lanes.map(f64::sqrt));
        }
    }

    /// Works on differences, so that small distances keep their digits.
    #[inline(always)]
    pub(super) fn between_embedded(self, x: &Vector, y: &Vector) -> f64 {
        match self {
            Self::Hellinger => (sum_over_differences(x, y, |d| d * d) / 2.0).sqrt(),
            Self::TotalVariation => sum_over_differences(x, y, |d| d.map(f64::abs)) / 2.0,
            Self::Euclidean => sum_over_differences(x, y, |d| d * d).sqrt(),
        }
    }
}

#[inline(always)]
fn sum_over_differences(x: &Vector, y: &Vector, term: impl Fn(Lanes) -> Lanes) -> f64 {
    let (mut i, mut j, mut sum) = (0, 0, Lanes::ZERO);
    while let (Some(a), Some(b)) = (x.blocks.get(i), y.blocks.get(j)) {
        if a == b {
            sum += term(x.lanes[i] - y.lanes[j]);
            (i, j) = (i + 1, j + 1);
        } else if a < b {
            sum += term(x.lanes[i]);
            i += 1;
        } else {
            sum += term(y.lanes[j]);
            j += 1;
        }
    }
    for &lanes in x.lanes[i..].iter().chain(&y.lanes[j..]) {
        sum += term(lanes);
    }
    sum.sum()
}
