//! The unrolled messages that no receive is matched with yet, and the matches that FIFO order alone determines.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, VecDeque};

use indexmap::IndexSet;

use super::events::{ConditionalSend, EventGraph, GuardedMatch, SendId};
use super::matching_mode::MatchingMode;
use crate::base::budget;
use crate::base::index::ProcessId;
use crate::engine::symbolic::AbstractValue;
use crate::ir::{Buffer, Type};
use crate::semantics::Value;
use crate::semantics::communication::{
    Envelope, PendingSend, ReceivePattern, ReceivedMessage, has_buffer_space, is_releasing_message, process_term,
};
use crate::smt::term::{Cond, Term};

#[derive(Clone, Default)]
struct Mailbox {
    /// By sender and oldest first, the unmatched sends that may be addressed to the process. No queue is empty.
    incoming: BTreeMap<ProcessId, VecDeque<SendId>>,
    /// All sends of the process, oldest first.
    outgoing: Vec<SendId>,
    /// The patterns of its symbolic receives. Any message in `incoming` that matches one may already be consumed.
    symbolic_patterns: IndexSet<ReceivePattern>,
}

pub struct Mailboxes {
    mode: MatchingMode,
    by_process: Vec<Mailbox>,
}

impl Mailboxes {
    pub fn new(process_count: usize, mode: MatchingMode) -> Mailboxes {
        Mailboxes { mode, by_process: vec![Mailbox::default(); process_count] }
    }

    /// Adds `send` to the mailbox of every feasible destination.
    pub fn add_send(&mut self, send: SendId, envelope: &Envelope) {
        for receiver in envelope.feasible_destinations(self.by_process.len()) {
            budget::consume_fuel(1);
            self.by_process[receiver].incoming.entry(envelope.source).or_default().push_back(send);
        }
        self.by_process[envelope.source].outgoing.push(send);
    }

    pub fn remove_matched_send(&mut self, receiver: ProcessId, sender: ProcessId, send: SendId) {
        let Entry::Occupied(mut queue) = self.by_process[receiver].incoming.entry(sender) else { return };
        if let Some(index) = queue.get().iter().position(|&queued| queued == send) {
            queue.get_mut().remove(index);
        }
        if queue.get().is_empty() {
            queue.remove();
        }
    }

    /// From now on, no receive is matched statically in a channel that `pattern` may match.
    pub fn add_symbolic_receive(&mut self, pattern: ReceivePattern) {
        self.by_process[pattern.receiver].symbolic_patterns.insert(pattern);
    }

    pub fn has_incoming(&self, receiver: ProcessId) -> bool {
        !self.by_process[receiver].incoming.is_empty()
    }

    /// The unmatched sends of `sender` that `pattern` may match if it accepts that sender, oldest first.
    pub fn candidates_from(
        &self,
        events: &EventGraph,
        pattern: ReceivePattern,
        sender: ProcessId,
    ) -> impl Iterator<Item = SendId> {
        let queue = self.by_process[pattern.receiver].incoming.get(&sender).into_iter().flatten().copied();
        queue.filter(move |&send| !pattern.matches_except_source(events.sends[send].data.envelope()).is_false())
    }

    /// The unmatched sends of all feasible senders that `pattern` may match.
    pub fn candidates(&self, events: &EventGraph, pattern: ReceivePattern) -> impl Iterator<Item = SendId> {
        let mut senders = pattern.feasible_sources(self.by_process.len());
        let sender_range = senders.next().map(|first| first..=senders.next_back().unwrap_or(first));
        let incoming = &self.by_process[pattern.receiver].incoming;
        let queues = sender_range.into_iter().flat_map(|range| incoming.range(range));
        queues.flat_map(move |(&sender, _)| self.candidates_from(events, pattern, sender))
    }

