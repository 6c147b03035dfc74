//! Splits a file into tokens. Handles what regular expressions cannot: comments, annotations, the nesting limit for
//! brackets, and context-dependent tokens.

use std::ops::Range;

use logos::Logos;

use super::annotation::{CommentKind, classify_comment};
use super::token::{SpannedToken, Token, is_keyword};
use crate::base::limits;
use crate::base::source::{Diagnostic, Span};

/// After this many errors, invalid characters are no longer reported.
const MAX_ERROR_COUNT: usize = 20;

type Scanner<'s> = logos::Lexer<'s, Token<'s>>;

#[derive(Default)]
pub struct LexerOutput<'s> {
    pub tokens: Vec<SpannedToken<'s>>,
    pub errors: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
}

pub fn tokenize(file_id: u32, text: &str) -> LexerOutput<'_> {
    let mut lexer = Lexer { file_id, text, ..Lexer::default() };
    lexer.scan_range(0..text.len());
    lexer.output
}

#[derive(Default)]
struct Lexer<'s> {
    file_id: u32,
    text: &'s str,
    output: LexerOutput<'s>,
    bracket_depth: usize,
    is_in_spec: bool,
    is_in_annotation: bool,
}

impl<'s> Lexer<'s> {
    fn make_span(&self, range: Range<usize>) -> Span {
        Span { file: self.file_id, start: range.start as u32, end: range.end as u32 }
    }

    fn previous_token(&self) -> Option<Token<'s>> {
        self.output.tokens.last().map(|&(token, _)| token)
    }

    fn scan_range(&mut self, range: Range<usize>) {
        let mut scanner = Token::lexer(&self.text[..range.end]);
        scanner.bump(range.start);
        while let Some(result) = scanner.next() {
            let token = match result {
                Ok(Token::CommentStart) => {
                    self.scan_comment(&mut scanner);
                    continue;
                }
                Ok(Token::Punctuation("@")) if self.is_annotation_margin(&scanner) => continue,
                Ok(Token::Identifier(word)) if is_keyword(word) => Token::Keyword(word),
                // `/\` is a token only in a spec: elsewhere `a/\length(b)` is a division.
                Ok(Token::Punctuation("/")) if self.is_in_spec && scanner.remainder().starts_with('\\') => {
                    scanner.bump(1);
                    Token::Punctuation("/\\")
                }
                Ok(token) => token,
                Err(()) => {
                    self.report_invalid_character(scanner.span().start);
                    continue;
                }
            };
            let span = self.make_span(scanner.span());
            self.track_brackets(token);
            if self.bracket_depth > limits::MAX_NESTING_DEPTH {
                let message = format!("brackets are nested deeper than the limit of {}", limits::MAX_NESTING_DEPTH);
                self.output.errors.push(Diagnostic::at(span, message));
                return;
            }
            self.output.tokens.push((token, span));
        }
    }

    /// Updates `bracket_depth` and `is_in_spec`.
    fn track_brackets(&mut self, token: Token) {
        match token {
            Token::Punctuation("(" | "[" | "{") => {
                if let [.., (Token::Identifier("spec"), _), (Token::Identifier(_), _)] = self.output.tokens[..] {
                    self.is_in_spec = true;
                }
                self.bracket_depth += 1;
            }
            Token::Punctuation(")" | "]" | "}") => {
                self.bracket_depth = self.bracket_depth.saturating_sub(1);
                if self.bracket_depth == 0 {
                    self.is_in_spec = false;
                }
            }
            _ => {}
        }
    }

    /// Whether the current `@` is ACSL's margin, which starts a line of an annotation or ends the annotation.
    fn is_annotation_margin(&self, scanner: &Scanner<'s>) -> bool {
        if !self.is_in_annotation {
            return false;
        }
        let text_before = self.text[..scanner.span().start].trim_end_matches([' ', '\t', '@']);
        let text_after = scanner.remainder().trim_start_matches('@');
        let ends_annotation = text_after.trim().is_empty();
        let starts_clause = matches!(self.previous_token(), Some(Token::Punctuation(";" | ":" | "/*@")));
        // Whitespace must follow: in `value`, newline, `@0`, the `@` is the operator.
        let starts_continuation_line = text_before.ends_with('\n') && text_after.starts_with(char::is_whitespace);
        ends_annotation || starts_clause || starts_continuation_line
    }

    /// Consumes the comment whose `//` or `/*` is the current token of `scanner`.
    fn scan_comment(&mut self, scanner: &mut Scanner<'s>) {
        let opening = scanner.span();
        let remainder = scanner.remainder();
        let is_line_comment = scanner.slice() == "//";
        let body_length;
        if is_line_comment {
            body_length = remainder.find('\n').unwrap_or(remainder.len());
            scanner.bump(body_length);
        } else if let Some(closing_offset) = remainder.find("*/") {
            body_length = closing_offset;
            scanner.bump(body_length + "*/".len());
        } else {
            let error = Diagnostic::at(self.make_span(opening), "this comment is never closed");
            self.output.errors.push(error.with_help("end it with `*/`"));
            scanner.bump(remainder.len());
            return;
        }

        let body_end = opening.end + body_length;
        let continues_annotation = self.previous_token() == Some(Token::Punctuation("*/"));
        match classify_comment(&remainder[..body_length], is_line_comment, continues_annotation) {
            CommentKind::Plain => {}
            CommentKind::Annotation { marker_length } if !self.is_in_annotation => {
                let marker = opening.start..opening.end + marker_length;
                self.scan_annotation(marker, body_end..scanner.span().end);
            }
            // Annotations do not nest: inside one, `//` disables the rest of the line.
            CommentKind::Annotation { .. } | CommentKind::Unchecked => {
                self.warn_of_unchecked_comment(opening.start..body_end);
            }
        }
    }

    fn warn_of_unchecked_comment(&mut self, comment: Range<usize>) {
        let message = "this comment looks like an annotation, but it is not checked";
        let help = "write a contract as `/*@ ensures ...; */`, or remove the `@`";
        self.output.warnings.push(Diagnostic::at(self.make_span(comment), message).with_help(help));
    }

    /// Scans the text between `marker` and `closing`. Adjacent annotations are merged into one contract.
    fn scan_annotation(&mut self, marker: Range<usize>, closing: Range<usize>) {
        if self.previous_token() == Some(Token::Punctuation("*/")) {
            self.output.tokens.pop();
        } else {
            self.output.tokens.push((Token::Punctuation("/*@"), self.make_span(marker.clone())));
        }
        self.is_in_annotation = true;
        self.scan_range(marker.end..closing.start);
        self.is_in_annotation = false;
        self.output.tokens.push((Token::Punctuation("*/"), self.make_span(closing)));
    }

    fn report_invalid_character(&mut self, offset: usize) {
        let Some(character) = self.text[offset..].chars().next() else { return };
        // In UTF-16 text every other byte is NUL, so that is reported only as the first error.
        let max_error_count = if character == '\0' { 1 } else { MAX_ERROR_COUNT };
        if self.output.errors.len() < max_error_count {
            let span = self.make_span(offset..offset + character.len_utf8());
            self.output.errors.push(diagnose_invalid_character(character, span));
        }
    }
}

