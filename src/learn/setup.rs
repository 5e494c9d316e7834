//! Preparing a learner: all the work that its seeds share.

use std::sync::Arc;

use rayon::prelude::*;

use super::anchors::Chooser;

use super::driver::{Driver, Stage};
use super::effort::{Costs, start_level};
use super::fixed_point::sup_distance;
use super::guarantee::Guarantee;
use super::limit::{self, Basis, LimitKind};
use super::optimum::Optimum;
use super::pilot::visit;
use super::plan::Plan;
use super::rule::Rule;
use super::summary::{Chain, Model, Summary, Traced};
use super::support::Evidence;

use super::{Algorithm, FeatureKind, Report, Settings};

use crate::builtin::Problem;
use crate::ergodicity::{self, Effort};
use crate::features::{Conditions, Features, Pool};
use crate::mdp::Mdp;

use crate::{Error, Monitor, Result};

/// What a program can give a learner besides its settings.
#[derive(Clone, Default)]
pub struct Parts {
    /// An update rule, in place of `algorithm`.
    pub rule: Option<Arc<dyn Rule>>,
    /// Features, in place of `features` and `anchors`.
    pub features: Option<Arc<dyn Features>>,
    /// The problem's optimal values, if they are at hand. The default `Optimum` skips them.
    pub optimum: Option<Arc<Optimum>>,
}

/// A learner that is ready to run on any number of seeds.
pub struct Setup {
    pub(super) problem: Problem,
    pub(super) summary: Summary,
    pub(super) stages: Vec<Stage>,
    pub(super) limit: Vec<f64>,
    pub(super) optimum: Arc<Optimum>,
    /// The visits of a pilot run of the sampled chain; kept only if they can be drawn.
    pub(super) visited: Pool,
    seeds: usize,
}

impl Settings {
    /// The number of seeds that will run.
    pub fn seed_count(&self) -> usize {
        self.seeds.unwrap_or(if self.algorithm == Some(Algorithm::FittedVi) { 1 } else { 8 })
    }

    /// Refuses settings that make no sense for `problem`, without doing any work.
    ///
    /// Returns what identifies a run besides its problem and its index: these settings, with
    /// `seeds` left out as far as the run does not depend on it.
    pub fn check(&self, problem: &Problem) -> Result<Self> {
        with_parts(self, &Parts::default(), problem.mdp())?;
        let rule = self.algorithm.unwrap_or(Algorithm::QLearning).rule();
        let plan = Plan::new(problem.mdp(), self, rule.as_deref(), None)?;
        Ok(Self {
            seeds: (self.is_a_glance() && !plan.has_table_limit()).then_some(1),
            ..self.clone()
        })
    }

    /// So few seeds make no figure for a paper, and should not wait long for an estimated limit.
    fn is_a_glance(&self) -> bool {
        self.seed_count() < 4 && self.limit_steps.is_none()
    }
}

impl Setup {
    /// Chooses the anchors, and works out the limit, the guarantee and the optimum.
    pub fn new(problem: &Problem, settings: &Settings, monitor: &dyn Monitor) -> Result<Self> {
        Self::with(problem, settings, Parts::default(), monitor)
    }

