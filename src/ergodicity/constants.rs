//! The constants that other papers on filters and POMDPs assume, for each played action.

use dashu_ratio::RBig;
use nalgebra::DMatrix;
use serde::Serialize;

use super::algebra::Algebra;
use super::budget::{Budget, Effort, Within};
use super::scalar::Scalar;
use crate::model::Row;

/// The constants of one action, on the reachable states. Each is `None` if the model is too large.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Constants {
    /// The action's name.
    pub action: String,
    /// The Dobrushin coefficient `d(P_a)`: the least overlap of two rows.
    pub dobrushin_transition: Option<f64>,
    /// `d(O_a)`.
    pub dobrushin_emission: Option<f64>,
    /// Whether `(1 − d(P_a))(2 − d(O_a)) < 1`, which is McDonald and Yüksel's test.
    pub filter_stable: Option<bool>,
    /// The `|R|`-th singular value of `O_a`: the `α` for which it is α-weakly revealing.
    pub revealing: Option<f64>,
}

pub(super) fn constants(exact: &Algebra<RBig>, effort: Effort) -> Vec<Constants> {
    let (chain, float) = (exact.chain, Algebra::<f64>::new(exact.chain));
    let work = 4 * effort.search(chain.size) / chain.actions.len().max(4) as u64;
    let of_action = |&action: &usize| {
        let transitions = distinct(chain.reachable.iter().map(|&x| chain.transition(action, x)));
        let emissions = distinct(chain.reachable.iter().map(|&y| chain.emission(action, y)));
        let [p, o] =
            [&transitions, &emissions].map(|k| dobrushin(&float, k, &Budget::new(work)).ok());
        let exactly = |rows| dobrushin(exact, rows, &Budget::new(work)).ok();
        // The test is strict, so a product near 1 is worked out exactly.
        let filter_stable = match p.zip(o).map(|(p, o)| (1.0 - p) * (2.0 - o)) {
            Some(product) if (product - 1.0).abs() > 1e-6 => Some(product < 1.0),
            Some(_) => (exactly(&transitions).zip(exactly(&emissions)))
                .map(|(p, o)| (RBig::ONE - p) * (RBig::from(2) - o) < RBig::ONE),
            None => None,
        };
        Constants {
            action: chain.model.actions().name(action).into(),
            dobrushin_transition: p,
            dobrushin_emission: o,
            filter_stable,
            revealing: least_singular_value(&emissions, chain.reachable.len(), work),
        }
    };
    chain.actions.iter().map(of_action).collect()
}

fn distinct<'m>(rows: impl Iterator<Item = Row<'m>>) -> Vec<Row<'m>> {
    let mut seen = rustc_hash::FxHashSet::default();
    rows.filter(|row| seen.insert(row.id())).collect()
}

/// `min over i, j of Σ_k min(K_ik, K_jk)`. In a sparse matrix an early pair already gives 0.
fn dobrushin<T: Scalar>(algebra: &Algebra<T>, rows: &[Row], budget: &Budget) -> Within<T> {
    let (mut least, mut values) = (T::ONE, Vec::new());
    for row in rows {
        let these = algebra.values(*row, budget)?;
        for (other, those) in rows.iter().zip(&values) {
            let (mut overlap, mut j) = (T::ZERO, 0);
            for (column, p) in row.columns.iter().zip(&*these) {
                j += other.columns[j..].iter().take_while(|&other| other < column).count();
                if other.columns.get(j) == Some(column) {
                    let q = &AsRef::<[T]>::as_ref(those)[j];
                    overlap.add(if p < q { p } else { q });
                }
            }
            budget.spend((row.columns.len() + j).div_ceil(4) * overlap.work())?;
            if overlap == T::ZERO {
                return Ok(overlap);
            } else if overlap < least {
                least = overlap;
            }
        }
        values.push(these);
    }
    Ok(least)
}

/// The `states`-th singular value of the matrix whose distinct rows are `rows`.
fn least_singular_value(rows: &[Row], states: usize, work: u64) -> Option<f64> {
    if rows.len() < states {
        return Some(0.0);
    }
    let mut columns: Vec<_> = rows.iter().flat_map(|row| row.columns).copied().collect();
    let entries = columns.len();
    columns.sort_unstable();
    columns.dedup();
    if columns.len() < states {
        return Some(0.0);
    }
    if columns.len() == entries {
        // No two rows share a column, so they are orthogonal and their lengths are the values.
        let length = |row: &Row| row.probabilities.iter().map(|p| p * p).sum::<f64>().sqrt();
        return rows.iter().map(length).reduce(f64::min);
    }
    if (states as f64).powi(2) * columns.len() as f64 > work as f64 {
        return None;
    }
    let matrix = DMatrix::from_fn(states, columns.len(), |y, z| rows[y].get(columns[z] as usize));
    let values =
        matrix.try_svd_unordered(false, false, f64::EPSILON, 1000 * states)?.singular_values;
    // What is below the rounding error shows nothing, and 0 is always a valid α.
    let noise = 16.0 * f64::EPSILON * columns.len() as f64 * values.max();
    Some(if values.min() > noise { values.min() } else { 0.0 })
}
