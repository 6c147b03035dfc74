//! Proves that one process never leaves a loop or a recursion, by finding a recurrent set.
//!
//! A recurrent set is a set of states at the loop head that contains a reachable state, and from each of whose states
//! an iteration returns to the set without a violation or a stop. The iterations are executed symbolically without
//! the other processes, which is sound only for steps that no other process can affect or observe.

use std::ops::Range;

use itertools::{Itertools, izip};
use rustc_hash::FxHashSet;

use crate::base::budget;
use crate::base::index::ProcessId;
use crate::base::source::Span;
use crate::base::tuning::nontermination::RECURRENT_SET_FUEL;
use crate::base::verdict::{Kind as ViolationKind, Violation};
use crate::engine::symbolic::{LocalExecutor, PathWorklist, widen_with};
use crate::ir::{Effects, Harness, Loop, Pc};
use crate::machine::Machine;
use crate::semantics::{EvaluationContext, Process, Value};
use crate::smt::solver::Solver;
use crate::smt::term::{self, Cond, Term};

/// Only the loops in this many innermost frames are tried.
const MAX_CANDIDATE_FRAMES: usize = 4;
const MAX_CANDIDATE_RECURSIONS: usize = 8;

/// Whether the infinite execution may start iterations of a `forever` loop, which count as progress.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Progress {
    Allowed,
    Forbidden,
}

/// A cycle in the control flow.
enum Cycle {
    Loop {
        frame_index: usize,
        code: Range<Pc>,
    },
    /// `entry_pc` is the first step of a recursive function.
    Recursion {
        entry_pc: Pc,
    },
}

struct CandidateCycle {
    cycle: Cycle,
    span: Span,
}

/// The violation, if process `pid` on its own provably never leaves a loop or a recursion, and makes no progress.
pub fn prove_divergence(machine: &mut Machine, solver: &mut Solver, pid: ProcessId) -> Option<Violation> {
    let CandidateCycle { cycle, span } = find_infinite_cycle(machine, solver, pid, Progress::Forbidden)?;
    let snippet = machine.harness.program.sources.snippet(span);
    let message = match cycle {
        Cycle::Loop { .. } => {
            format!("process {pid} is in an infinite loop: each iteration keeps the condition of `{snippet}` true")
        }
        Cycle::Recursion { .. } => {
            format!("process {pid} is in an infinite recursion: each call of `{snippet}` leads to another")
        }
    };
    Some(Violation::new(ViolationKind::Nontermination, span, Some(pid), message))
}

/// Whether process `pid` can take infinitely many private steps without a violation, in a `forever` loop or any other.
pub fn has_infinite_private_execution(machine: &mut Machine, solver: &mut Solver, pid: ProcessId) -> bool {
    find_infinite_cycle(machine, solver, pid, Progress::Allowed).is_some()
}

/// A loop or a recursion that process `pid` provably never leaves.
fn find_infinite_cycle(
    machine: &mut Machine,
    solver: &mut Solver,
    pid: ProcessId,
    progress: Progress,
) -> Option<CandidateCycle> {
    let harness = machine.harness;
    if machine.block_reason(pid).is_some() {
        return None;
    }
    let state = &machine.state;
    let process = &state.processes[pid];
    let process_count = state.processes.len();
    // A cycle inside `atomic` is part of one step, so the block is split into steps for the proof.
    let is_in_atomic = process.instruction(&harness.program).is_atomic
        && harness.step_effects[process.pc()].intersects(Effects::LOOP | Effects::RECURSION);
    let split_harness = if is_in_atomic { Some(harness.without_atomic_blocks()) } else { None };
    let proof_harness = split_harness.as_ref().unwrap_or(harness);

    let mut allowed_effects = Effects::PRIVATE | Effects::CHOOSE;
    if progress == Progress::Allowed {
        allowed_effects |= Effects::FOREVER;
    }
    // Inside `atomic`, or with one process, no other process can change a shared variable.
    if is_in_atomic || process_count == 1 {
        allowed_effects |= Effects::SHARED;
    }
    // No property observes a state inside `atomic`.
    if is_in_atomic {
        allowed_effects |= Effects::VISIBLE;
    }

    let loops = if is_in_atomic { list_atomic_loops(harness, process) } else { list_enclosing_loops(harness, process) };
    let loops = loops.into_iter().filter(|(_, code_loop)| !code_loop.is_forever || progress == Progress::Allowed);
    let loops = loops.map(|(frame_index, code_loop)| CandidateCycle {
        cycle: Cycle::Loop { frame_index, code: code_loop.code.clone() },
        span: code_loop.span,
    });
    let context = EvaluationContext { program: &proof_harness.program, process_count, read_only: &state.read_only };
    for candidate in loops.chain(list_recursions(harness)) {
        let executor = LocalExecutor::new(proof_harness, context, pid, None, allowed_effects);
        let mut prover = RecurrentSetProver { executor, cycle: &candidate.cycle, solver: &mut *solver };
        let is_proved = budget::try_with_fuel(RECURRENT_SET_FUEL, || {
            let current = LocalState { process: process.clone(), shared: state.global.shared.clone() };
            term::with_new_arena(|| prover.find_recurrent_set(&current).is_some())
        });
        if is_proved == Some(true) {
            return Some(candidate);
        }
    }
    None
}

