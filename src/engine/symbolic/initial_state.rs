//! The initial state, with symbolic variables for the inputs.
//!
//! Simple assumptions (`0 <= root < NPROCS`, `root == root@0`) are propagated into the variables, as ranges and
//! aliases. Every admissible input satisfies them, so no execution is lost, and more terms simplify.

use super::bounds::Bounds;
use super::inputs::{InputConstraints, InputVariable};
use super::variable_factory::{CoveragePoint, VariableFactory};
use crate::base::source::Span;
use crate::ir::Program;
use crate::semantics::{InitialState, Value};
use crate::smt::term::{Cond, Model, SimpleConstraint, Variable, with_new_arena};

/// One round of propagation can simplify further assumptions, so it is repeated up to this many times.
const MAX_PROPAGATION_ROUNDS: usize = 6;

pub struct SymbolicInitialState {
    pub state: InitialState,
    /// The name and the symbolic value of each input.
    pub inputs: Vec<(String, Value)>,
    /// The variables in `inputs`, sorted by `variable`.
    pub variables: Vec<InputVariable>,
    /// The condition that the inputs are admissible.
    pub input_assumptions: Cond,
    pub coverage_points: Vec<CoveragePoint>,
}

impl SymbolicInitialState {
    /// Also adds to `constraints` the ranges and aliases that follow from the assumptions.
    pub fn new(program: &Program, process_count: usize, bounds: &Bounds, constraints: &mut InputConstraints) -> Self {
        let has_assumptions = !program.assumptions.is_empty() || program.entry_function().contract.is_some();
        if has_assumptions {
            for _ in 0..MAX_PROPAGATION_ROUNDS {
                let has_changed = with_new_arena(|| {
                    Self::build(program, process_count, bounds, constraints).propagate_assumptions(constraints)
                });
                if !has_changed {
                    break;
                }
            }
        }
        Self::build(program, process_count, bounds, constraints)
    }

    fn build(program: &Program, process_count: usize, bounds: &Bounds, constraints: &InputConstraints) -> Self {
        let mut factory = VariableFactory::new(bounds, constraints);
        let state = InitialState::new(program, process_count, &mut factory, false);
        let input_assumptions = state.input_assumptions() & Cond::all(factory.constraints);
        debug_assert!(factory.variables.is_sorted_by_key(|input| input.variable));
        SymbolicInitialState {
            state,
            inputs: factory.values,
            variables: factory.variables,
            input_assumptions,
            coverage_points: factory.reached,
        }
    }

    /// Adds the simple conjuncts of `input_assumptions` to `constraints`. Returns whether any was new.
    fn propagate_assumptions(&self, constraints: &mut InputConstraints) -> bool {
        let mut has_changed = false;
        for constraint in self.input_assumptions.conjuncts().into_iter().filter_map(Cond::as_simple_constraint) {
            has_changed |= match constraint {
                SimpleConstraint::InRange(variable, range) => constraints.narrow(self.find_input(variable), range),
                SimpleConstraint::Equal(newer, older) => {
                    constraints.add_alias(&self.find_input(newer).id, &self.find_input(older).id)
                }
            };
        }
        has_changed
    }

    fn find_input(&self, variable: Variable) -> &InputVariable {
        &self.variables[self.variables.partition_point(|input| input.variable < variable)]
    }

    /// The name of each input, and its value in `model`.
    pub fn evaluate_inputs(&self, model: &mut Model) -> Vec<(String, Value)> {
        self.inputs.iter().map(|(name, value)| (name.clone(), value.evaluate(model))).collect()
    }

    /// The assumption to report when no input is admissible: the first that simplifies to false, or else the last
    /// that does not simplify to true.
    pub fn failed_assumption(&self) -> Option<Span> {
        let assumptions = &self.state.assumptions;
        let first_false = assumptions.iter().find(|assumption| assumption.condition.is_false());
        let last_nontrivial = assumptions.iter().rfind(|assumption| !assumption.condition.is_true());
        first_false.or(last_nontrivial).map(|assumption| assumption.span)
    }
}
