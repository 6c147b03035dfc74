//! Lists the events that a concrete monitor state expects, for the report of a spec violation.

use itertools::Itertools;

use super::binding::Binding;
use super::{Event, Monitor};
use crate::base::source::Span;
use crate::ir::{TraceExpr, TraceOp};
use crate::smt::term::Term;

impl Monitor<'_, '_> {
    /// Appends to `expected` the span and text of each pattern that could match the next event of the concrete `expr`.
    /// Only the operands that cause the violation contribute: those that reject `rejected_event`, or that reject the
    /// end of the trace if it is `None`.
    pub fn collect_expected(
        &mut self,
        expr: &TraceExpr,
        rejected_event: Option<Event>,
        expected: &mut Vec<(Span, String)>,
    ) {
        // A run-time error in one operand must not suppress the evaluation of the others.
        self.evaluator.aborts.take();
        match expr.op {
            TraceOp::Pattern(pattern) => {
                expected.push((self.spec.patterns[pattern].span, self.format_pattern(pattern)))
            }
            TraceOp::Call { equation, operands } => {
                let body = self.unfold_equation(equation, operands);
                self.collect_expected(&body, rejected_event, expected);
            }
            TraceOp::Let { variable, .. } => {
                let binding = Binding { variable, value: expr.value };
                self.with_bindings(&[binding], |monitor| {
                    monitor.collect_expected(&expr.operands[0], rejected_event, expected);
                });
            }
            _ => {
                for operand in self.select_rejecting_operands(expr, rejected_event) {
                    self.collect_expected(operand, rejected_event, expected);
                }
            }
        }
    }

    fn select_rejecting_operands<'e>(&mut self, expr: &'e TraceExpr, rejected_event: Option<Event>) -> &'e [TraceExpr] {
        let is_left_operand = match (expr.op, rejected_event) {
            (TraceOp::Concatenation, _) if !self.is_nullable(&expr.operands[0]).is_true() => true,
            (TraceOp::If(operands), _) => self.evaluate_if_condition(operands).is_true(),
            (TraceOp::Filter(pattern), Some(event)) => !self.match_pattern(pattern, event).is_empty(),
            (TraceOp::Intersection, Some(event)) => self.derive(&expr.operands[0], event).is_empty(),
            (TraceOp::Intersection, None) => !self.is_nullable(&expr.operands[0]).is_true(),
            _ => return &expr.operands,
        };
        if is_left_operand { &expr.operands[..1] } else { &expr.operands[1..] }
    }

    /// The pattern's source text, with each argument replaced by its current value, or by `_` if it has none.
    fn format_pattern(&mut self, pattern_index: usize) -> String {
        let pattern = &self.spec.patterns[pattern_index];
        let text = self.evaluator.snippet(pattern.span);
        let Some((name, _)) = text.split_once('(') else { return text };
        let format_argument = |argument| match self.evaluate_argument_if_bound(argument) {
            Term::UNDEFINED => "_".to_owned(),
            value => value.to_string(),
        };
        format!("{name}({})", pattern.arguments.iter().map(format_argument).join(", "))
    }
}
