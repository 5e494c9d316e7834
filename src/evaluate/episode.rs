//! Playing one episode.

use crate::mdp::{Mdp, Simulator, Vector};
use crate::policy::{Actor, Policy};
use crate::{Monitor, Result, Rng};

/// The memory holds up to this many states, each of at most [`LONGEST`] blocks.
const SLOTS: u64 = 4096;
const LONGEST: usize = 128;

/// Plays episodes on one thread.
pub(super) struct Player<'a> {
    mdp: &'a dyn Mdp,
    simulator: Box<dyn Simulator + 'a>,
    actor: Box<dyn Actor + 'a>,
    deterministic: bool,
    horizon: u64,
    memory: Memory,
    state: Vector,
    next: Vector,
}

impl<'a> Player<'a> {
    pub fn new(mdp: &'a dyn Mdp, policy: &'a dyn Policy, episodes: u64, horizon: u64) -> Self {
        let deterministic = policy.is_deterministic();
        // A short job must not spend its time on making a memory.
        let slots = (episodes.saturating_mul(horizon) / 32).min(SLOTS) as usize;
        Self {
            mdp,
            simulator: mdp.simulator(),
            actor: policy.actor(),
            deterministic,
            horizon,
            memory: Memory::new(if deterministic { slots.next_power_of_two() } else { 0 }),
            state: Vector::default(),
            next: Vector::default(),
        }
    }

    /// The discounted return of one episode.
    pub fn play(&mut self, rng: &mut Rng, monitor: &dyn Monitor) -> Result<f64> {
        let discount = self.mdp.discount();
        self.state.clone_from(self.mdp.draw_start(rng));
        let (mut total, mut weight, mut moved) = (0.0, 1.0, true);
        for step in 0..self.horizon {
            if step % 1024 == 0 {
                monitor.proceed()?;
            }
            let action = self.memory.recall(&self.state, || self.actor.act(&self.state, rng));
            let (reward, goes_on) =
                self.simulator.advance(&self.state, action, step > 0, rng, &mut self.next);
            total += weight * reward;
            weight *= discount;
            if !goes_on || weight < f64::MIN_POSITIVE {
                break;
            }
            let stayed = self.deterministic && identical(&self.state, &self.next);
            if stayed && moved && self.is_trapped(action) {
                let left = (self.horizon - step - 1) as f64;
                total += weight * reward * (1.0 - discount.powf(left)) / (1.0 - discount);
                break;
            }
            moved = !stayed;
            std::mem::swap(&mut self.state, &mut self.next);
        }
        Ok(total)
    }

    /// Whether `action` leads nowhere but back to the current state.
    fn is_trapped(&mut self, action: usize) -> bool {
        let (mut trapped, mut mass) = (true, 0.0);
        self.simulator.successors(&self.state, action, &mut |probability, next| {
            trapped &= identical(&self.state, next);
            mass += probability;
        });
        trapped && mass >= 1.0 - 1e-14
    }
}

fn identical(a: &Vector, b: &Vector) -> bool {
    a.lanes == b.lanes && a.blocks == b.blocks
}

/// The action in states seen lately. States must match bit for bit, so what is
/// remembered changes the time that an episode takes and nothing else.
struct Memory {
    slots: Vec<(Vector, Option<usize>)>,
    /// Rises with a hit and falls with a miss. Where states seldom recur it runs out, and the
    /// memory is left alone.
    credit: usize,
}

impl Memory {
    /// `slots` is 0 or a power of two.
    fn new(slots: usize) -> Self {
        Self { slots: vec![Default::default(); slots], credit: 2 * slots }
    }

    fn recall(&mut self, state: &Vector, decide: impl FnOnce() -> usize) -> usize {
        if self.credit == 0 || state.blocks.len() > LONGEST {
            return decide();
        }
        let slot = state.fingerprint() as usize & (self.slots.len() - 1);
        let (key, known) = &mut self.slots[slot];
        if let Some(known) = known.filter(|_| identical(key, state)) {
            self.credit += 8;
            return known;
        }
        self.credit -= 1;
        key.clone_from(state);
        *known.insert(decide())
    }
}
