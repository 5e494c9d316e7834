//! A rule and features from outside the crate, run by the same driver as the built-in ones.
//!
//! ```sh
//! cargo run --release --example own_rule
//! ```

use std::sync::Arc;

use beliefq::Silent;
use beliefq::builtin::Problem;
use beliefq::features::{Evaluator, Features};
use beliefq::learn::rule::{Baseline, Rule, Spread, Step};
use beliefq::learn::{Parts, RestartTo, Settings, Setup};
use beliefq::mdp::Vector;

/// Rule (10) for an agent whose hand slips, to a random action, one time in fifty.
struct TremblingHand;

impl Rule for TremblingHand {
    fn target(&self, step: &Step) -> f64 {
        step.reward + step.discount * (0.98 * step.best() + 0.02 * step.expected())
    }

    fn baseline(&self) -> Baseline {
        Baseline::Visited
    }

    fn spread(&self) -> Spread {
        Spread::Kernel
    }
}

/// Straight lines between beliefs over two states, which crowd towards certainty.
struct Tents(Vec<Vector>);

impl Features for Tents {
    fn anchors(&self) -> &[Vector] {
        &self.0
    }

    fn evaluator(&self) -> Evaluator<'_> {
        Box::new(|belief, features| {
            let right = self
                .0
                .partition_point(|anchor| anchor.get(0) < belief.get(0))
                .clamp(1, self.0.len() - 1);
            let (low, high) = (self.0[right - 1].get(0), self.0[right].get(0));
            let share = (belief.get(0) - low) / (high - low);
            features.clear();
            features.add(right - 1, 1.0 - share);
            features.add(right, share);
        })
    }

    fn is_averager(&self) -> bool {
        true
    }
}

fn main() -> beliefq::Result<()> {
    let tiger = Problem::load("tiger", &Default::default())?;
    let anchors =
        [0.0, 0.03, 0.15, 0.5, 0.85, 0.97, 1.0].map(|p| Vector::from_dense(&[p, 1.0 - p]));
    let parts = Parts {
        rule: Some(Arc::new(TremblingHand)),
        features: Some(Arc::new(Tents(anchors.into()))),
        ..Parts::default()
    };
    let settings = Settings { restart_to: Some(RestartTo::Anchors), ..Settings::default() };
    println!("{}", Setup::with(&tiger, &settings, parts, &Silent)?.learn(&Silent)?);
    Ok(())
}
