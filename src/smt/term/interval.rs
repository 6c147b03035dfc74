//! The interval abstract domain, which over-approximates the values of a term independently of the path condition.

use std::ops::RangeInclusive;

use super::constant::INLINE_BITS;
use super::handle::Term;

/// The integers from `low` to `high` inclusive, where `None` is infinite.
///
/// A bound whose computation overflows becomes infinite, which is sound because it only widens the interval.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Interval {
    pub low: Option<i64>,
    pub high: Option<i64>,
}

/// Combines two bounds into one that is infinite if either is.
fn combine_if_both_finite(
    left: Option<i64>,
    right: Option<i64>,
    combine: impl FnOnce(i64, i64) -> Option<i64>,
) -> Option<i64> {
    combine(left?, right?)
}

/// Combines two bounds, ignoring an infinite one.
fn combine_ignoring_infinite(
    left: Option<i64>,
    right: Option<i64>,
    combine: impl FnOnce(i64, i64) -> i64,
) -> Option<i64> {
    match (left, right) {
        (Some(left), Some(right)) => Some(combine(left, right)),
        _ => left.or(right),
    }
}

impl Interval {
    pub const ANY: Interval = Interval { low: None, high: None };
    pub const NATURAL: Interval = Interval { low: Some(0), high: None };

    pub const fn new(low: i64, high: i64) -> Self {
        Interval { low: Some(low), high: Some(high) }
    }

    /// A singleton for an inline constant, and a half-unbounded interval for a big one.
    pub(super) fn from_constant(constant: Term) -> Self {
        const MIN_BIG_MAGNITUDE: i64 = 1 << INLINE_BITS;
        match constant.as_i64() {
            Some(value) => Interval::new(value, value),
            None if constant.is_negative_constant() => Interval { low: None, high: Some(-MIN_BIG_MAGNITUDE) },
            None => Interval { low: Some(MIN_BIG_MAGNITUDE), high: None },
        }
    }

    /// An interval that contains every integer between the terms `(low, high)`, or `ANY` if `bounds` is `None`.
    pub fn from_bounds(bounds: Option<(Term, Term)>) -> Self {
        match bounds {
            Some((low, high)) => Interval { low: low.range().low, high: high.range().high },
            None => Interval::ANY,
        }
    }

    /// The values, if there are at most `max_count` of them.
    pub fn values(self, max_count: usize) -> Option<RangeInclusive<i64>> {
        let low = self.low?;
        let high = self.high?;
        if i128::from(high) - i128::from(low) < max_count as i128 { Some(low..=high) } else { None }
    }

    /// The number of values, if it is finite and fits in a `usize`.
    pub fn size(self) -> Option<usize> {
        let value_count = i128::from(self.high?) - i128::from(self.low?) + 1;
        usize::try_from(value_count.max(0)).ok()
    }

    pub fn is_empty(self) -> bool {
        self.size() == Some(0)
    }

    /// Whether every value is non-negative.
    pub fn is_natural(self) -> bool {
        self.low.is_some_and(|low| low >= 0)
    }

    pub fn closest_to_zero(self) -> i64 {
        self.low.unwrap_or(0).max(0).min(self.high.unwrap_or(i64::MAX))
    }

    /// Whether every value of `self` is less than or equal to every value of `other`.
    pub(super) fn is_always_less_equal(self, other: Interval) -> bool {
        self.high.zip(other.low).is_some_and(|(high, low)| high <= low)
    }

    /// Whether every value of `self` is less than every value of `other`.
    pub(super) fn is_always_less(self, other: Interval) -> bool {
        self.high.zip(other.low).is_some_and(|(high, low)| high < low)
    }

    /// The convex hull: the smallest interval that contains both.
    pub fn hull(self, other: Interval) -> Self {
        Interval { low: self.min(other).low, high: self.max(other).high }
    }

    /// The intersection.
    pub fn intersect(self, other: Interval) -> Self {
        Interval { low: self.max(other).low, high: self.min(other).high }
    }

    /// The range of the maximum of a value of `self` and a value of `other`.
    pub(super) fn max(self, other: Interval) -> Self {
        Interval {
            low: combine_ignoring_infinite(self.low, other.low, i64::max),
            high: combine_if_both_finite(self.high, other.high, |left, right| Some(left.max(right))),
        }
    }

    /// The range of the minimum of a value of `self` and a value of `other`.
    pub(super) fn min(self, other: Interval) -> Self {
        Interval {
            low: combine_if_both_finite(self.low, other.low, |left, right| Some(left.min(right))),
            high: combine_ignoring_infinite(self.high, other.high, i64::min),
        }
    }

    pub(super) fn add(self, other: Interval) -> Self {
        Interval {
            low: combine_if_both_finite(self.low, other.low, i64::checked_add),
            high: combine_if_both_finite(self.high, other.high, i64::checked_add),
        }
    }

    pub(super) fn multiply(self, other: Interval) -> Self {
        if let Interval { low: Some(low), high: Some(high) } = other {
            return self.scale(low).hull(self.scale(high));
        }
        if let Interval { low: Some(low), high: Some(high) } = self {
            return other.scale(low).hull(other.scale(high));
        }
        if self.is_natural() && other.is_natural() { Interval::NATURAL } else { Interval::ANY }
    }

    fn scale(self, factor: i64) -> Self {
        let low = self.low.and_then(|low| low.checked_mul(factor));
        let high = self.high.and_then(|high| high.checked_mul(factor));
        if factor < 0 { Interval { low: high, high: low } } else { Interval { low, high } }
    }

    /// The range of a floor division by `divisor`, which must be positive.
    pub(super) fn div_floor(self, divisor: Term) -> Self {
        match divisor.as_i64() {
            Some(divisor) => Interval {
                low: self.low.map(|low| low.div_euclid(divisor)),
                high: self.high.map(|high| high.div_euclid(divisor)),
            },
            // For any positive divisor, the quotient lies between the dividend and zero.
            None => self.hull(Interval::new(0, 0)),
        }
    }
}
