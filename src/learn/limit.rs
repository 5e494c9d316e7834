//! The limit that a run's error is measured from.

use serde::{Deserialize, Serialize};

use super::course::Course;
use super::driver::{Driver, Source, Stage};
use super::fixed_point::sup_distance;
use super::mean_update::MeanUpdate;
use super::plan::Plan;
use super::rule::{Baseline, Spread};
use super::settings::RestartTo;
use super::table::Table;
use super::{Kernel, Shape};
use crate::policy::Greedy;
use crate::{Result, Rng};

/// Which fixed point a limit is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum LimitKind {
    /// `θ*` of Melo and Ribeiro's (9).
    ThetaStar,
    /// The same with the behaviour policy's mean in place of the maximum.
    BehaviourValue,
    /// The fixed point of the interpolation paper's smoothed operator (18).
    Smoothed,
    /// The optimal values of the MDP on clusters.
    Clusters,
    /// The zero of the rule's mean update.
    MeanUpdate,
}

/// How a limit was obtained.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "basis", rename_all = "kebab-case")]
pub enum Basis {
    /// Computed from the model.
    Exact,
    /// The end of an independent run.
    Estimated {
        /// That run's length.
        steps: u64,
        /// How far it still moved in its second half. Smaller errors are not resolved.
        resolution: f64,
    },
    /// The rule has no limit that could be found, so `θ*` stands in.
    Substitute,
    /// Not even `θ*` could be found, so `θ₀` stands in.
    Missing,
}

/// What a run's error is measured from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Limit {
    /// `max_a Q(start, a)` at the limit.
    pub value: f64,
    /// Its largest component less its smallest.
    pub range: f64,
    /// For `td` and `sarsa`, the behaviour policy's mean of `Q(start, ·)` at the limit.
    pub behaviour_value: Option<f64>,
    /// Which fixed point it is.
    pub kind: LimitKind,
    /// How it was obtained.
    #[serde(flatten)]
    pub basis: Basis,
    /// The largest real part of an eigenvalue of the mean update there, where that was computed.
    /// Above 0 the limit is unstable.
    pub growth_rate: Option<f64>,
    /// False if the visited states cannot tell some anchors apart, so that the limit is one of many.
    pub unique: bool,
}

/// The limit of the driver's plan, and its components. `limit_steps` is the length of the run
/// that estimates it, if it cannot be computed.
pub fn find(driver: &Driver, stage: &Stage, limit_steps: u64) -> Result<(Limit, Vec<f64>)> {
    let Driver { mdp, plan, .. } = *driver;
    let kind = match &stage.source {
        _ if plan.has_table_limit() => table_kind(driver),
        Source::Course(_, rule) if rule.spread() == Spread::Cluster => LimitKind::Clusters,
        Source::Course(_, rule) if rule.baseline() == Baseline::Anchor => LimitKind::Smoothed,
        _ => LimitKind::MeanUpdate,
    };
    let basis = Basis::Exact;
    let mut limit = Limit {
        value: 0.0,
        range: 0.0,
        behaviour_value: None,
        kind,
        basis,
        growth_rate: None,
        unique: true,
    };
    let mut theta = if plan.has_table_limit() {
        theta_star(driver, stage)?
    } else {
        own_limit(driver, stage, limit_steps, &mut limit)?
    };
    if theta.is_none() && !plan.has_table_limit() {
        (theta, limit.kind, limit.basis) =
            (theta_star(driver, stage)?, table_kind(driver), Basis::Substitute);
    }
    let theta = theta.unwrap_or_else(|| {
        limit.basis = Basis::Missing;
        vec![plan.initial; stage.features.anchors().len() * mdp.actions()]
    });

    let greedy = Greedy::new(stage.features.clone(), &theta);
    limit.value = greedy.start_value(mdp);
    limit.range = theta.iter().copied().fold(f64::MIN, f64::max)
        - theta.iter().copied().fold(f64::MAX, f64::min);
    limit.behaviour_value = plan.evaluated(mdp).map(|mut policy| {
        let mut q = greedy.q_function();
        let mean = |(weight, start): &(f64, _)| {
            let values = q.at(start);
            plan.behaviour.respond(values, &mut policy);
            weight * values.iter().zip(&policy).map(|(q, p)| q * p).sum::<f64>()
        };
        mdp.starts().iter().map(mean).sum()
    });
    Ok((limit, theta))
}

fn table_kind(driver: &Driver) -> LimitKind {
    if driver.plan.evaluated(driver.mdp).is_some() {
        LimitKind::BehaviourValue
    } else {
        LimitKind::ThetaStar
    }
}

fn theta_star(driver: &Driver, stage: &Stage) -> Result<Option<Vec<f64>>> {
    let Driver { mdp, plan, monitor, .. } = *driver;
    let solve = |table: &Table| table.fixed_point(vec![0.0; table.size()], 1e-10, monitor);
    match &stage.source {
        Source::Table(table) => solve(table),
        Source::Course(..) => {
            solve(&Table::new(mdp, &*stage.features, plan.evaluated(mdp).as_deref(), monitor)?)
        }
    }
}

/// A limit that is not the table's: exact where the chain is finite, and else estimated.
fn own_limit(
    driver: &Driver,
    stage: &Stage,
    steps: u64,
    limit: &mut Limit,
) -> Result<Option<Vec<f64>>> {
    let Driver { mdp, plan, monitor, .. } = *driver;
    let Source::Course(_, rule) = &stage.source else { return Ok(None) };
    let sharp = plan.kernel.filter(|kernel| kernel.is_sharp());
    let mut chain = plan.clone();
    if let Some(kernel) = sharp {
        chain.kernel = Some(Kernel { shape: Shape::Exact, width: 0.0, shrinks: false, ..kernel });
        if plan.lambda == 0.0 {
            // Each anchor then learns from itself alone, however often it is visited.
            chain = Plan { restart: 1.0, restart_to: RestartTo::Anchors, ..chain };
        }
    }
    let bytes = if chain.restart == 1.0 { 128 << 20 } else { 12 << 20 };
    let shrinks_onto_traces = plan.lambda > 0.0 && sharp.is_some_and(|kernel| kernel.shrinks);
    if !shrinks_onto_traces
        && let Some(course) = Course::whole(mdp, &chain, &stage.features, bytes, monitor)?
        && let Some(zero) = MeanUpdate::new(mdp, &course, &chain, &**rule).zero(monitor)?
    {
        (limit.growth_rate, limit.unique) = (zero.growth_rate, zero.unique);
        return Ok(Some(zero.theta));
    }
    monitor.begin("estimating the limit", steps);
    let (mut halfway, rng) = (Vec::new(), Rng::stream(plan.seed, "limit", 0));
    let checkpoints = if steps > 1 { vec![steps / 2, steps] } else { vec![steps] };
    let ending = driver.run(rng, &checkpoints, 0.0, &mut |_, estimate| {
        if halfway.is_empty() {
            halfway = estimate.into();
        }
        Ok(())
    })?;
    limit.basis = Basis::Estimated { steps, resolution: sup_distance(&halfway, &ending.estimate) };
    Ok(ending.diverged_at.is_none().then_some(ending.estimate))
}
