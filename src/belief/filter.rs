//! The Bayes filter, equation (17) of Melo and Ribeiro.

use std::sync::{Arc, OnceLock};

use fearless_simd::{f64x4, prelude::*};

use super::moves::Moves;
use super::prediction::Prediction;
use super::tables::Tables;
use crate::Rng;
use crate::mdp::Vector;
use crate::mdp::lanes::{Lanes, WIDTH, ones, prefetch, vectorised};
use crate::model::Pomdp;

/// The Bayes filter of a model. It allocates nothing once its buffers have grown.
///
/// A clone shares the tables and has buffers of its own: make one for each thread.
/// Every method panics on a belief, action or observation that the model does not have.
#[derive(Clone)]
pub struct Filter {
    model: Pomdp,
    /// By action.
    moves: Arc<[OnceLock<Moves>]>,
    tables: Option<Arc<Tables>>,
    prediction: Prediction,
    /// The unnormalised belief after each observation; empty between calls.
    branches: Vec<Vector>,
    seen: Vec<u32>,
    /// The state that the last observation was drawn in.
    hidden: usize,
}

impl Filter {
    /// Prepares the filter, in time that follows the model's size.
    pub fn new(model: &Pomdp) -> Self {
        Self {
            model: model.clone(),
            moves: (0..model.actions().len()).map(|_| OnceLock::new()).collect(),
            tables: Tables::new(model).map(Arc::new),
            prediction: Prediction::new(model.states().len()),
            branches: Vec::new(),
            seen: Vec::new(),
            hidden: 0,
        }
    }

    /// `r̂(b, a)`, the expected reward.
    pub fn reward(&self, belief: &Vector, action: usize) -> f64 {
        match &self.tables {
            Some(tables) => tables.rewards(action).map_or(0.0, |rewards| belief.dot(rewards)),
            None => belief.iter().map(|(s, p)| p * self.model.expected_reward(action, s)).sum(),
        }
    }

    /// Writes `B(b, a, z)` to `next` and returns the probability of the observation. If that is
    /// 0, `next` is the zero vector.
    pub fn update(
        &mut self,
        belief: &Vector,
        action: usize,
        observation: usize,
        next: &mut Vector,
    ) -> f64 {
        vectorised!(simd => {
            self.prediction.make(simd, &self.model, &self.moves[action], belief, action);
            self.correct(simd, action, observation, next)
        })
    }

    /// Draws an observation given the belief and the action, and writes the belief after it.
    pub fn draw(
        &mut self,
        belief: &Vector,
        action: usize,
        rng: &mut Rng,
        next: &mut Vector,
    ) -> usize {
        vectorised!(simd => {
            self.prediction.make(simd, &self.model, &self.moves[action], belief, action);
            self.hidden = self.prediction.draw(simd, rng);
            let observation = match &self.tables {
                Some(tables) => tables.signals.draw(tables.row(action, self.hidden), rng.bits()).1,
                None => rng.pick(self.model.emission(action, self.hidden).iter()).expect("a row sums to 1"),
            };
            self.correct(simd, action, observation, next);
            observation
        })
    }

    /// [`draw`](Self::draw), from the belief that was drawn last. The state that its observation
    /// was drawn in has that belief as its law, so it can be carried on and need not be redrawn.
    pub(super) fn draw_on(
        &mut self,
        belief: &Vector,
        action: usize,
        rng: &mut Rng,
        next: &mut Vector,
    ) {
        let probability = vectorised!(simd => {
            let Some(tables) = &self.tables else { return 0.0 };
            self.hidden = tables.moves.draw(tables.row(action, self.hidden), rng.bits()).1;
            // The prediction is made while the memory for this draw and the next arrives.
            let signal = tables.signals.throw(tables.row(action, self.hidden), rng.bits()).1;
            prefetch(simd, tables.signals.slot(signal));
            tables.moves.prefetch(simd, tables.row(0, self.hidden));
            self.prediction.make(simd, &self.model, &self.moves[action], belief, action);
            let observation = tables.signals.land(signal);
            self.correct(simd, action, observation, next)
        });
        // With tables, this means that the true state's mass in the belief has underflowed.
        if probability == 0.0 {
            self.draw(belief, action, rng, next);
        }
    }

