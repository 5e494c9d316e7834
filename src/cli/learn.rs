//! `beliefq learn`.

use super::model::ModelArgs;
use super::{Console, Outcome};
use crate::builtin::Problem;
use crate::learn::{Settings, Setup};
use crate::{Monitor, Result};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    model: ModelArgs,
    #[command(flatten)]
    settings: Settings,
}

pub fn run(args: Args, console: &Console) -> Result<Outcome> {
    let problem = Problem::load(&args.model.model, &args.model.changes)?;
    problem.remarks().iter().for_each(|remark| console.remark(remark));
    console.report(&Setup::new(&problem, &args.settings, console)?.learn(console)?)?;
    Ok(Outcome::Done)
}
