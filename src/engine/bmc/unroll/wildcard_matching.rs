//! Unblocks processes at wildcard receives, by the wildcard reduction or by a heuristic schedule.

use itertools::Itertools;

use super::executor::Executor;
use super::process_state::ProcessState;
use crate::base::budget;
use crate::engine::bmc::matching_mode::SchedulingPolicy;
use crate::engine::bmc::reduction::{GuardedMatcher, ReleaseOrder, WildcardAnalysis};
use crate::semantics::communication::{ReceivePattern, SendCompletion, send_completion};

/// When all processes wait, plans matches for wildcards whose order cannot matter. Returns whether there is any.
pub fn reduce_wildcards(
    executor: &mut Executor,
    matcher: &mut GuardedMatcher,
    analysis: &mut WildcardAnalysis,
) -> bool {
    let wildcards = collect_blocked_wildcards(executor);
    let Executor { harness, processes, environment, reductions, .. } = executor;
    for &pattern in &wildcards {
        let pid = pattern.receiver;
        if environment.wildcards.needs_analysis(pid) {
            let receive = processes[pid].waiting_receive(harness, pattern);
            let candidate = analysis.find_candidate(environment.reduction_context(), matcher, &receive, reductions);
            environment.wildcards.cache_analysis(pid, candidate);
        }
    }
    let releases_senders = send_completion(harness.program.buffer) != SendCompletion::Eager;
    let release_order = if releases_senders && environment.reduction_context().is_order_observable() {
        ReleaseOrder::Observable
    } else {
        ReleaseOrder::Unobservable
    };
    let receivers = environment.wildcards.select_receivers(&wildcards);
    for &pid in &receivers {
        let environment = &mut executor.environment;
        let mark = environment.wildcards.apply_matching(pid, &environment.events, release_order);
        environment.ready.push(pid);
        executor.record_reduction(mark);
    }
    !receivers.is_empty()
}

/// When all processes wait, plans the match of one wildcard by `policy`. Returns whether there is one.
/// The result is a real schedule, but the others are lost, so it can only show a violation.
pub fn match_heuristically(executor: &mut Executor, policy: SchedulingPolicy) -> bool {
    let mut wildcards = collect_blocked_wildcards(executor);
    let environment = &mut executor.environment;
    let seed = policy as u64 ^ ((environment.events.steps.len() as u64) << 8);
    let mut random = fastrand::Rng::with_seed(seed);
    match policy {
        SchedulingPolicy::LowestSender => {}
        SchedulingPolicy::HighestSender | SchedulingPolicy::LatestMessage => wildcards.reverse(),
        SchedulingPolicy::Random => random.shuffle(&mut wildcards),
    }
    for pattern in wildcards {
        let pid = pattern.receiver;
        let guard = executor.processes[pid].next_guard(executor.harness);
        let senders = environment.mailboxes.candidate_senders(&environment.events, pattern);
        let oldest_sends = senders
            .filter_map(|sender| environment.mailboxes.find_static_match(&environment.events, pattern, sender, guard))
            .collect_vec();
        budget::consume_fuel(oldest_sends.len() as u64);
        let selected = match policy {
            SchedulingPolicy::LowestSender => oldest_sends.first(),
            SchedulingPolicy::HighestSender => oldest_sends.last(),
            SchedulingPolicy::LatestMessage => oldest_sends.iter().max(),
            SchedulingPolicy::Random => random.choice(&oldest_sends),
        };
        if let Some(&send) = selected {
            environment.wildcards.plan_heuristic_match(pid, send);
            environment.ready.push(pid);
            return true;
        }
    }
    false
}

/// The patterns of the wildcards at which processes with unmatched messages are blocked, by increasing receiver.
fn collect_blocked_wildcards(executor: &Executor) -> Vec<ReceivePattern> {
    budget::consume_fuel(executor.process_count() as u64 / 8);
    let mailboxes = &executor.environment.mailboxes;
    let patterns = executor.processes.iter().filter_map(ProcessState::blocked_pattern);
    patterns.filter(|pattern| pattern.is_wildcard() && mailboxes.has_incoming(pattern.receiver)).collect()
}
