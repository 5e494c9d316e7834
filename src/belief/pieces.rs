//! A sparse transition matrix, cut into pieces that fill vector registers.

use std::collections::BTreeMap;
use std::ops::Range;

use fearless_simd::prelude::*;
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use crate::mdp::Vector;
use crate::mdp::lanes::{Lanes, WIDTH};
use crate::model::Pomdp;

/// More distinct pieces than this are kept only if they are half full.
const MANY: usize = 1 << 16;
/// The blocks of a stroke.
pub const STROKE: usize = 2;
/// No piece reaches further than this beyond the first or the last row.
pub const MARGIN: usize = STROKE * WIDTH;

/// A 4 × 4 square of the matrix, as its rows.
pub type Tile = [Lanes; WIDTH];
pub type Tiles = Pieces<WIDTH>;
/// A stroke is eight entries down a diagonal, which suits states that move in step.
pub type Strokes = Pieces<STROKE>;

/// Where a piece lies in the matrix.
#[derive(Clone, Copy)]
pub struct Place {
    /// Its first row plus [`MARGIN`].
    pub from: u32,
    /// Its first column over its width, which divides that.
    pub to: u32,
    pub piece: u32,
}

/// The [`Tiles`] or the [`Strokes`] that are not zero.
#[derive(Default)]
pub struct Pieces<const N: usize> {
    /// The distinct pieces. Most models repeat a few, which then stay in the nearest cache.
    pub distinct: Vec<[Lanes; N]>,
    /// In order of `from`.
    pub places: Vec<Place>,
    /// Empty, or each block's tile on the main diagonal, which then has no place.
    pub diagonal: Vec<u32>,
    /// For each block, the places that have a row in it.
    ranges: Vec<Range<u32>>,
    /// For each block, one bit for each region that it leads to.
    reach: Vec<u64>,
    /// The entries of the matrix that are not zero.
    pub entries: usize,
}

/// The blocks in each of 64 regions.
#[inline(always)]
pub fn region(blocks: usize) -> usize {
    blocks.div_ceil(64)
}

impl<const N: usize> Pieces<N> {
    /// The rows and the columns that a piece spans.
    const SIDE: usize = if N == STROKE { STROKE * WIDTH } else { WIDTH };
    /// About how long a piece takes.
    pub const CYCLES: usize = 3 + N;

    /// `None` if they would take too much memory.
    pub fn new(model: &Pomdp, action: usize) -> Option<Self> {
        let (states, blocks) = (model.states().len(), model.states().len().div_ceil(WIDTH));
        let (mut this, mut distinct) = (Self::default(), IndexSet::with_hasher(FxBuildHasher));
        let mut open = BTreeMap::<(usize, usize), [Lanes; N]>::new();
        for block in 0..blocks {
            let mut reach = 0;
            for state in (block * WIDTH..states).take(WIDTH) {
                for (next, p) in model.transition(action, state).iter() {
                    let row = if N == STROKE { next } else { state } % Self::SIDE;
                    let key = (state + MARGIN - row, next / Self::SIDE);
                    let lanes = if N == STROKE { row / WIDTH } else { row };
                    open.entry(key).or_insert([Lanes::ZERO; N])[lanes].0[next % WIDTH] = p;
                    reach |= 1 << (next / WIDTH / region(blocks));
                    this.entries += 1;
                }
            }
            this.reach.push(reach);
            let read = if block + 1 < blocks { (block + 1) * WIDTH + MARGIN } else { usize::MAX };
            while let Some(whole) =
                open.first_entry().filter(|first| first.key().0 + Self::SIDE <= read)
            {
                let ((from, to), piece) = whole.remove_entry();
                let piece = distinct.insert_full(piece.map(|lanes| lanes.0.map(f64::to_bits))).0;
                this.places.push(Place { from: from as u32, to: to as u32, piece: piece as u32 });
            }
            // Lanes take as much memory as two entries of a row.
            if distinct.len() > MANY && this.entries < 2 * N * distinct.len() {
                return None;
            }
        }
        let piece = |bits: [[u64; WIDTH]; N]| bits.map(|lanes| Lanes(lanes.map(f64::from_bits)));
        this.distinct = distinct.into_iter().map(piece).collect();
        this.find_ranges();
        Some(this)
    }

    fn find_ranges(&mut self) {
        let before =
            |from| self.places.partition_point(|place| (place.from as usize) < from) as u32;
        let firsts = (MARGIN..).step_by(WIDTH).take(self.reach.len());
        self.ranges =
            firsts.map(|from| before(from + 1 - Self::SIDE)..before(from + WIDTH)).collect();
    }

    /// About how long the product with a belief on every state takes.
    #[inline(always)]
    pub fn cycles(&self) -> usize {
        self.places.len() * Self::CYCLES + 3 * self.diagonal.len()
    }

    /// Whether they beat the model's rows for this belief. Pieces that are nearly empty lead all
    /// over the states, so they pay only for a belief on many.
    #[inline(always)]
    pub fn suit<S: Simd>(&self, simd: S, belief: &Vector) -> bool {
        let blocks = self.reach.len();
        if blocks <= 16 || self.entries >= 2 * self.places.len() {
            return true;
        }
        let mut states = 0;
        for lanes in &belief.lanes {
            states += lanes.load(simd).simd_ne(0.0).to_bitmask().count_ones() as usize;
        }
        // In cycles, times `blocks`: a row takes 8, each of its entries 12, and a block's scan 4.
        states * (8 * blocks + 3 * self.entries)
            > belief.lanes.len() * self.cycles() + 4 * blocks * blocks
    }

    /// The places of the pieces that have a row in these blocks, and the regions that they reach.
    #[inline(always)]
    pub fn leaving(&self, blocks: Range<usize>) -> (Range<usize>, u64) {
        let places =
            self.ranges[blocks.start].start as usize..self.ranges[blocks.end - 1].end as usize;
        (places, self.reach[blocks].iter().fold(0, |all, reach| all | reach))
    }
}

impl Tiles {
    /// Fills [`diagonal`](Self::diagonal) if its tiles mostly repeat, as when a robot turns on the
    /// spot. They can then stay in registers.
    pub fn lift_diagonal(&mut self) {
        let is_on_it = |place: &Place| place.from as usize == MARGIN + place.to as usize * WIDTH;
        let mut diagonal = vec![self.distinct.len() as u32; self.reach.len()];
        let mut found = 0;
        for place in self.places.iter().filter(|place| is_on_it(place)) {
            (diagonal[place.to as usize], found) = (place.piece, found + 1);
        }
        let stretches = diagonal.chunk_by(|a, b| a == b).count();
        if 4 * stretches <= found && 2 * found > diagonal.len() {
            self.distinct.push(Tile::default());
            self.places.retain(|place| !is_on_it(place));
            self.diagonal = diagonal;
            self.find_ranges();
        }
    }
}
