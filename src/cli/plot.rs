//! `beliefq plot`.

use std::path::PathBuf;

use super::{Console, Outcome};
use crate::Result;
use crate::experiment::{self, Redraw};

#[derive(clap::Args)]
pub struct Args {
    /// A folder that `run` or `learn` wrote
    results: PathBuf,
    #[command(flatten)]
    redraw: Redraw,
}

pub fn run(args: Args, console: &Console) -> Result<Outcome> {
    console.report(&experiment::plot(&args.results, &args.redraw, console)?)?;
    Ok(Outcome::Done)
}
