//! The must-happen-before relation on steps, computed with vector clocks over the resolved dependencies.

use std::rc::Rc;

use super::events::{EventGraph, StepId};
use crate::base::budget;
use crate::base::index::ProcessId;

/// For each process, a step ID such that all its steps with lower IDs have been executed or skipped by their guards.
/// It is empty if all entries are 0. Steps share a clock until it changes.
#[derive(Clone, Default)]
struct VectorClock(Rc<Vec<StepId>>);

/// A point in the program order of `process`: the one just before `step`.
#[derive(Clone, Copy)]
struct Position {
    process: ProcessId,
    step: StepId,
}

impl VectorClock {
    /// Takes the pointwise maximum with `other` and with `position`.
    fn join(&mut self, other: &VectorClock, position: Position, process_count: usize) {
        let is_same_clock = Rc::ptr_eq(&self.0, &other.0);
        let visits_all_entries = Rc::strong_count(&self.0) > 1 || !other.0.is_empty();
        budget::consume_fuel(1 + if visits_all_entries { process_count as u64 / 32 } else { 0 });
        let entries = Rc::make_mut(&mut self.0);
        entries.resize(process_count, StepId::default());
        if !is_same_clock {
            for (entry, &other_entry) in entries.iter_mut().zip(other.0.iter()) {
                *entry = other_entry.max(*entry);
            }
        }
        entries[position.process] = entries[position.process].max(position.step);
    }
}

/// The clocks of one process while the relation is computed.
#[derive(Clone, Default)]
struct ProcessClocks {
    /// Includes all dependencies of the process so far.
    latest: VectorClock,
    /// `latest` at the start of the last commuting block.
    before_block: VectorClock,
    /// `before_block`, joined with the dependencies of the last step in that block which has any.
    in_block: VectorClock,
}

pub struct HappensBefore {
    /// For each step, what the other processes must have executed when it begins.
    clocks: Vec<VectorClock>,
    /// For each step, its position in program order. All steps of a commuting block have that of the first.
    positions: Vec<Position>,
}

impl HappensBefore {
    /// A commuting block represents every order of its iterations. So a step in it propagates only what precedes it in
    /// every order: what precedes the block, and what precedes the send of its own message.
    pub fn new(events: &EventGraph) -> HappensBefore {
        let process_count = events.process_count();
        let has_dependents = find_blocks_with_dependents(events);
        let mut process_clocks = vec![ProcessClocks::default(); process_count];
        let mut clocks = Vec::<VectorClock>::with_capacity(events.steps.len());
        let mut positions = Vec::with_capacity(events.steps.len());
        for (id, step) in StepId::enumerate(&events.steps) {
            let ProcessClocks { latest, before_block, in_block } = &mut process_clocks[step.process];
            if step.commuting_block == Some(id) {
                *before_block = latest.clone();
                *in_block = latest.clone();
            }
            let predecessors = step.dependency.predecessors();
            let propagates = step.commuting_block.is_some_and(|block| has_dependents[block]);
            if propagates && !predecessors.is_empty() {
                *in_block = before_block.clone();
            }
            for predecessor in predecessors {
                debug_assert!(predecessor.step < id, "step {id} precedes its resolved dependency");
                if !(step.guard & predecessor.condition).is_true() {
                    continue;
                }
                let source = &events.steps[predecessor.step];
                let position = Position {
                    process: source.process,
                    step: source.commuting_block.unwrap_or(predecessor.step.offset(1)),
                };
                latest.join(&clocks[predecessor.step], position, process_count);
                if propagates {
                    in_block.join(&clocks[predecessor.step], position, process_count);
                }
            }
            clocks.push(if step.commuting_block.is_some() { in_block.clone() } else { latest.clone() });
            positions.push(Position { process: step.process, step: step.commuting_block.unwrap_or(id) });
        }
        HappensBefore { clocks, positions }
    }

    /// Whether `earlier` has been executed, or skipped by its guard, whenever `later` is enabled.
    pub fn happens_before(&self, earlier: StepId, later: StepId) -> bool {
        let earlier_process = self.positions[earlier].process;
        if earlier_process == self.positions[later].process {
            return earlier < self.positions[later].step;
        }
        let VectorClock(entries) = &self.clocks[later];
        entries.get(earlier_process.index()).is_some_and(|&entry| earlier < entry)
    }
}

