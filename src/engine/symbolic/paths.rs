//! Symbolic execution with state merging: the paths of one process advance one step at a time, and merge when they
//! are at the same position. A position is the list of the program counters of all frames.
//!
//! The path at the lexicographically least position is executed first. In the code layout both sides of a branch
//! precede their join point, and the body of a loop precedes its exit. So every path that will reach a position
//! arrives there before any path continues from it.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::guard::{Guard, JoinedGuard};
use crate::base::budget;
use crate::base::index::ProcessId;
use crate::ir::{Harness, Op, Pc, Program};
use crate::semantics::{
    EnablingCondition, EvaluationContext, ExecutionEnvironment, Fork, GuardedAbort, Interpreter, Process, StepAborts,
};
use crate::smt::term::Cond;

/// How many positions after the least one `PathWorklist::pop_independent` examines.
const MAX_EXAMINED_POSITIONS: usize = 16;

pub trait SymbolicEnvironment: ExecutionEnvironment {
    /// Sets the condition that the following instructions are executed, given that their step is.
    fn set_guard(&mut self, guard: Cond);
}

/// The state of a process in the executions that satisfy `guard`.
#[derive(Clone)]
pub struct Path {
    pub guard: Guard,
    pub process: Process,
}

/// The outcomes of one step. All conditions are relative to the guard of the step.
pub struct StepResult {
    pub aborts: Vec<GuardedAbort>,
    /// The condition that the step has no successor: it stops, blocks, or has a violation that ends its path.
    pub halt_condition: Cond,
    pub successors: SmallVec<[Path; 2]>,
}

impl Path {
    pub fn new(process: Process) -> Path {
        Path { guard: Guard::default(), process }
    }

    /// The enabling condition of the next step, and the aborts that its evaluation can cause.
    pub fn enabling_condition(
        &mut self,
        context: EvaluationContext,
        pid: ProcessId,
        environment: &mut dyn SymbolicEnvironment,
    ) -> (EnablingCondition, Vec<GuardedAbort>) {
        let mut aborts = StepAborts::default();
        let mut interpreter =
            Interpreter { context, pid, process: &mut self.process, environment, aborts: &mut aborts };
        let enabling_condition = interpreter.enabling_condition();
        let mut is_running = Cond::TRUE;
        (enabling_condition, aborts.list.into_iter().map(|abort| abort.sequence_after(&mut is_running)).collect())
    }

    /// Executes one step along all of its paths, or one control-flow instruction between two steps.
    pub fn step(
        self,
        harness: &Harness,
        context: EvaluationContext,
        pid: ProcessId,
        environment: &mut dyn SymbolicEnvironment,
    ) -> StepResult {
        let step_guard = self.guard;
        let mut result = StepResult { aborts: Vec::new(), halt_condition: Cond::FALSE, successors: SmallVec::new() };
        let mut aborts = StepAborts::default();
        // The condition that no earlier instruction of the step has stopped or blocked.
        let mut is_running = Cond::TRUE;
        // The paths in the middle of the step. While there is only one, it bypasses the worklist.
        let mut worklist = PathWorklist::default();
        let mut only_path = Some(Path::new(self.process));
        while let Some(mut path) = only_path.take().or_else(|| worklist.pop_next(harness)) {
            let guard = path.guard.condition();
            environment.set_guard(guard & is_running);
            let fork =
                Interpreter { context, pid, process: &mut path.process, environment, aborts: &mut aborts }.execute();
            if !aborts.list.is_empty() {
                let ends_path = aborts.has_unconditional_abort;
                result.record_aborts(aborts.take(), guard, &mut is_running);
                if ends_path {
                    continue;
                }
            }
            let else_path = fork.and_then(|fork| path.fork(fork, &step_guard));
            let is_only_path = else_path.is_none() && worklist.is_empty();
            for path in std::iter::once(path).chain(else_path) {
                if (step_guard.condition() & path.guard.condition()).is_false() {
                    continue;
                }
                if path.process.is_between_steps(context.program) {
                    result.successors.push(path);
                } else if is_only_path {
                    only_path = Some(path);
                } else {
                    worklist.push(path);
                }
            }
        }
        result
    }

