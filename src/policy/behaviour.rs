//! The policy that a learner follows while it learns.

use serde::{Deserialize, Serialize};

use crate::Rng;
use crate::base::text::{closest, number};
use crate::mdp::lanes::larger;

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
    /// Reads `uniform`, `boltzmann:T`, a weight for each action (`2,1,1`), or weights by name
    /// (`listen=2,open=1`; an action left out is never played). Weights are scaled to sum to 1.
    pub fn parse(text: &str, actions: &[impl AsRef<str>]) -> Result<Self, String> {
        let keyword = text.trim().to_lowercase();
        if keyword == "uniform" {
            return Ok(Self::Uniform);
        }
        if let Some(temperature) = keyword.strip_prefix("boltzmann").filter(|_| !text.contains('='))
        {
            let temperature = temperature.strip_prefix(':').and_then(|t| weight(t).ok());
            let temperature = temperature.filter(|&t| t > 0.0);
            return temperature
                .map(Self::Boltzmann)
                .ok_or("write a temperature above 0, as in `boltzmann:0.5`".into());
        }
        let mut weights = vec![None; actions.len()];
        let items: Vec<_> = text.split(',').collect();
        let named = items.iter().filter(|item| item.contains('=')).count();
        if named < items.len() && (named > 0 || items.len() != actions.len()) {
            return Err(format!(
                "`{text}` is not `uniform`, `boltzmann:T`, {} weights such as `1,2`, \
                 or weights by name such as `{}=1`",
                actions.len(),
                actions[0].as_ref(),
            ));
        }
        for (place, item) in items.into_iter().enumerate() {
            let (action, amount) = match item.rsplit_once('=') {
                Some((name, amount)) => (find(name.trim(), actions)?, amount),
                None => (place, item),
            };
            if weights[action].replace(weight(amount)?).is_some() {
                return Err(format!("action `{}` has two weights", actions[action].as_ref()));
            }
        }
        let total: f64 = weights.iter().flatten().sum();
        if !total.is_normal() {
            return Err("some action needs a weight above 0".into());
        }
        Ok(Self::Weighted(weights.iter().map(|w| w.unwrap_or(0.0) / total).collect()))
    }

    /// Whether it is the same in every state and for every `θ`.
    pub fn is_fixed(&self) -> bool {
        !matches!(self, Self::Boltzmann(_))
    }

    /// The probabilities while all of `actions` have the same value.
    pub fn initial(&self, actions: usize) -> Vec<f64> {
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

fn find(name: &str, actions: &[impl AsRef<str>]) -> Result<usize, String> {
    let named = actions.iter().position(|action| action.as_ref() == name);
    named.or_else(|| name.parse().ok().filter(|&index| index < actions.len())).ok_or_else(|| {
        let hint =
            closest(name, actions).map(|near| format!("; did you mean `{}`?", near.as_ref()));
        format!("there is no action `{name}`{}", hint.unwrap_or_default())
    })
}

fn weight(text: &str) -> Result<f64, String> {
    let weight = crate::base::text::fraction(text).filter(|&weight| weight >= 0.0);
    weight.ok_or_else(|| {
        format!("`{}` is not a weight: write a number that is at least 0", text.trim())
    })
}
