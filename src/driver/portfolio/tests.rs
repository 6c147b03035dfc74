//! Tests of the scheduler with fake engines.

use std::sync::Mutex;
use std::time::Duration;

use super::*;
use crate::base::source::Span;
use crate::machine::Witness;
use crate::semantics::{BoundExceeded, BoundKind, BoundSite};
use crate::smt::term::Term;

const SLICES: [u64; 3] =
    [FIRST_SLICE_FUEL, FIRST_SLICE_FUEL * SLICE_GROWTH, FIRST_SLICE_FUEL * SLICE_GROWTH * SLICE_GROWTH];

/// How a fake engine ends.
#[derive(Clone, Debug, PartialEq)]
enum Ending {
    Violation,
    Verified,
    Bounded(usize),
    Abort(AbortReason),
}

/// The fuel of each call of `run`.
#[derive(Clone, Default)]
struct FuelLog(Arc<Mutex<Vec<u64>>>);

impl FuelLog {
    fn to_vec(&self) -> Vec<u64> {
        self.0.lock().unwrap().clone()
    }
}

/// Is suspended in its first `slice_count - 1` slices, then ends with `ending`.
struct FakeEngine {
    slice_count: usize,
    ending: Ending,
    partial_bound: Option<usize>,
    /// The wall-clock time of each slice.
    delay: Duration,
    fuel_log: FuelLog,
}

impl FakeEngine {
    fn new(slice_count: usize, ending: Ending) -> FakeEngine {
        FakeEngine { slice_count, ending, partial_bound: None, delay: Duration::ZERO, fuel_log: FuelLog::default() }
    }

    fn never_finishing() -> FakeEngine {
        FakeEngine::new(usize::MAX, Ending::Verified)
    }

    fn with_log(self, fuel_log: &FuelLog) -> FakeEngine {
        FakeEngine { fuel_log: fuel_log.clone(), ..self }
    }

    /// A member that is scheduled like the explicit engine.
    fn into_explicit(self) -> Member<'static> {
        Member {
            kind: EngineKind::Explicit,
            engine: Box::new(self),
            priority: 2,
            runs_in_first_slice: true,
            prefers_long_slices: false,
            is_unbounded: true,
            timed_phase: None,
        }
    }

    /// A member that is scheduled like the SMT engine.
    fn into_smt(self) -> Member<'static> {
        Member {
            kind: EngineKind::Smt,
            priority: 1,
            runs_in_first_slice: false,
            prefers_long_slices: true,
            is_unbounded: false,
            ..self.into_explicit()
        }
    }
}

fn build_bounded_summary(bound: usize) -> CoverageSummary {
    let site = BoundSite { span: Span { file: 0, start: 0, end: 0 }, kind: BoundKind::SymbolicLoop };
    let exceeded_bounds = vec![BoundExceeded { site, bound, required: Term::ZERO }];
    CoverageSummary { exceeded_bounds, ..CoverageSummary::default() }
}

impl Engine for FakeEngine {
    fn run(&mut self, deadline: Deadline, fuel: u64) -> Result<EngineStatus, AbortReason> {
        self.fuel_log.0.lock().unwrap().push(fuel);
        std::thread::sleep(self.delay);
        if let Some(reason) = deadline.abort_reason() {
            return Err(reason);
        }
        if self.fuel_log.to_vec().len() < self.slice_count {
            return Ok(EngineStatus::Suspended);
        }
        Ok(EngineStatus::Finished(match &self.ending {
            Ending::Violation => EngineResult::Violation(Witness::default()),
            Ending::Verified => EngineResult::NoViolation(CoverageSummary::default()),
            Ending::Bounded(bound) => EngineResult::NoViolation(build_bounded_summary(*bound)),
            Ending::Abort(reason) => return Err(reason.clone()),
        }))
    }

    fn partial_result(&self) -> Option<CoverageSummary> {
        self.partial_bound.map(build_bounded_summary)
    }

    fn stats(&self) -> Stats {
        let mut stats = Stats::default();
        stats.counts.insert("slices", self.fuel_log.to_vec().len());
        stats
    }
}

struct FakeJob {
    portfolio: Portfolio<'static>,
    winner: Option<EngineKind>,
    ending: Option<Ending>,
}

impl FakeJob {
    fn new(members: impl IntoIterator<Item = Member<'static>>) -> FakeJob {
        let mut portfolio = Portfolio::new(None);
        for member in members {
            portfolio.add_member(member);
        }
        FakeJob { portfolio, winner: None, ending: None }
    }

    fn with_both_engines(explicit: FakeEngine, smt: FakeEngine) -> FakeJob {
        FakeJob::new([smt.into_smt(), explicit.into_explicit()])
    }

