//! Finite laws in rows, each of which can be drawn from in constant time (Walker's alias method).

use std::ops::Range;

/// For each state and action in turn: the expected reward, and the law of what follows.
pub struct Successors<T> {
    rows: Vec<Row>,
    slots: Vec<Slot>,
    probabilities: Vec<f64>,
    pub outcomes: Vec<T>,
}

#[derive(Clone, Copy)]
struct Row {
    reward: f64,
    first: u32,
    count: u32,
}

/// A draw that lands here keeps this outcome with probability `keep / 2³²`, or takes the one that
/// is `other` places further on.
#[derive(Clone, Copy)]
pub struct Slot {
    keep: u32,
    other: i32,
}

/// A draw that has chosen its slot.
#[derive(Clone, Copy, Default)]
pub struct Throw {
    slot: u32,
    height: u32,
}

impl<T> Default for Successors<T> {
    fn default() -> Self {
        Self {
            rows: Vec::new(),
            slots: Vec::new(),
            probabilities: Vec::new(),
            outcomes: Vec::new(),
        }
    }
}

/// A uniform draw from `0..n`, and the fresh random bits that are left.
#[inline(always)]
pub fn split(bits: u64, n: usize) -> (usize, u64) {
    let product = u128::from(bits) * n as u128;
    ((product >> 64) as usize, product as u64)
}

impl<T> Successors<T> {
    pub fn rows(&self) -> usize {
        self.rows.len()
    }

    /// Adds an outcome to the row that is being written.
    pub fn push(&mut self, probability: f64, outcome: T) {
        self.probabilities.push(probability);
        self.outcomes.push(outcome);
    }

    /// Ends the row. What its probabilities lack of 1 goes to `end`, the end of the episode.
    /// Returns whether there is such a chance.
    pub fn close(&mut self, reward: f64, end: impl FnOnce() -> T) -> bool {
        let first = self.slots.len();
        let missing = 1.0 - self.probabilities[first..].iter().sum::<f64>();
        let ends = missing > 1e-9;
        if ends {
            self.push(missing, end());
        }
        let count = self.outcomes.len() - first;
        self.rows.push(Row { reward, first: first as u32, count: count as u32 });
        self.slots.resize(first + count, Slot { keep: u32::MAX, other: 0 });
        if count > 1 {
            let mut shares: Vec<_> =
                self.probabilities[first..].iter().map(|p| p * count as f64).collect();
            let (mut small, mut large): (Vec<_>, Vec<_>) =
                (0..count).partition(|&k| shares[k] < 1.0);
            while let (Some(poor), Some(rich)) = (small.pop(), large.pop()) {
                self.slots[first + poor] = Slot {
                    keep: (shares[poor] * 4294967296.0) as u32,
                    other: rich as i32 - poor as i32,
                };
                shares[rich] -= 1.0 - shares[poor];
                if shares[rich] < 1.0 { &mut small } else { &mut large }.push(rich);
            }
        }
        ends
    }

    pub fn append(&mut self, mut other: Self) {
        let shift = self.slots.len() as u32;
        self.rows.extend(other.rows.iter().map(|&row| Row { first: row.first + shift, ..row }));
        self.slots.append(&mut other.slots);
        self.probabilities.append(&mut other.probabilities);
        self.outcomes.append(&mut other.outcomes);
    }

    /// The reward of a row, and the place in `outcomes` of the one that the random `bits` draw.
    #[inline(always)]
    pub fn draw(&self, row: usize, bits: u64) -> (f64, usize) {
        let (reward, throw) = self.throw(row, bits);
        (reward, self.land(throw))
    }

    /// The first half of a [`draw`](Self::draw), which does not wait for the slot's memory.
    #[inline(always)]
    pub fn throw(&self, row: usize, bits: u64) -> (f64, Throw) {
        let Row { reward, first, count } = self.rows[row];
        let (own, bits) = split(bits, count as usize);
        (reward, Throw { slot: first + own as u32, height: (bits >> 32) as u32 })
    }

    #[inline(always)]
    pub fn slot(&self, throw: Throw) -> &Slot {
        &self.slots[throw.slot as usize]
    }

    /// The second half.
    #[inline(always)]
    pub fn land(&self, throw: Throw) -> usize {
        let &Slot { keep, other } = self.slot(throw);
        let jump = std::hint::select_unpredictable(throw.height < keep, 0, other);
        throw.slot.wrapping_add_signed(jump) as usize
    }

    /// The reward of a row, and its outcomes with their probabilities.
    #[inline(always)]
    pub fn row(&self, row: usize) -> (f64, impl Iterator<Item = (f64, &T)>) {
        let Row { reward, first, count } = self.rows[row];
        let range: Range<usize> = first as usize..(first + count) as usize;
        (reward, self.probabilities[range.clone()].iter().copied().zip(&self.outcomes[range]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn evenly_spaced_bits_draw_each_outcome_by_its_probability() {
        let mut successors = Successors::default();
        let law = [0.5, 0.001, 0.25, 0.049, 0.2];
        (0..4).for_each(|outcome| successors.push(law[outcome], outcome));
        assert!(successors.close(0.0, || 4));
        let mut drawn = [0.0; 5];
        for k in 0..1u64 << 16 {
            drawn[successors.outcomes[successors.draw(0, k << 48).1]] += 1.0 / 65536.0;
        }
        assert!(drawn.iter().zip(law).all(|(share, p)| (share - p).abs() < 1e-4), "{drawn:?}");
    }
}
