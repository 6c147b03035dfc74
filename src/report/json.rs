//! The report as one JSON object. `docs/commands.md` describes it. Keys are printed in insertion order.

use serde_json::{Map, Value as Json, json};

use super::coverage::find_unreached_points;
use super::stats::compute_total_stats;
use super::summary::{self, get_function_name};
use crate::base::source::{Diagnostic, SourceMap, Span};
use crate::base::verdict::Verdict;
use crate::driver::{JobExecution, JobResult, JobStatus, ReachedGoal, Report};
use crate::engine::induction::{CounterexampleToInduction, Proof};
use crate::ir::Program;
use crate::machine::{BlockedProcess, Execution, Step, StopReason, TraceEvent, WitnessKind};
use crate::semantics::{BoundExceeded, Value};
use crate::smt::term::Term;

pub const SCHEMA_VERSION: u32 = 1;
/// JavaScript numbers lose precision from this magnitude on, so such integers are written as strings.
const MIN_INEXACT_INTEGER: i64 = 1 << 53;

pub fn render_json(report: &Report) -> Json {
    let sources = &report.sources;
    let counterexample = report.counterexample();
    let mut goals = Vec::new();
    for result in &report.results {
        goals.extend(result.goals.iter().map(|goal| encode_goal(result, goal)));
    }
    let mut object = json!({
        "schema": SCHEMA_VERSION,
        "verdict": report.verdict.to_string(),
        "engine": report.engine().map(|engine| engine.to_string()),
        "summary": summary::format_headline(report),
        "violation": counterexample.and_then(|counterexample| encode_violation(sources, counterexample)),
        "inputs": counterexample.map_or(json!({}), |counterexample| encode_inputs(counterexample.execution)),
        "trace": counterexample.map_or(json!([]), encode_trace),
        "results": report.results.iter().map(|result| encode_result(sources, result)).collect::<Json>(),
        "goals": goals,
        "unreached": encode_unreached_points(report),
        "errors": encode_diagnostics(sources, &report.errors),
        "warnings": encode_diagnostics(sources, &report.warnings),
    });
    if let Some(message) = report.internal_error() {
        object["verdict"] = "unknown".into();
        object["internal_error"] = message.into();
    }
    object
}

/// For a single execution without a violation, which says nothing about the other executions.
pub fn render_json_without_verdict(summary: &str) -> Json {
    json!({ "schema": SCHEMA_VERSION, "verdict": null, "summary": summary, "violation": null })
}

pub fn render_stats_json(report: &Report) -> Json {
    let total = compute_total_stats(report);
    let seconds: Map<_, _> =
        total.phases.iter().map(|(phase, time)| (phase.to_string(), time.as_secs_f64().into())).collect();
    json!({ "seconds": seconds, "work": total.counts, "sizes": total.sizes, "reductions": total.describe_reductions() })
}

/// A number, a string of digits, or `null` if `term` is not a constant.
fn encode_integer(term: Term) -> Json {
    match term.as_i64() {
        Some(integer) if integer.abs() < MIN_INEXACT_INTEGER => integer.into(),
        _ if term.is_constant() => term.to_string().into(),
        _ => Json::Null,
    }
}

/// Arrays become nested lists. An empty array of rank 2 or more is written as its shape, which `[]` would lose.
pub fn encode_value(value: &Value) -> Json {
    if let Value::Scalar(term) = value {
        encode_integer(*term)
    } else if value.shape().contains(&Term::UNDEFINED) {
        Json::Null
    } else if value.items().is_empty() && value.shape().len() > 1 {
        json!({ "shape": value.shape().iter().copied().map(encode_integer).collect::<Json>() })
    } else {
        value.items().iter().map(encode_value).collect()
    }
}

/// Adds the file, line and column of `span` to `object`.
fn add_location(sources: &SourceMap, span: Span, mut object: Json) -> Json {
    let file = sources.file(span);
    let preceding_text = &file.text[..span.start as usize];
    let column = preceding_text.chars().rev().take_while(|&character| character != '\n').count() + 1;
    object["file"] = file.name.clone().into();
    object["line"] = sources.line(span).into();
    object["column"] = column.into();
    object
}

fn encode_diagnostics(sources: &SourceMap, diagnostics: &[Diagnostic]) -> Json {
    let encode_diagnostic = |diagnostic: &Diagnostic| {
        let object = json!({ "message": diagnostic.message, "help": diagnostic.help });
        match diagnostic.span {
            Some(span) => add_location(sources, span, object),
            None => object,
        }
    };
    diagnostics.iter().map(encode_diagnostic).collect()
}

fn encode_unreached_points(report: &Report) -> Json {
    if report.verdict != Verdict::Verified {
        return json!([]);
    }
    let points = find_unreached_points(report);
    points.iter().map(|point| add_location(&report.sources, point.span, json!({ "what": point.kind }))).collect()
}

