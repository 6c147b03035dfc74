//! The values that matching an event gives to the variables of a spec.

use smallvec::SmallVec;

use crate::smt::term::{Cond, Term};

#[derive(Clone, Copy)]
pub(super) struct Binding {
    /// The index of a `Var::Bound`.
    pub variable: usize,
    /// `Term::UNDEFINED` makes the variable unbound.
    pub value: Term,
}

/// A substitution. Each binding propagates up the trace expression to the `let` that declares its variable.
pub(super) type Bindings = SmallVec<[Binding; 2]>;

/// The bindings that an event produces if `condition` holds.
pub(super) struct GuardedBindings {
    pub condition: Cond,
    pub bindings: Bindings,
}

impl GuardedBindings {
    pub fn without_bindings(condition: Cond) -> GuardedBindings {
        GuardedBindings { condition, bindings: Bindings::new() }
    }
}

pub(super) fn find_value(bindings: &[Binding], variable: usize) -> Option<Term> {
    bindings.iter().find(|binding| binding.variable == variable).map(|binding| binding.value)
}

/// The union of two substitutions, under the condition that they agree on their common variables.
pub(super) fn merge_bindings(left: &Bindings, right: &Bindings) -> GuardedBindings {
    let mut merged = GuardedBindings { condition: Cond::TRUE, bindings: left.clone() };
    for &binding in right {
        match find_value(left, binding.variable) {
            Some(left_value) => merged.condition &= left_value.equals(binding.value),
            None => merged.bindings.push(binding),
        }
    }
    merged
}
