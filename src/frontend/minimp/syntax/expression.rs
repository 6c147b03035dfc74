//! The grammar of expressions.

use chumsky::prelude::*;

use super::ast::{BinaryOp, Expr, ExprKind, Identifier, Quantifier, Range, UnaryOp};
use super::combinators::{
    BoxedParser, TokenParser, contextual_keyword, delimited, identifier, list, nonempty_list, token,
    with_recursion_limit,
};
use super::precedence::{ADDITION, EQUIVALENCE, Operation, Precedence, build_expression_tree, find_infix_operator};
use super::recursion_limit::Construct;
use super::token::Token;
use crate::base::limits;
use crate::base::source::Span;
use crate::smt::term::Term;

/// An invalid number with more characters than this is reported as too large, and is not quoted in the message.
const MAX_QUOTED_NUMBER_LENGTH: usize = 1_000;

/// The recursive expression parsers, which are built once and shared by the rest of the grammar.
pub struct ExpressionParsers<'s> {
    expression: BoxedParser<'s, Expr>,
    additive_expression: BoxedParser<'s, Expr>,
    lvalue: BoxedParser<'s, Expr>,
}

impl<'s> ExpressionParsers<'s> {
    pub fn new() -> Self {
        let unchecked_expression = conditional_expression();
        let additive_expression = check_depth(binary_expression(unchecked_expression.clone(), ADDITION));
        let expression = check_depth(unchecked_expression);
        let variable = identifier().map_with(|name, extra| Expr::leaf(ExprKind::Identifier(name), extra.span()));
        let indices = delimited("[", expression.clone(), "]").repeated();
        let lvalue = variable
            .foldl_with(indices, |array, index, extra| Expr::new(ExprKind::Index, vec![array, index], extra.span()));
        ExpressionParsers { expression, additive_expression, lvalue: check_depth(lvalue) }
    }

    pub fn expression(&self) -> BoxedParser<'s, Expr> {
        self.expression.clone()
    }

    /// An expression without top-level comparisons and shifts, for use between `<` and `>`.
    pub fn additive_expression(&self) -> BoxedParser<'s, Expr> {
        self.additive_expression.clone()
    }

    /// A variable with zero or more indices.
    pub fn lvalue(&self) -> BoxedParser<'s, Expr> {
        self.lvalue.clone()
    }

    /// `(a, b, c)`.
    pub fn argument_list(&self) -> BoxedParser<'s, Vec<Expr>> {
        delimited("(", list(self.expression()), ")")
    }

    /// `low .. high`.
    pub fn range(&self) -> BoxedParser<'s, Range> {
        let bounds = self.expression().then_ignore(token("..")).then(self.expression());
        bounds.map(|(low, high)| Range { low, high: Some(high) }).boxed()
    }

    /// `low .. high`, or just `low`.
    pub fn range_or_value(&self) -> BoxedParser<'s, Range> {
        let high = token("..").ignore_then(self.expression());
        self.expression().then(high.or_not()).map(|(low, high)| Range { low, high }).boxed()
    }
}

/// Reports an error if the tree that `parser` yields is deeper than `MAX_EXPRESSION_DEPTH`. The recursion limit does
/// not imply this, because operator sequences are parsed iteratively.
pub(super) fn check_depth<'s>(parser: impl TokenParser<'s, Expr>) -> BoxedParser<'s, Expr> {
    parser
        .validate(|expr, _, emitter| {
            if expr.depth > limits::MAX_EXPRESSION_DEPTH {
                let start = Span { end: expr.span.start, ..expr.span };
                emitter.emit(Rich::custom(start, Construct::Expression.describe_limit()));
            }
            expr
        })
        .boxed()
}

fn conditional_expression<'s>() -> BoxedParser<'s, Expr> {
    recursive(|expression| {
        let make_placeholder = |span| Expr::leaf(ExprKind::Pid, span);
        let expression =
            with_recursion_limit(expression, Construct::Expression, make_placeholder).labelled("an expression").boxed();
        let branches = token("?").ignore_then(expression.clone()).then_ignore(token(":")).then(expression.clone());
        binary_expression(expression, EQUIVALENCE).then(branches.or_not()).map_with(|(first, branches), extra| {
            let Some((then_value, else_value)) = branches else { return first };
            Expr::new(ExprKind::Conditional, vec![first, then_value, else_value], extra.span())
        })
    })
    .boxed()
}

/// Unary expressions joined by infix operators whose precedence is at least `min_precedence`.
fn binary_expression<'s>(expression: BoxedParser<'s, Expr>, min_precedence: Precedence) -> BoxedParser<'s, Expr> {
    let infix = any().filter_map(move |token| match token {
        Token::Punctuation(symbol) => find_infix_operator(symbol).filter(|infix| infix.precedence >= min_precedence),
        _ => None,
    });
    let operand = unary_expression(expression);
    let operation =
        infix.labelled("an operator").then(operand.clone()).map(|(infix, operand)| Operation { infix, operand });
    operand
        .then(operation.repeated().collect::<Vec<_>>())
        .map(|(first_operand, operations)| build_expression_tree(first_operand, operations))
        .boxed()
}

struct PrefixOperator {
    /// `None` for unary `+`.
    operator: Option<UnaryOp>,
    span: Span,
}

impl PrefixOperator {
    fn apply_to(self, operand: Expr) -> Expr {
        let span = self.span.to(operand.span);
        match self.operator {
            Some(operator) => Expr::new(ExprKind::Unary(operator), vec![operand], span),
            // `+x` is desugared to `0 + x`.
            None => {
                let zero = Expr::leaf(ExprKind::Integer(Term::ZERO), self.span);
                Expr::new(ExprKind::Binary(BinaryOp::Add), vec![zero, operand], span)
            }
        }
    }
}

