//! The tree of words that a best-first search grows.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::hash::Hash;
use std::rc::Rc;

use rustc_hash::FxHashSet;

use crate::ergodicity::chain::{Letter, Word};

/// Words, each with what it leads to. Of words that lead to the same, only the first is kept.
pub struct Tree<S> {
    nodes: Vec<Node<S>>,
    seen: FxHashSet<Rc<S>>,
    open: BinaryHeap<Reverse<((usize, usize), usize)>>,
}

struct Node<S> {
    state: Rc<S>,
    parent: usize,
    letter: Letter,
    length: usize,
}

impl<S: Eq + Hash> Tree<S> {
    /// The tree of the empty word, which is node 0.
    pub fn new(root: S) -> Self {
        let state = Rc::new(root);
        Self {
            seen: [Rc::clone(&state)].into_iter().collect(),
            nodes: vec![Node { state, parent: 0, letter: Letter::default(), length: 0 }],
            open: [Reverse(((0, 0), 0))].into(),
        }
    }

    /// Adds the word of `parent` followed by `letter`. The least `priority` is visited first.
    pub fn push(&mut self, parent: usize, letter: Letter, state: S, priority: (usize, usize)) {
        let state = Rc::new(state);
        if self.seen.insert(Rc::clone(&state)) {
            self.open.push(Reverse((priority, self.nodes.len())));
            self.nodes.push(Node { state, parent, letter, length: self.length(parent) + 1 });
        }
    }

    /// The next node to visit.
    pub fn pop(&mut self) -> Option<(usize, Rc<S>)> {
        let Reverse((_, node)) = self.open.pop()?;
        Some((node, Rc::clone(&self.nodes[node].state)))
    }

    pub fn length(&self, node: usize) -> usize {
        self.nodes[node].length
    }

    /// The letters that lead to `node`.
    pub fn word(&self, mut node: usize) -> Word {
        let mut word = Vec::with_capacity(self.length(node) + 1);
        while node != 0 {
            word.push(self.nodes[node].letter);
            node = self.nodes[node].parent;
        }
        word.reverse();
        word
    }

    /// The letters that lead to `node`, and then one more.
    pub fn extended(&self, node: usize, letter: Letter) -> Word {
        let mut word = self.word(node);
        word.push(letter);
        word
    }

    /// Every node, with what it leads to.
    pub fn states(&self) -> impl Iterator<Item = (usize, &S)> {
        self.nodes.iter().map(|node| &*node.state).enumerate()
    }
}
