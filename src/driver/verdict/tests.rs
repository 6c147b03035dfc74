//! Tests of status derivation and result combination.

use std::path::Path;

use itertools::Itertools;

use super::*;
use crate::frontend::minimp::{lower, syntax};
use crate::ir::Buffer;
use crate::machine::Witness;
use crate::semantics::BoundSite;
use crate::smt::term::Term;

const SKIPPED: JobStatus = JobStatus::Skipped { failed_assumption: None };
const VACUOUS: JobStatus = JobStatus::Vacuous { failed_assumption: None };
const BOUNDED: JobStatus = JobStatus::Bounded { exceeded_bounds: Vec::new(), abort_reason: None };
const TIMEOUT: JobStatus = JobStatus::Unknown(AbortReason::Timeout(std::time::Duration::ZERO));

fn violation() -> JobStatus {
    JobStatus::Violation(Box::default())
}

fn build_harness(function: Option<&str>) -> Arc<Harness> {
    let text = "int x = 0; reachable is_set: x@0 == 1; void f() {} int main() { f(); }";
    let parsed = syntax::load_program(Path::new("test.mmp"), Some(text));
    assert!(parsed.errors.is_empty(), "{:?}", parsed.errors);
    let lowered = lower::lower_program(&parsed, &[], Buffer::Unbounded);
    assert!(lowered.errors.is_empty(), "{:?}", lowered.errors);
    Arc::new(crate::frontend::build_harnesses(&lowered.program, function).unwrap().remove(0))
}

fn build_result(harness: &Arc<Harness>, process_count: usize, status: JobStatus) -> JobResult {
    JobResult::new(harness, process_count, Engine::Smt, status)
}

/// Combines `statuses` as the results of `harness` with 1, 2, ... processes.
fn combine_statuses(harness: &Arc<Harness>, statuses: &[JobStatus]) -> CombinedResults {
    let results = (1..).zip(statuses).map(|(count, status)| build_result(harness, count, status.clone()));
    combine_results(&[harness.program.entry.function], results.collect())
}

fn build_complete_summary() -> CoverageSummary {
    let goals = vec![Some(Witness::default())];
    CoverageSummary { inputs_satisfiable: true, is_nonvacuous: true, goals, ..CoverageSummary::default() }
}

fn build_bounded_summary(kind: BoundKind) -> CoverageSummary {
    let site = BoundSite { span: Span { file: 0, start: 0, end: 0 }, kind };
    let exceeded_bounds = vec![BoundExceeded { site, bound: 4, required: Term::ZERO }];
    CoverageSummary { exceeded_bounds, ..build_complete_summary() }
}

fn derive_verdict(summary: CoverageSummary) -> Option<Verdict> {
    let harness = build_harness(None);
    let instance = Instance { harness: &harness, process_count: 1, bound: None, is_safety_only: false };
    derive_status(instance, &summary, None).verdict()
}

#[test]
fn violation_overrides_every_other_status() {
    let harness = build_harness(None);
    for other in [JobStatus::Verified, SKIPPED, VACUOUS, BOUNDED, TIMEOUT] {
        assert_eq!(combine_statuses(&harness, &[other.clone(), violation()]).verdict, Verdict::Violation);
        assert_eq!(combine_statuses(&harness, &[violation(), other]).verdict, Verdict::Violation);
    }
}

#[test]
fn verdict_is_the_worst_in_any_order() {
    let harness = build_harness(None);
    let best_to_worst = [JobStatus::Verified, VACUOUS, BOUNDED, TIMEOUT];
    for (index, worst) in best_to_worst.iter().enumerate() {
        for statuses in best_to_worst[..=index].iter().cloned().permutations(index + 1) {
            assert_eq!(Some(combine_statuses(&harness, &statuses).verdict), worst.verdict(), "{statuses:?}");
        }
    }
}

#[test]
fn skipped_counts_are_ignored_unless_all_are_skipped() {
    let harness = build_harness(None);
    assert_eq!(combine_statuses(&harness, &[SKIPPED, JobStatus::Verified]).verdict, Verdict::Verified);
    assert_eq!(combine_statuses(&harness, &[SKIPPED, SKIPPED]).verdict, Verdict::Vacuous);
    assert_eq!(combine_statuses(&harness, &[]).verdict, Verdict::Vacuous);
}

