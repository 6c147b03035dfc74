//! The read-only inputs of all encoder passes.

use std::cell::OnceCell;

use crate::base::source::Span;
use crate::engine::bmc::events::{EventGraph, StepId};
use crate::engine::bmc::happens_before::HappensBefore;
use crate::engine::symbolic::{Bounds, SymbolicInitialState};
use crate::ir::Harness;
use crate::semantics::{BoundSite, EvaluationContext, EvaluationEnvironment};
use crate::smt::term::{Cond, Term};

#[derive(Clone, Copy)]
pub struct EncodingConfig<'a> {
    pub harness: &'a Harness,
    pub initial_state: &'a SymbolicInitialState,
    pub bounds: &'a Bounds,
    /// If false, a process may continue after its own violation. That keeps the formula simple, and matters only for
    /// other queries than the one for a violation, in a program that has a violation. Those need it to be true.
    pub stop_at_violation: bool,
    /// See `tuning::bmc::MAX_MONITOR_CUTS`.
    pub max_monitor_cuts: usize,
}

pub struct EncodingContext<'a> {
    pub harness: &'a Harness,
    pub initial_state: &'a SymbolicInitialState,
    pub bounds: &'a Bounds,
    pub events: &'a EventGraph,
    pub stop_at_violation: bool,
    pub max_monitor_cuts: usize,
    /// Computed on first use, since many formulas do not need it.
    order: OnceCell<HappensBefore>,
}

impl<'a> EncodingContext<'a> {
    pub fn new(config: EncodingConfig<'a>, events: &'a EventGraph) -> Self {
        // After a violation or an exceeded bound, an array may have a shape that no abstraction covers, such as a
        // negative length. A step that had to read it from a shared variable would make the axioms unsatisfiable, and
        // so hide the cause.
        let has_array_location = events.locations.iter().any(|location| !location.abstraction.lengths.is_empty());
        EncodingContext {
            harness: config.harness,
            initial_state: config.initial_state,
            bounds: config.bounds,
            events,
            stop_at_violation: config.stop_at_violation || has_array_location,
            max_monitor_cuts: config.max_monitor_cuts,
            order: OnceCell::new(),
        }
    }

    pub fn evaluation_context(&self) -> EvaluationContext<'a> {
        EvaluationContext {
            program: &self.harness.program,
            process_count: self.events.process_count(),
            read_only: &self.initial_state.state.read_only,
        }
    }

    pub fn happens_before(&self, earlier: StepId, later: StepId) -> bool {
        self.order.get_or_init(|| HappensBefore::new(self.events)).happens_before(earlier, later)
    }

    /// The SMT-LIB name of a variable that belongs to `step`.
    pub fn format_name(&self, step: StepId, suffix: &str) -> String {
        let program = &self.harness.program;
        let step = &self.events.steps[step];
        format!("p{}.line{}.{suffix}", step.process, program.sources.line(program.code[step.pc].span))
    }

    pub fn fresh_bool(&self, step: StepId, suffix: &str) -> Cond {
        Cond::fresh(&self.format_name(step, suffix))
    }

    /// The condition that the processes start. With `stop_at_violation`, any abort of the initialization prevents it.
    pub fn has_initial_state(&self) -> Cond {
        if !self.stop_at_violation {
            return Cond::TRUE;
        }
        !Cond::any(self.initial_state.state.aborts.iter().map(|abort| abort.condition))
    }
}

/// A clause or a behavior that an expression evaluates if `condition` holds.
pub struct EvaluatedClause {
    pub span: Span,
    pub condition: Cond,
}

/// The environment of the contract clauses and spec expressions that the encoder evaluates.
pub struct BoundsEnvironment<'a> {
    bounds: &'a Bounds,
    pub evaluated_clauses: Vec<EvaluatedClause>,
}

impl<'a> BoundsEnvironment<'a> {
    pub fn new(bounds: &'a Bounds) -> Self {
        BoundsEnvironment { bounds, evaluated_clauses: Vec::new() }
    }
}

impl EvaluationEnvironment for BoundsEnvironment<'_> {
    fn size_bound(&mut self, site: BoundSite, required: Term) -> usize {
        self.bounds.size_bound(site, required)
    }

    fn record_reached(&mut self, span: Span, condition: Cond) {
        self.evaluated_clauses.push(EvaluatedClause { span, condition });
    }
}
