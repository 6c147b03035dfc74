//! Terms, and the SMT solvers that decide them.

pub mod solver;
pub mod term;
