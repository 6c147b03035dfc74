//! The state of an evaluation, and its primitives: guards, run-time checks, and reads of variables and items.

use super::abort::{AbortKind, BoundExceeded, BoundSite, StepAborts};
use super::environment::EvaluationEnvironment;
use super::value::{Value, feasible_indices};
use crate::base::index::ProcessId;
use crate::base::source::Span;
use crate::base::verdict::{Kind as ViolationKind, Violation};
use crate::ir::{Program, Var};
use crate::smt::term::{Cond, Term};

/// What does not change during an execution.
#[derive(Clone, Copy)]
pub struct EvaluationContext<'a> {
    pub program: &'a Program,
    pub process_count: usize,
    /// The values of the constants and inputs.
    pub read_only: &'a [Value],
}

/// The variables of one process.
#[derive(Clone, Copy)]
pub struct ProcessView<'a> {
    pub pid: ProcessId,
    pub globals: &'a [Value],
    pub locals: &'a [Value],
    /// In a contract: the parameters at the entry of the call.
    pub parameters: &'a [Value],
    /// In a contract: the globals at the entry of the call.
    pub old_globals: &'a [Value],
    /// In a contract: the return value.
    pub result: &'a Value,
}

impl<'a> ProcessView<'a> {
    pub fn new(pid: ProcessId, globals: &'a [Value], locals: &'a [Value]) -> Self {
        static NO_RESULT: Value = Value::UNDEFINED;
        ProcessView { pid, globals, locals, parameters: &[], old_globals: &[], result: &NO_RESULT }
    }

    /// The view for top-level expressions, which read no variable of a process.
    pub fn empty() -> Self {
        ProcessView::new(ProcessId::new(0), &[], &[])
    }

    /// One view for each process, given the globals of all processes in order.
    pub fn for_all_processes(globals: impl IntoIterator<Item = &'a Vec<Value>>) -> Vec<Self> {
        ProcessId::enumerate(globals).map(|(pid, globals)| ProcessView::new(pid, globals, &[])).collect()
    }
}

/// Evaluates expressions to terms. A run-time error is added to `aborts`, and evaluation continues with an
/// arbitrary value.
pub struct Evaluator<'a> {
    pub context: EvaluationContext<'a>,
    pub view: ProcessView<'a>,
    /// The views that `@` reads, by process.
    pub peers: &'a [ProcessView<'a>],
    pub environment: &'a mut dyn EvaluationEnvironment,
    pub aborts: &'a mut StepAborts,
    /// The statement, clause or invariant at which violations are reported.
    pub site: Span,
    /// The condition under which the current subexpression is evaluated.
    pub guard: Cond,
    /// The stack of variables that quantifiers, definitions and specs bind.
    pub bound_variables: Vec<Value>,
    /// The index in `bound` of the first variable of the current definition.
    pub(super) bound_base: usize,
    /// Whether globals are read from `view.old_globals`, as in `\old`.
    pub(super) reads_old_state: bool,
    /// Inside `watching_overrun`: the condition that an item beyond the length bound of its array was read.
    pub(super) reads_past_bound: Option<Cond>,
}

impl<'a> Evaluator<'a> {
    #[inline]
    pub fn new(
        context: EvaluationContext<'a>,
        view: ProcessView<'a>,
        environment: &'a mut dyn EvaluationEnvironment,
        aborts: &'a mut StepAborts,
        site: Span,
    ) -> Self {
        let mut evaluator = Evaluator {
            context,
            view,
            peers: &[],
            environment,
            aborts,
            site,
            guard: Cond::TRUE,
            bound_variables: Vec::new(),
            bound_base: 0,
            reads_old_state: false,
            reads_past_bound: None,
        };
        evaluator.begin_site(site);
        evaluator
    }

    /// Begins the evaluation of the statement, clause or invariant at `site`.
    #[inline]
    pub fn begin_site(&mut self, site: Span) {
        self.site = site;
        if let Some(values_read) = &mut self.aborts.values_read {
            values_read.clear();
        }
    }

    /// The source text of `span`.
    pub fn snippet(&self, span: Span) -> String {
        self.context.program.sources.snippet(span)
    }

    /// Records a violation that happens if `condition` and the guard hold.
    #[inline]
    pub fn report_violation_if(
        &mut self,
        condition: Cond,
        kind: ViolationKind,
        primary_span: Span,
        format_message: impl FnOnce(&Self) -> String,
    ) {
        if !condition.is_false() {
            self.record_violation(self.guard & condition, kind, primary_span, format_message);
        }
    }

    #[cold]
    fn record_violation(
        &mut self,
        condition: Cond,
        kind: ViolationKind,
        primary_span: Span,
        format_message: impl FnOnce(&Self) -> String,
    ) {
        let mut violation = Violation::new(kind, self.site, Some(self.view.pid), String::new());
        // A conditional violation needs no details: replay finds it again, unconditionally.
        if condition.is_true() && !self.aborts.has_unconditional_abort {
            let values_read = self.aborts.values_read.iter().flatten();
            violation.values = values_read.map(|(span, value)| (*span, value.to_string())).collect();
            violation.primary_span = primary_span;
            violation.message = format_message(self);
        }
        self.aborts.push(condition, AbortKind::Violation(Box::new(violation)));
    }

