//! Proves the invariants and the absence of run-time errors by k-induction, for executions of any length.
//!
//! 1. `support` rejects the programs that the transition system cannot model.
//! 2. `interval_analysis` computes the control locations of each process, and the range of each variable at them.
//! 3. `transition_system` builds symbolic states and transitions from those. Channels are unbounded, and
//!    `instantiation` encodes quantifiers over them.
//! 4. `candidates` generates auxiliary invariants, and `prover` keeps the inductive ones with Houdini's algorithm.
//! 5. `prover` checks each `obligation`. If one fails, `counterexample` looks for a model that `concrete` confirms.

mod abstract_states;
mod candidates;
mod concrete;
mod counterexample;
mod environment;
mod instantiation;
mod interval_analysis;
mod obligation;
mod prover;
mod state;
mod support;
mod transition_system;

pub use counterexample::{CounterexampleToInduction, VariableDiff};
pub use prover::{InductionProver, Proof};
