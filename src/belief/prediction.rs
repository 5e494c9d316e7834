//! The filter's first half: `b · P_a`, in time that follows the non-zero entries.

use fearless_simd::{f64x4, prelude::*};

use super::tiles::Tiles;
use crate::Rng;
use crate::mdp::Vector;
use crate::mdp::lanes::{Lanes, WIDTH};
use crate::model::Pomdp;

/// The law of the next state before anything is observed.
#[derive(Clone)]
pub struct Prediction {
    /// Dense, and all zero between calls.
    sums: Vec<Lanes>,
    /// One bit for each block of `sums` that was added to.
    touched: Vec<u64>,
    /// The result is the first `length` of these.
    blocks: Vec<u32>,
    lanes: Vec<Lanes>,
    length: usize,
    total: Lanes,
}

impl Prediction {
    pub fn new(states: usize) -> Self {
        let blocks = states.div_ceil(WIDTH);
        Self {
            sums: vec![Lanes::ZERO; blocks],
            touched: vec![0; blocks.div_ceil(64)],
            blocks: vec![0; blocks],
            lanes: vec![Lanes::ZERO; blocks],
            length: 0,
            total: Lanes::ZERO,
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
        let (sums, touched) = (&mut self.sums[..], &mut self.touched[..]);
        let (mut first, mut last) = (usize::MAX, 0);
        if let Some(tiles) = tiles {
            for (&block, Lanes(b)) in belief.blocks.iter().zip(&belief.lanes) {
                let b = [
                    f64x4::splat(simd, b[0]),
                    f64x4::splat(simd, b[1]),
                    f64x4::splat(simd, b[2]),
                    f64x4::splat(simd, b[3]),
                ];
                let (targets, tiles) = tiles.leaving(action, block as usize);
                for (&target, [p, q, r, s]) in targets.iter().zip(tiles) {
                    let target = target as usize;
                    let flow = (p.load(simd) * b[0] + q.load(simd) * b[1])
                        + (r.load(simd) * b[2] + s.load(simd) * b[3]);
                    sums[target].increase(flow);
                    touched[target / 64] |= 1 << (target % 64);
                    (first, last) = (first.min(target), last.max(target));
                }
            }
        } else {
            for (state, mass) in belief.iter() {
                for (next, p) in model.transition(action, state).iter() {
                    let target = next / WIDTH;
                    sums[target].0[next % WIDTH] += mass * p;
                    touched[target / 64] |= 1 << (target % 64);
                    (first, last) = (first.min(target), last.max(target));
                }
            }
        }
        let (blocks, lanes) = (&mut self.blocks[..sums.len()], &mut self.lanes[..sums.len()]);
        let zero = f64x4::splat(simd, 0.0);
        let (mut length, mut total) = (0, zero);
        for (word, bits) in touched.iter_mut().enumerate().take(last / 64 + 1).skip(first / 64) {
            while *bits != 0 {
                let block = word * 64 + bits.trailing_zeros() as usize;
                let sum = sums[block].load(simd);
                sums[block].store(zero);
                blocks[length] = block as u32;
                lanes[length].store(sum);
                total += sum;
                length += 1;
                *bits &= *bits - 1;
            }
        }
        self.length = length;
        self.total.store(total);
    }

    /// The blocks that may hold mass, in increasing order, and their entries.
    #[inline(always)]
    pub fn parts(&self) -> (&[u32], &[Lanes]) {
        (&self.blocks[..self.length], &self.lanes[..self.length])
    }

    pub fn by_block(&self) -> impl Iterator<Item = (u32, Lanes)> + '_ {
        self.blocks[..self.length].iter().copied().zip(self.lanes.iter().copied())
    }

    /// Draws a state: its lane first, then its block, so that the scan is a quarter as long.
    #[inline(always)]
    pub fn draw(&self, rng: &mut Rng) -> usize {
        let total = self.total.0;
        let below = [0.0, total[0], total[0] + total[1], total[0] + total[1] + total[2]];
        let drawn = rng.uniform() * (below[3] + total[3]);
        let lane = below[1..].iter().map(|&b| usize::from(b <= drawn)).sum::<usize>() % WIDTH;
        let mut left = drawn - below[lane];
        for (block, lanes) in self.blocks.iter().zip(&self.lanes[..self.length]) {
            left -= lanes.0[lane];
            if left < 0.0 {
                return *block as usize * WIDTH + lane;
            }
        }
        self.last_possible()
    }

    /// Where a draw falls when rounding carries it past the end.
    #[cold]
    fn last_possible(&self) -> usize {
        let states =
            self.by_block().flat_map(|(block, lanes)| (block as usize * WIDTH..).zip(lanes.0));
        states.filter(|&(_, mass)| mass > 0.0).last().map_or(0, |(state, _)| state)
    }
}
