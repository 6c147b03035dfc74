//! The grammar of `spec` blocks, which follows RML, the Runtime Monitoring Language.

use chumsky::prelude::*;

use super::ast::{DerivedEventType, Equation, Identifier, Pattern, Repetition, SpecItem, TraceExpr};
use super::combinators::{
    BoxedParser, TokenParser, contextual_keyword, delimited, event_identifier, identifier, list, nonempty_list, token,
    with_recursion_limit,
};
use super::expression::ExpressionParsers;
use super::recursion_limit::Construct;
use super::token::Token;
use crate::base::limits;
use crate::ir::TraceOp;

/// Limits the depth of the tree that consecutive postfix operators build.
const MAX_POSTFIX_OPERATORS: usize = 8;

pub fn spec_items<'s>(parsers: &ExpressionParsers<'s>) -> BoxedParser<'s, Vec<SpecItem>> {
    let item = choice((
        equation(parsers).map(SpecItem::Equation),
        derived_event_type(parsers).map(SpecItem::DerivedEventType),
    ));
    item.then_ignore(token(";")).repeated().collect().boxed()
}

/// Equation names are capitalized, and event names are not.
fn equation_name<'s>() -> impl TokenParser<'s, Identifier> {
    identifier().filter(|name| name.text.starts_with(char::is_uppercase)).labelled("an equation's name")
}

fn event_name<'s>() -> impl TokenParser<'s, Identifier> {
    event_identifier().filter(|name| !name.text.starts_with(char::is_uppercase)).labelled("an event")
}

fn equation<'s>(parsers: &ExpressionParsers<'s>) -> BoxedParser<'s, Equation> {
    // In `Name<n>= body`, the lexer yields the single token `>=`.
    let parameters_end = token(">").then(token("=")).ignored().or(token(">=").ignored());
    let parameters = token("<").ignore_then(nonempty_list(identifier())).then_ignore(parameters_end);
    equation_name()
        .then(parameters.or(token("=").to(Vec::new())))
        .then(trace_expression(parsers))
        .map(|((name, parameters), body)| Equation { name, parameters, body })
        .boxed()
}

fn derived_event_type<'s>(parsers: &ExpressionParsers<'s>) -> BoxedParser<'s, DerivedEventType> {
    let parameters = delimited("(", list(identifier()), ")").or_not().map(Option::unwrap_or_default);
    let negation = contextual_keyword("not").or_not().then_ignore(contextual_keyword("matches"));
    let alternatives = pattern(parsers, ArgumentSpacing::Any).separated_by(token("|")).at_least(1).collect();
    let condition = contextual_keyword("with").ignore_then(parsers.expression());
    event_name()
        .then(parameters)
        .then(negation)
        .then(alternatives)
        .then(condition.or_not())
        .map(|((((name, parameters), negation), alternatives), condition)| DerivedEventType {
            name,
            parameters,
            is_negated: negation.is_some(),
            alternatives,
            condition,
        })
        .boxed()
}

/// The whitespace that is allowed between an event's name and its argument list.
#[derive(Clone, Copy, PartialEq, Eq)]
enum ArgumentSpacing {
    /// In an equation, where `a (b c)` is a concatenation.
    Adjacent,
    /// In a derived event type, which has no concatenation.
    Any,
}

fn pattern<'s>(parsers: &ExpressionParsers<'s>, spacing: ArgumentSpacing) -> BoxedParser<'s, Pattern> {
    let lookahead = event_name()
        .then(token("(").to_span())
        .filter(move |(name, parenthesis)| spacing == ArgumentSpacing::Any || name.span.end == parenthesis.start)
        .rewind();
    let with_arguments = lookahead.ignore_then(event_name()).then(parsers.argument_list());
    let wildcard = token("any").map_with(|_, extra| Identifier::new("any", extra.span()));
    let without_arguments = event_name().or(wildcard).map(|name| (name, Vec::new()));
    with_arguments
        .or(without_arguments)
        .map_with(|(name, arguments), extra| Pattern { name, arguments, span: extra.span() })
        .boxed()
}

