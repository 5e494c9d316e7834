//! The one run loop: find what the store lacks, and run it.

use std::collections::{BTreeSet, HashMap};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use rayon::prelude::*;
use serde::Serialize;

use super::plan::{Arm, Plan, Shard};
use super::store::{Found, Store};
use super::{Problems, distinct};
use crate::base::text::{counted, listed};
use crate::learn::{Optimum, Parts, Run, Setup, Summary};
use crate::{Error, Monitor, Result};

/// The name of the record of what an arm's seeds share.
pub(super) const SETUP: &str = "setup";

pub(super) fn run_name(seed: usize) -> String {
    format!("run-{seed}")
}

/// A run's share of the progress bar.
const UNITS: u64 = 1 << 12;

/// How an experiment's runs, or a shard's, came out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Counts {
    /// Run now.
    pub done: usize,
    /// Found in the store.
    pub reused: usize,
    /// Ended in an error, and left to be tried again.
    pub failed: usize,
}

/// What is left to do for one key of the store.
pub(super) struct Task<'a> {
    pub arm: &'a Arm,
    /// The number of its first run in the whole experiment.
    first: usize,
    pub seeds: Vec<usize>,
    pub reused: usize,
    lacks_setup: bool,
    damaged: Vec<String>,
}

pub(super) struct Survey<'a> {
    pub tasks: Vec<Task<'a>>,
    /// The runs of all shards.
    pub total: usize,
}

impl<'a> Survey<'a> {
    /// Reads every record of the shard, and reports those that are damaged.
    pub fn new(plan: &'a Plan, store: &Store, shard: Shard, monitor: &dyn Monitor) -> Result<Self> {
        // Arms that differ only in their labels or their number of seeds share their runs.
        let mut longest: HashMap<&str, &Arm> = HashMap::new();
        for arm in &plan.arms {
            let kept = longest.entry(&arm.key).or_insert(arm);
            *kept = if arm.seeds > kept.seeds { arm } else { kept };
        }
        let (mut total, mut starts) = (0, Vec::new());
        for arm in plan.arms.iter().filter_map(|arm| longest.remove(&*arm.key)) {
            starts.push((arm, total));
            total += arm.seeds;
        }
        let tasks = starts.into_par_iter().map(|(arm, first)| Task::new(arm, first, store, shard));
        let survey = Self { tasks: tasks.collect::<Result<_>>()?, total };
        let damaged: Vec<_> = survey.tasks.iter().flat_map(|task| &task.damaged).collect();
        if !damaged.is_empty() {
            let (count, paths) = (counted(damaged.len(), "damaged result"), listed(damaged, 3));
            monitor.remark(&format!("{count} will be redone: {paths}"));
        }
        Ok(survey)
    }

    /// The numbers of the runs to do.
    pub fn missing(&self) -> impl Iterator<Item = usize> {
        self.tasks.iter().flat_map(|task| task.seeds.iter().map(|seed| task.first + seed))
    }

    pub fn counts(&self) -> Counts {
        Counts { reused: self.tasks.iter().map(|task| task.reused).sum(), ..Counts::default() }
    }

    /// Runs what is missing, storing each run as it ends. A run that fails stops no other, and
    /// its error is returned with the arm; only an interruption or a failure to store ends all.
    pub fn run(
        &self,
        problems: &Problems,
        store: &Store,
        monitor: &dyn Monitor,
    ) -> Result<(Counts, Vec<(&'a Arm, Error)>)> {
        let tasks: Vec<_> =
            self.tasks.iter().filter(|t| t.lacks_setup || !t.seeds.is_empty()).collect();
        let mut worker = Worker {
            store,
            monitor,
            alone: tasks.len() == 1,
            units: UNITS * self.missing().count() as u64,
            optima: HashMap::new(),
            remarks: Mutex::default(),
            stopped: AtomicBool::new(false),
            done: AtomicUsize::new(0),
        };
        if tasks.len() > 1 {
            monitor.begin("bounding the optimum", 0);
            let solve = |hash: &'a str| {
                let optimum = worker.attempt(|| Optimum::of(&problems[hash], &worker));
                // An error here comes again in each arm on that model, which then reports it.
                Some((hash, Arc::new(optimum.ok()?)))
            };
            let models = distinct(tasks.iter().map(|task| &*task.arm.model.hash));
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
        Ok((Counts { done, failed: self.missing().count() - done, ..self.counts() }, errors))
    }
}

impl<'a> Task<'a> {
    fn new(arm: &'a Arm, first: usize, store: &Store, shard: Shard) -> Result<Self> {
        let mut task =
            Self { arm, first, seeds: vec![], reused: 0, lacks_setup: false, damaged: vec![] };
        let mut is_sound = |found: Found<()>| {
            task.damaged.extend(found.damage().map(|path| path.display().to_string()));
            found.sound().is_some()
        };
        let seeds: Vec<usize> = (0..arm.seeds).filter(|seed| shard.has(first + seed)).collect();
        let look = |&seed: &usize| Ok(store.read::<Run>(&arm.key, &run_name(seed))?.map(drop));
        let found: Vec<_> = seeds.par_iter().map(look).collect::<Result<_>>()?;
        task.lacks_setup =
            !seeds.is_empty() && !is_sound(store.read::<Summary>(&arm.key, SETUP)?.map(drop));
        for (seed, found) in seeds.into_iter().zip(found) {
            if is_sound(found) { task.reused += 1 } else { task.seeds.push(seed) }
        }
        Ok(task)
    }
}

/// Runs tasks, and is the monitor that they see: it leaves the bar alone, and makes each remark once.
struct Worker<'a> {
    store: &'a Store,
    monitor: &'a dyn Monitor,
    /// With one arm to set up, its stages can be shown.
    alone: bool,
    units: u64,
    /// By the model's hash.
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
                Parts { optimum: self.optima.get(&*model.hash).cloned(), ..Parts::default() };
            let setup = Setup::with(&problems[&model.hash], settings, parts, monitor)?;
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
                self.store.write(key, &run_name(seed), &setup.run(seed, &meter)?)?;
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