    /// Resolves a symbolic branch. If the guards do not decide it, `self` takes the then side, and the path for the
    /// else side is returned.
    fn fork(&mut self, fork: Fork, step_guard: &Guard) -> Option<Path> {
        let condition = step_guard.simplify(self.guard.simplify(fork.condition));
        if condition.is_true() {
            return None;
        }
        if condition.is_false() {
            self.process.frame_mut().pc = fork.else_pc;
            return None;
        }
        budget::consume_fuel(4 + self.process.values().count() as u64 / 8);
        let mut else_path = Path { guard: self.guard.and(!condition), process: self.process.clone() };
        else_path.process.frame_mut().pc = fork.else_pc;
        self.guard = self.guard.and(condition);
        Some(else_path)
    }
}

impl StepResult {
    /// Records the `aborts` of an instruction that is executed under `guard`, and strengthens `is_running`.
    fn record_aborts(&mut self, aborts: Vec<GuardedAbort>, guard: Cond, is_running: &mut Cond) {
        for abort in aborts {
            // A path continues after a conditional violation, but not after an unconditional one.
            let halts = abort.condition.is_true() || !abort.is_violation();
            let abort = GuardedAbort { condition: guard & abort.condition, ..abort }.sequence_after(is_running);
            if halts {
                self.halt_condition |= abort.condition;
            }
            self.aborts.push(abort);
        }
    }
}

/// The paths of one process, ordered by position.
#[derive(Clone, Default)]
pub struct PathWorklist {
    /// If set, the only path at the least position.
    next: Option<Path>,
    /// The other paths, not yet merged.
    paths_by_position: BTreeMap<Vec<Pc>, Vec<Path>>,
    /// The guards of paths that have aborted. They are joined into the guard of the next path, to simplify it. That
    /// is sound because the abort already keeps every later step of those executions from being executed.
    aborted_guards: Vec<Guard>,
}

impl PathWorklist {
    pub fn from_path(path: Path) -> PathWorklist {
        PathWorklist { next: Some(path), ..PathWorklist::default() }
    }

    fn is_empty(&self) -> bool {
        self.next.is_none() && self.paths_by_position.is_empty()
    }

    /// Whether there is exactly one path, which therefore represents every execution that has not aborted.
    pub fn is_single(&self) -> bool {
        self.next.is_some() && self.paths_by_position.is_empty()
    }

    pub fn push(&mut self, path: Path) {
        if let Some(previous_next) = self.next.take() {
            self.insert_by_position(previous_next);
            self.insert_by_position(path);
            return;
        }
        let least_position = self.paths_by_position.keys().next();
        if least_position.is_none_or(|least| path.process.control_location().lt(least.iter().copied())) {
            self.next = Some(path);
        } else {
            self.insert_by_position(path);
        }
    }

    fn insert_by_position(&mut self, path: Path) {
        budget::consume_fuel(2 + path.process.frames.len() as u64 / 8);
        self.paths_by_position.entry(path.process.control_location().collect()).or_default().push(path);
    }

    /// Adds the `successors` of a step that was executed under `step_guard`. Their guards are relative to it.
    pub fn push_successors(&mut self, step_guard: Guard, mut successors: SmallVec<[Path; 2]>) {
        match &mut successors[..] {
            [] => self.aborted_guards.push(step_guard),
            [only_successor] => only_successor.guard = step_guard,
            several => prepend_guard(&step_guard, several),
        }
        for path in successors {
            self.push(path);
        }
    }

    /// Merges the paths at the least position, and returns the result.
    pub fn peek_next(&mut self, harness: &Harness) -> Option<&mut Path> {
        if self.next.is_none() {
            let (_, paths) = self.paths_by_position.pop_first()?;
            let mut merged = merge_paths(harness, paths)?;
            for aborted_guard in self.aborted_guards.drain(..).rev() {
                merged.guard = merged.guard.join(&aborted_guard).guard;
            }
            self.next = Some(merged);
        }
        self.next.as_mut()
    }

    pub fn pop_next(&mut self, harness: &Harness) -> Option<Path> {
        self.peek_next(harness)?;
        self.next.take()
    }

