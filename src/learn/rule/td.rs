//! Temporal differences for the behaviour policy's value (the interpolation paper, section 4.3):
//! `θ(i) += α g_ε(x_i; x) [r + γ Σ_u π(u) Q_θ(x′, u) − Q_θ(x, a)]`.

use super::{Baseline, Rule, Spread, Step};

pub struct Td;

impl Rule for Td {
    fn target(&self, step: &Step) -> f64 {
        step.reward + step.discount * step.expected()
    }

    fn baseline(&self) -> Baseline {
        Baseline::Visited
    }

    fn spread(&self) -> Spread {
        Spread::Kernel
    }
}
