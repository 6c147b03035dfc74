//! Evaluates expression trees, left to right and with short-circuiting.

use smallvec::SmallVec;

use super::communication::process_term;
use super::evaluator::Evaluator;
use super::operator::{apply_comparison, apply_unary};
use super::quantifier::QuantifierBinding;
use super::value::{Value, check_array_size, feasible_indices};
use crate::base::budget;
use crate::base::index::ProcessId;
use crate::base::source::Span;
use crate::base::verdict::Kind as ViolationKind;
use crate::ir::{BinaryOp, Expr, ExprKind, Quantifier, QuantifierDomain, Type, UnaryOp, Var};
use crate::smt::term::{Cond, Term};

/// One alternative of a case split.
struct Case {
    condition: Cond,
    /// `None` if the case is unreachable, and so was not evaluated.
    value: Option<Value>,
}

impl Evaluator<'_> {
    /// Evaluates an expression of a scalar type.
    #[inline]
    pub fn evaluate_scalar(&mut self, expr: &Expr) -> Term {
        match expr.kind {
            ExprKind::Integer(value) => value,
            _ => self.evaluate(expr).scalar_value(),
        }
    }

    /// Evaluates an expression to the condition that it is nonzero.
    pub fn evaluate_condition(&mut self, expr: &Expr) -> Cond {
        match &expr.kind {
            ExprKind::Unary(UnaryOp::Not, operand) => !self.evaluate_condition(operand),
            ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or | BinaryOp::Implies), operands) => {
                let left = self.evaluate_condition(&operands[0]);
                let evaluates_right = if *op == BinaryOp::Or { !left } else { left };
                let right = self
                    .with_guard(evaluates_right, |this| this.evaluate_condition(&operands[1]))
                    .unwrap_or(Cond::FALSE);
                if *op == BinaryOp::And { left & right } else { !evaluates_right | right }
            }
            ExprKind::Binary(op @ (BinaryOp::Equal | BinaryOp::NotEqual), operands) => {
                let left = self.evaluate(&operands[0]);
                let right = self.evaluate(&operands[1]);
                let is_equal = self.apply_equality(&left, &right, expr.span);
                if *op == BinaryOp::Equal { is_equal } else { !is_equal }
            }
            ExprKind::Chain(comparisons, operands) => {
                let mut holds = Cond::TRUE;
                let mut left = self.evaluate_scalar(&operands[0]);
                for (&comparison, operand) in comparisons.iter().zip(&operands[1..]) {
                    let right = self.with_guard(holds, |this| this.evaluate_scalar(operand)).unwrap_or(left);
                    holds &= apply_comparison(comparison, left, right);
                    left = right;
                }
                holds
            }
            _ => self.evaluate_scalar(expr).is_nonzero(),
        }
    }

    /// Evaluates an expression of any type.
    pub fn evaluate(&mut self, expr: &Expr) -> Value {
        let Some(values_read) = &self.aborts.values_read else { return self.evaluate_unrecorded(expr) };
        let earlier_count = values_read.len();
        let value = self.evaluate_unrecorded(expr);
        self.record_value_read(expr, &value, earlier_count);
        value
    }

    /// Adds `value` to `values_read` if it helps to explain a violation. The entries from `earlier_count` on
    /// belong to subexpressions of `expr`.
    fn record_value_read(&mut self, expr: &Expr, value: &Value, earlier_count: usize) {
        let Some(values_read) = &mut self.aborts.values_read else { return };
        match expr.kind {
            // The values of their subexpressions would mislead: most belong to another process, state or scope.
            ExprKind::Remote(_)
            | ExprKind::Old(_)
            | ExprKind::Apply(..)
            | ExprKind::Length(_)
            | ExprKind::Quantified { quantifier: Quantifier::Sum | Quantifier::Max | Quantifier::Min, .. } => {
                values_read.truncate(earlier_count);
                values_read.push((expr.span, value.clone()));
            }
            ExprKind::Var(_)
            | ExprKind::Index(_)
            | ExprKind::Result
            | ExprKind::At(_)
            | ExprKind::Channel(..)
            | ExprKind::Choose(_) => values_read.push((expr.span, value.clone())),
            ExprKind::Integer(_)
            | ExprKind::Pid
            | ExprKind::Nprocs
            | ExprKind::Array(_)
            | ExprKind::Unary(..)
            | ExprKind::Binary(..)
            | ExprKind::Chain(..)
            | ExprKind::Conditional(_)
            | ExprKind::Quantified { quantifier: Quantifier::Forall | Quantifier::Exists, .. } => {}
        }
    }

    /// Like [`Self::value`], but does not add `expr` itself to `values_read`.
    fn evaluate_unrecorded(&mut self, expr: &Expr) -> Value {
        use BinaryOp::{And, Equal, Implies, NotEqual, Or};
        let span = expr.span;
        match &expr.kind {
            ExprKind::Integer(value) => Value::Scalar(*value),
            ExprKind::Pid => Value::Scalar(process_term(self.view.pid)),
            ExprKind::Nprocs => Value::Scalar(self.context.process_count.into()),
            ExprKind::Var(var) => self.evaluate_variable(*var, None, span),
            ExprKind::Index(operands) => self.evaluate_index(&operands[0], &operands[1], span),
            ExprKind::Array(items) => self.evaluate_array_literal(items),
            ExprKind::Length(array) => Value::Scalar(self.evaluate(array).length()),
            ExprKind::Binary(And | Or | Implies | Equal | NotEqual, _)
            | ExprKind::Chain(..)
            | ExprKind::Unary(UnaryOp::Not, _) => Value::Scalar(self.evaluate_condition(expr).into()),
            ExprKind::Unary(op, operand) => Value::Scalar(apply_unary(*op, self.evaluate_scalar(operand))),
            ExprKind::Binary(op, operands) => {
                let left = self.evaluate_scalar(&operands[0]);
                let right = self.evaluate_scalar(&operands[1]);
                Value::Scalar(self.apply_binary(*op, left, right, span))
            }
            ExprKind::Conditional(operands) => self.evaluate_conditional(operands),
            ExprKind::Choose(range) => Value::Scalar(self.evaluate_choose(range.as_deref(), span)),
            ExprKind::Quantified { quantifier, slot, name, domain, body } => {
                Value::Scalar(self.evaluate_quantifier(*quantifier, *slot, *name, domain, body, span))
            }
            ExprKind::Apply(definition, arguments) => self.evaluate_definition(*definition, arguments),
            ExprKind::Remote(operands) => self.evaluate_remote(&operands[0], &operands[1]),
            ExprKind::Old(operand) => self.with_old_state(|this| this.evaluate(operand)),
            ExprKind::Result => self.unwrap_defined(self.view.result.clone(), span, None),
            ExprKind::At(label) => Value::Scalar(self.environment.is_at_label(self.view.pid, *label).into()),
            ExprKind::Channel(operands, message_type) => self.evaluate_channel(operands, *message_type),
        }
    }

    #[inline]
    fn evaluate_variable(&mut self, var: Var, element: Option<usize>, span: Span) -> Value {
        let value = self.load_variable(var, element);
        self.unwrap_defined(value, span, None)
    }

    fn evaluate_index(&mut self, array_expr: &Expr, index_expr: &Expr, span: Span) -> Value {
        let array;
        let index;
        if let ExprKind::Var(var) = array_expr.kind {
            // The index comes first, so that the environment learns which element is read.
            index = self.evaluate_scalar(index_expr);
            array = self.evaluate_variable(var, index.as_usize(), array_expr.span);
        } else {
            array = self.evaluate_unrecorded(array_expr);
            index = self.evaluate_scalar(index_expr);
        }
        self.check_index(&array, index, array_expr.span, span);
        let item = self.load_item(&array, index);
        self.unwrap_defined(item, span, Some(index))
    }

    fn evaluate_array_literal(&mut self, item_exprs: &[Expr]) -> Value {
        let items: Vec<Value> = item_exprs.iter().map(|item| self.evaluate(item)).collect();
        let first_row = &items[0];
        if !first_row.shape().is_empty() {
            let row_extents = first_row.shape().iter().filter_map(|length| length.as_usize());
            check_array_size(std::iter::once(items.len()).chain(row_extents));
            for (row, row_expr) in items.iter().zip(item_exprs) {
                self.report_violation_if(
                    !row.has_same_shape(first_row),
                    ViolationKind::ShapeMismatch,
                    row_expr.span,
                    |_| "the rows of this array differ in length".into(),
                );
            }
        }
        Value::list(items.len().into(), items)
    }

    fn evaluate_conditional(&mut self, [test, then_expr, else_expr]: &[Expr; 3]) -> Value {
        let condition = self.evaluate_condition(test);
        let then_value = self.with_guard(condition, |this| this.evaluate(then_expr));
        let else_value = self.with_guard(!condition, |this| this.evaluate(else_expr));
        merge_cases([Case { condition, value: then_value }, Case { condition: !condition, value: else_value }])
    }

    fn evaluate_choose(&mut self, range: Option<&[Expr; 2]>, span: Span) -> Term {
        let range = range.map(|[low, high]| (self.evaluate_scalar(low), self.evaluate_scalar(high)));
        if let Some((low, high)) = range {
            self.report_violation_if(high.less_than(low), ViolationKind::InvalidArgument, span, |_| {
                format!("empty range {low} .. {high} in `choose`")
            });
        }
        if self.aborts.has_unconditional_abort {
            return Term::ZERO;
        }
        self.environment.choose(self.guard, range, span)
    }

    fn evaluate_quantifier(
        &mut self,
        quantifier: Quantifier,
        variable: usize,
        name_span: Span,
        domain: &QuantifierDomain,
        body: &Expr,
        span: Span,
    ) -> Term {
        let (low, high, array) = match domain {
            QuantifierDomain::Range(low, high) => (self.evaluate_scalar(low), self.evaluate_scalar(high), None),
            QuantifierDomain::Elements(array_expr) => {
                let array = self.evaluate(array_expr);
                (Term::ZERO, array.length() - Term::ONE, Some(array))
            }
        };
        let binding = QuantifierBinding { quantifier, variable, name_span, span, low, high, array };
        self.apply_quantifier(&binding, &|this| this.evaluate_scalar(body))
    }

    fn evaluate_definition(&mut self, definition: usize, arguments: &[Expr]) -> Value {
        budget::consume_fuel(1);
        let arguments: SmallVec<[Value; 4]> = arguments.iter().map(|argument| self.evaluate(argument)).collect();
        let caller_base = self.bound_base;
        self.bound_base = self.bound_variables.len();
        self.bound_variables.extend(arguments);
        let value = self.evaluate(&self.context.program.definitions[definition].body);
        self.bound_variables.truncate(self.bound_base);
        self.bound_base = caller_base;
        value
    }

    /// Evaluates `operand @ peer_expr`.
    fn evaluate_remote(&mut self, operand: &Expr, peer_expr: &Expr) -> Value {
        let peer = self.evaluate_scalar(peer_expr);
        self.check_peer(peer, peer_expr.span);
        self.split_on_peer(peer, |this, pid| {
            let outer_view = std::mem::replace(&mut this.view, this.peers[pid]);
            let value = this.evaluate(operand);
            this.view = outer_view;
            value
        })
    }

    fn evaluate_channel(&mut self, operands: &[Expr; 3], message_type: Option<Type>) -> Value {
        let [source_expr, destination_expr, tag_expr] = operands;
        let source = self.evaluate_scalar(source_expr);
        let destination = self.evaluate_scalar(destination_expr);
        let tag = self.evaluate_scalar(tag_expr);
        self.check_peer(source, source_expr.span);
        self.check_peer(destination, destination_expr.span);
        self.split_on_peer(source, |this, sender| {
            this.split_on_peer(destination, |this, receiver| {
                this.environment.read_channel(sender, receiver, tag, message_type)
            })
        })
    }

    /// A case split: runs `body` for each process that `peer` can equal, and merges the results.
    fn split_on_peer(&mut self, peer: Term, mut body: impl FnMut(&mut Self, ProcessId) -> Value) -> Value {
        let mut cases = SmallVec::<[Case; 1]>::new();
        for pid in feasible_indices(peer, self.context.process_count).map(ProcessId::new) {
            let is_selected = || peer.equals(process_term(pid));
            cases
                .push(Case { condition: is_selected(), value: self.with_guard(is_selected(), |this| body(this, pid)) });
        }
        merge_cases(cases)
    }
}

/// Returns the value of the case that holds. The last reachable case is the default. With none, the value is unused.
fn merge_cases(cases: impl IntoIterator<Item = Case, IntoIter: DoubleEndedIterator>) -> Value {
    let mut merged = None;
    for case in cases.into_iter().rev() {
        let Some(value) = case.value else { continue };
        merged = Some(match merged {
            Some(later_cases) => Value::ite(case.condition, &value, &later_cases),
            None => value,
        });
    }
    merged.unwrap_or(Value::Scalar(Term::ZERO))
}
