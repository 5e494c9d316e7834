//! Certified bounds on the optimal value.
