//! The statistics of `--stats`: time by phase, counters, formula sizes and the reductions that applied.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use crate::smt::solver::SolverStats;

/// A reduction that applied, or a reason why one did not. Tests use these as coverage marks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ReductionMark {
    StaticMatch,
    GuardedMatch,
    SymbolicNamedReceive,
    SymbolicWildcardReceive,
    SingleSenderWildcard,
    CommutingLoop,
    RejectedForRace,
    RejectedForUnsupportedIteration,
    RejectedForNonCommutativity,
    RejectedForMessageCount,
    RejectedForObservableOrder,
    CaseSplit,
    DecisionDiagramProof,
    CountingProof,
    HeuristicScheduleHit,
    HeuristicScheduleMiss,
}

impl ReductionMark {
    /// The line of `--stats`.
    pub fn description(self) -> &'static str {
        match self {
            ReductionMark::StaticMatch => "static matching: named receives",
            ReductionMark::GuardedMatch => "guarded matching: receives across branches",
            ReductionMark::SymbolicNamedReceive => "symbolic matching: named receives",
            ReductionMark::SymbolicWildcardReceive => "symbolic matching: wildcard receives",
            ReductionMark::SingleSenderWildcard => "static matching: wildcard receives with one candidate sender",
            ReductionMark::CommutingLoop => "commutativity reduction: wildcard loops",
            ReductionMark::RejectedForRace => "wildcards not reduced: a later message races",
            ReductionMark::RejectedForUnsupportedIteration => {
                "wildcards not reduced: an iteration blocks, chooses, stops or is visible"
            }
            ReductionMark::RejectedForNonCommutativity => "wildcards not reduced: the iterations do not commute",
            ReductionMark::RejectedForMessageCount => {
                "wildcards not reduced: the loop does not receive exactly the pending messages"
            }
            ReductionMark::RejectedForObservableOrder => {
                "wildcards not reduced: the order is observable outside the process"
            }
            ReductionMark::CaseSplit => "case splits on a variable that determines communication",
            ReductionMark::DecisionDiagramProof => "proofs by decision diagram, without the solver",
            ReductionMark::CountingProof => "proofs by counting, without matching",
            ReductionMark::HeuristicScheduleHit => "counterexamples from a heuristic schedule",
            ReductionMark::HeuristicScheduleMiss => "heuristic searches without a counterexample",
        }
    }
}

/// How often each mark was hit.
pub type ReductionCounts = BTreeMap<ReductionMark, usize>;

#[derive(Clone, Debug, Default)]
pub struct Stats {
    /// The time of each phase, by name.
    pub phases: BTreeMap<&'static str, Duration>,
    /// Totals, by name.
    pub counts: BTreeMap<&'static str, usize>,
    /// Maxima, by name.
    pub sizes: BTreeMap<&'static str, usize>,
    pub reductions: ReductionCounts,
}

impl Stats {
    /// Adds the times and counts of `other`, and takes the maximum of each size.
    pub fn merge(&mut self, other: &Stats) {
        for (phase, time) in &other.phases {
            *self.phases.entry(phase).or_default() += *time;
        }
        for (name, count) in &other.counts {
            *self.counts.entry(name).or_default() += count;
        }
        for (name, &size) in &other.sizes {
            self.record_size(name, size);
        }
        for (&mark, count) in &other.reductions {
            *self.reductions.entry(mark).or_default() += count;
        }
    }

    pub fn record_reduction(&mut self, mark: ReductionMark) {
        *self.reductions.entry(mark).or_default() += 1;
    }

    /// Records the totals of one solver, replacing any earlier solver time and query count.
    pub fn record_solver(&mut self, solver: SolverStats) {
        self.phases.insert("solve", solver.time);
        self.counts.insert("solver queries", solver.query_count);
        self.record_size("definitions in a query", solver.max_definition_count);
    }

    pub fn record_size(&mut self, name: &'static str, size: usize) {
        let maximum = self.sizes.entry(name).or_default();
        *maximum = size.max(*maximum);
    }

    /// Runs `f` and adds its duration to `phase`.
    pub fn time_phase<T>(&mut self, phase: &'static str, f: impl FnOnce() -> T) -> T {
        let start_time = Instant::now();
        let result = f();
        *self.phases.entry(phase).or_default() += start_time.elapsed();
        result
    }

    /// The reduction counts by description, in alphabetical order.
    pub fn describe_reductions(&self) -> BTreeMap<&'static str, usize> {
        self.reductions.iter().map(|(mark, &count)| (mark.description(), count)).collect()
    }
}
