//! The catalogue of algorithms.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::rule::{self, Rule};

/// A learning algorithm.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Algorithm {
    /// Melo and Ribeiro's rule (10)
    QLearning,
    /// Interpolation-based Q-learning, their rule (14)
    Ibql,
    /// Rule (10) with the features as its kernel
    LinearQ,
    /// Rule (14) with the features as its kernel
    ReplicatedQ,
    /// Q-learning on clusters drawn from the features
    SoftAggregation,
    /// The behaviour policy's value, by temporal differences
    Td,
    /// On-policy temporal differences
    Sarsa,
    /// Value iteration at the anchors; a step is a sweep
    FittedVi,
    /// Value iteration on sampled successors; a step is a draw
    SampledVi,
    /// A program's own [`Rule`]
    #[cfg_attr(feature = "cli", value(skip))]
    Custom,
}

impl Algorithm {
    /// The update rule of an algorithm that learns from transitions.
    pub(super) fn rule(self) -> Option<Arc<dyn Rule>> {
        Some(match self {
            Self::QLearning => Arc::new(rule::QLearning),
            Self::Ibql => Arc::new(rule::Ibql),
            Self::LinearQ => Arc::new(rule::LinearQ),
            Self::ReplicatedQ => Arc::new(rule::ReplicatedQ),
            Self::SoftAggregation => Arc::new(rule::SoftAggregation),
            Self::Td => Arc::new(rule::Td),
            Self::Sarsa => Arc::new(rule::Sarsa),
            Self::FittedVi | Self::SampledVi | Self::Custom => return None,
        })
    }

    /// Whether it sweeps over the anchors, and follows no trajectory.
    pub(super) fn sweeps(self) -> bool {
        matches!(self, Self::FittedVi | Self::SampledVi)
    }
}
