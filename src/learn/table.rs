//! The finite MDP that the anchors form, and its fixed point `θ* = ℘HQ(θ*)`, equation (9).

use std::array::from_fn;

use fearless_simd::{f64x4, prelude::*};
use rayon::prelude::*;

use super::fixed_point::Search;
use super::thinned::Thinned;
use crate::base::text::grouped;
use crate::features::Features;
use crate::mdp::lanes::{Lanes, WIDTH};
use crate::mdp::successors::{Outcome, Successors};
use crate::mdp::{Mdp, Simulator, Vector};
use crate::{Error, Monitor, Result};

/// A table is refused once it has more [`Quad`]s than this, which is 4 GiB of them.
const MOST_QUADS: usize = 1 << 26;

/// A thread tabulates this many anchors at a time.
const SHARE: usize = 16;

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
    /// `entries` is working memory.
    fn new(features: &Vector, stride: usize, entries: &mut Vec<(u32, f64)>) -> Self {
        // Which entries are zero cannot be predicted, so they are overwritten and not skipped.
        entries.resize(WIDTH * features.blocks.len(), (0, 0.0));
        let mut kept = 0;
        for (block, lanes) in features.by_block() {
            for (anchor, weight) in (block * WIDTH..).zip(lanes.0) {
                entries[kept] = ((anchor * stride) as u32, weight);
                kept += usize::from(weight != 0.0);
            }
        }
        let mut quads = entries[..kept].chunks(4).map(|four| {
            let entry = |k: usize| four.get(k).copied().unwrap_or_default();
            let (rows, weights) = (from_fn(|k| entry(k).0), from_fn(|k| entry(k).1));
            Self { rows, weights, rest: Box::default() }
        });
        let first = quads.next().unwrap_or_default();
        if kept > 4 { Self { rest: quads.collect(), ..first } } else { first }
    }

    #[inline(always)]
    fn values<S: Simd>(&self, simd: S, theta: &[Lanes], stride: usize, lane: usize) -> f64x4<S> {
        let ([a, b, c, d], w) = (self.rows, &self.weights);
        let row = |first: u32| &theta[first as usize..first as usize + stride][lane];
        row(a).load(simd).mul_add_precise(w[0], row(b).load(simd) * w[1])
            + row(c).load(simd).mul_add_precise(w[2], row(d).load(simd) * w[3])
    }
}

/// What the loops over a table depend on.
#[derive(Clone, Copy, PartialEq)]
pub struct Form {
    /// The lanes in an anchor's row of `θ`.
    pub stride: usize,
    /// Whether a successor is worth a mean over the actions, and not their maximum.
    pub averages: bool,
    /// Whether some successor has more than four features.
    pub long: bool,
}

/// As [`vectorised`], with `$form` for the table's [`Form`]. In the commonest cases that is a
/// constant, which compiles the loop without its tests.
macro_rules! formed {
    ($table:expr, $simd:pat, $form:pat => $work:expr) => {{
        use $crate::{learn::table::Form, mdp::lanes::vectorised};
        const NARROW: Form = Form { stride: 1, averages: false, long: false };
        const WIDE: Form = Form { stride: 2, ..NARROW };
        match $table.form {
            form if form == NARROW => vectorised!($simd => { let $form = NARROW; $work }),
            form if form == WIDE => vectorised!($simd => { let $form = WIDE; $work }),
            form => vectorised!($simd => { let $form = form; $work }),
        }
    }};
}
pub(super) use formed;

/// For each anchor and action: the reward, and the successors' probabilities and features.
///
/// Here `θ` is held with the actions innermost, and each anchor's row padded to whole lanes.
pub struct Table {
    pub successors: Successors<Quad>,
    pub actions: usize,
    pub discount: f64,
    /// For a maximum over actions: 0, and −∞ in the padding. For a mean: the probabilities.
    mask: Vec<Lanes>,
    pub form: Form,
}

impl Table {
    /// A successor is worth its best action or, given a `policy`, the mean under that.
    pub fn new(
        mdp: &dyn Mdp,
        features: &dyn Features,
        policy: Option<&[f64]>,
        monitor: &dyn Monitor,
    ) -> Result<Self> {
        Self::of(mdp, &|| mdp.simulator(), features, policy, monitor)
    }

    /// A table in which rare successors are pooled.
    pub fn rough(mdp: &dyn Mdp, features: &dyn Features, monitor: &dyn Monitor) -> Result<Self> {
        Self::of(mdp, &|| Box::new(Thinned::new(mdp.simulator())), features, None, monitor)
    }

