//! Selects the bound of each loop iteration and recursive call, and derives hints that a loop diverges.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::base::index::ProcessId;
use crate::base::source::Span;
use crate::engine::bmc::reduction::ProgressGuarantee;
use crate::engine::symbolic::{Bounds, Path};
use crate::ir::{Harness, Op};
use crate::semantics::{BoundExceeded, BoundKind, BoundSite, Process, Value};
use crate::smt::term::{Cond, Term};

/// How many earlier iterations of a loop the current one is compared with.
const MAX_COMPARED_ITERATIONS: usize = 16;

/// A loop at one depth of the call stack, or a function at one depth of recursion.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct SiteInstance {
    span: Span,
    depth: usize,
}

/// What is compared between consecutive iterations or calls, to tell whether they add to the formula.
#[derive(Clone, Copy)]
struct SiteVisit {
    path_condition: Cond,
    fresh_value_count: usize,
}

struct IterationSnapshot {
    /// Canonicalized, and without temporaries.
    state: Process,
    /// The last branch condition before the iteration, which is usually the loop condition.
    last_decision: Option<Cond>,
}

#[derive(Default)]
struct ProcessHistory {
    /// How many symbolic values the process has obtained.
    fresh_value_count: usize,
    last_visits: FxHashMap<SiteInstance, SiteVisit>,
    /// By loop, oldest first.
    recent_iterations: FxHashMap<Span, Vec<IterationSnapshot>>,
}

/// Conditions that suggest an infinite loop. They only guide the search for an infinite execution.
pub struct DivergenceHints {
    pub state_repeats: Cond,
    /// The loop condition is no closer to false than in the previous iteration.
    pub condition_stalls: Cond,
}

pub struct LoopHistory<'a> {
    harness: &'a Harness,
    bounds: &'a Bounds,
    /// The loops that terminate because they count up or down to a limit.
    counting_loops: FxHashSet<Span>,
    by_process: Vec<ProcessHistory>,
}

impl<'a> LoopHistory<'a> {
    pub fn new(harness: &'a Harness, bounds: &'a Bounds, process_count: usize) -> Self {
        let counting_loops = harness.program.loops.iter().filter(|candidate| harness.is_counting_loop(candidate));
        LoopHistory {
            harness,
            bounds,
            counting_loops: counting_loops.map(|counting_loop| counting_loop.span).collect(),
            by_process: (0..process_count).map(|_| ProcessHistory::default()).collect(),
        }
    }

    pub fn record_fresh_values(&mut self, pid: ProcessId, count: usize) {
        self.by_process[pid].fresh_value_count += count;
    }

    /// The bound for a loop that has begun `count` iterations, or a function that is `count` times on the stack.
    ///
    /// Iterations that constant folding eliminates are nearly free, so they get a far higher bound than those that add
    /// to the formula. The selection affects only how soon the bound is increased.
    pub fn select_bound(
        &mut self,
        pid: ProcessId,
        path_condition: Cond,
        site: BoundSite,
        count: Term,
        stack_depth: usize,
    ) -> BoundExceeded {
        let history = &mut self.by_process[pid];
        let visit = SiteVisit { path_condition, fresh_value_count: history.fresh_value_count };
        let span = site.span;
        let previous_visit = if site.kind == BoundKind::SymbolicRecursion {
            let depth = count.as_usize().unwrap_or(0);
            history.last_visits.insert(SiteInstance { span, depth: depth + 1 }, visit);
            history.last_visits.get(&SiteInstance { span, depth }).copied()
        } else {
            history.last_visits.insert(SiteInstance { span, depth: stack_depth }, visit)
        };
        let has_branched = previous_visit.is_some_and(|previous| previous.path_condition != path_condition);
        let has_fresh_values =
            previous_visit.is_some_and(|previous| previous.fresh_value_count != visit.fresh_value_count);
        let kind = if site.kind == BoundKind::Forever || has_branched || !count.is_constant() {
            site.kind
        } else if has_fresh_values && !self.counting_loops.contains(&span) {
            BoundKind::NondeterministicLoop
        } else if site.kind == BoundKind::SymbolicRecursion {
            BoundKind::ConcreteRecursion
        } else {
            BoundKind::ConcreteLoop
        };
        let site = BoundSite { span, kind };
        BoundExceeded { site, bound: self.bounds.iteration_bound(site, self.by_process.len()), required: count }
    }

    /// Records the state of `path` if it is about to begin an iteration of a loop that may diverge.
    /// Returns hints if that iteration may exceed the bound.
    pub fn record_iteration(
        &mut self,
        pid: ProcessId,
        path: &Path,
        progress: ProgressGuarantee,
    ) -> Option<DivergenceHints> {
        let instruction = path.process.instruction(&self.harness.program);
        let Op::BeginIteration { counter, is_forever: false } = instruction.op else { return None };
        let span = instruction.span;
        let is_in_every_execution = path.guard.condition().is_true() && progress.holds();
        if self.bounds.user_bound.is_some() || is_in_every_execution || self.counting_loops.contains(&span) {
            return None;
        }
        let count = path.process.frame().locals[counter].scalar_value();
        let current = self.take_snapshot(path);
        let bound = self.bounds.iteration_bound(BoundSite { span, kind: BoundKind::SymbolicLoop }, 0);
        let may_exceed_bound = Term::from(bound).less_equal(count).is_true();

        let recent = self.by_process[pid].recent_iterations.entry(span).or_default();
        recent.retain(|earlier| {
            count != Term::ZERO && earlier.state.control_location().eq(current.state.control_location())
        });
        let hints = if may_exceed_bound { Some(derive_hints(recent, &current)) } else { None };
        recent.push(current);
        recent.drain(..recent.len().saturating_sub(MAX_COMPARED_ITERATIONS));
        hints
    }

    fn take_snapshot(&self, path: &Path) -> IterationSnapshot {
        let mut state = path.process.clone();
        state.canonicalize(self.harness);
        for frame in &mut state.frames {
            let declarations = &self.harness.program.functions[frame.function].locals;
            for (value, declaration) in frame.locals.iter_mut().zip(declarations) {
                if declaration.is_temporary {
                    *value = Value::UNDEFINED;
                }
            }
        }
        IterationSnapshot { state, last_decision: path.guard.decisions().next() }
    }
}

fn derive_hints(recent: &[IterationSnapshot], current: &IterationSnapshot) -> DivergenceHints {
    let previous_slack = recent.last().and_then(|previous| previous.last_decision?.slack());
    let current_slack = current.last_decision.and_then(Cond::slack);
    let state_repeats = Cond::any(recent.iter().map(|earlier| {
        let value_pairs = earlier.state.values().zip(current.state.values());
        Cond::all(value_pairs.map(|(left, right)| left.equals(right)))
    }));
    let condition_stalls = match (previous_slack, current_slack) {
        (Some(previous), Some(current)) => current.less_equal(previous),
        _ => Cond::FALSE,
    };
    DivergenceHints { state_repeats, condition_stalls }
}
