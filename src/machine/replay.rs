//! Executes a witness on the machine. Nothing that the witness claims is trusted: the resulting [`Execution`] has a
//! violation only if the machine finds one.

use super::Machine;
use super::execution::{Execution, Step, TraceEvent};
use super::lasso::{FairnessTracker, LassoCheck};
use super::recorded_values::{RecordedChoices, RecordedInputs};
use super::recorder::TraceRecorder;
use super::state::State;
use super::step::{ExecutedStep, StepError};
use super::witness::{Witness, WitnessKind};
use crate::base::index::ProcessId;
use crate::base::verdict::{Kind as ViolationKind, Violation};
use crate::ir::{Effects, Harness};
use crate::semantics::{AbortKind, EnablingCondition, InitialState};

/// After a step with only these effects, the invariants and goals need not be evaluated again. The effect analysis
/// adds `VISIBLE` to every step that changes what a property reads, so such a step leaves their values unchanged.
const PRESERVES_PROPERTIES: Effects = Effects::PRIVATE
    .union(Effects::SEND)
    .union(Effects::RECEIVE)
    .union(Effects::WILDCARD)
    .union(Effects::AWAIT)
    .union(Effects::CHOOSE)
    .union(Effects::EMIT)
    .union(Effects::COLLECTIVE)
    .union(Effects::FOREVER)
    .union(Effects::READS_LABEL)
    .union(Effects::READS_CHANNEL);

/// The number of steps that [`Replay::truncate_old_steps`] keeps.
const RETAINED_STEP_COUNT: usize = 50_000;

/// Why a witness does not match a program.
#[derive(Debug)]
pub struct ReplayError(pub String);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepOutcome {
    /// The process is not enabled, or the replay is finished.
    Skipped,
    /// `is_progress` says whether the step starts a `forever` iteration.
    Executed { is_progress: bool },
}

pub struct Replay<'p> {
    pub machine: Machine<'p>,
    pub(super) choices: RecordedChoices,
    /// The result so far. `finish` adds the steps and the final state of each process.
    execution: Execution,
    /// For each goal, whether it holds in the current state.
    goal_values: Vec<bool>,
}

impl<'p> Replay<'p> {
    /// Builds the initial state of `witness`, and executes no step.
    pub fn start(harness: &'p Harness, bound: Option<usize>, witness: &Witness) -> Result<Self, ReplayError> {
        let mut initial_state = build_initial_state(harness, witness)?;
        let violation = initial_state.aborts.drain(..).find_map(|abort| match abort.kind {
            AbortKind::Violation(violation) => Some(*violation),
            AbortKind::AssumptionFailed(_) | AbortKind::Blocked | AbortKind::BoundExceeded(_) => None,
        });
        let mut machine = Machine::new(harness, bound, State::new(harness, initial_state));
        machine.instrumentation.recorder = Some(TraceRecorder::default());
        machine.has_eager_blocks = witness.has_eager_blocks;
        let kind = match witness.kind {
            // An infinite execution is claimed only after it is validated, by `set_violation`.
            WitnessKind::Lasso(_) | WitnessKind::Divergence(_) => WitnessKind::Violation,
            WitnessKind::Violation | WitnessKind::Goal(_) | WitnessKind::Prefix => witness.kind,
        };
        let execution = Execution {
            process_count: witness.process_count(),
            inputs: witness.inputs.clone(),
            kind,
            violation,
            ..Execution::default()
        };
        let mut replay = Replay { machine, choices: RecordedChoices::new(witness), execution, goal_values: Vec::new() };
        replay.evaluate_properties();
        Ok(replay)
    }

    /// Executes the schedule of `witness`, up to the first violation or its goal.
    pub fn run_witness(harness: &'p Harness, bound: Option<usize>, witness: &Witness) -> Result<Self, ReplayError> {
        let mut replay = Replay::start(harness, bound, witness)?;
        let mut prefix_length = witness.schedule.len();
        if let WitnessKind::Lasso(loop_start) = witness.kind {
            prefix_length = prefix_length.min(loop_start);
        }
        let (prefix, cycle) = witness.schedule.split_at(prefix_length);
        for &pid in prefix {
            replay.step(pid)?;
        }
        if !cycle.is_empty() && !replay.is_finished() {
            replay.run_cycle(cycle)?;
        }
        if witness.kind == WitnessKind::Violation {
            replay.check_state();
        }
        Ok(replay)
    }