fn trace_expression<'s>(parsers: &ExpressionParsers<'s>) -> BoxedParser<'s, TraceExpr> {
    recursive(|trace| {
        let make_placeholder = |_| TraceExpr::Operator { operator: TraceOp::Empty, operands: Vec::new() };
        let trace = with_recursion_limit(trace, Construct::TraceExpression, make_placeholder);
        let postfix_operators = postfix_operator().repeated().at_most(MAX_POSTFIX_OPERATORS);
        let operand = primary_trace_expression(parsers, trace)
            .foldl(postfix_operators, |operand, operator| operator.apply_to(operand))
            .labelled("a trace expression");
        let concatenation = right_associative(operand, empty(), TraceOp::Concatenation);
        let intersection = right_associative(concatenation, token("/\\").ignored(), TraceOp::Intersection);
        let union = right_associative(intersection, token("\\/").ignored(), TraceOp::Union);
        right_associative(union, token("|").ignored(), TraceOp::Shuffle)
    })
    .boxed()
}

fn primary_trace_expression<'s>(
    parsers: &ExpressionParsers<'s>,
    trace: BoxedParser<'s, TraceExpr>,
) -> BoxedParser<'s, TraceExpr> {
    let filter_branches = trace.clone().separated_by(token(":")).at_least(1).at_most(2).collect();
    let pattern_or_filter = pattern(parsers, ArgumentSpacing::Adjacent)
        .then(token(">>").ignore_then(filter_branches).or_not())
        .map(|(pattern, branches)| match branches {
            Some(branches) => TraceExpr::Filter { pattern, branches },
            None => TraceExpr::Pattern(pattern),
        });
    let call = equation_name()
        .then(delimited("<", nonempty_list(parsers.additive_expression()), ">").or_not())
        .map(|(equation, arguments)| TraceExpr::Call { equation, arguments: arguments.unwrap_or_default() });
    let let_binding = contextual_keyword("let")
        .ignore_then(nonempty_list(identifier()))
        .then_ignore(token(";"))
        .then(trace.clone())
        .map(|(variables, body)| TraceExpr::Let { variables, body: Box::new(body) });
    let conditional = token("if")
        .ignore_then(delimited("(", parsers.expression(), ")"))
        .then(trace.clone().then_ignore(token("else")).then(trace.clone()))
        .map(|(condition, (then_branch, else_branch))| TraceExpr::If {
            condition,
            branches: vec![then_branch, else_branch],
        });
    choice((pattern_or_filter, call, delimited("(", trace, ")"), delimited("{", let_binding, "}"), conditional)).boxed()
}

enum PostfixOperator {
    Unary(TraceOp),
    Repeat(Repetition),
}

impl PostfixOperator {
    fn apply_to(self, operand: TraceExpr) -> TraceExpr {
        match self {
            PostfixOperator::Unary(operator) => TraceExpr::Operator { operator, operands: vec![operand] },
            PostfixOperator::Repeat(repetition) => TraceExpr::Repeat { repetition, body: Box::new(operand) },
        }
    }
}

fn postfix_operator<'s>() -> impl TokenParser<'s, PostfixOperator> {
    let unary_operator = select! {
        Token::Punctuation("?") => TraceOp::Optional,
        Token::Punctuation("*") => TraceOp::Star,
        Token::Punctuation("+" | "++") => TraceOp::Plus,
        Token::Punctuation("!") => TraceOp::PrefixClosure,
    };
    unary_operator.map(PostfixOperator::Unary).or(repetition().map(PostfixOperator::Repeat))
}

fn repetition<'s>() -> BoxedParser<'s, Repetition> {
    let is_decimal = |digits: &str| digits.bytes().all(|digit| digit.is_ascii_digit());
    // A count that overflows saturates. Lowering reports that it exceeds the limit.
    let count = select! { Token::Number(digits) if is_decimal(digits) => digits.parse().unwrap_or(usize::MAX) }
        .labelled("a repetition count");
    let upper_bound = token(",").ignore_then(count.or_not()).or_not();
    delimited("{", count.then(upper_bound), "}")
        .map_with(|(min_count, upper_bound), extra| Repetition {
            min_count,
            max_count: upper_bound.unwrap_or(Some(min_count)),
            span: extra.span(),
        })
        .boxed()
}

/// One or more operands joined by `operator`. Grouping to the right lets the derivative of a concatenation share its
/// tail with the original.
fn right_associative<'s>(
    operand: impl TokenParser<'s, TraceExpr>,
    separator: impl TokenParser<'s, ()>,
    operator: TraceOp,
) -> BoxedParser<'s, TraceExpr> {
    let combine_operands = move |operands: Vec<TraceExpr>| {
        let combine_pair = |right, left| TraceExpr::Operator { operator, operands: vec![left, right] };
        operands.into_iter().rev().reduce(combine_pair).expect("`operands` is not empty")
    };
    let operands = operand.separated_by(separator).at_least(1).at_most(limits::MAX_NESTING_DEPTH).collect();
    operands.map(combine_operands).boxed()
}
