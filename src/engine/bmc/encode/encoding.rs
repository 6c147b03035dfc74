//! Runs the encoder passes, and builds queries from their results.

use std::collections::BTreeSet;

use super::clocks::{StepOrder, encode_clocks};
use super::collective_clauses::{StubSnapshots, create_postcondition_flags};
use super::collectives::{encode_collectives, encode_undone_sends};
use super::constraints::{AxiomSection, Constraints, EncodedCoveragePoint, GuardedBoundExceeded};
use super::context::{EncodingConfig, EncodingContext};
use super::control_flow::encode_control_flow;
use super::decode::decode_witness;
use super::literals::ExecutionLiterals;
use super::messages::encode_messages;
use super::preemption::find_preemption_points;
use super::properties::{FinalState, encode_properties};
use super::segments::SegmentIndex;
use super::shared_memory::encode_shared_memory;
use super::specs::{EmissionOrder, classify_emission_order, encode_specs};
use super::waits::encode_waits;
use crate::base::source::Span;
use crate::base::verdict::Kind as ViolationKind;
use crate::engine::bmc::events::{EventGraph, GuardedEvent, StepId};
use crate::engine::symbolic::SymbolicInitialState;
use crate::machine::Witness;
use crate::smt::solver::Solver;
use crate::smt::term::{Cond, Model};

pub struct Encoding<'a> {
    context: EncodingContext<'a>,
    constraints: Constraints,
    initial_state_in_bounds: Cond,
    steps: EncodedSteps<'a>,
}

/// The results of the passes that queries and decoding need.
struct EncodedSteps<'a> {
    literals: ExecutionLiterals<'a>,
    order: StepOrder,
    stub_snapshots: StubSnapshots,
    goals: Vec<Cond>,
}

impl<'a> Encoding<'a> {
    pub fn new(config: EncodingConfig<'a>, events: &'a EventGraph) -> Self {
        let context = EncodingContext::new(config, events);
        let mut constraints = Constraints::default();
        constraints.add_axioms(AxiomSection::InputAssumptions, [config.initial_state.input_assumptions]);
        constraints.add_axioms(AxiomSection::ChoiceRanges, events.choice_constraints.iter().copied());
        let initial_state_in_bounds = encode_initialization(config.initial_state, &mut constraints);
        let steps = if events.process_count() > 0 {
            encode_steps(&context, initial_state_in_bounds, &mut constraints)
        } else {
            EncodedSteps {
                literals: ExecutionLiterals::without_processes(events),
                order: StepOrder::default(),
                stub_snapshots: StubSnapshots::default(),
                goals: vec![Cond::FALSE; config.harness.program.goals.len()],
            }
        };
        Encoding { context, constraints, initial_state_in_bounds, steps }
    }

    /// The axioms in groups, each with its title.
    pub fn axiom_sections(&self) -> impl Iterator<Item = (&'static str, &[Cond])> {
        self.constraints.axioms.iter().map(|(section, axioms)| (section.title(), &axioms[..]))
    }

    pub fn all_axioms(&self) -> Vec<Cond> {
        self.constraints.axioms.values().flatten().copied().collect()
    }

    /// The axioms without the matching and the order that it implies, if there are counting axioms to replace them.
    /// A query that is unsatisfiable under this subset is unsatisfiable under all, and a solver proves that far sooner.
    pub fn counting_axioms(&self) -> Option<Vec<Cond>> {
        if !self.constraints.axioms.contains_key(&AxiomSection::Counting) {
            return None;
        }
        let mut subset = Vec::new();
        for (section, axioms) in &self.constraints.axioms {
            if !matches!(section, AxiomSection::Matching | AxiomSection::DependencyOrder) {
                subset.extend(axioms);
            }
        }
        Some(subset)
    }

    /// The condition that the prefix has a violation whose kind satisfies `predicate`.
    pub fn violation_condition(&self, predicate: impl Fn(ViolationKind) -> bool) -> Cond {
        let violations = self.constraints.violations.iter().filter(|violation| predicate(violation.kind));
        self.initial_state_in_bounds & Cond::any(violations.map(|violation| violation.condition))
    }

    /// The condition that the initialization exceeds no bound.
    pub fn initial_state_in_bounds(&self) -> Cond {
        self.initial_state_in_bounds
    }

    pub fn all_terminate(&self) -> Cond {
        self.steps.literals.all_terminate
    }

    /// The condition that no process can execute another step, and that none has stopped at an assumption.
    pub fn is_quiescent(&self) -> Cond {
        self.constraints.is_quiescent()
    }

