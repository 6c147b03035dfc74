//! Values: scalar terms, and copy-on-write arrays of values.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use itertools::{EitherOrBoth, Itertools};
use smallvec::SmallVec;

use crate::base::budget;
use crate::base::limits;
use crate::smt::term::{Cond, Interval, Model, Term};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    /// The undefined scalar also represents an array that has no length yet.
    Scalar(Term),
    Array(Arc<Array>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Array {
    /// The length of each dimension.
    pub shape: SmallVec<[Term; 2]>,
    /// With a symbolic length, as many items as its bound allows. Those beyond the length are meaningless.
    pub items: Vec<Value>,
    /// If `Some`, the items are the messages of an unbounded channel, and are read through the environment.
    pub slice: Option<ChannelSlice>,
}

/// The messages of `channel` from the position `start` on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ChannelSlice {
    pub channel: usize,
    pub start: Term,
}

impl From<Term> for Value {
    fn from(term: Term) -> Value {
        Value::Scalar(term)
    }
}

impl Value {
    pub const UNDEFINED: Value = Value::Scalar(Term::UNDEFINED);

    pub fn array(shape: impl IntoIterator<Item = Term>, items: Vec<Value>) -> Value {
        budget::consume_fuel(1 + items.len() as u64 / 8);
        Value::Array(Arc::new(Array { shape: shape.into_iter().collect(), items, slice: None }))
    }

    /// An array whose inner dimensions are those of its first item.
    pub fn list(length: Term, items: Vec<Value>) -> Value {
        let row_shape = SmallVec::<[Term; 2]>::from_slice(items.first().map_or(&[], Value::shape));
        Value::array(std::iter::once(length).chain(row_shape), items)
    }

    /// An array with `extents[d]` items in dimension `d`, or a scalar if there is no dimension.
    /// `make_element` returns the element at the given indices.
    pub fn build(shape: &[Term], extents: &[usize], make_element: &mut impl FnMut(&[usize]) -> Term) -> Value {
        check_array_size(extents.iter().copied());
        build_subarray(shape, extents, &mut Vec::new(), make_element)
    }

    /// The term of a scalar, which may be undefined. An array gives the undefined term.
    #[inline]
    pub fn term(&self) -> Term {
        if let Value::Scalar(term) = self { *term } else { Term::UNDEFINED }
    }

    /// The value that a scalar has if it is defined.
    #[inline]
    pub fn scalar_value(&self) -> Term {
        defined_part(self.term())
    }

    pub fn shape(&self) -> &[Term] {
        if let Value::Array(array) = self { &array.shape } else { &[] }
    }

    pub fn items(&self) -> &[Value] {
        if let Value::Array(array) = self { &array.items } else { &[] }
    }

    /// Copies the array first if it is shared.
    pub fn items_mut(&mut self) -> &mut [Value] {
        let Value::Array(array) = self else { return &mut [] };
        if Arc::strong_count(array) > 1 {
            budget::consume_fuel(array.items.len() as u64 / 8);
        }
        &mut Arc::make_mut(array).items
    }

    /// Replaces the array's lengths by the `fixed_lengths` that they were checked to equal. The fixed lengths of a
    /// variable are therefore the same terms on every path, which the encoding of shared memory requires.
    pub(super) fn with_lengths(mut self, fixed_lengths: &[Option<Term>]) -> Value {
        let mut dimensions = fixed_lengths.iter().zip(self.shape());
        let has_other_length = dimensions.any(|(fixed, &length)| fixed.is_some_and(|fixed| fixed != length));
        if has_other_length && let Value::Array(array) = &mut self {
            let Array { shape, items, .. } = Arc::make_mut(array);
            for (length, fixed) in shape.iter_mut().zip(fixed_lengths) {
                *length = fixed.unwrap_or(*length);
            }
            if let Some(item_count) = shape[0].as_usize() {
                items.resize(item_count, Value::UNDEFINED);
            }
        }
        self
    }

    /// The length of the first dimension, or 0 for a scalar.
    pub fn length(&self) -> Term {
        self.shape().first().map_or(Term::ZERO, |&length| defined_part(length))
    }

    pub fn channel_slice(&self) -> Option<ChannelSlice> {
        if let Value::Array(array) = self { array.slice } else { None }
    }

