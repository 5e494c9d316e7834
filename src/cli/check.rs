//! `beliefq check`.

use std::path::PathBuf;

use super::model::ModelArgs;
use super::{Console, Outcome};
use crate::ergodicity::Settings;
use crate::jobs::{Checked, Requirement};
use crate::plot::Style;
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
    #[arg(long, default_value = "neurips", requires = "out", ignore_case = true)]
    style: Style,
}

pub fn run(args: Args, console: &Console) -> Result<Outcome> {
    let model = args.model.load(console)?;
    let checked = Checked::new(&model, &args.settings, args.out.as_deref(), args.style, console)?;
    console.report(&checked)?;
    let shortfall = args.require.and_then(|required| checked.shortfall(required));
    let Some(shortfall) = shortfall else { return Ok(Outcome::Done) };
    console.remark(&format!("--require is unmet: {shortfall}"));
    Ok(Outcome::Unmet)
}
