//! Linear-Q (Melo and Ribeiro, section 4): `θ(i) += α ξ_i(x) [r + γ max_u Q_θ(x′, u) − Q_θ(x, a)]`.

use super::{Baseline, Rule, Spread, Step};

pub struct LinearQ;

impl Rule for LinearQ {
    fn target(&self, step: &Step) -> f64 {
        step.reward + step.discount * step.best()
    }

    fn baseline(&self) -> Baseline {
        Baseline::Visited
    }

    fn spread(&self) -> Spread {
        Spread::Features
    }
}
