//! The Bayes filter, equation (17) of Melo and Ribeiro.

use std::sync::Arc;

use multiversion::multiversion;

use super::prediction::Prediction;
use super::tiles::Tiles;
use crate::Rng;
use crate::mdp::Vector;
use crate::mdp::lanes::{Lanes, WIDTH};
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
        }
    }

    /// `r̂(b, a)`, the expected reward.
    #[inline]
    pub fn reward(&self, belief: &Vector, action: usize) -> f64 {
        match &self.tiles {
            Some(tiles) => belief.dot(tiles.rewards(action)),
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
        update(self, belief, action, observation, next)
    }

    /// Draws an observation given the belief and the action, and writes the belief after it.
    pub fn draw(
        &mut self,
        belief: &Vector,
        action: usize,
        rng: &mut Rng,
        next: &mut Vector,
    ) -> usize {
        draw(self, belief, action, rng, next)
    }

    /// Calls `visit` with each possible observation, in increasing order, its probability and
    /// the belief after it.
    pub fn branch(
        &mut self,
        belief: &Vector,
        action: usize,
        mut visit: impl FnMut(usize, f64, &Vector),
    ) {
        branch(self, belief, action, &mut visit);
    }

    /// The filter's second half: weighs the prediction by `O_a(·, z)`.
    #[inline(always)]
    fn correct(&self, action: usize, observation: usize, next: &mut Vector) -> f64 {
        let predicted = self.prediction.by_block();
        if let Some(tiles) = &self.tiles {
            let likelihood = tiles.likelihood(action, observation);
            next.set_blocks(
                predicted.map(|(block, mass)| (block, mass * likelihood[block as usize])),
            );
        } else {
            next.set_blocks(predicted.map(|(block, mass)| {
                let weigh = |lane: usize| match mass.0[lane] {
                    0.0 => 0.0,
                    mass => {
                        let row = self.model.emission(action, block as usize * WIDTH + lane);
                        let found = row.columns.binary_search(&(observation as u32));
                        found.map_or(0.0, |at| mass * row.probabilities[at])
                    }
                };
                (block, Lanes(std::array::from_fn(weigh)))
            }));
        }
        normalise(next)
    }
}

/// Divides by the sum, and returns the sum.
#[inline(always)]
fn normalise(belief: &mut Vector) -> f64 {
    let total = belief.sum();
    if total >= f64::MIN_POSITIVE && belief.lanes.len() > 1 {
        belief.scale(1.0 / total);
    } else {
        // The reciprocal of a subnormal number overflows, and a lone state should get exactly 1.
        belief.lanes.iter_mut().for_each(|lanes| *lanes = *lanes / total);
    }
    total
}

#[multiversion(targets("x86_64+avx2+bmi1+bmi2"))]
fn update(
    filter: &mut Filter,
    belief: &Vector,
    action: usize,
    observation: usize,
    next: &mut Vector,
) -> f64 {
    filter.prediction.make(&filter.model, filter.tiles.as_deref(), belief, action);
    filter.correct(action, observation, next)
}

#[multiversion(targets("x86_64+avx2+bmi1+bmi2"))]
fn draw(
    filter: &mut Filter,
    belief: &Vector,
    action: usize,
    rng: &mut Rng,
    next: &mut Vector,
) -> usize {
    filter.prediction.make(&filter.model, filter.tiles.as_deref(), belief, action);
    let emission = filter.model.emission(action, filter.prediction.draw(rng));
    let observation = rng.pick(emission.iter()).expect("a row of a model sums to 1");
    filter.correct(action, observation, next);
    observation
}

#[multiversion(targets("x86_64+avx2+bmi1+bmi2"))]
fn branch(
    filter: &mut Filter,
    belief: &Vector,
    action: usize,
    visit: &mut dyn FnMut(usize, f64, &Vector),
) {
    let Filter { model, tiles, prediction, branches, seen } = filter;
    prediction.make(model, tiles.as_deref(), belief, action);
    branches.resize_with(model.observations().len(), Vector::default);
    for (block, mass) in prediction.by_block() {
        if let Some(tiles) = tiles {
            for &z in tiles.emitted(action, block as usize) {
                let branch = &mut branches[z as usize];
                if branch.blocks.is_empty() {
                    seen.push(z);
                }
                branch
                    .push_block(block, mass * tiles.likelihood(action, z as usize)[block as usize]);
            }
            continue;
        }
        for (state, mass) in (block as usize * WIDTH..).zip(mass.0).filter(|&(_, mass)| mass > 0.0)
        {
            for (z, p) in model.emission(action, state).iter() {
                if branches[z].blocks.is_empty() {
                    seen.push(z as u32);
                }
                branches[z].add(state, mass * p);
            }
        }
    }
    seen.sort_unstable();
    for z in seen.drain(..) {
        let branch = &mut branches[z as usize];
        let probability = normalise(branch);
        if probability > 0.0 {
            visit(z as usize, probability, branch);
        }
        branch.clear();
    }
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
