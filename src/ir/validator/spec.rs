//! Validates the IDs and arities in trace specifications.

use super::error::{CheckResult, IdKind, IrLocation, ValidationError, check_arity, check_id};
use super::operands::Scope;
use crate::base::limits::MAX_SPEC_VARIABLES;
use crate::ir::{Pattern, PatternArgument, PatternKind, Program, Spec, TraceExpr, TraceOp};

pub fn validate_specs(program: &Program) -> Result<(), ValidationError> {
    for (index, spec) in program.specs.iter().enumerate() {
        check_spec(program, spec).map_err(|kind| kind.at(IrLocation::Spec(index)))?;
    }
    Ok(())
}

fn check_spec(program: &Program, spec: &Spec) -> CheckResult {
    let scope = Scope::top_level(program);
    check_id(IdKind::Equation, spec.main, spec.equations.len())?;
    scope.check_expressions(spec.operands.iter().flatten())?;
    for &event in &spec.alphabet {
        check_id(IdKind::Event, event, program.events.len())?;
    }
    for pattern in &spec.patterns {
        check_pattern(program, spec, pattern)?;
    }
    for derived in &spec.derived {
        scope.check_expressions(&derived.condition)?;
        for &alternative in &derived.alternatives {
            check_id(IdKind::Pattern, alternative, spec.patterns.len())?;
        }
    }
    let mut worklist: Vec<&TraceExpr> = spec.equations.iter().map(|equation| &equation.body).collect();
    while let Some(expr) = worklist.pop() {
        check_trace_op(spec, expr.op)?;
        check_arity(count_operands(expr.op), expr.operands.len())?;
        worklist.extend(&expr.operands);
    }
    Ok(())
}

fn check_pattern(program: &Program, spec: &Spec, pattern: &Pattern) -> CheckResult {
    match pattern.kind {
        PatternKind::Any | PatternKind::None => {}
        PatternKind::Event(event) => check_id(IdKind::Event, event, program.events.len())?,
        PatternKind::Derived(index) => check_id(IdKind::DerivedEventType, index, spec.derived.len())?,
    }
    for argument in &pattern.arguments {
        match argument {
            PatternArgument::Ignored => {}
            PatternArgument::Variable(variable) => check_id(IdKind::SpecVariable, *variable, MAX_SPEC_VARIABLES)?,
            PatternArgument::Value(expr) => Scope::top_level(program).check_expression(expr)?,
        }
    }
    Ok(())
}

fn check_trace_op(spec: &Spec, op: TraceOp) -> CheckResult {
    match op {
        TraceOp::Pattern(pattern) | TraceOp::Filter(pattern) => check_id(IdKind::Pattern, pattern, spec.patterns.len()),
        TraceOp::Call { equation, operands } => {
            check_id(IdKind::Equation, equation, spec.equations.len())?;
            check_id(IdKind::SpecOperands, operands, spec.operands.len())
        }
        TraceOp::If(operands) => {
            check_id(IdKind::SpecOperands, operands, spec.operands.len())?;
            check_arity(1, spec.operands[operands].len())
        }
        TraceOp::Let { variable, .. } => check_id(IdKind::SpecVariable, variable, MAX_SPEC_VARIABLES),
        TraceOp::Empty
        | TraceOp::All
        | TraceOp::Optional
        | TraceOp::Star
        | TraceOp::Plus
        | TraceOp::PrefixClosure
        | TraceOp::Concatenation
        | TraceOp::Intersection
        | TraceOp::Union
        | TraceOp::Shuffle => Ok(()),
    }
}

fn count_operands(op: TraceOp) -> usize {
    match op {
        TraceOp::Empty | TraceOp::All | TraceOp::Pattern(_) | TraceOp::Call { .. } => 0,
        TraceOp::Let { .. } | TraceOp::Optional | TraceOp::Star | TraceOp::Plus | TraceOp::PrefixClosure => 1,
        TraceOp::Concatenation
        | TraceOp::Intersection
        | TraceOp::Union
        | TraceOp::Shuffle
        | TraceOp::Filter(_)
        | TraceOp::If(_) => 2,
    }
}
