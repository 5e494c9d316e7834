//! `beliefq solve`.

use std::fmt;
use std::path::PathBuf;

use super::model::ModelArgs;
use super::{Console, Outcome};
use crate::format::policy::{self, Format};
use crate::solve::{Method, Report, Settings, solve};
use crate::{Error, Result};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    settings: Settings,
    /// Write the policy to this file: .json, .alpha (pomdp-solve) or .policy (APPL)
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    model: ModelArgs,
}

#[derive(serde::Serialize)]
struct Solved {
    #[serde(flatten)]
    report: Report,
    model_hash: String,
    settings: serde_json::Value,
    files: Vec<String>,
}

impl fmt::Display for Solved {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.report)?;
        self.files.iter().try_for_each(|file| writeln!(f, "written to     {file}"))
    }
}

pub fn run(args: Args, console: &Console) -> Result<Outcome> {
    if let Some(out) = &args.out {
        Format::of(out)?;
        if args.settings.method == Method::Tib {
            return Err(Error::input(
                "the Tighter Informed Bound has no alpha vectors to write: leave out --out",
            ));
        }
        if out
            .canonicalize()
            .is_ok_and(|out| std::fs::canonicalize(&args.model.model).is_ok_and(|m| m == out))
        {
            return Err(Error::input(format!(
                "{} is the model: give the policy another name",
                out.display()
            )));
        }
    }
    let model = args.model.load(console)?;
    console.catch_interrupt();
    let report = solve(&model, &args.settings, console)?;
    let settings = serde_json::json!(args.settings);
    let written = args.out.zip(report.policy.as_deref()).map(|(out, vectors)| {
        policy::write(&out, vectors, &model, &settings).map(|()| out.display().to_string())
    });
    // The bounds are shown even if the policy could not be written.
    let files = written.iter().flatten().cloned().collect();
    console.report(&Solved { report, model_hash: model.hash(), settings, files })?;
    written.transpose().map(|_| Outcome::Done)
}
