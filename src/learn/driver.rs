//! The one loop that runs every learner: it averages, measures and watches for divergence.

use std::sync::Arc;

use super::Algorithm;
use super::at_anchors::AtAnchors;
use super::course::Course;
use super::fixed_point::{sup_distance, sup_norm};

use super::plan::Plan;
use super::rule::Rule;
use super::settings::Estimate;
use super::sweeps::{Fitted, Sampled};
use super::table::Table;
use super::trajectory::Trajectory;
use crate::features::{Features, Pool};
use crate::mdp::Mdp;
use crate::policy::Greedy;
use crate::{Monitor, Result, Rng};

/// Something that moves `θ`. Outside it `θ` is flat: by anchor, then by action.
pub trait Learner {
    /// Takes `steps` steps, after `now` earlier ones.
    fn advance(&mut self, now: u64, steps: u64);

    /// Writes the present `θ`.
    fn read(&self, theta: &mut [f64]);

    /// The summed weight of each component's updates.
    fn counts(&self) -> Vec<f64> {
        Vec::new()
    }

    /// The steps that take as long as reading `θ` several times over.
    fn pace(&self, size: usize) -> u64 {
        size.max(512) as u64
    }
}

/// One set of anchors, with what its learner draws from. Refinement makes several.
pub struct Stage {
    pub features: Arc<dyn Features>,
    pub source: Source,
}

impl Stage {
    /// `visited` holds a pilot run of the chain that will be sampled.
    pub fn new(
        mdp: &dyn Mdp,
        plan: &Plan,
        features: Arc<dyn Features>,
        rule: Option<Arc<dyn Rule>>,
        visited: &Pool,
        monitor: &dyn Monitor,
    ) -> Result<Self> {
        let source = match rule.filter(|_| !plan.runs_on_table()) {
            Some(rule) => {
                let course = Course::for_running(mdp, plan, &features, visited, monitor)?;
                Source::Course(Box::new(course), rule)
            }
            None => {
                let policy = plan.evaluated(mdp);
                Source::Table(Table::new(mdp, &*features, policy.as_deref(), monitor)?)
            }
        };
        Ok(Self { features, source })
    }
}

pub enum Source {
    Table(Table),
    Course(Box<Course>, Arc<dyn Rule>),
}

pub struct Driver<'a> {
    pub mdp: &'a dyn Mdp,
    pub plan: &'a Plan,
    pub stages: &'a [Stage],
    pub monitor: &'a dyn Monitor,
}

/// How a run ended.
pub struct Ending {
    /// The estimate, on the last stage's anchors.
    pub estimate: Vec<f64>,
    /// The step at which `θ` left all reasonable bounds.
    pub diverged_at: Option<u64>,
    /// The anchors that no update reached in the second half of the run.
    pub starved: Vec<usize>,
}

