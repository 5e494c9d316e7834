//! The models that come with the crate, and loading a model by path or by name.

mod problem;

pub use problem::Problem;

use crate::model::Pomdp;
use crate::{Result, format};

/// Loads the model file at a path or, if there is none, the built-in model of that name.
pub fn load(path_or_name: &str) -> Result<Pomdp> {
    format::read(path_or_name)
}
