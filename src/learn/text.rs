//! A learner and its report, in words.

use std::fmt;

use super::guarantee::Status;
use super::limit::{Basis, LimitKind};
use super::settings::{Estimate, RestartTo, Sampling};
use super::{Algorithm, Report, Summary};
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

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (summary, limit) = (&self.summary, &self.summary.fixed_point);
        let costs =
            if summary.model.costs { "; costs are negated, so higher is better" } else { "" };
        writeln!(f, "{}{costs}\n", summary.model.description)?;
        let mut row = |label: &str, text: String| {
            writeln!(f, "{}", format!("{label:11}{}", wrapped(&text, 11, 100)).trim_end())
        };
        if let Some(chain) = &summary.chain {
            row("Chain", chain.description.clone())?;
        }
        row("Learner", summary.learner())?;
        row("Sampling", summary.sampling())?;
        row(
            "Guarantee",
            match (&summary.guarantee.theorem, summary.guarantee.holds) {
                (Some(theorem), true) => format!("holds, by {theorem}"),
                (Some(theorem), false) => format!("none: {theorem} needs all of these"),
                (None, _) => "none: no theorem in the papers covers this rule".into(),
            },
        )?;
        for hypothesis in &summary.guarantee.hypotheses {
            let status = match hypothesis.status {
                Status::Met => "      met",
                Status::Unmet => "    UNMET",
                Status::NotShown => "NOT SHOWN",
            };
            row(status, format!("{}: {}", hypothesis.name, hypothesis.reason))?;
        }
        row("", String::new())?;

        let behaviour = limit
            .behaviour_value
            .map(|value| format!(" (the behaviour policy's: {})", number(value, 6)));
        let (value, range) = (number(limit.value, 6), number(limit.range, 4));
        row(
            "Limit",
            format!(
                "{}: value {value} at the start{}, range {range}",
                summary.limit(),
                behaviour.unwrap_or_default()
            ),
        )?;
        let unit = if self.algorithm == Algorithm::FittedVi { "sweep" } else { "step" };
        let share = self
            .relative_error()
            .map(|share| format!(", {}% of the range,", number(100.0 * share, 2)));
        row(
            "Error",
            format!(
                "{}{} → {}{} after {} ({} {})",
                if self.diverged > 0 { "DIVERGED: " } else { "" },
                number(self.error.initial, 3),
                number(self.error.last, 3),
                share.unwrap_or_default(),
                counted(self.steps as usize, unit),
                if summary.settings.estimate == Estimate::Average {
                    "averaged θ,"
                } else {
                    "last θ,"
                },
                counted(self.seeds, "seed"),
            ),
        )?;
        let played = if summary.settings.lookahead {
            "with one step of lookahead"
        } else {
            "by the greedy policy"
        };
        let (mean, episodes) = (
            with_error(self.final_return.mean, self.final_return.standard_error),
            grouped(self.final_return.episodes),
        );
        row("Return", format!("{mean} {played} (standard error; {episodes} episodes)"))?;
        match summary.optimum {
            Some(optimum) if optimum.lower == optimum.upper => {
                row("Optimum", number(optimum.lower, 6))?
            }
            Some(optimum) => row(
                "Optimum",
                format!("{}, certified", crate::solve::interval(optimum.lower, optimum.upper)),
            )?,
            None => {}
        }
        if let Some(found) = summary.approximation {
            let [error, first, second] =
                [found.error, found.bound_13, found.bound_4_2].map(|x| number(x, 3));
            let blur = (found.tolerance > 1e-3 * found.error)
                .then(|| format!(", Q* known to ±{}", number(found.tolerance, 2)));
            row(
                "Against Q*",
                format!(
                    "‖Q_θ* − Q*‖ ≈ {error}; (13) allows {first} and Theorem 4.2 {second} (estimates from {}{})",
                    counted(found.states, "point"),
                    blur.unwrap_or_default()
                ),
            )?;
        }
        for note in &self.notes {
            row("Note", note.clone())?;
        }
        if let Some(folder) = self.files.first().and_then(|file| file.parent()) {
            let names = self
                .files
                .iter()
                .map(|file| file.strip_prefix(folder).unwrap_or(file).display().to_string());
            row("", String::new())?;
            row("Files in", folder.display().to_string())?;
            row("", names.collect::<Vec<_>>().join(", "))?;
        }
        Ok(())
    }
}
