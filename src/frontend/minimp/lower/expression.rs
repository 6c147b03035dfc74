//! Lowers expressions. An IR expression contains no function calls, so calls are hoisted into instructions. To preserve
//! left-to-right evaluation, the operands to the left of a call are first spilled to temporaries.

use super::Lowerer;
use super::aggregate::check_aggregate_condition;
use super::capabilities::Capabilities;
use super::coercion::{TypedExpr, Unified, check_rank, unify_types};
use super::diagnostics::LoweringResult;
use super::place::IndexedExpr;
use crate::base::source::{Diagnostic, Span};
use crate::frontend::minimp::syntax::ast::{self, Identifier};
use crate::ir::{Expr, ExprKind, Type};

/// Converts `operands`, whose number the caller has checked, to the representation that `ExprKind` uses.
pub fn into_boxed_array<const N: usize>(operands: Vec<Expr>) -> Box<[Expr; N]> {
    operands.try_into().expect("`operands` has length `N`")
}

/// The lengths of the leading dimensions of `expr` that nested array literals determine statically.
fn compute_literal_shape(expr: &Expr) -> Vec<usize> {
    let ExprKind::Array(elements) = &expr.kind else { return Vec::new() };
    let element_shape = elements.iter().map(compute_literal_shape).max_by_key(Vec::len).unwrap_or_default();
    let mut shape = vec![elements.len()];
    shape.extend(element_shape);
    shape
}

impl<'a> Lowerer<'a> {
    pub(super) fn lower_expression(&mut self, expr: &'a ast::Expr) -> LoweringResult<TypedExpr> {
        let span = expr.span;
        match &expr.kind {
            ast::ExprKind::Integer(value) => Ok(TypedExpr::new(ExprKind::Integer(*value), Type::INT, span)),
            ast::ExprKind::Boolean(value) => {
                Ok(TypedExpr::new(ExprKind::Integer(usize::from(*value).into()), Type::BOOL, span))
            }
            ast::ExprKind::Pid => self.lower_pid(span),
            ast::ExprKind::Nprocs => self.lower_nprocs(span),
            ast::ExprKind::Identifier(name) => self.lower_identifier(name, span),
            ast::ExprKind::ArrayLiteral => self.lower_array_literal(expr),
            ast::ExprKind::Index => self.lower_indexing(expr),
            ast::ExprKind::Call(callee) => self.lower_call_expression(callee, expr),
            ast::ExprKind::Builtin(name) => self.lower_builtin(name, expr),
            ast::ExprKind::Quantified { quantifier, variable } => self.lower_quantified(*quantifier, variable, expr),
            ast::ExprKind::Unary(operator) => self.lower_unary(*operator, expr),
            ast::ExprKind::Binary(operator) => self.lower_binary(*operator, expr),
            ast::ExprKind::ComparisonChain(operators) => self.lower_comparison_chain(operators, expr),
            ast::ExprKind::Conditional => self.lower_conditional(expr),
            ast::ExprKind::Choose => self.lower_choose(expr),
            ast::ExprKind::Result => {
                self.scope.require_capabilities(Capabilities::RESULT, span)?;
                Ok(TypedExpr::new(ExprKind::Result, self.scope.result_type.unwrap_or(Type::INT), span))
            }
        }
    }

    pub(super) fn lower_scalar(&mut self, expr: &'a ast::Expr) -> LoweringResult<Expr> {
        self.lower_expression(expr)?.into_scalar()
    }

    /// Lowers an expression whose truth value is used.
    pub(super) fn lower_condition(&mut self, expr: &'a ast::Expr) -> LoweringResult<Expr> {
        let condition = self.lower_scalar(expr)?;
        check_aggregate_condition(&condition)?;
        Ok(condition)
    }

    /// Returns the inclusive lower and upper bounds.
    pub(super) fn lower_range(&mut self, range: &'a ast::Range) -> LoweringResult<(Expr, Expr)> {
        let low = self.lower_scalar(&range.low)?;
        let high = self.lower_scalar(range.high.as_ref().unwrap_or(&range.low))?;
        Ok((low, high))
    }

    /// Lowers operands that are evaluated left to right.
    pub(super) fn lower_operands(
        &mut self,
        ast_operands: impl IntoIterator<Item = &'a ast::Expr>,
    ) -> LoweringResult<Vec<TypedExpr>> {
        let mut operands: Vec<TypedExpr> = Vec::new();
        let mut spilled_count = 0;
        for ast_operand in ast_operands {
            if spilled_count < operands.len() && self.contains_call(ast_operand) {
                for operand in &mut operands[spilled_count..] {
                    self.spill_operand(operand);
                }
                spilled_count = operands.len();
            }
            operands.push(self.lower_expression(ast_operand)?);
        }
        Ok(operands)
    }

