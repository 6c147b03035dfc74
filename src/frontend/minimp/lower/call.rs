//! Lowers calls of functions, of definitions and of the built-in `abs`.

use super::Lowerer;
use super::capabilities::Capabilities;
use super::coercion::TypedExpr;
use super::diagnostics::{LoweringResult, diagnose_undeclared};
use crate::base::source::{Diagnostic, Span};
use crate::frontend::minimp::syntax::ast::{self, Identifier};
use crate::ir::{Expr, ExprKind, FunctionId, Op, Type, UnaryOp};

#[derive(Clone, Copy)]
pub enum ResultUse {
    Used,
    Discarded,
}

impl<'a> Lowerer<'a> {
    /// Whether lowering `expr` emits a function call, which takes steps of its own.
    pub(super) fn contains_call(&self, expr: &ast::Expr) -> bool {
        if !self.scope.allows(Capabilities::CALL) {
            return false;
        }
        if let ast::ExprKind::Call(name) = &expr.kind
            && let Some(callee) = self.callables.get(name.text.as_str())
            && !callee.is_definition()
        {
            return true;
        }
        expr.operands.iter().any(|operand| self.contains_call(operand))
    }

    pub(super) fn lower_call_expression(
        &mut self,
        name: &Identifier,
        call: &'a ast::Expr,
    ) -> LoweringResult<TypedExpr> {
        self.lower_call(name, call, ResultUse::Used)?
            .ok_or_else(|| Diagnostic::at(call.span, format!("`{}` is `void`, so it has no value", name.text)))
    }

    /// Returns `None` if the callee is a function that is `void` or whose result is discarded.
    pub(super) fn lower_call(
        &mut self,
        name: &Identifier,
        call: &'a ast::Expr,
        result_use: ResultUse,
    ) -> LoweringResult<Option<TypedExpr>> {
        let Some((callable_index, _, &callee)) = self.callables.get_full(name.text.as_str()) else {
            // Looked up last, so that a user-defined `abs` shadows the built-in one.
            if name.text == "abs" && call.operands.len() == 1 {
                return self.lower_unary(UnaryOp::Abs, call).map(Some);
            }
            return Err(diagnose_undeclared("function", name, self.callables.keys().copied()));
        };
        let arguments = self.lower_arguments(callee.ast_node, call)?;
        if callee.is_definition() {
            self.check_definition_call(callable_index, name, call.span)?;
            let ty = callee.ast_node.result_type.unwrap_or(Type::INT);
            return Ok(Some(TypedExpr::new(ExprKind::Apply(callee.id, arguments), ty, call.span)));
        }
        self.scope.require_capabilities(Capabilities::CALL, call.span)?;
        let result_type = match result_use {
            ResultUse::Used => callee.ast_node.result_type,
            ResultUse::Discarded => None,
        };
        Ok(self.emit_call(callee.id, arguments, result_type, call.span))
    }

    /// Lowers the arguments of `call` and coerces them to the parameter types of `callee`.
    fn lower_arguments(&mut self, callee: &ast::Function, call: &'a ast::Expr) -> LoweringResult<Vec<Expr>> {
        let parameter_count = callee.parameters.len();
        let argument_count = call.operands.len();
        if argument_count != parameter_count {
            let name = &callee.name.text;
            let message = format!("`{name}` takes {parameter_count} argument(s), but this call has {argument_count}");
            return Err(Diagnostic::at(call.span, message).with_related(callee.name.span, "declared here"));
        }
        let arguments = self.lower_operands(&call.operands)?;
        arguments.into_iter().zip(&callee.parameters).map(|(value, parameter)| value.coerce_to(parameter.ty)).collect()
    }

    /// Checks that the current context meets the requirements of the definition `callables[callable_index]`.
    fn check_definition_call(
        &mut self,
        callable_index: usize,
        name: &Identifier,
        call_span: Span,
    ) -> LoweringResult<()> {
        let Some(requirements) = self.lower_definition(callable_index) else {
            return Err(Diagnostic::at(name.span, format!("the definition `{}` uses itself", name.text))
                .with_help("only functions may be recursive"));
        };
        let definition_span = self.callables[callable_index].ast_node.name.span;
        self.scope
            .require_capabilities(requirements.capabilities, call_span)
            .map_err(|error| error.with_related(definition_span, "this definition does"))?;
        self.scope.required_declarations = self.scope.required_declarations.max(requirements.declaration_count);
        // Only an initializer is evaluated before the variables that are declared after it exist.
        if self.scope.is_initializer {
            self.require_declarations(requirements.declaration_count, call_span)?;
        }
        Ok(())
    }

    /// If `result_type` is given, stores the result in a temporary and returns a read of it.
    fn emit_call(
        &mut self,
        function: FunctionId,
        arguments: Vec<Expr>,
        result_type: Option<Type>,
        span: Span,
    ) -> Option<TypedExpr> {
        let result = result_type.map(|ty| self.builder.allocate_temporary(ty));
        self.builder.emit(Op::Call { function, arguments, result });
        // The remainder of the statement is a separate step.
        self.builder.begin_step(self.builder.span());
        self.builder.emit(Op::Skip);
        Some(TypedExpr { expr: Expr::local(result?, span), ty: result_type? })
    }
}
