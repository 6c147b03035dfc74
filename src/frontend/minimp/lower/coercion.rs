//! Typed expressions and the implicit conversions between types.

use super::aggregate::check_aggregate_condition;
use super::diagnostics::{LoweringResult, diagnose_expected_array};
use crate::base::limits;
use crate::base::source::{Diagnostic, Span};
use crate::ir::{Expr, ExprKind, ScalarType, Type};

pub struct TypedExpr {
    pub expr: Expr,
    pub ty: Type,
}

impl TypedExpr {
    pub fn new(kind: ExprKind, ty: Type, span: Span) -> TypedExpr {
        TypedExpr { expr: Expr::new(kind, span), ty }
    }

    /// Fails if the expression is an array.
    pub fn into_scalar(self) -> LoweringResult<Expr> {
        self.coerce_to(Type::INT)
    }

    /// Fails if the expression is a scalar.
    pub fn require_array(self) -> LoweringResult<TypedExpr> {
        if self.ty.rank == 0 { Err(diagnose_expected_array(self.expr.span)) } else { Ok(self) }
    }

    /// Converts the value as an assignment to a variable of type `expected` does. Scalars convert to each other. An
    /// array converts only if it is a literal, or a conditional whose branches convert.
    pub fn coerce_to(self, expected: Type) -> LoweringResult<Expr> {
        let TypedExpr { expr, ty: found } = self;
        if found == expected || (expected == Type::INT && found.rank == 0) {
            return Ok(expr);
        }
        if expected == Type::BOOL && found.rank == 0 {
            check_aggregate_condition(&expr)?;
            // `!!x` is 0 or 1.
            return Ok(expr.negated().negated());
        }
        let span = expr.span;
        match expr.kind {
            ExprKind::Array(elements) if found.rank == expected.rank => {
                let element_rank = found.rank - 1;
                let coerce_element = |expr| {
                    TypedExpr { expr, ty: found.with_rank(element_rank) }.coerce_to(expected.with_rank(element_rank))
                };
                let elements = elements.into_iter().map(coerce_element).collect::<LoweringResult<_>>()?;
                Ok(Expr::new(ExprKind::Array(elements), span))
            }
            ExprKind::Conditional(operands) if found.rank == expected.rank => {
                let [condition, then_value, else_value] = *operands;
                let then_value = TypedExpr { expr: then_value, ty: found }.coerce_to(expected)?;
                let else_value = TypedExpr { expr: else_value, ty: found }.coerce_to(expected)?;
                Ok(Expr::new(ExprKind::Conditional(Box::new([condition, then_value, else_value])), span))
            }
            _ if expected.rank == 0 => Err(Diagnostic::at(span, format!("expected a scalar, found `{found}`"))
                .with_help("select an element with `[ ]`")),
            _ => Err(Diagnostic::at(span, format!("expected `{expected}`, found `{found}`"))),
        }
    }

    fn is_array_literal(&self) -> bool {
        matches!(self.expr.kind, ExprKind::Array(_))
    }
}

/// Expressions that all have the type `ty`.
pub struct Unified {
    pub exprs: Vec<Expr>,
    pub ty: Type,
}

/// Coerces the nonempty list `values` to a common type. That is the type of the first array that is not a literal. If
/// there is none, the element type is `bool` if it is `bool` for all values, and `int` otherwise.
pub fn unify_types(values: Vec<TypedExpr>) -> LoweringResult<Unified> {
    let ty = match values.iter().find(|value| value.ty.rank > 0 && !value.is_array_literal()) {
        Some(array) => array.ty,
        None => {
            let are_all_bool = values.iter().all(|value| value.ty.element == ScalarType::Bool);
            let scalar_type = if are_all_bool { Type::BOOL } else { Type::INT };
            scalar_type.with_rank(values[0].ty.rank)
        }
    };
    let exprs = values.into_iter().map(|value| value.coerce_to(ty)).collect::<LoweringResult<_>>()?;
    Ok(Unified { exprs, ty })
}

pub fn check_rank(rank: usize, span: Span) -> LoweringResult<()> {
    if rank > limits::MAX_ARRAY_RANK {
        return Err(Diagnostic::at(span, format!("an array may have at most {} dimensions", limits::MAX_ARRAY_RANK)));
    }
    Ok(())
}
