//! A policy's return.
