//! The concrete semantics, one step at a time. Replay, `run` and the explicit engine all use it.
//!
//! This file defines the [`Machine`]. `blocking` decides whether a process is enabled, `step` executes one step,
//! and `state_checks` finds the violations of a state. A [`Replay`] drives a machine along a [`Witness`].

mod blocking;
mod choice;
mod collective_queue;
mod cycle_detector;
mod environment;
mod execution;
mod instrumentation;
mod lasso;
mod network;
mod random;
mod recorded_values;
mod recorder;
mod replay;
mod scheduler;
mod spec_checks;
mod state;
mod state_checks;
mod step;
#[cfg(test)]
mod tests;
mod witness;

pub use choice::{Choice, ChoiceOracle};
pub use collective_queue::CollectiveQueue;
pub use execution::{BlockedProcess, Execution, Step, TraceEvent};
pub use network::{Message, Network};
pub use random::generate_random_inputs;
pub use replay::{Replay, ReplayError, StepOutcome};
pub use state::{State, StateComponent, StopReason};
pub use step::StepError;
pub use witness::{CoverageSummary, EngineResult, Witness, WitnessKind};

use crate::base::index::ProcessId;
use crate::ir::Harness;
use crate::semantics::{EvaluationContext, Interpreter, StepAborts};
use environment::ConcreteEnvironment;
use instrumentation::Instrumentation;

/// A concrete state, and the program that runs on it.
pub struct Machine<'p> {
    pub harness: &'p Harness,
    /// The unwinding bound of loops and recursions, if any.
    pub bound: Option<usize>,
    /// See [`Witness::has_eager_blocks`].
    has_eager_blocks: bool,
    pub state: State,
    pub instrumentation: Instrumentation,
}

/// The result of [`Machine::with_interpreter`].
struct InterpreterRun<T> {
    result: T,
    /// Whether the oracle gave no answer to some choice, or an impossible one.
    has_invalid_choice: bool,
}

impl<'p> Machine<'p> {
    pub fn new(harness: &'p Harness, bound: Option<usize>, state: State) -> Self {
        Machine { harness, bound, has_eager_blocks: false, state, instrumentation: Instrumentation::default() }
    }

    pub fn process_count(&self) -> usize {
        self.state.processes.len()
    }

    /// The state without what cannot influence a later step, for detecting that a state repeats.
    pub fn canonical_state(&self) -> State {
        let mut state = self.state.clone();
        state.canonicalize(self.harness);
        state
    }

    /// Runs `body` with an interpreter for process `pid`.
    fn with_interpreter<T>(
        &mut self,
        pid: ProcessId,
        oracle: &mut dyn ChoiceOracle,
        aborts: &mut StepAborts,
        body: impl FnOnce(&mut Interpreter) -> T,
    ) -> InterpreterRun<T> {
        let State { processes, read_only, global, .. } = &mut self.state;
        let context = EvaluationContext { program: &self.harness.program, process_count: processes.len(), read_only };
        let mut environment = ConcreteEnvironment {
            context,
            harness: self.harness,
            pid,
            bound: self.bound,
            has_eager_blocks: self.has_eager_blocks,
            global,
            instrumentation: &mut self.instrumentation,
            oracle,
            has_invalid_choice: false,
        };
        let process = &mut processes[pid];
        let result = body(&mut Interpreter { context, pid, process, environment: &mut environment, aborts });
        InterpreterRun { result, has_invalid_choice: environment.has_invalid_choice }
    }
}
