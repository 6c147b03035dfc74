//! The result of the message pass: which receive takes which message.

use crate::engine::bmc::events::ConditionalStep;
use crate::smt::term::Cond;

/// Both fields are indexed by `SendId`.
pub struct Matching {
    /// The receives that may take the message, each with the condition that it is executed and does.
    pub receives: Vec<Vec<ConditionalStep>>,
    /// The condition that some receive has taken the message.
    pub consumed: Vec<Cond>,
}
