//! Melo and Ribeiro's (10a): `θ(i) += α g_ε(x_i; x) [r + γ max_u Q_θ(x′, u) − Q_θ(x, a)]`.

use super::{Baseline, Rule, Spread, Step};

pub struct QLearning;

impl Rule for QLearning {
    fn target(&self, step: &Step) -> f64 {
        step.reward + step.discount * step.best()
    }

    fn baseline(&self) -> Baseline {
        Baseline::Visited
    }

    fn spread(&self) -> Spread {
        Spread::Kernel
    }
}
