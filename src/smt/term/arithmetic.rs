//! Addition, multiplication and division of terms.

use std::ops::{Add, Mul, Neg, Sub};

use num_integer::Integer;

use super::handle::Term;
use super::interval::Interval;
use super::linear::LinearExpr;
use super::node::{BinaryOperator, Node};

/// A symbolic factor or divisor with at most this many values is case-split, which keeps the formula linear.
const MAX_LINEARIZED_VALUES: usize = 33;

impl Add for Term {
    type Output = Term;

    #[inline]
    fn add(self, other: Term) -> Term {
        self.fold_constants(other, i64::checked_add, |left, right| left + right)
            .unwrap_or_else(|| self.add_scaled(Term::ONE, other))
    }
}

impl Sub for Term {
    type Output = Term;

    #[inline]
    fn sub(self, other: Term) -> Term {
        self.fold_constants(other, i64::checked_sub, |left, right| left - right)
            .unwrap_or_else(|| self.add_scaled(-Term::ONE, other))
    }
}

impl Neg for Term {
    type Output = Term;

    #[inline]
    fn neg(self) -> Term {
        Term::ZERO - self
    }
}

impl Mul for Term {
    type Output = Term;

    #[inline]
    fn mul(self, other: Term) -> Term {
        self.fold_constants(other, i64::checked_mul, |left, right| left * right)
            .unwrap_or_else(|| self.multiply_symbolic(other))
    }
}

impl Term {
    /// `self + factor * other`, for a constant `factor`.
    fn add_scaled(self, factor: Term, other: Term) -> Term {
        LinearExpr::from_term(self).add_scaled(factor, &LinearExpr::from_term(other)).to_term()
    }

    fn multiply_symbolic(self, other: Term) -> Term {
        // `narrow` is the constant factor, or else the one with fewer values.
        let mut factors = [self, other];
        factors.sort_by_key(|factor| (!factor.is_constant(), factor.range().size().unwrap_or(usize::MAX), *factor));
        let [narrow, wide] = factors;
        if narrow.is_constant() {
            return LinearExpr::from_term(wide).scale(narrow).to_term();
        }
        if let Some(product) = narrow.case_split(MAX_LINEARIZED_VALUES, |value| value * wide) {
            return product;
        }
        let node = Node::Binary { operator: BinaryOperator::Multiply, left: narrow, right: wide };
        Term::from_node(node, narrow.range().multiply(wide.range()))
    }

    /// `build_case(self)` as a chain of `ite`s over the values of `self`, if it has at most `max_case_count` values.
    pub fn case_split(self, max_case_count: usize, build_case: impl Fn(Term) -> Term) -> Option<Term> {
        let mut descending_values = self.range().values(max_case_count)?.rev().map(Term::from);
        let mut chain = build_case(descending_values.next()?);
        for value in descending_values {
            chain = self.less_equal(value).ite(build_case(value), chain);
        }
        Some(chain)
    }

    /// Floor division. `divisor` must be positive under every assignment, not only on the current path.
    pub(super) fn div_floor(self, divisor: Term) -> Term {
        let folded = self.fold_constants(divisor, i64::checked_div_euclid, |left, right| left.div_floor(&right));
        if let Some(quotient) = folded {
            return quotient;
        }
        if divisor == Term::ONE {
            return self;
        }
        let node = Node::Binary { operator: BinaryOperator::DivFloor, left: self, right: divisor };
        Term::from_node(node, self.range().div_floor(divisor))
    }

    /// The remainder of `div_floor`, with the same precondition.
    pub(super) fn mod_floor(self, divisor: Term) -> Term {
        let folded = self.fold_constants(divisor, i64::checked_rem_euclid, |left, right| left.mod_floor(&right));
        if let Some(remainder) = folded {
            return remainder;
        }
        // With only one possible quotient, the remainder is linear.
        if let Some(quotients) = self.range().div_floor(divisor).values(1) {
            return self - divisor * Term::from(*quotients.start());
        }
        let range = Interval { low: Some(0), high: divisor.range().high.map(|high| high - 1) };
        Term::from_node(Node::Binary { operator: BinaryOperator::ModFloor, left: self, right: divisor }, range)
    }

    /// Truncating division, like C's `/`. A zero `divisor` is treated as 1; the caller must report the error.
    pub fn quotient(self, divisor: Term) -> Term {
        let divisor = if divisor == Term::ZERO { Term::ONE } else { divisor };
        if let Some(quotient) = self.fold_constants(divisor, i64::checked_div, |left, right| left / right) {
            return quotient;
        }
        if let Some(quotient) = linearize_division(divisor, |value| self.quotient(value)) {
            return quotient;
        }
        let quotient = self.divide_magnitudes(divisor, Term::div_floor);
        divisor.less_than(Term::ZERO).ite(-quotient, quotient)
    }

    /// The remainder of `quotient`, like C's `%`. A zero `divisor` is treated as 1.
    pub fn remainder(self, divisor: Term) -> Term {
        let divisor = if divisor == Term::ZERO { Term::ONE } else { divisor };
        if let Some(remainder) = self.fold_constants(divisor, i64::checked_rem, |left, right| left % right) {
            return remainder;
        }
        if let Some(remainder) = linearize_division(divisor, |value| self.remainder(value)) {
            return remainder;
        }
        self.divide_magnitudes(divisor, Term::mod_floor)
    }

    /// `divide(|self|, max(|divisor|, 1))`, negated if `self` is negative.
    fn divide_magnitudes(self, divisor: Term, divide: fn(Term, Term) -> Term) -> Term {
        let positive_divisor = divisor.maximum(-divisor).maximum(Term::ONE);
        let is_negative = self.less_than(Term::ZERO);
        if is_negative.is_false() {
            return divide(self, positive_divisor);
        }
        let if_negative = -divide(-self, positive_divisor);
        let if_nonnegative = divide(self, positive_divisor);
        is_negative.ite(if_negative, if_nonnegative)
    }
}

/// `divide_by(divisor)` as a case split, if `divisor` is symbolic and has few values.
fn linearize_division(divisor: Term, divide_by: impl Fn(Term) -> Term) -> Option<Term> {
    if divisor.is_constant() { None } else { divisor.case_split(MAX_LINEARIZED_VALUES, divide_by) }
}
