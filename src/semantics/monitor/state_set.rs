//! The set of states that a monitor may be in after symbolic events.
//!
//! States with the same structure are merged, and their bound values become `ite` terms. The monitor of a stack thus
//! has one state for each depth, however many paths lead there.

use rustc_hash::FxHashMap;

use super::{Event, Monitor};
use crate::base::{budget, limits};
use crate::ir::TraceExpr;
use crate::smt::term::Cond;

/// Below this many states, those that bind different constants stay separate, because matches on constants fold.
const MERGE_THRESHOLD: usize = 48;

#[derive(Clone, Copy, PartialEq, Eq)]
enum MergePolicy {
    /// Two different constants are never merged into an `ite`.
    PreserveConstants,
    MergeConstants,
}

/// The monitor is in `state` if `condition` holds.
struct GuardedState {
    condition: Cond,
    state: TraceExpr,
}

#[derive(Default)]
pub struct MonitorStateSet {
    /// Their conditions are disjoint.
    states: Vec<GuardedState>,
    /// Indices into `states`.
    indices_by_structure_hash: FxHashMap<u64, Vec<usize>>,
}

impl MonitorStateSet {
    pub fn from_state(state: TraceExpr) -> MonitorStateSet {
        let mut set = MonitorStateSet::default();
        set.insert(Cond::TRUE, state);
        set
    }

    pub fn is_empty(&self) -> bool {
        self.states.is_empty()
    }

    /// Adds these states to `target`, restricted to `condition`.
    pub fn copy_into(&self, condition: Cond, target: &mut MonitorStateSet) {
        for guarded in &self.states {
            target.insert(guarded.condition & condition, guarded.state.clone());
        }
    }

    /// Adds to `successors` the states after whichever of the `events` occurs; each is paired with the condition that
    /// it does. Returns the condition that the event is rejected.
    pub fn consume(&self, monitor: &mut Monitor, events: &[(Cond, Event)], successors: &mut MonitorStateSet) -> Cond {
        let mut rejections = Vec::new();
        for GuardedState { condition: is_in_state, state } in &self.states {
            for &(occurs, event) in events {
                let residuals = monitor
                    .with_guard(*is_in_state & occurs, |monitor| monitor.consume(state, event))
                    .unwrap_or_default();
                let residual_conditions = residuals.iter().map(|&(condition, _)| condition);
                rejections.push(*is_in_state & occurs & !Cond::any(residual_conditions));
                for (condition, residual) in residuals {
                    successors.insert(*is_in_state & occurs & condition, residual);
                }
            }
        }
        Cond::any(rejections)
    }

    /// The condition that the monitor is in a non-accepting state.
    pub fn rejects_end(&self, monitor: &mut Monitor) -> Cond {
        let mut rejections = Vec::new();
        for guarded in &self.states {
            let is_accepting = monitor.with_guard(guarded.condition, |monitor| monitor.is_accepting(&guarded.state));
            rejections.push(guarded.condition & !is_accepting.unwrap_or(Cond::TRUE));
        }
        Cond::any(rejections)
    }

    /// `condition` must be disjoint from the conditions of the existing states.
    fn insert(&mut self, condition: Cond, state: TraceExpr) {
        if condition.is_false() {
            return;
        }
        if self.states.len() > limits::MAX_MONITOR_STATES {
            budget::abort_limit_exceeded(format!(
                "a spec can be in more than {} different states at once",
                limits::MAX_MONITOR_STATES
            ));
        }
        let policies: &[MergePolicy] = if self.states.len() < MERGE_THRESHOLD {
            &[MergePolicy::PreserveConstants]
        } else {
            &[MergePolicy::PreserveConstants, MergePolicy::MergeConstants]
        };
        let candidates = self.indices_by_structure_hash.entry(state.structure_hash).or_default();
        for &policy in policies {
            for &index in candidates.iter() {
                let existing = &mut self.states[index];
                if let Some(merged) = merge_states(condition, &state, &existing.state, policy) {
                    *existing = GuardedState { condition: existing.condition | condition, state: merged };
                    return;
                }
            }
        }
        candidates.push(self.states.len());
        self.states.push(GuardedState { condition, state });
    }
}

/// The state that equals `if_true` when `condition` holds, and `if_false` otherwise. `None` if their structures
/// differ or `policy` forbids the merge.
fn merge_states(condition: Cond, if_true: &TraceExpr, if_false: &TraceExpr, policy: MergePolicy) -> Option<TraceExpr> {
    if if_true == if_false {
        return Some(if_true.clone());
    }
    if if_true.op != if_false.op {
        return None;
    }
    let has_different_constants =
        if_true.value != if_false.value && if_true.value.is_constant() && if_false.value.is_constant();
    if has_different_constants && policy == MergePolicy::PreserveConstants {
        return None;
    }
    let mut operands = Vec::new();
    for (true_operand, false_operand) in if_true.operands.iter().zip(&if_false.operands) {
        operands.push(merge_states(condition, true_operand, false_operand, policy)?);
    }
    let value = condition.ite(if_true.value, if_false.value);
    Some(TraceExpr::new(if_true.op, value, if_true.used_variables, operands))
}
