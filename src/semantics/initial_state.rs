//! Builds the initial state: constants, inputs, shared variables and globals, and the assumptions on them.

use super::Snapshot;
use super::abort::{AbortKind, BoundSite, GuardedAbort, StepAborts};
use super::environment::{ConstantEnvironment, EvaluationEnvironment, NondetRequest};
use super::evaluator::{EvaluationContext, Evaluator, ProcessView};
use super::process::{Frame, Process};
use super::snapshot::Boundary;
use super::value::{Value, defined_part};
use super::variable::Lengths;
use crate::base::budget;
use crate::base::index::ProcessId;
use crate::base::source::Span;
use crate::ir::{ClauseKind, GlobalUse, Program, ReadOnlyVariable, Variable};
use crate::smt::term::{Cond, Interval, Term};

/// Inputs are identified by name, so this precedes the name of a global that a parameter shadows.
pub const SHADOWED_GLOBAL_PREFIX: &str = "global ";

#[derive(Clone, Copy)]
pub struct InputAssumption {
    pub condition: Cond,
    pub span: Span,
}

#[derive(Clone)]
pub struct InitialState {
    pub read_only: Vec<Value>,
    pub shared: Vec<Value>,
    pub processes: Vec<Process>,
    /// What the inputs must satisfy: their ranges, the top-level assumptions, and the entry function's `requires`.
    /// An assumption whose evaluation has a run-time error holds, so that it does not exclude that error.
    pub assumptions: Vec<InputAssumption>,
    /// The run-time errors and exceeded bounds of the initialization. They count only if all assumptions hold.
    pub aborts: Vec<GuardedAbort>,
}

impl InitialState {
    /// `environment` supplies the inputs. If `records_values`, violations carry the values that were read.
    ///
    /// If the top-level assumptions are constantly false, the state has no shared variables and no processes.
    pub fn new(
        program: &Program,
        process_count: usize,
        environment: &mut dyn EvaluationEnvironment,
        records_values: bool,
    ) -> InitialState {
        let mut builder = InitialStateBuilder::new(program, process_count, environment);
        builder.records_values = records_values;
        for variable in &program.read_only {
            builder.add_read_only(variable);
        }
        for assumption in &program.assumptions {
            builder.add_assumption(assumption.span, ProcessView::empty(), &[], |evaluator| {
                evaluator.evaluate_condition(assumption)
            });
        }
        if builder.state.input_assumptions().is_false() {
            return builder.state;
        }
        for variable in &program.shared {
            let value = builder.evaluate_initializer(variable, ProcessView::empty());
            builder.state.shared.push(value);
        }
        for pid in ProcessId::all(process_count) {
            builder.add_process(pid);
        }
        builder.assume_preconditions();
        builder.state
    }

    /// The conjunction of all assumptions.
    pub fn input_assumptions(&self) -> Cond {
        Cond::all(self.assumptions.iter().map(|assumption| assumption.condition))
    }
}

/// The least and the greatest count of the program's `processes` item, if it has one that evaluates without error.
pub fn process_counts(program: &Program) -> Option<(Term, Term)> {
    let (low, high) = program.processes.as_ref()?;
    let mut environment = ConstantEnvironment;
    let mut builder = InitialStateBuilder::new(program, 1, &mut environment);
    for variable in &program.read_only {
        if variable.is_input {
            builder.state.read_only.push(Value::UNDEFINED);
        } else {
            builder.add_read_only(variable);
        }
    }
    let counts = builder
        .evaluate_top_level(low.span, |evaluator| (evaluator.evaluate_scalar(low), evaluator.evaluate_scalar(high)));
    counts.is_invalid.is_false().then_some(counts.value)
}

/// Wraps the engine's environment, and lets initializers read the shared variables that precede them.
struct InitializerEnvironment<'a> {
    shared: &'a [Value],
    inner: &'a mut dyn EvaluationEnvironment,
}

impl EvaluationEnvironment for InitializerEnvironment<'_> {
    fn read_shared(&mut self, variable: usize, _element: Option<usize>) -> Value {
        self.shared[variable].clone()
    }

    fn record_reached(&mut self, span: Span, condition: Cond) {
        self.inner.record_reached(span, condition);
    }

    fn fresh_value(&mut self, request: &NondetRequest, aborts: &mut StepAborts) -> Value {
        self.inner.fresh_value(request, aborts)
    }

    fn size_bound(&mut self, site: BoundSite, required: Term) -> usize {
        self.inner.size_bound(site, required)
    }
}

/// The result of evaluating one top-level item.
struct Evaluated<T> {
    value: T,
    /// The condition that `value` is meaningless, and so must not be used to exclude an input.
    is_invalid: Cond,
}

