//! The grammar of statements.

use chumsky::prelude::*;

use super::ast::{BinaryOp, Block, Condition, Expr, ExprKind, PrintArgument, Statement, StatementKind};
use super::combinators::{
    BoxedParser, TokenParser, delimited, event_identifier, identifier, list, skip_statement, string_literal, token,
    with_recursion_limit,
};
use super::declaration::declaration;
use super::expression::{ExpressionParsers, check_depth};
use super::message::message_statement;
use super::precedence::find_infix_operator;
use super::recursion_limit::Construct;
use super::token::Token;
use crate::base::source::Span;
use crate::smt::term::Term;

pub fn function_body<'s>(parsers: &ExpressionParsers<'s>) -> BoxedParser<'s, Block> {
    block(statement(parsers))
}

/// `{ statement* }`. A malformed statement is skipped and replaced by an empty one.
fn block<'s>(statement: BoxedParser<'s, Statement>) -> BoxedParser<'s, Block> {
    let recovery = skip_statement().map_with(|(), extra| make_empty_statement(extra.span()));
    let statements = statement.recover_with(via_parser(recovery)).repeated().collect::<Vec<_>>();
    token("{")
        .ignore_then(statements)
        .then(token("}").to_span())
        .map(|(statements, closing_brace)| Block { statements, closing_brace })
        .boxed()
}

fn make_empty_statement(span: Span) -> Statement {
    Statement { kind: Box::new(StatementKind::Empty), span }
}

fn with_span<'s>(kind: impl TokenParser<'s, StatementKind>) -> BoxedParser<'s, Statement> {
    kind.map_with(|kind, extra| Statement { kind: Box::new(kind), span: extra.span() }).boxed()
}

fn statement<'s>(parsers: &ExpressionParsers<'s>) -> BoxedParser<'s, Statement> {
    recursive(|statement| {
        let statement = statement.boxed();
        let body = with_recursion_limit(statement.clone(), Construct::Statement, make_empty_statement);
        // An `else if` chain has its own limit, so that its length does not count as nesting.
        let else_if = with_recursion_limit(statement.clone(), Construct::ElseIf, make_empty_statement);
        let else_body = token("if").rewind().ignore_then(else_if).or(token("if").not().ignore_then(body.clone()));
        let labeled = identifier()
            .then_ignore(token(":"))
            .then(body.clone())
            .map(|(label, body)| StatementKind::Labeled { label, body });
        let block = block(statement).map(|block| block.statements);
        let compound = choice((
            labeled,
            block.clone().map(StatementKind::Block),
            token("atomic").ignore_then(block).map(StatementKind::Atomic),
            token(";").to(StatementKind::Empty),
            control_statement(parsers, body, else_body.boxed()),
        ));
        with_span(compound).or(simple_statement(parsers).then_ignore(token(";"))).labelled("a statement")
    })
    .boxed()
}

/// An `if` or a loop.
fn control_statement<'s>(
    parsers: &ExpressionParsers<'s>,
    body: BoxedParser<'s, Statement>,
    else_body: BoxedParser<'s, Statement>,
) -> BoxedParser<'s, StatementKind> {
    let if_statement = keyword_condition(parsers, "if")
        .then(body.clone())
        .then(token("else").ignore_then(else_body).or_not())
        .map(|((condition, then_branch), else_branch)| StatementKind::If { condition, then_branch, else_branch });
    let while_loop = keyword_condition(parsers, "while")
        .then(body.clone())
        .map(|(condition, body)| StatementKind::For { initializer: None, condition, update: None, body });
    let do_while_loop = token("do")
        .ignore_then(body.clone())
        .then(keyword_condition(parsers, "while"))
        .then_ignore(token(";"))
        .map(|(body, condition)| StatementKind::DoWhile { body, condition });
    let forever_loop = token("forever").ignore_then(body.clone()).map(StatementKind::Forever);
    choice((if_statement, while_loop, for_loop(parsers, body), do_while_loop, forever_loop)).boxed()
}

