//! A model's rewards in few words, for the writers. Outcomes that cannot happen are free to get
//! whatever makes the description shortest.

use std::collections::BTreeMap;
use std::hash::Hash;
use std::ops::Range;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::model::Pomdp;

/// For the index of a part: every next state. Such a part is the only one.
pub(super) const EVERY: u32 = u32::MAX;

/// The rewards below an action and a state, by next state and then by observation.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Payment {
    /// The bits of the reward wherever `parts` says nothing.
    usual: u64,
    pub parts: Vec<(u32, Payment)>,
}

impl Payment {
    pub fn usual(&self) -> f64 {
        f64::from_bits(self.usual)
    }

    pub fn is_zero(&self) -> bool {
        self.usual == 0 && self.parts.is_empty()
    }

    fn flat(reward: f64) -> Self {
        Self { usual: reward.to_bits(), parts: Vec::new() }
    }

    fn of(mut parts: Vec<(u32, Payment)>, defaults: bool) -> Self {
        if !defaults {
            return Self { usual: 0, parts };
        }
        let flat = parts.iter().filter(|part| part.1.parts.is_empty());
        let common = commonest(flat.map(|part| part.1.usual));
        let usual = common.filter(|_| !parts.iter().any(|part| part.1.is_zero())).unwrap_or(0);
        parts.retain(|(_, part)| part.usual != usual || !part.parts.is_empty());
        Self { usual, parts }
    }
}

/// A payment for each action and state, each distinct one kept once.
pub(super) struct Payments {
    pub ids: Vec<u32>,
    pub distinct: Pool<Payment>,
}

impl Payments {
    /// Without `defaults`, a payment that has parts lists every outcome that can happen.
    pub fn of(model: &Pomdp, defaults: bool) -> Self {
        let (mut distinct, mut ids, states) = (Pool::default(), Vec::new(), model.states().len());
        let mut id = |payment| distinct.insert_full(payment).0 as u32;
        for action in 0..model.actions().len() {
            let varies = (0..states).any(|state| model.reward_at(&[action, state]).is_none());
            // Many models pay for an observation, or for entering a state, wherever from.
            if varies && let Some(shared) = outcomes(model, action, 0..states, defaults) {
                ids.resize(ids.len() + states, id(shared));
                continue;
            }
            let own = |state| match model.reward_at(&[action, state]) {
                Some(reward) => Payment::flat(reward),
                None => outcomes(model, action, state..state + 1, defaults).unwrap_or_default(),
            };
            ids.extend((0..states).map(own).map(&mut id));
        }
        Self { ids, distinct }
    }
}

/// The one payment that is right for all these states, if there is one, as there is for one state.
fn outcomes(model: &Pomdp, action: usize, states: Range<usize>, defaults: bool) -> Option<Payment> {
    let steps = states.flat_map(|state| {
        model.transition(action, state).iter().map(move |(next, _)| (state, next))
    });
    let sights = |(state, next)| {
        let paid =
            move |&z: &u32| (z, Payment::flat(model.reward(action, state, next, z as usize)));
        model.emission(action, next).columns.iter().map(paid)
    };
    if model.reward_depth() == 4
        && let Some(parts) = agreed(steps.clone().flat_map(sights))
    {
        return Some(Payment { usual: 0, parts: vec![(EVERY, Payment::of(parts, defaults))] });
    }
    let arrivals =
        steps.map(|(state, next)| (next as u32, arrival(model, [action, state, next], defaults)));
    agreed(arrivals).map(|parts| Payment::of(parts, defaults))
}

/// Each index once and in order, unless one comes with two different payments.
fn agreed(mut parts: impl Iterator<Item = (u32, Payment)>) -> Option<Vec<(u32, Payment)>> {
    let mut kept = BTreeMap::new();
    let agrees =
        parts.all(|(index, paid)| *kept.entry(index).or_insert_with(|| paid.clone()) == paid);
    agrees.then(|| kept.into_iter().collect())
}

fn arrival(model: &Pomdp, [action, state, next]: [usize; 3], defaults: bool) -> Payment {
    let paid = |&z: &u32| (z, Payment::flat(model.reward(action, state, next, z as usize)));
    match model.reward_at(&[action, state, next]) {
        Some(reward) => Payment::flat(reward),
        None => {
            Payment::of(model.emission(action, next).columns.iter().map(paid).collect(), defaults)
        }
    }
}

/// Numbers distinct items from 0, in the order in which they come.
pub(super) type Pool<T> = IndexSet<T, FxBuildHasher>;

/// The item that comes most often, the earliest of those, if any comes twice.
pub(super) fn commonest<T: Eq + Hash>(items: impl IntoIterator<Item = T>) -> Option<T> {
    let mut counts = FxHashMap::default();
    for (index, item) in items.into_iter().enumerate() {
        counts.entry(item).or_insert((0usize, std::cmp::Reverse(index))).0 += 1;
    }
    counts
        .into_iter()
        .filter(|(_, (count, _))| *count > 1)
        .max_by_key(|&(_, rank)| rank)
        .map(|(item, _)| item)
}
