//! SARSA (Melo and Ribeiro, section 5): `θ(i) += α g_ε(x_i; x) [r + γ Q_θ(x′, a′) − Q_θ(x, a)]`.

use super::{Baseline, Rule, Spread, Step};

pub struct Sarsa;

impl Rule for Sarsa {
    fn target(&self, step: &Step) -> f64 {
        step.reward + step.discount * step.taken
    }

    fn baseline(&self) -> Baseline {
        Baseline::Visited
    }

    fn spread(&self) -> Spread {
        Spread::Kernel
    }
}
