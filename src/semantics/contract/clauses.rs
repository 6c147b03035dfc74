//! Evaluates the clauses of a contract, either as assertions or as assumptions.

use crate::base::verdict::Kind;
use crate::ir::{Clause, ClauseKind, Contract, Expr, Function};
use crate::semantics::snapshot::Boundary;
use crate::semantics::{AbortKind, Evaluator, GuardedAbort};
use crate::smt::term::Cond;

/// Selects clauses by whether they read the values of other processes with `@`.
#[derive(Clone, Copy)]
pub(super) enum ClauseFilter {
    Local,
    Remote,
    All,
}

impl ClauseFilter {
    fn select_clauses(self, contract: &Contract) -> impl Iterator<Item = &Clause> {
        contract.clauses.iter().filter(move |clause| match self {
            ClauseFilter::Local => !clause.has_remote_reads,
            ClauseFilter::Remote => clause.has_remote_reads,
            ClauseFilter::All => true,
        })
    }
}

/// The `value` of a clause, which is meaningful if its behavior `applies`.
pub(super) struct ClauseValue<T> {
    pub applies: Cond,
    pub value: T,
}

fn any_abort_occurs(aborts: &[GuardedAbort]) -> Cond {
    Cond::any(aborts.iter().map(|abort| abort.condition))
}

impl Evaluator<'_> {
    /// The short-circuit conjunction of the assumptions of `behavior`, in the state at entry.
    pub(super) fn behavior_applies(&mut self, contract: &Contract, behavior: usize) -> Cond {
        let mut applies = Cond::TRUE;
        for assumption in &contract.behaviors[behavior].assumptions {
            self.begin_site(assumption.span);
            let holds = self.with_guard(applies, |evaluator| {
                evaluator.with_old_state(|evaluator| evaluator.evaluate_condition(assumption))
            });
            applies &= holds.unwrap_or(Cond::FALSE);
        }
        applies
    }

    /// Runs `body` under the guard that the behavior of `clause` applies. `None` if `body` is unreachable.
    pub(super) fn with_clause_guard<T>(
        &mut self,
        contract: &Contract,
        clause: &Clause,
        body: impl FnOnce(&mut Self) -> T,
    ) -> Option<ClauseValue<T>> {
        let applies = self.behavior_applies(contract, clause.behavior);
        self.begin_site(clause.span);
        let value = self.with_guard(applies, body)?;
        Some(ClauseValue { applies, value })
    }

    /// Asserts the clauses of `function` that `filter` selects and that constrain `boundary`, in source order.
    pub(super) fn check_contract(&mut self, function: &Function, boundary: Boundary, filter: ClauseFilter) {
        let Some(contract) = &function.contract else { return };
        for clause in filter.select_clauses(contract) {
            self.with_clause_guard(contract, clause, |evaluator| evaluator.check_clause(function, clause, boundary));
        }
    }

    fn check_clause(&mut self, function: &Function, clause: &Clause, boundary: Boundary) {
        match (&clause.kind, boundary) {
            (ClauseKind::Requires(condition), Boundary::Entry) => {
                self.check_clause_condition(function, condition, Kind::Precondition);
            }
            (ClauseKind::Ensures(condition), Boundary::Exit) => {
                self.check_clause_condition(function, condition, Kind::Postcondition);
            }
            (ClauseKind::Assigns(targets), Boundary::Exit) => self.check_frame_condition(function, targets),
            // At entry the two kinds of set are evaluated only for their run-time errors.
            (ClauseKind::Assigns(targets), Boundary::Entry) => {
                self.evaluate_assigns_set(targets);
            }
            (ClauseKind::Waitsfor(sets), Boundary::Entry) => {
                self.evaluate_waitsfor_set(sets);
            }
            (ClauseKind::Requires(_) | ClauseKind::Waitsfor(_), Boundary::Exit)
            | (ClauseKind::Ensures(_), Boundary::Entry) => {}
        }
    }

    fn check_clause_condition(&mut self, function: &Function, condition: &Expr, kind: Kind) {
        self.environment.record_reached(self.site, self.guard);
        let holds = self.evaluate_condition(condition);
        self.report_violation_if(!holds, kind, condition.span, |evaluator| {
            let keyword = if kind == Kind::Precondition { "requires" } else { "ensures" };
            format!("`{}` {keyword} `{}`, which is false", function.name, evaluator.snippet(condition.span))
        });
    }

    /// The condition that `clause` holds at `boundary`. True if the clause does not constrain that boundary.
    pub fn clause_holds(&mut self, contract: &Contract, clause: &Clause, boundary: Boundary) -> Cond {
        let result = self.with_clause_guard(contract, clause, |evaluator| match (&clause.kind, boundary) {
            (ClauseKind::Requires(condition), Boundary::Entry) | (ClauseKind::Ensures(condition), Boundary::Exit) => {
                evaluator.environment.record_reached(clause.span, evaluator.guard);
                evaluator.evaluate_condition(condition)
            }
            (ClauseKind::Assigns(targets), Boundary::Exit) => evaluator.frame_condition_holds(targets),
            (ClauseKind::Requires(_), Boundary::Exit)
            | (ClauseKind::Ensures(_) | ClauseKind::Assigns(_), Boundary::Entry)
            | (ClauseKind::Waitsfor(_), _) => Cond::TRUE,
        });
        match result {
            Some(ClauseValue { applies, value: holds }) => applies.implies(holds),
            None => Cond::TRUE,
        }
    }

    /// The condition that the stub of `function` assumes at its exit, from the clauses that `filter` selects.
    ///
    /// A run-time error makes a clause false. A clause that exceeds a bound, or that reads an array past its bound, is
    /// taken to hold: discarding such an execution would hide that the bound is insufficient.
    pub(super) fn postcondition_holds(&mut self, function: &Function, filter: ClauseFilter) -> Cond {
        let contract = function.contract.as_ref().expect("a stubbed function has a contract");
        let earlier_aborts = self.aborts.take();
        let mut conjuncts = Vec::new();
        let mut bound_aborts = Vec::new();
        for clause in filter.select_clauses(contract) {
            let (clause_holds, reads_past_bound) =
                self.track_reads_past_bound(|evaluator| evaluator.clause_holds(contract, clause, Boundary::Exit));
            let (clause_bound_aborts, errors): (Vec<_>, Vec<_>) =
                self.aborts.take().into_iter().partition(|abort| matches!(abort.kind, AbortKind::BoundExceeded(_)));
            let exceeds_bound = any_abort_occurs(&clause_bound_aborts);
            let has_error = any_abort_occurs(&errors);
            conjuncts.push(exceeds_bound | ((clause_holds | reads_past_bound) & !has_error));
            bound_aborts.extend(clause_bound_aborts);
        }
        let holds = Cond::all(conjuncts);
        for abort in earlier_aborts {
            self.aborts.push(abort.condition, abort.kind);
        }
        // A bound counts as exceeded only in the executions that the other clauses allow.
        for abort in bound_aborts {
            self.aborts.push(holds & abort.condition, abort.kind);
        }
        holds
    }
}
