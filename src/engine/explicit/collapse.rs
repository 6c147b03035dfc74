//! State compression in the style of SPIN's COLLAPSE.
//!
//! A collapsed state is a vector with one slot for each process, followed by one for each input, shared variable or
//! element, channel and so on. Each slot has a table that interns its components, and the vector holds their IDs.
//! ID 0 is the empty queue in a channel's slot, and the first interned component in any other.

use std::collections::VecDeque;
use std::ops::Range;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::base::budget;
use crate::base::index::ProcessId;
use crate::base::source::Span;
use crate::ir::{Harness, TraceExpr, Var};
use crate::machine::{CollectiveQueue, Message, State, StateComponent, StopReason};
use crate::semantics::{Process, Value, accessed_elements};

/// An index into a collapsed state. The slot of a process is its `PID`.
pub type Slot = usize;

/// An index into the table of one slot. It is no newtype, so that a state is hashed as one block of memory.
pub type ComponentId = u32;

/// The contents of one slot.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Component {
    Process { process: Process, stop_reason: Option<StopReason> },
    Value(Value),
    Channel(VecDeque<Message>),
    Monitors(Vec<TraceExpr>),
    CollectiveQueue(CollectiveQueue),
}

/// The ID in `slot`. A collapsed state may omit its trailing zeros.
#[inline]
pub fn component_id(state: &[ComponentId], slot: Slot) -> ComponentId {
    state.get(slot).copied().unwrap_or(0)
}

pub struct ComponentTables {
    process_count: usize,
    /// Which part of the state each slot holds, starting after the slots of the processes.
    keys: IndexSet<StateComponent, FxBuildHasher>,
    /// The slots of each array that has one slot for each element.
    element_slots: FxHashMap<StateComponent, Range<Slot>>,
    /// By slot, the interned components.
    components: Vec<IndexSet<Component, FxBuildHasher>>,
    /// By slot, the component that the machine's state currently holds, if that is known.
    loaded_ids: Vec<Option<ComponentId>>,
    size_in_bytes: usize,
}

/// Splits `key` into the key of the whole variable and the index of the element.
fn split_element_key(key: StateComponent) -> (StateComponent, Option<usize>) {
    match key {
        StateComponent::Shared(variable, element) => (StateComponent::Shared(variable, None), element),
        StateComponent::ReadOnly(variable, element) => (StateComponent::ReadOnly(variable, None), element),
        StateComponent::Channel(_) | StateComponent::Monitors | StateComponent::CollectiveQueue => (key, None),
    }
}

fn value_mut(state: &mut State, key: StateComponent) -> &mut Value {
    let (value, element) = match key {
        StateComponent::Shared(variable, element) => (&mut state.global.shared[variable], element),
        StateComponent::ReadOnly(variable, element) => (&mut state.read_only[variable], element),
        StateComponent::Channel(_) | StateComponent::Monitors | StateComponent::CollectiveQueue => {
            unreachable!("{key:?} is not a variable")
        }
    };
    match element {
        Some(index) => &mut value.items_mut()[index],
        None => value,
    }
}

/// The approximate size of `value` in bytes.
fn estimate_value_size(value: &Value) -> usize {
    16 + value.items().iter().map(estimate_value_size).sum::<usize>()
}

impl ComponentTables {
    /// `keys` are the parts of the initial states. The elements of one array must be adjacent.
    pub fn new(process_count: usize, keys: Vec<StateComponent>) -> ComponentTables {
        let mut element_slots: FxHashMap<StateComponent, Range<Slot>> = FxHashMap::default();
        for (slot, &key) in (process_count..).zip(&keys) {
            let (variable, element) = split_element_key(key);
            if element.is_some() {
                let slots = element_slots.entry(variable).or_insert(slot..slot);
                debug_assert_eq!(slots.end, slot, "the elements of {variable:?} are not adjacent");
                slots.end = slot + 1;
            }
        }
        let slot_count = process_count + keys.len();
        ComponentTables {
            process_count,
            keys: keys.into_iter().collect(),
            element_slots,
            components: vec![IndexSet::default(); slot_count],
            loaded_ids: vec![None; slot_count],
            size_in_bytes: 0,
        }
    }

    #[inline]
    pub fn process_count(&self) -> usize {
        self.process_count
    }

    pub fn slot_count(&self) -> usize {
        self.components.len()
    }

    pub fn size_in_bytes(&self) -> usize {
        self.size_in_bytes
    }

    /// Which part of the state `slot` holds. `None` for the slot of a process.
    pub fn key(&self, slot: Slot) -> Option<StateComponent> {
        self.keys.get_index(slot.checked_sub(self.process_count)?).copied()
    }

    pub fn find_slot(&self, key: StateComponent) -> Option<Slot> {
        self.keys.get_index_of(&key).map(|index| self.process_count + index)
    }

