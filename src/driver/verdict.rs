//! From engine results to the verdict: the status of each job, and the combination of all jobs' results.
//! Every function here is pure.

#[cfg(test)]
mod tests;

use std::sync::Arc;

use indexmap::IndexMap;
use indexmap::map::Entry;
use rustc_hash::FxHashSet;

use super::options::Engine;
use crate::base::budget::AbortReason;
use crate::base::source::Span;
use crate::base::verdict::{Kind as ViolationKind, Verdict, Violation};
use crate::engine::Stats;
use crate::engine::induction::Proof;
use crate::ir::{FunctionId, Harness, Instance};
use crate::machine::{CoverageSummary, Execution};
use crate::semantics::{BoundExceeded, BoundKind};

#[derive(Clone, Debug)]
pub enum JobStatus {
    Verified,
    /// No inputs satisfy the assumptions at this process count.
    Skipped {
        failed_assumption: Option<Span>,
    },
    /// In every execution, some process stops at a false `assume`.
    Vacuous {
        failed_assumption: Option<Span>,
    },
    /// No violation within the bounds, but some execution exceeds them.
    Bounded {
        exceeded_bounds: Vec<BoundExceeded>,
        /// Why the bounds were not increased. `None` if the user set them, or if the engine chose to stop.
        abort_reason: Option<AbortReason>,
    },
    Unknown(AbortReason),
    Violation(Box<Execution>),
    /// What an induction proved, or its counterexample.
    Induction(Box<Proof>),
}

impl JobStatus {
    /// `None` if the job is skipped.
    pub fn verdict(&self) -> Option<Verdict> {
        match self {
            JobStatus::Verified => Some(Verdict::Verified),
            JobStatus::Induction(proof) if proof.counterexample.is_none() => Some(Verdict::Verified),
            JobStatus::Skipped { .. } => None,
            JobStatus::Vacuous { .. } => Some(Verdict::Vacuous),
            JobStatus::Bounded { .. } => Some(Verdict::Bounded),
            JobStatus::Unknown(_) | JobStatus::Induction(_) => Some(Verdict::Unknown),
            JobStatus::Violation(_) => Some(Verdict::Violation),
        }
    }
}

/// A `reachable` goal, with an execution that reaches it.
#[derive(Clone)]
pub struct ReachedGoal {
    pub goal_index: usize,
    pub execution: Execution,
}

/// The result for one harness at one process count.
#[derive(Clone)]
pub struct JobResult {
    pub harness: Arc<Harness>,
    pub process_count: usize,
    pub engine: Engine,
    pub status: JobStatus,
    pub goals: Vec<ReachedGoal>,
    /// The assertions, clauses and behaviors that some execution may reach.
    pub reached: FxHashSet<Span>,
    pub stats: Stats,
}

impl JobResult {
    pub fn new(harness: &Arc<Harness>, process_count: usize, engine: Engine, status: JobStatus) -> JobResult {
        JobResult {
            harness: harness.clone(),
            process_count,
            engine,
            status,
            goals: Vec::new(),
            reached: FxHashSet::default(),
            stats: Stats::default(),
        }
    }

    /// `None` if the job is skipped.
    pub fn verdict(&self) -> Option<Verdict> {
        self.status.verdict()
    }

    /// The counterexample, if the status is a violation.
    pub fn execution(&self) -> Option<&Execution> {
        if let JobStatus::Violation(execution) = &self.status { Some(execution) } else { None }
    }

    fn key(&self) -> ResultKey {
        ResultKey { process_count: self.process_count, function: self.harness.program.entry.function }
    }
}

/// A report has at most one result for each key.
#[derive(PartialEq, Eq, Hash)]
struct ResultKey {
    process_count: usize,
    function: FunctionId,
}

/// The status of a job whose engine found no violation. `abort_reason` is why the bounds were not increased further.
pub fn derive_status(instance: Instance, summary: &CoverageSummary, abort_reason: Option<AbortReason>) -> JobStatus {
    let failed_assumption = summary.failed_assumption;
    if !summary.inputs_satisfiable {
        return JobStatus::Skipped { failed_assumption };
    }
    // Unreachability and vacuity are claims about all executions, so they require that no bound is exceeded.
    if !summary.exceeded_bounds.is_empty() {
        return JobStatus::Bounded { exceeded_bounds: summary.exceeded_bounds.clone(), abort_reason };
    }
    if let Some(goal_index) = summary.goals.iter().position(Option::is_none) {
        return JobStatus::Violation(Box::new(build_unreachable_goal_execution(instance, goal_index)));
    }
    if summary.is_nonvacuous { JobStatus::Verified } else { JobStatus::Vacuous { failed_assumption } }
}

