//! Lowers quantifiers and aggregates. For `\forall int i; guard ==> e` and `\exists int i; guard && e`, the range of
//! `i` is extracted from the guard.

use super::Lowerer;
use super::coercion::TypedExpr;
use super::diagnostics::LoweringResult;
use super::expression::into_boxed_array;
use super::operator::is_ascending;
use crate::base::source::Diagnostic;
use crate::frontend::minimp::syntax::ast::{self, Identifier};
use crate::ir::{BinaryOp, Expr, ExprKind, Quantifier, QuantifierDomain, Type, Var};

impl<'a> Lowerer<'a> {
    pub(super) fn lower_quantified(
        &mut self,
        quantifier: Quantifier,
        variable: &'a Identifier,
        expr: &'a ast::Expr,
    ) -> LoweringResult<TypedExpr> {
        let (ast_body, ast_domain) = expr.operands.split_last().expect("the last operand is the body");
        let mut variable_type = Type::INT;
        let explicit_domain = match ast_domain {
            [] => None,
            [array] => {
                let array = self.lower_expression(array)?;
                let array = array.require_array().map_err(|error| error.with_help("write a range as `low .. high`"))?;
                variable_type = array.ty.with_rank(array.ty.rank - 1);
                Some(QuantifierDomain::Elements(array.expr))
            }
            bounds => {
                let [low, high] = *into_boxed_array(self.lower_scalars(bounds)?);
                Some(QuantifierDomain::Range(low, high))
            }
        };

        let is_logical = matches!(quantifier, Quantifier::Forall | Quantifier::Exists);
        let level = self.scope.bound_variable_count();
        let body = self.with_block(|this| {
            this.scope.declare_bound_variable(variable, variable_type)?;
            this.with_pure_context("a quantifier's body", |this| {
                if is_logical { this.lower_condition(ast_body) } else { this.lower_scalar(ast_body) }
            })
        })?;

        let Some(domain) = explicit_domain.or_else(|| extract_range(quantifier, level, &body)) else {
            let name = &variable.text;
            return Err(Diagnostic::at(expr.span, format!("the guard must bound `{name}` from both sides"))
                .with_help(format!("write `\\forall int {name}; 0 <= {name} < n ==> ...`, or `{name} in 0 .. n-1`")));
        };
        let kind = ExprKind::Quantified {
            quantifier,
            slot: level,
            name: variable.span,
            domain: Box::new(domain),
            body: Box::new(body),
        };
        Ok(TypedExpr::new(kind, if is_logical { Type::BOOL } else { Type::INT }, expr.span))
    }
}

/// Extracts a range for `Var::Bound(level)` from the guard in `body`. The guard remains part of the body, so any range
/// that contains all the values that satisfy the guard is sound.
fn extract_range(quantifier: Quantifier, level: usize, body: &Expr) -> Option<QuantifierDomain> {
    let mut extractor = BoundExtractor { level, lower_bound: None, upper_bound: None, precondition: None };
    match quantifier {
        Quantifier::Exists => extractor.add_conjunct(body),
        Quantifier::Forall => {
            let mut remainder = body;
            while let ExprKind::Binary(BinaryOp::Implies, operands) = &remainder.kind {
                let [antecedent, consequent] = &**operands;
                extractor.add_conjunct(antecedent);
                remainder = consequent;
            }
        }
        // An aggregate has no guard.
        Quantifier::Sum | Quantifier::Max | Quantifier::Min => return None,
    }
    Some(QuantifierDomain::Range(extractor.lower_bound?, extractor.upper_bound?))
}

#[derive(Clone, Copy)]
enum BoundKind {
    Lower,
    Upper,
}

/// Collects inclusive bounds on the quantified variable from the conjuncts of a guard, from left to right.
struct BoundExtractor {
    /// The quantified variable is `Var::Bound(level)`.
    level: usize,
    lower_bound: Option<Expr>,
    upper_bound: Option<Expr>,
    /// The conjunction of the earlier conjuncts that do not contain the variable and, once both bounds exist, of the
    /// condition that their range is nonempty. By short-circuit evaluation, the guard evaluates a later bound only if
    /// this holds. So the extracted bound is conditional on it too, and causes no additional run-time error.
    precondition: Option<Expr>,
}

