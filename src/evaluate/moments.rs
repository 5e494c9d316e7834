//! The mean and the spread of a sample, in one pass.

/// A sample's size, mean and sum of squared deviations.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Moments {
    pub count: u64,
    pub mean: f64,
    squares: f64,
}

impl Moments {
    pub fn of(x: f64) -> Self {
        Self { count: 1, mean: x, squares: 0.0 }
    }

    /// The moments of both samples together. Unlike sums of squares, this loses no digits when
    /// the spread is small beside the mean.
    pub fn merge(self, other: Self) -> Self {
        let count = self.count + other.count;
        let (shift, share) = (other.mean - self.mean, other.count as f64 / count as f64);
        let between = self.count as f64 * share * shift * shift;
        let squares = self.squares + other.squares + between;
        Self { count, mean: self.mean + share * shift, squares }
    }

    pub fn standard_error(self) -> f64 {
        let n = self.count as f64;
        (self.squares / (n - 1.0) / n).sqrt()
    }
}
