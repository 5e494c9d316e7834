//! Settings with every default filled in, and every senseless combination refused.

use serde::{Deserialize, Serialize};

use super::pilot::{LONG, recurring, shared_blocks};
use super::rule::{Baseline, Rule, Spread};
use super::settings::{AnchorSource, Estimate, FeatureKind, RestartTo, Sampling, Settings};
use super::{Algorithm, Anchors, Kernel, Shape, StepSize, refusals};
use crate::features::{Metric, Pool};
use crate::mdp::{Mdp, Space};
use crate::model::Names;
use crate::policy::Behaviour;
use crate::{Error, Result};

/// The run that is really made. The fields are those of [`Settings`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "each field is documented where it is set, in `Settings`")]
#[non_exhaustive]
pub struct Plan {
    pub algorithm: Algorithm,
    pub features: FeatureKind,
    /// 0 until the anchors, which the default depends on, are known.
    pub steps: u64,
    pub seed: u64,
    pub anchors: Anchors,
    /// `None` where the features or the user's list settle the anchors.
    pub anchors_from: Option<AnchorSource>,
    pub refine: u32,
    /// The features' metric; the kernel has its own.
    pub metric: Metric,
    pub rbf_width: Option<f64>,
    pub restart: f64,
    pub restart_to: RestartTo,
    pub behaviour: Behaviour,
    pub sampling: Sampling,
    pub draws: u64,
    /// `None` for an algorithm that uses none.
    pub kernel: Option<Kernel>,
    pub step_size: StepSize,
    pub lambda: f64,
    pub initial: f64,
    pub estimate: Estimate,
    /// 0 until the anchors are known.
    pub episodes: u64,
    pub lookahead: bool,
    pub return_points: usize,
}

impl Plan {
    /// The defaults of the anchors and the kernel depend on the visits of a `pilot` run.
    pub(super) fn new(
        mdp: &dyn Mdp,
        given: &Settings,
        rule: Option<&dyn Rule>,
        pilot: Option<&Pool>,
    ) -> Result<Self> {
        let recurrence = pilot.is_none_or(|visits| recurring(visits).is_some());
        let algorithm = given.algorithm.unwrap_or(Algorithm::QLearning);
        let (space, spread) = (mdp.space(), rule.map(Rule::spread));
        let on_beliefs = matches!(space, Space::Simplex(_));
        let listed = matches!(given.anchors, Some(Anchors::Listed(_)));
        let chosen = given.anchors_from.is_some() || given.refine.is_some_and(|times| times > 0);
        let features = given.features.unwrap_or(match (on_beliefs, spread) {
            _ if listed || chosen => FeatureKind::Shepard,
            (false, _) => FeatureKind::Grid,
            (true, Some(Spread::Features)) if given.anchors.is_none() => FeatureKind::Belief,
            (true, _) => FeatureKind::Shepard,
        });

        let at_anchors =
            algorithm.sweeps() || matches!(algorithm, Algorithm::QLearning | Algorithm::Td);
        let traced = given.lambda.is_some_and(|lambda| lambda > 0.0);
        let restart_to =
            given.restart_to.unwrap_or(match at_anchors && (!traced || given.restart.is_some()) {
                true => RestartTo::Anchors,
                false => RestartTo::Start,
            });
        let restart = given.restart.unwrap_or(match restart_to {
            RestartTo::Anchors => 1.0,
            // Rounding hides that 1 − 0.95 is not 0.05 in binary.
            RestartTo::Start => ((1.0 - mdp.discount()) * 1e15).round() / 1e15,
        });
        let restarts_at_anchors = restart_to == RestartTo::Anchors && restart > 0.0;

        let free =
            matches!(features, FeatureKind::Shepard | FeatureKind::Aggregation | FeatureKind::Rbf);
        let anchors_from = (free && !listed).then(|| {
            given.anchors_from.unwrap_or(match (restarts_at_anchors, algorithm) {
                _ if !on_beliefs => AnchorSource::Grid,
                (false, _) => AnchorSource::Recurrent,
                _ if features == FeatureKind::Rbf && space.dimension() <= 3 => AnchorSource::Grid,
                _ if features == FeatureKind::Rbf => AnchorSource::Behaviour,
                (true, Algorithm::Td | Algorithm::Sarsa) => AnchorSource::Behaviour,
                (true, _) => AnchorSource::Greedy,
            })
        });
        let anchors = given.anchors.clone().unwrap_or_else(|| {
            let axes = space.dimension() - usize::from(on_beliefs);
            Anchors::Count(match (features, axes) {
                (FeatureKind::Rbf, ..=1) => 9,
                (FeatureKind::Rbf, _) => 64,
                (_, ..=1) if anchors_from.is_none_or(|source| source == AnchorSource::Grid) => 65,
                _ if !restarts_at_anchors && (!recurrence || !on_beliefs || !free) => {
                    affordable(pilot).min(128)
                }
                _ if given.refine.is_some_and(|times| times > 0) => affordable(pilot) / 4,
                _ => affordable(pilot),
            })
        });

        let anchors_recur =
            restarts_at_anchors || anchors_from == Some(AnchorSource::Recurrent) && recurrence;
        let kernel = (spread == Some(Spread::Kernel)).then(|| {
            let smooths = rule.is_some_and(|rule| rule.baseline() == Baseline::Anchor);
            kernel(given, &space, &anchors, anchors_recur, smooths)
        });
        let sampling = given.sampling.unwrap_or(Sampling::Independent);
        let step_size = given.step_size.unwrap_or(match (sampling, kernel) {
            (Sampling::Stratified, _) => StepSize::Rescaled(1.0),
            (_, Some(Kernel { shrinks: true, .. })) => StepSize::Polynomial(0.6),
            _ => StepSize::Rescaled(1.5),
        });
        let noiseless = sampling == Sampling::Stratified || algorithm == Algorithm::FittedVi;
        let plan = Self {
            algorithm,
            features,
            steps: given.steps.unwrap_or(0),
            seed: given.seed.unwrap_or(0),
            anchors,
            anchors_from,
            refine: given.refine.unwrap_or(0),
            metric: given.metric.unwrap_or(match on_beliefs && features != FeatureKind::Rbf {
                true => Metric::Hellinger,
                false => Metric::Euclidean,
            }),
            rbf_width: given.rbf_width,
            restart,
            restart_to,
            behaviour: behaviour(mdp, given, algorithm)?,
            sampling,
            draws: given.draws.unwrap_or(if algorithm == Algorithm::SampledVi { 8 } else { 1 }),
            kernel,
            step_size: step_size.checked().map_err(Error::Input)?,
            lambda: given.lambda.unwrap_or(0.0),
            initial: given.initial.unwrap_or(0.0),
            estimate: given.estimate.unwrap_or(if noiseless {
                Estimate::Last
            } else {
                Estimate::Average
            }),
            episodes: given.episodes.unwrap_or(0),
            lookahead: given.lookahead,
            return_points: given.return_points.unwrap_or(0),
        };
        refusals::check(mdp, given, &plan, rule)?;
        Ok(plan)
    }

