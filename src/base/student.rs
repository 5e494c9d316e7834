//! The quantile behind every 95% confidence interval for a mean.

use statrs::distribution::{ContinuousCDF, StudentsT};

/// The 97.5% point of Student's t; NaN with no degree of freedom.
pub fn student(freedom: usize) -> f64 {
    // The quantile has settled to five digits by here, and is computed less well beyond.
    let freedom = freedom.min(100_000) as f64;
    StudentsT::new(0.0, 1.0, freedom).map_or(f64::NAN, |t| t.inverse_cdf(0.975))
}
