//! The intermediate representation that every engine executes: flat code with jumps, over call-free expression trees.
//!
//! `validator` lists the structural invariants that a front end must establish and that engines may rely on.

mod analysis;
mod buffer;
pub mod builder;
mod contract;
mod expression;
mod harness;
mod instruction;
mod printer;
mod spec;
mod validator;

use std::ops::Range;
use std::sync::Arc;

pub use analysis::effects::{EffectAnalysis, Effects};
pub use analysis::live_variables::LiveVariables;
pub use buffer::Buffer;
pub use contract::{AssignsTarget, Behavior, Clause, ClauseKind, Contract, ProcessSet};
pub use expression::{BinaryOp, Expr, ExprKind, Quantifier, QuantifierDomain, ScalarType, Type, UnaryOp, Var};
pub use harness::{Harness, Instance};
pub use instruction::{Instruction, Op, Place, PrintArgument};
pub use printer::print_harness;
pub use spec::{DerivedEventType, Equation, Pattern, PatternArgument, PatternKind, Spec, TraceExpr, TraceOp};
#[cfg(test)]
pub use validator::{IdKind, ValidationErrorKind, validate_program};

use crate::base::index::{ProcessId, define_index};
use crate::base::source::{SourceMap, Span};

/// A program counter: an index into `Program::code`.
pub type Pc = usize;
define_index! {
    /// An index into `Function::locals`, and into the locals of a stack frame.
    pub struct LocalId;
}
/// An index into `Program::functions`.
pub type FunctionId = usize;
/// An index into `Program::labels`.
pub type LabelId = usize;
/// An index into `Program::events`.
pub type EventId = usize;

/// A send request occupies this many consecutive locals: the destination, the tag and whether the send waits.
pub const REQUEST_LOCAL_COUNT: usize = 3;

#[derive(Clone, Debug, Default)]
pub struct Program {
    pub sources: Arc<SourceMap>,
    /// Constants and inputs, in declaration order.
    pub read_only: Vec<ReadOnlyVariable>,
    /// The top-level assumptions, which constrain the inputs.
    pub assumptions: Vec<Expr>,
    /// The variables that have one copy for all processes.
    pub shared: Vec<Variable>,
    /// The top-level variables that have one copy for each process.
    pub globals: Vec<Variable>,
    pub definitions: Vec<Definition>,
    pub functions: Vec<Function>,
    pub code: Vec<Instruction>,
    /// Sorted by the end of their code, so an inner loop precedes the loops around it.
    pub loops: Vec<Loop>,
    pub invariants: Vec<Property>,
    pub goals: Vec<Property>,
    pub specs: Vec<Spec>,
    pub events: Vec<String>,
    pub labels: Vec<String>,
    /// The minimum and maximum process counts of a `processes` declaration.
    pub processes: Option<(Expr, Expr)>,
    /// Whether messages may remain in channels when all processes have terminated.
    pub allow_unreceived: bool,
    pub buffer: Buffer,
    /// Set when a harness is built. A front end leaves the default.
    pub entry: EntryPoint,
}

/// Where every process starts, and how the harness treats calls.
#[derive(Clone, Copy, Debug, Default)]
pub struct EntryPoint {
    pub function: FunctionId,
    /// A `Call` of `function`, followed by `Exit`. Neither instruction belongs to a function.
    pub start: Pc,
    /// Whether `function` is checked in isolation, for arbitrary arguments and globals.
    pub is_function_harness: bool,
    /// Whether this check justifies the function's contract stub. It then covers every call that a stub accepts.
    pub justifies_stub: bool,
    /// The only process that calls `function`; the others have terminated. `None` if all processes call it.
    pub caller: Option<ProcessId>,
    pub call_mode: CallMode,
    /// Whether the definedness that a contract stub relies on is checked, at calls and at the entry function's exit.
    pub checks_definedness: bool,
}

/// How calls of functions with contracts are executed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum CallMode {
    /// The function's body is executed.
    #[default]
    Real,
    /// The function is abstracted by its contract.
    Stubbed,
    /// Stubbed, and no process exits a collective call before all have entered it.
    Synchronized,
}

