//! Checks every engine and reduction against the reference explorer, on seeded random programs.
//!
//! `MINIMP_PROGRAMS` sets how many programs each test compares, and `MINIMP_SEED` the first seed.

use std::collections::BTreeMap;
use std::time::Duration;

use self::CoveragePoint::{Reduction, Reference, Reported, Violation};
use super::generator::{ProgramKind, TestCase, generate_test_case};
use super::reference::{ReferenceResult, explore_program};
use crate::base::budget::{self, AbortReason, Deadline};
use crate::base::verdict::{Kind as ViolationKind, Verdict};
use crate::driver::{self, Engine, JobStatus, Options, Program, Report, RunResult};
use crate::engine::ReductionMark;
use crate::report::{SavedTrace, render_plain_text};

const DEFAULT_PROGRAM_COUNT: u64 = 120;
/// A test generates programs up to this count while a required coverage point is missing.
const MAX_PROGRAM_COUNT_FOR_COVERAGE: u64 = 10 * DEFAULT_PROGRAM_COUNT;
/// A program with more states is skipped.
const MAX_REFERENCE_STATES: usize = 6_000;
const CHECK_TIMEOUT: Duration = Duration::from_secs(4);
/// Low enough that the generated programs exercise both encodings of a spec's monitor.
const MAX_MONITOR_CUTS: usize = 12;
const MAX_PRINTED_DISAGREEMENTS: usize = 5;

/// A way to check a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Configuration {
    Smt,
    Unreduced,
    Explicit,
    Modular,
    Induction,
}

impl Configuration {
    fn list_applicable(kind: ProgramKind, process_count: usize) -> &'static [Configuration] {
        use Configuration::{Explicit, Induction, Modular, Smt, Unreduced};
        match kind {
            ProgramKind::Invariants => &[Induction],
            // With more processes these programs have too many variables for induction to be fast.
            ProgramKind::Arrays if process_count == 1 => &[Smt, Unreduced, Explicit, Induction],
            ProgramKind::Stubs => &[Modular],
            ProgramKind::Contracts => &[Smt, Unreduced, Explicit, Modular],
            _ => &[Smt, Unreduced, Explicit],
        }
    }

    fn check_program(self, test_case: &TestCase) -> Report {
        let options = Options {
            engine: if self == Configuration::Explicit { Engine::Explicit } else { Engine::Smt },
            reduce: self != Configuration::Unreduced,
            modular: self == Configuration::Modular,
            ..test_case.options.clone()
        };
        let program = parse_program(&test_case.source, &options);
        if self == Configuration::Induction { driver::prove_by_induction(&program) } else { program.check() }
    }

    /// Whether `report` is a correct result of this configuration, given the `expected` result.
    fn is_consistent(self, report: &Report, expected: &ReferenceResult) -> bool {
        if report.internal_error().is_some() {
            return false;
        }
        let verdict = report.verdict();
        let expected_kinds = &expected.violation_kinds;
        match self {
            // These are incomplete, since an invariant or a contract may be too weak. Only `Verified` can be wrong.
            Configuration::Induction => {
                verdict != Verdict::Verified || !expected_kinds.iter().any(|kind| kind.is_provable())
            }
            Configuration::Modular => verdict != Verdict::Verified || expected_kinds.is_empty(),
            // The only generated inputs that it cannot enumerate are arrays that may exceed their bound.
            Configuration::Explicit if verdict == Verdict::Rejected => {
                render_plain_text(report).contains("may exceed the explicit")
            }
            Configuration::Smt | Configuration::Unreduced | Configuration::Explicit => match report.kind() {
                Some(kind) => expected_kinds.contains(&kind),
                None if verdict == Verdict::Bounded && self != Configuration::Explicit => {
                    allows_bounded_verdict(expected, report.options.bound)
                }
                None => verdict == expected.verdict,
            },
        }
    }
}

/// Whether the SMT engine may report `Bounded` when it is run with `bound`.
fn allows_bounded_verdict(expected: &ReferenceResult, bound: Option<usize>) -> bool {
    if expected.has_infinite_execution {
        // No bound covers an infinite execution, so a violation may lie beyond it. But if nontermination is the only
        // violation and there is no `forever` loop, the engine must find it.
        let is_only_nontermination = expected.violation_kinds.iter().eq([&ViolationKind::Nontermination]);
        !is_only_nontermination || expected.has_progress_step
    } else if expected.has_progress_step && bound.is_none() {
        // Without a bound, a `forever` loop is unwound only until the fuel runs out.
        expected.verdict == Verdict::Violation
    } else {
        expected.verdict == Verdict::Bounded
    }
}

fn parse_program(source: &str, options: &Options) -> Program {
    let options =
        Options { threads: 1, max_monitor_cuts: MAX_MONITOR_CUTS, timeout: Some(CHECK_TIMEOUT), ..options.clone() };
    Program::parse("random.mmp", source, &options)
        .unwrap_or_else(|report| panic!("{}\n{source}", render_plain_text(&report)))
}

