//! The parameters `θ`, laid out for products with features.

use fearless_simd::{f64x4, prelude::*};

use crate::mdp::Vector;
use crate::mdp::lanes::{Lanes, WIDTH, vectorised};

/// One number for each anchor and action.
#[derive(Clone, Debug)]
pub struct Weights {
    actions: usize,
    blocks: usize,
    /// By action, then by block of anchors.
    pub lanes: Vec<Lanes>,
}

impl Weights {
    /// From numbers by anchor, then by action.
    pub fn new(flat: &[f64], actions: usize) -> Self {
        let blocks = (flat.len() / actions).div_ceil(WIDTH);
        let mut lanes = vec![Lanes::ZERO; blocks * actions];
        for (anchor, row) in flat.chunks(actions).enumerate() {
            for (action, &x) in row.iter().enumerate() {
                lanes[action * blocks + anchor / WIDTH].0[anchor % WIDTH] = x;
            }
        }
        Self { actions, blocks, lanes }
    }

    /// The inverse of [`new`](Self::new).
    pub fn flatten(&self, flat: &mut [f64]) {
        for (anchor, row) in flat.chunks_mut(self.actions).enumerate() {
            for (action, x) in row.iter_mut().enumerate() {
                *x = self.lanes[self.place(anchor / WIDTH, action)].0[anchor % WIDTH];
            }
        }
    }

    /// Where a block of anchors and an action lie in [`lanes`](Self::lanes).
    #[inline(always)]
    pub fn place(&self, block: usize, action: usize) -> usize {
        action * self.blocks + block
    }

    /// `Q_θ(x, a)`, given the features of `x`.
    #[inline(always)]
    pub fn value<S: Simd>(&self, simd: S, features: &Vector, action: usize) -> f64 {
        if let ([block], [lanes]) = (&features.blocks[..], &features.lanes[..]) {
            return (lanes.load(simd) * self.lanes[self.place(*block as usize, action)].load(simd))
                .reduce_sum();
        }
        features.dot_with(simd, 0, &self.lanes[self.place(0, action)..])
    }

    /// `Q_θ(x, ·)`, given the features of `x`.
    pub fn values(&self, features: &Vector, values: &mut [f64]) {
        vectorised!(simd => self.values_with(simd, features, values));
    }

    #[inline(always)]
    pub fn values_with<S: Simd>(&self, simd: S, features: &Vector, values: &mut [f64]) {
        if features.blocks.len() == 1 {
            for (action, value) in values.iter_mut().enumerate() {
                *value = self.value(simd, features, action);
            }
            return;
        }
        // The sums for several actions stay in registers, and share each load of the features.
        let mut first = 0;
        while first < values.len() {
            first += match values.len() - first {
                1 => self.some_values::<S, 1>(simd, features, first, values),
                2 => self.some_values::<S, 2>(simd, features, first, values),
                3 | 6 => self.some_values::<S, 3>(simd, features, first, values),
                4 | 7 | 8 => self.some_values::<S, 4>(simd, features, first, values),
                _ => self.some_values::<S, 5>(simd, features, first, values),
            };
        }
    }

    /// Writes the values of `N` actions from the `first`, and returns `N`.
    #[inline(always)]
    fn some_values<S: Simd, const N: usize>(
        &self,
        simd: S,
        features: &Vector,
        first: usize,
        values: &mut [f64],
    ) -> usize {
        let mut sums = [f64x4::splat(simd, 0.0); N];
        for (block, run) in features.runs() {
            let mut rows = [run; N];
            for (row, action) in rows.iter_mut().zip(first..) {
                *row = &self.lanes[self.place(block, action)..][..run.len()];
            }
            for (at, features) in run.iter().enumerate() {
                for (sum, row) in sums.iter_mut().zip(rows) {
                    *sum = features.load(simd).mul_add_precise(row[at].load(simd), *sum);
                }
            }
        }
        for (value, sum) in values[first..].iter_mut().zip(sums) {
            *value = sum.reduce_sum();
        }
        N
    }
}
