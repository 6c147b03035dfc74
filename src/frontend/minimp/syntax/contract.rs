//! The grammar of function contracts.

use chumsky::prelude::*;

use super::ast::{AssignsTarget, Behavior, Clause, ClauseKind, Contract, ProcessSet};
use super::combinators::{BoxedParser, contextual_keyword, delimited, identifier, list, nonempty_list, token};
use super::expression::ExpressionParsers;
use super::token::Token;

/// The clauses between a function's parameters and its body. Yields `None` if there are none.
pub fn inline_contract<'s>(parsers: &ExpressionParsers<'s>) -> BoxedParser<'s, Option<Contract>> {
    contract(parsers).map(|contract| if is_empty_contract(&contract) { None } else { Some(contract) }).boxed()
}

fn is_empty_contract(contract: &Contract) -> bool {
    let [default_behavior] = &contract.local[..] else { return false };
    default_behavior.clauses.is_empty() && contract.collective.is_none()
}

/// A `/*@ ... */` annotation before a function. Without a `collective:` label, all of its clauses are collective.
pub fn annotation_contract<'s>(parsers: &ExpressionParsers<'s>) -> BoxedParser<'s, Contract> {
    delimited("/*@", contract(parsers), "*/")
        .map(|contract| match contract.collective {
            Some(_) => contract,
            None => Contract { local: Vec::new(), collective: Some(contract.local) },
        })
        .boxed()
}

fn contract<'s>(parsers: &ExpressionParsers<'s>) -> BoxedParser<'s, Contract> {
    let behaviors = behaviors(parsers);
    let collective_part = contextual_keyword("collective").then(token(":")).ignore_then(behaviors.clone());
    behaviors.then(collective_part.or_not()).map(|(local, collective)| Contract { local, collective }).boxed()
}

/// The default behavior, which may have no clauses, followed by the named behaviors.
fn behaviors<'s>(parsers: &ExpressionParsers<'s>) -> BoxedParser<'s, Vec<Behavior>> {
    let clauses = clause(parsers).then_ignore(token(";")).repeated().collect::<Vec<_>>().boxed();
    let assumption =
        token("assume").or(contextual_keyword("assumes")).ignore_then(parsers.expression()).then_ignore(token(";"));
    let named_behavior = contextual_keyword("behavior")
        .ignore_then(identifier())
        .then_ignore(token(":"))
        .then(assumption.repeated().collect())
        .then(clauses.clone())
        .map(|((name, assumptions), clauses)| Behavior { name: Some(name), assumptions, clauses });
    let default_behavior = clauses.map(|clauses| vec![Behavior { name: None, assumptions: Vec::new(), clauses }]);
    default_behavior
        .foldl(named_behavior.repeated(), |mut behaviors, behavior| {
            behaviors.push(behavior);
            behaviors
        })
        .boxed()
}

fn clause<'s>(parsers: &ExpressionParsers<'s>) -> BoxedParser<'s, Clause> {
    let nothing = || just(Token::Builtin("\\nothing"));
    let assigns_target = identifier()
        .then(delimited("[", parsers.range_or_value(), "]").or_not())
        .map(|(name, elements)| AssignsTarget { name, elements });
    let assigns_targets = nothing().to(Vec::new()).or(list(assigns_target));
    let process_sets = nothing().to(Vec::new()).or(nonempty_list(process_set(parsers)));
    choice((
        contextual_keyword("requires").ignore_then(parsers.expression()).map(ClauseKind::Requires),
        contextual_keyword("ensures").ignore_then(parsers.expression()).map(ClauseKind::Ensures),
        contextual_keyword("assigns").ignore_then(assigns_targets).map(ClauseKind::Assigns),
        contextual_keyword("waitsfor").ignore_then(process_sets).map(ClauseKind::Waitsfor),
    ))
    .map_with(|kind, extra| Clause { kind, span: extra.span() })
    .boxed()
}

fn process_set<'s>(parsers: &ExpressionParsers<'s>) -> BoxedParser<'s, ProcessSet> {
    let comprehension = parsers
        .expression()
        .then_ignore(token("|").then(token("int")))
        .then(identifier())
        .then_ignore(token(";"))
        .then(parsers.expression())
        .map(|((member, variable), condition)| ProcessSet::Comprehension { member, variable, condition });
    let range = delimited("(", parsers.range(), ")").or(parsers.range_or_value()).map(ProcessSet::Range);
    delimited("{", comprehension, "}").or(range).boxed()
}
