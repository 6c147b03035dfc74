//! Executes one instruction, and computes the condition under which it is enabled.

use super::abort::{AbortKind, BoundKind, BoundSite};
use super::communication::{
    Envelope, OutgoingMessage, PendingSend, PendingSends, ReceivePattern, ReceiveRequest, SendCompletion,
    send_completion,
};
use super::execution_environment::AwaitedPeer;
use super::interpreter::Interpreter;
use super::process::Frame;
use super::value::Value;
use crate::base::budget;
use crate::base::limits;
use crate::base::source::Span;
use crate::base::verdict::Kind as ViolationKind;
use crate::ir::{EventId, Expr, FunctionId, Instruction, LocalId, Op, Pc, PrintArgument};
use crate::smt::term::{Cond, Term};

/// What a process needs from other processes before its next step can begin.
/// A false `await` is not among these: it aborts its step with [`AbortKind::Blocked`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum EnablingCondition {
    Always,
    MessageAvailable(ReceivePattern),
    /// The channel of each of these sends must have buffer space.
    BufferSpace(PendingSends),
    /// In a contract stub: these processes must have entered the call.
    PeersEntered(Vec<AwaitedPeer>),
}

/// A branch on a symbolic condition. The process has continued as if `condition` held.
#[derive(Clone, Copy, Debug)]
pub struct Fork {
    pub condition: Cond,
    pub else_pc: Pc,
}

/// An evaluated argument of `print`.
enum PrintPart<'a> {
    Text(&'a str),
    Value(Value),
}

