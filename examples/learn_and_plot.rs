//! Learns on Tiger through the library, and draws figures for an ICML paper.
//!
//! ```sh
//! cargo run --release --example learn_and_plot
//! ```

use std::path::Path;

use beliefq::Silent;
use beliefq::builtin::Problem;
use beliefq::experiment::{self, FigureKind, Look, Output};
use beliefq::learn::{Settings, Setup, StepSize};
use beliefq::plot::Style;

fn main() -> beliefq::Result<()> {
    let tiger = Problem::load("tiger", &Default::default())?;
    let settings = Settings { steps: Some(1_000_000), seeds: Some(8), ..Settings::default() };
    let look = Look { style: Some(Style::Icml), ..Look::default() };

    // What `beliefq learn` does: the runs are stored, with the policy and the figures beside them.
    let output = Output { out: Some("results/example".into()), look: look.clone() };
    let rescaled = experiment::learn(&tiger, &settings, &output, &Silent)?;
    println!("{rescaled}");

    // A learner run in memory, and drawn beside the first.
    let settings = Settings { step_size: Some(StepSize::Polynomial(1.0)), ..settings };
    let harmonic = Setup::new(&tiger, &settings, &Silent)?.learn(&Silent)?;
    let learners = [("rescaled step size", &rescaled), ("1/n", &harmonic)];
    let out = Path::new("results/example/step-sizes");
    println!("{}", experiment::compare(&learners, &[FigureKind::Convergence], out, &look)?);
    Ok(())
}
