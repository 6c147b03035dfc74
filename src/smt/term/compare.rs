//! Comparisons, normalized to `sum <= constant` or `sum == constant` with a flat sum.

use num_integer::Integer;

use super::arena::{self, ComparisonOperands};
use super::handle::{Cond, Term};
use super::interval::Interval;
use super::linear::LinearExpr;
use super::node::{Node, Relation, Summand};
use super::variable::Variable;

/// A comparison is distributed over a tree of `ite`s that has at most this many leaves, all of them constants.
const MAX_DISTRIBUTED_LEAVES: u8 = 24;
/// It is also distributed over a counter: a sum of at most this many such trees, with at most this many values.
const MAX_COUNTER_SIZE: usize = 64;

/// A condition that bounds one variable or equates two.
pub enum SimpleConstraint {
    InRange(Variable, Interval),
    /// The first variable equals the second, which was created earlier.
    Equal(Variable, Variable),
}

/// `left - right` in the form `scale * sum - offset`, with constants `scale` and `offset`.
///
/// `sum` has no constant, its coefficients are coprime, and its first coefficient is positive.
struct NormalizedDifference {
    sum: Term,
    scale: Term,
    offset: Term,
}

impl NormalizedDifference {
    fn new(left: Term, right: Term) -> NormalizedDifference {
        let difference = LinearExpr::from_term(left).add_scaled(-Term::ONE, &LinearExpr::from_term(right));
        let mut difference = difference.flatten().introduce_indicators();
        let offset = -difference.take_constant();
        let Some(&first_summand) = difference.summands.first() else {
            return NormalizedDifference { sum: Term::ZERO, scale: Term::ONE, offset };
        };
        let gcd = difference.summands.iter().map(|summand| summand.coefficient).fold(Term::ZERO, compute_gcd);
        let scale = first_summand.coefficient.less_than(Term::ZERO).ite(-gcd, gcd);
        for summand in &mut difference.summands {
            summand.coefficient = summand.coefficient.quotient(scale);
        }
        NormalizedDifference { sum: difference.to_term(), scale, offset }
    }
}

fn compute_gcd(left: Term, right: Term) -> Term {
    left.fold_constants(right, |left, right| Some(left.gcd(&right)), |left, right| left.gcd(&right))
        .expect("coefficients are constants")
}

impl Term {
    #[inline]
    pub fn less_equal(self, other: Term) -> Cond {
        match self.compare_constants(other) {
            Some(ordering) => Cond::from(ordering.is_le()),
            None => self.less_equal_symbolic(other),
        }
    }

    #[inline]
    pub fn less_than(self, other: Term) -> Cond {
        !other.less_equal(self)
    }

    #[inline]
    pub fn equals(self, other: Term) -> Cond {
        if self == other {
            return Cond::TRUE;
        }
        // Constants are interned, so distinct handles have distinct values.
        if self.is_constant() && other.is_constant() {
            return Cond::FALSE;
        }
        self.equals_symbolic(other)
    }

    #[inline]
    pub fn is_nonzero(self) -> Cond {
        !self.equals(Term::ZERO)
    }

    /// `low <= self <= high`.
    pub fn is_between(self, low: Term, high: Term) -> Cond {
        low.less_equal(self) & self.less_equal(high)
    }

    /// `0 <= self < length`.
    #[inline]
    pub fn is_valid_index(self, length: Term) -> Cond {
        Term::ZERO.less_equal(self) & self.less_than(length)
    }

    pub fn is_in_range(self, range: Interval) -> Cond {
        let satisfies_low = range.low.map_or(Cond::TRUE, |low| Term::from(low).less_equal(self));
        let satisfies_high = range.high.map_or(Cond::TRUE, |high| self.less_equal(Term::from(high)));
        satisfies_low & satisfies_high
    }

    fn less_equal_symbolic(self, other: Term) -> Cond {
        if self == other || self.range().is_always_less_equal(other.range()) || self.is_less_equal_by_min_max(other) {
            return Cond::TRUE;
        }
        if other.range().is_always_less(self.range()) {
            return Cond::FALSE;
        }
        // Solve `scale * sum <= offset` for `sum`. A negative `scale` gives `sum >= -floor(offset / -scale)`.
        let NormalizedDifference { sum, scale, offset } = NormalizedDifference::new(self, other);
        let cond = if scale.is_negative_constant() {
            let lower_bound = -offset.div_floor(-scale);
            !sum.less_equal_constant(lower_bound - Term::ONE)
        } else {
            sum.less_equal_constant(offset.div_floor(scale))
        };
        let operands = ComparisonOperands { left: self, right: other };
        arena::with_arena(|arena| arena.comparison_operands.insert(cond, operands));
        cond
    }

