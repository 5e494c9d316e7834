//! The greedy policy's return against steps, under the optimum.

use super::convergence::crosses;
use super::facets::{self, Facet};
use super::{FigurePlan, point, time_axis};
use crate::experiment::results::Outcome;
use crate::experiment::statistics::Estimator;
use crate::experiment::{Statistic, caption};
use crate::learn::Run;
use crate::plot::{Axis, Figure, Panel, Point, Series};

pub fn figure(plan: &FigurePlan, outcomes: &[&Outcome]) -> Figure {
    let panels = facets::split(outcomes, None).iter().map(|facet| panel(plan, facet)).collect();
    let seeds = caption::seeds(outcomes.iter().map(|outcome| outcome.runs.len()), plan.statistic);
    let caption = caption::join([
        format!(
            "The discounted return of the greedy policy while it learns, on {}.",
            caption::models(outcomes)
        ),
        format!("A line is {seeds}; each seed plays episodes of its own."),
        caption::method(outcomes),
        caption::divergence(
            outcomes,
            "a cross marks the step, and from then on the run keeps its last policy",
        ),
    ]);
    Figure::new(panels, caption)
}

fn curve(outcome: &Outcome, statistic: Statistic) -> Vec<Point> {
    let estimator = Estimator::shared(statistic, outcome.runs.len());
    let regular = |run: &Run| {
        run.returns
            .iter()
            .map(|at| at.0)
            .filter(|&step| Some(step) != run.diverged_at)
            .collect::<Vec<_>>()
    };
    let mut steps = outcome.runs.iter().map(regular).max_by_key(Vec::len).unwrap_or_default();
    steps.push(outcome.summary.settings.steps);
    steps.dedup();
    let at = |step: u64| {
        let latest =
            |run: &Run| run.returns.iter().rfind(|at| at.0 <= step).map_or(f64::NAN, |at| at.1);
        point(step as f64, estimator.of(outcome.runs.iter().map(latest)))
    };
    steps.into_iter().map(at).collect()
}

fn panel(plan: &FigurePlan, facet: &Facet) -> Panel {
    let panel =
        facet.head(plan.panel(time_axis(&facet.outcomes()), Axis::linear("discounted return")));
    let lines = facet.lines.iter().flat_map(|line| {
        let points = curve(line.outcomes[0], plan.statistic);
        let series = match points.len() {
            1 => Series::new(crate::plot::Mark::Markers, &line.label, points),
            _ => Series::line(&line.label, points),
        };
        [series.ink(line.ink), crosses(line.outcomes[0], line.ink, |run| run.final_return.mean)]
    });
    lines.chain(facet.optimum()).fold(panel, Panel::with)
}
