//! Reductions that match receives during unrolling where FIFO order alone does not determine the match.
//!
//! They read the event graph and the mailboxes and return matches. The unroller applies those.

mod commutativity;
mod context;
mod equivalence;
mod guarded_matching;
mod loop_body;
mod message_groups;
mod race_check;
mod wildcard;
mod wildcard_analysis;

pub use context::{ProgressGuarantee, ReductionContext, WaitingReceive};
pub use guarded_matching::GuardedMatcher;
pub use wildcard::{ReleaseOrder, WildcardReducer};
pub use wildcard_analysis::WildcardAnalysis;
