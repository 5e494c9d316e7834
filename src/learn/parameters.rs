//! `θ` along a trajectory, with each component's step size and eligibility trace.

use fearless_simd::{f64x4, prelude::*};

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

/// An update but for its weights: each component moves by `α · weight · error`.
#[derive(Clone, Copy)]
pub struct Change {
    pub action: usize,
    pub error: f64,
    /// Whether each component first subtracts its own value from the error.
    pub less_own_value: bool,
}

pub struct Parameters {
    pub theta: Weights,
    actions: usize,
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
            actions,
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

    /// Makes `change` to the components of the anchors in `weights`, which are by block. With
    /// traces it only marks them, for [`follow_traces`](Self::follow_traces).
    #[inline(always)]
    pub fn update<S: Simd>(
        &mut self,
        change: Change,
        weights: impl Iterator<Item = (usize, f64x4<S>)>,
    ) {
        let (actions, theta) = (self.actions, &mut self.theta.lanes[..]);
        let (paces, traces) = (&mut self.paces[..theta.len()], &mut self.traces[..]);
        for (block, weights) in weights {
            let (simd, place) = (weights.simd, block * actions + change.action);
            let (pace, theta) = (&mut paces[place], &mut theta[place]);
            pace.counts.increase(weights.abs());
            if let Some(trace) = traces.get_mut(place) {
                if trace.is_zero() && weights.simd_eq(0.0).any_false() {
                    self.eligible.push(place);
                }
                trace.increase(weights);
                continue;
            }
            let error = f64x4::splat(simd, change.error);
            let error = if change.less_own_value { error - theta.load(simd) } else { error };
            theta.increase(pace.step_sizes.load(simd) * weights * error);
        }
    }

    /// Moves every eligible component by `α · trace · error`, and lets the traces decay.
    #[inline(always)]
    pub fn follow_traces<S: Simd>(&mut self, simd: S, error: f64) {
        let mut at = 0;
        while let Some(&place) = self.eligible.get(at) {
            let trace = &mut self.traces[place];
            self.theta.lanes[place]
                .increase(self.paces[place].step_sizes.load(simd) * trace.load(simd) * error);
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
