//! Unit and randomized tests of terms.

mod arena_generation;
mod mtbdd_solver;
mod random_operation;
mod simplification;
