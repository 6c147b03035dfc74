//! Recognizes loops such as `for (...; i < n; i += 2)`, which have finitely many iterations.
//!
//! The distance from the counter to the limit is a ranking function: the limit is loop-invariant, and every path to
//! the back edge ends with the loop's only write to the counter, which moves it a positive constant toward the limit.

use super::effects::Effects;
use crate::ir::{BinaryOp, Expr, ExprKind, Instruction, LocalId, Loop, Op, Program, Type, Var};

pub fn is_counting_loop(program: &Program, candidate: &Loop) -> bool {
    let code = &program.code[candidate.code.clone()];
    let [head, .., update, _back_edge] = code else { return false };

    // The head must compare a local with a limit, immediately before the iteration begins.
    let Op::Branch { condition, .. } = &head.op else { return false };
    let ExprKind::Chain(comparisons, operands) = &condition.kind else { return false };
    let ExprKind::Var(Var::Local(counter)) = operands[0].kind else { return false };
    let limit = &operands[1];
    if candidate.iteration_start != candidate.code.start + 1 {
        return false;
    }

    let is_ascending = matches!(comparisons[0], BinaryOp::Less | BinaryOp::LessEqual);
    let expected_operator = if is_ascending { BinaryOp::Add } else { BinaryOp::Subtract };
    is_counter_update(&update.op, counter, expected_operator)
        && count_writes(code, counter) == 1
        && is_loop_invariant(program, code, limit)
        && !can_bypass_update(program, candidate)
}

/// Whether `op` applies `expected_operator` to the integer `counter` and a positive constant.
fn is_counter_update(op: &Op, counter: LocalId, expected_operator: BinaryOp) -> bool {
    let Op::Assign { place, operator, value } = op else { return false };
    let ExprKind::Integer(stride) = value.kind else { return false };
    place.var == Var::Local(counter)
        && place.ty == Type::INT
        && *operator == Some(expected_operator)
        && stride.as_usize().is_some_and(|stride| stride > 0)
}

fn count_writes(code: &[Instruction], local: LocalId) -> usize {
    code.iter().filter(|instruction| instruction.op.writes_local(local)).count()
}

/// Whether `limit` has the same value each time that the loop with this `code` evaluates it.
fn is_loop_invariant(program: &Program, code: &[Instruction], limit: &Expr) -> bool {
    let mut is_invariant = Effects::READS_PID.contains(limit.effects(program));
    limit.visit_reads(program, &mut |var| {
        is_invariant &= match var {
            Var::ReadOnly(_) => true,
            Var::Local(local) => count_writes(code, local) == 0,
            Var::Global(_) | Var::Shared(_) | Var::Bound(_) | Var::Parameter(_) => false,
        };
    });
    is_invariant
}

/// Whether the back edge has a predecessor other than the counter update that precedes it.
fn can_bypass_update(program: &Program, candidate: &Loop) -> bool {
    let back_edge_pc = candidate.code.end - 1;
    let update_pc = back_edge_pc - 1;
    (candidate.code.start..update_pc).any(|pc| program.code[pc].op.successors(pc).any(|next| next == back_edge_pc))
}
