//! `beliefq learn`.

use super::model::ModelArgs;
use super::{Console, Outcome};
use crate::builtin::Problem;
use crate::experiment::{self, Output};
use crate::learn::Settings;
use crate::{Monitor, Result};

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
    let problem = Problem::load(&args.model.model, &args.model.changes)?;
    problem.remarks().iter().for_each(|remark| console.remark(remark));
    console.catch_interrupt();
    console.report(&experiment::learn(&problem, &args.settings, &args.output, console)?)?;
    Ok(Outcome::Done)
}
