//! The execution environment of an unrolled step. It records all that the step does outside its process as events.

use super::collective_index::CollectiveIndex;
use super::config::UnrollConfig;
use super::loops::LoopHistory;
use super::ready_queue::ReadyQueue;
use super::refinement::RefinementState;
use super::shared_memory::SharedMemory;
use crate::base::index::ProcessId;
use crate::base::source::Span;
use crate::engine::bmc::events::{
    ChoiceValue, CollectiveId, Emission, EventGraph, GuardedEvent, Observation, SendEvent, SendId, StepId,
};
use crate::engine::bmc::mailboxes::Mailboxes;
use crate::engine::bmc::reduction::{ProgressGuarantee, ReductionContext, WildcardReducer};
use crate::engine::symbolic::{InputConstraints, Path, SymbolicEnvironment, VariableFactory};
use crate::ir::{EventId, Program};
use crate::semantics::communication::{OutgoingMessage, ReceiveRequest, ReceivedMessage};
use crate::semantics::{
    BoundExceeded, BoundSite, CollectiveEvent, EvaluationEnvironment, ExecutionEnvironment, NondetRequest, StepAborts,
    Value,
};
use crate::smt::term::{Cond, Interval, Term};

struct CurrentStep {
    pid: ProcessId,
    id: StepId,
    guard: Cond,
    /// The condition that the current instruction is executed, given that the step is.
    instruction_guard: Cond,
    has_events: bool,
}

/// The state outside the processes. Each public part maintains its own invariants.
pub struct UnrollEnvironment<'a> {
    pub events: EventGraph,
    pub mailboxes: Mailboxes,
    pub shared_memory: SharedMemory<'a>,
    pub collectives: CollectiveIndex,
    pub loops: LoopHistory<'a>,
    pub wildcards: WildcardReducer,
    pub ready: ReadyQueue,
    pub progress: ProgressGuarantee,
    config: UnrollConfig<'a>,
    current: CurrentStep,
    /// What the receive of the next step gets.
    next_message: Option<ReceivedMessage>,
}

/// The SMT-LIB name of a variable that process `pid` creates at `span`.
pub fn format_variable_name(program: &Program, pid: ProcessId, span: Span, suffix: &str) -> String {
    format!("p{pid}.line{}.{suffix}", program.sources.line(span))
}

impl<'a> UnrollEnvironment<'a> {
    pub fn new(config: UnrollConfig<'a>, refinement: &RefinementState) -> Self {
        let process_count = config.process_count();
        UnrollEnvironment {
            events: EventGraph::new(process_count),
            mailboxes: Mailboxes::new(process_count, config.matching),
            loops: LoopHistory::new(config.harness, config.bounds, process_count),
            shared_memory: SharedMemory::new(&config.harness.program, &config.initial_state.state.shared, refinement),
            collectives: CollectiveIndex::new(process_count),
            wildcards: WildcardReducer::new(process_count),
            ready: ReadyQueue::with_all_processes(process_count),
            progress: ProgressGuarantee::default(),
            config,
            current: CurrentStep {
                pid: ProcessId::default(),
                id: StepId::default(),
                guard: Cond::TRUE,
                instruction_guard: Cond::TRUE,
                has_events: false,
            },
            next_message: None,
        }
    }

    pub fn into_events(self) -> EventGraph {
        let mut events = self.events;
        self.shared_memory.finish(&mut events);
        events.may_stop_after_collective = self.collectives.may_stop_after_collective();
        events
    }

    pub fn reduction_context(&self) -> ReductionContext<'_> {
        ReductionContext {
            harness: self.config.harness,
            evaluation: self.config.evaluation_context(),
            user_bound: self.config.bounds.user_bound,
            events: &self.events,
            mailboxes: &self.mailboxes,
            progress: self.progress,
        }
    }

    /// Attributes the following events to the next step, which process `pid` executes under `guard`.
    pub fn begin_step(&mut self, pid: ProcessId, guard: Cond) {
        self.current = CurrentStep { pid, id: self.events.next_step_id(), guard, has_events: false, ..self.current };
    }

    pub fn current_step_has_events(&self) -> bool {
        self.current.has_events
    }

    /// Supplies the message for the receive that is unrolled next.
    pub fn set_next_message(&mut self, message: ReceivedMessage) {
        self.next_message = Some(message);
    }

    /// Records `sender` as the nondeterministic choice of the wildcard receive that is unrolled next.
    pub fn record_wildcard_sender(&mut self, sender: Term) {
        let step = self.events.next_step_id();
        self.events.choices.push(GuardedEvent { step, condition: Cond::TRUE, data: ChoiceValue::Value(sender.into()) });
    }

    /// Records what properties can read of the process if the current step leads to `successor`.
    pub fn record_observation(&mut self, successor: &Path) {
        let pc = self.config.harness.program.skip_control_flow(successor.process.pc());
        let observation = Observation { globals: successor.process.globals.clone(), pc };
        let event = self.new_event(successor.guard.condition(), observation);
        self.events.observations.push(event);
    }

    /// Records the divergence hints of the current step, if it begins a loop iteration on `path`.
    pub fn record_divergence_hints(&mut self, path: &Path) {
        let Some(hints) = self.loops.record_iteration(self.current.pid, path, self.progress) else { return };
        if !hints.state_repeats.is_false() {
            let event = self.new_event(hints.state_repeats, ());
            self.events.repeated_states.push(event);
        }
        if !hints.condition_stalls.is_false() {
            let event = self.new_event(hints.condition_stalls, ());
            self.events.stalled_loop_conditions.push(event);
        }
    }

    fn new_event<T>(&mut self, condition: Cond, data: T) -> GuardedEvent<T> {
        self.current.has_events = true;
        GuardedEvent { step: self.current.id, condition, data }
    }

    /// The condition that the current instruction is executed, and that none of its `aborts` halts it.
    fn completion_condition(&self, aborts: &StepAborts) -> Cond {
        self.current.instruction_guard & !aborts.halt_condition()
    }

    fn record_choice(&mut self, condition: Cond, choice: ChoiceValue) {
        let event = self.new_event(condition, choice);
        self.events.choices.push(event);
    }
}

