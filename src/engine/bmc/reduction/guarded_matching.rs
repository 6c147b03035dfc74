//! Matches a receive with sends whose guards differ from its own, as in `if (c) send 1; else send 2;`.
//!
//! The unmatched sends of the channel are visited oldest first. The guard of each must either imply the part of the
//! receive's guard that is still uncovered, and then covers that much of it, or be disjoint from that part. If nothing
//! is uncovered in the end, then whenever the receive is on its path, exactly one covering send is too, and no older
//! unmatched send is. Every matched send on its path belongs to an earlier receive. So by FIFO order the receive takes
//! the covering send, and no other receive does.

use std::collections::VecDeque;

use super::context::ReductionContext;
use crate::base::index::ProcessId;
use crate::base::{budget, tuning};
use crate::engine::bmc::events::{ConditionalSend, EventGraph, GuardedMatch, SendId};
use crate::semantics::communication::ReceivePattern;
use crate::smt::term::{Cond, MtbddSolver};

pub struct GuardedMatcher {
    /// Compares guards. Its fuel is shared by all comparisons of one unrolling.
    solver: MtbddSolver,
}

impl Default for GuardedMatcher {
    fn default() -> Self {
        GuardedMatcher { solver: MtbddSolver::new(tuning::bmc::GUARD_COMPARISON_FUEL) }
    }
}

impl GuardedMatcher {
    /// The message of `sender` that a receive with `pattern` and `guard` takes, if the guards determine it.
    pub fn find_match(
        &mut self,
        context: ReductionContext,
        pattern: ReceivePattern,
        sender: ProcessId,
        guard: Cond,
    ) -> Option<GuardedMatch> {
        let mut sends = collect_unconsumed_sends(context, pattern, sender)?;
        self.take_covering_sends(context.events, pattern, guard, &mut sends)
    }

    /// All messages of `sender` that `pattern` matches, oldest first, if their number is the same on every path.
    pub fn find_unconditional_messages(
        &mut self,
        context: ReductionContext,
        pattern: ReceivePattern,
        sender: ProcessId,
    ) -> Option<Vec<GuardedMatch>> {
        let mut sends = collect_unconsumed_sends(context, pattern, sender)?;
        let mut messages = Vec::new();
        while !sends.is_empty() {
            messages.push(self.take_covering_sends(context.events, pattern, Cond::TRUE, &mut sends)?);
        }
        Some(messages)
    }

    /// Removes from `sends` those that cover `guard`, and returns them.
    fn take_covering_sends(
        &mut self,
        events: &EventGraph,
        pattern: ReceivePattern,
        guard: Cond,
        sends: &mut VecDeque<SendId>,
    ) -> Option<GuardedMatch> {
        let mut uncovered = guard;
        let mut covering = GuardedMatch::new();
        let mut skipped_count = 0;
        while !self.solver.proves_unsat(uncovered) {
            budget::consume_fuel(1);
            let id = *sends.get(skipped_count)?;
            let send = &events.sends[id].data;
            let matches = pattern.matches_except_source(send.envelope());
            if matches.is_true() && self.solver.proves_unsat(send.guard & !uncovered) {
                sends.remove(skipped_count);
                covering.push(ConditionalSend { condition: send.guard, send: id });
                uncovered &= !send.guard;
            } else if self.solver.proves_unsat(send.guard & matches & uncovered) {
                skipped_count += 1;
            } else {
                return None;
            }
        }
        Some(covering)
    }
}

/// The candidate sends of `sender`, or `None` if a symbolic receive may have consumed one of them.
fn collect_unconsumed_sends(
    context: ReductionContext,
    pattern: ReceivePattern,
    sender: ProcessId,
) -> Option<VecDeque<SendId>> {
    if context.mailboxes.overlaps_symbolic_receive(pattern, sender) {
        return None;
    }
    Some(context.mailboxes.candidates_from(context.events, pattern, sender).collect())
}
