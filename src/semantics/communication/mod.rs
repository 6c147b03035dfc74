//! The rules of point-to-point communication, as conditions on terms.
//!
//! Architecture invariant: only this module says which messages a receive can match, and when a send completes.
//! `machine::network` applies these conditions operationally and the SMT encoding axiomatically. Nothing else
//! compares the fields of an envelope, so a new field or a new kind of pattern is added here alone.

mod buffering;
mod envelope;
mod message;
mod pattern;

pub use buffering::{
    PendingSend, PendingSends, SendCompletion, has_buffer_space, is_releasing_message, send_completion,
};
pub use envelope::{ChannelId, Envelope, process_term};
pub use message::{OutgoingMessage, ReceiveRequest, ReceivedMessage};
pub use pattern::ReceivePattern;
