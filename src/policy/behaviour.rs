//! The policy that a learner follows while it learns.

use serde::{Deserialize, Serialize};

use super::ActionWeights;
use crate::base::real;
use crate::base::text::number;
use crate::mdp::lanes::larger;
use crate::model::Names;
use crate::{Error, Result, Rng};

/// The papers' `π`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Behaviour {
    /// Every action equally often.
    Uniform,
    /// Each action with its own probability.
    Weighted(Vec<f64>),
    /// Each action in proportion to `exp(Q_θ(x, a) / T)`, at this temperature `T`.
    Boltzmann(f64),
}

impl Behaviour {
    /// Reads `boltzmann:T`, or the [`ActionWeights`] of `actions`.
    pub(crate) fn parse(text: &str, actions: &Names) -> Result<Self> {
        let lower = text.trim().to_lowercase();
        if let Some(temperature) = lower.strip_prefix("boltzmann").filter(|_| !text.contains('=')) {
            let temperature = temperature
                .strip_prefix(':')
                .and_then(|t| real::parse(t).ok())
                .filter(|&t| t > 0.0);
            let wrong = || Error::input("write a temperature above 0, as in `boltzmann:0.5`");
            return temperature.map(Self::Boltzmann).ok_or_else(wrong);
        }
        let probabilities = text.parse::<ActionWeights>()?.probabilities(actions)?;
        let uniform = probabilities.iter().all(|&p| p == probabilities[0]);
        Ok(if uniform { Self::Uniform } else { Self::Weighted(probabilities) })
    }

    /// Whether it is the same in every state and for every `θ`.
    pub(crate) fn is_fixed(&self) -> bool {
        !matches!(self, Self::Boltzmann(_))
    }

    /// The probabilities while all of `actions` have the same value.
    pub(crate) fn initial(&self, actions: usize) -> Vec<f64> {
        match self {
            Self::Weighted(probabilities) => probabilities.clone(),
            _ => vec![1.0 / actions as f64; actions],
        }
    }

    /// Brings the [`initial`](Self::initial) probabilities up to date with the actions' values.
    #[inline(always)]
    pub(crate) fn respond(&self, values: &[f64], probabilities: &mut [f64]) {
        if let Self::Boltzmann(temperature) = self {
            let best = values.iter().copied().fold(f64::MIN, larger);
            probabilities
                .iter_mut()
                .zip(values)
                .for_each(|(p, q)| *p = ((q - best) / temperature).exp());
            let scale = 1.0 / probabilities.iter().sum::<f64>();
            probabilities.iter_mut().for_each(|p| *p *= scale);
        }
    }

    /// Draws an action, given this policy's current probabilities.
    #[inline(always)]
    pub(crate) fn draw(&self, probabilities: &[f64], rng: &mut Rng) -> usize {
        match self {
            Self::Uniform => rng.below(probabilities.len()),
            _ => rng.pick(probabilities.iter().copied().enumerate()).unwrap_or(0),
        }
    }
}

impl std::fmt::Display for Behaviour {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Uniform => write!(f, "uniformly random actions"),
            Self::Weighted(probabilities) => {
                let shown: Vec<_> = probabilities.iter().map(|&p| number(p, 3)).collect();
                write!(f, "actions drawn with probabilities {}", shown.join(", "))
            }
            Self::Boltzmann(t) => write!(f, "Boltzmann actions at temperature {}", number(*t, 3)),
        }
    }
}