    /// Returns the condition that the value is defined, and the value in that case. An array is defined if its
    /// lengths are; its elements may still be undefined.
    #[inline]
    pub fn split_definedness(self) -> (Cond, Value) {
        match self {
            Value::Scalar(term) => {
                let (is_defined, term) = term.split_definedness();
                (is_defined, term.into())
            }
            Value::Array(mut array) => {
                let mut is_defined = Cond::TRUE;
                for &length in &array.shape {
                    is_defined &= definedness(length);
                }
                if !is_defined.is_true() {
                    for length in &mut Arc::make_mut(&mut array).shape {
                        *length = defined_part(*length);
                    }
                }
                (is_defined, Value::Array(array))
            }
        }
    }

    /// Returns `then_value` if `condition` holds, else `else_value`.
    pub fn ite(condition: Cond, then_value: &Value, else_value: &Value) -> Value {
        if condition.is_constant() {
            return if condition.is_true() { then_value.clone() } else { else_value.clone() };
        }
        match (then_value, else_value) {
            (Value::Scalar(left), Value::Scalar(right)) => condition.ite(*left, *right).into(),
            (Value::Array(left), Value::Array(right)) if Arc::ptr_eq(left, right) => then_value.clone(),
            _ => merge_arrays(condition, then_value, else_value),
        }
    }

    /// The condition that two values are identical. Unlike `==` in a program, two undefined elements are equal.
    pub fn equals(&self, other: &Value) -> Cond {
        match (self, other) {
            (Value::Scalar(left), Value::Scalar(right)) => are_identical(*left, *right),
            (Value::Array(left), Value::Array(right)) if Arc::ptr_eq(left, right) => Cond::TRUE,
            (Value::Array(left), Value::Array(right)) => {
                let equal_lengths =
                    left.shape.iter().zip(&right.shape).map(|(&left, &right)| are_identical(left, right));
                let item_pairs = left.items.iter().zip(&right.items).enumerate();
                let equal_items =
                    item_pairs.map(|(index, (left, right))| self.is_in_bounds(index).implies(left.equals(right)));
                Cond::all(equal_lengths.chain(equal_items))
            }
            // The scalar represents an array that has no length.
            (array @ Value::Array(_), Value::Scalar(_)) | (Value::Scalar(_), array @ Value::Array(_)) => {
                let (is_defined, _) = array.clone().split_definedness();
                !is_defined
            }
        }
    }

    /// The condition that two defined arrays have equal lengths in each dimension.
    pub(super) fn has_same_shape(&self, other: &Value) -> Cond {
        let mut is_same = Cond::TRUE;
        for (&left, &right) in self.shape().iter().zip(other.shape()) {
            is_same &= defined_part(left).equals(defined_part(right));
        }
        is_same
    }

    /// The condition that the array has a length, and that `index` is less than it.
    pub fn is_in_bounds(&self, index: usize) -> Cond {
        let (is_defined, length) =
            self.shape().first().map_or((Cond::FALSE, Term::ZERO), |length| length.split_definedness());
        is_defined & Term::from(index).less_than(length)
    }

    /// Calls `visit` with each element, and the condition that `guard` holds and the element is in bounds.
    pub fn visit_elements(&self, guard: Cond, visit: &mut impl FnMut(Cond, Term)) {
        match self {
            Value::Scalar(term) => visit(guard, *term),
            Value::Array(array) => {
                for (index, item) in array.items.iter().enumerate() {
                    item.visit_elements(guard & self.is_in_bounds(index), visit);
                }
            }
        }
    }

    /// Sets each defined element to 0, for a variable outside the cone of influence. The shape and the definedness
    /// remain, because run-time errors depend on them.
    pub fn mask_elements(&mut self) {
        *self = self.map(&mut |term| definedness(term).ite(Term::ZERO, Term::UNDEFINED));
    }

    /// Applies `f` to each element, and keeps the shape.
    pub fn map(&self, f: &mut impl FnMut(Term) -> Term) -> Value {
        match self {
            Value::Scalar(term) => f(*term).into(),
            Value::Array(array) => {
                Value::array(array.shape.clone(), array.items.iter().map(|item| item.map(f)).collect())
            }
        }
    }

    /// Returns the constant value under `model`.
    pub fn evaluate(&self, model: &mut Model) -> Value {
        let Value::Array(array) = self else { return model.evaluate(self.term()).into() };
        let shape: SmallVec<[Term; 2]> = array.shape.iter().map(|&length| model.evaluate(length)).collect();
        let items = array.items.iter().take(shape[0].as_usize().unwrap_or(0));
        Value::array(shape, items.map(|item| item.evaluate(model)).collect())
    }
}

