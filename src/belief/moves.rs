//! One action's transition matrix, laid out for its product with a belief.

use std::collections::BTreeMap;
use std::ops::Range;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use crate::mdp::lanes::{Lanes, WIDTH};
use crate::model::Pomdp;

/// More distinct tiles than this are kept only if they are half full.
const MANY: usize = 1 << 16;
/// The tiles side by side in a panel.
pub const PANEL: usize = 4;

/// A 4 × 4 piece of a transition matrix, as its rows.
pub type Tile = [Lanes; WIDTH];

/// The layout that suits how full the matrix is.
pub enum Moves {
    /// The model's own rows, where tiles would take too much memory.
    Rows,
    /// The tiles that are not zero.
    Tiles(Tiles),
    /// Every tile: for each panel of columns, the blocks of rows in turn.
    Panels(Vec<[Tile; PANEL]>),
}

/// Where a tile lies in the matrix.
#[derive(Clone, Copy)]
pub struct Place {
    /// The block of its rows, and of its columns.
    pub from: u32,
    pub to: u32,
    pub tile: u32,
}

#[derive(Default)]
pub struct Tiles {
    /// The distinct tiles. Most models repeat a few, which then stay in the nearest cache.
    pub distinct: Vec<Tile>,
    places: Vec<Place>,
    /// Where each block's places begin.
    starts: Vec<u32>,
    /// Whether they are nearly empty. Rows are then faster, unless a belief is on most states.
    pub scattered: bool,
    /// For each block, one bit for each region that it leads to.
    reach: Vec<u64>,
}

/// The blocks in each of 64 regions.
#[inline(always)]
pub fn region(blocks: usize) -> usize {
    blocks.div_ceil(64)
}

impl Moves {
    pub fn new(model: &Pomdp, action: usize) -> Self {
        let (states, blocks) = (model.states().len(), model.states().len().div_ceil(WIDTH));

        let mut tiles = Tiles { starts: vec![0], ..Tiles::default() };
        let (mut distinct, mut entries) = (IndexSet::with_hasher(FxBuildHasher), 0);
        for from in 0..blocks {
            let mut leaving = BTreeMap::<usize, Tile>::new();
            for (lane, state) in (from * WIDTH..states).take(WIDTH).enumerate() {
                for (next, p) in model.transition(action, state).iter() {
                    leaving.entry(next / WIDTH).or_default()[lane].0[next % WIDTH] = p;
                    entries += 1;
                }
            }
            for (&to, tile) in &leaving {
                let number = distinct.insert_full(tile.map(|row| row.0.map(f64::to_bits))).0;
                tiles.places.push(Place { from: from as u32, to: to as u32, tile: number as u32 });
            }
            tiles
                .reach
                .push(leaving.keys().fold(0, |reach, to| reach | 1 << (to / region(blocks))));
            tiles.starts.push(tiles.places.len() as u32);
            // A tile takes as much memory as eight entries of a row.
            if distinct.len() > MANY && entries < 8 * distinct.len() {
                return Self::Rows;
            }
        }
        tiles.scattered = blocks > 16 && entries < 2 * tiles.places.len();
        let tile = |bits: [[u64; WIDTH]; WIDTH]| bits.map(|row| Lanes(row.map(f64::from_bits)));
        tiles.distinct = distinct.into_iter().map(tile).collect();
        let panels = blocks.div_ceil(PANEL);
        if 3 * tiles.distinct.len() < 2 * panels * PANEL * blocks {
            return Self::Tiles(tiles);
        }
        let mut dense = vec![[Tile::default(); PANEL]; panels * blocks];
        for Place { from, to, tile } in tiles.places {
            let (from, to) = (from as usize, to as usize);
            dense[to / PANEL * blocks + from][to % PANEL] = tiles.distinct[tile as usize];
        }
        Self::Panels(dense)
    }
}

impl Tiles {
    /// The places of the tiles in the rows of these blocks, and the regions that they reach.
    #[inline(always)]
    pub fn leaving(&self, blocks: Range<usize>) -> (&[Place], u64) {
        let places = self.starts[blocks.start] as usize..self.starts[blocks.end] as usize;
        (&self.places[places], self.reach[blocks].iter().fold(0, |all, reach| all | reach))
    }
}
