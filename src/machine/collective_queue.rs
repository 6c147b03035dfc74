//! The collective events that some processes have executed and others have not.
//!
//! Every process must execute the same sequence of collective entries and exits. These divide its execution into
//! segments, and a message must be received in the segment in which it was sent. Segments are numbered from the
//! oldest event in the queue, so that a loop of collective calls repeats a state.

use std::collections::{BTreeMap, VecDeque};

use super::network::Network;
use crate::base::index::ProcessId;
use crate::base::source::Span;
use crate::base::verdict::{Kind as ViolationKind, Violation};
use crate::ir::{FunctionId, Program};
use crate::semantics::communication::ChannelId;
use crate::semantics::{CollectiveEvent, Snapshot};

/// An event that at least one process has executed.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct PendingCollective {
    function: FunctionId,
    is_exit: bool,
    /// The least span among the processes that have executed it, which does not depend on their order.
    span: Span,
    arrival_count: usize,
    /// Empty unless the function has clauses with `@`.
    snapshots: BTreeMap<ProcessId, Snapshot>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct InFlightMessage {
    /// The segment in which it was sent, minus the current segment of its receiver.
    segment_distance: usize,
    send_span: Span,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct CollectiveQueue {
    events: VecDeque<PendingCollective>,
    /// For each process, how many of the `events` it has executed. That is also its current segment.
    event_counts: Vec<usize>,
    /// The processes that have terminated, sorted.
    finished: Vec<ProcessId>,
    in_flight: Network<InFlightMessage>,
}

/// A message that crosses a collective boundary.
pub struct SegmentMismatch {
    pub channel: ChannelId,
    pub send_span: Span,
    pub send_segment: usize,
    pub receiver_segment: usize,
}

fn describe_event(program: &Program, function: FunctionId, is_exit: bool) -> String {
    format!("{} `{}`", if is_exit { "leaves" } else { "enters" }, program.functions[function].name)
}

impl CollectiveQueue {
    pub fn new(process_count: usize) -> CollectiveQueue {
        CollectiveQueue { event_counts: vec![0; process_count], ..CollectiveQueue::default() }
    }

    /// Fails if the receiver has already left the sender's segment.
    pub(super) fn record_send(&mut self, channel: ChannelId, send_span: Span) -> Result<(), SegmentMismatch> {
        let send_segment = self.event_counts[channel.source];
        let receiver_segment = self.event_counts[channel.destination];
        if send_segment < receiver_segment {
            return Err(SegmentMismatch { channel, send_span, send_segment, receiver_segment });
        }
        self.in_flight.send(channel, InFlightMessage { segment_distance: send_segment - receiver_segment, send_span });
        Ok(())
    }

    /// Fails if the receiver has not yet reached the segment of the message.
    pub(super) fn record_receive(&mut self, channel: ChannelId) -> Result<(), SegmentMismatch> {
        let InFlightMessage { segment_distance, send_span } = self.in_flight.receive(channel);
        if segment_distance == 0 {
            return Ok(());
        }
        let receiver_segment = self.event_counts[channel.destination];
        Err(SegmentMismatch { channel, send_span, send_segment: receiver_segment + segment_distance, receiver_segment })
    }

    /// Updates the messages to `pid` before its next event. Fails if one belongs to the segment that it leaves.
    pub(super) fn leave_segment(&mut self, pid: ProcessId) -> Result<(), SegmentMismatch> {
        let segment = self.event_counts[pid];
        for (channel, message) in self.in_flight.items_addressed_to_mut(pid) {
            if message.segment_distance == 0 {
                let send_span = message.send_span;
                return Err(SegmentMismatch {
                    channel,
                    send_span,
                    send_segment: segment,
                    receiver_segment: segment + 1,
                });
            }
            message.segment_distance -= 1;
        }
        Ok(())
    }

    /// Whether `peer` has entered the innermost collective call that `pid` is in.
    pub(super) fn has_entered(&self, peer: ProcessId, pid: ProcessId) -> bool {
        // Searches backward for the entry, skipping the nested calls that have returned.
        let mut nesting_depth = 0_usize;
        for index in (0..self.event_counts[pid]).rev() {
            if self.events[index].is_exit {
                nesting_depth += 1;
            } else if nesting_depth > 0 {
                nesting_depth -= 1;
            } else {
                return self.event_counts[peer] > index;
            }
        }
        // The entry was dropped, so every process has executed it.
        true
    }

    /// Whether no process has executed the next event of `pid`.
    pub(super) fn is_first_to_arrive(&self, pid: ProcessId) -> bool {
        self.event_counts[pid] == self.events.len()
    }

    /// Records that `pid` executes `event`, and returns whether every process has now executed it.
    /// Fails if another process executed a different event at this position, or terminated before it.
    pub(super) fn record_event(
        &mut self,
        program: &Program,
        pid: ProcessId,
        event: &CollectiveEvent,
        snapshot: Option<Snapshot>,
    ) -> Result<bool, Violation> {
        let &CollectiveEvent { function, is_exit, span, .. } = event;
        let index = self.event_counts[pid];
        let make_mismatch = |conflict: &str| {
            let message = format!("process {pid} {}, where {conflict}", describe_event(program, function, is_exit));
            Violation::new(ViolationKind::CollectiveMismatch, span, Some(pid), message)
        };
        if let Some(other) = self.finished.iter().find(|&&other| self.event_counts[other] <= index) {
            return Err(make_mismatch(&format!("process {other} has finished without doing so")));
        }
        if self.is_first_to_arrive(pid) {
            let snapshots = BTreeMap::new();
            self.events.push_back(PendingCollective { function, is_exit, span, arrival_count: 0, snapshots });
        }
        let expected = &self.events[index];
        if expected.function != function || expected.is_exit != is_exit {
            let conflict = self.describe_arrival(program, index);
            return Err(make_mismatch(&conflict).with_related(expected.span, conflict));
        }
        let pending = &mut self.events[index];
        pending.span = pending.span.min(span);
        pending.arrival_count += 1;
        if let Some(snapshot) = snapshot {
            pending.snapshots.insert(pid, snapshot);
        }
        self.event_counts[pid] += 1;
        Ok(pending.arrival_count == self.event_counts.len())
    }

    /// Records that `pid` terminates. Fails if another process has executed an event that `pid` has not.
    pub(super) fn record_termination(&mut self, program: &Program, pid: ProcessId) -> Result<(), Violation> {
        self.finished.insert(self.finished.partition_point(|&other| other < pid), pid);
        let index = self.event_counts[pid];
        let Some(missed) = self.events.get(index) else { return Ok(()) };
        let arrival = self.describe_arrival(program, index);
        let message = format!("{arrival}, where process {pid} has finished without doing so");
        Err(Violation::new(ViolationKind::CollectiveMismatch, missed.span, Some(pid), message))
    }

    /// Describes the event at `index`, with the least process that has executed it.
    fn describe_arrival(&self, program: &Program, index: usize) -> String {
        let pid = ProcessId::new(self.event_counts.iter().position(|&count| count > index).unwrap_or_default());
        let event = &self.events[index];
        format!("process {pid} {}", describe_event(program, event.function, event.is_exit))
    }

    /// The snapshot of `peer` at the event that `pid` executed `distance` events ago. Its last one has distance 1.
    pub(super) fn snapshot(&self, peer: ProcessId, pid: ProcessId, distance: usize) -> Option<&Snapshot> {
        let index = self.event_counts[pid].checked_sub(distance)?;
        self.events.get(index)?.snapshots.get(&peer)
    }

    /// Drops the events that every process has executed, and returns their number. The entry of a stubbed call
    /// stays until its exit is dropped, because the exit reads its snapshots.
    pub(super) fn drop_completed(&mut self, program: &Program) -> usize {
        let mut drop_count = 0;
        for (index, event) in self.events.iter().enumerate() {
            if event.arrival_count != self.event_counts.len() {
                break;
            }
            if event.is_exit || !program.functions[event.function].is_stubbed {
                drop_count = index + 1;
            }
        }
        if drop_count > 0 {
            self.events.drain(..drop_count);
            for event_count in &mut self.event_counts {
                *event_count -= drop_count;
            }
        }
        drop_count
    }
}
