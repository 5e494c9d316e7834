//! A policy's return.

use beliefq::Silent;
use beliefq::belief::BeliefMdp;
use beliefq::evaluate::{Report, Settings, evaluate};
use beliefq::format::{Format, parse};
use beliefq::model::Pomdp;
use beliefq::policy::{AlphaVectors, Policy, Random};

use crate::{builtin, ends, on_threads, searched};

fn judged(model: &Pomdp, policy: &dyn Policy, settings: &Settings) -> Report {
    evaluate(&BeliefMdp::new(model).unwrap(), policy, settings, &Silent).unwrap()
}

fn episodes(count: u64) -> Settings {
    Settings { episodes: Some(count), ..Settings::default() }
}

#[test]
fn the_random_policy_on_tiger_has_its_closed_form() {
    let tiger = builtin("tiger");
    let report = judged(&tiger, &Random::new(&BeliefMdp::new(&tiger).unwrap()), &episodes(2000));
    let expected = (-1.0 - 45.0 - 45.0) / 3.0 / 0.05;
    assert!(
        (report.mean - expected).abs() < 4.0 * report.standard_error && report.standard_error < 3.0
    );
    assert!(report.tail < 0.01 * report.standard_error);
}

#[test]
fn a_solved_policy_earns_what_the_bounds_say() {
    for name in ["tiger", "grid-4x3", "rocksample:4,4"] {
        let model = builtin(name);
        let solved = searched(&model, 50_000_000);
        let ((lower, upper), policy) = (ends(&solved), solved.policy.unwrap());
        for lookahead in [false, true] {
            let report = judged(&model, &*policy, &Settings { lookahead, ..episodes(300) });
            let error = 4.0 * report.standard_error + report.tail;
            assert!(
                lower - error <= report.mean && report.mean <= upper + error,
                "{name}: {report:?}"
            );
        }
    }
}

#[test]
fn the_interval_covers_the_return_nineteen_times_in_twenty() {
    let text = "discount: 0.5 states: 2 actions: 1 observations: 2  T: 0 uniform O: 0 identity R: 0 : 0 : * : * 1";
    let model = parse(text, Format::Pomdp, "coin").unwrap();
    let policy = AlphaVectors::new(&model, vec![(0, vec![0.0, 0.0])]).unwrap();
    let covers = |&seed: &u64| {
        let (low, high) = judged(&model, &policy, &Settings { seed, ..episodes(10) }).interval;
        (low..high).contains(&1.0)
    };
    assert!((925..=970).contains(&(0..1000).filter(covers).count()));
}

#[test]
fn an_absorbing_state_pays_until_the_horizon_and_lookahead_finds_it() {
    let text = "discount: 0.9 states: 2 actions: stay go observations: 1 start: 1 0
                T: stay identity T: go : * : 1 1  O: * uniform  R: * : 1 : * : * 1";
    let model = parse(text, Format::Pomdp, "trap").unwrap();
    let idle = AlphaVectors::new(&model, vec![(0, vec![0.0, 10.0])]).unwrap();
    for (lookahead, horizon, expected) in
        [(false, 50, 0.0), (true, 1, 0.0), (true, 2, 0.9), (true, 4, 0.9 + 0.81 + 0.729)]
    {
        let report =
            judged(&model, &idle, &Settings { lookahead, horizon: Some(horizon), ..episodes(5) });
        assert!(
            (report.mean - expected).abs() < 1e-12 && report.standard_error == 0.0,
            "{report:?}"
        );
    }
}

#[test]
fn a_seed_gives_the_same_bits_on_any_number_of_threads() {
    let model = builtin("grid-4x3");
    let policy = searched(&model, 10_000_000).policy.unwrap();
    let run = |threads, seed| {
        on_threads(threads, || judged(&model, &*policy, &Settings { seed, ..episodes(700) }))
    };
    assert_eq!(run(1, 7), run(3, 7));
    assert_ne!(run(1, 7).mean, run(1, 8).mean);
}