impl Interpreter<'_> {
    /// Evaluates the operands that decide whether the next instruction is enabled, adding their run-time errors
    /// to `aborts`. An instruction with an unconditional error is always enabled, so that the error is reported.
    pub fn enabling_condition(&mut self) -> EnablingCondition {
        let condition = match &self.process.instruction(self.context.program).op {
            Op::Receive { source, tag, .. } => {
                EnablingCondition::MessageAvailable(self.evaluate_receive_pattern(source.as_ref(), tag))
            }
            Op::ContractStub => EnablingCondition::PeersEntered(self.awaited_processes()),
            Op::WaitSend { .. } => {
                let sends = self.process.pending_sends(self.context.program, self.pid);
                if sends.is_empty() { EnablingCondition::Always } else { EnablingCondition::BufferSpace(sends) }
            }
            Op::Skip
            | Op::Declare { .. }
            | Op::Assign { .. }
            | Op::Branch { .. }
            | Op::Jump(_)
            | Op::EnterLoop { .. }
            | Op::BeginIteration { .. }
            | Op::Call { .. }
            | Op::Return(_)
            | Op::Send { .. }
            | Op::Assert(_)
            | Op::Assume(_)
            | Op::Await(_)
            | Op::Print(_)
            | Op::Emit { .. }
            | Op::Exit => EnablingCondition::Always,
        };
        if self.aborts.has_unconditional_abort { EnablingCondition::Always } else { condition }
    }

    /// Executes the next instruction, which must be enabled. An unconditional abort leaves the `pc` unchanged.
    /// At a branch on a symbolic condition, it continues as if the condition held and returns the [`Fork`].
    pub fn execute(&mut self) -> Option<Fork> {
        budget::consume_fuel(1);
        let pc = self.process.pc();
        let instruction = &self.context.program.code[pc];
        let span = instruction.span;
        let mut next_pc = pc + 1;
        let mut fork = None;
        match &instruction.op {
            Op::Skip => {}
            Op::Exit => next_pc = pc,
            Op::Jump(target) => next_pc = *target,
            Op::Branch { condition, else_pc } => match self.evaluator().evaluate_condition(condition) {
                Cond::TRUE => {}
                Cond::FALSE => next_pc = *else_pc,
                symbolic => fork = Some(Fork { condition: symbolic, else_pc: *else_pc }),
            },
            Op::Declare { local, lengths, initializer } => {
                self.execute_declaration(*local, lengths, initializer.as_ref())
            }
            Op::Assign { place, operator, value } => self.execute_assignment(place, *operator, value),
            Op::EnterLoop { counter } => self.set_local(*counter, Term::ZERO.into()),
            Op::BeginIteration { counter, is_forever } => {
                let kind = if *is_forever { BoundKind::Forever } else { BoundKind::SymbolicLoop };
                self.count_iteration(*counter, BoundSite { span, kind });
            }
            Op::Call { function, arguments, .. } => {
                self.push_frame(*function, arguments, instruction);
                return None;
            }
            Op::Return(value) => {
                let result = value.as_ref().map_or(Value::UNDEFINED, |value| self.evaluator().evaluate(value));
                self.pop_frame(result, span);
                return None;
            }
            Op::ContractStub => {
                let result = self.apply_contract();
                self.pop_frame(result, span);
                return None;
            }
            Op::Send { value, ty, destination, tag, request } => {
                let source = self.pid;
                let segment = self.process.segment;
                let mut evaluator = self.evaluator();
                let payload = evaluator.evaluate(value);
                let envelope = Envelope {
                    source,
                    destination: evaluator.evaluate_scalar(destination),
                    tag: evaluator.evaluate_scalar(tag),
                };
                evaluator.check_peer(envelope.destination, destination.span);
                self.execute_send(OutgoingMessage { envelope, payload, ty: *ty, segment, span }, *request);
            }
            Op::WaitSend { request } => self.process.frame_mut().request_mut(*request).fill(Value::UNDEFINED),
            Op::Receive { source, tag, ty, message, sender } => {
                let pattern = self.evaluate_receive_pattern(source.as_ref(), tag);
                self.execute_receive(ReceiveRequest { pattern, ty: *ty, span }, *message, *sender);
            }
            Op::Assert(condition) => self.execute_assert(condition, span),
            Op::Assume(condition) => {
                let holds = self.evaluator().evaluate_condition(condition);
                self.aborts.push(!holds, AbortKind::AssumptionFailed(span));
            }
            Op::Await(condition) => {
                let holds = self.evaluator().evaluate_condition(condition);
                self.aborts.push(!holds, AbortKind::Blocked);
            }
            Op::Print(arguments) => self.execute_print(arguments),
            Op::Emit { event, arguments } => self.execute_emit(*event, arguments, span),
        }
        if !self.aborts.has_unconditional_abort {
            self.process.frame_mut().pc = next_pc;
        }
        fork
    }

    #[inline]
    fn count_iteration(&mut self, counter: LocalId, site: BoundSite) {
        if self.environment.is_bounded() {
            let count = self.process.frame().locals[counter].scalar_value();
            self.set_local(counter, (count + Term::ONE).into());
            self.check_unwinding_bound(site, count);
        }
    }

    /// The unwinding assertion of a loop or a recursion that has been unwound `count` times so far.
    fn check_unwinding_bound(&mut self, site: BoundSite, count: Term) {
        if let Some(exceeded) = self.environment.check_bound(site, count, self.process.frames.len()) {
            self.aborts.push(Term::from(exceeded.bound).less_equal(count), AbortKind::BoundExceeded(exceeded));
        }
    }

    /// Appends `message` to its channel. A send that may have to wait is recorded for the `WaitSend` that follows:
    /// in its own `request`, or inside `atomic` in the request of the block.
    fn execute_send(&mut self, message: OutgoingMessage, request: Option<LocalId>) {
        if self.aborts.has_unconditional_abort {
            return;
        }
        let program = self.context.program;
        // Lowering gives no request to a send that is written inside `atomic`, but its function may be called there.
        let own_request = request.filter(|_| !self.process.frame().is_atomic);
        let waits = match send_completion(program.buffer) {
            SendCompletion::Eager => return self.environment.send(message, self.aborts),
            SendCompletion::WhenBuffered => Term::ONE,
            SendCompletion::Nondeterministic if own_request.is_some() => {
                self.environment.choose(Cond::TRUE, Some((Term::ZERO, Term::ONE)), message.span)
            }
            SendCompletion::Nondeterministic => self.environment.choose_wait_after_block(message.span),
        };
        let envelope = message.envelope;
        match own_request {
            Some(request) => self.process.frame_mut().write_request(request, envelope, waits),
            None => self.process.defer_send(program, PendingSend { envelope, waits: waits.is_nonzero() }),
        }
        self.environment.send(message, self.aborts);
    }

    /// `source_expr` is `None` for a wildcard.
    fn evaluate_receive_pattern(&mut self, source_expr: Option<&Expr>, tag_expr: &Expr) -> ReceivePattern {
        let mut evaluator = self.evaluator();
        let source = source_expr.map(|expr| evaluator.evaluate_scalar(expr));
        let tag = evaluator.evaluate_scalar(tag_expr);
        if let (Some(source), Some(expr)) = (source, source_expr) {
            evaluator.check_peer(source, expr.span);
        }
        ReceivePattern { receiver: self.pid, source, tag }
    }

    fn execute_receive(&mut self, request: ReceiveRequest, payload_local: LocalId, sender_local: Option<LocalId>) {
        if self.aborts.has_unconditional_abort {
            return;
        }
        let received = self.environment.receive(request, self.aborts);
        self.evaluator().report_violation_if(
            !received.type_matches,
            ViolationKind::ShapeMismatch,
            request.span,
            |_| {
                format!(
                    "the message {} from process {} is not of type `{}`",
                    received.payload, received.sender, request.ty
                )
            },
        );
        self.set_local(payload_local, received.payload);
        if let Some(sender_local) = sender_local {
            self.set_local(sender_local, received.sender.into());
        }
    }

    fn execute_assert(&mut self, condition: &Expr, span: Span) {
        self.environment.record_reached(span, Cond::TRUE);
        let mut evaluator = self.evaluator();
        let holds = evaluator.evaluate_condition(condition);
        evaluator.report_violation_if(!holds, ViolationKind::Assertion, condition.span, |this| {
            format!("`{}` is false", this.snippet(condition.span))
        });
    }

    fn execute_print(&mut self, arguments: &[PrintArgument]) {
        let mut evaluator = self.evaluator();
        let mut parts = Vec::with_capacity(arguments.len());
        for argument in arguments {
            parts.push(match argument {
                PrintArgument::Text(text) => PrintPart::Text(text),
                PrintArgument::Value(expr) => PrintPart::Value(evaluator.evaluate(expr)),
            });
        }
        if self.aborts.has_unconditional_abort {
            return;
        }
        let format_part = |part: &PrintPart| match part {
            PrintPart::Text(text) => (*text).to_owned(),
            PrintPart::Value(value) => format!("{value:#}"),
        };
        self.environment.record_print(&|| parts.iter().map(format_part).collect());
    }

    fn execute_emit(&mut self, event: EventId, arguments: &[Expr], span: Span) {
        let mut evaluator = self.evaluator();
        let arguments = arguments.iter().map(|argument| evaluator.evaluate_scalar(argument)).collect();
        if !self.aborts.has_unconditional_abort {
            self.environment.emit(event, arguments, span, self.aborts);
        }
    }

    /// Executes the instruction `call`. The caller's `pc` stays at it until the callee returns.
    fn push_frame(&mut self, function: FunctionId, arguments: &[Expr], call: &Instruction) {
        let callee = &self.context.program.functions[function];
        let mut evaluator = self.evaluator();
        let mut locals: Vec<Value> = Vec::with_capacity(callee.locals.len());
        locals.extend(arguments.iter().map(|argument| evaluator.evaluate(argument)));
        locals.resize(callee.locals.len(), Value::UNDEFINED);
        budget::consume_fuel(locals.len() as u64 / 16);
        if self.process.frames.len() > limits::MAX_CALL_DEPTH {
            budget::abort_limit_exceeded(format!(
                "the call depth of `{}` exceeds the limit of {}",
                callee.name,
                limits::MAX_CALL_DEPTH
            ));
        }
        // The first frame names the entry function, but is not a call of it.
        let enclosing_call = self.process.frames[1..].iter().rfind(|frame| frame.function == function);
        let recursion_depth = enclosing_call.map_or(0, |frame| frame.recursion_depth + 1);
        if recursion_depth > 0 && self.environment.is_bounded() {
            let site = BoundSite { span: callee.span, kind: BoundKind::SymbolicRecursion };
            self.check_unwinding_bound(site, (recursion_depth - 1).into());
        }
        if self.aborts.has_unconditional_abort {
            return;
        }
        let is_atomic = call.is_atomic || self.process.frame().is_atomic;
        self.process.frames.push(Frame { function, pc: callee.code.start, locals, is_atomic, recursion_depth });
        self.enter_contract(call.span);
    }

    /// Returns `result` from the current function, and continues after the call.
    fn pop_frame(&mut self, result: Value, span: Span) {
        self.exit_contract(&result, span);
        if self.aborts.has_unconditional_abort {
            return;
        }
        self.process.frames.pop();
        let Op::Call { result: result_local, .. } = self.process.instruction(self.context.program).op else {
            unreachable!("the frame of a caller is at its `Call`")
        };
        if let Some(result_local) = result_local {
            self.set_local(result_local, result);
        }
        self.process.frame_mut().pc += 1;
    }
}
