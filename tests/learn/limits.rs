//! Each algorithm reaches its own limit, and the limits have their known values.

use beliefq::Silent;
use beliefq::builtin::Problem;
use beliefq::learn::{Basis, LimitKind, Report};
use beliefq::model::Pomdp;

use crate::{assert_near, learn, load, prepare, share};

/// The error at the last checkpoint up to `step`, averaged over the seeds.
fn error_at(report: &Report, step: u64) -> f64 {
    let at = report.runs[0].steps.iter().rposition(|&checkpoint| checkpoint <= step).unwrap();
    report.runs.iter().map(|run| run.errors[at]).sum::<f64>() / report.seeds as f64
}

#[test]
fn every_theorem_holds_on_every_kind_of_features_that_it_allows() {
    let model = load("machine-repair");
    for algorithm in ["q-learning", "td", "ibql", "replicated-q", "soft-aggregation", "sampled-vi"]
    {
        for features in
            ["shepard, anchors: 8", "aggregation, anchors: 8", "grid, anchors: 10", "belief"]
        {
            let chain =
                if algorithm == "sampled-vi" { "" } else { ", restart-to: anchors, restart: 1" };
            let options = format!(
                "algorithm: {algorithm}, features: {features}, steps: 1e6, seeds: 2{chain}"
            );
            let report = learn(&model, &options);
            assert!(report.summary.guarantee.holds, "{options}");
            assert_eq!(report.summary.fixed_point.basis, Basis::Exact, "{options}");
            assert!(report.error.last < error_at(&report, 10_000) / 4.0, "{options}");
            assert!(
                report.error.last < 0.02 * report.error.initial,
                "{options}: {:?}",
                report.error
            );
        }
    }
}

#[test]
fn rules_reach_their_limits_along_a_trajectory() {
    let tiger = load("tiger");
    for options in [
        "restart: 0",
        "restart: 0.2",
        "restart-to: start",
        "restart: 0, behaviour: '3,1,1'",
        "restart: 0.5, kernel: gaussian, width: 0.05, metric: euclidean, features: grid, anchors: 5",
        "restart: 0, features: belief, kernel: indicator, width: 0.3, metric: hellinger",
        "algorithm: ibql",
        "algorithm: ibql, kernel: exact",
        "algorithm: linear-q",
        "algorithm: linear-q, behaviour: 'boltzmann:20'",
        "algorithm: replicated-q",
        "algorithm: soft-aggregation, features: belief",
        "algorithm: td, restart: 0",
        "algorithm: td, lambda: 0.6, features: belief, width: 0.6",
        "algorithm: sarsa",
        "algorithm: sarsa, lambda: 0.5, features: belief, width: 0.6",
    ] {
        let report = learn(&tiger, &format!("{options}, steps: 2e6"));
        assert_eq!(report.summary.fixed_point.basis, Basis::Exact, "{options}");
        assert!(report.error.last < 0.015 * report.error.initial, "{options}: {:?}", report.error);
    }
}

#[test]
fn the_shrinking_kernel_leads_to_theta_star() {
    let report = learn(&load("machine-repair"), "features: belief, restart: 0, steps: 3e6");
    assert!(report.summary.guarantee.holds && report.summary.settings.kernel.unwrap().shrinks);
    assert_eq!(report.summary.fixed_point.kind, LimitKind::ThetaStar);
    assert!(share(&report) < 0.03, "{}", share(&report));
}

#[test]
fn fitted_value_iteration_contracts_at_the_discount() {
    for features in ["shepard", "aggregation", "grid", "belief"] {
        let report = learn(
            &load("crying-baby"),
            &format!("algorithm: fitted-vi, features: {features}, steps: 100"),
        );
        let (run, discount) = (&report.runs[0], report.summary.model.discount);
        assert!(report.summary.guarantee.holds);
        for (&sweeps, &error) in run.steps.iter().zip(&run.errors) {
            assert!(
                error <= report.error.initial * discount.powi(sweeps as i32) + 1e-7,
                "{features}"
            );
        }
    }
}

#[test]
fn limits_on_tiger_have_their_known_values() {
    let tiger = load("tiger");
    let value = |options: &str| {
        prepare(&tiger, &format!("{options}, steps: 10")).summary().fixed_point.value
    };
    assert_near(value("features: shepard"), 19.3714, 1e-4);
    // The Fast Informed Bound, in closed form.
    assert_near(value("features: belief"), 3400.0 / 39.0, 1e-7);
    assert_near(value("algorithm: linear-q, restart: 0"), 11.9855, 1e-4);
    assert_near(value("features: belief, restart: 0, width: 0.2"), 61.772, 1e-3);
    assert_near(value("algorithm: ibql, features: belief, restart: 0, width: 0.2"), -8.063, 1e-3);
    // A random policy earns (−1 − 45 − 45)/3 a step.
    let td = prepare(&tiger, "algorithm: td, features: belief, steps: 10");
    assert_near(td.summary().fixed_point.behaviour_value.unwrap(), -91.0 / 3.0 / 0.05, 1e-6);
}

