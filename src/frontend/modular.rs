//! Builds the harnesses of a `--modular` run, in which calls are abstracted by contract stubs.
//! `docs/contracts.md` has the soundness argument.

use fixedbitset::FixedBitSet;
use indexmap::IndexSet;

use super::harness::{build_harness, select_entry_points};
use crate::base::index::ProcessId;
use crate::base::source::Diagnostic;
use crate::ir::{
    CallMode, Clause, ClauseKind, Contract, EffectAnalysis, Effects, EntryPoint, Expr, ExprKind, FunctionId, GlobalUse,
    Harness, Instruction, Op, Program, Var,
};

/// The effects that a function which is not collective may have if it is to be stubbed. Such a function changes only
/// its result and the caller's globals, which its contract describes. No other process can observe the call.
const LOCAL_STUB_EFFECTS: Effects = Effects::PRIVATE.union(Effects::CHOOSE);

/// The effects that cannot discard an execution, as an `assume` does, and so cannot hide a deadlock or a mismatch.
const NON_DISCARDING_EFFECTS: Effects = LOCAL_STUB_EFFECTS
    .difference(Effects::ASSUME)
    .union(Effects::COMMUNICATES)
    .union(Effects::WILDCARD)
    .union(Effects::AWAITED_ENTRY);

/// The effects with which a caller cannot receive a message of a stubbed call, as a wildcard can, undetected.
const NON_INTERFERING_EFFECTS: Effects =
    LOCAL_STUB_EFFECTS.union(Effects::COMMUNICATES).union(Effects::AWAITED_ENTRY).union(Effects::STUBBED);

/// The entry points with their calls stubbed, a proof of each stubbed function, and the side conditions that make
/// the composition of these sound. `max_process_count` is the largest process count that is checked.
pub fn build_modular_harnesses(
    program: &Program,
    function_name: Option<&str>,
    max_process_count: usize,
) -> Result<Vec<Harness>, Diagnostic> {
    check_supported_constructs(program)?;
    let analysis = EffectAnalysis::new(program);
    let roots = select_entry_points(program, function_name)?;
    let stubbed_functions = find_stubbed_functions(program, &analysis, &roots)?;
    let mut program = program.clone();
    for &function in &stubbed_functions {
        program.functions[function].global_uses = classify_globals(&program, &analysis, function);
        program.functions[function].is_result_used = is_result_used(&program, function);
    }

    let mut harnesses = Vec::new();
    for entry in collect_entry_points(&program, &roots, &stubbed_functions, max_process_count) {
        harnesses.push(build_harness(&program, &analysis, entry, &stubbed_functions)?);
    }

    let side_checks: Vec<EntryPoint> =
        harnesses.iter().filter_map(|harness| find_side_check(harness, &analysis)).collect();
    let no_stubs = IndexSet::new();
    for entry in side_checks {
        let stubs = if entry.call_mode == CallMode::Real { &no_stubs } else { &stubbed_functions };
        harnesses.push(build_harness(&program, &analysis, entry, stubs)?);
    }
    Ok(harnesses)
}

/// The entry points that check the `roots` and prove the `stubbed_functions`, all with stubbed calls.
fn collect_entry_points(
    program: &Program,
    roots: &[EntryPoint],
    stubbed_functions: &IndexSet<FunctionId>,
    max_process_count: usize,
) -> Vec<EntryPoint> {
    let mut functions: IndexSet<FunctionId> = roots.iter().map(|root| root.function).collect();
    functions.extend(stubbed_functions);
    let mut entry_points = Vec::new();
    for function in functions {
        let justifies_stub = stubbed_functions.contains(&function);
        let entry = EntryPoint {
            function,
            is_function_harness: justifies_stub || roots[0].is_function_harness,
            justifies_stub,
            call_mode: CallMode::Stubbed,
            checks_definedness: true,
            ..EntryPoint::default()
        };
        if justifies_stub && needs_proof_per_caller(program, function) {
            for caller in ProcessId::all(max_process_count) {
                entry_points.push(EntryPoint { caller: Some(caller), ..entry });
            }
        } else {
            entry_points.push(entry);
        }
    }
    entry_points
}