impl BoundExtractor {
    fn is_variable(&self, expr: &Expr) -> bool {
        matches!(expr.kind, ExprKind::Var(Var::Bound(level)) if level == self.level)
    }

    fn contains_variable(&self, expr: &Expr) -> bool {
        let mut is_found = false;
        expr.walk(&mut |subexpression| is_found |= self.is_variable(subexpression));
        is_found
    }

    fn add_conjunct(&mut self, conjunct: &Expr) {
        if !self.contains_variable(conjunct) {
            accumulate_operand(&mut self.precondition, BinaryOp::And, conjunct.clone());
            return;
        }
        match &conjunct.kind {
            ExprKind::Binary(BinaryOp::And, operands) => {
                self.add_conjunct(&operands[0]);
                self.add_conjunct(&operands[1]);
            }
            ExprKind::Binary(BinaryOp::Equal, operands) => {
                self.add_comparison(&operands[0], BinaryOp::LessEqual, &operands[1]);
                self.add_comparison(&operands[0], BinaryOp::GreaterEqual, &operands[1]);
            }
            ExprKind::Chain(operators, operands) => {
                for (&operator, pair) in operators.iter().zip(operands.windows(2)) {
                    self.add_comparison(&pair[0], operator, &pair[1]);
                }
            }
            // Ignoring a conjunct only widens the range.
            _ => {}
        }
    }

    /// Adds a bound if one operand is the variable and the other does not contain it.
    fn add_comparison(&mut self, left: &Expr, operator: BinaryOp, right: &Expr) {
        let (smaller, larger) = if is_ascending(operator) { (left, right) } else { (right, left) };
        let (kind, mut bound) = if self.is_variable(smaller) && !self.contains_variable(larger) {
            (BoundKind::Upper, larger.clone())
        } else if self.is_variable(larger) && !self.contains_variable(smaller) {
            (BoundKind::Lower, smaller.clone())
        } else {
            return;
        };
        let span = bound.span;
        let is_strict = matches!(operator, BinaryOp::Less | BinaryOp::Greater);
        if is_strict {
            let offset = match kind {
                BoundKind::Lower => 1,
                BoundKind::Upper => -1,
            };
            bound = Expr::binary(BinaryOp::Add, bound, Expr::integer(offset, span));
        }
        if let Some(precondition) = self.precondition.clone() {
            // If the precondition is false then no value satisfies the guard, so the bound is arbitrary.
            bound = Expr::new(ExprKind::Conditional(Box::new([precondition, bound, Expr::integer(0, span)])), span);
        }
        self.add_bound(kind, bound);
    }

    fn add_bound(&mut self, kind: BoundKind, bound: Expr) {
        let had_both_bounds = self.lower_bound.is_some() && self.upper_bound.is_some();
        match kind {
            BoundKind::Lower => accumulate_operand(&mut self.lower_bound, BinaryOp::Max, bound),
            BoundKind::Upper => accumulate_operand(&mut self.upper_bound, BinaryOp::Min, bound),
        }
        if !had_both_bounds && let (Some(low), Some(high)) = (&self.lower_bound, &self.upper_bound) {
            let is_nonempty = Expr::binary(BinaryOp::LessEqual, low.clone(), high.clone());
            accumulate_operand(&mut self.precondition, BinaryOp::And, is_nonempty);
        }
    }
}

/// Sets `accumulator` to `accumulator operator operand`, or to `operand` if it is `None`.
fn accumulate_operand(accumulator: &mut Option<Expr>, operator: BinaryOp, operand: Expr) {
    *accumulator = Some(match accumulator.take() {
        Some(left) => Expr::binary(operator, left, operand),
        None => operand,
    });
}
