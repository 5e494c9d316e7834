//! Model files: what is read, what is refused, and what is written.

#[path = "../common/mod.rs"]
mod common;

mod corpus;

use beliefq::model::Pomdp;

/// The expected total reward of the first five steps under the uniform random policy.
fn reward_sum(model: &Pomdp) -> f64 {
    let (size, actions) = (model.states().len(), model.actions().len());
    let (mut law, mut total) = (vec![0.0; size], 0.0);
    model.start().iter().for_each(|(state, mass)| law[state] = mass);
    for _ in 0..5 {
        let mut next = vec![0.0; size];
        for (state, &mass) in law.iter().enumerate().filter(|(_, mass)| **mass > 0.0) {
            for action in 0..actions {
                let share = mass / actions as f64;
                total += share * model.expected_reward(action, state);
                model.transition(action, state).iter().for_each(|(to, p)| next[to] += share * p);
            }
        }
        law = next;
    }
    total
}

#[track_caller]
fn assert_close(found: f64, expected: f64, what: &str) {
    assert!(
        (found - expected).abs() <= 1e-9 * expected.abs().max(1e-3),
        "{what}: {found}, not {expected}"
    );
}
