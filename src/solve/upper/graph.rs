//! The finite MDP whose values bound the POMDP's from above.

use fearless_simd::{f64x4, prelude::*};
use rustc_hash::FxHashMap;

use super::index::{Filing, Index};
use crate::mdp::Vector;
use crate::mdp::lanes::{Lanes, larger, prefetch, vectorised};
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

pub(super) struct Node {
    /// `None` for a vertex.
    pub point: Option<Box<Point>>,
    /// The actions that have been looked into.
    pub plans: Vec<Plan>,
    /// An estimate of the lower bound here, which steers the search and certifies nothing.
    pub lower: f64,
    /// How many steps of growth lie between it and a start or a vertex.
    pub depth: u32,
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
            .map(|lane| Lanes(vectorised!(simd => self.lanes::<_, 1>(simd, q, lane)[0].to_array())))
            .collect()
    }

    /// The bound on `V*` at the belief.
    pub fn value(&self, q: &ActionValues) -> f64 {
        vectorised!(simd => self.value_with(simd, q))
    }

    #[inline(always)]
    fn value_with<S: Simd>(&self, simd: S, q: &ActionValues) -> f64 {
        let mut top = f64x4::splat(simd, f64::NEG_INFINITY);
        for pair in 0..q.width / 2 {
            let [first, second] = self.lanes(simd, q, 2 * pair);
            top = top.max(first.max(second));
        }
        if q.width % 2 == 1 {
            let [last] = self.lanes(simd, q, q.width - 1);
            top = top.max(last);
        }
        top.reduce_max()
    }

    /// `N` lanes of the bounds on `Q*`, in one pass over the parts.
    #[inline(always)]
    fn lanes<S: Simd, const N: usize>(
        &self,
        simd: S,
        q: &ActionValues,
        first: usize,
    ) -> [f64x4<S>; N] {
        let mut sums = [f64x4::splat(simd, self.offset); N];
        for (sum, rest) in sums.iter_mut().zip(self.rest.iter().skip(first)) {
            *sum += rest.load(simd);
        }
        let (pairs, odd) = self.parts.as_chunks::<2>();
        for &[a, b] in pairs {
            let (x, y) = (a.lanes::<N>(q, first), b.lanes::<N>(q, first));
            for k in 0..N {
                sums[k] += x[k].load(simd) * a.weight + y[k].load(simd) * b.weight;
            }
        }
        for &part in odd {
            for (sum, x) in sums.iter_mut().zip(part.lanes::<N>(q, first)) {
                *sum += x.load(simd) * part.weight;
            }
        }
        sums
    }
}

impl Part {
    #[inline(always)]
    fn lanes<const N: usize>(self, q: &ActionValues, first: usize) -> &[Lanes] {
        let at = self.node as usize * q.width + first;
        &q.lanes[at..at + N]
    }
}

impl Plan {
    /// The bound on `Q*` for this action.
    #[inline(always)]
    pub fn value<S: Simd>(&self, simd: S, graph: &Graph, discount: f64) -> f64 {
        // Each link's lists lie elsewhere in memory, and the waits for them can overlap.
        for link in &self.links {
            if let Some(part) = link.parts.first() {
                prefetch(simd, part);
            }
            if let Some(rest) = link.rest.first() {
                prefetch(simd, rest);
            }
        }
        let mut future = 0.0;
        for link in &self.links {
            future += link.probability * link.value_with(simd, &graph.q);
        }
        larger(self.reward + discount * future, graph.floor)
    }

    /// The work of finding its value.
    #[inline(always)]
    pub fn work(&self, graph: &Graph) -> usize {
        20 + self.links.iter().map(|link| 25 + graph.q.width * link.parts.len()).sum::<usize>()
    }

    pub fn bytes(&self) -> usize {
        let heap = |link: &Link| size_of_val(&*link.parts) + size_of_val(&*link.rest) * 3 / 2 + 32;
        2 * size_of::<Self>()
            + self.links.iter().map(|link| size_of::<Link>() + heap(link)).sum::<usize>()
    }
}

impl Node {
    /// A start or a vertex, of which nothing is known yet.
    pub fn origin(point: Option<Box<Point>>) -> Self {
        Self { point, plans: Vec::new(), lower: f64::NEG_INFINITY, depth: 0 }
    }

    pub fn plan(&self, action: usize) -> Option<&Plan> {
        self.plans.iter().find(|plan| plan.action == action)
    }
}

impl Graph {
    pub(super) fn new(ground: &Ground) -> Self {
        let vertices = ground.model.states().len();
        Self {
            nodes: std::iter::repeat_with(|| Node::origin(None)).take(vertices).collect(),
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

    pub(super) fn push(&mut self, node: Node, q: &[Lanes], filing: Filing) -> usize {
        let id = self.nodes.len();
        self.nodes.push(node);
        self.q.lanes.extend(q);
        self.by_fingerprint.insert(self.belief(id).fingerprint(), id as u32);
        self.index.add(id, filing);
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

    /// A node's plans, but for those whose actions lie well below its lower bound.
    #[inline(always)]
    pub(super) fn relevant_plans(&self, node: usize) -> impl Iterator<Item = &Plan> {
        let bar = self.q.value(node) - 2.0 * self.gap(node);
        self.nodes[node].plans.iter().filter(move |plan| self.q.get(node, plan.action) >= bar)
    }
}

/// Whether each observation tells the next state to an agent that knew the last one.
fn known_states_stay_known(ground: &Ground) -> bool {
    let (model, mut seen) = (ground.model, Vec::new());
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
