//! Maxima and minima of terms, simplified by their ranges and by the `MinMaxNormalizer`.

use super::arena;
use super::handle::Term;
use super::min_max_normalizer::{Extremum, MinMaxNormalizer};
use super::node::{BinaryOperator, Node};
use crate::base::budget;

const FUEL_PER_BDD_OPERATION: u64 = 2;

/// Runs `body` on the arena's normalizer, and consumes fuel for its BDD operations.
fn with_normalizer<T>(body: impl FnOnce(&mut MinMaxNormalizer) -> T) -> T {
    let mut operation_count = 0;
    let result = arena::with_arena(|arena| {
        let normalizer = &mut arena.min_max_normalizer;
        let count_before = normalizer.operation_count();
        let result = body(normalizer);
        operation_count = normalizer.operation_count() - count_before;
        result
    });
    budget::consume_fuel(FUEL_PER_BDD_OPERATION * operation_count);
    result
}

fn build_extremum(extremum: Extremum, left: Term, right: Term) -> Term {
    for (lesser, greater) in [(left, right), (right, left)] {
        let is_ordered = match lesser.compare_constants(greater) {
            Some(ordering) => ordering.is_le(),
            None => lesser.range().is_always_less_equal(greater.range()),
        };
        if is_ordered {
            return match extremum {
                Extremum::Max => greater,
                Extremum::Min => lesser,
            };
        }
    }

    // The operands are sorted by handle, so that both argument orders give the same node.
    let first = left.min(right);
    let second = left.max(right);
    let (function, equivalent_term) = with_normalizer(|normalizer| {
        let function = normalizer.compute_function(extremum, first, second);
        (function, function.and_then(|function| normalizer.find_term(function)))
    });
    if let Some(term) = equivalent_term {
        return term;
    }

    let (operator, range) = match extremum {
        Extremum::Max => (BinaryOperator::Max, first.range().max(second.range())),
        Extremum::Min => (BinaryOperator::Min, first.range().min(second.range())),
    };
    let term = Term::from_node(Node::Binary { operator, left: first, right: second }, range);
    if let Some(function) = function {
        with_normalizer(|normalizer| normalizer.register_term(term, function));
    }
    term
}

impl Term {
    pub fn maximum(self, other: Term) -> Term {
        build_extremum(Extremum::Max, self, other)
    }

    pub fn minimum(self, other: Term) -> Term {
        build_extremum(Extremum::Min, self, other)
    }

    /// Whether `self <= other` follows from the nesting of the maxima and minima in both terms.
    pub(super) fn is_less_equal_by_min_max(self, other: Term) -> bool {
        with_normalizer(|normalizer| normalizer.proves_less_equal(self, other))
    }
}