#[test]
fn verified_function_does_not_hide_a_skipped_one() {
    let harnesses = [build_harness(None), build_harness(Some("f"))];
    let functions = harnesses.iter().map(|harness| harness.program.entry.function).collect_vec();
    let results = vec![build_result(&harnesses[0], 1, JobStatus::Verified), build_result(&harnesses[1], 1, SKIPPED)];
    assert_eq!(combine_results(&functions, results).verdict, Verdict::Vacuous);
}

#[test]
fn results_end_at_the_first_violation() {
    let combined = combine_statuses(&build_harness(None), &[JobStatus::Verified, violation(), TIMEOUT, violation()]);
    assert_eq!(combined.results.iter().map(|result| result.process_count).collect_vec(), [1, 2]);
}

#[test]
fn jobs_with_the_same_key_merge_into_the_worst() {
    let harness = build_harness(None);
    let mut results = [JobStatus::Verified, TIMEOUT, BOUNDED].map(|status| build_result(&harness, 1, status));
    for result in &mut results {
        result.stats.counts.insert("states", 1);
    }
    let combined = combine_results(&[harness.program.entry.function], results.into());
    assert_eq!(combined.verdict, Verdict::Unknown);
    assert_eq!(combined.results.len(), 1);
    assert_eq!(combined.results[0].stats.counts["states"], 3);
}

#[test]
fn partly_checked_function_is_not_listed_as_verified() {
    let main = build_harness(None);
    let callee = build_harness(Some("f"));
    let results = vec![
        build_result(&callee, 1, JobStatus::Verified),
        build_result(&main, 1, violation()),
        build_result(&callee, 1, TIMEOUT),
    ];
    let combined = combine_results(&[callee.program.entry.function, main.program.entry.function], results);
    assert_eq!(combined.results.iter().map(JobResult::verdict).collect_vec(), [Some(Verdict::Violation)]);
}

#[test]
fn complete_summary_determines_the_status() {
    let complete = build_complete_summary;
    assert_eq!(derive_verdict(complete()), Some(Verdict::Verified));
    assert_eq!(derive_verdict(CoverageSummary { inputs_satisfiable: false, ..complete() }), None);
    assert_eq!(derive_verdict(CoverageSummary { is_nonvacuous: false, ..complete() }), Some(Verdict::Vacuous));
    assert_eq!(derive_verdict(CoverageSummary { goals: vec![None], ..complete() }), Some(Verdict::Violation));
}

#[test]
fn exceeded_bound_rules_out_claims_about_all_executions() {
    let bounded = || build_bounded_summary(BoundKind::SymbolicLoop);
    assert_eq!(derive_verdict(bounded()), Some(Verdict::Bounded));
    assert_eq!(derive_verdict(CoverageSummary { is_nonvacuous: false, ..bounded() }), Some(Verdict::Bounded));
    assert_eq!(derive_verdict(CoverageSummary { goals: vec![None], ..bounded() }), Some(Verdict::Bounded));
}

#[test]
fn timeout_in_a_concrete_loop_is_not_a_bounded_result() {
    let timeout = Some(&AbortReason::Timeout(std::time::Duration::ZERO));
    assert!(!is_reportable_partial_result(&build_bounded_summary(BoundKind::ConcreteLoop), timeout));
    assert!(is_reportable_partial_result(&build_bounded_summary(BoundKind::ConcreteLoop), None));
    assert!(is_reportable_partial_result(&build_bounded_summary(BoundKind::SymbolicLoop), timeout));
}

#[test]
fn proof_never_overrides_a_violation_vacuity_or_an_internal_error() {
    let proof = JobStatus::Induction(Box::default());
    for search_status in [violation(), VACUOUS, JobStatus::Unknown(AbortReason::InternalError("a bug".into()))] {
        assert_eq!(select_proof_source(&search_status, &proof), ProofSource::Search);
    }
}

#[test]
fn only_an_exhaustive_search_replaces_a_failed_induction() {
    assert_eq!(select_proof_source(&JobStatus::Verified, &TIMEOUT), ProofSource::ExhaustiveSearch);
    assert_eq!(select_proof_source(&BOUNDED, &TIMEOUT), ProofSource::Induction);
}

#[test]
fn proof_without_an_exhaustive_search_needs_a_vacuity_check() {
    let proof = JobStatus::Induction(Box::default());
    assert_eq!(select_proof_source(&BOUNDED, &proof), ProofSource::PossiblyVacuousInduction);
    assert_eq!(select_proof_source(&JobStatus::Verified, &proof), ProofSource::Induction);
}
