//! Rule (10) when every step restarts at an anchor: asynchronous Q-learning on the [`Table`].

use fearless_simd::{f64x4, prelude::*};

use super::driver::Learner;
use super::plan::Plan;
use super::settings::Sampling;
use super::step_size::StepSize;
use super::table::{Form, Table, formed};
use crate::Rng;
use crate::base::random::split;
use crate::mdp::lanes::{Lanes, WIDTH, prefetch};
use crate::mdp::successors::Throw;
use crate::policy::Behaviour;

/// The draws do not depend on `θ`. Making this many before their updates lets the processor wait
/// for many cache misses at once.
const BATCH: usize = 64;

/// `2⁶⁴` over the golden ratio: its multiples fill the circle more evenly than any other's.
const GOLDEN: u64 = 0x9E37_79B9_7F4A_7C15;

pub struct AtAnchors<'a> {
    table: &'a Table,
    step_size: StepSize,
    behaviour: &'a Behaviour,
    probabilities: Vec<f64>,
    theta: Vec<Lanes>,
    /// Laid out as `theta` is.
    counts: Vec<Lanes>,
    /// Under stratified sampling, the bits of each component's last draw.
    phases: Vec<u64>,
    rng: Rng,
}

impl<'a> AtAnchors<'a> {
    pub fn new(table: &'a Table, plan: &'a Plan, start: &[f64], mut rng: Rng) -> Self {
        let stratified = if plan.sampling == Sampling::Stratified { table.size() } else { 0 };
        let phases = (0..stratified).map(|_| rng.bits()).collect();
        let (behaviour, mut theta) = (&plan.behaviour, Vec::new());
        table.pad(start, &mut theta);
        let counts = vec![Lanes::ZERO; theta.len()];
        let probabilities = behaviour.initial(table.actions);
        Self {
            table,
            step_size: plan.step_size,
            behaviour,
            probabilities,
            theta,
            counts,
            phases,
            rng,
        }
    }
}

impl Learner for AtAnchors<'_> {
    fn advance(&mut self, _now: u64, steps: u64) {
        let plain = *self.behaviour == Behaviour::Uniform && self.phases.is_empty();
        match self.step_size {
            StepSize::Rescaled(c) if plain => {
                formed!(self.table, simd, form => advance(simd, form, (StepSize::Rescaled(c), true), self, steps));
            }
            step_size => {
                formed!(self.table, simd, form => advance(simd, form, (step_size, false), self, steps));
            }
        }
    }

    fn read(&self, theta: &mut [f64]) {
        self.table.flatten(&self.theta, theta);
    }

    fn counts(&self) -> Vec<f64> {
        let mut flat = vec![0.0; self.table.size()];
        self.table.flatten(&self.counts, &mut flat);
        flat
    }
}

/// The draws of one batch.
struct Batch {
    rewards: [f64; BATCH],
    throws: [Throw; BATCH],
    /// Where each component lies in the padded `θ`.
    places: [u32; BATCH],
}

/// `plain` promises that actions are uniform and draws independent.
#[inline(always)]
fn advance<S: Simd>(
    simd: S,
    form: Form,
    (step_size, plain): (StepSize, bool),
    learner: &mut AtAnchors,
    mut steps: u64,
) {
    let &mut AtAnchors { table, behaviour, .. } = learner;
    let theta = &mut learner.theta[..];
    let counts = &mut learner.counts[..theta.len()];
    let (phases, mut rng) = (&mut learner.phases[..], learner.rng.clone());
    let (actions, discount, successors) = (table.actions, table.discount, &table.successors);
    let anchors = table.size() / actions;
    let mut batch =
        Batch { rewards: [0.0; BATCH], throws: [Throw::default(); BATCH], places: [0; BATCH] };
    while steps > 0 {
        let length = steps.min(BATCH as u64) as usize;
        steps -= length as u64;
        for at in 0..length {
            let (anchor, bits) = split(rng.bits(), anchors);
            let (mut action, mut bits) = split(bits, actions);
            if !plain && *behaviour != Behaviour::Uniform {
                action = behaviour.draw(&learner.probabilities, &mut rng);
            }
            let row = anchor * actions + action;
            if let Some(phase) = phases.get_mut(row).filter(|_| !plain) {
                *phase = phase.wrapping_add(GOLDEN);
                bits = *phase;
            }
            (batch.rewards[at], batch.throws[at]) = successors.throw(row, bits);
            batch.places[at] = (anchor * form.stride * WIDTH + action) as u32;
            prefetch(simd, successors.slot(batch.throws[at]));
        }
        let mut outcomes = [&successors.outcomes[0]; BATCH];
        for (outcome, &throw) in outcomes.iter_mut().zip(&batch.throws[..length]) {
            *outcome = &successors.outcomes[successors.land(throw)];
            prefetch(simd, *outcome);
        }
        for (at, next) in outcomes[..length].iter().enumerate() {
            let target = batch.rewards[at] + discount * table.worth(simd, form, next, theta);
            let (block, lane) =
                (batch.places[at] as usize / WIDTH, batch.places[at] as usize % WIDTH);
            let count = &mut counts[block].0[lane];
            let alpha = step_size.at(*count, discount);
            *count += 1.0;
            let errors = f64x4::splat(simd, target) - theta[block].load(simd);
            theta[block].increase(Lanes::one(simd, lane, alpha) * errors);
        }
    }
    learner.rng = rng;
}
