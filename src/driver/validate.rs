//! Witness validation: no violation and no goal is reported until the concrete machine has replayed it.

use super::minimize::minimize_execution;
use super::verdict::ReachedGoal;
use super::witness::replay_witness;
use crate::base::budget::{self, AbortReason};
use crate::engine::EngineConfig;
use crate::ir::Instance;
use crate::machine::{Execution, ReplayError, Witness, WitnessKind};

/// A wildcard loop that was reduced to one order may block while the real execution still has steps to take.
/// Replay runs at most this many further steps to reach the state in which no process can move.
const MAX_STEPS_TO_QUIESCENCE: usize = 1_000_000;

/// The minimized execution of `witness`. Aborts with an internal error if it does not end as `witness.kind` claims.
pub fn validate_witness(instance: Instance, config: &EngineConfig, witness: &Witness) -> Execution {
    match replay_to_end(instance, config, witness) {
        Ok(execution) => minimize_execution(instance, config, execution),
        Err(ReplayError(message)) => budget::abort(AbortReason::InternalError(format!(
            "a counterexample from an engine does not replay: {message}"
        ))),
    }
}

/// Validates the `witnesses` of the goals that were reached. They are indexed by goal.
pub fn validate_goals(instance: Instance, config: &EngineConfig, witnesses: &[Option<Witness>]) -> Vec<ReachedGoal> {
    let mut goals = Vec::new();
    for (goal_index, witness) in witnesses.iter().enumerate() {
        if let Some(witness) = witness {
            goals.push(ReachedGoal { goal_index, execution: validate_witness(instance, config, witness) });
        }
    }
    goals
}

fn replay_to_end(instance: Instance, config: &EngineConfig, witness: &Witness) -> Result<Execution, ReplayError> {
    let mut replay = replay_witness(instance, config, witness)?;
    if witness.kind == WitnessKind::Violation {
        replay.run_random(0, MAX_STEPS_TO_QUIESCENCE)?;
    }
    let expects_violation = !matches!(witness.kind, WitnessKind::Goal(_));
    if !replay.is_finished() || replay.violation().is_some() != expects_violation {
        return Err(ReplayError("it does not end in the expected violation".into()));
    }
    Ok(replay.finish())
}
