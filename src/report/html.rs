//! The report as a self-contained HTML page: the chart beside the source, with the state after each step.

use html_escape::encode_text;
use itertools::Itertools;
use serde_json::{Value as Json, json};

use super::rows::{Row, build_rows, format_tag_suffix};
use super::summary::{self, Binding};
use super::svg::{format_caption, render_svg};
use super::text::render_plain_text;
use crate::base::index::ProcessId;
use crate::base::source::{SourceMap, Span};
use crate::driver::{JobExecution, Report};
use crate::ir::Program;
use crate::machine::Replay;
use crate::semantics::Value;

/// Contains placeholders of the form `@@name@@`.
const TEMPLATE: &str = include_str!("page.html");
/// The page shows only the last steps of a longer execution.
const MAX_STEPS: usize = 1_500;
/// The limit for each list of values, variables, channels, messages or blocked processes.
const MAX_LIST_LENGTH: usize = 40;

/// The part of the page that steps through an execution.
struct TraceView {
    chart_html: String,
    /// For each row of the chart, the data that the page's script shows.
    steps: Json,
}

pub fn render_html(report: &Report) -> String {
    let shown_execution = report.counterexample().or_else(|| find_first_goal_witness(report));
    let trace_view = match shown_execution {
        Some(shown) if !shown.execution.steps.is_empty() => build_trace_view(report, shown),
        _ => TraceView {
            chart_html: format!("<pre>{}</pre>", encode_text(&render_plain_text(report))),
            steps: json!([]),
        },
    };
    let render_placeholder = |name: &str| match name {
        "title" => {
            let file_name = report.sources.files.first().map_or("minimp", |file| &file.name);
            encode_text(&format!("{file_name}: {}", report.verdict)).into_owned()
        }
        "verdict" => report.verdict.to_string(),
        "headline" => encode_text(&summary::format_headline(report)).into_owned(),
        "details" => render_details(report, shown_execution),
        "chart" => trace_view.chart_html.clone(),
        "source" => render_sources(report),
        // With `<` escaped, no string can close the script element.
        "steps" => trace_view.steps.to_string().replace('<', "\\u003c"),
        _ => unreachable!("page.html has the unknown placeholder `{name}`"),
    };
    // Only the template is searched for placeholders, never the text that replaces them.
    let parts = TEMPLATE.split("@@").enumerate();
    parts.map(|(index, part)| if index % 2 == 1 { render_placeholder(part) } else { part.to_owned() }).collect()
}

fn find_first_goal_witness(report: &Report) -> Option<JobExecution<'_>> {
    report.results.iter().find_map(|result| Some(JobExecution { result, execution: &result.goals.first()?.execution }))
}

/// The violation's message and values, and the inputs of `shown_execution`.
fn render_details(report: &Report, shown_execution: Option<JobExecution>) -> String {
    let mut html = String::new();
    if let Some(violation) = report.violation() {
        html += &format!("<p>{}</p>", encode_text(&violation.message));
        html += &render_bindings("Values", &summary::list_values(&report.sources, violation));
    }
    if let Some(JobExecution { execution, .. }) = shown_execution {
        let inputs =
            execution.inputs.iter().map(|(name, value)| Binding { name: name.clone(), value: value.to_string() });
        html += &render_bindings("Inputs", &inputs.collect_vec());
    }
    html
}

fn render_bindings(title: &str, bindings: &[Binding]) -> String {
    if bindings.is_empty() {
        return String::new();
    }
    let items = bindings
        .iter()
        .take(MAX_LIST_LENGTH)
        .map(|Binding { name, value }| format!("<code>{} = {}</code>", encode_text(name), encode_text(value)))
        .join(" ");
    format!("<p><b>{title}</b> {items}</p>")
}

/// The element ID of a source line.
fn format_line_id(file_index: usize, line: usize) -> String {
    format!("f{file_index}l{line}")
}

fn get_line_id(sources: &SourceMap, span: Span) -> String {
    format_line_id(span.file as usize, sources.line(span))
}

