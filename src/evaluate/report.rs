//! What an evaluation found.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Moments, Settings};
use crate::base::student::student;
use crate::base::text::{counted, number};
use crate::mdp::Mdp;

/// A policy's estimated return.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    /// The mean discounted return of the episodes.
    pub mean: f64,
    /// The standard error of that mean.
    pub standard_error: f64,
    /// Student's 95% confidence interval for the return within the horizon.
    pub interval: (f64, f64),
    /// A bound on the size of the discounted reward beyond the horizon.
    pub tail: f64,
    /// The number of episodes.
    pub episodes: u64,
    /// The most steps in an episode.
    pub horizon: u64,
    /// The discount.
    pub discount: f64,
    /// Whether actions came from one step of lookahead.
    pub lookahead: bool,
    /// The seed.
    pub seed: u64,
}

impl Report {
    pub(super) fn new(mdp: &dyn Mdp, settings: &Settings, horizon: u64, returns: Moments) -> Self {
        let (mean, standard_error) = (returns.mean, returns.standard_error());
        let margin = student(returns.count as usize - 1) * standard_error;
        let ((least, most), discount) = (mdp.reward_range(), mdp.discount());
        Self {
            mean,
            standard_error,
            interval: (mean - margin, mean + margin),
            tail: least.abs().max(most.abs()) * discount.powf(horizon as f64) / (1.0 - discount),
            episodes: returns.count,
            horizon,
            discount,
            lookahead: settings.lookahead,
            seed: settings.seed,
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (mean, error) = (number(self.mean, 6), number(self.standard_error, 2));
        let (low, high) = (number(self.interval.0, 6), number(self.interval.1, 6));
        writeln!(f, "return        {mean}, with standard error {error}")?;
        writeln!(f, "95% interval  {low} to {high}")?;
        writeln!(
            f,
            "from          {} of up to {}{}, at discount {}",
            counted(self.episodes as usize, "episode"),
            counted(self.horizon as usize, "step"),
            if self.lookahead { " with lookahead" } else { "" },
            self.discount
        )?;
        writeln!(f, "cut-off tail  at most {}", number(self.tail, 2))
    }
}
