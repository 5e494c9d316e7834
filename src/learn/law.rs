//! The invariant law of a finite [`Course`].

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;

use super::course::Course;
use super::fixed_point::Search;
use super::graph::END;
use crate::{Monitor, Result};

/// The share of the steps taken from each node under `policy`, which is by node and action.
/// `None` if that depends on chance, the chain having several closed classes.
pub fn invariant(
    course: &Course,
    policy: &[f64],
    actions: usize,
    monitor: &dyn Monitor,
) -> Result<Option<Vec<f64>>> {
    // Two more nodes stand for starting and for restarting. Passing through them takes a step
    // that the real chain does not, which changes no ratio between the others.
    let nodes = course.sites.len();
    let (start, restart) = (nodes, nodes + 1);
    let mut edges = Vec::new();
    for (row, from) in [start, restart].into_iter().enumerate() {
        edges.extend(course.entries.row(row).1.map(|(p, &to)| (from, to as usize, p)));
    }
    for node in 0..nodes {
        // A node that was not expanded is never stood on; it must not count as a closed class.
        let Some(first) = course.graph.first_row(node) else {
            edges.push((node, start, 1.0));
            continue;
        };
        edges.push((node, restart, course.restart));
        for action in 0..actions {
            let flow = policy[node * actions + action] * (1.0 - course.restart);
            let successors = course.graph.successors.row(first + action).1;
            edges.extend(
                successors
                    .map(|(p, &to)| (node, if to == END { start } else { to as usize }, flow * p)),
            );
        }
    }
    edges.retain(|&(.., probability)| probability > 0.0);

    let classes = kosaraju_scc(&DiGraph::<(), ()>::from_edges(
        edges.iter().map(|e| (e.0 as u32, e.1 as u32)),
    ));
    let mut class_of = vec![0; nodes + 2];
    for (class, members) in classes.iter().enumerate() {
        members.iter().for_each(|member| class_of[member.index()] = class);
    }
    let mut left = vec![false; classes.len()];
    edges.iter().for_each(|&(from, to, _)| left[class_of[from]] |= class_of[from] != class_of[to]);
    let closed: Vec<_> = (0..classes.len()).filter(|&class| !left[class]).collect();
    let [closed] = closed[..] else { return Ok(None) };
    edges.retain(|&(from, ..)| class_of[from] == closed);

    let mut shares = vec![0.0; nodes + 2];
    shares[if class_of[restart] == closed { restart } else { classes[closed][0].index() }] = 1.0;
    let search =
        Search { tolerance: 1e-14, iterations: (400_000_000 / edges.len()).min(200_000), monitor };
    let shares = search.run(shares, |shares, next| {
        // Staying put now and then keeps a periodic chain from cycling.
        next.iter_mut().zip(shares).for_each(|(next, share)| *next = 0.1 * share);
        edges.iter().for_each(|&(from, to, p)| next[to] += 0.9 * p * shares[from]);
    })?;
    Ok(shares.map(|shares| shares[..nodes].iter().map(|share| share.max(0.0)).collect()))
}
