//! Unit tests of `FunctionBuilder`.

use super::*;
use crate::ir::Function;

/// Appends a function to `program`, with the code that `emit_body` emits.
fn build_function(program: &mut Program, emit_body: impl FnOnce(&mut FunctionBuilder)) {
    let function_id = program.functions.len();
    program.functions.push(Function::default());
    let mut builder = FunctionBuilder::new(program);
    emit_body(&mut builder);
    builder.finish(program, function_id);
}

fn make_pid() -> Expr {
    Expr::new(ExprKind::Pid, Span::default())
}

fn find_step_starts(program: &Program) -> Vec<Pc> {
    (0..program.code.len()).filter(|&pc| program.code[pc].is_step_start).collect()
}

#[test]
fn loop_jumps_are_patched_to_absolute_targets() {
    let mut program = Program::default();
    build_function(&mut program, |builder| {
        builder.emit(Op::Return(None));
    });
    build_function(&mut program, |builder| {
        builder.begin_loop(LoopKind::Ordinary, Span::default());
        builder.emit_loop_test(make_pid());
        builder.begin_iteration();
        builder.emit_continue();
        builder.emit_break();
        builder.patch_continue_jumps();
        builder.emit(Op::Skip);
        builder.end_loop();
        builder.emit(Op::Return(None));
    });

    assert_eq!(program.functions[1].code, 1..9);
    assert!(matches!(program.code[2].op, Op::Branch { else_pc: 8, .. }));
    assert!(matches!(program.code[4].op, Op::Jump(6)));
    assert!(matches!(program.code[5].op, Op::Jump(8)));
    assert!(matches!(program.code[7].op, Op::Jump(2)));
    assert_eq!(program.loops[0].code, 2..8);
    assert_eq!(program.loops[0].iteration_start, 3);
}

#[test]
fn step_boundary_and_label_skip_control_flow() {
    let mut program = Program::default();
    build_function(&mut program, |builder| {
        builder.add_label(7);
        builder.begin_step(Span::default());
        let jump = builder.emit_jump();
        builder.patch_jump(jump);
        builder.emit(Op::Skip);
        builder.emit(Op::Return(None));
    });

    assert_eq!(find_step_starts(&program), [1]);
    let labels: Vec<Vec<LabelId>> = program.code.iter().map(|instruction| instruction.labels.clone()).collect();
    assert_eq!(labels, [vec![], vec![7], vec![]]);
}

#[test]
fn atomic_block_is_one_step() {
    let mut program = Program::default();
    build_function(&mut program, |builder| {
        builder.begin_step(Span::default());
        builder.enter_atomic();
        builder.emit(Op::Skip);
        builder.begin_step(Span::default());
        builder.emit(Op::Skip);
        builder.exit_atomic();
        builder.begin_step(Span::default());
        builder.emit(Op::Return(None));
    });

    assert_eq!(find_step_starts(&program), [0, 2]);
    let atomic_flags: Vec<bool> = program.code.iter().map(|instruction| instruction.is_atomic).collect();
    assert_eq!(atomic_flags, [true, true, false]);
}

#[test]
fn noop_is_a_step_only_at_the_start_of_a_forever_loop() {
    let mut program = Program::default();
    build_function(&mut program, |builder| {
        builder.emit_noop(Span::default());
        builder.begin_loop(LoopKind::Forever, Span::default());
        builder.begin_iteration();
        builder.emit_noop(Span::default());
        builder.emit_noop(Span::default());
        builder.patch_continue_jumps();
        builder.end_loop();
    });

    assert_eq!(program.code.len(), 4);
    assert_eq!(find_step_starts(&program), [2]);
}

#[test]
fn spill_stores_variables_but_not_constants() {
    let mut program = Program::default();
    build_function(&mut program, |builder| {
        let variable = builder.allocate_variable("x", Span::default(), Type::INT);
        builder.spill_to_temporary(&mut make_pid(), Type::INT);
        let mut operand = Expr::local(variable, Span::default());
        builder.spill_to_temporary(&mut operand, Type::INT);
        assert!(matches!(operand.kind, ExprKind::Var(Var::Local(local)) if local == LocalId::new(1)));
    });

    let temporary_flags: Vec<bool> = program.functions[0].locals.iter().map(|local| local.is_temporary).collect();
    assert_eq!(temporary_flags, [false, true]);
    assert_eq!(program.code.len(), 1);
    assert!(matches!(&program.code[0].op, Op::Assign { place, .. } if place.var == Var::Local(LocalId::new(1))));
}
