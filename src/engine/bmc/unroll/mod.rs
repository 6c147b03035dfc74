//! Executes all processes symbolically into an event graph, and resolves as many dependencies as possible on the way.
//!
//! A process runs until it has to wait. A named receive whose position in its channel is known takes the sent term
//! itself (`static_matching`). Only when all processes wait is one of them unblocked in another way: by fixing the
//! order of wildcard receives where that is sound (`wildcard_matching`), by matching a receive with sends on several
//! branches (`branch_matching`), or else with fresh variables (`symbolic_matching`).
//!
//! The `unroller` applies these strategies to an `executor`, which executes steps in an `environment`.

mod branch_matching;
mod case_split;
mod collective_index;
mod config;
mod environment;
mod executor;
mod loops;
mod process_state;
mod ready_queue;
mod refinement;
mod shared_memory;
mod static_matching;
mod symbolic_matching;
mod unroller;
mod wildcard_matching;

pub use case_split::CaseSplit;
pub use config::UnrollConfig;
pub use unroller::unroll;
