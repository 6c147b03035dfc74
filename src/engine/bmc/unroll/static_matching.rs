//! Resolves the dependency of a step where it is the same in every schedule.

use smallvec::SmallVec;

use super::executor::Executor;
use crate::base::index::ProcessId;
use crate::engine::ReductionMark;
use crate::engine::bmc::events::{
    ConditionalSend, ConditionalStep, Dependency, GuardedMatch, MatchedReceive, unconditional_match,
};
use crate::engine::bmc::mailboxes::read_message;
use crate::semantics::communication::{PendingSend, ReceivePattern, SendCompletion, process_term, send_completion};
use crate::semantics::{AwaitedPeer, EnablingCondition};
use crate::smt::term::Cond;

/// The steps that make `condition` true for the next step of `pid`, or `None` if they are not known yet.
/// If the result is not `None`, the caller must execute that step next.
pub fn resolve_dependency(
    executor: &mut Executor,
    pid: ProcessId,
    condition: &EnablingCondition,
    guard: Cond,
) -> Option<Dependency> {
    match condition {
        EnablingCondition::Always => Some(Dependency::none()),
        EnablingCondition::MessageAvailable(pattern) if pattern.is_wildcard() => resolve_wildcard(executor, *pattern),
        EnablingCondition::MessageAvailable(pattern) => resolve_named_receive(executor, *pattern, guard),
        EnablingCondition::BufferSpace(pending) => resolve_buffer_space(executor, pending, guard),
        EnablingCondition::PeersEntered(peers) => resolve_peer_entries(executor, pid, peers),
    }
}

fn resolve_wildcard(executor: &mut Executor, pattern: ReceivePattern) -> Option<Dependency> {
    let environment = &mut executor.environment;
    let matched = environment.wildcards.pop_planned_match(pattern.receiver)?;
    let sender = environment.events.sender_of(&matched);
    environment.record_wildcard_sender(process_term(sender));
    environment.wildcards.extend_assumption(pattern.receiver, environment.events.next_step_id());
    Some(deliver_message(executor, pattern, sender, &matched))
}

fn resolve_named_receive(executor: &mut Executor, pattern: ReceivePattern, guard: Cond) -> Option<Dependency> {
    let sender = pattern.constant_source()?;
    let environment = &executor.environment;
    let send = environment.mailboxes.find_static_match(&environment.events, pattern, sender, guard)?;
    executor.record_reduction(ReductionMark::StaticMatch);
    Some(deliver_message(executor, pattern, sender, &unconditional_match(send)))
}

fn resolve_buffer_space(executor: &Executor, pending: &[PendingSend], guard: Cond) -> Option<Dependency> {
    let events = &executor.environment.events;
    let buffer = executor.harness.program.buffer;
    let mut receives = SmallVec::new();
    for releasing in executor.environment.mailboxes.find_releasing_messages(events, buffer, pending, guard) {
        let receive = events.sends[releasing.send].data.matched_receive?;
        receives.push(ConditionalStep { condition: releasing.condition, step: receive.step });
    }
    Some(Dependency::Resolved(receives))
}

fn resolve_peer_entries(executor: &mut Executor, pid: ProcessId, peers: &[AwaitedPeer]) -> Option<Dependency> {
    let entry_segment = executor.processes[pid].stub_entry_segment(executor.harness);
    let mut entries = SmallVec::new();
    for peer in peers {
        let step = executor.environment.collectives.find_leaving_step(peer.pid, entry_segment)?;
        entries.push(ConditionalStep { condition: peer.condition, step });
    }
    Some(Dependency::Resolved(entries))
}

/// Matches the receive with `pattern`, which must be executed next, with the `matched` sends of `sender`.
pub fn deliver_message(
    executor: &mut Executor,
    pattern: ReceivePattern,
    sender: ProcessId,
    matched: &GuardedMatch,
) -> Dependency {
    let receive = executor.processes[pattern.receiver].waiting_receive(executor.harness, pattern);
    let environment = &mut executor.environment;
    let step = environment.events.next_step_id();
    environment.set_next_message(read_message(&environment.events, sender, matched, receive.ty));
    let mut send_steps = SmallVec::new();
    for &ConditionalSend { condition, send: id } in matched {
        let send = &mut environment.events.sends[id];
        debug_assert!(send.data.matched_receive.is_none(), "send {id} is matched twice");
        let crosses_segments = condition & !send.data.message.segment.equals(receive.process.segment);
        send.data.matched_receive = Some(MatchedReceive { step, crosses_segments });
        send_steps.push(ConditionalStep { condition, step: send.step });
        environment.mailboxes.remove_matched_send(pattern.receiver, sender, id);
    }
    if send_completion(executor.harness.program.buffer) != SendCompletion::Eager {
        environment.ready.push(sender);
    }
    Dependency::Resolved(send_steps)
}
