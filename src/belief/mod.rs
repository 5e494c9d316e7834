//! The Bayes filter, and the MDP on beliefs.
