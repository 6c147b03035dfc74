//! Parses source text into abstract syntax trees: the lexer, the grammar, and the loader of included files.
//!
//! The grammar is written with `chumsky` combinators. A function that builds a parser is named after the nonterminal
//! that the parser accepts.

mod annotation;
pub mod ast;
mod combinators;
mod contract;
mod declaration;
mod errors;
mod expression;
mod item;
mod lexer;
mod loader;
mod message;
mod precedence;
mod recursion_limit;
mod spec;
mod statement;
mod token;

pub use loader::{ParsedProgram, load_program};
