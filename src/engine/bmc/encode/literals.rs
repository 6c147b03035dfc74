//! The conditions that say which steps the prefix contains.

use crate::engine::bmc::events::{EventGraph, SendId, StepId};
use crate::semantics::{AbortKind, GuardedAbort};
use crate::smt::term::Cond;

#[derive(Clone, Copy)]
pub struct StepLiterals {
    /// The process has come this far, and the step is on its path.
    pub reached: Cond,
    /// Also, the dependency is satisfied and the process is not preempted, so the step begins.
    pub enabled: Cond,
    /// Also, the process does not stop or block inside the step.
    pub executed: Cond,
}

pub struct ExecutionLiterals<'a> {
    pub events: &'a EventGraph,
    /// Indexed by `StepId`.
    pub steps: Vec<StepLiterals>,
    /// For each process, whether it has passed all its steps and terminated.
    pub terminated: Vec<Cond>,
    pub all_terminate: Cond,
}

impl<'a> ExecutionLiterals<'a> {
    /// For an initialization that always aborts, so that there is no process.
    pub fn without_processes(events: &'a EventGraph) -> Self {
        ExecutionLiterals { events, steps: Vec::new(), terminated: Vec::new(), all_terminate: Cond::FALSE }
    }

    pub fn is_sent(&self, send: SendId) -> Cond {
        let send = &self.events.sends[send];
        self.steps[send.step].executed & send.condition
    }

    /// The condition that `step` ends with an abort whose kind satisfies `predicate`.
    pub fn abort_condition(&self, step: StepId, predicate: fn(&AbortKind) -> bool) -> Cond {
        let any_selected = |aborts: &[GuardedAbort]| {
            Cond::any(aborts.iter().filter(|abort| predicate(&abort.kind)).map(|abort| abort.condition))
        };
        let StepLiterals { reached, enabled, .. } = self.steps[step];
        let step = &self.events.steps[step];
        (reached & any_selected(&step.early_aborts)) | (enabled & any_selected(&step.aborts))
    }

    /// The condition that some process stops because it exceeds a bound.
    pub fn any_stops_at_bound(&self) -> Cond {
        let halting_steps = StepId::enumerate(&self.events.steps).filter(|(_, step)| !step.halt_condition.is_false());
        let is_bound_exceeded = |kind: &AbortKind| matches!(kind, AbortKind::BoundExceeded(_));
        Cond::any(halting_steps.map(|(id, _)| self.abort_condition(id, is_bound_exceeded)))
    }
}
