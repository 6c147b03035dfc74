//! The portfolio scheduler: runs jobs, and the engines of each job, in time slices that grow geometrically.
//!
//! Slices are measured in fuel, and ties are broken by priority, never by which thread finishes first. Unless the
//! deadline expires, the result is therefore the same on every run and for every thread count.

#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rayon::prelude::*;

use super::options::Engine as EngineKind;
use crate::base::budget::{AbortReason, Deadline, UNLIMITED};
use crate::base::tuning::portfolio::{FIRST_SLICE_FUEL, MIN_EXCLUSIVE_FUEL, SLICE_GROWTH};
use crate::engine::{Engine, EngineStatus, Stats};
use crate::machine::{CoverageSummary, EngineResult};

/// The fuel that each job gets in one round.
#[derive(Clone, Copy, Debug)]
pub struct TimeSlice {
    /// The default for each engine.
    fuel: u64,
    /// For an engine that prefers long slices, when no other engine of its job runs in this round.
    exclusive_fuel: u64,
    /// Whether there is no fuel limit and no other unfinished job, so that there is nothing to yield to.
    is_last_job: bool,
}

impl TimeSlice {
    fn new(fuel: u64, max_slice_fuel: u64, unfinished_job_count: usize) -> TimeSlice {
        const TWO_ROUND_GROWTH: u64 = SLICE_GROWTH * SLICE_GROWTH;
        let is_unlimited = max_slice_fuel == UNLIMITED;
        let mut exclusive_fuel = fuel.max(MIN_EXCLUSIVE_FUEL);
        if !is_unlimited {
            // Under a limit, an exclusive slice is at most two rounds ahead of the others.
            let limit = max_slice_fuel.max(FIRST_SLICE_FUEL * TWO_ROUND_GROWTH);
            exclusive_fuel = exclusive_fuel.min(fuel.saturating_mul(TWO_ROUND_GROWTH)).min(limit);
        }
        TimeSlice { fuel, exclusive_fuel, is_last_job: is_unlimited && unfinished_job_count == 1 }
    }
}

/// A job as the scheduler sees it: a [`Portfolio`], and the validation of its result.
pub trait Schedulable: Send {
    fn run_slice(&mut self, deadline: &Deadline, slice: TimeSlice);

    fn is_done(&self) -> bool;

    /// Whether it has a validated violation, which makes all later jobs unnecessary.
    fn has_violation(&self) -> bool;
}

/// When [`run_jobs`] stops.
pub struct ScheduleLimits {
    pub deadline: Deadline,
    /// No round starts whose slices would be larger.
    pub max_slice_fuel: u64,
    /// Replaces `max_slice_fuel`, if it is smaller, once a job has a violation.
    pub refinement_fuel: u64,
}

/// The number of jobs before the first one with a violation, or of all jobs if none has one.
pub fn count_jobs_before_violation(jobs: &[impl Schedulable]) -> usize {
    jobs.iter().position(Schedulable::has_violation).unwrap_or(jobs.len())
}

/// Runs `jobs` in rounds until those before the first violation are done, or one of the `limits` is reached.
/// All unfinished jobs get the same slice in a round, so a hard job starves no other.
pub fn run_jobs(jobs: &mut [impl Schedulable], limits: &ScheduleLimits) {
    let mut fuel = FIRST_SLICE_FUEL;
    let mut max_slice_fuel = limits.max_slice_fuel;
    loop {
        let relevant_count = count_jobs_before_violation(jobs);
        if relevant_count < jobs.len() {
            // A violation with fewer processes is easier to read, but not worth the whole timeout.
            max_slice_fuel = max_slice_fuel.min(limits.refinement_fuel.max(fuel));
        }
        let relevant_jobs = &mut jobs[..relevant_count];
        let unfinished_count = relevant_jobs.iter().filter(|job| !job.is_done()).count();
        if unfinished_count == 0 || fuel > max_slice_fuel || limits.deadline.abort_reason().is_some() {
            return;
        }
        run_round(relevant_jobs, &limits.deadline, TimeSlice::new(fuel, max_slice_fuel, unfinished_count));
        fuel = fuel.saturating_mul(SLICE_GROWTH);
    }
}

