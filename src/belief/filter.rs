//! The Bayes filter, equation (17) of Melo and Ribeiro.

use std::sync::Arc;

use fearless_simd::{f64x4, prelude::*};

use super::prediction::Prediction;
use super::tiles::Tiles;
use crate::Rng;
use crate::mdp::Vector;
use crate::mdp::lanes::{Lanes, WIDTH, vectorised};
use crate::model::Pomdp;

/// The Bayes filter of a model. It allocates nothing once its buffers have grown.
///
/// A clone shares the tables and has buffers of its own: make one for each thread.
/// Every method panics on a belief, action or observation that the model does not have.
#[derive(Clone)]
pub struct Filter {
    model: Pomdp,
    tiles: Option<Arc<Tiles>>,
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
            tiles: Tiles::new(model).map(Arc::new),
            prediction: Prediction::new(model.states().len()),
            branches: Vec::new(),
            seen: Vec::new(),
            hidden: 0,
        }
    }

    /// `r̂(b, a)`, the expected reward.
    pub fn reward(&self, belief: &Vector, action: usize) -> f64 {
        match &self.tiles {
            Some(tiles) => {
                let (from, rewards) = tiles.rewards(action);
                vectorised!(simd => belief.dot_with(simd, from, rewards))
            }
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
            self.prediction.make(simd, &self.model, self.tiles.as_deref(), belief, action);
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
            self.prediction.make(simd, &self.model, self.tiles.as_deref(), belief, action);
            self.hidden = self.prediction.draw(simd, rng);
            let observation = match &self.tiles {
                Some(tiles) => tiles.draw_signal(action, self.hidden, rng),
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
        let probability = vectorised!(simd => match &self.tiles {
                    Some(tiles) => {
                        self.hidden = tiles.draw_move(action, self.hidden, rng);
                        self.prediction.make(simd, &self.model, Some(tiles), belief, action);
        let observation = tiles.draw_signal(action, self.hidden, rng);
                        self.correct(simd, action, observation, next)
                    }
                    None => 0.0,
                });
        // With tiles, this means that the true state's mass in the belief has underflowed.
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
                    self.prediction.make(simd, &self.model, self.tiles.as_deref(), belief, action);
                    self.correct_for_all(simd, action);
                    for z in self.seen.drain(..) {
                        let branch = &mut self.branches[z as usize];
                        let mut sum = f64x4::splat(simd, 0.0);
                        for lanes in &branch.lanes {
        sum += lanes.load(simd);
        }
                        let probability = normalise(simd, branch, sum.reduce_sum());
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
        let Prediction { masses, spans, .. } = &mut self.prediction;
        let room = spans.iter().map(|span| span.len()).sum();
        next.blocks.resize(room, 0);
        next.lanes.resize(room, Lanes::ZERO);
        let (blocks, lanes) = (&mut next.blocks[..room], &mut next.lanes[..room]);
        let zero = f64x4::splat(simd, 0.0);
        let (mut kept, mut total) = (0, zero);

        macro_rules! keep {
            ($block:expr, $joint:expr) => {{
                let joint = $joint;
                if joint.simd_ne(zero).any_true() {
                    blocks[kept] = $block as u32;
                    lanes[kept].store(joint);
                    kept += 1;
                    total += joint;
                }
            }};
        }
        for span in spans.iter() {
            let masses = &mut masses[span.clone()];
            if let Some(tiles) = &self.tiles {
                let likelihood = &tiles.likelihood(action, observation)[span.clone()];
                for (at, (mass, likelihood)) in masses.iter_mut().zip(likelihood).enumerate() {
                    keep!(span.start + at, mass.load(simd) * likelihood.load(simd));
                    mass.store(zero);
                }
                continue;
            }
            for (block, mass) in span.clone().zip(masses) {
                let mut joint = std::mem::take(mass);
                for (state, mass) in
                    (block * WIDTH..).zip(&mut joint.0).filter(|(_, mass)| **mass > 0.0)
                {
                    *mass *= self.model.emission(action, state).get(observation);
                }
                keep!(block, joint.load(simd));
            }
        }
        next.blocks.truncate(kept);
        next.lanes.truncate(kept);
        normalise(simd, next, total.reduce_sum())
    }

    /// The same for every observation at once, into `branches`, and without normalising.
    #[inline(always)]
    fn correct_for_all<S: Simd>(&mut self, simd: S, action: usize) {
        let Self { model, tiles, prediction, branches, seen, .. } = self;
        branches.resize_with(model.observations().len(), Vector::default);
        for block in prediction.spans.iter().cloned().flatten() {
            let masses = std::mem::take(&mut prediction.masses[block]);
            if let Some(tiles) = tiles.as_ref().filter(|_| !masses.is_zero()) {
                for &z in tiles.emitted(action, block) {
                    let joint =
                        masses.load(simd) * tiles.likelihood(action, z as usize)[block].load(simd);
                    if joint.simd_ne(0.0).any_true() {
                        let branch = &mut branches[z as usize];
                        seen.extend(branch.blocks.is_empty().then_some(z));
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

/// Divides by `total`, the sum, and returns it.
#[inline(always)]
fn normalise<S: Simd>(simd: S, belief: &mut Vector, total: f64) -> f64 {
    // The reciprocal of a subnormal number overflows, and a lone state should get exactly 1.
    let (divides, reciprocal) = (total < f64::MIN_POSITIVE || belief.lanes.len() == 1, 1.0 / total);
    for lanes in &mut belief.lanes {
        lanes.store(if divides { lanes.load(simd) / total } else { lanes.load(simd) * reciprocal });
    }
    total
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_filter_for_large_models_agrees_with_the_tiled_one() {
        let model = crate::builtin::load("grid-4x3").unwrap();
        let mut tiled = Filter::new(&model);
        let mut plain = Filter { tiles: None, ..tiled.clone() };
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
