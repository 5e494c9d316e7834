//! Making room, by forgetting what the optimistic policy has least use for.

use super::Upper;
use super::graph::{Graph, Plan};

impl Upper<'_> {
    /// Keeps about `room` bytes: the plans that carry most flow, and the nodes that they name. A
    /// node that loses its plans keeps its values, so the bound at the start does not move.
    pub(super) fn forget(&mut self, room: usize) {
        let graph = &mut self.graph;
        let mut ranked = Vec::new();
        for &(node, flow) in &self.active {
            let worth = flow * graph.gap(node);
            ranked.extend(
                graph.contenders(node).map(|(action, share)| (worth * share, node, action)),
            );
        }
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut kept: Vec<bool> =
            (0..graph.nodes.len()).map(|node| node < graph.vertices).collect();
        let mut plans: Vec<(usize, Plan)> = Vec::new();
        let mut bytes = 0;
        let mut keep = |node: usize, graph: &Graph| {
            if std::mem::replace(&mut kept[node], true) { 0 } else { graph.bytes(node) }
        };
        self.roots.iter().for_each(|&root| bytes += keep(root, graph));
        for (_, node, action) in ranked {
            let held = &mut graph.nodes[node].plans;
            let Some(at) = held.iter().position(|plan| plan.action == action) else { continue };
            if bytes > room {
                break;
            }
            let plan = held.swap_remove(at);
            let named =
                plan.links.iter().flat_map(|link| &link.parts).map(|part| part.node as usize);
            bytes +=
                plan.bytes() + named.chain([node]).map(|node| keep(node, graph)).sum::<usize>();
            plans.push((node, plan));
        }
        self.meter.spent += self.bytes as u64 / 4;
        self.bytes = bytes;

        let mut numbers = vec![0; kept.len()];
        let survivors = (0..kept.len()).filter(|&node| kept[node]);
        let (width, mut count) = (graph.q.width, 0);
        graph.by_fingerprint.clear();
        self.inflow.resize(kept.len(), 0.0);
        for (number, node) in survivors.enumerate() {
            (numbers[node], count) = (number, number + 1);
            graph.nodes.swap(number, node);
            graph.nodes[number].plans = Vec::new();
            graph.q.lanes.copy_within(node * width..(node + 1) * width, number * width);
            self.inflow[number] = self.inflow[node];
            if number >= graph.vertices {
                graph.by_fingerprint.insert(graph.belief(number).fingerprint(), number as u32);
            }
        }
        graph.nodes.truncate(count);
        graph.q.lanes.truncate(count * width);
        self.inflow.truncate(count);
        for (node, mut plan) in plans {
            for part in plan.links.iter_mut().flat_map(|link| &mut link.parts) {
                part.node = numbers[part.node as usize] as u32;
            }
            graph.nodes[numbers[node]].plans.reserve_exact(1);
            graph.nodes[numbers[node]].plans.push(plan);
        }
        self.roots.iter_mut().for_each(|root| *root = numbers[*root]);
        self.active.clear();
        self.reindex();
    }
}
