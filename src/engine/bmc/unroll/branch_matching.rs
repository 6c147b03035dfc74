//! Unblocks processes whose receives and sends are on different branches, by guarded matching.

use super::executor::Executor;
use super::static_matching::deliver_message;
use crate::base::budget;
use crate::base::index::ProcessId;
use crate::engine::ReductionMark;
use crate::engine::bmc::events::Dependency;
use crate::engine::bmc::reduction::{GuardedMatcher, WildcardAnalysis};
use crate::semantics::communication::process_term;

/// When all processes wait, executes the receives that have a guarded match. If there is none, it advances the other
/// paths of the waiting processes, which may contain the missing sends. Returns whether any step was executed.
pub fn match_across_branches(
    executor: &mut Executor,
    matcher: &mut GuardedMatcher,
    analysis: &WildcardAnalysis,
) -> bool {
    let process_count = executor.process_count();
    budget::consume_fuel(process_count as u64);
    let mut has_advanced = false;
    for pid in ProcessId::all(process_count) {
        has_advanced |= try_guarded_receive(executor, matcher, analysis, pid);
    }
    if has_advanced {
        return true;
    }
    for pid in ProcessId::all(process_count) {
        has_advanced |= advance_other_paths(executor, pid);
    }
    has_advanced
}

/// Executes the receive at which `pid` is blocked, if it has a guarded match. A wildcard with one sender so far is
/// treated as a named receive, under an assumption that the race check validates.
fn try_guarded_receive(
    executor: &mut Executor,
    matcher: &mut GuardedMatcher,
    analysis: &WildcardAnalysis,
    pid: ProcessId,
) -> bool {
    let Some(pattern) = executor.processes[pid].blocked_pattern() else { return false };
    let receive = executor.processes[pid].waiting_receive(executor.harness, pattern);
    let environment = &mut executor.environment;
    let context = environment.reduction_context();
    let sender =
        if pattern.is_wildcard() { analysis.find_single_sender(context, &receive) } else { pattern.constant_source() };
    let Some(sender) = sender else { return false };
    let Some(matched) = matcher.find_match(context, pattern, sender, receive.guard) else { return false };
    if pattern.is_wildcard() {
        environment.wildcards.assume_single_sender(pattern, receive.pc(), sender, environment.events.next_step_id());
        environment.record_wildcard_sender(process_term(sender));
    }
    executor.record_reduction(ReductionMark::GuardedMatch);
    let dependency = deliver_message(executor, pattern, sender, &matched);
    executor.processes[pid].blocked_on = None;
    executor.execute_next_step(pid, dependency);
    executor.environment.ready.push(pid);
    true
}

/// The paths of a process are mutually exclusive, so they can be unrolled in any order.
fn advance_other_paths(executor: &mut Executor, pid: ProcessId) -> bool {
    if executor.processes[pid].blocked_on.is_none() {
        return false;
    }
    let mut has_advanced = false;
    while let Some(path) = executor.processes[pid].paths.pop_independent(executor.harness) {
        executor.execute_step(pid, path, Dependency::none());
        has_advanced = true;
    }
    has_advanced
}
