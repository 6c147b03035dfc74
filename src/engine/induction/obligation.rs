//! One proof obligation: a sequence of steps through states that satisfy the invariants must have no run-time error
//! in its last step, and must end in a state that satisfies them too.

use std::rc::Rc;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::abstract_states::{AbstractStates, LocationId, ProcessLocation};
use super::candidates::{CandidateId, CandidateInvariants, EvaluatedCandidate};
use super::instantiation::InstantiationConfig;
use super::state::SymbolicState;
use super::transition_system::TransitionSystem;
use crate::base::index::ProcessId;
use crate::base::source::Span;
use crate::base::verdict::Kind as ViolationKind;
use crate::ir::Harness;
use crate::semantics::communication::process_term;
use crate::semantics::{
    AbortKind, EvaluationContext, EvaluationEnvironment, Evaluator, GuardedAbort, ProcessView, StepAborts,
};
use crate::smt::solver::Solver;
use crate::smt::term::{Cond, Interval, Term};

/// Houdini's worklist is processed in the derived order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ObligationKind {
    /// Any `step_count` steps from the initial state.
    BaseCase { step_count: usize },
    /// The step from one location, in an arbitrary state.
    InductiveStep(ProcessLocation),
    /// Any `step_count` steps from an arbitrary state.
    KInductiveStep { step_count: usize },
}

impl ObligationKind {
    pub const INITIATION: ObligationKind = ObligationKind::BaseCase { step_count: 0 };
}

/// How an obligation uses the user's invariants.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum InvariantMode {
    Ignored,
    /// Assumed in every state but the last.
    Assumed,
    /// Also checked in the last state.
    Checked,
}

#[derive(Clone, Copy)]
pub enum FailureKind {
    /// The invariant with this index is false.
    Invariant(usize),
    Violation(ViolationKind, Span),
    /// An array or a range may exceed its size bound.
    BoundExceeded(Span),
}

#[derive(Clone, Copy)]
pub struct GuardedFailure {
    pub kind: FailureKind,
    pub condition: Cond,
}

/// The failures among `aborts`, which can occur only if `guard` holds.
fn to_failures(guard: Cond, aborts: Vec<GuardedAbort>) -> impl Iterator<Item = GuardedFailure> {
    aborts.into_iter().filter_map(move |abort| {
        let kind = match abort.kind {
            AbortKind::Violation(violation) => FailureKind::Violation(violation.kind, violation.span),
            AbortKind::BoundExceeded(exceeded) => FailureKind::BoundExceeded(exceeded.site.span),
            AbortKind::AssumptionFailed(_) | AbortKind::Blocked => return None,
        };
        Some(GuardedFailure { kind, condition: guard & abort.condition })
    })
}

/// What obligations are built from.
pub struct ProofContext<'p> {
    pub harness: &'p Harness,
    pub abstract_states: AbstractStates,
    pub candidates: CandidateInvariants,
}

/// The invariants and candidates, evaluated in the states of an obligation.
struct EvaluatedStates {
    hypotheses: Vec<Cond>,
    final_candidates: Vec<EvaluatedCandidate>,
    final_failures: Vec<GuardedFailure>,
}

pub struct Obligation<'p> {
    pub system: TransitionSystem<'p>,
    /// The first state, and the state after each step.
    pub states: Vec<SymbolicState>,
    pub axioms: Vec<Cond>,
    /// The failures in the last step, followed by those in the last state.
    pub failures: Vec<GuardedFailure>,
    /// How many of `failures` are in the last step.
    pub step_failure_count: usize,
    /// Each holds unless the last step leads to a state in which its candidate is false.
    final_candidates: Vec<EvaluatedCandidate>,
}

