//! Executes a contract stub: havocs the result and the assignable globals, then assumes the postconditions.

use super::assigns::{AssignsSet, GlobalLocation};
use super::clauses::{ClauseFilter, ClauseValue};
use crate::base::source::Span;
use crate::ir::{ClauseKind, Contract, GlobalUse, Type, Variable};
use crate::semantics::snapshot::Snapshot;
use crate::semantics::variable::Lengths;
use crate::semantics::{AbortKind, Interpreter, NondetRequest, StepAborts, Value};
use crate::smt::term::{Cond, Term};

/// The condition that `location` may be modified: it is in the `assigns` set of every behavior that applies.
fn is_assignable(assigns_sets: &[ClauseValue<AssignsSet>], location: GlobalLocation) -> Cond {
    Cond::all(assigns_sets.iter().map(|set| set.applies.implies(set.value.contains(location))))
}

/// Whether the `assigns` clause of a behavior without assumptions omits `global`. The test is syntactic, so that a
/// symbolic engine and the machine that replays its witness havoc the same globals.
fn is_never_assigned(contract: &Contract, global: usize) -> bool {
    contract.clauses.iter().any(|clause| {
        let ClauseKind::Assigns(targets) = &clause.kind else { return false };
        let always_applies = contract.behaviors[clause.behavior].assumptions.is_empty();
        always_applies && targets.iter().all(|target| target.global != global)
    })
}

/// The lengths of `value` in the dimensions for which `variable` declares a length.
fn collect_fixed_lengths(variable: &Variable, value: &Value) -> Lengths {
    let mut lengths = Lengths::new();
    for (dimension, declared_length) in variable.lengths.iter().enumerate() {
        match value.shape().get(dimension) {
            Some(length) if declared_length.is_some() => {
                let (_, length) = length.split_definedness();
                lengths.push(Some(length));
            }
            _ => lengths.push(None),
        }
    }
    lengths
}

impl Interpreter<'_> {
    /// Gives the assignable globals and the result arbitrary values that satisfy the clauses without `@`. Returns the
    /// result.
    pub fn apply_contract(&mut self) -> Value {
        let function = self.current_function();
        let contract = function.contract.as_ref().expect("a stubbed function has a contract");
        let pre_state = self.take_snapshot(contract, &Value::UNDEFINED);
        let assigns_sets = self.evaluate_assigns_clauses(contract, &pre_state);

        // These are recorded after the assumption, so that the length of a new value exceeds its bound only if the
        // postconditions allow that length.
        let mut bound_aborts = StepAborts::default();
        let mut stays_defined = Cond::TRUE;
        for (global, old) in pre_state.globals.iter().enumerate() {
            if is_never_assigned(contract, global) {
                continue;
            }
            let mut new = self.havoc_global(global, old, &assigns_sets, &mut bound_aborts);
            match function.global_uses[global] {
                // The body leaves it unchanged, so the stub must not define it.
                GlobalUse::Unused => new = Value::ite(old.is_fully_defined(), &new, old),
                GlobalUse::WriteOnly => stays_defined &= old.stays_defined_in(&new),
                GlobalUse::Read => {}
            }
            self.process.globals[global] = new;
        }
        let result = self.havoc_result(&mut bound_aborts);

        let post_state = self.take_snapshot(contract, &result);
        let holds = self.contract_evaluator(&post_state).postcondition_holds(function, ClauseFilter::Local);
        self.aborts.push(!(holds & stays_defined), AbortKind::AssumptionFailed(function.span));
        for abort in bound_aborts.take() {
            self.aborts.push(abort.condition, abort.kind);
        }
        result
    }

    fn evaluate_assigns_clauses(&mut self, contract: &Contract, pre_state: &Snapshot) -> Vec<ClauseValue<AssignsSet>> {
        let mut evaluator = self.contract_evaluator(pre_state);
        let mut assigns_sets = Vec::new();
        for clause in &contract.clauses {
            let ClauseKind::Assigns(targets) = &clause.kind else { continue };
            let set =
                evaluator.with_clause_guard(contract, clause, |evaluator| evaluator.evaluate_assigns_set(targets));
            assigns_sets.extend(set);
        }
        assigns_sets
    }

    /// The value of `global` after the call: arbitrary where it is assignable, and `old` elsewhere.
    fn havoc_global(
        &mut self,
        global: usize,
        old: &Value,
        assigns_sets: &[ClauseValue<AssignsSet>],
        bound_aborts: &mut StepAborts,
    ) -> Value {
        let variable = &self.context.program.globals[global];
        let lengths = collect_fixed_lengths(variable, old);
        let mut request = self.build_havoc_request(&variable.name, variable.span, variable.ty, &lengths);
        request.may_be_undefined = self.current_function().global_uses[global] == GlobalUse::WriteOnly;
        let fresh = self.environment.fresh_value(&request, bound_aborts);

        let mut updated = old.clone();
        for (index, (item, fresh_item)) in updated.items_mut().iter_mut().zip(fresh.items()).enumerate() {
            let element = GlobalLocation { global, element: Some(index) };
            *item = Value::ite(is_assignable(assigns_sets, element), fresh_item, item);
        }
        let whole_variable = GlobalLocation { global, element: None };
        Value::ite(is_assignable(assigns_sets, whole_variable), &fresh, &updated)
    }

    /// An arbitrary value of the result type; undefined for a `void` function.
    fn havoc_result(&mut self, bound_aborts: &mut StepAborts) -> Value {
        let function = self.current_function();
        let Some(ty) = function.result else { return Value::UNDEFINED };
        let lengths: Lengths = smallvec::smallvec![None; ty.rank];
        let request = self.build_havoc_request(&format!("{}.result", function.name), function.span, ty, &lengths);
        self.environment.fresh_value(&request, bound_aborts)
    }

    fn build_havoc_request<'l>(
        &self,
        name: &str,
        span: Span,
        ty: Type,
        shape: &'l [Option<Term>],
    ) -> NondetRequest<'l> {
        let name = format!("{name}@{}", self.pid);
        NondetRequest { name, span, ty, shape, range: ty.range(), may_be_undefined: false, copy_count: usize::MAX }
    }
}
