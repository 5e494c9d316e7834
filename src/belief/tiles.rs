//! A model's tables cut to the blocks of a [`Vector`](crate::mdp::Vector), so that the filter
//! works on four states at a time.

use std::collections::{BTreeMap, BTreeSet};

use crate::mdp::lanes::{Lanes, WIDTH};
use crate::model::Pomdp;

/// Past this many bytes the tiles would miss the cache, and the model's own rows are as fast.
const MOST_BYTES: usize = 48 << 20;

/// A 4 × 4 piece of a transition matrix, as its rows.
pub type Tile = [Lanes; WIDTH];

pub struct Tiles {
    blocks: usize,
    observations: usize,
    /// Where each action and block's tiles, and its observations, begin.
    starts: Vec<(u32, u32)>,
    targets: Vec<u32>,
    tiles: Vec<Tile>,
    emitted: Vec<u32>,
    /// By action, observation and block.
    likelihoods: Vec<Lanes>,
    /// By action and block.
    rewards: Vec<Lanes>,
}

impl Tiles {
    /// `None` for a model that is too large to gain from tiles.
    pub fn new(model: &Pomdp) -> Option<Self> {
        let (states, actions) = (model.states().len(), model.actions().len());
        let (blocks, observations) = (states.div_ceil(WIDTH), model.observations().len());
        let cells = (actions * blocks).checked_mul(observations)?;
        let room = MOST_BYTES.checked_sub(cells.checked_mul(size_of::<Lanes>())?)?;
        let mut this = Self {
            blocks,
            observations,
            starts: vec![(0, 0)],
            targets: Vec::new(),
            tiles: Vec::new(),
            emitted: Vec::new(),
            likelihoods: vec![Lanes::ZERO; cells],
            rewards: vec![Lanes::ZERO; actions * blocks],
        };
        for (action, block) in (0..actions).flat_map(|a| (0..blocks).map(move |b| (a, b))) {
            let (mut tiles, mut emitted) = (BTreeMap::<u32, Tile>::new(), BTreeSet::new());
            for (lane, state) in (block * WIDTH..states).take(WIDTH).enumerate() {
                this.rewards[action * blocks + block].0[lane] =
                    model.expected_reward(action, state);
                for (next, p) in model.transition(action, state).iter() {
                    tiles.entry((next / WIDTH) as u32).or_default()[lane].0[next % WIDTH] = p;
                }
                for (z, p) in model.emission(action, state).iter() {
                    this.likelihoods[(action * observations + z) * blocks + block].0[lane] = p;
                    emitted.insert(z as u32);
                }
            }
            this.targets.extend(tiles.keys());
            this.tiles.extend(tiles.values());
            this.emitted.extend(emitted);
            this.starts.push((this.tiles.len() as u32, this.emitted.len() as u32));
            if size_of_val(&this.tiles[..]) > room {
                return None;
            }
        }
        Some(this)
    }

    /// The tiles in the rows of `block`, with the increasing blocks that they lead to.
    #[inline(always)]
    pub fn leaving(&self, action: usize, block: usize) -> (&[u32], &[Tile]) {
        let at = action * self.blocks + block;
        let range = self.starts[at].0 as usize..self.starts[at + 1].0 as usize;
        (&self.targets[range.clone()], &self.tiles[range])
    }

    /// The observations that some state of `block` can show after `action`.
    #[inline(always)]
    pub fn emitted(&self, action: usize, block: usize) -> &[u32] {
        let at = action * self.blocks + block;
        &self.emitted[self.starts[at].1 as usize..self.starts[at + 1].1 as usize]
    }

    /// `O_a(·, z)`.
    #[inline(always)]
    pub fn likelihood(&self, action: usize, observation: usize) -> &[Lanes] {
        &self.likelihoods[(action * self.observations + observation) * self.blocks..][..self.blocks]
    }

    /// The expected reward of `action` in each state.
    #[inline(always)]
    pub fn rewards(&self, action: usize) -> &[Lanes] {
        &self.rewards[action * self.blocks..][..self.blocks]
    }
}
