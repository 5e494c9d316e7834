//! Moving along a trajectory, whatever is learned from it.

use fearless_simd::Simd;

use super::Shape;
use super::course::{Course, Surveyor};
use super::graph::END;
use super::sites::{Near, Site};
use crate::Rng;
use crate::features::Recipe;
use crate::mdp::{Mdp, Simulator, Vector, View};

/// Where a trajectory stands.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Node(usize),
    /// Off the graph, at the state in this one of the two buffers.
    Buffer(usize),
    /// The episode has ended.
    End,
}

/// Moves along a [`Course`]: by table on its graph, and by the simulator off it.
pub struct Walker<'a> {
    pub course: &'a Course,
    simulator: Box<dyn Simulator + 'a>,
    pub surveyor: Surveyor<'a>,
    buffers: [(Vector, Site); 2],
    /// Whether a state is its own features, so that a buffer need not hold a copy.
    own_features: bool,
    /// The simulator has a stream of its own, so that the learner's can stay in registers.
    rng: Rng,
}

impl<'a> Walker<'a> {
    pub fn new(mdp: &'a dyn Mdp, course: &'a Course, rng: Rng) -> Self {
        let exact = course.kernel.is_some_and(|kernel| kernel.shape == Shape::Exact);
        Self {
            course,
            simulator: mdp.simulator(),
            surveyor: course.surveyor(),
            buffers: Default::default(),

            own_features: course.features.recipe() == Some(Recipe::Belief) && !exact,
            rng,
        }
    }

    /// The features at a place. They are all 0 once the episode has ended.
    #[inline(always)]
    pub fn features(&self, place: Place) -> View<'_> {
        match place {
            Place::Node(node) => self.course.sites.features(node),
            Place::Buffer(buffer) if self.own_features => self.buffers[buffer % 2].0.view(),
            Place::Buffer(buffer) => self.buffers[buffer % 2].1.features.view(),
            Place::End => View { blocks: &[], lanes: &[] },
        }
    }

    #[inline(always)]
    pub fn near(&self, place: Place) -> &Near {
        match place {
            Place::Node(node) => self.course.sites.near(node),
            Place::Buffer(buffer) => &self.buffers[buffer % 2].1.near,
            Place::End => &[],
        }
    }

    /// The expected reward, and the successor drawn. On the graph, `bits` draw it.
    #[inline(always)]
    pub fn step<S: Simd>(
        &mut self,
        simd: S,
        here: Place,
        actions: usize,
        action: usize,
        bits: u64,
    ) -> (f64, Place) {
        let successors = &self.course.graph.successors;
        if let Place::Node(node) = here
            && !successors.is_empty(node * actions + action)
        {
            let (reward, next) = successors.draw(node * actions + action, bits);
            if next == END as usize {
                return (reward, Place::End);
            }
            // The next draw's memory arrives while this step is learned from.
            successors.prefetch(simd, next * actions);
            return (reward, Place::Node(next));
        }
        self.simulate(here, action)
    }

    #[inline(never)]
    fn simulate(&mut self, here: Place, action: usize) -> (f64, Place) {
        let rng = &mut self.rng;
        let (nodes, [first, second]) = (&self.course.graph.nodes, &mut self.buffers);
        // Features are read anyway, whereas a node's own copy would be one more wait for memory.
        let state_of = |node| match self.own_features {
            true => self.course.sites.features(node),
            false => nodes.states[node].view(),
        };
        let (state, (next, site), buffer) = match here {
            Place::Node(node) => {
                second.0.set(state_of(node));
                (&second.0, first, 0)
            }
            Place::Buffer(1) => (&second.0, first, 0),
            _ => (&first.0, second, 1),
        };
        let follows = matches!(here, Place::Buffer(_));
        let (reward, goes_on) = self.simulator.advance(state, action, follows, rng, next);
        if !goes_on {
            return (reward, Place::End);
        }
        // Looking up a long state costs more than features that are only the state again.
        if self.course.rejoins
            && (next.blocks.len() <= 4 || !self.own_features)
            && let Some(node) = nodes.candidate(next)
            && state_of(node).is_same(next.view())
        {
            return (reward, Place::Node(node));
        }
        if self.own_features {
            self.surveyor.find_near(next, site);
        } else {
            self.surveyor.survey(next, site);
        }
        (reward, Place::Buffer(buffer))
    }
}
