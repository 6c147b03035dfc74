//! Which step takes each process out of each collective segment, where that is the same in all executions.

use rustc_hash::FxHashMap;

use crate::base::index::ProcessId;
use crate::engine::bmc::events::StepId;
use crate::smt::term::{Cond, Term};

#[derive(Clone, Default)]
struct ProcessCollectives {
    /// By the segment that it ends, the step of each unconditional collective event.
    unconditional_steps: FxHashMap<Term, StepId>,
    has_conditional_event: bool,
    /// See `EventGraph::may_stop_after_collective`.
    may_stop_after_collective: bool,
}

pub struct CollectiveIndex {
    by_process: Vec<ProcessCollectives>,
}

impl CollectiveIndex {
    pub fn new(process_count: usize) -> CollectiveIndex {
        CollectiveIndex { by_process: vec![ProcessCollectives::default(); process_count] }
    }

    /// Records a collective event of `step` that ends `segment` if `path_condition` holds.
    pub fn record_event(&mut self, pid: ProcessId, step: StepId, segment: Term, path_condition: Cond) {
        let process = &mut self.by_process[pid];
        if !path_condition.is_true() {
            process.has_conditional_event = true;
        } else if !process.may_stop_after_collective {
            process.unconditional_steps.insert(segment, step);
        }
    }

    /// Records a step at which the process stops if `halt_condition` holds.
    pub fn record_step(&mut self, pid: ProcessId, halt_condition: Cond) {
        let process = &mut self.by_process[pid];
        process.may_stop_after_collective |= process.has_conditional_event && !halt_condition.is_false();
    }

    /// The only step by which the process can leave `segment`, if that is known.
    pub fn find_leaving_step(&self, pid: ProcessId, segment: Term) -> Option<StepId> {
        self.by_process[pid].unconditional_steps.get(&segment).copied()
    }

    /// The value of `EventGraph::may_stop_after_collective`.
    pub fn may_stop_after_collective(&self) -> Vec<bool> {
        self.by_process.iter().map(|process| process.may_stop_after_collective).collect()
    }
}
