//! The errors that the validator returns.

use std::fmt;

use crate::ir::{FunctionId, Pc};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ValidationError {
    pub location: IrLocation,
    pub kind: ValidationErrorKind,
}

/// The part of a `Program` that is invalid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IrLocation {
    EntryPoint,
    /// A top-level variable, an assumption, a definition or a property.
    TopLevel,
    Function(FunctionId),
    Instruction(Pc),
    Loop(usize),
    Spec(usize),
}

/// The table that an ID indexes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum IdKind {
    Local,
    Parameter,
    Global,
    Shared,
    ReadOnly,
    Function,
    Definition,
    Behavior,
    Label,
    Event,
    Equation,
    Pattern,
    DerivedEventType,
    SpecOperands,
    SpecVariable,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValidationErrorKind {
    IdOutOfRange { kind: IdKind, id: usize, count: usize },
    ArityMismatch { expected: usize, actual: usize },
    InvalidCodeRange,
    OverlappingFunctions { other: FunctionId },
    JumpOutsideFunction { target: Pc },
    FallsOffFunction,
    BackwardJumpOutsideLoop { target: Pc },
    LoopOutsideFunction,
    MissingBackEdge,
    MissingBeginIteration,
    BypassedBeginIteration,
    LoopsOutOfOrder,
    BlocksInsideStep,
    ControlFlowStartsStep,
    InvalidEntryCall,
    MisplacedExit,
    InvalidStub,
    ResultOfVoidFunction,
    ImmutablePlace,
    RankMismatch { expected: usize, actual: usize },
    ContractOnlyExpression,
    EmptyArrayLiteral,
}

/// The result of a check whose caller knows the location.
pub type CheckResult = Result<(), ValidationErrorKind>;

impl ValidationErrorKind {
    pub(super) fn at(self, location: IrLocation) -> ValidationError {
        ValidationError { location, kind: self }
    }
}

pub fn check_condition(holds: bool, error: ValidationErrorKind) -> CheckResult {
    if holds { Ok(()) } else { Err(error) }
}

pub fn check_id(kind: IdKind, id: usize, count: usize) -> CheckResult {
    check_condition(id < count, ValidationErrorKind::IdOutOfRange { kind, id, count })
}

pub fn check_arity(expected: usize, actual: usize) -> CheckResult {
    check_condition(expected == actual, ValidationErrorKind::ArityMismatch { expected, actual })
}

impl fmt::Display for ValidationError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.location {
            IrLocation::EntryPoint => write!(f, "entry point"),
            IrLocation::TopLevel => write!(f, "top-level declaration"),
            IrLocation::Function(id) => write!(f, "function {id}"),
            IrLocation::Instruction(pc) => write!(f, "pc {pc}"),
            IrLocation::Loop(index) => write!(f, "loop {index}"),
            IrLocation::Spec(index) => write!(f, "spec {index}"),
        }?;
        write!(f, ": {}", self.kind)
    }
}

impl std::error::Error for ValidationError {}

impl fmt::Display for ValidationErrorKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        use ValidationErrorKind::*;
        match self {
            IdOutOfRange { kind, id, count } => write!(f, "{kind} ID {id} is outside the range 0..{count}"),
            ArityMismatch { expected, actual } => write!(f, "expected {expected} operand(s), found {actual}"),
            InvalidCodeRange => write!(f, "the code range is empty or out of bounds"),
            OverlappingFunctions { other } => write!(f, "the code range overlaps that of function {other}"),
            JumpOutsideFunction { target } => write!(f, "the jump target {target} is outside the function"),
            FallsOffFunction => write!(f, "control falls through the end of the function"),
            BackwardJumpOutsideLoop { target } => write!(f, "the backward jump to {target} is no loop's back edge"),
            LoopOutsideFunction => write!(f, "the code range crosses a function boundary"),
            MissingBackEdge => write!(f, "the last instruction is not a jump to the loop head"),
            MissingBeginIteration => write!(f, "`iteration_start` is not a matching `BeginIteration` in the loop"),
            BypassedBeginIteration => write!(f, "a jump in the loop condition bypasses `iteration_start`"),
            LoopsOutOfOrder => write!(f, "the loops are not sorted by the end of their code"),
            BlocksInsideStep => write!(f, "an instruction that may block does not start a step"),
            ControlFlowStartsStep => write!(f, "a control-flow instruction starts a step or has labels"),
            InvalidEntryCall => write!(f, "expected a call of the entry function and an `Exit`, outside all functions"),
            MisplacedExit => write!(f, "`Exit` is inside a function"),
            InvalidStub => write!(f, "a stub needs `is_stubbed`, a contract, `global_uses` and one `ContractStub`"),
            ResultOfVoidFunction => write!(f, "a result is returned or stored for a `void` function"),
            ImmutablePlace => write!(f, "the assigned variable is not a local, a global or a shared variable"),
            RankMismatch { expected, actual } => write!(f, "a variable of rank {expected} is used with rank {actual}"),
            ContractOnlyExpression => write!(f, "`\\old` or `\\result` is used outside a contract"),
            EmptyArrayLiteral => write!(f, "an array literal has no elements"),
        }
    }
}
