//! Soft state aggregation (Singh, Jaakkola and Jordan, 1995): with clusters `i ~ ξ(x)` and
//! `j ~ ξ(x′)`, `θ(i, a) += α [r + γ max_u θ(j, u) − θ(i, a)]`.

use super::{Baseline, Rule, Spread, Step};

pub struct SoftAggregation;

impl Rule for SoftAggregation {
    fn target(&self, step: &Step) -> f64 {
        step.reward + step.discount * step.best()
    }

    fn baseline(&self) -> Baseline {
        Baseline::Anchor
    }

    fn spread(&self) -> Spread {
        Spread::Cluster
    }
}
