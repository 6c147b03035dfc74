//! Which envelopes a receive accepts.

use super::envelope::{ChannelId, Envelope, process_term};
use crate::base::index::ProcessId;
use crate::semantics::value::feasible_indices;
use crate::smt::term::{Cond, Term};

/// The evaluated operands of a receive. It takes the oldest message of one channel that it matches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ReceivePattern {
    pub receiver: ProcessId,
    /// `None` for a wildcard (`any`, which is `MPI_ANY_SOURCE`).
    pub source: Option<Term>,
    pub tag: Term,
}

impl ReceivePattern {
    pub fn is_wildcard(&self) -> bool {
        self.source.is_none()
    }

    /// The same receive, restricted to one sender.
    pub fn with_source(self, sender: ProcessId) -> ReceivePattern {
        ReceivePattern { source: Some(process_term(sender)), ..self }
    }

    /// The sender, if the pattern names a constant one.
    pub fn constant_source(&self) -> Option<ProcessId> {
        self.source?.as_usize().map(ProcessId::new)
    }

    /// The senders that the range of `source` allows.
    pub fn feasible_sources(&self, process_count: usize) -> impl DoubleEndedIterator<Item = ProcessId> + Clone + use<> {
        self.source.map_or(0..process_count, |source| feasible_indices(source, process_count)).map(ProcessId::new)
    }

    /// The condition that the receive can match a message with this envelope.
    pub fn matches(&self, envelope: &Envelope) -> Cond {
        self.accepts_source(envelope.source) & self.matches_except_source(envelope)
    }

    /// One conjunct of [`Self::matches`], for callers that group messages by sender.
    pub fn accepts_source(&self, sender: ProcessId) -> Cond {
        self.source.map_or(Cond::TRUE, |source| source.equals(process_term(sender)))
    }

    /// The other conjunct of [`Self::matches`].
    pub fn matches_except_source(&self, envelope: &Envelope) -> Cond {
        envelope.is_addressed_to(self.receiver) & envelope.tag.equals(self.tag)
    }

    /// The condition that some message could match both patterns.
    pub fn overlaps(&self, other: &ReceivePattern) -> Cond {
        if self.receiver != other.receiver {
            return Cond::FALSE;
        }
        let shares_source = self.source.zip(other.source).map_or(Cond::TRUE, |(left, right)| left.equals(right));
        shares_source & self.tag.equals(other.tag)
    }

    /// The channel from `sender` that a concrete pattern matches, if it accepts that sender.
    pub fn channel_from(&self, sender: ProcessId) -> ChannelId {
        ChannelId { destination: self.receiver, tag: self.tag, source: sender }
    }
}