/// How a stubbed function, with its callees and their contracts, uses a global.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GlobalUse {
    Unused,
    /// The global may be undefined at a call. An element that is defined stays defined.
    WriteOnly,
    /// The global must be fully defined at a call and at the return.
    Read,
}

/// A top-level variable.
#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    pub span: Span,
    pub ty: Type,
    /// The declared length of each dimension; `None` where the stored value determines the length.
    pub lengths: Vec<Option<Expr>>,
    pub initializer: Option<Expr>,
}

impl Variable {
    pub fn has_fixed_lengths(&self) -> bool {
        self.lengths.iter().all(Option::is_some)
    }
}

/// A constant or an input. An input has an initializer only when `-D` gives it one.
#[derive(Clone, Debug)]
pub struct ReadOnlyVariable {
    pub variable: Variable,
    pub is_input: bool,
    /// The inclusive lower and upper bounds of an input.
    pub range: Option<(Expr, Expr)>,
}

/// A pure, non-recursive function whose body is one expression. Its parameters are its first `Var::Bound` variables.
#[derive(Clone, Debug)]
pub struct Definition {
    pub body: Expr,
    /// The top-level variables that `body` reads, directly or through other definitions.
    pub reads: Vec<Var>,
    /// The cached result of `body.effects`.
    pub effects: Effects,
    /// The cached result of `body.depth`.
    pub depth: usize,
}

#[derive(Clone, Debug)]
pub struct Local {
    pub name: String,
    pub span: Span,
    pub ty: Type,
    /// Whether the front end introduced the local. A temporary has no name and appears in no trace.
    pub is_temporary: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Function {
    pub name: String,
    pub span: Span,
    /// The first `parameter_count` locals are the parameters.
    pub parameter_count: usize,
    pub locals: Vec<Local>,
    /// `None` for a `void` function.
    pub result: Option<Type>,
    pub contract: Option<Contract>,
    pub code: Range<Pc>,
    /// Whether `--modular` abstracts the function by its contract. `code` is then a single `ContractStub`.
    pub is_stubbed: bool,
    /// For a function that `--modular` stubs: its use of each global.
    pub global_uses: Vec<GlobalUse>,
    /// For a function that `--modular` stubs: whether some call uses its result.
    pub is_result_used: bool,
    /// With bounded buffers: the first local of the request whose arrays list the sends of the current `atomic` block.
    pub block_request: Option<LocalId>,
}

impl Function {
    /// Whether a clause of the contract reads another process's values with `@`.
    pub fn has_remote_clauses(&self) -> bool {
        self.contract.iter().flat_map(|contract| &contract.clauses).any(|clause| clause.has_remote_reads)
    }

    /// Whether exiting the function may assume a postcondition about the values of other processes.
    pub fn assumes_remote_postconditions(&self) -> bool {
        self.is_stubbed && self.has_remote_clauses()
    }

    pub fn is_collective(&self) -> bool {
        self.contract.as_ref().is_some_and(|contract| contract.is_collective)
    }
}

#[derive(Clone, Debug)]
pub struct Loop {
    pub span: Span,
    /// Starts at the loop head. The last instruction is the back edge, a `Jump` to the head.
    pub code: Range<Pc>,
    /// The loop's `BeginIteration`.
    pub iteration_start: Pc,
    pub is_forever: bool,
}

/// An invariant or a goal.
#[derive(Clone, Debug)]
pub struct Property {
    pub name: String,
    pub span: Span,
    pub condition: Expr,
}

impl Program {
    pub fn entry_function(&self) -> &Function {
        &self.functions[self.entry.function]
    }

    /// The invariants, then the goals.
    pub fn properties(&self) -> impl Iterator<Item = &Property> {
        self.invariants.iter().chain(&self.goals)
    }

    /// The first instruction that execution from `pc` reaches for which `Op::is_control_flow` is false.
    pub fn skip_control_flow(&self, mut pc: Pc) -> Pc {
        while let Some(successor) = self.code[pc].op.control_flow_successor(pc) {
            pc = successor;
        }
        pc
    }

    /// The loops that contain `pc`, innermost first.
    pub fn enclosing_loops(&self, pc: Pc) -> impl Iterator<Item = &Loop> {
        self.loops.iter().filter(move |candidate| candidate.code.contains(&pc))
    }
}
