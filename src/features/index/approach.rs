//! The distances of all the points from a set that grows.

use fearless_simd::{i32x16, prelude::*};

use super::sheet::{FARTHEST, PLACES, Scores, Sheet, marked};
use super::{Index, Search};
use crate::mdp::Vector;
use crate::mdp::lanes::vectorised;

/// Each point's distance from a growing set.
pub struct Distances {
    pub by_point: Vec<f64>,
    /// The same by slot, as deficits rounded up; and the largest on each sheet.
    deficits: Vec<Scores>,
    largest: Vec<Scores>,
}

impl Index {
    /// Distances for [`approach`](Self::approach) that are all infinite.
    pub fn far(&self) -> Distances {
        let mut deficits = vec![Scores([0; PLACES]); self.sheets.len()];
        (0..self.slots.len()).for_each(|slot| deficits[slot / PLACES].0[slot % PLACES] = FARTHEST);
        Distances {
            by_point: vec![f64::INFINITY; self.slots.len()],
            deficits,
            largest: vec![Scores([FARTHEST; PLACES]); self.envelopes.len()],
        }
    }

    /// Lowers each point's entry of `distances` to its distance from `state`, if that is less.
    pub fn approach(&self, state: &Vector, distances: &mut Distances, search: &mut Search) {
        let Distances { by_point, deficits, largest } = distances;
        vectorised!(simd => {
            self.screen(simd, state, search);
            let own = search.probe.own;
            for (page, (bounds, largest)) in search.bounds.iter().zip(largest).enumerate() {
                let needed = self.needed(simd, own, &self.envelopes[page], largest);
                for sheet in marked(page, bounds.load(simd).simd_ge(needed).to_bitmask()) {
                    let deficits = &mut deficits[sheet];
                    let needed = self.needed(simd, own, &self.sheets[sheet], deficits);
                    let scores = self.sheets[sheet].scores(simd, self.metric, &search.probe);
                    for slot in marked(sheet, scores.simd_ge(needed).to_bitmask()) {
                        let (distance, id) = self.measure(simd, slot, &search.query);
                        by_point[id] = by_point[id].min(distance);
                        deficits.0[slot % PLACES] = self.deficit(by_point[id], &self.slots[slot].0).min(FARTHEST - 1);
                    }
                    largest.0[sheet % PLACES] = deficits.load(simd).reduce_max();
                }
            }
        });
    }

    /// The score that each point needs to be nearer than its deficit says. Once measured, a point
    /// gains nothing from a state that is unrelated to it.
    #[inline(always)]
    fn needed<S: Simd>(&self, simd: S, own: i32, sheet: &Sheet, deficits: &Scores) -> i32x16<S> {
        let needed = i32x16::splat(simd, own) - deficits.load(simd);
        let measured = deficits.load(simd).simd_lt(FARTHEST);
        measured.select(needed.max(sheet.floor(simd, self.metric)), needed)
    }
}
