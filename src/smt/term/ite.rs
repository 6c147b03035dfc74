//! If-then-else on integer terms, including terms that may be undefined.

use super::arena;
use super::handle::{Cond, Term};
use super::interval::Interval;
use super::linear::LinearExpr;
use super::node::Node;

impl From<Cond> for Term {
    /// 1 if `cond` holds, and 0 otherwise.
    #[inline]
    fn from(cond: Cond) -> Term {
        cond.ite(Term::ONE, Term::ZERO)
    }
}

impl Term {
    /// The condition under which the term is defined, and an always defined term that equals it under that condition.
    #[inline]
    pub fn split_definedness(self) -> (Cond, Term) {
        if self.is_constant() {
            return (Cond::TRUE, self);
        }
        match self.node() {
            Some(Node::Unit) => (Cond::FALSE, Term::ZERO),
            Some(Node::MaybeUndefined { is_defined, value }) => (is_defined, value),
            _ => (Cond::TRUE, self),
        }
    }
}

impl Cond {
    /// `self ? then : otherwise`. Either branch may be undefined.
    #[inline]
    pub fn ite(self, then: Term, otherwise: Term) -> Term {
        match self {
            Cond::TRUE => then,
            Cond::FALSE => otherwise,
            _ if then == otherwise => then,
            _ => build_maybe_undefined_ite(self, then, otherwise),
        }
    }
}

/// Builds separate `ite`s for the value and for its definedness, so that `Node::MaybeUndefined` stays at the root.
fn build_maybe_undefined_ite(cond: Cond, then: Term, otherwise: Term) -> Term {
    let (is_then_defined, then_value) = then.split_definedness();
    let (is_otherwise_defined, otherwise_value) = otherwise.split_definedness();
    let value = if is_then_defined.is_false() {
        otherwise_value
    } else if is_otherwise_defined.is_false() {
        then_value
    } else if cond.is_negated() {
        build_defined_ite(!cond, otherwise_value, then_value)
    } else {
        build_defined_ite(cond, then_value, otherwise_value)
    };
    match cond.ite_bool(is_then_defined, is_otherwise_defined) {
        Cond::TRUE => value,
        Cond::FALSE => Term::UNDEFINED,
        is_defined => Term::from_node(Node::MaybeUndefined { is_defined, value }, Interval::ANY),
    }
}

/// `cond` is a positive literal, and both branches are always defined.
fn build_defined_ite(cond: Cond, mut then: Term, mut otherwise: Term) -> Term {
    debug_assert!(!cond.is_negated() && !cond.is_constant(), "`cond` is not a positive literal");
    // A branch that tests `cond` again is replaced by the case that applies.
    if let Some(Node::Ite { cond: inner_cond, then: inner_then, .. }) = then.node()
        && inner_cond == cond
    {
        then = inner_then;
    }
    if let Some(Node::Ite { cond: inner_cond, otherwise: inner_otherwise, .. }) = otherwise.node()
        && inner_cond == cond
    {
        otherwise = inner_otherwise;
    }
    if then == otherwise {
        return then;
    }
    if let Some(extremum) = rewrite_as_extremum(cond, then, otherwise) {
        return extremum;
    }
    if let Some(sum) = factor_common_summands(cond, then, otherwise) {
        return sum;
    }
    Term::from_node(Node::Ite { cond, then, otherwise }, then.range().hull(otherwise.range()))
}

/// Rewrites `a <= b ? a : b` to `min(a, b)` and `a <= b ? b : a` to `max(a, b)`, for either polarity of `cond`.
fn rewrite_as_extremum(cond: Cond, then: Term, otherwise: Term) -> Option<Term> {
    for (literal, if_true, if_false) in [(cond, then, otherwise), (!cond, otherwise, then)] {
        let Some(operands) = arena::with_arena(|arena| arena.comparison_operands.get(&literal).copied()) else {
            continue;
        };
        if operands.left == if_true && operands.right == if_false {
            return Some(then.minimum(otherwise));
        }
        if operands.left == if_false && operands.right == if_true {
            return Some(then.maximum(otherwise));
        }
    }
    None
}

/// Rewrites `c ? t + x : t + y` to `t + (c ? x : y)`, so that conditional additions commute syntactically.
fn factor_common_summands(cond: Cond, then: Term, otherwise: Term) -> Option<Term> {
    let then_sum = LinearExpr::from_term(then);
    let otherwise_sum = LinearExpr::from_term(otherwise);
    let mut common_sum = otherwise_sum.clone();
    common_sum.summands.retain(|summand| then_sum.summands.contains(summand));
    if common_sum.summands.is_empty() {
        return None;
    }
    let common_term = common_sum.to_term();
    let then_residual = then_sum.add_scaled(-Term::ONE, &common_sum).to_term();
    let otherwise_residual = otherwise_sum.add_scaled(-Term::ONE, &common_sum).to_term();
    Some(common_term + cond.ite(then_residual, otherwise_residual))
}