    /// Executes the `cycle` of a lasso, and reports nontermination if it is valid.
    fn run_cycle(&mut self, cycle: &[ProcessId]) -> Result<(), ReplayError> {
        let loop_start = self.step_count();
        if let LassoCheck::NonProgressCycle { pid, loop_span } = self.check_lasso(cycle)? {
            let step_count = self.step_count() - loop_start;
            let message = format!("process {pid} is in an infinite loop (a non-progress cycle of length {step_count})");
            let violation = Violation::new(ViolationKind::Nontermination, loop_span, Some(pid), message);
            self.set_violation(violation, WitnessKind::Lasso(loop_start));
        }
        Ok(())
    }

    /// Executes `cycle` once and checks that it is a weakly fair non-progress cycle. An entry whose process is not
    /// enabled is skipped: the cycle that is checked, and reported, consists of the executed steps only.
    pub(super) fn check_lasso(&mut self, cycle: &[ProcessId]) -> Result<LassoCheck, ReplayError> {
        let start_state = self.machine.canonical_state();
        let mut fairness = FairnessTracker::new(self.machine.process_count());
        for &pid in cycle {
            fairness.record_state(|other| self.machine.block_reason(other).is_some());
            let outcome = self.step(pid)?;
            if self.is_finished() {
                return Ok(LassoCheck::Interrupted);
            }
            if let StepOutcome::Executed { is_progress } = outcome {
                fairness.record_step(pid, &self.machine.state.processes[pid], is_progress);
            }
        }
        if !fairness.is_weakly_fair() {
            return Ok(LassoCheck::Unfair);
        }
        if self.machine.canonical_state() != start_state {
            return Ok(LassoCheck::StateDiffers);
        }
        Ok(fairness.check_progress(&self.machine.harness.program))
    }

    /// Runs [`Machine::check_state`] on the current state. Returns whether the replay is finished.
    pub fn check_state(&mut self) -> bool {
        if !self.is_finished() {
            self.execution.violation = self.machine.check_state().err();
        }
        self.is_finished()
    }

    pub fn violation(&self) -> Option<&Violation> {
        self.execution.violation.as_ref()
    }

    /// Whether the execution has reached a violation, or the goal of its witness.
    pub fn is_finished(&self) -> bool {
        self.violation().is_some()
            || matches!(self.execution.kind, WitnessKind::Goal(goal) if self.goal_values.get(goal) == Some(&true))
    }

    /// Checks the invariants and updates `goal_values`.
    fn evaluate_properties(&mut self) {
        if self.violation().is_some() {
            return;
        }
        match self.machine.check_invariants() {
            Ok(goal_values) => self.goal_values = goal_values,
            Err(violation) => self.execution.violation = Some(violation),
        }
    }

    /// Executes one entry of a schedule: the next step of process `pid`, if it is enabled.
    pub fn step(&mut self, pid: ProcessId) -> Result<StepOutcome, ReplayError> {
        let program = &self.machine.harness.program;
        let has_implicit_wait =
            self.machine.has_eager_blocks && self.machine.state.processes[pid].is_after_sending_block(program);
        let first = self.execute_step(pid)?;
        if !has_implicit_wait {
            return Ok(first);
        }
        // The schedule has no entry for the wait, so this entry also covers the step after it.
        let second = self.execute_step(pid)?;
        let first_is_progress = first == StepOutcome::Executed { is_progress: true };
        Ok(if first_is_progress || second == StepOutcome::Skipped { first } else { second })
    }

    fn execute_step(&mut self, pid: ProcessId) -> Result<StepOutcome, ReplayError> {
        if self.is_finished() || self.machine.block_reason(pid).is_some() {
            return Ok(StepOutcome::Skipped);
        }
        if self.choices.fallback_rng.is_none() && self.is_waiting_for_recorded_sender(pid) {
            return Ok(StepOutcome::Skipped);
        }
        let harness = self.machine.harness;
        let pc = self.machine.state.processes[pid].pc();
        match self.machine.step(pid, &mut self.choices) {
            Ok(ExecutedStep { is_progress }) => {
                if !PRESERVES_PROPERTIES.contains(harness.step_effects[pc]) {
                    self.evaluate_properties();
                }
                Ok(StepOutcome::Executed { is_progress })
            }
            Err(StepError::Violation(violation)) => {
                self.execution.violation = Some(*violation);
                self.execution.last_step_fails = true;
                Ok(StepOutcome::Executed { is_progress: false })
            }
            Err(StepError::InvalidChoice) => {
                let location = harness.program.sources.format_location(harness.program.code[pc].span);
                Err(ReplayError(format!("process {pid} cannot make its recorded choice at {location}")))
            }
        }
    }

