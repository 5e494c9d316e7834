//! `θ` along a trajectory, with each component's step size and eligibility trace.

use fearless_simd::{f64x4, prelude::*};

use super::step_size::StepSize;
use crate::features::Weights;
use crate::mdp::lanes::{Lanes, WIDTH};

/// A trace that has decayed below this is dropped.
const FADED: f64 = 1e-7;

/// An update but for its weights: each component moves by `α · weight · error`.
#[derive(Clone, Copy)]
pub struct Change {
    pub action: usize,
    pub error: f64,
    /// Whether each component first subtracts its own value from the error.
    pub less_own_value: bool,
    /// Whether it goes through traces, which takes a decay above 0.
    pub traced: bool,
}

/// Every list here is laid out as `theta` is.
pub struct Parameters {
    pub theta: Weights,
    size: usize,
    /// The sum of the weights of each component's updates.
    counts: Weights,
    step_sizes: Vec<Lanes>,
    /// The counts that the step sizes were computed from.
    refreshed: Vec<Lanes>,
    /// `γλ`; 0 without traces.
    decay: f64,
    traces: Vec<Lanes>,
    /// The places whose traces are not 0.
    eligible: Vec<usize>,
}

impl Parameters {
    pub fn new(theta: &[f64], actions: usize, decay: f64) -> Self {
        let counts = Weights::new(&vec![0.0; theta.len()], actions);
        let places = counts.lanes.len();
        let traced = if decay > 0.0 { places } else { 0 };
        Self {
            theta: Weights::new(theta, actions),
            size: theta.len(),
            counts,
            step_sizes: vec![Lanes::ZERO; places],
            refreshed: vec![Lanes::splat(-1.0); places],
            decay,
            traces: vec![Lanes::ZERO; traced],
            eligible: Vec::with_capacity(traced),
        }
    }

    /// Brings the step sizes up to date with the counts. Doing so between runs of steps, and not
    /// in each, keeps divisions and powers out of the loop.
    pub fn refresh(&mut self, step_size: StepSize, discount: f64) {
        let places = self.counts.lanes.iter().zip(&mut self.refreshed).zip(&mut self.step_sizes);
        for ((counts, refreshed), step_sizes) in places {
            for lane in (0..WIDTH).filter(|&lane| counts.0[lane] != refreshed.0[lane]) {
                // A trace sums up to 1/(1 − γλ) weights, and the effective step must stay below 1.
                step_sizes.0[lane] = step_size.at(counts.0[lane], discount) * (1.0 - self.decay);
            }
            *refreshed = *counts;
        }
    }

    pub fn counts(&self) -> Vec<f64> {
        let mut flat = vec![0.0; self.size];
        self.counts.flatten(&mut flat);
        flat
    }

    /// Makes `change` to one anchor's component.
    #[inline(always)]
    pub fn update_one<S: Simd>(&mut self, simd: S, change: Change, anchor: usize, weight: f64) {
        let weights = Lanes(Lanes::one(simd, anchor % WIDTH, weight).to_array());
        self.update(simd, change, anchor / WIDTH, &[weights]);
    }

    /// Makes `change` with the `weights` of consecutive blocks from the `first`. With traces it
    /// only marks them, for [`follow_traces`](Self::follow_traces).
    #[inline(always)]
    pub fn update<S: Simd>(&mut self, simd: S, change: Change, first: usize, weights: &[Lanes]) {
        let (first, length) = (self.theta.place(first, change.action), weights.len());
        let counts = &mut self.counts.lanes[first..][..length];
        if change.traced {
            for ((place, weights), counts) in (first..).zip(weights).zip(counts) {
                counts.increase(weights.load(simd).abs());
                self.eligible
                    .extend((self.traces[place].is_zero() && !weights.is_zero()).then_some(place));
                self.traces[place].increase(weights.load(simd));
            }
            return;
        }
        let (theta, step_sizes) =
            (&mut self.theta.lanes[first..][..length], &self.step_sizes[first..][..length]);
        let error = f64x4::splat(simd, change.error);
        for at in 0..length {
            let (weights, old) = (weights[at].load(simd), theta[at].load(simd));
            counts[at].increase(weights.abs());
            let error = if change.less_own_value { error - old } else { error };
            theta[at].store((step_sizes[at].load(simd) * weights).mul_add_precise(error, old));
        }
    }

    /// Moves every eligible component by `α · trace · error`, and lets the traces decay.
    #[inline(always)]
    pub fn follow_traces<S: Simd>(&mut self, simd: S, error: f64) {
        let mut at = 0;
        while let Some(&place) = self.eligible.get(at) {
            let trace = &mut self.traces[place];
            self.theta.lanes[place]
                .increase(self.step_sizes[place].load(simd) * trace.load(simd) * error);
            let decayed = trace.load(simd) * self.decay;
            trace.store(decayed);
            if decayed.abs().simd_lt(FADED).all_true() {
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
