//! The checks on a state rather than on a step: invariants, goals, deadlock, wildcard interference, and the
//! conditions on a final state.

use itertools::Itertools;

use super::Machine;
use super::blocking::BlockReason;
use super::execution::BlockedProcess;
use super::spec_checks::check_accepting;
use super::state::State;
use crate::base::index::ProcessId;
use crate::base::verdict::{Kind as ViolationKind, Violation};
use crate::ir::{LabelId, Op, Type};
use crate::semantics::communication::ChannelId;
use crate::semantics::{
    EnablingCondition, EvaluationContext, EvaluationEnvironment, Evaluator, ProcessView, StepAborts, Value,
};
use crate::smt::term::{Cond, Term};

/// The most blocked processes that the message of a deadlock describes.
const MAX_DESCRIBED_PROCESSES: usize = 3;

/// The most source locations that a deadlock points to.
const MAX_RELATED_LOCATIONS: usize = 5;

/// What invariants and goals read.
struct PropertyEnvironment<'a> {
    state: &'a State,
    /// For each process, the labels that hold.
    labels: Vec<&'a [LabelId]>,
}

impl EvaluationEnvironment for PropertyEnvironment<'_> {
    fn read_shared(&mut self, variable: usize, _element: Option<usize>) -> Value {
        self.state.global.shared[variable].clone()
    }

    fn is_at_label(&mut self, pid: ProcessId, label: LabelId) -> Cond {
        self.labels[pid].contains(&label).into()
    }

    fn read_channel(&mut self, source: ProcessId, destination: ProcessId, tag: Term, _type: Option<Type>) -> Value {
        let queue = self.state.global.network.queue(ChannelId { destination, tag, source });
        let payloads = queue.into_iter().flatten().map(|message| message.payload.clone()).collect_vec();
        Value::array([payloads.len().into()], payloads)
    }
}

