//! Monitors for trace specifications. A monitor's state is a trace expression, and an event rewrites it to its
//! Brzozowski derivative, the residual.
//!
//! The rules are written once for concrete and symbolic events. Each gives a list of residuals under disjoint
//! conditions. For a concrete event the conditions fold to constants, and at most one residual is left.

mod binding;
mod derivative;
mod expected;
mod matching;
mod simplify;
mod state_set;

pub use state_set::MonitorStateSet;

use crate::base::{budget, limits};
use crate::ir::{EventId, Spec, TraceExpr};
use crate::semantics::{Evaluator, Value};
use crate::smt::term::{Cond, Term};
use binding::{Binding, Bindings};

#[derive(Clone, Copy)]
pub struct Event<'a> {
    pub id: EventId,
    pub arguments: &'a [Term],
}

pub struct Monitor<'m, 'a> {
    pub spec: &'m Spec,
    /// Its bound variables are the variables of the current equation. An unbound one is undefined.
    pub evaluator: &'m mut Evaluator<'a>,
}

impl Monitor<'_, '_> {
    /// The residuals of `state` after `event`, with their disjoint conditions. If none holds, the event is rejected.
    pub fn consume(&mut self, state: &TraceExpr, event: Event) -> Vec<(Cond, TraceExpr)> {
        if state.depth > limits::MAX_SPEC_DEPTH {
            budget::abort_limit_exceeded(format!(
                "the spec `{}` is nested deeper than the limit of {}",
                self.spec.name,
                limits::MAX_SPEC_DEPTH
            ));
        }
        self.unbind_variables();
        self.derive(state, event).into_iter().map(|derivative| (derivative.condition, derivative.residual)).collect()
    }

    /// The condition that the trace may end in `state`.
    pub fn is_accepting(&mut self, state: &TraceExpr) -> Cond {
        self.unbind_variables();
        self.is_nullable(state)
    }

    fn unbind_variables(&mut self) {
        self.evaluator.bound_variables = vec![Value::UNDEFINED; limits::MAX_SPEC_VARIABLES];
    }

    /// Runs `body` with `bindings` in scope, then restores the values that they shadow.
    fn with_bindings<T>(&mut self, bindings: &[Binding], body: impl FnOnce(&mut Self) -> T) -> T {
        let mut shadowed = Bindings::new();
        for &binding in bindings {
            shadowed.push(self.replace_binding(binding));
        }
        let result = body(self);
        for &binding in shadowed.iter().rev() {
            self.replace_binding(binding);
        }
        result
    }

    /// Returns the variable's previous binding.
    fn replace_binding(&mut self, binding: Binding) -> Binding {
        let previous = std::mem::replace(&mut self.evaluator.bound_variables[binding.variable], binding.value.into());
        Binding { variable: binding.variable, value: previous.term() }
    }

    /// Runs `body` with `condition` added to the guard of its run-time errors. `None` if `body` is unreachable.
    fn with_guard<T>(&mut self, condition: Cond, body: impl FnOnce(&mut Self) -> T) -> Option<T> {
        let outer_guard = self.evaluator.guard;
        self.evaluator.guard &= condition;
        let is_reachable = !self.evaluator.guard.is_false() && !self.evaluator.aborts.has_unconditional_abort;
        let result = if is_reachable { Some(body(self)) } else { None };
        self.evaluator.guard = outer_guard;
        result
    }
}
