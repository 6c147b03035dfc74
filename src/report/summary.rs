//! The sentences and values that the text, JSON and HTML reports share.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use indexmap::IndexSet;
use itertools::Itertools;

use super::style::pluralize;
use crate::base::budget::AbortReason;
use crate::base::source::SourceMap;
use crate::base::verdict::{Verdict, Violation};
use crate::driver::{JobExecution, JobResult, JobStatus, Report};
use crate::ir::{Buffer, Effects};
use crate::machine::{Execution, TraceEvent};
use crate::semantics::{BoundExceeded, BoundKind};

/// An input or an expression, and its value as text.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Binding {
    pub name: String,
    pub value: String,
}

/// The distinct expressions that were read when `violation` occurred, with their values.
pub fn list_values(sources: &SourceMap, violation: &Violation) -> Vec<Binding> {
    let values = violation.values.iter();
    values.map(|(span, value)| Binding { name: sources.snippet(*span), value: value.clone() }).unique().collect()
}

pub fn get_function_name(result: &JobResult) -> &str {
    &result.harness.program.entry_function().name
}

/// The process counts of those `results` that have `verdict`: "1..4 processes", "1..2, 4 processes".
pub fn format_process_counts<'r>(results: impl IntoIterator<Item = &'r JobResult>, verdict: Option<Verdict>) -> String {
    let counts: BTreeSet<usize> =
        results.into_iter().filter(|result| result.verdict() == verdict).map(|result| result.process_count).collect();
    if let Ok(&count) = counts.iter().exactly_one() {
        return pluralize(count, "process");
    }
    let mut ranges: Vec<RangeInclusive<usize>> = Vec::new();
    for count in counts {
        match ranges.last_mut() {
            Some(range) if range.end() + 1 == count => *range = *range.start()..=count,
            _ => ranges.push(count..=count),
        }
    }
    let format_range = |range: &RangeInclusive<usize>| {
        if range.start() == range.end() {
            range.start().to_string()
        } else {
            format!("{}..{}", range.start(), range.end())
        }
    };
    format!("{} processes", ranges.iter().map(format_range).join(", "))
}

/// The first line of a report, after its verdict.
pub fn format_headline(report: &Report) -> String {
    if let Some(JobExecution { result, .. }) = report.counterexample()
        && let Some(kind) = report.kind()
    {
        let is_function_harness = result.harness.program.entry.is_function_harness;
        let function = if is_function_harness { format!(" in `{}`", get_function_name(result)) } else { String::new() };
        return format!("{kind}{function} with {}", pluralize(result.process_count, "process"));
    }

    let results = &report.results;
    let counts = format_process_counts(results, Some(report.verdict));
    match report.verdict {
        Verdict::Rejected => pluralize(report.errors.len(), "error"),
        _ if results.is_empty() => report.abort_reason.as_ref().map(AbortReason::to_string).unwrap_or_default(),
        Verdict::Verified => format!("{}, with {counts}", describe_proof_method(results)),
        Verdict::Bounded => {
            format!("no violation within the unwinding bound, but some execution exceeds it, with {counts}")
        }
        Verdict::Vacuous if results.iter().all(|result| result.verdict() != Some(Verdict::Vacuous)) => {
            "no inputs satisfy the assumptions".into()
        }
        Verdict::Vacuous => format!("in every execution some process stops at a false `assume`, with {counts}"),
        Verdict::Unknown | Verdict::Violation => {
            let reason = results.iter().find_map(describe_unknown_reason).unwrap_or_default();
            format!("{reason}, with {}", format_process_counts(results, Some(Verdict::Unknown)))
        }
    }
}

fn describe_proof_method(results: &[JobResult]) -> &'static str {
    let induction_depths = results.iter().filter_map(|result| match &result.status {
        JobStatus::Induction(proof) => Some(proof.depth),
        _ => None,
    });
    match induction_depths.min() {
        Some(0) => "proved by an exhaustive search, though not by induction",
        Some(_) => "proved by induction for executions of any length",
        None => "no execution has a violation",
    }
}

/// Why the verdict of `result` is `unknown`, if it is.
pub fn describe_unknown_reason(result: &JobResult) -> Option<String> {
    match &result.status {
        JobStatus::Unknown(reason) => Some(reason.to_string()),
        JobStatus::Induction(proof) => Some(proof.counterexample.as_ref()?.headline.clone()),
        _ => None,
    }
}

