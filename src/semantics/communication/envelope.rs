//! What identifies the FIFO channel of a message.

use crate::base::index::ProcessId;
use crate::semantics::value::feasible_indices;
use crate::smt::term::{Cond, Term};

/// The value of `PID` on a process.
#[inline]
pub fn process_term(pid: ProcessId) -> Term {
    pid.index().into()
}

/// The sender, receiver and tag of a message. The last two may be symbolic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Envelope {
    pub source: ProcessId,
    pub destination: Term,
    pub tag: Term,
}

/// A concrete envelope. It is ordered so that the channels which one wildcard receive can match are adjacent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ChannelId {
    pub destination: ProcessId,
    pub tag: Term,
    pub source: ProcessId,
}

impl Envelope {
    /// The condition that two messages are in the same channel, and so cannot overtake each other.
    pub fn is_same_channel(&self, other: &Envelope) -> Cond {
        if self.source != other.source {
            return Cond::FALSE;
        }
        self.destination.equals(other.destination) & self.tag.equals(other.tag)
    }

    /// The condition that the message is for process `pid`.
    pub fn is_addressed_to(&self, pid: ProcessId) -> Cond {
        self.destination.equals(process_term(pid))
    }

    /// The processes that the range of `destination` allows.
    pub fn feasible_destinations(
        &self,
        process_count: usize,
    ) -> impl DoubleEndedIterator<Item = ProcessId> + Clone + use<> {
        feasible_indices(self.destination, process_count).map(ProcessId::new)
    }

    /// `None` unless the destination is a valid constant. The tag must be a constant.
    pub fn to_channel(self) -> Option<ChannelId> {
        Some(ChannelId {
            destination: ProcessId::new(self.destination.as_usize()?),
            tag: self.tag,
            source: self.source,
        })
    }
}

impl ChannelId {
    pub fn envelope(self) -> Envelope {
        Envelope { source: self.source, destination: process_term(self.destination), tag: self.tag }
    }
}
