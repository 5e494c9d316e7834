//! `beliefq solve`.

use std::path::PathBuf;

use super::model::ModelArgs;
use super::{Console, Outcome};
use crate::Result;
use crate::jobs::Solved;
use crate::solve::Settings;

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

pub fn run(args: Args, console: &Console) -> Result<Outcome> {
    if let Some(out) = &args.out {
        Solved::check_out(out, &args.settings, args.model.model.as_ref())?;
    }
    let model = args.model.load(console)?;
    console.catch_interrupt();
    let mut solved = Solved::new(&model, &args.settings, console)?;
    let written = args.out.map(|out| solved.write(&out, &model));
    // The bounds are shown even if the policy could not be written.
    console.report(&solved)?;
    written.transpose().map(|_| Outcome::Done)
}
