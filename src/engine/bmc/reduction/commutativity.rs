//! Decides whether the iterations of a loop around a wildcard receive commute.
//!
//! First the messages are executed in one order, which must leave the loop exactly when the last is received. Then
//! every value that an iteration changes is havocked, so that the state covers all states that any order can reach.
//! The solver is asked about two message groups `a` and `b` from different senders: if `a, b` runs without a run-time
//! error, does `b, a` too, end in the same live state, and send the same messages?
//!
//! Every order that respects FIFO results from the chosen order by such swaps. So either the chosen order has a
//! run-time error, which is a real one, or no order has one and all end in the same state.

use rustc_hash::{FxHashMap, FxHashSet};

use super::context::{ReductionContext, WaitingReceive};
use super::equivalence::{channels_disjoint, final_state_equalities, groups_equal, keys_differ, sends_equal};
use super::guarded_matching::GuardedMatcher;
use super::loop_body::{Iteration, LoopBodyExecutor, LoopRegion};
use super::message_groups::{MessageGrouper, symbolic_message_group};
use crate::base::index::ProcessId;
use crate::base::{budget, tuning};
use crate::engine::ReductionMark;
use crate::engine::bmc::events::GuardedMatch;
use crate::engine::symbolic::{GuardedSend, LocalRunResult, MessageGroup, Path, Unsupported, widen_with};
use crate::semantics::Process;
use crate::smt::solver::Solver;
use crate::smt::term::{Cond, Query};

/// With up to this many groups, a failed query is repeated with `a` and `b` restricted to the unrolled groups.
const MAX_ENUMERATED_GROUPS: usize = 48;
/// The elements of a long array are compared a few at a time, which is far faster than all at once.
const EQUALITIES_PER_QUERY: usize = 8;

/// Why the message order of a loop is left to the solver.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RejectionReason {
    /// The messages of the first sender depend on its path or may have another type, so no loop is examined.
    ConditionalMessages,
    /// The loop does not receive exactly the unrolled messages.
    MessageCount,
    UnsupportedIteration,
    ObservableOrder,
    NonCommutativity,
}

impl RejectionReason {
    pub fn to_mark(self) -> Option<ReductionMark> {
        match self {
            RejectionReason::ConditionalMessages => None,
            RejectionReason::MessageCount => Some(ReductionMark::RejectedForMessageCount),
            RejectionReason::UnsupportedIteration => Some(ReductionMark::RejectedForUnsupportedIteration),
            RejectionReason::ObservableOrder => Some(ReductionMark::RejectedForObservableOrder),
            RejectionReason::NonCommutativity => Some(ReductionMark::RejectedForNonCommutativity),
        }
    }
}

/// A loop that receives all unrolled messages for its wildcard, with the same result in every order.
pub struct CommutingLoop {
    pub region: LoopRegion,
    /// The messages of the wildcard, in the chosen order.
    pub matches: Vec<GuardedMatch>,
}

pub struct CommutativityChecker<'s> {
    solver: &'s mut Solver,
    /// By canonical query text, whether the query was proved unsatisfiable. Many processes ask the same query.
    query_cache: FxHashMap<String, bool>,
}

impl<'s> CommutativityChecker<'s> {
    pub fn new(solver: &'s mut Solver) -> Self {
        CommutativityChecker { solver, query_cache: FxHashMap::default() }
    }

    /// Tries the loops around `receive`, innermost first, and then the loop that follows it.
    pub fn find_commuting_loop(
        &mut self,
        context: ReductionContext,
        matcher: &mut GuardedMatcher,
        receive: &WaitingReceive,
        senders: &[ProcessId],
    ) -> Result<CommutingLoop, RejectionReason> {
        let pid = receive.pattern.receiver;
        let start = receive.to_live_state(context.harness);
        let wildcard_signature = receive.signature();
        let mut grouper = MessageGrouper { context, matcher, wildcard: receive.pattern, wildcard_signature };
        let groups = grouper.collect_groups(senders[0], &[wildcard_signature]).unwrap_or_default();
        let first = groups.first().ok_or(RejectionReason::ConditionalMessages)?;

        let enclosing_loops = LoopBodyExecutor::for_enclosing_loops(context, pid, &start);
        let following_loop =
            std::iter::once_with(|| LoopBodyExecutor::for_following_loop(context, pid, &start, &first.group));
        let mut rejection = RejectionReason::MessageCount;
        for mut body in enclosing_loops.into_iter().chain(following_loop.flatten()) {
            match self.check_loop(&mut grouper, &mut body, &start, senders) {
                Ok(matches) => return Ok(CommutingLoop { region: body.into_region(), matches }),
                // Any other reason is more informative.
                Err(RejectionReason::MessageCount) => {}
                Err(reason) => rejection = reason,
            }
        }
        Err(rejection)
    }

