//! The abstract domain of the interval analysis: control locations, and an abstract value for each variable.

use std::collections::BTreeMap;

use indexmap::IndexMap;

use crate::base::budget;
use crate::base::index::{ProcessId, define_index};
use crate::engine::symbolic::{AbstractValue, InputConstraints};
use crate::ir::{Harness, Op, Pc, Place, Type, Var, Variable};
use crate::semantics::communication::ChannelId;
use crate::semantics::{Process, Value};
use crate::smt::term::Term;

/// How many times a variable is joined before it is widened.
const WIDENING_DELAY: usize = 3;
/// Array lengths are never widened, so a variable can grow forever. The analysis aborts after this many updates.
const MAX_UPDATES: usize = 100;
const MAX_LOCATIONS: usize = 4_000;

define_index! {
    /// A control location of one process, in the order of discovery.
    pub struct LocationId;
}

impl LocationId {
    pub const INITIAL: LocationId = LocationId::new(0);
}

/// A process and one of its control locations. It also identifies the transition from there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ProcessLocation {
    pub pid: ProcessId,
    pub location: LocationId,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct ControlLocation {
    /// The program counter of each frame.
    position: Vec<Pc>,
    /// The counters of the enclosing counting loops, so that short loops are unrolled. A counter that is not a small
    /// constant is `Term::UNDEFINED`.
    counters: Vec<Term>,
}

impl ControlLocation {
    fn new(harness: &Harness, process_count: usize, process: &Process) -> ControlLocation {
        let program = &harness.program;
        let max_counter = 2 * process_count as i64 + 8;
        let mut counters = Vec::new();
        for frame in &process.frames {
            for enclosing in program.enclosing_loops(frame.pc).filter(|&enclosing| harness.is_counting_loop(enclosing))
            {
                // A counting loop updates its counter just before its back edge.
                let update = &program.code[enclosing.code.end - 2].op;
                let Op::Assign { place: Place { var: Var::Local(local), .. }, .. } = *update else { continue };
                let counter = frame.locals[local].term();
                let is_small = counter.as_i64().is_some_and(|value| value.abs() <= max_counter);
                counters.push(if is_small { counter } else { Term::UNDEFINED });
            }
        }
        ControlLocation { position: process.control_location().collect(), counters }
    }

    fn subsumes(&self, other: &ControlLocation) -> bool {
        let mut counter_pairs = self.counters.iter().zip(&other.counters);
        self.position == other.position && counter_pairs.all(|(left, right)| left == right || *left == Term::UNDEFINED)
    }
}

#[derive(Clone)]
pub struct AbstractVariable {
    pub value: AbstractValue,
    update_count: usize,
}

impl AbstractVariable {
    fn new(ty: Type) -> AbstractVariable {
        AbstractVariable { value: AbstractValue::empty(ty.rank), update_count: 0 }
    }

    /// Joins or widens with `value`. Returns whether the variable changed.
    fn join(&mut self, value: &Value) -> bool {
        let added = AbstractValue::from_value(self.value.lengths.len(), value);
        if self.value.subsumes(&added) {
            return false;
        }
        self.value =
            if self.update_count < WIDENING_DELAY { self.value.join(&added) } else { self.value.widen(&added) };
        self.update_count += 1;
        if self.update_count > MAX_UPDATES {
            budget::abort_limit_exceeded("unsupported: `prove` cannot handle an array that grows without bound");
        }
        true
    }
}

/// Joins each of `variables` with the corresponding value. Returns whether any changed.
fn join_all<'v>(variables: &mut [AbstractVariable], values: impl IntoIterator<Item = &'v Value>) -> bool {
    let mut has_changed = false;
    for (variable, value) in variables.iter_mut().zip(values) {
        has_changed |= variable.join(value);
    }
    has_changed
}

#[derive(Clone)]
pub struct LocationState {
    /// The process at this location, with every variable undefined.
    pub call_stack: Process,
    /// The locals of all frames, outermost first.
    pub locals: Vec<AbstractVariable>,
}

impl LocationState {
    fn new(harness: &Harness, process: &Process) -> LocationState {
        let mut call_stack = process.clone();
        for value in call_stack.values_mut() {
            *value = Value::UNDEFINED;
        }
        let mut locals = Vec::new();
        for frame in &process.frames {
            let declarations = &harness.program.functions[frame.function].locals[..frame.locals.len()];
            locals.extend(declarations.iter().map(|local| AbstractVariable::new(local.ty)));
        }
        LocationState { call_stack, locals }
    }
}

#[derive(Clone)]
pub struct AbstractChannel {
    pub ty: Type,
    pub messages: AbstractVariable,
}