fn diagnose_invalid_character(character: char, span: Span) -> Diagnostic {
    let diagnose_homoglyph = |description: &str, replacement: &str| {
        Diagnostic::at(span, format!("`{character}` is a typographic {description}"))
            .with_help(format!("write `{replacement}` instead"))
    };
    match character {
        '“' | '”' | '„' | '‘' | '’' | '«' | '»' => diagnose_homoglyph("quote", "\""),
        '−' | '–' | '—' | '‐' | '‑' => diagnose_homoglyph("minus sign or dash", "-"),
        '≤' => diagnose_homoglyph("symbol", "<="),
        '≥' => diagnose_homoglyph("symbol", ">="),
        '≠' => diagnose_homoglyph("symbol", "!="),
        '×' | '∗' => diagnose_homoglyph("symbol", "*"),
        '…' => diagnose_homoglyph("symbol", ".."),
        '"' => Diagnostic::at(span, "this string is never closed").with_help("end it with `\"` on the same line"),
        '#' => Diagnostic::at(span, "MiniMP has no preprocessor")
            .with_help("use `include \"file.mmp\";` or `const int NAME = ...;`"),
        '\0' => Diagnostic::at(span, "the file contains a NUL byte, as UTF-16 text does").with_help("save it as UTF-8"),
        _ => Diagnostic::at(span, format!("unexpected character `{}`", character.escape_debug()))
            .with_help("remove it, or put it in a comment"),
    }
}