/// For each step, whether it starts a commuting block that contains a resolved dependency of another step.
fn find_blocks_with_dependents(events: &EventGraph) -> Vec<bool> {
    let mut has_dependents = vec![false; events.steps.len()];
    for predecessor in events.steps.iter().flat_map(|step| step.dependency.predecessors()) {
        if let Some(block) = events.steps[predecessor.step].commuting_block {
            has_dependents[block] = true;
        }
    }
    has_dependents
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::bmc::events::{ConditionalStep, Dependency, Step};
    use crate::smt::term::{Cond, with_new_arena};

    /// Appends an unconditional step of process `pid` that depends on `predecessors`.
    fn add_step(events: &mut EventGraph, pid: usize, predecessors: &[StepId]) -> StepId {
        let id = events.next_step_id();
        let predecessors = predecessors.iter().map(|&step| ConditionalStep { condition: Cond::TRUE, step });
        events.steps.push(Step {
            process: ProcessId::new(pid),
            pc: 0,
            guard: Cond::TRUE,
            machine_step_count: 1,
            dependency: Dependency::Resolved(predecessors.collect()),
            early_aborts: Vec::new(),
            aborts: Vec::new(),
            halt_condition: Cond::FALSE,
            reads_shared_while_blocked: false,
            is_local: false,
            commuting_block: None,
        });
        id
    }

    #[test]
    fn program_order_is_strict_and_independent_processes_are_unordered() {
        let mut events = EventGraph::new(2);
        let first = add_step(&mut events, 0, &[]);
        let independent = add_step(&mut events, 1, &[]);
        let second = add_step(&mut events, 0, &[]);
        let order = HappensBefore::new(&events);
        assert!(order.happens_before(first, second));
        assert!(!order.happens_before(second, first));
        assert!(!order.happens_before(first, first));
        assert!(!order.happens_before(first, independent));
        assert!(!order.happens_before(independent, second));
    }

    #[test]
    fn dependencies_are_transitive() {
        let mut events = EventGraph::new(3);
        let send = add_step(&mut events, 0, &[]);
        let after_send = add_step(&mut events, 0, &[]);
        let receive = add_step(&mut events, 1, &[send]);
        let forward = add_step(&mut events, 1, &[]);
        let last_receive = add_step(&mut events, 2, &[forward]);
        let order = HappensBefore::new(&events);
        assert!(order.happens_before(send, receive));
        assert!(order.happens_before(send, last_receive));
        assert!(!order.happens_before(after_send, last_receive));
    }

    #[test]
    fn conditional_and_unresolved_dependencies_imply_no_order() {
        with_new_arena(|| {
            let mut events = EventGraph::new(4);
            let send = add_step(&mut events, 0, &[]);
            let guarded = add_step(&mut events, 1, &[send]);
            events.steps[guarded].guard = Cond::fresh("guard");
            let after_guarded = add_step(&mut events, 1, &[]);
            let conditional = add_step(&mut events, 2, &[]);
            let predecessor = ConditionalStep { condition: Cond::fresh("condition"), step: send };
            events.steps[conditional].dependency = Dependency::Resolved([predecessor].into());
            let symbolic = add_step(&mut events, 3, &[]);
            events.steps[symbolic].dependency = Dependency::Message;
            let order = HappensBefore::new(&events);
            assert!(!order.happens_before(send, after_guarded));
            assert!(!order.happens_before(send, conditional));
            assert!(!order.happens_before(send, symbolic));
        });
    }

    #[test]
    fn iterations_of_a_commuting_block_are_unordered() {
        let mut events = EventGraph::new(3);
        let before_block = add_step(&mut events, 0, &[]);
        let first_request = add_step(&mut events, 1, &[]);
        let second_request = add_step(&mut events, 2, &[]);
        let first_receive = add_step(&mut events, 0, &[first_request]);
        let second_receive = add_step(&mut events, 0, &[second_request]);
        let reply = add_step(&mut events, 0, &[]);
        for step in [first_receive, second_receive, reply] {
            events.steps[step].commuting_block = Some(first_receive);
        }
        let after_block = add_step(&mut events, 0, &[]);
        let reply_receive = add_step(&mut events, 2, &[reply]);
        let order = HappensBefore::new(&events);
        assert!(!order.happens_before(first_receive, second_receive));
        assert!(order.happens_before(second_request, reply));
        assert!(order.happens_before(before_block, reply_receive));
        assert!(!order.happens_before(first_request, reply_receive));
        assert!(!order.happens_before(first_receive, reply_receive));
        assert!(order.happens_before(first_request, after_block));
        assert!(order.happens_before(second_receive, after_block));
    }
}
