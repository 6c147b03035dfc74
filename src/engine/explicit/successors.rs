//! Computes the edges of a state under partial-order reduction.
//!
//! An independent step (a private step, a send or a named receive; see `classification`) commutes with every step of
//! another process, cannot be disabled, and changes nothing that a property reads. In any execution it can therefore
//! be moved to the front, or added there if it never happens, without losing a violation, a goal or fairness. So an
//! edge is one transition followed by a chain of all the independent transitions that become enabled.
//!
//! A chain could be infinite, so a process leaves it after two truncated transitions, and its length is limited. A
//! state with independent steps left has one edge that continues with all of them, beside its other edges, so no
//! process is ignored. A local choice is like an independent step with several outcomes, so its transitions are an
//! ample set. The search enforces the cycle proviso: every cycle has a state that is fully expanded.

use std::collections::VecDeque;
use std::ops::Range;

use super::classification::StepClass;
use super::collapse::{ComponentId, Slot};
use super::memory_limit::check_memory_limit;
use super::transition::TransitionId;
use super::transition_cache::{CacheEntry, TransitionCache};
use crate::base::budget;
use crate::base::index::ProcessId;

/// An edge has at most this many transitions, plus one for each process.
const MAX_CHAINED_TRANSITIONS: usize = 4096;
/// A process leaves a chain after this many truncated transitions.
const MAX_TRUNCATED_TRANSITIONS: u8 = 2;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Expansion {
    /// If a process is at a local choice, only its transitions are followed.
    AmpleSet,
    Full,
}

struct Edge {
    /// A range of `Successors::target_states`. `None` if the last transition ends in a violation.
    target_state: Option<Range<usize>>,
    /// A range of `Successors::paths`.
    path: Range<usize>,
}

/// The edges of the state that was expanded last. The buffers are reused, so expanding does not allocate.
#[derive(Default)]
pub struct Successors {
    edges: Vec<Edge>,
    target_states: Vec<ComponentId>,
    paths: Vec<TransitionId>,
    enabled_processes: Vec<ProcessId>,
    /// The enabled transitions that are not independent. Each can start an edge.
    first_transitions: Vec<TransitionId>,
    /// The state at the end of the chain that is being built.
    current_state: Vec<ComponentId>,
    /// The processes that may be able to extend that chain.
    worklist: VecDeque<ProcessId>,
    /// By process, the number of truncated transitions in that chain.
    truncation_counts: Vec<u8>,
}

impl Successors {
    pub fn edge_count(&self) -> usize {
        self.edges.len()
    }

    /// `None` if the edge ends in a violation.
    pub fn target_state(&self, edge_index: usize) -> Option<&[ComponentId]> {
        self.edges[edge_index].target_state.clone().map(|range| &self.target_states[range])
    }

    pub fn path(&self, edge_index: usize) -> &[TransitionId] {
        &self.paths[self.edges[edge_index].path.clone()]
    }

    pub fn enabled_processes(&self) -> &[ProcessId] {
        &self.enabled_processes
    }

    fn clear(&mut self) {
        self.edges.clear();
        self.target_states.clear();
        self.paths.clear();
        self.enabled_processes.clear();
        self.first_transitions.clear();
    }

    /// Computes the single edge that runs the independent steps of `initial_state`.
    pub fn run_independent_steps(&mut self, cache: &mut TransitionCache, initial_state: &[ComponentId]) {
        self.clear();
        self.add_edge(cache, initial_state, None);
    }

    /// Computes the edges of `state`. Returns whether an ample set left out an enabled process.
    pub fn expand(&mut self, cache: &mut TransitionCache, state: &[ComponentId], expansion: Expansion) -> bool {
        self.clear();
        let mut has_independent_step = false;
        // A range of `first_transitions`.
        let mut ample_set = None;
        for pid in ProcessId::all(cache.process_count()) {
            let step_class = cache.step_class(state, pid);
            if matches!(step_class, StepClass::Finished | StepClass::Stopped(_)) {
                continue;
            }
            let start = self.first_transitions.len();
            cache.collect_transitions(state, pid, &mut self.first_transitions);
            let end = self.first_transitions.len();
            if start == end {
                continue;
            }
            self.enabled_processes.push(pid);
            if step_class == StepClass::Independent {
                has_independent_step = true;
                self.first_transitions.truncate(start);
            } else if step_class == StepClass::LocalChoice && expansion == Expansion::AmpleSet && ample_set.is_none() {
                ample_set = Some(start..end);
            }
        }
        budget::consume_fuel(1 + cache.process_count() as u64 / 4);

        let is_partial = ample_set.is_some() && self.enabled_processes.len() > 1;
        if has_independent_step && !is_partial {
            self.add_edge(cache, state, None);
        }
        for index in ample_set.unwrap_or(0..self.first_transitions.len()) {
            self.add_edge(cache, state, Some(self.first_transitions[index]));
        }
        is_partial
    }

    /// Adds the edge that takes `first_transition` and then, round-robin, the independent transitions that it
    /// enables. Without a `first_transition`, the edge takes those of all processes.
    fn add_edge(&mut self, cache: &mut TransitionCache, state: &[ComponentId], first_transition: Option<TransitionId>) {
        let process_count = cache.process_count();
        let path_start = self.paths.len();
        self.current_state.clear();
        self.current_state.extend_from_slice(state);
        self.worklist.clear();
        self.truncation_counts.clear();
        self.truncation_counts.resize(process_count, 0);

        let mut is_violation_free = true;
        match first_transition {
            Some(id) => is_violation_free = self.apply_transition(cache, id),
            None => self.worklist.extend(ProcessId::all(process_count)),
        }
        let max_path_end = path_start + MAX_CHAINED_TRANSITIONS + process_count;
        while is_violation_free
            && self.paths.len() < max_path_end
            && let Some(pid) = self.worklist.pop_front()
        {
            if self.truncation_counts[pid] < MAX_TRUNCATED_TRANSITIONS
                && cache.step_class(&self.current_state, pid) == StepClass::Independent
                && let CacheEntry::Transitions(range) = cache.look_up(&self.current_state, pid)
                && !range.is_empty()
            {
                is_violation_free = self.apply_transition(cache, range.start);
            }
        }

        let path = path_start..self.paths.len();
        budget::consume_fuel(1 + path.len() as u64 / 2 + state.len() as u64 / 64);
        let state_start = self.target_states.len();
        self.target_states.extend_from_slice(&self.current_state);
        let target_state = is_violation_free.then_some(state_start..self.target_states.len());
        self.edges.push(Edge { target_state, path });
        // The successors of one state may use a quarter of the memory.
        check_memory_limit(4 * size_of_val(self.target_states.as_slice()));
    }

    /// Extends the current chain. Returns whether the transition is free of violations.
    #[inline]
    fn apply_transition(&mut self, cache: &TransitionCache, id: TransitionId) -> bool {
        let transition = cache.transition(id);
        self.paths.push(id);
        for write in &transition.writes {
            let slot = write.slot as Slot;
            if slot >= self.current_state.len() {
                self.current_state.resize(slot + 1, 0);
            }
            self.current_state[slot] = write.component_id;
        }
        self.truncation_counts[transition.pid] += u8::from(transition.is_truncated);
        self.worklist.extend(transition.may_enable.iter().copied());
        self.worklist.push_back(transition.pid);
        !transition.is_violation()
    }
}
