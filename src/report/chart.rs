//! A message sequence chart for the terminal.
//!
//! ```text
//!   p0     p1
//!   │      ○      9  send x to 0      sends 4 to p0
//!   ●◀──4──┤     12  recv y from any  gets 4 from p1; y = 4
//! ```

use std::path::Path;

use anstyle::Style;
use itertools::Itertools;
use unicode_width::UnicodeWidthStr;

use super::rows::{Row, RowKind};
use super::style::{self, apply_style, pad, sanitize, truncate};
use crate::base::index::ProcessId;
use crate::base::source::SourceMap;

/// The columns from one lifeline to the next.
const LIFELINE_SPACING: usize = 7;
/// The columns that lifelines leave for the location, the statement and the description.
const RESERVED_TEXT_WIDTH: usize = 52;
/// The least width of the statement and the description together.
const MIN_TEXT_WIDTH: usize = 16;
const MAX_FILE_STEM_WIDTH: usize = 10;
const INDENT_WIDTH: usize = 2;
const GAP_AFTER_LIFELINES: usize = 3;
/// The two gaps between the location, the statement and the description.
const TEXT_GAPS_WIDTH: usize = 4;
const LOCATION_HEADER: &str = "line";

#[derive(Clone, Copy)]
struct Cell {
    symbol: char,
    style: Style,
}

fn get_marker(kind: RowKind) -> Cell {
    let (symbol, style) = match kind {
        RowKind::Hidden => ('·', style::DIMMED),
        RowKind::Local | RowKind::Visible => ('•', Style::new()),
        RowKind::Send => ('○', style::MESSAGE),
        RowKind::Receive => ('●', style::MESSAGE),
        RowKind::CollectiveEntry => ('▼', style::COLLECTIVE_CALL),
        RowKind::CollectiveExit => ('▲', style::COLLECTIVE_CALL),
        RowKind::Blocked => ('⊘', style::ERROR),
        RowKind::Violation => ('✗', style::ERROR),
        RowKind::Annotation => ('⋮', style::DIMMED),
    };
    Cell { symbol, style }
}

/// The vertical lines of the chart. If not all processes fit, those that are active last get their own lifelines.
struct Lifelines {
    /// The processes with their own lifelines, in increasing order.
    pids: Vec<ProcessId>,
    /// Whether all other processes share one more lifeline.
    has_shared_lifeline: bool,
}

impl Lifelines {
    fn new(rows: &[Row], chart_width: usize) -> Lifelines {
        let process_rows = rows.iter().rev().filter(|row| row.kind != RowKind::Annotation);
        let mut pids = process_rows.flat_map(Row::involved_processes).unique().collect_vec();
        let max_count = (chart_width.saturating_sub(RESERVED_TEXT_WIDTH) / LIFELINE_SPACING).max(2);
        let has_shared_lifeline = pids.len() > max_count;
        if has_shared_lifeline {
            pids.truncate(max_count - 1);
        }
        pids.sort_unstable();
        Lifelines { pids, has_shared_lifeline }
    }

    fn has_own_lifeline(&self, pid: ProcessId) -> bool {
        self.pids.binary_search(&pid).is_ok()
    }

    fn get_column(&self, pid: ProcessId) -> usize {
        self.pids.binary_search(&pid).unwrap_or(self.pids.len()) * LIFELINE_SPACING
    }

    fn width(&self) -> usize {
        let lifeline_count = self.pids.len() + usize::from(self.has_shared_lifeline);
        lifeline_count.saturating_sub(1) * LIFELINE_SPACING + 1
    }

    fn render_header(&self) -> String {
        let mut names = self.pids.iter().map(|pid| format!("p{pid}")).collect_vec();
        if self.has_shared_lifeline {
            names.push("…".to_owned());
        }
        let header = names.iter().map(|name| pad(name, LIFELINE_SPACING)).join("");
        pad(header.trim_end(), self.width() + GAP_AFTER_LIFELINES)
    }

    fn render_row(&self, row: &Row) -> String {
        let marker = get_marker(row.kind);
        let is_annotation = row.kind == RowKind::Annotation;
        let mut cells = vec![Cell { symbol: ' ', style: style::DIMMED }; self.width()];
        for cell in cells.iter_mut().step_by(LIFELINE_SPACING) {
            cell.symbol = if is_annotation { marker.symbol } else { '│' };
        }
        let column = self.get_column(row.pid);
        if let Some(message) = &row.received {
            draw_arrow(&mut cells, self.get_column(message.sender), column, &message.payload);
        }
        if !is_annotation {
            cells[column] = marker;
        }
        cells
            .chunk_by(|left, right| left.style == right.style)
            .map(|run| apply_style(run[0].style, run.iter().map(|cell| cell.symbol).collect::<String>()))
            .collect()
    }
}

