//! `beliefq evaluate`.

use super::model::ModelArgs;
use super::{Console, Outcome};
use crate::builtin::Problem;
use crate::evaluate::Settings;
use crate::jobs::Evaluated;
use crate::{Monitor, Result};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    model: ModelArgs,
    /// A policy file (.json, .alpha, .policy), or `random`, `qmdp`, `fib` or `blind`
    policy: String,
}

pub fn run(args: Args, console: &Console) -> Result<Outcome> {
    let problem = Problem::load(&args.model.model, &args.model.changes)?;
    problem.remarks().iter().for_each(|remark| console.remark(remark));
    console.report(&Evaluated::named(&problem, &args.policy, &args.settings, console)?)?;
    Ok(Outcome::Done)
}
