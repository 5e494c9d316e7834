//! Replicated Q-learning: `θ(i) += α ξ_i(x) [r + γ max_u Q_θ(x′, u) − θ(i)]`.

use super::{Baseline, Rule, Spread, Step};

pub struct ReplicatedQ;

impl Rule for ReplicatedQ {
    fn target(&self, step: &Step) -> f64 {
        step.reward + step.discount * step.best()
    }

    fn baseline(&self) -> Baseline {
        Baseline::Anchor
    }

    fn spread(&self) -> Spread {
        Spread::Features
    }
}
