//! Converts parse errors to diagnostics that name the cause and suggest a fix.

use chumsky::error::{RichPattern, RichReason};
use itertools::Itertools;

use super::combinators::ParseError;
use super::token::{SpannedToken, Token};
use crate::base::source::{Diagnostic, SourceMap};

/// Tokens that may follow nearly any expression, so listing them as expected does not identify what is missing.
const EXPRESSION_CONTINUATIONS: [&str; 7] = ["an operator", "`[`", "`@`", "`?`", "`(`", "`++`", "`--`"];

const MAX_LISTED_ALTERNATIVES: usize = 6;

/// The parser's context at an unexpected token.
struct UnexpectedToken<'s> {
    /// The descriptions of the acceptable tokens and nonterminals, sorted.
    expected: Vec<String>,
    /// `None` at the end of the file.
    found: Option<Token<'s>>,
    previous: Option<Token<'s>>,
}

/// Converts an `error` that occurred while parsing `tokens`.
pub fn to_diagnostic(error: &ParseError, tokens: &[SpannedToken], sources: &SourceMap) -> Diagnostic {
    let mut span = *error.span();
    if let RichReason::Custom(text) = error.reason() {
        return match text.split_once('\n') {
            Some((message, help)) => Diagnostic::at(span, message).with_help(help),
            None => Diagnostic::at(span, text.as_str()),
        };
    }
    let found_index = tokens.partition_point(|(_, token_span)| token_span.start < span.start);
    let previous = tokens[..found_index].last();
    let unexpected = UnexpectedToken {
        expected: error.expected().filter_map(describe_pattern).sorted().dedup().collect(),
        found: tokens.get(found_index).map(|&(token, _)| token),
        previous: previous.map(|&(token, _)| token),
    };
    if let Some(&(_, previous_span)) = previous {
        let starts_line = sources.line(previous_span) < sources.line(span);
        let ends_block = matches!(unexpected.found, None | Some(Token::Punctuation("}")));
        if unexpected.is_expected("`;`") && (starts_line || ends_block) {
            return Diagnostic::at(previous_span, "expected `;` after this").with_help("add `;`");
        }
        if unexpected.found.is_none() {
            span = previous_span;
        }
    }
    let diagnostic = Diagnostic::at(span, unexpected.format_message());
    match unexpected.suggest_fix() {
        Some(help) => diagnostic.with_help(help),
        None => diagnostic,
    }
}

fn describe_pattern(pattern: &RichPattern<Token>) -> Option<String> {
    match pattern {
        RichPattern::Token(token) => Some(token.to_string()),
        RichPattern::Label(label) => Some(label.to_string()),
        _ => None,
    }
}

impl UnexpectedToken<'_> {
    fn is_expected(&self, description: &str) -> bool {
        self.expected.iter().any(|expected| expected == description)
    }

    fn format_message(&self) -> String {
        let mut alternatives = self
            .expected
            .iter()
            .filter(|expected| !EXPRESSION_CONTINUATIONS.contains(&expected.as_str()))
            .take(MAX_LISTED_ALTERNATIVES)
            .join(" or ");
        if alternatives.is_empty() {
            alternatives = self.expected.join(" or ");
        }
        let found = self.found.map_or("the end of the file".into(), |token| token.to_string());
        if alternatives.is_empty() {
            format!("unexpected {found}")
        } else {
            format!("expected {alternatives}, found {found}")
        }
    }

    /// The help text for a common mistake. The first matching arm has priority.
    fn suggest_fix(&self) -> Option<String> {
        let follows_identifier = matches!(self.previous, Some(Token::Identifier(_)));
        let help = match self.found {
            Some(Token::Keyword(keyword)) if self.is_expected("a name") => {
                return Some(format!("`{keyword}` is reserved; choose another name"));
            }
            Some(Token::Punctuation("=")) if self.is_expected("an operator") => {
                "an assignment is a statement; to compare, write `==`"
            }
            Some(Token::Punctuation("++" | "--")) => "`++` and `--` are statements of their own",
            _ if self.previous == Some(Token::Punctuation("/*@")) => {
                "an annotation holds `requires`, `ensures`, `assigns` and `waitsfor` clauses; \
                 remove the `@` to make it a comment"
            }
            Some(Token::Keyword("const")) => "constants are declared at the top level",
            Some(Token::Punctuation("/*@")) => {
                "an annotation holds the contract of the function that follows it; \
                 for a check inside a function, write a plain `assert`"
            }
            Some(Token::Punctuation(";")) if self.is_expected("`requires`") => {
                "functions need no prototypes; remove this one"
            }
            Some(Token::Identifier(_)) if follows_identifier && self.is_expected("`=`") => {
                "the types are `int` and `bool`"
            }
            _ if self.is_expected("`to`") => "write `send VALUE to PROCESS;`",
            _ if self.is_expected("`from`") => "write `recv VARIABLE from PROCESS;`",
            None => "is a `}` missing?",
            Some(_) => return None,
        };
        Some(help.to_owned())
    }
}
