//! The axiomatic definition of message matching, for the receives that unrolling has left symbolic.
//!
//! The only nondeterminism is the sender of a wildcard. FIFO order then determines the message:
//!
//! ```text
//! pending(r, s) = send s is on its path, receive r matches it, and no earlier receive takes it
//! head(r, s)    = pending(r, s), and no earlier send of the same sender is pending for r
//! takes(r, s)   = r is on its path, head(r, s), and the sender of r is that of s
//! ```
//!
//! `takes` does not depend on which steps are executed, since a receive is enabled only after all earlier receives on
//! its path have been. So for named receives with constant guards it folds to a constant.

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::clocks::OrderEdge;
use super::constraints::{AxiomSection, Constraints};
use super::context::EncodingContext;
use super::counting::{encode_consumed, encode_counting_axioms};
use super::literals::{ExecutionLiterals, StepLiterals};
use super::matching::Matching;
use crate::base::budget;
use crate::base::index::ProcessId;
use crate::base::verdict::Kind as ViolationKind;
use crate::engine::bmc::events::{ConditionalStep, SendId, StepId, SymbolicReceive};
use crate::semantics::communication::ReceivePattern;
use crate::smt::term::Cond;

/// The symbolic receives of one process, and the sends that they may take.
#[derive(Clone, Default)]
struct Inbox<'a> {
    receives: Vec<&'a SymbolicReceive>,
    /// The sends without a static match, oldest first.
    sends_by_sender: BTreeMap<ProcessId, Vec<SendId>>,
}

pub fn encode_messages(
    context: &EncodingContext,
    literals: &ExecutionLiterals,
    edges: &mut Vec<OrderEdge>,
    constraints: &mut Constraints,
) -> Matching {
    let events = context.events;
    let mut inboxes = vec![Inbox::default(); events.process_count()];
    for receive in &events.symbolic_receives {
        inboxes[receive.pattern.receiver].receives.push(receive);
    }
    let mut receives = vec![Vec::new(); events.sends.len()];
    for (id, send) in SendId::enumerate(&events.sends) {
        if let Some(receive) = send.data.matched_receive {
            receives[id].push(ConditionalStep { condition: literals.steps[receive.step].executed, step: receive.step });
            continue;
        }
        for receiver in send.data.envelope().feasible_destinations(events.process_count()) {
            let inbox = &mut inboxes[receiver];
            if !inbox.receives.is_empty() {
                inbox.sends_by_sender.entry(send.data.sender()).or_default().push(id);
            }
        }
    }

    let mut encoder =
        ReceiveEncoder { context, literals, edges, constraints, receives, is_taken: FxHashMap::default() };
    for receive in &events.symbolic_receives {
        encoder.encode_receive(receive, &inboxes[receive.pattern.receiver]);
    }
    let receives = encoder.receives;
    let consumed = SendId::enumerate(&receives)
        .map(|(send, receives)| encode_consumed(context, send, receives, constraints))
        .collect();
    let matching = Matching { receives, consumed };

    for (pid, inbox) in ProcessId::enumerate(&inboxes) {
        let sends = inbox.sends_by_sender.values().flatten().copied().collect_vec();
        encode_blocked_receives(context, literals, &matching, &inbox.receives, &sends, constraints);
        encode_counting_axioms(literals, &matching, pid, &inbox.receives, &sends, constraints);
    }
    if !context.harness.program.allow_unreceived {
        let unmatched = SendId::enumerate(&events.sends).filter(|(_, send)| send.data.matched_receive.is_none());
        let any_unreceived = Cond::any(unmatched.map(|(id, _)| literals.is_sent(id) & !matching.consumed[id]));
        constraints.add_violation(ViolationKind::Unreceived, literals.all_terminate & any_unreceived);
    }
    matching
}

/// Encodes the symbolic receives in the order of unrolling.
struct ReceiveEncoder<'e> {
    context: &'e EncodingContext<'e>,
    literals: &'e ExecutionLiterals<'e>,
    edges: &'e mut Vec<OrderEdge>,
    constraints: &'e mut Constraints,
    /// See `Matching::receives`.
    receives: Vec<Vec<ConditionalStep>>,
    /// By receiver and send, the disjunction of `takes` over the receives so far.
    is_taken: FxHashMap<(ProcessId, SendId), Cond>,
}

