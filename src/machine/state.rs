//! The concrete state of the whole system.

use super::collective_queue::CollectiveQueue;
use super::network::Network;
use crate::base::source::Span;
use crate::ir::{Effects, Harness, TraceExpr, Var};
use crate::semantics::communication::ChannelId;
use crate::semantics::{InitialState, Process, Value};

/// Why a process has stopped permanently without finishing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum StopReason {
    AssumptionFailed(Span),
    BoundExceeded(Span),
}

/// A part of the state outside the processes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum StateComponent {
    /// The index of a shared variable, and that of one element, or `None` for the whole variable.
    Shared(usize, Option<usize>),
    /// The same for a constant or an input.
    ReadOnly(usize, Option<usize>),
    Channel(ChannelId),
    Monitors,
    CollectiveQueue,
}

/// The mutable state outside the processes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct GlobalState {
    pub shared: Vec<Value>,
    pub network: Network,
    /// For each spec, the state of its monitor: the residual trace expression.
    pub monitors: Vec<TraceExpr>,
    pub collective_queue: CollectiveQueue,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct State {
    pub processes: Vec<Process>,
    /// For each process, why it has stopped, if it has.
    pub stopped: Vec<Option<StopReason>>,
    pub read_only: Vec<Value>,
    pub global: GlobalState,
}

impl State {
    pub fn new(harness: &Harness, InitialState { read_only, shared, processes, .. }: InitialState) -> State {
        let participant_count = if harness.effects.contains(Effects::COLLECTIVE) { processes.len() } else { 0 };
        let global = GlobalState {
            shared,
            network: Network::default(),
            monitors: harness.program.specs.iter().map(|spec| spec.initial_state()).collect(),
            collective_queue: CollectiveQueue::new(participant_count),
        };
        State { stopped: vec![None; processes.len()], processes, read_only, global }
    }

    /// Clears what cannot influence a later step.
    pub(super) fn canonicalize(&mut self, harness: &Harness) {
        for process in &mut self.processes {
            process.canonicalize(harness);
        }
        mask_shared_outside_cone(&mut self.global.shared, harness);
        for (_, message) in self.global.network.items_mut() {
            message.span = Span::default();
        }
    }
}

/// Masks the values of the `shared` variables that are outside the cone of influence.
pub(super) fn mask_shared_outside_cone(shared: &mut [Value], harness: &Harness) {
    for (index, value) in shared.iter_mut().enumerate() {
        if !harness.cone_of_influence.contains_top_level(Var::Shared(index)) {
            value.mask_elements();
        }
    }
}