impl<'p> Obligation<'p> {
    pub fn new(
        context: &'p ProofContext,
        kind: ObligationKind,
        mode: InvariantMode,
        config: InstantiationConfig,
    ) -> Self {
        let system = TransitionSystem::new(context.harness, &context.abstract_states, config.prefix_length);
        let mut obligation = Obligation {
            states: vec![create_first_state(&system, kind)],
            axioms: vec![system.initial.input_assumptions],
            failures: to_failures(Cond::TRUE, system.initial.state.aborts.clone()).collect(),
            step_failure_count: 0,
            final_candidates: Vec::new(),
            system,
        };
        let reaches_last_state = obligation.add_steps(kind);
        let evaluated = obligation.instantiate_and_evaluate(&context.candidates, kind, mode, config.matching_rounds);
        obligation.axioms.extend(evaluated.hypotheses);
        for EvaluatedCandidate { id, holds } in evaluated.final_candidates {
            obligation.final_candidates.push(EvaluatedCandidate { id, holds: reaches_last_state.implies(holds) });
        }
        obligation.step_failure_count = obligation.failures.len();
        for failure in evaluated.final_failures {
            obligation.failures.push(GuardedFailure { condition: reaches_last_state & failure.condition, ..failure });
        }
        obligation.axioms.extend(&obligation.system.instantiator.axioms);
        obligation
    }

    /// Adds the steps of `kind`, and assumes that all but the last complete. Returns the condition that it does too.
    fn add_steps(&mut self, kind: ObligationKind) -> Cond {
        let (step_count, only_source) = match kind {
            ObligationKind::InductiveStep(source) => (1, Some(source)),
            ObligationKind::BaseCase { step_count } | ObligationKind::KInductiveStep { step_count } => {
                (step_count, None)
            }
        };
        let mut completes = !self.failure_condition();
        for _ in 0..step_count {
            self.axioms.extend([completes, !self.failure_condition()]);
            completes = self.add_step(only_source);
        }
        completes
    }

    /// Adds the step from `only_source`, or else a step of any process. Returns the condition that it completes.
    fn add_step(&mut self, only_source: Option<ProcessLocation>) -> Cond {
        let before = self.states.last().expect("there is a first state");
        let any_process = Interval::new(0, before.processes.len() as i64 - 1);
        let scheduled_pid = only_source.is_none().then(|| Term::fresh("mover", any_process));
        let mut after = before.clone();
        let mut completions = Vec::new();
        self.failures.clear();
        let sources = self.system.abstract_states.all_locations();
        for source in sources.filter(|&source| only_source.is_none_or(|only| only == source)) {
            let Some(guarded) = before.process_at(source) else { continue };
            let transition = self.system.compute_transition(before, source.pid, guarded.process);
            let is_scheduled = scheduled_pid.map_or(Cond::TRUE, |pid| pid.equals(process_term(source.pid)));
            let is_taken = guarded.condition & is_scheduled;
            self.system.apply(&mut after, is_taken, source, &transition);
            let is_executed = is_taken & transition.is_enabled & transition.send_constraint;
            completions.push(is_executed & !Cond::any(transition.aborts.iter().map(|abort| abort.condition)));
            self.failures.extend(to_failures(is_taken & transition.is_enabled, transition.aborts));
        }
        self.states.push(after);
        Cond::any(completions)
    }

    /// Evaluates the states several times. The passes before the last only collect terms for instantiation.
    fn instantiate_and_evaluate(
        &mut self,
        candidates: &CandidateInvariants,
        kind: ObligationKind,
        mode: InvariantMode,
        matching_rounds: usize,
    ) -> EvaluatedStates {
        self.evaluate_states(candidates, kind, mode);
        self.system.instantiator.begin_instantiation();
        for round in 0..matching_rounds {
            if round > 0 {
                self.evaluate_states(candidates, kind, mode);
            }
            self.system.instantiator.begin_matching_round();
        }
        self.evaluate_states(candidates, kind, mode)
    }

