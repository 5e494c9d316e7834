//! The filter's first half: `b · P_a`, in time that follows the non-zero entries.

use std::ops::Range;

use fearless_simd::{f64x4, prelude::*};

use super::tiles::{Place, Tiles};
use crate::Rng;
use crate::mdp::Vector;
use crate::mdp::lanes::{Lanes, WIDTH};
use crate::model::Pomdp;

/// The law of the next state before anything is observed.
#[derive(Clone)]
pub struct Prediction {
    /// Dense. Whoever uses a prediction sets it back to zero.
    pub masses: Vec<Lanes>,
    /// The blocks outside these increasing ranges are zero.
    pub spans: Vec<Range<usize>>,
    /// Without tiles, one bit for each block that was added to.
    touched: Vec<u64>,
}

impl Prediction {
    pub fn new(states: usize) -> Self {
        let blocks = states.div_ceil(WIDTH);
        Self {
            masses: vec![Lanes::ZERO; blocks],
            spans: Vec::new(),
            touched: vec![0; blocks.div_ceil(64)],
        }
    }

    #[inline(always)]
    pub fn make<S: Simd>(
        &mut self,
        simd: S,
        model: &Pomdp,
        tiles: Option<&Tiles>,
        belief: &Vector,
        action: usize,
    ) {
        self.spans.clear();
        let Some(tiles) = tiles else { return self.make_from_rows(model, belief, action) };
        let (masses, distinct, mut reached) = (&mut self.masses[..], &tiles.tiles[..], 0);
        for (first, run) in belief.runs() {
            let (places, reach) = tiles.leaving(action, first..first + run.len());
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
        self.note(reached, 0, tiles.region());
    }

    fn make_from_rows(&mut self, model: &Pomdp, belief: &Vector, action: usize) {
        let (mut first, mut last) = (usize::MAX, 0);
        for (state, mass) in belief.iter() {
            for (next, p) in model.transition(action, state).iter() {
                let block = next / WIDTH;
                self.masses[block].0[next % WIDTH] += mass * p;
                self.touched[block / 64] |= 1 << (block % 64);
                (first, last) = (first.min(block), last.max(block));
            }
        }
        for word in first / 64..last / 64 + 1 {
            let bits = std::mem::take(&mut self.touched[word]);
            self.note(bits, word * 64, 1);
        }
    }

    /// Adds a span for each run of set bits, where a bit stands for `size` blocks from `origin`.
    #[inline(always)]
    fn note(&mut self, mut bits: u64, origin: usize, size: usize) {
        while bits != 0 {
            let carried = bits.wrapping_add(bits & bits.wrapping_neg());
            let (first, end) = (bits.trailing_zeros() as usize, carried.trailing_zeros() as usize);
            self.spans.push(origin + first * size..(origin + end * size).min(self.masses.len()));
            bits &= carried;
        }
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
