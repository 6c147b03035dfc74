//! Lowers `send`, `recv` and `sendrecv`.

use super::Lowerer;
use super::coercion::TypedExpr;
use super::diagnostics::LoweringResult;
use crate::base::source::Span;
use crate::frontend::minimp::syntax::ast::{self, MessageStatement, ReceiveArguments, ReceiveSource, SendArguments};
use crate::ir::{Buffer, Effects, Expr, LocalId, Op, REQUEST_LOCAL_COUNT, Type};

/// The effects that the source or tag of a receive may have if it is reevaluated on each attempt to receive. With only
/// these, the expression is deterministic and has the same value for as long as the process is blocked. The reads of
/// labels and channels cannot occur in a statement.
const REPEATABLE_EFFECTS: Effects = Effects::READS_PID.union(Effects::READS_LABEL).union(Effects::READS_CHANNEL);

impl<'a> Lowerer<'a> {
    pub(super) fn lower_message_statement(
        &mut self,
        statement: &'a MessageStatement,
        span: Span,
    ) -> LoweringResult<()> {
        self.builder.begin_step(span);
        let request = match statement {
            MessageStatement::Send(SendArguments { value, destination, tag }) => {
                self.lower_send(value, destination, tag.as_ref())?
            }
            MessageStatement::SendCall { destination, value } => {
                self.record_send_call(destination, value, span);
                self.lower_send(value, destination, None)?
            }
            MessageStatement::Receive(ReceiveArguments { target, source, tag }) => {
                self.lower_receive(target, source, tag.as_ref())?;
                None
            }
            MessageStatement::ReceiveCall { first, second } => {
                let call = self.resolve_receive_call(first, second, span)?;
                self.lower_receive(call.target, call.source, None)?;
                None
            }
            // The wait for the send follows the receive, so a cycle of `sendrecv` does not deadlock without buffers.
            MessageStatement::SendReceive(send, receive) => {
                let request = self.lower_send(&send.value, &send.destination, send.tag.as_ref())?;
                self.builder.begin_step(span);
                self.lower_receive(&receive.target, &receive.source, receive.tag.as_ref())?;
                request
            }
        };
        if let Some(request) = request {
            self.builder.begin_step(span);
            self.builder.emit(Op::WaitSend { request });
        }
        Ok(())
    }

    /// Emits an `Op::Send`. Returns the first local of its request if the caller must emit an `Op::WaitSend`.
    fn lower_send(
        &mut self,
        value: &'a ast::Expr,
        destination: &'a ast::Expr,
        tag: Option<&'a ast::Expr>,
    ) -> LoweringResult<Option<LocalId>> {
        let mut operands = self.lower_operands([value, destination].into_iter().chain(tag))?.into_iter();
        let TypedExpr { expr: value, ty } = operands.next().expect("`value` was lowered");
        let destination = operands.next().expect("`destination` was lowered").into_scalar()?;
        let tag = match operands.next() {
            Some(tag) => tag.into_scalar()?,
            None => Expr::integer(0, value.span),
        };
        let ty = ty.as_message();
        self.message_types.entry(ty).or_insert(self.builder.span());

        // An `atomic` block waits for all of its sends at its exit.
        let needs_wait = self.program.buffer != Buffer::Unbounded && !self.builder.is_atomic();
        let request =
            if needs_wait { Some(self.builder.allocate_temporaries(Type::INT, REQUEST_LOCAL_COUNT)) } else { None };
        self.builder.emit(Op::Send { value, ty, destination, tag, request });
        Ok(request)
    }

    /// Emits an `Op::Receive` into temporaries, followed by the assignments of the sender's ID and of the message.
    fn lower_receive(
        &mut self,
        target: &'a ast::Expr,
        source: &'a ReceiveSource,
        tag: Option<&'a ast::Expr>,
    ) -> LoweringResult<()> {
        let (ast_source, sender_target) = match source {
            ReceiveSource::Process(process) => (Some(process), None),
            ReceiveSource::Any { sender_target } => (None, sender_target.as_ref()),
        };
        let ty = self.resolve_place(target)?.ty.as_message();
        let mut operands = self.lower_receive_operands(ast_source.into_iter().chain(tag))?.into_iter();
        let source = if ast_source.is_some() { operands.next() } else { None };
        let tag = operands.next().unwrap_or(Expr::integer(0, target.span));

        let message = self.builder.allocate_temporary(ty);
        let sender = sender_target.map(|_| self.builder.allocate_temporary(Type::INT));
        self.builder.emit(Op::Receive { source, tag, ty, message, sender });
        if let (Some(sender_target), Some(sender)) = (sender_target, sender) {
            self.assign_from_temporary(sender_target, sender, Type::INT)?;
        }
        self.assign_from_temporary(target, message, ty)
    }

    fn assign_from_temporary(&mut self, target: &'a ast::Expr, temporary: LocalId, ty: Type) -> LoweringResult<()> {
        let value = TypedExpr { expr: Expr::local(temporary, self.builder.span()), ty };
        self.lower_assignment(target, None, value)
    }

    /// Lowers the source and tag of a receive, which are evaluated once. If their values could change while the
    /// process is blocked, they are spilled in a separate step before the receive.
    ///
    /// An `atomic` block is one step, so its receive reads shared operands itself, on each attempt. Calls and
    /// `choose` cannot be repeated in that way. They get a step before the block, which
    /// `AtomicBlocks::check_contents` requires to be private.
    fn lower_receive_operands(
        &mut self,
        ast_operands: impl Iterator<Item = &'a ast::Expr>,
    ) -> LoweringResult<Vec<Expr>> {
        let start_pc = self.builder.next_pc();
        let pending_step = self.builder.pending_step().clone();
        let starts_atomic_block = pending_step.is_step_start() && self.builder.is_atomic();
        let mut operands = self.lower_scalars(ast_operands)?;

        let allowed_effects =
            if starts_atomic_block { REPEATABLE_EFFECTS | Effects::SHARED } else { REPEATABLE_EFFECTS };
        let has_calls = self.builder.next_pc() > start_pc;
        if !has_calls && operands.iter().all(|operand| allowed_effects.contains(operand.effects(&self.program))) {
            return Ok(operands);
        }

        for operand in &mut operands {
            self.builder.spill_to_temporary(operand, Type::INT);
        }
        self.builder.restore_pending_step(pending_step);
        if starts_atomic_block {
            self.atomic_blocks.record_operand_step(start_pc..self.builder.next_pc());
        }
        Ok(operands)
    }
}
