//! The classification of solver failures, with `echo` and `false` as mock solvers.

use super::{Solver, SolverCommand};
use crate::base::budget::{self, AbortReason, Deadline};
use crate::smt::term::{Cond, with_new_arena};

/// Runs `command_line` on a satisfiable query that the default model does not satisfy.
fn solve_with(command_line: &str) -> bool {
    let command: SolverCommand = command_line.parse().unwrap();
    with_new_arena(|| Solver::new(Some(&command)).solve(&[], Cond::fresh("c")).is_some())
}

fn run_unlimited<T>(body: impl FnOnce() -> T) -> Result<T, AbortReason> {
    budget::run_with_budget(Deadline::default(), budget::UNLIMITED, body).result
}

#[test]
fn valid_model_is_accepted() {
    assert_eq!(run_unlimited(|| solve_with("echo 'sat ((define-fun |$c| () Bool true))'")), Ok(true));
}

#[test]
fn unknown_response_ends_only_an_optional_query() {
    let expected_reason = AbortReason::SolverUnknown("the solver answered `unknown` (`echo unknown`)".to_owned());
    assert_eq!(run_unlimited(|| solve_with("echo unknown")), Err(expected_reason));
    assert_eq!(run_unlimited(|| budget::try_with_fuel(budget::UNLIMITED, || solve_with("echo unknown"))), Ok(None));
}

#[test]
fn solver_error_propagates_out_of_an_optional_query() {
    for (command_line, expected_text) in [
        ("false", "failed"),
        ("echo", "printed nothing"),
        ("echo '(sat'", "not a complete SMT-LIB answer"),
        ("echo '(error \"mock\")'", "reported an error: mock"),
        ("echo sat", "does not satisfy the query"),
    ] {
        let result = run_unlimited(|| budget::try_with_fuel(budget::UNLIMITED, || solve_with(command_line)));
        assert!(
            matches!(&result, Err(AbortReason::SolverError(text)) if text.contains(expected_text)),
            "`{command_line}` gave {result:?}"
        );
    }
}
