//! The grammar of `send`, `recv` and `sendrecv`.

use chumsky::prelude::*;

use super::ast::{Expr, MessageStatement, ReceiveArguments, ReceiveSource, SendArguments};
use super::combinators::{BoxedParser, TokenParser, contextual_keyword, delimited, token};
use super::expression::ExpressionParsers;

/// A message statement without its terminating `;`.
pub fn message_statement<'s>(parsers: &ExpressionParsers<'s>) -> BoxedParser<'s, MessageStatement> {
    let send_call = delimited("(", parsers.expression().then_ignore(token(",")).then(parsers.expression()), ")")
        .map(|(destination, value)| MessageStatement::SendCall { destination, value });
    let send = send_call.or(send_arguments(parsers).map(MessageStatement::Send));

    let source = receive_source(parsers);
    let receive_call = delimited("(", source.clone().then_ignore(token(",")).then(source), ")")
        .map(|(first, second)| MessageStatement::ReceiveCall { first, second });
    let receive = receive_call.or(receive_arguments(parsers).map(MessageStatement::Receive));

    let send_receive = send_arguments(parsers)
        .then_ignore(token(","))
        .then(receive_arguments(parsers))
        .map(|(send, receive)| MessageStatement::SendReceive(send, receive));

    choice((
        token("send").ignore_then(send),
        token("recv").ignore_then(receive),
        token("sendrecv").ignore_then(send_receive),
    ))
    .boxed()
}

fn send_arguments<'s>(parsers: &ExpressionParsers<'s>) -> BoxedParser<'s, SendArguments> {
    parsers
        .expression()
        .then_ignore(contextual_keyword("to"))
        .then(parsers.expression())
        .then(optional_tag(parsers.expression()))
        .map(|((value, destination), tag)| SendArguments { value, destination, tag })
        .boxed()
}

fn receive_arguments<'s>(parsers: &ExpressionParsers<'s>) -> BoxedParser<'s, ReceiveArguments> {
    parsers
        .lvalue()
        .then_ignore(contextual_keyword("from"))
        .then(receive_source(parsers))
        .then(optional_tag(parsers.expression()))
        .map(|((target, source), tag)| ReceiveArguments { target, source, tag })
        .boxed()
}

fn receive_source<'s>(parsers: &ExpressionParsers<'s>) -> BoxedParser<'s, ReceiveSource> {
    // In `from any tag 1`, `tag` is the keyword and not a variable.
    let sender_target = contextual_keyword("tag").not().ignore_then(parsers.lvalue());
    let wildcard =
        token("any").ignore_then(sender_target.or_not()).map(|sender_target| ReceiveSource::Any { sender_target });
    wildcard.or(parsers.expression().map(ReceiveSource::Process)).boxed()
}

fn optional_tag<'s>(expression: BoxedParser<'s, Expr>) -> impl TokenParser<'s, Option<Expr>> {
    contextual_keyword("tag").ignore_then(expression).or_not()
}
