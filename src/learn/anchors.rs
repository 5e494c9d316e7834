//! Choosing the anchors, and adding to them.

use std::sync::Arc;

use rayon::prelude::*;

use super::pilot::{LONG, Pilot, recurring, shared_blocks};
use super::plan::Plan;
use super::settings::{AnchorSource, FeatureKind};
use super::table::Table;
use super::{Anchors, anchor_list};
use crate::features::{Features, Grid, Pool, Recipe, draw_uniform, spacing};
use crate::mdp::{Mdp, Space, Vector};
use crate::policy::Greedy;
use crate::{Monitor, Result, Rng};

/// The share of random actions while the greedy policy gathers states.
const EXPLORATION: f64 = 0.1;

pub struct Chooser<'a> {
    pub mdp: &'a dyn Mdp,
    pub plan: &'a Plan,
    pub monitor: &'a dyn Monitor,
}

impl Chooser<'_> {
    /// The features of each stage: the program's `own` or the plan's, and then each refinement.
    /// `chain` holds the visits of the chain that will be sampled.
    pub fn stages(
        &self,
        own: Option<Arc<dyn Features>>,
        chain: &Pool,
    ) -> Result<Vec<Arc<dyn Features>>> {
        let mut stages = vec![own.map_or_else(|| self.features(chain), Ok)?];
        for round in 0..self.plan.refine {
            stages.push(self.refined(&stages[round as usize], chain, round.into())?);
        }
        Ok(stages)
    }

    fn features(&self, chain: &Pool) -> Result<Arc<dyn Features>> {
        let (space, plan) = (self.mdp.space(), self.plan);
        let count = match &plan.anchors {
            Anchors::Count(count) => *count,
            Anchors::Listed(rows) => return self.on(anchor_list::states(rows, &space)?),
        };
        let grid = || {
            Recipe::Grid { resolution: Grid::resolution_for(&space, count) }
                .build(&space, Vec::new())
        };
        let mut anchors = Vec::new();
        match plan.anchors_from {
            None if plan.features == FeatureKind::Grid => return grid(),
            None => return Recipe::Belief.build(&space, anchors),
            Some(AnchorSource::Grid) => anchors.extend_from_slice(grid()?.anchors()),
            Some(AnchorSource::Recurrent) => {
                recurring(chain).as_ref().unwrap_or(chain).spread(
                    &space,
                    plan.metric,
                    &mut anchors,
                    count.max(1),
                );
            }
            Some(AnchorSource::Behaviour) => {
                anchors = self.fixed_anchors();
                self.visits(count, 0, None)?.spread(&space, plan.metric, &mut anchors, count);
            }
            Some(AnchorSource::Greedy) => anchors = self.grown(count, chain)?,
        }
        self.on(anchors)
    }

    /// The plan's kind of features on these anchors.
    fn on(&self, anchors: Vec<Vector>) -> Result<Arc<dyn Features>> {
        let metric = self.plan.metric;
        let recipe = match self.plan.features {
            FeatureKind::Aggregation => Recipe::Aggregation { metric },
            FeatureKind::Rbf => Recipe::Rbf {
                metric,
                width: self.plan.rbf_width.unwrap_or_else(|| spacing(&anchors, metric)),
            },
            _ => Recipe::Shepard { metric },
        };
        recipe.build(&self.mdp.space(), anchors)
    }

    /// The starts and, unless they would outnumber all other anchors by far, the vertices.
    fn fixed_anchors(&self) -> Vec<Vector> {
        let most = if self.plan.features == FeatureKind::Rbf { 64 } else { 2048 };
        let mut fixed = Pool::default();
        if let Space::Simplex(states) = self.mdp.space()
            && states <= most
        {
            (0..states).for_each(|state| _ = fixed.add(&Vector::unit(state), 1.0));
        }
        self.mdp.starts().iter().take(most).for_each(|(_, start)| _ = fixed.add(start, 1.0));
        fixed.states
    }

    /// Visits in episodes of the behaviour policy, or mostly of a greedy one.
    fn visits(&self, anchors: usize, round: u64, greedy: Option<&Greedy>) -> Result<Pool> {
        let (behaviour, mut pool) = (&self.plan.behaviour, Pool::default());
        let (probabilities, mut q) =
            (behaviour.initial(self.mdp.actions()), greedy.map(Greedy::q_function));
        let rng = &mut Rng::stream(self.plan.seed, "anchors", round);
        let pilot = Pilot::episodes(self.mdp, (8 * anchors).clamp(2048, 1 << 21));
        pilot.run(&mut pool, rng, self.monitor, |state, rng| match &mut q {
            Some(q) if rng.uniform() >= EXPLORATION => q.best(state).0,
            _ => behaviour.draw(&probabilities, rng),
        })?;
        Ok(pool)
    }

    /// Anchors added in rounds, each from the visits of the policy that the round before gives.
    fn grown(&self, count: usize, visited: &Pool) -> Result<Vec<Vector>> {
        let (space, mut anchors) = (self.mdp.space(), self.fixed_anchors());
        let (fixed, mut greedy) = (anchors.len(), None);
        // The percentage of the anchors that is placed by the end of each round. Small rounds at
        // the end mend the holes that the last policy falls into, but each costs a table.
        let branches = self.branches_widely(visited);
        let dear = branches || shared_blocks(visited) > LONG;
        let shares: &[usize] =
            if dear { &[3, 12, 35, 100] } else { &[3, 6, 11, 18, 29, 42, 57, 73, 87, 96, 100] };
        for (round, &share) in (0..).zip(shares) {
            let more = fixed + count * share / 100 - anchors.len();
            self.visits(more, round, greedy.as_ref())?.spread(
                &space,
                self.plan.metric,
                &mut anchors,
                more,
            );
            if share < 100 && more > 0 {
                let features = self.on(anchors.clone())?;
                let start = self.values_at(greedy.as_ref(), &anchors);
                let table = match branches {
                    true => Table::rough(self.mdp, &*features, self.monitor)?,
                    false => Table::new(self.mdp, &*features, None, self.monitor)?,
                };
                greedy = table
                    .fixed_point(start, 1e-3, self.monitor)?
                    .map(|theta| Greedy::new(features, &theta));
            }
        }
        Ok(anchors)
    }

    /// Whether the `visited` states have so many successors that tables are dear.
    fn branches_widely(&self, visited: &Pool) -> bool {
        let (mut simulator, mut successors) = (self.mdp.simulator(), 0);
        let sample: Vec<_> =
            visited.states.iter().step_by(visited.states.len().div_ceil(16)).collect();
        for (state, action) in
            sample.iter().flat_map(|state| (0..self.mdp.actions()).map(move |a| (state, a)))
        {
            simulator.successors(state, action, &mut |_, _| successors += 1);
        }
        successors > 32 * sample.len()
    }

    fn values_at(&self, greedy: Option<&Greedy>, anchors: &[Vector]) -> Vec<f64> {
        greedy.map_or_else(
            || vec![0.0; anchors.len() * self.mdp.actions()],
            |greedy| greedy.values_at(anchors),
        )
    }

    /// The features with half as many anchors again, put where the Bellman residual of their own
    /// fixed point is largest (the interpolation paper, section 4.5).
    fn refined(
        &self,
        features: &Arc<dyn Features>,
        chain: &Pool,
        round: u64,
    ) -> Result<Arc<dyn Features>> {
        let (space, mut anchors) = (self.mdp.space(), features.anchors().to_vec());
        let (more, policy) = (anchors.len().div_ceil(2).max(4), self.plan.evaluated(self.mdp));
        let table = Table::new(self.mdp, &**features, policy.as_deref(), self.monitor)?;
        let Some(theta) = table.fixed_point(self.values_at(None, &anchors), 1e-6, self.monitor)?
        else {
            return Ok(Arc::clone(features));
        };
        let greedy = Greedy::new(Arc::clone(features), &theta);
        let mut candidates = match self.plan.anchors_from {
            // New anchors must recur too, if the kernel is to reach them.
            _ if !self.plan.restarts_at_anchors() => {
                recurring(chain).unwrap_or_else(|| chain.clone()).states
            }
            Some(AnchorSource::Grid) => {
                let mut rng = Rng::stream(self.plan.seed, "refine", round);
                (0..8 * more.max(128)).map(|_| draw_uniform(&space, &mut rng)).collect()
            }
            _ => self.visits(more, 100 + round, Some(&greedy))?.states,
        };
        candidates.truncate(8 * more.max(128));
        let worth = |values: &[f64]| match &policy {
            Some(policy) => values.iter().zip(policy).map(|(q, p)| q * p).sum(),
            None => values.iter().copied().fold(f64::MIN, f64::max),
        };
        let tools = || (self.mdp.simulator(), greedy.q_function());
        let residuals = candidates.par_iter().map_init(tools, |(simulator, q), state| {
            let residual = |action| {
                let mut backup = simulator.reward(state, action);
                simulator.successors(state, action, &mut |p, next| {
                    backup += table.discount * p * worth(q.at(next))
                });
                (backup - q.at(state)[action]).abs()
            };
            (0..table.actions).map(residual).fold(0.0, f64::max)
        });
        let mut pool = Pool::default();
        for (state, residual) in candidates.iter().zip(residuals.collect::<Vec<_>>()) {
            // Weighted by distance as well, or all would crowd at one peak of the residual.
            pool.add(state, residual * residual);
        }
        pool.spread(&space, self.plan.metric, &mut anchors, more);
        self.on(anchors)
    }
}
