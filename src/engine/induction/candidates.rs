//! Candidate invariants for each control location, from which Houdini's algorithm selects the inductive ones.
//! They supply what users cannot state, such as facts about locals, or should not have to.

use std::rc::Rc;

use itertools::Itertools;

use super::abstract_states::{AbstractStates, ProcessLocation};
use super::state::SymbolicState;
use super::transition_system::TransitionSystem;
use crate::base::budget;
use crate::base::index::ProcessId;
use crate::ir::{Effects, ExprKind, Harness, Pc, Program};
use crate::semantics::{Evaluator, Process, ProcessView, StepAborts, Value};
use crate::smt::term::{Cond, Term};

// The limits on the candidates of one location.
const MAX_PREDICATES: usize = 24;
const MAX_COMPARED_SCALARS: usize = 10;
const MAX_ARRAY_ELEMENTS: usize = 32;
const MAX_CONSTANTS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CandidateLevel {
    /// Unreachability, definedness and the program's own conditions, as far as they are inductive without the user's
    /// invariants. This is fast and often sufficient.
    WithoutInvariants,
    /// The same candidates, assuming the user's invariants.
    Predicates,
    /// Also comparisons of each scalar with the program's constants and with the other scalars.
    Relational,
}

/// A scalar variable, or an element of a one-dimensional array.
#[derive(Clone, Copy)]
struct Scalar {
    /// An index into the globals of the process, followed by its locals and by the shared variables.
    variable: usize,
    element: Option<usize>,
}

#[derive(Clone, Copy)]
enum Candidate {
    Unreachable,
    Defined(Scalar),
    /// The condition of the instruction at `pc` has the value `expected`.
    Predicate {
        pc: Pc,
        expected: bool,
    },
    /// `left <= right + offset`, where `None` is 0.
    LessEqual {
        left: Option<Scalar>,
        right: Option<Scalar>,
        offset: Term,
    },
}

/// The index of `Candidate::Unreachable` at every location.
const UNREACHABLE_INDEX: usize = 0;

#[derive(Clone, Copy)]
pub struct CandidateId {
    pub at: ProcessLocation,
    index: usize,
}

pub struct EvaluatedCandidate {
    pub id: CandidateId,
    pub holds: Cond,
}

#[derive(Clone, Default)]
pub struct CandidateInvariants {
    /// By process, location and `CandidateId::index`. A refuted candidate is `None`.
    candidates: Vec<Vec<Vec<Option<Candidate>>>>,
}

impl CandidateInvariants {
    pub fn generate(harness: &Harness, states: &AbstractStates, level: CandidateLevel) -> CandidateInvariants {
        let constants = collect_constants(harness, states.process_count());
        let generate_at = |at| -> Vec<Option<Candidate>> {
            generate_candidates(&harness.program, states, at, level, &constants).into_iter().map(Some).collect()
        };
        let pids = ProcessId::all(states.process_count());
        CandidateInvariants {
            candidates: pids.map(|pid| states.locations_of(pid).map(generate_at).collect()).collect(),
        }
    }

    pub fn may_reach(&self, at: ProcessLocation) -> bool {
        self.candidates[at.pid][at.location][UNREACHABLE_INDEX].is_none()
    }

    pub fn remove(&mut self, id: CandidateId) {
        self.candidates[id.at.pid][id.at.location][id.index] = None;
    }

    /// Evaluates in `state` the remaining candidates of the processes that satisfy `is_selected`.
    pub fn evaluate(
        &self,
        system: &mut TransitionSystem,
        state: &SymbolicState,
        is_selected: impl Fn(ProcessId) -> bool,
    ) -> Vec<EvaluatedCandidate> {
        let mut evaluated = Vec::new();
        for at in system.abstract_states.all_locations().filter(|at| is_selected(at.pid)) {
            let Some(guarded) = state.process_at(at) else { continue };
            for (index, candidate) in self.candidates[at.pid][at.location].iter().enumerate() {
                let Some(candidate) = candidate else { continue };
                let holds = guarded.condition.implies(candidate.evaluate(system, state, at.pid, &guarded.process));
                evaluated.push(EvaluatedCandidate { id: CandidateId { at, index }, holds });
            }
        }
        evaluated
    }
}

/// The first few integers of the program, each with its predecessor so that strict comparisons are covered.
fn collect_constants(harness: &Harness, process_count: usize) -> Vec<Term> {
    let program = &harness.program;
    let read_only = program.read_only.iter().map(|read_only| &read_only.variable);
    let variables = read_only.chain(&program.globals).chain(&program.shared);
    let initializers = variables.flat_map(|variable| &variable.initializer);
    let operands = harness.reachable_code().flat_map(|instruction| instruction.op.expressions());
    let mut constants = vec![Term::ZERO, Term::ONE, Term::from(process_count)];
    for expression in initializers.chain(operands) {
        expression.walk(&mut |subexpression| {
            if let ExprKind::Integer(value) = subexpression.kind {
                constants.push(value);
            }
        });
    }
    constants.into_iter().unique().take(MAX_CONSTANTS).flat_map(|value| [value - Term::ONE, value]).unique().collect()
}