    /// If the iterations of `body` commute, returns the messages of its wildcard in the order of `senders`.
    fn check_loop(
        &mut self,
        grouper: &mut MessageGrouper,
        body: &mut LoopBodyExecutor,
        start: &Process,
        senders: &[ProcessId],
    ) -> Result<Vec<GuardedMatch>, RejectionReason> {
        let signatures =
            grouper.infer_signatures(body, start, senders[0]).ok_or(RejectionReason::UnsupportedIteration)?;
        let mut matches = Vec::new();
        let mut groups = Vec::new();
        for &sender in senders {
            for unrolled in grouper.collect_groups(sender, &signatures).ok_or(RejectionReason::MessageCount)? {
                matches.push(unrolled.wildcard_match);
                groups.push(unrolled.group);
            }
        }
        check_chosen_order(grouper.context, body, start, &groups)?;

        let a = symbolic_message_group(&groups, "a");
        let b = symbolic_message_group(&groups, "b");
        let loop_state = if body.is_at_receive(start) {
            start.clone()
        } else {
            // The receive before the loop has its own code, so its swap with the first iteration is a separate query.
            self.check_commutativity(body, start, &groups, &a, &b)?;
            run_continuing_iteration(body, start, &symbolic_message_group(&groups, "first"))?.path.process
        };
        let havocked_state = havoc_to_fixpoint(body, loop_state, &a)?;
        self.check_commutativity(body, &havocked_state, &groups, &a, &b)?;
        Ok(matches)
    }

    /// Checks that from `state`, the iterations for `a` and `b` can be swapped. Both range over `groups`.
    fn check_commutativity(
        &mut self,
        body: &mut LoopBodyExecutor,
        state: &Process,
        groups: &[MessageGroup],
        a: &MessageGroup,
        b: &MessageGroup,
    ) -> Result<(), RejectionReason> {
        let ab = run_iteration_pair(body, state, a, b)?;
        let ba = run_iteration_pair(body, state, b, a)?;
        let mut conclusions = final_state_equalities(&ab.second.final_paths, &ba.second.final_paths);
        conclusions.extend([
            ba.completes,
            sends_equal(&ab.first_sends, &ba.second.sends),
            sends_equal(&ba.first_sends, &ab.second.sends),
            channels_disjoint(&ab.first_sends, &ab.second.sends),
        ]);
        conclusions.retain(|conclusion| !conclusion.is_true());

        let premise = !a.sender.equals(b.sender) & ab.completes;
        if self.proves_all(premise & keys_differ(groups, a, b), &conclusions) {
            return Ok(());
        }
        let is_unrolled = |symbolic| Cond::any(groups.iter().map(|group| groups_equal(symbolic, group)));
        if groups.len() <= MAX_ENUMERATED_GROUPS
            && self.proves_all(premise & is_unrolled(a) & is_unrolled(b), &conclusions)
        {
            return Ok(());
        }
        Err(RejectionReason::NonCommutativity)
    }

    fn proves_all(&mut self, premise: Cond, conclusions: &[Cond]) -> bool {
        let mut chunks = conclusions.chunks(EQUALITIES_PER_QUERY);
        chunks.all(|chunk| self.proves_unsat(premise & !Cond::all(chunk.iter().copied())))
    }

