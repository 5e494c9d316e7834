//! Long chains of states, which overflow a recursive search and underflow a probability.

use beliefq::builtin::load;
use beliefq::ergodicity::Verdict;
use beliefq::model::{Builder, Pomdp};

use crate::{checked, kind};

/// A walk that moves on by one of two steps, and shows a label of the state that it enters.
fn walk(states: usize, steps: [usize; 2], stay: f64, label: impl Fn(usize) -> usize) -> Pomdp {
    Builder::new("walk", states, 1, 2)
        .transitions(|_, state, row| {
            let first = if state == 0 { stay } else { 0.5 };
            row.add((state + steps[0]) % states, first);
            row.add((state + steps[1]) % states, 1.0 - first);
        })
        .emissions(|_, next, row| row.add(label(next), 1.0))
        .build()
        .unwrap()
}

#[test]
fn the_mass_on_a_long_ring_is_kept_as_a_logarithm() {
    let summary = checked(&load("ring:100000").unwrap()).summary;
    let doeblin = summary.doeblin.unwrap();
    assert!(summary.theorem2 && summary.verdict == Verdict::UniformlyErgodic);
    // The far side is 50,000 moves away, each of probability 0.4, in either direction.
    assert!(doeblin.steps >= 50_000 && doeblin.mass == 0.0);
    assert!((-40_000.0..=2f64.log10() + 50_000.0 * 0.4f64.log10()).contains(&doeblin.log10_mass));
}

#[test]
fn a_chain_with_no_loop_gets_a_horizon_that_every_state_can_meet() {
    let states = 20_001;
    let doeblin =
        checked(&walk(states, [1, 2], 0.5, |x| usize::from(x == 0))).summary.doeblin.unwrap();
    // In n steps the walk covers n to 2n, which must take in every remainder.
    assert!(doeblin.steps + 1 >= states as u64);
    assert!(doeblin.log10_mass.is_finite() && doeblin.log10_mass < -(states as f64).log10());
}

#[test]
fn long_walks_get_each_kind_of_witness() {
    let parity = |state| state % 2;
    assert_eq!(kind(&checked(&walk(20_000, [0, 1], 0.5, parity))), "closed-belief-sets");
    assert_eq!(kind(&checked(&walk(20_000, [0, 1], 0.75, parity))), "dominant");
    assert_eq!(kind(&checked(&walk(100_000, [1, 3], 0.5, parity))), "period");
    let scrambled = |state: usize| (state.wrapping_mul(state).wrapping_mul(0x9e37_79b9) >> 20) % 2;
    assert_eq!(kind(&checked(&walk(20_000, [1, 2], 0.5, scrambled))), "reset");
}

#[test]
fn a_long_round_trip_finds_the_dominant_word_of_a_noisy_rotation() {
    let model = Builder::new("rotation", 60, 2, 2)
        .transitions(|action, state, row| row.add((state + action) % 60, 1.0))
        .emissions(|_, next, row| row.dense(if next < 30 { &[0.9, 0.1] } else { &[0.1, 0.9] }))
        .build()
        .unwrap();
    let report = checked(&model);
    assert!(kind(&report) == "dominant" && report.summary.uniform_refuted.is_some());
}

#[test]
fn a_chain_that_is_ergodic_only_because_it_ends_says_so() {
    // Nothing is observed, so only a run of steps onwards makes sure of the end.
    let model = Builder::new("corridor", 300, ["on", "back"], 1)
        .transitions(|action, x, row| {
            row.add(if action == 0 { (x + 1).min(299) } else { x / 2 }, 1.0)
        })
        .emissions(|_, _, row| row.uniform())
        .terminal([299])
        .build()
        .unwrap();
    let report = checked(&model);
    assert!(report.summary.verdict == Verdict::UniformlyErgodic && report.absorbing.len() == 1);
    assert!(
        report.to_string().contains("absorbed") && report.summary.to_string().contains("absorbed")
    );
}

#[test]
fn rocksample_has_a_closed_class_for_each_state_of_the_rocks_at_the_exit() {
    let report = checked(&load("rocksample:5,4").unwrap());
    assert_eq!(report.summary.hidden_chain.closed_classes, 16);
    assert!(
        report.summary.verdict == Verdict::NotErgodic && report.to_string().contains("absorbed")
    );
}

#[test]
fn reset_beliefs_too_many_to_follow_still_add_their_mass() {
    // Half of the time the state is drawn anew, and it is always seen.
    let model = Builder::new("lottery", 300, 2, 300)
        .transitions(|action, x, row| if action == 0 { row.uniform() } else { row.add(x, 1.0) })
        .emissions(|_, next, row| row.add(next, 1.0))
        .build()
        .unwrap();
    let doeblin = checked(&model).summary.doeblin.unwrap();
    assert!(doeblin.steps == 1 && (0.499_999..=0.5).contains(&doeblin.mass), "{doeblin:?}");
}
