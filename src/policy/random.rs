//! The policy that ignores the state.

use super::{Actor, Policy};
use crate::Rng;
use crate::mdp::{Mdp, Vector};

/// Takes every action with the same probability.
#[derive(Clone, Copy, Debug)]
pub struct Random {
    actions: usize,
}

impl Random {
    /// The uniform policy over the actions of `mdp`.
    pub fn new(mdp: &dyn Mdp) -> Self {
        Self { actions: mdp.actions() }
    }
}

impl Policy for Random {
    fn actor(&self) -> Box<dyn Actor + '_> {
        Box::new(*self)
    }
}

impl Actor for Random {
    fn act(&mut self, _state: &Vector, rng: &mut Rng) -> usize {
        rng.below(self.actions)
    }
}
