//! A model under a behaviour policy, cut down to the states and actions that occur.
//!
//! States keep the model's numbers, and a set of states is an increasing list.

use std::cell::{RefCell, RefMut};

use dashu_ratio::RBig;

use super::budget::{Budget, Within};
use super::graph::{Component, Graph};
use crate::model::{Pomdp, Row};

/// An action and the observation that follows it. Its matrix is `M(a,z) = P_a · diag O_a(·,z)`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Letter {
    pub action: usize,
    pub observation: u32,
}

/// Letters in the order in which they happen. Its matrix `M(w)` is the product of theirs.
pub(super) type Word = Vec<Letter>;

pub(super) struct Chain<'m> {
    pub model: &'m Pomdp,
    /// `π`, for every action.
    pub policy: Vec<RBig>,
    /// The actions with `π(a) > 0`.
    pub actions: Vec<usize>,
    /// `R`: the states that those actions reach from any start.
    pub reachable: Vec<u32>,
    /// The zero pattern of `P = Σ π(a) P_a`, with no edge outside `R`.
    pub graph: Graph,
    /// The entries of `P`, edge by edge. One that underflows is 0 here, and still an edge.
    pub weights: Vec<f64>,
    /// The closed classes of `P` in `R`; there is at least one.
    pub classes: Vec<Component>,
    /// The letters that are not zero on `R`, in order, each with its non-zero columns.
    pub letters: Vec<(Letter, Vec<u32>)>,
    /// The number of non-zero entries in the rows of `R`.
    pub size: u64,
    /// For each played action, the transposed zero pattern of `P_a` on `R`.
    entering: Vec<Graph>,
    slots: RefCell<Vec<u32>>,
}

impl<'m> Chain<'m> {
    pub fn new(model: &'m Pomdp, policy: Vec<RBig>) -> Self {
        let states = model.states().len();
        let actions: Vec<_> = (0..policy.len()).filter(|&a| !policy[a].is_zero()).collect();
        let mut chain = Self {
            model,
            reachable: Vec::new(),
            graph: Graph::default(),
            weights: Vec::new(),
            classes: Vec::new(),
            letters: Vec::new(),
            size: 0,
            entering: vec![Graph::default(); policy.len()],
            slots: RefCell::new(vec![0; states.max(model.observations().len())]),
            policy,
            actions,
        };
        chain.mix_actions();
        chain.classes = chain.graph.components(chain.reachable.iter().copied());
        chain.classes.retain(|class| class.closed);
        chain.actions.clone().into_iter().for_each(|action| chain.index(action));
        chain
    }

    /// Finds `R` and `P`.
    fn mix_actions(&mut self) {
        let mut reached = vec![false; self.model.states().len()];
        let starts = self.model.exact_starts();
        let mut open: Vec<u32> = starts.iter().flatten().map(|&(x, _)| x as u32).collect();
        open.retain(|&x| !std::mem::replace(&mut reached[x as usize], true));
        while let Some(x) = open.pop() {
            let next = self.actions.iter().flat_map(|&a| self.transition(a, x).columns);
            open.extend(next.filter(|&&y| !std::mem::replace(&mut reached[y as usize], true)));
        }
        let policy: Vec<f64> = self.policy.iter().map(|p| p.to_f64().value()).collect();
        for (x, reached) in (0..).zip(reached) {
            let mut row = self.gather();
            for &action in self.actions.iter().filter(|_| reached) {
                for (y, p) in self.transition(action, x).iter() {
                    *row.entry(y as u32, || 0.0) += policy[action] * p;
                }
            }
            let row = row.finish();
            self.reachable.extend(reached.then_some(x));
            self.graph.push(row.iter().map(|&(y, _)| y));
            self.weights.extend(row.iter().map(|&(_, p)| p));
        }
    }

    /// Finds the columns and the letters of one action.
    fn index(&mut self, action: usize) {
        let row = |x| self.transition(action, x).columns;
        let entering = Graph::reversed(self.graph.len(), &self.reachable, row);
        let mut entered = self.reachable.clone();
        entered.retain(|&y| !entering.edges(y).is_empty());
        let letters = self.split(&entered, action, &Budget::unlimited()).unwrap_or_default();
        self.size += entered.iter().map(|&y| entering.edges(y).len() as u64).sum::<u64>();
        self.size += letters.iter().map(|(_, columns)| columns.len() as u64).sum::<u64>();
        self.letters.extend(letters);
        self.entering[action] = entering;
    }