    /// Calls `visit` with each possible observation, in increasing order, its probability and
    /// the belief after it.
    pub fn branch(
        &mut self,
        belief: &Vector,
        action: usize,
        mut visit: impl FnMut(usize, f64, &Vector),
    ) {
        self.branch_to(belief, action, &mut visit);
    }

    /// Not generic, so that it is compiled once.
    fn branch_to(
        &mut self,
        belief: &Vector,
        action: usize,
        visit: &mut dyn FnMut(usize, f64, &Vector),
    ) {
        vectorised!(simd => {
                    self.prediction.make(simd, &self.model, &self.moves[action], belief, action);
                    self.correct_for_all(simd, action);
                    for z in self.seen.drain(..) {
                        let branch = &mut self.branches[z as usize];
                        let probability = normalise(simd, branch);
        if probability > 0.0 {
                            visit(z as usize, probability, branch);
                        }
                        branch.clear();
                    }
                });
    }

    /// The filter's second half: weighs the prediction by `O_a(·, z)`.
    #[inline(always)]
    fn correct<S: Simd>(
        &mut self,
        simd: S,
        action: usize,
        observation: usize,
        next: &mut Vector,
    ) -> f64 {
        let (masses, spans) = (&mut self.prediction.masses[..], &self.prediction.spans[..]);
        let (mut totals, mut room) = (f64x4::splat(simd, 0.0), 0);
        for span in spans {
            let masses = &mut masses[span.clone()];
            room += masses.len();
            if let Some(tables) = &self.tables {
                let likelihood = &tables.likelihood(action, observation)[span.clone()];
                for (mass, likelihood) in masses.iter_mut().zip(likelihood) {
                    mass.store(mass.load(simd) * likelihood.load(simd));
                    totals += mass.load(simd);
                }
                continue;
            }
            for (block, mass) in span.clone().zip(masses) {
                let mut likelihood = f64x4::splat(simd, 0.0);
                for lane in ones(mass.load(simd).simd_ne(0.0).to_bitmask()) {
                    let row = self.model.emission(action, block * WIDTH + lane);
                    likelihood += Lanes::one(simd, lane, row.get(observation));
                }
                mass.store(mass.load(simd) * likelihood);
                totals += mass.load(simd);
            }
        }

        next.blocks.resize(room, 0);
        next.lanes.resize(room, Lanes::ZERO);
        let (blocks, lanes) = (&mut next.blocks[..room], &mut next.lanes[..room]);
        let (total, mut kept) = (Total::new(totals.reduce_sum()), 0);
        for span in spans {
            for (block, mass) in (span.start as u32..).zip(&mut masses[span.clone()]) {
                // A zero block is overwritten by the next: a branch here would be mispredicted.
                blocks[kept] = block;
                lanes[kept].store(total.share(mass.load(simd)));
                kept += usize::from(mass.load(simd).simd_ne(0.0).any_true());
                mass.store(f64x4::splat(simd, 0.0));
            }
        }
        next.blocks.truncate(kept);
        next.lanes.truncate(kept);
        if let [only] = &mut next.lanes[..] {
            only.store(totals / total.sum);
        }
        total.sum
    }

    /// The same for every observation at once, into `branches`, and without normalising.
    #[inline(always)]
    fn correct_for_all<S: Simd>(&mut self, simd: S, action: usize) {
        let Self { model, tables, prediction, branches, seen, .. } = self;
        branches.resize_with(model.observations().len(), Vector::default);
        for block in prediction.spans.iter().cloned().flatten() {
            let masses = std::mem::take(&mut prediction.masses[block]);
            if let Some(tables) = tables.as_ref().filter(|_| !masses.is_zero()) {
                for (z, likelihood) in tables.emitted(action, block) {
                    let joint = masses.load(simd) * likelihood.load(simd);
                    if joint.simd_ne(0.0).any_true() {
                        let branch = &mut branches[z as usize];
                        if branch.blocks.is_empty() {
                            seen.push(z);
                        }
                        branch.blocks.push(block as u32);
                        branch.lanes.push(Lanes(joint.to_array()));
                    }
                }
                continue;
            }
            for (state, mass) in (block * WIDTH..).zip(masses.0).filter(|&(_, mass)| mass > 0.0) {
                for (z, p) in model.emission(action, state).iter() {
                    seen.extend(branches[z].blocks.is_empty().then_some(z as u32));
                    branches[z].add(state, mass * p);
                }
            }
        }
        seen.sort_unstable();
    }
}

