//! Making room, by forgetting what the optimistic policy has least use for.

use rayon::prelude::*;

use super::Upper;
use super::graph::{Graph, Plan};

impl Upper<'_> {
    /// Keeps about `room` bytes: the plans that carry most flow, and the nodes that they name. A
    /// node that loses its plans keeps its values, so the bound at the start does not move.
    pub(super) fn forget(&mut self, room: usize) {
        let graph = &mut self.graph;
        let ranked = ranked(graph, &self.active);
        let mut kept: Vec<bool> =
            (0..graph.nodes.len()).map(|node| node < graph.vertices).collect();
        let mut plans: Vec<(usize, Plan)> = Vec::new();
        let mut bytes = 0;
        let mut keep = |node: usize, graph: &Graph| {
            if std::mem::replace(&mut kept[node], true) { 0 } else { graph.bytes(node) }
        };
        self.roots.iter().for_each(|&root| bytes += keep(root, graph));
        for (node, action) in ranked {
            let held = &mut graph.nodes[node].plans;
            let Some(at) = held.iter().position(|plan| plan.action == action) else { continue };
            if bytes > room {
                break;
            }
            let plan = held.swap_remove(at);
            let named = plan.links.parts().iter().map(|part| part.node as usize);
            bytes +=
                plan.bytes() + named.chain([node]).map(|node| keep(node, graph)).sum::<usize>();
            plans.push((node, plan));
        }
        self.meter.spent += self.bytes as u64 / 4;
        self.bytes = bytes;

        let mut numbers = vec![0; kept.len()];
        let survivors = (0..kept.len()).filter(|&node| kept[node]);
        let (width, mut count) = (graph.q.width, 0);
        graph.nodes.par_iter_mut().zip(&kept).with_min_len(1024).for_each(|(node, &kept)| {
            (node.plans, node.point) = (Vec::new(), node.point.take().filter(|_| kept));
        });
        self.inflow.resize(kept.len(), 0.0);
        for (number, node) in survivors.enumerate() {
            (numbers[node], count) = (number, number + 1);
            graph.nodes.swap(number, node);

            graph.q.lanes.copy_within(node * width..(node + 1) * width, number * width);
            self.inflow[number] = self.inflow[node];
        }
        graph.by_fingerprint.retain(|_, node| kept[*node as usize]);
        graph.by_fingerprint.values_mut().for_each(|node| *node = numbers[*node as usize] as u32);
        graph.nodes.truncate(count);
        graph.q.lanes.truncate(count * width);
        self.inflow.truncate(count);
        plans.par_iter_mut().with_min_len(256).for_each(|(_, plan)| {
            for part in plan.links.parts_mut() {
                part.node = numbers[part.node as usize] as u32;
            }
        });
        for (node, plan) in plans {
            graph.nodes[numbers[node]].plans.reserve_exact(1);
            graph.nodes[numbers[node]].plans.push(plan);
        }
        self.roots.iter_mut().for_each(|root| *root = numbers[*root]);
        self.active.clear();
        self.reindex();
    }
}

/// The plans of the `active` nodes, as a node and an action, the most useful first. Those of the
/// contending actions lead, and the others follow, since they take over as the leaders fall.
fn ranked(graph: &Graph, active: &[(usize, f64)]) -> Vec<(usize, usize)> {
    let rank = |&(node, flow): &(usize, f64)| {
        graph.relevant_plans(node).map(move |&Plan { action, .. }| {
            let share = graph.contenders(node).find(|&(contender, _)| contender == action);
            let worth = flow * graph.gap(node) * share.map_or(1.0, |(_, share)| share);
            (share.is_some(), worth, (node, action))
        })
    };
    let mut ranked: Vec<_> = active.par_iter().flat_map_iter(rank).collect();
    ranked.par_sort_by(|a, b| b.0.cmp(&a.0).then(b.1.total_cmp(&a.1)));
    ranked.into_iter().map(|(.., plan)| plan).collect()
}