    pub(super) fn lower_scalars(
        &mut self,
        ast_operands: impl IntoIterator<Item = &'a ast::Expr>,
    ) -> LoweringResult<Vec<Expr>> {
        self.lower_operands(ast_operands)?.into_iter().map(TypedExpr::into_scalar).collect()
    }

    /// Spills `operand` to a temporary. An array literal is spilled element by element, so that it remains a literal
    /// and can still be coerced to the element type of its destination.
    pub(super) fn spill_operand(&mut self, operand: &mut TypedExpr) {
        self.spill_elements(&mut operand.expr, operand.ty);
    }

    fn spill_elements(&mut self, expr: &mut Expr, ty: Type) {
        if let ExprKind::Array(elements) = &mut expr.kind {
            for element in elements {
                self.spill_elements(element, ty.with_rank(ty.rank - 1));
            }
        } else {
            self.builder.spill_to_temporary(expr, ty);
        }
    }

    fn lower_pid(&mut self, span: Span) -> LoweringResult<TypedExpr> {
        self.scope.require_capabilities(Capabilities::PID, span)?;
        Ok(TypedExpr::new(ExprKind::Pid, Type::INT, span))
    }

    fn lower_nprocs(&mut self, span: Span) -> LoweringResult<TypedExpr> {
        self.scope.require_capabilities(Capabilities::NPROCS, span)?;
        Ok(TypedExpr::new(ExprKind::Nprocs, Type::INT, span))
    }

    /// `pid` and `nprocs` are aliases of `PID` and `NPROCS`, unless a declaration shadows them.
    fn lower_identifier(&mut self, name: &Identifier, span: Span) -> LoweringResult<TypedExpr> {
        match name.text.as_str() {
            "pid" if !self.is_declared("pid") => self.lower_pid(span),
            "nprocs" if !self.is_declared("nprocs") => self.lower_nprocs(span),
            _ => {
                let binding = self.resolve_variable(name)?;
                Ok(TypedExpr::new(ExprKind::Var(binding.var), binding.ty, span))
            }
        }
    }

    fn lower_choose(&mut self, expr: &'a ast::Expr) -> LoweringResult<TypedExpr> {
        self.scope.require_capabilities(Capabilities::CHOOSE, expr.span)?;
        let bounds = match expr.operands.len() {
            0 => None,
            2 => Some(into_boxed_array(self.lower_scalars(&expr.operands)?)),
            _ => {
                return Err(Diagnostic::at(expr.span, "`choose` takes two arguments or none")
                    .with_help("write `choose(low, high)`"));
            }
        };
        Ok(TypedExpr::new(ExprKind::Choose(bounds), Type::INT, expr.span))
    }

    fn lower_array_literal(&mut self, expr: &'a ast::Expr) -> LoweringResult<TypedExpr> {
        let Unified { exprs: elements, ty: element_type } = unify_types(self.lower_operands(&expr.operands)?)?;
        let rank = element_type.rank + 1;
        check_rank(rank, expr.span)?;
        let shapes: Vec<Vec<usize>> = elements.iter().map(compute_literal_shape).collect();
        let longest_shape = shapes.iter().max_by_key(|shape| shape.len()).expect("an array literal is not empty");
        if let Some(mismatch_index) = shapes.iter().position(|shape| !longest_shape.starts_with(shape)) {
            return Err(Diagnostic::at(
                elements[mismatch_index].span,
                "the rows of an array must have the same length",
            ));
        }
        Ok(TypedExpr::new(ExprKind::Array(elements), element_type.with_rank(rank), expr.span))
    }

    fn lower_indexing(&mut self, expr: &'a ast::Expr) -> LoweringResult<TypedExpr> {
        let indexed = IndexedExpr::new(expr);
        let mut value = self.lower_expression(indexed.base)?;
        // A variable is read after the calls in its indices. Any other base is an operand to their left.
        if indexed.base.as_identifier().is_none() && indexed.indices().any(|index| self.contains_call(index)) {
            self.spill_operand(&mut value);
        }
        let indices = self.lower_scalars(indexed.indices())?;
        for (index, subscript) in indices.into_iter().zip(&indexed.subscripts) {
            let array = value.require_array()?;
            let element_type = array.ty.with_rank(array.ty.rank - 1);
            value = TypedExpr::new(ExprKind::Index(Box::new([array.expr, index])), element_type, subscript.span);
        }
        Ok(value)
    }
}
