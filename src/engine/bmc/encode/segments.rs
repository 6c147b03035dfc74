//! Which collective events may end which segment of each process. The k-th event of a process ends its segment k.

use crate::base::index::ProcessId;
use crate::engine::bmc::events::{CollectiveId, ConditionalStep, EventGraph, GuardedEvent};
use crate::semantics::{CollectiveEvent, feasible_indices};
use crate::smt::term::{Cond, Term};

use super::context::EncodingContext;
use super::literals::ExecutionLiterals;

/// For each process, the collective events that may end one segment.
pub type EventsByProcess = Vec<Vec<CollectiveId>>;

/// A collective event that may end `segment`.
#[derive(Clone, Copy)]
pub struct SegmentEnd {
    pub segment: usize,
    pub event: CollectiveId,
}

pub struct SegmentIndex {
    by_segment: Vec<EventsByProcess>,
}

impl SegmentIndex {
    pub fn new(events: &EventGraph) -> SegmentIndex {
        let process_count = events.process_count();
        let mut by_segment: Vec<EventsByProcess> = Vec::new();
        let mut event_counts = vec![0; process_count];
        for (id, event) in CollectiveId::enumerate(&events.collective_events) {
            let pid = events.process_of(event.step);
            event_counts[pid] += 1;
            for segment in feasible_indices(event.data.segment, event_counts[pid]) {
                if by_segment.len() <= segment {
                    by_segment.resize(segment + 1, vec![Vec::new(); process_count]);
                }
                by_segment[segment][pid].push(id);
            }
        }
        SegmentIndex { by_segment }
    }

    /// The number of segments that some event may end.
    pub fn segment_count(&self) -> usize {
        self.by_segment.len()
    }

    pub fn events_ending(&self, segment: usize) -> &EventsByProcess {
        &self.by_segment[segment]
    }

    /// The events by which `pid` may leave the segment whose number is the value of `segment`.
    pub fn find_segment_ends(&self, pid: ProcessId, segment: Term) -> impl Iterator<Item = SegmentEnd> {
        feasible_indices(segment, self.by_segment.len()).flat_map(move |segment| {
            self.by_segment[segment][pid].iter().map(move |&event| SegmentEnd { segment, event })
        })
    }

    /// The steps by which `pid` may leave `segment`, each with the condition that it does.
    pub fn find_leaving_steps(
        &self,
        literals: &ExecutionLiterals,
        pid: ProcessId,
        segment: Term,
    ) -> Vec<ConditionalStep> {
        let to_step = |end: SegmentEnd| ConditionalStep {
            condition: segment.equals(end.segment.into()) & ends_segment(literals, end.event, end.segment),
            step: literals.events.collective_events[end.event].step,
        };
        self.find_segment_ends(pid, segment).map(to_step).collect()
    }

    /// The condition that `pid` has left `segment`.
    pub fn has_left(&self, literals: &ExecutionLiterals, pid: ProcessId, segment: Term) -> Cond {
        Cond::any(self.find_leaving_steps(literals, pid, segment).into_iter().map(|leaving| leaving.condition))
    }

    /// Whether, in every execution, `peer` has entered a collective call before another process makes this `exit`.
    pub fn must_have_entered(
        &self,
        context: &EncodingContext,
        peer: ProcessId,
        exit: &GuardedEvent<CollectiveEvent>,
    ) -> bool {
        let entry_segment = exit.data.entry_segment;
        self.find_segment_ends(peer, entry_segment).any(|end| {
            let entry = &context.events.collective_events[end.event];
            let is_the_entry = context.events.path_condition(entry) & entry.data.segment.equals(entry_segment);
            is_the_entry.is_true() && context.happens_before(entry.step, exit.step)
        })
    }
}

/// The condition that `event` is executed, and ends `segment` of its process.
fn ends_segment(literals: &ExecutionLiterals, event: CollectiveId, segment: usize) -> Cond {
    let event = &literals.events.collective_events[event];
    literals.steps[event.step].executed & event.condition & event.data.segment.equals(segment.into())
}

/// The condition that one of `events` is executed, and ends `segment` of its process.
pub fn any_ends_segment(literals: &ExecutionLiterals, events: &[CollectiveId], segment: usize) -> Cond {
    Cond::any(events.iter().map(|&event| ends_segment(literals, event, segment)))
}
