//! The Bayes filter, equation (17) of Melo and Ribeiro.

use std::sync::{Arc, OnceLock};

use fearless_simd::Simd;

use super::correction::{Branches, Visit, correct, correct_by_rows};
use super::moves::Moves;
use super::prediction::Prediction;
use super::tables::Tables;
use crate::Rng;
use crate::mdp::Vector;
use crate::mdp::lanes::vectorised;
use crate::model::{Pomdp, Row};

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
    branches: Branches,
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
            branches: Branches::default(),
            hidden: 0,
        }
    }

    /// `r̂(b, a)`, the expected reward.
    pub fn reward(&self, belief: &Vector, action: usize) -> f64 {
        vectorised!(simd => self.reward_with(simd, belief, action))
    }

    #[inline(always)]
    fn reward_with<S: Simd>(&self, simd: S, belief: &Vector, action: usize) -> f64 {
        match self.tables.as_ref().map(|tables| tables.rewards(action)) {
            Some(Some(rewards)) => belief.view().dot(simd, rewards),
            Some(None) => 0.0,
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
        vectorised!(simd => self.update_with(simd, belief, action, observation, next))
    }

    #[inline(always)]
    fn update_with<S: Simd>(
        &mut self,
        simd: S,
        belief: &Vector,
        action: usize,
        observation: usize,
        next: &mut Vector,
    ) -> f64 {
        let likelihood = self.tables.as_ref().map(|tables| tables.likelihood(action, observation));
        self.prediction.make(simd, (&self.model, &self.moves[action]), belief, action, likelihood);
        match likelihood {
            Some(likelihood) => correct(simd, &mut self.prediction, likelihood.lanes, true, next),
            None => correct_by_rows(
                simd,
                &mut self.prediction,
                &self.model,
                (action, observation),
                next,
            ),
        }
    }

    /// Draws an observation given the belief and the action, and writes the belief after it.
    pub fn draw(
        &mut self,
        belief: &Vector,
        action: usize,
        rng: &mut Rng,
        next: &mut Vector,
    ) -> usize {
        self.step(belief, action, false, rng, next).1
    }

    /// The expected reward, and a [`draw`](Self::draw). If `belief` was the last one drawn, the
    /// state behind its observation has it as its law, so that can be `carried` on.
    pub(super) fn step(
        &mut self,
        belief: &Vector,
        action: usize,
        mut carried: bool,
        rng: &mut Rng,
        next: &mut Vector,
    ) -> (f64, usize) {
        vectorised!(simd => loop {
            if !std::mem::take(&mut carried) {
                self.hidden = belief.draw(rng).expect("a belief sums to 1");
            }
            let observation = self.move_hidden(simd, action, rng);
            let reward = self.reward_with(simd, belief, action);
            // A probability of 0 means that the state's mass in the belief has underflowed.
            if self.update_with(simd, belief, action, observation, next) != 0.0 {
                break (reward, observation);
            }
        })
    }

    /// Moves the hidden state on, and returns what it shows.
    #[inline(always)]
    fn move_hidden<S: Simd>(&mut self, simd: S, action: usize, rng: &mut Rng) -> usize {
        let Some(tables) = &self.tables else {
            let mut pick = |row: Row| rng.pick(row.iter()).expect("a row sums to 1");
            self.hidden = pick(self.model.transition(action, self.hidden));
            return pick(self.model.emission(action, self.hidden));
        };
        self.hidden = tables.moves.draw(tables.row(action, self.hidden), rng.bits()).1;
        tables.moves.prefetch(simd, tables.row(0, self.hidden));
        tables.signals.draw(tables.row(action, self.hidden), rng.bits()).1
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
    fn branch_to(&mut self, belief: &Vector, action: usize, visit: &mut Visit) {
        let Self { model, moves, tables, prediction, branches, .. } = self;
        vectorised!(simd => {
            prediction.make(simd, (model, &moves[action]), belief, action, None);
            branches.visit(simd, prediction, (model, tables.as_deref()), action, visit);
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// An action for each layout: dense, banded both ways round a ring, scattered, and turning
    /// within blocks.
    fn mixed(states: usize) -> Pomdp {
        let mut rng = Rng::stream(2, "test", 0);
        let mut row = |length: usize, columns: Vec<usize>, noise: f64| {
            let mut row = vec![0.0; length];
            for (rank, column) in columns.into_iter().enumerate() {
                row[column % length] += 0.1 + rank as f64 + noise * rng.uniform();
            }
            let sum: f64 = row.iter().sum();
            row.into_iter().map(|weight| weight / sum).collect::<Vec<_>>()
        };
        let mut moves = |action, s: usize| match action {
            0 => row(states, (0..states).collect(), 1.0),
            1 => row(states, vec![s + states - 7, s + 1], 1.0),
            2 => row(states, vec![s * 37, s * s + 101], 1.0),
            _ if s % 50 == 9 => row(states, vec![s + 60], 0.0),
            _ => row(states, vec![s, s ^ 1, s ^ 2], 0.0),
        };
        let transitions: Vec<Vec<_>> =
            (0..4).map(|a| (0..states).map(|s| moves(a, s)).collect()).collect();
        // Without noise, neighbours share a row.
        let mut shows = |noise| (0..states).map(|s| row(5, vec![s / 50, s / 9], noise)).collect();
        let emissions = [1.0, 0.0, 1.0, 0.0].map(&mut shows);
        let rewards = vec![row(states, (9..30).collect(), 1.0); 4];
        let start = row(states, vec![1, 50], 1.0);
        Pomdp::from_dense(&transitions, &emissions, &rewards, &start, 0.9).unwrap()
    }

    #[test]
    fn every_layout_agrees_with_the_models_own_rows() {
        let model = mixed(203);
        let mut tiled = Filter::new(&model);
        let [
            Moves::Panels(_),
            Moves::Pieces(_, Some(_)),
            Moves::Pieces(..),
            Moves::Pieces(turns, None),
        ] = [0, 1, 2, 3].map(|action| Moves::new(&model, action))
        else {
            panic!("another layout")
        };
        assert!(!turns.diagonal.is_empty());
        let moves = [(); 4].map(|()| Moves::Rows.into()).into();
        let mut plain = Filter { moves, tables: None, ..tiled.clone() };
        let (mut belief, mut next, mut other) =
            (model.start(), Vector::default(), Vector::default());
        let mut rng = Rng::stream(1, "test", 0);
        for step in 0..1000 {
            if step % 5 == 4 {
                // Runs and gaps of all lengths.
                let share = rng.uniform().powi(2);
                belief = (0..203)
                    .filter(|&s| s == 202 || rng.uniform() < share)
                    .map(|s| (s, 1.0))
                    .collect();
                belief.scale(1.0 / belief.sum());
            }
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
