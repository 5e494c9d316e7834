//! Upper bounds for an agent that learns the state late: one step late in the Fast Informed Bound
//! (Hauskrecht, 2000), and two steps late in the Tighter Informed Bound (Krale and others, 2025).

use rustc_hash::FxHashMap;

use super::budget::Meter;
use super::fixed_point::Iteration;
use super::pool::{Buffers, Pool};
use super::scale::Scale;
use crate::belief::Filter;
use crate::mdp::Vector;
use crate::mdp::lanes::{Lanes, WIDTH, larger};
use crate::model::{Pomdp, limits};
use crate::{Error, Result};

/// Computes `Σ_z max_a′ Σ_i w(z, i) Q(i, a′)` from its terms, in any order.
struct Expectation {
    actions: usize,
    /// The observations that have a term, of which the first `count` are in use.
    seen: Vec<u32>,
    count: usize,
    is_seen: Vec<bool>,
    /// By observation and action, padded to whole lanes; all zero between sums.
    sums: Vec<[f64; WIDTH]>,
    work: usize,
}

impl Expectation {
    fn new(model: &Pomdp) -> Self {
        let (actions, observations) = (model.actions().len(), model.observations().len());
        Self {
            actions,
            seen: vec![0; observations + 1],
            count: 0,
            is_seen: vec![false; observations],
            sums: vec![[0.0; WIDTH]; observations * actions.div_ceil(WIDTH)],
            work: 0,
        }
    }

    /// Reads whole lanes, and so up to [`WIDTH`] entries beyond the row, which are never used.
    #[inline(always)]
    fn add(&mut self, observation: usize, weight: f64, table: &[f64], row: usize) {
        self.seen[self.count] = observation as u32;
        self.count += usize::from(!std::mem::replace(&mut self.is_seen[observation], true));
        let width = self.actions.div_ceil(WIDTH);
        let (q, _) = table[row * self.actions..][..width * WIDTH].as_chunks::<WIDTH>();
        for (sum, &q) in self.sums[observation * width..].iter_mut().zip(q) {
            *sum = (Lanes(*sum) + Lanes(q) * weight).0;
        }
        self.work += 3 + width;
    }

    #[inline(always)]
    fn take(&mut self) -> f64 {
        let (width, mut total) = (self.actions.div_ceil(WIDTH), 0.0);
        self.work += 10 + self.count * (3 + self.actions);
        for &observation in &self.seen[..std::mem::take(&mut self.count)] {
            let sums = &mut self.sums[observation as usize * width..][..width];
            total +=
                sums.as_flattened()[..self.actions].iter().copied().fold(f64::NEG_INFINITY, larger);
            sums.fill([0.0; WIDTH]);
            self.is_seen[observation as usize] = false;
        }
        total
    }
}

impl Buffers for Expectation {
    fn take_work(&mut self) -> usize {
        std::mem::take(&mut self.work)
    }
}

/// Lowers `table`, an upper bound on the fixed point of `backup`, towards that point. `backup`
/// gives the new value of a row and an action.
fn descend(
    model: &Pomdp,
    table: &mut [f64],
    scale: &Scale,
    meter: &mut Meter,
    backup: impl Fn(&mut Expectation, &[f64], usize, usize) -> f64 + Sync,
) {
    let (mut values, actions) = (padded(table), model.actions().len());
    let rows = table.len() / actions;
    let pool = Pool::new(|| Expectation::new(model));
    let iteration = Iteration::new(scale.discount, scale.precision(), 0..table.len()).falling();
    let distance = iteration.run(&mut values, meter, |sweep, meter| {
        sweep.in_blocks(&pool, rows, meter, |future, table, row, new| {
            new.extend((0..actions).map(|action| backup(future, table, row, action)));
        })
    });
    table.iter_mut().zip(values).for_each(|(q, value)| *q = q.min(value + distance.above));
}

/// A copy that [`Expectation::add`] can read.
fn padded(table: &[f64]) -> Vec<f64> {
    [table, &[0.0; WIDTH]].concat()
}

/// Lowers QMDP's table to that of the Fast Informed Bound.
pub(super) fn fast(model: &Pomdp, table: &mut [f64], scale: &Scale, meter: &mut Meter) {
    // The next state is then known from the last one, and the two bounds are one.
    if model.non_zeros().0 == table.len() {
        return;
    }
    descend(model, table, scale, meter, |future, table, state, action| {
        let row = model.transition(action, state);
        for (next, p) in row.iter() {
            // With one next state, the observation has nothing to tell.
            if row.columns.len() == 1 {
                future.add(0, p, table, next);
                continue;
            }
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
    descend(model, &mut table, scale, meter, |future, table, point, action| {
        backup(future, table, &beliefs[point], action)
    });
    let (mut future, table) = (Expectation::new(model), padded(&table));
    let at_start = model.starts().iter().map(|(weight, start)| {
        let start: Vec<_> = start.iter().map(|(state, mass)| (state as u32, mass)).collect();
        let values = (0..actions).map(|action| backup(&mut future, &table, &start, action));
        weight * values.fold(f64::NEG_INFINITY, larger)
    });
    Ok(Some(at_start.sum()))
}