/// Whether the violation in `report`, if there is one, is reproduced from its saved trace alone.
fn is_trace_reproducible(source: &str, report: &Report) -> bool {
    let Some(trace) = SavedTrace::from_report(report).filter(|trace| !trace.is_unreachable_goal()) else {
        return true;
    };
    let trace = SavedTrace::from_json(&trace.to_json()).unwrap();
    let program = parse_program(source, &trace.to_options().unwrap());
    let RunResult::Report(replayed) = driver::replay(&program, &trace.entry, &trace.to_witness().unwrap()) else {
        return false;
    };
    replayed.kind() == report.kind() || matches!(replayed.abort_reason, Some(AbortReason::Timeout(_)))
}

/// Whether the check hit the timeout or the limit on monitor states, so that its verdict cannot be compared.
fn is_aborted(report: &Report) -> bool {
    report.results.iter().any(|result| match &result.status {
        JobStatus::Unknown(AbortReason::LimitExceeded(message)) => message.contains("a spec can be in more"),
        status => matches!(status, JobStatus::Unknown(AbortReason::Timeout(_))),
    })
}

/// An event that a test can require of some program, so that the test does not pass vacuously.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum CoveragePoint {
    /// A verdict of the reference explorer.
    Reference(Verdict),
    /// A violation that the reference explorer finds.
    Violation(ViolationKind),
    /// A verdict of one configuration.
    Reported(Configuration, Verdict),
    Aborted(Configuration),
    Reduction(ReductionMark),
}

#[derive(Default)]
struct Statistics {
    program_count: u64,
    /// How often each coverage point was hit, by its `Debug` form.
    hit_counts: BTreeMap<String, usize>,
    disagreements: Vec<String>,
}

impl Statistics {
    fn record_hit(&mut self, point: CoveragePoint) {
        *self.hit_counts.entry(format!("{point:?}")).or_default() += 1;
    }

    fn find_missing(&self, required: &[CoveragePoint]) -> Option<CoveragePoint> {
        required.iter().copied().find(|point| !self.hit_counts.contains_key(&format!("{point:?}")))
    }

    /// Compares every applicable configuration with the reference explorer, unless the program has too many states.
    fn compare_program(&mut self, kind: ProgramKind, seed: u64) {
        let test_case = generate_test_case(kind, seed);
        let TestCase { source, options } = &test_case;
        let program = parse_program(source, options);
        let process_count = *options.nprocs.as_ref().unwrap().start();
        let explore = || explore_program(&program.harnesses[0], process_count, options.bound, MAX_REFERENCE_STATES);
        let expected = match budget::run_with_budget(Deadline::default(), budget::UNLIMITED, explore).result {
            Ok(Some(expected)) => expected,
            Ok(None) => return,
            Err(reason) => panic!("seed {seed}: {reason}\n{source}"),
        };
        self.program_count += 1;
        self.record_hit(Reference(expected.verdict));
        for &violation_kind in &expected.violation_kinds {
            self.record_hit(Violation(violation_kind));
        }

        for &configuration in Configuration::list_applicable(kind, process_count) {
            let report = configuration.check_program(&test_case);
            self.record_report(configuration, &report);
            let is_consistent = is_aborted(&report) || configuration.is_consistent(&report, &expected);
            if !is_consistent || !is_trace_reproducible(source, &report) {
                let Options { bound, buffer, function, .. } = options;
                self.disagreements.push(format!(
                    "{kind:?} seed {seed}: {configuration:?}, -n {process_count}, bound {bound:?}, \
                     buffer {buffer:?}, function {function:?}\n{expected:?}\n{source}\n{}",
                    render_plain_text(&report)
                ));
            }
        }
    }

    fn record_report(&mut self, configuration: Configuration, report: &Report) {
        if is_aborted(report) {
            self.record_hit(CoveragePoint::Aborted(configuration));
        } else {
            self.record_hit(Reported(configuration, report.verdict()));
        }
        for &mark in report.results.iter().flat_map(|result| result.stats.reductions.keys()) {
            self.record_hit(Reduction(mark));
        }
    }
}

fn read_integer_variable(name: &str) -> Option<u64> {
    let value = std::env::var(name).ok()?;
    Some(value.parse().unwrap_or_else(|_| panic!("{name} must be a non-negative integer, but is `{value}`")))
}

/// Fails on any disagreement. Continues past the requested number of programs until every point in `required` is hit,
/// and fails if one never is. Coverage is not required of fewer programs than the default.
fn run_differential_test(kind: ProgramKind, required: &[CoveragePoint]) {
    let requested_count = read_integer_variable("MINIMP_PROGRAMS").unwrap_or(DEFAULT_PROGRAM_COUNT);
    let required = if requested_count >= DEFAULT_PROGRAM_COUNT { required } else { &[] };
    let mut seed = read_integer_variable("MINIMP_SEED").unwrap_or(0);
    let mut statistics = Statistics::default();
    while statistics.program_count < requested_count
        || (statistics.program_count < MAX_PROGRAM_COUNT_FOR_COVERAGE && statistics.find_missing(required).is_some())
    {
        statistics.compare_program(kind, seed);
        seed += 1;
    }

    let missing = statistics.find_missing(required);
    let Statistics { program_count, hit_counts, mut disagreements } = statistics;
    println!("{kind:?}: {program_count} programs, {} disagreements\n{hit_counts:?}", disagreements.len());
    disagreements.sort_by_key(String::len);
    disagreements.truncate(MAX_PRINTED_DISAGREEMENTS);
    assert!(disagreements.is_empty(), "the shortest disagreements:\n\n{}", disagreements.join("\n\n"));
    assert_eq!(missing, None, "a required coverage point was not hit in {program_count} programs");
}

