//! Nested tables: each level is a map by name or a list in declared order.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::sets::find;
use super::tree::{Kind, Node};
use crate::base::text::counted;
use crate::format::mistake::{Located, Reading};
use crate::model::Names;

/// A table, or a value that stands for all of one.
#[derive(Clone)]
pub(super) struct Branch<V> {
    /// Its place in the text.
    pub at: u32,
    pub form: Form<V>,
}

#[derive(Clone)]
pub(super) enum Form<V> {
    Leaf(V),
    Level(Rc<Level<V>>),
}

pub(super) struct Level<V> {
    /// In order of index.
    pub named: Vec<(u32, Branch<V>)>,
    /// For every item that is not named.
    pub rest: Option<Branch<V>>,
    /// How many non-zero cells it stands for.
    cells: f64,
}

impl<V> Branch<V> {
    /// The part of the table for one item, if any is given.
    #[inline]
    pub fn get(&self, index: usize) -> Option<&Self> {
        let Form::Level(level) = &self.form else { return Some(self) };
        let at = match level.named.get(index) {
            Some(item) if item.0 as usize == index => Ok(index),
            _ => level.named.binary_search_by_key(&(index as u32), |item| item.0),
        };
        at.map_or(level.rest.as_ref(), |at| Some(&level.named[at].1))
    }
}

/// What the scalars of a table mean. `below` holds the sets of the levels that one stands for.
pub(super) trait Leaves {
    type Value: Clone;

    fn read(&mut self, scalar: Node, below: &[&Names]) -> Reading<Self::Value>;

    /// How many non-zero cells a value stands for.
    fn cells(&self, value: &Self::Value, below: &[&Names]) -> f64;
}

/// Reads tables, each anchored part of them once.
pub(super) struct Tables<L: Leaves> {
    pub leaves: L,
    /// By node and the number of levels below it.
    anchored: FxHashMap<(u32, usize), Branch<L::Value>>,
}

impl<L: Leaves> Tables<L> {
    pub fn new(leaves: L) -> Self {
        Self { leaves, anchored: FxHashMap::default() }
    }

    /// Reads a table with one level for each of `sets`.
    pub fn read(&mut self, node: Node, sets: &[&Names]) -> Reading<Branch<L::Value>> {
        let at = node.span().start as u32;
        if node.is_scalar() || sets.is_empty() {
            return Ok(Branch { at, form: Form::Leaf(self.leaves.read(node, sets)?) });
        }
        if let Some(known) = self.anchored.get(&(node.id, sets.len())) {
            return Ok(known.clone());
        }
        let mut level = match node.kind() {
            Kind::List => self.list(node, sets)?,
            _ => self.map(node, sets)?,
        };
        let others = (sets[0].len() - level.named.len()) as f64;
        level.cells = level.named.iter().map(|(_, part)| self.cells(part, &sets[1..])).sum::<f64>()
            + level.rest.as_ref().map_or(0.0, |rest| others * self.cells(rest, &sets[1..]));
        let branch = Branch { at, form: Form::Level(Rc::new(level)) };
        if node.is_anchored() {
            self.anchored.insert((node.id, sets.len()), branch.clone());
        }
        Ok(branch)
    }

    /// How many non-zero cells a table over `sets` has.
    pub fn cells(&self, table: &Branch<L::Value>, sets: &[&Names]) -> f64 {
        match &table.form {
            Form::Leaf(value) => self.leaves.cells(value, sets),
            Form::Level(level) => level.cells,
        }
    }

    fn list(&mut self, node: Node, sets: &[&Names]) -> Reading<Level<L::Value>> {
        let (set, length) = (sets[0], node.items().len());
        if length != set.len() {
            let swapped = sets.get(1).is_some_and(|next| next.len() == length)
                && node
                    .items()
                    .all(|row| row.kind() == Kind::List && row.items().len() == set.len());
            let hint = if swapped { ": this matrix looks transposed" } else { node.hint() };
            let (found, wanted) = (counted(length, "item"), counted(set.len(), set.noun()));
            return node.fail(format!("this list has {found}, for {wanted}{hint}"));
        }
        let mut named = Vec::new();
        for (index, item) in (0..).zip(node.items()) {
            let part = self.read(item, &sets[1..])?;
            if sets.len() > 1 || self.cells(&part, &[]) > 0.0 {
                named.push((index, part));
            }
        }
        Ok(Level { named, rest: None, cells: 0.0 })
    }

    fn map(&mut self, node: Node, sets: &[&Names]) -> Reading<Level<L::Value>> {
        const REST: u32 = u32::MAX;
        let mut entries = Vec::with_capacity(node.items().len() / 2);
        for entry in node.entries()? {
            let index =
                if entry.key.text() == "*" { REST } else { find(entry.key, sets[0])? as u32 };
            entries.push((index, entry));
        }
        entries.sort_by_key(|&(index, _)| index);
        let mut level = Level { named: Vec::with_capacity(entries.len()), rest: None, cells: 0.0 };
        for same in entries.chunk_by(|a, b| a.0 == b.0) {
            if let Some(pair) = same.windows(2).find(|pair| pair[0].1.rank == pair[1].1.rank) {
                let key = pair[1].1.key;
                return key.fail(format!("the key `{}` is given twice", key.text()));
            }
            let (index, entry) = same[0];
            let mut part = self.read(entry.value, &sets[1..])?;
            if !entry.value.is_anchored() {
                part.at = entry.key.span().start as u32;
            }
            if index == REST { level.rest = Some(part) } else { level.named.push((index, part)) }
        }
        Ok(level)
    }
}
