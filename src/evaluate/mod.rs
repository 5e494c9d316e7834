//! A policy's return, estimated by simulation.
//!
//! ```
//! use beliefq::{Silent, belief::BeliefMdp, builtin, evaluate, policy::Random};
//!
//! let tiger = BeliefMdp::new(&builtin::load("tiger")?)?;
//! let settings = evaluate::Settings { episodes: Some(500), ..Default::default() };
//! let report = evaluate::evaluate(&tiger, &Random::new(&tiger), &settings, &Silent)?;
//! assert!((report.mean + 606.7).abs() < 4.0 * report.standard_error);
//! # Ok::<(), beliefq::Error>(())
//! ```

mod episode;
mod moments;
mod report;

pub use report::Report;

use std::sync::atomic::{AtomicU64, Ordering};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::base::count;
use crate::mdp::Mdp;
use crate::policy::{Lookahead, Policy};
use crate::{Error, Monitor, Result, Rng};
use episode::Player;
use moments::Moments;

/// The default horizon is the first step whose discount `γᵗ` is at most this.
const NEGLIGIBLE: f64 = 1e-6;

/// The episodes are dealt to the threads in at most this many batches.
const BATCHES: u64 = 256;

/// How to evaluate a policy.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case", deny_unknown_fields)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
pub struct Settings {
    /// Episodes to run [default: from 200 to 10,000, fewer for long horizons and large models]
    #[serde(deserialize_with = "count::optional")]
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", value_parser = count::parse::<u64>))]
    pub episodes: Option<u64>,
    /// Steps in an episode [default: until the discount has fallen to 1e-6]
    #[serde(deserialize_with = "count::optional")]
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", value_parser = count::parse::<u64>))]
    pub horizon: Option<u64>,
    /// Act on one step of search over the policy's value function
    #[cfg_attr(feature = "cli", arg(long))]
    pub lookahead: bool,
    /// Seed of the random numbers
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", default_value_t = 0))]
    pub seed: u64,
}

/// Estimates the discounted return of `policy` from the start of `mdp`.
///
/// A step scores its expected reward `r̂(x, a)`, which has the mean of the sampled reward and far
/// less variance. The result is the same for any number of threads.
pub fn evaluate(
    mdp: &dyn Mdp,
    policy: &dyn Policy,
    settings: &Settings,
    monitor: &dyn Monitor,
) -> Result<Report> {
    let horizon = settings.horizon.unwrap_or_else(|| long_enough(mdp.discount()));
    if horizon == 0 {
        return Err(Error::input("the horizon must be at least 1 step"));
    }
    let episodes = settings.episodes.unwrap_or_else(|| enough_episodes(mdp, horizon));
    if episodes < 2 {
        return Err(Error::input("a standard error takes at least 2 episodes"));
    }
    let lookahead = settings.lookahead.then(|| Lookahead::new(mdp, policy)).transpose()?;
    let policy = lookahead.as_ref().map_or(policy, |lookahead| lookahead);

    monitor.begin("evaluating", episodes);
    let size = episodes.div_ceil(BATCHES);
    let dealt = AtomicU64::new(0);
    // One player for each thread, so that what it remembers serves all of that thread's batches.
    let work = |_| {
        let mut player = Player::new(mdp, policy, episodes, horizon);
        let mut batches = Vec::new();
        loop {
            let first = dealt.fetch_add(1, Ordering::Relaxed).saturating_mul(size);
            if first >= episodes {
                return Ok(batches);
            }
            let mut returns = Moments::default();
            for episode in first..first.saturating_add(size).min(episodes) {
                let mut rng = Rng::stream(settings.seed, "evaluate", episode);
                returns = returns.merge(Moments::of(player.play(&mut rng, monitor)?));
            }
            monitor.advance(returns.count);
            batches.push((first, returns));
        }
    };
    let threads =
        (0..rayon::current_num_threads().min(episodes.div_ceil(size) as usize)).into_par_iter();
    let mut batches = threads.map(work).collect::<Result<Vec<_>>>()?.concat();
    batches.sort_by_key(|&(first, _)| first);
    let returns = batches.into_iter().fold(Moments::default(), |all, (_, batch)| all.merge(batch));
    Ok(Report::new(mdp, settings, horizon, returns))
}

/// A round number of episodes that takes seconds.
fn enough_episodes(mdp: &dyn Mdp, horizon: u64) -> u64 {
    let steps = if mdp.space().dimension() <= 32 { 3_000_000 } else { 600_000 };
    (steps / horizon / 100 * 100).clamp(200, 10_000)
}

fn long_enough(discount: f64) -> u64 {
    ((NEGLIGIBLE.ln() / discount.ln()).ceil() as u64).max(1)
}
