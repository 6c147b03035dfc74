//! Parses a file and replaces each `include` with the items of the included file.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use chumsky::prelude::*;

use super::ast::Item;
use super::errors::to_diagnostic;
use super::item::source_file;
use super::lexer::{LexerOutput, tokenize};
use super::recursion_limit::RecursionDepth;
use crate::base::limits;
use crate::base::source::{self, Diagnostic, SourceMap, Span};

#[derive(Default)]
pub struct ParsedProgram {
    pub sources: SourceMap,
    /// The items of all files, in order of inclusion. Contains no `Item::Include`.
    pub items: Vec<Item>,
    pub errors: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
}

/// Parses `text`, or the file at `path` if `text` is `None`. Includes are resolved relative to `path`.
pub fn load_program(path: &Path, text: Option<&str>) -> ParsedProgram {
    let mut loader = Loader::default();
    loader.load_file(path, text, None);
    loader.program
}

#[derive(Default)]
struct Loader {
    program: ParsedProgram,
    /// Canonical paths. Each file is loaded at most once, which also breaks include cycles.
    visited_paths: HashSet<PathBuf>,
    include_depth: usize,
}

impl Loader {
    /// `include_span` is the location of the `include` that names `path`, or `None` for the main file.
    fn load_file(&mut self, path: &Path, text: Option<&str>, include_span: Option<Span>) {
        let canonical_path = path.canonicalize().unwrap_or(path.to_owned());
        if !self.visited_paths.insert(canonical_path) {
            return;
        }
        let text = match self.read_source(path, text) {
            Ok(text) => text,
            Err(message) => {
                self.program.errors.push(Diagnostic { span: include_span, ..Diagnostic::without_span(message) });
                return;
            }
        };
        let file_id = self.program.sources.add_file(path.display().to_string(), &text);
        let directory = path.with_file_name("");
        for item in self.parse_file(file_id) {
            if let Item::Include { path: relative_path, span } = item {
                self.include_depth += 1;
                self.load_file(&directory.join(relative_path), None, Some(span));
                self.include_depth -= 1;
            } else {
                self.program.items.push(item);
            }
        }
    }

    fn read_source(&self, path: &Path, text: Option<&str>) -> Result<String, String> {
        if self.include_depth > limits::MAX_NESTING_DEPTH {
            return Err(format!("includes are nested deeper than the limit of {}", limits::MAX_NESTING_DEPTH));
        }
        match text {
            Some(text) => Ok(text.to_owned()),
            None => source::read_text(path, limits::MAX_FILE_BYTES),
        }
    }

    fn parse_file(&mut self, file_id: u32) -> Vec<Item> {
        let program = &mut self.program;
        let text = &program.sources.files[file_id as usize].text;
        let LexerOutput { tokens, errors: lexer_errors, warnings } = tokenize(file_id, text);
        program.warnings.extend(warnings);
        if !lexer_errors.is_empty() {
            program.errors.extend(lexer_errors);
            return Vec::new();
        }

        let end_of_file = Span { file: file_id, start: text.len() as u32, end: text.len() as u32 };
        let input = tokens.as_slice().split_token_span(end_of_file);
        let mut recursion_depth = extra::SimpleState(RecursionDepth::default());
        let (items, parse_errors) = source_file().parse_with_state(input, &mut recursion_depth).into_output_errors();
        // At the recursion limit the parser discards the remaining input, so `parse_errors` would be spurious.
        if let Some(error) = recursion_depth.take_error() {
            program.errors.push(error);
            return Vec::new();
        }
        program.errors.extend(parse_errors.iter().map(|error| to_diagnostic(error, &tokens, &program.sources)));
        program.errors.dedup();
        items.unwrap_or_default()
    }
}
