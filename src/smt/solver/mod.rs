//! One satisfiability interface over the linked Z3 library and external SMT-LIB solvers.

mod backend;
mod external;
mod response;
mod smtlib;
mod subprocess;
#[cfg(all(test, unix))]
mod tests;
mod z3;

use std::time::{Duration, Instant};

pub use external::SolverCommand;
pub use response::{SolverResponse, build_model, parse_response};
pub use smtlib::{ScriptOptions, write_script};

use self::backend::{Backend, SolverFailure};
use self::z3::Z3Backend;
use crate::base::budget::{self, Deadline};
use crate::smt::term::{Cond, Model, Query, Term, Variable};

/// Counts only the queries that reach a backend.
#[derive(Clone, Copy, Debug, Default)]
pub struct SolverStats {
    pub query_count: usize,
    /// The number of definitions in the largest query.
    pub max_definition_count: usize,
    pub time: Duration,
}

pub struct Solver {
    /// The external solver, or `None` for the linked Z3.
    command: Option<SolverCommand>,
    /// Started lazily, because many checks have no query that needs it.
    backend: Option<Box<dyn Backend>>,
    pub stats: SolverStats,
}

impl Solver {
    /// A solver that runs `command`, or the linked Z3 if that is `None`.
    pub fn new(command: Option<&SolverCommand>) -> Solver {
        Solver { command: command.cloned(), backend: None, stats: SolverStats::default() }
    }

    /// A model of `goal` and the `axioms`, or `None` if their conjunction is unsatisfiable.
    ///
    /// Every model is validated by evaluation. Aborts with `SolverUnknown` or `SolverError` if the backend fails.
    pub fn solve(&mut self, axioms: &[Cond], goal: Cond) -> Option<Model> {
        if goal.is_false() || axioms.contains(&Cond::FALSE) {
            return None;
        }
        let is_solution = |model: &mut Model| model.holds(goal) && axioms.iter().all(|&axiom| model.holds(axiom));

        // The default model often suffices. Evaluating it may exceed the limit on integers, which is not an error.
        let mut model = Model::default();
        if budget::try_with_fuel(budget::UNLIMITED, || is_solution(&mut model)) == Some(true) {
            return Some(model);
        }

        let start_time = Instant::now();
        let query = Query::new(&[("", axioms), ("", &[goal])]);
        let variables: Vec<Variable> = query.variables.iter().map(|declaration| declaration.variable).collect();
        let values = self.run_backend(query, start_time)?;
        debug_assert_eq!(values.len(), variables.len(), "a backend must return one value for each variable");
        for (variable, value) in variables.into_iter().zip(values) {
            model.set(variable, value);
        }
        if !is_solution(&mut model) {
            SolverFailure::error("the solver gave a model that does not satisfy the query").abort();
        }
        Some(model)
    }

    /// Calls `Backend::check_sat`, and records the query and the time since `start_time` even if the call aborts.
    fn run_backend(&mut self, query: Query, start_time: Instant) -> Option<Vec<Term>> {
        self.stats.query_count += 1;
        self.stats.max_definition_count = self.stats.max_definition_count.max(query.definitions.len());
        let fuel = budget::fuel_remaining().unwrap_or(budget::UNLIMITED);

        // An abort leaves the backend in an unspecified state, so it is stored again only after a normal return.
        let mut backend = self.backend.take().unwrap_or_else(|| self.start_backend());
        let run = budget::run_with_budget(Deadline::current(), fuel, || backend.check_sat(query));
        self.stats.time += start_time.elapsed();
        budget::consume_fuel(run.fuel_consumed);
        let values = run.result.unwrap_or_else(|reason| budget::abort(reason));
        self.backend = Some(backend);
        values
    }

    fn start_backend(&self) -> Box<dyn Backend> {
        match &self.command {
            Some(command) => Box::new(command.clone()),
            None => Box::new(Z3Backend::start()),
        }
    }
}