/// The transitive callees of the `roots` that are abstracted by their contracts.
fn find_stubbed_functions(
    program: &Program,
    analysis: &EffectAnalysis,
    roots: &[EntryPoint],
) -> Result<IndexSet<FunctionId>, Diagnostic> {
    let mut stubbed_functions = IndexSet::new();
    for root in roots {
        for callee in analysis.reachable_functions(root.function) {
            let function = &program.functions[callee];
            let has_local_stub =
                function.contract.is_some() && LOCAL_STUB_EFFECTS.contains(analysis.function_effects[callee]);
            if !function.is_collective() && !has_local_stub {
                continue;
            }
            if analysis.is_recursive[callee] {
                let message = format!("`--modular` cannot stub `{}`, which is recursive", function.name);
                return Err(Diagnostic::at(function.span, message));
            }
            if callee != root.function {
                stubbed_functions.insert(callee);
            }
        }
    }
    Ok(stubbed_functions)
}

fn is_result_used(program: &Program, callee: FunctionId) -> bool {
    let uses_result = |op: &Op| matches!(*op, Op::Call { function, result: Some(_), .. } if function == callee);
    program.code.iter().any(|instruction| uses_result(&instruction.op))
}

/// Whether some process could call `function` although another can never satisfy its `requires`.
///
/// Otherwise every process can copy the caller's arguments and globals, so one proof with all processes covers it.
fn needs_proof_per_caller(program: &Program, function: FunctionId) -> bool {
    let Some(contract) = &program.functions[function].contract else { return false };
    if contract.is_collective {
        return false;
    }
    let reads_pid = |expr: &Expr| expr.effects(program).contains(Effects::READS_PID);
    let mut global_lengths = program.globals.iter().flat_map(|global| global.lengths.iter().flatten());
    let lengths_may_differ =
        global_lengths.any(|length| reads_pid(length) || !find_globals_read(program, [length]).is_clear());
    let may_depend_on_process = |clause: &Clause| {
        let ClauseKind::Requires(condition) = &clause.kind else { return false };
        lengths_may_differ
            || reads_pid(condition)
            || contract.behaviors[clause.behavior].assumptions.iter().any(reads_pid)
    };
    contract.clauses.iter().any(may_depend_on_process)
}

/// The additional check that `harness` needs if it calls a stubbed collective function. `unstubbed_analysis`
/// describes the program with the real calls.
///
/// Such a function is proved for processes that all call it, and whose callers do not receive its messages.
/// - A caller's wildcard may match one of those messages. A named receive that could would otherwise deadlock, and
///   a process that never calls is a mismatch, but an `assume` hides both. These cases need the real calls.
/// - If one process blocks before the call, the others' `ensures` may be unsatisfiable. That discards the execution,
///   which hides the deadlock. With synchronized calls they block instead.
fn find_side_check(harness: &Harness, unstubbed_analysis: &EffectAnalysis) -> Option<EntryPoint> {
    if !harness.reachable_functions().any(|function| function.is_stubbed && function.is_collective()) {
        return None;
    }
    let entry = harness.program.entry;
    let are_stubs_sufficient = NON_DISCARDING_EFFECTS.contains(unstubbed_analysis.function_effects[entry.function])
        && NON_INTERFERING_EFFECTS.contains(harness.effects);
    if !are_stubs_sufficient {
        return Some(EntryPoint { call_mode: CallMode::Real, ..entry });
    }
    let may_block_outside_stub = |op: &Op| op.may_block() && !matches!(op, Op::ContractStub);
    if harness.reachable_code().any(|instruction| may_block_outside_stub(&instruction.op)) {
        return Some(EntryPoint { call_mode: CallMode::Synchronized, ..entry });
    }
    None
}

fn find_globals_read<'e>(program: &Program, expressions: impl IntoIterator<Item = &'e Expr>) -> FixedBitSet {
    let mut globals = FixedBitSet::with_capacity(program.globals.len());
    for expr in expressions {
        expr.visit_reads(program, &mut |var| {
            if let Var::Global(global) = var {
                globals.insert(global);
            }
        });
    }
    globals
}

/// The expressions of `contract` that are evaluated in the state at entry. In an `ensures` those are the `\old`s.
fn collect_entry_expressions(contract: &Contract) -> Vec<&Expr> {
    let mut expressions = contract.expressions();
    for clause in &contract.clauses {
        let ClauseKind::Ensures(postcondition) = &clause.kind else { continue };
        expressions.retain(|&expr| !std::ptr::eq(expr, postcondition));
        postcondition.walk(&mut |expr| {
            if let ExprKind::Old(_) = expr.kind {
                expressions.push(expr);
            }
        });
    }
    expressions
}

/// The globals that some functions and their contracts access.
struct GlobalAccesses {
    /// Read by the code, or by a contract in the state at entry.
    read: FixedBitSet,
    written: FixedBitSet,
    /// Read by a contract in either state, or indexed in an `assigns` clause.
    used_in_contract: FixedBitSet,
}

