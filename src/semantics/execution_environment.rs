//! The callbacks through which an instruction affects what is outside its process. Each engine implements them.

use super::Snapshot;
use super::abort::{BoundExceeded, BoundSite, StepAborts};
use super::communication::{OutgoingMessage, ReceiveRequest, ReceivedMessage};
use super::environment::EvaluationEnvironment;
use super::value::Value;
use crate::base::index::ProcessId;
use crate::base::source::Span;
use crate::ir::{EventId, FunctionId};
use crate::smt::term::{Cond, Term};

/// A process that must have entered a collective call before the current process leaves it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AwaitedPeer {
    pub pid: ProcessId,
    /// The condition that `pid` is in the `waitsfor` set.
    pub condition: Cond,
    /// The `waitsfor` clause.
    pub clause: Span,
}

/// An entry to or an exit from a collective function.
#[derive(Clone, Debug)]
pub struct CollectiveEvent {
    pub function: FunctionId,
    pub is_exit: bool,
    /// The number of collective events that the process executed before this one.
    pub segment: Term,
    /// The number of collective events that it executed before the entry of this call.
    pub entry_segment: Term,
    pub snapshot: Snapshot,
    /// For an exit, the processes that must have entered the call.
    pub awaited: Vec<AwaitedPeer>,
    /// Whether this enters the harness's entry function, whose `requires` clauses are assumed.
    pub is_precondition_assumed: bool,
    pub span: Span,
}

/// What instructions can do.
pub trait ExecutionEnvironment: EvaluationEnvironment {
    /// The condition under which the current instruction is executed, given that its step is.
    fn path_condition(&self) -> Cond {
        Cond::TRUE
    }

    /// Returns the whole variable. If `element` is `Some`, only that element will be written.
    fn shared_mut(&mut self, variable: usize, element: Option<usize>) -> &mut Value;

    /// Whether iterations and segments are counted. The machine omits the counts when it has no bound.
    fn is_bounded(&self) -> bool {
        true
    }

    /// Returns the bound, if any, of a loop or a recursion that has been unwound `count` times so far.
    /// `call_depth` is the number of frames of the process.
    fn check_bound(&mut self, site: BoundSite, count: Term, call_depth: usize) -> Option<BoundExceeded>;

    /// Appends `message` to its channel.
    fn send(&mut self, message: OutgoingMessage, aborts: &mut StepAborts);

    /// Under `--buffer any`: returns 1 if the process waits for this send after its `atomic` block, else 0.
    fn choose_wait_after_block(&mut self, span: Span) -> Term {
        self.choose(Cond::TRUE, Some((Term::ZERO, Term::ONE)), span)
    }

    /// Removes a message that matches `request`. It is called only when the receive is enabled.
    fn receive(&mut self, request: ReceiveRequest, aborts: &mut StepAborts) -> ReceivedMessage;

    fn emit(&mut self, event: EventId, arguments: Vec<Term>, span: Span, aborts: &mut StepAborts);

    fn collective_event(&mut self, event: CollectiveEvent, aborts: &mut StepAborts);

    fn record_print(&mut self, _format_text: &dyn Fn() -> String) {}

    fn record_store(&mut self, _variable: &str, _indices: &[Term], _value: &Value) {}
}
