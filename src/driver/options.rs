//! The options of a check, and the engine configuration that is derived from them.

use std::ops::RangeInclusive;
use std::time::Duration;

use crate::base::budget::UNLIMITED;
use crate::base::source::Diagnostic;
use crate::base::tuning;
use crate::engine::{EngineConfig, ProgressCallback};
use crate::ir::Buffer;
use crate::smt::solver::SolverCommand;
use crate::smt::term::Term;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

/// The engine that searches the executions.
// The variants' doc comments are the help text of `--engine`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, strum::Display, clap::ValueEnum)]
#[strum(serialize_all = "lowercase")]
pub enum Engine {
    /// Both, where both apply
    #[default]
    Auto,
    /// SMT-based bounded model checking: any inputs, bounded loops
    Smt,
    /// Explicit-state model checking: finite inputs, infinite executions too
    Explicit,
}

/// The options of a check. Start from `Options::default()`; the fields are the command line's options.
#[derive(Clone)]
#[non_exhaustive]
pub struct Options {
    /// The process counts. By default the program's `processes`, else 1 to 4.
    pub nprocs: Option<RangeInclusive<usize>>,
    /// The bound on loops and recursion. By default it is increased until no execution exceeds it.
    pub bound: Option<usize>,
    /// The buffering policy, which determines when a `send` completes.
    pub buffer: Buffer,
    /// Values for constants and scalar inputs, by name: integers, `true` or `false`.
    pub defines: Vec<(String, String)>,
    /// A function to check on its own, instead of `main`.
    pub function: Option<String>,
    /// Whether calls are replaced by their contracts.
    pub modular: bool,
    /// The engine that searches the executions.
    pub engine: Engine,
    /// Whether reductions resolve message matching and ordering before the solver runs, where that is sound.
    pub reduce: bool,
    /// The time limit for loading and checking the program together.
    pub timeout: Option<Duration>,
    /// The number of threads; 0 means one for each core.
    pub threads: usize,
    /// An external solver. `None` selects the linked Z3.
    pub(crate) solver: Option<SolverCommand>,
    pub(crate) progress: Option<ProgressCallback>,
    /// Tests lower it, so that small programs use both encodings of a spec.
    pub(crate) max_monitor_cuts: usize,
}

impl Default for Options {
    fn default() -> Self {
        Options {
            nprocs: None,
            bound: None,
            buffer: Buffer::Unbounded,
            defines: Vec::new(),
            function: None,
            modular: false,
            engine: Engine::Auto,
            reduce: true,
            timeout: Some(DEFAULT_TIMEOUT),
            threads: 0,
            solver: None,
            progress: None,
            max_monitor_cuts: tuning::bmc::MAX_MONITOR_CUTS,
        }
    }
}

impl Options {
    /// The values of `defines` as terms, by name.
    pub(super) fn parse_defines(&self) -> Result<Vec<(String, Term)>, Diagnostic> {
        let mut values = Vec::new();
        for (name, text) in &self.defines {
            let value = match text.trim() {
                "true" => Term::ONE,
                "false" => Term::ZERO,
                number => Term::parse(number).ok_or_else(|| {
                    Diagnostic::without_span(format!(
                        "`-D {name}={text}`: the value must be an integer, `true` or `false`"
                    ))
                })?,
            };
            values.push((name.clone(), value));
        }
        Ok(values)
    }

    pub(super) fn to_engine_config(&self) -> EngineConfig {
        EngineConfig {
            solver_command: self.solver.clone(),
            reduce: self.reduce,
            refinement_fuel: self.refinement_fuel(),
            progress: self.progress.clone(),
            max_monitor_cuts: self.max_monitor_cuts,
        }
    }

    /// The fuel for improving a result that could already be reported.
    fn refinement_fuel(&self) -> u64 {
        let Some(timeout) = self.timeout else { return UNLIMITED };
        (timeout.as_secs_f64() * tuning::FUEL_PER_SECOND as f64 / tuning::portfolio::REFINEMENT_TIMEOUT_DIVISOR) as u64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_timeout_gets_at_least_the_fuel_of_any_timeout() {
        let get_fuel = |timeout| Options { timeout, ..Options::default() }.refinement_fuel();
        for seconds in [1, 600, 1_000_000, u64::MAX] {
            assert!(get_fuel(None) >= get_fuel(Some(Duration::from_secs(seconds))), "{seconds} s");
        }
    }
}
