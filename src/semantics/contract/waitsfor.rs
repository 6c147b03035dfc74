//! `waitsfor` clauses: the processes that must enter a collective call before the current process exits it.

use crate::base::index::ProcessId;
use crate::base::source::Span;
use crate::ir::ProcessSet;
use crate::semantics::Evaluator;
use crate::semantics::communication::process_term;
use crate::semantics::value::feasible_indices;
use crate::smt::term::{Cond, Term};

/// The process `pid` is in the set if `condition` holds.
pub(super) struct GuardedMember {
    pub pid: ProcessId,
    pub condition: Cond,
}

/// The process IDs from `first` to `last`, inclusive, which are in the set if `condition` holds.
struct GuardedRange {
    condition: Cond,
    first: Term,
    last: Term,
    span: Span,
}

impl Evaluator<'_> {
    /// Evaluates the union of `sets` in the state at entry. A process may be listed more than once.
    pub(super) fn evaluate_waitsfor_set(&mut self, sets: &[ProcessSet]) -> Vec<GuardedMember> {
        let mut members = Vec::new();
        self.with_old_state(|evaluator| {
            for set in sets {
                evaluator.append_set_members(set, &mut members);
            }
        });
        members
    }

    fn append_set_members(&mut self, set: &ProcessSet, members: &mut Vec<GuardedMember>) {
        match set {
            ProcessSet::Range(low, high) => {
                let first = self.evaluate_scalar(low);
                let last = self.evaluate_scalar(high);
                let range = GuardedRange { condition: Cond::TRUE, first, last, span: low.span.to(high.span) };
                self.append_range_members(range, members);
            }
            ProcessSet::Set { member, condition } => {
                for pid in ProcessId::all(self.context.process_count) {
                    self.bound_variables = vec![process_term(pid).into()];
                    let is_included = self.evaluate_condition(condition);
                    if let Some(peer) = self.with_guard(is_included, |evaluator| evaluator.evaluate_scalar(member)) {
                        let range = GuardedRange { condition: is_included, first: peer, last: peer, span: member.span };
                        self.append_range_members(range, members);
                    }
                }
            }
        }
    }

    /// Also checks that both ends of a nonempty range are valid process IDs.
    fn append_range_members(&mut self, range: GuardedRange, members: &mut Vec<GuardedMember>) {
        let GuardedRange { condition, first, last, span } = range;
        self.with_guard(condition & first.less_equal(last), |evaluator| {
            evaluator.check_peer(first, span);
            evaluator.check_peer(last, span);
        });
        let process_count = self.context.process_count;
        let feasible_pids = feasible_indices(first, process_count).start..feasible_indices(last, process_count).end;
        for pid in feasible_pids.map(ProcessId::new) {
            let pid_term = process_term(pid);
            let is_in_range = if first == last { first.equals(pid_term) } else { pid_term.is_between(first, last) };
            members.push(GuardedMember { pid, condition: condition & is_in_range });
        }
    }
}
