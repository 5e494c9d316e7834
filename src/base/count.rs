//! Counts as people type them: `100000`, `100_000`, `1e5`.

use serde::de::{Deserialize, Deserializer, Error as _};

/// Reads a whole number that may be written with underscores or an exponent.
pub fn parse<T: TryFrom<u64>>(text: &str) -> Result<T, String> {
    let digits = text.trim().replace('_', "");
    let whole = |x: f64| (x.fract() == 0.0 && (0.0..1.8e19).contains(&x)).then_some(x as u64);
    let count = digits.parse().ok().or_else(|| whole(digits.parse().ok()?));
    count
        .and_then(|count| T::try_from(count).ok())
        .ok_or_else(|| format!("`{text}` is not a count: write a whole number, such as 500 or 1e6"))
}

/// For `#[serde(deserialize_with)]`: an optional count, given as a number or as text.
pub fn optional<'de, D: Deserializer<'de>, T: TryFrom<u64>>(
    from: D,
) -> Result<Option<T>, D::Error> {
    match serde_json::Value::deserialize(from)? {
        serde_json::Value::Null => return Ok(None),
        serde_json::Value::String(text) => parse(&text),
        other => parse(&other.to_string()),
    }
    .map(Some)
    .map_err(D::Error::custom)
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn spellings_of_a_count() {
        for text in ["1500000", "1_500_000", "1.5e6", "1.5E+6", " 1500000.0 "] {
            assert_eq!(parse::<u64>(text), Ok(1_500_000));
        }
        for text in ["-1", "0.5", "1e30", "nan", "many", ""] {
            assert!(parse::<u64>(text).is_err(), "{text}");
        }
    }
}
