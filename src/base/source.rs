//! Source files, spans and diagnostics.

use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::Path;

const BYTE_ORDER_MARK: char = '\u{feff}';

/// The byte range `start..end` of a source file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    /// An index into `SourceMap::files`.
    pub file: u32,
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// The span from the start of `self` to the end of `last`.
    pub fn to(self, last: Span) -> Span {
        Span { end: last.end, ..self }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// Lets parsers produce spans directly.
impl chumsky::span::Span for Span {
    type Context = u32;
    type Offset = u32;

    fn new(file: u32, range: Range<u32>) -> Span {
        Span { file, start: range.start.min(range.end), end: range.end }
    }

    fn context(&self) -> u32 {
        self.file
    }

    fn start(&self) -> u32 {
        self.start
    }

    fn end(&self) -> u32 {
        self.end
    }
}

#[derive(Clone, Debug)]
pub struct SourceFile {
    pub name: String,
    pub text: String,
    /// The byte offset of each line in `text`.
    line_starts: Vec<u32>,
}

#[derive(Clone, Debug, Default)]
pub struct SourceMap {
    pub files: Vec<SourceFile>,
}

impl SourceMap {
    /// Adds a file and returns its index. A byte-order mark is removed, and line endings are normalized to `\n`.
    pub fn add_file(&mut self, name: String, text: &str) -> u32 {
        let text = text.trim_start_matches(BYTE_ORDER_MARK).replace("\r\n", "\n").replace('\r', "\n");
        let mut line_starts = vec![0];
        for (newline_offset, _) in text.match_indices('\n') {
            line_starts.push(newline_offset as u32 + 1);
        }
        let file_index = self.files.len() as u32;
        self.files.push(SourceFile { name, text, line_starts });
        file_index
    }

    /// The file that contains `span`.
    pub fn file(&self, span: Span) -> &SourceFile {
        &self.files[span.file as usize]
    }

    /// The text of `span`, with each run of whitespace collapsed to one space.
    pub fn snippet(&self, span: Span) -> String {
        itertools::join(self.file(span).text[span.range()].split_whitespace(), " ")
    }

    /// The 1-based number of the line on which `span` starts.
    pub fn line(&self, span: Span) -> usize {
        self.file(span).line_starts.partition_point(|&line_start| line_start <= span.start)
    }

    /// The start of `span` as `file:line`.
    pub fn format_location(&self, span: Span) -> String {
        format!("{}:{}", self.file(span).name, self.line(span))
    }
}

/// Reads up to `max_bytes` from the start of the file at `path`. The error names the file and the cause.
pub fn read_prefix(path: &Path, max_bytes: u64) -> Result<Vec<u8>, String> {
    let format_error = |error| format!("cannot read {}: {error}", path.display());
    let file = File::open(path).map_err(format_error)?;
    let mut bytes = Vec::new();
    file.take(max_bytes).read_to_end(&mut bytes).map_err(format_error)?;
    Ok(bytes)
}

/// Reads the UTF-8 file at `path`, which must not exceed `max_bytes`. The error names the file and the cause.
pub fn read_text(path: &Path, max_bytes: u64) -> Result<String, String> {
    let bytes = read_prefix(path, max_bytes + 1)?;
    let name = path.display();
    if bytes.len() as u64 > max_bytes {
        return Err(format!("{name} exceeds the limit of {} MiB", max_bytes >> 20));
    }
    String::from_utf8(bytes).map_err(|error| {
        let valid_prefix = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line_number = valid_prefix.split(|&byte| byte == b'\n').count();
        format!("{name} is not UTF-8 text (line {line_number}); save it as UTF-8")
    })
}

/// An error or a warning.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub message: String,
    /// The primary span, or `None` if the cause has no source location.
    pub span: Option<Span>,
    /// A secondary span and its label.
    pub related: Option<(Span, String)>,
    /// A suggested fix.
    pub help: Option<String>,
}

impl Diagnostic {
    pub fn at(span: Span, message: impl Into<String>) -> Self {
        Diagnostic { span: Some(span), ..Diagnostic::without_span(message) }
    }

    /// A diagnostic without a source location.
    pub fn without_span(message: impl Into<String>) -> Self {
        Diagnostic { message: message.into(), span: None, related: None, help: None }
    }

    pub fn with_help(self, help: impl Into<String>) -> Self {
        Diagnostic { help: Some(help.into()), ..self }
    }

    pub fn with_related(self, span: Span, label: impl Into<String>) -> Self {
        Diagnostic { related: Some((span, label.into())), ..self }
    }
}
