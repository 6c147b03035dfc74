//! A replayed execution, with all that a report shows of it.

use super::state::StopReason;
use super::witness::{Witness, WitnessKind};
use crate::base::index::ProcessId;
use crate::base::source::Span;
use crate::base::verdict::Violation;
use crate::ir::{FunctionId, Pc};
use crate::semantics::Value;
use crate::semantics::communication::ChannelId;

/// One effect of a step.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TraceEvent {
    Store {
        /// The lvalue, with its indices evaluated.
        place: String,
        value: Value,
    },
    /// A branch, and whether its condition holds.
    Branch(bool),
    Send {
        channel: ChannelId,
        value: Value,
    },
    Receive {
        channel: ChannelId,
        value: Value,
        wildcard: bool,
        /// The index of the step that sent the message, counting truncated steps.
        sent_at: usize,
    },
    Enter {
        function: FunctionId,
        arguments: Vec<Value>,
    },
    Leave {
        function: FunctionId,
        /// `None` if the caller does not use it.
        result: Option<Value>,
    },
    Emit(String),
    Print(String),
    Stop(StopReason),
}

#[derive(Clone, Debug)]
pub struct Step {
    pub pid: ProcessId,
    /// The first instruction of the step.
    pub pc: Pc,
    pub span: Span,
    pub events: Vec<TraceEvent>,
    pub choices: Vec<Value>,
}

#[derive(Clone, Debug)]
pub struct BlockedProcess {
    pub pid: ProcessId,
    pub span: Span,
    /// The text that follows "process N" in a report.
    pub reason: String,
    pub is_in_send: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Execution {
    pub process_count: usize,
    pub inputs: Vec<(String, Value)>,
    pub steps: Vec<Step>,
    /// The number of steps before `steps`. Only a long `run` truncates any.
    pub truncated_step_count: usize,
    pub kind: WitnessKind,
    pub violation: Option<Violation>,
    /// Whether the violation happens in the last step, rather than in the state after it.
    pub last_step_fails: bool,
    /// The processes that are blocked in the final state.
    pub blocked: Vec<BlockedProcess>,
    pub stopped: Vec<(ProcessId, StopReason)>,
}

impl Execution {
    /// A witness of the steps whose index satisfies `is_included`.
    pub fn to_witness(&self, is_included: impl Fn(usize) -> bool) -> Witness {
        let mut witness = Witness { kind: self.kind, ..Witness::new(self.process_count, self.inputs.clone()) };
        for (index, step) in self.steps.iter().enumerate() {
            if is_included(index) {
                witness.schedule.push(step.pid);
                witness.choices[step.pid].extend_from_slice(&step.choices);
            }
        }
        witness
    }
}
