//! Models, learners and seeds, from a specification to figures.
