//! The model-checking engines, and the interface through which the driver schedules them.

pub mod bmc;
pub mod explicit;
pub mod induction;
pub mod nontermination;
mod stats;
pub mod symbolic;

use std::sync::Arc;

pub use stats::{ReductionCounts, ReductionMark, Stats};

use crate::base::budget::{AbortReason, Deadline};
use crate::machine::{CoverageSummary, EngineResult};
use crate::smt::solver::{Solver, SolverCommand};

/// A resumable search for a violation in one instance.
///
/// An engine is deterministic: its results depend only on the sequence of `fuel` values that it is run with.
/// To add one, make it a member of the portfolio in `driver/job.rs`.
pub trait Engine: Send {
    /// Runs until it has a result or has consumed about `fuel`. It is not run again after a result or an error.
    fn run(&mut self, deadline: Deadline, fuel: u64) -> Result<EngineStatus, AbortReason>;

    /// What an unfinished engine has established: no violation within the bounds that the summary lists.
    fn partial_result(&self) -> Option<CoverageSummary>;

    /// The totals over all calls of `run`.
    fn stats(&self) -> Stats;
}

pub enum EngineStatus {
    /// The fuel is consumed. The next `run` resumes from here.
    Suspended,
    Finished(EngineResult),
}

/// Receives a line that describes the current phase.
pub type ProgressCallback = Arc<dyn Fn(String) + Send + Sync>;

/// The options that engines read.
#[derive(Clone)]
pub struct EngineConfig {
    /// `None` selects the linked Z3.
    pub solver_command: Option<SolverCommand>,
    /// Whether reductions are enabled.
    pub reduce: bool,
    /// The fuel for improving a result that could already be reported. It is proportional to the timeout.
    pub refinement_fuel: u64,
    pub progress: Option<ProgressCallback>,
    /// See `tuning::bmc::MAX_MONITOR_CUTS`.
    pub max_monitor_cuts: usize,
}

impl EngineConfig {
    pub fn new_solver(&self) -> Solver {
        Solver::new(self.solver_command.as_ref())
    }

    /// Calls `describe` only if there is a progress callback.
    pub fn report_progress(&self, describe: impl FnOnce() -> String) {
        if let Some(progress) = &self.progress {
            progress(describe());
        }
    }
}
