//! The parameters `θ`, laid out for products with features.

use fearless_simd::{f64x4, prelude::*};

use crate::mdp::Vector;
use crate::mdp::lanes::{Lanes, WIDTH, vectorised};

/// One number for each anchor and action.
#[derive(Clone, Debug)]
pub struct Weights {
    actions: usize,
    /// By block of anchors, then by action.
    pub lanes: Vec<Lanes>,
}

impl Weights {
    /// From numbers by anchor, then by action.
    pub fn new(flat: &[f64], actions: usize) -> Self {
        let mut lanes = vec![Lanes::ZERO; (flat.len() / actions).div_ceil(WIDTH) * actions];
        for (anchor, row) in flat.chunks(actions).enumerate() {
            for (lanes, &x) in lanes[anchor / WIDTH * actions..].iter_mut().zip(row) {
                lanes.0[anchor % WIDTH] = x;
            }
        }
        Self { actions, lanes }
    }

    /// The inverse of [`new`](Self::new).
    pub fn flatten(&self, flat: &mut [f64]) {
        for (anchor, row) in flat.chunks_mut(self.actions).enumerate() {
            for (x, lanes) in row.iter_mut().zip(&self.lanes[anchor / WIDTH * self.actions..]) {
                *x = lanes.0[anchor % WIDTH];
            }
        }
    }

    /// Where a block of anchors and an action lie in [`lanes`](Self::lanes).
    #[inline(always)]
    pub fn place(&self, block: usize, action: usize) -> usize {
        block * self.actions + action
    }

    /// `Q_θ(x, a)`, given the features of `x`.
    #[inline(always)]
    pub fn value<S: Simd>(&self, simd: S, features: &Vector, action: usize) -> f64 {
        let mut value = [0.0];
        self.values_from(simd, features, action, &mut value);
        value[0]
    }

    /// `Q_θ(x, ·)`, given the features of `x`.
    pub fn values(&self, features: &Vector, values: &mut [f64]) {
        vectorised!(simd => self.values_with(simd, features, values));
    }

    #[inline(always)]
    pub fn values_with<S: Simd>(&self, simd: S, features: &Vector, values: &mut [f64]) {
        let (mut first, mut left) = (0, values);
        // The sums for several actions stay in registers, and share each load of the features.
        macro_rules! take {
            ($n:literal) => {{
                let (now, later) =
                    left.split_first_chunk_mut::<$n>().expect("the length was matched");
                self.values_from(simd, features, first, now);
                (first, left) = (first + $n, later);
            }};
        }
        loop {
            match left.len() {
                0 => return,
                1 => take!(1),
                2 => take!(2),
                3 => take!(3),
                4 => take!(4),
                5 => take!(5),
                _ => take!(6),
            }
        }
    }

    #[inline(always)]
    fn values_from<S: Simd, const N: usize>(
        &self,
        simd: S,
        features: &Vector,
        first: usize,
        values: &mut [f64; N],
    ) {
        let mut sums = [f64x4::splat(simd, 0.0); N];
        for (block, features) in features.loaded(simd) {
            let row = &self.lanes[self.place(block, first)..][..N];
            for k in 0..N {
                sums[k] += features * row[k].load(simd);
            }
        }
        for k in 0..N {
            values[k] = sums[k].reduce_sum();
        }
    }
}
