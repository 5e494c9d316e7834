//! `beliefq run`.

use std::path::PathBuf;

use super::{Console, Outcome};
use crate::experiment::{Experiment, Look, Shard, Slurm};
use crate::{Error, Monitor, Result};

#[derive(clap::Args)]
pub struct Args {
    /// An experiment file, or a folder of results to complete
    experiment: PathBuf,
    /// The folder for results [default: results/<the file's name>]
    #[arg(long, value_name = "FOLDER")]
    out: Option<PathBuf>,
    /// Check the file and say how much work is left, without doing any
    #[arg(long)]
    dry_run: bool,
    /// Do only the I-th of N parts; the part that ends last draws
    #[arg(long, value_name = "I/N", conflicts_with = "slurm")]
    shard: Option<Shard>,
    /// Leave the drawing to `beliefq plot`
    #[arg(long, conflicts_with = "slurm")]
    no_draw: bool,
    #[command(flatten)]
    look: Look,
    /// Submit the missing runs as a job array, and then a job that draws
    #[arg(long, help_heading = "Slurm")]
    slurm: bool,
    /// The most tasks in the array [default: 100]
    #[arg(long, value_name = "N", requires = "slurm", help_heading = "Slurm")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    tasks: Option<u32>,
    /// Options for sbatch, as in `-- --partition=short --time=2:00:00`
    #[arg(last = true, value_name = "SBATCH OPTIONS", requires = "slurm", help_heading = "Slurm")]
    sbatch: Vec<String>,
    /// What the jobs should start, if that is not the running executable.
    #[arg(skip)]
    pub program: Option<PathBuf>,
}

pub fn run(args: Args, console: &Console) -> Result<Outcome> {
    let mut experiment = Experiment::read(&args.experiment)?;
    experiment.restyle(&args.look);
    experiment.remarks().iter().for_each(|remark| console.remark(remark));
    let out = args.out.unwrap_or_else(|| experiment.usual_folder().into());
    let shard = args.shard.unwrap_or(Shard::WHOLE);
    if args.dry_run {
        console.report(&experiment.preview(&out, shard, console)?)?;
    } else if args.slurm {
        let program = args.program.map_or_else(std::env::current_exe, Ok);
        let program = program.map_err(Error::io("the beliefq program"))?;
        let slurm = Slurm { program, tasks: args.tasks.map(|n| n as usize), options: args.sbatch };
        console.report(&experiment.submit(&out, &slurm, console)?)?;
    } else {
        console.catch_interrupt();
        let report = experiment.run(&out, shard, !args.no_draw, console)?;
        console.report(&report)?;
        if !report.failures.is_empty() {
            return Err(Error::input(
                "some runs failed: the same command tries them again, \
                 and `beliefq plot --partial` draws the others",
            ));
        }
    }
    Ok(Outcome::Done)
}
