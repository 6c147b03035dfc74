//! Validates that one process's infinite loop is part of a weakly fair execution without another violation.

use super::recurrent_set::{has_infinite_private_execution, prove_divergence};
use crate::base::budget;
use crate::base::index::ProcessId;
use crate::base::verdict::Violation;
use crate::engine::EngineConfig;
use crate::ir::Harness;
use crate::machine::{Replay, State, StepOutcome, Witness, WitnessKind};
use crate::smt::solver::Solver;

/// After this many steps of the other processes, the divergence is unconfirmed.
const MAX_CONTINUATION_STEPS: usize = 1_000_000;
/// The round in which the processes that still run are first tested for infinite loops of their own.
const FIRST_RECURRENCE_ROUND: usize = 16;

pub enum Divergence {
    Confirmed(Violation),
    /// Fairness requires the other processes to run, and their execution ends in a violation.
    Preempted(Witness),
    Unconfirmed,
}

/// Executes the schedule of `prefix` without a bound, whatever its kind. `None` if it is not executable.
pub fn replay_prefix<'p>(harness: &'p Harness, prefix: &Witness) -> Option<Replay<'p>> {
    Replay::run_witness(harness, None, &Witness { kind: WitnessKind::Prefix, ..prefix.clone() }).ok()
}

/// Checks that process `pid` never leaves its loop after `prefix`, and that the others can continue fairly beside it.
///
/// The loop is private, so it is independent of every step of the other processes. Those are scheduled round-robin,
/// which is weakly fair. An infinite execution exists once none of them is enabled or a round repeats a state. A
/// process with an infinite private loop of its own is removed from the schedule by the same argument.
pub fn check_divergence(harness: &Harness, config: &EngineConfig, prefix: &Witness, pid: ProcessId) -> Divergence {
    let Some(mut replay) = replay_prefix(harness, prefix) else { return Divergence::Unconfirmed };
    let mut solver = config.new_solver();
    let Some(violation) = prove_divergence(&mut replay.machine, &mut solver, pid) else {
        return Divergence::Unconfirmed;
    };
    // No other process can run during an `atomic` block that never ends.
    let is_in_atomic = replay.machine.state.processes[pid].instruction(&harness.program).is_atomic;
    if !replay.is_finished() && (is_in_atomic || find_fair_continuation(&mut replay, &mut solver, pid)) {
        Divergence::Confirmed(violation)
    } else if replay.violation().is_some() {
        Divergence::Preempted(Witness { kind: WitnessKind::Violation, ..replay.finish().to_witness(|_| true) })
    } else {
        Divergence::Unconfirmed
    }
}

/// Runs the processes other than `diverging_pid`. Returns whether they have a weakly fair continuation without a
/// violation.
fn find_fair_continuation(replay: &mut Replay, solver: &mut Solver, diverging_pid: ProcessId) -> bool {
    replay.choose_at_random(fastrand::Rng::with_seed(0));
    let process_count = replay.machine.process_count();
    let mut scheduled: Vec<ProcessId> = ProcessId::all(process_count).filter(|&pid| pid != diverging_pid).collect();
    let max_step_count = replay.step_count() + MAX_CONTINUATION_STEPS;
    // Brent's cycle detection: the state after the latest round whose number is a power of two.
    let mut checkpoint: Option<State> = None;
    let mut round: usize = 0;
    while replay.step_count() < max_step_count {
        let mut has_executed_step = false;
        for &pid in &scheduled {
            let Ok(outcome) = replay.step(pid) else { return false };
            has_executed_step |= outcome != StepOutcome::Skipped;
        }
        // While one process keeps running, wildcard interference is the only violation that this check can find.
        if replay.check_state() {
            return false;
        }
        budget::consume_fuel(4 * process_count as u64);
        let state = replay.machine.canonical_state();
        if !has_executed_step || checkpoint.as_ref() == Some(&state) {
            return true;
        }
        round += 1;
        if round.is_power_of_two() {
            checkpoint = Some(state);
            if round >= FIRST_RECURRENCE_ROUND {
                scheduled.retain(|&pid| !has_infinite_private_execution(&mut replay.machine, solver, pid));
            }
        }
    }
    false
}
