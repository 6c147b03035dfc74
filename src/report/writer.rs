//! The building blocks of the text report: paragraphs, headings, snippets and lists of values.

use ariadne::Color;

use super::diagnostic::{Label, render_snippet};
use super::style::{self, apply_style, sanitize, truncate, wrap_paragraph};
use super::summary::Binding;
use crate::base::source::SourceMap;

const INDENT_WIDTH: usize = 2;
/// The bindings of one list that are shown without `--verbose`.
const MAX_BINDINGS: usize = 8;

#[derive(Clone, Copy)]
pub struct Layout {
    /// The terminal's width in columns.
    pub width: usize,
    pub verbose: bool,
}

impl Default for Layout {
    fn default() -> Self {
        Layout { width: 100, verbose: false }
    }
}

impl Layout {
    /// `default_limit`, or no limit under `--verbose`.
    pub(super) fn get_limit(self, default_limit: usize) -> usize {
        if self.verbose { usize::MAX } else { default_limit }
    }
}

pub struct TextWriter<'r> {
    sources: &'r SourceMap,
    layout: Layout,
    text: String,
}

impl<'r> TextWriter<'r> {
    pub fn new(sources: &'r SourceMap, layout: Layout) -> Self {
        TextWriter { sources, layout, text: String::new() }
    }

    pub fn sources(&self) -> &'r SourceMap {
        self.sources
    }

    pub fn layout(&self) -> Layout {
        self.layout
    }

    pub fn into_text(self) -> String {
        self.text
    }

    /// Appends `text` verbatim, so the caller must have sanitized it.
    pub fn write_raw(&mut self, text: &str) {
        self.text += text;
    }

    /// Appends `line` verbatim, and a newline.
    pub fn write_line(&mut self, line: &str) {
        self.text += line;
        self.text.push('\n');
    }

    pub fn write_paragraph(&mut self, text: &str) {
        self.text += &wrap_paragraph(text, INDENT_WIDTH, self.layout.width);
    }

    pub fn write_heading(&mut self, text: &str) {
        self.text += &format!("\n{}\n", apply_style(style::BOLD, sanitize(text)));
    }

    /// Writes nothing if there are no `labels`.
    pub fn write_snippet(&mut self, labels: &[Label], primary_color: Color) {
        if !labels.is_empty() {
            self.text += &render_snippet(self.sources, labels, primary_color, self.layout.width);
        }
    }

    /// Writes `heading` and lines of `name = value`, or nothing if there are no `bindings`.
    pub fn write_bindings(&mut self, heading: &str, bindings: &[Binding]) {
        if bindings.is_empty() {
            return;
        }
        self.write_heading(heading);
        let max_count = self.layout.get_limit(MAX_BINDINGS);
        let max_width = self.layout.get_limit(self.layout.width - INDENT_WIDTH);
        for Binding { name, value } in bindings.iter().take(max_count) {
            self.write_line(&format!("  {}", truncate(&sanitize(&format!("{name} = {value}")), max_width)));
        }
        if bindings.len() > max_count {
            self.write_line(&format!("  … and {} more", bindings.len() - max_count));
        }
    }
}
