//! Each test corrupts valid IR and checks the error that the validator returns.

use super::{build_main_harness, build_stubbed_harness};
use crate::base::source::Span;
use crate::ir::ValidationErrorKind::*;
use crate::ir::{
    Expr, ExprKind, IdKind, Instruction, LocalId, Op, Place, Program, TraceExpr, TraceOp, Type, ValidationErrorKind,
    Var, validate_program,
};

const INVALID_ID: usize = 999;

#[track_caller]
fn validate_mutant_of(mut program: Program, mutate: impl FnOnce(&mut Program)) -> ValidationErrorKind {
    assert_eq!(validate_program(&program), Ok(()));
    mutate(&mut program);
    validate_program(&program).expect_err("the mutant is invalid").kind
}

#[track_caller]
fn validate_mutant(mutate: impl FnOnce(&mut Program)) -> ValidationErrorKind {
    validate_mutant_of(build_main_harness().program, mutate)
}

fn find_instruction(program: &mut Program, predicate: impl Fn(&Op) -> bool) -> &mut Instruction {
    program.code.iter_mut().find(|instruction| predicate(&instruction.op)).unwrap()
}

/// Replaces the `assert` in `main`, which starts a step and is outside the loop, by `op`.
#[track_caller]
fn validate_with_op(op: Op) -> ValidationErrorKind {
    validate_mutant(|program| find_instruction(program, |op| matches!(op, Op::Assert(_))).op = op)
}

fn build_expression(kind: ExprKind) -> Expr {
    Expr::new(kind, Span::default())
}

fn build_zero() -> Expr {
    Expr::integer(0, Span::default())
}

fn build_assignment(var: Var) -> Op {
    let span = Span::default();
    let place = Place { var, indices: Vec::new(), ty: Type::INT, fixed_length_mask: 0, name_span: span, span };
    Op::Assign { place, operator: None, value: build_zero() }
}

#[track_caller]
fn assert_out_of_range(error: ValidationErrorKind, expected_kind: IdKind) {
    assert!(matches!(error, IdOutOfRange { kind, .. } if kind == expected_kind), "{error}");
}

#[test]
fn invalid_jumps_are_rejected() {
    assert_eq!(validate_with_op(Op::Jump(INVALID_ID)), JumpOutsideFunction { target: INVALID_ID });
    let branch_into_callee = Op::Branch { condition: build_zero(), else_pc: 0 };
    assert_eq!(validate_with_op(branch_into_callee), JumpOutsideFunction { target: 0 });
    let target = build_main_harness().program.entry_function().code.start;
    assert_eq!(validate_with_op(Op::Jump(target)), BackwardJumpOutsideLoop { target });
}

#[test]
fn invalid_code_ranges_are_rejected() {
    assert_eq!(validate_mutant(|program| program.functions[0].code = 0..0), InvalidCodeRange);
    assert_eq!(validate_mutant(|program| program.functions[0].code.end = INVALID_ID), InvalidCodeRange);
    assert_eq!(validate_mutant(|program| program.functions[0].code.end += 1), OverlappingFunctions { other: 0 });
    assert_eq!(validate_mutant(|program| program.functions[1].code.end -= 1), FallsOffFunction);
}

#[test]
fn invalid_loops_are_rejected() {
    assert_eq!(validate_mutant(|program| program.loops[0].code.end = INVALID_ID), InvalidCodeRange);
    assert_eq!(validate_mutant(|program| program.loops[0].code.start = 0), LoopOutsideFunction);
    assert_eq!(validate_mutant(|program| program.loops[0].code.end -= 1), MissingBackEdge);
    assert_eq!(validate_mutant(|program| program.loops[0].iteration_start += 1), MissingBeginIteration);
    assert_eq!(validate_mutant(|program| program.loops[0].is_forever = true), MissingBeginIteration);
    assert_eq!(validate_mutant(|program| program.loops.push(program.loops[0].clone())), LoopsOutOfOrder);
    let branch_into_body = |program: &mut Program| {
        let head = program.loops[0].code.start;
        program.code[head].op = Op::Branch { condition: build_zero(), else_pc: program.loops[0].iteration_start + 1 };
    };
    assert_eq!(validate_mutant(branch_into_body), BypassedBeginIteration);
}

#[test]
fn invalid_step_boundaries_are_rejected() {
    assert_eq!(
        validate_mutant(|program| find_instruction(program, Op::may_block).is_step_start = false),
        BlocksInsideStep
    );
    assert_eq!(
        validate_mutant(|program| find_instruction(program, Op::is_control_flow).is_step_start = true),
        ControlFlowStartsStep
    );
}

#[test]
fn invalid_entry_points_are_rejected() {
    assert_out_of_range(validate_mutant(|program| program.entry.function = INVALID_ID), IdKind::Function);
    assert_eq!(validate_mutant(|program| program.entry.function = 0), InvalidEntryCall);
    assert_eq!(validate_mutant(|program| program.entry.start = INVALID_ID), InvalidEntryCall);
    assert_eq!(validate_with_op(Op::Exit), MisplacedExit);
}

