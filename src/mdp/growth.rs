//! Brock and Mirman's growth model, whose optimal values have a closed form.

use super::{Mdp, Simulator, Space, Vector};

/// The share of output that each action saves.
const SAVINGS: [f64; 3] = [0.25, 0.5, 0.75];
/// Next year's productivity: either, with probability 1/2.
const SHOCKS: [f64; 2] = [0.8, 1.15];
/// Output never leaves this range.
const OUTPUT: (f64, f64) = (0.16, 1.0);

/// An economy with output `y` saves a share `s` of it and earns `ln((1 − s) y)`. Its next output
/// is `z √(s y)`, for a random productivity `z`. Then `V*(y) = c + ln(y) / (1 − γ/2)`.
#[derive(Clone, Debug)]
pub struct Growth {
    discount: f64,
    starts: [(f64, Vector); 1],
}

impl Growth {
    /// Output starts in the middle of its range.
    pub fn new(discount: f64) -> Self {
        Self { discount, starts: [(1.0, Vector::from_dense(&[0.5]))] }
    }
}

fn output(state: &Vector) -> f64 {
    OUTPUT.0 + state.get(0) * (OUTPUT.1 - OUTPUT.0)
}

impl Mdp for Growth {
    fn space(&self) -> Space {
        Space::Cube(1)
    }

    fn actions(&self) -> usize {
        SAVINGS.len()
    }

    fn discount(&self) -> f64 {
        self.discount
    }

    fn reward_range(&self) -> (f64, f64) {
        (((1.0 - SAVINGS[2]) * OUTPUT.0).ln(), ((1.0 - SAVINGS[0]) * OUTPUT.1).ln())
    }

    fn starts(&self) -> &[(f64, Vector)] {
        &self.starts
    }

    fn simulator(&self) -> Box<dyn Simulator + '_> {
        Box::new(Economy(Vector::default()))
    }

    fn action_name(&self, action: usize) -> String {
        format!("save-{}%", 100.0 * SAVINGS[action])
    }

    fn axis_name(&self, _: usize) -> String {
        "output".into()
    }

    fn axis_range(&self, _: usize) -> (f64, f64) {
        OUTPUT
    }

    fn optimal_q(&self, state: &Vector, action: usize) -> Option<f64> {
        let (gamma, slope) = (self.discount, 1.0 / (1.0 - self.discount / 2.0));
        let shock = (SHOCKS[0].ln() + SHOCKS[1].ln()) / 2.0;
        let gain = SAVINGS.map(|s| (1.0 - s).ln() + gamma * slope * (shock + s.ln() / 2.0));
        let constant = gain.into_iter().fold(f64::MIN, f64::max) / (1.0 - gamma);
        Some(gain[action] + gamma * constant + slope * output(state).ln())
    }
}

struct Economy(Vector);

impl Simulator for Economy {
    fn reward(&mut self, state: &Vector, action: usize) -> f64 {
        ((1.0 - SAVINGS[action]) * output(state)).ln()
    }

    fn successors(&mut self, state: &Vector, action: usize, visit: &mut dyn FnMut(f64, &Vector)) {
        for shock in SHOCKS {
            let next = shock * (SAVINGS[action] * output(state)).sqrt();
            self.0.set_dense(&[((next - OUTPUT.0) / (OUTPUT.1 - OUTPUT.0)).max(0.0)]);
            visit(0.5, &self.0);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_closed_form_satisfies_bellmans_equation() {
        for discount in [0.3, 0.9] {
            let growth = Growth::new(discount);
            let q = |state: &Vector, action| growth.optimal_q(state, action).unwrap();
            let mut economy = growth.simulator();
            for (x, action) in [(0.0, 0), (0.37, 1), (1.0, 2)] {
                let state = Vector::from_dense(&[x]);
                let mut backup = economy.reward(&state, action);
                economy.successors(&state, action, &mut |p, next| {
                    assert!((0.0..=1.0).contains(&next.get(0)));
                    backup += discount * p * (0..3).map(|a| q(next, a)).fold(f64::MIN, f64::max);
                });
                assert!((backup - q(&state, action)).abs() < 1e-12);
            }
        }
    }
}
