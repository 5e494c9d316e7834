//! `beliefq evaluate`.

use std::fmt;
use std::path::Path;

use super::model::ModelArgs;
use super::{Console, Outcome};
use crate::builtin::Problem;
use crate::evaluate::{Report, Settings, evaluate};
use crate::policy::{Policy, Random};
use crate::solve::{self, Method};
use crate::{Error, Monitor, Result, format};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    model: ModelArgs,
    /// A policy file (.json, .alpha, .policy), or `random`, `qmdp`, `fib` or `blind`
    policy: String,
}

#[derive(serde::Serialize)]
struct Evaluated<'a> {
    model: &'a str,
    model_hash: String,
    policy: &'a str,
    #[serde(flatten)]
    report: Report,
}

impl fmt::Display for Evaluated<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "policy        {}, on {}\n{}", self.policy, self.model, self.report)
    }
}

pub fn run(args: Args, console: &Console) -> Result<Outcome> {
    let problem = Problem::load(&args.model.model, &args.model.changes)?;
    problem.remarks().iter().for_each(|remark| console.remark(remark));
    let (mdp, model_hash) = (problem.mdp(), problem.hash());
    let judge = |policy: &dyn Policy| evaluate(mdp, policy, &args.settings, console);
    let solved = |method| {
        let continuous = || {
            Error::input(format!("`{}` is for POMDPs, and this problem is continuous", args.policy))
        };
        let settings = solve::Settings { method, ..solve::Settings::default() };
        let report = solve::solve(problem.pomdp().ok_or_else(continuous)?, &settings, console)?;
        judge(&*report.policy.expect("these methods give vectors"))
    };
    let path = Path::new(&args.policy);
    let report = match args.policy.to_lowercase().as_str() {
        _ if path.is_file() || args.policy.contains(['.', '/', '\\']) => {
            let (stored, made_for) = format::policy::read(path, mdp, problem.pomdp())?;
            if made_for.is_some_and(|hash| hash != model_hash) {
                console.remark(
                    "the policy was made for a model with other numbers or another discount",
                );
            }
            judge(stored.policy())
        }
        "random" => judge(&Random::new(mdp)),
        "qmdp" => solved(Method::Qmdp),
        "fib" => solved(Method::Fib),
        "blind" => solved(Method::Blind),
        _ => Err(Error::input(format!(
            "`{}` is no file, nor one of random, qmdp, fib and blind",
            args.policy
        ))),
    }?;
    console.report(&Evaluated {
        model: problem.name(),
        model_hash,
        policy: &args.policy,
        report,
    })?;
    Ok(Outcome::Done)
}
