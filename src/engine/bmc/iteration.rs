//! One BMC iteration for one input partition: unroll, encode, and query for violations, goals and exceeded bounds.

use itertools::Itertools;

use super::coverage::compute_coverage;
use super::encode::{Encoding, EncodingConfig, GuardedBoundExceeded};
use super::events::EventGraph;
use super::matching_mode::{MatchingMode, SchedulingPolicy};
use super::partition::InputPartition;
use super::unroll::{CaseSplit, UnrollConfig, unroll};
use crate::base::verdict::Kind as ViolationKind;
use crate::base::{budget, tuning};
use crate::engine::nontermination::find_nontermination;
use crate::engine::symbolic::{Bounds, SymbolicInitialState};
use crate::engine::{EngineConfig, ReductionMark, Stats};
use crate::ir::{Effects, Harness, Instance};
use crate::machine::{CoverageSummary, EngineResult, Replay, Witness, WitnessKind};
use crate::semantics::{BoundExceeded, BoundKind, BoundSite};
use crate::smt::solver::Solver;
use crate::smt::term::{self, Cond, Model, MtbddSolver, Term};

/// With at least this many symbolic wildcards, heuristic schedules are tried before the full formula is solved.
const MIN_WILDCARDS_FOR_HEURISTICS: usize = 6;

pub enum IterationResult {
    Finished(EngineResult),
    /// The partition needs another iteration.
    BoundIncreased,
    /// These partitions replace it.
    Split(Vec<InputPartition>),
}

/// An execution that exceeds some bounds.
struct BoundCounterexample {
    /// One entry for each site.
    exceeded_bounds: Vec<GuardedBoundExceeded>,
    model: Model,
}

pub struct BmcIteration<'p> {
    instance: Instance<'p>,
    config: &'p EngineConfig,
    solver: Solver,
    stats: Stats,
}

impl<'p> BmcIteration<'p> {
    pub fn new(instance: Instance<'p>, config: &'p EngineConfig) -> Self {
        BmcIteration { instance, config, solver: config.new_solver(), stats: Stats::default() }
    }

    pub fn into_stats(mut self) -> Stats {
        self.stats.record_solver(self.solver.stats);
        self.stats
    }

    pub fn run(&mut self, partition: &mut InputPartition) -> IterationResult {
        let Instance { harness, process_count, .. } = self.instance;
        self.report_phase("unrolling", partition);
        let bounds = partition.bounds.clone();
        let initial_state = self.stats.time_phase("unroll", || {
            SymbolicInitialState::new(&harness.program, process_count, &bounds, &mut partition.constraints)
        });
        let unroll_config = UnrollConfig {
            harness,
            initial_state: &initial_state,
            bounds: &bounds,
            matching: MatchingMode::from_config(self.config),
            max_case_count: partition.max_case_count,
        };
        let unrolled = match self.stats.time_phase("unroll", || unroll(unroll_config, &mut self.solver)) {
            Ok(unrolled) => unrolled,
            Err(CaseSplit { input }) => {
                self.stats.record_reduction(ReductionMark::CaseSplit);
                return IterationResult::Split(partition.split(&input));
            }
        };
        let events = &unrolled.events;
        self.stats.reductions.extend(&unrolled.reductions);
        if let Some(witness) = self.try_heuristic_schedules(unroll_config, events) {
            return IterationResult::Finished(EngineResult::Violation(witness));
        }

        let encoding_config = self.encoding_config(unroll_config);
        let encoding = self.stats.time_phase("encode", || Encoding::new(encoding_config, events));
        self.stats.record_size("unrolled steps", events.steps.iter().map(|step| step.machine_step_count).sum());
        self.stats.record_size("terms", term::term_count());
        tracing::debug!(process_count, steps = events.steps.len(), terms = term::term_count(), "encoded the unrolling");

        self.report_phase("solving", partition);
        let axioms = encoding.all_axioms();
        if let Some(witness) = self.find_violation(&encoding, &axioms) {
            return IterationResult::Finished(EngineResult::Violation(witness));
        }
        let goals = self.find_goal_witnesses(&encoding, &axioms, partition);
        let Some(mut counterexample) = self.find_bound_counterexample(&encoding, &axioms, &bounds) else {
            let coverage = compute_coverage(self.instance, &initial_state, &encoding, &axioms, &mut self.solver);
            return IterationResult::Finished(EngineResult::NoViolation(CoverageSummary { goals, ..coverage }));
        };
        // The probe can run past the bounds to another violation, which a dump with these bounds would not contain.
        if let Some(witness) = self.probe_for_nontermination(&encoding, &axioms, &mut counterexample)
            && (witness.kind != WitnessKind::Violation || !partition.is_for_dump)
        {
            return IterationResult::Finished(EngineResult::Violation(witness));
        }
        self.increase_bounds(partition, &bounds, &axioms, &counterexample.exceeded_bounds, goals)
    }

