//! Enumerates the inputs that satisfy the assumptions, by backtracking, and builds their initial states.
//!
//! Each conjunct of the assumptions is tested as soon as all of its variables have values.

use super::collapse::{Component, ComponentId, ComponentTables, Slot};
use super::domains::{Domain, InputSpace};
use crate::base::budget;
use crate::base::source::Span;
use crate::engine::symbolic::SymbolicInitialState;
use crate::ir::{Effects, Instance};
use crate::machine::{State, StateComponent, Witness};
use crate::semantics::{InitialState, Value};
use crate::smt::term::{Cond, Model, Term, Variable, collect_variables};

/// For each input variable, in the order of creation, an index into its domain. It is valid in every arena.
pub type InputAssignment = Vec<usize>;

/// The position of the enumeration. It holds no terms, so it outlives their arena.
#[derive(Default)]
pub struct InputCursor {
    /// An assignment of a prefix of the variables.
    partial_assignment: InputAssignment,
    /// Whether `partial_assignment` has been rejected, or all of its extensions have been enumerated.
    must_backtrack: bool,
    is_exhausted: bool,
}

impl InputCursor {
    pub fn is_exhausted(&self) -> bool {
        self.is_exhausted
    }
}

pub struct InputEnumerator<'p> {
    instance: Instance<'p>,
    /// `None` if the search starts from a given state.
    symbolic_state: Option<SymbolicInitialState>,
    /// The initial state, with terms over `variables` as its values.
    initial_state: State,
    variables: Vec<Variable>,
    domains: Vec<Domain>,
    /// At index `n`, the conjuncts that can be tested once the first `n` variables have values.
    assumptions_by_depth: Vec<Vec<Cond>>,
    /// The condition that initialization ends in a violation.
    violation_condition: Cond,
    /// The current assignment.
    model: Model,
    /// By slot, the component ID if it is known to be the same for all inputs.
    constant_ids: Vec<Option<ComponentId>>,
}

fn is_constant(value: &Value) -> bool {
    let is_constant_term = |term: Term| term.is_constant() || term == Term::UNDEFINED;
    is_constant_term(value.term())
        && value.shape().iter().all(|&length| is_constant_term(length))
        && value.items().iter().all(is_constant)
}

/// Whether `value` is a non-empty array whose shape is the same for all inputs.
fn is_constant_shape_array(value: &Value) -> bool {
    !value.items().is_empty() && value.shape().iter().all(|length| length.is_constant())
}

impl<'p> InputEnumerator<'p> {
    pub fn new(instance: Instance<'p>, space: &InputSpace) -> Self {
        let symbolic_state = space.build_initial_state(instance);
        let variables: Vec<Variable> = symbolic_state.variables.iter().map(|input| input.variable).collect();
        let mut assumptions_by_depth = vec![Vec::new(); variables.len() + 1];
        for conjunct in symbolic_state.input_assumptions.conjuncts() {
            let depth = match collect_variables(&[], &[conjunct]).last() {
                Some(last_variable) => variables.partition_point(|variable| variable <= last_variable),
                None => 0,
            };
            assumptions_by_depth[depth].push(conjunct);
        }
        let violation_condition = Cond::any(symbolic_state.state.aborts.iter().map(|abort| abort.condition));
        let initial_state = State::new(instance.harness, InitialState::clone(&symbolic_state.state));
        // A variable lacks a domain only if the assumptions are unsatisfiable.
        let domains = symbolic_state.variables.iter().map(|input| space.domain(input));
        let domains = domains.map(|domain| domain.unwrap_or(Domain::Listed(Vec::new()))).collect();
        InputEnumerator {
            instance,
            symbolic_state: Some(symbolic_state),
            initial_state,
            variables,
            domains,
            assumptions_by_depth,
            violation_condition,
            model: Model::default(),
            constant_ids: Vec::new(),
        }
    }

    /// An enumerator without variables, whose only initial state is `state`.
    pub fn from_state(instance: Instance<'p>, state: State) -> Self {
        InputEnumerator {
            instance,
            symbolic_state: None,
            initial_state: state,
            variables: Vec::new(),
            domains: Vec::new(),
            assumptions_by_depth: vec![Vec::new()],
            violation_condition: Cond::FALSE,
            model: Model::default(),
            constant_ids: Vec::new(),
        }
    }

    /// The assumption to report if no input satisfies them all.
    pub fn failed_assumption(&self) -> Option<Span> {
        self.symbolic_state.as_ref()?.failed_assumption()
    }

    /// The clauses and behaviors that initialization may reach for some input.
    pub fn reached_spans(&self) -> impl Iterator<Item = Span> {
        self.symbolic_state.iter().flat_map(|state| &state.coverage_points).map(|point| point.span)
    }

    /// Makes `assignment` the current assignment.
    pub fn assign(&mut self, assignment: &[usize]) {
        for (variable_index, &value_index) in assignment.iter().enumerate() {
            self.assign_variable(variable_index, value_index);
        }
    }

    /// Returns whether the variable's domain has a value at `value_index`.
    fn assign_variable(&mut self, variable_index: usize, value_index: usize) -> bool {
        let Some(value) = self.domains[variable_index].get(value_index) else { return false };
        self.model.set(self.variables[variable_index], value);
        true
    }

