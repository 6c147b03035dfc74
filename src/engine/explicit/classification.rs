//! Classifies steps for partial-order reduction and for the transition cache.
//!
//! Each lists the instructions and effects that it allows, so a step with a new effect is dependent and unsupported.

use crate::ir::{Effects, Harness, Op, Pc};
use crate::machine::StopReason;

/// The next step of a process, as partial-order reduction sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepClass {
    Finished,
    Stopped(StopReason),
    /// It has one outcome, commutes with every step of other processes, is invisible to properties, and cannot be
    /// disabled once it is enabled.
    Independent,
    /// Like `Independent`, but with several outcomes.
    LocalChoice,
    /// Its order among the steps of other processes may matter.
    Dependent,
}

/// The effects that an independent step may have. A step that changes what an invariant, a goal or a spec
/// observes also has `VISIBLE`, which is not listed.
const INDEPENDENT_EFFECTS: Effects = Effects::PRIVATE
    // A channel has one sender and one receiver. Appending commutes with removing the oldest message, and only
    // the receiver can make the channel empty. A receive that can match several channels also has `WILDCARD`.
    .union(Effects::SEND)
    .union(Effects::RECEIVE)
    // Without `SHARED`, no other process can change the condition.
    .union(Effects::AWAIT)
    // Without `VISIBLE`, the event is in no spec's alphabet.
    .union(Effects::EMIT)
    // Collective events are paired by their index on each process, whatever the interleaving. An entry that another
    // process waits for also has `AWAITED_ENTRY`.
    .union(Effects::COLLECTIVE)
    // A transition records that it makes progress, so cycle detection does not depend on the order.
    .union(Effects::FOREVER)
    // Only invariants and goals read labels and channels, and they are not steps.
    .union(Effects::READS_LABEL)
    .union(Effects::READS_CHANNEL);

const LOCAL_CHOICE_EFFECTS: Effects = INDEPENDENT_EFFECTS.union(Effects::CHOOSE);

/// Whether a step that starts with `op` is independent, provided that its effects are allowed.
fn may_be_independent(op: &Op) -> bool {
    match op {
        Op::Skip
        | Op::Declare { .. }
        | Op::Assign { .. }
        | Op::Branch { .. }
        | Op::Jump(_)
        | Op::EnterLoop { .. }
        | Op::BeginIteration { .. }
        | Op::Call { .. }
        | Op::Return(_)
        | Op::Send { .. }
        | Op::Assert(_)
        | Op::Assume(_)
        | Op::Await(_)
        | Op::Print(_)
        | Op::Emit { .. }
        | Op::Exit => true,
        // Only the waiting process itself can fill its channel again.
        Op::WaitSend { .. } => true,
        // A send of another process can give a wildcard receive one more outcome.
        Op::Receive { source, .. } => source.is_some(),
        // It reads which processes have entered the call, and their snapshots.
        Op::ContractStub => false,
    }
}

/// The class of the step that starts at `pc`, for a process that has neither finished nor stopped.
pub fn classify_step(harness: &Harness, pc: Pc) -> StepClass {
    let effects = harness.step_effects[pc];
    if !may_be_independent(&harness.program.code[pc].op) {
        StepClass::Dependent
    } else if INDEPENDENT_EFFECTS.contains(effects) {
        StepClass::Independent
    } else if LOCAL_CHOICE_EFFECTS.contains(effects) {
        StepClass::LocalChoice
    } else {
        StepClass::Dependent
    }
}

/// The effects that the transition cache supports. With these, the machine reports every access outside the process
/// as a `StateComponent`, and asks its `ChoiceOracle` for every choice, so the accessed slots determine the outcomes.
const CACHEABLE_EFFECTS: Effects = LOCAL_CHOICE_EFFECTS
    .union(Effects::WILDCARD)
    .union(Effects::SHARED)
    .union(Effects::VISIBLE)
    .union(Effects::AWAITED_ENTRY)
    .union(Effects::STUBBED)
    .union(Effects::REVOCABLE_SEND);

/// Whether the transition cache supports the step that starts at `pc`.
pub fn is_cacheable(harness: &Harness, pc: Pc) -> bool {
    let reports_accesses = match harness.program.code[pc].op {
        Op::Skip
        | Op::Declare { .. }
        | Op::Assign { .. }
        | Op::Branch { .. }
        | Op::Jump(_)
        | Op::EnterLoop { .. }
        | Op::BeginIteration { .. }
        | Op::Call { .. }
        | Op::Return(_)
        | Op::ContractStub
        | Op::Send { .. }
        | Op::WaitSend { .. }
        | Op::Receive { .. }
        | Op::Assert(_)
        | Op::Assume(_)
        | Op::Await(_)
        | Op::Print(_)
        | Op::Emit { .. }
        | Op::Exit => true,
    };
    reports_accesses && CACHEABLE_EFFECTS.contains(harness.step_effects[pc])
}
