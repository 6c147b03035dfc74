//! The environment in which induction executes one step, or evaluates expressions in one state.

use super::abstract_states::AbstractStates;
use super::instantiation::QuantifierInstantiator;
use super::state::{SentMessage, SymbolicState, Transition};
use crate::base::budget;
use crate::base::index::ProcessId;
use crate::base::source::Span;
use crate::engine::symbolic::{AbstractValue, Bounds, SymbolicEnvironment};
use crate::ir::{EventId, LabelId, Program, Type};
use crate::semantics::communication::{
    ChannelId, Envelope, OutgoingMessage, ReceivePattern, ReceiveRequest, ReceivedMessage, process_term,
};
use crate::semantics::{
    Array, BoundExceeded, BoundSite, ChannelSlice, CollectiveEvent, EvaluationEnvironment, ExecutionEnvironment,
    StepAborts, UnboundedQuantifier, Value,
};
use crate::smt::term::{Cond, Interval, Term};

/// The most values that the symbolic tag of one send may have. Each value needs a channel.
const MAX_TAGS: usize = 32;

pub struct TransitionEnvironment<'s, 'p> {
    program: &'p Program,
    abstract_states: &'p AbstractStates,
    instantiator: &'s mut QuantifierInstantiator<'p>,
    /// The state before the step.
    state: &'s SymbolicState,
    guard: Cond,
    /// The effects of the step so far.
    pub transition: Transition,
}

impl<'s, 'p> TransitionEnvironment<'s, 'p> {
    pub fn new(
        program: &'p Program,
        abstract_states: &'p AbstractStates,
        instantiator: &'s mut QuantifierInstantiator<'p>,
        state: &'s SymbolicState,
    ) -> Self {
        let transition = Transition {
            is_enabled: Cond::TRUE,
            send_constraint: Cond::TRUE,
            aborts: Vec::new(),
            successors: Vec::new(),
            shared: state.shared.clone(),
            channels: state.channels.clone(),
            sent_messages: Vec::new(),
        };
        TransitionEnvironment { program, abstract_states, instantiator, state, guard: Cond::TRUE, transition }
    }

    /// Appends `message` to channel `id`, under the condition that its envelope selects that channel.
    fn append_message(&mut self, id: ChannelId, message: &OutgoingMessage) {
        let is_addressed = self.guard & message.envelope.is_addressed_to(id.destination);
        let addressed_envelope = Envelope { destination: process_term(id.destination), ..message.envelope };
        let is_appended = is_addressed & addressed_envelope.is_same_channel(&id.envelope());
        let transition = &mut self.transition;
        transition.sent_messages.push(SentMessage { channel: id, ty: message.ty, payload: message.payload.clone() });
        // A channel can be missing only while the interval analysis is still discovering channels.
        let found = transition.channels.iter_mut().enumerate().find(|(_, (key, _))| **key == id);
        let Some((index, (_, channel))) = found else { return };
        let element = self.instantiator.access_element(index, channel.write_position());
        transition.send_constraint &= is_appended.implies(element.equals(&message.payload));
        channel.length = channel.length + is_appended.into();
    }
}

fn enumerate_tags(tag: Term) -> Vec<Term> {
    if tag.is_constant() {
        return vec![tag];
    }
    let Some(tags) = tag.range().values(MAX_TAGS) else {
        budget::abort_limit_exceeded(format!("`prove` needs each `send` to use at most {MAX_TAGS} tags"))
    };
    tags.map(Term::from).collect()
}

impl EvaluationEnvironment for TransitionEnvironment<'_, '_> {
    fn read_shared(&mut self, variable: usize, _: Option<usize>) -> Value {
        self.transition.shared[variable].clone()
    }

    fn choose(&mut self, condition: Cond, range: Option<(Term, Term)>, _: Span) -> Term {
        let value = Term::fresh("choice", Interval::from_bounds(range));
        if let Some((low, high)) = range {
            self.transition.is_enabled &= (condition & low.less_equal(high)).implies(value.is_between(low, high));
        }
        value
    }

    fn size_bound(&mut self, site: BoundSite, required: Term) -> usize {
        Bounds::default().size_bound(site, required)
    }

    fn is_at_label(&mut self, pid: ProcessId, label: LabelId) -> Cond {
        let mut conditions = Vec::new();
        for location in &self.state.processes[pid].locations {
            let Some(process) = &location.call_stack else { continue };
            if process.instruction(self.program).labels.contains(&label) {
                // The label after a send holds only once that send can complete.
                let sends = process.pending_sends(self.program, pid);
                conditions.push(location.is_current & self.state.can_complete_sends(self.program.buffer, pid, &sends));
            }
        }
        Cond::any(conditions)
    }