    fn evaluate_states(
        &mut self,
        candidates: &CandidateInvariants,
        kind: ObligationKind,
        mode: InvariantMode,
    ) -> EvaluatedStates {
        let system = &mut self.system;
        let (last, earlier) = self.states.split_last().expect("there is a first state");
        let mut hypotheses = Vec::new();
        if mode != InvariantMode::Ignored {
            for state in earlier {
                hypotheses.extend(encode_invariants(system, state).into_iter().map(|failure| !failure.condition));
            }
        }
        // The candidates are inductive, so they follow in the later states. Assuming them there would be unsound,
        // because a state whose counters are known more exactly may be assigned to a different location.
        if let Some(first) = earlier.first() {
            hypotheses
                .extend(candidates.evaluate(system, first, |_| true).into_iter().map(|candidate| candidate.holds));
        }
        // A step can falsify a candidate of another process only by changing a shared variable.
        let is_affected = |pid: ProcessId| match kind {
            ObligationKind::InductiveStep(source) => source.pid == pid || earlier[0].shared != last.shared,
            ObligationKind::BaseCase { .. } | ObligationKind::KInductiveStep { .. } => true,
        };
        let final_candidates = candidates.evaluate(system, last, is_affected);
        let mut final_failures =
            if mode == InvariantMode::Checked { encode_invariants(system, last) } else { Vec::new() };
        final_failures.retain(|failure| !hypotheses.contains(&!failure.condition));
        EvaluatedStates { hypotheses, final_candidates, final_failures }
    }

    /// The obligation holds if this is unsatisfiable together with `axioms`.
    pub fn failure_condition(&self) -> Cond {
        Cond::any(self.failures.iter().map(|failure| failure.condition))
    }

    /// The condition that the last step preserves every candidate.
    pub fn preserves_candidates(&self) -> Cond {
        Cond::all(self.final_candidates.iter().map(|candidate| candidate.holds))
    }

    pub fn is_valid(&self, solver: &mut Solver) -> bool {
        solver.solve(&self.axioms, self.failure_condition()).is_none()
    }

    /// The candidates that can be false in the last state.
    pub fn find_refuted_candidates(&self, solver: &mut Solver) -> Vec<CandidateId> {
        let axioms: FxHashSet<Cond> = self.axioms.iter().copied().collect();
        let mut remaining =
            self.final_candidates.iter().filter(|candidate| !axioms.contains(&candidate.holds)).collect_vec();
        let mut refuted = Vec::new();
        loop {
            let all_hold = Cond::all(remaining.iter().map(|candidate| candidate.holds));
            let Some(mut model) = solver.solve(&self.axioms, !all_hold) else { return refuted };
            let falsified = remaining.extract_if(.., |candidate| !model.holds(candidate.holds));
            refuted.extend(falsified.map(|candidate| candidate.id));
        }
    }
}

fn create_first_state(system: &TransitionSystem, kind: ObligationKind) -> SymbolicState {
    match kind {
        ObligationKind::BaseCase { .. } => system.create_initial_state(),
        ObligationKind::KInductiveStep { .. } => system.create_arbitrary_state(),
        ObligationKind::InductiveStep(source) => {
            let mut state = system.create_arbitrary_state();
            for (id, location) in LocationId::enumerate(&mut state.processes[source.pid].locations) {
                location.is_current = (id == source.location).into();
            }
            state
        }
    }
}

fn encode_invariants(system: &mut TransitionSystem, state: &SymbolicState) -> Vec<GuardedFailure> {
    let initial = Rc::clone(&system.initial);
    let context = system.evaluation_context(&initial.state.read_only);
    evaluate_invariants(context, state, &mut system.create_environment(state))
}

/// The ways in which the invariants can fail in `state`, whose channels and labels `environment` supplies.
pub fn evaluate_invariants(
    context: EvaluationContext,
    state: &SymbolicState,
    environment: &mut dyn EvaluationEnvironment,
) -> Vec<GuardedFailure> {
    let views = ProcessView::for_all_processes(state.processes.iter().map(|process| &process.globals));
    let mut aborts = StepAborts::default();
    let mut evaluator = Evaluator::for_all_processes(context, &views, environment, &mut aborts);
    let mut failures = Vec::new();
    for (index, invariant) in context.program.invariants.iter().enumerate() {
        for pid in ProcessId::all(views.len()) {
            let holds = evaluator.evaluate_property(invariant, pid);
            failures.extend(to_failures(Cond::TRUE, evaluator.aborts.take()));
            failures.push(GuardedFailure { kind: FailureKind::Invariant(index), condition: !holds });
        }
    }
    failures
}
