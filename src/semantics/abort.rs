//! The abnormal outcomes of a step, each guarded by the condition under which it happens.

use super::value::Value;
use crate::base::source::Span;
use crate::base::verdict::Violation;
use crate::smt::term::{Cond, Term};

/// What has to be bounded for a formula to be finite.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum BoundKind {
    /// Iterations that add a symbolic condition to the path condition.
    SymbolicLoop,
    /// Iterations that are unconditional, but leave a choice to the solver.
    NondeterministicLoop,
    /// Iterations that constant folding removes.
    ConcreteLoop,
    Forever,
    SymbolicRecursion,
    ConcreteRecursion,
    /// An array whose length is a symbolic expression.
    Length,
    /// An array of any length, such as a parameter under `--function`.
    UnboundedLength,
    /// The range of a quantifier or of a shift count.
    Range,
    /// The bit width of an operand of `&`, `|` or `^`.
    Bits,
}

impl BoundKind {
    pub fn is_length(self) -> bool {
        matches!(self, BoundKind::Length | BoundKind::UnboundedLength)
    }
}

/// A construct that has a bound of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct BoundSite {
    pub span: Span,
    pub kind: BoundKind,
}

/// A failed unwinding assertion: an execution exceeds the bound of `site`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BoundExceeded {
    pub site: BoundSite,
    pub bound: usize,
    /// The bound that the execution needs.
    pub required: Term,
}

#[derive(Clone, Debug)]
pub enum AbortKind {
    /// The message and the values are filled in only if the violation is unconditional.
    Violation(Box<Violation>),
    AssumptionFailed(Span),
    /// The condition of an `await` is false.
    Blocked,
    BoundExceeded(BoundExceeded),
}

#[derive(Clone, Debug)]
pub struct GuardedAbort {
    pub condition: Cond,
    pub kind: AbortKind,
}

impl GuardedAbort {
    pub fn is_violation(&self) -> bool {
        matches!(self.kind, AbortKind::Violation(_))
    }

    /// Conjoins `running`, the condition that no earlier abort has halted the step, to this abort's condition.
    /// Then removes from `running` the executions that this abort halts.
    pub fn sequence_after(self, running: &mut Cond) -> GuardedAbort {
        let condition = *running & self.condition;
        if !self.is_violation() {
            *running &= !self.condition;
        }
        GuardedAbort { condition, ..self }
    }
}

/// The aborts of one step.
#[derive(Default)]
pub struct StepAborts {
    /// In order of evaluation: the first abort whose condition holds is the one that happens.
    pub list: Vec<GuardedAbort>,
    /// Whether the condition of the last abort is `true`, so that nothing after it is executed.
    pub has_unconditional_abort: bool,
    /// If `Some`, collects the values that the current statement or clause reads, to show with a violation.
    pub values_read: Option<Vec<(Span, Value)>>,
}

impl StepAborts {
    pub fn push(&mut self, condition: Cond, kind: AbortKind) {
        if !condition.is_false() && !self.has_unconditional_abort {
            self.has_unconditional_abort = condition.is_true();
            self.list.push(GuardedAbort { condition, kind });
        }
    }

    /// The condition that some abort happens.
    pub fn any_condition(&self) -> Cond {
        Cond::any(self.list.iter().map(|abort| abort.condition))
    }

    /// The condition that the step stops or blocks. A violation need not halt the step: an execution that
    /// continues past one is a counterexample whatever it does afterwards.
    pub fn halt_condition(&self) -> Cond {
        Cond::any(self.list.iter().filter(|abort| !abort.is_violation()).map(|abort| abort.condition))
    }

    /// Removes and returns all aborts.
    pub fn take(&mut self) -> Vec<GuardedAbort> {
        self.has_unconditional_abort = false;
        std::mem::take(&mut self.list)
    }

    /// For a concrete evaluation: removes all aborts, and returns the first if it is a violation.
    pub fn take_first_violation(&mut self) -> Option<Violation> {
        match self.take().into_iter().next()?.kind {
            AbortKind::Violation(violation) => Some(*violation),
            AbortKind::AssumptionFailed(_) | AbortKind::Blocked | AbortKind::BoundExceeded(_) => None,
        }
    }
}