    fn report_phase(&self, phase: &str, partition: &InputPartition) {
        self.config.report_progress(|| {
            let exceeded = partition.partial_result.as_ref().and_then(|summary| summary.exceeded_bounds.first());
            let suffix = exceeded.map(|exceeded| format!(", exceeding bound {}", exceeded.bound)).unwrap_or_default();
            format!("{} processes: {phase}{suffix}", self.instance.process_count)
        });
    }

    fn encoding_config<'a>(&self, unroll_config: UnrollConfig<'a>) -> EncodingConfig<'a> {
        let UnrollConfig { harness, initial_state, bounds, .. } = unroll_config;
        let max_monitor_cuts = self.config.max_monitor_cuts;
        EncodingConfig { harness, initial_state, bounds, stop_at_violation: false, max_monitor_cuts }
    }

    /// A violated precondition is preferred, since it causes other violations.
    fn find_violation(&mut self, encoding: &Encoding, axioms: &[Cond]) -> Option<Witness> {
        let violation = encoding.violation_condition(|kind| !self.instance.is_safety_only || kind.is_provable());
        if self.config.reduce
            && !violation.is_constant()
            && MtbddSolver::new(tuning::bmc::DECISION_DIAGRAM_FUEL).proves_unsat(violation)
        {
            self.stats.record_reduction(ReductionMark::DecisionDiagramProof);
            return None;
        }
        if let Some(counting_axioms) = encoding.counting_axioms() {
            let is_unsat = || self.solver.solve(&counting_axioms, violation).is_none();
            if budget::try_with_fuel(tuning::bmc::COUNTING_PROOF_FUEL, is_unsat).unwrap_or(false) {
                self.stats.record_reduction(ReductionMark::CountingProof);
                return None;
            }
        }
        let mut model = self.solver.solve(axioms, violation)?;
        let precondition_violation = encoding.violation_condition(|kind| kind == ViolationKind::Precondition);
        if !model.holds(precondition_violation) {
            let solve = || self.solver.solve(axioms, precondition_violation);
            model = budget::try_with_fuel(tuning::bmc::PRECONDITION_QUERY_FUEL, solve).flatten().unwrap_or(model);
        }
        Some(encoding.decode(&mut model, self.instance.process_count))
    }

    /// Tries a few schedules that are likely to expose a race. Each is a real schedule, so a violation in it is real,
    /// but the absence of one proves nothing.
    fn try_heuristic_schedules(&mut self, exact_config: UnrollConfig, events: &EventGraph) -> Option<Witness> {
        let wildcard_count = events.symbolic_receives.iter().filter(|receive| receive.pattern.is_wildcard()).count();
        if exact_config.matching != MatchingMode::Static || wildcard_count < MIN_WILDCARDS_FOR_HEURISTICS {
            return None;
        }
        let fuel =
            tuning::bmc::HEURISTIC_SCHEDULE_FACTOR * budget::fuel_consumed() + tuning::bmc::HEURISTIC_SCHEDULE_FUEL;
        for policy in SchedulingPolicy::ALL {
            let config = UnrollConfig { matching: MatchingMode::Heuristic(policy), max_case_count: 1, ..exact_config };
            if let Some(witness) = budget::try_with_fuel(fuel, || self.check_heuristic_schedule(config)).flatten() {
                self.stats.record_reduction(ReductionMark::HeuristicScheduleHit);
                return Some(witness);
            }
        }
        self.stats.record_reduction(ReductionMark::HeuristicScheduleMiss);
        None
    }

    fn check_heuristic_schedule(&mut self, config: UnrollConfig) -> Option<Witness> {
        let unrolled = unroll(config, &mut self.solver).ok()?;
        let encoding = Encoding::new(self.encoding_config(config), &unrolled.events);
        let witness = self.find_violation(&encoding, &encoding.all_axioms())?;
        // If a heuristically selected send is never executed, the formula has a spurious deadlock. Replay detects it.
        let is_real = Replay::run_witness(config.harness, self.instance.bound, &witness).ok()?.violation().is_some();
        is_real.then_some(witness)
    }

    /// For each goal, an execution that reaches it, from this iteration or an earlier one.
    fn find_goal_witnesses(
        &mut self,
        encoding: &Encoding,
        axioms: &[Cond],
        partition: &InputPartition,
    ) -> Vec<Option<Witness>> {
        let mut witnesses = Vec::new();
        for (index, &goal) in encoding.goals().iter().enumerate() {
            let mut witness = partition.partial_result.as_ref().and_then(|summary| summary.goals[index].clone());
            if witness.is_none()
                && let Some(mut model) = self.solver.solve(axioms, goal)
            {
                let execution = encoding.decode(&mut model, self.instance.process_count);
                witness = Some(Witness { kind: WitnessKind::Goal(index), ..execution });
            }
            witnesses.push(witness);
        }
        witnesses
    }

    /// Bounds that can be increased are preferred.
    fn find_bound_counterexample(
        &mut self,
        encoding: &Encoding,
        axioms: &[Cond],
        bounds: &Bounds,
    ) -> Option<BoundCounterexample> {
        let (increasable, fixed): (Vec<GuardedBoundExceeded>, Vec<GuardedBoundExceeded>) =
            encoding.exceeded_bounds().iter().partition(|guarded| bounds.can_increase(&guarded.exceeded));
        for candidates in [increasable, fixed] {
            let is_any_exceeded = Cond::any(candidates.iter().map(|guarded| guarded.condition));
            if let Some(mut model) = self.solver.solve(axioms, is_any_exceeded) {
                let in_model = candidates.into_iter().filter(|guarded| model.holds(guarded.condition));
                let exceeded_bounds = in_model.unique_by(|guarded| guarded.exceeded.site).collect();
                return Some(BoundCounterexample { exceeded_bounds, model });
            }
        }
        None
    }

    /// Examines executions that exceed the bound of a loop or a recursion for whether they continue forever.
    fn probe_for_nontermination(
        &mut self,
        encoding: &Encoding,
        axioms: &[Cond],
        counterexample: &mut BoundCounterexample,
    ) -> Option<Witness> {
        let instance = self.instance;
        let config = self.config;
        let is_divergent = |guarded: &GuardedBoundExceeded| may_diverge(instance.harness, guarded.exceeded.site);
        if instance.bound.is_some() || instance.is_safety_only || !encoding.exceeded_bounds().iter().any(is_divergent) {
            return None;
        }
        let fuel = budget::fuel_consumed() + tuning::nontermination::PROBE_FUEL;
        let probe =
            |model: &mut Model| find_nontermination(instance, config, &encoding.decode(model, instance.process_count));
        // The probe cannot execute a stubbed call, so the prefix has to take the other processes past theirs.
        let is_probeable =
            if instance.harness.effects.contains(Effects::STUBBED) { encoding.is_quiescent() } else { Cond::TRUE };

        let mut queries = Vec::new();
        let BoundCounterexample { exceeded_bounds, model } = counterexample;
        if exceeded_bounds.iter().any(is_divergent) && model.holds(is_probeable) {
            if let Some(witness) = budget::try_with_fuel(fuel, || probe(model)).flatten() {
                return Some(witness);
            }
        } else {
            let divergent = encoding.exceeded_bounds().iter().filter(|guarded| is_divergent(guarded));
            queries.push(Cond::any(divergent.map(|guarded| guarded.condition)));
        }
        queries.extend(encoding.divergence_hints());
        queries.into_iter().find_map(|query| {
            budget::try_with_fuel(fuel, || probe(&mut self.solver.solve(axioms, query & is_probeable)?)).flatten()
        })
    }

    /// Records the partial result of an iteration with `bounds`, and increases the exceeded bounds of `partition`.
    fn increase_bounds(
        &mut self,
        partition: &mut InputPartition,
        bounds: &Bounds,
        axioms: &[Cond],
        exceeded_bounds: &[GuardedBoundExceeded],
        goals: Vec<Option<Witness>>,
    ) -> IterationResult {
        let mut summary = CoverageSummary { inputs_satisfiable: true, goals, ..CoverageSummary::default() };
        for &GuardedBoundExceeded { exceeded, condition } in exceeded_bounds {
            if let Some(threshold) = bounds.unbounded_threshold(exceeded.site)
                && self.solver.solve(axioms, condition & threshold.less_than(exceeded.required)).is_some()
            {
                partition.bounds.mark_unbounded(exceeded.site);
            }
            partition.bounds.increase(&exceeded);
            // The summary outlives the term arena.
            summary.exceeded_bounds.push(BoundExceeded { required: Term::ZERO, ..exceeded });
        }
        partition.partial_result = Some(summary.clone());
        if exceeded_bounds.iter().any(|guarded| bounds.can_increase(&guarded.exceeded)) {
            tracing::debug!(bounds = ?partition.bounds, "increased the bounds");
            IterationResult::BoundIncreased
        } else {
            IterationResult::Finished(EngineResult::NoViolation(summary))
        }
    }
}

/// Whether `site` is a loop or a recursion that must terminate, but is not known to.
fn may_diverge(harness: &Harness, site: BoundSite) -> bool {
    match site.kind {
        BoundKind::SymbolicLoop
        | BoundKind::NondeterministicLoop
        | BoundKind::ConcreteLoop
        | BoundKind::SymbolicRecursion
        | BoundKind::ConcreteRecursion => {
            let mut loops = harness.program.loops.iter();
            !loops.any(|candidate| candidate.span == site.span && harness.is_counting_loop(candidate))
        }
        BoundKind::Forever | BoundKind::Length | BoundKind::UnboundedLength | BoundKind::Range | BoundKind::Bits => {
            false
        }
    }
}