#[test]
fn invalid_variables_are_rejected() {
    let cases = [
        (Var::Local(LocalId::new(INVALID_ID)), IdKind::Local),
        (Var::Global(INVALID_ID), IdKind::Global),
        (Var::Shared(INVALID_ID), IdKind::Shared),
        (Var::ReadOnly(INVALID_ID), IdKind::ReadOnly),
        (Var::Parameter(0), IdKind::Parameter),
    ];
    for (var, expected_kind) in cases {
        let nested_read = build_expression(ExprKind::Var(var)).negated();
        assert_out_of_range(validate_with_op(Op::Assert(nested_read)), expected_kind);
        assert_out_of_range(validate_with_op(build_assignment(var)), expected_kind);
    }
    let local_read = Expr::local(LocalId::new(0), Span::default());
    assert_out_of_range(validate_mutant(|program| program.invariants[0].condition = local_read), IdKind::Local);
}

#[test]
fn request_must_fit_in_the_frame() {
    let local_count = build_main_harness().program.entry_function().locals.len();
    assert_out_of_range(validate_with_op(Op::WaitSend { request: LocalId::new(local_count - 2) }), IdKind::Local);
}

#[test]
fn invalid_assignments_are_rejected() {
    assert_eq!(validate_with_op(build_assignment(Var::ReadOnly(0))), ImmutablePlace);
    assert_eq!(validate_with_op(build_assignment(Var::Global(0))), RankMismatch { expected: 1, actual: 0 });
}

#[test]
fn invalid_expressions_are_rejected() {
    let validate_expression = |kind| validate_with_op(Op::Assert(build_expression(kind)));
    assert_out_of_range(validate_expression(ExprKind::At(INVALID_ID)), IdKind::Label);
    assert_out_of_range(validate_expression(ExprKind::Apply(INVALID_ID, Vec::new())), IdKind::Definition);
    assert_eq!(validate_expression(ExprKind::Result), ContractOnlyExpression);
    assert_eq!(validate_expression(ExprKind::Array(Vec::new())), EmptyArrayLiteral);
    assert_eq!(
        validate_expression(ExprKind::Chain(Vec::new(), vec![build_zero()])),
        ArityMismatch { expected: 2, actual: 1 }
    );
}

#[test]
fn invalid_calls_and_returns_are_rejected() {
    let build_call = |function, result| Op::Call { function, arguments: Vec::new(), result };
    assert_out_of_range(validate_with_op(build_call(INVALID_ID, None)), IdKind::Function);
    assert_eq!(validate_with_op(build_call(0, None)), ArityMismatch { expected: 1, actual: 0 });
    assert_eq!(validate_with_op(build_call(1, Some(LocalId::new(0)))), ResultOfVoidFunction);
    assert_eq!(validate_with_op(Op::Return(Some(build_zero()))), ResultOfVoidFunction);
}

#[test]
fn invalid_labels_and_events_are_rejected() {
    assert_out_of_range(validate_mutant(|program| program.code[0].labels.push(INVALID_ID)), IdKind::Label);
    assert_out_of_range(validate_with_op(Op::Emit { event: INVALID_ID, arguments: Vec::new() }), IdKind::Event);
}

#[test]
fn invalid_contracts_are_rejected() {
    let remove_behaviors = |program: &mut Program| program.functions[0].contract.as_mut().unwrap().behaviors.clear();
    assert_out_of_range(validate_mutant(remove_behaviors), IdKind::Behavior);
    assert_out_of_range(validate_mutant(|program| program.functions[0].locals.truncate(2)), IdKind::Local);
}

#[test]
fn invalid_stubs_are_rejected() {
    assert_eq!(validate_with_op(Op::ContractStub), InvalidStub);
    let program = build_stubbed_harness().program;
    assert_eq!(validate_mutant_of(program.clone(), |program| program.functions[0].contract = None), InvalidStub);
    assert_eq!(validate_mutant_of(program, |program| program.functions[0].global_uses.clear()), InvalidStub);
}

#[test]
fn invalid_specs_are_rejected() {
    let validate_leaf =
        |op| validate_mutant(|program| program.specs[0].equations[0].body = TraceExpr::from_operands(op, Vec::new()));
    assert_out_of_range(validate_mutant(|program| program.specs[0].main = INVALID_ID), IdKind::Equation);
    assert_out_of_range(validate_mutant(|program| program.specs[0].derived.clear()), IdKind::DerivedEventType);
    assert_out_of_range(validate_leaf(TraceOp::Pattern(INVALID_ID)), IdKind::Pattern);
    assert_out_of_range(validate_leaf(TraceOp::If(INVALID_ID)), IdKind::SpecOperands);
    assert_eq!(validate_leaf(TraceOp::Union), ArityMismatch { expected: 2, actual: 0 });
}

#[test]
#[cfg(debug_assertions)]
#[should_panic(expected = "invalid IR: pc 0: the jump target 999 is outside the function")]
fn building_a_harness_validates_the_program() {
    let mut program = build_main_harness().program;
    program.code[0].op = Op::Jump(INVALID_ID);
    crate::ir::Harness::new(program);
}
