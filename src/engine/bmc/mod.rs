//! SMT-based bounded model checking.
//!
//! `unroll` executes all processes symbolically into an event graph (`events`), and applies the `reduction`s on the
//! way. `encode` turns that graph into a formula. An `iteration` queries the formula for one partition of the inputs,
//! and the `engine` repeats iterations with larger bounds until no execution exceeds them.

mod allowed_effects;
mod coverage;
mod encode;
mod engine;
mod events;
mod formula;
mod happens_before;
mod instruction_class;
mod iteration;
mod mailboxes;
mod matching_mode;
mod partition;
mod reduction;
mod unroll;

pub use engine::BmcEngine;
pub use formula::{Formula, FormulaGoal, UnrolledInstance, find_inevitable_failed_assumption};
