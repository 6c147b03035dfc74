//! The machine's implementation of the interpreter's callbacks, on a concrete state.

use itertools::Itertools;

use super::choice::{Choice, ChoiceOracle, satisfies_request};
use super::collective_queue::SegmentMismatch;
use super::execution::TraceEvent;
use super::instrumentation::Instrumentation;
use super::network::Message;
use super::spec_checks::{format_event, step_monitor};
use super::state::{GlobalState, StateComponent};
use crate::base::index::ProcessId;
use crate::base::source::Span;
use crate::base::verdict::{Kind as ViolationKind, Violation};
use crate::ir::{Effects, EventId, Harness, LocalId, Var};
use crate::semantics::communication::{OutgoingMessage, ReceivePattern, ReceiveRequest, ReceivedMessage, process_term};
use crate::semantics::monitor::Event;
use crate::semantics::{
    AbortKind, BoundExceeded, BoundSite, CollectiveEvent, EvaluationContext, EvaluationEnvironment,
    ExecutionEnvironment, NondetRequest, Snapshot, StepAborts, Value, element_name,
};
use crate::smt::term::{Cond, Term};

/// The environment of one instruction of process `pid`.
pub struct ConcreteEnvironment<'a> {
    pub context: EvaluationContext<'a>,
    pub harness: &'a Harness,
    pub pid: ProcessId,
    pub bound: Option<usize>,
    /// See `Witness::has_eager_blocks`.
    pub has_eager_blocks: bool,
    pub global: &'a mut GlobalState,
    pub instrumentation: &'a mut Instrumentation,
    pub oracle: &'a mut dyn ChoiceOracle,
    /// Whether `oracle` gave no answer, or an impossible one. The instruction then continues with a default value,
    /// and the machine rejects the step.
    pub has_invalid_choice: bool,
}

fn abort_with_violation(aborts: &mut StepAborts, violation: Violation) {
    aborts.push(Cond::TRUE, AbortKind::Violation(Box::new(violation)));
}

