//! Simplification is sound, and canonicalizes sums, maxima and minima.

use super::random_operation::{OPERATION_COUNT, apply_operation, sample_operands};
use crate::smt::term::{Cond, Interval, Model, Term, with_new_arena};

/// A term and the value that it must have in the test's model.
#[derive(Clone, Copy)]
struct Sample {
    term: Term,
    expected_value: Term,
}

fn check_random_terms(seed: u64) {
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut model = Model::default();
    let mut pool = Vec::new();
    for constant in [0, 1, -2, 6, i64::MAX].map(Term::from) {
        pool.push(Sample { term: constant, expected_value: constant });
    }
    for range in [Interval::ANY, Interval::ANY, Interval::NATURAL, Interval::new(-3, 4), Interval::new(0, 1)] {
        let term = Term::fresh("x", range);
        let expected_value = Term::from(rng.i64(range.low.unwrap_or(-9)..=range.high.unwrap_or(9)));
        model.set(term.as_variable().unwrap(), expected_value);
        pool.push(Sample { term, expected_value });
    }
    for _ in 0..25 {
        let operands = sample_operands(&mut rng, &pool);
        let operation_index = rng.usize(..OPERATION_COUNT);
        let term = apply_operation(operation_index, operands.map(|operand| operand.term));
        let expected_value = apply_operation(operation_index, operands.map(|operand| operand.expected_value));
        assert_eq!(model.evaluate(term), expected_value, "seed {seed}, operation {operation_index}");
        assert!(
            expected_value.is_in_range(term.range()).is_true(),
            "seed {seed}, operation {operation_index}: {expected_value} is outside {:?}",
            term.range()
        );
        pool.push(Sample { term, expected_value });
    }
}

#[test]
fn simplification_agrees_with_constant_folding() {
    for seed in 0..3_000 {
        with_new_arena(|| check_random_terms(seed));
    }
}

#[test]
fn long_sums_compare_equal_in_any_order() {
    with_new_arena(|| {
        let terms: Vec<Term> = (0..100).map(|_| Term::fresh("x", Interval::ANY)).collect();
        let reversed_sum = terms.iter().rev().fold(Term::ZERO, |sum, &term| sum + term);
        assert!(reversed_sum.equals(terms.into_iter().sum()).is_true());
    });
}

/// The condition that `round_count` rounds of odd-even transposition sort order 8 symbolic values.
fn build_sortedness_condition(round_count: usize) -> Cond {
    let mut wires: Vec<Term> = (0..8).map(|_| Term::fresh("x", Interval::ANY)).collect();
    for round in 0..round_count {
        for index in (round % 2..7).step_by(2) {
            let left = wires[index];
            let right = wires[index + 1];
            wires[index] = left.minimum(right);
            wires[index + 1] = left.maximum(right);
        }
    }
    Cond::all(wires.windows(2).map(|pair| pair[0].less_equal(pair[1])))
}

#[test]
fn complete_sorting_network_simplifies_to_true() {
    assert!(with_new_arena(|| build_sortedness_condition(8).is_true()));
}

#[test]
fn incomplete_sorting_network_stays_symbolic() {
    assert!(with_new_arena(|| !build_sortedness_condition(7).is_constant()));
}
