//! A transition: one step of a process, merged with the independent steps that follow it.

use smallvec::SmallVec;

use super::collapse::ComponentId;
use crate::base::index::{ProcessId, define_index};
use crate::machine::Witness;
use crate::semantics::Value;

define_index! {
    /// An index into the transitions of the transition cache.
    pub struct TransitionId;
}

/// The transitions from `start` up to, but not including, `end`.
#[derive(Clone, Copy)]
pub struct TransitionRange {
    pub start: TransitionId,
    pub end: TransitionId,
}

impl TransitionRange {
    #[inline]
    pub fn is_empty(self) -> bool {
        self.start == self.end
    }

    #[inline]
    pub fn ids(self) -> impl Iterator<Item = TransitionId> {
        (self.start.index()..self.end.index()).map(TransitionId::new)
    }
}

/// An update of one slot of a collapsed state.
#[derive(Clone, Copy)]
pub struct SlotWrite {
    pub slot: u32,
    pub component_id: ComponentId,
}

pub struct Transition {
    pub pid: ProcessId,
    /// Includes the slot of the process itself. Empty if the transition ends in a violation.
    pub writes: SmallVec<[SlotWrite; 3]>,
    /// The other processes that it may unblock.
    pub may_enable: SmallVec<[ProcessId; 2]>,
    /// Whether it starts an iteration of a `forever` loop.
    pub is_progress: bool,
    /// Whether merging stopped only because the process might take independent steps forever.
    pub is_truncated: bool,
    pub step_count: u32,
    /// The values of its nondeterministic choices.
    pub choices: Vec<Value>,
}

impl Transition {
    #[inline]
    pub fn is_violation(&self) -> bool {
        self.writes.is_empty()
    }

    pub fn append_to_witness(&self, witness: &mut Witness) {
        witness.schedule.extend(std::iter::repeat_n(self.pid, self.step_count as usize));
        witness.choices[self.pid].extend(self.choices.iter().cloned());
    }
}
