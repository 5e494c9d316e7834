//! `beliefq evaluate`.

use super::model::ModelArgs;
use super::{Console, Outcome};
use crate::Result;
use crate::evaluate::Settings;
use crate::jobs::Evaluated;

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
    let problem = args.model.problem(console)?;
    console.report(&Evaluated::named(&problem, &args.policy, &args.settings, console)?)?;
    Ok(Outcome::Done)
}
