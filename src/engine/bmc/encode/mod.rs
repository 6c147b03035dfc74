//! Encodes an event graph as a formula whose models are the prefixes of executions.
//!
//! The axioms state that the executed steps form such a prefix: they respect program order (`control_flow`), receives
//! match sends in FIFO order (`messages`), reads return the latest write (`shared_memory`), and dependencies are
//! acyclic (`clocks`). Every property is then a query about the prefix, and `decode` turns a model into a witness.
//!
//! `encoding` runs the passes. Each reads the `context` and the values that earlier passes returned, and appends its
//! axioms and violation conditions to the `constraints`.

mod clocks;
mod collective_clauses;
mod collectives;
mod constraints;
mod context;
mod control_flow;
mod counting;
mod decode;
mod encoding;
mod literals;
mod matching;
mod messages;
mod preemption;
mod properties;
mod segments;
mod shared_memory;
mod specs;
mod waits;

pub use constraints::GuardedBoundExceeded;
pub use context::EncodingConfig;
pub use encoding::Encoding;
