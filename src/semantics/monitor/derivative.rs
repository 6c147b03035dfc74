//! The derivative and the nullability of a trace expression.
//!
//! Derivation is deterministic: the right operand of a concatenation, a union or a shuffle consumes an event only if
//! the left operand rejects it.

use super::binding::{Binding, Bindings, GuardedBindings, merge_bindings};
use super::simplify::{build_binary, build_let, build_prefix_closure};
use super::{Event, Monitor};
use crate::base::budget;
use crate::ir::{TraceExpr, TraceOp};
use crate::smt::term::{Cond, Term};

/// If `condition` holds, the event produces `bindings` and rewrites the expression to `residual`.
pub(super) struct Derivative {
    pub condition: Cond,
    pub bindings: Bindings,
    pub residual: TraceExpr,
}

/// The condition that an event with these `derivatives` is rejected.
fn is_rejected(derivatives: &[Derivative]) -> Cond {
    !Cond::any(derivatives.iter().map(|derivative| derivative.condition))
}

fn map_residuals(mut derivatives: Vec<Derivative>, f: impl Fn(&TraceExpr) -> TraceExpr) -> Vec<Derivative> {
    for derivative in &mut derivatives {
        derivative.residual = f(&derivative.residual);
    }
    derivatives
}

impl Monitor<'_, '_> {
    /// The derivatives of `expr` with respect to `event`, under disjoint conditions.
    pub(super) fn derive(&mut self, expr: &TraceExpr, event: Event) -> Vec<Derivative> {
        budget::consume_fuel(3);
        match expr.op {
            TraceOp::Empty => Vec::new(),
            TraceOp::All => {
                vec![Derivative { condition: Cond::TRUE, bindings: Bindings::new(), residual: expr.clone() }]
            }
            TraceOp::Pattern(pattern) => {
                let to_derivative = |GuardedBindings { condition, bindings }| Derivative {
                    condition,
                    bindings,
                    residual: TraceExpr::from_operands(TraceOp::Empty, Vec::new()),
                };
                self.match_pattern(pattern, event).into_iter().map(to_derivative).collect()
            }
            TraceOp::Call { equation, operands } => {
                let body = self.unfold_equation(equation, operands);
                self.derive(&body, event)
            }
            TraceOp::Let { variable, .. } => self.derive_let(expr, variable, event),
            TraceOp::Optional => self.derive(&expr.operands[0], event),
            TraceOp::Star | TraceOp::Plus => map_residuals(self.derive(&expr.operands[0], event), |residual| {
                let repetition = TraceExpr::from_operands(TraceOp::Star, expr.operands.clone());
                build_binary(expr, TraceOp::Concatenation, residual, &repetition)
            }),
            TraceOp::PrefixClosure => map_residuals(self.derive(&expr.operands[0], event), build_prefix_closure),
            TraceOp::Concatenation => self.derive_concatenation(expr, event),
            TraceOp::Union => {
                let mut derivatives = self.derive(&expr.operands[0], event);
                let left_rejects = is_rejected(&derivatives);
                derivatives.extend(self.derive_if(left_rejects, &expr.operands[1], event));
                derivatives
            }
            TraceOp::Shuffle => self.derive_shuffle(expr, event),
            TraceOp::Intersection => self.derive_intersection(expr, event),
            TraceOp::Filter(pattern) => self.derive_filter(expr, pattern, event),
            TraceOp::If(operands) => {
                let condition = self.evaluate_if_condition(operands);
                let mut derivatives = self.derive_if(condition, &expr.operands[0], event);
                derivatives.extend(self.derive_if(!condition, &expr.operands[1], event));
                derivatives
            }
        }
    }

    /// The derivatives of `expr`, restricted to `condition`.
    fn derive_if(&mut self, condition: Cond, expr: &TraceExpr, event: Event) -> Vec<Derivative> {
        let mut derivatives = self.with_guard(condition, |monitor| monitor.derive(expr, event)).unwrap_or_default();
        for derivative in &mut derivatives {
            derivative.condition &= condition;
        }
        derivatives.retain(|derivative| !derivative.condition.is_false());
        derivatives
    }

    /// If the event binds `variable`, the binding moves from the derivative into its residual's `let`.
    fn derive_let(&mut self, expr: &TraceExpr, variable: usize, event: Event) -> Vec<Derivative> {
        let binding = Binding { variable, value: expr.value };
        let mut derivatives = self.with_bindings(&[binding], |monitor| monitor.derive(&expr.operands[0], event));
        for derivative in &mut derivatives {
            let value = match derivative.bindings.iter().position(|binding| binding.variable == variable) {
                Some(index) => derivative.bindings.remove(index).value,
                None => expr.value,
            };
            derivative.residual = build_let(variable, value, derivative.residual.clone());
        }
        derivatives
    }

    fn derive_concatenation(&mut self, expr: &TraceExpr, event: Event) -> Vec<Derivative> {
        let left = &expr.operands[0];
        let right = &expr.operands[1];
        let left_derivatives = self.derive(left, event);
        let left_rejects = is_rejected(&left_derivatives);
        let skips_left = self.is_nullable_if(left_rejects, left);
        let right_derivatives = self.derive_if(skips_left, right, event);
        let mut derivatives = map_residuals(left_derivatives, |residual| build_binary(expr, expr.op, residual, right));
        derivatives.extend(right_derivatives);
        derivatives
    }

