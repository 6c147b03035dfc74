//! Arbitrary-precision constants, and constant folding.
//!
//! A constant that does not fit inline is interned in a table that all threads share until the process exits.

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;
use std::sync::{LazyLock, RwLock};

use indexmap::IndexSet;
use num_bigint::BigInt;
use num_traits::ToPrimitive;
use rustc_hash::FxBuildHasher;

use super::handle::{NodeId, Term};
use crate::base::budget;
use crate::base::limits;

/// The constants in `-2^INLINE_BITS..2^INLINE_BITS` are stored inline.
pub(super) const INLINE_BITS: u64 = 62;
/// The fuel for creating a `BigInt` result, to which 1 is added for each 64 bits.
const FUEL_PER_BIG_RESULT: u64 = 4;

static BIG_CONSTANTS: LazyLock<RwLock<IndexSet<BigInt, FxBuildHasher>>> = LazyLock::new(RwLock::default);

impl Term {
    /// The value of a constant in `0..2^62`.
    #[inline]
    pub fn as_usize(self) -> Option<usize> {
        usize::try_from(self.as_i64()?).ok()
    }

    /// The value of a constant of any size.
    pub fn to_bigint(self) -> Option<BigInt> {
        if let Some(value) = self.as_i64() {
            return Some(BigInt::from(value));
        }
        let index = self.big_index()?;
        Some(BIG_CONSTANTS.read().expect("the table's lock is never poisoned")[index].clone())
    }

    /// Parses an optional sign and decimal or `0x` hexadecimal digits.
    ///
    /// Returns `None` if `text` is malformed or the value exceeds `limits::MAX_INTEGER_BITS`.
    pub fn parse(text: &str) -> Option<Term> {
        let unsigned_text = text.strip_prefix(['-', '+']).unwrap_or(text);
        // `BigInt` would accept digit separators and a second sign.
        if text.len() as u64 > limits::MAX_INTEGER_BITS || unsigned_text.contains(['_', '-', '+']) {
            return None;
        }
        let magnitude = match unsigned_text.strip_prefix("0x").or(unsigned_text.strip_prefix("0X")) {
            Some(digits) => BigInt::parse_bytes(digits.as_bytes(), 16)?,
            None => BigInt::from_str(unsigned_text).ok()?,
        };
        let value = if text.starts_with('-') { -magnitude } else { magnitude };
        if value.bits() > limits::MAX_INTEGER_BITS {
            return None;
        }
        Some(intern_constant(value))
    }

    /// `2^exponent`. Aborts if that exceeds `limits::MAX_INTEGER_BITS`.
    pub fn power_of_two(exponent: u64) -> Term {
        if exponent > limits::MAX_INTEGER_BITS {
            abort_integer_too_large();
        }
        if exponent < INLINE_BITS { Term::from(1_i64 << exponent) } else { Term::from(BigInt::from(1) << exponent) }
    }

    /// Applies a binary operation if both terms are constants.
    ///
    /// `fast_path` is tried first on inline constants, and returns `None` on overflow. `slow_path` is the fallback.
    #[inline]
    pub(super) fn fold_constants(
        self,
        other: Term,
        fast_path: impl FnOnce(i64, i64) -> Option<i64>,
        slow_path: impl FnOnce(BigInt, BigInt) -> BigInt,
    ) -> Option<Term> {
        if let Some(left) = self.as_i64()
            && let Some(right) = other.as_i64()
            && let Some(result) = fast_path(left, right)
        {
            return Some(Term::from(result));
        }
        if self.is_constant() && other.is_constant() { Some(self.fold_big_constants(other, slow_path)) } else { None }
    }

    #[cold]
    fn fold_big_constants(self, other: Term, operation: impl FnOnce(BigInt, BigInt) -> BigInt) -> Term {
        let left = self.to_bigint().expect("`self` is a constant");
        let right = other.to_bigint().expect("`other` is a constant");
        Term::from(operation(left, right))
    }

    /// The order of the values, if both terms are constants.
    #[inline]
    pub(super) fn compare_constants(self, other: Term) -> Option<Ordering> {
        match (self.as_i64(), other.as_i64()) {
            (Some(left), Some(right)) => Some(left.cmp(&right)),
            _ if self.is_constant() && other.is_constant() => Some(self.to_bigint().cmp(&other.to_bigint())),
            _ => None,
        }
    }

    #[inline]
    pub(in crate::smt) fn is_negative_constant(self) -> bool {
        self.compare_constants(Term::ZERO) == Some(Ordering::Less)
    }
}

/// The unique term for `value`. It neither checks the size limit nor consumes fuel.
fn intern_constant(value: BigInt) -> Term {
    if let Some(term) = value.to_i64().and_then(Term::try_inline) {
        return term;
    }
    let (index, _) = BIG_CONSTANTS.write().expect("the table's lock is never poisoned").insert_full(value);
    Term::from_big_index(index)
}

fn abort_integer_too_large() -> ! {
    budget::abort_limit_exceeded(format!("an integer exceeds the limit of {} bits", limits::MAX_INTEGER_BITS))
}

impl From<BigInt> for Term {
    fn from(value: BigInt) -> Term {
        if value.bits() > limits::MAX_INTEGER_BITS {
            abort_integer_too_large();
        }
        budget::consume_fuel(FUEL_PER_BIG_RESULT + value.bits() / 64);
        intern_constant(value)
    }
}

impl From<i64> for Term {
    #[inline]
    fn from(value: i64) -> Term {
        Term::try_inline(value).unwrap_or_else(|| intern_constant(BigInt::from(value)))
    }
}

impl From<usize> for Term {
    #[inline]
    fn from(value: usize) -> Term {
        Term::from(value as i64)
    }
}

impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.unchecked_node_id() {
            None => self.to_bigint().expect("a term without a node is a constant").fmt(f),
            Some(NodeId::UNIT) => f.write_str("undefined"),
            Some(id) => write!(f, "t{id}"),
        }
    }
}

impl fmt::Debug for Term {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
