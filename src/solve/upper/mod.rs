//! The upper bound: heuristic search on a finite MDP of beliefs.
//!
//! Each belief that follows a node is linked to a weighted sum of nodes, as if the agent were told
//! which one holds. That can only help it, so the MDP's values bound the POMDP's. A round finds
//! where the MDP's best policy goes, makes nodes of the beliefs where the telling helps most, and
//! backs up until that no longer pays.

mod flow;
mod forget;
mod graph;
mod grow;
mod index;
mod interpolate;
mod links;
mod packing;
mod settle;

pub(super) use graph::Graph;
pub(super) use interpolate::Interpolator;

use rayon::prelude::*;

use super::budget::Meter;
use super::ground::Ground;
use super::lower::{Library, Queries};
use super::pool::{Buffers, Pool};
use crate::belief::Filter;
use flow::Task;
use graph::Node;
use index::Filing;
use links::Links;

/// A round spends about this many times as much work on growing as on finding where to grow.
const GROWTH: f64 = 14.0;

/// A plan is made anew unless it was made after this share of the work so far.
const FRESH: f64 = 0.6;

/// Tasks are done in batches of this many. Small ones see each other's nodes sooner, and overrun a
/// limit by less.
const BATCH: usize = 64;

pub(super) struct Upper<'a> {
    ground: &'a Ground<'a>,
    pub meter: Meter<'a>,
    pool: Pool<'a, Tools>,
    graph: Graph,
    /// The node of each start.
    roots: Vec<usize>,
    /// What will flow into each node in the next pass.
    inflow: Vec<f64>,
    /// The nodes that enough flows through, in increasing order, with their flows.
    active: Vec<(usize, f64)>,
    /// The worth of the least task that the last round took on.
    bar: f64,
    /// How many nodes a wave may add. It keeps the work of growing in proportion to the rest.
    quota: f64,
    /// The longest leap that settling dares.
    stride: f64,
    pub bytes: usize,
    /// The work at which the index, and the estimates of the lower bound, are next renewed.
    reindex_at: u64,
    estimate_at: u64,
}

/// One thread's buffers.
struct Tools {
    filter: Filter,
    interpolator: Interpolator,
    queries: Queries,
    links: Links,
    work: usize,
}

impl Tools {
    fn new(ground: &Ground) -> Self {
        let interpolator = Interpolator::new(ground.model.states().len());
        let (queries, links) = Default::default();
        Self { filter: ground.filter.clone(), interpolator, queries, links, work: 0 }
    }
}

impl Buffers for Tools {
    fn take_work(&mut self) -> usize {
        let counts = [&mut self.work, &mut self.interpolator.work, &mut self.queries.work];
        counts.into_iter().map(std::mem::take).sum()
    }
}

impl<'a> Upper<'a> {
    /// Begins with the Fast Informed Bound.
    pub fn new(ground: &'a Ground<'a>, meter: Meter<'a>) -> Self {
        let mut graph = Graph::new(ground);
        let mut q = Vec::new();
        let mut root = |start| {
            let point = ground.start(start);
            if let Some(vertex) = graph.find(&point.belief).filter(|&node| node < graph.vertices) {
                return vertex;
            }
            graph.q.mix(&point.belief, &mut q);
            let filing = Filing::new(&graph, &point.belief, &q);
            graph.push(Node::origin(Some(Box::new(point))), &q, filing)
        };
        Self {
            ground,
            meter,
            pool: Pool::new(|| Tools::new(ground)),
            roots: (0..ground.starts.len()).map(&mut root).collect(),
            graph,
            inflow: Vec::new(),
            active: Vec::new(),
            bar: 0.0,
            quota: 4.0,
            stride: *settle::STRIDE.start(),
            bytes: 0,
            reindex_at: 0,
            estimate_at: 0,
        }
    }

    /// The bound at the start.
    pub fn value(&self) -> f64 {
        let starts = self.ground.starts.iter().zip(&self.roots);
        starts.map(|((weight, _), &root)| weight * self.graph.q.value(root)).sum()
    }