/// Draws an arrow from `sender_column` to `receiver_column`, with `payload` centered on it.
fn draw_arrow(cells: &mut [Cell], sender_column: usize, receiver_column: usize, payload: &str) {
    if sender_column == receiver_column {
        return;
    }
    let left = sender_column.min(receiver_column);
    let right = sender_column.max(receiver_column);
    cells[left..=right].fill(Cell { symbol: '─', style: style::MESSAGE });
    let points_left = receiver_column < sender_column;
    if points_left {
        cells[sender_column].symbol = '┤';
        cells[receiver_column + 1].symbol = '◀';
    } else {
        cells[sender_column].symbol = '├';
        cells[receiver_column - 1].symbol = '▶';
    }

    let max_label_width = right - left - 3;
    let label = truncate(payload, max_label_width);
    let mut label_start = left + (right - left + 1 - label.width()) / 2;
    if points_left && label.width() == max_label_width {
        // Keeps the label clear of the arrowhead.
        label_start += 1;
    }
    for (cell, symbol) in cells[label_start..].iter_mut().zip(label.chars()) {
        cell.symbol = symbol;
    }
}

/// The widths of the text columns.
struct ColumnWidths {
    location: usize,
    statement: usize,
    /// The statement and the description together.
    text: usize,
}

impl ColumnWidths {
    fn new(sources: &SourceMap, rows: &[Row], lifelines: &Lifelines, chart_width: usize) -> ColumnWidths {
        let location =
            rows.iter().map(|row| format_location(sources, row).width()).fold(LOCATION_HEADER.len(), usize::max);
        let used_width = INDENT_WIDTH + lifelines.width() + GAP_AFTER_LIFELINES + location + TEXT_GAPS_WIDTH;
        let text = chart_width.saturating_sub(used_width).max(MIN_TEXT_WIDTH);

        let source_rows = rows.iter().filter(|row| row.span.is_some());
        let widest_description = source_rows.map(|row| row.description.width()).max().unwrap_or(0);
        let widest_statement = rows.iter().map(|row| format_statement(sources, row).width()).max().unwrap_or(0);
        // Statements may use what the descriptions leave, and at least two fifths.
        let max_statement = (text * 2 / 5).max(text.saturating_sub(widest_description));
        ColumnWidths { location, statement: widest_statement.min(max_statement), text }
    }
}

/// The line number, after the file's stem unless it is in the main file.
fn format_location(sources: &SourceMap, row: &Row) -> String {
    let Some(span) = row.span else { return String::new() };
    let line = sources.line(span);
    if span.file == 0 {
        return line.to_string();
    }
    let file_stem = Path::new(&sources.file(span).name).file_stem().unwrap_or_default().to_string_lossy();
    format!("{}:{line}", truncate(&sanitize(&file_stem), MAX_FILE_STEM_WIDTH))
}

fn format_statement(sources: &SourceMap, row: &Row) -> String {
    match row.span {
        Some(_) if row.step_count > 1 => format!("({} local steps)", row.step_count),
        Some(span) => sanitize(&sources.snippet(span)),
        None => String::new(),
    }
}

/// The part of `row` to the right of the lifelines.
fn render_row_text(sources: &SourceMap, row: &Row, lifelines: &Lifelines, widths: &ColumnWidths) -> String {
    let mut description = sanitize(&row.description);
    if row.span.is_some() && !lifelines.has_own_lifeline(row.pid) {
        description = format!("p{} {description}", row.pid);
    }
    let location = format!("{:>width$}", format_location(sources, row), width = widths.location);
    let statement = format_statement(sources, row);
    if description.is_empty() {
        format!("{location}  {}", truncate(&statement, widths.text))
    } else if row.kind == RowKind::Annotation {
        apply_style(style::WARNING, truncate(&description, widths.location + TEXT_GAPS_WIDTH + widths.text))
    } else {
        let description = truncate(&description, widths.text - widths.statement);
        let description = apply_style(get_marker(row.kind).style, description);
        format!("{location}  {}  {description}", pad(&statement, widths.statement))
    }
}

pub fn render_chart(sources: &SourceMap, rows: &[Row], width: usize) -> String {
    let lifelines = Lifelines::new(rows, width);
    let widths = ColumnWidths::new(sources, rows, &lifelines, width);
    let header = format!("{}{LOCATION_HEADER:>width$}", lifelines.render_header(), width = widths.location);
    let mut chart = format!("  {}\n", apply_style(style::BOLD, header));
    for row in rows {
        chart += &format!("  {}   {}\n", lifelines.render_row(row), render_row_text(sources, row, &lifelines, &widths));
    }
    chart
}