    fn run(self, limits: &ScheduleLimits) -> FakeJob {
        let mut jobs = [self];
        run_jobs(&mut jobs, limits);
        let [job] = jobs;
        job
    }

    #[track_caller]
    fn assert_decision(&self, expected_winner: EngineKind, expected_ending: Ending) {
        assert_eq!(self.winner, Some(expected_winner));
        assert_eq!(self.ending, Some(expected_ending));
    }
}

impl Schedulable for FakeJob {
    fn run_slice(&mut self, deadline: &Deadline, slice: TimeSlice) {
        let Some(decision) = self.portfolio.run_slice(deadline, slice) else { return };
        self.winner = Some(decision.engine);
        self.ending = Some(match decision.result {
            Ok(EngineResult::Violation(_)) => Ending::Violation,
            Ok(EngineResult::NoViolation(summary)) => get_bound(&summary).map_or(Ending::Verified, Ending::Bounded),
            Err(reason) => Ending::Abort(reason),
        });
    }

    fn is_done(&self) -> bool {
        self.portfolio.is_done()
    }

    fn has_violation(&self) -> bool {
        self.ending == Some(Ending::Violation)
    }
}

fn get_bound(summary: &CoverageSummary) -> Option<usize> {
    summary.exceeded_bounds.first().map(|exceeded| exceeded.bound)
}

fn no_limits() -> ScheduleLimits {
    ScheduleLimits { deadline: Deadline::default(), max_slice_fuel: UNLIMITED, refinement_fuel: UNLIMITED }
}

fn limit_exceeded() -> AbortReason {
    AbortReason::LimitExceeded("too many states".into())
}

#[test]
fn first_conclusive_result_wins() {
    let job = FakeJob::with_both_engines(FakeEngine::new(9, Ending::Verified), FakeEngine::new(2, Ending::Violation));
    let job = job.run(&no_limits());
    job.assert_decision(EngineKind::Smt, Ending::Violation);
    assert!(job.is_done());
    assert_eq!(job.portfolio.finish(&Deadline::default()).stats.counts["slices"], 3 + 2);
}

#[test]
fn slices_grow_geometrically_and_the_first_is_exclusive() {
    let explicit_log = FuelLog::default();
    let smt_log = FuelLog::default();
    let explicit = FakeEngine::never_finishing().with_log(&explicit_log);
    FakeJob::with_both_engines(explicit, FakeEngine::new(2, Ending::Verified).with_log(&smt_log)).run(&no_limits());
    assert_eq!(explicit_log.to_vec(), SLICES);
    assert_eq!(smt_log.to_vec(), SLICES[1..]);
}

#[test]
fn smt_engine_that_runs_first_gets_an_exclusive_slice() {
    let explicit_log = FuelLog::default();
    let smt_log = FuelLog::default();
    let explicit = FakeEngine::never_finishing().with_log(&explicit_log).into_explicit();
    let smt = FakeEngine::new(2, Ending::Verified).with_log(&smt_log).into_smt();
    FakeJob::new([Member { runs_in_first_slice: false, ..explicit }, Member { runs_in_first_slice: true, ..smt }])
        .run(&no_limits());
    assert_eq!(smt_log.to_vec(), [MIN_EXCLUSIVE_FUEL, SLICES[1]]);
    assert_eq!(explicit_log.to_vec(), [SLICES[1]]);
}

#[test]
fn only_the_last_job_gets_unlimited_fuel() {
    let fuel_log = FuelLog::default();
    let mut jobs = [
        FakeJob::new([FakeEngine::new(1, Ending::Verified).into_smt()]),
        FakeJob::new([FakeEngine::new(2, Ending::Verified).with_log(&fuel_log).into_smt()]),
    ];
    run_jobs(&mut jobs, &no_limits());
    assert_eq!(fuel_log.to_vec(), [MIN_EXCLUSIVE_FUEL, UNLIMITED]);
}

#[test]
fn aborted_engine_is_dropped_while_the_others_continue() {
    let explicit_log = FuelLog::default();
    let explicit = FakeEngine::new(2, Ending::Abort(limit_exceeded())).with_log(&explicit_log);
    let job = FakeJob::with_both_engines(explicit, FakeEngine::new(3, Ending::Verified)).run(&no_limits());
    job.assert_decision(EngineKind::Smt, Ending::Verified);
    assert_eq!(explicit_log.to_vec(), SLICES[..2]);
}

#[test]
fn internal_error_ends_the_job() {
    let internal_error = Ending::Abort(AbortReason::InternalError("a bug".into()));
    let job = FakeJob::with_both_engines(FakeEngine::never_finishing(), FakeEngine::new(1, internal_error.clone()));
    job.run(&no_limits()).assert_decision(EngineKind::Smt, internal_error);
}