impl<'a> Driver<'a> {
    fn learner(&self, stage: &'a Stage, theta: &[f64], rng: Rng) -> Box<dyn Learner + 'a> {
        let (mdp, plan) = (self.mdp, self.plan);
        match (&stage.source, plan.algorithm) {
            (Source::Table(table), Algorithm::FittedVi) => Box::new(Fitted::new(table, theta)),
            (Source::Table(table), Algorithm::SampledVi) => {
                Box::new(Sampled::new(table, plan, theta, rng))
            }
            (Source::Table(table), _) => Box::new(AtAnchors::new(table, plan, theta, rng)),
            (Source::Course(course, rule), _) => {
                Box::new(Trajectory::new(mdp, course, plan, &**rule, theta, rng))
            }
        }
    }

    /// `theta` of one stage, interpolated at the anchors of a later one.
    fn carried(&self, theta: &[f64], from: usize, to: usize) -> Vec<f64> {
        let (from, to) = (&self.stages[from].features, self.stages[to].features.anchors());
        let added = &to[from.anchors().len()..];
        if added.is_empty() {
            theta.into()
        } else {
            [theta, &Greedy::new(Arc::clone(from), theta).values_at(added)].concat()
        }
    }

    /// Runs to the last of the increasing `checkpoints`, showing the estimate at each to `observe`.
    /// A `θ` beyond a hundred times `scale`, and the largest value that rewards allow, has diverged.
    pub fn run(
        &self,
        mut rng: Rng,
        checkpoints: &[u64],
        scale: f64,
        observe: &mut dyn FnMut(u64, &[f64]) -> Result<()>,
    ) -> Result<Ending> {
        let (plan, actions, last) = (self.plan, self.mdp.actions(), self.stages.len() - 1);
        let (least, most) = self.mdp.reward_range();
        let bound = 100.0
            * sup_norm(&[
                least / (1.0 - self.mdp.discount()),
                most / (1.0 - self.mdp.discount()),
                plan.initial,
                scale,
            ]);
        let steps = checkpoints.last().copied().unwrap_or(0);
        let mut checkpoints = checkpoints.iter().copied().peekable();
        let mut estimate = vec![plan.initial; self.stages[0].features.anchors().len() * actions];
        let (mut now, mut counts, mut halfway) = (0, Vec::new(), None);
        for (number, stage) in self.stages.iter().enumerate() {
            estimate = self.carried(&estimate, number.saturating_sub(1), number);
            // The limit has moved, so the step sizes start again; the values are kept.
            let mut learner = self.learner(stage, &estimate, Rng::stream(rng.bits(), "stage", 0));
            let (mut theta, origin) = (estimate.clone(), vec![0.0; estimate.len()]);
            // Each stage is twice as long as the one before, and the last has three quarters.
            let (began, ends) =
                (now, if number == last { steps } else { steps >> (last - number + 1) });
            while now < ends {
                let age = now - began;
                let period = learner.pace(theta.len()).min(1 + age / 8).max(age / 1024);
                let until =
                    (now + period).min(ends).min(checkpoints.peek().copied().unwrap_or(ends));
                self.advance(&mut *learner, now, until)?;
                learner.read(&mut theta);
                let size = sup_distance(&theta, &origin);
                if size < 1e150 {
                    // The weights of the average grow as the cube of the time.
                    let share = 1.0 - (age as f64 / (until - began) as f64).powi(4);
                    match plan.estimate {
                        Estimate::Average => estimate
                            .iter_mut()
                            .zip(&theta)
                            .for_each(|(mean, x)| *mean += share * (x - *mean)),
                        Estimate::Last => estimate.copy_from_slice(&theta),
                    }
                }
                now = until;
                if checkpoints.next_if_eq(&now).is_some() || size > bound {
                    observe(now, &self.carried(&estimate, number, last))?;
                }
                if size > bound {
                    self.monitor.advance(steps - now);
                    return Ok(Ending {
                        estimate: self.carried(&estimate, number, last),
                        diverged_at: Some(now),
                        starved: Vec::new(),
                    });
                }
                if halfway.is_none() && number == last && (steps / 2..steps).contains(&now) {
                    halfway = Some(learner.counts());
                }
            }
            counts = learner.counts();
        }
        let rows =
            halfway.iter().flat_map(|before| before.chunks(actions).zip(counts.chunks(actions)));
        let starved = rows
            .enumerate()
            .filter(|(_, (before, after))| before == after)
            .map(|(anchor, _)| anchor);
        Ok(Ending { estimate, diverged_at: None, starved: starved.collect() })
    }

    /// In pieces short enough for the progress bar and for Ctrl-C.
    fn advance(&self, learner: &mut dyn Learner, mut now: u64, until: u64) -> Result<()> {
        let piece = learner.pace(1 << 16);
        while now < until {
            self.monitor.proceed()?;
            let steps = (until - now).min(piece);
            learner.advance(now, steps);
            self.monitor.advance(steps);
            now += steps;
        }
        Ok(())
    }
}

/// Steps from 1 to `steps`, evenly spaced on a logarithmic axis.
pub fn checkpoints(steps: u64) -> Vec<u64> {
    let spaced = (0..).map(|k| 10f64.powf(f64::from(k) / 16.0).round() as u64);
    let mut checkpoints: Vec<_> = spaced.take_while(|&step| step < steps).chain([steps]).collect();
    checkpoints.dedup();
    checkpoints
}
