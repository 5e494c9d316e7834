//! Reset words from the row spaces of products, which also finds rank one by coincidence.
//!
//! The row space of `M(wl)` depends on `w` only through that of `M(w)`. So if finitely many spaces
//! occur and each has two or more dimensions, there is no reset word. Invertible letters are the
//! plainest case: the whole space is the only one. Spaces are taken modulo a prime, which can
//! lower a rank and never raise it.

use std::collections::BTreeMap;

use dashu_ratio::RBig;

use super::tree::Tree;
use crate::ergodicity::algebra::{Algebra, Sparse, entry, support};
use crate::ergodicity::budget::{Budget, Spent, Within};
use crate::ergodicity::scalar::{Residue, Scalar};
use crate::ergodicity::verify::{self, Reset};

type Basis = Vec<Sparse<Residue>>;

/// A reset word, or `None` as a proof that there is none. The single letters may take the whole
/// budget, since they often settle the matter; longer words get `later` at most.
pub fn search(exact: &Algebra<RBig>, later: u64, budget: &Budget) -> Within<Option<Reset>> {
    let chain = exact.chain;
    let modular = Algebra::<Residue>::new(chain);
    budget.spend(16 * chain.reachable.len())?;
    // Beside each space go the columns that are not zero on `C`: with none, a word is of no use.
    let mut tree = Tree::new((units(&chain.reachable), chain.class().to_vec()));
    let mut conclusive = true;
    while let Some((node, state)) = tree.pop() {
        for &action in &chain.actions {
            let predicted = state.0.iter().map(|row| modular.predict(row, action, budget));
            let predicted = span(predicted, budget)?;
            for (letter, columns) in chain.images(&state.1, action, budget)? {
                budget.attempt()?;
                let observed = predicted.iter().map(|row| modular.observe(row, letter, budget));
                let basis = span(observed, budget)?;
                if basis.len() > 1 {
                    let priority = (basis.len() + tree.length(node), basis.len());
                    tree.push(node, letter, (basis, columns), priority);
                } else if let Some(reset) =
                    verify::reset(exact, &tree.extended(node, letter), budget)?
                {
                    return Ok(Some(reset));
                } else {
                    // The prime has hidden part of this space, and with it the words beyond.
                    conclusive = false;
                }
            }
        }
        budget.cap(later);
    }
    if conclusive { Ok(None) } else { Err(Spent) }
}

fn units(states: &[u32]) -> Basis {
    states.iter().map(|&x| vec![(x, Residue::ONE)]).collect()
}

/// The reduced echelon basis of the space that `rows` span: equal spaces have equal bases.
fn span(rows: impl Iterator<Item = Within<Sparse<Residue>>>, budget: &Budget) -> Within<Basis> {
    let mut pivots: BTreeMap<u32, Sparse<Residue>> = BTreeMap::new();
    for row in rows {
        let mut row = row?;
        budget.spend(16)?;
        row.retain(|(_, value)| *value != Residue::ZERO);
        while let Some(&(lead, _)) = row.first() {
            let Some(pivot) = pivots.get(&lead) else {
                pivots.insert(lead, row);
                break;
            };
            row = eliminated(&row, pivot, budget)?;
        }
    }
    if pivots.values().flat_map(|row| support(row)).all(|y| pivots.contains_key(&y)) {
        return Ok(units(&pivots.into_keys().collect::<Vec<_>>()));
    }
    let mut reduced: BTreeMap<u32, Sparse<Residue>> = BTreeMap::new();
    for (lead, mut row) in pivots.into_iter().rev() {
        for pivot in support(&row.clone()).filter_map(|y| reduced.get(&y)) {
            row = eliminated(&row, pivot, budget)?;
        }
        budget.spend(100 + 4 * row.len())?;
        let inverse = Residue::ONE.over(&row[0].1);
        row.iter_mut().for_each(|(_, value)| *value = value.times(&inverse));
        reduced.insert(lead, row);
    }
    Ok(reduced.into_values().collect())
}

/// The combination of `row` and `pivot` that is zero in the pivot's leading column.
fn eliminated(
    row: &[(u32, Residue)],
    pivot: &[(u32, Residue)],
    budget: &Budget,
) -> Within<Sparse<Residue>> {
    budget.spend(16 + row.len() + pivot.len())?;
    let (lead, keep) = pivot[0];
    let remove = entry(row, lead).map_or(Residue::ZERO, |value| value.negated());
    let (mut row, mut pivot) = (row.iter().peekable(), pivot.iter().peekable());
    let mut combined = Vec::with_capacity(row.len().max(pivot.len()));
    while let Some(y) = row.peek().into_iter().chain(pivot.peek()).map(|entry| entry.0).min() {
        let mut sum = row.next_if(|e| e.0 == y).map_or(Residue::ZERO, |e| e.1.times(&keep));
        if let Some((_, value)) = pivot.next_if(|e| e.0 == y) {
            sum.add(&value.times(&remove));
        }
        if sum != Residue::ZERO {
            combined.push((y, sum));
        }
    }
    Ok(combined)
}
