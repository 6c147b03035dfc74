//! Runs the monitor of each spec symbolically over the emissions of the prefix.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::clocks::StepOrder;
use super::constraints::{AxiomSection, Constraints};
use super::context::{BoundsEnvironment, EncodingContext};
use super::literals::ExecutionLiterals;
use crate::base::index::ProcessId;
use crate::base::verdict::Kind as ViolationKind;
use crate::engine::bmc::events::{Emission, EventGraph, GuardedEvent, StepId};
use crate::ir::Spec;
use crate::semantics::monitor::{Event, Monitor, MonitorStateSet};
use crate::semantics::{Evaluator, ProcessView, StepAborts, feasible_indices};
use crate::smt::term::{Cond, Term};

type GuardedEmission = GuardedEvent<Emission>;

/// The events that may be at one position of the trace, each with the condition that it is.
type TracePosition<'a> = Vec<(Cond, Event<'a>)>;

/// What determines the order of the emissions that a spec observes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EmissionOrder {
    /// For every spec, happens-before orders them totally, in the order of unrolling.
    Fixed,
    /// Some are concurrent, so every emitting step needs a clock.
    ByClocks,
}

pub fn classify_emission_order(context: &EncodingContext) -> EmissionOrder {
    let events = context.events;
    for spec in &context.harness.program.specs {
        for pair in collect_observed_emissions(events, spec).windows(2) {
            let earlier = pair[0].step;
            let later = pair[1].step;
            if events.process_of(earlier) != events.process_of(later) && !context.happens_before(earlier, later) {
                return EmissionOrder::ByClocks;
            }
        }
    }
    EmissionOrder::Fixed
}

fn collect_observed_emissions<'a>(events: &'a EventGraph, spec: &Spec) -> Vec<&'a GuardedEmission> {
    events.emissions.iter().filter(|emission| spec.alphabet.contains(&emission.data.event)).collect()
}

fn to_monitor_event(emission: &GuardedEmission) -> Event<'_> {
    Event { id: emission.data.event, arguments: &emission.data.arguments }
}

pub fn encode_specs(
    context: &EncodingContext,
    literals: &ExecutionLiterals,
    order: &StepOrder,
    emission_order: EmissionOrder,
    constraints: &mut Constraints,
) {
    let mut encoder = SpecEncoder { context, literals, order, constraints };
    if emission_order == EmissionOrder::ByClocks {
        encoder.order_undone_emissions_last();
    }
    for spec in &context.harness.program.specs {
        encoder.encode_spec(spec, emission_order);
    }
}

struct SpecEncoder<'e> {
    context: &'e EncodingContext<'e>,
    literals: &'e ExecutionLiterals<'e>,
    order: &'e StepOrder,
    constraints: &'e mut Constraints,
}

