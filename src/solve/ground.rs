//! What both searches stand on, and neither changes.

use std::sync::Mutex;

use rayon::prelude::*;

use super::action_values::ActionValues;
use super::atlas::Atlas;
use super::scale::Scale;
use crate::belief::Filter;
use crate::mdp::Vector;
use crate::model::Pomdp;

pub(super) struct Ground {
    pub model: Pomdp,
    pub filter: Filter,
    pub scale: Scale,
    pub atlas: Atlas,
    /// The weighted beliefs whose value is sought.
    pub starts: Vec<(f64, Vector)>,
    /// The Fast Informed Bound, by state.
    pub informed: ActionValues,
}

/// A belief, and a region that holds it.
#[derive(Clone, Default)]
pub(super) struct Point {
    pub region: usize,
    pub belief: Vector,
}

impl Ground {
    pub fn start(&self, index: usize) -> Point {
        Point { region: self.atlas.entries[index], belief: self.starts[index].1.clone() }
    }
}

/// Buffers that outlive the tasks that use them, since making one costs as much as the model has
/// states. What a buffer held before never changes a result.
pub(super) struct Pool<T>(Mutex<Vec<T>>);

/// One thread's buffers.
pub(super) trait Buffers: Send {
    fn new(ground: &Ground) -> Self;

    /// The work done since the last call.
    fn take_work(&mut self) -> usize;
}

impl<T: Buffers> Pool<T> {
    pub fn new() -> Self {
        Self(Mutex::default())
    }

    /// Runs `job`, and adds its work to `spent`.
    pub fn with<R>(&self, ground: &Ground, spent: &mut u64, job: impl FnOnce(&mut T) -> R) -> R {
        let lock = || self.0.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        let spare = lock().pop();
        let mut buffers = spare.unwrap_or_else(|| T::new(ground));
        let result = job(&mut buffers);
        *spent += buffers.take_work() as u64;
        lock().push(buffers);
        result
    }

    /// Runs `job` on each item in parallel, and adds all the work to `spent`.
    pub fn map<I: Sync, R: Send>(
        &self,
        ground: &Ground,
        spent: &mut u64,
        items: &[I],
        job: impl Fn(&mut T, &I) -> R + Sync,
    ) -> Vec<R> {
        let size = items.len().div_ceil(8 * rayon::current_num_threads()).max(1);
        let batch = |items: &[I]| {
            let mut work = 0;
            let all =
                |buffers: &mut T| items.iter().map(|item| job(buffers, item)).collect::<Vec<_>>();
            (self.with(ground, &mut work, all), work)
        };
        let batches: Vec<_> = items.par_chunks(size).map(batch).collect();
        *spent += batches.iter().map(|(_, work)| work).sum::<u64>() + 100 * items.len() as u64;
        batches.into_iter().flat_map(|(results, _)| results).collect()
    }
}
