//! The interval abstraction of a scalar or an array. All elements of an array share one interval.

use itertools::Itertools;
use smallvec::SmallVec;

use crate::semantics::{Value, element_name};
use crate::smt::term::{Cond, Interval, Term};

const EMPTY_INTERVAL: Interval = Interval::new(1, 0);

/// A set of values of one rank.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AbstractValue {
    /// The range of the length of each dimension. The upper bounds are finite.
    pub lengths: SmallVec<[Interval; 2]>,
    /// The range of the defined elements, or `None` if there are none.
    pub elements: Option<Interval>,
    pub may_have_undefined_elements: bool,
    pub may_have_undefined_length: bool,
    /// Whether the set has an array with zero rows and a symbolic inner length. `lengths` learns a symbolic inner
    /// length only from the rows, so such an array may have any inner lengths.
    pub may_have_zero_rows: bool,
}

impl AbstractValue {
    /// The bottom element, which contains no scalar and no nonempty array.
    pub fn empty(rank: usize) -> AbstractValue {
        AbstractValue {
            lengths: smallvec::smallvec![EMPTY_INTERVAL; rank],
            elements: None,
            may_have_undefined_elements: false,
            may_have_undefined_length: false,
            may_have_zero_rows: false,
        }
    }

    /// A dummy payload for a receive that cannot match any message of its type.
    pub fn placeholder(rank: usize) -> Value {
        AbstractValue::empty(rank).instantiate("nothing")
    }

    /// The abstraction of `value`, which has `rank` dimensions.
    pub fn from_value(rank: usize, value: &Value) -> AbstractValue {
        let mut abstraction = AbstractValue::empty(rank);
        abstraction.add_value(value, 0);
        abstraction
    }

    /// Adds `value`, which is nested `depth` dimensions deep.
    fn add_value(&mut self, value: &Value, depth: usize) {
        if depth == self.lengths.len() {
            self.add_element(value.term());
            return;
        }
        self.add_lengths(value, depth);
        for item in value.items() {
            self.add_value(item, depth + 1);
        }
    }

    fn add_element(&mut self, element: Term) {
        let (is_defined, defined_value) = element.split_definedness();
        self.may_have_undefined_elements |= !is_defined.is_true();
        if !is_defined.is_false() {
            let range = defined_value.range();
            self.elements = Some(self.elements.map_or(range, |current| current.hull(range)));
        }
    }

    fn add_lengths(&mut self, array: &Value, depth: usize) {
        let (is_defined, _) = array.clone().split_definedness();
        self.may_have_undefined_length |= array.shape().is_empty() || !is_defined.is_true();
        for (dimension, length) in array.shape().iter().enumerate() {
            let (_, length) = length.split_definedness();
            if dimension > 0 && !length.is_constant() {
                self.may_have_zero_rows |= !array.is_in_bounds(0).is_true();
                continue;
            }
            // An execution in which the array is longer than its list of items has already exceeded a bound.
            let max_length = (dimension == 0).then_some(array.items().len() as i64);
            let range = length.range().intersect(Interval { low: Some(0), high: max_length });
            self.lengths[depth + dimension] = join_intervals(self.lengths[depth + dimension], range);
        }
    }

    /// The least upper bound.
    pub fn join(&self, other: &AbstractValue) -> AbstractValue {
        let length_pairs = self.lengths.iter().zip(&other.lengths);
        AbstractValue {
            lengths: length_pairs.map(|(&left, &right)| join_intervals(left, right)).collect(),
            elements: self.elements.into_iter().chain(other.elements).reduce(Interval::hull),
            may_have_undefined_elements: self.may_have_undefined_elements || other.may_have_undefined_elements,
            may_have_undefined_length: self.may_have_undefined_length || other.may_have_undefined_length,
            may_have_zero_rows: self.may_have_zero_rows || other.may_have_zero_rows,
        }
    }

    /// Interval widening: like [`Self::join`], but an unstable bound of `elements` becomes infinite, so that
    /// `elements` reaches a fixpoint. `lengths` must stay finite, and is only joined.
    pub fn widen(&self, other: &AbstractValue) -> AbstractValue {
        let mut widened = self.join(other);
        if let (Some(previous), Some(joined)) = (self.elements, &mut widened.elements) {
            if joined.low != previous.low {
                joined.low = None;
            }
            if joined.high != previous.high {
                joined.high = None;
            }
        }
        widened
    }

    /// Whether every value of `other` is also a value of `self`.
    pub fn subsumes(&self, other: &AbstractValue) -> bool {
        self.join(other) == *self
    }

