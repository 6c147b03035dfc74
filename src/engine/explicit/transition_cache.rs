//! Memoizes the transitions of each process state.
//!
//! A transition depends only on the state of its process and on the slots that it accesses, and which slot it
//! accesses next depends only on the slots before. So each process state has a decision tree: an inner node reads a
//! slot, and a leaf lists the transitions. The machine runs only on a cache miss.

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashSet};
use smallvec::SmallVec;

use super::choice_enumerator::{ChoiceEnumerator, ChoicePolicy};
use super::classification::{StepClass, classify_step, is_cacheable};
use super::collapse::{Component, ComponentId, ComponentTables, Slot, component_id};
use super::decision_tree::{DecisionForest, NodeId};
use super::memory_limit::check_memory_limit;
use super::observation::{ProcessObservation, is_observable};
use super::transition::{SlotWrite, Transition, TransitionId, TransitionRange};
use crate::base::budget;
use crate::base::index::{ProcessId, define_index};
use crate::base::source::Span;
use crate::machine::{Machine, Network, StateComponent, StepError, StopReason, Witness};
use crate::semantics::EnablingCondition;
use crate::semantics::communication::{ReceivePattern, SendCompletion, send_completion};

/// The most steps in one transition, so that an infinite private loop still appears as a cycle of states.
const MAX_MERGED_STEPS: u32 = 1024;

/// The slots that the transitions of one cache entry access, in the order of their first access.
type AccessedSlots = IndexSet<Slot, FxBuildHasher>;

define_index! {
    pub struct WildcardId;
}

#[derive(Clone, Copy)]
pub enum CacheEntry {
    /// The range is empty if the process is blocked.
    Transitions(TransitionRange),
    /// The process is at a wildcard receive, whose transitions are cached for each sender.
    Wildcard(WildcardId),
}

#[derive(Clone, Copy)]
struct WildcardReceive {
    pattern: ReceivePattern,
    /// Its children are the roots of the decision trees for each sender.
    node: NodeId,
}

/// What is precomputed for one interned state of a process.
struct ProcessStateInfo {
    step_class: StepClass,
    tree_root: NodeId,
    /// An index into `TransitionCache::observations`.
    observation_id: u32,
}

pub struct TransitionCache<'p> {
    machine: Machine<'p>,
    pub tables: ComponentTables,
    /// By process and component ID.
    process_states: Vec<Vec<ProcessStateInfo>>,
    trees: DecisionForest<CacheEntry>,
    transitions: Vec<Transition>,
    wildcards: Vec<WildcardReceive>,
    observations: IndexSet<ProcessObservation, FxBuildHasher>,
    choice_policy: ChoicePolicy,
}

impl<'p> TransitionCache<'p> {
    /// `keys` are the parts of the initial states that get a slot.
    pub fn new(mut machine: Machine<'p>, keys: Vec<StateComponent>, choice_policy: ChoicePolicy) -> Self {
        let process_count = machine.process_count();
        machine.instrumentation.accessed = Some(Vec::new());
        // A channel gets its slot later, and the tables then assume that it is empty in the machine.
        machine.state.global.network = Network::default();
        TransitionCache {
            machine,
            tables: ComponentTables::new(process_count, keys),
            process_states: std::iter::repeat_with(Vec::new).take(process_count).collect(),
            trees: DecisionForest::new(),
            transitions: Vec::new(),
            wildcards: Vec::new(),
            observations: IndexSet::default(),
            choice_policy,
        }
    }

    #[inline]
    pub fn process_count(&self) -> usize {
        self.tables.process_count()
    }

    pub fn size_in_bytes(&self) -> usize {
        self.tables.size_in_bytes() + self.trees.size_in_bytes() + size_of_val(self.transitions.as_slice())
    }

    #[inline]
    pub fn transition(&self, id: TransitionId) -> &Transition {
        &self.transitions[id]
    }

