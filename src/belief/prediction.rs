//! The filter's first half: `b · P_a`, in time that follows the non-zero entries.

use std::ops::Range;
use std::sync::OnceLock;

use fearless_simd::{f64x4, prelude::*};

use super::moves::{Moves, PANEL, Place, Tile, Tiles, region};
use crate::Rng;
use crate::mdp::Vector;
use crate::mdp::lanes::{Lanes, WIDTH, ones};
use crate::model::Pomdp;

/// The law of the next state before anything is observed.
#[derive(Clone)]
pub struct Prediction {
    /// Dense. Whoever uses a prediction sets it back to zero.
    pub masses: Vec<Lanes>,
    /// The blocks outside these increasing ranges are zero.
    pub spans: Vec<Range<usize>>,
    /// While rows are added up: one bit for each block that was added to, and for each such word.
    touched: Vec<u64>,
    touched_words: Vec<u64>,
}

impl Prediction {
    pub fn new(states: usize) -> Self {
        let blocks = states.div_ceil(WIDTH);
        Self {
            masses: vec![Lanes::ZERO; blocks],
            spans: Vec::new(),
            touched: vec![0; blocks.div_ceil(64)],
            touched_words: vec![0; blocks.div_ceil(64 * 64)],
        }
    }

    /// `moves` are those of `action`, which are laid out when they are first needed.
    #[inline(always)]
    pub fn make<S: Simd>(
        &mut self,
        simd: S,
        model: &Pomdp,
        moves: &OnceLock<Moves>,
        belief: &Vector,
        action: usize,
    ) {
        self.spans.clear();
        // Tiles lead to whole regions, which are too much to scan for a belief on a few states.
        let few = region(self.masses.len()) > 16 * belief.blocks.len();
        match if few { &Moves::Rows } else { moves.get_or_init(|| Moves::new(model, action)) } {
            Moves::Tiles(tiles)
                if !tiles.scattered || 5 * belief.blocks.len() > 3 * self.masses.len() =>
            {
                self.by_tiles(simd, tiles, belief);
            }
            Moves::Tiles(_) | Moves::Rows => self.by_rows(simd, model, belief, action),
            Moves::Panels(panels) => self.by_panels(simd, panels, belief),
        }
    }

    #[inline(always)]
    fn by_rows<S: Simd>(&mut self, simd: S, model: &Pomdp, belief: &Vector, action: usize) {
        let (masses, touched) = (&mut self.masses[..], &mut self.touched[..]);
        let words = &mut self.touched_words[..];
        for (block, lanes) in belief.view().by_block() {
            for lane in ones(lanes.load(simd).simd_ne(0.0).to_bitmask()).map(|lane| lane % WIDTH) {
                let row = model.transition(action, block * WIDTH + lane);
                for (&next, p) in row.columns.iter().zip(row.probabilities) {
                    let (next, to) = (next as usize, next as usize / WIDTH);
                    masses[to].0[next % WIDTH] += lanes.0[lane] * p;
                    touched[to / 64] |= 1 << (to % 64);
                    words[to / 4096] |= 1 << (to / 64 % 64);
                }
            }
        }
        for (first, bits) in (0..).step_by(64).zip(words) {
            for word in ones(std::mem::take(bits)).map(|word| first + word) {
                for run in runs(std::mem::take(&mut touched[word])) {
                    self.spans.push(word * 64 + run.start..word * 64 + run.end);
                }
            }
        }
    }

    #[inline(always)]
    fn by_tiles<S: Simd>(&mut self, simd: S, tiles: &Tiles, belief: &Vector) {
        let (masses, distinct, mut reached) = (&mut self.masses[..], &tiles.distinct[..], 0u64);
        for (first, run) in belief.view().runs() {
            let (places, reach) = tiles.leaving(first..first + run.len());
            reached |= reach;
            for &Place { from, to, tile } in places {
                let rows = &distinct[tile as usize];
                let (Lanes(weights), mass) =
                    (&run[from as usize - first], &mut masses[to as usize]);
                let mut flow = rows[0].load(simd) * weights[0];
                for lane in 1..WIDTH {
                    flow = rows[lane].load(simd).mul_add_precise(weights[lane], flow);
                }
                mass.increase(flow);
            }
        }
        let region = region(masses.len());
        for run in runs(reached) {
            self.spans.push(run.start * region..(run.end * region).min(masses.len()));
        }
    }

    #[inline(always)]
    fn by_panels<S: Simd>(&mut self, simd: S, panels: &[[Tile; PANEL]], belief: &Vector) {
        let blocks = self.masses.len();
        for (masses, panel) in self.masses.chunks_mut(PANEL).zip(panels.chunks(blocks)) {
            // Two sums for each block, since one would wait for each addition to finish.
            let mut sums = [[f64x4::splat(simd, 0.0); 2]; PANEL];
            for (block, Lanes(weights)) in belief.view().by_block() {
                for (sums, rows) in sums.iter_mut().zip(&panel[block]) {
                    for lane in 0..WIDTH {
                        sums[lane % 2] =
                            rows[lane].load(simd).mul_add_precise(weights[lane], sums[lane % 2]);
                    }
                }
            }
            for (mass, [even, odd]) in masses.iter_mut().zip(sums) {
                mass.store(even + odd);
            }
        }
        self.spans.push(0..blocks);
    }

    /// Draws a state: its lane first, then its block, so that the scan is a quarter as long.
    #[inline(always)]
    pub fn draw<S: Simd>(&self, simd: S, rng: &mut Rng) -> usize {
        let mut total = f64x4::splat(simd, 0.0);
        for span in &self.spans {
            for mass in &self.masses[span.clone()] {
                total += mass.load(simd);
            }
        }
        let below = [0.0, total[0], total[0] + total[1], total[0] + total[1] + total[2]];
        let drawn = rng.uniform() * (below[3] + total[3]);
        let lane = below[1..].iter().map(|&b| usize::from(b <= drawn)).sum::<usize>() % WIDTH;
        let mut left = drawn - below[lane];
        for span in &self.spans {
            for (block, mass) in span.clone().zip(&self.masses[span.clone()]) {
                left -= mass.0[lane];
                if left < 0.0 {
                    return block * WIDTH + lane;
                }
            }
        }
        self.last_possible()
    }

    /// Where a draw falls when rounding carries it past the end.
    #[cold]
    fn last_possible(&self) -> usize {
        (0..self.masses.len() * WIDTH)
            .rfind(|state| self.masses[state / WIDTH].0[state % WIDTH] > 0.0)
            .unwrap_or(0)
    }
}

/// The runs of set bits, in increasing order.
#[inline(always)]
fn runs(mut bits: u64) -> impl Iterator<Item = Range<usize>> {
    std::iter::from_fn(move || {
        // Adding its lowest bit to a run of ones carries to the run's end.
        let carried = bits.wrapping_add(bits & bits.wrapping_neg());
        let run = bits.trailing_zeros() as usize..carried.trailing_zeros() as usize;
        let found = bits != 0;
        bits &= carried;
        found.then_some(run)
    })
}
