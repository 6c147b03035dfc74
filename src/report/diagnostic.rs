//! Renders errors, warnings and source snippets with labels.

use std::ops::Range;

use ariadne::{Color, Config, IndexType, ReportKind};
use itertools::Itertools;

use super::style::{self, apply_style, sanitize, truncate};
use crate::base::source::{Diagnostic, SourceMap, Span};

/// If a labeled line has more bytes, locations are printed instead of a snippet.
const MAX_LINE_LENGTH: usize = 400;
/// The columns that ariadne uses for the gutter and a label's arrow.
const LABEL_MARGIN: usize = 12;
const MIN_LABEL_WIDTH: usize = 30;

pub struct Label {
    pub span: Span,
    pub text: String,
}

impl Label {
    pub fn new(span: Span, text: impl Into<String>) -> Label {
        Label { span, text: text.into() }
    }
}

#[derive(Clone, Copy)]
pub enum Severity {
    Error,
    Warning,
}

pub fn render_diagnostic(sources: &SourceMap, diagnostic: &Diagnostic, severity: Severity, width: usize) -> String {
    let (prefix, color) = match severity {
        Severity::Error => (apply_style(style::ERROR, "error:"), Color::Red),
        Severity::Warning => (apply_style(style::WARNING, "warning:"), Color::Yellow),
    };
    let mut text = format!("{prefix} {}\n", sanitize(&diagnostic.message));
    if let Some(span) = diagnostic.span {
        let mut labels = vec![Label::new(span, "here")];
        if let Some((related_span, related_text)) = &diagnostic.related {
            labels.push(Label::new(*related_span, related_text));
        }
        text += &render_snippet(sources, &labels, color, width);
    }
    if let Some(help) = &diagnostic.help {
        text += &format!("  {} {}\n", apply_style(style::BOLD, "help:"), sanitize(help));
    }
    text
}

/// The source lines of `labels`, each with its label below it. The first label is the primary one.
pub fn render_snippet(sources: &SourceMap, labels: &[Label], primary_color: Color, width: usize) -> String {
    debug_assert!(!labels.is_empty(), "a snippet needs a primary label");
    if labels.iter().any(|label| find_first_line(sources, label.span).len() > MAX_LINE_LENGTH) {
        return render_locations(sources, labels);
    }
    // Only the first line of a span is underlined, which keeps the snippet short.
    let to_ariadne_span = |span: Span| {
        let end = (span.end as usize).min(find_first_line(sources, span).end);
        (sanitize(&sources.file(span).name), span.start as usize..end)
    };
    let config = Config::new().with_index_type(IndexType::Byte).with_compact(false);
    let mut builder = ariadne::Report::build(ReportKind::Custom("", primary_color), to_ariadne_span(labels[0].span))
        .with_config(config);
    let indices_in_source_order = (0..labels.len()).sorted_by_key(|&index| labels[index].span);
    for (order, index) in indices_in_source_order.enumerate() {
        let label = &labels[index];
        let end_column = label.span.end as usize - find_first_line(sources, label.span).start;
        let available_width = width.saturating_sub(end_column + LABEL_MARGIN).max(MIN_LABEL_WIDTH);
        builder.add_label(
            ariadne::Label::new(to_ariadne_span(label.span))
                .with_color(if index == 0 { primary_color } else { Color::Cyan })
                .with_order(order as i32)
                .with_message(truncate(&sanitize(&label.text), available_width)),
        );
    }

    let mut labeled_files = Vec::new();
    for (file_index, file) in sources.files.iter().enumerate() {
        if labels.iter().any(|label| label.span.file as usize == file_index) {
            labeled_files.push((sanitize(&file.name), sanitize_source(&file.text)));
        }
    }
    let mut bytes = Vec::new();
    builder.finish().write(ariadne::sources(labeled_files), &mut bytes).ok();
    // The first line is ariadne's heading, which is empty here.
    String::from_utf8_lossy(&bytes).lines().skip(1).map(|line| format!("{}\n", line.trim_end())).collect()
}

fn render_locations(sources: &SourceMap, labels: &[Label]) -> String {
    let mut text = String::new();
    for label in labels {
        text += &format!("  at {} {}\n", sanitize(&sources.format_location(label.span)), sanitize(&label.text));
    }
    text
}

/// The byte range of the line on which `span` starts, without its newline.
fn find_first_line(sources: &SourceMap, span: Span) -> Range<usize> {
    let text = &sources.file(span).text;
    let start = text[..span.start as usize].rfind('\n').map_or(0, |newline_index| newline_index + 1);
    let end = text[start..].find('\n').map_or(text.len(), |length| start + length);
    start..end
}

/// Replaces control characters, and the Unicode separators at which ariadne would break lines, with spaces.
/// Byte offsets are preserved.
fn sanitize_source(text: &str) -> String {
    let mut sanitized = String::with_capacity(text.len());
    for character in text.chars() {
        let is_unsafe = character.is_control() || matches!(character, '\u{2028}' | '\u{2029}');
        if is_unsafe && !matches!(character, '\n' | '\t') {
            sanitized.extend(std::iter::repeat_n(' ', character.len_utf8()));
        } else {
            sanitized.push(character);
        }
    }
    sanitized
}
