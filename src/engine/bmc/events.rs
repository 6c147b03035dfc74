//! The event graph: for each process a sequence of guarded steps, with the events that are observable outside it.

use smallvec::SmallVec;

use crate::base::index::{ProcessId, define_index};
use crate::base::source::Span;
use crate::engine::symbolic::AbstractValue;
use crate::ir::{EventId, Pc, Type};
use crate::semantics::communication::{Envelope, OutgoingMessage, ReceivePattern};
use crate::semantics::{AwaitedPeer, CollectiveEvent, GuardedAbort, Value};
use crate::smt::term::{Cond, Term};

define_index! {
    /// An index into `EventGraph::steps`. Steps are numbered in the order of unrolling, in which a step follows its
    /// resolved dependencies.
    pub struct StepId;
}

define_index! {
    /// An index into `EventGraph::sends`.
    pub struct SendId;
}

define_index! {
    /// An index into `EventGraph::collective_events`.
    pub struct CollectiveId;
}

define_index! {
    /// An index into `EventGraph::locations`.
    pub struct LocationId;
}

/// A step that applies only if `condition` holds.
#[derive(Clone, Copy)]
pub struct ConditionalStep {
    pub condition: Cond,
    pub step: StepId,
}

/// A send that applies only if `condition` holds.
#[derive(Clone, Copy)]
pub struct ConditionalSend {
    pub condition: Cond,
    pub send: SendId,
}

/// The one message that a receive takes: that of the send whose condition holds. All sends have the same sender.
pub type GuardedMatch = SmallVec<[ConditionalSend; 1]>;

/// The match with a send that is executed whenever the receive is.
pub fn unconditional_match(send: SendId) -> GuardedMatch {
    SmallVec::from_buf([ConditionalSend { condition: Cond::TRUE, send }])
}

/// What a step waits for. All variants but the first are left to the solver.
pub enum Dependency {
    /// These steps must have been executed.
    Resolved(SmallVec<[ConditionalStep; 1]>),
    /// A message must be available. The step has an entry in `EventGraph::symbolic_receives`.
    Message,
    /// The messages of these sends must have been received.
    BufferSpace(Vec<ConditionalSend>),
    /// These processes must have left `entry_segment`, by entering the stubbed call.
    PeersEntered { peers: Vec<AwaitedPeer>, entry_segment: Term },
}

impl Dependency {
    /// The dependency of a step that never waits.
    pub fn none() -> Dependency {
        Dependency::Resolved(SmallVec::new())
    }

    pub fn is_resolved(&self) -> bool {
        matches!(self, Dependency::Resolved(_))
    }

    /// The steps that are known to be waited for. There are none unless the dependency is resolved.
    pub fn predecessors(&self) -> &[ConditionalStep] {
        match self {
            Dependency::Resolved(predecessors) => predecessors,
            Dependency::Message | Dependency::BufferSpace(_) | Dependency::PeersEntered { .. } => &[],
        }
    }
}

pub struct Step {
    pub process: ProcessId,
    pub pc: Pc,
    /// Whether the step is on the path of its process, provided that the process gets this far.
    pub guard: Cond,
    /// How many steps of the concrete machine it represents: 0 for control flow, many for merged local steps.
    pub machine_step_count: usize,
    pub dependency: Dependency,
    /// From evaluating the enabling condition, such as the source of a receive. They occur even if the step blocks.
    pub early_aborts: Vec<GuardedAbort>,
    pub aborts: Vec<GuardedAbort>,
    /// The condition that the step begins but has no successor state.
    pub halt_condition: Cond,
    /// Whether the enabling condition reads shared variables. The step then reads them even while it is blocked.
    pub reads_shared_while_blocked: bool,
    /// Whether it neither waits nor does anything that another process or a property can observe.
    pub is_local: bool,
    /// The first step of its commuting block, if it is in one: a wildcard loop whose message order a reduction fixed.
    pub commuting_block: Option<StepId>,
}

/// Something that `step` does if its guard and `condition` hold.
pub struct GuardedEvent<T> {
    pub step: StepId,
    pub condition: Cond,
    pub data: T,
}

pub struct SendEvent {
    pub message: OutgoingMessage,
    /// The conjunction of the step's guard and the event's condition.
    pub guard: Cond,
    /// `None` unless the message was matched during unrolling.
    pub matched_receive: Option<MatchedReceive>,
}

impl SendEvent {
    pub fn envelope(&self) -> &Envelope {
        &self.message.envelope
    }

