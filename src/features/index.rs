//! Exact neighbour search among fixed points.
//!
//! Each metric is a sum over the entries that two states share. That sum is first taken for all
//! points at once from 16-bit entries, with a known error; only the few points that it cannot
//! rule out are measured in full.

use fearless_simd::{i16x32, i32x16, prelude::*};

use super::Metric;
use crate::mdp::lanes::{WIDTH, vectorised};
use crate::mdp::{Space, Vector};

/// How many points are screened together.
const GROUP: usize = 16;
/// Entries count in steps of one over this, and scores in steps of one over its square.
const UNIT: f64 = 32767.0;

/// A score for each point of a group.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Scores([i32; GROUP]);

impl Scores {
    #[inline(always)]
    fn load<S: Simd>(&self, simd: S) -> i32x16<S> {
        i32x16::load_array_ref(simd, &self.0)
    }
}

/// One block of a group's points. Each half holds two entries of every point, side by side.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Entries([[i16; 2 * GROUP]; 2]);

pub struct Index {
    metric: Metric,
    /// Brings embedded states into the unit ball.
    scale: f64,
    /// The points, embedded and with their numbers, ordered so that a group shares its support.
    slots: Vec<(Vector, usize)>,
    /// For each block of entries, the groups that are not zero there, and their entries.
    columns: Vec<(Vec<u32>, Vec<Entries>)>,
    /// The part of each score that depends on the point alone.
    bias: Vec<Scores>,
}

/// Working memory for searches.
#[derive(Default)]
pub struct Search {
    query: Vector,
    scores: Vec<Scores>,
    /// Rounding changes the difference between two scores by less than this.
    slack: i32,
    /// The similarity of the query to itself.
    own: f64,
    candidates: Vec<usize>,
    found: Vec<(f64, usize)>,
}

#[inline(always)]
fn entry(x: f64) -> i16 {
    (x * UNIT) as i16
}

