//! A learner and its report, in words.

use std::fmt;

use super::guarantee::{Guarantee, Hypothesis, Status};
use super::limit::{Basis, LimitKind};
use super::settings::{Estimate, RestartTo, Sampling};
use super::{Algorithm, Approximation, Interval, Report, Return, Summary};
use crate::base::files::abridged;
use crate::base::text::{counted, grouped, number, spelled, wrapped};

impl Summary {
    /// The algorithm and its features: `q-learning on shepard features at 13 anchors`.
    pub fn learner(&self) -> String {
        let plan = &self.settings;
        let algorithm = if plan.algorithm == Algorithm::Custom {
            "a custom rule".into()
        } else {
            spelled(plan.algorithm)
        };
        let mut text = format!(
            "{algorithm} on {} features at {}",
            spelled(plan.features),
            counted(self.anchors, "anchor")
        );
        if plan.refine > 0 {
            text += &format!(" after {}", counted(plan.refine as usize, "refinement"));
        }
        text.extend(plan.kernel.map(|kernel| format!(", with {kernel}")));
        if plan.lambda > 0.0 {
            text += &format!(" and traces of λ = {}", plan.lambda);
        }
        if plan.initial != 0.0 {
            text += &format!(", from θ₀ = {}", plan.initial);
        }
        text
    }

    /// How transitions are drawn: `one trajectory of uniformly random actions`.
    pub fn sampling(&self) -> String {
        let plan = &self.settings;
        let (behaviour, p) = (&plan.behaviour, number(plan.restart, 6));
        let stratified =
            if plan.sampling == Sampling::Stratified { ", with stratified draws" } else { "" };
        match (plan.algorithm, plan.restart, plan.restart_to) {
            (Algorithm::FittedVi, ..) => "exact sweeps over the anchors".into(),
            (Algorithm::SampledVi, ..) => format!(
                "sweeps of {} from each anchor and action",
                counted(plan.draws as usize, "draw")
            ),
            (_, 0.0, _) => format!("one trajectory of {behaviour}"),
            (_, 1.0, _) => {
                format!("{behaviour}, restarting at an anchor after every step{stratified}")
            }
            (.., RestartTo::Anchors) => {
                format!("{behaviour}, restarting at an anchor with probability {p}")
            }
            (.., RestartTo::Start) => {
                format!("{behaviour}, in episodes that end with probability {p} after each step")
            }
        }
    }

    /// What the error is measured from: `θ*, computed exactly`.
    pub fn limit(&self) -> String {
        let kind = match self.fixed_point.kind {
            LimitKind::ThetaStar => "θ*",
            LimitKind::BehaviourValue => "the behaviour policy's θ*",
            LimitKind::Smoothed => "the fixed point of the smoothed operator (18)",
            LimitKind::Clusters => "the fixed point of the cluster MDP",
            LimitKind::MeanUpdate => "the zero of the mean update",
        };
        match self.fixed_point.basis {
            Basis::Exact => format!("{kind}, computed exactly"),
            Basis::Estimated { steps, resolution } => format!(
                "{kind}, estimated by an independent run of {} steps that moved by {} in its second half",
                grouped(steps),
                number(resolution, 2)
            ),
            Basis::Substitute => format!("{kind}, since no limit of the rule itself was found"),
            Basis::Missing => "θ₀, since no limit was found".into(),
        }
    }
}

/// A mean and its standard error, to the same decimal place.
fn with_error(mean: f64, error: f64) -> String {
    if error <= 1e-9 * mean.abs() {
        return format!("{} ± 0", number(mean, 6));
    }
    let places = (1.0 - error.log10().floor()).clamp(0.0, 12.0) as usize;
    format!("{mean:.places$} ± {error:.places$}")
}

