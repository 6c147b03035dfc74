//! Converts an execution into the rows of a chart, and condenses them to a given number.

use itertools::Itertools;

use super::style::pluralize;
use crate::base::index::ProcessId;
use crate::base::source::Span;
use crate::base::verdict::Kind as ViolationKind;
use crate::ir::{Effects, Harness, Op};
use crate::machine::{Execution, Step, StopReason, TraceEvent, WitnessKind};
use crate::smt::term::Term;

/// Local steps among this many last rows are never removed, since they lead up to the violation.
const RECENT_ROW_COUNT: usize = 3;
/// How many blocked processes a condensed chart lists.
const MAX_BLOCKED_ROWS: usize = 5;

/// In order of increasing importance: a step with several events has the greatest of their kinds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RowKind {
    /// A branch, or a step without events. The text report shows it only with `--verbose`.
    Hidden,
    Local,
    /// A step that accesses shared or observed state, chooses, prints or emits.
    Visible,
    Send,
    Receive,
    CollectiveEntry,
    CollectiveExit,
    Blocked,
    Violation,
    /// A summary of omitted rows, or a comment on the following ones. It belongs to no process.
    Annotation,
}

#[derive(Clone, Debug)]
pub struct ReceivedMessage {
    pub sender: ProcessId,
    pub payload: String,
}

#[derive(Clone, Debug)]
pub struct Row {
    /// Meaningless for an annotation.
    pub pid: ProcessId,
    pub kind: RowKind,
    pub span: Option<Span>,
    pub description: String,
    pub received: Option<ReceivedMessage>,
    /// The number of steps that the row represents.
    pub step_count: usize,
}

impl Row {
    fn annotation(description: String) -> Row {
        let pid = ProcessId::new(0);
        Row { pid, kind: RowKind::Annotation, span: None, description, received: None, step_count: 0 }
    }

    /// The row's process, then the sender of the message that it receives.
    pub fn involved_processes(&self) -> impl Iterator<Item = ProcessId> {
        std::iter::once(self.pid).chain(self.received.as_ref().map(|message| message.sender))
    }
}

/// " tag 3", or nothing for the default tag.
pub fn format_tag_suffix(tag: Term) -> String {
    if tag == Term::ZERO { String::new() } else { format!(" tag {tag}") }
}

fn describe_event(harness: &Harness, event: &TraceEvent) -> String {
    let functions = &harness.program.functions;
    match event {
        TraceEvent::Store { place, value } => format!("{place} = {value}"),
        TraceEvent::Branch(holds) => holds.to_string(),
        TraceEvent::Send { channel, value } => {
            format!("sends {value} to p{}{}", channel.destination, format_tag_suffix(channel.tag))
        }
        TraceEvent::Receive { channel, value, .. } => {
            format!("receives {value} from p{}{}", channel.source, format_tag_suffix(channel.tag))
        }
        TraceEvent::Enter { function, arguments } => {
            format!("enters {}({})", functions[*function].name, arguments.iter().join(", "))
        }
        TraceEvent::Leave { function, result } => {
            let function = &functions[*function];
            let result_suffix = result.as_ref().map(|value| format!(" with {value}")).unwrap_or_default();
            let stub_suffix = if function.is_stubbed { ", by its contract" } else { "" };
            format!("leaves {}{result_suffix}{stub_suffix}", function.name)
        }
        TraceEvent::Emit(event) => format!("emits {event}"),
        TraceEvent::Print(line) => format!("“{line}”"),
        TraceEvent::Stop(StopReason::AssumptionFailed(_)) => "stops: the assumption is false".into(),
        TraceEvent::Stop(StopReason::BoundExceeded(_)) => "stops at the bound".into(),
    }
}

