//! Linear Q-learning and its relatives, measured against their exact limits.
//!
//! ```
//! use beliefq::builtin::Problem;
//! use beliefq::learn::{Settings, Setup};
//!
//! let tiger = Problem::load("tiger", &Default::default())?;
//! let settings = Settings { steps: Some(1_000_000), seeds: Some(2), ..Settings::default() };
//! let report = Setup::new(&tiger, &settings, &beliefq::Silent)?.learn(&beliefq::Silent)?;
//! assert!(report.summary.guarantee.holds);
//! assert!(report.error.last < 0.01 * report.summary.fixed_point.range);
//! # Ok::<(), beliefq::Error>(())
//! ```
//!
//! A [`Setup`] holds what the seeds share: the anchors, what successors are drawn from, the limit
//! and the guarantee. Each seed is a [`Run`], and a [`Report`] sums them up. To plug in a
//! [`Rule`](rule::Rule) or [`Features`](crate::features::Features) of your own, see [`Parts`].

mod algorithm;
mod anchor_list;
mod anchors;
mod at_anchors;
mod course;
mod driver;
mod effort;
mod fixed_point;
mod graph;
mod guarantee;
mod kernel;
mod law;
mod limit;
mod mean_update;
mod optimum;
mod parameters;
mod picture;
mod pilot;
mod plan;
mod refusals;
mod report;
pub mod rule;
mod run;
mod settings;
mod setup;
mod sites;
mod step_size;
mod summary;
mod support;
mod sweeps;
mod table;
mod text;
mod thinned;
mod trajectory;
mod walker;

pub use algorithm::Algorithm;
pub use anchor_list::Anchors;
pub use guarantee::{Guarantee, Hypothesis, Status};
pub use kernel::{Kernel, Shape};
pub use limit::{Basis, Limit, LimitKind};
pub use optimum::{Approximation, Interval, Optimum};
pub use picture::{Picture, Sample};
pub use plan::Plan;
pub use report::{Errors, Report};
pub use run::{Return, Run};
pub use settings::{AnchorSource, Estimate, FeatureKind, RestartTo, Sampling, Settings};
pub use setup::{Parts, Setup};
pub use step_size::StepSize;
pub use summary::{Chain, Model, Summary, Traced};

/// Goes up whenever the same settings and seed would give other numbers.
pub const VERSION: u32 = 3;
