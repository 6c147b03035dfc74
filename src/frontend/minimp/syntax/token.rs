//! The tokens of MiniMP and the regular expressions that match them.

use std::fmt;

use logos::Logos;

use crate::base::source::Span;

/// The reserved words. Contextual keywords, such as `to` and `requires`, are lexed as identifiers.
const KEYWORDS: [&str; 28] = [
    "int", "bool", "void", "const", "if", "else", "while", "do", "for", "forever", "break", "continue", "return",
    "send", "recv", "sendrecv", "any", "assert", "assume", "await", "atomic", "emit", "print", "choose", "true",
    "false", "PID", "NPROCS",
];

pub fn is_keyword(word: &str) -> bool {
    KEYWORDS.contains(&word)
}

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\n\x0c\u{a0}\u{feff}]+")]
pub enum Token<'s> {
    #[regex(r"[\p{XID_Start}_]\p{XID_Continue}*")]
    Identifier(&'s str),
    /// Matched as an `Identifier`, then reclassified by the lexer.
    Keyword(&'s str),
    /// May be malformed; the parser validates the digits.
    #[regex(r"[0-9][0-9A-Za-z_]*")]
    Number(&'s str),
    /// Includes the quotes.
    #[regex(r#""([^"\\\n]|\\[^\n])*""#)]
    StringLiteral(&'s str),
    /// Includes the backslash.
    #[regex(r"\\[a-z]+")]
    Builtin(&'s str),
    /// An operator or delimiter. The lexer also synthesizes `/\` and the annotation delimiters `/*@` and `*/`.
    #[regex(r"[(){}\[\],;:?@~]|[-+*/%&|^!=<>]=?|(<<|>>)=?|\+\+|--|&&|\|\||<?==>|\.\.|\\/")]
    Punctuation(&'s str),
    /// Consumed by the lexer; never reaches the parser.
    #[token("//")]
    #[token("/*")]
    CommentStart,
}

/// The element type of `chumsky`'s input.
pub type SpannedToken<'s> = (Token<'s>, Span);

impl fmt::Display for Token<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Token::Identifier(text)
            | Token::Keyword(text)
            | Token::Number(text)
            | Token::StringLiteral(text)
            | Token::Builtin(text)
            | Token::Punctuation(text) => write!(f, "`{text}`"),
            Token::CommentStart => f.write_str("a comment"),
        }
    }
}
