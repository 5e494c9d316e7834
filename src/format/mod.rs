//! Model files and policy files.
