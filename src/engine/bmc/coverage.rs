//! Vacuity and coverage queries, for a formula in which no execution has a violation or exceeds a bound.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::encode::Encoding;
use crate::base::source::Span;
use crate::base::{budget, tuning};
use crate::engine::symbolic::SymbolicInitialState;
use crate::ir::Instance;
use crate::machine::CoverageSummary;
use crate::smt::solver::Solver;
use crate::smt::term::Cond;

/// Determines whether there are any executions, and which assertions, clauses and behaviors they reach.
pub fn compute_coverage(
    instance: Instance,
    initial_state: &SymbolicInitialState,
    encoding: &Encoding,
    axioms: &[Cond],
    solver: &mut Solver,
) -> CoverageSummary {
    let inputs_satisfiable = solver.solve(&[], initial_state.input_assumptions).is_some();
    // If deadlock is not checked, an execution that ends in one also passes every `assume`.
    let is_complete = if instance.is_safety_only { encoding.is_quiescent() } else { encoding.all_terminate() };
    let is_nonvacuous =
        inputs_satisfiable && (!encoding.may_fail_assumption() || solver.solve(axioms, is_complete).is_some());
    let mut failed_assumption = initial_state.failed_assumption();
    if inputs_satisfiable && !is_nonvacuous {
        failed_assumption = encoding.find_failed_assumption(solver, axioms);
    }
    let mut reached = FxHashSet::default();
    if inputs_satisfiable {
        // In an execution in which all processes terminate, a point is reached if it is on the path of its process.
        let all_may_terminate = is_nonvacuous && !instance.is_safety_only;
        for point in encoding.coverage_points() {
            if point.is_reached.is_true() || (all_may_terminate && point.path_condition.is_true()) {
                reached.insert(point.span);
            }
        }
        add_reachable_points(encoding, axioms, solver, &mut reached);
    }
    CoverageSummary { inputs_satisfiable, is_nonvacuous, failed_assumption, reached, ..CoverageSummary::default() }
}

/// Adds to `reached` the span of every coverage point that is not proved unreachable.
fn add_reachable_points(encoding: &Encoding, axioms: &[Cond], solver: &mut Solver, reached: &mut FxHashSet<Span>) {
    let mut undecided = encoding.coverage_points().iter().filter(|point| !reached.contains(&point.span)).collect_vec();
    let fuel = budget::fuel_consumed() / tuning::bmc::COVERAGE_DIVISOR + tuning::bmc::COVERAGE_FUEL;
    let search = || {
        while let Some(mut model) = solver.solve(axioms, Cond::any(undecided.iter().map(|point| point.is_reached))) {
            reached.extend(undecided.iter().filter(|point| model.holds(point.is_reached)).map(|point| point.span));
            undecided.retain(|point| !reached.contains(&point.span));
        }
    };
    if budget::try_with_fuel(fuel, search).is_none() {
        reached.extend(undecided.iter().map(|point| point.span));
    }
}
