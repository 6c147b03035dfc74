//! The instructions and effects that induction models. A program with any other is unsupported.

use crate::base::budget;
use crate::ir::{Effects, Harness, Op};

/// A symbolic state has the variables, the control locations and the channels, which is all that these effects use.
/// It has no collective segments, and its call stacks are bounded.
const ALLOWED_EFFECTS: Effects = Effects::SEND
    .union(Effects::RECEIVE)
    .union(Effects::WILDCARD)
    .union(Effects::AWAIT)
    .union(Effects::SHARED)
    .union(Effects::CHOOSE)
    .union(Effects::EMIT)
    .union(Effects::FOREVER)
    .union(Effects::LOOP)
    .union(Effects::ASSUME)
    .union(Effects::LABEL)
    .union(Effects::READS_LABEL)
    .union(Effects::READS_CHANNEL)
    .union(Effects::READS_PID)
    .union(Effects::VISIBLE);

/// Aborts unless induction models everything that `harness` can execute. The driver has already removed collective
/// contracts and rejected recursion and `--modular`, so this guards against new instructions and effects.
pub fn check_supported(harness: &Harness) {
    let effects = harness.effects | harness.effect_analysis.property_effects;
    let has_allowed_code = harness.reachable_code().all(|instruction| is_allowed_instruction(&instruction.op));
    if !ALLOWED_EFFECTS.contains(effects) || !has_allowed_code {
        budget::abort_unsupported("`prove` does not support an instruction or an effect of this program");
    }
}

fn is_allowed_instruction(op: &Op) -> bool {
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
        | Op::WaitSend { .. }
        | Op::Receive { .. }
        | Op::Assert(_)
        | Op::Assume(_)
        | Op::Await(_)
        | Op::Print(_)
        | Op::Emit { .. }
        | Op::Exit => true,
        // A stub waits for other processes to enter a collective call, which a state does not record.
        Op::ContractStub => false,
    }
}