/// One labelled line of the report.
type Row = (&'static str, String);

fn guarantee(guarantee: &Guarantee) -> Vec<Row> {
    let verdict = match (&guarantee.theorem, guarantee.holds) {
        (Some(theorem), true) => format!("holds, by {theorem}"),
        (Some(theorem), false) => format!("none: {theorem} needs all of these"),
        (None, _) => "none: no theorem in the papers covers this rule".into(),
    };
    let hypotheses = guarantee.hypotheses.iter().map(|Hypothesis { name, status, reason }| {
        let status = match status {
            Status::Met => "      met",
            Status::Unmet => "    UNMET",
            Status::NotShown => "NOT SHOWN",
        };
        (status, format!("{name}: {reason}"))
    });
    [("Guarantee", verdict)].into_iter().chain(hypotheses).collect()
}

fn limit(summary: &Summary) -> String {
    let limit = &summary.fixed_point;
    let behaviour = limit
        .behaviour_value
        .map_or(String::new(), |value| format!(" (the behaviour policy's: {})", number(value, 6)));
    let (value, range) = (number(limit.value, 6), number(limit.range, 4));
    format!("{}: value {value} at the start{behaviour}, range {range}", summary.limit())
}

fn error(report: &Report) -> String {
    let unit = if report.algorithm == Algorithm::FittedVi { "sweep" } else { "step" };
    let (steps, initial) = (counted(report.steps as usize, unit), number(report.error.initial, 3));
    let last = number(report.error.last, 3);
    let course = match report.relative_error() {
        _ if report.diverged > 0 => format!("DIVERGED: {initial} → ∞ within"),
        Some(share) => {
            format!("{initial} → {last}, {}% of the range, after", number(100.0 * share, 2))
        }
        None => format!("{initial} → {last} after"),
    };
    let averaged = report.summary.settings.estimate == Estimate::Average;
    let estimate = if averaged { "averaged" } else { "last" };
    format!("{course} {steps} ({estimate} θ, {})", counted(report.seeds, "seed"))
}

fn final_return(report: &Report) -> String {
    let Return { mean, standard_error, episodes } = report.final_return;
    let lookahead = report.summary.settings.lookahead;
    let played = if lookahead { "with one step of lookahead" } else { "by the greedy policy" };
    let (mean, episodes) = (with_error(mean, standard_error), grouped(episodes));
    format!("{mean} {played} (standard error; {episodes} episodes)")
}

fn optimum(Interval { lower, upper }: Interval) -> String {
    if lower == upper {
        return number(lower, 6);
    }
    format!("{}, certified", crate::solve::interval(lower, upper))
}

fn approximation(found: Approximation) -> String {
    let [error, first, second] =
        [found.error, found.bound_13, found.bound_4_2].map(|x| number(x, 3));
    let mut basis = counted(found.states, "point");
    if found.tolerance > 1e-3 * found.error {
        basis += &format!(", Q* known to ±{}", number(found.tolerance, 2));
    }
    format!(
        "‖Q_θ* − Q*‖ ≈ {error}; (13) allows {first} and Theorem 4.2 {second} (estimates from {basis})"
    )
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (summary, blank) = (&self.summary, || ("", String::new()));
        let mut rows: Vec<Row> = Vec::new();
        rows.extend(summary.chain.as_ref().map(|chain| ("Chain", chain.description.clone())));
        rows.extend([("Learner", summary.learner()), ("Sampling", summary.sampling())]);
        rows.extend(guarantee(&summary.guarantee));
        rows.extend([blank(), ("Limit", limit(summary)), ("Error", error(self))]);
        rows.push(("Return", final_return(self)));
        rows.extend(summary.optimum.map(|interval| ("Optimum", optimum(interval))));
        rows.extend(summary.approximation.map(|found| ("Against Q*", approximation(found))));
        rows.extend(self.notes.iter().map(|note| ("Note", note.clone())));
        if let Some(folder) = self.files.first().and_then(|file| file.parent()) {
            let names = self.files.iter().map(|file| file.strip_prefix(folder).unwrap_or(file));
            rows.extend([blank(), ("Files in", folder.display().to_string())]);
            rows.push(("", abridged(names).join(", ")));
        }

        let costs =
            if summary.model.costs { "; costs are negated, so higher is better" } else { "" };
        writeln!(f, "{}{costs}\n", summary.model.description)?;
        rows.iter().try_for_each(|(label, text)| {
            writeln!(f, "{}", format!("{label:11}{}", wrapped(text, 11, 100)).trim_end())
        })
    }
}