impl<'p> Machine<'p> {
    fn evaluation_context(&self) -> EvaluationContext<'_> {
        EvaluationContext {
            program: &self.harness.program,
            process_count: self.process_count(),
            read_only: &self.state.read_only,
        }
    }

    /// The labels that process `pid` is at. Those of a `WaitSend` hold only once the send can complete.
    fn find_labels(&mut self, pid: ProcessId) -> &'p [LabelId] {
        let instruction = self.state.processes[pid].instruction(&self.harness.program);
        if let Op::WaitSend { .. } = instruction.op
            && self.block_reason(pid).is_some()
        {
            return &[];
        }
        &instruction.labels
    }

    /// Checks the invariants, and returns for each goal whether it holds.
    pub fn check_invariants(&mut self) -> Result<Vec<bool>, Violation> {
        if self.harness.program.properties().next().is_none() {
            return Ok(Vec::new());
        }
        let labels = ProcessId::all(self.process_count()).map(|pid| self.find_labels(pid)).collect();
        let views = ProcessView::for_all_processes(self.state.processes.iter().map(|process| &process.globals));
        let mut environment = PropertyEnvironment { state: &self.state, labels };
        let mut aborts = StepAborts::default();
        if self.instrumentation.recorder.is_some() {
            aborts.values_read = Some(Vec::new());
        }
        let context = self.evaluation_context();
        let goals = Evaluator::for_all_processes(context, &views, &mut environment, &mut aborts).check_invariants();
        match aborts.take_first_violation() {
            Some(violation) => Err(violation),
            None => Ok(goals.into_iter().map(Cond::is_true).collect()),
        }
    }

    /// Runs every check on the state except the invariants.
    pub fn check_state(&mut self) -> Result<(), Violation> {
        if self.harness.checks_wildcard_interference() {
            for pid in ProcessId::all(self.process_count()) {
                self.check_wildcard_interference(pid)?;
            }
        }
        let mut has_stopped_process = false;
        for pid in ProcessId::all(self.process_count()) {
            let Some(reason) = self.block_reason(pid) else { return Ok(()) };
            has_stopped_process |= matches!(reason, BlockReason::Stopped(_));
        }
        // The execution was truncated by an assumption or the bound, so this is neither a deadlock nor a final state.
        if has_stopped_process {
            return Ok(());
        }
        let blocked = self.find_blocked_processes();
        if blocked.is_empty() { self.check_final_state() } else { Err(describe_deadlock(&blocked)) }
    }

    /// In the harness of a collective function: checks that process `pid` is not at a wildcard receive that could
    /// match a message which a process sends after it has returned. A matching message already in transit from that
    /// process prevents this, because channels are FIFO.
    fn check_wildcard_interference(&mut self, pid: ProcessId) -> Result<(), Violation> {
        let program = &self.harness.program;
        let EnablingCondition::MessageAvailable(pattern) = self.enabling_condition(pid) else { return Ok(()) };
        if !pattern.is_wildcard() || self.state.stopped[pid].is_some() {
            return Ok(());
        }
        let can_interfere = |&peer: &ProcessId| {
            self.state.processes[peer].is_finished(program)
                && !self.state.global.network.has_match(pattern.with_source(peer))
        };
        let Some(peer) = ProcessId::all(self.process_count()).find(can_interfere) else { return Ok(()) };
        let function = program.entry_function();
        let message = format!(
            "a wildcard receive can match a message sent after the call of `{name}`: process {peer} \
             has left `{name}`, and process {pid} could receive its next message here",
            name = function.name
        );
        let label =
            format!("process {peer} has left, and its caller may now run `send … to {pid} tag {}`", pattern.tag);
        let span = self.state.processes[pid].instruction(program).span;
        let violation = Violation::new(ViolationKind::CollectiveMessage, span, Some(pid), message);
        Err(violation.with_related(function.span, label))
    }

    /// Checks a state in which all processes have finished.
    fn check_final_state(&self) -> Result<(), Violation> {
        let program = &self.harness.program;
        if !program.allow_unreceived {
            self.check_network_is_empty()?;
        }
        for (spec, residual) in program.specs.iter().zip(&self.state.global.monitors) {
            check_accepting(self.evaluation_context(), spec, residual)?;
        }
        Ok(())
    }

    fn check_network_is_empty(&self) -> Result<(), Violation> {
        let network = &self.state.global.network;
        let Some((channel, queue)) = network.queues().next() else { return Ok(()) };
        let oldest = &queue[0];
        let mut message = format!(
            "all processes have finished, but the message {} from process {} to process {} was never received",
            oldest.payload, channel.source, channel.destination
        );
        let message_count: usize = network.queues().map(|(_, queue)| queue.len()).sum();
        if message_count > 1 {
            message += &format!(", nor were {} more", message_count - 1);
        }
        Err(Violation::new(ViolationKind::Unreceived, oldest.span, Some(channel.source), message))
    }
}

/// `blocked` must not be empty.
fn describe_deadlock(blocked: &[BlockedProcess]) -> Violation {
    let describe_process = |process: &BlockedProcess| format!("process {} {}", process.pid, process.reason);
    let mut message = blocked.iter().take(MAX_DESCRIBED_PROCESSES).map(describe_process).join("; ");
    if blocked.len() > MAX_DESCRIBED_PROCESSES {
        message += &format!("; {} more are blocked", blocked.len() - MAX_DESCRIBED_PROCESSES);
    }
    if blocked.iter().any(|process| process.is_in_send) {
        message += ". This deadlock needs a blocked send, so the program relies on buffering";
    }
    let mut violation = Violation::new(ViolationKind::Deadlock, blocked[0].span, Some(blocked[0].pid), message);
    for process in blocked.iter().unique_by(|process| process.span).take(MAX_RELATED_LOCATIONS) {
        violation = violation.with_related(process.span, describe_process(process));
    }
    violation
}
