//! Finds the assertions, clauses and behaviors that no execution of a verified program reaches.

use itertools::Itertools;

use crate::base::source::Span;
use crate::driver::{JobStatus, Report};
use crate::ir::{ClauseKind, Function, Op, Program};

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct CoveragePoint {
    pub span: Span,
    /// "assertion", "behavior" or "clause", as reports print it.
    pub kind: &'static str,
}

/// The coverage points that no verified job reaches, in source order.
pub fn find_unreached_points(report: &Report) -> Vec<CoveragePoint> {
    let verified_results =
        report.results.iter().filter(|result| matches!(result.status, JobStatus::Verified)).collect_vec();
    let is_reached = |span: Span| verified_results.iter().any(|result| result.reached.contains(&span));
    let harnesses = verified_results.iter().map(|result| &result.harness);

    let mut points = Vec::new();
    for harness in harnesses.unique_by(|harness| harness.program.entry.function) {
        let program = &harness.program;
        let mut functions = harness.reachable_functions().collect_vec();
        if report.options.function.is_none() {
            // Functions that are never called count too, unless they are in an included file.
            functions.extend(program.functions.iter().filter(|function| function.span.file == 0));
        }
        for function in functions {
            points.extend(list_coverage_points(program, function, is_reached));
        }
    }
    points.into_iter().filter(|point| !is_reached(point.span)).sorted().dedup().collect()
}

fn list_coverage_points(
    program: &Program,
    function: &Function,
    is_reached: impl Fn(Span) -> bool,
) -> Vec<CoveragePoint> {
    let mut points = Vec::new();
    for instruction in &program.code[function.code.clone()] {
        if let Some(kind) = get_coverage_kind(&instruction.op) {
            points.push(CoveragePoint { span: instruction.span, kind });
        }
    }
    let Some(contract) = &function.contract else { return points };
    for behavior in &contract.behaviors {
        if let Some((_, span)) = behavior.name {
            points.push(CoveragePoint { span, kind: "behavior" });
        }
    }
    for clause in &contract.clauses {
        // An unreached behavior is reported once, without its clauses.
        let behavior_name = &contract.behaviors[clause.behavior].name;
        let is_behavior_reached = behavior_name.as_ref().is_none_or(|&(_, span)| is_reached(span));
        if is_behavior_reached && matches!(clause.kind, ClauseKind::Requires(_) | ClauseKind::Ensures(_)) {
            points.push(CoveragePoint { span: clause.span, kind: "clause" });
        }
    }
    points
}

fn get_coverage_kind(op: &Op) -> Option<&'static str> {
    match op {
        Op::Assert(_) => Some("assertion"),
        Op::Skip
        | Op::Declare { .. }
        | Op::Assign { .. }
        | Op::Branch { .. }
        | Op::Jump(_)
        | Op::EnterLoop { .. }
        | Op::BeginIteration { .. }
        | Op::Call { .. }
        | Op::Return(_)
        | Op::ContractStub
        | Op::Send { .. }
        | Op::WaitSend { .. }
        | Op::Receive { .. }
        | Op::Assume(_)
        | Op::Await(_)
        | Op::Print(_)
        | Op::Emit { .. }
        | Op::Exit => None,
    }
}
