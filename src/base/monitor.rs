//! How a long job shows its progress and learns that it should stop.

use crate::{Error, Result};

/// Watches a long job. Any thread may call it, many times a second.
pub trait Monitor: Sync {
    /// A stage of `total` units of work begins; 0 means that its length is unknown.
    fn begin(&self, _stage: &str, _total: u64) {}

    /// `units` more of the current stage are done.
    fn advance(&self, _units: u64) {}

    /// A short line on where the job stands, replacing the one before.
    fn status(&self, _text: &str) {}

    /// Something that the user should know, which is not part of the result.
    fn remark(&self, _text: &str) {}

    /// Whether the user has asked the job to stop.
    fn interrupted(&self) -> bool {
        false
    }

    /// Fails with [`Error::Interrupted`] once the user has asked the job to stop.
    fn proceed(&self) -> Result<()> {
        if self.interrupted() { Err(Error::Interrupted) } else { Ok(()) }
    }
}

/// A [`Monitor`] that shows nothing and never interrupts.
#[derive(Clone, Copy, Debug, Default)]
pub struct Silent;

impl Monitor for Silent {}
