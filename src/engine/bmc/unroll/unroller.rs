//! The main loop of unrolling, and its repetition until all speculative assumptions are validated.

use super::branch_matching::match_across_branches;
use super::case_split::{CaseSplit, CaseSplitter};
use super::config::UnrollConfig;
use super::executor::Executor;
use super::refinement::{RefinementState, RequiredAbstractions};
use super::static_matching::resolve_dependency;
use super::symbolic_matching::{check_receive_abstractions, defer_to_solver};
use super::wildcard_matching::{match_heuristically, reduce_wildcards};
use crate::base::index::ProcessId;
use crate::engine::ReductionCounts;
use crate::engine::bmc::events::EventGraph;
use crate::engine::bmc::matching_mode::MatchingMode;
use crate::engine::bmc::reduction::{GuardedMatcher, WildcardAnalysis};
use crate::semantics::EnablingCondition;
use crate::smt::solver::Solver;
use crate::smt::term::Term;

pub struct UnrollResult {
    pub events: EventGraph,
    pub reductions: ReductionCounts,
}

/// Unrolls repeatedly, until no abstraction is too small and no wildcard reduction is refuted by a race.
pub fn unroll(config: UnrollConfig, solver: &mut Solver) -> Result<UnrollResult, CaseSplit> {
    let mut refinement = RefinementState::default();
    let mut analysis = WildcardAnalysis::new(solver);
    loop {
        let Executor { environment, mut reductions, .. } = unroll_once(config, &refinement, &mut analysis)?;

        let mut requirements = RequiredAbstractions::default();
        check_receive_abstractions(&environment, &mut requirements);
        environment.shared_memory.check_abstractions(&mut requirements);
        let abstractions_hold = requirements.is_empty();
        refinement.refine(requirements);
        let is_race_free = analysis.validate_assumptions(config.harness, &environment.events, &environment.wildcards);

        if abstractions_hold && is_race_free {
            analysis.count_races(&mut reductions);
            return Ok(UnrollResult { events: environment.into_events(), reductions });
        }
        tracing::debug!(abstractions_hold, is_race_free, "repeating the unrolling");
    }
}

fn unroll_once<'a>(
    config: UnrollConfig<'a>,
    refinement: &RefinementState,
    analysis: &mut WildcardAnalysis,
) -> Result<Executor<'a>, CaseSplit> {
    let mut matcher = GuardedMatcher::default();
    let mut splitter = CaseSplitter::new(&config);
    let mut executor = Executor::new(config, refinement);
    loop {
        while let Some(pid) = executor.environment.ready.pop() {
            run_until_blocked(&mut executor, &mut splitter, pid)?;
        }
        let has_matched = match config.matching {
            MatchingMode::Symbolic => false,
            MatchingMode::Static => {
                reduce_wildcards(&mut executor, &mut matcher, analysis)
                    || match_across_branches(&mut executor, &mut matcher, analysis)
            }
            MatchingMode::Heuristic(policy) => {
                match_heuristically(&mut executor, policy)
                    || match_across_branches(&mut executor, &mut matcher, analysis)
            }
        };
        if !has_matched && !defer_to_solver(&mut executor, refinement) {
            return Ok(executor);
        }
    }
}

/// Executes steps of `pid` until it has none left, or one has a dependency that cannot be resolved yet.
fn run_until_blocked(executor: &mut Executor, splitter: &mut CaseSplitter, pid: ProcessId) -> Result<(), CaseSplit> {
    while let Some(condition) = executor.take_enabling_condition(pid) {
        let guard = executor.processes[pid].next_guard(executor.harness);
        if let EnablingCondition::MessageAvailable(pattern) = condition {
            splitter.check_operands(&[pattern.source.unwrap_or(Term::ZERO), pattern.tag], guard)?;
        }
        let Some(dependency) = resolve_dependency(executor, pid, &condition, guard) else {
            executor.processes[pid].blocked_on = Some(condition);
            break;
        };
        let earlier_send_count = executor.environment.events.sends.len();
        executor.execute_next_step(pid, dependency);
        for send in &executor.environment.events.sends[earlier_send_count..] {
            let envelope = send.data.envelope();
            splitter.check_operands(&[envelope.destination, envelope.tag], send.data.guard)?;
        }
    }
    Ok(())
}