    /// The processes that have a candidate send for `wildcard`, in increasing order.
    pub fn candidate_senders(&self, events: &EventGraph, wildcard: ReceivePattern) -> impl Iterator<Item = ProcessId> {
        let senders = self.by_process[wildcard.receiver].incoming.keys().copied();
        senders.filter(move |&sender| self.candidates_from(events, wildcard, sender).next().is_some())
    }

    /// Whether a symbolic receive may have consumed a message of `sender` that `pattern` matches.
    pub fn overlaps_symbolic_receive(&self, pattern: ReceivePattern, sender: ProcessId) -> bool {
        let symbolic_patterns = &self.by_process[pattern.receiver].symbolic_patterns;
        symbolic_patterns.iter().any(|symbolic| !symbolic.overlaps(&pattern.with_source(sender)).is_false())
    }

    /// The send of `sender` that a receive with `pattern` and `guard` takes in every schedule, if there is one.
    ///
    /// A channel is FIFO and has one reader, so its k-th receive takes its k-th message in every schedule. All earlier
    /// sends and receives of the channel are matched with each other. If the oldest unmatched send has the same guard
    /// as the receive, the two occur in the same executions, and each is the next of its kind.
    pub fn find_static_match(
        &self,
        events: &EventGraph,
        pattern: ReceivePattern,
        sender: ProcessId,
        guard: Cond,
    ) -> Option<SendId> {
        let oldest = self.candidates_from(events, pattern, sender).next()?;
        let send = &events.sends[oldest].data;
        let is_determined = self.mode != MatchingMode::Symbolic
            && send.guard == guard
            && pattern.matches_except_source(send.envelope()).is_true()
            && !self.overlaps_symbolic_receive(pattern, sender);
        is_determined.then_some(oldest)
    }

    /// The messages that must be received before all `pending` sends complete, for a wait with this `guard`.
    ///
    /// For each, that is the message of its channel which is followed by as many messages as the buffer holds.
    pub fn find_releasing_messages(
        &self,
        events: &EventGraph,
        buffer: Buffer,
        pending: &[PendingSend],
        guard: Cond,
    ) -> Vec<ConditionalSend> {
        let mut releasing = Vec::new();
        for PendingSend { envelope, waits } in pending {
            let mut later_message_count = Term::ZERO;
            for &id in self.by_process[envelope.source].outgoing.iter().rev() {
                budget::consume_fuel(1);
                let send = &events.sends[id].data;
                let is_sent = if send.guard == guard { Cond::TRUE } else { send.guard };
                let is_in_channel = send.envelope().is_same_channel(envelope) & is_sent;
                let condition = *waits & is_in_channel & is_releasing_message(buffer, later_message_count);
                if !condition.is_false() {
                    releasing.push(ConditionalSend { condition, send: id });
                }
                later_message_count = later_message_count + is_in_channel.into();
                if has_buffer_space(buffer, later_message_count).is_false() {
                    break;
                }
            }
        }
        releasing
    }
}

/// What a receive that expects type `ty` gets from the `matched` sends of `sender`.
pub fn read_message(events: &EventGraph, sender: ProcessId, matched: &GuardedMatch, ty: Type) -> ReceivedMessage {
    let message_of = |alternative: &ConditionalSend| &events.sends[alternative.send].data.message;
    let is_compatible = |alternative: &&ConditionalSend| message_of(alternative).ty.is_compatible_with(ty);
    let mut compatible = matched.iter().filter(is_compatible);
    let mut payload = match compatible.next_back() {
        Some(last) => message_of(last).payload.clone(),
        None => AbstractValue::placeholder(ty.rank),
    };
    for alternative in compatible.rev() {
        payload = Value::ite(alternative.condition, &message_of(alternative).payload, &payload);
    }
    let incompatible = matched.iter().filter(|alternative| !is_compatible(alternative));
    let type_matches = !Cond::any(incompatible.map(|alternative| alternative.condition));
    ReceivedMessage { sender: process_term(sender), payload, type_matches }
}