    /// Removes a path other than the next one that can take a step without blocking, and without missing a merge
    /// with a path at an earlier position.
    pub fn pop_independent(&mut self, harness: &Harness) -> Option<Path> {
        let program = &harness.program;
        let least_position = self.peek_next(harness)?.process.control_location().collect_vec();
        let later_positions = self.paths_by_position.keys().take(MAX_EXAMINED_POSITIONS);
        let positions = std::iter::once(&least_position).chain(later_positions).collect_vec();
        let is_independent = |&index: &usize| {
            let position = positions[index];
            can_execute_early(program, position[position.len() - 1])
                && !positions[..index].iter().any(|earlier| may_reach(program, earlier, position))
        };
        let index = (1..positions.len()).find(is_independent)?;
        let position = positions[index].clone();
        merge_paths(harness, self.paths_by_position.remove(&position)?)
    }

    /// Makes the next path unconditional.
    pub fn clear_guard(&mut self) {
        self.aborted_guards.clear();
        if let Some(path) = &mut self.next {
            path.guard = Guard::default();
        }
    }
}

/// Makes the guards of `paths`, which are relative to `prefix`, absolute. Paths with a common decision get the same
/// node for it, because `Guard::join` finds the common ancestor by identity.
fn prepend_guard(prefix: &Guard, paths: &mut [Path]) {
    let mut created_guards: Vec<(Cond, Guard)> = Vec::new();
    for path in paths {
        let decisions = path.guard.decisions().collect_vec();
        let mut guard = prefix.clone();
        for decision in decisions.into_iter().rev() {
            let condition = guard.condition() & decision;
            if let Some((_, existing)) = created_guards.iter().find(|(existing, _)| *existing == condition) {
                guard = existing.clone();
            } else {
                guard = guard.and(decision);
                created_guards.push((condition, guard.clone()));
            }
        }
        path.guard = guard;
    }
}

/// Merges `paths`, which are all at one position. Returns `None` if there are none.
fn merge_paths(harness: &Harness, mut paths: Vec<Path>) -> Option<Path> {
    if paths.len() > 1 {
        for path in &mut paths {
            path.process.clear_dead_locals(&harness.live_variables);
        }
    }
    // Deepest first, so that each join eliminates the latest decision.
    paths.sort_by_key(|path| Reverse(path.guard.depth()));
    let mut paths = paths.into_iter();
    let mut merged = paths.next()?;
    for path in paths {
        let JoinedGuard { guard, selects_right } = merged.guard.join(&path.guard);
        merged.process.merge(selects_right, &path.process);
        merged.guard = guard;
    }
    Some(merged)
}

/// Whether the instruction at `pc` may be executed before the paths at earlier positions. It must have no enabling
/// condition, and must not jump backward to where those paths are.
fn can_execute_early(program: &Program, pc: Pc) -> bool {
    let op = &program.code[pc].op;
    match op {
        Op::Skip
        | Op::Declare { .. }
        | Op::Assign { .. }
        | Op::Branch { .. }
        | Op::Jump(_)
        | Op::EnterLoop { .. }
        | Op::BeginIteration { .. }
        | Op::Call { .. }
        | Op::Return(_)
        | Op::Send { .. }
        | Op::Assert(_)
        | Op::Assume(_)
        | Op::Await(_)
        | Op::Print(_)
        | Op::Emit { .. } => op.successors(pc).all(|successor| successor > pc),
        Op::Receive { .. } | Op::WaitSend { .. } | Op::ContractStub | Op::Exit => false,
    }
}

/// Whether a path at position `earlier` may reach position `later` without another iteration of a loop that
/// contains both. The search runs in the outermost frame in which the positions differ.
fn may_reach(program: &Program, earlier: &[Pc], later: &[Pc]) -> bool {
    let first_difference = earlier.iter().zip(later).find(|(left, right)| left != right);
    let Some((&start, &target)) = first_difference else { return true };
    let mut worklist = vec![start];
    let mut visited = FxHashSet::default();
    while let Some(pc) = worklist.pop() {
        budget::consume_fuel(1);
        if pc == target {
            return true;
        }
        if pc < target && visited.insert(pc) {
            worklist.extend(program.code[pc].op.successors(pc));
        }
    }
    false
}