/// Runs the unfinished `jobs` in parallel for one `slice`. A violation cancels only the later jobs.
fn run_round(jobs: &mut [impl Schedulable], deadline: &Deadline, slice: TimeSlice) {
    let cancellation_flags: Vec<Arc<AtomicBool>> = jobs.iter().map(|_| Arc::default()).collect();
    let unfinished_jobs = jobs.iter_mut().enumerate().filter(|(_, job)| !job.is_done());
    unfinished_jobs.par_bridge().for_each(|(index, job)| {
        job.run_slice(&deadline.with_cancellation(&cancellation_flags[index]), slice);
        if job.has_violation() {
            for flag in &cancellation_flags[index + 1..] {
                flag.store(true, Ordering::Relaxed);
            }
        }
    });
}

/// An engine, and how to schedule it.
pub struct Member<'p> {
    pub kind: EngineKind,
    pub engine: Box<dyn Engine + 'p>,
    /// The member with the highest priority wins if several finish in the same slice.
    pub priority: u8,
    /// Whether it takes part in the first slice. The only member of a portfolio always does.
    pub runs_in_first_slice: bool,
    /// Whether it repeats work after a suspension, so that short slices waste fuel.
    pub prefers_long_slices: bool,
    /// Whether it can cover executions of any length, and so improve on a bounded result of another member.
    pub is_unbounded: bool,
    /// The phase of `--stats` that its running time is added to. `None` if the engine times its own phases.
    pub timed_phase: Option<&'static str>,
}

/// The result that ends a portfolio.
pub struct Decision {
    pub engine: EngineKind,
    /// The error is always an [`AbortReason::InternalError`].
    pub result: Result<EngineResult, AbortReason>,
}

/// The state of a portfolio after all its members have stopped.
#[derive(Default)]
pub struct PortfolioSummary {
    /// No violation within some bounds: the best result if there was no [`Decision`].
    pub partial_result: Option<CoverageSummary>,
    /// Why the members stopped without a decision.
    pub abort_reason: Option<AbortReason>,
    pub stats: Stats,
}

/// The engines that check one instance.
pub struct Portfolio<'p> {
    /// The members that are still running, in order of decreasing priority.
    members: Vec<Member<'p>>,
    /// The value of `--bound`.
    user_bound: Option<usize>,
    has_started: bool,
    summary: PortfolioSummary,
}

/// One member's share of a slice.
struct MemberRun<'m, 'p> {
    member: &'m mut Member<'p>,
    fuel: u64,
    /// Whether another member could still improve on a bounded result of this one.
    has_unbounded_peer: bool,
}

struct MemberOutcome {
    kind: EngineKind,
    priority: u8,
    status: Result<EngineStatus, AbortReason>,
    timing: Stats,
}

impl<'p> Portfolio<'p> {
    pub fn new(user_bound: Option<usize>) -> Self {
        Portfolio { members: Vec::new(), user_bound, has_started: false, summary: PortfolioSummary::default() }
    }

    pub fn add_member(&mut self, member: Member<'p>) {
        debug_assert!(!self.has_started, "members are added before the first slice");
        debug_assert!(self.members.iter().all(|other| other.priority != member.priority), "priorities are distinct");
        let index = self.members.partition_point(|other| other.priority > member.priority);
        self.members.insert(index, member);
    }

    pub fn has_started(&self) -> bool {
        self.has_started
    }

    /// Whether all members have stopped.
    pub fn is_done(&self) -> bool {
        self.members.is_empty()
    }

    /// Runs the members in parallel for one `slice`. A decision stops all of them.
    pub fn run_slice(&mut self, deadline: &Deadline, slice: TimeSlice) -> Option<Decision> {
        let user_bound = self.user_bound;
        let outcomes = run_members(&mut self.allocate_fuel(slice), deadline, user_bound);
        self.has_started = true;
        for outcome in &outcomes {
            self.summary.stats.merge(&outcome.timing);
        }
        for outcome in outcomes {
            if let Some(decision) = self.record_outcome(outcome) {
                self.cancel();
                return Some(decision);
            }
        }
        None
    }

    /// Stops all members, and keeps their statistics and partial results.
    pub fn cancel(&mut self) {
        while !self.members.is_empty() {
            self.stop_member(0);
        }
    }

    /// Stops all members. If any was still running, the abort reason is that of `deadline`, or else the fuel limit.
    pub fn finish(mut self, deadline: &Deadline) -> PortfolioSummary {
        if !self.is_done() {
            self.summary.abort_reason = Some(deadline.abort_reason().unwrap_or(AbortReason::OutOfFuel));
            self.cancel();
        }
        self.summary
    }