impl EvaluationEnvironment for UnrollEnvironment<'_> {
    fn read_shared(&mut self, variable: usize, element: Option<usize>) -> Value {
        self.shared_mut(variable, element).clone()
    }

    fn record_reached(&mut self, span: Span, condition: Cond) {
        let event = self.new_event(self.current.instruction_guard & condition, span);
        self.events.coverage_points.push(event);
    }

    fn choose(&mut self, condition: Cond, range: Option<(Term, Term)>, span: Span) -> Term {
        let name = format_variable_name(&self.config.harness.program, self.current.pid, span, "choice");
        let value = Term::fresh(&name, Interval::from_bounds(range));
        if let Some((low, high)) = range {
            self.events.choice_constraints.push(low.less_equal(high).implies(value.is_between(low, high)));
        }
        if !value.is_constant() {
            self.loops.record_fresh_values(self.current.pid, 1);
        }
        self.record_choice(self.current.instruction_guard & condition, ChoiceValue::Value(value.into()));
        value
    }

    fn fresh_value(&mut self, request: &NondetRequest, aborts: &mut StepAborts) -> Value {
        let value = VariableFactory::new(self.config.bounds, &InputConstraints::default()).fresh_value(request, aborts);
        self.loops.record_fresh_values(self.current.pid, 1);
        self.record_choice(self.current.instruction_guard, ChoiceValue::Value(value.clone()));
        value
    }

    fn size_bound(&mut self, site: BoundSite, required: Term) -> usize {
        self.config.bounds.size_bound(site, required)
    }
}

impl ExecutionEnvironment for UnrollEnvironment<'_> {
    fn path_condition(&self) -> Cond {
        self.current.instruction_guard
    }

    fn shared_mut(&mut self, variable: usize, element: Option<usize>) -> &mut Value {
        let read_count = self.shared_memory.record_access(self.current.pid, self.current.id, variable, element);
        self.loops.record_fresh_values(self.current.pid, read_count);
        self.shared_memory.variable_mut(variable)
    }

    fn check_bound(&mut self, site: BoundSite, count: Term, depth: usize) -> Option<BoundExceeded> {
        let path_condition = self.current.guard & self.current.instruction_guard;
        Some(self.loops.select_bound(self.current.pid, path_condition, site, count, depth))
    }

    fn send(&mut self, message: OutgoingMessage, aborts: &mut StepAborts) {
        let envelope = message.envelope;
        debug_assert_eq!(envelope.source, self.current.pid, "the source of an envelope is not its sender");
        let condition = self.completion_condition(aborts);
        let guard = self.current.guard & condition;
        self.mailboxes.add_send(SendId::new(self.events.sends.len()), &envelope);
        for receiver in envelope.feasible_destinations(self.events.process_count()) {
            self.wildcards.invalidate_analysis(receiver);
            self.ready.push(receiver);
        }
        let event = self.new_event(condition, SendEvent { message, guard, matched_receive: None });
        self.events.sends.push(event);
    }

    fn receive(&mut self, _: ReceiveRequest, _: &mut StepAborts) -> ReceivedMessage {
        self.current.has_events = true;
        self.next_message.take().expect("a receive is matched before its step is executed")
    }

    fn emit(&mut self, event: EventId, arguments: Vec<Term>, _: Span, aborts: &mut StepAborts) {
        if self.config.harness.program.specs.iter().any(|spec| spec.alphabet.contains(&event)) {
            let emission = self.new_event(self.completion_condition(aborts), Emission { event, arguments });
            self.events.emissions.push(emission);
        }
    }

    fn collective_event(&mut self, event: CollectiveEvent, _: &mut StepAborts) {
        let CurrentStep { pid, id, guard, instruction_guard, .. } = self.current;
        let function = &self.config.harness.program.functions[event.function];
        if function.is_stubbed {
            // Any process may be waiting in the stub for this event.
            for peer in ProcessId::all(self.events.process_count()) {
                self.ready.push(peer);
            }
            if event.is_exit && function.assumes_remote_postconditions() {
                self.progress.record_assumed_postcondition();
                let exit = CollectiveId::new(self.events.collective_events.len());
                self.record_choice(instruction_guard, ChoiceValue::StubSnapshots(exit));
            }
        }
        self.collectives.record_event(pid, id, event.segment, guard & instruction_guard);
        let event = self.new_event(instruction_guard, event);
        self.events.collective_events.push(event);
    }
}

impl SymbolicEnvironment for UnrollEnvironment<'_> {
    fn set_guard(&mut self, guard: Cond) {
        self.current.instruction_guard = guard;
    }
}
