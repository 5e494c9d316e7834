//! Update rules. Every one moves `θ(i, a_t)` by `α_t · g_i · (target − baseline)`, and so is
//! defined by three things: its target, its baseline, and the weights `g`.

pub(super) mod ibql;
pub(super) mod linear_q;
pub(super) mod q_learning;
pub(super) mod replicated_q;
pub(super) mod sarsa;
pub(super) mod soft_aggregation;
pub(super) mod td;

use crate::mdp::lanes::larger;

/// An update rule: the operator `T_t` of the interpolation paper's scheme (9).
pub trait Rule: Send + Sync {
    /// What the value of the action just taken should move towards.
    fn target(&self, step: &Step) -> f64;

    /// What the target is compared with.
    fn baseline(&self) -> Baseline;

    /// Which anchors take part in the update, and how much.
    fn spread(&self) -> Spread;
}

/// What a [`Rule`] sees of one transition from `x_t` to `x_{t+1}`.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Step<'a> {
    /// `r_t`.
    pub reward: f64,
    /// `γ`.
    pub discount: f64,
    /// `Q_θ(x_{t+1}, ·)`; all 0 if the episode has ended.
    pub next: &'a [f64],
    /// The behaviour policy's probabilities in `x_{t+1}`.
    pub behaviour: &'a [f64],
    /// `Q_θ(x_{t+1}, a_{t+1})`. A limit is computed with its mean in its place, so keep a target
    /// linear in it.
    pub taken: f64,
}

impl Step<'_> {
    /// `max_u Q_θ(x_{t+1}, u)`.
    #[inline(always)]
    pub fn best(&self) -> f64 {
        self.next.iter().copied().reduce(larger).unwrap_or(0.0)
    }

    /// `Σ_u π(u) Q_θ(x_{t+1}, u)`.
    #[inline(always)]
    pub fn expected(&self) -> f64 {
        self.next.iter().zip(self.behaviour).map(|(q, p)| q * p).sum()
    }
}

/// What a [`Rule`] subtracts from its target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Baseline {
    /// `Q_θ(x_t, a_t)`: a true temporal difference, as in Melo and Ribeiro's (10).
    Visited,
    /// `θ(i, a_t)`, the updated anchor's own value, as in their (14).
    Anchor,
}

/// The weight `g_i` that a [`Rule`] gives to anchor `i`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spread {
    /// The kernel `g_ε(x_i; x_t)`.
    Kernel,
    /// The feature `ξ_i(x_t)`.
    Features,
    /// 1 for a single anchor, drawn with probability `ξ_i(x_t)`. The next state, too, is replaced
    /// by an anchor drawn from its features.
    Cluster,
}
