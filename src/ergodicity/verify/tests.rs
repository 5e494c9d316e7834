//! The verifier refuses false witnesses.