    /// Lowers the bound until `work` has been spent in all, within about `bytes` of memory.
    pub fn advance(&mut self, work: u64, bytes: usize, library: &Library) {
        while self.meter.spent < work && !self.meter.is_spent() {
            let (began, before) = (self.meter.spent, self.value());
            self.spread_flow();
            let wanted = GROWTH * (self.meter.spent - began) as f64;
            if self.bytes > bytes {
                self.forget(bytes * 2 / 3);
                self.spread_flow();
            }
            self.estimate(library);
            let before_growing = self.meter.spent;
            let grown = self.grow_in_waves(library, bytes);
            let factor =
                if ((self.meter.spent - before_growing) as f64) < wanted { 1.2 } else { 0.85 };
            self.quota = (self.quota * factor).clamp(4.0, 4.0 + self.active.len() as f64 / 4.0);
            self.settle(&grown, began, before);
            if self.meter.spent >= self.reindex_at {
                self.reindex();
            }
            self.meter.spent += 2000;
        }
    }

    /// The bound at every belief.
    pub fn finish(self) -> Graph {
        self.graph
    }

    fn reindex(&mut self) {
        let work = self.graph.reindex();
        self.meter.spent += work as u64;
        self.reindex_at = self.meter.spent + 5 * work as u64;
    }

    /// Renews the lower bound at the active nodes, or just at those that have none.
    fn estimate(&mut self, library: &Library) {
        let all = self.meter.spent >= self.estimate_at;
        let due = |&node: &usize| all || self.graph.nodes[node].lower.is_infinite();
        let nodes: Vec<usize> = self.active.iter().map(|&(node, _)| node).filter(due).collect();
        let (lowers, work) = self.pool.map(&nodes, |tools, &node| {
            self.lower_at(tools, &self.graph.point(self.ground, node), library)
        });
        for (node, lower) in nodes.into_iter().zip(lowers) {
            self.graph.nodes[node].lower = lower;
        }
        self.meter.spent += work;
        if all {
            self.estimate_at = self.meter.spent + 20 * work;
        }
    }

    /// Does the worthiest tasks, then those as worthy at the nodes that they add, and so on.
    /// Returns the nodes added.
    fn grow_in_waves(&mut self, library: &Library, bytes: usize) -> Vec<usize> {
        let stale = (self.meter.spent as f64 * FRESH) as u64;
        let quota = self.quota as usize;
        let (mut frontier, mut grown, mut left) = (self.active.clone(), Vec::new(), 8 * quota);
        let mut bar = 0.5 * self.bar;
        for wave in 0.. {
            let offers = |nodes: &[(usize, f64)]| {
                let mut tasks = Vec::new();
                for &(node, flow) in nodes {
                    self.graph.tasks(node, flow, bar, stale, &mut tasks);
                }
                tasks
            };
            let mut tasks = frontier.par_chunks(128).map(offers).collect::<Vec<_>>().concat();
            self.meter.spent +=
                (frontier.len() * (150 + 10 * self.graph.q.actions) + 30 * tasks.len()) as u64;
            let order = |a: &(f64, Task), b: &(f64, Task)| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1));
            if tasks.len() > 4 * quota {
                tasks.select_nth_unstable_by(4 * quota, order);
                tasks.truncate(4 * quota + 1);
            }
            tasks.sort_unstable_by(order);
            let mut grows =
                tasks.iter().enumerate().filter(|(_, task)| matches!(task.1, Task::Grow { .. }));
            let cut = grows.nth(quota.min(left)).map_or(tasks.len(), |(at, _)| at).min(4 * quota);
            if wave == 0 {
                bar = tasks.get(cut).map_or(bar, |task| task.0);
                self.bar = bar;
            }
            frontier.clear();
            for batch in tasks[..cut].chunks(BATCH) {
                if self.meter.is_spent() || self.bytes > bytes {
                    return grown;
                }
                let added = self.perform(batch, library);
                grown.extend(added.iter().map(|&(node, _)| node));
                frontier.extend(added);
            }
            left = left.saturating_sub(frontier.len());
            if frontier.is_empty() || left == 0 {
                break;
            }
        }
        grown
    }
}
