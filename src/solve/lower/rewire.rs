//! Pointing each edge at the best node, and dropping the nodes that are then out of reach.

use super::{Lower, Tools};
use crate::mdp::Vector;
use crate::solve::ground::Point;

/// Nodes are rewired in batches of this many, to bound the beliefs in flight.
const BATCH: usize = 64;

/// A belief that arrives at a node: the node, a weight, and the belief by place.
type Arrival = (usize, f64, Vec<(u32, f64)>);

impl Lower<'_> {
    /// The nodes worth keeping, which take about `room` entries at most, each with its best
    /// successors among them; or nothing, if the meter runs out.
    pub(super) fn rewire(&mut self, room: usize) -> Option<Vec<(usize, Vec<u32>)>> {
        let mut kept = vec![false; self.controller.nodes.len()];
        let mut edges: Vec<(usize, Vec<u32>)> = Vec::new();
        let mut wave = self.first_wave();
        // These come first, and stay however little room there is.
        let mut needed: Vec<usize> = self.roots.clone();
        needed
            .extend(self.library.shelves.iter().enumerate().map(|(region, _)| self.anchor(region)));
        let mut room = room as isize;
        let mut keep = |node: &usize, forced: bool, this: &Self, kept: &mut [bool]| {
            if kept[*node] || (room <= 0 && !forced) {
                return false;
            }
            let held = &this.controller.nodes[*node];
            room -= (held.entries.len() + held.overhead()) as isize;
            kept[*node] = true;
            true
        };
        needed.retain(|node| keep(node, true, self, &mut kept));
        loop {
            let mut ranked: Vec<(f32, usize)> =
                wave.drain(..).map(|node| (self.mass(node), node)).collect();
            ranked.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
            needed.extend(
                ranked
                    .into_iter()
                    .map(|(_, node)| node)
                    .filter(|node| keep(node, false, self, &mut kept)),
            );
            if needed.is_empty() {
                break;
            }
            for batch in std::mem::take(&mut needed).chunks(BATCH) {
                if self.meter.is_spent() {
                    return None;
                }
                for (&node, (successors, arrivals)) in
                    batch.iter().zip(self.redirect_all(batch, &kept))
                {
                    arrivals
                        .iter()
                        .for_each(|(next, weight, entries)| self.witness(*next, entries, *weight));
                    wave.extend(
                        successors.iter().map(|&next| next as usize).filter(|&next| !kept[next]),
                    );
                    edges.push((node, successors));
                }
            }
            wave.sort_unstable();
            wave.dedup();
        }
        self.close(&mut edges, &kept);
        Some(edges)
    }

    /// The nodes that are the best at their own witnesses, or at those of nodes that they outdo.
    fn first_wave(&mut self) -> Vec<usize> {
        let witnessed: Vec<usize> =
            (0..self.controller.nodes.len()).filter(|&node| self.mass(node) > 0.0).collect();
        let mut spent = self.meter.spent + self.witnesses.len() as u64;
        let mut heirs = self.pool.map(self.ground, &mut spent, &witnessed, |tools, &node| {
            let Point { region, belief } = self.witness_of(node);
            self.best_at(tools, region, &belief).0
        });
        self.meter.spent = spent;
        for (&node, &heir) in witnessed.iter().zip(&heirs).filter(|(node, heir)| node != heir) {
            let [from, to] = [node, heir].map(|node| self.controller.nodes[node].entries.clone());
            for (from, to) in from.zip(to) {
                self.witnesses[to] += std::mem::take(&mut self.witnesses[from]);
            }
        }
        heirs.sort_unstable();
        heirs.dedup();
        heirs
    }

    /// The best node at the uniform belief over a region.
    fn anchor(&self, region: usize) -> usize {
        let belief = self.uniform(region);
        self.pool.with(self.ground, &mut 0, |tools| self.best_at(tools, region, &belief).0)
    }

    fn uniform(&self, region: usize) -> Vector {
        let members = self.ground.atlas.regions.members(region);
        members.iter().map(|&state| (state as usize, 1.0 / members.len() as f64)).collect()
    }

    pub(super) fn mass(&self, node: usize) -> f32 {
        self.witnesses[self.controller.nodes[node].entries.clone()].iter().sum()
    }

    /// The value of `vector` at a node's witness, or 0 if it has none.
    pub(super) fn worth(&self, node: usize, vector: &[f64]) -> f64 {
        let witness = &self.witnesses[self.controller.nodes[node].entries.clone()];
        let add = |(sum, total), (&mass, value): (&f32, &f64)| {
            (sum + f64::from(mass) * value, total + f64::from(mass))
        };
        let (sum, total) = witness.iter().zip(vector).fold((0.0, 1e-300), add);
        sum / total
    }

    /// The mean of the beliefs that a node serves, or the uniform one if none is known.
    fn witness_of(&self, node: usize) -> Point {
        let (held, total) = (&self.controller.nodes[node], f64::from(self.mass(node)));
        if total == 0.0 {
            return Point { region: held.region, belief: self.uniform(held.region) };
        }
        let mut belief = Vector::default();
        let members = self.ground.atlas.regions.members(held.region);
        for (&state, &mass) in members.iter().zip(&self.witnesses[held.entries.clone()]) {
            belief.add(state as usize, f64::from(mass) / total);
        }
        Point { region: held.region, belief }
    }

    fn redirect_all(&mut self, nodes: &[usize], kept: &[bool]) -> Vec<(Vec<u32>, Vec<Arrival>)> {
        let mut spent = self.meter.spent;
        let all = self
            .pool
            .map(self.ground, &mut spent, nodes, |tools, &node| self.redirect(tools, node, kept));
        self.meter.spent = spent;
        all
    }

    /// The best successors for a node's witness, and what arrives at those that are not yet kept.
    fn redirect(&self, tools: &mut Tools, node: usize, kept: &[bool]) -> (Vec<u32>, Vec<Arrival>) {
        let (held, point) = (&self.controller.nodes[node], self.witness_of(node));
        let mut successors = self.fallbacks(held.region, held.action).to_vec();
        let (mut branches, mut arrivals) = (Vec::new(), Vec::new());
        self.branch(tools, &point, held.action, self.tolerance, &mut branches);
        tools.queries.work += 6 * held.entries.len();
        let weight = f64::from(self.mass(node)) * self.ground.scale.discount;
        for (query, (rank, probability)) in branches.into_iter().enumerate() {
            let (old, found) = (held.successors[rank] as usize, tools.queries.list[query].best);
            let value = |node| tools.queries.value(query, self.controller.vector(node));
            let next =
                if kept[old] && value(old) + self.tolerance >= value(found) { old } else { found };
            successors[rank] = next as u32;
            if !kept[next] {
                // Weights only rank and mix, so they may stop short of underflow.
                arrivals.push((
                    next,
                    (weight * probability).max(1e-20),
                    tools.queries.entries(query).to_vec(),
                ));
            }
        }
        (successors, arrivals)
    }

    /// Redirects the edges to nodes that found no room, among the nodes that did.
    fn close(&mut self, edges: &mut [(usize, Vec<u32>)], kept: &[bool]) {
        let is_open = |successors: &[u32]| successors.iter().any(|&next| !kept[next as usize]);
        let mut open: Vec<_> =
            edges.iter_mut().filter(|(_, successors)| is_open(successors)).collect();
        if open.is_empty() {
            return;
        }
        self.library =
            self.controller.library(self.ground, (0..kept.len()).filter(|&node| kept[node]));
        self.choose_fallbacks();
        let nodes: Vec<usize> = open.iter().map(|(node, _)| *node).collect();
        for (edge, (successors, _)) in open.iter_mut().zip(self.redirect_all(&nodes, kept)) {
            edge.1 = successors;
        }
    }
}
