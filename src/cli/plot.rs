//! `beliefq plot`.

use super::{Console, Outcome};
use crate::{Error, Result};

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args, _console: &Console) -> Result<Outcome> {
    Err(Error::input("`plot` is not built yet"))
}
