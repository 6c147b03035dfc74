//! Executes one step: the instructions of one process from one step start to the next.

use super::Machine;
use super::choice::{ChoiceOracle, NoChoices};
use super::cycle_detector::CycleDetector;
use super::execution::TraceEvent;
use super::state::{GlobalState, StateComponent, StopReason};
use crate::base::index::ProcessId;
use crate::base::verdict::{Kind as ViolationKind, Violation};
use crate::ir::{Effects, Op, Pc};
use crate::semantics::{AbortKind, Process, StepAborts};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ExecutedStep {
    /// Whether the step starts an iteration of a `forever` loop.
    pub is_progress: bool,
}

/// Why a step has no successor state.
#[derive(Debug)]
pub enum StepError {
    Violation(Box<Violation>),
    /// The oracle gave no answer, or an impossible one.
    InvalidChoice,
}

impl From<Violation> for StepError {
    fn from(violation: Violation) -> StepError {
        StepError::Violation(Box::new(violation))
    }
}

/// What an `atomic` block can change, saved so that the block can be rolled back.
struct Checkpoint {
    process: Process,
    global: GlobalState,
}

impl Machine<'_> {
    /// Executes the next step of process `pid`, which must be enabled. A step that reaches a false `assume` or
    /// exceeds the bound is rolled back, and its process stops permanently.
    pub fn step(&mut self, pid: ProcessId, oracle: &mut dyn ChoiceOracle) -> Result<ExecutedStep, StepError> {
        debug_assert!(self.state.stopped[pid].is_none(), "process {pid} has stopped");
        let program = &self.harness.program;
        let start_pc = self.state.processes[pid].pc();
        let checkpoint = self.save_checkpoint(pid, start_pc);
        let mut aborts = StepAborts::default();
        if let Some(recorder) = &mut self.instrumentation.recorder {
            recorder.begin_step(pid, program, start_pc);
            aborts.values_read = Some(Vec::new());
        }
        let mut cycle_detector = CycleDetector::default();
        loop {
            if let Some(reason) = self.execute_instruction(pid, oracle, &mut aborts)? {
                self.roll_back(pid, start_pc, checkpoint);
                return Ok(self.stop_process(pid, reason));
            }
            let process = &self.state.processes[pid];
            if process.is_between_steps(program) {
                return self.skip_control_flow(pid, &mut aborts);
            }
            // With a bound, every loop ends by exceeding it.
            let instruction = process.instruction(program);
            if self.bound.is_none()
                && let Op::BeginIteration { .. } = instruction.op
                && cycle_detector.is_repeated(self.harness, process, &self.state.global)
            {
                let message = "this loop repeats a state inside `atomic`, so the block never ends".into();
                return Err(Violation::new(ViolationKind::Nontermination, instruction.span, Some(pid), message).into());
            }
        }
    }

    /// Only an `atomic` block can stop after it has changed the state, and only by the bound or an `assume`.
    #[inline]
    fn save_checkpoint(&self, pid: ProcessId, start_pc: Pc) -> Option<Checkpoint> {
        let may_roll_back = self.harness.program.code[start_pc].is_atomic
            && (self.bound.is_some() || self.harness.step_effects[start_pc].contains(Effects::ASSUME));
        if !may_roll_back {
            return None;
        }
        Some(Checkpoint { process: self.state.processes[pid].clone(), global: self.state.global.clone() })
    }

    fn roll_back(&mut self, pid: ProcessId, start_pc: Pc, checkpoint: Option<Checkpoint>) {
        match checkpoint {
            Some(Checkpoint { process, global }) => {
                self.state.processes[pid] = process;
                self.state.global = global;
            }
            None => self.state.processes[pid].frame_mut().pc = start_pc,
        }
        if let Some(recorder) = &mut self.instrumentation.recorder {
            recorder.discard_step_events();
        }
    }

    /// Executes one instruction. Returns the reason if that stops the process.
    fn execute_instruction(
        &mut self,
        pid: ProcessId,
        oracle: &mut dyn ChoiceOracle,
        aborts: &mut StepAborts,
    ) -> Result<Option<StopReason>, StepError> {
        let pc = self.state.processes[pid].pc();
        let run = self.with_interpreter(pid, oracle, aborts, |interpreter| interpreter.execute());
        if let Some(recorder) = &mut self.instrumentation.recorder
            && !aborts.has_unconditional_abort
        {
            recorder.record_control_transfer(&self.harness.program, pc, &self.state.processes[pid]);
        }
        if run.has_invalid_choice {
            return Err(StepError::InvalidChoice);
        }
        if !aborts.has_unconditional_abort {
            return Ok(None);
        }
        // All conditions are constants, so the unconditional abort is the only one.
        match aborts.take().swap_remove(0).kind {
            AbortKind::Violation(mut violation) => {
                violation.process.get_or_insert(pid);
                Err(StepError::Violation(violation))
            }
            AbortKind::AssumptionFailed(span) => Ok(Some(StopReason::AssumptionFailed(span))),
            AbortKind::BoundExceeded(exceeded) => Ok(Some(StopReason::BoundExceeded(exceeded.site.span))),
            AbortKind::Blocked => unreachable!("process {pid} was not enabled"),
        }
    }

    fn stop_process(&mut self, pid: ProcessId, reason: StopReason) -> ExecutedStep {
        self.state.stopped[pid] = Some(reason);
        self.instrumentation.record_event(|| TraceEvent::Stop(reason));
        ExecutedStep { is_progress: false }
    }

    /// Executes the control flow up to the next step start. If that exceeds the bound, the process stops, but the
    /// step that it has just executed is not rolled back.
    fn skip_control_flow(&mut self, pid: ProcessId, aborts: &mut StepAborts) -> Result<ExecutedStep, StepError> {
        let program = &self.harness.program;
        let mut is_progress = false;
        loop {
            let process = &self.state.processes[pid];
            let pc = process.pc();
            if process.is_finished(program) && self.harness.effects.contains(Effects::COLLECTIVE) {
                self.instrumentation.record_access(StateComponent::CollectiveQueue);
                self.state.global.collective_queue.record_termination(program, pid)?;
                return Ok(ExecutedStep { is_progress });
            }
            if program.code[pc].is_step_start {
                return Ok(ExecutedStep { is_progress });
            }
            if let Op::BeginIteration { is_forever, .. } = program.code[pc].op {
                is_progress |= is_forever;
            }
            if let Some(reason) = self.execute_instruction(pid, &mut NoChoices, aborts)? {
                self.state.processes[pid].frame_mut().pc = program.skip_control_flow(pc);
                return Ok(self.stop_process(pid, reason));
            }
        }
    }
}
