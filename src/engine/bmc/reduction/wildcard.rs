//! The state of the wildcard reduction in one unrolling: the matches chosen for wildcard receives, and the assumptions
//! that justify them.
//!
//! Architecture invariant: except in a heuristic schedule, a wildcard is matched only together with a
//! `NoRaceAssumption`, and an unrolling is used only if all its assumptions pass the race check.

use std::collections::VecDeque;

use super::loop_body::LoopRegion;
use super::race_check::{NoRaceAssumption, ReductionKind};
use crate::base::index::ProcessId;
use crate::engine::ReductionMark;
use crate::engine::bmc::events::{EventGraph, GuardedMatch, SendId, StepId, unconditional_match};
use crate::ir::Pc;
use crate::semantics::Process;
use crate::semantics::communication::ReceivePattern;

/// Matches for the next wildcard receives of a process, which lose no execution if no other message races with them.
pub struct CandidateMatching {
    pub(super) pc: Pc,
    pub(super) kind: ReductionKind,
    pub(super) pattern: ReceivePattern,
    pub(super) matches: Vec<GuardedMatch>,
    /// The loop, for `ReductionKind::CommutingLoop`.
    pub(super) region: Option<LoopRegion>,
}

/// Whether the order in which a commuting block completes the sends of other processes can be observed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ReleaseOrder {
    Observable,
    Unobservable,
}

/// The result of analyzing the wildcard at which a process waits.
#[derive(Default)]
enum CachedAnalysis {
    /// Not analyzed since the process last executed a step or was sent a message.
    #[default]
    Stale,
    NoCandidate,
    Candidate(CandidateMatching),
}

struct CommutingBlock {
    region: LoopRegion,
    /// `None` until the first receive is unrolled.
    first_step: Option<StepId>,
}

#[derive(Default)]
struct WildcardState {
    /// The messages that the next wildcard receives take.
    planned_matches: VecDeque<GuardedMatch>,
    current_block: Option<CommutingBlock>,
    assumptions: Vec<NoRaceAssumption>,
    analysis: CachedAnalysis,
}

pub struct WildcardReducer {
    by_process: Vec<WildcardState>,
}

impl WildcardReducer {
    pub fn new(process_count: usize) -> WildcardReducer {
        WildcardReducer { by_process: (0..process_count).map(|_| WildcardState::default()).collect() }
    }

    /// Those of each process are in program order.
    pub(super) fn assumptions(&self) -> impl Iterator<Item = &NoRaceAssumption> {
        self.by_process.iter().flat_map(|state| &state.assumptions)
    }

    pub fn needs_analysis(&self, pid: ProcessId) -> bool {
        matches!(self.by_process[pid].analysis, CachedAnalysis::Stale)
    }

    pub fn cache_analysis(&mut self, pid: ProcessId, candidate: Option<CandidateMatching>) {
        self.by_process[pid].analysis = candidate.map_or(CachedAnalysis::NoCandidate, CachedAnalysis::Candidate);
    }

    pub fn invalidate_analysis(&mut self, pid: ProcessId) {
        self.by_process[pid].analysis = CachedAnalysis::Stale;
    }

    /// The receivers among `wildcards` whose candidates are of the kind that is least likely to be refuted.
    pub fn select_receivers(&self, wildcards: &[ReceivePattern]) -> Vec<ProcessId> {
        let kind_of = |pid: ProcessId| match &self.by_process[pid].analysis {
            CachedAnalysis::Candidate(candidate) => Some(candidate.kind),
            CachedAnalysis::Stale | CachedAnalysis::NoCandidate => None,
        };
        let receivers = wildcards.iter().map(|wildcard| wildcard.receiver);
        let Some(best_kind) = receivers.clone().filter_map(kind_of).min() else { return Vec::new() };
        // A process that continues may become a second sender for another, so this kind is applied one at a time.
        let max_count = if best_kind == ReductionKind::SingleSender { 1 } else { usize::MAX };
        receivers.filter(|&pid| kind_of(pid) == Some(best_kind)).take(max_count).collect()
    }

    /// Plans the cached candidate of a process from [`Self::select_receivers`], and records its assumption.
    pub fn apply_matching(
        &mut self,
        pid: ProcessId,
        events: &EventGraph,
        release_order: ReleaseOrder,
    ) -> ReductionMark {
        let state = &mut self.by_process[pid];
        let CachedAnalysis::Candidate(candidate) = std::mem::take(&mut state.analysis) else {
            unreachable!("process {pid} has no candidate matching")
        };
        let CandidateMatching { pc, kind, pattern, matches, region } = candidate;
        let mut single_sender = None;
        let mut released_sends = Vec::new();
        if region.is_none() {
            single_sender = Some(events.sender_of(&matches[0]));
        } else if release_order == ReleaseOrder::Observable {
            released_sends.extend(matches.iter().flatten().map(|alternative| alternative.send));
        }
        let last_receive = events.next_step_id();
        state.assumptions.push(NoRaceAssumption { pc, kind, pattern, single_sender, released_sends, last_receive });
        state.planned_matches = matches.into();
        state.current_block = region.map(|region| CommutingBlock { region, first_step: None });
        match kind {
            ReductionKind::CommutingLoop => ReductionMark::CommutingLoop,
            ReductionKind::LastMessage | ReductionKind::SingleSender => ReductionMark::SingleSenderWildcard,
        }
    }

    /// Records the assumption that only `sender` can match the wildcard at `pc`, which is unrolled as `step`.
    pub fn assume_single_sender(&mut self, pattern: ReceivePattern, pc: Pc, sender: ProcessId, step: StepId) {
        self.by_process[pattern.receiver].assumptions.push(NoRaceAssumption {
            pc,
            kind: ReductionKind::SingleSender,
            pattern,
            single_sender: Some(sender),
            released_sends: Vec::new(),
            last_receive: step,
        });
    }

    /// Plans a match without an assumption. This loses executions.
    pub fn plan_heuristic_match(&mut self, pid: ProcessId, send: SendId) {
        self.by_process[pid].planned_matches.push_back(unconditional_match(send));
    }

    pub fn pop_planned_match(&mut self, pid: ProcessId) -> Option<GuardedMatch> {
        self.by_process[pid].planned_matches.pop_front()
    }

    /// Extends the latest assumption of the process to the receive that is unrolled as `step`.
    pub fn extend_assumption(&mut self, pid: ProcessId, step: StepId) {
        if let Some(assumption) = self.by_process[pid].assumptions.last_mut() {
            assumption.last_receive = step;
        }
    }

    /// Records that `step` is unrolled from the state `process`. Returns the first step of its commuting block, if any.
    pub fn begin_step(&mut self, pid: ProcessId, process: &Process, step: StepId) -> Option<StepId> {
        self.invalidate_analysis(pid);
        let current_block = &mut self.by_process[pid].current_block;
        if !current_block.as_ref()?.region.contains(process) {
            *current_block = None;
        }
        Some(*current_block.as_mut()?.first_step.get_or_insert(step))
    }
}
