//! The results that engines return to the driver: a witness to replay, or a summary of what was covered.

use rustc_hash::FxHashSet;

use crate::base::index::ProcessId;
use crate::base::source::Span;
use crate::semantics::{BoundExceeded, Value};

/// All the nondeterminism of one execution, from which it can be replayed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Witness {
    /// The nondeterministic values of the initial state, by name.
    pub inputs: Vec<(String, Value)>,
    /// For each process, its choices in order.
    pub choices: Vec<Vec<Value>>,
    /// The process that executes each step.
    pub schedule: Vec<ProcessId>,
    pub kind: WitnessKind,
    /// For a trace of format version 1, which has neither choices nor steps for the waits after `atomic` blocks.
    /// Under `--buffer any` the sends of a block are then eager, and each wait is merged with the step after it.
    pub has_eager_blocks: bool,
}

/// What a witness claims about the end of its schedule.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum WitnessKind {
    #[default]
    Violation,
    /// The goal with this index holds.
    Goal(usize),
    /// The steps from this index on form a cycle that repeats forever.
    Lasso(usize),
    /// This process is in a loop or a recursion that does not terminate.
    Divergence(ProcessId),
    /// No claim: the schedule is a prefix of an execution.
    Prefix,
}

impl Witness {
    /// A witness with an empty schedule.
    pub fn new(process_count: usize, inputs: Vec<(String, Value)>) -> Witness {
        Witness { inputs, choices: vec![Vec::new(); process_count], ..Witness::default() }
    }

    pub fn process_count(&self) -> usize {
        self.choices.len()
    }
}

pub enum EngineResult {
    /// The driver reports it only after replaying it.
    Violation(Witness),
    NoViolation(CoverageSummary),
}

/// What an engine that found no violation has covered.
#[derive(Clone, Debug, Default)]
pub struct CoverageSummary {
    /// Whether some inputs satisfy the assumptions.
    pub inputs_satisfiable: bool,
    /// Whether some execution has no false `assume`.
    pub is_nonvacuous: bool,
    /// An assumption to report if either of those is false.
    pub failed_assumption: Option<Span>,
    /// The bounds that some execution exceeds.
    pub exceeded_bounds: Vec<BoundExceeded>,
    /// For each goal, an execution that reaches it.
    pub goals: Vec<Option<Witness>>,
    /// The assertions, clauses and behaviors that some execution may reach.
    pub reached: FxHashSet<Span>,
}

impl CoverageSummary {
    /// Adds the summary for other inputs. Of two witnesses for a goal it keeps the shorter, or else the earlier.
    pub fn merge(&mut self, other: CoverageSummary) {
        // Once some inputs are satisfiable, an assumption that excludes other inputs explains nothing.
        if other.inputs_satisfiable && !self.inputs_satisfiable {
            self.failed_assumption = other.failed_assumption;
        } else {
            self.failed_assumption = self.failed_assumption.or(other.failed_assumption);
        }
        self.inputs_satisfiable |= other.inputs_satisfiable;
        self.is_nonvacuous |= other.is_nonvacuous;
        self.exceeded_bounds.extend(other.exceeded_bounds);
        self.reached.extend(other.reached);
        self.goals.resize(self.goals.len().max(other.goals.len()), None);
        for (shortest, candidate) in self.goals.iter_mut().zip(other.goals) {
            let Some(candidate) = candidate else { continue };
            if shortest.as_ref().is_none_or(|witness| candidate.schedule.len() < witness.schedule.len()) {
                *shortest = Some(candidate);
            }
        }
    }
}
