//! `MtbddSolver` is checked against exhaustive enumeration.

use super::random_operation::{OPERATION_COUNT, apply_operation, sample_operands};
use crate::smt::term::{Cond, Interval, Model, MtbddSolver, Term, with_new_arena};

/// The solver case-splits the first three variables. The unbounded one stays symbolic in the leaves.
const VARIABLE_RANGES: [Interval; 4] = [Interval::new(0, 2), Interval::new(-1, 1), Interval::new(0, 1), Interval::ANY];

fn generate_condition(seed: u64, variables: [Term; 4]) -> Cond {
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut pool: Vec<Term> = variables.into_iter().chain([0_i64, 1, 2].map(Term::from)).collect();
    let leaf_count = pool.len();
    for _ in 0..12 {
        let operands = sample_operands(&mut rng, &pool);
        pool.push(apply_operation(rng.usize(..OPERATION_COUNT), operands));
    }
    let [a, b, c] = sample_operands(&mut rng, &pool[leaf_count..]);
    a.less_than(b) & !b.equals(c)
}

/// Enumerates `VARIABLE_RANGES`, with the unbounded variable restricted to `-4..=4`.
fn has_small_model(cond: Cond, variables: [Term; 4]) -> bool {
    itertools::iproduct!(0..=2_i64, -1..=1_i64, 0..=1_i64, -4..=4_i64).any(|values| {
        let mut model = Model::default();
        for (variable, value) in variables.iter().zip(<[i64; 4]>::from(values)) {
            model.set(variable.as_variable().unwrap(), Term::from(value));
        }
        model.holds(cond)
    })
}

#[test]
fn conditions_proved_unsat_have_no_model() {
    let mut unsat_count = 0;
    for seed in 0..3_000 {
        with_new_arena(|| {
            let variables = VARIABLE_RANGES.map(|range| Term::fresh("x", range));
            let cond = generate_condition(seed, variables);
            if !cond.is_constant() && MtbddSolver::new(100_000).proves_unsat(cond) {
                unsat_count += 1;
                assert!(!has_small_model(cond, variables), "seed {seed}");
            }
        });
    }
    assert!(unsat_count > 20, "only {unsat_count} conditions were proved unsatisfiable");
}
