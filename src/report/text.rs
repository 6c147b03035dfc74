//! The report for a terminal: the verdict, the violation or an explanation, and the result for each function.

use ariadne::Color;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::chart::render_chart;
use super::coverage::find_unreached_points;
use super::diagnostic::{Label, Severity, render_diagnostic};
use super::induction::write_proof;
use super::rows::build_condensed_rows;
use super::style::{self, apply_style, format_verdict, pluralize, sanitize, wrap_paragraph};
use super::summary::{self, Binding, format_process_counts, get_function_name};
use super::writer::{Layout, TextWriter};
use crate::base::budget::AbortReason;
use crate::base::source::{Diagnostic, Span};
use crate::base::verdict::{Kind as ViolationKind, Verdict, Violation};
use crate::driver::{JobExecution, JobResult, JobStatus, Report};
use crate::semantics::BoundExceeded;

// The limits that `--verbose` lifts.
const MAX_COUNTEREXAMPLE_ROWS: usize = 24;
const MAX_GOAL_WITNESS_ROWS: usize = 48;
const MAX_DIAGNOSTICS: usize = 20;
const MAX_UNREACHED_POINTS: usize = 8;

const MAX_EXCEEDED_BOUNDS: usize = 3;

/// The text report without color, at the default width.
pub fn render_plain_text(report: &Report) -> String {
    anstream::adapter::strip_str(&render_text(report, Layout::default())).to_string()
}

pub fn render_text(report: &Report, layout: Layout) -> String {
    let mut writer = TextWriter::new(&report.sources, layout);
    write_diagnostics(&mut writer, &report.warnings, Severity::Warning);
    write_diagnostics(&mut writer, &report.errors, Severity::Error);
    if let Some(message) = report.internal_error() {
        writer.write_line(&format!("{} {}", apply_style(style::ERROR, "internal error:"), sanitize(message)));
        writer.write_line("This is a bug in minimp, not in your program. Please report it.");
        return writer.into_text();
    }

    // The verdict is styled after wrapping, which would sanitize its escape sequences.
    let verdict = report.verdict.to_string();
    let headline = wrap_paragraph(&format!("{verdict}: {}", summary::format_headline(report)), 0, layout.width);
    writer.write_raw(&headline.replacen(&verdict, &format_verdict(report.verdict), 1));

    if let Some(counterexample) = report.counterexample() {
        write_counterexample(&mut writer, counterexample);
    } else if let Some(result) = find_deciding_result(report) {
        write_explanation(&mut writer, report, result);
        write_reached_goals(&mut writer, &report.results);
    }
    if !report.results.is_empty() {
        writer.write_line("");
        write_function_verdicts(&mut writer, &report.results);
        write_engines(&mut writer, &report.results);
    }
    writer.into_text()
}

fn write_diagnostics(writer: &mut TextWriter, diagnostics: &[Diagnostic], severity: Severity) {
    let layout = writer.layout();
    for diagnostic in diagnostics.iter().take(layout.get_limit(MAX_DIAGNOSTICS)) {
        writer.write_line(&render_diagnostic(writer.sources(), diagnostic, severity, layout.width));
    }
}

fn write_counterexample(writer: &mut TextWriter, counterexample: JobExecution) {
    let Some(violation) = &counterexample.execution.violation else { return };
    writer.write_paragraph(&violation.message);
    writer.write_snippet(&build_violation_labels(violation, counterexample.execution.process_count), Color::Red);
    if let Some(warning) = summary::describe_stubbed_calls(counterexample) {
        writer.write_paragraph(&warning);
    }
    writer.write_bindings("Values", &summary::list_values(writer.sources(), violation));
    write_execution(writer, counterexample, "Execution", MAX_COUNTEREXAMPLE_ROWS);
}

fn build_violation_labels(violation: &Violation, process_count: usize) -> Vec<Label> {
    let process_suffix = match violation.process {
        Some(pid) if process_count > 1 => format!(" for process {pid}"),
        _ => String::new(),
    };
    let primary_text = match violation.kind {
        ViolationKind::Deadlock => None,
        ViolationKind::Assertion
        | ViolationKind::Precondition
        | ViolationKind::Postcondition
        | ViolationKind::Invariant => Some(format!("false{process_suffix}")),
        ViolationKind::Unreceived => Some("this message is never received".into()),
        ViolationKind::Unreachable => Some("never holds".into()),
        ViolationKind::Nontermination => Some(format!("never ends{process_suffix}")),
        _ => Some(format!("fails here{process_suffix}")),
    };

    let Violation { span, primary_span, .. } = *violation;
    let mut labels = Vec::new();
    if let Some(text) = primary_text {
        labels.push(Label::new(primary_span, text));
    }
    let contains_primary_span =
        span.file == primary_span.file && span.start <= primary_span.start && primary_span.end <= span.end;
    if !contains_primary_span {
        labels.push(Label::new(span, "while evaluating this"));
    }
    labels.extend(violation.related.iter().map(|(span, text)| Label::new(*span, text)));
    labels
}

/// Writes the inputs, then a chart under `heading`.
fn write_execution(writer: &mut TextWriter, job_execution: JobExecution, heading: &str, max_rows: usize) {
    let JobExecution { result, execution } = job_execution;
    let layout = writer.layout();
    let mut inputs = Vec::new();
    for (name, value) in &execution.inputs {
        let value = if layout.verbose { format!("{value:#}") } else { value.to_string() };
        inputs.push(Binding { name: name.clone(), value });
    }
    writer.write_bindings("Inputs", &inputs);

    let rows = build_condensed_rows(&result.harness, execution, layout.get_limit(max_rows));
    if !rows.is_empty() {
        writer.write_heading(heading);
        writer.write_raw(&render_chart(writer.sources(), &rows, layout.width));
    }
}

