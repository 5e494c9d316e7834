//! The `anchors` option: a count, or the user's own list.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::count;
use crate::base::real;
use crate::base::text::spelled;
use crate::features::Pool;
use crate::mdp::{Space, Vector};
use crate::policy::Point;
use crate::{Error, Result};

/// Which anchors to use.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, try_from = "Value")]
pub enum Anchors {
    /// At most this many are chosen, besides any vertices and starts.
    Count(usize),
    /// These states: beliefs, or points of the unit cube.
    Listed(Vec<Vec<f64>>),
}

impl Anchors {
    /// Reads the file of that name if there is one, and else the text itself.
    pub fn from_file_or_text(text: &str) -> Result<Self, String> {
        if !std::path::Path::new(text).is_file() {
            return text.parse();
        }
        let bytes = std::fs::read(text).map_err(|cause| cause.to_string())?;
        let content = encoding_rs::UTF_8.decode(&bytes).0;
        match text.to_lowercase().rsplit('.').next() {
            Some("yaml" | "yml" | "json") => Self::from_yaml(&content),
            _ => Self::from_rows(&content),
        }
    }

    /// A list of rows, or a map with one under `anchors`, as a learned policy's file is.
    fn from_yaml(text: &str) -> Result<Self, String> {
        let document: Value = serde_yaml::from_str(text).map_err(|cause| cause.to_string())?;
        let rows = Vec::<Vec<Value>>::deserialize(document.get("anchors").unwrap_or(&document));
        let rows =
            rows.map_err(|_| "the file should hold a list of anchors, each a list of numbers")?;
        let read = |entry| real::parse(&spelled(entry));
        rows.iter()
            .map(|row| row.iter().map(read).collect())
            .collect::<Result<_, _>>()
            .map(Self::Listed)
    }

    /// Rows end at a line's end, `;` or `]`, so that CSV, JSON and NumPy's output all read.
    fn from_rows(text: &str) -> Result<Self, String> {
        let mut rows = Vec::new();
        for (line, content) in (1..).zip(text.replace("\r\n", "\n").split(['\n', '\r'])) {
            for row in content.split('#').next().unwrap_or_default().split([';', ']']) {
                let words = row.split(|c: char| c.is_whitespace() || ",[\"".contains(c));
                let read =
                    |word| real::parse(word).map_err(|cause| format!("line {line}: {cause}"));
                let words = words.filter(|word| !word.is_empty());
                let row: Vec<_> = words.map(read).collect::<Result<_, _>>()?;
                rows.extend(Some(row).filter(|row| !row.is_empty()));
            }
        }
        Ok(Self::Listed(rows))
    }
}

/// The rows as states, if they are distinct and lie in `space`.
pub fn states(rows: &[Vec<f64>], space: &Space) -> Result<Vec<Vector>> {
    let mut distinct = Pool::default();
    for (place, row) in rows.iter().enumerate() {
        let wrong = |cause| Error::input(format!("anchor {} {cause}", place + 1));
        let first = distinct.add(&Point::Dense(row.clone()).state(space).map_err(wrong)?, 1.0);
        if first != place {
            return Err(wrong(format!("repeats anchor {}", first + 1)));
        }
    }
    if rows.is_empty() {
        Err(Error::input("the list of anchors is empty"))
    } else {
        Ok(distinct.states)
    }
}

impl std::str::FromStr for Anchors {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.contains([',', ';', '[']) {
            return Self::from_rows(text);
        }
        let neither = |_| format!("`{text}` is not a count, a list such as `1,0;0,1`, or a file");
        count::parse(text).map(Self::Count).map_err(neither)
    }
}

impl TryFrom<Value> for Anchors {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        spelled(value).parse()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_read_as_people_write_them() {
        let expected = Ok(Anchors::Listed(vec![vec![1.0, 0.0], vec![0.5, 0.5]]));
        for text in ["1,0;1/2,.5", "[[1, 0], [0.5, 5e-1]]", "# two\r\n1 0\r\n\r\n0.5\t0.5"] {
            assert_eq!(Anchors::from_rows(text), expected, "{text}");
        }
        for text in
            ["- - 1\n  - 0\n- [.5, 1/2]", r#"{"anchors": [[1, 0], [0.5, 0.5]], "theta": []}"#]
        {
            assert_eq!(Anchors::from_yaml(text), expected, "{text}");
        }
        assert_eq!("1e3".parse(), Ok(Anchors::Count(1000)));
        assert!(Anchors::from_rows("1,0\nleft,right").unwrap_err().contains("line 2"));
    }
}
