//! What every layer uses: source locations, diagnostics, resource limits and verdicts.

pub mod budget;
pub mod index;
pub mod limits;
pub mod memory;
pub mod source;
pub mod tuning;
pub mod verdict;
