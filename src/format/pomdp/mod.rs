//! Cassandra's `.pomdp` format.

mod preamble;
mod read;
mod rewards;
mod rows;
mod tokens;
mod write;

pub(super) use read::read;
pub(super) use write::write;

/// For an index: `*`, every item.
const ALL: u32 = u32::MAX;
