//! Whether the belief chain is ergodic, with a witness.
