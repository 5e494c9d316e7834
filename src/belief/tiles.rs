//! A model's tables cut to the blocks of a [`Vector`](crate::mdp::Vector), so that the filter
//! works on four states at a time.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use crate::Rng;
use crate::mdp::lanes::{Lanes, WIDTH};
use crate::mdp::successors::Successors;
use crate::model::Pomdp;

/// Past this many bytes the tiles would miss the cache, and the model's own rows are as fast.
const MOST_BYTES: usize = 48 << 20;
/// Past this many blocks, a 64th of them is too much to scan for a belief on a few states.
const MOST_BLOCKS: usize = 4096;

/// A 4 × 4 piece of a transition matrix, as its rows.
pub type Tile = [Lanes; WIDTH];

/// Where a tile lies in a transition matrix.
#[derive(Clone, Copy)]
pub struct Place {
    /// The block of its rows, and of its columns.
    pub from: u32,
    pub to: u32,
    pub tile: u32,
}

pub struct Tiles {
    blocks: usize,
    observations: usize,
    /// Where each action and block's tiles, and its observations, begin.
    starts: Vec<(u32, u32)>,
    places: Vec<Place>,
    /// The distinct tiles. Most models repeat a few, which then stay in the nearest cache.
    pub tiles: Vec<Tile>,
    emitted: Vec<u32>,
    /// By action and block: one bit for each region of blocks that it leads to.
    reach: Vec<u64>,
    /// By action, observation and block.
    likelihoods: Vec<Lanes>,
    /// By action and block.
    rewards: Vec<Lanes>,
    /// For each action, the blocks outside which its reward is 0.
    rewarded: Vec<Range<usize>>,
    states: usize,
    /// The rows of `P` and of `O`, by action and state, for drawing from.
    moves: Successors<u32>,
    signals: Successors<u32>,
}

impl Tiles {
    /// `None` for a model that is too large to gain from tiles.
    pub fn new(model: &Pomdp) -> Option<Self> {
        let (states, actions) = (model.states().len(), model.actions().len());
        let (blocks, observations) = (states.div_ceil(WIDTH), model.observations().len());
        let cells =
            (actions * blocks).checked_mul(observations).filter(|_| blocks <= MOST_BLOCKS)?;
        let room = MOST_BYTES.checked_sub(cells.checked_mul(size_of::<Lanes>())?)?;
        let mut this = Self {
            blocks,
            observations,
            starts: vec![(0, 0)],
            places: Vec::new(),
            tiles: Vec::new(),
            emitted: Vec::new(),
            reach: Vec::new(),
            likelihoods: vec![Lanes::ZERO; cells],
            rewards: vec![Lanes::ZERO; actions * blocks],
            rewarded: Vec::new(),
            states,
            moves: Successors::default(),
            signals: Successors::default(),
        };
        let mut numbers = rustc_hash::FxHashMap::default();
        for (action, block) in (0..actions).flat_map(|a| (0..blocks).map(move |b| (a, b))) {
            let (mut tiles, mut emitted) = (BTreeMap::<usize, Tile>::new(), BTreeSet::new());
            for (lane, state) in (block * WIDTH..states).take(WIDTH).enumerate() {
                this.rewards[action * blocks + block].0[lane] =
                    model.expected_reward(action, state);
                for (next, p) in model.transition(action, state).iter() {
                    tiles.entry(next / WIDTH).or_default()[lane].0[next % WIDTH] = p;
                    this.moves.push(p, next as u32);
                }
                for (z, p) in model.emission(action, state).iter() {
                    this.likelihoods[(action * observations + z) * blocks + block].0[lane] = p;
                    emitted.insert(z as u32);
                    this.signals.push(p, z as u32);
                }
                this.moves.close(0.0, || 0);
                this.signals.close(0.0, || 0);
            }
            for (&to, tile) in &tiles {
                let number =
                    *numbers.entry(tile.map(|row| row.0.map(f64::to_bits))).or_insert_with(|| {
                        this.tiles.push(*tile);
                        this.tiles.len() as u32 - 1
                    });
                this.places.push(Place { from: block as u32, to: to as u32, tile: number });
            }
            this.emitted.extend(emitted);
            this.reach
                .push(tiles.keys().fold(0, |reach, target| reach | 1 << (target / this.region())));
            this.starts.push((this.places.len() as u32, this.emitted.len() as u32));
            if 2 * size_of_val(&this.tiles[..])
                + 32 * (this.moves.outcomes.len() + this.signals.outcomes.len())
                > room
            {
                return None;
            }
        }
        for rewards in this.rewards.chunks(blocks) {
            let first = rewards.iter().position(|lanes| !lanes.is_zero()).unwrap_or(0);
            this.rewarded.push(
                first
                    ..rewards.iter().rposition(|lanes| !lanes.is_zero()).map_or(0, |last| last + 1),
            );
        }
        Some(this)
    }

    /// Draws the state that `action` leads to.
    #[inline(always)]
    pub fn draw_move(&self, action: usize, state: usize, rng: &mut Rng) -> usize {
        self.moves.draw(action * self.states + state, rng.bits()).1
    }

    /// Draws the observation in the state that `action` has led to.
    #[inline(always)]
    pub fn draw_signal(&self, action: usize, state: usize, rng: &mut Rng) -> usize {
        self.signals.draw(action * self.states + state, rng.bits()).1
    }

    /// The blocks in each of the 64 regions.
    #[inline(always)]
    pub fn region(&self) -> usize {
        self.blocks.div_ceil(64)
    }

    /// The places of the tiles in the rows of these blocks, and the regions that they reach.
    #[inline(always)]
    pub fn leaving(&self, action: usize, blocks: Range<usize>) -> (&[Place], u64) {
        let (first, end) = (action * self.blocks + blocks.start, action * self.blocks + blocks.end);
        let range = self.starts[first].0 as usize..self.starts[end].0 as usize;
        let reach = self.reach[first..end].iter().fold(0, |all, reach| all | reach);
        (&self.places[range], reach)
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

    /// The expected reward of `action` in each state: the first block that has any, and the
    /// blocks from there to the last.
    #[inline(always)]
    pub fn rewards(&self, action: usize) -> (usize, &[Lanes]) {
        let rewarded = self.rewarded[action].clone();
        (rewarded.start, &self.rewards[action * self.blocks..][rewarded])
    }
}
