//! The embedded models, and families that scale.
