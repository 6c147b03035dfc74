//! Contract clauses with `@`, which read the snapshots of all processes. They are checked, except for the
//! postconditions of a stubbed call, which are assumed.

use std::collections::BTreeMap;
use std::rc::Rc;

use itertools::Itertools;

use super::constraints::{AxiomSection, Constraints, EncodedCoveragePoint};
use super::context::{BoundsEnvironment, EncodingContext};
use super::literals::ExecutionLiterals;
use super::segments::{EventsByProcess, SegmentIndex, any_ends_segment};
use crate::base::index::ProcessId;
use crate::engine::bmc::events::{CollectiveId, EventGraph, GuardedEvent, StepId};
use crate::engine::symbolic::AbstractValue;
use crate::ir::{Harness, Program, Type};
use crate::semantics::{CollectiveEvent, Snapshot, StepAborts, Value};
use crate::smt::term::Cond;

/// The entries into one function, or the exits from it, that may end `segment`. There is at least one.
#[derive(Clone, Copy)]
pub struct CollectiveBoundary<'a> {
    pub segment: usize,
    pub events: &'a EventsByProcess,
}

struct SegmentSnapshots {
    segment: usize,
    by_process: Rc<Vec<Snapshot>>,
}

/// For each exit from a stubbed call and each segment that it may end, the snapshots that satisfy its postconditions.
#[derive(Default)]
pub struct StubSnapshots {
    by_exit: BTreeMap<CollectiveId, Vec<SegmentSnapshots>>,
}

impl StubSnapshots {
    /// The snapshots of all processes if `exit` ends `segment`.
    pub fn get(&self, exit: CollectiveId, segment: usize) -> Option<&[Snapshot]> {
        let snapshots = self.by_exit[&exit].iter().find(|snapshots| snapshots.segment == segment)?;
        Some(&snapshots.by_process)
    }
}

/// Whether `event` is the exit from a stubbed call whose postconditions contain `@`.
pub fn assumes_remote_postconditions(harness: &Harness, event: &CollectiveEvent) -> bool {
    event.is_exit && harness.program.functions[event.function].assumes_remote_postconditions()
}

/// For the step of each such exit, a variable that implies those postconditions. If it is false, the process stops.
/// Exits from the same segment share their variable.
pub fn create_postcondition_flags(context: &EncodingContext) -> BTreeMap<StepId, Cond> {
    let mut by_segment = BTreeMap::new();
    let mut by_step = BTreeMap::new();
    for exit in &context.events.collective_events {
        if assumes_remote_postconditions(context.harness, &exit.data) {
            let flag =
                by_segment.entry(exit.data.segment).or_insert_with(|| context.fresh_bool(exit.step, "promise-kept"));
            by_step.insert(exit.step, *flag);
        }
    }
    by_step
}

pub fn encode_collective_clauses(
    context: &EncodingContext,
    literals: &ExecutionLiterals,
    segments: &SegmentIndex,
    boundary: CollectiveBoundary,
    stub_snapshots: &mut StubSnapshots,
    constraints: &mut Constraints,
) {
    let events = context.events;
    let segment = boundary.segment;
    let all_ids = boundary.events.concat();
    let first_event = &events.collective_events[all_ids[0]].data;
    let is_assumed = assumes_remote_postconditions(context.harness, first_event);
    let snapshots = if is_assumed {
        Some(create_stub_snapshots(context, literals, segments, boundary))
    } else {
        boundary.events.iter().map(|ids| merge_snapshots(events, ids, segment)).collect()
    };
    // If some process cannot reach the boundary, the clauses are never evaluated.
    let Some(snapshots) = snapshots else { return };
    if first_event.is_precondition_assumed {
        return;
    }
    let mut environment = BoundsEnvironment::new(context.bounds);
    let mut aborts = StepAborts::default();
    let clauses_hold =
        first_event.check_collective_clauses(context.evaluation_context(), &snapshots, &mut environment, &mut aborts);

    // Clauses are assumed when the first process arrives, and checked when the last one does.
    let has_arrived = boundary.events.iter().map(|ids| any_ends_segment(literals, ids, segment));
    let is_evaluated = if is_assumed { Cond::any(has_arrived) } else { Cond::all(has_arrived) };
    let is_on_path =
        |ids: &Vec<CollectiveId>| Cond::any(ids.iter().map(|&id| ends_segment_on_path(events, id, segment)));
    let is_on_all_paths = Cond::all(boundary.events.iter().map(is_on_path));
    for clause in environment.evaluated_clauses {
        constraints.coverage_points.push(EncodedCoveragePoint {
            span: clause.span,
            is_reached: is_evaluated & clause.condition,
            path_condition: is_on_all_paths & clause.condition,
        });
    }
    constraints.add_evaluation_aborts(is_evaluated, aborts.take());
    if is_assumed {
        constraints.add_axioms(AxiomSection::StubPostconditions, [is_evaluated.implies(clauses_hold)]);
        let snapshots = Rc::new(snapshots);
        for id in all_ids {
            let by_process = Rc::clone(&snapshots);
            stub_snapshots.by_exit.entry(id).or_default().push(SegmentSnapshots { segment, by_process });
        }
    }
}

