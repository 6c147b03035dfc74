//! The steps before which a process may be preempted until the end of the prefix.
//!
//! Elsewhere a process executes each step as soon as it is enabled. A run-time error or a deadlock is never lost by
//! extending a prefix, so a preemption point is needed only where a property can observe that a step is still missing.

use super::collective_clauses::assumes_remote_postconditions;
use super::context::EncodingContext;
use super::segments::SegmentIndex;
use super::specs::EmissionOrder;
use crate::base::index::ProcessId;
use crate::engine::bmc::allowed_effects;
use crate::engine::bmc::events::StepId;

/// For each step, whether it is a preemption point.
pub fn find_preemption_points(
    context: &EncodingContext,
    segments: &SegmentIndex,
    emission_order: EmissionOrder,
) -> Vec<bool> {
    let EncodingContext { harness, events, .. } = *context;
    let mut is_preemption_point = vec![false; events.steps.len()];
    if harness.program.properties().next().is_some() {
        for (id, step) in StepId::enumerate(&events.steps) {
            is_preemption_point[id] = !allowed_effects::WITHOUT_PREEMPTION.contains(harness.step_effects[step.pc]);
        }
    }

    // Nothing may follow the emissions of an `atomic` block that is undone, so every emitting step must be preemptible.
    let emitting_steps = || events.emissions.iter().map(|emission| emission.step);
    if emission_order == EmissionOrder::ByClocks
        && emitting_steps().any(|id| !events.steps[id].halt_condition.is_false())
    {
        for id in emitting_steps() {
            is_preemption_point[id] = true;
        }
    }

    // A `waitsfor` clause, or an assumed postcondition with `@`, observes whether a peer has entered before the exit.
    for exit in &events.collective_events {
        let awaited_peers = exit.data.awaited.iter().map(|peer| peer.pid);
        let read_peer_count =
            if assumes_remote_postconditions(harness, &exit.data) { events.process_count() } else { 0 };
        for peer in awaited_peers.chain(ProcessId::all(read_peer_count)) {
            if !segments.must_have_entered(context, peer, exit) {
                for entry in segments.find_segment_ends(peer, exit.data.entry_segment) {
                    is_preemption_point[events.collective_events[entry.event].step] = true;
                }
            }
        }
    }
    is_preemption_point
}
