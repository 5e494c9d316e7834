//! Probabilities with an exponent that never runs out.

/// A probability `value · SMALL^depth`, which cannot underflow.
#[derive(Clone, Copy)]
pub struct Wide {
    value: f64,
    depth: i64,
}

/// 2⁻²⁵⁶. A power of two, so that scaling by it rounds nothing.
const SMALL: f64 = f64::from_bits((1023 - 256) << 52);

impl Wide {
    pub const ZERO: Self = Self { value: 0.0, depth: i64::MAX / 2 };

    #[inline(always)]
    fn new(value: f64, depth: i64) -> Self {
        if value >= SMALL && depth == 0 {
            Self { value, depth }
        } else {
            Self::rescaled(value, depth)
        }
    }

    fn rescaled(mut value: f64, mut depth: i64) -> Self {
        while value > 0.0 && value < SMALL {
            (value, depth) = (value / SMALL, depth + 1);
        }
        while value > 1.0 && depth > 0 {
            (value, depth) = (value * SMALL, depth - 1);
        }
        Self { value, depth }
    }

    pub fn is_zero(self) -> bool {
        self.value == 0.0
    }

    /// The value in units of `SMALL^depth`, for a depth no greater than its own.
    fn at(self, depth: i64) -> f64 {
        (depth..self.depth).take(6).fold(self.value, |value, _| value * SMALL)
    }

    #[inline(always)]
    pub fn plus(self, other: Self) -> Self {
        if self.depth == other.depth {
            return Self::new(self.value + other.value, self.depth);
        }
        let depth = self.depth.min(other.depth);
        Self::new(self.at(depth) + other.at(depth), depth)
    }

    #[inline(always)]
    pub fn times(self, other: Self) -> Self {
        Self::new(self.value * other.value, self.depth + other.depth)
    }

    pub fn over(self, total: Self) -> Self {
        Self::new(self.value / total.value, self.depth - total.depth)
    }

    pub fn rounded(self) -> f64 {
        self.at(0)
    }

    pub fn ln(self) -> f64 {
        self.value.ln() + self.depth as f64 * SMALL.ln()
    }
}

impl From<f64> for Wide {
    #[inline(always)]
    fn from(value: f64) -> Self {
        Self::new(value, 0)
    }
}