impl ConcreteEnvironment<'_> {
    /// Returns the oracle's answer to `choice`, if it has one that `is_valid` accepts.
    fn query_oracle(&mut self, choice: Choice, is_valid: impl FnOnce(&Value) -> bool) -> Option<Value> {
        let Some(answer) = self.oracle.choose(self.pid, choice).filter(is_valid) else {
            self.has_invalid_choice = true;
            return None;
        };
        if let Some(recorder) = &mut self.instrumentation.recorder {
            recorder.record_choice(answer.clone());
        }
        Some(answer)
    }

    /// Chooses the sender for a wildcard receive that is enabled.
    fn choose_sender(&mut self, pattern: ReceivePattern) -> ProcessId {
        let senders = self.global.network.matching_channels(pattern).map(|channel| channel.source).collect_vec();
        let find_sender = |answer: &Value| senders.iter().copied().find(|&pid| process_term(pid) == answer.term());
        let answer = self.query_oracle(Choice::Sender(&senders), |answer| find_sender(answer).is_some());
        answer.as_ref().and_then(find_sender).unwrap_or(senders[0])
    }

    /// Whether the collective queue tracks the segment of each message.
    fn tracks_segments(&self) -> bool {
        self.harness.effects.contains(Effects::COLLECTIVE)
    }

    /// `verb` says what the message does to its receiver in the wrong segment.
    fn report_segment_mismatch(&self, mismatch: SegmentMismatch, span: Span, verb: &str, aborts: &mut StepAborts) {
        let describe_segment = |segment| match &self.instrumentation.recorder {
            Some(recorder) => recorder.describe_segment(self.context.program, segment),
            None => String::new(),
        };
        let sender = mismatch.channel.source;
        let receiver = mismatch.channel.destination;
        let send_segment = describe_segment(mismatch.send_segment);
        let receiver_segment = describe_segment(mismatch.receiver_segment);
        let message = format!(
            "a message crosses a collective boundary: process {sender} sent it {send_segment}, and \
                it {verb} process {receiver} {receiver_segment}"
        );
        let mut violation = Violation::new(ViolationKind::CollectiveMessage, span, Some(self.pid), message);
        if mismatch.send_span != span {
            let label = format!("process {sender} sent it here, {send_segment}");
            violation = violation.with_related(mismatch.send_span, label);
        }
        abort_with_violation(aborts, violation);
    }

    /// Checks that every process in the `waitsfor` set of an exit has entered the call.
    fn check_waitsfor(&self, event: &CollectiveEvent) -> Result<(), Violation> {
        let pid = self.pid;
        let queue = &self.global.collective_queue;
        let Some(peer) = event.awaited.iter().find(|peer| !queue.has_entered(peer.pid, pid)) else { return Ok(()) };
        let function_name = &self.context.program.functions[event.function].name;
        let message = format!("process {pid} leaves `{function_name}` before process {} has entered it", peer.pid);
        let violation = Violation::new(ViolationKind::Waitsfor, peer.clause, Some(pid), message);
        Err(violation.with_related(event.span, format!("process {pid} leaves here")))
    }

    /// Returns the snapshot of `event` with the values outside the cone of influence masked. The snapshot becomes
    /// part of the state, where those values would distinguish equivalent states.
    fn reduce_snapshot(&self, event: &CollectiveEvent) -> Snapshot {
        let cone = &self.harness.cone_of_influence;
        let mut snapshot = event.snapshot.clone();
        for (local, parameter) in LocalId::enumerate(&mut snapshot.parameters) {
            if !cone.contains_local(event.function, local) {
                parameter.mask_elements();
            }
        }
        for globals in [&mut snapshot.old_globals, &mut snapshot.globals] {
            for (index, global) in globals.iter_mut().enumerate() {
                if !cone.contains_top_level(Var::Global(index)) {
                    global.mask_elements();
                }
            }
        }
        if !cone.contains_result(event.function) {
            snapshot.result.mask_elements();
        }
        snapshot
    }

    /// Returns the snapshot of `peer` for the exit of a stubbed call that this process has just executed. It has
    /// the real values of the events that `peer` has executed, and the oracle's values for the others.
    fn build_stub_snapshot(&mut self, peer: ProcessId, own_snapshot: &Snapshot) -> Snapshot {
        // A witness has a choice for every value, even where the real value replaces it.
        let mut chosen = own_snapshot.clone();
        for value in chosen.values_mut() {
            *value = self.query_oracle(Choice::StubValue, |_| true).unwrap_or(Value::UNDEFINED);
        }
        let queue = &self.global.collective_queue;
        if let Some(exit) = queue.snapshot(peer, self.pid, 1) {
            return exit.clone();
        }
        match queue.snapshot(peer, self.pid, 2) {
            Some(entry) => Snapshot { globals: chosen.globals, result: chosen.result, ..entry.clone() },
            None => chosen,
        }
    }

    /// Evaluates the clauses with `@`. They are assumed at each exit of a stub. At any other event they are
    /// checked once, by the last process to arrive.
    fn check_remote_clauses(&mut self, event: &CollectiveEvent, all_arrived: bool, aborts: &mut StepAborts) {
        let context = self.context;
        let function = &context.program.functions[event.function];
        let peers = ProcessId::all(context.process_count);
        let snapshots: Vec<Snapshot> = if function.is_stubbed && event.is_exit {
            peers.map(|peer| self.build_stub_snapshot(peer, &event.snapshot)).collect()
        } else if all_arrived {
            peers.filter_map(|peer| self.global.collective_queue.snapshot(peer, self.pid, 1).cloned()).collect()
        } else {
            return;
        };
        let assumptions_hold = event.check_collective_clauses(context, &snapshots, self, aborts);
        aborts.push(!assumptions_hold, AbortKind::AssumptionFailed(function.span));
    }
}

impl EvaluationEnvironment for ConcreteEnvironment<'_> {
    fn read_shared(&mut self, variable: usize, element: Option<usize>) -> Value {
        self.shared_mut(variable, element).clone()
    }

    fn record_input_read(&mut self, input: usize, element: Option<usize>) {
        self.instrumentation.record_access(StateComponent::ReadOnly(input, element));
    }

    fn record_reached(&mut self, span: Span, condition: Cond) {
        if condition.is_true() {
            self.instrumentation.reached.insert(span);
        }
    }

    fn choose(&mut self, _guard: Cond, range: Option<(Term, Term)>, _span: Span) -> Term {
        let is_valid = |answer: &Value| {
            answer.term().is_constant() && range.is_none_or(|(low, high)| answer.term().is_between(low, high).is_true())
        };
        self.query_oracle(Choice::Integer(range), is_valid).map_or(Term::ZERO, |answer| answer.term())
    }

    fn fresh_value(&mut self, request: &NondetRequest, _aborts: &mut StepAborts) -> Value {
        let is_valid = |answer: &Value| satisfies_request(answer, request, request.range);
        self.query_oracle(Choice::StubValue, is_valid).unwrap_or(Value::UNDEFINED)
    }
}

