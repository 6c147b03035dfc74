//! Brent's cycle detection, for a loop inside one step.

use super::state::{GlobalState, mask_shared_outside_cone};
use crate::base::budget;
use crate::base::limits;
use crate::ir::{Harness, TraceExpr};
use crate::semantics::{Process, Value};

/// Most loops end before this many iterations, and are not worth a copy of the state.
const FIRST_CHECKED_ITERATION: u64 = 4;

/// All that determines how a step continues. The messages that the step has sent do not.
#[derive(PartialEq, Eq)]
struct LoopState {
    process: Process,
    shared: Vec<Value>,
    monitors: Vec<TraceExpr>,
}

#[derive(Default)]
pub struct CycleDetector {
    iteration_count: u64,
    /// The state at the last iteration whose number was a power of two.
    saved_state: Option<LoopState>,
}

impl CycleDetector {
    /// Counts an iteration of `process`, and returns whether it starts in the saved state.
    pub fn is_repeated(&mut self, harness: &Harness, process: &Process, global: &GlobalState) -> bool {
        self.iteration_count += 1;
        if self.iteration_count < FIRST_CHECKED_ITERATION {
            return false;
        }
        if self.iteration_count > limits::MAX_ATOMIC_ITERATIONS {
            budget::abort_limit_exceeded(format!(
                "an `atomic` block exceeds the limit of {} iterations",
                limits::MAX_ATOMIC_ITERATIONS
            ));
        }
        let mut state =
            LoopState { process: process.clone(), shared: global.shared.clone(), monitors: global.monitors.clone() };
        state.process.canonicalize(harness);
        mask_shared_outside_cone(&mut state.shared, harness);
        let is_repeated = self.saved_state.as_ref() == Some(&state);
        if self.iteration_count.is_power_of_two() {
            self.saved_state = Some(state);
        }
        is_repeated
    }
}