struct InitialStateBuilder<'a> {
    program: &'a Program,
    process_count: usize,
    environment: &'a mut dyn EvaluationEnvironment,
    records_values: bool,
    state: InitialState,
}

impl<'a> InitialStateBuilder<'a> {
    fn new(program: &'a Program, process_count: usize, environment: &'a mut dyn EvaluationEnvironment) -> Self {
        let state = InitialState {
            read_only: Vec::new(),
            shared: Vec::new(),
            processes: Vec::new(),
            assumptions: Vec::new(),
            aborts: Vec::new(),
        };
        InitialStateBuilder { program, process_count, environment, records_values: false, state }
    }

    /// Evaluates one item with aborts of its own. Later items are thus evaluated even after an unconditional
    /// run-time error, which a later assumption can still exclude.
    fn evaluate_item<T>(
        &mut self,
        site: Span,
        view: ProcessView,
        peers: &[ProcessView],
        body: impl FnOnce(&mut Evaluator) -> T,
    ) -> Evaluated<T> {
        budget::consume_fuel(1);
        let context = EvaluationContext {
            program: self.program,
            process_count: self.process_count,
            read_only: &self.state.read_only,
        };
        let mut environment = InitializerEnvironment { shared: &self.state.shared, inner: self.environment };
        let mut aborts = StepAborts { values_read: self.records_values.then(Vec::new), ..StepAborts::default() };
        let mut evaluator = Evaluator::new(context, view, &mut environment, &mut aborts, site);
        evaluator.peers = peers;
        let (value, reads_past_bound) = evaluator.track_reads_past_bound(body);
        let invalidating_aborts = aborts.list.iter().filter(|abort| invalidates_result(abort));
        let is_invalid = reads_past_bound | Cond::any(invalidating_aborts.map(|abort| abort.condition));
        self.state.aborts.append(&mut aborts.list);
        Evaluated { value, is_invalid }
    }

    /// Evaluates an item that reads no variable of a process.
    fn evaluate_top_level<T>(&mut self, site: Span, body: impl FnOnce(&mut Evaluator) -> T) -> Evaluated<T> {
        self.evaluate_item(site, ProcessView::empty(), &[], body)
    }

    fn add_assumption(
        &mut self,
        span: Span,
        view: ProcessView,
        peers: &[ProcessView],
        evaluate_condition: impl FnOnce(&mut Evaluator) -> Cond,
    ) {
        let holds = self.evaluate_item(span, view, peers, evaluate_condition);
        self.state.assumptions.push(InputAssumption { condition: holds.value | holds.is_invalid, span });
    }

    fn evaluate_initializer(&mut self, variable: &Variable, view: ProcessView) -> Value {
        let Evaluated { value, is_invalid } = self.evaluate_item(variable.span, view, &[], |evaluator| {
            evaluator.evaluate_declaration(&variable.lengths, variable.initializer.as_ref())
        });
        // An invalid value is made undefined. A `requires` that reads it then fails too, and so excludes nothing.
        if is_invalid.is_true() || self.program.entry_function().contract.is_some() {
            Value::ite(is_invalid, &Value::UNDEFINED, &value)
        } else {
            value
        }
    }

    fn request_input(&mut self, request: &NondetRequest) -> Value {
        self.evaluate_top_level(request.span, |evaluator| evaluator.environment.fresh_value(request, evaluator.aborts))
            .value
    }

    /// Adds a constant or an input, and the assumption that its elements are in its declared range.
    fn add_read_only(&mut self, ReadOnlyVariable { variable, is_input, range }: &ReadOnlyVariable) {
        let declared_range = self.evaluate_top_level(variable.span, |evaluator| {
            range.as_ref().map(|(low, high)| (evaluator.evaluate_scalar(low), evaluator.evaluate_scalar(high)))
        });
        let value = if *is_input && variable.initializer.is_none() {
            let shape =
                self.evaluate_top_level(variable.span, |evaluator| evaluator.evaluate_lengths(&variable.lengths));
            let valid_range = if declared_range.is_invalid.is_false() { declared_range.value } else { None };
            self.request_input(&NondetRequest {
                name: variable.name.clone(),
                span: variable.span,
                ty: variable.ty,
                shape: &shape.value,
                range: Interval::from_bounds(valid_range).intersect(variable.ty.range()),
                may_be_undefined: false,
                copy_count: 1,
            })
        } else {
            self.evaluate_initializer(variable, ProcessView::empty())
        };
        if let Some((low, high)) = declared_range.value {
            let mut conjuncts = Vec::new();
            value.visit_elements(Cond::TRUE, &mut |in_bounds, element| {
                let in_range = element.is_between(low, high) & element.is_in_range(variable.ty.range());
                conjuncts.push(in_bounds.implies(in_range));
            });
            let condition = Cond::all(conjuncts) | declared_range.is_invalid;
            self.state.assumptions.push(InputAssumption { condition, span: variable.span });
        }
        self.state.read_only.push(value);
    }

