//! The one run loop, which does what the store lacks.

use std::collections::{BTreeSet, HashMap};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use rayon::prelude::*;

use super::plan::Arm;
use super::store::{SETUP, Store};
use super::survey::{Counts, Survey, Task};
use super::{Problems, distinct};
use crate::learn::{Optimum, Parts, Setup};
use crate::{Error, Monitor, Result};

/// A run's share of the progress bar.
const UNITS: u64 = 1 << 12;

/// Runs what is missing, storing each run as it ends. A run that fails stops no other, and
/// its error is returned with the arm; only an interruption or a failure to store ends all.
pub fn run<'a>(
    survey: &Survey<'a>,
    problems: &Problems,
    store: &Store,
    monitor: &dyn Monitor,
) -> Result<(Counts, Vec<(&'a Arm, Error)>)> {
    let tasks: Vec<_> =
        survey.tasks.iter().filter(|t| t.lacks_setup || !t.seeds.is_empty()).collect();
    let mut worker = Worker {
        store,
        monitor,
        alone: tasks.len() == 1,
        units: UNITS * survey.missing().count() as u64,
        optima: HashMap::new(),
        remarks: Mutex::default(),
        stopped: AtomicBool::new(false),
        done: AtomicUsize::new(0),
    };
    if tasks.len() > 1 {
        monitor.begin("bounding the optimum", 0);
        let solve = |model: &'a str| {
            let optimum = worker.attempt(|| Optimum::of(&problems[model], &worker));
            // An error here comes again in each arm on that model, which then reports it.
            Some((model, Arc::new(optimum.ok()?)))
        };
        let models = distinct(tasks.iter().map(|task| &*task.arm.model.key));
        worker.optima = models.into_par_iter().filter_map(solve).collect();
        monitor.begin("learning", worker.units);
    }
    // A thread takes up a new arm only when it has no seed to run, so few setups are alive.
    let tasks = tasks.into_par_iter().with_max_len(1);
    let errors = tasks.flat_map_iter(|task| {
        let errors = worker.run(task, problems);
        errors.into_iter().map(|error| (task.arm, error))
    });
    let mut errors: Vec<_> = errors.collect();
    monitor.proceed()?;
    if let Some(at) = errors.iter().position(|(_, error)| matches!(error, Error::Io { .. })) {
        monitor.remark("the runs that had finished are kept: run the same command to go on");
        return Err(errors.swap_remove(at).1);
    }
    let done = worker.done.into_inner();
    Ok((Counts { done, failed: survey.missing().count() - done, ..survey.counts() }, errors))
}

/// Runs tasks, and is the monitor that they see: it leaves the bar alone, and makes each remark once.
struct Worker<'a> {
    store: &'a Store,
    monitor: &'a dyn Monitor,
    /// With one arm to set up, its stages can be shown.
    alone: bool,
    units: u64,
    /// By the model's key.
    optima: HashMap<&'a str, Arc<Optimum>>,
    remarks: Mutex<BTreeSet<String>>,
    stopped: AtomicBool,
    done: AtomicUsize,
}

impl Worker<'_> {
    fn run(&self, task: &Task, problems: &Problems) -> Vec<Error> {
        let Arm { model, settings, key, .. } = task.arm;
        let setup = self.attempt(|| {
            let monitor = if self.alone { self.monitor } else { self };
            let parts =
                Parts { optimum: self.optima.get(&*model.key).cloned(), ..Parts::default() };
            let setup = Setup::with(&problems[&model.key], settings, parts, monitor)?;
            if task.lacks_setup {
                self.store.write(key, SETUP, setup.summary())?;
            }
            Ok(setup)
        });
        let setup = match setup {
            Ok(setup) => setup,
            Err(error) => return vec![error],
        };
        if self.alone {
            self.monitor.begin("learning", self.units);
        }
        let run = |&seed: &usize| {
            self.attempt(|| {
                let meter = Meter {
                    worker: self,
                    steps: setup.summary().settings.steps,
                    taken: AtomicU64::new(0),
                };
                self.store.write_run(key, setup.run(seed, &meter)?)?;
                Ok(self.done.fetch_add(1, Relaxed))
            })
        };
        task.seeds.par_iter().with_max_len(1).map(run).filter_map(Result::err).collect()
    }

    /// A fault in one run must not cost a night's others.
    fn attempt<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.proceed()?;
        let fault = |_| Err(Error::input("a fault in beliefq itself, which is worth reporting"));
        let outcome = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(fault);
        self.stopped.fetch_or(matches!(outcome, Err(Error::Io { .. })), Relaxed);
        outcome
    }
}

impl Monitor for Worker<'_> {
    fn remark(&self, text: &str) {
        if self.remarks.lock().is_ok_and(|mut said| said.len() < 20 && said.insert(text.into())) {
            self.monitor.remark(text);
        }
    }

    fn interrupted(&self) -> bool {
        self.stopped.load(Relaxed) || self.monitor.interrupted()
    }
}

/// Turns a run's steps into its share of the bar.
struct Meter<'a> {
    worker: &'a Worker<'a>,
    steps: u64,
    taken: AtomicU64,
}

impl Monitor for Meter<'_> {
    fn advance(&self, steps: u64) {
        let units = |taken: u64| (taken as f64 / self.steps as f64 * UNITS as f64) as u64;
        let before = self.taken.fetch_add(steps, Relaxed);
        if let gained @ 1.. = units(before + steps) - units(before) {
            self.worker.monitor.advance(gained);
        }
    }

    fn remark(&self, text: &str) {
        self.worker.remark(text);
    }

    fn interrupted(&self) -> bool {
        self.worker.interrupted()
    }
}