fn generate_candidates(
    program: &Program,
    states: &AbstractStates,
    at: ProcessLocation,
    level: CandidateLevel,
    constants: &[Term],
) -> Vec<Candidate> {
    let location = states.location_state(at);
    let mut candidates = vec![Candidate::Unreachable];
    let mut nonconstant_scalars = Vec::new();
    let variables = states.globals[at.pid].iter().chain(&location.locals).chain(&states.shared);
    for (variable, value) in variables.map(|variable| &variable.value).enumerate() {
        let Some(range) = value.elements else { continue };
        let elements = match value.lengths[..] {
            [] => vec![None],
            [length] => (0..length.high.unwrap_or(0) as usize).take(MAX_ARRAY_ELEMENTS).map(Some).collect(),
            _ => continue,
        };
        for element in elements {
            let scalar = Scalar { variable, element };
            if value.may_have_undefined_elements {
                candidates.push(Candidate::Defined(scalar));
            }
            if range.size() != Some(1) {
                nonconstant_scalars.push(scalar);
            }
        }
    }
    add_predicates(program, &location.call_stack, &mut candidates);
    if level == CandidateLevel::Relational {
        // Scalar variables take priority over array elements.
        nonconstant_scalars.sort_by_key(|scalar| scalar.element.is_some());
        nonconstant_scalars.truncate(MAX_COMPARED_SCALARS);
        add_comparisons(&nonconstant_scalars, constants, &mut candidates);
    }
    candidates
}

/// Adds the deterministic conditions of the current function that are nearest to the program counter.
fn add_predicates(program: &Program, call_stack: &Process, candidates: &mut Vec<Candidate>) {
    // The first frame only calls the entry function, and does not have that function's locals.
    if call_stack.frames.len() == 1 {
        return;
    }
    let has_deterministic_condition = |&pc: &Pc| {
        program.code[pc].op.condition().is_some_and(|condition| !condition.effects(program).contains(Effects::CHOOSE))
    };
    let code = program.functions[call_stack.frame().function].code.clone();
    let nearest_first = code.filter(has_deterministic_condition).sorted_by_key(|pc| pc.abs_diff(call_stack.pc()));
    for pc in nearest_first.take(MAX_PREDICATES) {
        candidates.extend([true, false].map(|expected| Candidate::Predicate { pc, expected }));
    }
}

fn add_comparisons(scalars: &[Scalar], constants: &[Term], candidates: &mut Vec<Candidate>) {
    for (&scalar, &constant) in itertools::iproduct!(scalars, constants) {
        candidates.push(Candidate::LessEqual { left: Some(scalar), right: None, offset: constant });
        candidates.push(Candidate::LessEqual { left: None, right: Some(scalar), offset: -constant });
    }
    for [&first, &second] in scalars.iter().array_combinations() {
        for ((left, right), offset) in itertools::iproduct!([(first, second), (second, first)], [-1_i64, 0, 1]) {
            candidates.push(Candidate::LessEqual { left: Some(left), right: Some(right), offset: offset.into() });
        }
    }
}

struct ScalarValue {
    is_in_bounds: Cond,
    is_defined: Cond,
    value: Term,
}

impl Scalar {
    fn read(self, process: &Process, shared: &[Value]) -> ScalarValue {
        let variable = process.values().chain(shared).nth(self.variable).expect("the location has this variable");
        let (is_in_bounds, term) = match self.element {
            Some(index) => {
                (variable.is_in_bounds(index), variable.items().get(index).map_or(Term::UNDEFINED, Value::term))
            }
            None => (Cond::TRUE, variable.term()),
        };
        let (is_defined, value) = term.split_definedness();
        ScalarValue { is_in_bounds, is_defined, value }
    }
}

impl Candidate {
    /// A candidate holds vacuously if it reads an element that is out of bounds, compares an undefined value, or has
    /// a condition whose evaluation aborts.
    fn evaluate(self, system: &mut TransitionSystem, state: &SymbolicState, pid: ProcessId, process: &Process) -> Cond {
        budget::consume_fuel(2);
        let read = |scalar: Scalar| scalar.read(process, &state.shared);
        match self {
            Candidate::Unreachable => Cond::FALSE,
            Candidate::Defined(scalar) => read(scalar).is_in_bounds.implies(read(scalar).is_defined),
            Candidate::LessEqual { left, right, offset } => {
                let read_operand = |operand: Option<Scalar>| match operand.map(read) {
                    Some(scalar) => (scalar.is_in_bounds & scalar.is_defined, scalar.value),
                    None => (Cond::TRUE, Term::ZERO),
                };
                let (has_left, left) = read_operand(left);
                let (has_right, right) = read_operand(right);
                (has_left & has_right).implies(left.less_equal(right + offset))
            }
            Candidate::Predicate { pc, expected } => {
                let initial = Rc::clone(&system.initial);
                let context = system.evaluation_context(&initial.state.read_only);
                let instruction = &context.program.code[pc];
                let condition = instruction.op.condition().expect("a predicate is taken from a condition");
                let view = ProcessView::new(pid, &process.globals, &process.frame().locals);
                let mut environment = system.create_environment(state);
                let mut aborts = StepAborts::default();
                let holds = Evaluator::new(context, view, &mut environment, &mut aborts, instruction.span)
                    .evaluate_condition(condition);
                aborts.any_condition() | if expected { holds } else { !holds }
            }
        }
    }
}