    pub(super) fn restarts_at_anchors(&self) -> bool {
        self.restart_to == RestartTo::Anchors && self.restart > 0.0
    }

    /// Whether the rule's limit is the fixed point of the anchors' table.
    pub(super) fn has_table_limit(&self) -> bool {
        let sharp = self.kernel.is_some_and(|kernel| kernel.is_sharp()) && self.lambda == 0.0;
        match self.algorithm {
            Algorithm::FittedVi | Algorithm::SampledVi => true,
            Algorithm::QLearning | Algorithm::Ibql => sharp,
            Algorithm::Td | Algorithm::Sarsa => sharp && self.behaviour.is_fixed(),
            _ => false,
        }
    }

    /// Whether every step is drawn from the anchors' table, so that no trajectory is left.
    pub(super) fn runs_on_table(&self) -> bool {
        let exact = self.kernel.is_none_or(|kernel| kernel.shape == Shape::Exact);
        let plain = self.behaviour.is_fixed() && self.algorithm != Algorithm::Sarsa;
        self.has_table_limit()
            && exact
            && plain
            && self.restarts_at_anchors()
            && self.restart == 1.0
    }

    /// The policy whose value is learned, if it is not the optimal one.
    pub(super) fn evaluated(&self, mdp: &dyn Mdp) -> Option<Vec<f64>> {
        matches!(self.algorithm, Algorithm::Td | Algorithm::Sarsa)
            .then(|| self.behaviour.initial(mdp.actions()))
    }

    /// The probability of taking each action and then not restarting.
    pub(super) fn flow(&self, mdp: &dyn Mdp) -> Vec<f64> {
        self.behaviour.initial(mdp.actions()).iter().map(|p| p * (1.0 - self.restart)).collect()
    }
}

/// The usual number of anchors. Comparing them all with each other takes their number squared
/// times what they share, so beliefs that share more than a thousand states get fewer.
fn affordable(pilot: Option<&Pool>) -> usize {
    let longer = (pilot.map_or(0.0, shared_blocks) / LONG).max(1.0);
    (1024.0 / longer.sqrt()) as usize
}

/// `smooths` is whether the rule has a limit for any fixed kernel, as (14) has.
fn kernel(
    given: &Settings,
    space: &Space,
    anchors: &Anchors,
    anchors_recur: bool,
    smooths: bool,
) -> Kernel {
    let described = given.kernel.is_some() || given.width.is_some() || given.shrink;
    let exact = anchors_recur && !described && !smooths;
    let shape = given.kernel.unwrap_or(if exact { Shape::Exact } else { Shape::Triangular });
    let shrinks = given.shrink || !(described || exact || smooths);
    let count = match anchors {
        Anchors::Count(count) => *count,
        Anchors::Listed(rows) => rows.len(),
    };
    let (metric, fixed) = match *space {
        Space::Simplex(_) => (Metric::TotalVariation, 0.2),
        // About one cell of the grid.
        Space::Cube(axes) => (Metric::Euclidean, (count.max(2) as f64).powf(-1.0 / axes as f64)),
    };
    let usual = if shrinks { 0.5 } else { fixed };
    let width = if shape == Shape::Exact { 0.0 } else { given.width.unwrap_or(usual) };
    Kernel { shape, metric: given.metric.unwrap_or(metric), width, shrinks }
}

fn behaviour(mdp: &dyn Mdp, given: &Settings, algorithm: Algorithm) -> Result<Behaviour> {
    let Some(text) = &given.behaviour else {
        // Warm enough that the worst action is still played now and then.
        let (least, most) = mdp.reward_range();
        let temperature =
            [most - least, most.abs(), 1.0].into_iter().find(|t| t.is_normal()).unwrap_or(1.0)
                / 2.0;
        return Ok(if algorithm == Algorithm::Sarsa {
            Behaviour::Boltzmann(temperature)
        } else {
            Behaviour::Uniform
        });
    };
    let names: Names = (0..mdp.actions()).map(|action| mdp.action_name(action)).collect();
    Behaviour::parse(text, &names.of("action"))
        .map_err(|cause| Error::input(format!("--behaviour: {cause}")))
}