    /// A symbolic value that can be any value of the set. Its fresh variables are named after `name`.
    pub fn instantiate(&self, name: &str) -> Value {
        let extents = self.length_ranges().map(|range| range.high.unwrap_or(0) as usize).collect_vec();
        let shape = self.instantiate_shape(name);
        let value =
            Value::build(&shape, &extents, &mut |indices| self.instantiate_element(&element_name(name, indices)));
        if !self.may_have_undefined_length {
            return value;
        }
        let shape = shape.into_iter().map(|length| allow_undefined(name, length));
        Value::array(shape, value.items().to_vec())
    }

    /// `lengths`, with a length of 0 for each dimension that has none yet.
    fn length_ranges(&self) -> impl Iterator<Item = Interval> {
        self.lengths.iter().map(|&range| if range.is_empty() { Interval::new(0, 0) } else { range })
    }

    fn instantiate_shape(&self, name: &str) -> Vec<Term> {
        let length_name = format!("{name}.length");
        let mut shape = Vec::with_capacity(self.lengths.len());
        let mut has_zero_rows = Cond::FALSE;
        for range in self.length_ranges() {
            let mut length = Term::fresh(&length_name, range);
            if self.may_have_zero_rows && !has_zero_rows.is_false() {
                length = has_zero_rows.ite(Term::fresh(&length_name, Interval::NATURAL), length);
            }
            has_zero_rows |= length.equals(Term::ZERO);
            shape.push(length);
        }
        shape
    }

    fn instantiate_element(&self, name: &str) -> Term {
        match self.elements {
            Some(range) if self.may_have_undefined_elements => allow_undefined(name, Term::fresh(name, range)),
            Some(range) => Term::fresh(name, range),
            None if self.may_have_undefined_elements => Term::UNDEFINED,
            None => Term::ZERO,
        }
    }
}

/// `term` or undefined, as a fresh Boolean variable selects.
fn allow_undefined(name: &str, term: Term) -> Term {
    Cond::fresh(&format!("{name}.defined")).ite(term, Term::UNDEFINED)
}

/// The hull of two intervals, either of which may be empty.
fn join_intervals(left: Interval, right: Interval) -> Interval {
    if right.is_empty() {
        left
    } else if left.is_empty() {
        right
    } else {
        left.hull(right)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::smt::term::with_new_arena;

    fn abstract_scalar(value: i64) -> AbstractValue {
        AbstractValue::from_value(0, &Term::from(value).into())
    }

    fn abstract_array(elements: &[i64]) -> AbstractValue {
        let items = elements.iter().map(|&element| Term::from(element).into()).collect();
        AbstractValue::from_value(1, &Value::list(elements.len().into(), items))
    }

    #[test]
    fn join_is_the_hull_of_lengths_and_elements() {
        let short = abstract_array(&[5]);
        let long = abstract_array(&[-1, 0, 2]);
        let joined = short.join(&long);
        assert_eq!(joined.lengths[..], [Interval::new(1, 3)]);
        assert_eq!(joined.elements, Some(Interval::new(-1, 5)));
        assert!(joined.subsumes(&short) && joined.subsumes(&long));
        assert!(!short.subsumes(&long));
        assert_eq!(AbstractValue::empty(1).join(&long), long);
    }

    #[test]
    fn join_with_undefined_keeps_the_element_range() {
        let joined = abstract_scalar(3).join(&AbstractValue::from_value(0, &Value::UNDEFINED));
        assert_eq!(joined.elements, Some(Interval::new(3, 3)));
        assert!(joined.may_have_undefined_elements);
        assert!(!abstract_scalar(3).subsumes(&joined));
    }

    #[test]
    fn widening_drops_only_the_unstable_bound() {
        let zero = abstract_scalar(0);
        assert_eq!(zero.widen(&zero), zero);
        assert_eq!(zero.widen(&abstract_scalar(1)).elements, Some(Interval::NATURAL));
        assert_eq!(zero.widen(&abstract_scalar(-1)).elements, Some(Interval { low: None, high: Some(0) }));
    }

    #[test]
    fn widening_keeps_lengths_finite() {
        let widened = abstract_array(&[0]).widen(&abstract_array(&[0, 1]));
        assert_eq!(widened.lengths[..], [Interval::new(1, 2)]);
        assert_eq!(widened.elements, Some(Interval::NATURAL));
    }

    #[test]
    fn abstracting_an_instance_gives_the_same_set() {
        with_new_arena(|| {
            let expected = abstract_array(&[5]).join(&abstract_array(&[-1, 0, 2]));
            assert_eq!(AbstractValue::from_value(1, &expected.instantiate("array")), expected);
        });
    }
}
