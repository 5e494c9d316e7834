//! Settings that make no sense, alone or together, each with the reason.

use super::plan::Plan;
use super::rule::{Baseline, Rule, Spread};
use super::settings::{FeatureKind, RestartTo, Sampling, Settings};
use super::{Algorithm, Anchors, Shape, anchor_list};
use crate::base::text::spelled;
use crate::features::Metric;
use crate::mdp::{Mdp, Space};
use crate::{Error, Result};

pub fn check(mdp: &dyn Mdp, given: &Settings, plan: &Plan, rule: Option<&dyn Rule>) -> Result<()> {
    if let Anchors::Listed(rows) = &plan.anchors {
        anchor_list::states(rows, &mdp.space())?;
    }
    let reasons = ranges(given).into_iter().map(|(wrong, reason)| (wrong, reason.to_owned()));
    let mut reasons = reasons.chain(anchors(mdp, given, plan)).chain(updates(given, plan, rule));
    reasons.find(|(wrong, _)| *wrong).map_or(Ok(()), |(_, reason)| Err(Error::Input(reason)))
}

fn ranges(given: &Settings) -> [(bool, &'static str); 13] {
    let outside =
        |x: Option<f64>, low: f64, high: f64| x.is_some_and(|x| !(low..=high).contains(&x));
    let count = |n: Option<u64>, low: u64, high: u64| n.is_some_and(|n| n < low || n > high);
    [
        (count(given.steps, 1, 10u64.pow(15)), "--steps must be from 1 to 1e15"),
        (count(given.limit_steps, 1, 10u64.pow(16)), "--limit-steps must be from 1 to 1e16"),
        (count(given.seeds.map(|n| n as u64), 1, 1_000_000), "--seeds must be from 1 to 1,000,000"),
        (count(given.episodes, 2, 10u64.pow(12)), "--episodes must be from 2 to 1e12"),
        (count(given.draws, 1, 1_000_000), "--draws must be from 1 to 1,000,000"),
        (count(given.refine.map(u64::from), 0, 8), "--refine must be at most 8"),
        (
            count(given.return_points.map(|n| n as u64), 0, 100),
            "--return-points must be at most 100",
        ),
        (
            matches!(given.anchors, Some(Anchors::Count(1_000_001..))),
            "--anchors must be at most 1,000,000",
        ),
        (outside(given.restart, 0.0, 1.0), "--restart is a probability, from 0 to 1"),
        (outside(given.lambda, 0.0, 1.0), "--lambda must be from 0 to 1"),
        (
            outside(given.width, 1e-12, 1e12),
            "--width must be above 0; for none, use --kernel exact",
        ),
        (outside(given.rbf_width, 1e-12, 1e12), "--rbf-width must be above 0"),
        (outside(given.initial, -1e100, 1e100), "--initial must be a finite number"),
    ]
}

fn anchors(mdp: &dyn Mdp, given: &Settings, plan: &Plan) -> [(bool, String); 8] {
    let (features, algorithm) = (spelled(plan.features), spelled(plan.algorithm));
    let on_cube = matches!(mdp.space(), Space::Cube(_));
    let own = matches!(plan.features, FeatureKind::Belief | FeatureKind::Custom);
    let settled = own || plan.features == FeatureKind::Grid;
    let listed = matches!(plan.anchors, Anchors::Listed(_));
    let averages = matches!(plan.algorithm, Algorithm::ReplicatedQ | Algorithm::SoftAggregation);
    [
        (own && given.anchors.is_some(), format!("{features} features have anchors of their own: leave out --anchors")),
        (
            settled && (listed || given.anchors_from.is_some() || plan.refine > 0),
            format!("{features} features cannot take other anchors: use shepard, aggregation or rbf"),
        ),
        (listed && given.anchors_from.is_some(), "the anchors are listed: leave out --anchors-from".into()),
        (given.rbf_width.is_some() && plan.features != FeatureKind::Rbf, "--rbf-width is for --features rbf".into()),
        (
            on_cube && plan.features == FeatureKind::Belief,
            "this problem's states are not beliefs, so it has no belief features: try --features grid".into(),
        ),
        (
            on_cube && plan.metric != Metric::Euclidean,
            format!("{} distance is for beliefs: this problem's is euclidean", spelled(plan.metric)),
        ),
        (
            given.metric.is_some() && settled && plan.kernel.is_none_or(|kernel| kernel.shape == Shape::Exact),
            format!("nothing here measures a distance: {features} features use no --metric, and only a kernel with a width does"),
        ),
        (
            averages && plan.features == FeatureKind::Rbf,
            format!("{algorithm} needs features that are never negative, and rbf features are"),
        ),
    ]
}

fn updates(given: &Settings, plan: &Plan, rule: Option<&dyn Rule>) -> [(bool, String); 11] {
    let algorithm = spelled(plan.algorithm);
    let shaped = given.width.is_some() || given.shrink;
    let moves =
        plan.restart != 1.0 || plan.restart_to != RestartTo::Anchors || given.behaviour.is_some();
    let on_policy = matches!(plan.algorithm, Algorithm::Td | Algorithm::Sarsa | Algorithm::Custom);
    let traceable = rule.is_some_and(|rule| {
        rule.baseline() == Baseline::Visited && rule.spread() != Spread::Cluster
    });
    let stepped = given.step_size.is_some();
    [
        (
            rule.is_none() && !plan.algorithm.sweeps(),
            "a custom algorithm needs its rule: pass one in `Parts`".into(),
        ),
        (
            plan.algorithm.sweeps() && moves,
            format!("{algorithm} sweeps over the anchors and follows no trajectory: leave out --restart, --restart-to and --behaviour"),
        ),
        (
            plan.kernel.is_none() && (shaped || given.kernel.is_some()),
            format!("{algorithm} has no kernel: --kernel, --width and --shrink are for q-learning, ibql, td and sarsa"),
        ),
        (given.kernel == Some(Shape::Exact) && shaped, "the exact kernel has no width to give or to shrink".into()),
        (
            plan.lambda > 0.0 && !(on_policy && traceable),
            format!("{algorithm} does not learn the value of the policy that it follows, so traces would mislead it: --lambda is for td and sarsa"),
        ),
        (
            plan.lambda > 0.0 && plan.restart == 1.0,
            "a restart after every step leaves no trace: give --restart below 1, or leave out --lambda".into(),
        ),
        (
            plan.restart == 1.0 && plan.restart_to == RestartTo::Start,
            "going back to the start after every step visits nothing else: give --restart below 1".into(),
        ),
        (
            given.draws.is_some() && plan.algorithm != Algorithm::SampledVi,
            "--draws is for sampled-vi".into(),
        ),
        (
            plan.sampling == Sampling::Stratified && (!plan.runs_on_table() || plan.algorithm.sweeps()),
            "stratified sampling is for q-learning and td with the exact kernel, a fixed behaviour and --restart 1".into(),
        ),
        (stepped && plan.algorithm == Algorithm::FittedVi, "fitted-vi has no step size".into()),
        (
            given.limit_steps.is_some() && plan.has_table_limit(),
            "this run's limit is computed exactly: leave out --limit-steps".into(),
        ),
    ]
}