/// The condition that event `id` is on the path of its process, and ends `segment` there.
fn ends_segment_on_path(events: &EventGraph, id: CollectiveId, segment: usize) -> Cond {
    let event = &events.collective_events[id];
    events.path_condition(event) & event.data.segment.equals(segment.into())
}

/// The snapshot of the first of the events `ids` that ends `segment` on its path. `None` if `ids` is empty.
fn merge_snapshots(events: &EventGraph, ids: &[CollectiveId], segment: usize) -> Option<Snapshot> {
    let (&last, earlier_ids) = ids.split_last()?;
    let mut merged = events.collective_events[last].data.snapshot.clone();
    for &id in earlier_ids.iter().rev() {
        let is_selected = ends_segment_on_path(events, id, segment);
        for (merged_value, value) in merged.values_mut().zip(events.collective_events[id].data.snapshot.values()) {
            *merged_value = Value::ite(is_selected, value, merged_value);
        }
    }
    Some(merged)
}

/// For each process, its snapshot at the exit from a stubbed call if it has entered the call, and else fresh variables.
fn create_stub_snapshots(
    context: &EncodingContext,
    literals: &ExecutionLiterals,
    segments: &SegmentIndex,
    boundary: CollectiveBoundary,
) -> Vec<Snapshot> {
    let events = context.events;
    let exits = boundary.events.iter().flatten().map(|&id| &events.collective_events[id]).collect_vec();
    let abstractions = abstract_snapshots(&context.harness.program, &exits);
    let mut snapshots = Vec::new();
    for (pid, ids) in ProcessId::enumerate(boundary.events) {
        let exit_snapshot = merge_snapshots(events, ids, boundary.segment);
        let must_have_entered = exits.iter().all(|exit| segments.must_have_entered(context, pid, exit));
        let has_entered = if exit_snapshot.is_none() {
            Cond::FALSE
        } else if must_have_entered {
            Cond::TRUE
        } else {
            let entry_segment = boundary.segment - 1;
            any_ends_segment(literals, &segments.events_ending(entry_segment)[pid], entry_segment)
        };
        let mut snapshot = exit_snapshot.unwrap_or_else(|| exits[0].data.snapshot.clone());
        if !has_entered.is_true() {
            for (value, abstraction) in snapshot.values_mut().zip(&abstractions) {
                *value = Value::ite(has_entered, value, &abstraction.instantiate(&format!("p{pid}.promised")));
            }
        }
        snapshots.push(snapshot);
    }
    snapshots
}

/// For each value of a snapshot, an abstraction with the shapes that it has at `exits`, and any elements of its type.
fn abstract_snapshots(program: &Program, exits: &[&GuardedEvent<CollectiveEvent>]) -> Vec<AbstractValue> {
    let function = &program.functions[exits[0].data.function];
    let parameter_types = function.locals[..function.parameter_count].iter().map(|local| local.ty);
    let global_types = program.globals.iter().map(|global| global.ty);
    // In the order of `Snapshot::values`: the parameters, the old globals, the globals and the result.
    let types =
        parameter_types.chain(global_types.clone()).chain(global_types).chain([function.result.unwrap_or(Type::INT)]);
    let mut abstractions = Vec::new();
    for (index, ty) in types.enumerate() {
        let mut abstraction = AbstractValue::empty(ty.rank);
        for value in exits.iter().filter_map(|exit| exit.data.snapshot.values().nth(index)) {
            abstraction = abstraction.join(&AbstractValue::from_value(ty.rank, value));
        }
        abstraction.elements = Some(ty.range());
        abstractions.push(abstraction);
    }
    abstractions
}
