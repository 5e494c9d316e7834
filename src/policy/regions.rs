//! Sets of states that beliefs stay within, so that a vector need span only one of them.

use crate::mdp::Vector;
use crate::mdp::lanes::{Lanes, WIDTH};

/// A family of sets of states, which may overlap. A state's *place* in a region is its rank there.
#[derive(Debug)]
pub(crate) struct Regions {
    members: Vec<Vec<u32>>,
    /// Where each state's part of `places` starts, and where the last one's ends.
    offsets: Vec<u32>,
    /// A region, and a place in it.
    places: Vec<(u32, u32)>,
}

impl Regions {
    /// Each list of `members` is increasing, and not empty.
    pub fn new(states: usize, members: Vec<Vec<u32>>) -> Self {
        let mut offsets = vec![0; states + 1];
        members.iter().flatten().for_each(|&state| offsets[state as usize] += 1);
        (1..=states).for_each(|state| offsets[state] += offsets[state - 1]);
        let mut places = vec![(0, 0); offsets[states] as usize];
        for (region, members) in members.iter().enumerate().rev() {
            for (place, &state) in members.iter().enumerate() {
                offsets[state as usize] -= 1;
                places[offsets[state as usize] as usize] = (region as u32, place as u32);
            }
        }
        Self { members, offsets, places }
    }

    /// The one region of all states.
    pub fn whole(states: usize) -> Self {
        Self::new(states, vec![(0..states as u32).collect()])
    }

    pub fn count(&self) -> usize {
        self.members.len()
    }

    /// The sum of their sizes.
    pub fn total(&self) -> usize {
        self.places.len()
    }

    pub fn states(&self) -> usize {
        self.offsets.len() - 1
    }

    #[inline]
    pub fn members(&self, region: usize) -> &[u32] {
        &self.members[region]
    }

    /// The regions that hold `state`, in increasing order, each with the state's place.
    #[inline]
    pub fn places(&self, state: usize) -> impl Iterator<Item = (usize, usize)> + '_ {
        let places = &self.places[self.offsets[state] as usize..self.offsets[state + 1] as usize];
        places.iter().map(|&(region, place)| (region as usize, place as usize))
    }

    #[inline]
    pub fn place(&self, region: usize, state: usize) -> Option<usize> {
        self.places(state).find(|&(holder, _)| holder == region).map(|(_, place)| place)
    }

    /// Whether there is just the one region of all states.
    pub fn is_whole(&self) -> bool {
        self.count() == 1 && self.total() == self.states()
    }

    /// Appends the non-zero entries of `belief` that lie in `region`, by place.
    #[inline(always)]
    pub fn localise(&self, region: usize, belief: &Vector, entries: &mut Vec<(u32, f64)>) {
        let members = self.members(region);
        let (first, size) = (members[0], members.len() as u32);
        if members[members.len() - 1] - first >= size {
            let placed = |(state, mass)| Some((self.place(region, state)? as u32, mass));
            return entries.extend(belief.iter().filter_map(placed));
        }
        // An unbroken range of states needs no look-up, and this loop no branch.
        let mut kept = entries.len();
        entries.resize(kept + belief.lanes.len() * WIDTH, (0, 0.0));
        let room = &mut entries[..];
        for (block, lanes) in belief.by_block() {
            for (lane, mass) in lanes.0.into_iter().enumerate() {
                let place = ((block * WIDTH + lane) as u32).wrapping_sub(first);
                room[kept] = (place, mass);
                kept += usize::from((mass > 0.0) & (place < size));
            }
        }
        entries.truncate(kept);
    }
}

/// The inner product of entries by place with a vector over the same region.
#[inline(always)]
pub(crate) fn dot(entries: &[(u32, f64)], values: &[f64]) -> f64 {
    let term = |(place, mass): (u32, f64)| mass * values[place as usize];
    let (blocks, rest) = entries.as_chunks::<WIDTH>();
    let mut sum = Lanes::ZERO;
    for &[a, b, c, d] in blocks {
        sum += Lanes([term(a), term(b), term(c), term(d)]);
    }
    rest.iter().fold(sum.sum(), |sum, &entry| sum + term(entry))
}
