//! Symbolic states of the whole system, and the transitions between them.
//!
//! A channel is a slice of the infinite sequence of all messages that are ever sent on it. A send does not write to
//! that sequence: it constrains the element after the slice, and extends the slice.

use std::collections::BTreeMap;

use super::abstract_states::ProcessLocation;
use crate::base::index::ProcessId;
use crate::ir::{Buffer, Type};
use crate::semantics::communication::{ChannelId, PendingSend, has_buffer_space};
use crate::semantics::{GuardedAbort, Process, Value};
use crate::smt::term::{Cond, Term};

/// The state of a process if it is at one particular control location.
#[derive(Clone)]
pub struct SymbolicLocation {
    /// The condition that the process is at this location.
    pub is_current: Cond,
    /// May be `None` if `is_current` is false. Its globals are stale: see `ProcessState::globals`.
    pub call_stack: Option<Process>,
}

#[derive(Clone)]
pub struct ProcessState {
    pub globals: Vec<Value>,
    /// Indexed by `LocationId`.
    pub locations: Vec<SymbolicLocation>,
}

#[derive(Clone, Copy)]
pub struct ChannelState {
    /// The position of the oldest message in the channel's sequence.
    pub read_position: Term,
    pub length: Term,
}

impl ChannelState {
    pub fn write_position(self) -> Term {
        self.read_position + self.length
    }
}

#[derive(Clone)]
pub struct SymbolicState {
    pub processes: Vec<ProcessState>,
    pub shared: Vec<Value>,
    /// Has the keys of `AbstractStates::channels`.
    pub channels: BTreeMap<ChannelId, ChannelState>,
}

/// The state of a process under a condition.
pub struct GuardedProcess {
    pub condition: Cond,
    pub process: Process,
}

pub struct SentMessage {
    pub channel: ChannelId,
    pub ty: Type,
    pub payload: Value,
}

/// One step of one process.
pub struct Transition {
    pub is_enabled: Cond,
    /// The condition that the sequences of the channels contain the sent messages. It is separate from `is_enabled`
    /// because after a run-time error a payload may lie outside the channel's abstract value, which makes it false.
    pub send_constraint: Cond,
    pub aborts: Vec<GuardedAbort>,
    pub successors: Vec<GuardedProcess>,
    /// The shared variables after the step.
    pub shared: Vec<Value>,
    /// The channels after the step.
    pub channels: BTreeMap<ChannelId, ChannelState>,
    /// Every message that the step may send, once for each channel that it may be sent on.
    pub sent_messages: Vec<SentMessage>,
}

impl SymbolicState {
    /// The process at location `at`, or `None` if it cannot be there.
    pub fn process_at(&self, at: ProcessLocation) -> Option<GuardedProcess> {
        let process_state = &self.processes[at.pid];
        let location = &process_state.locations[at.location];
        if location.is_current.is_false() {
            return None;
        }
        let process = Process { globals: process_state.globals.clone(), ..location.call_stack.clone()? };
        Some(GuardedProcess { condition: location.is_current, process })
    }

    /// The index and the state of channel `id`, or `None` if nothing is ever sent on it.
    pub fn find_channel(&self, id: ChannelId) -> Option<(usize, ChannelState)> {
        let index = self.channels.keys().position(|&key| key == id)?;
        Some((index, self.channels[&id]))
    }

    /// The condition that none of the `sends` of process `sender` has to wait any longer.
    pub fn can_complete_sends(&self, buffer: Buffer, sender: ProcessId, sends: &[PendingSend]) -> Cond {
        let outgoing_channels = self.channels.iter().filter(|(id, _)| id.source == sender);
        Cond::all(itertools::iproduct!(sends, outgoing_channels).map(|(send, (id, channel))| {
            let waits_on_channel = send.waits & send.envelope.is_same_channel(&id.envelope());
            waits_on_channel.implies(has_buffer_space(buffer, channel.length))
        }))
    }
}