    /// The slots that an access to `key` involves. The first access to a channel allocates its slot.
    /// A read-only variable that is the same for all inputs has none.
    pub fn resolve_slots(&mut self, key: StateComponent) -> Range<Slot> {
        let (variable, element) = split_element_key(key);
        if let Some(slots) = self.element_slots.get(&variable) {
            return accessed_elements(slots.clone(), element);
        }
        if matches!(key, StateComponent::Channel(_)) && self.keys.insert(key) {
            self.components.push(IndexSet::from_iter([Component::Channel(VecDeque::new())]));
            self.loaded_ids.push(Some(0));
        }
        self.find_slot(variable).map_or(0..0, |slot| slot..slot + 1)
    }

    pub fn component(&self, slot: Slot, id: ComponentId) -> &Component {
        &self.components[slot][id as usize]
    }

    /// All components of `slot`, in the order of their IDs.
    pub fn components(&self, slot: Slot) -> impl Iterator<Item = &Component> {
        self.components[slot].iter()
    }

    /// Canonicalizes `component` and returns its ID.
    pub fn intern(&mut self, harness: &Harness, slot: Slot, mut component: Component) -> ComponentId {
        const TABLE_ENTRY_BYTES: usize = 256;
        self.canonicalize(harness, slot, &mut component);
        let size = self.estimate_size(&component);
        budget::consume_fuel(1 + size as u64 / 64);
        let (id, is_new) = self.components[slot].insert_full(component);
        if is_new {
            self.size_in_bytes += size + TABLE_ENTRY_BYTES;
        }
        id as ComponentId
    }

    /// Erases what cannot influence later steps, so that equivalent components get the same ID.
    fn canonicalize(&self, harness: &Harness, slot: Slot, component: &mut Component) {
        match component {
            Component::Process { process, .. } => process.canonicalize(harness),
            Component::Value(value) => {
                if let Some(StateComponent::Shared(variable, _)) = self.key(slot)
                    && !harness.cone_of_influence.contains_top_level(Var::Shared(variable))
                {
                    value.mask_elements();
                }
            }
            Component::Channel(queue) => {
                for message in queue {
                    message.span = Span::default();
                }
            }
            Component::Monitors(_) | Component::CollectiveQueue(_) => {}
        }
    }

    /// The approximate size of `component` in bytes.
    fn estimate_size(&self, component: &Component) -> usize {
        match component {
            Component::Process { process, .. } => {
                process.values().map(estimate_value_size).sum::<usize>() + 64 * process.frames.len()
            }
            Component::Value(value) => estimate_value_size(value),
            Component::Channel(queue) => 48 * queue.len(),
            Component::Monitors(_) | Component::CollectiveQueue(_) => 256 + 32 * self.process_count,
        }
    }

    /// A copy of the part of `state` that belongs in `slot`.
    pub fn extract_component(&self, state: &mut State, slot: Slot) -> Component {
        match self.key(slot) {
            None => {
                let pid = ProcessId::new(slot);
                Component::Process { process: state.processes[pid].clone(), stop_reason: state.stopped[pid] }
            }
            Some(StateComponent::Channel(channel)) => {
                Component::Channel(state.global.network.queue(channel).cloned().unwrap_or_default())
            }
            Some(StateComponent::Monitors) => Component::Monitors(state.global.monitors.clone()),
            Some(StateComponent::CollectiveQueue) => Component::CollectiveQueue(state.global.collective_queue.clone()),
            Some(key @ (StateComponent::Shared(..) | StateComponent::ReadOnly(..))) => {
                Component::Value(value_mut(state, key).clone())
            }
        }
    }

    /// Interns the part of `machine_state` that belongs in `slot`.
    pub fn store(&mut self, harness: &Harness, slot: Slot, machine_state: &mut State) -> ComponentId {
        let component = self.extract_component(machine_state, slot);
        let id = self.intern(harness, slot, component);
        // The machine's copy is not canonical, but it is equivalent.
        self.loaded_ids[slot] = Some(id);
        id
    }

    /// Records that the machine has changed `slot` without a [`Self::store`].
    pub fn invalidate(&mut self, slot: Slot) {
        self.loaded_ids[slot] = None;
    }