impl ReceiveEncoder<'_> {
    fn encode_receive(&mut self, receive: &SymbolicReceive, inbox: &Inbox) {
        let events = self.context.events;
        let pattern = receive.pattern;
        let is_selected = encode_sender_selection(&receive.sender_selectors);
        let mut alternatives = Vec::new();
        for (&sender, sends) in &inbox.sends_by_sender {
            let selects_sender = if pattern.is_wildcard() { is_selected[sender] } else { Cond::TRUE };
            let mut may_be_head = pattern.accepts_source(sender);
            for &id in sends {
                budget::consume_fuel(2);
                let send = &events.sends[id];
                if may_be_head.is_false() || self.must_follow(send.step, receive.step) {
                    break;
                }
                let is_taken = self.is_taken.entry((pattern.receiver, id)).or_insert(Cond::FALSE);
                let is_pending = send.data.guard & pattern.matches_except_source(send.data.envelope()) & !*is_taken;
                let is_head = may_be_head & is_pending;
                may_be_head &= !is_pending;
                let takes = is_head & selects_sender;
                *is_taken |= events.steps[receive.step].guard & takes;
                if !takes.is_false() {
                    self.encode_match(receive, id, takes);
                    alternatives.push(takes);
                }
            }
        }
        let enabled = self.literals.steps[receive.step].enabled;
        self.constraints.add_axioms(AxiomSection::Matching, [enabled.implies(Cond::any(alternatives))]);
    }

    /// Whether the send cannot be executed before the receive, which therefore cannot take its message.
    fn must_follow(&self, send: StepId, receive: StepId) -> bool {
        send == receive || (send > receive && self.context.happens_before(receive, send))
    }

    /// The consequences of `takes(receive, id)`.
    fn encode_match(&mut self, receive: &SymbolicReceive, id: SendId, takes: Cond) {
        let StepLiterals { enabled, executed, .. } = self.literals.steps[receive.step];
        let send = &self.context.events.sends[id];
        let message = &send.data.message;
        let is_matched = enabled & takes;
        let transfers_payload = if message.ty.is_compatible_with(receive.ty) {
            receive.type_matches & receive.payload.equals(&message.payload)
        } else {
            !receive.type_matches
        };
        let axiom = is_matched.implies(self.literals.is_sent(id) & transfers_payload);
        self.constraints.add_axioms(AxiomSection::Matching, [axiom]);
        let crosses_segments = is_matched & !message.segment.equals(receive.segment);
        self.constraints.add_violation(ViolationKind::CollectiveMessage, crosses_segments);
        self.edges.push(OrderEdge { condition: is_matched, earlier: send.step, later: receive.step });
        self.receives[id].push(ConditionalStep { condition: executed & takes, step: receive.step });
    }
}

/// For each process, whether it is the first whose selector holds. The last process needs no selector.
fn encode_sender_selection(selectors: &[Cond]) -> Vec<Cond> {
    let mut is_selected = Vec::with_capacity(selectors.len() + 1);
    let mut none_selected = Cond::TRUE;
    for &selector in selectors {
        is_selected.push(none_selected & selector);
        none_selected &= !selector;
    }
    is_selected.push(none_selected);
    is_selected
}

/// The conditions on a process that is at one of its symbolic `receives` at the end of the prefix.
fn encode_blocked_receives(
    context: &EncodingContext,
    literals: &ExecutionLiterals,
    matching: &Matching,
    receives: &[&SymbolicReceive],
    sends: &[SendId],
    constraints: &mut Constraints,
) {
    let events = context.events;
    // For each sender, whether a message that `wildcard` matches is in its channel at the end of the prefix.
    let encode_channels = |wildcard: &ReceivePattern| {
        let mut has_message = vec![Cond::FALSE; events.process_count()];
        for &id in sends {
            let envelope = events.sends[id].data.envelope();
            has_message[envelope.source] |= wildcard.matches(envelope) & literals.is_sent(id) & !matching.consumed[id];
        }
        has_message
    };
    let mut channels_by_pattern = FxHashMap::default();
    for receive in receives {
        let pattern = receive.pattern;
        let wildcard = ReceivePattern { source: None, ..pattern };
        let has_message: &[Cond] = channels_by_pattern.entry(wildcard).or_insert_with_key(encode_channels);
        let senders = pattern.feasible_sources(events.process_count());
        let is_available = Cond::any(senders.map(|sender| pattern.accepts_source(sender) & has_message[sender]));
        let StepLiterals { reached, enabled, .. } = literals.steps[receive.step];
        constraints.quiescence.push((reached & is_available).implies(enabled));
        if pattern.is_wildcard() && context.harness.checks_wildcard_interference() {
            // After its return, a process may send any message, which heads its channel if that is empty.
            let peers = literals.terminated.iter().zip(has_message);
            let may_interfere = Cond::any(peers.map(|(&terminated, &has_message)| terminated & !has_message));
            constraints.add_violation(ViolationKind::CollectiveMessage, reached & !enabled & may_interfere);
        }
    }
}
