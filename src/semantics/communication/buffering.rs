//! When a send completes. It always appends its message first.

use smallvec::SmallVec;

use super::envelope::Envelope;
use crate::ir::Buffer;
use crate::smt::term::{Cond, Term};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SendCompletion {
    /// The send never waits.
    Eager,
    /// The send waits until its channel has buffer space. With a capacity of 0 that is a rendezvous.
    WhenBuffered,
    /// Either, by a nondeterministic choice for each send.
    Nondeterministic,
}

/// A send that has appended its message. If `waits`, it completes only when [`has_buffer_space`] holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PendingSend {
    pub envelope: Envelope,
    pub waits: Cond,
}

pub type PendingSends = SmallVec<[PendingSend; 1]>;

pub fn send_completion(buffer: Buffer) -> SendCompletion {
    match buffer {
        Buffer::Unbounded => SendCompletion::Eager,
        Buffer::Holds(_) => SendCompletion::WhenBuffered,
        Buffer::Any => SendCompletion::Nondeterministic,
    }
}

/// The most messages that a channel may hold when a waiting send completes.
fn capacity(buffer: Buffer) -> Term {
    // No channel gets this long, and it is still a small constant.
    const MAX_CAPACITY: usize = usize::MAX >> 2;
    match buffer {
        Buffer::Holds(capacity) => capacity.min(MAX_CAPACITY).into(),
        Buffer::Unbounded => MAX_CAPACITY.into(),
        Buffer::Any => Term::ZERO,
    }
}

/// The condition that a waiting send completes when its channel holds `channel_length` messages.
pub fn has_buffer_space(buffer: Buffer, channel_length: Term) -> Cond {
    channel_length.less_equal(capacity(buffer))
}

/// The same rule in terms of events: the condition that a waiting send completes exactly when a message is
/// received which has `later_message_count` messages after it in the channel.
pub fn is_releasing_message(buffer: Buffer, later_message_count: Term) -> Cond {
    later_message_count.equals(capacity(buffer))
}
