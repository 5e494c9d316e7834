//! Policies given by alpha vectors.

use std::sync::{Arc, OnceLock};

use fearless_simd::prelude::*;

use super::regions::{Regions, dot};
use super::shelf::{Shelf, TILE};
use super::{Actor, Policy};
use crate::base::text::counted;
use crate::mdp::Vector;
use crate::mdp::lanes::vectorised;
use crate::model::Pomdp;
use crate::{Error, Result, Rng};

/// At a belief `b`, takes the action of the vector `α` with the largest `b · α`, or of the first
/// such vector.
pub struct AlphaVectors {
    pub(crate) regions: Arc<Regions>,
    /// What each vector holds outside its region. No entry is lower.
    pub(crate) floor: f64,
    pub(crate) vectors: Vec<Alpha>,
    shelves: OnceLock<Vec<Shelf>>,
}

/// One vector, with an entry for each state of its region.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Alpha {
    #[serde(default)]
    pub region: usize,
    pub action: usize,
    pub values: Vec<f64>,
}

impl Alpha {
    /// Says how the `index`-th vector, which should have `length` entries, does not fit `model`.
    pub(crate) fn check(&self, index: usize, length: usize, model: &Pomdp) -> Result<(), String> {
        let (name, last, found) = (model.name(), model.actions().len() - 1, self.values.len());
        let why = if found != length {
            format!(
                "has length {found}, and must have an entry for each of {}",
                counted(length, "state")
            )
        } else if self.action > last {
            format!(
                "takes action {}, and the actions of `{name}` run from 0 to {last}",
                self.action
            )
        } else if let Some(value) = self.values.iter().find(|x| !(-1e300..=1e300).contains(*x)) {
            format!("holds {value:e}, which is out of range for a value")
        } else {
            return Ok(());
        };
        Err(format!("the policy does not fit the model: vector {} {why}", index + 1))
    }
}

impl AlphaVectors {
    /// The policy of these vectors, each an action and a value for every state of `model`.
    pub fn new(model: &Pomdp, vectors: Vec<(usize, Vec<f64>)>) -> Result<Self> {
        let states = model.states().len();
        let whole = |(action, values)| Alpha { region: 0, action, values };
        let vectors: Vec<Alpha> = vectors.into_iter().map(whole).collect();
        for (index, vector) in vectors.iter().enumerate() {
            vector.check(index, states, model).map_err(Error::Input)?;
        }
        if vectors.is_empty() {
            return Err(Error::input("the policy has no vector"));
        }
        Ok(Self::from_parts(Arc::new(Regions::whole(states)), f64::INFINITY, vectors))
    }

    /// There is a vector, and each fits its region. The floor is lowered to the least entry.
    pub(crate) fn from_parts(regions: Arc<Regions>, floor: f64, vectors: Vec<Alpha>) -> Self {
        let floor = vectors.iter().flat_map(|v| &v.values).fold(floor, |low, &x| low.min(x));
        Self { regions, floor, vectors, shelves: OnceLock::new() }
    }

    /// How many vectors there are.
    pub fn count(&self) -> usize {
        self.vectors.len()
    }

    /// Each vector's action, and its value for every state.
    pub fn iter(&self) -> impl Iterator<Item = (usize, Vec<f64>)> + '_ {
        self.vectors.iter().map(|vector| {
            let mut dense = vec![self.floor; self.regions.states()];
            let entries = self.regions.members(vector.region).iter().zip(&vector.values);
            entries.for_each(|(&state, &value)| dense[state as usize] = value);
            (vector.action, dense)
        })
    }

    /// The action at `belief`, and the largest `b · α`.
    pub fn best(&self, belief: &Vector) -> (usize, f64) {
        Chooser::new(self).best(belief)
    }

    fn shelves(&self) -> &[Shelf] {
        self.shelves.get_or_init(|| {
            let entries = self.vectors.iter().flat_map(|vector| &vector.values);
            let span = entries.fold(self.floor, |high, &x| high.max(x)) - self.floor;
            let mut lists = vec![Vec::new(); self.regions.count()];
            for (id, vector) in self.vectors.iter().enumerate() {
                lists[vector.region].push((id, &vector.values[..]));
            }
            let shelve = |(region, list): (usize, &Vec<_>)| {
                Shelf::new(self.regions.members(region).len(), span, list.iter().copied())
            };
            lists.iter().enumerate().map(shelve).collect()
        })
    }
}

