//! A problem with fewer successors, for tables that need only be rough.

use crate::mdp::{Simulator, Vector};

/// Successors less likely than this are pooled.
const RARE: f64 = 0.1;

/// Lets one rare successor stand for those before it, so that no step has more than 11.
pub struct Thinned<'a> {
    simulator: Box<dyn Simulator + 'a>,
    /// The likeliest successor of the present pool.
    deputy: Vector,
}

impl<'a> Thinned<'a> {
    pub fn new(simulator: Box<dyn Simulator + 'a>) -> Self {
        Self { simulator, deputy: Vector::default() }
    }
}

impl Simulator for Thinned<'_> {
    fn reward(&mut self, state: &Vector, action: usize) -> f64 {
        self.simulator.reward(state, action)
    }

    fn successors(&mut self, state: &Vector, action: usize, visit: &mut dyn FnMut(f64, &Vector)) {
        let (mut pooled, mut likeliest) = (0.0, 0.0);
        self.simulator.successors(state, action, &mut |probability, next| {
            if probability >= RARE {
                return visit(probability, next);
            }
            if probability > likeliest {
                likeliest = probability;
                self.deputy.clone_from(next);
            }
            pooled += probability;
            if pooled >= RARE {
                visit(pooled, &self.deputy);
                (pooled, likeliest) = (0.0, 0.0);
            }
        });
        if pooled > 0.0 {
            visit(pooled, &self.deputy);
        }
    }
}
