//! APPL's POMDPX: a model as variables, and a table for each of them.

mod diagram;
mod factor;
mod product;
mod read;
mod table;
mod tree;
mod variables;
mod xml;

pub(super) use read::read;