    /// Finds the next assignment that satisfies the assumptions, and makes it current. `None` if there is none, or if
    /// the consumed fuel reaches `fuel_limit`.
    pub fn next_assignment(&mut self, cursor: &mut InputCursor, fuel_limit: u64) -> Option<InputAssignment> {
        self.assign(&cursor.partial_assignment);
        while !cursor.is_exhausted && budget::fuel_consumed() < fuel_limit {
            budget::consume_fuel(1);
            if cursor.must_backtrack {
                self.backtrack(cursor);
            } else if !self.try_last_value(&cursor.partial_assignment) {
                cursor.must_backtrack = true;
            } else if cursor.partial_assignment.len() < self.variables.len() {
                cursor.partial_assignment.push(0);
            } else {
                cursor.must_backtrack = true;
                return Some(cursor.partial_assignment.clone());
            }
        }
        None
    }

    /// Moves the last variable of `cursor` to its next value, or unassigns it if there is none.
    fn backtrack(&self, cursor: &mut InputCursor) {
        let Some(value_index) = cursor.partial_assignment.pop() else {
            cursor.is_exhausted = true;
            return;
        };
        let variable_index = cursor.partial_assignment.len();
        if self.domains[variable_index].get(value_index + 1).is_some() {
            cursor.partial_assignment.push(value_index + 1);
            cursor.must_backtrack = false;
        }
    }

    /// Assigns the last variable of `partial_assignment`. Returns whether the conjuncts that it completes hold.
    fn try_last_value(&mut self, partial_assignment: &[usize]) -> bool {
        let depth = partial_assignment.len();
        if let Some(&value_index) = partial_assignment.last()
            && !self.assign_variable(depth - 1, value_index)
        {
            return false;
        }
        self.assumptions_by_depth[depth].iter().all(|&conjunct| self.model.holds(conjunct))
    }

    /// Whether initialization ends in a violation under the current assignment.
    pub fn has_initial_violation(&mut self) -> bool {
        self.model.holds(self.violation_condition)
    }

    /// A witness with the current inputs and no steps.
    pub fn create_witness(&mut self) -> Witness {
        let inputs = self.symbolic_state.as_ref().map(|state| state.evaluate_inputs(&mut self.model));
        Witness::new(self.instance.process_count, inputs.unwrap_or_default())
    }

    /// The initial state under the current assignment.
    pub fn evaluate_initial_state(&mut self) -> State {
        let mut state = self.initial_state.clone();
        let process_values = state.processes.iter_mut().flat_map(|process| process.values_mut());
        for value in process_values.chain(&mut state.read_only).chain(&mut state.global.shared) {
            *value = value.evaluate(&mut self.model);
        }
        state
    }

    /// The parts of the initial states that get a slot. An array whose shape never changes gets one for each element.
    pub fn list_slot_keys(&self) -> Vec<StateComponent> {
        let harness = self.instance.harness;
        let mut keys = Vec::new();
        for (variable, value) in self.initial_state.read_only.iter().enumerate() {
            if is_constant(value) {
                continue;
            }
            if is_constant_shape_array(value) {
                keys.extend((0..value.items().len()).map(|index| StateComponent::ReadOnly(variable, Some(index))));
            } else {
                keys.push(StateComponent::ReadOnly(variable, None));
            }
        }
        for (variable, value) in self.initial_state.global.shared.iter().enumerate() {
            if harness.program.shared[variable].has_fixed_lengths() && is_constant_shape_array(value) {
                keys.extend((0..value.items().len()).map(|index| StateComponent::Shared(variable, Some(index))));
            } else {
                keys.push(StateComponent::Shared(variable, None));
            }
        }
        if !self.initial_state.global.monitors.is_empty() {
            keys.push(StateComponent::Monitors);
        }
        if harness.effects.contains(Effects::COLLECTIVE) {
            keys.push(StateComponent::CollectiveQueue);
        }
        keys
    }

    /// The collapsed initial state under the current assignment.
    pub fn collapse_initial_state(&mut self, tables: &mut ComponentTables) -> Vec<ComponentId> {
        // A given start state can have messages in transit, whose channels need slots.
        for (channel, _) in self.initial_state.global.network.queues() {
            tables.resolve_slots(StateComponent::Channel(channel));
        }
        if self.constant_ids.is_empty() {
            self.constant_ids = vec![None; tables.slot_count()];
        }
        (0..self.constant_ids.len()).map(|slot| self.collapse_slot(tables, slot)).collect()
    }

    fn collapse_slot(&mut self, tables: &mut ComponentTables, slot: Slot) -> ComponentId {
        if let Some(id) = self.constant_ids[slot] {
            return id;
        }
        let mut component = tables.extract_component(&mut self.initial_state, slot);
        let mut depends_on_inputs = false;
        let mut make_concrete = |value: &mut Value| {
            depends_on_inputs |= !is_constant(value);
            *value = value.evaluate(&mut self.model);
        };
        match &mut component {
            Component::Process { process, .. } => process.values_mut().for_each(make_concrete),
            Component::Value(value) => make_concrete(value),
            Component::Channel(_) | Component::Monitors(_) | Component::CollectiveQueue(_) => {}
        }
        let id = tables.intern(self.instance.harness, slot, component);
        if !depends_on_inputs {
            self.constant_ids[slot] = Some(id);
        }
        id
    }
}
