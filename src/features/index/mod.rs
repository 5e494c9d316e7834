//! Exact neighbour search among fixed points.
//!
//! Each metric is a sum over the entries that two states share. Points that are alike lie on one
//! [`Sheet`], which takes that sum for all of them from rounded entries, with a known error. A
//! sheet is opened only if its envelope scores high enough, and a point is measured in full only
//! if its own score cannot rule it out.

mod approach;
mod nearest;
mod order;
mod sheet;
#[cfg(test)]
mod tests;

use fearless_simd::prelude::*;

use self::sheet::{Coarse, PLACES, Probe, Scores, Sheet, marked, rounded_up};
use super::Metric;
use crate::mdp::lanes::{WIDTH, vectorised};
use crate::mdp::{Space, Vector};

pub struct Index {
    metric: Metric,
    /// Brings embedded states into the unit ball.
    scale: f64,
    /// The blocks of the space.
    blocks: usize,
    /// The most blocks that a point has.
    longest: usize,
    /// The points, embedded and with their numbers, in the order of their places on the sheets.
    slots: Vec<(Vector, usize)>,
    sheets: Vec<Sheet>,
    /// The envelopes of `sheets`.
    envelopes: Vec<Sheet>,
}

/// Working memory for searches.
#[derive(Default)]
pub struct Search {
    query: Vector,
    probe: Probe,
    /// The score of each envelope.
    bounds: Vec<Scores>,
    /// The sheets that were opened, with their scores.
    opened: Vec<(usize, Scores)>,
    found: Vec<(f64, usize)>,
}

impl Index {
    /// For many searches.
    pub fn new(space: &Space, points: &[Vector], metric: Metric) -> Self {
        Self::ordered(space, points, metric, 3)
    }

    /// For fewer searches than there are points, which would not repay a careful order.
    pub fn hasty(space: &Space, points: &[Vector], metric: Metric) -> Self {
        Self::ordered(space, points, metric, 0)
    }

    fn ordered(space: &Space, points: &[Vector], metric: Metric, rounds: usize) -> Self {
        let scale = match *space {
            Space::Simplex(_) => 1.0,
            Space::Cube(dimension) => (dimension as f64).sqrt().recip(),
        };

        let mut slots: Vec<_> = (0..points.len()).map(|id| (Vector::default(), id)).collect();
        for (point, id) in &mut slots {
            vectorised!(simd => metric.embed(simd, &points[*id], point));
        }
        let blocks = space.dimension().div_ceil(WIDTH);
        order::gather_alike(&mut slots, blocks, rounds);
        let coarse = |(point, _): &(Vector, usize)| Coarse::new(metric, point, scale);
        let sheet = |slots: &[_]| Sheet::new(&slots.iter().map(coarse).collect::<Vec<_>>());
        let sheets: Vec<_> = slots.chunks(PLACES).map(sheet).collect();
        let envelope = |sheets: &[Sheet]| {
            Sheet::new(&sheets.iter().map(|sheet| sheet.envelope(metric)).collect::<Vec<_>>())
        };
        let envelopes = sheets.chunks(PLACES).map(envelope).collect();
        let longest = points.iter().map(|point| point.blocks.len()).max().unwrap_or(0);
        Self { metric, scale, blocks, longest, slots, sheets, envelopes }
    }

    /// The points no further than `radius`, as (distance, number), in no set order.
    pub fn within<'s>(
        &self,
        state: &Vector,
        radius: f64,
        search: &'s mut Search,
    ) -> &'s [(f64, usize)] {
        search.found.clear();
        vectorised!(simd => {
            self.screen(simd, state, search);
            let least = search.probe.own - self.deficit(radius, state);
            for (page, bounds) in search.bounds.iter().enumerate() {
                for sheet in marked(page, bounds.load(simd).simd_ge(least).to_bitmask()) {
                    let scores = self.sheets[sheet].scores(simd, self.metric, &search.probe);
                    for slot in marked(sheet, scores.simd_ge(least).to_bitmask()) {
                        let found = self.measure(simd, slot, &search.query);
                        search.found.extend((found.0 <= radius).then_some(found));
                    }
                }
            }
        });
        &search.found
    }

    /// Makes `state` the query, and scores every envelope. Scores fall as the distance grows.
    #[inline(always)]
    fn screen<S: Simd>(&self, simd: S, state: &Vector, search: &mut Search) {
        self.metric.embed(simd, state, &mut search.query);
        search.probe.set(simd, self.metric, &search.query, self.scale, self.blocks);
        search.bounds.resize(self.envelopes.len(), Scores([0; PLACES]));
        for (envelopes, bounds) in self.envelopes.iter().zip(&mut search.bounds) {
            envelopes.bounds(simd, self.metric, &search.probe).store_array(&mut bounds.0);
        }
    }

    /// The largest deficit between `state` and anything at `distance` from it.
    #[inline(always)]
    fn deficit(&self, distance: f64, state: &Vector) -> i32 {
        let deficit = match self.metric {
            Metric::Hellinger => distance * distance,
            Metric::TotalVariation => distance,
            Metric::Euclidean => (distance * self.scale).powi(2) / 2.0,
        };
        // Rounding an entry that only one of the two has brings them no further apart.
        rounded_up(self.metric, deficit, state.blocks.len())
    }

    #[inline(always)]
    fn measure<S: Simd>(&self, simd: S, slot: usize, query: &Vector) -> (f64, usize) {
        let (point, id) = &self.slots[slot];
        (self.metric.between_embedded(simd, query, point), *id)
    }
}
