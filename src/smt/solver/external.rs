//! The backend for an external solver, which reads an SMT-LIB script from its standard input.

use std::fmt;
use std::str::FromStr;

use super::backend::{Backend, SolverFailure};
use super::response::{SolverResponse, complete_assignment, parse_solver_output};
use super::smtlib::{ScriptOptions, replace_control_characters, write_script};
use super::subprocess::{ProcessOutput, run_process};
use crate::base::budget;
use crate::base::tuning::solver::{EXTERNAL_FUEL_PER_DEFINITION, EXTERNAL_QUERY_FUEL};
use crate::smt::term::{Query, Term};

/// The start of an SMT-LIB error response.
const ERROR_PREFIX: &str = "(error";

/// The command line of an external solver. It is split by shell quoting rules, but no shell runs it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SolverCommand {
    program: String,
    arguments: Vec<String>,
}

impl FromStr for SolverCommand {
    type Err = String;

    fn from_str(text: &str) -> Result<SolverCommand, String> {
        let mut words = shlex::split(text).unwrap_or_default().into_iter();
        match words.next() {
            Some(program) => Ok(SolverCommand { program, arguments: words.collect() }),
            None => Err("expected a command, such as `cvc5` or `z3 -in`".to_owned()),
        }
    }
}

impl fmt::Display for SolverCommand {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let words = std::iter::once(&self.program).chain(&self.arguments).map(String::as_str);
        f.write_str(&shlex::try_join(words).unwrap_or_default())
    }
}

impl SolverCommand {
    /// Runs two trivial queries, which detects a missing or broken solver even if every real query simplifies away.
    pub fn self_test(&self) -> Result<(), String> {
        for assertion in [true, false] {
            let script = format!("(set-logic QF_LIA)\n(assert {assertion})\n(check-sat)\n");
            let response = self.run_script(&script).map_err(|failure| failure.message)?;
            let is_sat = response != SolverResponse::Unsat;
            if is_sat != assertion {
                return Err(format!("the solver `{self}` gives a wrong answer to `(assert {assertion})`"));
            }
        }
        Ok(())
    }

    fn run_script(&self, script: &str) -> Result<SolverResponse, SolverFailure> {
        let ProcessOutput { status, stdout, stderr } = run_process(&self.program, &self.arguments, script)
            .map_err(|error| SolverFailure::error(format!("cannot run the solver `{self}`: {error}")))?;
        if let Some(error_offset) = stderr.find(ERROR_PREFIX) {
            let error_line = replace_control_characters(stderr[error_offset..].lines().next().unwrap_or_default());
            return Err(SolverFailure::error(format!("the solver `{self}` reported an error: {error_line}")));
        }
        match parse_solver_output(&stdout) {
            Ok(response) if status.success() => Ok(response),
            // An error response is more informative than the exit status that accompanies it.
            Err(failure) if status.success() || stdout.contains(ERROR_PREFIX) => {
                Err(SolverFailure { kind: failure.kind, message: format!("{} (`{self}`)", failure.message) })
            }
            Ok(_) | Err(_) => {
                let first_line = stderr.lines().chain(stdout.lines()).next().unwrap_or_default();
                let message =
                    format!("the solver `{self}` failed ({status}) {}", replace_control_characters(first_line));
                Err(SolverFailure::error(message.trim_end()))
            }
        }
    }

    /// Aborts if the solver fails.
    fn run_query(&self, query: &Query, options: &ScriptOptions) -> SolverResponse {
        self.run_script(&write_script(query, options)).unwrap_or_else(|failure| failure.abort())
    }
}

impl Backend for SolverCommand {
    fn check_sat(&mut self, query: Query) -> Option<Vec<Term>> {
        budget::consume_fuel(EXTERNAL_QUERY_FUEL + EXTERNAL_FUEL_PER_DEFINITION * query.definitions.len() as u64);
        // `(get-model)` after `unsat` is an error, and errors are never ignored, so the model needs a second run.
        if self.run_query(&query, &ScriptOptions::default()) == SolverResponse::Unsat {
            return None;
        }
        match self.run_query(&query, &ScriptOptions { requests_model: true, ..ScriptOptions::default() }) {
            SolverResponse::Sat(constants) => Some(complete_assignment(&query, &constants)),
            SolverResponse::Unsat => {
                SolverFailure::error(format!("the solver `{self}` gave two different answers to one query")).abort()
            }
        }
    }
}
