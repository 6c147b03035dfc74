//! Lowers statements. Loops and conditionals become branches and jumps.

use super::Lowerer;
use super::aggregate::check_aggregate_condition;
use super::call::ResultUse;
use super::coercion::TypedExpr;
use super::diagnostics::{LoweringResult, diagnose_redeclaration};
use crate::base::source::{Diagnostic, Span};
use crate::frontend::minimp::syntax::ast::{self, Condition, Identifier, Statement, StatementKind};
use crate::ir::builder::{FunctionBuilder, LoopKind};
use crate::ir::{BinaryOp, Expr, Op, PrintArgument, Type};

/// The span of the `keyword` with which `statement` starts.
fn get_keyword_span(statement: &Statement, keyword: &str) -> Span {
    Span { end: statement.span.start + keyword.len() as u32, ..statement.span }
}

impl<'a> Lowerer<'a> {
    pub(super) fn lower_statements(&mut self, statements: &'a [Statement]) {
        for statement in statements {
            self.lower_statement(statement);
        }
    }

    fn lower_statement(&mut self, statement: &'a Statement) {
        let result = self.try_lower_statement(statement);
        self.report_error(result);
    }

    /// Lowers the body of an `if` or a loop, which is a block scope even without braces.
    fn lower_substatement(&mut self, statement: &'a Statement) {
        self.with_block(|this| this.lower_statement(statement));
    }

    fn try_lower_statement(&mut self, statement: &'a Statement) -> LoweringResult<()> {
        let span = statement.span;
        match &*statement.kind {
            StatementKind::Empty => self.builder.emit_noop(span),
            StatementKind::Block(statements) if statements.is_empty() => self.builder.emit_noop(span),
            StatementKind::Block(statements) => self.with_block(|this| this.lower_statements(statements)),
            StatementKind::Labeled { label, body } => {
                let result = self.declare_label(label);
                self.report_error(result);
                self.lower_statement(body);
            }
            StatementKind::If { condition, then_branch, else_branch } => {
                self.lower_if(condition, then_branch, else_branch.as_ref());
            }
            StatementKind::For { initializer, condition, update, body } => {
                self.with_block(|this| this.lower_for_loop(initializer.as_ref(), condition, update.as_ref(), body));
            }
            StatementKind::DoWhile { body, condition } => {
                self.lower_do_while_loop(body, condition, get_keyword_span(statement, "do"));
            }
            StatementKind::Forever(body) => {
                self.builder.begin_loop(LoopKind::Forever, get_keyword_span(statement, "forever"));
                self.lower_loop_body(body);
                self.builder.end_loop();
            }
            StatementKind::Break => self.lower_loop_jump(span, FunctionBuilder::emit_break)?,
            StatementKind::Continue => self.lower_loop_jump(span, FunctionBuilder::emit_continue)?,
            StatementKind::Atomic(statements) => {
                self.with_block(|this| this.lower_atomic_block(statements, get_keyword_span(statement, "atomic")));
            }
            StatementKind::Declare(declarators) => {
                self.builder.begin_step(span);
                for declarator in declarators {
                    let result = self.lower_local_declaration(declarator);
                    self.report_error(result);
                }
            }
            StatementKind::Assign { target, operator, value } => {
                self.builder.begin_step(span);
                let value = self.lower_expression(value)?;
                self.lower_assignment(target, *operator, value)?;
            }
            StatementKind::Call(call) => self.lower_call_statement(call, span)?,
            StatementKind::Return(value) => self.lower_return(value.as_ref(), span)?,
            StatementKind::Message(message) => self.lower_message_statement(message, span)?,
            StatementKind::Assert(condition) => {
                self.emit_step(span, |this| this.lower_condition(condition).map(Op::Assert))?;
            }
            StatementKind::Assume(condition) => {
                self.emit_step(span, |this| this.lower_condition(condition).map(Op::Assume))?;
            }
            StatementKind::Await(condition) => self.emit_step(span, |this| {
                this.with_pure_context("`await`", |this| this.lower_condition(condition)).map(Op::Await)
            })?,
            StatementKind::Print(arguments) => self.emit_step(span, |this| this.lower_print(arguments))?,
            StatementKind::Emit { event, arguments } => {
                self.emit_step(span, |this| this.lower_emit(event, arguments))?
            }
        }
        Ok(())
    }

    /// Begins a step at `span` and emits the instruction that `lower_op` returns, after any calls in its operands.
    fn emit_step(&mut self, span: Span, lower_op: impl FnOnce(&mut Self) -> LoweringResult<Op>) -> LoweringResult<()> {
        self.builder.begin_step(span);
        let op = lower_op(self)?;
        self.builder.emit(op);
        Ok(())
    }

    fn declare_label(&mut self, label: &'a Identifier) -> LoweringResult<()> {
        if self.builder.is_atomic() {
            return Err(
                Diagnostic::at(label.span, "nothing inside `atomic` may be labeled").with_help("label the whole block")
            );
        }
        if let Some(&first_span) = self.labels.get(label.text.as_str()) {
            return Err(diagnose_redeclaration(label, first_span));
        }
        let (label_id, _) = self.labels.insert_full(&label.text, label.span);
        debug_assert_eq!(label_id, self.program.labels.len());
        self.program.labels.push(label.text.clone());
        self.builder.add_label(label_id);
        Ok(())
    }

    /// Begins the step that evaluates `condition`. After an error it returns a placeholder, so that the controlled
    /// statements are still checked.
    fn lower_branch_condition(&mut self, condition: &'a Condition) -> Expr {
        self.builder.begin_step(condition.span);
        let result = self.lower_condition(&condition.expr);
        self.report_error(result).unwrap_or(Expr::integer(0, condition.span))
    }

