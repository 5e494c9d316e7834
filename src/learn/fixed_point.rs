//! Fixed points by iteration, hastened by reduced-rank extrapolation.

use nalgebra::{DMatrix, DVector};

use crate::{Monitor, Result};

/// Iterations between two extrapolations.
const CYCLE: usize = 8;

/// The largest difference between two vectors; infinite if either is not finite.
pub fn sup_distance(a: &[f64], b: &[f64]) -> f64 {
    let gaps = a.iter().zip(b).map(|(a, b)| (a - b).abs());
    // Floats that are not negative are ordered as their bits are, with NaN above all.
    let largest = f64::from_bits(gaps.map(f64::to_bits).max().unwrap_or(0));
    if largest.is_nan() { f64::INFINITY } else { largest }
}

pub fn sup_norm(x: &[f64]) -> f64 {
    x.iter().fold(0.0, |largest, x| x.abs().max(largest))
}

/// When to stop looking.
pub struct Search<'a> {
    /// Found, once `map` moves no entry by more than this share of the largest.
    pub tolerance: f64,
    pub iterations: usize,
    pub monitor: &'a dyn Monitor,
}

impl Search<'_> {
    /// Iterates `map` from `start`. An extrapolation is kept only if it lowers the residual, so
    /// a contraction converges at least at its own rate. `None` if the iteration does not settle.
    pub fn run(
        &self,
        start: Vec<f64>,
        mut map: impl FnMut(&[f64], &mut [f64]),
    ) -> Result<Option<Vec<f64>>> {
        let mut iterates = vec![start; CYCLE + 1];
        map_into(&mut iterates, 0, &mut map);
        for _ in 0..self.iterations.div_ceil(CYCLE) {
            self.monitor.proceed()?;
            let mut residual = 0.0;
            for k in 0..CYCLE {
                if k > 0 {
                    map_into(&mut iterates, k, &mut map);
                }
                residual = sup_distance(&iterates[k], &iterates[k + 1]);
                if residual > 1e150 {
                    return Ok(None);
                }
                if residual <= self.tolerance * sup_norm(&iterates[k + 1]) {
                    return Ok(Some(iterates.swap_remove(k + 1)));
                }
            }
            if let Some(guess) = extrapolate(&iterates) {
                iterates[0] = guess;
                map_into(&mut iterates, 0, &mut map);
                if sup_distance(&iterates[0], &iterates[1]) < residual {
                    continue;
                }
            }
            iterates.swap(0, CYCLE);
            map_into(&mut iterates, 0, &mut map);
        }
        Ok(None)
    }
}

fn map_into(iterates: &mut [Vec<f64>], from: usize, map: &mut impl FnMut(&[f64], &mut [f64])) {
    let (before, after) = iterates.split_at_mut(from + 1);
    map(&before[from], &mut after[0]);
}

/// The affine combination of the iterates whose combined residual is least.
fn extrapolate(iterates: &[Vec<f64>]) -> Option<Vec<f64>> {
    let size = iterates[0].len();
    let residual = |k: usize, i: usize| iterates[k + 1][i] - iterates[k][i];
    let last = DVector::from_fn(size, |i, _| residual(CYCLE - 1, i));
    let changes = DMatrix::from_fn(size, CYCLE - 1, |i, k| residual(k + 1, i) - residual(k, i));
    // Householder's QR keeps the digits that the normal equations would lose.
    let (qr, mut projected) = (changes.qr(), last);
    qr.q_tr_mul(&mut projected);
    let triangle = qr.unpack_r();
    let projected = projected.rows(0, triangle.nrows());
    let svd = triangle.try_svd(true, true, f64::EPSILON, 1000)?;
    let weights = svd.solve(&projected, 1e-11 * svd.singular_values.max()).ok()?;
    let correction =
        |i| weights.iter().enumerate().map(|(k, w)| w * residual(k + 1, i)).sum::<f64>();
    Some((0..size).map(|i| iterates[CYCLE][i] - correction(i)).collect())
}
