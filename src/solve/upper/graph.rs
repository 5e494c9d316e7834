//! The finite MDP whose values bound the POMDP's from above.

use fearless_simd::{f64x4, prelude::*};
use rustc_hash::FxHashMap;

use super::index::Index;
use crate::mdp::Vector;
use crate::mdp::lanes::{Lanes, WIDTH, larger, vectorised};
use crate::solve::action_values::ActionValues;
use crate::solve::ground::{Ground, Point};

/// The invariant that certifies the upper bound: `q` is nowhere below `Q*`, and each link spells
/// out its belief as a weighted sum of nodes. `Q*` is convex, so a backup through links keeps it.
pub struct Graph {
    /// The vertices, in the order of the states, and then the other beliefs.
    pub(super) nodes: Vec<Node>,
    pub(super) q: ActionValues,
    pub(super) vertices: usize,
    /// Whether the vertices' values can still fall. If a known state stays known, they cannot.
    pub(super) open_vertices: bool,
    pub(super) by_fingerprint: FxHashMap<u64, u32>,
    pub(super) index: Index,
    pub(super) floor: f64,
    pub(super) ceiling: f64,
}

#[derive(Default)]
pub(super) struct Node {
    /// `None` for a vertex.
    pub point: Option<Box<Point>>,
    /// The actions that have been looked into.
    pub plans: Vec<Plan>,
    /// An estimate of the lower bound here, which steers the search and certifies nothing.
    pub lower: f64,
}

/// One action at one node.
pub(super) struct Plan {
    pub action: usize,
    pub reward: f64,
    pub links: Vec<Link>,
    /// The work that had been spent when the links were chosen.
    pub made_at: u64,
}

/// The belief after one observation, as a weighted sum of nodes and a rest of known worth.
#[derive(Clone, Default)]
pub(super) struct Link {
    pub observation: u32,
    pub probability: f64,
    pub parts: Box<[Part]>,
    /// The rest's worth for each action, or empty for none, and its worth for all alike.
    pub rest: Box<[Lanes]>,
    pub offset: f64,
    /// The estimated gap at the belief.
    pub gap: f64,
    /// How much of that is due to this link. It is negated once the link has a node of its own,
    /// since only a new plan can then help.
    pub leak: f64,
}

#[derive(Clone, Copy)]
#[repr(C, packed(4))]
pub(super) struct Part {
    pub node: u32,
    pub weight: f64,
}

impl Link {
    /// The bound on `Q*` at the belief, for each action.
    pub fn values(&self, q: &ActionValues) -> Vec<Lanes> {
        (0..q.width)
            .map(|lane| Lanes(vectorised!(simd => self.lanes(simd, q, lane).to_array())))
            .collect()
    }

    /// The bound on `V*` at the belief.
    pub fn value(&self, q: &ActionValues) -> f64 {
        vectorised!(simd => self.value_with(simd, q))
    }

    #[inline(always)]
    fn value_with<S: Simd>(&self, simd: S, q: &ActionValues) -> f64 {
        let mut top = self.lanes(simd, q, 0);
        for lane in 1..q.width {
            top = top.max(self.lanes(simd, q, lane));
        }
        top.reduce_max()
    }

    #[inline(always)]
    fn lanes<S: Simd>(&self, simd: S, q: &ActionValues, lane: usize) -> f64x4<S> {
        let (pairs, odd) = self.parts.as_chunks::<2>();
        let mut sum = self.rest.get(lane).unwrap_or(&Lanes::ZERO).load(simd) + self.offset;
        for [a, b] in pairs {
            sum += a.lanes(simd, q, lane) + b.lanes(simd, q, lane);
        }
        for part in odd {
            sum += part.lanes(simd, q, lane);
        }
        sum
    }
}

impl Part {
    #[inline(always)]
    fn lanes<S: Simd>(self, simd: S, q: &ActionValues, lane: usize) -> f64x4<S> {
        q.lanes[self.node as usize * q.width + lane].load(simd) * self.weight
    }
}

impl Plan {
    /// The bound on `Q*` for this action.
    #[inline(always)]
    pub fn value<S: Simd>(&self, simd: S, q: &ActionValues, discount: f64) -> f64 {
        let mut future = 0.0;
        for link in &self.links {
            future += link.probability * link.value_with(simd, q);
        }
        self.reward + discount * future
    }

    pub fn parts(&self) -> usize {
        self.links.iter().map(|link| link.parts.len()).sum()
    }

    pub fn bytes(&self) -> usize {
        let heap = |link: &Link| size_of_val(&*link.parts) + size_of_val(&*link.rest) * 3 / 2 + 32;
        2 * size_of::<Self>()
            + self.links.iter().map(|link| size_of::<Link>() + heap(link)).sum::<usize>()
    }
}