/// The loops ahead of `process` in its `atomic` block, each with the index of its frame.
fn list_atomic_loops<'p>(harness: &'p Harness, process: &Process) -> Vec<(usize, &'p Loop)> {
    let program = &harness.program;
    let pc = process.pc();
    let is_in_block = |code_loop: &Loop| {
        code_loop.code.start > pc
            && program.code[pc..=code_loop.iteration_start].iter().all(|instruction| instruction.is_atomic)
    };
    let frame_index = process.frames.len() - 1;
    program.loops.iter().filter(|code_loop| is_in_block(code_loop)).map(|code_loop| (frame_index, code_loop)).collect()
}

/// The loops that `process` is in, each with the index of its frame, starting with the innermost frame.
fn list_enclosing_loops<'p>(harness: &'p Harness, process: &Process) -> Vec<(usize, &'p Loop)> {
    let mut loops = Vec::new();
    for (frame_index, frame) in process.frames.iter().enumerate().rev().take(MAX_CANDIDATE_FRAMES) {
        loops.extend(harness.program.enclosing_loops(frame.pc).map(|code_loop| (frame_index, code_loop)));
    }
    loops
}

fn list_recursions(harness: &Harness) -> impl Iterator<Item = CandidateCycle> {
    let program = &harness.program;
    let functions = program.functions.iter().zip(&harness.effect_analysis.is_recursive);
    functions.filter(|&(_, &is_recursive)| is_recursive).take(MAX_CANDIDATE_RECURSIONS).map(|(function, _)| {
        let entry_pc = program.skip_control_flow(function.code.start);
        CandidateCycle { cycle: Cycle::Recursion { entry_pc }, span: function.span }
    })
}

/// All mutable state that a private step can access.
#[derive(Clone)]
struct LocalState {
    process: Process,
    shared: Vec<Value>,
}

impl LocalState {
    fn values(&self) -> impl Iterator<Item = &Value> {
        self.process.values().chain(&self.shared)
    }

    fn collect_scalars(&self) -> Vec<Term> {
        let mut scalars = Vec::new();
        for value in self.values() {
            value.visit_elements(Cond::TRUE, &mut |_, scalar| scalars.push(scalar));
        }
        scalars
    }

    /// Havocs values until this state covers `other` too. `havocked` holds the variables introduced so far.
    fn widen(&mut self, other: &LocalState, havocked: &mut FxHashSet<Term>) -> Widening {
        let mut result = Widening::Stable;
        for (value, other_value) in self.process.values_mut().chain(&mut self.shared).zip(other.values()) {
            let Ok(is_changed) = widen_with(value, other_value, havocked) else { return Widening::Unsupported };
            if is_changed {
                result = Widening::Changed;
            }
        }
        result
    }
}

enum Widening {
    Stable,
    Changed,
    Unsupported,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum StartPoint {
    /// Anywhere in the cycle, or before it.
    CurrentPc,
    CycleHead,
}

/// The result of running to the head of the cycle.
struct Iteration {
    /// The condition that the head is reached without a violation or a stop.
    completes: Cond,
    end_state: LocalState,
}

/// A candidate conjunct of the recurrent set, evaluated before and after an iteration.
struct CandidatePredicate {
    before: Cond,
    after: Cond,
}

struct RecurrentSetProver<'a> {
    executor: LocalExecutor<'a>,
    cycle: &'a Cycle,
    solver: &'a mut Solver,
}

