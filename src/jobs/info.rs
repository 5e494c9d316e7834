//! `info`, on a problem that is no POMDP.

use std::fmt;

use serde::Serialize;

use crate::builtin::Problem;

/// The report of `info` on a continuous problem.
#[derive(Clone, Debug, Serialize)]
pub struct Continuous {
    name: String,
    description: String,
    dimension: usize,
    actions: usize,
    discount: f64,
}

impl From<&Problem> for Continuous {
    fn from(problem: &Problem) -> Self {
        let mdp = problem.mdp();
        Self {
            name: problem.name().into(),
            description: problem.to_string(),
            dimension: mdp.space().dimension(),
            actions: mdp.actions(),
            discount: mdp.discount(),
        }
    }
}

impl fmt::Display for Continuous {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.description)
    }
}
