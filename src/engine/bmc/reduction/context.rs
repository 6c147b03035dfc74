//! What the reductions can read of an unrolling in progress.

use crate::engine::bmc::allowed_effects;
use crate::engine::bmc::events::{Dependency, EventGraph};
use crate::engine::bmc::mailboxes::Mailboxes;
use crate::engine::symbolic::ReceiveSignature;
use crate::ir::{Harness, Pc, Type};
use crate::semantics::communication::ReceivePattern;
use crate::semantics::{EvaluationContext, GuardedAbort, Process};
use crate::smt::term::Cond;

/// Whether every step unrolled so far is executed, if its guard holds, in every maximal execution without a violation.
/// Once lost, the guarantee is never restored.
#[derive(Clone, Copy, Default)]
pub struct ProgressGuarantee {
    is_lost: bool,
}

impl ProgressGuarantee {
    pub fn holds(self) -> bool {
        !self.is_lost
    }

    /// An unresolved dependency may never be satisfied, and any abort but a violation stops the process.
    pub fn record_step(&mut self, dependency: &Dependency, aborts: &[GuardedAbort]) {
        self.is_lost |= !dependency.is_resolved() || !aborts.iter().all(GuardedAbort::is_violation);
    }

    /// A postcondition with `@` may be unsatisfiable, which stops the process. Only the encoder evaluates it.
    pub fn record_assumed_postcondition(&mut self) {
        self.is_lost = true;
    }
}

#[derive(Clone, Copy)]
pub struct ReductionContext<'a> {
    pub harness: &'a Harness,
    pub evaluation: EvaluationContext<'a>,
    /// The value of `--bound`.
    pub user_bound: Option<usize>,
    pub events: &'a EventGraph,
    pub mailboxes: &'a Mailboxes,
    pub progress: ProgressGuarantee,
}

impl ReductionContext<'_> {
    /// Whether some schedule may prevent an unrolled send from being executed.
    pub fn may_delay_sender(&self) -> bool {
        !self.progress.holds() || !allowed_effects::NEVER_DELAYS_SENDER.contains(self.harness.effects)
    }

    /// Whether it could matter that one loop iteration affects the other processes only after another iteration.
    pub fn is_order_observable(&self) -> bool {
        self.may_delay_sender() || !allowed_effects::ORDER_UNOBSERVABLE.contains(self.harness.effects)
    }
}

/// The receive at which a process waits.
pub struct WaitingReceive<'a> {
    pub pattern: ReceivePattern,
    pub ty: Type,
    pub guard: Cond,
    /// The state of the process before the receive.
    pub process: &'a Process,
}

impl WaitingReceive<'_> {
    pub fn pc(&self) -> Pc {
        self.process.pc()
    }

    pub fn signature(&self) -> ReceiveSignature {
        ReceiveSignature { tag: self.pattern.tag, ty: self.ty }
    }

    /// A copy of `process` in which the dead locals are cleared.
    pub fn to_live_state(&self, harness: &Harness) -> Process {
        let mut process = self.process.clone();
        process.clear_dead_locals(&harness.live_variables);
        process
    }
}