/// An execution without steps: the violation is that no execution reaches the goal.
fn build_unreachable_goal_execution(instance: Instance, goal_index: usize) -> Execution {
    let goal = &instance.harness.program.goals[goal_index];
    let message = format!("no execution reaches the goal `{}`", goal.name);
    let violation = Violation::new(ViolationKind::Unreachable, goal.span, None, message);
    Execution { process_count: instance.process_count, violation: Some(violation), ..Execution::default() }
}

/// Whether a partial result is reported as `bounded` rather than `unknown`. If the engine was aborted and only
/// concrete loops and recursion exceed their bounds, the execution is merely long, and the bounds say nothing useful.
pub fn is_reportable_partial_result(summary: &CoverageSummary, abort_reason: Option<&AbortReason>) -> bool {
    let is_concrete =
        |exceeded: &BoundExceeded| matches!(exceeded.site.kind, BoundKind::ConcreteLoop | BoundKind::ConcreteRecursion);
    abort_reason.is_none() || !summary.exceeded_bounds.iter().all(is_concrete)
}

/// Which result `prove` reports for an instance on which both the search and the induction ran.
#[derive(Debug, PartialEq, Eq)]
pub enum ProofSource {
    /// The search found a violation, vacuity or an internal error, which no proof overrides.
    Search,
    /// The induction failed, but the search was exhaustive.
    ExhaustiveSearch,
    Induction,
    /// The induction succeeded, but no search has shown that the proof is not vacuous.
    PossiblyVacuousInduction,
}

pub fn select_proof_source(search_status: &JobStatus, induction_status: &JobStatus) -> ProofSource {
    match (search_status, induction_status.verdict()) {
        (
            JobStatus::Violation(_) | JobStatus::Vacuous { .. } | JobStatus::Unknown(AbortReason::InternalError(_)),
            _,
        ) => ProofSource::Search,
        (JobStatus::Bounded { .. } | JobStatus::Unknown(_), Some(Verdict::Verified)) => {
            ProofSource::PossiblyVacuousInduction
        }
        (JobStatus::Verified, Some(Verdict::Unknown)) => ProofSource::ExhaustiveSearch,
        _ => ProofSource::Induction,
    }
}

pub struct CombinedResults {
    pub verdict: Verdict,
    /// One for each process count and function, up to and including the first violation.
    pub results: Vec<JobResult>,
}

/// Derives the verdict from the `results` of all jobs on the `entry_functions`, which are in job order.
///
/// The verdict is the worst one of any function, in the order of [`Verdict`]. That of a function is the worst of its
/// results, or `vacuous` if all its process counts are skipped.
pub fn combine_results(entry_functions: &[FunctionId], results: Vec<JobResult>) -> CombinedResults {
    let results = merge_results(results);
    let get_function_verdict = |&function: &FunctionId| {
        let function_results = results.iter().filter(|result| result.key().function == function);
        function_results.filter_map(JobResult::verdict).max().unwrap_or(Verdict::Vacuous)
    };
    let verdict = entry_functions.iter().map(get_function_verdict).max().unwrap_or(Verdict::Vacuous);
    CombinedResults { verdict, results }
}

/// Keeps one result for each key, and none after the first violation.
///
/// Under `--modular` a function may have several jobs at one process count, and the worst result stands for all. If one
/// of those jobs is the first violation or follows it, the earlier ones are only part of the check, and are dropped.
fn merge_results(mut results: Vec<JobResult>) -> Vec<JobResult> {
    let violation_index = results.iter().position(|result| result.execution().is_some());
    let results_from_violation = results.split_off(violation_index.unwrap_or(results.len()));
    let incomplete_keys: FxHashSet<ResultKey> = results_from_violation.iter().map(JobResult::key).collect();

    let mut merged: IndexMap<ResultKey, JobResult> = IndexMap::new();
    for mut result in results {
        if incomplete_keys.contains(&result.key()) {
            continue;
        }
        match merged.entry(result.key()) {
            Entry::Vacant(entry) => {
                entry.insert(result);
            }
            Entry::Occupied(entry) => {
                let worst = entry.into_mut();
                if worst.verdict() < result.verdict() {
                    std::mem::swap(worst, &mut result);
                }
                worst.stats.merge(&result.stats);
            }
        }
    }
    merged.into_values().chain(results_from_violation.into_iter().take(1)).collect()
}
