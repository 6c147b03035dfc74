//! Translates source text to IR, with one directory for each language, and builds the harnesses that are checked.

mod harness;
pub mod minimp;
mod modular;
mod suggestion;
#[cfg(test)]
mod tests;

pub use harness::{build_harnesses, warn_of_skipped_properties};
pub use modular::build_modular_harnesses;
