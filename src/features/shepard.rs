//! Shepard's interpolation among the nearest anchors. With one neighbour it is state aggregation.

use super::{Evaluator, Features, Index, Metric, Recipe, Search};
use crate::mdp::{Space, Vector};

pub struct Shepard {
    anchors: Vec<Vector>,
    index: Index,
    metric: Metric,
    neighbours: usize,
}

impl Shepard {
    pub fn new(space: &Space, anchors: Vec<Vector>, metric: Metric, neighbours: usize) -> Self {
        Self { index: Index::new(space, &anchors, metric), anchors, metric, neighbours }
    }
}

impl Features for Shepard {
    fn anchors(&self) -> &[Vector] {
        &self.anchors
    }

    fn evaluator(&self) -> Evaluator<'_> {
        let mut search = Search::default();
        Box::new(move |state, features| {
            let nearest = self.index.nearest(state, self.neighbours, &mut search);
            let (least, first) = nearest[0];
            features.clear();
            if least == 0.0 || state.is_same(&self.anchors[first]) {
                return features.add(first, 1.0);
            }
            // d⁻⁴ relative to the nearest anchor's, which cannot overflow.
            let weight = |distance: f64| ((least / distance) * (least / distance)).powi(2);
            let total: f64 = nearest.iter().map(|&(distance, _)| weight(distance)).sum();
            for &(distance, anchor) in nearest {
                features.add(anchor, weight(distance) / total);
            }
        })
    }

    fn is_averager(&self) -> bool {
        true
    }

    fn recipe(&self) -> Option<Recipe> {
        let metric = self.metric;
        Some(if self.neighbours == 1 {
            Recipe::Aggregation { metric }
        } else {
            Recipe::Shepard { metric }
        })
    }
}
