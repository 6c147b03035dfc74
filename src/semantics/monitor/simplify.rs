//! Simplifying constructors for residuals. They apply identity laws, so that equivalent monitor states are more often
//! structurally equal and a search can recognize a repeated state.

use crate::ir::{TraceExpr, TraceOp};
use crate::smt::term::Term;

/// Applies the binary operator `op` to operands of the residual of `original`.
pub(super) fn build_binary(original: &TraceExpr, op: TraceOp, left: &TraceExpr, right: &TraceExpr) -> TraceExpr {
    match op {
        TraceOp::Concatenation | TraceOp::Shuffle if left.op == TraceOp::Empty => right.clone(),
        TraceOp::Concatenation | TraceOp::Shuffle if right.op == TraceOp::Empty => left.clone(),
        TraceOp::Intersection if left.op == TraceOp::All => right.clone(),
        TraceOp::Intersection if right.op == TraceOp::All => left.clone(),
        TraceOp::Intersection if left == right && left.free_variables == 0 => left.clone(),
        _ => {
            // A rebuilt filter still uses the variables of its pattern.
            let used_variables = if op == original.op { original.used_variables } else { 0 };
            TraceExpr::new(op, Term::UNDEFINED, used_variables, vec![left.clone(), right.clone()])
        }
    }
}

pub(super) fn build_prefix_closure(operand: &TraceExpr) -> TraceExpr {
    let is_prefix_closed = matches!(operand.op, TraceOp::PrefixClosure | TraceOp::Empty | TraceOp::All);
    if is_prefix_closed {
        operand.clone()
    } else {
        TraceExpr::from_operands(TraceOp::PrefixClosure, vec![operand.clone()])
    }
}

/// Declares `variable` around `body`, unless `body` does not use it. An undefined `value` leaves it unbound.
pub(super) fn build_let(variable: usize, value: Term, body: TraceExpr) -> TraceExpr {
    let is_used = body.free_variables & (1 << variable) != 0;
    if !is_used {
        return body;
    }
    TraceExpr::new(TraceOp::Let { variable, is_bound: value != Term::UNDEFINED }, value, 0, vec![body])
}
