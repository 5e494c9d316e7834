//! Exact neighbour search among fixed points.
//!
//! Each metric is a sum over the entries that two states share. That sum is first taken for all
//! points at once in 16-bit arithmetic, with a known error; only the few points that it cannot
//! rule out are measured in full.

use multiversion::multiversion;

use super::Metric;
use crate::mdp::lanes::WIDTH;
use crate::mdp::{Space, Vector};

/// How many points are screened together.
const GROUP: usize = 32;
/// The 16-bit numbers count in steps of one over this.
const UNIT: f64 = 65536.0;

/// One number for each point of a group.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Scores([u16; GROUP]);

const NOTHING: Scores = Scores([0; GROUP]);

pub struct Index {
    metric: Metric,
    /// Brings embedded states into the unit ball.
    scale: f64,
    /// The points, embedded and with their numbers, ordered so that a group shares its support.
    slots: Vec<(Vector, usize)>,
    /// For each block of entries, the groups that are not zero there, and their entries.
    columns: Vec<(Vec<u32>, Vec<[Scores; WIDTH]>)>,
    /// The part of each score that depends on the point alone.
    bias: Vec<Scores>,
}

/// Working memory for searches.
#[derive(Default)]
pub struct Search {
    query: Vector,
    scores: Vec<Scores>,
    /// A score times the unit falls short of the true similarity by less than this.
    slack: u16,
    /// The similarity of the query to itself.
    own: f64,
    candidates: Vec<(u16, u32)>,
    found: Vec<(f64, usize)>,
}

#[inline(always)]
fn fixed_point(x: f64) -> u16 {
    (x * UNIT) as u16
}

impl Index {
    pub fn new(space: &Space, points: &[Vector], metric: Metric) -> Self {
        let scale = match *space {
            Space::Simplex(_) => 1.0,
            Space::Cube(dimension) => (dimension as f64).sqrt().recip(),
        };
        let mut slots: Vec<_> = (0..points.len()).map(|id| (Vector::default(), id)).collect();
        slots.sort_by_key(|&(_, id)| points[id].blocks.first());
        let mut columns = vec![(Vec::new(), Vec::new()); space.dimension().div_ceil(WIDTH)];
        let mut bias = vec![NOTHING; points.len().div_ceil(GROUP)];
        for (slot, (point, id)) in slots.iter_mut().enumerate() {
            let (group, place) = (slot / GROUP, slot % GROUP);
            metric.embed(&points[*id], point);
            for (block, lanes) in point.by_block() {
                let (groups, entries): &mut (_, Vec<[Scores; WIDTH]>) = &mut columns[block];
                if groups.last() != Some(&(group as u32)) {
                    groups.push(group as u32);
                    entries.push([NOTHING; WIDTH]);
                }
                for (entries, x) in entries[groups.len() - 1].iter_mut().zip(lanes.0) {
                    entries.0[place] = fixed_point(x * scale);
                }
            }
            if metric == Metric::Euclidean {
                bias[group].0[place] = fixed_point((1.0 - squared_norm(point, scale)) / 2.0);
            }
        }
        Self { metric, scale, slots, columns, bias }
    }