    /// Likewise, with parts of your own.
    pub fn with(
        problem: &Problem,
        settings: &Settings,
        parts: Parts,
        monitor: &dyn Monitor,
    ) -> Result<Self> {
        let (mdp, settings) = (problem.mdp(), &with_parts(settings, &parts, problem.mdp())?);
        let rule = parts.rule.or_else(|| settings.algorithm.unwrap_or(Algorithm::QLearning).rule());
        let plan = Plan::new(mdp, settings, rule.as_deref(), None)?;

        monitor.begin("choosing anchors", 0);
        let verdict = verdict(problem, &plan)?;
        let mut visited = visit(mdp, &plan, verdict.as_ref(), None, monitor)?;
        let mut plan = Plan::new(mdp, settings, rule.as_deref(), Some(&visited))?;
        let all = Chooser { mdp, plan: &plan, monitor }.stages(parts.features, &visited)?;
        let features = Arc::clone(&all[all.len() - 1]);
        let anchors = features.anchors().len();
        if plan.restarts_at_anchors() && !plan.runs_on_table() {
            visited = visit(mdp, &plan, None, Some(&*features), monitor)?;
        }

        let costs = Costs::new(mdp, &plan, anchors, &visited);
        plan.steps =
            settings.steps.unwrap_or_else(|| costs.steps(mdp, &plan, anchors * mdp.actions()));
        plan.episodes = settings.episodes.unwrap_or_else(|| costs.episodes(mdp, &plan));
        monitor.begin("computing the limit", 0);
        let stage = |features| Stage::new(mdp, &plan, features, rule.clone(), &visited, monitor);
        let stages = all.into_iter().map(stage).collect::<Result<Vec<_>>>()?;
        let limit_steps =
            settings.limit_steps.unwrap_or(costs.limit_steps(&plan, settings.is_a_glance()));
        let driver = Driver { mdp, plan: &plan, stages: &stages, monitor };
        let (fixed_point, limit) = limit::find(&driver, &stages[stages.len() - 1], limit_steps)?;

        let free = settings.initial.is_none()
            && settings.step_size.is_none()
            && settings.sampling.is_none();
        if free && plan.runs_on_table() && plan.algorithm != Algorithm::FittedVi {
            (plan.initial, plan.step_size) =
                start_level(mdp, &limit, plan.steps).unwrap_or((plan.initial, plan.step_size));
        }

        let conditions = Conditions::of(&*features, &mdp.space());
        let evidence = Evidence {
            mdp,
            plan: &plan,
            model: problem.pomdp(),
            verdict: verdict.as_ref(),
            visited: &visited,
        };
        let optimum =
            parts.optimum.map_or_else(|| Optimum::of(problem, monitor).map(Arc::new), Ok)?;
        let bounded = (fixed_point.kind, fixed_point.basis) == (LimitKind::ThetaStar, Basis::Exact)
            && conditions.proved;
        let approximation =
            bounded.then(|| optimum.approximation(mdp, &features, &limit)).flatten();
        let summary = Summary {
            version: env!("CARGO_PKG_VERSION").into(),
            model: Model::new(problem),
            anchors,
            chain: verdict.as_ref().map(Chain::new),
            conditions,
            guarantee: Guarantee::new(&evidence, &*features, conditions),
            fixed_point,
            initial_error: sup_distance(&limit, &vec![plan.initial; limit.len()]),
            optimum: optimum.start,
            approximation,
            traced: Traced::choose(&limit, mdp.actions()),
            settings: plan,
        };
        let visited = if mdp.space().dimension() <= 3 { visited } else { Pool::default() };
        Ok(Self {
            problem: problem.clone(),
            summary,
            stages,
            limit,
            optimum,
            visited,
            seeds: settings.seed_count(),
        })
    }

    /// What the seeds share.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// Runs every seed, in parallel, and writes no file.
    pub fn learn(&self, monitor: &dyn Monitor) -> Result<Report> {
        monitor.begin("learning", self.summary.settings.steps.saturating_mul(self.seeds as u64));
        let runs =
            (0..self.seeds).into_par_iter().with_max_len(1).map(|index| self.run(index, monitor));
        Ok(Report::new(self.summary.clone(), runs.collect::<Result<_>>()?))
    }
}

/// The settings, marked with which parts are the program's own.
fn with_parts(settings: &Settings, parts: &Parts, mdp: &dyn Mdp) -> Result<Settings> {
    if parts.rule.is_some() && settings.algorithm.is_some()
        || parts.features.is_some() && settings.features.is_some()
    {
        return Err(Error::input(
            "give a rule or features in `Parts` or in the settings, not in both",
        ));
    }
    if settings.features == Some(FeatureKind::Custom) {
        return Err(Error::input("custom features come from a program, in `Parts`"));
    }
    let outside = |anchor: &crate::mdp::Vector| {
        anchor.iter().any(|(axis, _)| axis >= mdp.space().dimension())
    };
    if parts
        .features
        .as_ref()
        .is_some_and(|own| own.anchors().is_empty() || own.anchors().iter().any(outside))
    {
        return Err(Error::input(
            "features need at least one anchor, and each must be a state of the problem",
        ));
    }
    Ok(Settings {
        algorithm: parts.rule.as_ref().map(|_| Algorithm::Custom).or(settings.algorithm),
        features: parts.features.as_ref().map(|_| FeatureKind::Custom).or(settings.features),
        ..settings.clone()
    })
}

/// What a quick check says of a POMDP's belief chain. It tries harder where the guarantee rests on it.
fn verdict(problem: &Problem, plan: &Plan) -> Result<Option<ergodicity::Summary>> {
    let effort = if plan.restart == 0.0 { Effort::Full } else { Effort::Quick };
    let behaviour = plan.behaviour.initial(problem.mdp().actions());
    problem.pomdp().map(|model| ergodicity::quick(model, &behaviour, effort)).transpose()
}
