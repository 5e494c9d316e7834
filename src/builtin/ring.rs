//! `ring:N`: a sparse model of any size that has a distinguishable state.

use crate::model::{Builder, Pomdp};
use crate::{Error, Result};

pub(super) const ABOUT: &str = "A walker on a ring of N cells looks for the one opposite a beacon.";

/// A move succeeds with probability 0.8. Cell 0 shows the beacon, and each other cell shows which
/// half of the ring it is in, rightly with probability 0.8. Acting in cell ⌊N/2⌋ pays 1.
pub(super) fn build(name: &str, [cells]: [usize; 1]) -> Result<Pomdp> {
    if cells < 2 {
        return Err(Error::input("a ring needs at least 2 cells"));
    }
    Builder::new(name, cells, ["forward", "back"], ["beacon", "first-half", "second-half"])
        .description(ABOUT)
        .discount(0.95)
        .transitions(|action, cell, row| {
            row.add(cell, 0.2);
            row.add((cell + if action == 0 { 1 } else { cells - 1 }) % cells, 0.8);
        })
        .emissions(|_, cell, row| match cell {
            0 => row.add(0, 1.0),
            _ if cell <= cells / 2 => row.dense(&[0.0, 0.8, 0.2]),
            _ => row.dense(&[0.0, 0.2, 0.8]),
        })
        .rewards(|_, cell| f64::from(cell == cells / 2))
        .build()
}
