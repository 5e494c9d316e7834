//! Value iteration at the anchors: fitted (the interpolation paper's (1)) and sampled (its
//! section 4.4), both on `Q`.

use fearless_simd::Simd;

use super::driver::Learner;
use super::fixed_point::{sup_distance, sup_norm};
use super::plan::Plan;
use super::table::{Form, Table, formed};
use crate::Rng;
use crate::mdp::lanes::Lanes;

/// `θ ← ℘HQ(θ)`. A step is a sweep.
pub struct Fitted<'a> {
    table: &'a Table,
    theta: Vec<f64>,
    next: Vec<f64>,
    padded: Vec<Lanes>,
    /// Further sweeps would change nothing but the rounding.
    settled: bool,
}

impl<'a> Fitted<'a> {
    pub fn new(table: &'a Table, start: &[f64]) -> Self {
        Self { table, theta: start.into(), next: start.into(), padded: Vec::new(), settled: false }
    }
}

impl Learner for Fitted<'_> {
    fn advance(&mut self, _now: u64, steps: u64) {
        for _ in 0..steps {
            if self.settled {
                return;
            }
            self.table.pad(&self.theta, &mut self.padded);
            self.table.backup(&self.padded, &mut self.next);
            self.settled = sup_distance(&self.theta, &self.next) <= 4e-15 * sup_norm(&self.next);
            std::mem::swap(&mut self.theta, &mut self.next);
        }
    }

    fn read(&self, theta: &mut [f64]) {
        theta.copy_from_slice(&self.theta);
    }

    fn pace(&self, _size: usize) -> u64 {
        if self.settled { u64::MAX } else { 1 }
    }
}

/// `θ ← (1 − α) θ + α ℘H_K Q(θ)`, where `H_K` averages `K` draws from each anchor and action.
/// A step is a draw.
pub struct Sampled<'a> {
    table: &'a Table,
    plan: &'a Plan,
    /// The sweep under way reads `before` and writes `theta`.
    before: Vec<Lanes>,
    theta: Vec<f64>,
    sweeps: f64,
    row: usize,
    /// Steps that were given and are too few for a component's draws.
    credit: u64,
    rng: Rng,
}

impl<'a> Sampled<'a> {
    pub fn new(table: &'a Table, plan: &'a Plan, start: &[f64], rng: Rng) -> Self {
        let (before, theta) = (Vec::new(), start.into());
        Self { table, plan, before, theta, sweeps: 0.0, row: 0, credit: 0, rng }
    }
}

impl Learner for Sampled<'_> {
    fn advance(&mut self, _now: u64, steps: u64) {
        formed!(self.table, simd, form => sample(simd, form, self, steps));
    }

    fn read(&self, theta: &mut [f64]) {
        theta.copy_from_slice(&self.theta);
    }
}

#[inline(always)]
fn sample<S: Simd>(simd: S, form: Form, learner: &mut Sampled, steps: u64) {
    let Sampled { table, plan, before, theta, sweeps, row, credit, rng } = learner;
    let mut alpha = plan.step_size.at(*sweeps, table.discount);
    *credit += steps;
    while *credit >= plan.draws {
        *credit -= plan.draws;
        if *row == 0 {
            table.pad(theta, before);
        }
        let mut sum = 0.0;
        for _ in 0..plan.draws {
            let (reward, outcome) = table.successors.draw(*row, rng.bits());
            sum += reward
                + table.discount
                    * table.worth(simd, form, &table.successors.outcomes[outcome], before);
        }
        theta[*row] += alpha * (sum / plan.draws as f64 - theta[*row]);
        *row += 1;
        if *row == theta.len() {
            (*row, *sweeps) = (0, *sweeps + 1.0);
            alpha = plan.step_size.at(*sweeps, table.discount);
        }
    }
}
