//! The operations from which the randomized tests build terms.

use crate::smt::term::Term;

pub const OPERATION_COUNT: usize = 17;

/// Applies the operation with index `operation_index`. The operands may be symbolic or constant.
pub fn apply_operation(operation_index: usize, [a, b, c]: [Term; 3]) -> Term {
    match operation_index {
        0 | 1 => a + b,
        2 => a - b,
        3 => a * b,
        4 => a.quotient(b),
        5 => a.remainder(b),
        6 => a.less_equal(b).into(),
        7 => a.equals(b).into(),
        8 => c.is_nonzero().ite(a, b),
        9 => a.less_than(b).ite(a, b),
        10 => a.less_equal(b).ite(b, a),
        11 => ((a.is_nonzero() & b.is_nonzero()) | c.is_nonzero()).into(),
        12 => bound_magnitude(a).bit_and(b).expect("the left operand is bounded"),
        13 => a.shift_right(Term::from(2_i64)),
        14 => c.is_nonzero().ite(a + b, a),
        15 => compute_xor(bound_magnitude(a), bound_magnitude(b)),
        _ => [a, b, c, a].into_iter().sum(),
    }
}

fn bound_magnitude(term: Term) -> Term {
    term.remainder(Term::from(9_i64))
}

/// Both operands must be bounded.
fn compute_xor(left: Term, right: Term) -> Term {
    if let Some(result) = left.bitwise(right, |left_bit, right_bit| left_bit.ite_bool(!right_bit, right_bit)) {
        return result;
    }
    left + right - left.bit_and(right).expect("both operands are bounded") * Term::from(2_i64)
}

/// Three random elements of `pool`, with replacement.
pub fn sample_operands<T: Copy>(rng: &mut fastrand::Rng, pool: &[T]) -> [T; 3] {
    std::array::from_fn(|_| pool[rng.usize(..pool.len())])
}
