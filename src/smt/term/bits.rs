//! Bitwise operations in infinite-precision two's complement.
//!
//! Bits are extracted by division and remainder with constant powers of two, so formulas stay linear.

use std::rc::Rc;

use super::arena;
use super::handle::{Cond, Term};

/// The least `w` for which `value` is in `-2^w..2^w`.
fn compute_signed_width(value: i64) -> u64 {
    let nonnegative_value = if value < 0 { !value } else { value };
    u64::from(i64::BITS - nonnegative_value.leading_zeros())
}

/// A constant, non-negative shift count, saturated to `u64::MAX`.
fn saturate_shift_count(count: Term) -> u64 {
    count.as_usize().map_or(u64::MAX, |count| count as u64)
}

impl Term {
    /// A number of bits `w`, excluding the sign, for which the term is in `-2^w..2^w`. `None` if it is unbounded.
    pub fn width(self) -> Option<u64> {
        if let Some(value) = self.to_bigint() {
            return Some(value.bits());
        }
        let range = self.range();
        Some(compute_signed_width(range.low?).max(compute_signed_width(range.high?)))
    }

    /// `-2^width <= self < 2^width`.
    pub fn fits_in_bits(self, width: u64) -> Cond {
        let limit = Term::power_of_two(width);
        self.is_between(-limit, limit - Term::ONE)
    }

    /// Bit-blasts two symbolic terms, and applies `combine_bits` to each pair of bits.
    ///
    /// Returns `None` if an operand is constant or unbounded. The result's bits are cached for later operations.
    pub fn bitwise(self, other: Term, combine_bits: fn(Cond, Cond) -> Cond) -> Option<Term> {
        if self.is_constant() || other.is_constant() {
            return None;
        }
        let sign_index = self.width()?.max(other.width()?);
        let bits: Rc<[Cond]> =
            (0..=sign_index).map(|index| combine_bits(self.extract_bit(index), other.extract_bit(index))).collect();
        let weighted_bits = (0..).zip(bits.iter()).map(|(index, bit)| {
            let magnitude = Term::power_of_two(index);
            let weight = if index == sign_index { -magnitude } else { magnitude };
            bit.ite(weight, Term::ZERO)
        });
        let result: Term = weighted_bits.sum();
        arena::with_arena(|arena| arena.bit_decompositions.insert(result, bits));
        Some(result)
    }

    /// Whether the bit at `index` is set. Every bit from the term's width upward equals the sign.
    fn extract_bit(self, index: u64) -> Cond {
        if let Some(bits) = arena::with_arena(|arena| arena.bit_decompositions.get(&self).cloned()) {
            return bits[(index as usize).min(bits.len() - 1)];
        }
        if self.width().is_some_and(|width| width <= index) {
            return self.less_than(Term::ZERO);
        }
        self.extract_field(index, 1).is_nonzero()
    }

    /// The unsigned value of the `length` bits from index `start` upward.
    fn extract_field(self, start: u64, length: u64) -> Term {
        self.div_floor(Term::power_of_two(start)).mod_floor(Term::power_of_two(length))
    }

    /// `self & other`, or `None` if the operands are distinct and both unbounded.
    pub fn bit_and(self, other: Term) -> Option<Term> {
        if let Some(result) = self.fold_constants(other, |left, right| Some(left & right), |left, right| left & right) {
            return Some(result);
        }
        // `narrow` is the constant operand, or else the one with fewer bits.
        let mut operands = [self, other];
        operands.sort_by_key(|operand| (!operand.is_constant(), operand.width().unwrap_or(u64::MAX), *operand));
        let [narrow, wide] = operands;
        if narrow == wide {
            return Some(narrow);
        }
        let width = narrow.width()?;
        if narrow.is_constant() {
            Some(wide.apply_mask(narrow, width))
        } else {
            Some(narrow.bit_and_within(wide, width))
        }
    }

    /// A term that equals `self & other` whenever `self.fits_in_bits(width)` holds.
    pub fn bit_and_within(self, other: Term, width: u64) -> Term {
        let weighted_bits = (0..width).map(|index| {
            let is_set = self.extract_bit(index) & other.extract_bit(index);
            is_set.ite(Term::power_of_two(index), Term::ZERO)
        });
        let low_bits: Term = weighted_bits.sum();
        // From index `width` upward, the bits of `self` are all 1 if it is negative and all 0 otherwise.
        let is_negative = self.less_than(Term::ZERO);
        let other_high_bits = other - other.extract_field(0, width);
        low_bits + is_negative.ite(other_high_bits, Term::ZERO)
    }

    /// `self & mask` for a constant `mask` of at most `width` bits, with one field for each run of set bits.
    fn apply_mask(self, mask: Term, width: u64) -> Term {
        if mask.is_negative_constant() {
            // `x & m == x - (x & ~m)`, and `~m` is non-negative.
            let complement = -mask - Term::ONE;
            return self - self.apply_mask(complement, width);
        }
        let mask = mask.to_bigint().expect("`mask` is a constant");
        let run_starts = (0..width).filter(|&index| mask.bit(index) && (index == 0 || !mask.bit(index - 1)));
        let extract_run = |start| {
            let length = (start..).take_while(|&index| mask.bit(index)).count() as u64;
            self.extract_field(start, length) * Term::power_of_two(start)
        };
        run_starts.map(extract_run).sum()
    }

    /// `self << count`, for a constant, non-negative `count`.
    pub fn shift_left(self, count: Term) -> Term {
        // Zero can be shifted by any `count` without exceeding the limit on integers.
        if self == Term::ZERO {
            return self;
        }
        self * Term::power_of_two(saturate_shift_count(count))
    }

    /// The arithmetic shift `self >> count`, for a constant, non-negative `count`.
    pub fn shift_right(self, count: Term) -> Term {
        let count = saturate_shift_count(count);
        if let Some(value) = self.as_i64() {
            return Term::from(value >> count.min(63));
        }
        if self.width().is_some_and(|width| count >= width) {
            // Only the sign remains.
            return -Term::from(self.less_than(Term::ZERO));
        }
        self.div_floor(Term::power_of_two(count))
    }
}
