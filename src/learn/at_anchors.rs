//! Rule (10) when every step restarts at an anchor: asynchronous Q-learning on the [`Table`].

use fearless_simd::{f64x4, prelude::*};

use super::driver::Learner;
use super::plan::Plan;
use super::settings::Sampling;
use super::step_size::StepSize;
use super::table::Table;
use crate::Rng;
use crate::mdp::lanes::{Lanes, WIDTH, prefetch, vectorised};
use crate::mdp::successors::{Throw, split};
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
    counts: Vec<f64>,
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
        let counts = vec![0.0; table.size()];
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
        vectorised!(simd => advance(simd, self, steps));
    }

    fn read(&self, theta: &mut [f64]) {
        self.table.flatten(&self.theta, theta);
    }

    fn counts(&self) -> Vec<f64> {
        self.counts.clone()
    }
}

#[derive(Clone, Copy, Default)]
struct Draw {
    reward: f64,
    throw: Throw,
    outcome: u32,
    row: u32,
    /// Where the component lies in the padded `θ`.
    place: u32,
}

#[inline(always)]
fn advance<S: Simd>(simd: S, learner: &mut AtAnchors, mut steps: u64) {
    let &mut AtAnchors { table, step_size, behaviour, .. } = learner;
    let (theta, counts) = (&mut learner.theta[..], &mut learner.counts[..]);
    let (phases, mut rng) = (&mut learner.phases[..], learner.rng.clone());
    let (actions, discount) = (table.actions, table.discount);
    let (anchors, uniform) = (table.size() / actions, *behaviour == Behaviour::Uniform);
    let mut batch = [Draw::default(); BATCH];
    while steps > 0 {
        let batch = &mut batch[..steps.min(BATCH as u64) as usize];
        steps -= batch.len() as u64;
        for draw in batch.iter_mut() {
            let (anchor, bits) = split(rng.bits(), anchors);
            let (mut action, mut bits) = split(bits, actions);
            if !uniform {
                action = behaviour.draw(&learner.probabilities, &mut rng);
            }
            let row = anchor * actions + action;
            if let Some(phase) = phases.get_mut(row) {
                *phase = phase.wrapping_add(GOLDEN);
                bits = *phase;
            }
            let (reward, throw) = table.successors.throw(row, bits);
            prefetch(simd, table.successors.slot(throw));
            let place = anchor * table.stride() * WIDTH + action;
            *draw = Draw { reward, throw, outcome: 0, row: row as u32, place: place as u32 };
        }
        for draw in batch.iter_mut() {
            draw.outcome = table.successors.land(draw.throw) as u32;
            prefetch(simd, &table.successors.outcomes[draw.outcome as usize]);
        }
        for &Draw { reward, outcome, row, place, .. } in batch.iter() {
            let next = &table.successors.outcomes[outcome as usize];
            let target = reward + discount * table.worth(simd, next, theta);
            let count = &mut counts[row as usize];
            let alpha = step_size.at(*count, discount);
            *count += 1.0;
            let own = &mut theta[place as usize / WIDTH];
            let errors = f64x4::splat(simd, target) - own.load(simd);
            own.increase(Lanes::one(simd, place as usize % WIDTH, alpha) * errors);
        }
    }
    learner.rng = rng;
}