    fn read_channel(&mut self, source: ProcessId, destination: ProcessId, tag: Term, ty: Option<Type>) -> Value {
        if !tag.is_constant() {
            // Not `Unsupported`: an optional attempt with k > 1 may be the first to evaluate this expression, and
            // then only that attempt must be dropped.
            budget::abort_limit_exceeded("`prove` needs the tag of a `\\channel` to be constant");
        }
        let Some((index, channel)) = self.state.find_channel(ChannelId { destination, tag, source }) else {
            return Value::list(Term::ZERO, Vec::new());
        };
        let slice = ty.map(|_| ChannelSlice { channel: index, start: channel.read_position });
        Value::Array(Array { shape: smallvec::smallvec![channel.length], items: Vec::new(), slice }.into())
    }

    fn message_at(&mut self, channel: usize, position: Term) -> Value {
        self.instantiator.read_element(channel, position)
    }

    fn next_instance(&mut self, quantified: &UnboundedQuantifier, instances: &[(Term, Term)]) -> Option<Term> {
        self.instantiator.next_instance(quantified, self.state, instances)
    }

    fn quantifier_value(&mut self, quantified: &UnboundedQuantifier, instances: &[(Term, Term)]) -> Term {
        self.instantiator.finish_quantifier(quantified, self.state, instances)
    }
}

impl ExecutionEnvironment for TransitionEnvironment<'_, '_> {
    fn path_condition(&self) -> Cond {
        self.guard
    }

    fn shared_mut(&mut self, variable: usize, _: Option<usize>) -> &mut Value {
        &mut self.transition.shared[variable]
    }

    fn is_bounded(&self) -> bool {
        false
    }

    fn check_bound(&mut self, _: BoundSite, _: Term, _: usize) -> Option<BoundExceeded> {
        None
    }

    fn send(&mut self, message: OutgoingMessage, _: &mut StepAborts) {
        let envelope = message.envelope;
        let tags = enumerate_tags(envelope.tag);
        for destination in envelope.feasible_destinations(self.state.processes.len()) {
            for &tag in &tags {
                self.append_message(ChannelId { destination, tag, source: envelope.source }, &message);
            }
        }
    }

    fn receive(&mut self, request: ReceiveRequest, aborts: &mut StepAborts) -> ReceivedMessage {
        // A wildcard is a nondeterministic choice of the sender, so at most one channel matches.
        let any_process = Interval::new(0, self.state.processes.len() as i64 - 1);
        let sender = request.pattern.source.unwrap_or_else(|| Term::fresh("sender", any_process));
        let pattern = ReceivePattern { source: Some(sender), ..request.pattern };
        let mut payload = None;
        let mut type_matches = Cond::TRUE;
        let mut is_available = Cond::FALSE;
        for (index, (id, channel)) in self.transition.channels.iter_mut().enumerate() {
            let envelope = id.envelope();
            if envelope.is_addressed_to(pattern.receiver).is_false() {
                continue;
            }
            let matches = pattern.matches(&envelope);
            is_available |= matches & Term::ZERO.less_than(channel.length);
            if !self.abstract_states.channels[id].ty.is_compatible_with(request.ty) {
                type_matches &= !matches;
            } else if !matches.is_false() {
                let oldest = self.instantiator.access_element(index, channel.read_position);
                payload = Some(match payload {
                    Some(otherwise) => Value::ite(matches, &oldest, &otherwise),
                    None => oldest,
                });
            }
            channel.read_position = channel.read_position + matches.into();
            channel.length = channel.length - matches.into();
        }
        // A run-time error in the source or the tag occurs even if no message is available.
        self.transition.is_enabled &= is_available | aborts.any_condition();
        let payload = payload.unwrap_or_else(|| AbstractValue::placeholder(request.ty.rank));
        ReceivedMessage { sender, payload, type_matches }
    }

    /// Only specs observe events, and induction proves nothing about specs.
    fn emit(&mut self, _: EventId, _: Vec<Term>, _: Span, _: &mut StepAborts) {}

    fn collective_event(&mut self, _: CollectiveEvent, _: &mut StepAborts) {
        unreachable!("`check_supported` rejects calls of collective functions")
    }
}

impl SymbolicEnvironment for TransitionEnvironment<'_, '_> {
    fn set_guard(&mut self, guard: Cond) {
        self.guard = guard;
    }
}