#[test]
fn a_wide_kernel_makes_rule_10_diverge_and_not_rule_14() {
    let emissions = vec![vec![2.0 / 3.0, 1.0 / 3.0, 0.0], vec![0.0, 1.0 / 3.0, 2.0 / 3.0]];
    let model = Pomdp::from_dense(
        &[vec![vec![0.5; 2]; 2]],
        &[emissions],
        &[vec![1.0, 0.0]],
        &[0.5; 2],
        0.95,
    );
    let problem = Problem::from_pomdp(&model.unwrap()).unwrap();
    let run = |options: &str| {
        let shared =
            "features: aggregation, anchors: [[1, 0], [0.5, 0.5], [0, 1]], restart: 0, steps: 1e6";
        learn(&problem, &format!("{shared}, metric: total-variation, {options}"))
    };
    let assert_theta = |report: &Report, expected: [f64; 3]| {
        let policy = report.runs[0].policy.as_ref().unwrap();
        for ((theta, limit), expected) in policy.theta.iter().zip(&policy.theta_star).zip(expected)
        {
            assert_near(limit[0], expected, 1e-7);
            assert_near(theta[0], expected, 0.05);
        }
    };
    assert_theta(&run("kernel: exact"), [10.5, 10.0, 9.5]);
    assert_theta(&run("algorithm: ibql, kernel: indicator, width: 0.6"), [10.25, 10.0, 9.75]);
    let diverged = run("kernel: indicator, width: 0.6");
    assert_eq!(diverged.diverged, 1);
    assert!(!diverged.summary.guarantee.holds && diverged.error.last > diverged.error.initial);
    assert_near(diverged.summary.fixed_point.growth_rate.unwrap(), 1.0 / 6.0, 1e-5);
    assert!(diverged.to_string().contains("DIVERGED"));
}

#[test]
fn the_papers_step_sizes_are_far_slower_and_stratified_draws_faster() {
    let error = |options: &str| {
        learn(&load("tiger"), &format!("steps: 1e6, seeds: 2, {options}")).error.last
    };
    let usual = error("step-size: rescaled");
    assert!(error("step-size: harmonic") > 20.0 * usual);
    assert!(error("sampling: stratified") < usual / 3.0);
}

#[test]
fn a_limit_on_an_infinite_chain_is_labelled_as_estimated() {
    let report = learn(&load("grid-4x3"), "algorithm: linear-q, steps: 2e5, seeds: 4");
    assert!(matches!(report.summary.fixed_point.basis, Basis::Estimated { steps: 800_000, .. }));
    assert!(report.error.last < error_at(&report, 2000) / 3.0);
    assert!(report.to_string().contains("estimated by an independent run"));
}

#[test]
fn refinement_keeps_what_was_learned_and_improves_the_limit() {
    let tiger = load("tiger");
    let coarse = prepare(&tiger, "anchors: 0, steps: 10");
    let refined = learn(&tiger, "anchors: 0, refine: 2, steps: 4e6");
    assert!(refined.summary.anchors > coarse.summary().anchors);
    assert!((coarse.summary().fixed_point.value - 19.3714).abs() > 5.0);
    assert_near(refined.summary.fixed_point.value, 19.3714, 0.05);
    assert!(share(&refined) < 0.02, "{}", share(&refined));
}

#[test]
fn grid_features_bound_the_optimum_from_above_within_the_papers_bounds() {
    let baby = load("crying-baby");
    let optimum = std::sync::Arc::new(beliefq::learn::Optimum::of(&baby, &Silent).unwrap());
    for anchors in [2, 5, 33] {
        let parts = beliefq::learn::Parts { optimum: Some(optimum.clone()), ..Default::default() };
        let setup = crate::prepare_with(
            &baby,
            &format!("features: grid, anchors: {anchors}, steps: 10"),
            parts,
        )
        .unwrap();
        let (summary, found) = (setup.summary(), setup.summary().approximation.unwrap());
        assert!(summary.fixed_point.value >= summary.optimum.unwrap().lower - 1e-9);
        assert!(
            found.error <= found.bound_13 + found.tolerance && found.bound_13 <= found.bound_4_2
        );
    }
}

#[test]
fn a_large_discount_starts_at_the_values_level_and_says_so() {
    let changes = beliefq::model::Changes { discount: Some(0.999), ..Default::default() };
    let tiger = Problem::load("tiger", &changes).unwrap();
    let (level, from_zero) = (learn(&tiger, "steps: 1e6"), learn(&tiger, "steps: 1e6, initial: 0"));
    assert!(level.summary.guarantee.holds && level.to_string().contains("θ₀ ="));
    assert!(level.error.last < from_zero.error.last / 3.0);
    // Where episodes end, the values do not share a level.
    assert_eq!(prepare(&load("mountain-car"), "steps: 10").summary().settings.initial, 0.0);
}
