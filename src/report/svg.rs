//! The message sequence chart of the HTML report. Coordinates are in pixels, and `page.html` styles the classes.

use html_escape::{encode_double_quoted_attribute, encode_text};
use itertools::Itertools;

use super::rows::{Row, RowKind};
use super::style::{pluralize, truncate};
use crate::base::index::ProcessId;
use crate::base::source::SourceMap;
use crate::machine::{Execution, TraceEvent, WitnessKind};

const LIFELINE_SPACING: usize = 76;
const ROW_HEIGHT: usize = 26;
const HEADER_HEIGHT: usize = 44;
const BOTTOM_MARGIN: usize = 8;
const LIFELINE_TOP: usize = HEADER_HEIGHT - ROW_HEIGHT / 2;
const CAPTION_COLUMN_WIDTH: usize = 400;
/// With more lifelines a column of captions would be off screen, so each caption is placed beside its step.
const MAX_LIFELINES_WITH_CAPTION_COLUMN: usize = 4;
/// In characters.
const MAX_CAPTION_LENGTH: usize = 52;
const MAX_PAYLOAD_LENGTH: usize = 10;

const ARROWHEAD_DEFINITION: &str = "<defs><marker id=\"head\" viewBox=\"0 0 10 10\" refX=\"15\" refY=\"5\" \
    markerWidth=\"7\" markerHeight=\"7\" orient=\"auto\"><path d=\"M0 0L10 5L0 10z\"/></marker></defs>";

fn get_css_class(kind: RowKind) -> &'static str {
    match kind {
        RowKind::Hidden => "quiet",
        RowKind::Local => "local",
        RowKind::Visible => "notable",
        RowKind::Send => "send",
        RowKind::Receive => "receive",
        RowKind::CollectiveEntry => "enter",
        RowKind::CollectiveExit => "leave",
        RowKind::Blocked => "blocked",
        RowKind::Violation => "fault",
        RowKind::Annotation => "remark",
    }
}

/// The row's description, with the statement where the description alone would be unclear.
pub fn format_caption(sources: &SourceMap, row: &Row) -> String {
    let statement = row.span.map(|span| sources.snippet(span)).unwrap_or_default();
    if row.description.is_empty() {
        statement
    } else if matches!(row.kind, RowKind::Hidden | RowKind::Violation) {
        format!("{statement}: {}", row.description)
    } else {
        row.description.clone()
    }
}

/// Draws `rows`, which represent the steps of `execution` from `first_step` on, and then its blocked processes.
pub fn render_svg(sources: &SourceMap, execution: &Execution, rows: &[Row], first_step: usize) -> String {
    let pids = rows.iter().flat_map(Row::involved_processes).sorted().dedup().collect_vec();
    let mut chart = SvgChart { sources, execution, first_step, pids, svg: String::new() };
    chart.write_header(HEADER_HEIGHT + rows.len() * ROW_HEIGHT + BOTTOM_MARGIN);
    for (step_index, row) in (first_step..).zip(rows) {
        chart.write_row(step_index, row);
    }
    chart.svg + "</svg>"
}

struct SvgChart<'r> {
    sources: &'r SourceMap,
    execution: &'r Execution,
    first_step: usize,
    /// The processes that have lifelines, in increasing order.
    pids: Vec<ProcessId>,
    svg: String,
}

impl SvgChart<'_> {
    fn get_lifeline_x(&self, pid: ProcessId) -> usize {
        self.pids.partition_point(|&other| other < pid) * LIFELINE_SPACING + LIFELINE_SPACING / 2
    }

    /// The center of the step's row, or the top of the lifelines if the step is not shown.
    fn get_step_y(&self, step_index: usize) -> usize {
        match step_index.checked_sub(self.first_step) {
            Some(row_index) => HEADER_HEIGHT + row_index * ROW_HEIGHT + ROW_HEIGHT / 2,
            None => LIFELINE_TOP,
        }
    }

    fn caption_column_x(&self) -> usize {
        self.pids.len() * LIFELINE_SPACING
    }

    fn width(&self) -> usize {
        self.caption_column_x() + CAPTION_COLUMN_WIDTH
    }

    fn write_header(&mut self, height: usize) {
        let width = self.width();
        self.svg +=
            &format!(r#"<svg role="img" aria-label="Message sequence chart" width="{width}" height="{height}">"#);
        self.svg += ARROWHEAD_DEFINITION;
        for &pid in &self.pids {
            let x = self.get_lifeline_x(pid);
            self.svg += &format!(r#"<text class="name" x="{x}" y="22">p{pid}</text>"#);
            self.svg += &format!(r#"<path class="lane" d="M{x} {LIFELINE_TOP}V{height}"/>"#);
        }
        if self.first_step > 0 {
            let x = self.caption_column_x();
            let omitted_steps = pluralize(self.first_step, "earlier step");
            self.svg += &format!(r#"<text class="note" x="{x}" y="22">{omitted_steps} not shown</text>"#);
        }
    }

    fn write_row(&mut self, step_index: usize, row: &Row) {
        let x = self.get_lifeline_x(row.pid);
        let y = self.get_step_y(step_index);
        let top = y - ROW_HEIGHT / 2;
        let width = self.width();
        let class = get_css_class(row.kind);
        self.svg += &format!(r#"<g class="step {class}"><rect y="{top}" width="{width}" height="{ROW_HEIGHT}"/>"#);
        self.write_message_arrows(step_index, x, y);
        if self.execution.kind == WitnessKind::Lasso(step_index) {
            self.svg += &format!(r#"<path class="repeat" d="M0 {top}H{width}">"#);
            self.svg += "<title>The cycle starts here</title></path>";
        }
        let radius = if row.kind == RowKind::Hidden { 2 } else { 5 };
        self.svg += &format!(r#"<circle cx="{x}" cy="{y}" r="{radius}"/>"#);

        let caption = format_caption(self.sources, row);
        let has_caption_column = self.pids.len() <= MAX_LIFELINES_WITH_CAPTION_COLUMN;
        let caption_x = if has_caption_column { self.caption_column_x() } else { x + 12 };
        self.svg += &format!(
            r#"<text x="{caption_x}" y="{}" aria-label="{}">{}</text></g>"#,
            y + 4,
            encode_double_quoted_attribute(&caption),
            encode_text(&truncate(&caption, MAX_CAPTION_LENGTH))
        );
    }

    /// Draws an arrow to (`x`, `y`) from the send of each message that the step receives.
    fn write_message_arrows(&mut self, step_index: usize, x: usize, y: usize) {
        let Some(step) = self.execution.steps.get(step_index) else { return };
        for event in &step.events {
            let TraceEvent::Receive { channel, value, sent_at, .. } = event else { continue };
            let send_x = self.get_lifeline_x(channel.source);
            let send_y = self.get_step_y(sent_at.saturating_sub(self.execution.truncated_step_count));
            // The control point of a quadratic curve. A message to the sender itself curves away from the lifeline.
            let control_x = if send_x == x { x + LIFELINE_SPACING / 2 } else { (send_x + x) / 2 };
            let control_y = (send_y + y) / 2;
            self.svg += &format!(r#"<path class="arrow" d="M{send_x} {send_y}Q{control_x} {control_y} {x} {y}"/>"#);
            self.svg += &format!(
                r#"<text class="value" x="{control_x}" y="{}">{}</text>"#,
                control_y - 5,
                encode_text(&truncate(&value.to_string(), MAX_PAYLOAD_LENGTH))
            );
        }
    }
}
