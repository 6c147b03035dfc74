//! The `run` and `replay` commands, each of which executes a single execution: a random one, or a saved one.

use std::sync::Arc;

use super::options::Engine;
use super::program::Program;
use super::report::Report;
use super::validate::validate_witness;
use super::verdict::{JobResult, JobStatus};
use super::witness::replay_witness;
use crate::base::budget::{self, AbortReason};
use crate::base::index::ProcessId;
use crate::base::source::Diagnostic;
use crate::base::tuning::witness::REPLAY_NONTERMINATION_FUEL;
use crate::engine::nontermination::find_nontermination;
use crate::engine::symbolic::{Bounds, InputConstraints, SymbolicInitialState};
use crate::ir::{Harness, Instance};
use crate::machine::{Execution, Replay, ReplayError, Witness, WitnessKind, generate_random_inputs};
use crate::smt::term::{self, Cond};

/// How many random inputs are tried before the solver is asked for inputs that satisfy the assumptions.
const MAX_RANDOM_INPUTS: u64 = 200;
/// The distance between the seeds of those attempts: 2^64 divided by the golden ratio.
const SEED_INCREMENT: u64 = 0x9e37_79b9_7f4a_7c15;
/// The steps between two calls of the output callback.
const STEPS_PER_BATCH: usize = 4096;
/// How far an edited program may run past the end of a saved trace.
const MAX_STEPS_PAST_TRACE: usize = 1_000_000;
/// The same for the trace of an infinite execution, where the limit is likely to be reached.
const MAX_STEPS_PAST_INFINITE_TRACE: usize = 10_000;

pub enum RunResult {
    /// A violation, a rejection or an abort.
    Report(Box<Report>),
    /// The execution or the trace ended without a violation.
    NoViolation(Box<Execution>),
    /// The program cannot execute the witness, for this reason.
    Mismatch(String),
}

/// Receives printed lines, each with its process. Returns whether the execution should continue.
pub type OutputCallback<'a> = dyn FnMut(&[(ProcessId, &str)]) -> bool + Send + 'a;

/// Runs the random execution that `seed` determines.
pub fn run(program: &Program, seed: u64, on_output: &mut OutputCallback) -> RunResult {
    let harness = Arc::new(program.harnesses[0].without_definedness_checks());
    let outcome = program.run_with_deadline(|| {
        let inputs = find_valid_inputs(program, *program.process_counts.start(), seed)?;
        Ok(execute_randomly(&harness, program.options.bound, &inputs, seed, on_output))
    });
    build_run_result(program, &harness, outcome)
}

/// Runs a saved execution of the function `entry`. It continues past the end of `witness`, because an edit of the
/// program may have added steps.
pub fn replay(program: &Program, entry: &str, witness: &Witness) -> RunResult {
    let build_harness = || Ok(find_harness(program, entry, witness).map(Harness::without_definedness_checks));
    let harness = match program.run_with_deadline(build_harness) {
        Ok(Some(harness)) => Arc::new(harness),
        Ok(None) => return RunResult::Mismatch(format!("`{entry}` is no longer checked")),
        Err(report) => return RunResult::Report(report),
    };
    let outcome = program.run_with_deadline(|| Ok(execute_saved_witness(program, &harness, witness)));
    build_run_result(program, &harness, outcome)
}

fn build_run_result(
    program: &Program,
    harness: &Arc<Harness>,
    outcome: Result<Result<Execution, ReplayError>, Box<Report>>,
) -> RunResult {
    let execution = match outcome {
        Ok(Ok(execution)) => Box::new(execution),
        Ok(Err(ReplayError(message))) => return RunResult::Mismatch(message),
        Err(report) => return RunResult::Report(report),
    };
    if execution.violation.is_none() {
        return RunResult::NoViolation(execution);
    }
    let result = JobResult::new(harness, execution.process_count, Engine::Explicit, JobStatus::Violation(execution));
    RunResult::Report(Box::new(program.build_report(vec![result])))
}