impl GlobalAccesses {
    fn new(global_count: usize) -> GlobalAccesses {
        let empty = FixedBitSet::with_capacity(global_count);
        GlobalAccesses { read: empty.clone(), written: empty.clone(), used_in_contract: empty }
    }

    fn record_instruction(&mut self, program: &Program, op: &Op) {
        self.read |= find_globals_read(program, op.expressions());
        match op {
            Op::Assign { place, operator, .. } => {
                if let Var::Global(global) = place.var {
                    self.written.insert(global);
                    if operator.is_some() {
                        self.read.insert(global);
                    }
                }
            }
            Op::ContractStub => unreachable!("globals are classified before any function is stubbed"),
            // These write at most locals. A callee's accesses are recorded separately.
            Op::Skip
            | Op::Declare { .. }
            | Op::Branch { .. }
            | Op::Jump(_)
            | Op::EnterLoop { .. }
            | Op::BeginIteration { .. }
            | Op::Call { .. }
            | Op::Return(_)
            | Op::Send { .. }
            | Op::WaitSend { .. }
            | Op::Receive { .. }
            | Op::Assert(_)
            | Op::Assume(_)
            | Op::Await(_)
            | Op::Print(_)
            | Op::Emit { .. }
            | Op::Exit => {}
        }
    }

    fn record_contract(&mut self, program: &Program, contract: &Contract) {
        self.read |= find_globals_read(program, collect_entry_expressions(contract));
        self.used_in_contract |= find_globals_read(program, contract.expressions());
        for clause in &contract.clauses {
            let ClauseKind::Assigns(targets) = &clause.kind else { continue };
            let indexed_targets = targets.iter().filter(|target| target.elements.is_some());
            self.used_in_contract.extend(indexed_targets.map(|target| target.global));
        }
    }

    fn classify_global(&self, program: &Program, global: usize) -> GlobalUse {
        let variable = &program.globals[global];
        let is_read = self.read[global];
        let is_written = self.written[global];
        if !is_read && !is_written && !self.used_in_contract[global] {
            GlobalUse::Unused
        } else if !is_read && is_written && variable.initializer.is_none() && variable.has_fixed_lengths() {
            GlobalUse::WriteOnly
        } else {
            GlobalUse::Read
        }
    }
}

/// How `function` and its transitive callees use each global. Only `Unused` is trusted. The other two classes select
/// proof obligations, which are then checked.
fn classify_globals(program: &Program, analysis: &EffectAnalysis, function: FunctionId) -> Vec<GlobalUse> {
    let mut accesses = GlobalAccesses::new(program.globals.len());
    for id in analysis.reachable_functions(function) {
        let callee = &program.functions[id];
        for instruction in &program.code[callee.code.clone()] {
            accesses.record_instruction(program, &instruction.op);
        }
        if let Some(contract) = &callee.contract {
            accesses.record_contract(program, contract);
        }
    }
    (0..program.globals.len()).map(|global| accesses.classify_global(program, global)).collect()
}

/// Whether the soundness argument covers `instruction`. It covers sequential code and message passing only.
fn is_supported(instruction: &Instruction) -> bool {
    let is_supported_op = match instruction.op {
        Op::Skip
        | Op::Declare { .. }
        | Op::Assign { .. }
        | Op::Branch { .. }
        | Op::Jump(_)
        | Op::EnterLoop { .. }
        | Op::BeginIteration { is_forever: false, .. }
        | Op::Call { .. }
        | Op::Return(_)
        | Op::ContractStub
        | Op::Send { .. }
        | Op::WaitSend { .. }
        | Op::Receive { .. }
        | Op::Assert(_)
        | Op::Assume(_)
        | Op::Print(_)
        | Op::Exit => true,
        Op::Await(_) | Op::Emit { .. } | Op::BeginIteration { is_forever: true, .. } => false,
    };
    is_supported_op && !instruction.is_atomic
}

/// Rejects the first construct that the soundness argument does not cover.
fn check_supported_constructs(program: &Program) -> Result<(), Diagnostic> {
    let shared_variables = program.shared.iter().map(|variable| variable.span);
    let properties = program.properties().map(|property| property.span);
    let specs = program.specs.iter().map(|spec| spec.span);
    let statements =
        program.code.iter().filter(|instruction| !is_supported(instruction)).map(|instruction| instruction.span);
    let Some(span) = shared_variables.chain(properties).chain(specs).chain(statements).next() else { return Ok(()) };
    let message = "`--modular` does not cover shared state, `forever`, invariants, goals or specs";
    Err(Diagnostic::at(span, message).with_help("check without `--modular`"))
}