/// The properties that a `verified` verdict covers.
pub fn describe_checked_properties(report: &Report) -> String {
    let mut properties = IndexSet::new();
    let mut has_sends = false;
    for JobResult { harness, .. } in &report.results {
        let program = &harness.program;
        if harness.has_assertions() {
            properties.insert("assertions".to_owned());
        }
        if harness.has_contracts() {
            properties.insert("contracts".to_owned());
        }
        properties.extend(program.invariants.iter().map(|invariant| format!("invariant `{}`", invariant.name)));
        properties.extend(program.goals.iter().map(|goal| format!("goal `{}`", goal.name)));
        properties.extend(program.specs.iter().map(|spec| format!("spec `{}`", spec.name)));
        properties.extend(["run-time errors", "deadlock", "termination"].map(str::to_owned));
        if harness.effects.contains(Effects::SEND) {
            has_sends = true;
            if !program.allow_unreceived {
                properties.insert("unreceived messages".to_owned());
            }
        }
    }
    let buffering =
        if has_sends { format!(", with {}", describe_buffering(report.options.buffer)) } else { String::new() };
    format!("Checked for all inputs and schedules{buffering}: {}.", properties.iter().join(", "))
}

fn describe_buffering(buffer: Buffer) -> String {
    match buffer {
        Buffer::Unbounded => "unbounded buffers".into(),
        Buffer::Holds(0) => "synchronous sends".into(),
        Buffer::Holds(capacity) => format!("buffers of {}", pluralize(capacity, "message")),
        Buffer::Any => "any buffering".into(),
    }
}

/// The source label for an exceeded bound.
pub fn describe_exceeded_bound(exceeded: &BoundExceeded) -> String {
    let bound = exceeded.bound;
    match exceeded.site.kind {
        BoundKind::SymbolicLoop | BoundKind::NondeterministicLoop | BoundKind::ConcreteLoop | BoundKind::Forever => {
            format!("unwound for {}", pluralize(bound, "iteration"))
        }
        BoundKind::SymbolicRecursion | BoundKind::ConcreteRecursion => {
            format!("unwound {} deep", pluralize(bound + 1, "call"))
        }
        BoundKind::Length | BoundKind::UnboundedLength => format!("bounded to {}", pluralize(bound, "element")),
        BoundKind::Range => format!("unwound for {}", pluralize(bound, "value")),
        BoundKind::Bits => format!("bounded to operands of {bound} bits"),
    }
}

/// What the user can do about an exceeded bound. `user_bound` is the value of `--bound`.
pub fn get_bound_help(exceeded: &BoundExceeded, user_bound: Option<usize>) -> &'static str {
    match exceeded.site.kind {
        BoundKind::Length | BoundKind::UnboundedLength => "Limit the length with a range, an `assume` or a `requires`.",
        BoundKind::Range => "Limit the range with an `assume`.",
        BoundKind::Bits => "Give one operand a range.",
        _ if user_bound == Some(exceeded.bound) => "Increase `--bound`, or omit it to have it increased automatically.",
        BoundKind::Forever => {
            "No bound covers `forever`. With finitely many states the default engine gives a \
             complete result; otherwise use `minimp prove`."
        }
        BoundKind::SymbolicLoop
        | BoundKind::NondeterministicLoop
        | BoundKind::ConcreteLoop
        | BoundKind::SymbolicRecursion
        | BoundKind::ConcreteRecursion => {
            "Limit the inputs with a range or an `assume`, give a longer `--timeout`, or state invariants \
            and use `minimp prove`."
        }
    }
}

/// A warning that `counterexample` may be spurious, if a contract stub returns in it.
pub fn describe_stubbed_calls(counterexample: JobExecution) -> Option<String> {
    let functions = &counterexample.result.harness.program.functions;
    let mut stub_names = BTreeSet::new();
    for event in counterexample.execution.steps.iter().flat_map(|step| &step.events) {
        if let TraceEvent::Leave { function, .. } = *event
            && functions[function].is_stubbed
        {
            stub_names.insert(format!("`{}`", functions[function].name));
        }
    }
    if stub_names.is_empty() {
        return None;
    }
    Some(format!(
        "This depends on the contract of {}, so the counterexample may be spurious. Check \
         without `--modular` to find out.",
        stub_names.iter().join(", ")
    ))
}

/// How a single execution without a violation ended.
pub fn describe_run(execution: &Execution) -> String {
    let steps = pluralize(execution.truncated_step_count + execution.steps.len(), "step");
    match execution.stopped.first() {
        None => {
            let processes = pluralize(execution.process_count, "process");
            format!("no violation in this execution: {processes} finished in {steps}")
        }
        Some((pid, _)) => format!(
            "no violation in this execution, but process {pid} stopped at a false `assume` or at the bound, \
            after {steps} in all"
        ),
    }
}
