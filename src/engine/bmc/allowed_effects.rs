//! The effects that each reduction of this engine allows.
//!
//! Architecture invariant: a reduction applies only if its set here contains all effects of the step or the program.
//! A new effect therefore disables every reduction until it is added to a set, with an argument.

use crate::ir::Effects;

/// The effects of plain message passing. No other process can tell when such a step is executed, except by receiving
/// its message or by waiting for buffer space.
///
/// `READS_LABEL` and `READS_CHANNEL` only read: a step that changes what a property or a spec reads is `VISIBLE`.
/// A collective event that another process waits for is an `AWAITED_ENTRY`.
const MESSAGE_PASSING: Effects = Effects::PRIVATE
    .union(Effects::SEND)
    .union(Effects::RECEIVE)
    .union(Effects::WILDCARD)
    .union(Effects::CHOOSE)
    .union(Effects::EMIT)
    .union(Effects::COLLECTIVE)
    .union(Effects::FOREVER)
    .union(Effects::READS_LABEL)
    .union(Effects::READS_CHANNEL);

/// For merging consecutive local steps of a process into one.
///
/// A step is merged only if it also has no event, no abort and no dependency, so a send, a receive, a choice or a
/// blocking `await` that the step really executes prevents the merge. What remains commutes with every other step.
pub const LOCAL_STEP: Effects = MESSAGE_PASSING.union(Effects::AWAIT);

/// For a step of a program with invariants or goals that needs no preemption point.
///
/// Executing it changes nothing that a property reads, so a prefix that ends just before it is equivalent to one that
/// includes it. An awaited entry gets a preemption point by a separate rule, and the order of a revocable send is part
/// of its violation condition.
pub const WITHOUT_PREEMPTION: Effects = MESSAGE_PASSING
    .union(Effects::AWAIT)
    .union(Effects::AWAITED_ENTRY)
    .union(Effects::STUBBED)
    .union(Effects::REVOCABLE_SEND);

/// For a step in the body of a wildcard loop whose iterations are reordered.
///
/// The body is executed without the other processes, so it must be a deterministic function of the local state and of
/// the received messages. Its sends are recorded and compared. An `emit` that a spec observes is `VISIBLE`.
pub const COMMUTING_LOOP_BODY: Effects = Effects::PRIVATE
    .union(Effects::SEND)
    .union(Effects::RECEIVE)
    .union(Effects::WILDCARD)
    .union(Effects::EMIT)
    .union(Effects::FOREVER);

/// For a program in which no schedule can prevent an unrolled send.
///
/// A process then blocks only on a dependency of a step, and `ProgressGuarantee` accounts for those.
pub const NEVER_DELAYS_SENDER: Effects = MESSAGE_PASSING
    .union(Effects::AWAITED_ENTRY)
    .union(Effects::STUBBED)
    .union(Effects::VISIBLE)
    .union(Effects::REVOCABLE_SEND);

/// For a program in which nothing observes which of two loop iterations sends, or releases a sender, first.
pub const ORDER_UNOBSERVABLE: Effects = MESSAGE_PASSING;

/// For a program in which each process executes the same steps, however far the other processes get.
///
/// A named receive takes the same message in every schedule, a choice is not influenced by the schedule, and without
/// shared variables an `await` reads only the state of its own process. The other effects only delay a process or make
/// its steps observable.
pub const SCHEDULE_INDEPENDENT: Effects = Effects::PRIVATE
    .union(Effects::SEND)
    .union(Effects::RECEIVE)
    .union(Effects::CHOOSE)
    .union(Effects::EMIT)
    .union(Effects::COLLECTIVE)
    .union(Effects::FOREVER)
    .union(Effects::READS_LABEL)
    .union(Effects::READS_CHANNEL)
    .union(Effects::AWAIT)
    .union(Effects::AWAITED_ENTRY)
    .union(Effects::STUBBED)
    .union(Effects::VISIBLE)
    .union(Effects::REVOCABLE_SEND);
