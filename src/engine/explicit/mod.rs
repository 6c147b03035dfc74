//! Explicit-state model checking: a resumable breadth-first search, for finite inputs and choices.
//!
//! - `domains` and `inputs` enumerate the initial states.
//! - `collapse` compresses a state to a vector of small IDs, and `visited` stores those vectors.
//! - `transition_cache` memoizes the machine's steps, so that most steps are table lookups.
//! - `classification` and `successors` implement partial-order reduction.
//! - `state_space` reconstructs witnesses, and the graph in which `cycles` finds fair cycles.
//! - `search` is the main loop.

mod choice_enumerator;
mod classification;
mod collapse;
pub mod cycles;
mod decision_tree;
mod domains;
mod inputs;
mod memory_limit;
mod observation;
mod search;
mod state_space;
mod successors;
mod transition;
mod transition_cache;
mod visited;

pub use domains::{InputSpace, NotEnumerable, find_input_space};
pub use search::ExplicitSearch;
