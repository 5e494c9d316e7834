//! The chain that a trajectory follows, prepared once for all seeds.

use std::sync::Arc;

use rayon::prelude::*;

use super::graph::{Extent, Graph};
use super::kernel::{Kernel, Neighbours};
use super::plan::Plan;
use super::settings::RestartTo;
use super::sites::{Site, Sites};
use crate::features::{Evaluator, Features, Pool, Search};
use crate::mdp::successors::Successors;
use crate::mdp::{Mdp, Vector};
use crate::{Monitor, Result, Rng};

pub struct Course {
    pub graph: Graph,
    /// One for each node of the graph.
    pub sites: Sites,
    /// Row 0 draws the node to start at, and row 1 the node to restart at.
    pub entries: Successors<u32>,
    /// The probability of a restart after each step.
    pub restart: f64,
    /// Whether a trajectory that has left the graph meets it again often enough to look for it.
    pub rejoins: bool,
    pub features: Arc<dyn Features>,
    pub kernel: Option<Kernel>,
    neighbours: Option<Neighbours>,
}

/// The nodes that a trajectory enters at, weighted by their share of the steps.
fn entries(mdp: &dyn Mdp, plan: &Plan, anchors: &[Vector]) -> (Pool, Successors<u32>) {
    let (mut nodes, mut entries) = (Pool::default(), Successors::default());
    let starts = || mdp.starts().iter().map(|(p, state)| (*p, state)).collect();
    let restarts: Vec<_> = match plan.restart_to {
        RestartTo::Anchors if plan.restart > 0.0 => {
            anchors.iter().map(|a| (1.0 / anchors.len() as f64, a)).collect()
        }
        _ => starts(),
    };
    for (law, share) in [(starts(), 0.0), (restarts, plan.restart)] {
        law.into_iter().for_each(|(p, state)| entries.push(p, nodes.add(state, share * p) as u32));
        entries.close(0.0, || 0);
    }
    (nodes, entries)
}

impl Course {
    /// The course with as much of the chain worked out as a run of the plan's length will gain
    /// from, judging by the visits of a pilot run.
    pub fn for_running(
        mdp: &dyn Mdp,
        plan: &Plan,
        features: &Arc<dyn Features>,
        pilot: &Pool,
        monitor: &dyn Monitor,
    ) -> Result<Self> {
        let (mut seeds, entries) = entries(mdp, plan, features.anchors());
        let total: f64 = pilot.weights.iter().sum();
        let recurring =
            || pilot.states.iter().zip(&pilot.weights).filter(|&(_, &visits)| visits > 1.0);
        recurring().for_each(|(state, visits)| _ = seeds.add(state, (visits - 1.0) / total));
        let recurs = recurring().map(|(_, visits)| visits).sum::<f64>() / total;
        // Where states seldom recur, few are worth the room that they would take in the cache.
        let least_share = (200.0 / plan.steps as f64).max(if recurs > 0.5 { 1e-7 } else { 1e-4 });
        let extent = Extent { least_share, bytes: 16 << 20 };
        let graph = Graph::explore(mdp, seeds, &plan.flow(mdp), &extent, monitor)?;
        Ok(Self { rejoins: recurs > 0.3, ..Self::new(mdp, plan, features, graph, entries) })
    }

    /// The course with the whole chain worked out, if that is finite and fits in `bytes`. States
    /// that agree to 1e-12 count as one.
    pub fn whole(
        mdp: &dyn Mdp,
        plan: &Plan,
        features: &Arc<dyn Features>,
        bytes: usize,
        monitor: &dyn Monitor,
    ) -> Result<Option<Self>> {
        let (mut seeds, entries) = entries(mdp, plan, features.anchors());
        seeds.weights.iter_mut().for_each(|share| *share += 1.0);
        let extent = Extent { least_share: 0.0, bytes };
        let graph = Graph::explore(mdp, seeds, &plan.flow(mdp), &extent, monitor)?;
        Ok(graph.closed.then(|| Self::new(mdp, plan, features, graph, entries)))
    }

    fn new(
        mdp: &dyn Mdp,
        plan: &Plan,
        features: &Arc<dyn Features>,
        graph: Graph,
        entries: Successors<u32>,
    ) -> Self {
        let neighbours =
            plan.kernel.map(|kernel| Neighbours::new(&kernel, &**features, &mdp.space()));
        let (features, kernel, restart) = (Arc::clone(features), plan.kernel, plan.restart);
        let mut course = Self {
            graph,
            sites: Sites::new(&[]),
            entries,
            restart,
            rejoins: true,
            features,
            kernel,
            neighbours,
        };
        let survey = |surveyor: &mut Surveyor, state| {
            let mut site = Site::default();
            surveyor.survey(state, &mut site);
            site
        };
        let states = course.graph.nodes.states.par_iter().with_min_len(256);
        course.sites =
            Sites::new(&states.map_init(|| course.surveyor(), survey).collect::<Vec<_>>());
        course
    }

    pub fn surveyor(&self) -> Surveyor<'_> {
        Surveyor {
            evaluate: self.features.evaluator(),
            anchors: self.features.anchors(),
            neighbours: self.neighbours.as_ref(),
            kernel: self.kernel,
            search: Search::default(),
        }
    }

    /// Draws the number of steps up to the next restart, which is tossing its coin after each.
    #[inline(always)]
    pub fn lifetime(&self, rng: &mut Rng) -> u64 {
        match self.restart {
            0.0 => u64::MAX,
            1.0 => 1,
            restart => (((-rng.uniform()).ln_1p() / (-restart).ln_1p()) as u64).saturating_add(1),
        }
    }

    /// Draws the node to start at or, if `again`, to restart at.
    #[inline(always)]
    pub fn enter(&self, again: bool, rng: &mut Rng) -> usize {
        self.entries.draw(usize::from(again), rng.bits()).1
    }
}

/// Works out the [`Site`] of any state, with working memory for one thread.
pub struct Surveyor<'a> {
    evaluate: Evaluator<'a>,
    anchors: &'a [Vector],
    neighbours: Option<&'a Neighbours>,
    /// At its present width.
    pub kernel: Option<Kernel>,
    search: Search,
}

impl Surveyor<'_> {
    #[inline(always)]
    pub fn survey(&mut self, state: &Vector, site: &mut Site) {
        (self.evaluate)(state, &mut site.features);
        self.find_near(state, site);
    }

    /// The part of a survey that is left when the features are at hand, or are not needed.
    #[inline(always)]
    pub fn find_near(&mut self, state: &Vector, site: &mut Site) {
        if let (Some(neighbours), Some(kernel)) = (self.neighbours, &self.kernel) {
            neighbours.find(
                kernel,
                self.anchors,
                (state, &site.features),
                &mut self.search,
                &mut site.near,
            );
        }
    }
}
