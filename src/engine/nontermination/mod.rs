//! Extends a long execution to an infinite one.
//!
//! - `recurrent_set` proves that one process never leaves a private loop or recursion.
//! - `divergence` validates that the other processes can continue fairly beside it.
//! - `search` tries that proof on an execution prefix, and then looks for a lasso.
//! - `explicit_engine` combines it with the explicit-state search, as a member of the portfolio.

mod divergence;
mod explicit_engine;
mod recurrent_set;
mod search;

pub use divergence::{Divergence, check_divergence};
pub use explicit_engine::{ExplicitEngine, SearchRole};
pub use search::find_nontermination;
