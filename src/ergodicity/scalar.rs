//! The three kinds of number that words are multiplied in: exact, floating and modular.

use dashu_int::UBig;
use dashu_int::ops::{BitTest, UnsignedAbs};
use dashu_ratio::RBig;

use crate::model::Row;

pub(super) trait Scalar: Clone + PartialOrd {
    const ZERO: Self;
    const ONE: Self;

    /// The image of a probability, if it has one.
    fn from_exact(probability: &RBig) -> Option<Self>;

    /// The non-zero entries of a row of the model, and the work that they took.
    fn row(row: Row) -> Option<(Vec<Self>, usize)> {
        let exact = row.exact();
        let work = exact.iter().map(|p| 3 * p.work()).sum();
        Some((exact.iter().map(Self::from_exact).collect::<Option<_>>()?, work))
    }

    fn add(&mut self, other: &Self);

    fn times(&self, other: &Self) -> Self;

    /// Division, by a number that is not zero.
    fn over(&self, other: &Self) -> Self;

    fn lesser(&self, other: &Self) -> Self {
        if self < other { self.clone() } else { other.clone() }
    }

    /// The units of work in an operation whose result this is.
    fn work(&self) -> usize {
        1
    }
}

impl Scalar for f64 {
    const ZERO: Self = 0.0;
    const ONE: Self = 1.0;

    fn from_exact(probability: &RBig) -> Option<Self> {
        Some(probability.to_f64().value())
    }

    fn row(row: Row) -> Option<(Vec<Self>, usize)> {
        Some((row.probabilities.to_vec(), row.columns.len()))
    }

    fn add(&mut self, other: &Self) {
        *self += other;
    }

    fn times(&self, other: &Self) -> Self {
        self * other
    }

    fn over(&self, other: &Self) -> Self {
        self / other
    }
}

impl Scalar for RBig {
    const ZERO: Self = RBig::ZERO;
    const ONE: Self = RBig::ONE;

    fn from_exact(probability: &RBig) -> Option<Self> {
        Some(probability.clone())
    }

    // In a sparse model most sums have one term and most factors are 1, which need no reducing.
    fn add(&mut self, other: &Self) {
        if self.is_zero() { self.clone_from(other) } else { *self += other }
    }

    fn times(&self, other: &Self) -> Self {
        match (self.is_one(), other.is_one()) {
            (true, _) => other.clone(),
            (_, true) => self.clone(),
            _ => self * other,
        }
    }

    fn over(&self, other: &Self) -> Self {
        if self == other { RBig::ONE } else { self / other }
    }

    /// Lowest terms take a greatest common divisor, which is quadratic in the length.
    fn work(&self) -> usize {
        let bits = bits(self);
        20 + bits + (bits / 64).pow(2)
    }
}

/// The length of a fraction.
pub(super) fn bits(x: &RBig) -> usize {
    x.numerator().bit_len() + x.denominator().bit_len()
}

/// The natural logarithm of a positive fraction of any size, to within rounding.
pub(super) fn ln(x: &RBig) -> f64 {
    let of = |n: &UBig| {
        let shift = n.bit_len().saturating_sub(64);
        (n >> shift).to_f64().value().ln() + shift as f64 * std::f64::consts::LN_2
    };
    of(&x.numerator().unsigned_abs()) - of(x.denominator())
}

/// A number modulo the prime `2⁶¹ − 1`. A minor that is not zero here is not zero exactly, so the
/// rank of a matrix here is a lower bound on its true rank, and costs no long arithmetic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd)]
pub(super) struct Residue(u64);

impl Residue {
    const PRIME: u64 = (1 << 61) - 1;

    fn reduced(x: u64) -> Self {
        Self(if x >= Self::PRIME { x - Self::PRIME } else { x })
    }

    pub fn negated(self) -> Self {
        Self::reduced(Self::PRIME - self.0)
    }
}

impl Scalar for Residue {
    const ZERO: Self = Self(0);
    const ONE: Self = Self(1);

    fn from_exact(probability: &RBig) -> Option<Self> {
        let numerator = Self(probability.numerator().unsigned_abs() % Self::PRIME);
        let denominator = Self(probability.denominator() % Self::PRIME);
        (denominator != Self::ZERO).then(|| numerator.over(&denominator))
    }

    fn add(&mut self, other: &Self) {
        *self = Self::reduced(self.0 + other.0);
    }

    fn times(&self, other: &Self) -> Self {
        let product = u128::from(self.0) * u128::from(other.0);
        Self::reduced((product as u64 & Self::PRIME) + (product >> 61) as u64)
    }

    /// By the extended Euclidean algorithm.
    fn over(&self, other: &Self) -> Self {
        let (mut a, mut b) = ((Self::PRIME as i64, 0i64), (other.0 as i64, 1i64));
        while b.0 != 0 {
            let quotient = a.0 / b.0;
            (a, b) = (b, (a.0 - quotient * b.0, a.1 - quotient * b.1));
        }
        self.times(&Self(a.1.rem_euclid(Self::PRIME as i64) as u64))
    }
}