    fn proves_unsat(&mut self, condition: Cond) -> bool {
        if condition.is_constant() {
            return condition.is_false();
        }
        let key = Query::new(&[("", &[condition])]).canonical_key();
        *self.query_cache.entry(key).or_insert_with(|| {
            let is_unsat = || self.solver.solve(&[], condition).is_none();
            budget::try_with_fuel(tuning::bmc::COMMUTATIVITY_QUERY_FUEL, is_unsat).unwrap_or(false)
        })
    }
}

/// Executes `groups` in order. The loop must continue on every path until the last group, and then end.
fn check_chosen_order(
    context: ReductionContext,
    body: &mut LoopBodyExecutor,
    start: &Process,
    groups: &[MessageGroup],
) -> Result<(), RejectionReason> {
    let mut next_state = Some(start.clone());
    let mut may_violate = false;
    let mut may_send = false;
    for group in groups {
        let state = next_state.ok_or(RejectionReason::MessageCount)?;
        let Iteration { continuing_path, result } =
            body.run_iteration(&state, group).ok_or(RejectionReason::UnsupportedIteration)?;
        let continues_conditionally = continuing_path.is_some() && result.final_paths.len() > 1;
        if !result.stop_conditions.is_empty() || continues_conditionally {
            return Err(RejectionReason::UnsupportedIteration);
        }
        may_violate |= !result.violation_conditions.is_empty();
        may_send |= !result.sends.is_empty();
        next_state = continuing_path.map(|path| path.process);
    }
    if next_state.is_some() {
        return Err(RejectionReason::MessageCount);
    }
    // If a sender may be delayed, the chosen order can block where another order continues. No behavior is lost then
    // only if no order has a run-time error or sends a message.
    if (may_send && context.is_order_observable()) || (may_violate && context.may_delay_sender()) {
        return Err(RejectionReason::ObservableOrder);
    }
    Ok(())
}

/// An iteration after which the process may be at the loop's receive again, on `path`.
struct ContinuingIteration {
    path: Path,
    result: LocalRunResult,
}

fn run_continuing_iteration(
    body: &mut LoopBodyExecutor,
    state: &Process,
    group: &MessageGroup,
) -> Result<ContinuingIteration, RejectionReason> {
    match body.run_iteration(state, group) {
        Some(Iteration { continuing_path: Some(path), result }) => Ok(ContinuingIteration { path, result }),
        _ => Err(RejectionReason::UnsupportedIteration),
    }
}

/// Two consecutive iterations.
struct IterationPair {
    /// The condition that the loop continues after the first iteration, and that neither iteration aborts.
    completes: Cond,
    first_sends: Vec<GuardedSend>,
    second: LocalRunResult,
}

fn run_iteration_pair(
    body: &mut LoopBodyExecutor,
    state: &Process,
    first_group: &MessageGroup,
    second_group: &MessageGroup,
) -> Result<IterationPair, RejectionReason> {
    let first = run_continuing_iteration(body, state, first_group)?;
    let second =
        body.run_iteration(&first.path.process, second_group).ok_or(RejectionReason::UnsupportedIteration)?.result;
    let completes = first.path.guard.condition() & !first.result.abort_condition() & !second.abort_condition();
    Ok(IterationPair { completes, first_sends: first.result.sends, second })
}

/// A symbolic state that covers `state` and all states that iterations with `symbolic_group` reach from it.
fn havoc_to_fixpoint(
    body: &mut LoopBodyExecutor,
    mut state: Process,
    symbolic_group: &MessageGroup,
) -> Result<Process, RejectionReason> {
    let mut havocked = FxHashSet::default();
    loop {
        let next_state = run_continuing_iteration(body, &state, symbolic_group)?.path.process;
        let widen_state = || -> Result<bool, Unsupported> {
            let mut has_changed = false;
            for (value, next_value) in state.values_mut().zip(next_state.values()) {
                has_changed |= widen_with(value, next_value, &mut havocked)?;
            }
            Ok(has_changed)
        };
        // A limit that widening exceeds only rejects the reduction.
        let Some(Ok(has_changed)) = budget::try_with_fuel(budget::UNLIMITED, widen_state) else {
            return Err(RejectionReason::UnsupportedIteration);
        };
        if !has_changed {
            return Ok(state);
        }
    }
}
