//! Confirms a counterexample to induction by concrete evaluation. An obligation has only finitely many instances of
//! each quantifier, so its models may be spurious.

use itertools::Itertools;

use super::environment::TransitionEnvironment;
use super::obligation::{FailureKind, Obligation, evaluate_invariants};
use super::state::{ChannelState, SymbolicState};
use crate::base::budget;
use crate::base::index::ProcessId;
use crate::base::tuning::induction::COUNTEREXAMPLE_EVALUATION_FUEL;
use crate::ir::{LabelId, Type};
use crate::semantics::communication::ChannelId;
use crate::semantics::{EvaluationEnvironment, Value};
use crate::smt::term::{Cond, Model, Term};

/// Only this many messages of a channel get values. The invariants are not evaluated on a longer channel.
const MAX_MESSAGES: usize = 1 << 16;

/// The first and the last state of an obligation in a model, and the failure.
pub struct ConcreteStep {
    pub before: SymbolicState,
    pub after: SymbolicState,
    pub failure: FailureKind,
    /// By channel index, the messages that are sent up to the end of the step.
    sequences: Vec<Vec<Value>>,
}

impl ConcreteStep {
    /// `None` unless every invariant holds before the step, and the step or the state after it really fails.
    pub fn confirm(obligation: &mut Obligation, model: &mut Model) -> Option<ConcreteStep> {
        let failure_index = obligation.failures.iter().position(|failure| model.holds(failure.condition))?;
        let before = evaluate_state(obligation.states.first()?, model);
        let after = evaluate_state(obligation.states.last()?, model);
        let sequence_lengths = after.channels.values().map(|channel| to_index(channel.write_position())).collect_vec();
        let instantiator = &obligation.system.instantiator;
        let mut sequences = Vec::new();
        for (channel, &length) in sequence_lengths.iter().enumerate() {
            sequences.push(instantiator.evaluate_sequence(channel, length.min(MAX_MESSAGES), model));
        }
        let mut step = ConcreteStep { before, after, failure: obligation.failures[failure_index].kind, sequences };
        // Without quantifiers the obligation is exact.
        if !instantiator.has_quantifiers() {
            return Some(step);
        }
        if sequence_lengths.iter().any(|&length| length > MAX_MESSAGES) {
            return None;
        }

        let has_step = obligation.states.len() > 1;
        let fails_in_step = failure_index < obligation.step_failure_count;
        let confirm_failure = || {
            if has_step && step.find_failure(obligation, &step.before, model).is_some() {
                return None;
            }
            if fails_in_step { Some(step.failure) } else { step.find_failure(obligation, &step.after, model) }
        };
        step.failure = budget::try_with_fuel(COUNTEREXAMPLE_EVALUATION_FUEL, confirm_failure).flatten()?;
        Some(step)
    }

    /// The messages in the concrete `channel` with index `channel_index`, as far as they have values.
    pub fn messages(&self, channel_index: usize, channel: ChannelState) -> &[Value] {
        let sequence = &self.sequences[channel_index];
        let start = to_index(channel.read_position).min(sequence.len());
        let end = to_index(channel.write_position()).min(sequence.len());
        sequence.get(start..end).unwrap_or_default()
    }

    /// The first failure of the invariants in a concrete `state`.
    fn find_failure(
        &self,
        obligation: &mut Obligation,
        state: &SymbolicState,
        model: &mut Model,
    ) -> Option<FailureKind> {
        let system = &mut obligation.system;
        let read_only = system.initial.state.read_only.iter().map(|value| value.evaluate(model)).collect_vec();
        let context = system.evaluation_context(&read_only);
        let mut environment = ConcreteChannelEnvironment { inner: system.create_environment(state), state, step: self };
        let failures = evaluate_invariants(context, state, &mut environment);
        failures.into_iter().find(|failure| failure.condition.is_true()).map(|failure| failure.kind)
    }
}

/// A constant position as an index, saturating at `usize::MAX`.
fn to_index(position: Term) -> usize {
    position.as_usize().unwrap_or(usize::MAX)
}

/// The value of `state` in `model`. Each process keeps only the call stack of its current location.
fn evaluate_state(state: &SymbolicState, model: &mut Model) -> SymbolicState {
    let mut state = state.clone();
    for process in &mut state.processes {
        for location in &mut process.locations {
            location.is_current = model.holds(location.is_current).into();
            if location.is_current.is_false() {
                location.call_stack = None;
            }
        }
        let call_stacks = process.locations.iter_mut().flat_map(|location| &mut location.call_stack);
        for value in process.globals.iter_mut().chain(call_stacks.flat_map(|call_stack| call_stack.values_mut())) {
            *value = value.evaluate(model);
        }
    }
    for value in &mut state.shared {
        *value = value.evaluate(model);
    }
    for channel in state.channels.values_mut() {
        channel.read_position = model.evaluate(channel.read_position);
        channel.length = model.evaluate(channel.length);
    }
    state
}

/// An environment whose channels are arrays of constants, so that quantifiers range over every message.
struct ConcreteChannelEnvironment<'s, 'p> {
    inner: TransitionEnvironment<'s, 'p>,
    state: &'s SymbolicState,
    step: &'s ConcreteStep,
}

impl EvaluationEnvironment for ConcreteChannelEnvironment<'_, '_> {
    fn read_shared(&mut self, variable: usize, element: Option<usize>) -> Value {
        self.inner.read_shared(variable, element)
    }

    fn is_at_label(&mut self, pid: ProcessId, label: LabelId) -> Cond {
        self.inner.is_at_label(pid, label)
    }

    fn read_channel(&mut self, source: ProcessId, destination: ProcessId, tag: Term, _: Option<Type>) -> Value {
        let messages = match self.state.find_channel(ChannelId { destination, tag, source }) {
            Some((index, channel)) => self.step.messages(index, channel),
            None => &[],
        };
        Value::array([messages.len().into()], messages.to_vec())
    }
}
