//! How long a run is by default, and where it starts. Costs are modelled and never measured, so that the same command
//! gives the same numbers on any machine.

use super::plan::Plan;
use super::settings::FeatureKind;
use super::{Algorithm, StepSize, pilot};
use crate::features::Pool;
use crate::mdp::Mdp;

/// Rough costs in nanoseconds.
pub struct Costs {
    /// Of a step of learning.
    learning: f64,
    /// Of a step of the greedy policy.
    playing: f64,
}

/// The largest of 1, 2 or 5 times a power of ten that is at most `x`.
fn round(x: f64) -> u64 {
    let candidates = (0..16).flat_map(|power| [1, 2, 5].map(|digit| digit * 10u64.pow(power)));
    candidates.take_while(|&n| n as f64 <= x).last().unwrap_or(1)
}

impl Costs {
    /// `chain` holds the visits of a pilot run.
    pub fn new(mdp: &dyn Mdp, plan: &Plan, anchors: usize, chain: &Pool) -> Self {
        let (blocks, anchors, actions) =
            (pilot::mean_blocks(chain).max(1.0), anchors as f64, mdp.actions() as f64);
        // On large models a state shares its support with few of the anchors.
        let search = 150.0 + anchors * (0.2 + blocks.min(32.0) / 10.0) + 10.0 * blocks;
        let features = match plan.features {
            FeatureKind::Belief => blocks * actions / 2.0,
            FeatureKind::Grid => 30.0 + 60.0 * blocks,
            FeatureKind::Rbf => anchors * (10.0 + 2.0 * blocks + anchors / 8.0),
            _ => search,
        };
        let playing = 50.0 + 10.0 * blocks + features;
        let total: f64 = chain.weights.iter().sum();
        let fresh =
            chain.weights.iter().filter(|&&visits| visits < 2.0).sum::<f64>() / total.max(1.0);
        let searches = plan.kernel.is_some_and(|kernel| kernel.width > 0.0)
            && plan.features != FeatureKind::Belief;
        let traces = if plan.lambda > 0.0 { 150.0 } else { 0.0 };
        let learning = match plan.runs_on_table() {
            true => {
                8.0 + actions / 2.0
                    + if plan.features == FeatureKind::Belief {
                        blocks * actions / 4.0
                    } else {
                        0.0
                    }
            }
            false => {
                40.0 + traces
                    + (2.0 * fresh + 0.02).min(1.0)
                        * (playing + if searches { search } else { 0.0 })
            }
        };
        Self { learning, playing }
    }

    /// Enough steps for the error to fall by about two decades, if a second or so allows it.
    pub fn steps(&self, mdp: &dyn Mdp, plan: &Plan, size: usize) -> u64 {
        let horizon = 1.0 / (1.0 - mdp.discount());
        if plan.algorithm == Algorithm::FittedVi {
            return (14.0 * horizon).ceil().min(1e6) as u64;
        }
        if !plan.runs_on_table() {
            return round((1e9 / self.learning).clamp(1e5, 1e7));
        }
        let wanted = 1000.0 * horizon * (size as u64 * plan.draws) as f64;
        let seconds = if horizon > 50.0 { 2.4 } else { 1.0 };
        round(wanted.min(seconds * 1e9 / self.learning).max(1e7))
    }

    /// Episodes that take about half as long as learning, and at most half a second.
    pub fn episodes(&self, mdp: &dyn Mdp, plan: &Plan) -> u64 {
        let learning = if plan.algorithm == Algorithm::FittedVi {
            f64::MAX
        } else {
            self.learning * plan.steps as f64
        };
        let lookahead = if plan.lookahead { 4.0 * mdp.actions() as f64 } else { 1.0 };
        let episode = self.playing * lookahead * 14.0 / (1.0 - mdp.discount());
        let least = (2e7 / episode).clamp(4.0, 10.0);
        ((learning / 2.0).min(5e8) / episode).clamp(least, 2000.0) as u64
    }

    /// The length of the run that estimates a limit: four times a seed's, unless the user wants
    /// only a `glance`, which should not wait long for it.
    pub fn limit_steps(&self, plan: &Plan, glance: bool) -> u64 {
        (4 * plan.steps).min(if glance { round(1e9 / self.learning) } else { u64::MAX })
    }
}

/// At a discount near 1 the values of a chain that keeps going are nearly one large constant.
/// Climbing to it from 0 would take most of the run, with steps too large to tell the actions
/// apart. Such a run starts at that constant, and takes the steps of a shorter horizon.
pub fn start_level(mdp: &dyn Mdp, limit: &[f64], steps: u64) -> Option<(f64, StepSize)> {
    let best = |row: &[f64]| row.iter().copied().fold(f64::MIN, f64::max);
    let mut values: Vec<_> = limit.chunks(mdp.actions()).map(best).collect();
    values.sort_by(f64::total_cmp);
    let [low, middle, high] = [1, 10, 19].map(|twentieths| values[values.len() * twentieths / 20]);
    let rounded = |x: f64| crate::base::text::number(x, 3).parse().ok();
    // A value near 0 shows that episodes end, and then the climb is short.
    let keeps_going = values.iter().all(|value| value / middle > 0.25);
    let out_of_reach = (1.0 - mdp.discount()) * (steps as f64) < 20.0 * limit.len() as f64;
    let level =
        mdp.discount() >= 0.98 && keeps_going && (out_of_reach || high - low < middle.abs() / 4.0);
    level.then_some((rounded(middle)?, StepSize::Rescaled(rounded(0.15 / (1.0 - mdp.discount()))?)))
}
