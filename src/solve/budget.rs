//! When to stop: at a time, after an amount of work, or when the user says so.

use std::time::Instant;

use crate::{Monitor, Silent};

/// The clock is read once in this much work.
const GLANCE: u64 = 200_000;

/// Counts work, in units of about a nanosecond. The count depends on neither the machine nor the
/// threads, and all that steers a search is derived from it: the clock only ever stops one.
#[derive(Clone, Copy)]
pub(super) struct Meter<'a> {
    pub spent: u64,
    pub limit: u64,
    pub deadline: Option<Instant>,
    pub monitor: &'a dyn Monitor,
    /// Whether a job has used up its [`share`](Self::share).
    pub ran_short: bool,
}

impl<'a> Meter<'a> {
    pub fn new(limit: u64, deadline: Option<Instant>, monitor: &'a dyn Monitor) -> Self {
        Self { spent: 0, limit, deadline, monitor, ran_short: false }
    }

    /// Whether the time is up or the user has interrupted.
    pub fn is_late(&self) -> bool {
        self.monitor.interrupted() || self.deadline.is_some_and(|end| Instant::now() >= end)
    }

    pub fn is_spent(&self) -> bool {
        self.spent >= self.limit || self.is_late()
    }

    /// Adds work, and says whether to go on. It is cheap enough for an inner loop.
    #[inline]
    pub fn charge(&mut self, work: usize) -> bool {
        let before = self.spent;
        self.spent += work as u64;
        before / GLANCE == self.spent / GLANCE || !self.is_spent()
    }

    /// Runs `job` on a meter that counts its work and never runs out.
    pub fn unstopped<T>(&mut self, job: impl FnOnce(&mut Meter) -> T) -> T {
        let mut endless = Meter::new(u64::MAX, None, &Silent);
        let result = job(&mut endless);
        self.spent += endless.spent;
        result
    }

    /// Runs `job` on a meter that has `1 / parts` of the work and the time that are left.
    pub fn share<T>(&mut self, parts: u32, job: impl FnOnce(&mut Self) -> T) -> T {
        let now = Instant::now();
        let mut part = Self {
            limit: self.spent + self.limit.saturating_sub(self.spent) / u64::from(parts),
            deadline: self.deadline.map(|end| now + end.saturating_duration_since(now) / parts),
            ..*self
        };
        let result = job(&mut part);
        (self.spent, self.ran_short) = (part.spent, part.ran_short || part.is_spent());
        result
    }
}