    fn lower_if(&mut self, condition: &'a Condition, then_branch: &'a Statement, else_branch: Option<&'a Statement>) {
        let condition = self.lower_branch_condition(condition);
        let jump_to_else = self.builder.emit_branch_if_false(condition);
        self.lower_substatement(then_branch);
        if let Some(else_branch) = else_branch {
            let jump_to_end = self.builder.emit_jump();
            self.builder.patch_jump(jump_to_else);
            self.lower_substatement(else_branch);
            self.builder.patch_jump(jump_to_end);
        } else {
            self.builder.patch_jump(jump_to_else);
        }
    }

    fn lower_for_loop(
        &mut self,
        initializer: Option<&'a Statement>,
        condition: &'a Condition,
        update: Option<&'a Statement>,
        body: &'a Statement,
    ) {
        if let Some(initializer) = initializer {
            self.lower_statement(initializer);
        }
        self.builder.begin_loop(LoopKind::Ordinary, condition.span);
        self.lower_loop_test(condition);
        self.lower_loop_body(body);
        if let Some(update) = update {
            self.lower_statement(update);
        }
        self.builder.end_loop();
    }

    fn lower_do_while_loop(&mut self, body: &'a Statement, condition: &'a Condition, keyword_span: Span) {
        self.builder.begin_loop(LoopKind::Ordinary, keyword_span);
        self.lower_loop_body(body);
        self.lower_loop_test(condition);
        self.builder.end_loop();
    }

    fn lower_loop_test(&mut self, condition: &'a Condition) {
        let condition = self.lower_branch_condition(condition);
        self.builder.emit_loop_test(condition);
    }

    fn lower_loop_body(&mut self, body: &'a Statement) {
        self.builder.begin_iteration();
        self.lower_substatement(body);
        self.builder.patch_continue_jumps();
    }

    /// Lowers `break` or `continue`, depending on `emit_jump`.
    fn lower_loop_jump(&mut self, span: Span, emit_jump: fn(&mut FunctionBuilder)) -> LoweringResult<()> {
        let loop_depth = self.builder.loop_depth();
        if loop_depth == 0 {
            return Err(Diagnostic::at(span, "this is not inside a loop"));
        }
        self.builder.emit_noop(span);
        match self.sending_block {
            // The innermost loop encloses the `atomic` block, so the jump exits the block.
            Some(block) if block.loop_depth == loop_depth => block.emit_early_exit(&mut self.builder, emit_jump),
            _ => emit_jump(&mut self.builder),
        }
        Ok(())
    }

    fn lower_return(&mut self, value: Option<&'a ast::Expr>, span: Span) -> LoweringResult<()> {
        self.builder.begin_step(span);
        let mut result = None;
        if let Some(value) = value {
            let Some(result_type) = self.program.functions[self.function_id].result else {
                return Err(Diagnostic::at(value.span, "a `void` function cannot return a value"));
            };
            let mut value = self.lower_expression(value)?.coerce_to(result_type)?;
            if self.sending_block.is_some() {
                // The value is computed inside the `atomic` block, but returned after the wait for its sends.
                self.builder.spill_to_temporary(&mut value, result_type);
            }
            result = Some(value);
        }
        if let Some(block) = self.sending_block {
            block.emit_early_exit(&mut self.builder, |builder| {
                builder.begin_step(span);
                builder.emit(Op::Return(result));
            });
        } else {
            self.builder.emit(Op::Return(result));
        }
        Ok(())
    }

    fn lower_call_statement(&mut self, call: &'a ast::Expr, span: Span) -> LoweringResult<()> {
        let ast::ExprKind::Call(callee) = &call.kind else {
            unreachable!("the operand of `StatementKind::Call` is a call");
        };
        self.builder.begin_step(span);
        // The value of a definition is discarded, but it is still evaluated, since that may cause a run-time error.
        if let Some(mut value) = self.lower_call(callee, call, ResultUse::Discarded)? {
            self.builder.spill_to_temporary(&mut value.expr, value.ty);
        }
        Ok(())
    }

    /// Emits `target = value`, or a compound assignment with `operator`. `value` is evaluated before `target`.
    pub(super) fn lower_assignment(
        &mut self,
        target: &'a ast::Expr,
        operator: Option<BinaryOp>,
        mut value: TypedExpr,
    ) -> LoweringResult<()> {
        if self.contains_call(target) {
            self.spill_operand(&mut value);
        }
        let place = self.lower_place(target)?;
        if operator.is_some() && place.ty.rank > 0 {
            return Err(Diagnostic::at(place.span, format!("expected a scalar, found `{}`", place.ty)));
        }
        if place.ty == Type::BOOL && operator.is_none() {
            check_aggregate_condition(&value.expr)?;
        }
        // A scalar is not converted to `bool` here: `Op::Assign` converts it after applying `operator`.
        let value = if place.ty.rank == 0 { value.into_scalar()? } else { value.coerce_to(place.ty)? };
        self.builder.emit(Op::Assign { place, operator, value });
        Ok(())
    }

    fn lower_print(&mut self, ast_arguments: &'a [ast::PrintArgument]) -> LoweringResult<Op> {
        let ast_values = ast_arguments.iter().filter_map(|argument| match argument {
            ast::PrintArgument::Text(_) => None,
            ast::PrintArgument::Value(value) => Some(value),
        });
        let mut values = self.lower_operands(ast_values)?.into_iter();
        let mut arguments = Vec::new();
        for argument in ast_arguments {
            arguments.push(match argument {
                ast::PrintArgument::Text(text) => PrintArgument::Text(text.clone()),
                ast::PrintArgument::Value(_) => {
                    PrintArgument::Value(values.next().expect("every value was lowered").expr)
                }
            });
        }
        Ok(Op::Print(arguments))
    }
}
