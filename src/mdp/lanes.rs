//! Four numbers that move together, the unit of all vector arithmetic.

use std::ops::{Add, AddAssign, Div, Mul, Sub};

/// How many numbers a [`Lanes`] holds.
pub(crate) const WIDTH: usize = 4;

/// Four doubles, which the compiler keeps in vector registers.
///
/// The width is fixed and no operation is fused, so every processor computes the same bits.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C, align(32))]
pub(crate) struct Lanes(pub [f64; WIDTH]);

impl Lanes {
    pub const ZERO: Self = Self([0.0; WIDTH]);

    #[inline(always)]
    pub fn splat(x: f64) -> Self {
        Self([x; WIDTH])
    }

    /// `x` in one lane, and 0 in the others.
    #[inline(always)]
    pub fn one(lane: usize, x: f64) -> Self {
        static UNITS: [Lanes; WIDTH] = [
            Lanes([1.0, 0.0, 0.0, 0.0]),
            Lanes([0.0, 1.0, 0.0, 0.0]),
            Lanes([0.0, 0.0, 1.0, 0.0]),
            Lanes([0.0, 0.0, 0.0, 1.0]),
        ];
        UNITS[lane] * x
    }

    /// Moves one lane a `share` of the way to `target`. All four are written, since reading four
    /// just after writing one stalls the processor.
    #[inline(always)]
    pub fn mix_lane(&mut self, lane: usize, share: f64, target: f64) {
        *self += Self::one(lane, share) * (Self::splat(target) - *self);
    }

    #[inline(always)]
    pub fn map(self, f: impl Fn(f64) -> f64) -> Self {
        self.zip(self, |x, _| f(x))
    }

    #[inline(always)]
    pub fn zip(self, other: Self, f: impl Fn(f64, f64) -> f64) -> Self {
        let (a, b) = (self.0, other.0);
        Self([f(a[0], b[0]), f(a[1], b[1]), f(a[2], b[2]), f(a[3], b[3])])
    }

    #[inline(always)]
    pub fn sum(self) -> f64 {
        (self.0[0] + self.0[2]) + (self.0[1] + self.0[3])
    }

    #[inline(always)]
    pub fn is_zero(self) -> bool {
        self.0.iter().fold(true, |zero, &x| zero & (x == 0.0))
    }
}

/// The larger of two numbers in one instruction: `f64::max` takes three, to treat NaN.
#[inline(always)]
pub(crate) fn larger(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

macro_rules! lanewise {
    ($($Operator:ident $method:ident),*) => {$(
        impl $Operator for Lanes {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.zip(other, f64::$method)
            }
        }

        impl $Operator<f64> for Lanes {
            type Output = Self;
            #[inline(always)]
            fn $method(self, x: f64) -> Self {
                self.$method(Self::splat(x))
            }
        }
    )*};
}
lanewise!(Add add, Sub sub, Mul mul, Div div);

impl AddAssign for Lanes {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}
