//! What a send passes to its environment, and what a receive passes and gets back.

use super::envelope::Envelope;
use super::pattern::ReceivePattern;
use crate::base::source::Span;
use crate::ir::Type;
use crate::semantics::value::Value;
use crate::smt::term::{Cond, Term};

#[derive(Clone, Debug)]
pub struct OutgoingMessage {
    pub envelope: Envelope,
    pub payload: Value,
    pub ty: Type,
    /// The number of collective events that the sender has executed.
    pub segment: Term,
    /// The `send` statement.
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct ReceiveRequest {
    pub pattern: ReceivePattern,
    /// The type of the variable that is received into. It plays no part in matching.
    pub ty: Type,
    /// The `recv` statement.
    pub span: Span,
}

pub struct ReceivedMessage {
    pub sender: Term,
    pub payload: Value,
    /// Whether the message has the type that the receive expects.
    pub type_matches: Cond,
}
