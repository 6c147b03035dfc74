//! The table of infix operators, and precedence climbing over a flat sequence of operators and operands.

use std::iter::Peekable;
use std::vec;

use super::ast::{BinaryOp, Expr, ExprKind, UnaryOp};

/// An operator with a greater precedence binds more tightly.
pub type Precedence = u8;

pub const EQUIVALENCE: Precedence = 0;
const IMPLICATION: Precedence = 1;
const COMPARISON: Precedence = 8;
pub const ADDITION: Precedence = 10;

#[derive(Clone, Copy)]
pub struct InfixOperator {
    pub operator: BinaryOp,
    pub precedence: Precedence,
}

pub fn find_infix_operator(symbol: &str) -> Option<InfixOperator> {
    let (operator, precedence) = match symbol {
        "<==>" => (BinaryOp::Equal, EQUIVALENCE),
        "==>" => (BinaryOp::Implies, IMPLICATION),
        "||" => (BinaryOp::Or, 2),
        "&&" => (BinaryOp::And, 3),
        "|" => (BinaryOp::BitOr, 4),
        "^" => (BinaryOp::BitXor, 5),
        "&" => (BinaryOp::BitAnd, 6),
        "==" => (BinaryOp::Equal, 7),
        "!=" => (BinaryOp::NotEqual, 7),
        "<" => (BinaryOp::Less, COMPARISON),
        "<=" => (BinaryOp::LessEqual, COMPARISON),
        ">" => (BinaryOp::Greater, COMPARISON),
        ">=" => (BinaryOp::GreaterEqual, COMPARISON),
        "<<" => (BinaryOp::ShiftLeft, 9),
        ">>" => (BinaryOp::ShiftRight, 9),
        "+" => (BinaryOp::Add, ADDITION),
        "-" => (BinaryOp::Subtract, ADDITION),
        "*" => (BinaryOp::Multiply, 11),
        "/" => (BinaryOp::Divide, 11),
        "%" => (BinaryOp::Remainder, 11),
        _ => return None,
    };
    Some(InfixOperator { operator, precedence })
}

/// An infix operator and the operand to its right.
pub struct Operation {
    pub infix: InfixOperator,
    pub operand: Expr,
}

/// Builds the syntax tree of `first_operand` followed by `operations`.
pub fn build_expression_tree(first_operand: Expr, operations: Vec<Operation>) -> Expr {
    climb_precedence(first_operand, &mut operations.into_iter().peekable(), EQUIVALENCE)
}

/// Extends `left` with the leading `operations` whose precedence is at least `min_precedence`. A run of operators with
/// equal precedence is collected in a loop, so the recursion depth is at most the number of precedence levels.
fn climb_precedence(
    mut left: Expr,
    operations: &mut Peekable<vec::IntoIter<Operation>>,
    min_precedence: Precedence,
) -> Expr {
    while let Some(precedence) = operations.peek().map(|next| next.infix.precedence)
        && precedence >= min_precedence
    {
        let mut operators = Vec::new();
        let mut operands = vec![left];
        while let Some(operation) = operations.next_if(|next| next.infix.precedence == precedence) {
            operators.push(operation.infix.operator);
            operands.push(climb_precedence(operation.operand, operations, precedence + 1));
        }
        left = combine_operands(precedence, operators, operands);
    }
    left
}

/// Combines `operands` that are separated by `operators` of the same `precedence`.
fn combine_operands(precedence: Precedence, operators: Vec<BinaryOp>, operands: Vec<Expr>) -> Expr {
    debug_assert_eq!(operands.len(), operators.len() + 1);
    if precedence == COMPARISON {
        let span = operands[0].span.to(operands[operators.len()].span);
        return Expr::new(ExprKind::ComparisonChain(operators), operands, span);
    }
    let mut operands = operands.into_iter();
    if precedence == IMPLICATION {
        // The only right-associative operator.
        let last = operands.next_back().expect("`operands` is not empty");
        return operands.rfold(last, |right, left| make_binary(BinaryOp::Implies, left, right));
    }
    let mut left = operands.next().expect("`operands` is not empty");
    for (operator, right) in operators.into_iter().zip(operands) {
        left = if precedence == EQUIVALENCE {
            // `a <==> b` is desugared to `!a == !b`, which compares truth values.
            make_binary(operator, make_negation(left), make_negation(right))
        } else {
            make_binary(operator, left, right)
        };
    }
    left
}

fn make_binary(operator: BinaryOp, left: Expr, right: Expr) -> Expr {
    let span = left.span.to(right.span);
    Expr::new(ExprKind::Binary(operator), vec![left, right], span)
}

fn make_negation(operand: Expr) -> Expr {
    let span = operand.span;
    Expr::new(ExprKind::Unary(UnaryOp::Not), vec![operand], span)
}