/// The first result with the report's verdict. A skipped result explains `vacuous` if no result has that verdict.
fn find_deciding_result(report: &Report) -> Option<&JobResult> {
    let find_result = |verdict| report.results.iter().find(|result| result.verdict() == verdict);
    match find_result(Some(report.verdict)) {
        None if report.verdict == Verdict::Vacuous => find_result(None),
        result => result,
    }
}

/// Explains a verdict other than `violation`, which `result` has decided.
fn write_explanation(writer: &mut TextWriter, report: &Report, result: &JobResult) {
    match &result.status {
        JobStatus::Verified => write_coverage(writer, report),
        JobStatus::Skipped { failed_assumption } => write_assumption(writer, *failed_assumption, "this cannot hold"),
        JobStatus::Vacuous { failed_assumption } => {
            write_assumption(writer, *failed_assumption, "a process stops here");
            writer.write_paragraph(
                "Nothing after that point has been checked. Weaken the assumption, or widen the inputs.",
            );
        }
        JobStatus::Bounded { exceeded_bounds, abort_reason } => {
            write_exceeded_bounds(writer, exceeded_bounds, abort_reason.as_ref(), report.options.bound);
        }
        JobStatus::Unknown(AbortReason::Timeout(_)) => writer.write_paragraph(
            "Try a longer `--timeout`, fewer processes, or narrower inputs. `--stats` shows where the time went.",
        ),
        JobStatus::Induction(proof) => write_proof(writer, proof),
        JobStatus::Unknown(_) | JobStatus::Violation(_) => {}
    }
}

fn write_assumption(writer: &mut TextWriter, assumption: Option<Span>, label_text: &str) {
    if let Some(span) = assumption {
        writer.write_snippet(&[Label::new(span, label_text)], Color::Yellow);
    }
}

fn write_exceeded_bounds(
    writer: &mut TextWriter,
    exceeded_bounds: &[BoundExceeded],
    abort_reason: Option<&AbortReason>,
    user_bound: Option<usize>,
) {
    let shown_bounds =
        exceeded_bounds.iter().unique_by(|exceeded| exceeded.site.span).take(MAX_EXCEEDED_BOUNDS).collect_vec();
    let labels = shown_bounds
        .iter()
        .map(|exceeded| Label::new(exceeded.site.span, summary::describe_exceeded_bound(exceeded)))
        .collect_vec();
    writer.write_snippet(&labels, Color::Yellow);
    if let Some(reason) = abort_reason {
        writer.write_paragraph(&format!("The bound was not increased: {reason}."));
    }
    for help in shown_bounds.iter().map(|exceeded| summary::get_bound_help(exceeded, user_bound)).unique() {
        writer.write_paragraph(help);
    }
}

fn write_coverage(writer: &mut TextWriter, report: &Report) {
    writer.write_paragraph(&summary::describe_checked_properties(report));
    let unreached_points = find_unreached_points(report);
    if unreached_points.is_empty() {
        return;
    }
    writer.write_heading("Unreachable assertions and clauses");
    let labels = unreached_points
        .iter()
        .take(writer.layout().get_limit(MAX_UNREACHED_POINTS))
        .map(|point| Label::new(point.span, format!("this {}", point.kind)))
        .collect_vec();
    writer.write_snippet(&labels, Color::Yellow);
}

/// Writes one witness for each goal, or under `--verbose` one for each goal and process count.
fn write_reached_goals(writer: &mut TextWriter, results: &[JobResult]) {
    let mut written_goals = FxHashSet::default();
    for result in results {
        let distinguishing_count = writer.layout().verbose.then_some(result.process_count);
        for goal in &result.goals {
            if !written_goals.insert((goal.goal_index, distinguishing_count)) {
                continue;
            }
            let name = &result.harness.program.goals[goal.goal_index].name;
            let processes = pluralize(result.process_count, "process");
            writer.write_heading(&format!("The goal `{name}` is reached with {processes}"));
            let witness = JobExecution { result, execution: &goal.execution };
            write_execution(writer, witness, "Witness", MAX_GOAL_WITNESS_ROWS);
        }
    }
}

/// Writes a line with the verdicts of each function, unless that would only repeat the headline.
fn write_function_verdicts(writer: &mut TextWriter, results: &[JobResult]) {
    let function_names = results.iter().map(get_function_name).unique().collect_vec();
    let has_single_verdict = results.iter().map(JobResult::verdict).all_equal() && results[0].verdict().is_some();
    if function_names.len() == 1 && has_single_verdict {
        return;
    }
    let name_width = function_names.iter().map(|name| name.chars().count()).max().unwrap_or(0);
    for name in function_names {
        let function_results = results.iter().filter(|result| get_function_name(result) == name);
        let describe_verdict = |verdict: Option<Verdict>| {
            let counts = format_process_counts(function_results.clone(), verdict);
            match verdict {
                Some(verdict) => format!("{} with {counts}", format_verdict(verdict)),
                None => format!("skipped {counts}, which the assumptions exclude"),
            }
        };
        let verdicts = function_results.clone().map(JobResult::verdict).unique().map(describe_verdict).join("; ");
        writer.write_line(&format!("  {name:name_width$}  {verdicts}"));
    }
}

fn write_engines(writer: &mut TextWriter, results: &[JobResult]) {
    let unskipped_results = results.iter().filter(|result| result.verdict().is_some());
    let engines = unskipped_results.map(|result| result.engine).sorted().dedup().join(" and ");
    if !engines.is_empty() {
        writer.write_line(&format!("  {}", apply_style(style::DIMMED, format!("engine: {engines}"))));
    }
}
