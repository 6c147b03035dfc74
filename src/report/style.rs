//! Terminal styles and text formatting. Text is always styled; the output stream strips the styles where necessary.

use anstyle::{AnsiColor, Style};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::base::verdict::Verdict;

pub const BOLD: Style = Style::new().bold();
pub const DIMMED: Style = Style::new().dimmed();
pub const ERROR: Style = AnsiColor::Red.on_default().bold();
pub const WARNING: Style = AnsiColor::Yellow.on_default();
pub const MESSAGE: Style = AnsiColor::Cyan.on_default();
pub const COLLECTIVE_CALL: Style = AnsiColor::Magenta.on_default();

/// The columns that a wrapped paragraph gets after its indentation, however narrow the terminal is.
const MIN_PARAGRAPH_WIDTH: usize = 20;

pub fn apply_style(style: Style, text: impl std::fmt::Display) -> String {
    format!("{style}{text}{style:#}")
}

pub fn format_verdict(verdict: Verdict) -> String {
    let style = match verdict {
        Verdict::Verified => AnsiColor::Green.on_default().bold(),
        Verdict::Violation | Verdict::Rejected => ERROR,
        Verdict::Vacuous | Verdict::Bounded | Verdict::Unknown => WARNING.bold(),
    };
    apply_style(style, verdict)
}

/// "1 process", "2 processes", "3 steps".
pub fn pluralize(count: usize, noun: &str) -> String {
    let suffix = match count {
        1 => "",
        _ if noun.ends_with('s') => "es",
        _ => "s",
    };
    format!("{count} {noun}{suffix}")
}

/// Replaces each control character with a space, so that user text stays on one line and cannot control the terminal.
pub fn sanitize(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// Shortens `text` to at most `width` columns, ending in an ellipsis if anything is removed.
pub fn truncate(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.to_owned();
    }
    let mut truncated = String::new();
    // The ellipsis takes one column.
    let mut used_width = 1;
    for character in text.chars() {
        used_width += character.width().unwrap_or(0);
        if used_width > width {
            break;
        }
        truncated.push(character);
    }
    truncated.push('…');
    truncated
}

/// Truncates `text` or appends spaces, to give it `width` columns.
pub fn pad(text: &str, width: usize) -> String {
    let text = truncate(text, width);
    format!("{text}{}", " ".repeat(width.saturating_sub(text.width())))
}

/// Breaks `text` at spaces into lines of `width` columns, each indented by `indent`.
pub fn wrap_paragraph(text: &str, indent: usize, width: usize) -> String {
    let margin = " ".repeat(indent);
    let options = textwrap::Options::new(width.max(indent + MIN_PARAGRAPH_WIDTH))
        .initial_indent(&margin)
        .subsequent_indent(&margin)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::fill(&sanitize(text), options) + "\n"
}
