//! Probabilities exactly as they were given, each distinct one stored once.

use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;
use rustc_hash::FxHashMap;

use crate::base::real;

/// A number that is held in [`Numbers`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Probability {
    pub id: u32,
    /// How many decimals were printed, which says how far rounding can have moved it.
    pub decimals: u8,
}

impl Probability {
    pub const ZERO: Self = Self::unrounded(0);
    pub const ONE: Self = Self::unrounded(1);
    /// For `decimals`: a program gave a float, so they are those of its shortest decimal.
    const UNPRINTED: u8 = u8::MAX;

    pub const fn unrounded(id: u32) -> Self {
        Self { id, decimals: 0 }
    }

    pub fn is_zero(self) -> bool {
        self.id == 0
    }
}

/// The distinct non-negative numbers of a model. Two ids are equal just when their numbers are.
///
/// A number is nearly always the shortest decimal that rounds to some float, and then that float
/// stands for it. Only the others, such as 1/3, are kept as ratios.
#[derive(Clone, Debug)]
pub(crate) struct Numbers {
    floats: Vec<f64>,
    ratios: FxHashMap<u32, RBig>,
    by_float: FxHashMap<u64, u32>,
    by_ratio: FxHashMap<RBig, u32>,
    products: FxHashMap<(u32, u32), u32>,
    fractions: FxHashMap<(u64, u64), u32>,
}

impl Default for Numbers {
    fn default() -> Self {
        Self {
            floats: vec![0.0, 1.0],
            ratios: FxHashMap::default(),
            by_float: FxHashMap::default(),
            by_ratio: FxHashMap::default(),
            products: FxHashMap::default(),
            fractions: FxHashMap::default(),
        }
    }
}

impl Numbers {
    /// The nearest float, which is positive if the number is.
    #[inline]
    pub fn float(&self, id: u32) -> f64 {
        self.floats[id as usize]
    }

    pub fn exact(&self, id: u32) -> RBig {
        self.ratio(id).cloned().unwrap_or_else(|| Decimal::shortest(self.float(id)).ratio())
    }

    /// The number, unless its float stands for it.
    pub fn ratio(&self, id: u32) -> Option<&RBig> {
        self.ratios.get(&id)
    }

    pub fn decimals(&self, number: Probability) -> u8 {
        match number.decimals {
            Probability::UNPRINTED => Decimal::shortest(self.float(number.id)).decimals,
            printed => printed,
        }
    }

    /// Holds the shortest decimal that rounds to `value`, which is finite and not negative.
    #[inline]
    pub fn hold_float(&mut self, value: f64) -> Probability {
        if value == 0.0 || value == 1.0 {
            return Probability::unrounded(value as u32);
        }
        let id = *self.by_float.entry(value.to_bits()).or_insert_with(|| {
            self.floats.push(value);
            self.floats.len() as u32 - 1
        });
        Probability { id, decimals: Probability::UNPRINTED }
    }

    pub fn hold_ratio(&mut self, ratio: RBig) -> Probability {
        if let Some(&id) = self.by_ratio.get(&ratio) {
            return Probability::unrounded(id);
        }
        let value = ratio.to_f64().value().min(f64::MAX);
        if Decimal::shortest(value).ratio() == ratio {
            return Probability::unrounded(self.hold_float(value).id);
        }
        let id = self.floats.len() as u32;
        self.floats.push(value.max(f64::from_bits(1)));
        self.ratios.insert(id, ratio.clone());
        self.by_ratio.insert(ratio, id);
        Probability::unrounded(id)
    }

    /// Holds a fraction whose denominator is not 0.
    pub fn hold_fraction(&mut self, numerator: u64, denominator: u64) -> Probability {
        if let Some(&id) = self.fractions.get(&(numerator, denominator)) {
            return Probability::unrounded(id);
        }
        let held = self.hold_ratio(RBig::from_parts(numerator.into(), denominator.into()));
        self.fractions.insert((numerator, denominator), held.id);
        held
    }

    #[inline]
    pub fn product(&mut self, a: u32, b: u32) -> u32 {
        let (low, high) = (a.min(b), a.max(b));
        if low <= 1 {
            return low * high;
        }
        if let Some(&id) = self.products.get(&(low, high)) {
            return id;
        }
        let id = self.hold_ratio(self.exact(low) * self.exact(high)).id;
        self.products.insert((low, high), id);
        id
    }