impl ExecutionEnvironment for ConcreteEnvironment<'_> {
    fn shared_mut(&mut self, variable: usize, element: Option<usize>) -> &mut Value {
        self.instrumentation.record_access(StateComponent::Shared(variable, element));
        &mut self.global.shared[variable]
    }

    fn is_bounded(&self) -> bool {
        self.bound.is_some()
    }

    fn check_bound(&mut self, site: BoundSite, count: Term, _call_depth: usize) -> Option<BoundExceeded> {
        self.bound.map(|bound| BoundExceeded { site, bound, required: count })
    }

    fn send(&mut self, message: OutgoingMessage, aborts: &mut StepAborts) {
        let OutgoingMessage { envelope, payload, ty, span, .. } = message;
        let channel = envelope.to_channel().expect("the interpreter has checked the destination");
        self.instrumentation.record_access(StateComponent::Channel(channel));
        self.instrumentation.record_event(|| TraceEvent::Send { channel, value: payload.clone() });
        self.global.network.send(channel, Message { payload, ty, span });
        if self.tracks_segments() {
            self.instrumentation.record_access(StateComponent::CollectiveQueue);
            if let Err(mismatch) = self.global.collective_queue.record_send(channel, span) {
                self.report_segment_mismatch(mismatch, span, "finds", aborts);
            }
        }
    }

    fn choose_wait_after_block(&mut self, span: Span) -> Term {
        if !self.has_eager_blocks {
            return self.choose(Cond::TRUE, Some((Term::ZERO, Term::ONE)), span);
        }
        // The choice is recorded, so that a witness of this execution is in the current format.
        if let Some(recorder) = &mut self.instrumentation.recorder {
            recorder.record_choice(Term::ZERO.into());
        }
        Term::ZERO
    }

    fn receive(&mut self, request: ReceiveRequest, aborts: &mut StepAborts) -> ReceivedMessage {
        let pattern = request.pattern;
        let sender = match pattern.constant_source() {
            Some(sender) => sender,
            None => self.choose_sender(pattern),
        };
        let channel = pattern.channel_from(sender);
        self.instrumentation.record_access(StateComponent::Channel(channel));
        let message = self.global.network.receive(channel);
        self.instrumentation.record_event(|| TraceEvent::Receive {
            channel,
            value: message.payload.clone(),
            wildcard: pattern.is_wildcard(),
            // `TraceRecorder::link_messages` sets it.
            sent_at: 0,
        });
        if self.tracks_segments() {
            self.instrumentation.record_access(StateComponent::CollectiveQueue);
            if let Err(mismatch) = self.global.collective_queue.record_receive(channel) {
                self.report_segment_mismatch(mismatch, request.span, "is received by", aborts);
            }
        }
        ReceivedMessage {
            sender: process_term(sender),
            payload: message.payload,
            type_matches: message.ty.is_compatible_with(request.ty).into(),
        }
    }

    fn emit(&mut self, id: EventId, arguments: Vec<Term>, span: Span, aborts: &mut StepAborts) {
        let program = self.context.program;
        let event = Event { id, arguments: &arguments };
        self.instrumentation.record_event(|| TraceEvent::Emit(format_event(program, event)));
        for (spec, residual) in program.specs.iter().zip(&mut self.global.monitors) {
            if !spec.alphabet.contains(&id) {
                continue;
            }
            self.instrumentation.record_access(StateComponent::Monitors);
            step_monitor(self.context, spec, residual, event, self.pid, span, aborts);
            if aborts.has_unconditional_abort {
                return;
            }
        }
    }

    fn collective_event(&mut self, event: CollectiveEvent, aborts: &mut StepAborts) {
        let program = self.context.program;
        self.instrumentation.record_access(StateComponent::CollectiveQueue);
        if let Err(violation) = self.check_waitsfor(&event) {
            return abort_with_violation(aborts, violation);
        }
        if let Some(recorder) = &mut self.instrumentation.recorder
            && self.global.collective_queue.is_first_to_arrive(self.pid)
        {
            recorder.record_collective_event(&event);
        }
        let has_remote_clauses = program.functions[event.function].has_remote_clauses();
        let snapshot = if has_remote_clauses { Some(self.reduce_snapshot(&event)) } else { None };
        let segment_check = self.global.collective_queue.leave_segment(self.pid);
        // A collective mismatch takes precedence over a segment mismatch.
        match self.global.collective_queue.record_event(program, self.pid, &event, snapshot) {
            Err(violation) => abort_with_violation(aborts, violation),
            Ok(all_arrived) => {
                if let Err(mismatch) = segment_check {
                    self.report_segment_mismatch(mismatch, event.span, "is still pending for", aborts);
                } else if has_remote_clauses {
                    self.check_remote_clauses(&event, all_arrived, aborts);
                }
            }
        }
        let dropped_count = self.global.collective_queue.drop_completed(program);
        if let Some(recorder) = &mut self.instrumentation.recorder {
            recorder.record_dropped_collectives(dropped_count);
        }
    }

    fn record_print(&mut self, format_text: &dyn Fn() -> String) {
        self.instrumentation.record_event(|| TraceEvent::Print(format_text()));
    }

    fn record_store(&mut self, variable: &str, indices: &[Term], value: &Value) {
        self.instrumentation
            .record_event(|| TraceEvent::Store { place: element_name(variable, indices), value: value.clone() });
    }
}
