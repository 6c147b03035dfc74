//! The parser types, and the terminals and combinators that the grammar is built from.

use chumsky::input::{InputRef, MappedInput};
use chumsky::prelude::*;

use super::ast::Identifier;
use super::recursion_limit::{Construct, RecursionDepth};
use super::token::{SpannedToken, Token, is_keyword};
use crate::base::source::Span;

pub type TokenStream<'s> = MappedInput<'s, Token<'s>, Span, &'s [SpannedToken<'s>]>;
/// In the text of a custom error, a newline separates the message from its help.
pub type ParseError<'s> = Rich<'s, Token<'s>, Span>;
type ParserExtra<'s> = extra::Full<ParseError<'s>, extra::SimpleState<RecursionDepth>, ()>;
/// Boxing the parser of every nonterminal keeps compile times short.
pub type BoxedParser<'s, T> = Boxed<'s, 's, TokenStream<'s>, T, ParserExtra<'s>>;

/// A trait alias for a parser of tokens with output `T`.
pub trait TokenParser<'s, T>: Parser<'s, TokenStream<'s>, T, ParserExtra<'s>> + Clone + 's {}
impl<'s, T, P: Parser<'s, TokenStream<'s>, T, ParserExtra<'s>> + Clone + 's> TokenParser<'s, T> for P {}

/// The keyword or punctuation token `text`.
pub fn token<'s>(text: &'static str) -> impl TokenParser<'s, Token<'s>> {
    just(if is_keyword(text) { Token::Keyword(text) } else { Token::Punctuation(text) })
}

/// A word of the grammar that is also a valid identifier.
pub fn contextual_keyword<'s>(text: &'static str) -> impl TokenParser<'s, Token<'s>> {
    debug_assert!(!is_keyword(text), "`{text}` is reserved, so it is never lexed as an identifier");
    just(Token::Identifier(text))
}

pub fn identifier<'s>() -> impl TokenParser<'s, Identifier> {
    select! { Token::Identifier(text) = extra => Identifier::new(text, extra.span()) }.labelled("a name")
}

/// The name of an event. It may be a keyword, such as `send`, that has no meaning in a spec.
pub fn event_identifier<'s>() -> impl TokenParser<'s, Identifier> {
    const SPEC_KEYWORDS: [&str; 3] = ["if", "else", "any"];
    let keyword = select! {
        Token::Keyword(text) = extra if !SPEC_KEYWORDS.contains(&text) => Identifier::new(text, extra.span())
    };
    identifier().or(keyword).labelled("an event")
}

pub fn string_literal<'s>() -> impl TokenParser<'s, String> {
    select! { Token::StringLiteral(quoted) => unescape_string(&quoted[1..quoted.len() - 1]) }.labelled("a string")
}

fn unescape_string(text: &str) -> String {
    let mut unescaped = String::new();
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        if character != '\\' {
            unescaped.push(character);
            continue;
        }
        match characters.next() {
            Some('n') => unescaped.push('\n'),
            Some('t') => unescaped.push('\t'),
            Some(escaped) => unescaped.push(escaped),
            None => {}
        }
    }
    unescaped
}

pub fn delimited<'s, T: 's>(
    opening: &'static str,
    inner: impl TokenParser<'s, T>,
    closing: &'static str,
) -> BoxedParser<'s, T> {
    inner.delimited_by(token(opening), token(closing)).boxed()
}

/// Zero or more comma-separated elements.
pub fn list<'s, T: 's>(element: impl TokenParser<'s, T>) -> BoxedParser<'s, Vec<T>> {
    element.separated_by(token(",")).collect().boxed()
}

/// One or more comma-separated elements.
pub fn nonempty_list<'s, T: 's>(element: impl TokenParser<'s, T>) -> BoxedParser<'s, Vec<T>> {
    element.separated_by(token(",")).at_least(1).collect().boxed()
}

/// Counts `parser` as one level of `construct`. At the depth limit, records the error in the parser state, consumes
/// all remaining input and yields the result of `make_placeholder`.
pub fn with_recursion_limit<'s, T: 's>(
    parser: impl TokenParser<'s, T>,
    construct: Construct,
    make_placeholder: impl Fn(Span) -> T + Clone + 's,
) -> BoxedParser<'s, T> {
    custom(move |input: &mut InputRef<'s, '_, TokenStream<'s>, ParserExtra<'s>>| {
        if input.state().is_at_limit(construct) {
            let start = input.cursor();
            input.skip();
            let span = input.span_since(&start);
            input.state().report_limit_exceeded(construct, span);
            while input.next().is_some() {}
            return Ok(make_placeholder(span));
        }
        input.state().enter_construct(construct);
        let result = input.parse(&parser);
        input.state().exit_construct(construct);
        result
    })
    .boxed()
}

/// Panic-mode error recovery: skips through the next `;` or balanced `{ }`, but stops before a `}` that closes an
/// enclosing block. Fails if it skips no token.
pub fn skip_statement<'s>() -> impl TokenParser<'s, ()> {
    custom(|input: &mut InputRef<'s, '_, TokenStream<'s>, ParserExtra<'s>>| {
        let start = input.cursor();
        let mut brace_depth = 0_usize;
        // `Some` in the header of a `for`, where a `;` does not end the statement.
        let mut header_parenthesis_depth: Option<usize> = None;
        let mut has_skipped = false;
        while let Some(current) = input.peek() {
            if brace_depth == 0 && current == Token::Punctuation("}") {
                break;
            }
            input.skip();
            has_skipped = true;
            match (current, header_parenthesis_depth) {
                (Token::Punctuation("{"), _) => brace_depth += 1,
                (Token::Punctuation("}"), _) => brace_depth -= 1,
                (Token::Keyword("for"), _) => header_parenthesis_depth = Some(0),
                (Token::Punctuation("("), Some(depth)) => header_parenthesis_depth = Some(depth + 1),
                (Token::Punctuation(")"), Some(0 | 1)) => header_parenthesis_depth = None,
                (Token::Punctuation(")"), Some(depth)) => header_parenthesis_depth = Some(depth - 1),
                _ => {}
            }
            let is_terminator = match current {
                Token::Punctuation("}" | "*/") => true,
                Token::Punctuation(";") => header_parenthesis_depth.is_none(),
                _ => false,
            };
            let is_continued =
                matches!(input.peek(), Some(Token::Keyword("else") | Token::Punctuation(";" | "," | ")" | "*/")));
            if brace_depth == 0 && is_terminator && !is_continued {
                break;
            }
        }
        if has_skipped { Ok(()) } else { Err(Rich::custom(input.span_since(&start), "expected a statement")) }
    })
}
