//! This crate's policy files: an envelope, with the fields of one kind of policy beside it.

use std::borrow::Cow;
use std::io::{self, Write};
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Stored, finite};
use crate::mdp::Mdp;
use crate::model::Pomdp;
use crate::policy::regions::Regions;
use crate::policy::{Alpha, AlphaVectors, Learned, check_names};
use crate::{Error, Result};

const FORMAT: &str = "beliefq-policy";
const VERSION: u64 = 1;
const VECTORS: &str = "alpha-vectors";
pub(super) const GREEDY: &str = "greedy";

/// States are named in the file if there are at most this many.
const NAMED: usize = 10_000;

#[derive(Serialize)]
struct Written<'a, T> {
    format: &'a str,
    version: u64,
    kind: &'a str,
    beliefq: &'a str,
    model: &'a str,
    model_hash: &'a str,
    settings: &'a Value,
    #[serde(flatten)]
    body: T,
}

#[derive(Deserialize)]
struct Envelope {
    format: Option<String>,
    version: Option<u64>,
    kind: Option<String>,
    model_hash: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Vectors<'a> {
    states: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    state_names: Option<Vec<String>>,
    actions: Vec<String>,
    /// Lists of states. Without them there is one region, of all states.
    #[serde(skip_serializing_if = "Option::is_none")]
    regions: Option<Vec<Vec<u32>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    floor: Option<f64>,
    vectors: Cow<'a, [Alpha]>,
}

pub(super) fn write(
    file: &mut dyn Write,
    kind: &str,
    (model, model_hash): (&str, &str),
    settings: &Value,
    body: impl Serialize,
) -> io::Result<()> {
    let (format, version, beliefq) = (FORMAT, VERSION, env!("CARGO_PKG_VERSION"));
    serde_json::to_writer(
        &mut *file,
        &Written { format, version, kind, beliefq, model, model_hash, settings, body },
    )?;
    writeln!(file)
}

pub(super) fn write_vectors(
    file: &mut dyn Write,
    policy: &AlphaVectors,
    model: &Pomdp,
    settings: &Value,
) -> io::Result<()> {
    let (states, regions) = (model.states(), &policy.regions);
    let is_split = !regions.is_whole();
    let body = Vectors {
        states: states.len(),
        state_names: (states.len() <= NAMED && !states.is_counted())
            .then(|| states.iter().map(String::from).collect()),
        actions: model.actions().iter().map(String::from).collect(),
        regions: is_split
            .then(|| (0..regions.count()).map(|region| regions.members(region).to_vec()).collect()),
        floor: is_split.then_some(policy.floor),
        vectors: Cow::Borrowed(&policy.vectors),
    };
    write(file, VECTORS, (model.name(), &model.hash()), settings, body)
}

pub(super) fn read(
    text: &str,
    mdp: &dyn Mdp,
    model: Option<&Pomdp>,
) -> Result<(Stored, Option<String>)> {
    let Envelope { format, version, kind, model_hash } = parse(text)?;
    if format.as_deref() != Some(FORMAT) {
        return Err(Error::input(format!(
            "this JSON is no policy: it lacks \"format\": \"{FORMAT}\""
        )));
    }
    if version != Some(VERSION) {
        let found = version.map_or("no version".into(), |version| format!("version {version}"));
        return Err(Error::input(format!(
            "the policy has {found}, and this beliefq reads version {VERSION}"
        )));
    }
    let stored = match kind.as_deref() {
        Some(GREEDY) => {
            let learned = parse::<Learned>(text)?;
            Stored::Greedy(learned.policy(mdp)?, Box::new(learned))
        }
        Some(VECTORS) => {
            Stored::Vectors(parse::<Vectors>(text)?.policy(finite(model)?).map_err(Error::Input)?)
        }
        _ => {
            return Err(Error::input(format!(
                "the policy's \"kind\" must be \"{VECTORS}\" or \"{GREEDY}\""
            )));
        }
    };
    Ok((stored, model_hash))
}

fn parse<T: DeserializeOwned>(text: &str) -> Result<T> {
    serde_json::from_str(text).map_err(|cause| Error::input(cause.to_string()))
}

impl Vectors<'_> {
    fn policy(self, model: &Pomdp) -> Result<AlphaVectors, String> {
        let misfit = |why| format!("the policy does not fit the model: {why}");
        let states = model.states().len();
        if self.states != states {
            return Err(misfit(format!(
                "it is for {} states, and the model has {states}",
                self.states
            )));
        }
        check_names("action", &self.actions, model.actions().iter()).map_err(misfit)?;
        if let Some(names) = &self.state_names {
            check_names("state", names, model.states().iter()).map_err(misfit)?;
        }
        let members = self.regions.unwrap_or_else(|| vec![(0..states as u32).collect()]);
        let is_sound = |list: &Vec<u32>| {
            list.is_sorted_by(|a, b| a < b)
                && list.last().is_some_and(|&last| (last as usize) < states)
        };
        if let Some(region) = members.iter().position(|list| !is_sound(list)) {
            return Err(format!(
                "region {region} must list states below {states}, in increasing order"
            ));
        }
        let floor = self.floor.unwrap_or(f64::INFINITY);
        for (index, vector) in self.vectors.iter().enumerate() {
            let missing = || {
                format!("vector {} names region {}, which the file lacks", index + 1, vector.region)
            };
            let length = members.get(vector.region).ok_or_else(missing)?.len();
            vector.check(index, length, model)?;
            if length < states
                && !(floor >= -1e300 && vector.values.iter().all(|&value| value >= floor))
            {
                return Err(format!(
                    "vector {} needs a \"floor\" that none of its entries is below",
                    index + 1
                ));
            }
        }
        if self.vectors.is_empty() {
            return Err("the policy has no vector".into());
        }
        Ok(AlphaVectors::from_parts(
            Arc::new(Regions::new(states, members)),
            floor,
            self.vectors.into_owned(),
        ))
    }
}