    /// Expands `slots` of the collapsed `state` into `machine_state`, except those that it already holds.
    pub fn load(&mut self, state: &[ComponentId], slots: impl Iterator<Item = Slot>, machine_state: &mut State) {
        let mut cost = 0;
        for slot in slots {
            cost += 1;
            let id = component_id(state, slot);
            if self.loaded_ids[slot] == Some(id) {
                continue;
            }
            self.loaded_ids[slot] = Some(id);
            cost += 64;
            match (self.component(slot, id).clone(), self.key(slot)) {
                (Component::Process { process, stop_reason }, _) => {
                    let pid = ProcessId::new(slot);
                    machine_state.processes[pid] = process;
                    machine_state.stopped[pid] = stop_reason;
                }
                (Component::Channel(queue), Some(StateComponent::Channel(channel))) => {
                    machine_state.global.network.set_queue(channel, queue);
                }
                (Component::Monitors(monitors), _) => machine_state.global.monitors = monitors,
                (Component::CollectiveQueue(queue), _) => machine_state.global.collective_queue = queue,
                (Component::Value(value), Some(key)) => *value_mut(machine_state, key) = value,
                (Component::Channel(_) | Component::Value(_), key) => {
                    unreachable!("slot {slot} has a component that does not belong to {key:?}")
                }
            }
        }
        budget::consume_fuel(cost / 32);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::driver::{Options, Program};
    use crate::ir::Type;
    use crate::semantics::communication::ChannelId;
    use crate::semantics::{ConstantEnvironment, InitialState};
    use crate::smt::term::{self, Term};

    const PROCESS_COUNT: usize = 2;
    const SOURCE: &str =
        "shared int checked[2] = 0; shared int unread = 0; int main() { unread = 1; assert checked[PID] == 0; }";
    const CHECKED: usize = 0;
    const UNREAD: usize = 1;

    /// Calls `test` with the harness and the initial state of `SOURCE`, and with empty tables for them.
    fn with_tables(test: impl FnOnce(&Harness, &mut State, &mut ComponentTables)) {
        let Ok(program) = Program::parse("test.mmp", SOURCE, &Options::default()) else {
            panic!("`SOURCE` is invalid")
        };
        let harness = &program.harnesses[0];
        let keys = vec![
            StateComponent::Shared(CHECKED, Some(0)),
            StateComponent::Shared(CHECKED, Some(1)),
            StateComponent::Shared(UNREAD, None),
        ];
        term::with_new_arena(|| {
            let initial_state = InitialState::new(&harness.program, PROCESS_COUNT, &mut ConstantEnvironment, false);
            test(harness, &mut State::new(harness, initial_state), &mut ComponentTables::new(PROCESS_COUNT, keys));
        });
    }

    fn collapse_state(harness: &Harness, state: &mut State, tables: &mut ComponentTables) -> Vec<ComponentId> {
        (0..tables.slot_count()).map(|slot| tables.store(harness, slot, state)).collect()
    }

    fn create_channel() -> ChannelId {
        ChannelId { destination: ProcessId::new(1), tag: Term::ZERO, source: ProcessId::new(0) }
    }

    #[test]
    fn a_write_changes_only_the_slot_of_its_element() {
        with_tables(|harness, state, tables| {
            assert_eq!(collapse_state(harness, state, tables), [0, 0, 0, 0, 0]);
            state.global.shared[CHECKED].items_mut()[1] = Term::ONE.into();
            assert_eq!(collapse_state(harness, state, tables), [0, 0, 0, 1, 0]);
            assert_eq!(tables.resolve_slots(StateComponent::Shared(CHECKED, Some(1))), 3..4);
            assert_eq!(tables.resolve_slots(StateComponent::Shared(CHECKED, None)), 2..4);
        });
    }

    #[test]
    fn values_outside_the_cone_of_influence_share_an_id() {
        with_tables(|harness, state, tables| {
            let expected = collapse_state(harness, state, tables);
            state.global.shared[UNREAD] = Term::ONE.into();
            assert_eq!(collapse_state(harness, state, tables), expected);
        });
    }

    #[test]
    fn load_restores_a_stored_state() {
        with_tables(|harness, state, tables| {
            let expected = state.global.shared[CHECKED].clone();
            let collapsed = collapse_state(harness, state, tables);
            state.global.shared[CHECKED].items_mut()[0] = Term::ONE.into();
            collapse_state(harness, state, tables);
            state.global.shared[CHECKED].items_mut()[1] = Term::ONE.into();
            tables.invalidate(3);
            tables.load(&collapsed, 0..collapsed.len(), state);
            assert_eq!(state.global.shared[CHECKED], expected);
        });
    }

    #[test]
    fn a_channel_is_empty_in_states_that_predate_its_slot() {
        with_tables(|harness, state, tables| {
            let earlier = collapse_state(harness, state, tables);
            let channel = create_channel();
            assert_eq!(tables.find_slot(StateComponent::Channel(channel)), None);
            assert_eq!(tables.resolve_slots(StateComponent::Channel(channel)), 5..6);
            state
                .global
                .network
                .send(channel, Message { payload: Term::ONE.into(), ty: Type::INT, span: Span::default() });
            assert_eq!(tables.store(harness, 5, state), 1);
            tables.load(&earlier, 0..tables.slot_count(), state);
            assert_eq!(state.global.network.queue(channel), None);
        });
    }
}