/// A witness without steps whose inputs satisfy the assumptions.
fn find_valid_inputs(program: &Program, process_count: usize, seed: u64) -> Result<Witness, Diagnostic> {
    let harness = &program.harnesses[0];
    for attempt in 0..MAX_RANDOM_INPUTS {
        let witness =
            generate_random_inputs(harness, process_count, seed.wrapping_add(attempt.wrapping_mul(SEED_INCREMENT)));
        if Replay::start(harness, None, &witness).is_ok() {
            return Ok(witness);
        }
    }
    term::with_new_arena(|| solve_for_inputs(program, process_count))
}

fn solve_for_inputs(program: &Program, process_count: usize) -> Result<Witness, Diagnostic> {
    let initial_state = SymbolicInitialState::new(
        &program.harnesses[0].program,
        process_count,
        &Bounds::default(),
        &mut InputConstraints::default(),
    );
    // Inputs with which the initialization has a violation are valid: the run reports it.
    let stops = initial_state.state.aborts.iter().filter(|abort| !abort.is_violation());
    let does_not_stop = !Cond::any(stops.map(|abort| abort.condition));
    match program.config.new_solver().solve(&[does_not_stop], initial_state.input_assumptions) {
        Some(mut model) => Ok(Witness::new(process_count, initial_state.evaluate_inputs(&mut model))),
        None => Err(Diagnostic {
            span: initial_state.failed_assumption(),
            ..Diagnostic::without_span(format!("no inputs satisfy the assumptions with {process_count} process(es)"))
        }),
    }
}

fn execute_randomly(
    harness: &Harness,
    bound: Option<usize>,
    inputs: &Witness,
    seed: u64,
    on_output: &mut OutputCallback,
) -> Result<Execution, ReplayError> {
    let mut replay = Replay::start(harness, bound, inputs)?;
    for batch_index in 0_u64.. {
        let first_step = replay.step_count();
        let has_ended = replay.run_random(seed ^ batch_index.rotate_left(32), STEPS_PER_BATCH)?;
        let printed_lines: Vec<_> = replay.printed_since(first_step).collect();
        if !on_output(&printed_lines) {
            budget::abort(AbortReason::Interrupted);
        }
        if has_ended {
            break;
        }
        replay.truncate_old_steps();
    }
    Ok(replay.finish())
}

/// The harness of the function `entry` that `witness` belongs to.
fn find_harness<'p>(program: &'p Program, entry: &str, witness: &Witness) -> Option<&'p Harness> {
    let harnesses = program.harnesses.iter().map(Arc::as_ref);
    let mut candidates = harnesses.filter(|harness| harness.program.entry_function().name == entry);
    let first_candidate = candidates.clone().next()?;
    // A harness with a single caller has only that process's steps. Without steps, the initial state has the violation.
    let matches_caller = |harness: &&Harness| match (harness.program.entry.caller, witness.schedule.last()) {
        (None, _) => true,
        (Some(caller), Some(&last_pid)) => caller == last_pid,
        (Some(_), None) => Replay::start(harness, None, witness).is_ok_and(|replay| replay.is_finished()),
    };
    Some(candidates.find(matches_caller).unwrap_or(first_candidate))
}

fn execute_saved_witness(program: &Program, harness: &Harness, witness: &Witness) -> Result<Execution, ReplayError> {
    let bound = program.options.bound;
    let instance = Instance { harness, process_count: witness.process_count(), bound, is_safety_only: false };
    let mut replay = replay_witness(instance, &program.config, witness)?;
    let was_infinite = matches!(witness.kind, WitnessKind::Lasso(_) | WitnessKind::Divergence(_));
    let max_extra_steps = if was_infinite { MAX_STEPS_PAST_INFINITE_TRACE } else { MAX_STEPS_PAST_TRACE };
    let has_ended = replay.run_recorded(max_extra_steps)?;
    let execution = replay.finish();

    // After an edit, the execution may still be infinite although the saved cycle no longer closes.
    if was_infinite && bound.is_none() && !has_ended && execution.violation.is_none() {
        let search = || find_nontermination(instance, &program.config, &execution.to_witness(|_| true));
        if let Some(infinite_witness) = budget::try_with_fuel(REPLAY_NONTERMINATION_FUEL, search).flatten() {
            return Ok(validate_witness(instance, &program.config, &infinite_witness));
        }
    }
    Ok(execution)
}
