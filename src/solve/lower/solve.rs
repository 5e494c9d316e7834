//! Solving for the values of a rewired controller.

use petgraph::graph::DiGraph;

use super::Lower;
use super::controller::Controller;
use crate::solve::budget::Meter;
use crate::solve::fixed_point::{Distance, Iteration};

impl Lower<'_> {
    /// The controller of these nodes with these successors, and the old number of each of its
    /// nodes. It is solved one strong component at a time, so a node on no loop takes one backup.
    pub(super) fn rebuild(&mut self, edges: Vec<(usize, Vec<u32>)>) -> (Controller, Vec<usize>) {
        let mut numbers = vec![0; self.controller.nodes.len()];
        (0..).zip(&edges).for_each(|(number, &(node, _))| numbers[node] = number);
        let mut graph = DiGraph::<(), ()>::new();
        edges.iter().for_each(|_| _ = graph.add_node(()));
        for (node, successors) in &edges {
            let mut targets: Vec<u32> =
                successors.iter().map(|&next| numbers[next as usize]).collect();
            targets.sort_unstable();
            targets.dedup();
            graph.extend_with_edges(targets.into_iter().map(|target| (numbers[*node], target)));
        }
        let mut components = petgraph::algo::kosaraju_scc(&graph);
        self.meter.spent += 60 * graph.edge_count() as u64;
        drop(graph);

        // Nodes of high value are nearer to the rewards, so sweeps take them first.
        let worths: Vec<f64> =
            edges.iter().map(|&(node, _)| self.worth(node, self.controller.vector(node))).collect();
        for component in &mut components {
            component.sort_by(|a, b| worths[b.index()].total_cmp(&worths[a.index()]));
        }
        let order = || components.iter().flatten().map(|index| &edges[index.index()]);
        (0..).zip(order()).for_each(|(number, &(node, _))| numbers[node] = number);

        let (old, mut new) = (&self.controller, Controller::default());
        for (node, successors) in order() {
            let successors = successors.iter().map(|&next| numbers[next as usize]).collect();
            let held = &old.nodes[*node];
            new.push(held.region, held.action, successors, old.vector(*node).iter().copied());
        }

        // A controller that settles slowly circles without reward, and is seldom worth the wait.
        let patience = self.meter.spent + (self.meter.spent - self.rewired_at) * 3 / 5;
        let mut meter = Meter { limit: self.meter.limit.min(patience), ..self.meter };
        let (mut first, mut slack) = (0, 0.0);
        for component in &components {
            slack = self.settle(&mut new, first..first + component.len(), &mut meter).max(slack);
            first += component.len();
        }
        let floor = self.ground.scale.floor;
        new.values.iter_mut().for_each(|value| *value = (*value - slack).max(floor));
        self.meter.spent = meter.spent + 8 * new.values.len() as u64;
        (new, order().map(|&(node, _)| node).collect())
    }

    /// Solves for the nodes of one component, and returns the slack that they need.
    fn settle(
        &self,
        controller: &mut Controller,
        component: std::ops::Range<usize>,
        meter: &mut Meter,
    ) -> f64 {
        let (ground, Controller { nodes, values, .. }) = (self.ground, controller);
        let members = &nodes[component.clone()];
        let has_loop =
            members.len() > 1 || members[0].successors.contains(&(component.start as u32));
        let iteration = Iteration {
            discount: ground.scale.discount,
            tolerance: if has_loop {
                self.tolerance.max(ground.scale.margin)
            } else {
                f64::INFINITY
            },
            moving: members[0].entries.start..members[members.len() - 1].entries.end,
            distance: Distance::UNKNOWN,
        };
        let distance = self.pool.with(ground, &mut 0, |tools| {
            iteration.run(values, meter, |sweep, meter| {
                for node in members {
                    let offsets =
                        node.successors.iter().map(|&next| nodes[next as usize].entries.start);
                    let vector = tools.backer.back_up(
                        ground,
                        (node.region, node.action),
                        offsets,
                        sweep.values,
                    );
                    sweep.set(node.entries.start, vector);
                    meter.charge(ground.atlas.step(node.region, node.action).work + vector.len());
                }
                true
            })
        });
        if has_loop { distance.below } else { 0.0 }
    }
}