impl RecurrentSetProver<'_> {
    /// Runs from `state` to the head of the cycle. `None` if no path gets there, or if a step is unsupported.
    fn run_iteration(&mut self, state: &LocalState, start_point: StartPoint) -> Option<Iteration> {
        let cycle = self.cycle;
        let start_frame_count = state.process.frames.len();
        let is_at_head = |process: &Process| match cycle {
            Cycle::Loop { frame_index, code } => process.frames.len() == frame_index + 1 && process.pc() == code.start,
            Cycle::Recursion { entry_pc } => process.pc() == *entry_pc && process.frames.len() > start_frame_count,
        };
        let has_exited = |process: &Process| match cycle {
            Cycle::Loop { frame_index, code } => process.frames.get(*frame_index).is_none_or(|frame| {
                frame.pc >= code.end || (frame.pc < code.start && start_point == StartPoint::CycleHead)
            }),
            Cycle::Recursion { .. } => process.frames.len() < start_frame_count,
        };
        self.executor.shared = state.shared.clone();
        let run =
            self.executor.run(state.process.clone(), |process| is_at_head(process) || has_exited(process)).ok()?;
        let abort_condition = run.abort_condition();

        // The worklist merges the paths that are at the head.
        let mut paths_at_head = PathWorklist::default();
        for mut path in run.final_paths.into_iter().filter(|path| is_at_head(&path.process)) {
            if let Cycle::Recursion { .. } = cycle {
                // A call that never returns does not use the frames of its callers.
                let last_frame_index = path.process.frames.len() - 1;
                path.process.frames.drain(1..last_frame_index);
            }
            paths_at_head.push(path);
        }
        let path = paths_at_head.pop_next(self.executor.harness)?;
        Some(Iteration {
            completes: path.guard.condition() & !abort_condition,
            end_state: LocalState { process: path.process, shared: std::mem::take(&mut self.executor.shared) },
        })
    }

    /// The state at the head of the cycle, if the process reaches it unconditionally from `state`.
    fn run_unconditional_iteration(&mut self, state: &LocalState, start_point: StartPoint) -> Option<LocalState> {
        let iteration = self.run_iteration(state, start_point)?;
        iteration.completes.is_true().then_some(iteration.end_state)
    }

    /// The conjuncts of a recurrent set that the process reaches from `current`.
    ///
    /// The state at the head is widened until it covers every iteration. The candidate conjuncts hold in the first
    /// state at the head: that the iteration completes, and that a variable is at least, or at most, its value there.
    /// The Houdini algorithm keeps those that every iteration preserves, which must imply that it completes.
    fn find_recurrent_set(&mut self, current: &LocalState) -> Option<Vec<Cond>> {
        let first_state = self.run_unconditional_iteration(current, StartPoint::CurrentPc)?;
        let second_state = self.run_unconditional_iteration(&first_state, StartPoint::CycleHead)?;

        let mut widened_state = first_state.clone();
        let mut iteration = Iteration { completes: Cond::TRUE, end_state: second_state };
        let mut havocked = FxHashSet::default();
        loop {
            match widened_state.widen(&iteration.end_state, &mut havocked) {
                Widening::Changed => iteration = self.run_iteration(&widened_state, StartPoint::CycleHead)?,
                Widening::Stable => break,
                Widening::Unsupported => return None,
            }
        }

        let mut candidates = generate_bound_candidates(&first_state, &widened_state, &iteration.end_state);
        let next_iteration = self.run_iteration(&iteration.end_state, StartPoint::CycleHead)?;
        candidates.push(CandidatePredicate { before: iteration.completes, after: next_iteration.completes });
        let recurrent_set = self.run_houdini(candidates, iteration.completes);
        let may_exit = self.solver.solve(&recurrent_set, !iteration.completes).is_some();
        if may_exit { None } else { Some(recurrent_set) }
    }

    /// The largest subset of `candidates` that is inductive over the iterations for which `completes` holds.
    fn run_houdini(&mut self, mut candidates: Vec<CandidatePredicate>, completes: Cond) -> Vec<Cond> {
        loop {
            let hypotheses = candidates.iter().map(|candidate| candidate.before).collect_vec();
            let all_preserved = Cond::all(candidates.iter().map(|candidate| candidate.after));
            let Some(mut model) = self.solver.solve(&hypotheses, completes & !all_preserved) else { return hypotheses };
            candidates.retain(|candidate| model.holds(candidate.after));
        }
    }
}

/// For each havocked scalar with a constant in `first_state`, the candidates that this constant is a lower bound and
/// that it is an upper bound. `next_state` is the result of one iteration from `widened_state`.
fn generate_bound_candidates(
    first_state: &LocalState,
    widened_state: &LocalState,
    next_state: &LocalState,
) -> Vec<CandidatePredicate> {
    let mut candidates = Vec::new();
    for (first, widened, next) in
        izip!(first_state.collect_scalars(), widened_state.collect_scalars(), next_state.collect_scalars())
    {
        if !first.is_constant() || first == widened {
            continue;
        }
        let (_, before) = widened.split_definedness();
        let (_, after) = next.split_definedness();
        candidates.push(CandidatePredicate { before: first.less_equal(before), after: first.less_equal(after) });
        candidates.push(CandidatePredicate { before: before.less_equal(first), after: after.less_equal(first) });
    }
    candidates
}
