//! The filter along one history, as a report.

use std::fmt;

use serde::Serialize;

use crate::base::text::number;
use crate::model::Pomdp;
use crate::{Error, Result};

/// The beliefs along a history of actions and observations.
#[derive(Clone, Debug, Serialize)]
pub struct Track {
    /// The states' names, in the order of a belief's entries.
    pub states: Vec<String>,
    /// The belief before the first step.
    pub start: Vec<f64>,
    /// One for each action and observation.
    pub steps: Vec<TrackStep>,
    /// The natural logarithm of the observations' probability, given the actions.
    pub log_likelihood: f64,
}

/// One step of a [`Track`].
#[derive(Clone, Debug, Serialize)]
pub struct TrackStep {
    /// The action's name.
    pub action: String,
    /// The observation's name.
    pub observation: String,
    /// The observation's probability, given the action and the steps before.
    pub probability: f64,
    /// The belief after the step.
    pub belief: Vec<f64>,
}

/// Filters along `history`, pairs of an action and an observation, from the model's start belief
/// of that index, or from the mixture of them all.
///
/// The arithmetic has no smallest number: however long the evidence against a state, the state
/// stays possible, and later evidence can bring it back.
pub fn track(model: &Pomdp, history: &[(usize, usize)], start: Option<usize>) -> Result<Track> {
    let states = model.states().len();
    let start = match start {
        None => model.start(),
        Some(index) => {
            model.starts().get(index).map(|(_, belief)| belief.clone()).ok_or_else(|| {
                let last = model.starts().len() - 1;
                Error::input(format!("there is no start belief {index}: they go from 0 to {last}"))
            })?
        }
    };
    let mut belief: Vec<(usize, Wide)> = start.iter().map(|(s, p)| (s, Wide::from(p))).collect();
    let mut track = Track {
        states: (0..states).map(|s| model.states().name(s).into()).collect(),
        start: start.to_dense(states),
        steps: Vec::with_capacity(history.len()),
        log_likelihood: 0.0,
    };
    let mut sums = vec![Wide::ZERO; states];
    for (step, &(action, z)) in (1..).zip(history) {
        if action >= model.actions().len() || z >= model.observations().len() {
            let message = format!("step {step}: the model has no such action or observation");
            return Err(Error::input(message));
        }
        let mut reached = Vec::new();
        for (state, mass) in belief.drain(..) {
            for (next, p) in model.transition(action, state).iter() {
                if sums[next].is_zero() {
                    reached.push(next);
                }
                sums[next] = sums[next].plus(mass.times(p.into()));
            }
        }
        for next in reached {
            let mass = std::mem::replace(&mut sums[next], Wide::ZERO);
            let shown = model.emission(action, next).iter().find(|&(shown, _)| shown == z);
            belief.extend(shown.map(|(_, p)| (next, mass.times(p.into()))));
        }
        let total = belief.iter().fold(Wide::ZERO, |total, &(_, mass)| total.plus(mass));
        let action = model.actions().name(action).into();
        let observation = model.observations().name(z).into();
        if total.is_zero() {
            return Err(Error::ImpossibleObservation { step, action, observation });
        }
        let mut dense = vec![0.0; states];
        for (state, mass) in &mut belief {
            *mass = mass.over(total);
            dense[*state] = mass.rounded();
        }
        track.log_likelihood += total.ln();
        track.steps.push(TrackStep {
            action,
            observation,
            probability: total.rounded(),
            belief: dense,
        });
    }
    Ok(track)
}

/// A probability `value · SMALL^depth`, which cannot underflow.
#[derive(Clone, Copy)]
struct Wide {
    value: f64,
    depth: i64,
}

/// 2⁻²⁵⁶. A power of two, so that scaling by it rounds nothing.
const SMALL: f64 = f64::from_bits((1023 - 256) << 52);

impl Wide {
    const ZERO: Self = Self { value: 0.0, depth: i64::MAX / 2 };

    fn new(mut value: f64, mut depth: i64) -> Self {
        while value > 0.0 && value < SMALL {
            (value, depth) = (value / SMALL, depth + 1);
        }
        while value > 1.0 && depth > 0 {
            (value, depth) = (value * SMALL, depth - 1);
        }
        Self { value, depth }
    }

    fn is_zero(self) -> bool {
        self.value == 0.0
    }

    /// The value in units of `SMALL^depth`, for a depth no greater than its own.
    fn at(self, depth: i64) -> f64 {
        (depth..self.depth).take(6).fold(self.value, |value, _| value * SMALL)
    }

    fn plus(self, other: Self) -> Self {
        let depth = self.depth.min(other.depth);
        Self::new(self.at(depth) + other.at(depth), depth)
    }

    fn times(self, other: Self) -> Self {
        Self::new(self.value * other.value, self.depth + other.depth)
    }

    fn over(self, total: Self) -> Self {
        Self::new(self.value / total.value, self.depth - total.depth)
    }

    fn rounded(self) -> f64 {
        self.at(0)
    }

    fn ln(self) -> f64 {
        self.value.ln() + self.depth as f64 * SMALL.ln()
    }
}

impl From<f64> for Wide {
    fn from(value: f64) -> Self {
        Self::new(value, 0)
    }
}

impl Track {
    /// The likeliest states of a belief, with their probabilities.
    fn describe(&self, belief: &[f64]) -> String {
        const SHOWN: usize = 8;
        let mut possible: Vec<_> = belief.iter().enumerate().filter(|(_, p)| **p > 0.0).collect();
        let hidden = possible.len().saturating_sub(SHOWN);
        if hidden > 0 {
            possible.sort_by(|a, b| b.1.total_cmp(a.1));
        }
        let entry =
            |&(state, p): &(usize, &f64)| format!("{}: {}", self.states[state], number(*p, 6));
        let shown = possible.iter().take(SHOWN).map(entry).collect::<Vec<_>>().join(", ");
        if hidden > 0 { format!("{shown} and {hidden} more") } else { shown }
    }
}

impl fmt::Display for Track {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let widest = |name: fn(&TrackStep) -> &String, least: usize| {
            self.steps.iter().map(|step| name(step).chars().count()).fold(least, usize::max)
        };
        let (a, z) = (widest(|step| &step.action, 6), widest(|step| &step.observation, 11));
        writeln!(f, "step  {:a$}  {:z$}  probability  belief", "action", "observation")?;
        writeln!(f, "   0  {:a$}  {:z$}  {:11}  {}", "", "", "", self.describe(&self.start))?;
        for (t, TrackStep { action, observation, probability, belief }) in (1..).zip(&self.steps) {
            let (probability, belief) = (number(*probability, 6), self.describe(belief));
            writeln!(f, "{t:4}  {action:a$}  {observation:z$}  {probability:11}  {belief}")?;
        }
        writeln!(f, "\nlog-likelihood {}", number(self.log_likelihood, 6))
    }
}
