//! Policies: rules that choose an action in each state of an [`Mdp`](crate::mdp::Mdp).

mod behaviour;
mod greedy;
mod lookahead;
mod random;

pub use behaviour::Behaviour;
pub use greedy::{Greedy, Learned, Point, QFunction};
pub use lookahead::Lookahead;
pub use random::Random;

use crate::Rng;
use crate::mdp::Vector;

/// A stationary policy.
pub trait Policy: Sync {
    /// The policy with working memory for one thread.
    fn actor(&self) -> Box<dyn Actor + '_>;

    /// Whether the action depends on the state alone, so that it may be remembered.
    fn is_deterministic(&self) -> bool {
        false
    }
}

/// Plays a [`Policy`]. It may keep buffers, but its answers depend on the arguments alone.
pub trait Actor: Send {
    /// The action to take in `state`.
    fn act(&mut self, state: &Vector, rng: &mut Rng) -> usize;

    /// The value that the policy expects from `state`, if it holds a value function.
    fn value(&mut self, _state: &Vector) -> Option<f64> {
        None
    }
}
