//! Symbolic execution of one process, shared by BMC, induction and the nontermination prover.

mod abstract_value;
mod bounds;
mod guard;
mod havoc;
mod initial_state;
mod inputs;
mod local_executor;
mod paths;
mod variable_factory;

pub use abstract_value::AbstractValue;
pub use bounds::Bounds;
pub use havoc::widen_with;
pub use initial_state::SymbolicInitialState;
pub use inputs::{InputConstraints, InputId, InputVariable};
pub use local_executor::{GuardedSend, LocalExecutor, LocalRunResult, MessageGroup, ReceiveSignature, Unsupported};
pub use paths::{Path, PathWorklist, SymbolicEnvironment};
pub use variable_factory::VariableFactory;
