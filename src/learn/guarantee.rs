//! The theorem that covers a run, hypothesis by hypothesis.

use serde::{Deserialize, Serialize};

use super::settings::Sampling;
use super::support::Evidence;
use super::{Algorithm, Shape};
use crate::base::text::{listed, number};
use crate::ergodicity::Verdict;
use crate::features::{Conditions, Features};

/// Whether a theorem says that the run converges to its limit with probability 1.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Guarantee {
    /// True only if there is a theorem and every hypothesis is met.
    pub holds: bool,
    /// The theorem about runs of this kind, if there is one.
    pub theorem: Option<String>,
    /// Its hypotheses.
    pub hypotheses: Vec<Hypothesis>,
}

/// One hypothesis of a theorem.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Hypothesis {
    /// What it asks.
    pub name: String,
    /// Whether this run meets it.
    pub status: Status,
    /// Why.
    pub reason: String,
}

/// Whether a run meets a hypothesis.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    /// Proved to hold.
    Met,
    /// Proved to fail.
    Unmet,
    /// Neither.
    NotShown,
}

fn hypothesis(name: &str, (status, reason): (Status, impl Into<String>)) -> Hypothesis {
    Hypothesis { name: name.into(), status, reason: reason.into() }
}

fn met_if(met: bool) -> Status {
    if met { Status::Met } else { Status::Unmet }
}

impl Guarantee {
    pub(super) fn new(
        evidence: &Evidence,
        features: &dyn Features,
        conditions: Conditions,
    ) -> Self {
        let (plan, discount) = (evidence.plan, evidence.mdp.discount());
        let non_expansive = || {
            hypothesis("the features satisfy (6) and (7)", interpolation(conditions, 1.0 + 1e-9))
        };
        let contracting = || {
            hypothesis(
                "the features' Lipschitz constant is below 1/γ",
                interpolation(conditions, 1.0 / discount),
            )
        };
        let sampled = |chain: &str, support: &str| {
            vec![
                hypothesis(chain, ergodic(evidence)),
                hypothesis("the behaviour is fixed and plays every action", behaviour(evidence)),
                non_expansive(),
                step_sizes(evidence),
                hypothesis(support, evidence.support(features)),
            ]
        };
        let independent = || {
            let met = plan.sampling == Sampling::Independent;
            hypothesis(
                "successors are drawn independently",
                (met_if(met), if met { "each draw is fresh" } else { "the draws are stratified" }),
            )
        };
        let harris = "the chain is positive Harris recurrent";
        let (theorem, hypotheses) = match plan.algorithm {
            _ if plan.lambda > 0.0 => return Self::none(),
            Algorithm::QLearning | Algorithm::Td => {
                let mut hypotheses =
                    sampled("the chain is uniformly ergodic", "every anchor is in the support");
                hypotheses.insert(
                    4,
                    kernel(evidence, "the kernel is exact or shrinks", |sharp, _| sharp),
                );
                hypotheses.insert(5, independent());
                let theorem = match plan.restart {
                    0.0 => "Melo and Ribeiro's Theorem 1",
                    _ if plan.runs_on_table() => {
                        "asynchronous Q-learning on the anchors (Tsitsiklis, 1994)"
                    }
                    _ => "Melo and Ribeiro's Theorem 1, adapted to restarts",
                };
                (theorem, hypotheses)
            }
            Algorithm::Ibql | Algorithm::ReplicatedQ => {
                let mut hypotheses =
                    sampled(harris, "every anchor has weight under the invariant law");
                hypotheses.insert(
                    4,
                    kernel(evidence, "the kernel is fixed and bounded", |_, shrinks| !shrinks),
                );
                ("the interpolation paper's Theorem 4.3", hypotheses)
            }
            Algorithm::SoftAggregation => (
                "soft state aggregation (Singh, Jaakkola and Jordan, 1995)",
                sampled(harris, "every cluster has weight under the invariant law"),
            ),
            Algorithm::FittedVi => (
                "fitted value iteration (Gordon, 1995; the interpolation paper's section 4.6)",
                vec![contracting()],
            ),
            Algorithm::SampledVi => (
                "the interpolation paper's Theorem 4.1, as in its sections 4.4 and 4.6",
                vec![contracting(), step_sizes(evidence), independent()],
            ),
            _ => return Self::none(),
        };
        let holds = hypotheses.iter().all(|hypothesis| hypothesis.status == Status::Met);
        Self { holds, theorem: Some(theorem.into()), hypotheses }
    }

