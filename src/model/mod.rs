//! A validated finite POMDP, its builder and its transforms.
