//! The test oracle: explores every input, interleaving and choice, without reductions.
//!
//! It has its own choice enumeration and visited set, so that a bug in the explicit engine's cannot hide itself.

use std::collections::BTreeSet;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use crate::base::index::ProcessId;
use crate::base::verdict::{Kind as ViolationKind, Verdict};
use crate::engine::explicit::cycles::{ProcessStep, StateGraph};
use crate::ir::Harness;
use crate::machine::{Choice, ChoiceOracle, Machine, State, StepError, StopReason};
use crate::semantics::communication::process_term;
use crate::semantics::{AbortKind, EvaluationEnvironment, InitialState, NondetRequest, StepAborts, Value};
use crate::smt::term::{Interval, Term};

/// Supplies the missing ends of a range. Generated programs assume that their unbounded values lie within it.
const DEFAULT_RANGE: Interval = Interval::new(0, 1);
/// The maximum length of an input array that is declared without one.
const MAX_ARRAY_LENGTH: usize = 2;

struct ChoicePoint {
    value_index: usize,
    value_count: usize,
}

/// One sequence of nondeterministic choices, which is extended on demand.
#[derive(Default)]
struct ChoiceSequence {
    choice_points: Vec<ChoicePoint>,
    /// The index in `choice_points` of the next choice.
    position: usize,
}

impl ChoiceSequence {
    /// Calls `body` once for each sequence of choices that it can make.
    fn for_each(mut body: impl FnMut(&mut ChoiceSequence)) {
        let mut sequence = ChoiceSequence::default();
        loop {
            body(&mut sequence);
            while sequence.choice_points.pop_if(|point| point.value_index + 1 == point.value_count).is_some() {}
            let Some(last) = sequence.choice_points.last_mut() else { return };
            last.value_index += 1;
            sequence.position = 0;
        }
    }

    fn choose_index(&mut self, value_count: usize) -> usize {
        if self.position == self.choice_points.len() {
            self.choice_points.push(ChoicePoint { value_index: 0, value_count });
        }
        let value_index = self.choice_points[self.position].value_index;
        self.position += 1;
        value_index
    }

    fn choose_integer(&mut self, range: Interval) -> Term {
        let low = range.low.or(DEFAULT_RANGE.low).unwrap();
        let high = range.high.or(DEFAULT_RANGE.high).unwrap();
        let value_count = (high - low + 1).max(1) as usize;
        Term::from(low) + self.choose_index(value_count).into()
    }
}

impl ChoiceOracle for ChoiceSequence {
    fn choose(&mut self, _: ProcessId, choice: Choice) -> Option<Value> {
        let value = match choice {
            Choice::Integer(Some((low, high))) => self.choose_integer(low.range().hull(high.range())),
            Choice::Integer(None) => self.choose_integer(Interval::ANY),
            Choice::Sender(senders) => process_term(senders[self.choose_index(senders.len())]),
            Choice::StubValue => return None,
        };
        Some(Value::Scalar(value))
    }
}

impl EvaluationEnvironment for ChoiceSequence {
    fn fresh_value(&mut self, request: &NondetRequest, _: &mut StepAborts) -> Value {
        let mut shape: Vec<Term> = Vec::new();
        for length in request.shape.iter() {
            shape.push(length.unwrap_or_else(|| self.choose_index(MAX_ARRAY_LENGTH + 1).into()));
        }
        let extents: Vec<usize> = shape.iter().map(|length| length.as_usize().unwrap_or(0)).collect();
        Value::build(&shape, &extents, &mut |_| self.choose_integer(request.range))
    }
}

#[derive(Debug)]
pub struct ReferenceResult {
    pub verdict: Verdict,
    /// Every kind of violation that some execution has.
    pub violation_kinds: BTreeSet<ViolationKind>,
    pub has_infinite_execution: bool,
    /// Whether some execution starts an iteration of a `forever` loop.
    pub has_progress_step: bool,
}

/// `source` and `target` are indices into `ReferenceExplorer::states`.
struct Edge {
    source: usize,
    target: usize,
    step: ProcessStep,
}

struct ReferenceExplorer<'p> {
    harness: &'p Harness,
    process_count: usize,
    bound: Option<usize>,
    /// In the order of discovery.
    states: IndexSet<State, FxBuildHasher>,
    /// One entry for each expanded state.
    enabled_processes: Vec<Vec<ProcessId>>,
    edges: Vec<Edge>,
    violation_kinds: BTreeSet<ViolationKind>,
    reached_goals: Vec<bool>,
    inputs_satisfiable: bool,
}

