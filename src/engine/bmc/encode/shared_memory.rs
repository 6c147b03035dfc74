//! Sequential consistency of shared variables: each read returns the latest write that precedes it.
//!
//! ```text
//! reads(r, w)                          → w is executed, precedes r, has r's source time, and writes r's value
//! w is executed, w < r, ¬reads(r, w)   → w precedes r's source time, and r does not read the initial value
//! ```

use itertools::Itertools;

use super::clocks::StepOrder;
use super::constraints::{AxiomSection, Constraints};
use super::context::EncodingContext;
use super::literals::ExecutionLiterals;
use crate::engine::bmc::events::{Access, LocationId, MemoryLocation, StepId};
use crate::ir::Effects;
use crate::semantics::{AbortKind, Value};
use crate::smt::term::{Cond, Interval, Term};

#[derive(Clone, Copy)]
enum Reader {
    Step(StepId),
    /// The invariants and goals, which read after all steps of the prefix.
    FinalState,
}

/// A write that is executed before a given read if `is_visible` holds.
struct CandidateWrite<'a> {
    is_visible: Cond,
    access: &'a Access,
}

/// Returns the values of the shared variables at the end of the prefix. They are valid only if a property reads any.
pub fn encode_shared_memory(
    context: &EncodingContext,
    literals: &ExecutionLiterals,
    order: &StepOrder,
    constraints: &mut Constraints,
) -> Vec<Value> {
    let EncodingContext { harness, events, .. } = *context;
    let mut encoder = MemoryEncoder { context, literals, order, constraints };
    let mut final_values = context.initial_state.state.shared.clone();
    let mut accesses_by_location = vec![Vec::new(); events.locations.len()];
    for access in &events.accesses {
        accesses_by_location[access.location].push(access);
    }
    for (id, location) in LocationId::enumerate(&events.locations) {
        let accesses = &accesses_by_location[id];
        let writes = accesses.iter().copied().filter(|access| access.value_after != access.value_before).collect_vec();
        for access in accesses {
            encoder.encode_read(Reader::Step(access.step), &access.value_before, location, &writes);
        }
        if !writes.is_empty() && harness.effect_analysis.property_effects.contains(Effects::SHARED) {
            let name = format!("last.{}", harness.program.shared[location.variable].name);
            let value = location.abstraction.instantiate(&name);
            encoder.encode_read(Reader::FinalState, &value, location, &writes);
            match location.element {
                Some(element) => final_values[location.variable].items_mut()[element] = value,
                None => final_values[location.variable] = value,
            }
        }
    }
    encoder.encode_blocked_steps();
    final_values
}

struct MemoryEncoder<'e> {
    context: &'e EncodingContext<'e>,
    literals: &'e ExecutionLiterals<'e>,
    order: &'e StepOrder,
    constraints: &'e mut Constraints,
}

impl MemoryEncoder<'_> {
    /// Constrains `value`, which `reader` reads from `location`, to be the initial value or that of one of `writes`.
    fn encode_read(&mut self, reader: Reader, value: &Value, location: &MemoryLocation, writes: &[&Access]) {
        let mut candidates = Vec::new();
        for &access in writes {
            let precedes_read = match reader {
                Reader::Step(step) => self.order.precedes(self.context.events, access.step, step),
                Reader::FinalState => Cond::TRUE,
            };
            let is_visible = self.literals.steps[access.step].executed & precedes_read;
            if !is_visible.is_false() {
                candidates.push(CandidateWrite { is_visible, access });
            }
        }
        let is_read = match reader {
            Reader::Step(step) => self.reads_shared_state(step),
            Reader::FinalState => self.context.has_initial_state(),
        };
        let source_time = Term::fresh(&self.format_name(reader, "source-time"), Interval::ANY);
        let reads_initial_value =
            Cond::all(candidates.iter().map(|write| !write.is_visible)) & value.equals(&location.initial_value);
        let mut sources = vec![reads_initial_value];
        let mut axioms = Vec::new();
        for CandidateWrite { is_visible, access } in candidates {
            let reads_from = Cond::fresh(&self.format_name(reader, &format!("reads-step{}", access.step)));
            let clock = self.order.clocks[&access.step];
            axioms.push(reads_from.implies(is_visible & clock.equals(source_time) & value.equals(&access.value_after)));
            axioms.push((is_read & is_visible & !reads_from).implies(clock.less_than(source_time)));
            sources.push(reads_from);
        }
        axioms.push(is_read.implies(Cond::any(sources)));
        self.constraints.add_axioms(AxiomSection::ReadsFrom, axioms);
    }

    fn format_name(&self, reader: Reader, suffix: &str) -> String {
        match reader {
            Reader::Step(step) => self.context.format_name(step, suffix),
            Reader::FinalState => format!("last.{suffix}"),
        }
    }

    fn reads_shared_state(&self, step: StepId) -> Cond {
        let literals = self.literals.steps[step];
        if self.context.events.steps[step].reads_shared_while_blocked { literals.reached } else { literals.enabled }
    }

    /// The condition that `step` has read shared variables, and must wait because of their values.
    fn is_blocked_on_shared_state(&self, step: StepId) -> Cond {
        let is_disabled = self.reads_shared_state(step) & !self.literals.steps[step].enabled;
        let awaits = self.literals.abort_condition(step, |kind| matches!(kind, AbortKind::Blocked));
        if self.context.events.steps[step].reads_shared_while_blocked { awaits | is_disabled } else { awaits }
    }

    /// In a quiescent state, a step that is blocked on shared variables has read them after all executed steps.
    fn encode_blocked_steps(&mut self) {
        let clocks = &self.order.clocks;
        let blocked_steps = clocks
            .iter()
            .map(|(&step, &clock)| (self.is_blocked_on_shared_state(step), clock))
            .filter(|(is_blocked, _)| !is_blocked.is_false())
            .collect_vec();
        if blocked_steps.is_empty() {
            return;
        }
        let end_time = Term::fresh("end-time", Interval::ANY);
        for (is_blocked, clock) in blocked_steps {
            self.constraints.quiescence.push(is_blocked.implies(end_time.less_equal(clock)));
        }
        for (&step, clock) in clocks {
            self.constraints.quiescence.push(self.literals.steps[step].executed.implies(clock.less_than(end_time)));
        }
    }
}