    #[inline]
    pub fn transition(&self, action: usize, state: u32) -> Row<'m> {
        self.model.transition(action, state as usize)
    }

    #[inline]
    pub fn emission(&self, action: usize, state: u32) -> Row<'m> {
        self.model.emission(action, state as usize)
    }

    /// `C`: the first closed class, which is the only one wherever a word is sought.
    pub fn class(&self) -> &[u32] {
        &self.classes[0].nodes
    }

    /// The states of `R` from which `action` can enter `state`.
    #[inline]
    pub fn sources(&self, action: usize, state: u32) -> &[u32] {
        self.entering[action].edges(state)
    }

    /// The non-zero columns of a letter: none if it cannot happen, or is not played.
    pub fn columns(&self, letter: Letter) -> &[u32] {
        let found = self.letters.binary_search_by_key(&letter, |&(letter, _)| letter);
        found.map_or(&[], |at| &self.letters[at].1)
    }

    /// The states that `action` can enter from `set`.
    pub fn successors(&self, set: &[u32], action: usize, budget: &Budget) -> Within<Vec<u32>> {
        self.union(set.iter().map(|&x| self.transition(action, x).columns), budget)
    }

    /// The states of `R` from which `action` can enter `set`.
    pub fn predecessors(&self, set: &[u32], action: usize, budget: &Budget) -> Within<Vec<u32>> {
        self.union(set.iter().map(|&y| self.sources(action, y)), budget)
    }

    /// The states that can carry belief after `letter`, if those of `set` did before it.
    pub fn image(&self, set: &[u32], letter: Letter, budget: &Budget) -> Within<Vec<u32>> {
        let mut image = self.successors(set, letter.action, budget)?;
        let emits = |&y: &u32| self.emission(letter.action, y).columns;
        image.retain(|y| emits(y).binary_search(&letter.observation).is_ok());
        Ok(image)
    }

    /// For each observation that `set` can emit after `action`, in order, the states that can.
    pub fn split(
        &self,
        set: &[u32],
        action: usize,
        budget: &Budget,
    ) -> Within<Vec<(Letter, Vec<u32>)>> {
        let mut parts = self.gather();
        for &y in set {
            let observations = self.emission(action, y).columns;
            budget.spend(observations.len())?;
            observations.iter().for_each(|&z| parts.entry(z, Vec::new).push(y));
        }
        let parts = parts.finish();
        budget.spend(16 * parts.len())?;
        Ok(parts.into_iter().map(|(z, part)| (Letter { action, observation: z }, part)).collect())
    }

    /// The [`image`](Self::image) of `set` under each letter of `action` that it allows.
    pub fn images(
        &self,
        set: &[u32],
        action: usize,
        budget: &Budget,
    ) -> Within<Vec<(Letter, Vec<u32>)>> {
        self.split(&self.successors(set, action, budget)?, action, budget)
    }

    fn union<'a>(
        &self,
        sets: impl Iterator<Item = &'a [u32]>,
        budget: &Budget,
    ) -> Within<Vec<u32>> {
        budget.spend(16)?;
        let mut union = self.gather();
        for set in sets {
            budget.spend(set.len().max(1))?;
            set.iter().for_each(|&y| *union.entry(y, || ()) = ());
        }
        Ok(union.finish().into_iter().map(|(y, ())| y).collect())
    }

    /// An empty map from states or observations. Only one may be open at a time.
    pub fn gather<T>(&self) -> Gather<'_, T> {
        Gather { slots: self.slots.borrow_mut(), items: Vec::new() }
    }
}

/// A map from small integers that costs what it holds, however many keys there could be.
pub(super) struct Gather<'a, T> {
    /// Where each key is in `items`. A slot counts only if the item there names it back.
    slots: RefMut<'a, Vec<u32>>,
    items: Vec<(u32, T)>,
}

impl<T> Gather<'_, T> {
    #[inline]
    pub fn entry(&mut self, key: u32, new: impl FnOnce() -> T) -> &mut T {
        let slot = &mut self.slots[key as usize];
        if self.items.get(*slot as usize).is_none_or(|item| item.0 != key) {
            *slot = self.items.len() as u32;
            self.items.push((key, new()));
        }
        &mut self.items[*slot as usize].1
    }

    /// The entries, by increasing key.
    pub fn finish(mut self) -> Vec<(u32, T)> {
        self.items.sort_unstable_by_key(|item| item.0);
        self.items
    }
}
