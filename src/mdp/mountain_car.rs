//! Mountain car, with the dynamics of Sutton and Barto's textbook.

use super::{Mdp, Simulator, Space, Vector};

const POSITION: (f64, f64) = (-1.2, 0.5);
const VELOCITY: (f64, f64) = (-0.07, 0.07);

/// A car too weak to climb a hill must first back up the opposite one. Each step costs 1, and the
/// episode ends at the top.
#[derive(Clone, Debug)]
pub struct MountainCar {
    discount: f64,
    starts: Vec<(f64, Vector)>,
}

impl MountainCar {
    /// The car starts at rest, at one of 21 evenly spaced positions from −0.6 to −0.4.
    pub fn new(discount: f64) -> Self {
        let start = |k: i32| (1.0 / 21.0, scaled(-0.6 + 0.01 * f64::from(k), 0.0));
        let starts = (0..21).map(start).map(|(p, state)| (p, Vector::from_dense(&state))).collect();
        Self { discount, starts }
    }
}

fn scaled(position: f64, velocity: f64) -> [f64; 2] {
    [(position, POSITION), (velocity, VELOCITY)].map(|(x, (low, high))| (x - low) / (high - low))
}

impl Mdp for MountainCar {
    fn space(&self) -> Space {
        Space::Cube(2)
    }

    fn actions(&self) -> usize {
        3
    }

    fn discount(&self) -> f64 {
        self.discount
    }

    fn reward_range(&self) -> (f64, f64) {
        (-1.0, -1.0)
    }

    fn starts(&self) -> &[(f64, Vector)] {
        &self.starts
    }

    fn simulator(&self) -> Box<dyn Simulator + '_> {
        Box::new(Physics(Vector::default()))
    }

    fn action_name(&self, action: usize) -> String {
        ["reverse", "coast", "forward"][action].into()
    }

    fn axis_name(&self, axis: usize) -> String {
        ["position", "velocity"][axis].into()
    }

    fn axis_range(&self, axis: usize) -> (f64, f64) {
        [POSITION, VELOCITY][axis]
    }
}

struct Physics(Vector);

impl Simulator for Physics {
    fn reward(&mut self, _: &Vector, _: usize) -> f64 {
        -1.0
    }

    fn successors(&mut self, state: &Vector, action: usize, visit: &mut dyn FnMut(f64, &Vector)) {
        let [position, velocity] = [(0, POSITION), (1, VELOCITY)]
            .map(|(axis, (low, high))| low + state.get(axis) * (high - low));
        let push = 0.001 * (action as f64 - 1.0) - 0.0025 * (3.0 * position).cos();
        let velocity = (velocity + push).clamp(VELOCITY.0, VELOCITY.1);
        let next = match position + velocity {
            top if top >= POSITION.1 => return,
            wall if wall <= POSITION.0 => scaled(POSITION.0, 0.0),
            position => scaled(position, velocity),
        };
        self.0.set_dense(&next);
        visit(1.0, &self.0);
    }
}