    fn derive_shuffle(&mut self, expr: &TraceExpr, event: Event) -> Vec<Derivative> {
        let left = &expr.operands[0];
        let right = &expr.operands[1];
        let left_derivatives = self.derive(left, event);
        let right_derivatives = self.derive_if(is_rejected(&left_derivatives), right, event);
        let mut derivatives = map_residuals(left_derivatives, |residual| build_binary(expr, expr.op, residual, right));
        derivatives.extend(map_residuals(right_derivatives, |residual| build_binary(expr, expr.op, left, residual)));
        derivatives
    }

    /// Both operands must consume the event, with compatible bindings.
    fn derive_intersection(&mut self, expr: &TraceExpr, event: Event) -> Vec<Derivative> {
        let left_derivatives = self.derive(&expr.operands[0], event);
        let right_derivatives = self.derive_if(!is_rejected(&left_derivatives), &expr.operands[1], event);
        let mut derivatives = Vec::new();
        for left in &left_derivatives {
            for right in &right_derivatives {
                let merged = merge_bindings(&left.bindings, &right.bindings);
                let condition = left.condition & right.condition & merged.condition;
                if !condition.is_false() {
                    let residual = build_binary(expr, expr.op, &left.residual, &right.residual);
                    derivatives.push(Derivative { condition, bindings: merged.bindings, residual });
                }
            }
        }
        derivatives
    }

    /// The first operand consumes the event if it matches `pattern`, and the second if not.
    fn derive_filter(&mut self, expr: &TraceExpr, pattern: usize, event: Event) -> Vec<Derivative> {
        let if_matched = &expr.operands[0];
        let if_unmatched = &expr.operands[1];
        let matches = self.match_pattern(pattern, event);
        let is_matched = Cond::any(matches.iter().map(|pattern_match| pattern_match.condition));
        let unmatched_derivatives = self.derive_if(!is_matched, if_unmatched, event);
        let mut derivatives =
            map_residuals(unmatched_derivatives, |residual| build_binary(expr, expr.op, if_matched, residual));
        for GuardedBindings { condition, bindings } in matches {
            let matched_derivatives =
                self.with_bindings(&bindings, |monitor| monitor.derive_if(condition, if_matched, event));
            for mut derivative in matched_derivatives {
                derivative.bindings.extend_from_slice(&bindings);
                derivative.residual = build_binary(expr, expr.op, &derivative.residual, if_unmatched);
                derivatives.push(derivative);
            }
        }
        derivatives
    }

    /// The condition that `expr` accepts the empty trace.
    pub(super) fn is_nullable(&mut self, expr: &TraceExpr) -> Cond {
        budget::consume_fuel(1);
        match expr.op {
            TraceOp::Pattern(_) => Cond::FALSE,
            TraceOp::Empty | TraceOp::All | TraceOp::Optional | TraceOp::Star | TraceOp::PrefixClosure => Cond::TRUE,
            TraceOp::Call { equation, operands } => {
                let body = self.unfold_equation(equation, operands);
                self.is_nullable(&body)
            }
            TraceOp::Let { variable, .. } => {
                let binding = Binding { variable, value: expr.value };
                self.with_bindings(&[binding], |monitor| monitor.is_nullable(&expr.operands[0]))
            }
            TraceOp::Plus => self.is_nullable(&expr.operands[0]),
            TraceOp::Concatenation | TraceOp::Intersection | TraceOp::Shuffle | TraceOp::Filter(_) => {
                let is_left_nullable = self.is_nullable(&expr.operands[0]);
                self.is_nullable_if(is_left_nullable, &expr.operands[1])
            }
            TraceOp::Union => {
                let is_left_nullable = self.is_nullable(&expr.operands[0]);
                is_left_nullable | self.is_nullable_if(!is_left_nullable, &expr.operands[1])
            }
            TraceOp::If(operands) => {
                let condition = self.evaluate_if_condition(operands);
                self.is_nullable_if(condition, &expr.operands[0]) | self.is_nullable_if(!condition, &expr.operands[1])
            }
        }
    }

    /// The short-circuit conjunction of `condition` and the nullability of `expr`.
    fn is_nullable_if(&mut self, condition: Cond, expr: &TraceExpr) -> Cond {
        condition & self.with_guard(condition, |monitor| monitor.is_nullable(expr)).unwrap_or(Cond::FALSE)
    }

    /// The body of `equation`, inside a `let` for each argument in `spec.operands[operands]`.
    pub(super) fn unfold_equation(&mut self, equation: usize, operands: usize) -> TraceExpr {
        let arguments: Vec<Term> =
            self.spec.operands[operands].iter().map(|argument| self.evaluator.evaluate_scalar(argument)).collect();
        let mut body = self.spec.equations[equation].body.clone();
        for (parameter, argument) in arguments.into_iter().enumerate().rev() {
            body = build_let(parameter, argument, body);
        }
        body
    }

    /// Evaluates the condition of `TraceOp::If(operands)`.
    pub(super) fn evaluate_if_condition(&mut self, operands: usize) -> Cond {
        self.evaluator.evaluate_condition(&self.spec.operands[operands][0])
    }
}