/// `None` if there are more than `max_state_count` states.
pub fn explore_program(
    harness: &Harness,
    process_count: usize,
    bound: Option<usize>,
    max_state_count: usize,
) -> Option<ReferenceResult> {
    let mut explorer = ReferenceExplorer {
        harness,
        process_count,
        bound,
        states: IndexSet::default(),
        enabled_processes: Vec::new(),
        edges: Vec::new(),
        violation_kinds: BTreeSet::new(),
        reached_goals: vec![false; harness.program.goals.len()],
        inputs_satisfiable: false,
    };
    ChoiceSequence::for_each(|choices| explorer.add_initial_state(choices));
    let mut state_index = 0;
    while state_index < explorer.states.len() {
        if explorer.states.len() > max_state_count {
            return None;
        }
        explorer.expand_state(state_index);
        state_index += 1;
    }
    Some(explorer.into_result())
}

impl ReferenceExplorer<'_> {
    fn add_initial_state(&mut self, choices: &mut ChoiceSequence) {
        let initial_state = InitialState::new(&self.harness.program, self.process_count, choices, false);
        if !initial_state.input_assumptions().is_true() {
            return;
        }
        self.inputs_satisfiable = true;
        if let Some(AbortKind::Violation(violation)) = initial_state.aborts.first().map(|abort| &abort.kind) {
            self.violation_kinds.insert(violation.kind);
        } else {
            self.states.insert(State::new(self.harness, initial_state));
        }
    }

    /// Records the goals and violations of the machine's state. Returns whether it is free of violations.
    fn check_state(&mut self, machine: &mut Machine) -> bool {
        let mut is_violation_free = true;
        match machine.check_invariants() {
            Ok(goal_values) => {
                for (is_reached, holds) in self.reached_goals.iter_mut().zip(goal_values) {
                    *is_reached |= holds;
                }
            }
            Err(violation) => {
                self.violation_kinds.insert(violation.kind);
                is_violation_free = false;
            }
        }
        if let Err(violation) = machine.check_state() {
            self.violation_kinds.insert(violation.kind);
            is_violation_free = false;
        }
        is_violation_free
    }

    fn expand_state(&mut self, source: usize) {
        let state = self.states[source].clone();
        let mut machine = Machine::new(self.harness, self.bound, state.clone());
        let mut enabled = Vec::new();
        if self.check_state(&mut machine) {
            enabled.extend(ProcessId::all(self.process_count).filter(|&pid| machine.block_reason(pid).is_none()));
        }
        for &pid in &enabled {
            ChoiceSequence::for_each(|choices| {
                machine.state = state.clone();
                match machine.step(pid, choices) {
                    Ok(executed) => {
                        machine.state.processes[pid].clear_dead_locals(&self.harness.live_variables);
                        let (target, _) = self.states.insert_full(machine.state.clone());
                        let step = ProcessStep { pid, is_progress: executed.is_progress };
                        self.edges.push(Edge { source, target, step });
                    }
                    Err(StepError::Violation(violation)) => {
                        self.violation_kinds.insert(violation.kind);
                    }
                    Err(StepError::InvalidChoice) => panic!("the reference explorer does not support contract stubs"),
                }
            });
        }
        self.enabled_processes.push(enabled);
    }

    fn build_graph(&self) -> StateGraph {
        let mut graph = StateGraph::new(self.process_count, self.states.len());
        for (state_index, state) in self.states.iter().enumerate() {
            let has_stopped_process = state.stopped.iter().any(Option::is_some);
            graph.set_state(state_index, &self.enabled_processes[state_index], has_stopped_process);
        }
        for edge in &self.edges {
            graph.add_edge(edge.source, edge.target, 0, [edge.step]);
        }
        graph
    }

    fn into_result(mut self) -> ReferenceResult {
        let mut stop_reasons = self.states.iter().flat_map(|state| state.stopped.iter().flatten());
        let exceeds_bound = stop_reasons.any(|reason| matches!(reason, StopReason::BoundExceeded(_)));
        let is_final = |state: &State| state.processes.iter().all(|process| process.is_finished(&self.harness.program));
        let has_final_state = self.states.iter().any(is_final);

        let graph = self.build_graph().restrict_to_cycles();
        if graph.find_non_progress_cycle().is_some() {
            self.violation_kinds.insert(ViolationKind::Nontermination);
        }
        let has_unreached_goal = self.reached_goals.contains(&false);
        if has_unreached_goal && self.inputs_satisfiable && self.violation_kinds.is_empty() && !exceeds_bound {
            self.violation_kinds.insert(ViolationKind::Unreachable);
        }
        let verdict = if !self.violation_kinds.is_empty() {
            Verdict::Violation
        } else if exceeds_bound {
            Verdict::Bounded
        } else if has_final_state || graph.has_cycle_without_stops() {
            Verdict::Verified
        } else {
            Verdict::Vacuous
        };
        ReferenceResult {
            verdict,
            violation_kinds: self.violation_kinds,
            has_infinite_execution: graph.has_cycle(),
            has_progress_step: self.edges.iter().any(|edge| edge.step.is_progress),
        }
    }
}
