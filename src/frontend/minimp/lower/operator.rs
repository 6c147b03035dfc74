//! Lowers unary, binary, comparison and conditional operators. An operator that evaluates an operand only
//! conditionally becomes a branch if that operand contains a call.

use std::mem;

use super::Lowerer;
use super::coercion::{TypedExpr, Unified, unify_types};
use super::diagnostics::LoweringResult;
use super::expression::into_boxed_array;
use crate::base::source::{Diagnostic, Span};
use crate::frontend::minimp::syntax::ast;
use crate::ir::{BinaryOp, Expr, ExprKind, Type, UnaryOp};

#[derive(Clone, Copy)]
enum Connective {
    And,
    Or,
}

/// Whether the comparison `operator` is `<` or `<=`.
pub fn is_ascending(operator: BinaryOp) -> bool {
    matches!(operator, BinaryOp::Less | BinaryOp::LessEqual)
}

impl<'a> Lowerer<'a> {
    pub(super) fn lower_unary(&mut self, operator: UnaryOp, expr: &'a ast::Expr) -> LoweringResult<TypedExpr> {
        let (operand, ty) = if operator == UnaryOp::Not {
            (self.lower_condition(&expr.operands[0])?, Type::BOOL)
        } else {
            (self.lower_scalar(&expr.operands[0])?, Type::INT)
        };
        Ok(TypedExpr::new(ExprKind::Unary(operator, Box::new(operand)), ty, expr.span))
    }

    pub(super) fn lower_binary(&mut self, operator: BinaryOp, expr: &'a ast::Expr) -> LoweringResult<TypedExpr> {
        let (operands, ty) = match operator {
            BinaryOp::And | BinaryOp::Or | BinaryOp::Implies => return self.lower_logical(operator, expr),
            BinaryOp::Equal | BinaryOp::NotEqual => {
                self.warn_of_ambiguous_aggregate(&expr.operands[1]);
                (unify_types(self.lower_operands(&expr.operands)?)?.exprs, Type::BOOL)
            }
            BinaryOp::BitXor if self.scope.is_spec => {
                let message = "`^` is a power in RML and exclusive or in C, so a spec cannot use it";
                let help = "write `x * x` for a square, or use a definition such as `int xor(int a, int b) = a ^ b;`";
                return Err(Diagnostic::at(expr.span, message).with_help(help));
            }
            _ => (self.lower_scalars(&expr.operands)?, Type::INT),
        };
        Ok(TypedExpr::new(ExprKind::Binary(operator, into_boxed_array(operands)), ty, expr.span))
    }

    /// Lowers `&&`, `||` or `==>`.
    fn lower_logical(&mut self, operator: BinaryOp, expr: &'a ast::Expr) -> LoweringResult<TypedExpr> {
        let mut left = self.lower_condition(&expr.operands[0])?;
        let ast_right = &expr.operands[1];
        if !self.contains_call(ast_right) {
            let right = self.lower_condition(ast_right)?;
            return Ok(TypedExpr::new(ExprKind::Binary(operator, Box::new([left, right])), Type::BOOL, expr.span));
        }
        // `a ==> b` is `!a || b`.
        if operator == BinaryOp::Implies {
            left = left.negated();
        }
        let connective = if operator == BinaryOp::And { Connective::And } else { Connective::Or };
        let result = self.emit_short_circuit(left, connective, expr.span, |this| this.lower_condition(ast_right))?;
        Ok(TypedExpr { expr: result, ty: Type::BOOL })
    }

    /// Emits `left && right` or `left || right` as a branch around the code that `lower_right` emits. Returns a read
    /// of the temporary that holds the result.
    fn emit_short_circuit(
        &mut self,
        left: Expr,
        connective: Connective,
        span: Span,
        lower_right: impl FnOnce(&mut Self) -> LoweringResult<Expr>,
    ) -> LoweringResult<Expr> {
        let result = self.builder.allocate_temporary(Type::BOOL);
        self.builder.emit_store(result, left);
        let needs_right = match connective {
            Connective::And => Expr::local(result, span),
            Connective::Or => Expr::local(result, span).negated(),
        };
        let jump_to_end = self.builder.emit_branch_if_false(needs_right);
        let right = lower_right(self)?;
        self.builder.emit_store(result, right);
        self.builder.patch_jump(jump_to_end);
        Ok(Expr::local(result, span))
    }

    /// `a < b < c` means `a < b && b < c`, with `b` evaluated once.
    pub(super) fn lower_comparison_chain(
        &mut self,
        operators: &[BinaryOp],
        expr: &'a ast::Expr,
    ) -> LoweringResult<TypedExpr> {
        if operators.iter().any(|&operator| is_ascending(operator) != is_ascending(operators[0])) {
            return Err(Diagnostic::at(expr.span, "a chain of comparisons cannot mix `<` with `>`")
                .with_help("join the comparisons with `&&`"));
        }
        self.warn_of_ambiguous_aggregate(&expr.operands[operators.len()]);
        let (unconditional_operands, conditional_operands) = expr.operands.split_at(2);
        if !conditional_operands.iter().any(|operand| self.contains_call(operand)) {
            let operands = self.lower_scalars(&expr.operands)?;
            return Ok(TypedExpr::new(ExprKind::Chain(operators.to_vec(), operands), Type::BOOL, expr.span));
        }

        let [mut first, mut previous] = *into_boxed_array(self.lower_scalars(unconditional_operands)?);
        self.builder.spill_to_temporary(&mut first, Type::INT);
        self.builder.spill_to_temporary(&mut previous, Type::INT);
        let mut result = Expr::binary(operators[0], first, previous.clone());
        for (&operator, operand) in operators[1..].iter().zip(conditional_operands) {
            result = self.emit_short_circuit(result, Connective::And, expr.span, |this| {
                let mut right = this.lower_scalar(operand)?;
                this.builder.spill_to_temporary(&mut right, Type::INT);
                let left = mem::replace(&mut previous, right.clone());
                Ok(Expr::binary(operator, left, right))
            })?;
        }
        Ok(TypedExpr { expr: result, ty: Type::BOOL })
    }

    pub(super) fn lower_conditional(&mut self, expr: &'a ast::Expr) -> LoweringResult<TypedExpr> {
        let condition = self.lower_condition(&expr.operands[0])?;
        let branches = &expr.operands[1..];
        if !branches.iter().any(|branch| self.contains_call(branch)) {
            let Unified { exprs: mut operands, ty } = unify_types(self.lower_operands(branches)?)?;
            operands.insert(0, condition);
            return Ok(TypedExpr::new(ExprKind::Conditional(into_boxed_array(operands)), ty, expr.span));
        }

        // The type of the result is known only after both branches are lowered, so their stores are backpatched.
        let jump_to_else = self.builder.emit_branch_if_false(condition);
        let then_value = self.lower_expression(&branches[0])?;
        let then_store = self.builder.reserve_store();
        let jump_to_end = self.builder.emit_jump();
        self.builder.patch_jump(jump_to_else);
        let else_value = self.lower_expression(&branches[1])?;
        let else_store = self.builder.reserve_store();
        self.builder.patch_jump(jump_to_end);

        let Unified { exprs: values, ty } = unify_types(vec![then_value, else_value])?;
        let result = self.builder.allocate_temporary(ty);
        for (store, value) in [then_store, else_store].into_iter().zip(values) {
            self.builder.patch_store(store, result, value);
        }
        Ok(TypedExpr { expr: Expr::local(result, expr.span), ty })
    }
}
