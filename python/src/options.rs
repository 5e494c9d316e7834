//! Keyword arguments, as JSON, read into the library's settings.

use beliefq::learn::Anchors;
use beliefq::model::Changes;
use pyo3::PyResult;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use crate::job::refusal;

/// The options of a call. Each is taken out by what it belongs to, and none may be left over.
pub struct Options {
    given: Map<String, Value>,
    known: Vec<String>,
}

impl Options {
    pub fn new(json: &str) -> PyResult<Self> {
        Ok(Self { given: serde_json::from_str(json).map_err(refusal)?, known: Vec::new() })
    }

    /// One option.
    pub fn one<T: DeserializeOwned>(&mut self, name: &str) -> PyResult<Option<T>> {
        self.known.push(name.into());
        self.given.remove(name).map(|value| read(name, value)).transpose()
    }

    /// The options that are fields of `T`.
    pub fn settings<T: Default + Serialize + DeserializeOwned>(&mut self) -> PyResult<T> {
        let (defaults, mut fields) = (json!(T::default()), Map::new());
        for name in defaults.as_object().into_iter().flat_map(Map::keys) {
            if let Some(value) = self.one::<Value>(name)? {
                // Alone at first, since serde's messages do not name the field.
                read::<T>(name, json!({ name: value }))?;
                fields.insert(name.clone(), value);
            }
        }
        serde_json::from_value(fields.into()).map_err(refusal)
    }

    /// Replaces the name of a file of anchors by its rows.
    pub fn read_anchors(&mut self) -> PyResult<()> {
        if let Some(value) = self.given.get_mut("anchors")
            && let Some(text) = value.as_str()
        {
            *value = json!(Anchors::from_file_or_text(text).map_err(refusal)?);
        }
        Ok(())
    }

    /// Takes the last option, `threads`, and refuses any other.
    pub fn finish(mut self) -> PyResult<Option<usize>> {
        let threads = self.one("threads")?;
        if threads.is_some_and(|threads| !(1..=1024).contains(&threads)) {
            return Err(refusal("`threads` must be from 1 to 1024"));
        }
        match self.given.keys().next() {
            None => Ok(threads),
            Some(name) => Err(refusal(
                format!("unknown option `{name}`: the options are {}", self.known.join(", "))
                    .replace('-', "_"),
            )),
        }
    }

    /// Options that hold nothing but changes to a model.
    pub fn changes(json: &str) -> PyResult<Changes> {
        let mut options = Self::new(json)?;
        let changes = options.settings()?;
        options.finish().map(|_| changes)
    }
}

fn read<T: DeserializeOwned>(name: &str, value: Value) -> PyResult<T> {
    let name = name.replace('-', "_");
    serde_json::from_value(value).map_err(|why| refusal(format!("`{name}`: {why}")))
}
