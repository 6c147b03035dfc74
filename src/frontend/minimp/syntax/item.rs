//! The grammar of a file and its top-level items.

use chumsky::prelude::*;

use super::ast::{Body, Contract, Declarator, Function, Identifier, Item, PropertyKind, StorageClass, Type};
use super::combinators::{
    BoxedParser, TokenParser, contextual_keyword, delimited, identifier, list, nonempty_list, skip_statement,
    string_literal, token,
};
use super::contract::{annotation_contract, inline_contract};
use super::declaration::{declaration, single_declaration, value_type};
use super::expression::ExpressionParsers;
use super::spec::spec_items;
use super::statement::function_body;
use super::token::Token;

/// The start symbol. After a syntax error, parsing resumes at the next item.
pub fn source_file<'s>() -> BoxedParser<'s, Vec<Item>> {
    let parsers = ExpressionParsers::new();
    let spec = contextual_keyword("spec")
        .ignore_then(identifier())
        .then(delimited("{", spec_items(&parsers), "}"))
        .map(|(name, items)| Item::Spec { name, items });
    let item = choice((spec, function(&parsers).map(Item::Function), simple_item(&parsers).then_ignore(token(";"))));
    item.labelled("a declaration or a function")
        .map(Some)
        .recover_with(via_parser(skip_item().to(None)))
        .repeated()
        .collect::<Vec<_>>()
        .map(|items| items.into_iter().flatten().collect())
        .boxed()
}

/// Error recovery: skips a malformed item or an unmatched `}`.
fn skip_item<'s>() -> impl TokenParser<'s, ()> {
    // These tokens cannot start an item, so after a skipped `;` they continue a function with a malformed contract.
    let continuation = any().filter(|token| {
        matches!(
            token,
            Token::Identifier("requires" | "ensures" | "assigns" | "waitsfor" | "behavior" | "collective")
                | Token::Punctuation("{" | "*/")
        )
    });
    let remainder = continuation.rewind().then(skip_statement()).repeated();
    skip_statement().then(remainder).ignored().or(token("}").ignored())
}

/// An item that is terminated by `;`, without the `;`.
fn simple_item<'s>(parsers: &ExpressionParsers<'s>) -> BoxedParser<'s, Item> {
    let include_path = string_literal().map_with(|path, extra| Item::Include { path, span: extra.span() });
    let constant = single_declaration(parsers)
        .then_ignore(token("="))
        .then(parsers.expression())
        .map(|(declarator, value)| Item::Constant(Declarator { initializer: Some(value), ..declarator }));
    let enumerators = nonempty_list(identifier()).then_ignore(token(",").or_not());
    let input = single_declaration(parsers)
        .then(contextual_keyword("in").ignore_then(parsers.range()).or_not())
        .map(|(declarator, range)| Item::Input { declarator, range });
    let variables = contextual_keyword("shared").or_not().then(declaration(parsers)).map(|(shared, declarators)| {
        let storage_class = if shared.is_some() { StorageClass::Shared } else { StorageClass::Global };
        Item::Variables { storage_class, declarators }
    });
    let property = contextual_keyword("invariant")
        .to(PropertyKind::Invariant)
        .or(contextual_keyword("reachable").to(PropertyKind::Goal))
        .then(identifier())
        .then_ignore(token(":"))
        .then(parsers.expression())
        .map(|((kind, name), condition)| Item::Property { kind, name, condition });
    choice((
        contextual_keyword("include").ignore_then(include_path),
        contextual_keyword("processes").ignore_then(parsers.range_or_value()).map(Item::Processes),
        contextual_keyword("allow").then(contextual_keyword("unreceived")).to(Item::AllowUnreceived),
        token("const").ignore_then(constant),
        contextual_keyword("enum").ignore_then(delimited("{", enumerators, "}")).map(Item::Enum),
        contextual_keyword("input").ignore_then(input),
        variables,
        token("assume").ignore_then(parsers.expression()).map(Item::Assume),
        property,
    ))
    .boxed()
}

struct Signature {
    result_type: Option<Type>,
    name: Identifier,
    parameters: Vec<Declarator>,
}

impl Signature {
    fn into_function(self, contract: Option<Contract>, body: Body) -> Function {
        Function { name: self.name, result_type: self.result_type, parameters: self.parameters, contract, body }
    }
}

fn signature<'s>(parsers: &ExpressionParsers<'s>) -> BoxedParser<'s, Signature> {
    let result_type = value_type().map(Some).or(token("void").to(None));
    let parameters = token("void").to(Vec::new()).or(list(single_declaration(parsers)));
    result_type
        .then(identifier())
        .then(delimited("(", parameters, ")"))
        .map(|((result_type, name), parameters)| Signature { result_type, name, parameters })
        .boxed()
}

fn function<'s>(parsers: &ExpressionParsers<'s>) -> BoxedParser<'s, Function> {
    let signature = signature(parsers);
    let block = function_body(parsers).map(Body::Block);
    let annotated_function = annotation_contract(parsers)
        .then(signature.clone())
        .then(block.clone())
        .map(|((contract, signature), body)| signature.into_function(Some(contract), body));
    let definition = delimited("=", parsers.expression(), ";").map(|value| (None, Body::Definition(value)));
    let unannotated_function = signature
        .then(definition.or(inline_contract(parsers).then(block)))
        .map(|(signature, (contract, body))| signature.into_function(contract, body));
    choice((annotated_function, unannotated_function)).boxed()
}
