//! Anchors and interpolators.