fn classify_event(harness: &Harness, event: &TraceEvent) -> RowKind {
    let functions = &harness.program.functions;
    match *event {
        TraceEvent::Branch(_) => RowKind::Hidden,
        TraceEvent::Send { .. } => RowKind::Send,
        TraceEvent::Receive { .. } => RowKind::Receive,
        TraceEvent::Enter { function, .. } if functions[function].is_collective() => RowKind::CollectiveEntry,
        TraceEvent::Leave { function, .. } if functions[function].is_collective() => RowKind::CollectiveExit,
        TraceEvent::Leave { function, .. } if functions[function].is_stubbed => RowKind::Visible,
        TraceEvent::Store { .. } | TraceEvent::Enter { .. } | TraceEvent::Leave { .. } => RowKind::Local,
        TraceEvent::Emit(_) | TraceEvent::Print(_) | TraceEvent::Stop(_) => RowKind::Visible,
    }
}

fn build_step_row(harness: &Harness, step: &Step) -> Row {
    // Printed lines come first, because they are the author's own description of the step.
    let events = step.events.iter().sorted_by_key(|event| !matches!(event, TraceEvent::Print(_)));
    let mut descriptions = events.map(|event| describe_event(harness, event)).collect_vec();

    let is_visible =
        harness.step_effects[step.pc].intersects(Effects::SHARED | Effects::VISIBLE) || !step.choices.is_empty();
    let min_kind = if is_visible { RowKind::Visible } else { RowKind::Hidden };
    let mut kind = step.events.iter().map(|event| classify_event(harness, event)).fold(min_kind, RowKind::max);

    let entry = &harness.program.entry;
    match harness.program.code[step.pc].op {
        Op::WaitSend { .. } => descriptions.push("the send completes".into()),
        Op::Call { .. } => {
            let calls_main = step.pc == entry.start && !entry.is_function_harness;
            if calls_main && kind == RowKind::Local {
                kind = RowKind::Hidden;
            }
        }
        Op::Return(_) => {
            let only_returns = matches!(step.events[..], [TraceEvent::Leave { result: None, .. }]);
            if only_returns && kind == RowKind::Local {
                kind = RowKind::Hidden;
            }
        }
        Op::Skip
        | Op::Declare { .. }
        | Op::Assign { .. }
        | Op::Branch { .. }
        | Op::Jump(_)
        | Op::EnterLoop { .. }
        | Op::BeginIteration { .. }
        | Op::ContractStub
        | Op::Send { .. }
        | Op::Receive { .. }
        | Op::Assert(_)
        | Op::Assume(_)
        | Op::Await(_)
        | Op::Print(_)
        | Op::Emit { .. }
        | Op::Exit => {}
    }

    let received = step.events.iter().find_map(|event| match event {
        TraceEvent::Receive { channel, value, .. } => {
            Some(ReceivedMessage { sender: channel.source, payload: value.to_string() })
        }
        _ => None,
    });
    Row { pid: step.pid, kind, span: Some(step.span), description: descriptions.join("; "), received, step_count: 1 }
}

/// One row for each step, then one for each blocked process.
pub fn build_rows(harness: &Harness, execution: &Execution) -> Vec<Row> {
    let mut rows = execution.steps.iter().map(|step| build_step_row(harness, step)).collect_vec();
    if let Some(last_row) = rows.last_mut()
        && let Some(violation) = &execution.violation
    {
        if execution.last_step_fails {
            last_row.kind = RowKind::Violation;
            if !last_row.description.is_empty() {
                last_row.description += "; ";
            }
            last_row.description += &format!("violation: {}", violation.kind);
        } else if violation.kind == ViolationKind::Invariant {
            last_row.kind = last_row.kind.max(RowKind::Visible);
        }
    }
    for blocked in &execution.blocked {
        rows.push(Row {
            pid: blocked.pid,
            kind: RowKind::Blocked,
            span: Some(blocked.span),
            description: blocked.reason.clone(),
            received: None,
            step_count: 0,
        });
    }
    rows
}

