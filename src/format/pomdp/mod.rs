//! Cassandra's `.pomdp` format.

mod preamble;
mod read;
mod rewards;
mod rows;
mod tokens;

pub(super) use read::read;

/// For an index: `*`, every item.
const ALL: u32 = u32::MAX;