/// A set of states. Once the interval analysis has reached its fixpoint, it contains every reachable state.
#[derive(Clone)]
pub struct AbstractStates {
    /// By process, in the order of `LocationId`.
    locations: Vec<IndexMap<ControlLocation, LocationState>>,
    /// By process.
    pub globals: Vec<Vec<AbstractVariable>>,
    pub shared: Vec<AbstractVariable>,
    /// The channels that may get a message. A channel index is an index in the order of this map.
    pub channels: BTreeMap<ChannelId, AbstractChannel>,
    pub input_constraints: InputConstraints,
}

impl AbstractStates {
    pub fn empty(harness: &Harness, process_count: usize) -> AbstractStates {
        let create_variables = |variables: &[Variable]| -> Vec<AbstractVariable> {
            variables.iter().map(|variable| AbstractVariable::new(variable.ty)).collect()
        };
        AbstractStates {
            locations: vec![IndexMap::new(); process_count],
            globals: vec![create_variables(&harness.program.globals); process_count],
            shared: create_variables(&harness.program.shared),
            channels: BTreeMap::new(),
            input_constraints: InputConstraints::default(),
        }
    }

    pub fn process_count(&self) -> usize {
        self.locations.len()
    }

    pub fn location_count(&self, pid: ProcessId) -> usize {
        self.locations[pid].len()
    }

    pub fn location_state(&self, at: ProcessLocation) -> &LocationState {
        &self.locations[at.pid][at.location.index()]
    }

    pub fn pc(&self, at: ProcessLocation) -> Pc {
        self.location_state(at).call_stack.pc()
    }

    pub fn locations_of(&self, pid: ProcessId) -> impl Iterator<Item = ProcessLocation> {
        LocationId::all(self.location_count(pid)).map(move |location| ProcessLocation { pid, location })
    }

    pub fn all_locations(&self) -> impl Iterator<Item = ProcessLocation> {
        ProcessId::all(self.process_count()).flat_map(|pid| self.locations_of(pid))
    }

    /// The location of `process`. Its counters may be constants where those of the analysis were symbolic, and then
    /// the result is a location that subsumes it.
    pub fn find_location(&self, harness: &Harness, pid: ProcessId, process: &Process) -> LocationId {
        let exact = ControlLocation::new(harness, self.process_count(), process);
        let locations = &self.locations[pid];
        let index = locations.get_index_of(&exact).or_else(|| locations.keys().position(|key| key.subsumes(&exact)));
        LocationId::new(
            index.unwrap_or_else(|| {
                budget::abort_limit_exceeded("unsupported: `prove` cannot determine a loop's counter")
            }),
        )
    }

    /// A process at location `at`, with the given `globals` and with fresh variables for its locals.
    pub fn instantiate_process(&self, at: ProcessLocation, globals: &[Value]) -> Process {
        let LocationState { call_stack, locals } = self.location_state(at);
        let fresh_locals = locals
            .iter()
            .enumerate()
            .map(|(index, local)| local.value.instantiate(&format!("p{}.place{}.local{index}", at.pid, at.location)));
        let mut process = call_stack.clone();
        for (variable, value) in process.values_mut().zip(globals.iter().cloned().chain(fresh_locals)) {
            *variable = value;
        }
        process
    }

    /// Returns whether the set changed.
    pub fn join_shared(&mut self, values: &[Value]) -> bool {
        join_all(&mut self.shared, values)
    }

    /// Returns whether the set changed.
    pub fn join_process(&mut self, harness: &Harness, pid: ProcessId, process: &Process) -> bool {
        let previous_count = self.location_count(pid);
        let location = ControlLocation::new(harness, self.process_count(), process);
        let state = self.locations[pid].entry(location).or_insert_with(|| LocationState::new(harness, process));
        let mut has_changed = join_all(&mut state.locals, process.values().skip(process.globals.len()));
        has_changed |= join_all(&mut self.globals[pid], &process.globals);
        if self.location_count(pid) > MAX_LOCATIONS {
            budget::abort_limit_exceeded(format!(
                "a process exceeds the limit of {MAX_LOCATIONS} control locations in `prove`"
            ));
        }
        has_changed || self.location_count(pid) > previous_count
    }

    /// Returns whether the set changed.
    pub fn join_message(&mut self, id: ChannelId, ty: Type, payload: &Value) -> bool {
        let is_new = !self.channels.contains_key(&id);
        let channel = self.channels.entry(id).or_insert(AbstractChannel { ty, messages: AbstractVariable::new(ty) });
        if channel.ty != ty {
            budget::abort_unsupported(
                "`prove` needs the messages of one channel to have one type; give the others another tag",
            );
        }
        let has_changed = channel.messages.join(payload);
        has_changed || is_new
    }
}
