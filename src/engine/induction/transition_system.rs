//! Builds symbolic states from the result of the interval analysis, and computes and applies their transitions.

use std::rc::Rc;

use super::abstract_states::{AbstractStates, LocationId, ProcessLocation};
use super::environment::TransitionEnvironment;
use super::instantiation::QuantifierInstantiator;
use super::state::{ChannelState, GuardedProcess, ProcessState, SymbolicLocation, SymbolicState, Transition};
use crate::base::index::ProcessId;
use crate::engine::symbolic::{Bounds, Path, SymbolicInitialState};
use crate::ir::Harness;
use crate::semantics::{EnablingCondition, EvaluationContext, Process, Value};
use crate::smt::term::{Cond, Interval, Term};

pub struct TransitionSystem<'p> {
    pub harness: &'p Harness,
    pub abstract_states: &'p AbstractStates,
    pub initial: Rc<SymbolicInitialState>,
    pub instantiator: QuantifierInstantiator<'p>,
}

impl<'p> TransitionSystem<'p> {
    /// Every quantifier is instantiated at the positions below `prefix_length`.
    pub fn new(harness: &'p Harness, abstract_states: &'p AbstractStates, prefix_length: usize) -> Self {
        let process_count = abstract_states.process_count();
        let mut constraints = abstract_states.input_constraints.clone();
        let initial = SymbolicInitialState::new(&harness.program, process_count, &Bounds::default(), &mut constraints);
        let instantiator = QuantifierInstantiator::new(abstract_states, prefix_length);
        TransitionSystem { harness, abstract_states, initial: initial.into(), instantiator }
    }

