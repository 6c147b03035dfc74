//! Finds the wildcard receives whose matching order cannot matter.
//!
//! When all processes wait, a wildcard has a set M of unrolled candidate messages. If they all have one sender, it
//! takes the oldest. If the loop around it receives exactly M and its iterations commute, it takes them in one order.
//! Both assume that no other message can arrive in time, which the race check validates after unrolling.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::commutativity::{CommutativityChecker, CommutingLoop};
use super::context::{ReductionContext, WaitingReceive};
use super::guarded_matching::GuardedMatcher;
use super::loop_body::LoopBodyExecutor;
use super::message_groups::single_message_group;
use super::race_check::{ReductionKind, find_refuted_assumptions};
use super::wildcard::{CandidateMatching, WildcardReducer};
use crate::base::index::ProcessId;
use crate::engine::bmc::events::{EventGraph, GuardedMatch, unconditional_match};
use crate::engine::{ReductionCounts, ReductionMark};
use crate::ir::{Harness, Pc};
use crate::smt::solver::Solver;
use crate::smt::term::Cond;

/// A kind of reduction at one receive instruction.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct ReductionSite {
    pc: Pc,
    kind: ReductionKind,
}

/// Lives across the attempts to unroll one instance, so that an assumption which was refuted is not made again.
pub struct WildcardAnalysis<'s> {
    commutativity: CommutativityChecker<'s>,
    refuted_sites: BTreeSet<ReductionSite>,
}

impl<'s> WildcardAnalysis<'s> {
    pub fn new(solver: &'s mut Solver) -> Self {
        WildcardAnalysis { commutativity: CommutativityChecker::new(solver), refuted_sites: BTreeSet::new() }
    }

    fn is_refuted(&self, pc: Pc, kind: ReductionKind) -> bool {
        self.refuted_sites.contains(&ReductionSite { pc, kind })
    }

    /// Finds matches for the wildcard `receive`. If a loop is rejected, the reason is added to `counts`.
    pub fn find_candidate(
        &mut self,
        context: ReductionContext,
        matcher: &mut GuardedMatcher,
        receive: &WaitingReceive,
        counts: &mut ReductionCounts,
    ) -> Option<CandidateMatching> {
        let pattern = receive.pattern;
        let pc = receive.pc();
        if !pattern.tag.is_constant() || !receive.guard.is_true() {
            return None;
        }
        let senders = context.mailboxes.candidate_senders(context.events, pattern).collect_vec();
        if let [sender] = senders[..] {
            let send = context.mailboxes.find_static_match(context.events, pattern, sender, Cond::TRUE)?;
            let matched = unconditional_match(send);
            let is_last = is_last_message(context, receive, &matched);
            let kind = if is_last { ReductionKind::LastMessage } else { ReductionKind::SingleSender };
            if self.is_refuted(pc, kind) {
                return None;
            }
            return Some(CandidateMatching { pc, kind, pattern, matches: vec![matched], region: None });
        }
        let kind = ReductionKind::CommutingLoop;
        if senders.is_empty() || self.is_refuted(pc, kind) {
            return None;
        }
        match self.commutativity.find_commuting_loop(context, matcher, receive, &senders) {
            Ok(CommutingLoop { region, matches }) => {
                Some(CandidateMatching { pc, kind, pattern, matches, region: Some(region) })
            }
            Err(reason) => {
                if let Some(mark) = reason.to_mark() {
                    *counts.entry(mark).or_default() += 1;
                }
                None
            }
        }
    }

    /// The one process with candidate messages for the wildcard `receive`, unless another is known to race with it.
    pub fn find_single_sender(&self, context: ReductionContext, receive: &WaitingReceive) -> Option<ProcessId> {
        let sender = context.mailboxes.candidate_senders(context.events, receive.pattern).exactly_one().ok()?;
        let may_assume =
            receive.pattern.tag.is_constant() && !self.is_refuted(receive.pc(), ReductionKind::SingleSender);
        may_assume.then_some(sender)
    }

    /// Whether all assumptions of a finished unrolling hold. Those that do not are never made again.
    pub fn validate_assumptions(&mut self, harness: &Harness, events: &EventGraph, reducer: &WildcardReducer) -> bool {
        let refuted = find_refuted_assumptions(harness, events, &reducer.assumptions().collect_vec());
        for assumption in &refuted {
            self.refuted_sites.insert(ReductionSite { pc: assumption.pc, kind: assumption.kind });
        }
        refuted.is_empty()
    }

    /// Adds the reductions that races have prevented to `counts`.
    pub fn count_races(&self, counts: &mut ReductionCounts) {
        if !self.refuted_sites.is_empty() {
            *counts.entry(ReductionMark::RejectedForRace).or_default() += self.refuted_sites.len();
        }
    }
}

/// Whether `receive` is in no loop, or its innermost loop ends after it takes `matched`.
fn is_last_message(context: ReductionContext, receive: &WaitingReceive, matched: &GuardedMatch) -> bool {
    let start = receive.to_live_state(context.harness);
    let mut loops = LoopBodyExecutor::for_enclosing_loops(context, receive.pattern.receiver, &start);
    let Some(innermost) = loops.first_mut() else { return true };
    let Some(group) = single_message_group(context.events, receive.signature(), matched) else {
        return false;
    };
    innermost.run_iteration(&start, &group).is_some_and(|iteration| iteration.continuing_path.is_none())
}
