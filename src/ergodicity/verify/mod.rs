//! The verifier. Every verdict rests on a function here, and none of them trusts a search.
//!
//! They read zero patterns and exact numbers only: there is no tolerance anywhere.

mod reset;
mod structure;
mod weak;

pub(super) use reset::{Reset, reset};
pub(super) use structure::{closed_belief_sets, closed_classes, one_aperiodic_class, period};
pub(super) use weak::{dominant, lead, product, subrectangular};

#[cfg(test)]
mod tests;
