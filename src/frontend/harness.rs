//! Selects the entry points, which are `main` or functions that are checked in isolation, and builds their harnesses.

use indexmap::IndexSet;

use super::suggestion::suggest_spelling;
use crate::base::source::{Diagnostic, Span};
use crate::ir::{EffectAnalysis, Effects, EntryPoint, Expr, FunctionId, Harness, Instruction, LocalId, Op, Program};

/// One harness without stubs for each entry point. `function_name` is the value of `--function`.
pub fn build_harnesses(program: &Program, function_name: Option<&str>) -> Result<Vec<Harness>, Diagnostic> {
    let analysis = EffectAnalysis::new(program);
    let entry_points = select_entry_points(program, function_name)?;
    entry_points.into_iter().map(|entry| build_harness(program, &analysis, entry, &IndexSet::new())).collect()
}

/// Warns of each invariant, goal and spec if none of the `harnesses` starts in `main`.
pub fn warn_of_skipped_properties(program: &Program, harnesses: &[Harness]) -> Vec<Diagnostic> {
    if harnesses.iter().any(|harness| !harness.program.entry.is_function_harness) {
        return Vec::new();
    }
    let build_warning = |construct: &str, name: &str, span: Span| {
        let message = format!("the {construct} `{name}` is not checked, because functions are checked on their own");
        Diagnostic::at(span, message).with_help("check a program that has `main`, without `--function`")
    };
    let invariants =
        program.invariants.iter().map(|invariant| build_warning("invariant", &invariant.name, invariant.span));
    let goals = program.goals.iter().map(|goal| build_warning("goal", &goal.name, goal.span));
    let specs = program.specs.iter().map(|spec| build_warning("spec", &spec.name, spec.span));
    invariants.chain(goals).chain(specs).collect()
}

/// The function named `function_name`; otherwise `main`; otherwise each function of the root file with a contract.
pub(super) fn select_entry_points(
    program: &Program,
    function_name: Option<&str>,
) -> Result<Vec<EntryPoint>, Diagnostic> {
    let find_function = |name: &str| program.functions.iter().position(|function| function.name == name);
    let function_entry = |function| EntryPoint { function, is_function_harness: true, ..EntryPoint::default() };

    if let Some(name) = function_name {
        let Some(function) = find_function(name) else {
            let help = suggest_spelling(name, program.functions.iter().map(|function| function.name.as_str()));
            let error = Diagnostic::without_span(format!("`--function {name}` names no function"));
            return Err(Diagnostic { help, ..error });
        };
        return Ok(vec![function_entry(function)]);
    }

    if let Some(main) = find_function("main") {
        if program.functions[main].parameter_count > 0 {
            let error = Diagnostic::at(program.functions[main].span, "`main` takes no parameters");
            return Err(error.with_help("declare an `input` instead"));
        }
        return Ok(vec![EntryPoint { function: main, ..EntryPoint::default() }]);
    }

    let mut entry_points = Vec::new();
    for (id, function) in program.functions.iter().enumerate() {
        let is_in_root_file = function.span.file == 0;
        if is_in_root_file && function.contract.is_some() {
            entry_points.push(function_entry(id));
        }
    }
    if entry_points.is_empty() {
        let error = Diagnostic::without_span(format!("{} has nothing to check", program.sources.files[0].name));
        return Err(error.with_help("write `int main() { ... }`, or give a function a contract"));
    }
    Ok(entry_points)
}

/// Copies `program`, stubs the `stubbed_functions` other than the entry function, and appends the entry call.
pub(super) fn build_harness(
    program: &Program,
    analysis: &EffectAnalysis,
    entry: EntryPoint,
    stubbed_functions: &IndexSet<FunctionId>,
) -> Result<Harness, Diagnostic> {
    let mut program = program.clone();
    if entry.is_function_harness {
        if analysis.function_effects[entry.function].contains(Effects::SHARED) {
            let function = &program.functions[entry.function];
            let message = format!("`{}` accesses shared variables, so it cannot be checked on its own", function.name);
            return Err(Diagnostic::at(function.span, message));
        }
        // These describe executions of the whole program.
        program.invariants.clear();
        program.goals.clear();
        program.specs.clear();
    }
    for &function in stubbed_functions {
        if function != entry.function {
            stub_function(&mut program, function);
        }
    }
    append_entry_call(&mut program, entry);
    Ok(Harness::new(program))
}

fn build_step(op: Op, span: Span) -> Instruction {
    Instruction { op, span, is_step_start: true, is_atomic: false, labels: Vec::new() }
}

/// Makes a new `ContractStub` the function's code. The original body stays in `program.code`, unreachable.
fn stub_function(program: &mut Program, id: FunctionId) {
    let stub_pc = program.code.len();
    let function = &mut program.functions[id];
    function.code = stub_pc..stub_pc + 1;
    function.is_stubbed = true;
    program.code.push(build_step(Op::ContractStub, function.span));
}

/// Appends a `Call` of the entry function and an `Exit`, and sets `program.entry`.
fn append_entry_call(program: &mut Program, entry: EntryPoint) {
    let function = &program.functions[entry.function];
    let span = function.span;
    let arguments = LocalId::all(function.parameter_count).map(|local| Expr::local(local, span)).collect();
    let mut call = build_step(Op::Call { function: entry.function, arguments, result: None }, span);
    if !function.is_collective() {
        // The language's initial state is already inside the function, so the call must not change any label.
        call.labels = program.code[program.skip_control_flow(function.code.start)].labels.clone();
    }
    program.entry = EntryPoint { start: program.code.len(), ..entry };
    program.code.extend([call, build_step(Op::Exit, span)]);
}
