//! `beliefq convert`.

use std::path::{Path, PathBuf};

use super::model::ModelArgs;
use super::{Console, Outcome};
use crate::{Error, Monitor, Result, format};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    model: ModelArgs,
    /// The file to write: .yaml, .pomdp or .pomdpx, and then perhaps .gz
    out: PathBuf,
}

pub fn run(Args { model, out }: Args, console: &Console) -> Result<Outcome> {
    let source = Path::new(&model.model).canonicalize().ok();
    if source.is_some() && source == out.canonicalize().ok() {
        let loss = "writing over it would lose its comments and layout: give another name";
        return Err(Error::input(format!("{} is the model's own file, and {loss}", out.display())));
    }
    let written = format::write(&model.load(console)?, &out)?;
    written.remarks.iter().for_each(|remark| console.remark(remark));
    console.report(&written)?;
    Ok(Outcome::Done)
}
