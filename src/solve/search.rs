//! The point-based search: both bounds side by side, in epochs of counted work.

use super::action_values::ActionValues;
use super::budget::Meter;
use super::ground::Ground;
use super::lower::Lower;
use super::scale::Scale;
use super::upper::{Graph, Upper};
use super::{hidden, informed};
use crate::Rng;
use crate::model::Pomdp;
use crate::policy::AlphaVectors;

/// The least and the most work between two looks of each side at the other.
const EPOCH: std::ops::RangeInclusive<u64> = 200_000..=1_000_000_000;

/// What a search is after.
pub(super) struct Goal<'a> {
    /// Whether bounds of these values at the start are close enough.
    pub is_met: &'a dyn Fn(f64, f64) -> bool,
    /// The bytes that the search may hold, by the mean size of a region and the work so far.
    pub memory: &'a dyn Fn(usize, u64) -> usize,
}

/// The bounds that a search ends with.
pub(super) struct Found {
    pub policy: AlphaVectors,
    pub upper: f64,
    pub graph: Graph,
}

/// Searches from the blind policies and the Fast Informed Bound.
pub(super) fn search(
    ground: &Ground,
    blind: Vec<Vec<f64>>,
    goal: &Goal,
    meter: &mut Meter,
) -> Found {
    let scale = &ground.scale;
    let own = Meter { spent: 0, limit: u64::MAX, ..*meter };
    let (mut lower, mut upper) = (Lower::new(ground, blind, own), Upper::new(ground, own));
    let (mut walks, mut sampled) = (Rng::stream(0, "walks", 0), 0);
    let (mut pace, left) = (Pace::default(), meter.limit.saturating_sub(meter.spent));
    loop {
        let (low, high) = (lower.value() - scale.margin, upper.value() + scale.margin);
        meter.monitor.status(&super::report::interval(low, high));
        let spent = lower.meter.spent + upper.meter.spent;
        if (goal.is_met)(low, high) || spent >= left || meter.is_late() {
            break;
        }
        let mut work = pace.next(low, high);
        // Rewiring cannot be cut short and is partly serial, so the other side works ahead meanwhile.
        work.1 = work.1.max(upper.meter.spent + lower.long_step(work.0));
        // Either side may finish the step that it is in, but together they keep to the limit.
        lower.meter.limit = lower.meter.spent + (left - spent).div_ceil(2);
        upper.meter.limit = upper.meter.spent + (left - spent).div_ceil(2);
        if lower.trajectories > sampled || lower.guides.is_empty() {
            lower.guides = upper.walks(4 + (lower.trajectories - sampled) as usize / 2, &mut walks);
            sampled = lower.trajectories;
        }
        let (library, memory) =
            (lower.library.clone(), (goal.memory)(ground.atlas.mean_size(), spent));
        let beside = |other: usize| memory - (other + other / 2).clamp(memory / 8, memory / 2);
        let bytes = (beside(upper.bytes), beside(lower.bytes()));
        rayon::join(
            || lower.advance(work.0, bytes.0, high),
            || upper.advance(work.1, bytes.1, &library),
        );
    }
    meter.spent += lower.meter.spent + upper.meter.spent;
    Found { policy: lower.finish(), upper: upper.value(), graph: upper.finish() }
}

/// Deals out work, with more for the bound that has lately moved more. Pairs are lower, upper.
#[derive(Default)]
struct Pace {
    dealt: (u64, u64),
    bounds: Option<(f64, f64)>,
    progress: (f64, f64),
    /// How far the lower bound's share is above a half.
    lean: f64,
}

impl Pace {
    /// The work that each side should have done in all by the end of the next epoch.
    fn next(&mut self, low: f64, high: f64) -> (u64, u64) {
        let before = self.bounds.replace((low, high)).unwrap_or((low, high));
        let recent = |earlier: f64, now: f64| 0.7 * earlier + now.max(0.0) + 1e-300;
        self.progress =
            (recent(self.progress.0, low - before.0), recent(self.progress.1, before.1 - high));
        let due = (self.progress.0 / (self.progress.0 + self.progress.1)).clamp(0.3, 0.7);
        // Shares that swing from epoch to epoch would leave each side's thread idle in turn.
        self.lean += 0.3 * (due - 0.5 - self.lean);
        let share = 0.5 + self.lean;
        let epoch = ((self.dealt.0 + self.dealt.1) / 8).clamp(*EPOCH.start(), *EPOCH.end());
        let for_lower = (share * epoch as f64) as u64;
        self.dealt = (self.dealt.0 + for_lower, self.dealt.1 + epoch - for_lower);
        self.dealt
    }
}

/// The bounds that a search begins with, and the result of a job that runs `beside` them. They may
/// take most of the meter, since a search gains little while they are far from their limits.
pub(super) fn first_bounds<T: Send>(
    model: &Pomdp,
    scale: &Scale,
    meter: &mut Meter,
    beside: impl FnOnce(&Meter) -> T + Send,
) -> (Vec<Vec<f64>>, ActionValues, T) {
    let mut other = Meter { spent: 0, ..*meter };
    let above = || {
        let mut table = meter.share(2, |meter| hidden::qmdp(model, scale, meter));
        meter.share(4, |meter| informed::fast(model, &mut table, scale, meter));
        ActionValues::new(model.actions().len(), scale.floor, &table)
    };
    let below = || (other.share(6, |meter| hidden::blind(model, scale, meter)), beside(&other));
    let (informed, (blind, result)) = rayon::join(above, below);
    meter.spent += other.spent;
    (blind, informed, result)
}
