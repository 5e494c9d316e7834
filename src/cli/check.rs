//! `beliefq check`.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::Serialize;
use sha2::{Digest, Sha256};

use super::model::ModelArgs;
use super::{Console, Outcome};
use crate::ergodicity::{self, Report, Settings, Summary, Verdict};
use crate::experiment::forgetting_figure;
use crate::plot::{Format, Style};
use crate::{Monitor, Result};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    model: ModelArgs,
    /// Exit with status 1 unless this is proved
    #[arg(long, value_name = "PROPERTY", ignore_case = true)]
    require: Option<Requirement>,
    #[command(flatten)]
    settings: Settings,
    /// Draw the forgetting curve, into this folder
    #[arg(long, value_name = "FOLDER")]
    out: Option<PathBuf>,
    /// The venue whose width and type sizes the figure takes
    #[arg(long, default_value = "neurips", requires = "out")]
    style: Style,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Requirement {
    /// The condition of Melo and Ribeiro's Theorem 2
    Theorem2,
    /// Uniform ergodicity
    Uniform,
    /// Weak ergodicity, which uniform ergodicity implies
    Weak,
}

impl Requirement {
    /// What stands in its way, unless it is met.
    fn shortfall(self, summary: &Summary) -> Option<String> {
        match (self, summary.verdict) {
            (Self::Theorem2, _) => (!summary.theorem2).then(|| "Theorem 2 does not hold".into()),
            (_, Verdict::UniformlyErgodic) | (Self::Weak, Verdict::WeaklyErgodic) => None,
            (_, verdict) => Some(format!("the verdict is `{verdict}`")),
        }
    }
}

#[derive(Serialize)]
struct Output {
    #[serde(flatten)]
    report: Report,
    files: Vec<PathBuf>,
}

impl fmt::Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.report)?;
        if !self.files.is_empty() {
            writeln!(f, "\nFiles")?;
        }
        self.files.iter().try_for_each(|file| writeln!(f, "  {}", file.display()))
    }
}

pub fn run(args: Args, console: &Console) -> Result<Outcome> {
    let model = args.model.load(console)?;
    let settings =
        if args.out.is_some() { args.settings.for_figure(&model) } else { args.settings };
    let report = ergodicity::check(&model, &settings, console)?;
    let files = match (&args.out, &report.forgetting) {
        (Some(folder), Some(curve)) => forgetting_figure(
            &[(&report.model, curve.clone())],
            &report.settings,
        )
        .save(&stem(folder, &report, args.style), args.style, &Format::ALL)?,
        _ => Vec::new(),
    };
    let shortfall = args.require.and_then(|required| required.shortfall(&report.summary));
    console.report(&Output { report, files })?;
    let Some(shortfall) = shortfall else { return Ok(Outcome::Done) };
    console.remark(&format!("--require is unmet: {shortfall}"));
    Ok(Outcome::Unmet)
}

/// A name that differs with all that the figure depends on, so that no other figure is replaced.
fn stem(folder: &Path, report: &Report, style: Style) -> PathBuf {
    let inputs = serde_json::json!([report.model, report.model_hash, report.settings, style]);
    let hash = Sha256::digest(inputs.to_string());
    folder.join(format!(
        "forgetting-{:08x}",
        u32::from_be_bytes([hash[0], hash[1], hash[2], hash[3]])
    ))
}