    pub fn append_to_witness(&self, path: &[TransitionId], witness: &mut Witness) {
        for &id in path {
            self.transitions[id].append_to_witness(witness);
        }
    }

    /// The assertions, clauses and behaviors that the machine has reached.
    pub fn reached_spans(&self) -> FxHashSet<Span> {
        self.machine.instrumentation.reached.clone()
    }

    /// The distinct reasons for which a process has stopped in some state.
    pub fn stop_reasons(&self) -> Vec<StopReason> {
        let mut stop_reasons = Vec::new();
        for component in (0..self.process_count()).flat_map(|slot| self.tables.components(slot)) {
            if let Component::Process { stop_reason: Some(stop_reason), .. } = component {
                stop_reasons.push(*stop_reason);
            }
        }
        stop_reasons.into_iter().unique().collect()
    }

    /// Puts the machine into `state`.
    pub fn load_state(&mut self, state: &[ComponentId]) -> &mut Machine<'p> {
        self.tables.load(state, 0..self.tables.slot_count(), &mut self.machine.state);
        &mut self.machine
    }

    #[inline]
    fn process_state(&mut self, state: &[ComponentId], pid: ProcessId) -> &ProcessStateInfo {
        let index = component_id(state, pid.index()) as usize;
        while self.process_states[pid].len() <= index {
            self.add_process_state(pid);
        }
        &self.process_states[pid][index]
    }

    /// Analyzes the first interned state of process `pid` that has no [`ProcessStateInfo`].
    #[cold]
    fn add_process_state(&mut self, pid: ProcessId) {
        let harness = self.machine.harness;
        let id = self.process_states[pid].len() as ComponentId;
        let Component::Process { process, stop_reason } = self.tables.component(pid.index(), id) else {
            unreachable!("slot {pid} holds a process")
        };
        let step_class = match *stop_reason {
            Some(stop_reason) => StepClass::Stopped(stop_reason),
            None if process.is_finished(&harness.program) => StepClass::Finished,
            None => classify_step(harness, process.pc()),
        };
        let (observation_id, _) = self.observations.insert_full(ProcessObservation::new(harness, process, pid));
        let tree_root = self.trees.add_node();
        self.process_states[pid].push(ProcessStateInfo {
            step_class,
            tree_root,
            observation_id: observation_id as u32,
        });
    }

    #[inline]
    pub fn step_class(&mut self, state: &[ComponentId], pid: ProcessId) -> StepClass {
        self.process_state(state, pid).step_class
    }

    pub fn are_all_finished(&mut self, state: &[ComponentId]) -> bool {
        ProcessId::all(self.process_count()).all(|pid| self.step_class(state, pid) == StepClass::Finished)
    }

    pub fn has_stopped_process(&mut self, state: &[ComponentId]) -> bool {
        ProcessId::all(self.process_count()).any(|pid| matches!(self.step_class(state, pid), StepClass::Stopped(_)))
    }

    /// Whether all processes have finished, with no unreceived message and no spec left to check.
    pub fn is_valid_end_state(&mut self, state: &[ComponentId]) -> bool {
        if !self.are_all_finished(state) || !self.machine.harness.program.specs.is_empty() {
            return false;
        }
        state.iter().enumerate().all(|(slot, &id)| match self.tables.key(slot) {
            Some(StateComponent::Channel(_)) => id == 0,
            Some(StateComponent::Monitors) => false,
            Some(StateComponent::Shared(..) | StateComponent::ReadOnly(..) | StateComponent::CollectiveQueue)
            | None => true,
        })
    }

    /// Projects `state` onto what invariants and goals can read. `None` if the program has neither.
    pub fn observe_state(&mut self, state: &[ComponentId]) -> Option<Vec<u32>> {
        let harness = self.machine.harness;
        harness.program.properties().next()?;
        let mut observation = Vec::with_capacity(state.len());
        for pid in ProcessId::all(self.process_count()) {
            observation.push(self.process_state(state, pid).observation_id);
        }
        for (slot, &id) in state.iter().enumerate().skip(self.process_count()) {
            let is_observed = self.tables.key(slot).is_some_and(|key| is_observable(harness, key));
            observation.push(if is_observed { id } else { 0 });
        }
        Some(observation)
    }

    #[inline]
    pub fn look_up(&mut self, state: &[ComponentId], pid: ProcessId) -> CacheEntry {
        let root = self.process_state(state, pid).tree_root;
        match self.trees.find_leaf(root, state) {
            Some(entry) => entry,
            None => self.compute_entry(state, pid, root, None),
        }
    }

    /// Appends the transitions that process `pid` has in `state` to `enabled`.
    pub fn collect_transitions(&mut self, state: &[ComponentId], pid: ProcessId, enabled: &mut Vec<TransitionId>) {
        let wildcard = match self.look_up(state, pid) {
            CacheEntry::Transitions(range) => return enabled.extend(range.ids()),
            CacheEntry::Wildcard(id) => self.wildcards[id],
        };
        for sender in ProcessId::all(self.process_count()) {
            let slot = self.tables.find_slot(StateComponent::Channel(wildcard.pattern.channel_from(sender)));
            let has_message = slot.is_some_and(|slot| component_id(state, slot) != 0);
            if !has_message {
                continue;
            }
            let root = self.trees.get_or_add_child(wildcard.node, sender.index() as u32);
            let entry = match self.trees.find_leaf(root, state) {
                Some(entry) => entry,
                None => self.compute_entry(state, pid, root, Some(sender)),
            };
            if let CacheEntry::Transitions(range) = entry {
                enabled.extend(range.ids());
            }
        }
    }

    /// Handles a cache miss in the tree at `root`. `sender` is the process that a wildcard receive matches.
    #[cold]
    fn compute_entry(
        &mut self,
        state: &[ComponentId],
        pid: ProcessId,
        root: NodeId,
        sender: Option<ProcessId>,
    ) -> CacheEntry {
        budget::consume_fuel(10);
        let global_slots = self.process_count()..self.tables.slot_count();
        self.tables.load(state, std::iter::once(pid.index()).chain(global_slots), &mut self.machine.state);
        if !is_cacheable(self.machine.harness, self.machine.state.processes[pid].pc()) {
            budget::abort_unsupported("the explicit engine does not support a step of this program");
        }
        if let Some(keys) = &mut self.machine.instrumentation.accessed {
            keys.clear();
        }

        let mut accessed = AccessedSlots::default();
        let start = TransitionId::new(self.transitions.len());
        let wildcard_pattern = match self.machine.enabling_condition(pid) {
            EnablingCondition::MessageAvailable(pattern) if pattern.is_wildcard() && sender.is_none() => Some(pattern),
            _ => None,
        };
        if wildcard_pattern.is_none() && self.machine.block_reason(pid).is_none() {
            self.compute_transitions(state, pid, sender, &mut accessed);
        }
        self.collect_accesses(&mut accessed);

        let node = self.trees.add_path(root, accessed, state);
        let entry = match wildcard_pattern {
            Some(pattern) => {
                self.wildcards.push(WildcardReceive { pattern, node });
                CacheEntry::Wildcard(WildcardId::new(self.wildcards.len() - 1))
            }
            None => CacheEntry::Transitions(TransitionRange { start, end: TransitionId::new(self.transitions.len()) }),
        };
        self.trees.set_leaf(node, entry);
        entry
    }

    /// Adds one transition for each sequence of choices, up to the first that ends in a violation.
    fn compute_transitions(
        &mut self,
        state: &[ComponentId],
        pid: ProcessId,
        sender: Option<ProcessId>,
        accessed: &mut AccessedSlots,
    ) {
        let mut choices = ChoiceEnumerator::new(sender, self.choice_policy);
        loop {
            let transition = self.execute_transition(state, pid, &mut choices, accessed);
            let is_violation = transition.is_violation();
            self.transitions.push(transition);
            check_memory_limit(self.size_in_bytes());
            if is_violation || !choices.advance() {
                return;
            }
            self.tables.load(state, accessed.iter().copied().chain([pid.index()]), &mut self.machine.state);
        }
    }

    /// Moves the accesses that the machine has recorded into `accessed`.
    fn collect_accesses(&mut self, accessed: &mut AccessedSlots) {
        for key in self.machine.instrumentation.accessed.iter_mut().flat_map(|keys| keys.drain(..)) {
            accessed.extend(self.tables.resolve_slots(key));
        }
    }

    /// Whether the next step of `pid` is independent and enabled, and so belongs to the current transition. A step
    /// whose enabling condition reads a slot outside `accessed` starts a new transition, to keep the trees small.
    fn can_merge_step(&mut self, pid: ProcessId, accessed: &mut AccessedSlots) -> bool {
        if classify_step(self.machine.harness, self.machine.state.processes[pid].pc()) != StepClass::Independent {
            return false;
        }
        self.collect_accesses(accessed);
        let is_enabled = self.machine.block_reason(pid).is_none();
        let mut condition_keys = self.machine.instrumentation.accessed.iter_mut().flat_map(|keys| keys.drain(..));
        let reads_only_accessed_slots =
            condition_keys.all(|key| self.tables.resolve_slots(key).all(|slot| accessed.contains(&slot)));
        reads_only_accessed_slots && is_enabled
    }

    /// Runs process `pid` on the machine, which must be in `state`, with the current sequence of `choices`.
    fn execute_transition(
        &mut self,
        state: &[ComponentId],
        pid: ProcessId,
        choices: &mut ChoiceEnumerator,
        accessed: &mut AccessedSlots,
    ) -> Transition {
        let mut step_count = 0;
        // `None` after a violation.
        let last_step = loop {
            step_count += 1;
            let step = match self.machine.step(pid, choices) {
                Ok(step) => step,
                Err(StepError::Violation(_)) => break None,
                Err(StepError::InvalidChoice) => unreachable!("the enumerator makes only valid choices"),
            };
            if step.is_progress || step_count == MAX_MERGED_STEPS || !self.can_merge_step(pid, accessed) {
                break Some(step);
            }
        };
        self.collect_accesses(accessed);

        let is_progress = last_step.is_some_and(|step| step.is_progress);
        let mut transition = Transition {
            pid,
            writes: SmallVec::new(),
            may_enable: SmallVec::new(),
            is_progress,
            is_truncated: is_progress || step_count == MAX_MERGED_STEPS,
            step_count,
            choices: choices.take_chosen_values(),
        };
        for slot in accessed.iter().copied().chain([pid.index()]) {
            if last_step.is_some() {
                self.record_write(state, slot, &mut transition);
            } else {
                self.tables.invalidate(slot);
            }
        }
        transition
    }

    /// Interns the machine's `slot`, and adds it to `transition` if it differs from `state` or is the process's own.
    fn record_write(&mut self, state: &[ComponentId], slot: Slot, transition: &mut Transition) {
        let harness = self.machine.harness;
        let key = self.tables.key(slot);
        if let Some(StateComponent::ReadOnly(..)) = key {
            return;
        }
        let new_id = self.tables.store(harness, slot, &mut self.machine.state);
        if new_id == component_id(state, slot) && slot != transition.pid.index() {
            return;
        }
        transition.writes.push(SlotWrite { slot: slot as u32, component_id: new_id });
        if let Some(StateComponent::Channel(channel)) = key {
            if channel.destination != transition.pid {
                transition.may_enable.push(channel.destination);
            }
            let sender_may_wait = send_completion(harness.program.buffer) != SendCompletion::Eager;
            if sender_may_wait && channel.source != transition.pid {
                transition.may_enable.push(channel.source);
            }
        }
    }
}
