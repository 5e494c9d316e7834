//! `evaluate`, on a policy that the user names.

use std::fmt;
use std::path::Path;

use serde::Serialize;

use crate::builtin::Problem;
use crate::evaluate::{Report, Settings, evaluate};
use crate::format::policy::{self, Stored};
use crate::policy::{Policy, Random};
use crate::solve::{self, Method};
use crate::{Error, Monitor, Result};

/// The report of `evaluate`.
#[derive(Clone, Debug, Serialize)]
pub struct Evaluated {
    model: String,
    model_hash: String,
    policy: String,
    /// The return.
    #[serde(flatten)]
    pub report: Report,
}

impl Evaluated {
    /// Evaluates a policy, which the report calls `name`.
    pub fn new(
        problem: &Problem,
        (name, policy): (&str, &dyn Policy),
        settings: &Settings,
        monitor: &dyn Monitor,
    ) -> Result<Self> {
        let report = evaluate(problem.mdp(), policy, settings, monitor)?;
        let (model, model_hash) = (problem.name().into(), problem.hash());
        Ok(Self { model, model_hash, policy: name.into(), report })
    }

    /// Evaluates a policy file, or `random`, `qmdp`, `fib` or `blind`.
    pub fn named(
        problem: &Problem,
        name: &str,
        settings: &Settings,
        monitor: &dyn Monitor,
    ) -> Result<Self> {
        let judge = |policy: &dyn Policy| Self::new(problem, (name, policy), settings, monitor);
        let solved = |method| {
            let continuous =
                || Error::input(format!("`{name}` is for POMDPs, and this problem is continuous"));
            let settings = solve::Settings { method, ..solve::Settings::default() };
            let report = solve::solve(problem.pomdp().ok_or_else(continuous)?, &settings, monitor)?;
            judge(&*report.policy.expect("these methods give vectors"))
        };
        match name.to_lowercase().as_str() {
            _ if Path::new(name).is_file() || name.contains(['.', '/', '\\']) => {
                judge(read_policy(name.as_ref(), problem, monitor)?.policy())
            }
            "random" => judge(&Random::new(problem.mdp())),
            "qmdp" => solved(Method::Qmdp),
            "fib" => solved(Method::Fib),
            "blind" => solved(Method::Blind),
            _ => Err(Error::input(format!(
                "`{name}` is no file, nor one of random, qmdp, fib and blind"
            ))),
        }
    }
}

/// Reads a policy file for `problem`, with a remark if it was made for another.
pub fn read_policy(path: &Path, problem: &Problem, monitor: &dyn Monitor) -> Result<Stored> {
    let (stored, made_for) = policy::read(path, problem.mdp(), problem.pomdp())?;
    if made_for.is_some_and(|hash| hash != problem.hash()) {
        monitor.remark("the policy was made for a model with other numbers or another discount");
    }
    Ok(stored)
}

impl fmt::Display for Evaluated {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "policy        {}, on {}\n{}", self.policy, self.model, self.report)
    }
}