impl std::fmt::Debug for AlphaVectors {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("AlphaVectors").field("count", &self.count()).finish_non_exhaustive()
    }
}

impl Policy for AlphaVectors {
    fn actor(&self) -> Box<dyn Actor + '_> {
        Box::new(Chooser::new(self))
    }

    fn is_deterministic(&self) -> bool {
        true
    }
}

struct Chooser<'a> {
    policy: &'a AlphaVectors,
    met: Vec<usize>,
    entries: Vec<(u32, f64)>,
    weights: Vec<(u32, f32)>,
    regrets: Vec<(f32, [f32; TILE])>,
}

impl<'a> Chooser<'a> {
    fn new(policy: &'a AlphaVectors) -> Self {
        Self { policy, met: vec![], entries: vec![], weights: vec![], regrets: vec![] }
    }

    fn best(&mut self, belief: &Vector) -> (usize, f64) {
        vectorised!(simd => choose(simd, self, belief))
    }
}

impl Actor for Chooser<'_> {
    fn act(&mut self, belief: &Vector, _rng: &mut Rng) -> usize {
        self.best(belief).0
    }

    fn value(&mut self, belief: &Vector) -> Option<f64> {
        Some(self.best(belief).1)
    }
}

/// Screens in single precision, and settles in double precision among the vectors that rounding
/// could have misplaced.
#[inline(always)]
fn choose<S: Simd>(simd: S, chooser: &mut Chooser, belief: &Vector) -> (usize, f64) {
    let Chooser { policy, met, entries, weights, regrets } = chooser;
    let regions = &*policy.regions;
    met.clear();
    if regions.count() == 1 {
        met.push(0);
    } else {
        for (region, _) in belief.iter().flat_map(|(state, _)| regions.places(state)) {
            if !met.contains(&region) {
                met.push(region);
            }
        }
    }
    let mut best: Option<(usize, f64)> = None;
    for &region in met.iter() {
        let shelf = &policy.shelves()[region];
        entries.clear();
        weights.clear();
        regrets.clear();
        regions.localise(region, belief, entries);
        shelf.weigh(entries, 0.0, weights);
        let mut lowest = f32::INFINITY;
        for tile in 0..shelf.tiles() {
            regrets.push(shelf.regrets(simd, tile, weights));
            lowest = lowest.min(regrets[tile].0);
        }
        // No regret is negative, so a sum's error is relative to the sum.
        let near = lowest + (weights.len() + 4) as f32 * (lowest * 2.0 * f32::EPSILON + 1e-16);
        let outside = match regions.members(region).len() == regions.states() {
            true => 0.0,
            false => {
                let strays = belief.iter().filter(|&(s, _)| regions.place(region, s).is_none());
                policy.floor * strays.map(|(_, mass)| mass).sum::<f64>()
            }
        };
        for (tile, (_, sums)) in regrets.iter().enumerate().filter(|(_, tile)| tile.0 <= near) {
            let close = (0..TILE).filter(|&column| sums[column] <= near);
            for id in close.filter_map(|column| shelf.id(tile * TILE + column)) {
                let value = outside + dot(entries, &policy.vectors[id].values);
                if best.is_none_or(|(held, most)| value > most || (value == most && id < held)) {
                    best = Some((id, value));
                }
            }
        }
    }
    let (id, value) = best.unwrap_or((0, policy.floor));
    (policy.vectors[id].action, value)
}