fn render_sources(report: &Report) -> String {
    let violation_line_id = report.violation().map(|violation| get_line_id(&report.sources, violation.span));
    let mut html = String::new();
    for (file_index, file) in report.sources.files.iter().enumerate() {
        html += &format!("<h2>{}</h2><ol>", encode_text(&file.name));
        for (line, text) in (1..).zip(file.text.lines()) {
            let id = format_line_id(file_index, line);
            let class = if violation_line_id.as_ref() == Some(&id) { r#" class="fault""# } else { "" };
            html += &format!(r#"<li id="{id}"{class}>{}</li>"#, encode_text(text));
        }
        html += "</ol>";
    }
    html
}

fn build_trace_view(report: &Report, shown: JobExecution) -> TraceView {
    let all_rows = build_rows(&shown.result.harness, shown.execution);
    let step_count = shown.execution.steps.len();
    let first_step = step_count.saturating_sub(MAX_STEPS);
    let rows = &all_rows[first_step..all_rows.len().min(step_count + MAX_LIST_LENGTH)];
    TraceView {
        chart_html: render_svg(&report.sources, shown.execution, rows, first_step),
        steps: build_step_data(report, shown, rows, first_step),
    }
}

/// Replays the execution to get the state after each of the `rows`, which start at `first_step`.
fn build_step_data(report: &Report, shown: JobExecution, rows: &[Row], first_step: usize) -> Json {
    let harness = &shown.result.harness;
    let witness = shown.execution.to_witness(|_| true);
    // An execution whose first steps were discarded cannot be replayed, so it is shown without states.
    let is_complete = shown.execution.truncated_step_count == 0;
    let mut replay = Replay::start(harness, report.options.bound, &witness).ok().filter(|_| is_complete);
    if let Some(replay) = &mut replay {
        for &pid in &witness.schedule[..first_step] {
            replay.step(pid).ok();
        }
    }

    let mut steps = Vec::new();
    for (step_index, row) in (first_step..).zip(rows) {
        let mut step = json!({
            "line": row.span.map(|span| get_line_id(&report.sources, span)),
            "process": row.pid.index(),
            "text": format_caption(&report.sources, row),
        });
        if let Some(replay) = &mut replay {
            // The rows of blocked processes follow the last step, and show the final state.
            if let Some(&pid) = witness.schedule.get(step_index) {
                replay.step(pid).ok();
            }
            step["variables"] = list_variables(&harness.program, replay, row.pid);
            step["channels"] = list_channels(replay);
        }
        steps.push(step);
    }
    steps.into()
}

/// `[name, value]` for the defined locals and the globals of process `pid`, and for the shared variables.
fn list_variables(program: &Program, replay: &Replay, pid: ProcessId) -> Json {
    let state = &replay.machine.state;
    let process = &state.processes[pid];
    let frame = process.frame();
    let locals = program.functions[frame.function].locals.iter().zip(&frame.locals);
    let named_locals = locals
        .filter(|(local, value)| !local.is_temporary && **value != Value::UNDEFINED)
        .map(|(local, value)| json!([local.name, value.to_string()]));
    let globals = program.globals.iter().zip(&process.globals);
    let shared = program.shared.iter().zip(&state.global.shared);
    let non_locals = globals.chain(shared).map(|(variable, value)| json!([variable.name, value.to_string()]));
    named_locals.chain(non_locals).take(MAX_LIST_LENGTH).collect()
}

/// `[channel, payloads]` for each channel with pending messages.
fn list_channels(replay: &Replay) -> Json {
    let mut channels = Vec::new();
    for (channel, queue) in replay.machine.state.global.network.queues().take(MAX_LIST_LENGTH) {
        let name = format!("p{} → p{}{}", channel.source, channel.destination, format_tag_suffix(channel.tag));
        let payloads = queue.iter().take(MAX_LIST_LENGTH).map(|message| &message.payload).join(", ");
        channels.push(json!([name, payloads]));
    }
    channels.into()
}