impl Node {
    pub fn plan(&self, action: usize) -> Option<&Plan> {
        self.plans.iter().find(|plan| plan.action == action)
    }
}

impl Graph {
    pub(super) fn new(ground: &Ground) -> Self {
        let vertices = ground.model.states().len();
        let vertex = || Node { lower: f64::NEG_INFINITY, ..Node::default() };
        Self {
            nodes: std::iter::repeat_with(vertex).take(vertices).collect(),
            q: ground.informed.clone(),
            vertices,
            open_vertices: !known_states_stay_known(ground),
            by_fingerprint: FxHashMap::default(),
            index: Index::default(),
            floor: ground.scale.floor,
            ceiling: ground.scale.ceiling,
        }
    }

    /// The belief of a node that is not a vertex.
    #[inline(always)]
    pub(super) fn belief(&self, node: usize) -> &Vector {
        &self.nodes[node].point.as_ref().expect("the node is no vertex").belief
    }

    pub(super) fn point(&self, ground: &Ground, node: usize) -> std::borrow::Cow<'_, Point> {
        match &self.nodes[node].point {
            Some(point) => std::borrow::Cow::Borrowed(point),
            None => {
                let region =
                    ground.atlas.regions.places(node).next().map_or(0, |(region, _)| region);
                std::borrow::Cow::Owned(Point { region, belief: Vector::unit(node) })
            }
        }
    }

    /// The node whose belief is `belief` but for rounding.
    pub(super) fn find(&self, belief: &Vector) -> Option<usize> {
        let mut entries = belief.iter();
        if let (Some((state, _)), None) = (entries.next(), entries.next()) {
            return Some(state);
        }
        let node = *self.by_fingerprint.get(&belief.fingerprint())? as usize;
        self.belief(node).is_same(belief).then_some(node)
    }

    pub(super) fn push(&mut self, node: Node, q: &[Lanes]) -> usize {
        let id = self.nodes.len();
        self.nodes.push(node);
        self.q.lanes.extend(q);
        self.by_fingerprint.insert(self.belief(id).fingerprint(), id as u32);
        let mut index = std::mem::take(&mut self.index);
        index.add(self, id);
        self.index = index;
        id
    }

    /// Files the nodes anew at their present values, and returns the work done.
    pub fn reindex(&mut self) -> usize {
        self.index = Index::default();
        let (index, work) = Index::new(self);
        self.index = index;
        work
    }

    #[inline(always)]
    pub(super) fn gap(&self, node: usize) -> f64 {
        larger(self.q.value(node) - larger(self.nodes[node].lower, self.floor), 0.0)
    }

    /// The memory that a node takes besides its plans.
    pub(super) fn bytes(&self, node: usize) -> usize {
        let blocks = self.nodes[node].point.as_ref().map(|point| point.belief.lanes.len());
        blocks.map_or(0, |blocks| 320 + 36 * blocks + 64 * self.q.width)
    }

    /// Backs up these nodes in turn, and returns the work done. An action that lies well below the
    /// node's lower bound is left alone.
    pub(super) fn sweep(&mut self, nodes: impl Iterator<Item = usize>, discount: f64) -> usize {
        vectorised!(simd => sweep(simd, self, nodes, discount))
    }
}

#[inline(always)]
fn sweep<S: Simd>(
    simd: S,
    graph: &mut Graph,
    nodes: impl Iterator<Item = usize>,
    discount: f64,
) -> usize {
    let mut work = 0;
    for node in nodes {
        let relevant = graph.q.value(node) - 2.0 * graph.gap(node);
        for plan in &graph.nodes[node].plans {
            if graph.q.get(node, plan.action) < relevant {
                continue;
            }
            let value = larger(plan.value(simd, &graph.q, discount), graph.floor);
            let held = &mut graph.q.row_mut(node)[plan.action / WIDTH].0[plan.action % WIDTH];
            *held = held.min(value);
            work += 20 + 25 * plan.links.len() + graph.q.width * plan.parts();
        }
        work += 30;
    }
    work
}

/// Whether each observation tells the next state to an agent that knew the last one.
fn known_states_stay_known(ground: &Ground) -> bool {
    let (model, mut seen) = (&ground.model, Vec::new());
    model.pairs().all(|(action, state)| {
        let reached = model.transition(action, state).columns;
        reached.len() == 1 || {
            seen.clear();
            seen.extend(
                reached.iter().flat_map(|&next| model.emission(action, next as usize).columns),
            );
            seen.sort_unstable();
            seen.is_sorted_by(|a: &u32, b| a < b)
        }
    })
}
