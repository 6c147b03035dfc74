//! The part of a state that invariants and goals can read. States that agree on it are checked only once.

use smallvec::SmallVec;

use crate::base::index::ProcessId;
use crate::ir::{Effects, Harness, Pc};
use crate::machine::StateComponent;
use crate::semantics::communication::{Envelope, SendCompletion, send_completion};
use crate::semantics::{Process, Value};

/// What invariants and goals can read of one process.
#[derive(PartialEq, Eq, Hash)]
pub struct ProcessObservation {
    observed_globals: Vec<Value>,
    /// A process that waits for its sends is at the next label only once their channels have buffer space.
    pending_envelopes: SmallVec<[Envelope; 1]>,
    /// The program counter, if the instruction there has a label.
    labeled_pc: Option<Pc>,
}

impl ProcessObservation {
    pub fn new(harness: &Harness, process: &Process, pid: ProcessId) -> Self {
        let observed_globals = harness.effect_analysis.observed_globals.ones();
        let has_label = !process.instruction(&harness.program).labels.is_empty();
        ProcessObservation {
            observed_globals: observed_globals.map(|global| process.globals[global].clone()).collect(),
            pending_envelopes: process.pending_sends(&harness.program, pid).iter().map(|send| send.envelope).collect(),
            labeled_pc: has_label.then_some(process.pc()),
        }
    }
}

/// Whether an invariant or a goal can depend on the part `key` of a state.
#[inline]
pub fn is_observable(harness: &Harness, key: StateComponent) -> bool {
    let property_effects = harness.effect_analysis.property_effects;
    match key {
        StateComponent::ReadOnly(..) => true,
        StateComponent::Shared(..) => property_effects.contains(Effects::SHARED),
        // If sends can wait, the length of a channel decides whether its sender is at a label.
        StateComponent::Channel(_) => {
            property_effects.contains(Effects::READS_CHANNEL)
                || send_completion(harness.program.buffer) != SendCompletion::Eager
        }
        StateComponent::Monitors | StateComponent::CollectiveQueue => false,
    }
}
