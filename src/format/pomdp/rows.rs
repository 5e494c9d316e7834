//! The `T` or the `O` statements of a file, and the rows that they come to.
//!
//! Wildcards are never expanded. A row is worked out when it is asked for, from the last statement
//! that sets all of it and the single cells that are set after that.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::ALL;
use crate::model::{Entries, Probability, limits};

type Cell = (u32, Probability);

/// What a statement does to each row that it covers.
#[derive(Clone, Copy)]
pub(super) enum Effect {
    Cell(u32, Probability),
    /// Every column gets this number.
    Fill(Probability),
    /// The row is this range of [`Rows::cells`].
    Row(u32, u32),
    Identity,
    /// The row is the start belief.
    Reset,
}

#[derive(Clone, Copy)]
struct Statement {
    key: (u32, u32),
    /// The place in the text, which also tells which of two statements is the later.
    at: u32,
    effect: Effect,
}

/// The statements as they are read.
#[derive(Default)]
pub(super) struct Rows {
    statements: Vec<Statement>,
    /// The non-zero entries of the rows that are written out, each row in order.
    pub cells: Vec<Cell>,
    /// For an action and a column, the place of the last statement that makes it 0 for every
    /// state. Kept apart, since such statements would cost each row time and give it nothing.
    erased: FxHashMap<(u32, u32), u32>,
}

impl Rows {
    pub fn set(&mut self, action: u32, state: u32, at: usize, effect: Effect) {
        match effect {
            Effect::Cell(_, p) | Effect::Fill(p) if p.is_zero() && self.statements.is_empty() => {}
            Effect::Cell(column, p) if p.is_zero() && state == ALL => {
                self.erased.insert((action, column), at as u32);
            }
            _ => self.statements.push(Statement { key: (action, state), at: at as u32, effect }),
        }
    }

    /// Ends the reading. `reset` is what [`Effect::Reset`] stands for.
    pub fn close(mut self, width: usize, reset: impl FnOnce(&mut Vec<Cell>) -> Effect) -> Matrices {
        if self.statements.iter().any(|statement| matches!(statement.effect, Effect::Reset)) {
            let reset = reset(&mut self.cells);
            let resets = self.statements.iter_mut().filter(|s| matches!(s.effect, Effect::Reset));
            resets.for_each(|statement| statement.effect = reset);
        }
        if !self.statements.is_sorted_by_key(|statement| statement.key) {
            self.statements.sort_by_key(|statement| statement.key);
        }
        let (mut groups, mut end) = (FxHashMap::default(), 0);
        for group in self.statements.chunk_by(|a, b| a.key == b.key) {
            let whole = group.iter().rposition(|s| !matches!(s.effect, Effect::Cell(..)));
            groups.insert(group[0].key, end + whole.unwrap_or(0)..end + group.len());
            end += group.len();
        }
        Matrices { rows: self, groups, width }
    }
}

/// The statements, ready to be asked for rows.
pub(super) struct Matrices {
    rows: Rows,
    /// For each action and state as written, its statements from the last whole row on.
    groups: FxHashMap<(u32, u32), Range<usize>>,
    width: usize,
}

/// Single cells that amend a row: column, place in the text, number.
pub(super) type Amendments = Vec<(u32, u32, Probability)>;

impl Matrices {
    fn covering(&self, action: u32, state: u32) -> [&[Statement]; 4] {
        [(action, state), (action, ALL), (ALL, state), (ALL, ALL)].map(|key| {
            self.groups.get(&key).map_or(&[][..], |range| &self.rows.statements[range.clone()])
        })
    }

    /// The last whole row that is given and its place, and in `amendments` the cells set since.
    fn resolve(&self, action: u32, state: u32, amendments: &mut Amendments) -> (Effect, u32) {
        let groups = self.covering(action, state);
        let firsts = groups.iter().filter_map(|group| group.first());
        let whole = firsts.filter(|s| !matches!(s.effect, Effect::Cell(..))).max_by_key(|s| s.at);
        let since = whole.map_or(0, |statement| statement.at);
        amendments.clear();
        for group in groups {
            for statement in &group[group.partition_point(|statement| statement.at < since)..] {
                if let Effect::Cell(column, probability) = statement.effect {
                    amendments.push((column, statement.at, probability));
                }
            }
        }
        amendments.sort_unstable_by_key(|&(column, at, _)| (column, std::cmp::Reverse(at)));
        amendments.dedup_by_key(|amendment| amendment.0);
        (whole.map_or(Effect::Fill(Probability::ZERO), |statement| statement.effect), since)
    }

    pub fn fill(&self, action: usize, state: usize, scratch: &mut Amendments, row: &mut Entries) {
        let (whole, since) = self.resolve(action as u32, state as u32, scratch);
        let mut keep = |(column, at, probability): (u32, u32, Probability)| {
            let erased =
                |action| self.rows.erased.get(&(action, column)).is_some_and(|&then| then > at);
            if !erased(action as u32) && !erased(ALL) {
                row.push(column as usize, probability);
            }
        };
        let mut amendments = scratch.iter().copied().peekable();
        let mut put = |(column, probability): Cell| {
            std::iter::from_fn(|| amendments.next_if(|next| next.0 < column)).for_each(&mut keep);
            keep(amendments.next_if(|next| next.0 == column).unwrap_or((
                column,
                since,
                probability,
            )));
        };
        match whole {
            Effect::Fill(p) if !p.is_zero() => (0..self.width as u32).for_each(|c| put((c, p))),
            Effect::Row(from, to) => {
                self.rows.cells[from as usize..to as usize].iter().copied().for_each(put)
            }
            Effect::Identity => put((state as u32, Probability::ONE)),
            _ => {}
        }
        amendments.for_each(keep);
    }

    /// The place of the last statement that touches a row.
    pub fn place(&self, action: usize, state: usize) -> Option<usize> {
        let groups = self.covering(action as u32, state as u32);
        groups.iter().filter_map(|group| group.last()).map(|last| last.at as usize).max()
    }

    /// A lower bound on the non-zero entries, without a look at each row. It stops past the limit.
    pub fn count(&self, actions: usize, states: usize) -> f64 {
        if (actions * states).saturating_mul(self.width) <= limits::ENTRIES / 2 {
            return (actions * states) as f64;
        }
        let scratch = &mut Vec::new();
        let mut length = |action: u32, state: u32| {
            let whole = match self.resolve(action, state, scratch).0 {
                Effect::Fill(p) if !p.is_zero() => self.width,
                Effect::Row(from, to) => (to - from) as usize,
                _ => 0,
            };
            let erased = scratch.iter().filter(|amendment| amendment.2.is_zero()).count();
            let most = whole.saturating_sub(erased).max(scratch.len() - erased);
            most.saturating_sub(self.rows.erased.len()).max(1) as f64
        };
        let mut named: FxHashMap<u32, FxHashSet<u32>> = FxHashMap::default();
        for &(action, state) in self.groups.keys().filter(|key| key.1 != ALL) {
            named.entry(action).or_default().insert(state);
        }
        let (none, mut total) = (FxHashSet::default(), 0.0);
        for action in 0..actions as u32 {
            let [own, shared] = [action, ALL].map(|key| named.get(&key).unwrap_or(&none));
            let mut others = states as f64;
            for &state in own.union(shared) {
                (total, others) = (total + length(action, state), others - 1.0);
            }
            total += others * length(action, ALL);
            if total > limits::ENTRIES as f64 {
                break;
            }
        }
        total
    }
}
