//! `beliefq info`.

use super::model::{HELP, ModelArgs};
use super::{Console, Outcome};
use crate::Result;
use crate::model::Changes;

#[derive(clap::Args)]
pub struct Args {
    #[arg(help = HELP)]
    model: Option<String>,
    #[command(flatten)]
    changes: Changes,
}

pub fn run(Args { model, changes }: Args, console: &Console) -> Result<Outcome> {
    let model = model.unwrap_or_default();
    console.report(&ModelArgs { model, changes }.load(console)?.summary())?;
    Ok(Outcome::Done)
}