/// `keyword (expression)`.
fn keyword_condition<'s>(parsers: &ExpressionParsers<'s>, keyword: &'static str) -> BoxedParser<'s, Condition> {
    token(keyword)
        .ignore_then(delimited("(", parsers.expression(), ")"))
        .map_with(|expr, extra| Condition { expr, span: extra.span() })
        .boxed()
}

fn for_loop<'s>(parsers: &ExpressionParsers<'s>, body: BoxedParser<'s, Statement>) -> BoxedParser<'s, StatementKind> {
    let update = with_span(assignment_or_call(parsers));
    let initializer = with_span(declaration(parsers).map(StatementKind::Declare)).or(update.clone());
    let condition = parsers.expression().or_not().then(token(";").to_span()).map(|(expr, semicolon)| {
        let expr = expr.unwrap_or(Expr::leaf(ExprKind::Boolean(true), semicolon));
        Condition { span: expr.span, expr }
    });
    let header = initializer.or_not().then_ignore(token(";")).then(condition).then(update.or_not());
    token("for")
        .ignore_then(delimited("(", header, ")"))
        .then(body)
        .map(|(((initializer, condition), update), body)| StatementKind::For { initializer, condition, update, body })
        .boxed()
}

/// A statement that is terminated by `;`, without the `;`.
fn simple_statement<'s>(parsers: &ExpressionParsers<'s>) -> BoxedParser<'s, Statement> {
    let print_argument = string_literal().map(PrintArgument::Text).or(parsers.expression().map(PrintArgument::Value));
    let event = event_identifier()
        .then(parsers.argument_list().or_not())
        .map(|(event, arguments)| StatementKind::Emit { event, arguments: arguments.unwrap_or_default() });
    with_span(choice((
        declaration(parsers).map(StatementKind::Declare),
        assignment_or_call(parsers),
        message_statement(parsers).map(StatementKind::Message),
        token("break").to(StatementKind::Break),
        token("continue").to(StatementKind::Continue),
        token("return").ignore_then(parsers.expression().or_not()).map(StatementKind::Return),
        token("assert").ignore_then(parsers.expression()).map(StatementKind::Assert),
        token("assume").ignore_then(parsers.expression()).map(StatementKind::Assume),
        token("await").ignore_then(parsers.expression()).map(StatementKind::Await),
        token("print").ignore_then(delimited("(", list(print_argument), ")")).map(StatementKind::Print),
        token("emit").ignore_then(event),
    )))
}

/// The part of an assignment other than its target: `= value`, `+= value`, `++` and so on.
struct AssignmentOperation {
    operator: Option<BinaryOp>,
    value: Expr,
}

impl AssignmentOperation {
    fn apply_to(self, target: Expr) -> StatementKind {
        StatementKind::Assign { target, operator: self.operator, value: self.value }
    }
}

fn assignment_or_call<'s>(parsers: &ExpressionParsers<'s>) -> BoxedParser<'s, StatementKind> {
    // Yields the binary operator of a compound assignment, or `None` for `=`.
    let assignment_operator = any().filter_map(|token| match token {
        Token::Punctuation("=") => Some(None),
        Token::Punctuation("<=" | ">=") => None,
        Token::Punctuation(symbol) => {
            let infix = find_infix_operator(symbol.strip_suffix('=')?)?;
            Some(Some(infix.operator))
        }
        _ => None,
    });
    let assignment = assignment_operator
        .labelled("`=`")
        .then(parsers.expression())
        .map(|(operator, value)| AssignmentOperation { operator, value });
    let increment = token("++").to(BinaryOp::Add).or(token("--").to(BinaryOp::Subtract)).map_with(|operator, extra| {
        AssignmentOperation { operator: Some(operator), value: Expr::leaf(ExprKind::Integer(Term::ONE), extra.span()) }
    });
    let call = identifier()
        .then(parsers.argument_list())
        .map_with(|(callee, arguments), extra| Expr::new(ExprKind::Call(callee), arguments, extra.span()));
    choice((
        check_depth(call).map(StatementKind::Call),
        parsers.lvalue().then(assignment.or(increment.clone())).map(|(target, operation)| operation.apply_to(target)),
        increment.then(parsers.lvalue()).map(|(operation, target)| operation.apply_to(target)),
    ))
    .boxed()
}
