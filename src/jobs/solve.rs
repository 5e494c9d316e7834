//! `solve`, with its policy file.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::format::policy::{self, Format};
use crate::model::Pomdp;
use crate::solve::{Method, Report, Settings, solve};
use crate::{Error, Monitor, Result};

/// The report of `solve`.
#[derive(Clone, Debug, Serialize)]
pub struct Solved {
    /// The bounds and the policy.
    #[serde(flatten)]
    pub report: Report,
    model_hash: String,
    settings: Settings,
    files: Vec<PathBuf>,
}

impl Solved {
    /// Refuses, before any work, a file that the policy cannot go to. `source` is the model's own.
    pub fn check_out(out: &Path, settings: &Settings, source: &Path) -> Result<()> {
        Format::of(out)?;
        if settings.method == Method::Tib {
            return Err(Error::input(
                "the Tighter Informed Bound has no alpha vectors to write: leave out --out",
            ));
        }
        if out.canonicalize().is_ok_and(|out| source.canonicalize().is_ok_and(|m| m == out)) {
            let out = out.display();
            return Err(Error::input(format!("{out} is the model: give the policy another name")));
        }
        Ok(())
    }

    /// Bounds the optimal value.
    pub fn new(model: &Pomdp, settings: &Settings, monitor: &dyn Monitor) -> Result<Self> {
        let report = solve(model, settings, monitor)?;
        Ok(Self { report, model_hash: model.hash(), settings: settings.clone(), files: Vec::new() })
    }

    /// Writes the policy, if the method gives one. The bounds stand even if this fails.
    pub fn write(&mut self, out: &Path, model: &Pomdp) -> Result<()> {
        if let Some(vectors) = &self.report.policy {
            policy::write(out, vectors, model, &serde_json::json!(self.settings))?;
            self.files.push(out.into());
        }
        Ok(())
    }
}

impl fmt::Display for Solved {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.report)?;
        self.files.iter().try_for_each(|file| writeln!(f, "written to     {}", file.display()))
    }
}