impl SpecEncoder<'_> {
    fn encode_spec(&mut self, spec: &Spec, emission_order: EmissionOrder) {
        let events = self.context.events;
        let emissions = collect_observed_emissions(events, spec);
        let mut environment = BoundsEnvironment::new(self.context.bounds);
        let mut aborts = StepAborts::default();
        // The expressions of a spec read no state of any process.
        let view = ProcessView::new(ProcessId::default(), &[], &[]);
        let mut evaluator =
            Evaluator::new(self.context.evaluation_context(), view, &mut environment, &mut aborts, spec.span);
        let mut monitor = Monitor { spec, evaluator: &mut evaluator };

        let final_states = if emission_order == EmissionOrder::Fixed {
            self.run_in_fixed_order(&mut monitor, &emissions)
        } else {
            let by_process = group_by_process(events, &emissions);
            if count_cuts(&by_process).is_some_and(|count| count <= self.context.max_monitor_cuts) {
                self.run_over_cuts(&mut monitor, &by_process)
            } else {
                self.run_over_ranks(&mut monitor, &emissions)
            }
        };
        let all_terminate = self.literals.all_terminate;
        let rejects_end = final_states.rejects_end(&mut monitor);
        self.constraints.add_violation(ViolationKind::Spec, all_terminate & rejects_end);
        self.constraints.add_evaluation_aborts(all_terminate, monitor.evaluator.aborts.take());
    }

    fn is_emitted(&self, emission: &GuardedEmission) -> Cond {
        self.literals.steps[emission.step].enabled & emission.condition
    }

    /// Adds to `successors` the states after whichever of `events` occurs. A rejection counts if `is_reached` holds.
    fn step_monitor(
        &mut self,
        monitor: &mut Monitor,
        states: &MonitorStateSet,
        is_reached: Cond,
        events: &[(Cond, Event)],
        successors: &mut MonitorStateSet,
    ) {
        let is_rejected = states.consume(monitor, events, successors);
        self.constraints.add_violation(ViolationKind::Spec, is_reached & is_rejected);
        self.constraints.add_evaluation_aborts(is_reached, monitor.evaluator.aborts.take());
    }

    /// The states after one position of the trace. If none of its `events` occurs, the state is unchanged.
    fn advance_position(
        &mut self,
        monitor: &mut Monitor,
        states: &MonitorStateSet,
        is_reached: Cond,
        events: &[(Cond, Event)],
    ) -> MonitorStateSet {
        let mut successors = MonitorStateSet::default();
        self.step_monitor(monitor, states, is_reached, events, &mut successors);
        states.copy_into(!Cond::any(events.iter().map(|&(occurs, _)| occurs)), &mut successors);
        successors
    }

    /// If an emission is executed, so are all earlier ones that are on their paths. So the monitor states depend only
    /// on path conditions. Consecutive emissions on mutually exclusive branches share a position.
    fn run_in_fixed_order(&mut self, monitor: &mut Monitor, emissions: &[&GuardedEmission]) -> MonitorStateSet {
        let events = self.context.events;
        let mut positions: Vec<Vec<(Cond, &GuardedEmission)>> = Vec::new();
        for &emission in emissions {
            let path_condition = events.path_condition(emission);
            let decisions = events.path_condition(emission).conjuncts();
            let excludes = |other: Cond| {
                other.conjuncts().into_iter().any(|decision| decisions.contains(&!decision))
                    || decisions.contains(&!other)
            };
            match positions.last_mut() {
                Some(last) if last.iter().all(|&(other, _)| excludes(other)) => last.push((path_condition, emission)),
                _ => positions.push(vec![(path_condition, emission)]),
            }
        }
        let mut states = MonitorStateSet::from_state(monitor.spec.initial_state());
        for position in positions {
            let is_reached =
                Cond::all(position.iter().map(|&(is_on_path, emission)| is_on_path.implies(self.is_emitted(emission))));
            let alternatives: TracePosition =
                position.iter().map(|&(is_on_path, emission)| (is_on_path, to_monitor_event(emission))).collect();
            states = self.advance_position(monitor, &states, is_reached, &alternatives);
        }
        states
    }

    /// Keeps a state set for each cut, which says for each process how many of its emissions have been passed.
    /// From a cut, the trace skips the first next emission that is not executed, or else takes the earliest of them.
    fn run_over_cuts(&mut self, monitor: &mut Monitor, by_process: &[Vec<&GuardedEmission>]) -> MonitorStateSet {
        let initial_cut = vec![0; by_process.len()];
        let mut worklist = BTreeMap::from([(initial_cut, MonitorStateSet::from_state(monitor.spec.initial_state()))]);
        // In lexicographic order, every cut comes after all its predecessors.
        while let Some((cut, states)) = worklist.pop_first() {
            let frontier: Vec<(usize, &GuardedEmission)> =
                (0..cut.len()).filter_map(|index| Some((index, *by_process[index].get(cut[index])?))).collect();
            if frontier.is_empty() {
                return states;
            }
            let all_emitted = Cond::all(frontier.iter().map(|(_, emission)| self.is_emitted(emission)));
            if states.is_empty() {
                continue;
            }
            let mut none_skipped = Cond::TRUE;
            for &(index, emission) in &frontier {
                let others = frontier.iter().filter(|&&(other_index, _)| other_index != index);
                let is_earliest = all_emitted & Cond::all(others.map(|(_, other)| self.precedes(emission, other)));
                let mut next_cut = cut.clone();
                next_cut[index] += 1;
                let successors = worklist.entry(next_cut).or_default();
                states.copy_into(none_skipped & !self.is_emitted(emission), successors);
                none_skipped &= self.is_emitted(emission);
                self.step_monitor(
                    monitor,
                    &states,
                    Cond::TRUE,
                    &[(is_earliest, to_monitor_event(emission))],
                    successors,
                );
            }
        }
        MonitorStateSet::default()
    }

    /// The condition that `left` precedes `right`, provided that both are executed. Their steps must differ.
    fn precedes(&self, left: &GuardedEmission, right: &GuardedEmission) -> Cond {
        if self.context.happens_before(left.step, right.step) {
            Cond::TRUE
        } else if self.context.happens_before(right.step, left.step) {
            Cond::FALSE
        } else {
            self.order.precedes(self.context.events, left.step, right.step)
        }
    }

    /// For too many cuts: each emission may be at any position that the range of its rank allows.
    fn run_over_ranks(&mut self, monitor: &mut Monitor, emissions: &[&GuardedEmission]) -> MonitorStateSet {
        let mut positions = vec![TracePosition::new(); emissions.len()];
        for (index, emission) in emissions.iter().enumerate() {
            let rank = self.encode_rank(emissions, index);
            for position in feasible_indices(rank, emissions.len()) {
                let is_at_position = self.is_emitted(emission) & rank.equals(position.into());
                positions[position].push((is_at_position, to_monitor_event(emission)));
            }
        }
        let mut states = MonitorStateSet::from_state(monitor.spec.initial_state());
        for position in positions {
            states = self.advance_position(monitor, &states, Cond::TRUE, &position);
        }
        states
    }

    /// The number of `emissions` that are executed before the one at `index`, provided that this one is.
    fn encode_rank(&self, emissions: &[&GuardedEmission], index: usize) -> Term {
        let emission = emissions[index];
        let is_earlier = |other_index: usize| {
            let other = emissions[other_index];
            if other.step == emission.step {
                Cond::from(other_index < index) & other.condition
            } else if self.context.happens_before(other.step, emission.step) {
                self.context.events.path_condition(other)
            } else {
                self.is_emitted(other) & self.precedes(other, emission)
            }
        };
        (0..emissions.len()).map(|other_index| Term::from(is_earlier(other_index))).sum()
    }

    /// An `atomic` block that stops has no effect, so no emission may follow those of such a block.
    fn order_undone_emissions_last(&mut self) {
        let events = self.context.events;
        let literals = &self.literals.steps;
        let emitting_steps = events.emissions.iter().map(|emission| emission.step).dedup().collect_vec();
        let is_undone = |step: StepId| literals[step].enabled & events.steps[step].halt_condition;
        let mut axioms = Vec::new();
        for &last in emitting_steps.iter().filter(|&&step| !is_undone(step).is_false()) {
            for &other in emitting_steps.iter().filter(|&&step| step != last) {
                let both_begin = is_undone(last) & literals[other].enabled;
                axioms.push(both_begin.implies(self.order.precedes(events, other, last)));
            }
        }
        self.constraints.add_axioms(AxiomSection::UndoneEmissions, axioms);
    }
}

/// The `emissions` of each process that has any, by increasing process ID.
fn group_by_process<'a>(events: &EventGraph, emissions: &[&'a GuardedEmission]) -> Vec<Vec<&'a GuardedEmission>> {
    let mut by_process = vec![Vec::new(); events.process_count()];
    for &emission in emissions {
        by_process[events.process_of(emission.step)].push(emission);
    }
    by_process.retain(|emissions| !emissions.is_empty());
    by_process
}

/// `None` on overflow.
fn count_cuts(by_process: &[Vec<&GuardedEmission>]) -> Option<usize> {
    by_process.iter().try_fold(1_usize, |count, emissions| count.checked_mul(emissions.len() + 1))
}
