//! APPL's POMDPX: a model as variables, and a table for each of them.

mod diagram;
mod factor;
mod factorise;
mod product;
mod read;
mod table;
mod tree;
mod variables;
mod write;
mod xml;

pub(super) use read::read;
pub(super) use write::write;
