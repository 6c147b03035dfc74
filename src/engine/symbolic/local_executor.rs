//! Executes one process symbolically in isolation, while no other process takes a step.
//!
//! This is exact only for steps that need nothing from the other processes beyond the messages that the caller
//! supplies. The executor lists the instructions and effects that it models, and any other makes the run
//! [`Unsupported`].

use std::collections::VecDeque;

use super::bounds::Bounds;
use super::paths::{Path, PathWorklist, SymbolicEnvironment};
use crate::base::index::ProcessId;
use crate::base::source::Span;
use crate::ir::{Effects, EventId, Harness, Op, Type};
use crate::semantics::communication::{OutgoingMessage, ReceivePattern, ReceiveRequest, ReceivedMessage};
use crate::semantics::{
    BoundExceeded, BoundSite, CollectiveEvent, EnablingCondition, EvaluationContext, EvaluationEnvironment,
    ExecutionEnvironment, Process, StepAborts, Value,
};
use crate::smt::term::{Cond, Term};

/// The effects that the executor can model. Each caller allows the subset that is sound for its own argument.
const SUPPORTED_EFFECTS: Effects = Effects::PRIVATE
    .union(Effects::FOREVER)
    // Sends are returned to the caller, and receives take the messages of `incoming`.
    .union(Effects::SEND)
    .union(Effects::RECEIVE)
    .union(Effects::WILDCARD)
    // Only one value of each choice is explored, which is an under-approximation.
    .union(Effects::CHOOSE)
    // All paths use the one copy in `shared`, which no other process changes.
    .union(Effects::SHARED)
    // Events are discarded, and invariants, goals and specs are not evaluated.
    .union(Effects::EMIT)
    .union(Effects::VISIBLE);

/// Whether the executor can model a step that starts with `op`.
fn is_supported_instruction(op: &Op) -> bool {
    match op {
        // These use only the state of the process, apart from what their effects declare.
        Op::Skip
        | Op::Declare { .. }
        | Op::Assign { .. }
        | Op::Branch { .. }
        | Op::Jump(_)
        | Op::EnterLoop { .. }
        | Op::BeginIteration { .. }
        | Op::Call { .. }
        | Op::Return(_)
        | Op::Assert(_)
        | Op::Assume(_)
        | Op::Print(_)
        | Op::Emit { .. }
        | Op::Send { .. } => true,
        // `is_enabled` checks that these cannot block.
        Op::Receive { .. } | Op::WaitSend { .. } => true,
        // These wait for other processes.
        Op::Await(_) | Op::ContractStub => false,
        // A terminated process has no step.
        Op::Exit => false,
    }
}

/// A message, and the path condition under which it is sent.
pub struct GuardedSend {
    pub condition: Cond,
    pub message: OutgoingMessage,
}

/// The tag and the type that a receive expects.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ReceiveSignature {
    pub tag: Term,
    pub ty: Type,
}

/// Messages of one sender, in the order in which they are received.
#[derive(Clone)]
pub struct MessageGroup {
    pub sender: Term,
    pub messages: VecDeque<(ReceiveSignature, Value)>,
}

/// The final states of a run, and its aborts and sends.
#[derive(Default)]
pub struct LocalRunResult {
    pub final_paths: Vec<Path>,
    /// The condition of each violation.
    pub violation_conditions: Vec<Cond>,
    /// The condition of each other abort, such as a false `assume` or an exceeded bound.
    pub stop_conditions: Vec<Cond>,
    pub sends: Vec<GuardedSend>,
}

impl LocalRunResult {
    /// The condition that the run has a violation or stops.
    pub fn abort_condition(&self) -> Cond {
        Cond::any(self.violation_conditions.iter().chain(&self.stop_conditions).copied())
    }
}

/// The code cannot be modeled without the other processes.
#[derive(Clone, Copy, Debug)]
pub struct Unsupported;

pub struct LocalExecutor<'a> {
    pub harness: &'a Harness,
    pub context: EvaluationContext<'a>,
    pub pid: ProcessId,
    /// The unwinding bound of every loop and recursion.
    pub bound: Option<usize>,
    /// The effects that a step may have. Any other makes the run unsupported.
    pub allowed_effects: Effects,
    pub shared: Vec<Value>,
    /// The messages to receive. The first step may take one with a wildcard; later steps must name the sender.
    pub incoming: MessageGroup,
    /// Set when a run is unsupported because it receives one more message than `incoming` has.
    pub next_receive: Option<ReceiveSignature>,
    sends: Vec<GuardedSend>,
    /// The condition that the current step is executed.
    step_guard: Cond,
    /// The condition that the current instruction is executed, given `step_guard`.
    instruction_guard: Cond,
    /// Whether the current step has entered or left a collective function.
    has_collective_event: bool,
}

impl<'a> LocalExecutor<'a> {
    pub fn new(
        harness: &'a Harness,
        context: EvaluationContext<'a>,
        pid: ProcessId,
        bound: Option<usize>,
        allowed: Effects,
    ) -> Self {
        LocalExecutor {
            harness,
            context,
            pid,
            bound,
            allowed_effects: allowed,
            shared: Vec::new(),
            incoming: MessageGroup { sender: Term::ZERO, messages: VecDeque::new() },
            next_receive: None,
            sends: Vec::new(),
            step_guard: Cond::TRUE,
            instruction_guard: Cond::TRUE,
            has_collective_event: false,
        }
    }

