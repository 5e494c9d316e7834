//! The catalogue of algorithms.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::rule::{self, Rule};

/// Makes each rule an [`Algorithm`], with its doc comment as its help.
macro_rules! catalogue {
    ($($(#[$about:meta])* $file:ident::$Rule:ident,)*) => {
        /// A learning algorithm.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(rename_all = "kebab-case")]
        #[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
        #[non_exhaustive]
        pub enum Algorithm {
            $($(#[$about])* $Rule,)*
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
                match self {
                    $(Self::$Rule => Some(Arc::new(rule::$file::$Rule)),)*
                    Self::FittedVi | Self::SampledVi | Self::Custom => None,
                }
            }
        }
    };
}

catalogue! {
    /// Melo and Ribeiro's rule (10)
    q_learning::QLearning,
    /// Interpolation-based Q-learning, their rule (14)
    ibql::Ibql,
    /// Rule (10) with the features as its kernel
    linear_q::LinearQ,
    /// Rule (14) with the features as its kernel
    replicated_q::ReplicatedQ,
    /// Q-learning on clusters drawn from the features
    soft_aggregation::SoftAggregation,
    /// The behaviour policy's value, by temporal differences
    td::Td,
    /// On-policy temporal differences
    sarsa::Sarsa,
}

impl Algorithm {
    /// Whether it sweeps over the anchors, and follows no trajectory.
    pub(super) fn sweeps(self) -> bool {
        matches!(self, Self::FittedVi | Self::SampledVi)
    }
}
