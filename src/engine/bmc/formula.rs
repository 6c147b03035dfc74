//! The BMC formula of one instance, for callers that make their own queries about it.

use super::allowed_effects;
use super::encode::{Encoding, EncodingConfig};
use super::engine::BmcEngine;
use super::events::EventGraph;
use super::matching_mode::MatchingMode;
use super::unroll::{UnrollConfig, unroll};
use crate::base::budget::{self, Deadline};
use crate::base::source::Span;
use crate::engine::symbolic::{Bounds, InputConstraints, SymbolicInitialState};
use crate::engine::{Engine, EngineConfig};
use crate::ir::Instance;
use crate::machine::Witness;
use crate::semantics::{AbortKind, BoundExceeded, GuardedAbort};
use crate::smt::term::{Cond, Model};

/// What a model of a formula shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FormulaGoal {
    Violation,
    BoundExceeded,
}

/// An instance that is unrolled without case splits. It holds terms of the current arena.
pub struct UnrolledInstance<'p> {
    pub instance: Instance<'p>,
    config: &'p EngineConfig,
    bounds: Bounds,
    initial_state: SymbolicInitialState,
    events: EventGraph,
}

/// Satisfiable exactly when some execution within the bounds meets the goal.
pub struct Formula<'u> {
    encoding: Encoding<'u>,
    goal: FormulaGoal,
    process_count: usize,
}

impl<'p> UnrolledInstance<'p> {
    fn new(instance: Instance<'p>, config: &'p EngineConfig, bounds: Bounds) -> Self {
        let program = &instance.harness.program;
        let initial_state =
            SymbolicInitialState::new(program, instance.process_count, &bounds, &mut InputConstraints::default());
        let unroll_config = UnrollConfig {
            harness: instance.harness,
            initial_state: &initial_state,
            bounds: &bounds,
            matching: MatchingMode::from_config(config),
            max_case_count: 1,
        };
        let Ok(unrolled) = unroll(unroll_config, &mut config.new_solver()) else {
            unreachable!("there is no case split when max_case_count is 1")
        };
        UnrolledInstance { instance, config, bounds, events: unrolled.events, initial_state }
    }

    /// Unrolls with the bounds at which the BMC engine stops. For most programs the initial bounds suffice, and the
    /// first unrolling shows that without the solver.
    pub fn with_final_bounds(instance: Instance<'p>, config: &'p EngineConfig) -> Self {
        let first = UnrolledInstance::new(instance, config, Bounds::new(instance.bound));
        if !first.may_need_larger_bounds() {
            return first;
        }
        let mut engine = BmcEngine::for_dump(instance, config);
        match engine.run(Deadline::current(), budget::UNLIMITED) {
            Ok(_) => UnrolledInstance::new(instance, config, engine.into_final_bounds()),
            Err(reason) => budget::abort(reason),
        }
    }

    fn may_need_larger_bounds(&self) -> bool {
        let needs_larger_bound = |abort: &GuardedAbort| match &abort.kind {
            AbortKind::BoundExceeded(exceeded) => self.bounds.can_increase(exceeded),
            AbortKind::Violation(_) | AbortKind::AssumptionFailed(_) | AbortKind::Blocked => false,
        };
        let step_aborts = self.events.steps.iter().flat_map(|step| &step.aborts);
        if step_aborts.chain(&self.initial_state.state.aborts).any(needs_larger_bound) {
            return true;
        }
        // The encoder evaluates properties and clauses with `@`, whose quantifiers have bounds too.
        let program = &self.instance.harness.program;
        let encoder_evaluates = program.properties().next().is_some()
            || program.functions.iter().any(|function| function.has_remote_clauses());
        encoder_evaluates
            && self.encode(FormulaGoal::Violation).exceeded_bounds().any(|exceeded| self.bounds.can_increase(exceeded))
    }

    pub fn encode(&self, goal: FormulaGoal) -> Formula<'_> {
        let config = EncodingConfig {
            harness: self.instance.harness,
            initial_state: &self.initial_state,
            bounds: &self.bounds,
            stop_at_violation: goal == FormulaGoal::BoundExceeded,
            max_monitor_cuts: self.config.max_monitor_cuts,
        };
        Formula { encoding: Encoding::new(config, &self.events), goal, process_count: self.instance.process_count }
    }
}

impl Formula<'_> {
    /// The axioms in groups, each with its title.
    pub fn axiom_sections(&self) -> impl Iterator<Item = (&'static str, &[Cond])> {
        self.encoding.axiom_sections()
    }

    pub fn goal_condition(&self) -> Cond {
        match self.goal {
            FormulaGoal::Violation => self.encoding.violation_condition(|_| true),
            FormulaGoal::BoundExceeded => {
                Cond::any(self.encoding.exceeded_bounds().iter().map(|guarded| guarded.condition))
            }
        }
    }

    /// The conjunction of the axioms and the goal.
    pub fn conjunction(&self) -> Cond {
        Cond::all(self.encoding.all_axioms()) & self.goal_condition()
    }

    /// The bounds that some execution may exceed.
    pub fn exceeded_bounds(&self) -> impl Iterator<Item = &BoundExceeded> {
        self.encoding.exceeded_bounds().iter().map(|guarded| &guarded.exceeded)
    }

    pub fn decode(&self, model: &mut Model) -> Witness {
        self.encoding.decode(model, self.process_count)
    }
}

/// An `assume` that fails, if in every execution some process stops at one within the initial bounds.
///
/// In a schedule-independent program, a process executes the same steps however far the others get. So if every
/// execution that is maximal within the bounds has a failed assumption, so has every fair execution of any length.
pub fn find_inevitable_failed_assumption(instance: Instance, config: &EngineConfig) -> Option<Span> {
    if !allowed_effects::SCHEDULE_INDEPENDENT.contains(instance.harness.effects) {
        return None;
    }
    let unrolled = UnrolledInstance::new(instance, config, Bounds::default());
    let encoding = unrolled.encode(FormulaGoal::Violation).encoding;
    let axioms = encoding.all_axioms();
    let mut solver = config.new_solver();
    if solver.solve(&axioms, !encoding.initial_state_in_bounds() | encoding.is_quiescent()).is_some() {
        return None;
    }
    encoding.find_failed_assumption(&mut solver, &axioms)
}