    fn none() -> Self {
        Self { holds: false, theorem: None, hypotheses: Vec::new() }
    }
}

/// A chain that converges in total variation from every belief has a reset word, so the same
/// evidence settles uniform ergodicity and the aperiodic Harris recurrence that the papers use.
fn ergodic(evidence: &Evidence) -> (Status, String) {
    let restart = evidence.plan.restart;
    if restart > 0.0 {
        return (Status::Met, format!("it restarts with probability {}", number(restart, 6)));
    }
    let Some(summary) = evidence.verdict else {
        return (Status::NotShown, "only the chains of POMDPs can be checked".into());
    };
    match summary.verdict {
        Verdict::UniformlyErgodic if summary.theorem2 => {
            (Status::Met, "by Theorem 2: a state is distinguishable".into())
        }
        Verdict::UniformlyErgodic => (Status::Met, "it has a verified reset word".into()),
        Verdict::NotErgodic => (Status::Unmet, "it is not ergodic".into()),
        _ if summary.uniform_refuted.is_some() => (Status::Unmet, "no reset word exists".into()),
        _ => (Status::NotShown, "no reset word was found".into()),
    }
}

fn behaviour(evidence: &Evidence) -> (Status, String) {
    let (behaviour, mdp) = (&evidence.plan.behaviour, evidence.mdp);
    let probabilities = behaviour.initial(mdp.actions());
    let unplayed = (0..mdp.actions()).filter(|&action| probabilities[action] == 0.0);
    match listed(unplayed.map(|action| mdp.action_name(action)), 4) {
        _ if !behaviour.is_fixed() => (Status::Unmet, "it changes with θ".into()),
        names if !names.is_empty() => (Status::Unmet, format!("it never plays {names}")),
        _ => (Status::Met, behaviour.to_string()),
    }
}

/// A sampled constant can refute the hypothesis, and never meet it.
fn interpolation(conditions: Conditions, bound: f64) -> (Status, String) {
    let constant = number(conditions.lipschitz, 4);
    match conditions {
        Conditions { interpolates: false, .. } => {
            (Status::Unmet, "they are not 1 at their own anchor and 0 at the others".into())
        }
        Conditions { proved: true, .. } => (Status::Met, "they interpolate, and average".into()),
        Conditions { lipschitz, .. } if lipschitz >= bound => {
            (Status::Unmet, format!("Σ|ξ| reaches {constant}"))
        }
        _ => (
            Status::NotShown,
            format!("Σ|ξ| was at most {constant} at sampled states, which proves nothing"),
        ),
    }
}

fn step_sizes(evidence: &Evidence) -> Hypothesis {
    let (step_size, formula) = (evidence.plan.step_size, evidence.plan.step_size.formula());
    let shrinks = evidence.plan.kernel.is_some_and(|kernel| kernel.shrinks);
    let finding = match step_size.is_robbins_monro() {
        false => (Status::Unmet, format!("{formula} does not have Σα = ∞ and Σα² < ∞")),
        true if shrinks && !step_size.outlasts_shrinking() => {
            (Status::Unmet, format!("{formula} falls as fast as β, so β is not o(α)"))
        }
        true => (Status::Met, formula),
    };
    hypothesis("the step sizes satisfy (11)", finding)
}

/// `suits` is given whether the kernel ends up sharp, and whether it shrinks.
fn kernel(evidence: &Evidence, name: &str, suits: fn(bool, bool) -> bool) -> Hypothesis {
    let Some(kernel) = evidence.plan.kernel else {
        return hypothesis(name, (Status::Met, "it is the features"));
    };
    let reason = match kernel.shape {
        Shape::Exact => "it is exact".into(),
        _ if kernel.shrinks => "it shrinks by (10b)".into(),
        _ => format!("its width stays {}", number(kernel.width, 3)),
    };
    hypothesis(name, (met_if(suits(kernel.is_sharp(), kernel.shrinks)), reason))
}
