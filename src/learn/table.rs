//! The finite MDP that the anchors form, and its fixed point `θ* = ℘HQ(θ*)`, equation (9).

use fearless_simd::{f64x4, prelude::*};
use rayon::prelude::*;

use super::fixed_point::Search;
use crate::base::text::grouped;
use crate::features::Features;
use crate::mdp::lanes::{Lanes, WIDTH, vectorised};
use crate::mdp::successors::{Outcome, Successors};
use crate::mdp::{Mdp, Vector};
use crate::{Error, Monitor, Result};

/// A table is refused once it has more [`Quad`]s than this, which is 4 GiB of them.
const MOST_QUADS: usize = 1 << 26;

/// The features of a successor, four at a time. The first four fill one cache line.
#[derive(Default)]
#[repr(align(64))]
pub struct Quad {
    weights: [f64; 4],
    /// Where each anchor's row of `θ` begins.
    rows: [u32; 4],
    rest: Box<[Quad]>,
}

impl Outcome for Quad {}

impl Quad {
    fn new(features: &Vector, stride: usize) -> Self {
        let mut entries = features.iter().peekable();
        let mut quads = std::iter::from_fn(|| {
            entries.peek()?;
            let mut quad = Self::default();
            for (k, (anchor, weight)) in entries.by_ref().take(4).enumerate() {
                (quad.rows[k], quad.weights[k]) = ((anchor * stride) as u32, weight);
            }
            Some(quad)
        });
        let first = quads.next().unwrap_or_default();
        Self { rest: quads.collect(), ..first }
    }

    #[inline(always)]
    fn values<S: Simd>(&self, simd: S, theta: &[Lanes], lane: usize) -> f64x4<S> {
        let ([a, b, c, d], w) = (self.rows, &self.weights);
        let row = |first: u32| &theta[first as usize + lane];
        row(a).load(simd).mul_add_precise(w[0], row(b).load(simd) * w[1])
            + row(c).load(simd).mul_add_precise(w[2], row(d).load(simd) * w[3])
    }
}

/// For each anchor and action: the reward, and the successors' probabilities and features.
///
/// Here `θ` is held with the actions innermost, and each anchor's row padded to whole lanes.
pub struct Table {
    pub successors: Successors<Quad>,
    pub actions: usize,
    pub discount: f64,
    /// For a maximum over actions: 0, and −∞ in the padding. For a mean: the probabilities.
    mask: Vec<Lanes>,
    averages: bool,
}

impl Table {
    /// A successor is worth its best action or, given a `policy`, the mean under that.
    pub fn new(
        mdp: &dyn Mdp,
        features: &dyn Features,
        policy: Option<&[f64]>,
        monitor: &dyn Monitor,
    ) -> Result<Self> {
        let (anchors, actions) = (features.anchors(), mdp.actions());
        let stride = actions.div_ceil(WIDTH);
        let quads = std::sync::atomic::AtomicUsize::new(0);
        let tabulate = |anchors: &[Vector]| {
            let (mut simulator, mut evaluate) = (mdp.simulator(), features.evaluator());
            let (mut part, mut values) = (Successors::default(), Vector::default());
            for anchor in anchors {
                monitor.proceed()?;
                let mut added = 0;
                for action in 0..actions {
                    simulator.successors(anchor, action, &mut |probability, next| {
                        evaluate(next, &mut values);
                        let quad = Quad::new(&values, stride);
                        added += 1 + quad.rest.len();
                        part.push(probability, quad);
                    });
                    part.close(simulator.reward(anchor, action), Quad::default);
                }
                if quads.fetch_add(added, std::sync::atomic::Ordering::Relaxed) > MOST_QUADS {
                    let most = grouped(4 * MOST_QUADS as u64);
                    let cause =
                        format!("the anchors' successors have over {most} non-zero features");
                    return Err(Error::input(format!(
                        "{cause}: use fewer --anchors, or other --features"
                    )));
                }
            }
            Ok(part)
        };
        let share = anchors.len().div_ceil(8 * rayon::current_num_threads()).max(16);
        let parts: Vec<_> = anchors.par_chunks(share).map(tabulate).collect::<Result<_>>()?;
        let mut successors = Successors::default();
        parts.into_iter().for_each(|part| successors.append(part));
        let padding = if policy.is_some() { 0.0 } else { f64::NEG_INFINITY };
        let mut mask = vec![Lanes::splat(padding); stride];
        (0..actions)
            .for_each(|a| mask[a / WIDTH].0[a % WIDTH] = policy.map_or(0.0, |policy| policy[a]));
        Ok(Self { successors, actions, discount: mdp.discount(), mask, averages: policy.is_some() })
    }

    /// The number of components of `θ`.
    pub fn size(&self) -> usize {
        self.successors.rows()
    }

    /// The lanes in an anchor's row of `θ`.
    #[inline(always)]
    pub fn stride(&self) -> usize {
        self.mask.len()
    }

    /// Lays out a flat `θ` in rows.
    pub fn pad(&self, flat: &[f64], theta: &mut Vec<Lanes>) {
        let lanes =
            |chunk: &[f64]| Lanes(std::array::from_fn(|k| chunk.get(k).copied().unwrap_or(0.0)));
        theta.clear();
        theta.extend(flat.chunks(self.actions).flat_map(|row| row.chunks(WIDTH).map(lanes)));
    }

    /// The inverse of [`pad`](Self::pad).
    pub fn flatten(&self, theta: &[Lanes], flat: &mut [f64]) {
        for (flat, row) in flat.chunks_mut(self.actions).zip(theta.chunks(self.stride())) {
            flat.iter_mut().enumerate().for_each(|(a, x)| *x = row[a / WIDTH].0[a % WIDTH]);
        }
    }

    /// `max_u Q_θ(y, u)`, or the mean, at the successor `y` with these features.
    #[inline(always)]
    pub fn worth<S: Simd>(&self, simd: S, features: &Quad, theta: &[Lanes]) -> f64 {
        let mut worth = f64x4::splat(simd, if self.averages { 0.0 } else { f64::NEG_INFINITY });
        for (lane, mask) in self.mask.iter().enumerate() {
            let mut values = features.values(simd, theta, lane);
            for quad in &features.rest {
                values += quad.values(simd, theta, lane);
            }
            let mask = mask.load(simd);
            worth = if self.averages { worth + values * mask } else { worth.max(values + mask) };
        }
        if self.averages { worth.reduce_sum() } else { worth.reduce_max() }
    }

    /// `℘HQ(θ)`, flat.
    pub fn backup(&self, theta: &[Lanes], backed_up: &mut [f64]) {
        vectorised!(simd => for (row, value) in backed_up.iter_mut().enumerate() {
            let (reward, successors) = self.successors.row(row);
            let mut future = 0.0;
            for (probability, features) in successors {
                future += probability * self.worth(simd, features, theta);
            }
            *value = reward + self.discount * future;
        });
    }

    /// `θ*`, iterated from `start`. `None` if features that expand keep it from settling.
    pub fn fixed_point(
        &self,
        start: Vec<f64>,
        accuracy: f64,
        monitor: &dyn Monitor,
    ) -> Result<Option<Vec<f64>>> {
        // The error is at most the residual over 1 − γ, and rounding keeps a residual near 1e-15.
        let tolerance = (accuracy * (1.0 - self.discount)).max(2e-14);
        let iterations = 200 + (60.0 / (1.0 - self.discount)) as usize;
        let mut theta = Vec::new();
        Search { tolerance, iterations, monitor }.run(start, |flat, backed_up| {
            self.pad(flat, &mut theta);
            self.backup(&theta, backed_up);
        })
    }
}