    /// For each goal, the condition that it holds at the end of the prefix.
    pub fn goals(&self) -> &[Cond] {
        &self.steps.goals
    }

    pub fn exceeded_bounds(&self) -> &[GuardedBoundExceeded] {
        &self.constraints.exceeded_bounds
    }

    pub fn coverage_points(&self) -> &[EncodedCoveragePoint] {
        &self.constraints.coverage_points
    }

    pub fn may_fail_assumption(&self) -> bool {
        !self.constraints.failed_assumptions.is_empty()
    }

    /// An assumption at which a process stops in some execution.
    pub fn find_failed_assumption(&self, solver: &mut Solver, axioms: &[Cond]) -> Option<Span> {
        let mut model = solver.solve(axioms, self.constraints.any_assumption_fails())?;
        let failed = self.constraints.failed_assumptions.iter().find(|assumption| model.holds(assumption.condition))?;
        Some(failed.span)
    }

    /// The conditions that a loop exceeds its bound with a hint of divergence, the stronger hint first.
    pub fn divergence_hints(&self) -> [Cond; 2] {
        let events = self.context.events;
        let halts_with_hint = |hint: &GuardedEvent<()>| {
            self.steps.literals.steps[hint.step].enabled & events.steps[hint.step].halt_condition & hint.condition
        };
        [&events.repeated_states, &events.stalled_loop_conditions]
            .map(|hints| self.initial_state_in_bounds & Cond::any(hints.iter().map(halts_with_hint)))
    }

    pub fn decode(&self, model: &mut Model, process_count: usize) -> Witness {
        let EncodedSteps { literals, order, stub_snapshots, .. } = &self.steps;
        decode_witness(&self.context, literals, order, stub_snapshots, model, process_count)
    }
}

/// Returns the condition that the initialization exceeds no bound. Violations count only under that condition, since
/// otherwise one may be caused by the arbitrary elements beyond the bound of an array.
fn encode_initialization(initial_state: &SymbolicInitialState, constraints: &mut Constraints) -> Cond {
    for point in &initial_state.coverage_points {
        let condition = point.condition;
        constraints.coverage_points.push(EncodedCoveragePoint {
            span: point.span,
            is_reached: condition,
            path_condition: condition,
        });
    }
    let (violations, stops): (Vec<_>, Vec<_>) =
        initial_state.state.aborts.iter().partition(|abort| abort.is_violation());
    let is_in_bounds = !Cond::any(stops.iter().map(|abort| abort.condition));
    for abort in stops.into_iter().chain(violations) {
        constraints.add_abort(Cond::TRUE, abort);
    }
    is_in_bounds
}

fn encode_steps<'a>(
    context: &EncodingContext<'a>,
    initial_state_in_bounds: Cond,
    constraints: &mut Constraints,
) -> EncodedSteps<'a> {
    let segments = SegmentIndex::new(context.events);
    let emission_order = classify_emission_order(context);
    let preemption_points = find_preemption_points(context, &segments, emission_order);
    let postcondition_flags = create_postcondition_flags(context);

    let mut edges = Vec::new();
    let literals = encode_control_flow(context, &preemption_points, &postcondition_flags, &mut edges, constraints);
    let matching = encode_messages(context, &literals, &mut edges, constraints);
    let released_waits_complete = encode_waits(&literals, &matching, &segments, &mut edges, constraints);
    encode_undone_sends(context, &literals, &segments, &mut edges, constraints);
    let order = encode_clocks(context, edges, &find_totally_ordered_steps(context.events, emission_order), constraints);

    let shared_values = encode_shared_memory(context, &literals, &order, constraints);
    let stub_snapshots = encode_collectives(context, &literals, &matching, &segments, constraints);
    encode_specs(context, &literals, &order, emission_order, constraints);
    let final_state = FinalState { shared_values, released_waits_complete, initial_state_in_bounds };
    let goals = encode_properties(context, &literals, &matching, final_state, constraints);

    // This comes last, because quiescence has conjuncts from several passes.
    let is_deadlock = constraints.is_quiescent() & !literals.any_stops_at_bound() & !literals.all_terminate;
    constraints.add_violation(ViolationKind::Deadlock, is_deadlock);
    EncodedSteps { literals, order, stub_snapshots, goals }
}

/// The steps whose order is observable even if no dependency relates them.
fn find_totally_ordered_steps(events: &EventGraph, emission_order: EmissionOrder) -> BTreeSet<StepId> {
    let mut steps: BTreeSet<StepId> = events.accesses.iter().map(|access| access.step).collect();
    if emission_order == EmissionOrder::ByClocks {
        steps.extend(events.emissions.iter().map(|emission| emission.step));
    }
    steps
}