fn encode_event(program: &Program, event: &TraceEvent) -> Json {
    match event {
        TraceEvent::Store { place, value } => json!({ "kind": "store", "place": place, "value": encode_value(value) }),
        TraceEvent::Branch(holds) => json!({ "kind": "test", "holds": holds }),
        TraceEvent::Send { channel, value } => json!({
            "kind": "send",
            "to": channel.destination.index(),
            "tag": encode_integer(channel.tag),
            "value": encode_value(value),
        }),
        TraceEvent::Receive { channel, value, wildcard, sent_at } => json!({
            "kind": "receive",
            "from": channel.source.index(),
            "tag": encode_integer(channel.tag),
            "value": encode_value(value),
            "wildcard": wildcard,
            "sent_at": sent_at,
        }),
        TraceEvent::Enter { function, arguments } => json!({
            "kind": "enter",
            "function": program.functions[*function].name,
            "arguments": arguments.iter().map(encode_value).collect::<Json>(),
        }),
        TraceEvent::Leave { function, result } => json!({
            "kind": "leave",
            "function": program.functions[*function].name,
            "result": result.as_ref().map(encode_value),
        }),
        TraceEvent::Emit(event) => json!({ "kind": "emit", "event": event }),
        TraceEvent::Print(line) => json!({ "kind": "print", "text": line }),
        TraceEvent::Stop(StopReason::BoundExceeded(_)) => json!({ "kind": "stop", "at": "bound" }),
        TraceEvent::Stop(StopReason::AssumptionFailed(_)) => json!({ "kind": "stop", "at": "assume" }),
    }
}

fn encode_trace(JobExecution { result, execution }: JobExecution) -> Json {
    let program = &result.harness.program;
    let sources = &program.sources;
    let encode_step = |step: &Step| {
        json!({
            "process": step.pid.index(),
            "file": sources.file(step.span).name,
            "line": sources.line(step.span),
            "statement": sources.snippet(step.span),
            "effects": step.events.iter().map(|event| encode_event(program, event)).collect::<Json>(),
        })
    };
    execution.steps.iter().map(encode_step).collect()
}

fn encode_inputs(execution: &Execution) -> Json {
    Json::Object(execution.inputs.iter().map(|(name, value)| (name.clone(), encode_value(value))).collect())
}

fn encode_goal(result: &JobResult, goal: &ReachedGoal) -> Json {
    json!({
        "name": result.harness.program.goals[goal.goal_index].name,
        "nprocs": result.process_count,
        "inputs": encode_inputs(&goal.execution),
        "trace": encode_trace(JobExecution { result, execution: &goal.execution }),
    })
}

fn encode_violation(sources: &SourceMap, counterexample: JobExecution) -> Option<Json> {
    let JobExecution { result, execution } = counterexample;
    let violation = execution.violation.as_ref()?;
    let values: Json = summary::list_values(sources, violation)
        .iter()
        .map(|binding| json!({ "expression": binding.name, "value": binding.value }))
        .collect();
    let related: Json = violation
        .related
        .iter()
        .map(|(span, message)| add_location(sources, *span, json!({ "message": message })))
        .collect();
    let encode_blocked_process = |blocked: &BlockedProcess| {
        add_location(sources, blocked.span, json!({ "process": blocked.pid.index(), "reason": blocked.reason }))
    };
    let cycle_start = if let WitnessKind::Lasso(cycle_start) = execution.kind { Some(cycle_start) } else { None };
    let object = json!({
        "kind": violation.kind.to_string(),
        "nprocs": result.process_count,
        "message": violation.message,
        "process": violation.process.map(|pid| pid.index()),
        "function": get_function_name(result),
        "values": values,
        "related": related,
        "blocked": execution.blocked.iter().map(encode_blocked_process).collect::<Json>(),
        "repeats_from": cycle_start,
        "note": summary::describe_stubbed_calls(counterexample),
    });
    Some(add_location(sources, violation.span, object))
}

fn encode_result(sources: &SourceMap, result: &JobResult) -> Json {
    let mut object = json!({
        "function": get_function_name(result),
        "nprocs": result.process_count,
        "verdict": result.verdict().map_or("skipped".into(), |verdict| verdict.to_string()),
        "engine": result.engine.to_string(),
    });
    if let Some(reason) = summary::describe_unknown_reason(result) {
        object["reason"] = reason.into();
    }
    match &result.status {
        JobStatus::Skipped { failed_assumption } | JobStatus::Vacuous { failed_assumption } => {
            object["assumption"] = failed_assumption.map_or(Json::Null, |span| add_location(sources, span, json!({})));
        }
        JobStatus::Bounded { exceeded_bounds, .. } => {
            let encode_bound = |exceeded: &BoundExceeded| {
                add_location(sources, exceeded.site.span, json!({ "bound": exceeded.bound }))
            };
            object["bounds"] = exceeded_bounds.iter().map(encode_bound).collect();
        }
        JobStatus::Induction(proof) => object["proof"] = encode_proof(sources, proof),
        JobStatus::Verified | JobStatus::Unknown(_) | JobStatus::Violation(_) => {}
    }
    object
}

fn encode_proof(sources: &SourceMap, proof: &Proof) -> Json {
    let mut object = json!({ "proved": proof.proved, "not_proved": proof.not_proved, "depth": proof.depth });
    if let Some(counterexample) = &proof.counterexample {
        object["counterexample"] = encode_counterexample_to_induction(sources, counterexample);
    }
    object
}

fn encode_counterexample_to_induction(sources: &SourceMap, counterexample: &CounterexampleToInduction) -> Json {
    let mut before = Map::new();
    let mut after = Map::new();
    for variable in &counterexample.variables {
        before.insert(variable.name.clone(), variable.before.clone().into());
        after.insert(variable.name.clone(), variable.after.clone().into());
    }
    let object = json!({
        "process": counterexample.pid.index(),
        "before": before,
        "after": after,
        "perhaps_unreachable": true,
    });
    add_location(sources, counterexample.statement, object)
}
