//! Defines the literals of each step from program order and the resolved dependencies.
//!
//! If there is no preemption point and all dependencies are resolved, the literals need no new variable.

use std::collections::BTreeMap;

use super::clocks::OrderEdge;
use super::constraints::{Constraints, EncodedCoveragePoint, FailedAssumption};
use super::context::EncodingContext;
use super::literals::{ExecutionLiterals, StepLiterals};
use crate::base::budget;
use crate::engine::bmc::events::{ConditionalStep, Dependency, StepId};
use crate::smt::term::Cond;

/// A step in `postcondition_flags` stops its process unless its flag holds.
pub fn encode_control_flow<'a>(
    context: &EncodingContext<'a>,
    is_preemption_point: &[bool],
    postcondition_flags: &BTreeMap<StepId, Cond>,
    edges: &mut Vec<OrderEdge>,
    constraints: &mut Constraints,
) -> ExecutionLiterals<'a> {
    let events = context.events;
    let mut steps = Vec::<StepLiterals>::with_capacity(events.steps.len());
    // For each process, whether all its steps so far are executed or skipped by their guards.
    let mut has_passed = vec![context.has_initial_state(); events.process_count()];
    for (id, step) in StepId::enumerate(&events.steps) {
        budget::consume_fuel(1);
        let reached = has_passed[step.process] & step.guard;
        let mut may_begin = match &step.dependency {
            Dependency::Resolved(predecessors) => Cond::all(
                predecessors.iter().map(|predecessor| predecessor.condition.implies(steps[predecessor.step].executed)),
            ),
            Dependency::Message => context.fresh_bool(id, "received"),
            Dependency::BufferSpace(_) | Dependency::PeersEntered { .. } => context.fresh_bool(id, "released"),
        };
        if is_preemption_point[id] {
            let is_preempted = context.fresh_bool(id, "pauses");
            constraints.quiescence.push(!is_preempted);
            may_begin &= !is_preempted;
        }
        let enabled = reached & may_begin;
        let halts = if context.stop_at_violation {
            Cond::any(step.aborts.iter().map(|abort| abort.condition))
        } else {
            step.halt_condition
        };
        let postcondition_holds = postcondition_flags.get(&id).copied().unwrap_or(Cond::TRUE);
        let completes = !halts & postcondition_holds;
        steps.push(StepLiterals { reached, enabled, executed: enabled & completes });
        has_passed[step.process] = if step.guard.is_true() {
            enabled & completes
        } else {
            has_passed[step.process] & step.guard.implies(may_begin & completes)
        };

        for &ConditionalStep { condition, step: earlier } in step.dependency.predecessors() {
            edges.push(OrderEdge { condition: enabled & condition, earlier, later: id });
        }
        for abort in &step.early_aborts {
            constraints.add_abort(reached, abort);
        }
        for abort in &step.aborts {
            constraints.add_abort(enabled, abort);
        }
        if !postcondition_holds.is_true() {
            let span = context.harness.program.code[step.pc].span;
            constraints.failed_assumptions.push(FailedAssumption { span, condition: enabled & !postcondition_holds });
        }
    }

    let terminated: Vec<Cond> = has_passed
        .into_iter()
        .zip(&events.may_terminate)
        .map(|(has_passed, &may_terminate)| has_passed & may_terminate.into())
        .collect();
    let all_terminate = Cond::all(terminated.iter().copied());
    for point in &events.coverage_points {
        constraints.coverage_points.push(EncodedCoveragePoint {
            span: point.data,
            is_reached: steps[point.step].enabled & point.condition,
            path_condition: events.path_condition(point),
        });
    }
    ExecutionLiterals { events, steps, terminated, all_terminate }
}
