//! Applies operators to evaluated operands, with their run-time checks.

use super::abort::{AbortKind, BoundExceeded, BoundKind, BoundSite};
use super::evaluator::Evaluator;
use super::value::{Value, defined_part, feasible_indices};
use crate::base::budget;
use crate::base::source::Span;
use crate::base::verdict::Kind as ViolationKind;
use crate::ir::{BinaryOp, UnaryOp};
use crate::smt::term::{Cond, Term};

#[inline]
pub fn apply_unary(op: UnaryOp, operand: Term) -> Term {
    match op {
        UnaryOp::Negate => -operand,
        UnaryOp::Complement => -operand - Term::ONE,
        UnaryOp::Abs => operand.maximum(-operand),
        UnaryOp::Not => (!operand.is_nonzero()).into(),
    }
}

/// Applies `<`, `<=`, `>` or `>=`.
#[inline]
pub fn apply_comparison(op: BinaryOp, left: Term, right: Term) -> Cond {
    match op {
        BinaryOp::Less => left.less_than(right),
        BinaryOp::LessEqual => left.less_equal(right),
        BinaryOp::Greater => right.less_than(left),
        BinaryOp::GreaterEqual => right.less_equal(left),
        _ => unreachable!("{op:?} is not an ordering comparison"),
    }
}

/// The conjuncts that an elementwise comparison of two arrays collects.
#[derive(Default)]
struct ArrayComparison {
    is_defined: Vec<Cond>,
    is_equal: Vec<Cond>,
}

