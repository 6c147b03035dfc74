//! Validates code ranges, jumps, loops, step boundaries and the entry point.

use rustc_hash::FxHashSet;

use super::error::{CheckResult, IdKind, IrLocation, ValidationError, ValidationErrorKind, check_condition, check_id};
use crate::ir::{Function, FunctionId, Loop, Op, Pc, Program};

pub fn validate_control_flow(program: &Program) -> Result<(), ValidationError> {
    let owners = compute_owners(program)?;
    check_entry_point(program, &owners).map_err(|kind| kind.at(IrLocation::EntryPoint))?;

    let mut back_edges = FxHashSet::default();
    let mut previous_end = 0;
    for (index, current_loop) in program.loops.iter().enumerate() {
        let location = IrLocation::Loop(index);
        check_loop(program, &owners, current_loop).map_err(|kind| kind.at(location))?;
        if current_loop.code.end <= previous_end {
            return Err(ValidationErrorKind::LoopsOutOfOrder.at(location));
        }
        previous_end = current_loop.code.end;
        back_edges.insert(current_loop.code.end - 1);
    }

    for (id, function) in program.functions.iter().enumerate() {
        check_stub(program, function).map_err(|kind| kind.at(IrLocation::Function(id)))?;
        for pc in function.code.clone() {
            check_instruction(program, function, pc, &back_edges)
                .map_err(|kind| kind.at(IrLocation::Instruction(pc)))?;
        }
    }
    Ok(())
}

/// The function that contains each pc. The entry call and the original bodies of stubbed functions have none.
fn compute_owners(program: &Program) -> Result<Vec<Option<FunctionId>>, ValidationError> {
    let mut owners = vec![None; program.code.len()];
    for (id, function) in program.functions.iter().enumerate() {
        let location = IrLocation::Function(id);
        if function.code.is_empty() || function.code.end > program.code.len() {
            return Err(ValidationErrorKind::InvalidCodeRange.at(location));
        }
        for owner in &mut owners[function.code.clone()] {
            if let Some(other) = owner.replace(id) {
                return Err(ValidationErrorKind::OverlappingFunctions { other }.at(location));
            }
        }
    }
    Ok(owners)
}

fn check_entry_point(program: &Program, owners: &[Option<FunctionId>]) -> CheckResult {
    let entry = program.entry;
    check_id(IdKind::Function, entry.function, program.functions.len())?;
    let Some([call, exit, ..]) = program.code.get(entry.start..) else {
        return Err(ValidationErrorKind::InvalidEntryCall);
    };
    let is_call = matches!(call.op, Op::Call { function, result: None, .. } if function == entry.function);
    let is_exit = matches!(exit.op, Op::Exit);
    let are_steps = call.is_step_start && exit.is_step_start;
    let are_outside_functions = owners[entry.start].is_none() && owners[entry.start + 1].is_none();
    check_condition(is_call && is_exit && are_steps && are_outside_functions, ValidationErrorKind::InvalidEntryCall)?;
    check_condition(
        !entry.justifies_stub || has_stub_data(program, program.entry_function()),
        ValidationErrorKind::InvalidStub,
    )
}

fn check_loop(program: &Program, owners: &[Option<FunctionId>], current_loop: &Loop) -> CheckResult {
    let code = &current_loop.code;
    check_condition(!code.is_empty() && code.end <= program.code.len(), ValidationErrorKind::InvalidCodeRange)?;
    check_condition(owners[code.start] == owners[code.end - 1], ValidationErrorKind::LoopOutsideFunction)?;

    let has_back_edge = matches!(program.code[code.end - 1].op, Op::Jump(target) if target == code.start);
    check_condition(has_back_edge, ValidationErrorKind::MissingBackEdge)?;

    let iteration_start = current_loop.iteration_start;
    let begins_iteration = code.contains(&iteration_start)
        && matches!(
            program.code[iteration_start].op,
            Op::BeginIteration { is_forever, .. } if is_forever == current_loop.is_forever
        );
    check_condition(begins_iteration, ValidationErrorKind::MissingBeginIteration)?;

    let body = iteration_start + 1..code.end;
    let mut condition_successors = (code.start..iteration_start).flat_map(|pc| program.code[pc].op.successors(pc));
    check_condition(
        !condition_successors.any(|successor| body.contains(&successor)),
        ValidationErrorKind::BypassedBeginIteration,
    )
}

/// Whether `function` has what executing or justifying its stub needs.
fn has_stub_data(program: &Program, function: &Function) -> bool {
    function.contract.is_some() && function.global_uses.len() == program.globals.len()
}

fn check_stub(program: &Program, function: &Function) -> CheckResult {
    let code = &program.code[function.code.clone()];
    let has_stub_instruction = code.iter().any(|instruction| matches!(instruction.op, Op::ContractStub));
    let is_valid = if function.is_stubbed {
        has_stub_instruction && code.len() == 1 && has_stub_data(program, function)
    } else {
        !has_stub_instruction
    };
    check_condition(is_valid, ValidationErrorKind::InvalidStub)
}

fn check_instruction(program: &Program, function: &Function, pc: Pc, back_edges: &FxHashSet<Pc>) -> CheckResult {
    let instruction = &program.code[pc];
    for target in instruction.op.successors(pc) {
        if !function.code.contains(&target) {
            return Err(if target == pc + 1 {
                ValidationErrorKind::FallsOffFunction
            } else {
                ValidationErrorKind::JumpOutsideFunction { target }
            });
        }
        if target <= pc && !back_edges.contains(&pc) {
            return Err(ValidationErrorKind::BackwardJumpOutsideLoop { target });
        }
    }
    if instruction.op.may_block() && !instruction.is_step_start {
        return Err(ValidationErrorKind::BlocksInsideStep);
    }
    if instruction.op.is_control_flow() && (instruction.is_step_start || !instruction.labels.is_empty()) {
        return Err(ValidationErrorKind::ControlFlowStartsStep);
    }
    check_condition(!matches!(instruction.op, Op::Exit), ValidationErrorKind::MisplacedExit)
}