    pub fn sender(&self) -> ProcessId {
        self.message.envelope.source
    }
}

#[derive(Clone, Copy)]
pub struct MatchedReceive {
    pub step: StepId,
    /// The condition that the receive takes the message in another collective segment than it was sent in.
    pub crosses_segments: Cond,
}

/// A receive that is left to the solver. Its sender, payload and type check are fresh variables, which the encoding
/// equates with those of a send.
pub struct SymbolicReceive {
    pub step: StepId,
    pub pattern: ReceivePattern,
    /// For a wildcard, the sender is the first process whose selector holds, or else the last process.
    pub sender_selectors: Vec<Cond>,
    pub ty: Type,
    pub segment: Term,
    pub payload: Value,
    pub type_matches: Cond,
    /// The values that `payload` can have.
    pub abstraction: AbstractValue,
}

/// An `emit` of an event that some spec observes.
pub struct Emission {
    pub event: EventId,
    pub arguments: Vec<Term>,
}

/// What a witness must record for the concrete machine to repeat a nondeterministic choice.
pub enum ChoiceValue {
    Value(Value),
    /// The values of all processes that satisfy the assumed postconditions at this exit from a stubbed call.
    StubSnapshots(CollectiveId),
}

/// A shared variable, or one element of a shared array.
pub struct MemoryLocation {
    pub variable: usize,
    pub element: Option<usize>,
    pub initial_value: Value,
    /// The values that a read can return.
    pub abstraction: AbstractValue,
}

/// An atomic read-modify-write of a location. For a plain read, the two values are identical.
pub struct Access {
    pub step: StepId,
    pub location: LocationId,
    pub value_before: Value,
    pub value_after: Value,
}

/// What invariants and goals can read of a process after a step.
pub struct Observation {
    pub globals: Vec<Value>,
    pub pc: Pc,
}

#[derive(Default)]
pub struct EventGraph {
    pub steps: Vec<Step>,
    pub sends: Vec<GuardedEvent<SendEvent>>,
    pub symbolic_receives: Vec<SymbolicReceive>,
    pub collective_events: Vec<GuardedEvent<CollectiveEvent>>,
    pub emissions: Vec<GuardedEvent<Emission>>,
    pub choices: Vec<GuardedEvent<ChoiceValue>>,
    pub observations: Vec<GuardedEvent<Observation>>,
    /// The assertions, clauses and behaviors that steps evaluate.
    pub coverage_points: Vec<GuardedEvent<Span>>,
    pub locations: Vec<MemoryLocation>,
    pub accesses: Vec<Access>,
    /// The range constraints of choices whose limits are not constant.
    pub choice_constraints: Vec<Cond>,
    /// For each process, whether any of its paths terminates.
    pub may_terminate: Vec<bool>,
    /// For each process, whether it may stop on a branch that has executed a collective event. Later guards omit such
    /// a branch, so a step with the guard `TRUE` is then not the only way for the process to leave a segment.
    pub may_stop_after_collective: Vec<bool>,
    /// The strong divergence hints: at its bound, a loop has the same state as in an earlier iteration.
    pub repeated_states: Vec<GuardedEvent<()>>,
    /// The weak divergence hints: at its bound, the condition of a loop is no closer to false than before.
    pub stalled_loop_conditions: Vec<GuardedEvent<()>>,
}

impl EventGraph {
    pub fn new(process_count: usize) -> EventGraph {
        EventGraph {
            may_terminate: vec![false; process_count],
            may_stop_after_collective: vec![false; process_count],
            ..EventGraph::default()
        }
    }

    pub fn process_count(&self) -> usize {
        self.may_terminate.len()
    }

    /// The ID that the next unrolled step gets.
    pub fn next_step_id(&self) -> StepId {
        StepId::new(self.steps.len())
    }

    /// Whether `event` occurs, provided that its process gets that far. This may also hold if the process has stopped
    /// on an earlier branch, so among several events whose path conditions hold, the first is the real one.
    pub fn path_condition<T>(&self, event: &GuardedEvent<T>) -> Cond {
        self.steps[event.step].guard & event.condition
    }

    pub fn process_of(&self, step: StepId) -> ProcessId {
        self.steps[step].process
    }

    /// The sender of a match that has at least one send.
    pub fn sender_of(&self, matched: &GuardedMatch) -> ProcessId {
        self.sends[matched[0].send].data.sender()
    }
}
