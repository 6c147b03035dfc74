//! The violations of collective calls: mismatched events, `waitsfor` clauses, and messages that cross segments.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::clocks::OrderEdge;
use super::collective_clauses::{CollectiveBoundary, StubSnapshots, encode_collective_clauses};
use super::constraints::Constraints;
use super::context::EncodingContext;
use super::literals::{ExecutionLiterals, StepLiterals};
use super::matching::Matching;
use super::segments::{EventsByProcess, SegmentIndex, any_ends_segment};
use crate::base::index::ProcessId;
use crate::base::verdict::Kind as ViolationKind;
use crate::engine::bmc::events::{CollectiveId, EventGraph, SendId};
use crate::ir::FunctionId;
use crate::smt::term::Cond;

/// What must be equal among the events that end the same segment of different processes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct EventKind {
    function: FunctionId,
    is_exit: bool,
}

/// Returns the snapshots that the exits of stubbed calls assume their postconditions of.
pub fn encode_collectives(
    context: &EncodingContext,
    literals: &ExecutionLiterals,
    matching: &Matching,
    segments: &SegmentIndex,
    constraints: &mut Constraints,
) -> StubSnapshots {
    let mut stub_snapshots = StubSnapshots::default();
    for segment in 0..segments.segment_count() {
        let by_process = segments.events_ending(segment);
        let by_kind = group_by_kind(context.events, by_process);
        encode_mismatch(literals, segment, by_process, &by_kind, constraints);
        for (kind, events) in &by_kind {
            if context.harness.program.functions[kind.function].has_remote_clauses() {
                let boundary = CollectiveBoundary { segment, events };
                encode_collective_clauses(context, literals, segments, boundary, &mut stub_snapshots, constraints);
            }
        }
    }
    encode_waitsfor_clauses(context, literals, segments, constraints);
    if segments.segment_count() > 0 {
        encode_segment_mismatches(literals, matching, segments, constraints);
    }
    stub_snapshots
}

fn group_by_kind(events: &EventGraph, by_process: &EventsByProcess) -> BTreeMap<EventKind, EventsByProcess> {
    let mut by_kind: BTreeMap<EventKind, EventsByProcess> = BTreeMap::new();
    for (pid, ids) in ProcessId::enumerate(by_process) {
        for &id in ids {
            let event = &events.collective_events[id].data;
            let kind = EventKind { function: event.function, is_exit: event.is_exit };
            by_kind.entry(kind).or_insert_with(|| vec![Vec::new(); by_process.len()])[pid].push(id);
        }
    }
    by_kind
}

/// Two processes end `segment` with events of different kinds, or one ends it and another terminates in it.
fn encode_mismatch(
    literals: &ExecutionLiterals,
    segment: usize,
    by_process: &EventsByProcess,
    by_kind: &BTreeMap<EventKind, EventsByProcess>,
    constraints: &mut Constraints,
) {
    let is_unconditional = |&id: &CollectiveId| {
        let event = &literals.events.collective_events[id];
        literals.events.path_condition(event).is_true() && event.data.segment.is_constant()
    };
    let may_skip =
        ProcessId::all(by_process.len()).filter(|&pid| !by_process[pid].iter().any(is_unconditional)).collect_vec();
    if may_skip.is_empty() && by_kind.len() == 1 {
        return;
    }
    let kind_occurs =
        by_kind.values().map(|events| any_ends_segment(literals, &events.concat(), segment)).collect_vec();
    let terminates_in_segment =
        |pid: ProcessId| literals.terminated[pid] & !any_ends_segment(literals, &by_process[pid], segment);
    let any_skips = Cond::any(may_skip.into_iter().map(terminates_in_segment));
    let kinds_differ = Cond::any(kind_occurs.iter().array_combinations().map(|[&left, &right]| left & right));
    constraints.add_violation(ViolationKind::CollectiveMismatch, kinds_differ | (Cond::any(kind_occurs) & any_skips));
}

/// A process exits a call before a peer in its `waitsfor` set has entered the call.
fn encode_waitsfor_clauses(
    context: &EncodingContext,
    literals: &ExecutionLiterals,
    segments: &SegmentIndex,
    constraints: &mut Constraints,
) {
    for exit in &context.events.collective_events {
        for peer in &exit.data.awaited {
            if !segments.must_have_entered(context, peer.pid, exit) {
                let has_entered = segments.has_left(literals, peer.pid, exit.data.entry_segment);
                let violation = literals.steps[exit.step].executed & exit.condition & peer.condition & !has_entered;
                constraints.add_violation(ViolationKind::Waitsfor, violation);
            }
        }
    }
}

/// A message is received in another segment than it was sent in, or is in flight when its receiver leaves that segment.
/// The message pass covers the first case for symbolic receives.
fn encode_segment_mismatches(
    literals: &ExecutionLiterals,
    matching: &Matching,
    segments: &SegmentIndex,
    constraints: &mut Constraints,
) {
    let events = literals.events;
    for (id, send) in SendId::enumerate(&events.sends) {
        if let Some(receive) = send.data.matched_receive {
            let violation = literals.steps[receive.step].enabled & receive.crosses_segments;
            constraints.add_violation(ViolationKind::CollectiveMessage, violation);
            // The receiver can leave this segment only after the receive.
            if receive.crosses_segments.is_false() && !events.may_stop_after_collective[events.process_of(receive.step)]
            {
                continue;
            }
        }
        let message = &send.data.message;
        let receivers = message.envelope.feasible_destinations(events.process_count());
        let receiver_has_left = Cond::any(receivers.map(|receiver| {
            message.envelope.is_addressed_to(receiver) & segments.has_left(literals, receiver, message.segment)
        }));
        let violation = literals.is_sent(id) & !matching.consumed[id] & receiver_has_left;
        constraints.add_violation(ViolationKind::CollectiveMessage, violation);
    }
}

/// A send in an `atomic` block that is undone leaves no message. It crosses segments only if it follows the event that
/// takes its receiver out of the sender's segment, so that order is part of the violation.
pub fn encode_undone_sends(
    context: &EncodingContext,
    literals: &ExecutionLiterals,
    segments: &SegmentIndex,
    edges: &mut Vec<OrderEdge>,
    constraints: &mut Constraints,
) {
    if segments.segment_count() == 0 {
        return;
    }
    let events = context.events;
    for send in &events.sends {
        let StepLiterals { enabled, executed, .. } = literals.steps[send.step];
        let is_undone = enabled & !executed & send.condition;
        if events.steps[send.step].halt_condition.is_false() || is_undone.is_false() {
            continue;
        }
        let message = &send.data.message;
        let is_late = is_undone & context.fresh_bool(send.step, "sent-late");
        for receiver in message.envelope.feasible_destinations(events.process_count()) {
            for leaving in segments.find_leaving_steps(literals, receiver, message.segment) {
                let violation = is_late & message.envelope.is_addressed_to(receiver) & leaving.condition;
                edges.push(OrderEdge { condition: violation, earlier: leaving.step, later: send.step });
                constraints.add_violation(ViolationKind::CollectiveMessage, violation);
            }
        }
    }
}