    /// Reads a probability: a decimal, or a fraction of two decimals.
    pub fn parse(&mut self, text: &str) -> Result<Probability, String> {
        if let Some(short) = self.parse_short(text) {
            return Ok(short);
        }
        let value = real::parse(text)?;
        if value < 0.0 {
            return Err(format!("the probability {text} is negative"));
        }
        let (above, below) = text.split_once('/').map_or((text, None), |(a, b)| (a, Some(b)));
        let decimal = Decimal::read(above);
        match below {
            _ if decimal.significant == 0 => Ok(Probability::ZERO),
            _ if value == 0.0 => {
                Err(format!("the probability {text} is too small to compute with"))
            }
            Some(below) => Ok(self.hold_ratio(decimal.ratio() / Decimal::read(below).ratio())),
            None => {
                // Distinct decimals of up to 15 digits round to distinct normal floats.
                let short = decimal.significant <= 15 && value.is_normal();
                let held = match short || decimal == Decimal::shortest(value) {
                    true => self.hold_float(value),
                    false => self.hold_ratio(decimal.ratio()),
                };
                Ok(Probability { id: held.id, decimals: decimal.decimals })
            }
        }
    }

    /// Reads what nearly every probability is: a few digits, perhaps with a point among them.
    #[inline]
    fn parse_short(&mut self, text: &str) -> Option<Probability> {
        let (mut whole, mut scale, mut point) = (0u64, 1u64, None);
        if text.len() > 15 || text == "." || text.is_empty() {
            return None;
        }
        for (at, byte) in text.bytes().enumerate() {
            match byte {
                b'0'..=b'9' => whole = 10 * whole + u64::from(byte - b'0'),
                b'.' if point.is_none() => {
                    (point, scale) = (Some(at), 10u64.pow((text.len() - at - 1) as u32))
                }
                _ => return None,
            }
        }
        // Both are exact floats, so their quotient is the correctly rounded value.
        let id = self.hold_float(whole as f64 / scale as f64).id;
        Some(Probability { id, decimals: point.map_or(0, |at| (text.len() - at - 1) as u8) })
    }

    /// Frees what only serves to hold further numbers quickly.
    pub fn drop_caches(&mut self) {
        (self.products, self.fractions) = Default::default();
    }
}

/// The magnitude of a decimal that `f64` has accepted: its digits times a power of ten.
struct Decimal<'a> {
    /// From the first non-zero digit to the last, perhaps with the point among them.
    digits: std::borrow::Cow<'a, str>,
    significant: usize,
    exponent: i64,
    decimals: u8,
}

impl<'a> Decimal<'a> {
    fn read(text: &'a str) -> Self {
        let text = text.trim().trim_start_matches(['+', '-']);
        let (mantissa, power) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let places = mantissa.bytes().rev().position(|b| b == b'.').unwrap_or(0) as i64;
        let last = i64::from(power.parse::<i32>().unwrap_or(0)) - places;
        let digits = mantissa.trim_end_matches(['0', '.']);
        let zeros = mantissa[digits.len()..].bytes().filter(|&b| b == b'0').count();
        let digits = digits.trim_start_matches(['0', '.']);
        Self {
            digits: digits.into(),
            significant: digits.bytes().filter(u8::is_ascii_digit).count(),
            exponent: last + zeros as i64,
            decimals: (-last).clamp(0, 200) as u8,
        }
    }

    fn shortest(value: f64) -> Self {
        let text = format!("{value:e}");
        let Decimal { digits, significant, exponent, decimals } = Decimal::read(&text);
        Self { digits: digits.into_owned().into(), significant, exponent, decimals }
    }

    fn ratio(&self) -> RBig {
        let whole: IBig = self.digits.replace('.', "").parse().unwrap_or(IBig::ZERO);
        let scale = UBig::from(10u8).pow(self.exponent.unsigned_abs() as usize);
        if self.exponent < 0 { RBig::from_parts(whole, scale) } else { (whole * scale).into() }
    }
}

impl PartialEq for Decimal<'_> {
    fn eq(&self, other: &Self) -> bool {
        let [mine, theirs] = [self, other].map(|d| d.digits.bytes().filter(u8::is_ascii_digit));
        self.exponent == other.exponent && mine.eq(theirs)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_number_share_an_id() {
        let mut numbers = Numbers::default();
        let quarter = numbers.hold_float(0.25).id;
        for text in [".25", "+0.250", "25e-2", "2.5E-1", "1/4", "0.5 / 2", "0.25000000000000000000"]
        {
            assert_eq!(numbers.parse(text).unwrap().id, quarter, "{text}");
        }
        assert_eq!(numbers.exact(quarter), "1/4".parse().unwrap());
    }

    #[test]
    fn numbers_that_share_a_float_stay_apart() {
        let mut numbers = Numbers::default();
        let [a, b, c] = ["1/3", "0.3333333333333333", "0.33333333333333333"]
            .map(|text| numbers.parse(text).unwrap().id);
        assert!(a != b && b != c && a != c);
        assert_eq!([numbers.float(b), numbers.float(c)], [numbers.float(a); 2]);
        assert_eq!(numbers.exact(c), "33333333333333333/100000000000000000".parse().unwrap());
    }

    #[test]
    fn what_is_no_probability_is_refused() {
        for text in ["-0.1", "nan", "inf", "1/0", "0/0", "1e-999", "1e999", "0,5", "", "-1/-2"] {
            assert!(Numbers::default().parse(text).is_err(), "{text}");
        }
    }
}
