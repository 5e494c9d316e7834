//! Upper bounds for an agent that learns the state late: one step late in the Fast Informed Bound
//! (Hauskrecht, 2000), and two steps late in the Tighter Informed Bound (Krale and others, 2025).

use rustc_hash::FxHashMap;

use super::budget::Meter;
use super::fixed_point::{Distance, Iteration};
use super::scale::Scale;
use crate::belief::Filter;
use crate::mdp::Vector;
use crate::mdp::lanes::larger;
use crate::model::{Pomdp, limits};
use crate::{Error, Result};

/// Computes `Σ_z max_a′ Σ_i w(z, i) Q(i, a′)` from its terms, in any order.
struct Expectation {
    actions: usize,
    /// For each observation, 1 + its rank in `seen`, or 0.
    ranks: Vec<u32>,
    seen: Vec<u32>,
    sums: Vec<f64>,
    work: usize,
}

impl Expectation {
    fn new(model: &Pomdp) -> Self {
        let (actions, ranks) = (model.actions().len(), vec![0; model.observations().len()]);
        Self { actions, ranks, seen: Vec::new(), sums: Vec::new(), work: 0 }
    }

    #[inline(always)]
    fn add(&mut self, observation: usize, weight: f64, table: &[f64], row: usize) {
        let actions = self.actions;
        if self.ranks[observation] == 0 {
            self.seen.push(observation as u32);
            self.ranks[observation] = self.seen.len() as u32;
            if self.sums.len() < self.seen.len() * actions {
                self.sums.resize(self.seen.len() * actions, 0.0);
            }
        }
        let sums = &mut self.sums[(self.ranks[observation] as usize - 1) * actions..][..actions];
        sums.iter_mut().zip(&table[row * actions..]).for_each(|(sum, q)| *sum += weight * q);
        self.work += 5 + actions / 2;
    }

    #[inline(always)]
    fn take(&mut self) -> f64 {
        let mut total = 0.0;
        for (observation, sums) in self.seen.drain(..).zip(self.sums.chunks_mut(self.actions)) {
            total += sums.iter_mut().map(std::mem::take).fold(f64::NEG_INFINITY, larger);
            self.ranks[observation as usize] = 0;
            self.work += 5 + self.actions;
        }
        total
    }

    /// Lowers `table`, an upper bound on the fixed point of `backup`, towards that point.
    fn descend(
        &mut self,
        table: &mut [f64],
        scale: &Scale,
        meter: &mut Meter,
        backup: impl Fn(&mut Self, &[f64], usize, usize) -> f64,
    ) {
        let (first, actions) = (table.to_vec(), self.actions);
        let mut row = vec![0.0; actions];
        let distance = Distance { above: 0.0, ..Distance::UNKNOWN };
        let (discount, tolerance, moving) = (scale.discount, scale.precision(), 0..table.len());
        let iteration = Iteration { discount, tolerance, moving, distance };
        let distance = iteration.run(table, meter, |sweep, meter| {
            (0..first.len() / actions).all(|point| {
                for (action, value) in row.iter_mut().enumerate() {
                    *value = backup(self, sweep.values, point, action);
                }
                sweep.set(point * actions, &row);
                meter.charge(std::mem::take(&mut self.work))
            })
        });
        table.iter_mut().zip(first).for_each(|(q, first)| *q = first.min(*q + distance.above));
    }
}

/// Lowers QMDP's table to that of the Fast Informed Bound.
pub(super) fn fast(model: &Pomdp, table: &mut [f64], scale: &Scale, meter: &mut Meter) {
    // The next state is then known from the last one, and the two bounds are one.
    if model.non_zeros().0 == table.len() {
        return;
    }
    Expectation::new(model).descend(table, scale, meter, |future, table, state, action| {
        for (next, p) in model.transition(action, state).iter() {
            for (observation, o) in model.emission(action, next).iter() {
                future.add(observation, p * o, table, next);
            }
        }
        model.expected_reward(action, state) + scale.discount * future.take()
    });
}

