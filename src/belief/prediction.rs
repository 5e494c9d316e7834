//! The filter's first half: `b · P_a`, in time that follows the non-zero entries.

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
    pub fn make(&mut self, model: &Pomdp, tiles: Option<&Tiles>, belief: &Vector, action: usize) {
        let (sums, touched) = (&mut self.sums[..], &mut self.touched[..]);
        let (mut first, mut last) = (u32::MAX, 0);
        if let Some(tiles) = tiles {
            for (block, Lanes(b)) in belief.by_block() {
                let (targets, tiles) = tiles.leaving(action, block);
                for (&target, rows) in targets.iter().zip(tiles) {
                    sums[target as usize] +=
                        (rows[0] * b[0] + rows[1] * b[1]) + (rows[2] * b[2] + rows[3] * b[3]);
                    touched[target as usize / 64] |= 1 << (target % 64);
                }
                (first, last) = (first.min(targets[0]), last.max(targets[targets.len() - 1]));
            }
        } else {
            for (state, mass) in belief.iter() {
                for (next, p) in model.transition(action, state).iter() {
                    let target = next / WIDTH;
                    sums[target].0[next % WIDTH] += mass * p;
                    touched[target / 64] |= 1 << (target % 64);
                    (first, last) = (first.min(target as u32), last.max(target as u32));
                }
            }
        }
        let (blocks, lanes) = (&mut self.blocks[..], &mut self.lanes[..]);
        let (mut length, mut total) = (0, Lanes::ZERO);
        for word in first / 64..last / 64 + 1 {
            let mut bits = std::mem::take(&mut touched[word as usize]);
            while bits != 0 {
                let block = word * 64 + bits.trailing_zeros();
                let sum = std::mem::take(&mut sums[block as usize]);
                (blocks[length], lanes[length]) = (block, sum);
                total += sum;
                length += 1;
                bits &= bits - 1;
            }
        }
        (self.length, self.total) = (length, total);
    }

    /// The blocks that may hold mass, in increasing order.
    #[inline(always)]
    pub fn by_block(&self) -> impl ExactSizeIterator<Item = (u32, Lanes)> + '_ {
        self.blocks[..self.length].iter().copied().zip(self.lanes[..self.length].iter().copied())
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
