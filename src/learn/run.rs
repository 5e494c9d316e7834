//! One seed: learning, and measuring what was learned.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::driver::{Driver, checkpoints};
use super::fixed_point::{sup_distance, sup_norm};
use super::picture::Picture;
use super::setup::Setup;
use crate::evaluate::{self, evaluate};
use crate::features::Features;
use crate::policy::{Greedy, Learned, Point};
use crate::{Monitor, Result, Rng};

/// What one seed gave.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Run {
    /// The seed's number, from 0.
    pub index: usize,
    /// The steps at which the estimate was measured, evenly spaced on a logarithmic axis. They
    /// are the same for every seed, except that a run which diverged ends at that step.
    pub steps: Vec<u64>,
    /// The estimate's distance from the limit, in the sup norm, at each of those steps.
    pub errors: Vec<f64>,
    /// For each of [`Summary::traced`](super::Summary::traced), its estimate at those steps.
    /// Only the first eight seeds record this.
    pub parameters: Vec<Vec<f64>>,
    /// The step at which `θ` passed a hundred times any value that it could rightly have.
    pub diverged_at: Option<u64>,
    /// The anchors that no update reached in the second half of the run.
    pub starved: Vec<usize>,
    /// `max_a Q(start, a)` for the final estimate.
    pub value: f64,
    /// The final greedy policy's return.
    #[serde(rename = "return")]
    pub final_return: Return,
    /// Steps, with the greedy policy's mean return there; the last is the final one.
    pub returns: Vec<(u64, f64)>,
    /// The policy, for the first seed.
    pub policy: Option<Learned>,
    /// Values across the state space, for the first seed on a space that can be drawn.
    pub picture: Option<Picture>,
}

impl Run {
    /// The last of the `errors`, or infinity if the run diverged.
    pub fn final_error(&self) -> f64 {
        let last = self.errors.last().filter(|_| self.diverged_at.is_none());
        last.copied().unwrap_or(f64::INFINITY)
    }
}

/// An estimate of a discounted return from the start.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Return {
    /// The mean.
    pub mean: f64,
    /// Its standard error.
    pub standard_error: f64,
    /// The episodes that it is from.
    pub episodes: u64,
}

/// Passes on interruptions alone, so that an inner job leaves the progress bar as it is.
struct Muted<'a>(&'a dyn Monitor);

impl Monitor for Muted<'_> {
    fn interrupted(&self) -> bool {
        self.0.interrupted()
    }
}

impl Setup {
    /// Runs the seed of that `index`, advancing `monitor` by its steps. The result depends on
    /// the settings and the index alone.
    pub fn run(&self, index: usize, monitor: &dyn Monitor) -> Result<Run> {
        let (mdp, plan) = (self.problem.mdp(), &self.summary.settings);
        let checkpoints = checkpoints(plan.steps);
        // The return is taken at every so many checkpoints, back from the last over five decades.
        let apart = checkpoints.len().min(81).div_ceil(plan.return_points + 1);
        let rated: Vec<_> =
            checkpoints.iter().rev().step_by(apart).skip(1).take(plan.return_points).collect();
        let traced = if index < 8 { &self.summary.traced[..] } else { &[] };
        let (mut steps, mut errors, mut returns) = (Vec::new(), Vec::new(), Vec::new());
        let mut parameters = vec![Vec::new(); traced.len()];

        let driver = Driver { mdp, plan, stages: &self.stages, monitor };
        let rng = Rng::stream(plan.seed, "learn", index as u64);
        let ending =
            driver.run(rng, &checkpoints, sup_norm(&self.limit), &mut |step, estimate| {
                steps.push(step);
                errors.push(sup_distance(estimate, &self.limit));
                for (path, component) in parameters.iter_mut().zip(traced) {
                    path.push(estimate[component.anchor * mdp.actions() + component.action]);
                }
                if rated.contains(&&step) {
                    let episodes = plan.episodes.div_ceil(4).max(2);
                    returns.push((
                        step,
                        self.play(&self.greedy(estimate), index, episodes, monitor)?.mean,
                    ));
                }
                Ok(())
            })?;

        let greedy = self.greedy(&ending.estimate);
        let final_return = self.play(&greedy, index, plan.episodes, monitor)?;
        returns.retain(|(step, _)| Some(*step) != ending.diverged_at);
        returns.push((ending.diverged_at.unwrap_or(plan.steps), final_return.mean));
        let picture = || {
            Picture::new(mdp, [&greedy, &self.greedy(&self.limit)], &self.optimum, &self.visited)
        };
        Ok(Run {
            index,
            steps,
            errors,
            parameters,
            diverged_at: ending.diverged_at,
            starved: ending.starved,
            value: greedy.start_value(mdp),
            final_return,
            returns,
            policy: (index == 0).then(|| self.learned(&ending.estimate)),
            picture: (index == 0).then(picture).flatten(),
        })
    }

    /// The features that the final estimate is on.
    pub fn features(&self) -> &Arc<dyn Features> {
        &self.stages[self.stages.len() - 1].features
    }

    fn greedy(&self, theta: &[f64]) -> Greedy {
        Greedy::new(Arc::clone(self.features()), theta)
    }

    /// Each seed plays episodes of its own, so that the seeds' means are independent.
    fn play(
        &self,
        greedy: &Greedy,
        index: usize,
        episodes: u64,
        monitor: &dyn Monitor,
    ) -> Result<Return> {
        let plan = &self.summary.settings;
        let seed = Rng::stream(plan.seed, "play", index as u64).bits();
        let settings = evaluate::Settings {
            episodes: Some(episodes),
            lookahead: plan.lookahead,
            seed,
            ..Default::default()
        };
        let report = evaluate(self.problem.mdp(), greedy, &settings, &Muted(monitor))?;
        Ok(Return { mean: report.mean, standard_error: report.standard_error, episodes })
    }

    fn learned(&self, theta: &[f64]) -> Learned {
        let model = &self.summary.model;
        let rows = |flat: &[f64]| flat.chunks(model.actions.len()).map(Vec::from).collect();
        Learned {
            space: model.space.clone(),
            actions: model.actions.clone(),
            features: self.features().recipe(),
            anchors: self
                .features()
                .anchors()
                .iter()
                .map(|anchor| Point::new(anchor, &model.space))
                .collect(),
            theta: rows(theta),
            theta_star: rows(&self.limit),
        }
    }
}