/// The rows of `execution` with annotations, condensed to about `max_rows` unless that is `usize::MAX`.
/// Hidden rows are removed first. Then, as necessary, local steps are merged, then removed, and the middle is elided.
pub fn build_condensed_rows(harness: &Harness, execution: &Execution, max_rows: usize) -> Vec<Row> {
    let mut rows = build_rows(harness, execution);
    insert_annotations(&mut rows, execution);
    if max_rows < usize::MAX {
        rows.retain(|row| row.kind != RowKind::Hidden);
    }
    if rows.len() > max_rows {
        rows = merge_local_rows(rows);
    }
    if rows.len() > max_rows {
        rows = merge_local_rows(remove_early_local_rows(rows));
    }
    if rows.len() > max_rows {
        elide_blocked_rows(&mut rows);
        elide_middle_rows(&mut rows, max_rows);
    }
    rows
}

fn insert_annotations(rows: &mut Vec<Row>, execution: &Execution) {
    match execution.kind {
        WitnessKind::Lasso(cycle_start) if execution.violation.is_some() && !execution.last_step_fails => {
            // A cycle may consist only of branches, which must not all be hidden.
            for row in &mut rows[cycle_start..] {
                row.kind = row.kind.max(RowKind::Local);
            }
            rows.insert(cycle_start, Row::annotation("the cycle starts here".into()));
        }
        WitnessKind::Divergence(pid) => rows.push(Row::annotation(format!("p{pid} continues forever"))),
        WitnessKind::Lasso(_) | WitnessKind::Violation | WitnessKind::Goal(_) | WitnessKind::Prefix => {}
    }
    if execution.truncated_step_count > 0 {
        rows.insert(0, Row::annotation(pluralize(execution.truncated_step_count, "earlier step")));
    }
}

/// Replaces each run of local rows of one process with its last row.
fn merge_local_rows(rows: Vec<Row>) -> Vec<Row> {
    let mut merged: Vec<Row> = Vec::new();
    for row in rows {
        match merged.last_mut() {
            Some(last) if last.kind == RowKind::Local && row.kind == RowKind::Local && last.pid == row.pid => {
                *last = Row { step_count: last.step_count + row.step_count, ..row };
            }
            _ => merged.push(row),
        }
    }
    merged
}

fn remove_early_local_rows(mut rows: Vec<Row>) -> Vec<Row> {
    let recent_rows = rows.split_off(rows.len().saturating_sub(RECENT_ROW_COUNT));
    rows.retain(|row| row.kind != RowKind::Local);
    rows.extend(recent_rows);
    rows
}

fn elide_blocked_rows(rows: &mut Vec<Row>) {
    let blocked_count = rows.iter().filter(|row| row.kind == RowKind::Blocked).count();
    let elided_count = blocked_count.saturating_sub(MAX_BLOCKED_ROWS);
    // The annotation takes a row itself, so eliding a single row gains nothing.
    if elided_count > 1 {
        rows.truncate(rows.len() - elided_count);
        rows.push(Row::annotation(format!("{} blocked", pluralize(elided_count, "more process"))));
    }
}

/// Keeps `max_rows` rows, a third from the start and the rest from the end, and the annotations in between.
fn elide_middle_rows(rows: &mut Vec<Row>, max_rows: usize) {
    if rows.len() <= max_rows + 1 {
        return;
    }
    let head_count = max_rows / 3;
    let tail_count = max_rows - head_count;
    let middle = head_count..rows.len() - tail_count;
    let (annotations, elided): (Vec<&Row>, Vec<&Row>) =
        rows[middle.clone()].iter().partition(|row| row.kind == RowKind::Annotation);
    let step_count = elided.iter().map(|row| row.step_count).sum();
    let process_count = elided.iter().map(|row| row.pid).unique().count();
    let summary = format!(
        "{} of {}; --verbose shows them",
        pluralize(step_count, "more step"),
        pluralize(process_count, "process")
    );
    let replacement = annotations.into_iter().cloned().chain([Row::annotation(summary)]).collect_vec();
    rows.splice(middle, replacement);
}
