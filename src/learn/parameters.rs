//! `θ` along a trajectory, with each component's step size and eligibility trace.

use super::step_size::StepSize;
use crate::features::Weights;
use crate::mdp::lanes::{Lanes, WIDTH};

/// A trace that has decayed below this is dropped.
const FADED: f64 = 1e-7;

/// What is kept for four components besides their values.
#[derive(Clone, Copy, Default)]
struct Pace {
    /// The sum of the weights of their updates.
    counts: Lanes,
    step_sizes: Lanes,
}

pub struct Parameters {
    pub theta: Weights,
    size: usize,
    paces: Vec<Pace>,
    /// The counts that the step sizes were last computed from.
    refreshed: Vec<Lanes>,
    /// `γλ`; 0 without traces.
    decay: f64,
    traces: Vec<Lanes>,
    /// The places whose traces are not 0.
    eligible: Vec<usize>,
}

impl Parameters {
    pub fn new(theta: &[f64], counts: &[f64], actions: usize, decay: f64) -> Self {
        let counts = Weights::new(counts, actions).lanes;
        let traced = if decay > 0.0 { counts.len() } else { 0 };
        Self {
            theta: Weights::new(theta, actions),
            size: theta.len(),
            paces: counts.iter().map(|&counts| Pace { counts, ..Pace::default() }).collect(),
            refreshed: vec![Lanes::splat(-1.0); counts.len()],
            decay,
            traces: vec![Lanes::ZERO; traced],
            eligible: Vec::with_capacity(traced),
        }
    }

    /// Brings the step sizes up to date with the counts. Doing so between runs of steps, and not
    /// in each, keeps divisions and powers out of the loop.
    pub fn refresh(&mut self, step_size: StepSize, discount: f64) {
        for (pace, refreshed) in self.paces.iter_mut().zip(&mut self.refreshed) {
            for lane in (0..WIDTH).filter(|&lane| pace.counts.0[lane] != refreshed.0[lane]) {
                // A trace sums up to 1/(1 − γλ) weights, and the effective step must stay below 1.
                pace.step_sizes.0[lane] =
                    step_size.at(pace.counts.0[lane], discount) * (1.0 - self.decay);
            }
            *refreshed = pace.counts;
        }
    }

    pub fn counts(&self) -> Vec<f64> {
        let (mut counts, mut flat) = (self.theta.clone(), vec![0.0; self.size]);
        counts.lanes = self.paces.iter().map(|pace| pace.counts).collect();
        counts.flatten(&mut flat);
        flat
    }

    /// Moves four components by `α · weights · error`, less their `own` values if asked. With
    /// traces it only marks them, for [`follow_traces`](Self::follow_traces).
    #[inline(always)]
    pub fn update(&mut self, block: usize, action: usize, weights: Lanes, error: f64, own: bool) {
        let place = self.theta.place(block, action);
        let pace = &mut self.paces[place];
        pace.counts += weights.map(f64::abs);
        if let Some(trace) = self.traces.get_mut(place) {
            if trace.is_zero() && !weights.is_zero() {
                self.eligible.push(place);
            }
            *trace += weights;
            return;
        }
        let theta = &mut self.theta.lanes[place];
        let error = if own { Lanes::splat(error) - *theta } else { Lanes::splat(error) };
        *theta += pace.step_sizes * weights * error;
    }

    /// Moves every eligible component by `α · trace · error`, and lets the traces decay.
    #[inline(always)]
    pub fn follow_traces(&mut self, error: f64) {
        let mut at = 0;
        while let Some(&place) = self.eligible.get(at) {
            let trace = &mut self.traces[place];
            self.theta.lanes[place] += self.paces[place].step_sizes * *trace * error;
            *trace = *trace * self.decay;
            if trace.map(f64::abs).sum() < FADED {
                *trace = Lanes::ZERO;
                self.eligible.swap_remove(at);
            } else {
                at += 1;
            }
        }
    }

    #[inline(always)]
    pub fn cut_traces(&mut self) {
        while let Some(place) = self.eligible.pop() {
            self.traces[place] = Lanes::ZERO;
        }
    }
}
