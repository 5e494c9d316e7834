//! Random models, and their values by brute force.

use beliefq::Rng;
use beliefq::model::{Builder, Pomdp};

/// A distribution in which some entries are 0 and some are tiny.
pub fn distribution(length: usize, rng: &mut Rng) -> Vec<f64> {
    let mut weights: Vec<f64> =
        (0..length).map(|_| [0.0, 1e-7, 1.0, 1.0, 1.0][rng.below(5)] * rng.uniform()).collect();
    weights[rng.below(length)] += 0.2;
    let total: f64 = weights.iter().sum();
    weights.iter().map(|weight| weight / total).collect()
}

/// A model of `cells` cells, of which the agent is told its own, with `hidden` states in each. The
/// states of a cell are interleaved with the others, and each action leads to at most two outcomes.
pub fn random_model(seed: u64, cells: usize, hidden: usize, discount: f64) -> Pomdp {
    let rng = &mut Rng::stream(seed, "model", 0);
    let (states, actions) = (cells * hidden, 2 + rng.below(2));
    let spread = |cell: usize, law: Vec<f64>| {
        let mut row = vec![0.0; law.len() * cells];
        law.into_iter().enumerate().for_each(|(index, p)| row[index * cells + cell] = p);
        row
    };
    let moves: Vec<usize> = (0..actions * cells).map(|_| rng.below(cells)).collect();
    let pairs = || (0..actions).flat_map(|action| (0..states).map(move |state| (action, state)));
    let transitions: Vec<_> = pairs()
        .map(|(a, s)| spread(moves[a * cells + s % cells], distribution(hidden, rng)))
        .collect();
    let emissions: Vec<_> = pairs().map(|(_, s)| spread(s % cells, distribution(2, rng))).collect();
    let shift = [-2.0, -0.5, 1.0][rng.below(3)];
    let rewards: Vec<f64> = pairs().map(|_| rng.uniform() + shift).collect();
    let starts: Vec<_> =
        (0..2).map(|_| spread(rng.below(cells), distribution(hidden, rng))).collect();
    let weights = distribution(2, rng);
    Builder::new("random", states, actions, 2 * cells)
        .discount(discount)
        .transitions(|action, state, row| row.dense(&transitions[action * states + state]))
        .emissions(|action, next, row| row.dense(&emissions[action * states + next]))
        .rewards(|action, state| rewards[action * states + state])
        .starts(2, |row| row.dense(&weights), |index, row| row.dense(&starts[index]))
        .build()
        .unwrap()
}

/// The expected reward of an action, and the unnormalised belief after each possible observation.
pub fn step(model: &Pomdp, belief: &[f64], action: usize) -> (f64, Vec<Vec<f64>>) {
    let (mut reward, mut after) = (0.0, vec![Vec::new(); model.observations().len()]);
    for (state, &mass) in belief.iter().enumerate().filter(|(_, mass)| **mass > 0.0) {
        reward += mass * model.expected_reward(action, state);
        for (next, p) in model.transition(action, state).iter() {
            for (observation, o) in model.emission(action, next).iter() {
                after[observation].resize(belief.len(), 0.0);
                after[observation][next] += mass * p * o;
            }
        }
    }
    after.retain(|belief| !belief.is_empty());
    (reward, after)
}

/// The best return of `steps` steps that begin with `action`, by searching the whole tree.
fn searched(model: &Pomdp, belief: &[f64], action: usize, steps: i32) -> f64 {
    let (reward, after) = step(model, belief, action);
    let best = |next: &Vec<f64>| {
        (0..model.actions().len())
            .map(|a| searched(model, next, a, steps - 1))
            .fold(f64::MIN, f64::max)
    };
    reward
        + if steps > 1 {
            model.discount().unwrap() * after.iter().map(best).sum::<f64>()
        } else {
            0.0
        }
}

/// An interval that holds `Q*(belief, action)`.
pub fn action_value(model: &Pomdp, belief: &[f64], action: usize) -> (f64, f64) {
    const STEPS: i32 = 6;
    let ((least, most), discount) = (model.reward_range(), model.discount().unwrap());
    let (value, tail) =
        (searched(model, belief, action, STEPS), discount.powi(STEPS) / (1.0 - discount));
    (value + least * tail - 1e-12, value + most * tail + 1e-12)
}

/// An interval that holds the optimal value at the start.
pub fn value(model: &Pomdp) -> (f64, f64) {
    model.starts().iter().fold((0.0, 0.0), |sum, (weight, start)| {
        let start = start.to_dense(model.states().len());
        let values = (0..model.actions().len()).map(|action| action_value(model, &start, action));
        let (low, high) = values.reduce(|a, b| (a.0.max(b.0), a.1.max(b.1))).unwrap();
        (sum.0 + weight * low, sum.1 + weight * high)
    })
}
