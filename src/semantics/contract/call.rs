//! The entry and exit of a function that has a contract.
//!
//! A process checks the clauses without `@` itself. For a collective function it also passes a `CollectiveEvent` to
//! its environment, which evaluates the clauses with `@` once it has the corresponding event of every process.

use super::clauses::ClauseFilter;
use crate::base::index::ProcessId;
use crate::base::source::Span;
use crate::ir::{CallMode, ClauseKind, Contract, Function};
use crate::semantics::snapshot::{Boundary, Snapshot};
use crate::semantics::{
    AbortKind, AwaitedPeer, CollectiveEvent, EvaluationContext, EvaluationEnvironment, Evaluator, Interpreter,
    StepAborts, Value,
};
use crate::smt::term::{Cond, Term};

impl<'a> Interpreter<'a> {
    /// The function of the top stack frame.
    pub fn current_function(&self) -> &'a Function {
        &self.context.program.functions[self.process.frame().function]
    }

    /// Whether the top frame is that of the harness's entry call. The bottom frame only makes that call.
    fn is_in_entry_call(&self) -> bool {
        self.process.frames.len() == 2
    }

    /// Combines the state that `save_entry_state` saved with the current globals and `result`.
    pub(super) fn take_snapshot(&self, contract: &Contract, result: &Value) -> Snapshot {
        let saved_state = &self.process.frame().locals[contract.first_snapshot_local.index()..];
        let (parameters, after_parameters) = saved_state.split_at(self.current_function().parameter_count);
        let globals = self.process.globals.clone();
        Snapshot {
            parameters: parameters.to_vec(),
            old_globals: after_parameters[..globals.len()].to_vec(),
            globals,
            result: result.clone(),
        }
    }

    /// An evaluator whose variables are those of `snapshot`.
    pub(super) fn contract_evaluator<'e>(&'e mut self, snapshot: &'e Snapshot) -> Evaluator<'e> {
        let site = self.current_function().span;
        Evaluator::new(self.context, snapshot.view(self.pid), self.environment, self.aborts, site)
    }

    /// Copies the parameters, the globals and the segment into the contract's snapshot locals.
    fn save_entry_state(&mut self, contract: &Contract) {
        let parameters = &self.process.frame().locals[..self.current_function().parameter_count];
        let entry_state: Vec<Value> =
            parameters.iter().chain(&self.process.globals).cloned().chain([self.process.segment.into()]).collect();
        for (offset, value) in entry_state.into_iter().enumerate() {
            self.set_local(contract.first_snapshot_local.offset(offset), value);
        }
    }

    /// The segment that `save_entry_state` saved.
    fn saved_entry_segment(&self, contract: &Contract) -> Term {
        let offset = self.current_function().parameter_count + self.process.globals.len();
        self.process.frame().locals[contract.first_snapshot_local.offset(offset)].scalar_value()
    }

    /// Checks the contract, if there is one, of the function whose frame has just been pushed.
    pub fn enter_contract(&mut self, call_span: Span) {
        let function = self.current_function();
        let Some(contract) = &function.contract else { return };
        self.save_entry_state(contract);
        let snapshot = self.take_snapshot(contract, &Value::UNDEFINED);
        let mut evaluator = self.contract_evaluator(&snapshot);
        for (index, behavior) in contract.behaviors.iter().enumerate() {
            let applies = evaluator.behavior_applies(contract, index);
            if let Some((_, name_span)) = behavior.name {
                evaluator.environment.record_reached(name_span, applies);
            }
        }
        evaluator.check_contract(function, Boundary::Entry, ClauseFilter::Local);
        self.label_contract_violation(call_span, format_args!("`{}` is called here", function.name));
        if function.is_stubbed {
            self.check_stub_call(&snapshot, call_span);
        }
        self.emit_collective_event(contract, Boundary::Entry, snapshot, Vec::new(), call_span);
    }

    /// Checks the contract, if there is one, of the function that is about to return `result`.
    pub fn exit_contract(&mut self, result: &Value, return_span: Span) {
        let function = self.current_function();
        let Some(contract) = &function.contract else { return };
        if self.aborts.has_unconditional_abort {
            return;
        }
        let snapshot = self.take_snapshot(contract, result);
        let mut awaited = Vec::new();
        // A stub has already assumed its postconditions, and has blocked until the awaited processes entered.
        if !function.is_stubbed {
            self.contract_evaluator(&snapshot).check_contract(function, Boundary::Exit, ClauseFilter::Local);
            self.label_contract_violation(return_span, format_args!("`{}` returns here", function.name));
            awaited = self.awaited_processes();
            if self.is_in_entry_call() && self.context.program.entry.justifies_stub {
                self.check_stub_exit(&snapshot, return_span);
            }
        }
        self.emit_collective_event(contract, Boundary::Exit, snapshot, awaited, return_span);
    }

    /// If the step ends in an unconditional violation, adds the call or return at `span` as a related location.
    fn label_contract_violation(&mut self, span: Span, label: std::fmt::Arguments) {
        if self.aborts.has_unconditional_abort
            && let Some(abort) = self.aborts.list.last_mut()
            && let AbortKind::Violation(violation) = &mut abort.kind
        {
            violation.related.push((span, label.to_string()));
        }
    }

    /// If `contract` is collective, starts the next segment and reports the entry or exit to the environment.
    fn emit_collective_event(
        &mut self,
        contract: &Contract,
        boundary: Boundary,
        snapshot: Snapshot,
        awaited: Vec<AwaitedPeer>,
        span: Span,
    ) {
        if !contract.is_collective || self.aborts.has_unconditional_abort {
            return;
        }
        let event = CollectiveEvent {
            function: self.process.frame().function,
            is_exit: boundary == Boundary::Exit,
            segment: self.process.segment,
            entry_segment: self.saved_entry_segment(contract),
            snapshot,
            awaited,
            is_precondition_assumed: boundary == Boundary::Entry && self.is_in_entry_call(),
            span,
        };
        if self.environment.is_bounded() {
            self.process.segment = event.segment + Term::ONE;
        }
        self.environment.collective_event(event, self.aborts);
    }

    /// The other processes that must have entered the current call before this process exits it.
    pub fn awaited_processes(&mut self) -> Vec<AwaitedPeer> {
        let function = self.current_function();
        let Some(contract) = &function.contract else { return Vec::new() };
        let own_pid = self.pid;
        let is_synchronized = self.context.program.entry.call_mode == CallMode::Synchronized;
        if is_synchronized && function.is_stubbed && contract.is_collective {
            let peers = ProcessId::all(self.context.process_count).filter(|&pid| pid != own_pid);
            return peers.map(|pid| AwaitedPeer { pid, condition: Cond::TRUE, clause: function.span }).collect();
        }
        if !contract.has_waitsfor() {
            return Vec::new();
        }

        let snapshot = self.take_snapshot(contract, &Value::UNDEFINED);
        let mut evaluator = self.contract_evaluator(&snapshot);
        let mut awaited = Vec::new();
        for clause in &contract.clauses {
            let ClauseKind::Waitsfor(sets) = &clause.kind else { continue };
            let members =
                evaluator.with_clause_guard(contract, clause, |evaluator| evaluator.evaluate_waitsfor_set(sets));
            let Some(members) = members else { continue };
            for member in members.value {
                let condition = members.applies & member.condition;
                if member.pid != own_pid && !condition.is_false() {
                    awaited.push(AwaitedPeer { pid: member.pid, condition, clause: clause.span });
                }
            }
        }
        awaited
    }
}

impl CollectiveEvent {
    /// Evaluates the clauses with `@` on every process, given the `snapshots` of all processes at this event.
    ///
    /// At the exit of a stub, returns the condition that the postconditions hold, for the caller to assume. At any
    /// other event, records the violated clauses in `aborts` and returns true.
    pub fn check_collective_clauses(
        &self,
        context: EvaluationContext,
        snapshots: &[Snapshot],
        environment: &mut dyn EvaluationEnvironment,
        aborts: &mut StepAborts,
    ) -> Cond {
        let function = &context.program.functions[self.function];
        let boundary = if self.is_exit { Boundary::Exit } else { Boundary::Entry };
        let views = Snapshot::views(snapshots);
        let mut evaluator = Evaluator::for_all_processes(context, &views, environment, aborts);
        let mut assumed_postconditions = Vec::new();
        for &view in &views {
            evaluator.view = view;
            if self.is_exit && function.is_stubbed {
                assumed_postconditions.push(evaluator.postcondition_holds(function, ClauseFilter::All));
            } else {
                evaluator.check_contract(function, boundary, ClauseFilter::Remote);
            }
        }
        Cond::all(assumed_postconditions)
    }
}
