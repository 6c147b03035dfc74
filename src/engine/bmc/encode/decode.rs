//! Turns a model into a witness: the inputs, the choices, and one schedule that respects the model's partial order.

use itertools::Itertools;

use super::clocks::StepOrder;
use super::collective_clauses::StubSnapshots;
use super::context::EncodingContext;
use super::literals::{ExecutionLiterals, StepLiterals};
use crate::base::index::ProcessId;
use crate::engine::bmc::events::{ChoiceValue, EventGraph, StepId};
use crate::machine::Witness;
use crate::semantics::{AbortKind, GuardedAbort};
use crate::smt::term::Model;

pub fn decode_witness(
    context: &EncodingContext,
    literals: &ExecutionLiterals,
    order: &StepOrder,
    stub_snapshots: &StubSnapshots,
    model: &mut Model,
    process_count: usize,
) -> Witness {
    let events = context.events;
    let mut witness = Witness::new(process_count, context.initial_state.evaluate_inputs(model));
    let is_replayed =
        StepId::all(events.steps.len()).map(|id| is_step_replayed(context, literals, id, model)).collect_vec();
    for choice in &events.choices {
        if !is_replayed[choice.step] || !model.holds(choice.condition) {
            continue;
        }
        let choices = &mut witness.choices[events.process_of(choice.step)];
        match choice.data {
            ChoiceValue::Value(ref value) => choices.push(value.evaluate(model)),
            ChoiceValue::StubSnapshots(exit) => {
                let segment = model.evaluate(events.collective_events[exit].data.segment).as_usize();
                for snapshot in segment.and_then(|segment| stub_snapshots.get(exit, segment)).unwrap_or_default() {
                    choices.extend(snapshot.values().map(|value| value.evaluate(model)));
                }
            }
        }
    }
    witness.schedule = build_schedule(events, order, &is_replayed, model);
    witness
}

/// Whether the concrete machine must execute step `id`. That includes a step with a violation. It includes a step that
/// stops only if it is an `atomic` block, which may have a violation first, and if the machine has the same reason to
/// stop: it has no bounds but the user's.
fn is_step_replayed(context: &EncodingContext, literals: &ExecutionLiterals, id: StepId, model: &mut Model) -> bool {
    let step = &context.events.steps[id];
    let StepLiterals { reached, enabled, executed } = literals.steps[id];
    let early_abort = step.early_aborts.iter().find(|abort| model.holds(reached & abort.condition));
    if early_abort.is_some_and(GuardedAbort::is_violation) || model.holds(executed) {
        return true;
    }
    if !model.holds(enabled) {
        return false;
    }
    let Some(abort) = step.aborts.iter().find(|abort| model.holds(abort.condition)) else { return false };
    let is_atomic = context.harness.program.code[step.pc].is_atomic;
    match abort.kind {
        AbortKind::Violation(_) => true,
        AbortKind::AssumptionFailed(_) => is_atomic,
        AbortKind::BoundExceeded(_) => is_atomic && context.bounds.user_bound.is_some(),
        AbortKind::Blocked => false,
    }
}

/// Sorts the replayed steps topologically by depth-first search. The roots are the totally ordered steps, by their
/// clocks, and then all others.
fn build_schedule(events: &EventGraph, order: &StepOrder, is_replayed: &[bool], model: &mut Model) -> Vec<ProcessId> {
    let step_count = events.steps.len();
    let mut predecessors: Vec<Vec<StepId>> = vec![Vec::new(); step_count];
    let mut last_steps = vec![None; events.process_count()];
    for id in StepId::all(step_count).filter(|&id| is_replayed[id]) {
        if let Some(previous) = last_steps[events.process_of(id)].replace(id) {
            predecessors[id].push(previous);
        }
    }
    for edge in &order.edges {
        if model.holds(edge.condition) {
            predecessors[edge.later].push(edge.earlier);
        }
    }
    let timed_steps =
        order.clocks.iter().map(|(&id, &clock)| (model.evaluate(clock).to_bigint(), events.process_of(id), id));
    let roots = timed_steps.sorted().map(|(_, _, id)| id).chain(StepId::all(step_count));

    let mut schedule = Vec::new();
    let mut is_pending = is_replayed.to_vec();
    let mut stack = Vec::new();
    for root in roots {
        stack.push(root);
        while let Some(&id) = stack.last() {
            if !is_pending[id] {
                stack.pop();
            } else if let Some(predecessor) = predecessors[id].pop() {
                stack.push(predecessor);
            } else {
                is_pending[id] = false;
                let step = &events.steps[id];
                schedule.extend(std::iter::repeat_n(step.process, step.machine_step_count));
            }
        }
    }
    schedule
}