    /// Selects the members that run in `slice`, and the fuel for each.
    fn allocate_fuel(&mut self, slice: TimeSlice) -> Vec<MemberRun<'_, 'p>> {
        let is_only_member = self.members.len() == 1;
        let has_started = self.has_started;
        let is_selected = |member: &Member| has_started || is_only_member || member.runs_in_first_slice;
        let is_exclusive = self.members.iter().filter(|member| is_selected(member)).count() == 1;
        let unbounded_count = self.members.iter().filter(|member| member.is_unbounded).count();

        let mut runs = Vec::new();
        for member in self.members.iter_mut().filter(|member| is_selected(member)) {
            let fuel = if !member.prefers_long_slices || !is_exclusive {
                slice.fuel
            } else if is_only_member && slice.is_last_job {
                UNLIMITED
            } else {
                slice.exclusive_fuel
            };
            let has_unbounded_peer = unbounded_count > usize::from(member.is_unbounded);
            runs.push(MemberRun { member, fuel, has_unbounded_peer });
        }
        runs
    }

    fn record_outcome(&mut self, outcome: MemberOutcome) -> Option<Decision> {
        let result = match outcome.status {
            Ok(EngineStatus::Suspended) => return None,
            Ok(EngineStatus::Finished(result)) => Ok(result),
            Err(reason) => Err(reason),
        };
        let index = self.members.iter().position(|member| member.priority == outcome.priority);
        self.stop_member(index.expect("a member that ran is in the portfolio"));

        let has_unbounded_peer = self.members.iter().any(|member| member.is_unbounded);
        match result {
            Ok(EngineResult::NoViolation(summary))
                if has_unbounded_peer && exceeds_only_automatic_bounds(&summary, self.user_bound) =>
            {
                tracing::debug!(engine = %outcome.kind, "keeping a bounded result while other engines run");
                self.summary.partial_result = Some(summary);
                None
            }
            // An internal error is a bug in minimp, which another engine's result must not hide.
            Ok(_) | Err(AbortReason::InternalError(_)) => Some(Decision { engine: outcome.kind, result }),
            Err(reason) => {
                tracing::debug!(engine = %outcome.kind, ?reason, "engine aborted");
                self.summary.abort_reason = Some(reason);
                None
            }
        }
    }

    fn stop_member(&mut self, index: usize) {
        let engine = self.members.remove(index).engine;
        self.summary.stats.merge(&engine.stats());
        if let Some(partial_result) = engine.partial_result() {
            self.summary.partial_result = Some(partial_result);
        }
    }
}

/// Whether `summary` is bounded, but by no bound that the user asked for.
fn exceeds_only_automatic_bounds(summary: &CoverageSummary, user_bound: Option<usize>) -> bool {
    !summary.exceeded_bounds.is_empty()
        && summary.exceeded_bounds.iter().all(|exceeded| Some(exceeded.bound) != user_bound)
}

/// Executes `runs` in parallel, and returns their outcomes in the same order.
///
/// A member with a conclusive result cancels only those of lower priority. Their outcomes are discarded anyway, so
/// the time at which they notice the cancellation cannot affect the decision.
fn run_members(runs: &mut [MemberRun], deadline: &Deadline, user_bound: Option<usize>) -> Vec<MemberOutcome> {
    let Some((first, rest)) = runs.split_first_mut() else { return Vec::new() };
    if rest.is_empty() {
        return vec![first.execute(deadline)];
    }
    let is_decided = Arc::<AtomicBool>::default();
    let run_first = || {
        let outcome = first.execute(deadline);
        let is_conclusive = match &outcome.status {
            Ok(EngineStatus::Finished(EngineResult::Violation(_))) => true,
            Ok(EngineStatus::Finished(EngineResult::NoViolation(summary))) => {
                !(first.has_unbounded_peer && exceeds_only_automatic_bounds(summary, user_bound))
            }
            Ok(EngineStatus::Suspended) | Err(_) => false,
        };
        is_decided.store(is_conclusive, Ordering::Relaxed);
        outcome
    };
    let run_rest = || run_members(rest, &deadline.with_cancellation(&is_decided), user_bound);
    let (first_outcome, mut outcomes) = rayon::join(run_first, run_rest);
    outcomes.insert(0, first_outcome);
    outcomes
}

impl MemberRun<'_, '_> {
    fn execute(&mut self, deadline: &Deadline) -> MemberOutcome {
        let member = &mut *self.member;
        tracing::debug!(engine = %member.kind, fuel = self.fuel, "running a time slice");
        let mut timing = Stats::default();
        let mut run_engine = || member.engine.run(deadline.clone(), self.fuel);
        let status = match member.timed_phase {
            Some(phase) => timing.time_phase(phase, run_engine),
            None => run_engine(),
        };
        MemberOutcome { kind: member.kind, priority: member.priority, status, timing }
    }
}