    fn add_process(&mut self, pid: ProcessId) {
        let program = self.program;
        let mut globals = Vec::new();
        for variable in &program.globals {
            let value = self.evaluate_initializer(variable, ProcessView::new(pid, &globals, &[]));
            globals.push(value);
        }
        let is_caller = self.is_caller(pid);
        let mut arguments = Vec::new();
        if program.entry.is_function_harness && is_caller {
            arguments = self.request_arguments(pid);
            self.havoc_globals(pid, &mut globals);
        }
        // A process that does not call the entry function starts at the `Exit` that follows the `Call`.
        let pc = if is_caller { program.entry.start } else { program.entry.start + 1 };
        let frame =
            Frame { function: program.entry.function, pc, locals: arguments, is_atomic: false, recursion_depth: 0 };
        self.state.processes.push(Process { globals, frames: vec![frame], segment: Term::ZERO });
    }

    /// Whether process `pid` calls the entry function.
    fn is_caller(&self, pid: ProcessId) -> bool {
        self.program.entry.caller.is_none_or(|caller| caller == pid)
    }

    fn caller_count(&self) -> usize {
        if self.program.entry.caller.is_some() { 1 } else { self.process_count }
    }

    /// For a function harness: returns nondeterministic arguments.
    fn request_arguments(&mut self, pid: ProcessId) -> Vec<Value> {
        let function = self.program.entry_function();
        let mut arguments = Vec::new();
        for parameter in &function.locals[..function.parameter_count] {
            let shape: Lengths = smallvec::smallvec![None; parameter.ty.rank];
            arguments.push(self.request_input(&NondetRequest {
                name: format!("{}@{pid}", parameter.name),
                span: parameter.span,
                ty: parameter.ty,
                shape: &shape,
                range: parameter.ty.range(),
                may_be_undefined: false,
                copy_count: self.caller_count(),
            }));
        }
        arguments
    }

    /// For a function harness: replaces the `globals` by nondeterministic values with the same fixed lengths.
    fn havoc_globals(&mut self, pid: ProcessId, globals: &mut [Value]) {
        let program = self.program;
        let function = program.entry_function();
        let parameters = &function.locals[..function.parameter_count];
        for (index, (variable, value)) in program.globals.iter().zip(globals).enumerate() {
            let mut shape = Lengths::new();
            for (dimension, length_expr) in variable.lengths.iter().enumerate() {
                let length = value.shape().get(dimension).map_or(Term::ZERO, |&length| defined_part(length));
                shape.push(length_expr.is_some().then_some(length));
            }
            let is_shadowed = parameters.iter().any(|parameter| parameter.name == variable.name);
            let prefix = if is_shadowed { SHADOWED_GLOBAL_PREFIX } else { "" };
            *value = self.request_input(&NondetRequest {
                name: format!("{prefix}{}@{pid}", variable.name),
                span: variable.span,
                ty: variable.ty,
                shape: &shape,
                range: variable.ty.range(),
                // The stub accepts calls at which a write-only global is undefined, so its proof must cover them.
                may_be_undefined: program.entry.justifies_stub && function.global_uses[index] == GlobalUse::WriteOnly,
                copy_count: self.caller_count(),
            });
        }
    }

    /// Assumes the `requires` clauses of the entry function on each process that calls it.
    fn assume_preconditions(&mut self) {
        let Some(contract) = &self.program.entry_function().contract else { return };
        let take_snapshot = |process: &Process| Snapshot {
            parameters: process.frame().locals.clone(),
            old_globals: process.globals.clone(),
            globals: process.globals.clone(),
            result: Value::UNDEFINED,
        };
        let snapshots: Vec<Snapshot> = self.state.processes.iter().map(take_snapshot).collect();
        let views = Snapshot::views(&snapshots);
        for clause in contract.clauses.iter().filter(|clause| matches!(clause.kind, ClauseKind::Requires(_))) {
            for &view in &views {
                if self.is_caller(view.pid) {
                    self.add_assumption(clause.span, view, &views, |evaluator| {
                        evaluator.clause_holds(contract, clause, Boundary::Entry)
                    });
                }
            }
        }
    }
}

/// Whether `abort` makes the result of an evaluation meaningless. An array that exceeds its length bound does not:
/// its items up to the bound are correct, and reads beyond the bound are tracked separately.
fn invalidates_result(abort: &GuardedAbort) -> bool {
    match abort.kind {
        AbortKind::BoundExceeded(exceeded) => !exceeded.site.kind.is_length(),
        AbortKind::Violation(_) | AbortKind::AssumptionFailed(_) | AbortKind::Blocked => true,
    }
}