    /// A context in which the constants and inputs have the values `read_only`.
    pub fn evaluation_context<'c>(&self, read_only: &'c [Value]) -> EvaluationContext<'c>
    where
        'p: 'c,
    {
        let process_count = self.abstract_states.process_count();
        EvaluationContext { program: &self.harness.program, process_count, read_only }
    }

    pub fn create_environment<'s>(&'s mut self, state: &'s SymbolicState) -> TransitionEnvironment<'s, 'p> {
        TransitionEnvironment::new(&self.harness.program, self.abstract_states, &mut self.instantiator, state)
    }

    pub fn create_initial_state(&self) -> SymbolicState {
        let mut processes = Vec::new();
        for (pid, process) in ProcessId::enumerate(&self.initial.state.processes) {
            let inactive = SymbolicLocation { is_current: Cond::FALSE, call_stack: None };
            let mut locations = vec![inactive; self.abstract_states.location_count(pid)];
            locations[LocationId::INITIAL] =
                SymbolicLocation { is_current: Cond::TRUE, call_stack: Some(process.clone()) };
            processes.push(ProcessState { globals: process.globals.clone(), locations });
        }
        let empty_channel = ChannelState { read_position: Term::ZERO, length: Term::ZERO };
        let channels = self.abstract_states.channels.keys().map(|&id| (id, empty_channel)).collect();
        SymbolicState { processes, shared: self.initial.state.shared.clone(), channels }
    }

    /// A state that can be any of `abstract_states`. Without loss of generality, every read position is 0.
    pub fn create_arbitrary_state(&self) -> SymbolicState {
        let states = self.abstract_states;
        let processes = ProcessId::all(states.process_count()).map(|pid| self.create_arbitrary_process(pid)).collect();
        let shared_variables = self.harness.program.shared.iter().zip(&states.shared);
        let shared = shared_variables.map(|(declared, variable)| variable.value.instantiate(&declared.name)).collect();
        let channels = states.channels.keys().map(|&id| {
            let name = format!("channel({},{},{}).length", id.source, id.destination, id.tag);
            (id, ChannelState { read_position: Term::ZERO, length: Term::fresh(&name, Interval::NATURAL) })
        });
        SymbolicState { processes, shared, channels: channels.collect() }
    }

    fn create_arbitrary_process(&self, pid: ProcessId) -> ProcessState {
        let states = self.abstract_states;
        let mut globals = Vec::new();
        for (declared, variable) in self.harness.program.globals.iter().zip(&states.globals[pid]) {
            globals.push(variable.value.instantiate(&format!("{}@{pid}", declared.name)));
        }
        // The process is at the first location whose selector is true, so exactly one `is_current` holds.
        let mut locations = Vec::new();
        let mut is_none_selected = Cond::TRUE;
        for at in states.locations_of(pid) {
            let is_last = at.location.index() + 1 == states.location_count(pid);
            let selector = if is_last { Cond::TRUE } else { Cond::fresh(&format!("p{pid}.place{}", at.location)) };
            let is_current = is_none_selected & selector;
            is_none_selected &= !is_current;
            locations.push(SymbolicLocation { is_current, call_stack: Some(states.instantiate_process(at, &globals)) });
        }
        ProcessState { globals, locations }
    }

    /// The next step of process `pid`, whose own part of `state` is `process`.
    pub fn compute_transition(&mut self, state: &SymbolicState, pid: ProcessId, process: Process) -> Transition {
        let harness = self.harness;
        let program = &harness.program;
        let initial = Rc::clone(&self.initial);
        let context = self.evaluation_context(&initial.state.read_only);
        let mut environment = self.create_environment(state);
        if process.is_finished(program) {
            return Transition { is_enabled: Cond::FALSE, ..environment.transition };
        }
        let mut path = Path::new(process);
        let (enabling_condition, _) = path.enabling_condition(context, pid, &mut environment);
        match enabling_condition {
            // `TransitionEnvironment::receive` adds the condition that a message is available.
            EnablingCondition::Always | EnablingCondition::MessageAvailable(_) => {}
            EnablingCondition::BufferSpace(sends) => {
                environment.transition.is_enabled = state.can_complete_sends(program.buffer, pid, &sends);
            }
            EnablingCondition::PeersEntered(_) => unreachable!("`check_supported` rejects contract stubs"),
        }
        let step = path.step(harness, context, pid, &mut environment);
        let mut successors = Vec::new();
        for Path { guard, mut process } in step.successors {
            process.frame_mut().pc = program.skip_control_flow(process.pc());
            process.clear_dead_locals(&harness.live_variables);
            successors.push(GuardedProcess { condition: guard.condition(), process });
        }
        Transition { aborts: step.aborts, successors, ..environment.transition }
    }

    /// Updates `state` with the `transition` from location `source`, under the condition `is_taken`.
    pub fn apply(&self, state: &mut SymbolicState, is_taken: Cond, source: ProcessLocation, transition: &Transition) {
        assign_if(is_taken, &mut state.shared, &transition.shared);
        for (channel, updated) in state.channels.values_mut().zip(transition.channels.values()) {
            channel.read_position = is_taken.ite(updated.read_position, channel.read_position);
            channel.length = is_taken.ite(updated.length, channel.length);
        }
        let process_state = &mut state.processes[source.pid];
        process_state.locations[source.location].is_current &= !is_taken;
        for GuardedProcess { condition, process } in &transition.successors {
            let is_reached = if transition.successors.len() == 1 { is_taken } else { is_taken & *condition };
            assign_if(is_reached, &mut process_state.globals, &process.globals);
            let target_id = self.abstract_states.find_location(self.harness, source.pid, process);
            let target = &mut process_state.locations[target_id];
            match &mut target.call_stack {
                Some(call_stack) if !target.is_current.is_false() => call_stack.merge(is_reached, process),
                call_stack => *call_stack = Some(process.clone()),
            }
            target.is_current |= is_reached;
        }
    }
}

fn assign_if(condition: Cond, variables: &mut [Value], values: &[Value]) {
    for (variable, value) in variables.iter_mut().zip(values) {
        *variable = Value::ite(condition, value, variable);
    }
}