#[test]
fn engines_agree_on_messages() {
    let required = [
        Reference(Verdict::Verified),
        Violation(ViolationKind::Assertion),
        Violation(ViolationKind::Deadlock),
        Violation(ViolationKind::Unreceived),
        Violation(ViolationKind::Uninitialized),
        Violation(ViolationKind::IndexOutOfBounds),
        Violation(ViolationKind::InvalidPeer),
        Reduction(ReductionMark::StaticMatch),
        Reduction(ReductionMark::GuardedMatch),
        Reduction(ReductionMark::CaseSplit),
        Reduction(ReductionMark::DecisionDiagramProof),
    ];
    run_differential_test(ProgramKind::Messages, &required);
}

#[test]
fn engines_agree_on_wildcard_loops() {
    let required = [
        Reference(Verdict::Verified),
        Violation(ViolationKind::Assertion),
        Reduction(ReductionMark::CommutingLoop),
        Reduction(ReductionMark::SingleSenderWildcard),
        Reduction(ReductionMark::RejectedForNonCommutativity),
        Reduction(ReductionMark::RejectedForRace),
        Reduction(ReductionMark::HeuristicScheduleHit),
    ];
    run_differential_test(ProgramKind::Wildcards, &required);
}

#[test]
fn engines_agree_on_contracts() {
    let required = [
        Reference(Verdict::Verified),
        Violation(ViolationKind::Precondition),
        Violation(ViolationKind::Postcondition),
        Violation(ViolationKind::Assigns),
        Violation(ViolationKind::Waitsfor),
        Violation(ViolationKind::CollectiveMismatch),
        Violation(ViolationKind::CollectiveMessage),
        Reported(Configuration::Modular, Verdict::Verified),
    ];
    run_differential_test(ProgramKind::Contracts, &required);
}

#[test]
fn engines_agree_on_buffering_and_function_harnesses() {
    let required =
        [Reference(Verdict::Verified), Violation(ViolationKind::Deadlock), Violation(ViolationKind::CollectiveMessage)];
    run_differential_test(ProgramKind::Functions, &required);
}

#[test]
fn modular_checks_verify_no_program_with_a_violation() {
    let required = [
        Reported(Configuration::Modular, Verdict::Verified),
        Violation(ViolationKind::Uninitialized),
        Violation(ViolationKind::Assertion),
        Violation(ViolationKind::Deadlock),
        Violation(ViolationKind::CollectiveMessage),
    ];
    run_differential_test(ProgramKind::Stubs, &required);
}

#[test]
fn engines_agree_on_atomic_blocks() {
    let required = [
        Reference(Verdict::Verified),
        Violation(ViolationKind::Deadlock),
        Violation(ViolationKind::Spec),
        Violation(ViolationKind::CollectiveMessage),
        Violation(ViolationKind::Assertion),
    ];
    run_differential_test(ProgramKind::Blocks, &required);
}

#[test]
fn engines_agree_on_shared_state() {
    let required = [
        Reference(Verdict::Verified),
        Reference(Verdict::Bounded),
        Violation(ViolationKind::Invariant),
        Violation(ViolationKind::Unreachable),
        Violation(ViolationKind::Deadlock),
        Violation(ViolationKind::Nontermination),
    ];
    run_differential_test(ProgramKind::Shared, &required);
}

#[test]
fn engines_agree_on_specs() {
    let required = [Reference(Verdict::Verified), Violation(ViolationKind::Spec)];
    run_differential_test(ProgramKind::Specs, &required);
}

#[test]
fn engines_agree_on_arrays_of_symbolic_length() {
    let required = [
        Reference(Verdict::Verified),
        Violation(ViolationKind::Assertion),
        Violation(ViolationKind::InvalidArgument),
        Violation(ViolationKind::ShapeMismatch),
        Reported(Configuration::Induction, Verdict::Verified),
    ];
    run_differential_test(ProgramKind::Arrays, &required);
}

#[test]
fn engines_agree_on_everything_mixed() {
    let required = [Reference(Verdict::Verified), Reference(Verdict::Violation)];
    run_differential_test(ProgramKind::Mixed, &required);
}

#[test]
fn induction_verifies_no_program_with_a_violation() {
    let required = [
        Violation(ViolationKind::Invariant),
        Reported(Configuration::Induction, Verdict::Verified),
        Reported(Configuration::Induction, Verdict::Unknown),
    ];
    run_differential_test(ProgramKind::Invariants, &required);
}