impl Evaluator<'_> {
    /// Applies an operator that takes two scalars and does not short-circuit.
    pub(super) fn apply_binary(&mut self, op: BinaryOp, left: Term, right: Term, span: Span) -> Term {
        match op {
            BinaryOp::Add => left + right,
            BinaryOp::Subtract => left - right,
            BinaryOp::Multiply => left * right,
            BinaryOp::Divide | BinaryOp::Remainder => {
                self.report_violation_if(!right.is_nonzero(), ViolationKind::DivisionByZero, span, |_| {
                    format!("division of {left} by zero")
                });
                if op == BinaryOp::Divide { left.quotient(right) } else { left.remainder(right) }
            }
            // Where `bitwise` does not apply, `|` and `^` are reduced to `&` by arithmetic identities.
            BinaryOp::BitAnd => match left.bitwise(right, |left_bit, right_bit| left_bit & right_bit) {
                Some(result) => result,
                None => self.apply_bit_and(left, right, span),
            },
            BinaryOp::BitOr => match left.bitwise(right, |left_bit, right_bit| left_bit | right_bit) {
                Some(result) => result,
                None => left + right - self.apply_bit_and(left, right, span),
            },
            BinaryOp::BitXor => {
                match left.bitwise(right, |left_bit, right_bit| left_bit.ite_bool(!right_bit, right_bit)) {
                    Some(result) => result,
                    None => left + right - self.apply_bit_and(left, right, span) * Term::from(2_i64),
                }
            }
            BinaryOp::ShiftLeft => self.apply_shift(left, right, span, Term::shift_left),
            BinaryOp::ShiftRight => self.apply_shift(left, right, span, Term::shift_right),
            BinaryOp::Max => left.maximum(right),
            BinaryOp::Min => left.minimum(right),
            BinaryOp::Less | BinaryOp::LessEqual | BinaryOp::Greater | BinaryOp::GreaterEqual => {
                apply_comparison(op, left, right).into()
            }
            BinaryOp::Equal | BinaryOp::NotEqual | BinaryOp::And | BinaryOp::Or | BinaryOp::Implies => {
                unreachable!("{op:?} is evaluated as a condition")
            }
        }
    }

    /// `&` is exact if either operand fits in the bound on the bit width. Other executions exceed the bound.
    fn apply_bit_and(&mut self, left: Term, right: Term, span: Span) -> Term {
        if let Some(result) = left.bit_and(right) {
            return result;
        }
        let site = BoundSite { span, kind: BoundKind::Bits };
        let bound = self.environment.size_bound(site, left);
        let width = bound as u64;
        let exceeded = BoundExceeded { site, bound, required: (bound + 1).into() };
        let is_exceeded = self.guard & !left.fits_in_bits(width) & !right.fits_in_bits(width);
        self.aborts.push(is_exceeded, AbortKind::BoundExceeded(exceeded));
        left.fits_in_bits(width).ite(left.bit_and_within(right, width), right.bit_and_within(left, width))
    }

    /// `shift` needs a constant count, so a symbolic `count` becomes a case split up to its bound.
    fn apply_shift(&mut self, value: Term, count: Term, span: Span, shift: fn(Term, Term) -> Term) -> Term {
        self.report_violation_if(count.less_than(Term::ZERO), ViolationKind::InvalidArgument, span, |_| {
            format!("the shift count {count} is negative")
        });
        if count.is_constant() {
            return self.with_guard(Term::ZERO.less_equal(count), |_| shift(value, count)).unwrap_or(value);
        }
        let max_count = self.apply_size_bound(BoundSite { span, kind: BoundKind::Range }, count);
        let mut candidates = feasible_indices(count, max_count + 1).rev().map(Term::from);
        let Some(largest) = candidates.next() else { return value };
        let mut result = shift(value, largest);
        for candidate in candidates {
            result = count.less_equal(candidate).ite(shift(value, candidate), result);
        }
        result
    }

    /// Applies `==`. It reads every element of arrays of the same shape, and none of arrays of different shapes.
    #[inline]
    pub(super) fn apply_equality(&mut self, left: &Value, right: &Value, span: Span) -> Cond {
        if let (Value::Scalar(left), Value::Scalar(right)) = (left, right) {
            return defined_part(*left).equals(defined_part(*right));
        }
        self.compare_arrays(left, right, span)
    }

    fn compare_arrays(&mut self, left: &Value, right: &Value, span: Span) -> Cond {
        let has_same_shape = left.has_same_shape(right);
        let mut comparison = ArrayComparison::default();
        if !has_same_shape.is_false() {
            self.compare_items(left, right, Cond::TRUE, &mut comparison);
        }
        self.report_violation_if(
            has_same_shape & !Cond::all(comparison.is_defined),
            ViolationKind::Uninitialized,
            span,
            |_| "an array that is compared has an uninitialized element".into(),
        );
        has_same_shape & Cond::all(comparison.is_equal)
    }

    /// Compares two corresponding items recursively. `in_bounds` is the condition that both exist.
    fn compare_items(&mut self, left: &Value, right: &Value, in_bounds: Cond, comparison: &mut ArrayComparison) {
        budget::consume_fuel(1);
        if let (Value::Scalar(left), Value::Scalar(right)) = (left, right) {
            let (is_left_defined, left) = left.split_definedness();
            let (is_right_defined, right) = right.split_definedness();
            comparison.is_defined.push(in_bounds.implies(is_left_defined & is_right_defined));
            comparison.is_equal.push(in_bounds.implies(left.equals(right)));
            return;
        }
        // The messages in a channel, unlike the rows of an array, may differ in length.
        let has_same_shape = left.has_same_shape(right);
        comparison.is_equal.push(in_bounds.implies(has_same_shape));
        self.with_guard(in_bounds & has_same_shape, |this| {
            this.record_items_read(left, left.length());
            this.record_items_read(right, right.length());
        });
        let stored_operands = [left, right].into_iter().filter(|operand| operand.channel_slice().is_none());
        let Some(item_count) = stored_operands.map(|operand| operand.items().len()).min() else {
            budget::abort_unsupported("`prove` cannot compare two whole channels; use `\\forall`")
        };
        for index in 0..item_count {
            let left_item = self.load_item(left, index.into());
            let right_item = self.load_item(right, index.into());
            let item_in_bounds = in_bounds & has_same_shape & left.is_in_bounds(index);
            self.compare_items(&left_item, &right_item, item_in_bounds, comparison);
        }
    }
}
