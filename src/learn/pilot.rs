//! Short runs that show which states a chain visits.

use super::plan::Plan;
use crate::ergodicity;
use crate::features::{Features, Pool};
use crate::mdp::{Mdp, Vector};
use crate::{Monitor, Result, Rng};

/// States that share more blocks than this are dear to compare.
pub const LONG: f64 = 256.0;
/// A pilot stops early once its states take this much memory.
const MOST_BYTES: usize = 48 << 20;

pub struct Pilot<'a> {
    pub mdp: &'a dyn Mdp,
    pub steps: usize,
    /// Where to begin, if not at the start.
    pub from: Option<&'a Vector>,
    /// The probability of a restart after each step.
    pub restart: f64,
    /// Where restarts lead, if not to the start.
    pub restart_to: Option<&'a [Vector]>,
}

impl<'a> Pilot<'a> {
    /// Episodes from the start, as long as the discount looks ahead.
    pub fn episodes(mdp: &'a dyn Mdp, steps: usize) -> Self {
        let restart = (1.0 - mdp.discount()).max(0.01);
        Self { mdp, steps, from: None, restart, restart_to: None }
    }

    /// Counts the visits to each state in `pool`, choosing actions by `act`.
    pub fn run(
        &self,
        pool: &mut Pool,
        rng: &mut Rng,
        monitor: &dyn Monitor,
        mut act: impl FnMut(&Vector, &mut Rng) -> usize,
    ) -> Result<()> {
        let mut simulator = self.mdp.simulator();
        let mut state = self.from.unwrap_or_else(|| self.mdp.draw_start(rng)).clone();
        let (mut next, mut bytes) = (Vector::default(), 0);
        for _ in 0..self.steps {
            monitor.proceed()?;
            let known = pool.states.len();
            if pool.add(&state, 1.0) == known {
                bytes += size_of_val(&state.lanes[..]);
            }
            if bytes > MOST_BYTES {
                break;
            }
            let goes_on = simulator.step(&state, act(&state, rng), rng, &mut next);
            std::mem::swap(&mut state, &mut next);
            match (rng.uniform() < self.restart, self.restart_to) {
                (true, Some(targets)) => state.clone_from(&targets[rng.below(targets.len())]),
                (false, _) if goes_on => {}
                _ => state.clone_from(self.mdp.draw_start(rng)),
            }
        }
        Ok(())
    }
}

/// A pilot run of the chain that will be sampled, as far as that is known: with restarts at
/// anchors that are yet to be chosen, episodes stand in for it.
pub fn visit(
    mdp: &dyn Mdp,
    plan: &Plan,
    verdict: Option<&ergodicity::Summary>,
    features: Option<&dyn Features>,
    monitor: &dyn Monitor,
) -> Result<Pool> {
    let pilot = match features.map(Features::anchors) {
        None if plan.restarts_at_anchors() => Pilot::episodes(mdp, 2048),
        restart_to => {
            let reset =
                verdict.and_then(|verdict| verdict.resets.first()).filter(|_| plan.restart == 0.0);
            Pilot {
                mdp,
                steps: 32_768,
                from: reset.map(|reset| &reset.belief),
                restart: plan.restart,
                restart_to,
            }
        }
    };
    let (mut pool, probabilities) = (Pool::default(), plan.behaviour.initial(mdp.actions()));
    let rng = &mut Rng::stream(plan.seed, "pilot", 0);
    pilot.run(&mut pool, rng, monitor, |_, rng| plan.behaviour.draw(&probabilities, rng))?;
    Ok(pool)
}

/// The states that fill at least 0.1% of a pilot run, if together they fill a fifth of it.
pub fn recurring(pool: &Pool) -> Option<Pool> {
    let total: f64 = pool.weights.iter().sum();
    let mut often = Pool::default();
    for (state, &visits) in pool.states.iter().zip(&pool.weights) {
        if visits >= (0.001 * total).max(4.0) {
            often.add(state, visits);
        }
    }
    (often.weights.iter().sum::<f64>() >= 0.2 * total).then_some(often)
}

/// The mean number of blocks in a visited state, which most costs are proportional to.
pub fn mean_blocks(pool: &Pool) -> f64 {
    let blocks = pool
        .states
        .iter()
        .zip(&pool.weights)
        .map(|(state, visits)| visits * state.blocks.len() as f64);
    blocks.sum::<f64>() / pool.weights.iter().sum::<f64>().max(1.0)
}

/// The mean number of blocks that two visited states share, which is what comparing them costs.
pub fn shared_blocks(pool: &Pool) -> f64 {
    let (total, mut shares) = (pool.weights.iter().sum::<f64>(), Vec::new());
    for (state, visits) in pool.states.iter().zip(&pool.weights) {
        let end = state.blocks.last().map_or(0, |&last| last as usize + 1);
        shares.resize(shares.len().max(end), 0.0);
        state.blocks.iter().for_each(|&block| shares[block as usize] += visits / total);
    }
    shares.iter().map(|share| share * share).sum()
}
