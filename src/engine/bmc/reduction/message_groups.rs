//! Divides the messages for a wildcard loop into groups, each of which one iteration receives from one sender.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use super::context::ReductionContext;
use super::guarded_matching::GuardedMatcher;
use super::loop_body::LoopBodyExecutor;
use crate::base::index::ProcessId;
use crate::engine::bmc::events::{EventGraph, GuardedMatch};
use crate::engine::bmc::mailboxes::read_message;
use crate::engine::symbolic::{AbstractValue, MessageGroup, ReceiveSignature};
use crate::semantics::communication::ReceivePattern;
use crate::semantics::{Process, Value};
use crate::smt::term::{Interval, Term};

const MAX_MESSAGES_PER_ITERATION: usize = 8;

/// A group of unrolled messages.
pub struct UnrolledGroup {
    /// The message that the wildcard receive takes, which is the first of `group`.
    pub wildcard_match: GuardedMatch,
    pub group: MessageGroup,
}

pub struct MessageGrouper<'a, 'm> {
    pub context: ReductionContext<'a>,
    pub matcher: &'m mut GuardedMatcher,
    pub wildcard: ReceivePattern,
    /// The tag and the type that the wildcard receive expects.
    pub wildcard_signature: ReceiveSignature,
}

impl MessageGrouper<'_, '_> {
    /// All messages of `sender` for the wildcard, each grouped with the messages that the other `signatures` match.
    /// The first signature is that of the wildcard.
    pub fn collect_groups(&mut self, sender: ProcessId, signatures: &[ReceiveSignature]) -> Option<Vec<UnrolledGroup>> {
        let mut queues = BTreeMap::new();
        for &ReceiveSignature { tag, .. } in signatures {
            if let Entry::Vacant(queue) = queues.entry(tag) {
                let pattern = ReceivePattern { tag, ..self.wildcard };
                queue.insert(self.matcher.find_unconditional_messages(self.context, pattern, sender)?.into_iter());
            }
        }
        let mut pop_message = |signature: ReceiveSignature| queues.get_mut(&signature.tag)?.next();
        let events = self.context.events;
        let mut groups = Vec::new();
        while let Some(wildcard_match) = pop_message(signatures[0]) {
            let mut group = single_message_group(events, signatures[0], &wildcard_match)?;
            for &signature in &signatures[1..] {
                let matched = pop_message(signature)?;
                group.messages.extend(single_message_group(events, signature, &matched)?.messages);
            }
            groups.push(UnrolledGroup { wildcard_match, group });
        }
        Some(groups)
    }

    /// The receives of one iteration, found by running it with one more message of `sender` until it succeeds.
    pub fn infer_signatures(
        &mut self,
        body: &mut LoopBodyExecutor,
        start: &Process,
        sender: ProcessId,
    ) -> Option<Vec<ReceiveSignature>> {
        let mut signatures = vec![self.wildcard_signature];
        loop {
            let groups = self.collect_groups(sender, &signatures)?;
            if body.run_iteration(start, &groups.first()?.group).is_some() {
                return Some(signatures);
            }
            if signatures.len() == MAX_MESSAGES_PER_ITERATION {
                return None;
            }
            signatures.push(body.missing_receive()?);
        }
    }
}

/// The group that consists of `matched`, or `None` if that may have another type than `signature` expects.
pub fn single_message_group(
    events: &EventGraph,
    signature: ReceiveSignature,
    matched: &GuardedMatch,
) -> Option<MessageGroup> {
    let ty = signature.ty;
    let received = read_message(events, events.sender_of(matched), matched, ty);
    if !received.type_matches.is_true() {
        return None;
    }
    Some(MessageGroup { sender: received.sender, messages: [(signature, received.payload)].into() })
}

/// The payload of the message at `index` in `group`.
pub fn payload_at(group: &MessageGroup, index: usize) -> &Value {
    let (_, payload) = &group.messages[index];
    payload
}

/// A group of fresh variables that can equal any of `groups`, which all have the same signatures.
pub fn symbolic_message_group(groups: &[MessageGroup], name: &str) -> MessageGroup {
    let senders = groups.iter().map(|group| group.sender.range()).reduce(Interval::hull).unwrap_or(Interval::ANY);
    let sender = Term::fresh(&format!("{name}.sender"), senders);
    let mut symbolic = MessageGroup { sender, messages: Default::default() };
    for (index, &(signature, _)) in groups[0].messages.iter().enumerate() {
        let ty = signature.ty;
        let mut abstraction = AbstractValue::empty(ty.rank);
        for group in groups {
            abstraction = abstraction.join(&AbstractValue::from_value(ty.rank, payload_at(group, index)));
        }
        symbolic.messages.push_back((signature, abstraction.instantiate(name)));
    }
    symbolic
}
