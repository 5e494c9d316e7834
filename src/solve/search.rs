//! The point-based search: both bounds side by side, in epochs of counted work.

use super::action_values::ActionValues;
use super::atlas::Atlas;
use super::budget::Meter;
use super::ground::Ground;
use super::lower::Lower;
use super::scale::Scale;
use super::upper::{Graph, Upper};
use super::{hidden, informed};
use crate::Rng;
use crate::belief::Filter;
use crate::mdp::Vector;
use crate::model::Pomdp;
use crate::policy::AlphaVectors;

/// The least and the most work that each side does between two looks at the other.
const EPOCH: std::ops::RangeInclusive<u64> = 100_000..=500_000_000;

/// The blocks of belief that the upper bound may hand to the lower in one epoch, some 4 MB.
const GUIDE_BLOCKS: usize = 100_000;

/// What a search is after.
pub(super) struct Goal<'a> {
    pub starts: &'a [(f64, Vector)],
    /// Whether bounds of these values at the start are close enough.
    pub is_met: &'a dyn Fn(f64, f64) -> bool,
    /// The bytes that the search may hold after this much work.
    pub memory: &'a dyn Fn(u64) -> usize,
}

/// The bounds that a search ends with.
pub(super) struct Found {
    pub policy: AlphaVectors,
    pub upper: f64,
    pub graph: Graph,
}

/// Searches from the blind policies and the Fast Informed Bound.
pub(super) fn search(
    model: &Pomdp,
    scale: Scale,
    (blind, informed): (Vec<Vec<f64>>, ActionValues),
    atlas: Atlas,
    goal: &Goal,
    meter: &mut Meter,
) -> Found {
    let (filter, starts) = (Filter::new(model), goal.starts.to_vec());
    let ground = Ground { model: model.clone(), filter, scale, atlas, starts, informed };
    let half = Meter { spent: 0, limit: meter.limit.saturating_sub(meter.spent) / 2, ..*meter };
    let (mut lower, mut upper) = (Lower::new(&ground, blind, half), Upper::new(&ground, half));
    let (mut work, mut walks, mut sampled) = (0, Rng::stream(0, "walks", 0), 0);
    loop {
        let (low, high) = (lower.value() - scale.margin, upper.value() + scale.margin);
        meter.monitor.status(&super::report::interval(low, high));
        let over = (goal.is_met)(low, high) || work >= half.limit || meter.is_late();
        if over {
            break;
        }
        work += (work / 8).clamp(*EPOCH.start(), *EPOCH.end());
        let wanted = 2 + (lower.trajectories - sampled) as usize / 2;
        sampled = lower.trajectories;
        lower.guides.clear();
        let mut blocks = 0;
        while lower.guides.len() < wanted && blocks < GUIDE_BLOCKS {
            let walk = upper.walk(&mut walks);
            blocks += walk.iter().map(|point| 4 + point.belief.lanes.len()).sum::<usize>();
            lower.guides.push(walk);
        }
        let (library, bytes) = (lower.library.clone(), (goal.memory)(2 * work) / 2);
        rayon::join(|| lower.advance(work, bytes, high), || upper.advance(work, bytes, &library));
    }
    meter.spent += lower.meter.spent + upper.meter.spent;
    Found { policy: lower.finish(), upper: upper.value(), graph: upper.finish() }
}

/// The bounds that a search begins with, on at most half of the meter.
pub(super) fn first_bounds(
    model: &Pomdp,
    scale: &Scale,
    meter: &mut Meter,
) -> (Vec<Vec<f64>>, ActionValues) {
    meter.share(2, |meter| {
        let blind = meter.share(4, |meter| hidden::blind(model, scale, meter));
        let mut table = meter.share(2, |meter| hidden::qmdp(model, scale, meter));
        informed::fast(model, &mut table, scale, meter);
        (blind, ActionValues::new(model.actions().len(), scale.floor, &table))
    })
}
