//! A learner's seeds, summed up.

use std::path::PathBuf;

use serde::Serialize;
use statrs::statistics::Statistics;

use super::limit::Basis;
use super::run::{Return, Run};
use super::summary::Summary;
use super::{Algorithm, FeatureKind};
use crate::base::text::{counted, grouped, listed, number};

/// What `learn` found.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The algorithm.
    pub algorithm: Algorithm,
    /// The kind of features.
    pub features: FeatureKind,
    /// The steps of each seed.
    pub steps: u64,
    /// The number of seeds.
    pub seeds: usize,
    /// What the seeds share.
    #[serde(flatten)]
    pub summary: Summary,
    /// The estimate's distance from the limit.
    pub error: Errors,
    /// `max_a Q(start, a)` for the final estimate, averaged over the seeds.
    pub value: f64,
    /// The greedy policy's return. Its standard error covers seeds and episodes, for these anchors.
    #[serde(rename = "return")]
    pub final_return: Return,
    /// How many seeds diverged.
    pub diverged: usize,
    /// The anchors that no seed updated in the second half of its run.
    pub starved: Vec<usize>,
    /// What the reader of these numbers should know, and what to do about it.
    pub notes: Vec<String>,
    /// The files that were written.
    pub files: Vec<PathBuf>,
    /// Each seed's curves.
    #[serde(skip)]
    pub runs: Vec<Run>,
}

/// Distances from the limit in the sup norm.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Errors {
    /// Of `θ₀`.
    pub initial: f64,
    /// At the end, averaged over the seeds. Infinite, and null in JSON, if any diverged.
    #[serde(rename = "final")]
    pub last: f64,
    /// At the end, for the worst seed.
    pub worst: f64,
}

impl Report {
    /// Sums up `runs`, of which there must be at least one.
    pub fn new(summary: Summary, runs: Vec<Run>) -> Self {
        let last = || runs.iter().map(Run::final_error);
        let means = || runs.iter().map(|run| run.final_return.mean);
        let seeds = runs.len() as f64;
        // The seeds' spread holds the episodes' noise too, but a few seeds can agree by chance.
        let within = runs.iter().map(|run| run.final_return.standard_error.powi(2)).mean();
        let variance = if runs.len() > 1 { means().variance().max(within) } else { within };
        let mut starved = runs.first().map(|run| run.starved.clone()).unwrap_or_default();
        starved.retain(|anchor| runs.iter().all(|run| run.starved.binary_search(anchor).is_ok()));
        let mut report = Self {
            algorithm: summary.settings.algorithm,
            features: summary.settings.features,
            steps: summary.settings.steps,
            seeds: runs.len(),
            error: Errors {
                initial: summary.initial_error,
                last: last().sum::<f64>() / seeds,
                worst: Statistics::max(last()),
            },
            value: runs.iter().map(|run| run.value).mean(),
            final_return: Return {
                mean: means().mean(),
                standard_error: (variance / seeds).sqrt(),
                episodes: runs.iter().map(|run| run.final_return.episodes).sum(),
            },
            diverged: runs.iter().filter(|run| run.diverged_at.is_some()).count(),
            starved,
            notes: Vec::new(),
            files: Vec::new(),
            summary,
            runs,
        };
        let trouble =
            report.divergence().or_else(|| report.starvation()).or_else(|| report.slowness());
        report.notes = [trouble, report.doubt()].into_iter().flatten().collect();
        report
    }

    /// The final error as a share of the limit's range, unless that is flat or a seed diverged.
    pub(super) fn relative_error(&self) -> Option<f64> {
        let (range, initial) = (self.summary.fixed_point.range, self.error.initial);
        (range > 1e-9 * initial && range > 0.0 && self.diverged == 0)
            .then(|| self.error.last / range)
    }

