//! Instructions. A step, the unit of interleaving, runs from one instruction with `is_step_start` up to the next.
//!
//! Every query on [`Op`] is an exhaustive match, so that a new instruction does not compile until each is decided.

use super::expression::{BinaryOp, Expr, Type, Var};
use super::{EventId, FunctionId, LabelId, LocalId, Pc, REQUEST_LOCAL_COUNT};
use crate::base::source::Span;

#[derive(Clone, Debug)]
pub struct Instruction {
    pub op: Op,
    /// The statement or condition that the instruction was lowered from.
    pub span: Span,
    /// Whether a step starts here. Ignored in a function that was called inside `atomic`.
    pub is_step_start: bool,
    /// Whether the instruction is lexically inside `atomic`.
    pub is_atomic: bool,
    /// The labels that hold while a process is at this instruction; at a `WaitSend`, only once the send can complete.
    pub labels: Vec<LabelId>,
}

/// An lvalue: a variable, or an element or row of one.
#[derive(Clone, Debug)]
pub struct Place {
    pub var: Var,
    pub indices: Vec<Expr>,
    /// The type after indexing.
    pub ty: Type,
    /// Bit `d` is set if a store must not change the length of dimension `d` of `ty`.
    pub fixed_length_mask: u8,
    /// The variable's name.
    pub name_span: Span,
    /// The name with its indices.
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum PrintArgument {
    Text(String),
    Value(Expr),
}

#[derive(Clone, Debug)]
pub enum Op {
    Skip,
    /// Initializes `local`, which is undefined if there is no `initializer`.
    Declare {
        local: LocalId,
        lengths: Vec<Option<Expr>>,
        initializer: Option<Expr>,
    },
    /// With an `operator`, a compound assignment such as `+=`.
    Assign {
        place: Place,
        operator: Option<BinaryOp>,
        value: Expr,
    },
    /// Falls through if `condition` holds, and jumps to `else_pc` if not.
    Branch {
        condition: Expr,
        else_pc: Pc,
    },
    Jump(Pc),
    /// Resets a loop's iteration `counter`.
    EnterLoop {
        counter: LocalId,
    },
    /// Checks `counter` against the unwinding bound, and increments it.
    BeginIteration {
        counter: LocalId,
        is_forever: bool,
    },
    Call {
        function: FunctionId,
        arguments: Vec<Expr>,
        result: Option<LocalId>,
    },
    Return(Option<Expr>),
    /// The body of a stubbed function: blocks as `waitsfor` says, then returns any values that the contract allows.
    ContractStub,
    /// Appends a message to its channel. With bounded buffers, outside `atomic`, it also fills the send request that
    /// starts at the local `request`.
    Send {
        value: Expr,
        ty: Type,
        destination: Expr,
        tag: Expr,
        request: Option<LocalId>,
    },
    /// Blocks until each send in the request that starts at the local `request` can complete, then clears the request.
    WaitSend {
        request: LocalId,
    },
    /// Receives into the temporaries `message` and `sender`. `source` is `None` for a wildcard. The operands make no
    /// choice, and read shared variables only inside `atomic`.
    Receive {
        source: Option<Expr>,
        tag: Expr,
        ty: Type,
        message: LocalId,
        sender: Option<LocalId>,
    },
    Assert(Expr),
    Assume(Expr),
    Await(Expr),
    Print(Vec<PrintArgument>),
    Emit {
        event: EventId,
        arguments: Vec<Expr>,
    },
    /// The pc of a terminated process.
    Exit,
}

impl PrintArgument {
    fn as_value(&self) -> Option<&Expr> {
        match self {
            PrintArgument::Text(_) => None,
            PrintArgument::Value(value) => Some(value),
        }
    }
}

impl Op {
    /// The expressions that the instruction evaluates.
    pub fn expressions(&self) -> Vec<&Expr> {
        match self {
            Op::Declare { lengths, initializer, .. } => lengths.iter().chain([initializer]).flatten().collect(),
            Op::Assign { place, value, .. } => place.indices.iter().chain([value]).collect(),
            Op::Branch { condition, .. } | Op::Assert(condition) | Op::Assume(condition) | Op::Await(condition) => {
                vec![condition]
            }
            Op::Call { arguments, .. } | Op::Emit { arguments, .. } => arguments.iter().collect(),
            Op::Return(value) => value.iter().collect(),
            Op::Send { value, destination, tag, .. } => vec![value, destination, tag],
            Op::Receive { source, tag, .. } => source.iter().chain([tag]).collect(),
            Op::Print(arguments) => arguments.iter().filter_map(PrintArgument::as_value).collect(),
            Op::Skip
            | Op::Jump(_)
            | Op::EnterLoop { .. }
            | Op::BeginIteration { .. }
            | Op::ContractStub
            | Op::WaitSend { .. }
            | Op::Exit => Vec::new(),
        }
    }

