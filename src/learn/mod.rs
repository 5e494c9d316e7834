//! Linear Q-learning and its relatives.
