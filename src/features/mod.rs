//! Anchors and interpolators: `Q_θ(x, a) = Σ_i ξ_i(x) θ(i, a)`, Melo and Ribeiro's (5).

mod belief;
mod conditions;
mod grid;
mod index;
mod metric;
mod pool;
mod rbf;
mod shepard;
mod weights;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use conditions::Conditions;
pub(crate) use conditions::draw_uniform;
pub(crate) use grid::Grid;
pub(crate) use index::{Index, Search};
pub use metric::Metric;
pub(crate) use pool::Pool;
pub(crate) use rbf::spacing;
pub(crate) use weights::Weights;

use crate::Result;
use crate::mdp::{Space, Vector};

/// Writes the features `ξ(x)` of its first argument to its second, replacing what was there.
pub type Evaluator<'a> = Box<dyn FnMut(&Vector, &mut Vector) + Send + 'a>;

/// The basis functions `ξ_i`. Feature `i` is 1 at anchor `i` and 0 at every other anchor.
pub trait Features: Send + Sync {
    /// The anchors `x_i`, one for each feature.
    fn anchors(&self) -> &[Vector];

    /// The features, with working memory for one thread.
    fn evaluator(&self) -> Evaluator<'_>;

    /// Whether, by construction, no feature is ever negative and they sum to 1. That proves
    /// condition (6), which sampling can only refute.
    fn is_averager(&self) -> bool {
        false
    }

    /// How to make these features again from their anchors. A policy on features without a
    /// recipe cannot be read back from its file.
    fn recipe(&self) -> Option<Recipe> {
        None
    }
}

/// One of the built-in kinds of features, with all that defines it but its anchors.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Recipe {
    /// The four nearest anchors, weighted by `d⁻⁴`.
    Shepard {
        /// The distance `d`.
        metric: Metric,
    },
    /// The nearest anchor: the spline of order 0.
    Aggregation {
        /// What makes an anchor near.
        metric: Metric,
    },
    /// The belief itself. The anchors are the vertices of the simplex.
    Belief,
    /// Barycentric coordinates on a Freudenthal grid: the spline of order 1.
    Grid {
        /// The number of cells along each edge.
        resolution: usize,
    },
    /// Gaussian radial basis functions, made to interpolate.
    Rbf {
        /// The distance that the Gaussians fall with.
        metric: Metric,
        /// Their standard deviation.
        width: f64,
    },
}

impl Recipe {
    /// The features on `space`. `Belief` and `Grid` have anchors of their own and ignore these.
    pub fn build(self, space: &Space, anchors: Vec<Vector>) -> Result<Arc<dyn Features>> {
        Ok(match self {
            Self::Shepard { metric } => {
                Arc::new(shepard::Shepard::new(space, anchors, metric, shepard::NEIGHBOURS))
            }
            Self::Aggregation { metric } => {
                Arc::new(shepard::Shepard::new(space, anchors, metric, 1))
            }
            Self::Belief => Arc::new(belief::Belief::new(space)?),
            Self::Grid { resolution } => Arc::new(Grid::new(space, resolution)?),
            Self::Rbf { metric, width } => Arc::new(rbf::Rbf::new(anchors, metric, width)?),
        })
    }
}