    /// The condition of a branch, an `assert`, an `assume` or an `await`.
    pub fn condition(&self) -> Option<&Expr> {
        match self {
            Op::Branch { condition, .. } | Op::Assert(condition) | Op::Assume(condition) | Op::Await(condition) => {
                Some(condition)
            }
            Op::Skip
            | Op::Declare { .. }
            | Op::Assign { .. }
            | Op::Jump(_)
            | Op::EnterLoop { .. }
            | Op::BeginIteration { .. }
            | Op::Call { .. }
            | Op::Return(_)
            | Op::ContractStub
            | Op::Send { .. }
            | Op::WaitSend { .. }
            | Op::Receive { .. }
            | Op::Print(_)
            | Op::Emit { .. }
            | Op::Exit => None,
        }
    }

    /// The function that the instruction calls.
    pub(super) fn callee(&self) -> Option<FunctionId> {
        match *self {
            Op::Call { function, .. } => Some(function),
            Op::Skip
            | Op::Declare { .. }
            | Op::Assign { .. }
            | Op::Branch { .. }
            | Op::Jump(_)
            | Op::EnterLoop { .. }
            | Op::BeginIteration { .. }
            | Op::Return(_)
            | Op::ContractStub
            | Op::Send { .. }
            | Op::WaitSend { .. }
            | Op::Receive { .. }
            | Op::Assert(_)
            | Op::Assume(_)
            | Op::Await(_)
            | Op::Print(_)
            | Op::Emit { .. }
            | Op::Exit => None,
        }
    }

    /// Whether the instruction only transfers control unconditionally or counts iterations. It never starts a step.
    #[inline]
    pub fn is_control_flow(&self) -> bool {
        self.control_flow_successor(0).is_some()
    }

    /// The only successor of a control-flow instruction at `pc`; `None` for any other instruction.
    #[inline]
    pub(super) fn control_flow_successor(&self, pc: Pc) -> Option<Pc> {
        match *self {
            Op::Jump(target) => Some(target),
            Op::EnterLoop { .. } | Op::BeginIteration { .. } => Some(pc + 1),
            Op::Skip
            | Op::Declare { .. }
            | Op::Assign { .. }
            | Op::Branch { .. }
            | Op::Call { .. }
            | Op::Return(_)
            | Op::ContractStub
            | Op::Send { .. }
            | Op::WaitSend { .. }
            | Op::Receive { .. }
            | Op::Assert(_)
            | Op::Assume(_)
            | Op::Await(_)
            | Op::Print(_)
            | Op::Emit { .. }
            | Op::Exit => None,
        }
    }

    /// Whether the instruction has an enabling condition that other processes must satisfy before its step can start.
    /// An `await` has none: its step starts, and is aborted if the condition is false.
    pub fn may_block(&self) -> bool {
        match self {
            Op::Receive { .. } | Op::WaitSend { .. } | Op::ContractStub => true,
            Op::Skip
            | Op::Declare { .. }
            | Op::Assign { .. }
            | Op::Branch { .. }
            | Op::Jump(_)
            | Op::EnterLoop { .. }
            | Op::BeginIteration { .. }
            | Op::Call { .. }
            | Op::Return(_)
            | Op::Send { .. }
            | Op::Assert(_)
            | Op::Assume(_)
            | Op::Await(_)
            | Op::Print(_)
            | Op::Emit { .. }
            | Op::Exit => false,
        }
    }

    /// The successors of the instruction at `pc` in its function's control-flow graph.
    pub fn successors(&self, pc: Pc) -> impl Iterator<Item = Pc> + use<> {
        let targets = match *self {
            Op::Jump(target) => [Some(target), None],
            Op::Branch { else_pc, .. } => [Some(pc + 1), Some(else_pc)],
            Op::Return(_) | Op::ContractStub | Op::Exit => [None, None],
            Op::Skip
            | Op::Declare { .. }
            | Op::Assign { .. }
            | Op::EnterLoop { .. }
            | Op::BeginIteration { .. }
            | Op::Call { .. }
            | Op::Send { .. }
            | Op::WaitSend { .. }
            | Op::Receive { .. }
            | Op::Assert(_)
            | Op::Assume(_)
            | Op::Await(_)
            | Op::Print(_)
            | Op::Emit { .. } => [Some(pc + 1), None],
        };
        targets.into_iter().flatten()
    }

    /// Whether the instruction names `local` as a destination.
    pub(super) fn writes_local(&self, local: LocalId) -> bool {
        let is_in_request = |first: LocalId| (first..first.offset(REQUEST_LOCAL_COUNT)).contains(&local);
        match *self {
            Op::Declare { local: declared, .. } => declared == local,
            Op::Assign { ref place, .. } => place.var == Var::Local(local),
            Op::EnterLoop { counter } | Op::BeginIteration { counter, .. } => counter == local,
            Op::Call { result, .. } => result == Some(local),
            Op::Send { request, .. } => request.is_some_and(is_in_request),
            Op::WaitSend { request } => is_in_request(request),
            Op::Receive { message, sender, .. } => message == local || sender == Some(local),
            Op::Skip
            | Op::Branch { .. }
            | Op::Jump(_)
            | Op::Return(_)
            | Op::ContractStub
            | Op::Assert(_)
            | Op::Assume(_)
            | Op::Await(_)
            | Op::Print(_)
            | Op::Emit { .. }
            | Op::Exit => false,
        }
    }
}
