//! Exact neighbour search among fixed points.
//!
//! Each metric is a sum over the entries that two states share. That sum is first taken for all
//! points at once in 16-bit arithmetic, with a known error; only the few points that it cannot
//! rule out are measured in full.

use fearless_simd::{prelude::*, u16x32};

use super::Metric;
use crate::mdp::lanes::{WIDTH, vectorised};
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

impl Scores {
    #[inline(always)]
    fn load<S: Simd>(&self, simd: S) -> u16x32<S> {
        u16x32::load_array_ref(simd, &self.0)
    }
}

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
            vectorised!(simd => metric.embed(simd, &points[*id], point));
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
        Distances { by_point, deficits: vec![Scores([u16::MAX; GROUP]); self.bias.len()] }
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
            let weight = |lane: usize| fixed_point(lanes.0[lane] * self.scale);
            let weights = [
                u16x32::splat(simd, weight(0)),
                u16x32::splat(simd, weight(1)),
                u16x32::splat(simd, weight(2)),
                u16x32::splat(simd, weight(3)),
            ];
            let least = self.metric == Metric::TotalVariation;
            for (&group, entries) in groups.iter().zip(entries) {
                let mut sums = scores[group as usize].load(simd);
                for lane in 0..WIDTH {
                    let (x, y) = (entries[lane].load(simd), weights[lane]);
                    sums = sums.saturating_add(if least { x.min(y) } else { product(x, y) });
                }
                sums.store_array(&mut scores[group as usize].0);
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
    fn shortlist<S: Simd>(&self, simd: S, least: u16, search: &mut Search) {
        search.candidates.clear();
        for (group, scores) in search.scores.iter().enumerate() {
            for place in places(scores.load(simd).simd_ge(least).to_bitmask()) {
                if group * GROUP + place < self.slots.len() {
                    search.candidates.push((scores.0[place], (group * GROUP + place) as u32));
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

/// The product of fixed-point numbers, rounded down: one instruction on x86.
#[inline(always)]
fn product<S: Simd>(x: u16x32<S>, y: u16x32<S>) -> u16x32<S> {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = x.simd.level().as_avx2() {
        use std::arch::x86_64::{__m256i, _mm256_mulhi_epu16};
        fearless_simd::kernel!(
            #[inline(always)]
            fn high(_avx2: Avx2, x: __m256i, y: __m256i) -> __m256i {
                _mm256_mulhi_epu16(x, y)
            }
        );
        let (simd, (x, u), (y, v)) = (x.simd, x.split(), y.split());
        let first: fearless_simd::u16x16<S> = high(avx2, x.into(), y.into()).simd_into(simd);
        return first.combine(high(avx2, u.into(), v.into()));
    }
    let (first, second) = x.widening_mul(y);
    (first >> 16).narrow(second >> 16)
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
    let mut best = NOTHING.load(simd);
    for scores in &search.scores {
        best = best.max(scores.load(simd));
    }
    let (mut reached, mut counted) = (u16::MAX, 0);
    while counted < count {
        reached = best.reduce_max();
        let at_the_top = best.simd_eq(reached);
        counted += at_the_top.to_bitmask().count_ones() as usize;
        best = at_the_top.select(NOTHING.load(simd), best);
    }
    index.shortlist(simd, reached.saturating_sub(search.slack), search);
    search.found.clear();
    for &(_, slot) in &search.candidates {
        keep_least(&mut search.found, count, index.measure(simd, slot as usize, &search.query));
    }
}

#[inline(always)]
fn within<S: Simd>(simd: S, index: &Index, state: &Vector, radius: f64, search: &mut Search) {
    index.screen(simd, state, search);
    let least = fixed_point(search.own - index.deficit(radius));
    index.shortlist(simd, least.saturating_sub(search.slack), search);
    search.found.clear();
    for &(_, slot) in &search.candidates {
        let found = index.measure(simd, slot as usize, &search.query);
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
    let own = fixed_point(search.own).saturating_sub(search.slack);
    for (group, (scores, deficits)) in search.scores.iter().zip(&mut distances.deficits).enumerate()
    {
        let may_be_nearer = scores.load(simd).saturating_add(deficits.load(simd)).simd_ge(own);
        for place in places(may_be_nearer.to_bitmask()) {
            if group * GROUP + place < index.slots.len() {
                let (distance, id) = index.measure(simd, group * GROUP + place, &search.query);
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
