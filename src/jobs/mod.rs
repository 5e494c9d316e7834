//! Whole commands, as the command line and the Python package both run them: the job, the files
//! that were asked for, and a report that says what it was run on.
//!
//! ```
//! use beliefq::{Silent, builtin::Problem, jobs::Evaluated};
//!
//! let tiger = Problem::load("tiger", &Default::default())?;
//! let qmdp = Evaluated::named(&tiger, "qmdp", &Default::default(), &Silent)?;
//! assert!((qmdp.report.mean - 19.371).abs() < 4.0 * qmdp.report.standard_error);
//! # Ok::<(), beliefq::Error>(())
//! ```
//!
//! The commands `learn` and `plot` are in [`experiment`](crate::experiment).

mod check;
mod evaluate;
mod info;
mod run;
mod solve;

pub use check::{Checked, Requirement};
pub use evaluate::{Evaluated, read_policy};
pub use info::Continuous;
pub use run::{Ran, RunSettings};
pub use solve::Solved;
