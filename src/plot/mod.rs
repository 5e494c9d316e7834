//! Figures and tables, from plain data.