#[test]
fn bounded_result_waits_for_an_unbounded_engine() {
    let job = FakeJob::with_both_engines(FakeEngine::new(5, Ending::Verified), FakeEngine::new(1, Ending::Bounded(8)));
    job.run(&no_limits()).assert_decision(EngineKind::Explicit, Ending::Verified);
}

#[test]
fn result_at_the_user_bound_is_conclusive() {
    let mut job = FakeJob::with_both_engines(FakeEngine::never_finishing(), FakeEngine::new(1, Ending::Bounded(8)));
    job.portfolio.user_bound = Some(8);
    job.run(&no_limits()).assert_decision(EngineKind::Smt, Ending::Bounded(8));
}

#[test]
fn bounded_result_survives_the_abort_of_the_other_engine() {
    let explicit = FakeEngine::new(4, Ending::Abort(limit_exceeded()));
    let job = FakeJob::with_both_engines(explicit, FakeEngine::new(1, Ending::Bounded(8))).run(&no_limits());
    let summary = job.portfolio.finish(&Deadline::default());
    assert_eq!(summary.partial_result.as_ref().and_then(get_bound), Some(8));
    assert_eq!(summary.abort_reason, Some(limit_exceeded()));
}

#[test]
fn bounded_result_does_not_cancel_a_third_member() {
    let third = FakeEngine { delay: Duration::from_millis(5), ..FakeEngine::new(2, Ending::Violation) };
    let job = FakeJob::new([
        FakeEngine::new(9, Ending::Verified).into_explicit(),
        FakeEngine::new(1, Ending::Bounded(8)).into_smt(),
        Member { priority: 0, ..third.into_smt() },
    ]);
    job.run(&no_limits()).assert_decision(EngineKind::Smt, Ending::Violation);
}

#[test]
fn timeout_gives_the_partial_result() {
    let smt = FakeEngine { partial_bound: Some(4), delay: Duration::from_millis(1), ..FakeEngine::never_finishing() };
    let limits = ScheduleLimits { deadline: Deadline::after(Some(Duration::from_millis(20))), ..no_limits() };
    let job = FakeJob::with_both_engines(FakeEngine::never_finishing(), smt).run(&limits);
    assert_eq!(job.ending, None);
    let summary = job.portfolio.finish(&limits.deadline);
    assert_eq!(summary.partial_result.as_ref().and_then(get_bound), Some(4));
    assert!(matches!(summary.abort_reason, Some(AbortReason::Timeout(_))));
}

#[test]
fn fuel_limit_stops_the_rounds() {
    let fuel_log = FuelLog::default();
    let job = FakeJob::new([FakeEngine::never_finishing().with_log(&fuel_log).into_explicit()]);
    let job = job.run(&ScheduleLimits { max_slice_fuel: SLICES[2], ..no_limits() });
    assert_eq!(fuel_log.to_vec(), SLICES);
    assert_eq!(job.portfolio.finish(&Deadline::default()).abort_reason, Some(AbortReason::OutOfFuel));
}

#[test]
fn violation_stops_later_jobs_and_limits_earlier_ones() {
    let earlier_log = FuelLog::default();
    let later_log = FuelLog::default();
    let mut jobs = [
        FakeJob::new([FakeEngine::never_finishing().with_log(&earlier_log).into_explicit()]),
        FakeJob::new([FakeEngine::new(1, Ending::Violation).into_explicit()]),
        FakeJob::new([FakeEngine::never_finishing().with_log(&later_log).into_explicit()]),
    ];
    run_jobs(&mut jobs, &ScheduleLimits { refinement_fuel: SLICES[2], ..no_limits() });
    assert_eq!(earlier_log.to_vec(), SLICES);
    assert_eq!(later_log.to_vec(), SLICES[..1]);
}

#[test]
fn decision_is_independent_of_thread_count_and_timing() {
    for thread_count in [1, 2, 4] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(thread_count).build().unwrap();
        for (explicit_delay, smt_delay) in [(0, 0), (5, 0), (0, 5)] {
            let explicit =
                FakeEngine { delay: Duration::from_millis(explicit_delay), ..FakeEngine::new(2, Ending::Violation) };
            let smt = FakeEngine { delay: Duration::from_millis(smt_delay), ..FakeEngine::new(1, Ending::Violation) };
            let job = pool.install(|| FakeJob::with_both_engines(explicit, smt).run(&no_limits()));
            job.assert_decision(EngineKind::Explicit, Ending::Violation);
        }
    }
}
