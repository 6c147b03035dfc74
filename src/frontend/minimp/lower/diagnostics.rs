//! The result type of lowering, and the diagnostics that several constructs share.

use crate::base::source::{Diagnostic, Span};
use crate::frontend::minimp::syntax::ast::Identifier;
use crate::frontend::suggestion::suggest_spelling;

/// An error aborts the enclosing statement, clause or item. The others are still checked.
pub type LoweringResult<T> = Result<T, Diagnostic>;

pub fn diagnose_redeclaration(name: &Identifier, first_span: Span) -> Diagnostic {
    Diagnostic::at(name.span, format!("`{}` is declared twice", name.text))
        .with_related(first_span, "first declared here")
}

/// `category` is a noun such as "variable". A spelling suggestion is chosen from `candidates`.
pub fn diagnose_undeclared<'n>(
    category: &str,
    name: &Identifier,
    candidates: impl Iterator<Item = &'n str>,
) -> Diagnostic {
    let error = Diagnostic::at(name.span, format!("undeclared {category} `{}`", name.text));
    add_spelling_suggestion(error, &name.text, candidates)
}

/// Adds help to `error` if one of the `candidates` is similar to `name`.
pub fn add_spelling_suggestion<'n>(
    error: Diagnostic,
    name: &str,
    candidates: impl Iterator<Item = &'n str>,
) -> Diagnostic {
    match suggest_spelling(name, candidates) {
        Some(help) => error.with_help(help),
        None => error,
    }
}

pub fn diagnose_expected_array(span: Span) -> Diagnostic {
    Diagnostic::at(span, "expected an array, found a scalar")
}