    /// Returns the bound for the symbolic size `required`, and aborts the executions that exceed it.
    pub(super) fn apply_size_bound(&mut self, site: BoundSite, required: Term) -> usize {
        let bound = self.environment.size_bound(site, required);
        let is_exceeded = self.guard & Term::from(bound).less_than(required);
        self.aborts.push(is_exceeded, AbortKind::BoundExceeded(BoundExceeded { site, bound, required }));
        bound
    }

    /// Runs `body`, and also returns the condition that it reads an array beyond its length bound. The caller must
    /// then treat an assumption as true: excluding such inputs would hide that they exceed the bound.
    pub(super) fn track_reads_past_bound<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> (T, Cond) {
        self.reads_past_bound = Some(Cond::FALSE);
        let result = body(self);
        (result, self.reads_past_bound.take().unwrap_or(Cond::FALSE))
    }

    /// Records that the items of `array` are read up to, but not including, the index `end`.
    pub(super) fn record_items_read(&mut self, array: &Value, end: Term) {
        if let Some(reads_past_bound) = &mut self.reads_past_bound {
            let stored_count = Term::from(array.items().len());
            *reads_past_bound |= self.guard & stored_count.less_than(end.minimum(array.length()));
        }
    }

    /// Runs `body` with `condition` added to the guard. Returns `None`, without running it, if it is unreachable.
    pub fn with_guard<T>(&mut self, condition: Cond, body: impl FnOnce(&mut Self) -> T) -> Option<T> {
        let outer_guard = self.guard;
        self.guard &= condition;
        let is_reachable = !self.guard.is_false() && !self.aborts.has_unconditional_abort;
        let result = if is_reachable { Some(body(self)) } else { None };
        self.guard = outer_guard;
        result
    }

    /// Runs `body` on the globals as they were at the entry of the call.
    pub(super) fn with_old_state<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> T {
        let outer_reads_old_state = std::mem::replace(&mut self.reads_old_state, true);
        let result = body(self);
        self.reads_old_state = outer_reads_old_state;
        result
    }

    /// Returns the whole variable, which may be undefined. If `element` is `Some`, only that element will be read.
    #[inline]
    pub(super) fn load_variable(&mut self, var: Var, element: Option<usize>) -> Value {
        match var {
            Var::Local(local) => self.view.locals[local].clone(),
            Var::Parameter(index) => self.view.parameters[index].clone(),
            Var::Global(index) if self.reads_old_state => self.view.old_globals[index].clone(),
            Var::Global(index) => self.view.globals[index].clone(),
            Var::Shared(index) => self.environment.read_shared(index, element),
            Var::Bound(index) => self.bound_variables[self.bound_base + index].clone(),
            Var::ReadOnly(index) => {
                self.environment.record_input_read(index, element);
                self.context.read_only[index].clone()
            }
        }
    }

    /// Returns the item of `array` at `index`, which may be undefined. The caller checks that `index` is valid.
    pub(super) fn load_item(&mut self, array: &Value, index: Term) -> Value {
        if let Some(slice) = array.channel_slice() {
            return self.environment.message_at(slice.channel, slice.start + index);
        }
        if self.reads_past_bound.is_some() {
            self.record_items_read(array, index + Term::ONE);
        }
        let items = array.items();
        let mut candidates = feasible_indices(index, items.len()).rev();
        let Some(last) = candidates.next() else { return Value::UNDEFINED };
        let mut item = items[last].clone();
        for candidate in candidates {
            item = Value::ite(index.equals(candidate.into()), &items[candidate], &item);
        }
        item
    }

    /// Checks that `value` is defined, and returns its defined part. `index` names the element in the message.
    #[inline]
    pub(super) fn unwrap_defined(&mut self, value: Value, span: Span, index: Option<Term>) -> Value {
        let (is_defined, value) = value.split_definedness();
        self.report_violation_if(!is_defined, ViolationKind::Uninitialized, span, |this| {
            let text = this.snippet(span);
            if text.ends_with(')') {
                return format!("`{text}` returned no value");
            }
            let index_note = index.map(|index| format!(" (index {index})")).unwrap_or_default();
            format!("uninitialized variable `{text}`{index_note}")
        });
        value
    }

    #[inline]
    pub(super) fn check_index(&mut self, array: &Value, index: Term, array_span: Span, span: Span) {
        let length = array.length();
        self.report_violation_if(!index.is_valid_index(length), ViolationKind::IndexOutOfBounds, span, |this| {
            format!("index {index} is out of bounds for `{}` (length {length})", this.snippet(array_span))
        });
    }

    /// Checks that `peer` is the ID of a process.
    #[inline]
    pub(super) fn check_peer(&mut self, peer: Term, span: Span) {
        let process_count = self.context.process_count;
        self.report_violation_if(!peer.is_valid_index(process_count.into()), ViolationKind::InvalidPeer, span, |_| {
            format!("invalid process ID {peer}: the processes are 0 .. {}", process_count - 1)
        });
    }
}
