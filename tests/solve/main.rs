//! `solve`, `evaluate` and policy files.

#[path = "../common/mod.rs"]
mod common;

#[cfg(feature = "cli")]
mod commands;
mod corpus;
mod evaluate;
mod files;
mod laws;
mod oracle;
mod search;

use beliefq::Silent;
use beliefq::model::Pomdp;
use beliefq::solve::{Method, Report, Settings, solve};

fn builtin(name: &str) -> Pomdp {
    beliefq::builtin::load(name).unwrap()
}

/// The search, on a budget that repeats.
fn searched(model: &Pomdp, work: u64) -> Report {
    solve(model, &Settings { work: Some(work), ..Settings::default() }, &Silent).unwrap()
}

fn ends(report: &Report) -> (f64, f64) {
    (report.lower.unwrap(), report.upper.unwrap())
}

/// The one bound that a method other than the search gives.
fn bound(model: &Pomdp, method: Method) -> f64 {
    let report = solve(model, &Settings { method, ..Settings::default() }, &Silent).unwrap();
    report.lower.xor(report.upper).unwrap()
}

fn on_threads<T: Send>(threads: usize, job: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(job)
}