    fn less_equal_constant(self, bound: Term) -> Cond {
        if self.is_constant() {
            return self.less_equal(bound);
        }
        let range = self.range();
        if range.is_always_less_equal(bound.range()) {
            return Cond::TRUE;
        }
        if bound.range().is_always_less(range) {
            return Cond::FALSE;
        }
        self.build_comparison(Relation::LessEqual, bound)
    }

    fn equals_symbolic(self, other: Term) -> Cond {
        if self.range().intersect(other.range()).is_empty() {
            return Cond::FALSE;
        }
        // `scale * sum == offset` has an integer solution only if `scale` divides `offset`.
        let NormalizedDifference { sum, scale, offset } = NormalizedDifference::new(self, other);
        if offset.remainder(scale) == Term::ZERO { sum.equals_constant(offset.quotient(scale)) } else { Cond::FALSE }
    }

    fn equals_constant(self, value: Term) -> Cond {
        if self.is_constant() {
            return self.equals(value);
        }
        let range = self.range();
        if range.intersect(value.range()).is_empty() {
            return Cond::FALSE;
        }
        // A term with two values needs only the atom `self <= low`, whichever of them it is compared with.
        if range.size() == Some(2) && value.as_i64().is_some() {
            let low = Term::from(range.low.expect("a range with two values is bounded"));
            let equals_low = self.less_equal_constant(low);
            return if value == low { equals_low } else { !equals_low };
        }
        self.build_comparison(Relation::Equal, value)
    }

    /// Compares `self` with `constant`, distributing the comparison over the last update if `self` is a counter.
    ///
    /// `previous + (c ? a : b) <= k` becomes `c ? previous <= k - a : previous <= k - b`. A solver then learns
    /// clauses about the counter's value after each step, rather than about each path.
    fn build_comparison(self, relation: Relation, constant: Term) -> Cond {
        let atom = Node::Comparison { relation, term: self, constant };
        let counter = LinearExpr::from_term(self).flatten();
        let Some(update) = find_last_counter_update(self, &counter) else { return Cond::from_node(atom) };
        let Some(Node::Ite { cond, then, otherwise }) = update.term.node() else { return Cond::from_node(atom) };
        if let Some(cached) = arena::with_arena(|arena| arena.distributed_comparisons.get(&atom).copied()) {
            return cached;
        }

        let previous_counter = counter.add_scaled(-update.coefficient, &LinearExpr::from_term(update.term));
        let compare_branch = |branch: Term| {
            let mut branch_counter = previous_counter.add_scaled(update.coefficient, &LinearExpr::from_term(branch));
            let offset = branch_counter.take_constant();
            let sum = branch_counter.to_term();
            match relation {
                Relation::LessEqual => sum.less_equal_constant(constant - offset),
                Relation::Equal => sum.equals_constant(constant - offset),
            }
        };
        let result = cond.ite_bool(compare_branch(then), compare_branch(otherwise));
        arena::with_arena(|arena| arena.distributed_comparisons.insert(atom, result));
        result
    }
}

/// The newest summand of `flattened`, the flat form of `term`, if it is small enough to distribute a comparison over.
fn find_last_counter_update(term: Term, flattened: &LinearExpr) -> Option<Summand> {
    let summands = &flattened.summands;
    let is_counter = summands.len() <= MAX_COUNTER_SIZE
        && summands.iter().all(|summand| summand.term.constant_leaf_count() <= MAX_DISTRIBUTED_LEAVES)
        && (summands.len() == 1 || term.range().values(MAX_COUNTER_SIZE).is_some());
    if is_counter { summands.last().copied() } else { None }
}

impl Cond {
    /// If the condition is an inequality, a term `t` for which it is equivalent to `t <= 0`.
    pub fn slack(self) -> Option<Term> {
        let Node::Comparison { relation: Relation::LessEqual, term, constant } = self.node() else { return None };
        Some(if self.is_negated() { constant + Term::ONE - term } else { term - constant })
    }

    pub fn as_simple_constraint(self) -> Option<SimpleConstraint> {
        let Node::Comparison { relation, term, constant } = self.node() else { return None };
        let value = constant.as_i64()?;
        match relation {
            Relation::LessEqual => {
                let range = if self.is_negated() {
                    Interval { low: Some(value + 1), high: None }
                } else {
                    Interval { low: None, high: Some(value) }
                };
                Some(SimpleConstraint::InRange(term.as_variable()?, range))
            }
            Relation::Equal if self.is_negated() => None,
            Relation::Equal => match LinearExpr::from_term(term).summands[..] {
                [summand] => Some(SimpleConstraint::InRange(summand.term.as_variable()?, Interval::new(value, value))),
                [older, newer] if older.coefficient == Term::ONE && newer.coefficient == -Term::ONE && value == 0 => {
                    Some(SimpleConstraint::Equal(newer.term.as_variable()?, older.term.as_variable()?))
                }
                _ => None,
            },
        }
    }
}