/// The distinct beliefs `b[s, a, z]` that lie one step from a vertex.
struct OneStep {
    beliefs: Vec<Vec<(u32, f64)>>,
    /// For each state and action, where its part of `outcomes` starts.
    offsets: Vec<usize>,
    /// `z`, the number of `b[s, a, z]`, and `P(z | s, a)`.
    outcomes: Vec<(u32, u32, f64)>,
}

impl OneStep {
    fn new(model: &Pomdp, meter: &Meter) -> Result<Option<Self>> {
        let (mut filter, actions) = (Filter::new(model), model.actions().len());
        let mut this = Self { beliefs: Vec::new(), offsets: vec![0], outcomes: Vec::new() };
        let (mut known, mut size) = (FxHashMap::default(), 0);
        for state in 0..model.states().len() {
            let vertex = Vector::unit(state);
            for action in 0..actions {
                filter.branch(&vertex, action, |observation, probability, next| {
                    let entries = || next.iter().map(|(state, mass)| (state as u32, mass));
                    let fresh = this.beliefs.len();
                    let mut id = *known.entry(next.fingerprint()).or_insert(fresh);
                    let close = |(a, b): (&(u32, f64), (u32, f64))| {
                        a.0 == b.0 && (a.1 - b.1).abs() <= 8.0 * f64::EPSILON * a.1
                    };
                    let same = |held: &Vec<_>| {
                        held.len() == entries().count() && held.iter().zip(entries()).all(close)
                    };
                    if !this.beliefs.get(id).is_some_and(same) {
                        id = fresh;
                        this.beliefs.push(entries().collect());
                        size += this.beliefs[id].len() + actions;
                    }
                    this.outcomes.push((observation as u32, id as u32, probability));
                });
                this.offsets.push(this.outcomes.len());
            }
            let what = "or more numbers in the Tighter Informed Bound's tables";
            limits::check((size + this.outcomes.len()) as f64, limits::ENTRIES / 2, what)
                .map_err(Error::Input)?;
            if state % 64 == 63 && meter.is_late() {
                return Ok(None);
            }
        }
        Ok(Some(this))
    }
}

/// The Tighter Informed Bound at the start, given the Fast Informed Bound's table; or nothing, if
/// time runs out before its own is made.
pub(super) fn tighter(
    model: &Pomdp,
    fast: &[f64],
    scale: &Scale,
    meter: &mut Meter,
) -> Result<Option<f64>> {
    let actions = model.actions().len();
    let Some(OneStep { beliefs, offsets, outcomes }) = OneStep::new(model, meter)? else {
        return Ok(None);
    };
    let backup = |future: &mut Expectation, table: &[f64], belief: &[(u32, f64)], action| {
        let mut reward = 0.0;
        for &(state, mass) in belief {
            reward += mass * model.expected_reward(action, state as usize);
            let pair = state as usize * actions + action;
            for &(observation, id, p) in &outcomes[offsets[pair]..offsets[pair + 1]] {
                future.add(observation as usize, mass * p, table, id as usize);
            }
        }
        reward + scale.discount * future.take()
    };
    let mixed = |belief: &[(u32, f64)], action: usize| -> f64 {
        belief.iter().map(|&(state, mass)| mass * fast[state as usize * actions + action]).sum()
    };
    let mut table: Vec<f64> =
        beliefs.iter().flat_map(|belief| (0..actions).map(|a| mixed(belief, a))).collect();
    let mut future = Expectation::new(model);
    future.descend(&mut table, scale, meter, |future, table, point, action| {
        backup(future, table, &beliefs[point], action)
    });
    let at_start = model.starts().iter().map(|(weight, start)| {
        let start: Vec<_> = start.iter().map(|(state, mass)| (state as u32, mass)).collect();
        let values = (0..actions).map(|action| backup(&mut future, &table, &start, action));
        weight * values.fold(f64::NEG_INFINITY, larger)
    });
    Ok(Some(at_start.sum()))
}