    /// The `count` nearest points, at most 8, as (distance, number), nearest first. Ties go to
    /// the lower number.
    pub fn nearest<'s>(
        &self,
        state: &Vector,
        count: usize,
        search: &'s mut Search,
    ) -> &'s [(f64, usize)] {
        nearest(self, state, count, search);
        &search.found
    }

    /// The points no further than `radius`, as (distance, number), in no set order.
    pub fn within<'s>(
        &self,
        state: &Vector,
        radius: f64,
        search: &'s mut Search,
    ) -> &'s [(f64, usize)] {
        within(self, state, radius, search);
        &search.found
    }

    /// Lowers each point's entry of `distances` to its distance from `state`, if that is less.
    pub fn approach(&self, state: &Vector, distances: &mut Distances, search: &mut Search) {
        approach(self, state, distances, search);
    }

    /// Distances for [`approach`](Self::approach) that are all infinite.
    pub fn far(&self) -> Distances {
        let by_point = vec![f64::INFINITY; self.slots.len()];
        Distances { by_point, deficits: vec![Scores([u16::MAX; GROUP]); self.bias.len()] }
    }

    /// Scores every point by its similarity to `state`, which falls as the distance grows.
    #[inline(always)]
    fn screen(&self, state: &Vector, search: &mut Search) {
        let Search { query, scores, slack, own, .. } = search;
        self.metric.embed(state, query);
        scores.clone_from(&self.bias);
        let scores = &mut scores[..];
        for (block, lanes) in query.by_block() {
            let (groups, entries) = &self.columns[block];
            let weights = lanes.0.map(|x| fixed_point(x * self.scale));
            if self.metric == Metric::TotalVariation {
                accumulate(scores, groups, entries, weights, u16::min);
            } else {
                let product = |x, y| ((u32::from(x) * u32::from(y)) >> 16) as u16;
                accumulate(scores, groups, entries, weights, product);
            }
        }
        // Each term is rounded down once, and so is each factor; a unit vector's k entries sum to
        // at most √k.
        let terms = (query.blocks.len() * WIDTH) as f64;
        *slack = (terms + 2.0 * terms.sqrt() + 4.0) as u16;
        *own = match self.metric {
            Metric::Euclidean => (1.0 + squared_norm(query, self.scale)) / 2.0,
            _ => 1.0,
        };
    }

    /// How far the similarity of a point at `distance` falls short of the query's own.
    #[inline(always)]
    fn deficit(&self, distance: f64) -> f64 {
        match self.metric {
            Metric::Hellinger => distance * distance,
            Metric::TotalVariation => distance,
            Metric::Euclidean => (distance * self.scale).powi(2) / 2.0,
        }
    }

    /// Lists the points whose score is at least `least`.
    #[inline(always)]
    fn shortlist(&self, least: u16, search: &mut Search) {
        search.candidates.clear();
        for (group, scores) in search.scores.iter().enumerate() {
            for place in places(|place| scores.0[place] >= least) {
                if group * GROUP + place < self.slots.len() {
                    search.candidates.push((scores.0[place], (group * GROUP + place) as u32));
                }
            }
        }
    }

    #[inline(always)]
    fn measure(&self, slot: usize, query: &Vector) -> (f64, usize) {
        let (point, id) = &self.slots[slot];
        (self.metric.between_embedded(query, point), *id)
    }
}

/// Each point's distance from a growing set.
pub struct Distances {
    pub by_point: Vec<f64>,
    /// The same by slot, as deficits rounded up.
    deficits: Vec<Scores>,
}

#[inline(always)]
fn squared_norm(vector: &Vector, scale: f64) -> f64 {
    vector.lanes.iter().map(|&lanes| (lanes * lanes).sum()).sum::<f64>() * scale * scale
}

/// The places in a group that pass a test, which is made on all at once.
#[inline(always)]
fn places(passes: impl Fn(usize) -> bool) -> impl Iterator<Item = usize> {
    let mut bits = 0u32;
    if (0..GROUP).fold(false, |any, place| any | passes(place)) {
        bits = (0..GROUP).fold(0, |bits, place| bits | (u32::from(passes(place)) << place));
    }
    std::iter::from_fn(move || {
        let place = (bits != 0).then_some(bits.trailing_zeros() as usize % GROUP);
        bits &= bits.wrapping_sub(1);
        place
    })
}

#[inline(always)]
fn accumulate(
    scores: &mut [Scores],
    groups: &[u32],
    entries: &[[Scores; WIDTH]],
    weights: [u16; WIDTH],
    term: impl Fn(u16, u16) -> u16,
) {
    for (&group, entries) in groups.iter().zip(entries) {
        let mut sums = scores[group as usize];
        for (entries, weight) in entries.iter().zip(weights) {
            for (sum, &entry) in sums.0.iter_mut().zip(&entries.0) {
                *sum = sum.saturating_add(term(entry, weight));
            }
        }
        scores[group as usize] = sums;
    }
}

/// Keeps the `count` least items of those offered, in order.
#[inline(always)]
fn keep_least<T: PartialOrd + Copy>(kept: &mut Vec<T>, count: usize, item: T) {
    if kept.len() < count {
        kept.push(item);
    } else if item >= kept[count - 1] {
        return;
    }
    let mut at = kept.len() - 1;
    while at > 0 && item < kept[at - 1] {
        kept[at] = kept[at - 1];
        at -= 1;
    }
    kept[at] = item;
}