fn unary_expression<'s>(expression: BoxedParser<'s, Expr>) -> BoxedParser<'s, Expr> {
    let operator = select! {
        Token::Punctuation("-") => Some(UnaryOp::Negate),
        Token::Punctuation("!") => Some(UnaryOp::Not),
        Token::Punctuation("~") => Some(UnaryOp::Complement),
        Token::Punctuation("+") => None,
    };
    let prefix = operator.map_with(|operator, extra| PrefixOperator { operator, span: extra.span() });
    prefix.repeated().foldr(postfix_expression(expression), PrefixOperator::apply_to).labelled("an expression").boxed()
}

/// A primary expression followed by any number of `[index]` and `@process`.
fn postfix_expression<'s>(expression: BoxedParser<'s, Expr>) -> impl TokenParser<'s, Expr> {
    let parenthesized =
        delimited("(", expression.clone(), ")").map_with(|inner, extra| Expr { span: extra.span(), ..inner }).boxed();
    let leaf = leaf_expression();
    let primary = choice((compound_expression(expression.clone()), leaf.clone(), parenthesized.clone()));
    let remote_operator = token("@").map_with(|_, extra| ExprKind::Builtin(Identifier::new("on", extra.span())));
    let postfix = choice((
        delimited("[", expression, "]").map(|index| (ExprKind::Index, index)),
        remote_operator.then(leaf.or(parenthesized)),
    ));
    primary
        .foldl_with(postfix.repeated(), |left, (kind, right), extra| Expr::new(kind, vec![left, right], extra.span()))
}

fn leaf_expression<'s>() -> BoxedParser<'s, Expr> {
    let keyword = select! {
        Token::Keyword("true") => ExprKind::Boolean(true),
        Token::Keyword("false") => ExprKind::Boolean(false),
        Token::Keyword("PID") => ExprKind::Pid,
        Token::Keyword("NPROCS") => ExprKind::Nprocs,
        Token::Builtin("\\result") => ExprKind::Result,
    };
    choice((integer_literal().map(ExprKind::Integer), identifier().map(ExprKind::Identifier), keyword))
        .map_with(|kind, extra| Expr::leaf(kind, extra.span()))
        .boxed()
}

/// A quantified expression, a call or an array literal.
fn compound_expression<'s>(expression: BoxedParser<'s, Expr>) -> impl TokenParser<'s, Expr> {
    let callee = choice((
        identifier().map(ExprKind::Call),
        token("choose").to(ExprKind::Choose),
        select! { Token::Builtin(text) = extra => ExprKind::Builtin(Identifier::new(&text[1..], extra.span())) },
    ));
    let call = callee
        .then(delimited("(", list(expression.clone()), ")"))
        .map_with(|(kind, arguments), extra| Expr::new(kind, arguments, extra.span()));
    let array_literal = delimited("{", nonempty_list(expression.clone()), "}")
        .map_with(|elements, extra| Expr::new(ExprKind::ArrayLiteral, elements, extra.span()));
    choice((quantified_expression(expression), call.boxed(), array_literal.boxed()))
}

fn quantified_expression<'s>(expression: BoxedParser<'s, Expr>) -> BoxedParser<'s, Expr> {
    let quantifier = select! {
        Token::Builtin("\\forall") => Quantifier::Forall,
        Token::Builtin("\\exists") => Quantifier::Exists,
        Token::Builtin("\\sum") => Quantifier::Sum,
        Token::Builtin("\\max") => Quantifier::Max,
        Token::Builtin("\\min") => Quantifier::Min,
    };
    let domain = expression.clone().separated_by(token("..")).at_least(1).at_most(2).collect::<Vec<_>>();
    let binder_with_domain = identifier().then_ignore(contextual_keyword("in")).then(domain);
    let binder_without_domain = token("int").ignore_then(identifier()).map(|variable| (variable, Vec::new()));
    quantifier
        .then(binder_with_domain.or(binder_without_domain))
        .then_ignore(token(";"))
        .then(expression)
        .map_with(|((quantifier, (variable, domain)), body), extra| {
            let mut operands: Vec<Expr> = domain;
            operands.push(body);
            Expr::new(ExprKind::Quantified { quantifier, variable }, operands, extra.span())
        })
        .boxed()
}

fn integer_literal<'s>() -> impl TokenParser<'s, Term> {
    select! { Token::Number(digits) => digits }.validate(|digits: &str, extra, emitter| match parse_integer(digits) {
        Ok(value) => value,
        Err(message) => {
            emitter.emit(Rich::custom(extra.span(), message));
            Term::ZERO
        }
    })
}

fn parse_integer(digits: &str) -> Result<Term, String> {
    let is_decimal = digits.bytes().all(|digit| digit.is_ascii_digit());
    if is_decimal && digits.len() > 1 && digits.starts_with('0') {
        return Err("a number may not start with 0, which C would read as octal\nremove the 0, or write `0x` \
            for hexadecimal"
            .into());
    }
    match Term::parse(digits) {
        Some(value) => Ok(value),
        None if digits.len() > MAX_QUOTED_NUMBER_LENGTH => {
            Err(format!("this number exceeds the limit of {} bits", limits::MAX_INTEGER_BITS))
        }
        None => Err(format!("`{digits}` is not a decimal or `0x` hexadecimal integer")),
    }
}