/// The alternate form, `{:#}`, shows every element of a long array.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        const MAX_SHOWN_ITEMS: usize = 16;
        let Value::Array(array) = self else { return self.term().fmt(f) };
        let items = &array.items;
        if array.shape.contains(&Term::UNDEFINED) {
            Term::UNDEFINED.fmt(f)
        } else if f.alternate() {
            write!(f, "{{{:#}}}", items.iter().format(", "))
        } else if items.len() <= MAX_SHOWN_ITEMS {
            write!(f, "{{{}}}", items.iter().format(", "))
        } else {
            let (shown, omitted) = items.split_at(MAX_SHOWN_ITEMS);
            write!(f, "{{{}, … {} more}}", shown.iter().format(", "), omitted.len())
        }
    }
}

/// Builds the part of [`Value::build`]'s array that the leading `indices` select.
fn build_subarray(
    shape: &[Term],
    extents: &[usize],
    indices: &mut Vec<usize>,
    make_element: &mut impl FnMut(&[usize]) -> Term,
) -> Value {
    let dimension = indices.len();
    let Some(&extent) = extents.get(dimension) else { return make_element(indices).into() };
    let mut items = Vec::with_capacity(extent);
    for index in 0..extent {
        indices.push(index);
        items.push(build_subarray(shape, extents, indices, make_element));
        indices.pop();
    }
    Value::array(shape[dimension..].iter().copied(), items)
}

/// [`Value::ite`] on a symbolic `condition`, where at least one operand is an array.
fn merge_arrays(condition: Cond, then_value: &Value, else_value: &Value) -> Value {
    if then_value.channel_slice().is_some() || else_value.channel_slice().is_some() {
        budget::abort_unsupported("`prove` cannot choose between two channels with `?:` or a symbolic peer");
    }
    let item_pairs = then_value.items().iter().zip_longest(else_value.items());
    let items = item_pairs.map(|pair| match pair {
        EitherOrBoth::Both(then_item, else_item) => Value::ite(condition, then_item, else_item),
        // The item is out of bounds whenever the other array is selected.
        EitherOrBoth::Left(item) | EitherOrBoth::Right(item) => item.clone(),
    });
    let length_pairs = then_value.shape().iter().copied().zip_longest(else_value.shape().iter().copied());
    let shape = length_pairs.map(|pair| {
        let (then_length, else_length) = pair.or(Term::UNDEFINED, Term::UNDEFINED);
        condition.ite(then_length, else_length)
    });
    Value::array(shape, items.collect())
}

/// The condition that `term` is defined.
#[inline]
fn definedness(term: Term) -> Cond {
    let (is_defined, _) = term.split_definedness();
    is_defined
}

/// The value that `term` has if it is defined.
#[inline]
pub fn defined_part(term: Term) -> Term {
    let (_, value) = term.split_definedness();
    value
}

/// The condition that both terms are undefined, or that both are defined and equal.
fn are_identical(left: Term, right: Term) -> Cond {
    let (is_left_defined, left) = left.split_definedness();
    let (is_right_defined, right) = right.split_definedness();
    is_left_defined.ite_bool(is_right_defined & left.equals(right), !is_right_defined)
}

/// Aborts the run if an array with these `extents` would exceed `MAX_ARRAY_ELEMENTS`.
pub fn check_array_size(extents: impl Iterator<Item = usize>) {
    let element_count = extents.fold(1_usize, |product, extent| product.saturating_mul(extent.max(1)));
    if element_count > limits::MAX_ARRAY_ELEMENTS {
        budget::abort_limit_exceeded(format!("an array exceeds the limit of {} elements", limits::MAX_ARRAY_ELEMENTS));
    }
}

/// Formats an element as in `a[1][2]`.
pub fn element_name(array: &str, indices: &[impl fmt::Display]) -> String {
    indices.iter().fold(array.to_owned(), |name, index| format!("{name}[{index}]"))
}

/// Given the consecutive IDs of an array's `elements`, returns those that an access at `index` may read or write.
/// That is all of them if `index` is `None`, and none if it is out of bounds.
pub fn accessed_elements(elements: Range<usize>, index: Option<usize>) -> Range<usize> {
    let Some(index) = index else { return elements };
    let start = index.min(elements.len());
    let end = index.saturating_add(1).min(elements.len());
    elements.start + start..elements.start + end
}

/// The values in `0..count` that the interval of `index` allows.
#[inline]
pub fn feasible_indices(index: Term, count: usize) -> Range<usize> {
    let Interval { low, high } = index.range();
    let clamp = |end: i64| usize::try_from(end).unwrap_or(0).min(count);
    low.map_or(0, clamp)..high.map_or(count, |high| clamp(high.saturating_add(1)))
}
