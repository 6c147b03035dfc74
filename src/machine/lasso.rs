//! Tracks weak fairness and progress along the cycle of a lasso.
//!
//! A cycle shows nontermination if it returns to its start state, is weakly fair, and has a process that executes
//! steps but starts no `forever` iteration. Repeating the cycle is then a fair infinite execution in which that
//! process stays in a loop that should terminate.

use crate::base::index::ProcessId;
use crate::base::source::Span;
use crate::ir::{Pc, Program};
use crate::semantics::Process;

/// The result of executing the cycle of a lasso once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LassoCheck {
    /// The cycle is valid, and process `pid` never leaves the loop at `loop_span`.
    NonProgressCycle { pid: ProcessId, loop_span: Span },
    /// The execution reached a violation or its goal within the cycle.
    Interrupted,
    /// Some process is enabled in every state of the cycle, but executes no step.
    Unfair,
    /// The cycle does not end in its start state.
    StateDiffers,
    /// No step of the cycle could be executed.
    NotExecutable,
    /// Every process that executes a step also starts a `forever` iteration.
    MakesProgress,
}

/// The range of code that a process has visited in its outermost visited frame.
#[derive(Clone, Copy)]
struct VisitedCode {
    frame_depth: usize,
    lowest_pc: Pc,
    highest_pc: Pc,
}

impl VisitedCode {
    /// The span of the innermost loop around the whole range.
    fn find_loop_span(self, program: &Program) -> Span {
        let enclosing_loop =
            program.enclosing_loops(self.lowest_pc).find(|candidate| candidate.code.contains(&self.highest_pc));
        enclosing_loop.map_or(program.code[self.lowest_pc].span, |found| found.span)
    }
}

/// What one process does in the cycle.
#[derive(Clone, Copy, Default)]
struct ProcessActivity {
    was_disabled: bool,
    has_progress: bool,
    /// `None` if it has executed no step.
    visited: Option<VisitedCode>,
}

impl ProcessActivity {
    /// Weak fairness: the process executes a step, or is disabled in some state.
    fn is_fair(&self) -> bool {
        self.visited.is_some() || self.was_disabled
    }
}

pub struct FairnessTracker {
    activities: Vec<ProcessActivity>,
}

impl FairnessTracker {
    pub fn new(process_count: usize) -> Self {
        FairnessTracker { activities: vec![ProcessActivity::default(); process_count] }
    }

    /// Records a state of the cycle. `is_disabled` is called only for processes that do not yet satisfy fairness.
    pub fn record_state(&mut self, mut is_disabled: impl FnMut(ProcessId) -> bool) {
        for (pid, activity) in ProcessId::enumerate(&mut self.activities) {
            if !activity.is_fair() {
                activity.was_disabled = is_disabled(pid);
            }
        }
    }

    /// Records an executed step of process `pid`, whose state after the step is `process`.
    pub fn record_step(&mut self, pid: ProcessId, process: &Process, is_progress: bool) {
        let activity = &mut self.activities[pid];
        activity.has_progress |= is_progress;
        let pc = process.pc();
        let current = VisitedCode { frame_depth: process.frames.len(), lowest_pc: pc, highest_pc: pc };
        let visited = activity.visited.get_or_insert(current);
        if current.frame_depth < visited.frame_depth {
            *visited = current;
        } else if current.frame_depth == visited.frame_depth {
            visited.lowest_pc = visited.lowest_pc.min(pc);
            visited.highest_pc = visited.highest_pc.max(pc);
        }
    }

    pub fn is_weakly_fair(&self) -> bool {
        self.activities.iter().all(ProcessActivity::is_fair)
    }

    /// For a weakly fair cycle that returns to its start state: finds the least process without progress.
    pub fn check_progress(&self, program: &Program) -> LassoCheck {
        let mut result = LassoCheck::NotExecutable;
        for (pid, activity) in ProcessId::enumerate(&self.activities) {
            let Some(visited) = activity.visited else { continue };
            if !activity.has_progress {
                return LassoCheck::NonProgressCycle { pid, loop_span: visited.find_loop_span(program) };
            }
            result = LassoCheck::MakesProgress;
        }
        result
    }
}
