//! The grammar of types and variable declarations.

use chumsky::prelude::*;

use super::ast::{Declarator, Expr, Identifier, Type};
use super::combinators::{BoxedParser, delimited, identifier, nonempty_list, token};
use super::expression::ExpressionParsers;

/// `int` or `bool`, followed by any number of `[]`.
pub fn value_type<'s>() -> BoxedParser<'s, Type> {
    let scalar_type = token("int").to(Type::INT).or(token("bool").to(Type::BOOL)).labelled("a type");
    let rank = token("[").then(token("]")).repeated().count();
    scalar_type.then(rank).map(|(scalar_type, rank)| scalar_type.with_rank(rank)).boxed()
}

/// `name[n][]`: a declarator without its base type and initializer.
struct DirectDeclarator {
    name: Identifier,
    lengths: Vec<Option<Expr>>,
}

impl DirectDeclarator {
    /// The dimensions of `base_type` are the innermost: `int[] a[3]` declares `int a[3][]`.
    fn into_declarator(self, base_type: Type, initializer: Option<Expr>) -> Declarator {
        let DirectDeclarator { name, mut lengths } = self;
        let rank = lengths.len() + base_type.rank;
        lengths.resize(rank, None);
        Declarator { name, ty: base_type.with_rank(rank), lengths, initializer }
    }
}

fn direct_declarator<'s>(parsers: &ExpressionParsers<'s>) -> BoxedParser<'s, DirectDeclarator> {
    let lengths = delimited("[", parsers.expression().or_not(), "]").repeated().collect();
    identifier().then(lengths).map(|(name, lengths)| DirectDeclarator { name, lengths }).boxed()
}

/// A type and one variable, without an initializer.
pub fn single_declaration<'s>(parsers: &ExpressionParsers<'s>) -> BoxedParser<'s, Declarator> {
    value_type().then(direct_declarator(parsers)).map(|(ty, direct)| direct.into_declarator(ty, None)).boxed()
}

/// A type and one or more variables with optional initializers, without the terminating `;`.
pub fn declaration<'s>(parsers: &ExpressionParsers<'s>) -> BoxedParser<'s, Vec<Declarator>> {
    let initializer = token("=").ignore_then(parsers.expression());
    let declarators = nonempty_list(direct_declarator(parsers).then(initializer.or_not()));
    value_type()
        .then(declarators)
        .map(|(ty, declarators)| {
            declarators.into_iter().map(|(direct, initializer)| direct.into_declarator(ty, initializer)).collect()
        })
        .boxed()
}
