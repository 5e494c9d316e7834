//! Successors for the observations that a node's own belief rules out.

use std::sync::OnceLock;

use super::{Lower, Tools};
use crate::mdp::Vector;
use crate::solve::atlas::{Outcome, Step};
use crate::solve::ground::Ground;

/// Stands for a successor that is yet to be chosen.
pub(super) const OPEN: u32 = u32::MAX;

/// By region and action, and then outcome: the best node for an agent that knows only the
/// observation, and the work of finding it. Few are ever needed, so each is found at its first use.
pub(super) struct Fallbacks(Vec<Vec<OnceLock<(u32, usize)>>>);

impl Fallbacks {
    pub fn new(ground: &Ground) -> Self {
        Self(
            ground
                .atlas
                .steps
                .iter()
                .map(|step| vec![OnceLock::new(); step.outcomes.len()])
                .collect(),
        )
    }

    /// Forgets them all, and returns the work that they took.
    pub fn forget(&mut self) -> u64 {
        let work = |cell: &mut OnceLock<(u32, usize)>| cell.take().map_or(2, |(_, work)| work);
        self.0.iter_mut().flatten().map(work).sum::<usize>() as u64
    }
}

impl Lower<'_> {
    /// Replaces each successor that is [`OPEN`] by its fallback. It overwrites the queries.
    pub(super) fn fall_back(
        &self,
        tools: &mut Tools,
        (region, action): (usize, usize),
        successors: &mut [u32],
    ) {
        let step = self.ground.atlas.step(region, action);
        let cells = &self.fallbacks.0[region * self.ground.model.actions().len() + action];
        for ((next, cell), outcome) in successors.iter_mut().zip(cells).zip(&step.outcomes) {
            if *next == OPEN {
                *next = cell.get_or_init(|| self.fallback(tools, step, outcome)).0;
            }
        }
    }

    /// The work is set aside, since it is chance which task comes to do it.
    fn fallback(&self, tools: &mut Tools, step: &Step, outcome: &Outcome) -> (u32, usize) {
        let (region, mut belief) = (outcome.region as usize, Vector::default());
        let members = self.ground.atlas.regions.members(region);
        for (place, likelihood) in step.likelihoods(outcome) {
            belief.add(members[place as usize] as usize, likelihood);
        }
        let before = std::mem::take(&mut tools.queries.work);
        let (node, _) = self.best_at(tools, region, &belief);
        (node as u32, std::mem::replace(&mut tools.queries.work, before))
    }
}
