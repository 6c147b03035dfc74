//! Interval analysis by abstract interpretation.
//!
//! Every step is executed symbolically from an arbitrary state of the current set, and the set is widened until it
//! contains every successor. It also contains the initial state, so it then contains every reachable state.

use super::abstract_states::{AbstractStates, LocationId, ProcessLocation};
use super::transition_system::TransitionSystem;
use crate::base::index::ProcessId;
use crate::engine::symbolic::{Bounds, SymbolicInitialState};
use crate::ir::Harness;
use crate::smt::solver::Solver;
use crate::smt::term::with_new_arena;

/// An over-approximation of the reachable states, or `None` if no inputs satisfy the assumptions.
pub fn compute_abstract_states(harness: &Harness, process_count: usize, solver: &mut Solver) -> Option<AbstractStates> {
    let mut states = with_new_arena(|| abstract_initial_state(harness, process_count, solver))?;
    while with_new_arena(|| join_successors(harness, &mut states)) {}
    Some(states)
}

fn abstract_initial_state(harness: &Harness, process_count: usize, solver: &mut Solver) -> Option<AbstractStates> {
    let mut states = AbstractStates::empty(harness, process_count);
    let initial =
        SymbolicInitialState::new(&harness.program, process_count, &Bounds::default(), &mut states.input_constraints);
    solver.solve(&[], initial.input_assumptions)?;
    states.join_shared(&initial.state.shared);
    for (pid, process) in ProcessId::enumerate(&initial.state.processes) {
        states.join_process(harness, pid, process);
    }
    Some(states)
}

/// Executes the step from every location once, including the locations that this discovers. Returns whether `states`
/// changed.
fn join_successors(harness: &Harness, states: &mut AbstractStates) -> bool {
    let previous_states = states.clone();
    let mut system = TransitionSystem::new(harness, &previous_states, 0);
    let state = system.create_arbitrary_state();
    let mut has_changed = false;
    for pid in ProcessId::all(states.process_count()) {
        let mut location = LocationId::INITIAL;
        while location.index() < states.location_count(pid) {
            let process = states.instantiate_process(ProcessLocation { pid, location }, &state.processes[pid].globals);
            let transition = system.compute_transition(&state, pid, process);
            has_changed |= states.join_shared(&transition.shared);
            for successor in &transition.successors {
                has_changed |= states.join_process(harness, pid, &successor.process);
            }
            for message in &transition.sent_messages {
                has_changed |= states.join_message(message.channel, message.ty, &message.payload);
            }
            location = location.offset(1);
        }
    }
    has_changed
}