    /// Whether process `pid` is at a wildcard receive, and its next recorded choice is not a sender it can match.
    fn is_waiting_for_recorded_sender(&mut self, pid: ProcessId) -> bool {
        if !self.next_step_effects(pid).contains(Effects::WILDCARD) {
            return false;
        }
        let EnablingCondition::MessageAvailable(pattern) = self.machine.enabling_condition(pid) else { return false };
        if !pattern.is_wildcard() {
            return false;
        }
        match self.choices.peek(pid).and_then(|choice| choice.term().as_usize()) {
            Some(sender) if sender < self.machine.process_count() => {
                !self.machine.state.global.network.has_match(pattern.with_source(ProcessId::new(sender)))
            }
            _ => true,
        }
    }

    pub(super) fn next_step_effects(&self, pid: ProcessId) -> Effects {
        self.machine.harness.step_effects[self.machine.state.processes[pid].pc()]
    }

    /// The executed steps that have not been truncated.
    fn steps(&self) -> &[Step] {
        self.machine.instrumentation.recorder.as_ref().map_or(&[], |recorder| &recorder.steps)
    }

    /// The number of executed steps that have not been truncated.
    pub fn step_count(&self) -> usize {
        self.steps().len()
    }

    /// Finishes the replay with a `violation` that the caller has validated. `kind` says how the execution continues.
    pub fn set_violation(&mut self, violation: Violation, kind: WitnessKind) {
        self.execution.violation = Some(violation);
        self.execution.kind = kind;
    }

    /// From now on, a process that has no recorded choice left gets its choices from `rng`.
    pub fn choose_at_random(&mut self, rng: fastrand::Rng) {
        self.choices.fallback_rng = Some(rng);
    }

    /// The lines printed by the steps from the index `first_step` on, each with its process.
    pub fn printed_since(&self, first_step: usize) -> impl Iterator<Item = (ProcessId, &str)> {
        self.steps()[first_step..].iter().flat_map(|step| {
            step.events.iter().filter_map(|event| match event {
                TraceEvent::Print(line) => Some((step.pid, line.as_str())),
                _ => None,
            })
        })
    }

    /// Bounds the memory of a long run. Its report then shows only the last steps.
    pub fn truncate_old_steps(&mut self) {
        if let Some(recorder) = &mut self.machine.instrumentation.recorder
            && recorder.steps.len() > 2 * RETAINED_STEP_COUNT
        {
            recorder.truncate_front(recorder.steps.len() - RETAINED_STEP_COUNT);
        }
    }

    pub fn finish(mut self) -> Execution {
        let recorder = self.machine.instrumentation.recorder.take().unwrap_or_default();
        let truncated_step_count = recorder.truncated_step_count;
        let steps = recorder.into_steps();
        let reports_blocked = self.violation().is_none_or(|violation| violation.kind == ViolationKind::Deadlock);
        let blocked = if reports_blocked { self.machine.find_blocked_processes() } else { Vec::new() };
        let stop_reasons = ProcessId::enumerate(&self.machine.state.stopped);
        let stopped = stop_reasons.filter_map(|(pid, &reason)| Some((pid, reason?))).collect();
        Execution { steps, truncated_step_count, blocked, stopped, ..self.execution }
    }
}

/// Fails if an input of `witness` is missing, or if its inputs violate an assumption.
fn build_initial_state(harness: &Harness, witness: &Witness) -> Result<InitialState, ReplayError> {
    let mut inputs = RecordedInputs::new(witness);
    let records_values = true;
    let state = InitialState::new(&harness.program, witness.process_count(), &mut inputs, records_values);
    if let Some(name) = inputs.first_missing {
        return Err(ReplayError(format!("it has no value of the expected shape for `{name}`")));
    }
    if let Some(assumption) = state.assumptions.iter().find(|assumption| !assumption.condition.is_true()) {
        let location = harness.program.sources.format_location(assumption.span);
        return Err(ReplayError(format!("its inputs are excluded at {location}")));
    }
    Ok(state)
}
