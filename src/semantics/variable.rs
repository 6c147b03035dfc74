//! Evaluates declarations and lvalues, and checks array lengths.

use itertools::Itertools;
use smallvec::SmallVec;

use super::abort::{BoundKind, BoundSite};
use super::evaluator::Evaluator;
use super::value::{Value, defined_part};
use crate::base::source::Span;
use crate::base::verdict::Kind as ViolationKind;
use crate::ir::{Expr, Place};
use crate::smt::term::{Cond, Term};

/// For each dimension, its fixed length, or `None` if it may have any length.
pub type Lengths = SmallVec<[Option<Term>; 2]>;

impl Evaluator<'_> {
    pub(super) fn evaluate_lengths(&mut self, length_exprs: &[Option<Expr>]) -> Lengths {
        length_exprs.iter().map(|expr| expr.as_ref().map(|expr| self.evaluate_length(expr))).collect()
    }

    fn evaluate_length(&mut self, expr: &Expr) -> Term {
        let length = self.evaluate_scalar(expr);
        self.report_violation_if(length.less_than(Term::ZERO), ViolationKind::InvalidArgument, expr.span, |_| {
            format!("the array length {length} is negative")
        });
        length
    }

    /// Returns the initial value of a declared variable. A scalar `initializer` of an array fills it.
    pub(super) fn evaluate_declaration(&mut self, length_exprs: &[Option<Expr>], initializer: Option<&Expr>) -> Value {
        if length_exprs.is_empty() {
            return initializer.map_or(Value::UNDEFINED, |initializer| self.evaluate(initializer));
        }
        let lengths = self.evaluate_lengths(length_exprs);
        let value = initializer.map_or(Value::UNDEFINED, |initializer| self.evaluate(initializer));
        if self.aborts.has_unconditional_abort {
            return Value::UNDEFINED;
        }
        if let Value::Array(_) = value {
            self.check_lengths(&lengths, &value, self.site);
            return value;
        }
        let shape: SmallVec<[Term; 2]> = lengths.iter().map(|length| length.unwrap_or(Term::UNDEFINED)).collect();
        if lengths.contains(&None) {
            return Value::array(shape, Vec::new());
        }
        let mut extents = SmallVec::<[usize; 2]>::new();
        for (&length, expr) in shape.iter().zip(length_exprs.iter().flatten()) {
            extents.push(self.compute_extent(length, expr.span));
        }
        Value::build(&shape, &extents, &mut |_| value.term())
    }

    /// Returns the number of items to allocate for a dimension of this `length`.
    fn compute_extent(&mut self, length: Term, span: Span) -> usize {
        if !length.is_constant() {
            return self.apply_size_bound(BoundSite { span, kind: BoundKind::Length }, length);
        }
        let is_negative = length.less_than(Term::ZERO).is_true();
        length.as_usize().unwrap_or(if is_negative { 0 } else { usize::MAX })
    }

    /// Checks that `value` has each of the `fixed_lengths`.
    pub(super) fn check_lengths(&mut self, fixed_lengths: &[Option<Term>], value: &Value, span: Span) {
        let dimensions = || fixed_lengths.iter().zip(value.shape());
        let equalities = dimensions().filter_map(|(&fixed, &actual)| Some(fixed?.equals(defined_part(actual))));
        self.report_violation_if(!Cond::all(equalities), ViolationKind::ShapeMismatch, span, |_| {
            let actual = value.shape().iter().join(" × ");
            let expected = dimensions().map(|(fixed, &actual)| fixed.unwrap_or(actual)).join(" × ");
            format!("an array of length {actual} is stored where the length is fixed at {expected}")
        });
    }

    /// Returns the value at `place`, which may be undefined, and checks its evaluated `indices`.
    pub(super) fn load_place(&mut self, place: &Place, indices: &[Term]) -> Value {
        let element = indices.first().and_then(|index| index.as_usize());
        let mut value = self.load_variable(place.var, element);
        for &index in indices {
            let array = self.unwrap_defined(value, place.name_span, None);
            self.check_index(&array, index, place.name_span, place.span);
            value = self.load_item(&array, index);
        }
        value
    }
}
