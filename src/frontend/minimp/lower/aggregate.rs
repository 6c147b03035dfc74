//! Detects a `\sum`, `\max` or `\min` whose body includes a comparison that was meant for its result.
//!
//! A quantifier's body extends as far right as possible, so `\max v in a; v <= 5` is the maximum of `v <= 5`.

use super::Lowerer;
use super::diagnostics::LoweringResult;
use crate::base::source::{Diagnostic, Span};
use crate::frontend::minimp::syntax::ast;
use crate::ir::{BinaryOp, Expr, ExprKind, Quantifier, UnaryOp};

const PARENTHESES_HELP: &str = "put the aggregate in parentheses, as in `(\\max v in a; v) <= 5`";

fn is_aggregate(quantifier: Quantifier) -> bool {
    matches!(quantifier, Quantifier::Sum | Quantifier::Max | Quantifier::Min)
}

fn is_boolean_operator(operator: BinaryOp) -> bool {
    matches!(operator, BinaryOp::Equal | BinaryOp::NotEqual | BinaryOp::And | BinaryOp::Or | BinaryOp::Implies)
}

struct Aggregate<'e> {
    /// Includes any parentheses around the aggregate.
    span: Span,
    body: &'e Expr,
}

/// Finds the aggregate with which the arithmetic expression `expr` ends.
fn find_trailing_aggregate(expr: &Expr) -> Option<Aggregate<'_>> {
    match &expr.kind {
        ExprKind::Quantified { quantifier, body, .. } if is_aggregate(*quantifier) => {
            Some(Aggregate { span: expr.span, body })
        }
        ExprKind::Binary(operator, operands) if !is_boolean_operator(*operator) => {
            // If the spans end differently, then the aggregate is explicitly parenthesized.
            find_trailing_aggregate(&operands[1]).filter(|aggregate| aggregate.span.end == aggregate.body.span.end)
        }
        ExprKind::Unary(operator, operand) if *operator != UnaryOp::Not => find_trailing_aggregate(operand),
        ExprKind::Conditional(operands) => find_trailing_aggregate(&operands[2]),
        _ => None,
    }
}

fn ends_with_comparison(body: &Expr) -> bool {
    match &body.kind {
        ExprKind::Chain(..) => true,
        ExprKind::Binary(operator, _) if is_boolean_operator(*operator) => true,
        ExprKind::Conditional(operands) => ends_with_comparison(&operands[2]),
        _ => find_trailing_aggregate(body).is_some_and(|aggregate| ends_with_comparison(aggregate.body)),
    }
}

/// Rejects a `condition` that is an aggregate over a comparison.
pub fn check_aggregate_condition(condition: &Expr) -> LoweringResult<()> {
    match find_trailing_aggregate(condition) {
        Some(aggregate) if ends_with_comparison(aggregate.body) => {
            let message = "this aggregate is used as a condition, but the comparison is part of its body";
            Err(Diagnostic::at(aggregate.span, message)
                .with_related(aggregate.body.span, "the body extends as far right as possible")
                .with_help(format!("{PARENTHESES_HELP}, or use `\\forall` or `\\exists`")))
        }
        _ => Ok(()),
    }
}

impl Lowerer<'_> {
    /// Warns of `0 <= \sum v in a; v <= 5`, given the comparison's last `operand`. It is not rejected, because
    /// `count == \sum v in a; v > 0` is a valid way to count.
    pub(super) fn warn_of_ambiguous_aggregate(&mut self, operand: &ast::Expr) {
        let ast::ExprKind::Quantified { quantifier, .. } = operand.kind else { return };
        let Some(body) = operand.operands.last() else { return };
        let is_comparison = match body.kind {
            ast::ExprKind::ComparisonChain(_) => true,
            ast::ExprKind::Binary(operator) => is_boolean_operator(operator),
            _ => false,
        };
        // A span includes the parentheses around its expression.
        let is_delimited = body.operands.last().is_none_or(|last| last.span.end < operand.span.end);
        if is_aggregate(quantifier) && is_comparison && !is_delimited {
            let message = "all of this is the body of the aggregate, so it is counted and not checked";
            let help = format!("{PARENTHESES_HELP}; to count, put the body in parentheses");
            self.warnings.push(Diagnostic::at(body.span, message).with_help(help));
        }
    }
}