    fn of<'a>(
        mdp: &dyn Mdp,
        simulator: &(dyn Fn() -> Box<dyn Simulator + 'a> + Sync),
        features: &dyn Features,
        policy: Option<&[f64]>,
        monitor: &dyn Monitor,
    ) -> Result<Self> {
        let (anchors, actions) = (features.anchors(), mdp.actions());
        let stride = actions.div_ceil(WIDTH);
        let quads = std::sync::atomic::AtomicUsize::new(0);
        let tabulate = |anchors: &[Vector]| {
            let (mut simulator, mut evaluate) = (simulator(), features.evaluator());
            let (mut part, mut values) = (Successors::default(), Vector::default());
            let mut entries = Vec::new();
            for anchor in anchors {
                monitor.proceed()?;
                let mut added = 0;
                for action in 0..actions {
                    simulator.successors(anchor, action, &mut |probability, next| {
                        evaluate(next, &mut values);
                        let quad = Quad::new(&values, stride, &mut entries);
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
        // In waves, so that only a small part of the table is ever held twice.
        let mut successors = Successors::default();
        for wave in anchors.chunks(4 * SHARE * rayon::current_num_threads()) {
            for part in wave.par_chunks(SHARE).map(tabulate).collect::<Result<Vec<_>>>()? {
                successors.append(part, anchors.len() * actions);
            }
        }
        let padding = if policy.is_some() { 0.0 } else { f64::NEG_INFINITY };
        let mut mask = vec![Lanes::splat(padding); stride];
        (0..actions)
            .for_each(|a| mask[a / WIDTH].0[a % WIDTH] = policy.map_or(0.0, |policy| policy[a]));
        let long = successors.outcomes.iter().any(|quad| !quad.rest.is_empty());
        let form = Form { stride, averages: policy.is_some(), long };
        Ok(Self { successors, actions, discount: mdp.discount(), mask, form })
    }

    /// The number of components of `θ`.
    pub fn size(&self) -> usize {
        self.successors.rows()
    }

    /// Lays out a flat `θ` in rows.
    pub fn pad(&self, flat: &[f64], theta: &mut Vec<Lanes>) {
        let lanes = |chunk: &[f64]| Lanes(from_fn(|k| chunk.get(k).copied().unwrap_or(0.0)));
        theta.clear();
        theta.extend(flat.chunks(self.actions).flat_map(|row| row.chunks(WIDTH).map(lanes)));
    }

    /// The inverse of [`pad`](Self::pad).
    pub fn flatten(&self, theta: &[Lanes], flat: &mut [f64]) {
        for (flat, row) in flat.chunks_mut(self.actions).zip(theta.chunks(self.form.stride)) {
            flat.iter_mut().enumerate().for_each(|(a, x)| *x = row[a / WIDTH].0[a % WIDTH]);
        }
    }

    /// `max_u Q_θ(y, u)`, or the mean, at the successor `y` with these features.
    #[inline(always)]
    pub fn worth<S: Simd>(&self, simd: S, form: Form, features: &Quad, theta: &[Lanes]) -> f64 {
        let mut worth = f64x4::splat(simd, 0.0);
        for (lane, mask) in self.mask[..form.stride].iter().enumerate() {
            let mut values = features.values(simd, theta, form.stride, lane);
            if form.long {
                for quad in &features.rest {
                    values += quad.values(simd, theta, form.stride, lane);
                }
            }
            let mask = mask.load(simd);
            worth = match (form.averages, lane) {
                (true, _) => worth + values * mask,
                (false, 0) => values + mask,
                (false, _) => worth.max(values + mask),
            };
        }
        if form.averages { worth.reduce_sum() } else { worth.reduce_max() }
    }

    /// One component of `℘HQ(θ)`.
    #[inline(always)]
    fn backed_up<S: Simd>(&self, simd: S, form: Form, row: usize, theta: &[Lanes]) -> f64 {
        let (reward, successors) = self.successors.row(row);
        let mut future = 0.0;
        for (probability, features) in successors {
            future += probability * self.worth(simd, form, features, theta);
        }
        reward + self.discount * future
    }

    /// `℘HQ(θ)`, flat.
    pub fn backup(&self, theta: &[Lanes], flat: &mut [f64]) {
        formed!(self, simd, form => for (row, value) in flat.iter_mut().enumerate() {
            *value = self.backed_up(simd, form, row, theta);
        });
    }

    /// The same in place, so that each anchor gains from those before it (Gauss and Seidel).
    fn sweep(&self, theta: &mut [Lanes], flat: &mut [f64]) {
        formed!(self, simd, form => for (anchor, values) in flat.chunks_mut(self.actions).enumerate().rev() {
            for (action, value) in values.iter_mut().enumerate() {
                *value = self.backed_up(simd, form, anchor * self.actions + action, theta);
                theta[anchor * form.stride + action / WIDTH].0[action % WIDTH] = *value;
            }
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
        Search { tolerance, iterations, monitor }.run(start, |flat, swept| {
            self.pad(flat, &mut theta);
            self.sweep(&mut theta, swept);
        })
    }
}