#[multiversion(targets("x86_64+avx512f+avx512bw+avx512vl", "x86_64+avx2+bmi1+bmi2"))]
fn nearest(index: &Index, state: &Vector, count: usize, search: &mut Search) {
    index.screen(state, search);
    // The best score in each place belongs to a different point, so `count` points reach the
    // `count`-th highest of them.
    let mut best = NOTHING;
    for scores in &search.scores {
        best.0.iter_mut().zip(&scores.0).for_each(|(best, &score)| *best = score.max(*best));
    }
    let mut reached = u16::MAX;
    for _ in 0..count {
        reached = best.0.iter().fold(0, |most, &score| most.max(score));
        let place = best.0.iter().position(|&score| score == reached).unwrap_or(0);
        best.0[place] = 0;
    }
    index.shortlist(reached.saturating_sub(search.slack), search);
    search.found.clear();
    for &(_, slot) in &search.candidates {
        keep_least(&mut search.found, count, index.measure(slot as usize, &search.query));
    }
}

#[multiversion(targets("x86_64+avx512f+avx512bw+avx512vl", "x86_64+avx2+bmi1+bmi2"))]
fn within(index: &Index, state: &Vector, radius: f64, search: &mut Search) {
    index.screen(state, search);
    let least = fixed_point(search.own - index.deficit(radius));
    index.shortlist(least.saturating_sub(search.slack), search);
    search.found.clear();
    for &(_, slot) in &search.candidates {
        let found = index.measure(slot as usize, &search.query);
        if found.0 <= radius {
            search.found.push(found);
        }
    }
}

#[multiversion(targets("x86_64+avx512f+avx512bw+avx512vl", "x86_64+avx2+bmi1+bmi2"))]
fn approach(index: &Index, state: &Vector, distances: &mut Distances, search: &mut Search) {
    index.screen(state, search);
    let own = fixed_point(search.own).saturating_sub(search.slack);
    for (group, (scores, deficits)) in search.scores.iter().zip(&mut distances.deficits).enumerate()
    {
        let before = *deficits;
        for place in places(|place| scores.0[place].saturating_add(before.0[place]) >= own) {
            if group * GROUP + place < index.slots.len() {
                let (distance, id) = index.measure(group * GROUP + place, &search.query);
                if distance < distances.by_point[id] {
                    distances.by_point[id] = distance;
                    deficits.0[place] = fixed_point(index.deficit(distance)).saturating_add(1);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Rng;

    fn random(space: &Space, rng: &mut Rng) -> Vector {
        let entry = |_| rng.uniform().powi(3) * rng.below(3).min(1) as f64;
        let mut state = Vector::from_dense(&(0..space.dimension()).map(entry).collect::<Vec<_>>());
        if let Space::Simplex(states) = *space {
            state.add(rng.below(states), 1e-3);
            state.scale(1.0 / state.sum());
        }
        state
    }

    #[test]
    fn searches_agree_with_measuring_every_point() {
        let mut rng = Rng::stream(1, "test", 0);
        let metrics = [Metric::Hellinger, Metric::TotalVariation, Metric::Euclidean];
        let simplices =
            [2, 7, 50].into_iter().flat_map(|n| metrics.map(|m| (Space::Simplex(n), m)));
        for (space, metric) in simplices.chain([1, 3].map(|n| (Space::Cube(n), Metric::Euclidean)))
        {
            for size in [3, 40, 500] {
                let points: Vec<_> = (0..size).map(|_| random(&space, &mut rng)).collect();
                let (index, mut search) = (Index::new(&space, &points, metric), Search::default());
                let (mut distances, mut least) = (index.far(), vec![f64::INFINITY; size]);
                for _ in 0..30 {
                    let state = random(&space, &mut rng);
                    let mut all: Vec<_> =
                        points.iter().map(|p| metric.distance(&state, p)).zip(0..).collect();
                    all.iter().for_each(|&(distance, id): &(f64, usize)| {
                        least[id] = distance.min(least[id])
                    });
                    index.approach(&state, &mut distances, &mut search);
                    assert_eq!(distances.by_point, least);
                    all.sort_by(|a, b| a.partial_cmp(b).unwrap());
                    assert_eq!(index.nearest(&state, 4, &mut search), &all[..size.min(4)]);
                    let radius = all[size / 3].0;
                    let inside = all.iter().filter(|&&(distance, _)| distance <= radius).count();
                    assert_eq!(index.within(&state, radius, &mut search).len(), inside);
                }
            }
        }
    }
}