    fn divergence(&self) -> Option<String> {
        let rate = self.summary.fixed_point.growth_rate.filter(|&rate| rate > 1e-4);
        let first = self.runs.iter().filter_map(|run| run.diverged_at).min();
        let seeds = counted(self.seeds, "seed");
        let what = first.map(|step| {
            format!("{} of {seeds} diverged, the first at step {}.", self.diverged, grouped(step))
        });
        let why = rate.map(|rate| {
            format!(
                "The limit is unstable: the mean update has an eigenvalue with real part +{}.",
                number(rate, 3)
            )
        });
        let plan = &self.summary.settings;
        let remedy = match plan.kernel {
            _ if !self.summary.conditions.proved && self.summary.conditions.lipschitz > 1.0 => {
                "These features can expand errors; ones that average, such as grid, cannot."
            }
            Some(kernel) if !kernel.is_sharp() => {
                "A narrower kernel, --shrink or --algorithm ibql avoids this."
            }
            _ => "The default algorithm, with its guarantee, avoids this.",
        };
        let found: Vec<_> = what.into_iter().chain(why).collect();
        (!found.is_empty()).then(|| format!("{} {remedy}", found.join(" ")))
    }

    fn starvation(&self) -> Option<String> {
        let (summary, count) = (&self.summary, self.starved.len());
        if count == 0 || summary.settings.restarts_at_anchors() {
            return None;
        }
        let name = |&anchor: &usize| match summary.model.axes.get(anchor) {
            Some(state) if self.features == FeatureKind::Belief => state.clone(),
            _ => format!("number {anchor}"),
        };
        Some(format!(
            "{count} of the {} {} never approached in the second half of the run: {}. Their values are \
             not being learned, so the run cannot converge on them. Restart at the anchors with \
             --restart-to anchors --restart 0.1, or choose anchors that recur.",
            counted(summary.anchors, "anchor"),
            if count == 1 { "was" } else { "were" },
            listed(self.starved.iter().map(name), 8),
        ))
    }

    /// Extrapolates the last decade of the error's fall.
    fn slowness(&self) -> Option<String> {
        let computed =
            matches!(self.summary.fixed_point.basis, Basis::Exact | Basis::Estimated { .. });
        let share = self.relative_error().filter(|&share| share > 0.05 && computed)?;
        let earlier = self.runs[0].steps.iter().rposition(|&step| step <= self.steps / 10);
        let before = earlier.map(|at| self.runs.iter().map(|run| run.errors[at]).mean());
        // An error that has only begun to fall will speed up, and noise falls as 1/√t at best.
        let slope = before.map_or(0.0, |before| (before / self.error.last).log10());
        let advice = match self.steps as f64 * (share / 0.02).powf(1.0 / slope.min(0.67)) {
            _ if self.algorithm == Algorithm::FittedVi => {
                "Each further sweep multiplies it by γ at most".into()
            }
            needed if slope > 0.1 && needed < 1e15 => {
                format!("At its present rate, reaching 2% takes about --steps {:.0e}", needed)
            }
            _ => "It has hardly begun to fall: try a hundred times the --steps, or fewer --anchors"
                .into(),
        };
        Some(format!("The error is still large. {advice}."))
    }

    /// Why the error may not be what it seems.
    fn doubt(&self) -> Option<String> {
        let limit = &self.summary.fixed_point;
        match limit.basis {
            Basis::Substitute => Some("No limit of this rule was found, so the error is measured from θ*.".into()),
            Basis::Missing => Some("These features have no fixed point that could be found, so the error is measured from θ₀.".into()),
            Basis::Estimated { steps, .. } if steps < 4 * self.steps => Some(format!(
                "The limit's run is not long beside the seeds', so the error is partly its own. \
                 Give --limit-steps {:e}, or 4 seeds or more.",
                4.0 * self.steps as f64
            )),
            _ if !limit.unique => Some(
                "The visited states can hardly tell some anchors apart, so the limit is one of many \
                 and the error may level off."
                    .into(),
            ),
            _ => None,
        }
    }
}
