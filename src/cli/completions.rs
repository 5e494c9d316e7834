//! `beliefq completions`.

use std::fmt;

use clap_complete::Shell;
use serde::Serialize;

use super::{Console, Outcome, definition};
use crate::Result;

#[derive(clap::Args)]
#[command(after_help = "To install them:
  bash   beliefq completions bash > ~/.local/share/bash-completion/completions/beliefq
  zsh    beliefq completions zsh > ~/.zfunc/_beliefq    (a folder in $fpath)
  fish   beliefq completions fish > ~/.config/fish/completions/beliefq.fish")]
pub struct Args {
    /// The shell to write them for
    #[arg(ignore_case = true)]
    shell: Shell,
}

#[derive(Serialize)]
struct Completions {
    script: String,
}

impl fmt::Display for Completions {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.script)
    }
}

pub fn run(args: Args, console: &Console) -> Result<Outcome> {
    // Into memory, since the generator panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut definition(), "beliefq", &mut script);
    console.report(&Completions { script: String::from_utf8_lossy(&script).into() })?;
    Ok(Outcome::Done)
}
