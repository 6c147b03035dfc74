//! Parses the output of an SMT-LIB solver.

use logos::Logos;
use rustc_hash::FxHashMap;

use super::backend::SolverFailure;
use super::smtlib::{format_variable_symbol, replace_control_characters};
use crate::smt::term::{Model, Query, QueryVariable, Sort, Term};

/// The number of characters of malformed output that an error message quotes.
const MAX_QUOTED_CHARACTERS: usize = 200;

#[derive(Logos, Clone, Copy, Debug, PartialEq)]
#[logos(skip r"[\s\u{feff}]+", skip(r";[^\n\r]*", allow_greedy = true))]
enum Token<'s> {
    #[token("(")]
    Open,
    #[token(")")]
    Close,
    /// Includes the quotation marks.
    #[regex(r#""([^"]|"")*""#)]
    StringLiteral(&'s str),
    /// A symbol, without its bars if it is quoted, or a numeral.
    #[regex(r"\|[^|]*\|", |lexer| lexer.slice().trim_matches('|'))]
    #[regex(r#"[^\s()|";\u{feff}]+"#)]
    Atom(&'s str),
}

#[derive(Debug, PartialEq)]
pub enum SolverResponse {
    /// The model's constants by symbol, with Booleans as 0 and 1. It is empty if the solver printed no model.
    Sat(FxHashMap<String, Term>),
    Unsat,
}

/// `(define-fun symbol () sort value)`.
struct ConstantDefinition<'s> {
    symbol: &'s str,
    /// `None` if the value is neither a Boolean nor an integer within the size limit.
    value: Option<Term>,
}

/// Parses `output`. The error is a message for the user. Any `(error ...)` invalidates the whole response.
pub fn parse_response(output: &str) -> Result<SolverResponse, String> {
    parse_solver_output(output).map_err(|failure| failure.message)
}

/// Like `parse_response`, but the error distinguishes an `unknown` response from a solver error.
pub(super) fn parse_solver_output(output: &str) -> Result<SolverResponse, SolverFailure> {
    use Token::{Atom, Close, Open, StringLiteral};

    let Ok(tokens) = Token::lexer(output).collect::<Result<Vec<Token>, ()>>() else {
        return Err(describe_malformed_output(output));
    };
    // The top-level atoms and strings. A valid response has one: the result of `(check-sat)`.
    let mut results = Vec::new();
    let mut constants = FxHashMap::default();
    let mut depth = 0_usize;
    for (index, &token) in tokens.iter().enumerate() {
        let remaining_tokens = &tokens[index..];
        if depth == 0
            && let [Open, Atom("error"), StringLiteral(text) | Atom(text), ..] = *remaining_tokens
        {
            return Err(describe_error_response(text, &results));
        }
        if let Some(definition) = parse_constant_definition(remaining_tokens) {
            if let Some(value) = definition.value {
                constants.insert(definition.symbol.to_owned(), value);
            }
            continue;
        }
        match token {
            Open => depth += 1,
            Close if depth == 0 => return Err(describe_malformed_output(output)),
            Close => depth -= 1,
            Atom("success") => {}
            Atom(text) | StringLiteral(text) if depth == 0 => results.push(text),
            Atom(_) | StringLiteral(_) => {}
        }
    }
    if depth > 0 {
        return Err(describe_malformed_output(output));
    }
    match results[..] {
        ["sat"] => Ok(SolverResponse::Sat(constants)),
        [] if !constants.is_empty() => Ok(SolverResponse::Sat(constants)),
        ["unsat"] => Ok(SolverResponse::Unsat),
        [result @ ("unknown" | "timeout")] => Err(SolverFailure::unknown(format!("the solver answered `{result}`"))),
        _ => Err(describe_malformed_output(output)),
    }
}

/// Parses a definition whose `define-fun` keyword is the first of `tokens`.
fn parse_constant_definition<'s>(tokens: &[Token<'s>]) -> Option<ConstantDefinition<'s>> {
    use Token::{Atom, Close, Open};

    let [Atom("define-fun"), Atom(symbol), Open, Close, Atom(_), ref body @ ..] = *tokens else { return None };
    let value = match *body {
        [Atom(literal), Close, ..] => parse_literal(literal),
        [Open, Atom("-"), Atom(literal), Close, Close, ..] => parse_literal(literal).map(|magnitude| -magnitude),
        _ => return None,
    };
    Some(ConstantDefinition { symbol, value })
}

fn parse_literal(text: &str) -> Option<Term> {
    match text {
        "true" => Some(Term::ONE),
        "false" => Some(Term::ZERO),
        _ => Term::parse(text),
    }
}

/// The failure for `(error text)` after the top-level tokens `preceding_results`.
fn describe_error_response(text: &str, preceding_results: &[&str]) -> SolverFailure {
    let context = if preceding_results == ["unsat"] { "answered `unsat`, which has no model, and " } else { "" };
    let error = replace_control_characters(text.trim_matches('"').trim());
    SolverFailure::error(format!("the solver {context}reported an error: {error}"))
}

fn describe_malformed_output(output: &str) -> SolverFailure {
    let output = output.trim();
    if output.is_empty() {
        return SolverFailure::error("the solver printed nothing");
    }
    let prefix: String = output.chars().take(MAX_QUOTED_CHARACTERS).collect();
    let prefix = replace_control_characters(&prefix);
    SolverFailure::error(format!("the solver's output is not a complete SMT-LIB answer: {prefix}"))
}

/// A value for each of `query.variables`, from the `constants` of a `sat` response.
///
/// A solver may omit a don't-care variable. A missing or out-of-range value is replaced by the default.
pub(super) fn complete_assignment(query: &Query, constants: &FxHashMap<String, Term>) -> Vec<Term> {
    let get_value = |declaration: &QueryVariable| {
        let range = declaration.variable.range();
        if let Some(&value) = constants.get(&format_variable_symbol(&declaration.name))
            && value.is_in_range(range).is_true()
        {
            return value;
        }
        match declaration.sort {
            Sort::Int => Term::from(range.closest_to_zero()),
            Sort::Bool => Term::ZERO,
        }
    };
    query.variables.iter().map(get_value).collect()
}

/// The model of `query` that the `constants` of a `sat` response describe.
pub fn build_model(query: &Query, constants: &FxHashMap<String, Term>) -> Model {
    let mut model = Model::default();
    for (declaration, value) in query.variables.iter().zip(complete_assignment(query, constants)) {
        model.set(declaration.variable, value);
    }
    model
}