    /// Executes one step from `start`, and then continues each path until it satisfies `is_final`.
    pub fn run(&mut self, start: Process, is_final: impl Fn(&Process) -> bool) -> Result<LocalRunResult, Unsupported> {
        // An unsupported run leaves its sends behind.
        self.sends.clear();
        let mut worklist = PathWorklist::default();
        let mut result = LocalRunResult::default();
        self.execute_step(Path::new(start), None, &mut worklist, &mut result)?;
        while let Some(mut path) = worklist.pop_next(self.harness) {
            if is_final(&path.process) {
                path.process.clear_dead_locals(&self.harness.live_variables);
                result.final_paths.push(path);
            } else {
                self.execute_step(path, Some(self.incoming.sender), &mut worklist, &mut result)?;
            }
        }
        result.sends = std::mem::take(&mut self.sends);
        Ok(result)
    }

    /// Executes the next step of `path`. A receive must have `expected_source`, where `None` is a wildcard.
    fn execute_step(
        &mut self,
        mut path: Path,
        expected_source: Option<Term>,
        worklist: &mut PathWorklist,
        result: &mut LocalRunResult,
    ) -> Result<(), Unsupported> {
        if !self.is_step_allowed(&path.process) || !self.is_enabled(&mut path, expected_source) {
            return Err(Unsupported);
        }
        let guard = path.guard.clone();
        self.step_guard = guard.condition();
        self.has_collective_event = false;
        let step = path.step(self.harness, self.context, self.pid, self);
        if self.has_collective_event {
            return Err(Unsupported);
        }
        for abort in step.aborts {
            let condition = guard.condition() & abort.condition;
            if abort.is_violation() {
                result.violation_conditions.push(condition);
            } else {
                result.stop_conditions.push(condition);
            }
        }
        worklist.push_successors(guard, step.successors);
        Ok(())
    }

    fn is_step_allowed(&self, process: &Process) -> bool {
        let allowed = self.allowed_effects & SUPPORTED_EFFECTS;
        allowed.contains(self.harness.step_effects[process.pc()])
            && is_supported_instruction(&process.instruction(self.context.program).op)
    }

    /// Whether the next step of `path` is enabled whatever the other processes do.
    fn is_enabled(&mut self, path: &mut Path, expected_source: Option<Term>) -> bool {
        let (enabling_condition, _) = path.enabling_condition(self.context, self.pid, self);
        match enabling_condition {
            EnablingCondition::Always => true,
            // All paths share `incoming`, so only an unconditional receive may take a message from it.
            EnablingCondition::MessageAvailable(pattern) => {
                pattern.source == expected_source
                    && path.guard.condition().is_true()
                    && self.matches_next_message(&path.process, &pattern)
            }
            EnablingCondition::BufferSpace(_) | EnablingCondition::PeersEntered(_) => false,
        }
    }

    /// Whether the next message of `incoming` has the signature of the receive that `process` is at.
    fn matches_next_message(&mut self, process: &Process, pattern: &ReceivePattern) -> bool {
        let Op::Receive { ty, .. } = process.instruction(self.context.program).op else { return false };
        let signature = ReceiveSignature { tag: pattern.tag, ty };
        self.next_receive = None;
        if let Some((next_signature, _)) = self.incoming.messages.front() {
            return *next_signature == signature;
        }
        if pattern.tag.is_constant() {
            self.next_receive = Some(signature);
        }
        false
    }
}

impl EvaluationEnvironment for LocalExecutor<'_> {
    fn read_shared(&mut self, variable: usize, _: Option<usize>) -> Value {
        self.shared[variable].clone()
    }

    /// Chooses the least value, or 0. One resolution of the choices suffices to prove nontermination. A caller that
    /// needs all executions must not allow `Effects::CHOOSE`.
    fn choose(&mut self, _: Cond, range: Option<(Term, Term)>, _: Span) -> Term {
        range.map_or(Term::ZERO, |(low, _)| low)
    }

    fn size_bound(&mut self, site: BoundSite, required: Term) -> usize {
        Bounds::default().size_bound(site, required)
    }
}

impl ExecutionEnvironment for LocalExecutor<'_> {
    fn path_condition(&self) -> Cond {
        self.step_guard & self.instruction_guard
    }

    fn shared_mut(&mut self, variable: usize, _: Option<usize>) -> &mut Value {
        &mut self.shared[variable]
    }

    fn is_bounded(&self) -> bool {
        self.bound.is_some()
    }

    fn check_bound(&mut self, site: BoundSite, count: Term, _: usize) -> Option<BoundExceeded> {
        self.bound.map(|bound| BoundExceeded { site, bound, required: count })
    }

    fn send(&mut self, message: OutgoingMessage, _: &mut StepAborts) {
        self.sends.push(GuardedSend { condition: self.path_condition(), message });
    }

    fn receive(&mut self, _: ReceiveRequest, _: &mut StepAborts) -> ReceivedMessage {
        let (_, payload) = self.incoming.messages.pop_front().expect("`is_enabled` has found a message in `incoming`");
        ReceivedMessage { sender: self.incoming.sender, payload, type_matches: Cond::TRUE }
    }

    /// An event that a spec observes has both `Effects::EMIT` and `Effects::VISIBLE`. No caller allows both, so
    /// this event is unobserved.
    fn emit(&mut self, _: EventId, _: Vec<Term>, _: Span, _: &mut StepAborts) {}

    /// A collective event involves the other processes. The effects of a step do not rule it out, because only the
    /// call of a collective function has `Effects::COLLECTIVE`, and its return does not.
    fn collective_event(&mut self, _: CollectiveEvent, _: &mut StepAborts) {
        self.has_collective_event = true;
    }
}

impl SymbolicEnvironment for LocalExecutor<'_> {
    fn set_guard(&mut self, guard: Cond) {
        self.instruction_guard = guard;
    }
}