#[inline(always)]
fn score(similarity: f64) -> i32 {
    (similarity.clamp(-1.0, 1.5) * UNIT * UNIT) as i32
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
        let mut bias = vec![Scores([0; GROUP]); points.len().div_ceil(GROUP)];
        for (slot, (point, id)) in slots.iter_mut().enumerate() {
            let (group, place) = (slot / GROUP, slot % GROUP);
            vectorised!(simd => metric.embed(simd, &points[*id], point));
            for (block, lanes) in point.by_block() {
                let (groups, entries): &mut (_, Vec<Entries>) = &mut columns[block];
                if groups.last() != Some(&(group as u32)) {
                    groups.push(group as u32);
                    entries.push(Entries([[0; 2 * GROUP]; 2]));
                }
                for (lane, x) in lanes.0.into_iter().enumerate() {
                    entries[groups.len() - 1].0[lane / 2][2 * place + lane % 2] = entry(x * scale);
                }
            }
            if metric == Metric::Euclidean {
                bias[group].0[place] = score((1.0 - squared_norm(point, scale)) / 2.0);
            }
        }
        Self { metric, scale, slots, columns, bias }
    }

    /// The `count` nearest points, at most 8, as (distance, number), nearest first. Ties go to
    /// the lower number. In Hellinger distance, points that share no entry with `state` are all
    /// equally irrelevant: they are left out, unless there are no others.
    pub fn nearest<'s>(
        &self,
        state: &Vector,
        count: usize,
        search: &'s mut Search,
    ) -> &'s [(f64, usize)] {
        vectorised!(simd => nearest(simd, self, state, count, search));
        &search.found
    }

    /// The points no further than `radius`, as (distance, number), in no set order.
    pub fn within<'s>(
        &self,
        state: &Vector,
        radius: f64,
        search: &'s mut Search,
    ) -> &'s [(f64, usize)] {
        vectorised!(simd => within(simd, self, state, radius, search));
        &search.found
    }

    /// Lowers each point's entry of `distances` to its distance from `state`, if that is less.
    pub fn approach(&self, state: &Vector, distances: &mut Distances, search: &mut Search) {
        vectorised!(simd => approach(simd, self, state, distances, search));
    }

    /// Distances for [`approach`](Self::approach) that are all infinite.
    pub fn far(&self) -> Distances {
        let by_point = vec![f64::INFINITY; self.slots.len()];
        Distances { by_point, deficits: vec![Scores([score(1.5); GROUP]); self.bias.len()] }
    }

    /// Scores every point by its similarity to `state`, which falls as the distance grows.
    #[inline(always)]
    fn screen<S: Simd>(&self, simd: S, state: &Vector, search: &mut Search) {
        let Search { query, scores, slack, own, .. } = search;
        self.metric.embed(simd, state, query);
        scores.clone_from(&self.bias);
        let scores = &mut scores[..];
        for (block, lanes) in query.by_block() {
            let (groups, entries) = &self.columns[block];
            let weight = |lane: usize| i32::from(entry(lanes.0[lane] * self.scale));
            let first: i16x32<S> = i32x16::splat(simd, weight(0) | weight(1) << 16).bitcast();
            let second: i16x32<S> = i32x16::splat(simd, weight(2) | weight(3) << 16).bitcast();
            for (&group, Entries([x, y])) in groups.iter().zip(entries) {
                let (x, y) = (i16x32::load_array_ref(simd, x), i16x32::load_array_ref(simd, y));
                let terms = match self.metric {
                    Metric::TotalVariation => {
                        (x.min(first) + y.min(second)).pairwise_dot_product(UNIT as i16)
                    }
                    _ => x.pairwise_dot_product(first) + y.pairwise_dot_product(second),
                };
                let scores = &mut scores[group as usize];
                (scores.load(simd) + terms).store_array(&mut scores.0);
            }
        }
        // Each entry is rounded down by under a step, and a unit vector's k entries sum to at
        // most √k.
        let terms = (query.blocks.len() * WIDTH) as f64;
        let steps = if self.metric == Metric::TotalVariation { terms } else { 2.0 * terms.sqrt() };
        *slack = score((steps + 1.0).min(UNIT) / UNIT);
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
    fn shortlist<S: Simd>(&self, simd: S, least: i32, search: &mut Search) {
        search.candidates.clear();
        for (group, scores) in search.scores.iter().enumerate() {
            for place in places(scores.load(simd).simd_ge(least).to_bitmask()) {
                if group * GROUP + place < self.slots.len() {
                    search.candidates.push(group * GROUP + place);
                }
            }
        }
    }

    #[inline(always)]
    fn measure<S: Simd>(&self, simd: S, slot: usize, query: &Vector) -> (f64, usize) {
        let (point, id) = &self.slots[slot];
        (self.metric.between_embedded(simd, query, point), *id)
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

/// The places in a group whose bits are set.
#[inline(always)]
fn places(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = (bits != 0).then_some(bits.trailing_zeros() as usize % GROUP);
        bits &= bits.wrapping_sub(1);
        place
    })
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

#[inline(always)]
fn nearest<S: Simd>(simd: S, index: &Index, state: &Vector, count: usize, search: &mut Search) {
    index.screen(simd, state, search);
    // The best score in each place belongs to a different point, so `count` points reach the
    // `count`-th highest of them.
    let nothing = i32x16::splat(simd, 0);
    let mut best = nothing;
    for scores in &search.scores {
        best = best.max(scores.load(simd));
    }
    let (mut reached, mut counted) = (0, 0);
    while counted < count {
        reached = best.reduce_max();
        let at_the_top = best.simd_eq(reached);
        counted += at_the_top.to_bitmask().count_ones() as usize;
        best = at_the_top.select(nothing, best);
    }
    let least = if index.metric == Metric::Hellinger { 1 } else { 0 };
    index.shortlist(simd, (reached - search.slack).max(least), search);
    search.found.clear();
    if search.candidates.is_empty() {
        search.found.extend((0..count.min(index.slots.len())).map(|id| (1.0, id)));
    }
    for &slot in &search.candidates {
        keep_least(&mut search.found, count, index.measure(simd, slot, &search.query));
    }
}

#[inline(always)]
fn within<S: Simd>(simd: S, index: &Index, state: &Vector, radius: f64, search: &mut Search) {
    index.screen(simd, state, search);
    let least = score((search.own - index.deficit(radius)).max(0.0));
    index.shortlist(simd, least - search.slack, search);
    search.found.clear();
    for &slot in &search.candidates {
        let found = index.measure(simd, slot, &search.query);
        if found.0 <= radius {
            search.found.push(found);
        }
    }
}

#[inline(always)]
fn approach<S: Simd>(
    simd: S,
    index: &Index,
    state: &Vector,
    distances: &mut Distances,
    search: &mut Search,
) {
    index.screen(simd, state, search);
    let least = if index.metric == Metric::Hellinger { 1 } else { 0 };
    let own = (score(search.own) - search.slack).max(0);
    for (group, (scores, deficits)) in search.scores.iter().zip(&mut distances.deficits).enumerate()
    {
        // Once measured, a point gains nothing from a state that it shares no entry with.
        let unrelated = scores.load(simd).simd_lt(least) & deficits.load(simd).simd_lt(score(1.5));
        let may_be_nearer =
            !unrelated & scores.load(simd).simd_ge(i32x16::splat(simd, own) - deficits.load(simd));
        for place in places(may_be_nearer.to_bitmask()) {
            if group * GROUP + place < index.slots.len() {
                let (distance, id) = index.measure(simd, group * GROUP + place, &search.query);
                if distance < distances.by_point[id] {
                    distances.by_point[id] = distance;
                    deficits.0[place] = score(index.deficit(distance)) + 1;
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
                    assert!(
                        distances
                            .by_point
                            .iter()
                            .zip(&least)
                            .all(|(&d, &least)| d == least || least > 0.9999)
                    );
                    all.sort_by(|a, b| a.partial_cmp(b).unwrap());
                    let related = |found: &[(f64, usize)]| -> Vec<_> {
                        found
                            .iter()
                            .copied()
                            .filter(|&(d, _)| metric != Metric::Hellinger || d < 0.9999)
                            .collect()
                    };
                    assert_eq!(
                        related(index.nearest(&state, 4, &mut search)),
                        related(&all[..size.min(4)])
                    );
                    let radius = all[size / 3].0;
                    let inside = all.iter().filter(|&&(distance, _)| distance <= radius).count();
                    assert_eq!(index.within(&state, radius, &mut search).len(), inside);
                }
            }
        }
    }
}
