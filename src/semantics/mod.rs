//! The semantics of expressions, instructions and contracts, written once for all engines.
//!
//! Values are made of terms, which are constants in the machine and formulas in the symbolic engines. An engine
//! supplies an [`ExecutionEnvironment`] for everything outside the process, and gets back [`StepAborts`]: the
//! conditions under which the step commits a violation, stops or blocks.
//!
//! `evaluator` and `interpreter` define the two types and their primitives. `operator`, `quantifier`, `expression`,
//! `variable` and `property` extend [`Evaluator`], each using only those before it. `assignment`, `contract` and
//! `instruction` extend [`Interpreter`] likewise.

mod abort;
mod assignment;
pub mod communication;
mod contract;
mod environment;
mod evaluator;
mod execution_environment;
mod expression;
mod initial_state;
mod instruction;
mod interpreter;
pub mod monitor;
mod operator;
mod process;
mod property;
mod quantifier;
mod snapshot;
mod value;
mod variable;

pub use abort::{AbortKind, BoundExceeded, BoundKind, BoundSite, GuardedAbort, StepAborts};
pub use environment::{ConstantEnvironment, EvaluationEnvironment, NondetRequest, UnboundedQuantifier};
pub use evaluator::{EvaluationContext, Evaluator, ProcessView};
pub use execution_environment::{AwaitedPeer, CollectiveEvent, ExecutionEnvironment};
pub use initial_state::{InitialState, SHADOWED_GLOBAL_PREFIX, process_counts};
pub use instruction::{EnablingCondition, Fork};
pub use interpreter::Interpreter;
pub use process::Process;
pub use snapshot::Snapshot;
pub use value::{Array, ChannelSlice, Value, accessed_elements, element_name, feasible_indices};