/// A sum to divide by.
#[derive(Clone, Copy)]
struct Total {
    sum: f64,
    reciprocal: f64,
}

impl Total {
    #[inline(always)]
    fn new(sum: f64) -> Self {
        Self { sum, reciprocal: 1.0 / sum }
    }

    /// May be a rounding off, so a belief of one block is divided properly: a lone state should
    /// get exactly 1.
    #[inline(always)]
    fn share<S: Simd>(self, masses: f64x4<S>) -> f64x4<S> {
        // The reciprocal of a subnormal number overflows.
        if self.sum < f64::MIN_POSITIVE { masses / self.sum } else { masses * self.reciprocal }
    }
}

/// Divides by the sum, and returns it.
#[inline(always)]
fn normalise<S: Simd>(simd: S, belief: &mut Vector) -> f64 {
    let mut totals = f64x4::splat(simd, 0.0);
    for lanes in &belief.lanes {
        totals += lanes.load(simd);
    }
    let total = Total::new(totals.reduce_sum());
    match &mut belief.lanes[..] {
        [only] => only.store(totals / total.sum),
        all => {
            for lanes in all {
                lanes.store(total.share(lanes.load(simd)));
            }
        }
    }
    total.sum
}

#[cfg(test)]
mod tests {
    use super::*;

    /// An action for each layout: one dense, one banded and one scattered.
    fn mixed(states: usize) -> Pomdp {
        let mut rng = Rng::stream(2, "test", 0);
        let mut row = |length: usize, columns: Vec<usize>| {
            let mut row = vec![0.0; length];
            columns.into_iter().for_each(|column| row[column % length] += 0.1 + rng.uniform());
            let sum: f64 = row.iter().sum();
            row.into_iter().map(|weight| weight / sum).collect::<Vec<_>>()
        };
        let columns = |action, s: usize| match action {
            0 => (0..states).collect(),
            1 => vec![s, s + 1],
            _ => vec![s * 37, s * s + 101],
        };
        let transitions: Vec<Vec<_>> =
            (0..3).map(|a| (0..states).map(|s| row(states, columns(a, s))).collect()).collect();
        let emissions = vec![(0..states).map(|s| row(5, vec![s, s / 3])).collect(); 3];
        let rewards = vec![row(states, (9..30).collect()); 3];
        Pomdp::from_dense(&transitions, &emissions, &rewards, &row(states, vec![1, 50]), 0.9)
            .unwrap()
    }

    #[test]
    fn every_layout_agrees_with_the_models_own_rows() {
        let model = mixed(203);
        let mut tiled = Filter::new(&model);
        let layouts = [0, 1, 2].map(|action| Moves::new(&model, action));
        let [Moves::Panels(_), Moves::Tiles(banded), Moves::Tiles(scattered)] = layouts else {
            panic!("another layout")
        };
        assert!(!banded.scattered && scattered.scattered);
        let moves = [(); 3].map(|()| Moves::Rows.into()).into();
        let mut plain = Filter { moves, tables: None, ..tiled.clone() };
        let (mut belief, mut next, mut other) =
            (model.start(), Vector::default(), Vector::default());
        let mut rng = Rng::stream(1, "test", 0);
        for _ in 0..500 {
            let action = rng.below(model.actions().len());
            assert!((tiled.reward(&belief, action) - plain.reward(&belief, action)).abs() < 1e-12);
            let mut total = 0.0;
            plain.branch(&belief, action, |z, p, after| {
                assert!((tiled.update(&belief, action, z, &mut other) - p).abs() < 1e-12);
                assert!(other.is_same(after));
                total += p;
            });
            assert!((total - 1.0).abs() < 1e-12);
            let z = plain.draw(&belief, action, &mut rng, &mut next);
            tiled.update(&belief, action, z, &mut other);
            assert!(other.is_same(&next));
            std::mem::swap(&mut belief, &mut next);
        }
    }
}
