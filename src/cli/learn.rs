//! `beliefq learn`.

use super::model::ModelArgs;
use super::{Console, Outcome};
use crate::Result;
use crate::experiment::{self, Output};
use crate::learn::Settings;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    model: ModelArgs,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten, next_help_heading = "Figures")]
    output: Output,
}

pub fn run(args: Args, console: &Console) -> Result<Outcome> {
    let problem = args.model.problem(console)?;
    console.catch_interrupt();
    console.report(&experiment::learn(&problem, &args.settings, &args.output, console)?)?;
    Ok(Outcome::Done)
}
