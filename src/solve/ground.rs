//! What both searches stand on, and neither changes.

use super::action_values::ActionValues;
use super::atlas::Atlas;
use super::scale::Scale;
use crate::belief::Filter;
use crate::mdp::Vector;
use crate::model::Pomdp;

pub(super) struct Ground<'a> {
    pub model: &'a Pomdp,
    pub filter: Filter,
    pub scale: Scale,
    pub atlas: Atlas,
    /// The weighted beliefs whose value is sought.
    pub starts: &'a [(f64, Vector)],
    /// The Fast Informed Bound, by state.
    pub informed: ActionValues,
}

/// A belief, and a region that holds it.
#[derive(Clone, Default)]
pub(super) struct Point {
    pub region: usize,
    pub belief: Vector,
}

impl Ground<'_> {
    pub fn start(&self, index: usize) -> Point {
        Point { region: self.atlas.entries[index], belief: self.starts[index].1.clone() }
    }
}
