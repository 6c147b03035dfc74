//! Differential testing: a generator of random programs, and a reference explorer without reductions.

mod differential;
mod generator;
mod reference;
