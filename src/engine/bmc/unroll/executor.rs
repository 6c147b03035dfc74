//! Executes single steps symbolically and appends them to the event graph. Callers supply the dependency of each.

use super::config::UnrollConfig;
use super::environment::UnrollEnvironment;
use super::process_state::{EnablingEffects, ProcessState};
use super::refinement::RefinementState;
use crate::base::index::ProcessId;
use crate::base::{budget, limits};
use crate::engine::bmc::allowed_effects;
use crate::engine::bmc::events::{Dependency, Step};
use crate::engine::bmc::instruction_class::InstructionClass;
use crate::engine::symbolic::Path;
use crate::engine::{ReductionCounts, ReductionMark};
use crate::ir::{Effects, Harness, Pc};
use crate::semantics::{EnablingCondition, EvaluationContext};

pub struct Executor<'a> {
    pub harness: &'a Harness,
    pub processes: Vec<ProcessState>,
    pub environment: UnrollEnvironment<'a>,
    pub reductions: ReductionCounts,
    context: EvaluationContext<'a>,
}

impl<'a> Executor<'a> {
    pub fn new(config: UnrollConfig<'a>, refinement: &RefinementState) -> Self {
        Executor {
            harness: config.harness,
            processes: config.initial_state.state.processes.iter().cloned().map(ProcessState::new).collect(),
            environment: UnrollEnvironment::new(config, refinement),
            reductions: ReductionCounts::new(),
            context: config.evaluation_context(),
        }
    }

    pub fn process_count(&self) -> usize {
        self.processes.len()
    }

    pub fn record_reduction(&mut self, mark: ReductionMark) {
        *self.reductions.entry(mark).or_default() += 1;
    }

    /// The enabling condition of the next step of `pid`, or `None` if there is no next step.
    /// If the caller does not execute the step, it must store the condition in `blocked_on`.
    pub fn take_enabling_condition(&mut self, pid: ProcessId) -> Option<EnablingCondition> {
        let harness = self.harness;
        let state = &mut self.processes[pid];
        if state.blocked_on.is_some() || state.is_finished {
            return state.blocked_on.take();
        }
        let Some(path) = state.paths.peek_next(harness) else {
            state.is_finished = true;
            return None;
        };
        let op = &path.process.instruction(&harness.program).op;
        if InstructionClass::from_op(op).is_exit() {
            self.environment.events.may_terminate[pid] = true;
            state.is_finished = true;
            return None;
        }
        // Every other path has ended in an abort, which already disables all later steps on that path.
        if state.paths.is_single() {
            state.paths.clear_guard();
        }
        if !op.may_block() {
            return Some(EnablingCondition::Always);
        }
        let mut path = state.paths.pop_next(harness)?;
        let environment = &mut self.environment;
        let coverage_point_count = environment.events.coverage_points.len();
        environment.begin_step(pid, path.guard.condition());
        let (condition, early_aborts) = path.enabling_condition(self.context, pid, environment);
        state.enabling_effects = EnablingEffects { early_aborts, shared_reads: environment.shared_memory.take_reads() };
        // The step has no ID yet, since other steps may be unrolled before it.
        environment.events.coverage_points.truncate(coverage_point_count);
        state.paths.push(path);
        Some(condition)
    }

    /// Executes the step whose enabling condition was evaluated last for `pid`.
    pub fn execute_next_step(&mut self, pid: ProcessId, dependency: Dependency) {
        let path = self.processes[pid].paths.pop_next(self.harness).expect("a process with a next step has a path");
        self.execute_step(pid, path, dependency);
    }

    /// Executes one step of `path`, which has been removed from the paths of `pid`.
    pub fn execute_step(&mut self, pid: ProcessId, path: Path, dependency: Dependency) {
        let harness = self.harness;
        let guard = path.guard.clone();
        let pc = path.process.pc();
        let instruction = &harness.program.code[pc];
        let is_observed = self.is_observed(pc);
        let environment = &mut self.environment;
        let id = environment.events.next_step_id();

        let commuting_block = environment.wildcards.begin_step(pid, &path.process, id);
        if commuting_block.is_some() && InstructionClass::from_op(&instruction.op).is_receive() {
            environment.wildcards.extend_assumption(pid, id);
        }
        environment.begin_step(pid, guard.condition());
        // While a path is blocked, other paths of the process may execute steps that never block.
        let EnablingEffects { early_aborts, shared_reads } = if instruction.op.may_block() {
            std::mem::take(&mut self.processes[pid].enabling_effects)
        } else {
            EnablingEffects::default()
        };
        let reads_shared_while_blocked = !shared_reads.is_empty();
        environment.shared_memory.restore_reads(shared_reads);
        environment.record_divergence_hints(&path);

        let result = path.step(harness, self.context, pid, environment);

        environment.shared_memory.finish_step(id);
        if is_observed {
            for successor in &result.successors {
                environment.record_observation(successor);
            }
        }
        environment.collectives.record_step(pid, result.halt_condition);
        environment.progress.record_step(&dependency, &result.aborts);
        let is_local = !environment.current_step_has_events()
            && result.aborts.is_empty()
            && allowed_effects::LOCAL_STEP.contains(harness.step_effects[pc])
            && dependency.is_resolved()
            && dependency.predecessors().is_empty();
        let step = Step {
            process: pid,
            pc,
            guard: guard.condition(),
            machine_step_count: usize::from(instruction.is_step_start),
            dependency,
            early_aborts,
            aborts: result.aborts,
            halt_condition: result.halt_condition,
            reads_shared_while_blocked,
            is_local,
            commuting_block,
        };
        self.processes[pid].paths.push_successors(guard, result.successors);
        self.append_step(step);
    }

    /// Whether the step at `pc` may change the globals or the labels that invariants and goals read.
    fn is_observed(&self, pc: Pc) -> bool {
        let Harness { program, effect_analysis, step_effects, .. } = self.harness;
        // A process is at no label while it waits for a send, so the release moves it to one.
        let reaches_label = effect_analysis.property_effects.contains(Effects::READS_LABEL)
            && InstructionClass::from_op(&program.code[pc].op).is_wait_send();
        reaches_label || (step_effects[pc].contains(Effects::VISIBLE) && program.properties().next().is_some())
    }

    /// Appends `step`, or merges it into the previous step of its process if both are local and on the same path.
    fn append_step(&mut self, step: Step) {
        let events = &mut self.environment.events;
        let last_local_step = &mut self.processes[step.process].last_local_step;
        if step.is_local
            && let Some(previous) = *last_local_step
        {
            let previous = &mut events.steps[previous];
            if previous.guard == step.guard && previous.commuting_block == step.commuting_block {
                previous.machine_step_count += step.machine_step_count;
                return;
            }
        }
        let id = events.next_step_id();
        *last_local_step = step.is_local.then_some(id);
        events.steps.push(step);
        if id.index() > limits::MAX_TERM_COUNT {
            budget::abort_limit_exceeded(format!(
                "the unrolling exceeds the limit of {} steps",
                limits::MAX_TERM_COUNT
            ));
        }
    }
}
