//! Runs the monitor of a spec on concrete events, and reports its violations.

use itertools::Itertools;

use crate::base::index::ProcessId;
use crate::base::source::Span;
use crate::base::verdict::{Kind as ViolationKind, Violation};
use crate::ir::{Program, Spec, TraceExpr};
use crate::semantics::monitor::{Event, Monitor};
use crate::semantics::{AbortKind, ConstantEnvironment, EvaluationContext, Evaluator, ProcessView, StepAborts};
use crate::smt::term::Cond;

/// The most expected patterns that a violation points to.
const MAX_RELATED_PATTERNS: usize = 6;

pub fn format_event(program: &Program, event: Event) -> String {
    let name = &program.events[event.id];
    if event.arguments.is_empty() { name.clone() } else { format!("{name}({})", event.arguments.iter().join(", ")) }
}

/// Replaces `residual` by its derivative for the `event` that process `pid` emits at `span`.
/// If `spec` rejects the event, or has a run-time error, adds an unconditional abort instead.
pub fn step_monitor(
    context: EvaluationContext,
    spec: &Spec,
    residual: &mut TraceExpr,
    event: Event,
    pid: ProcessId,
    span: Span,
    aborts: &mut StepAborts,
) {
    let mut environment = ConstantEnvironment;
    let mut evaluator = Evaluator::new(context, ProcessView::new(pid, &[], &[]), &mut environment, aborts, span);
    let mut monitor = Monitor { spec, evaluator: &mut evaluator };
    // A concrete event has at most one derivative.
    let derivative = monitor.consume(residual, event).pop();
    if monitor.evaluator.aborts.has_unconditional_abort {
        return;
    }
    if let Some((_, next_residual)) = derivative {
        *residual = next_residual;
        return;
    }
    let message = format!("the spec `{}` rejects the event `{}`", spec.name, format_event(context.program, event));
    let violation = Violation::new(ViolationKind::Spec, span, Some(pid), message);
    let violation = add_expected_events(violation, &mut monitor, residual, Some(event));
    aborts.push(Cond::TRUE, AbortKind::Violation(Box::new(violation)));
}

/// Checks that `spec` accepts the end of the execution in the state `residual`.
pub fn check_accepting(context: EvaluationContext, spec: &Spec, residual: &TraceExpr) -> Result<(), Violation> {
    let mut environment = ConstantEnvironment;
    let mut aborts = StepAborts::default();
    let mut evaluator = Evaluator::new(context, ProcessView::empty(), &mut environment, &mut aborts, spec.span);
    let mut monitor = Monitor { spec, evaluator: &mut evaluator };
    let is_accepting = monitor.is_accepting(residual);
    if let Some(violation) = monitor.evaluator.aborts.take_first_violation() {
        return Err(violation);
    }
    if is_accepting.is_true() {
        return Ok(());
    }
    let message = format!("all processes have finished, but the spec `{}` ends in a non-accepting state", spec.name);
    let violation = Violation::new(ViolationKind::Spec, spec.span, None, message);
    Err(add_expected_events(violation, &mut monitor, residual, None))
}

/// Adds to `violation` the patterns that `residual` would accept.
fn add_expected_events(
    mut violation: Violation,
    monitor: &mut Monitor,
    residual: &TraceExpr,
    rejected_event: Option<Event>,
) -> Violation {
    let mut expected = Vec::new();
    monitor.collect_expected(residual, rejected_event, &mut expected);
    // Run-time errors in evaluating those patterns are not part of the execution.
    monitor.evaluator.aborts.take();
    let patterns = expected.iter().map(|(_, pattern)| format!("`{pattern}`")).unique().join(" or ");
    violation.message += "; it would accept ";
    violation.message += if patterns.is_empty() { "no more events" } else { &patterns };
    for (span, pattern) in expected.into_iter().unique_by(|&(span, _)| span).take(MAX_RELATED_PATTERNS) {
        violation = violation.with_related(span, format!("expects `{pattern}`"));
    }
    violation
}
