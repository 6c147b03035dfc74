//! The output that all encoder passes append to: axioms, and the conditions from which queries are built.

use indexmap::IndexMap;

use crate::base::source::Span;
use crate::base::verdict::Kind as ViolationKind;
use crate::semantics::{AbortKind, BoundExceeded, GuardedAbort};
use crate::smt::term::Cond;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum AxiomSection {
    InputAssumptions,
    ChoiceRanges,
    Matching,
    Counting,
    Waits,
    ProgramOrder,
    DependencyOrder,
    ReadsFrom,
    StubPostconditions,
    UndoneEmissions,
}

impl AxiomSection {
    /// The comment above the section in a dump.
    pub fn title(self) -> &'static str {
        match self {
            AxiomSection::InputAssumptions => "The inputs satisfy the assumptions",
            AxiomSection::ChoiceRanges => "Choices lie in their ranges",
            AxiomSection::Matching => "FIFO matching: an executed receive takes the oldest sent message of its channel",
            AxiomSection::Counting => "Counting axioms: the consumed messages add up to the received ones",
            AxiomSection::Waits => "A blocked send or contract stub completes only when it is enabled",
            AxiomSection::ProgramOrder => "Program order: clocks increase along each process",
            AxiomSection::DependencyOrder => "Happens-before: a step follows its dependencies",
            AxiomSection::ReadsFrom => "Read-from: a read of a shared variable sees the latest write",
            AxiomSection::StubPostconditions => "A contract stub satisfies its postconditions",
            AxiomSection::UndoneEmissions => "No event follows those of an atomic block that is rolled back",
        }
    }
}

pub struct GuardedViolation {
    pub kind: ViolationKind,
    pub condition: Cond,
}

#[derive(Clone, Copy)]
pub struct GuardedBoundExceeded {
    pub exceeded: BoundExceeded,
    pub condition: Cond,
}

/// An assumption at which a process stops if `condition` holds.
pub struct FailedAssumption {
    pub span: Span,
    pub condition: Cond,
}

/// One evaluation of an assertion, a clause or a behavior.
pub struct EncodedCoveragePoint {
    pub span: Span,
    pub is_reached: Cond,
    /// Equivalent to `is_reached` if all processes terminate.
    pub path_condition: Cond,
}

#[derive(Default)]
pub struct Constraints {
    /// The sections are in the order of their first use.
    pub axioms: IndexMap<AxiomSection, Vec<Cond>>,
    pub violations: Vec<GuardedViolation>,
    pub exceeded_bounds: Vec<GuardedBoundExceeded>,
    pub failed_assumptions: Vec<FailedAssumption>,
    pub coverage_points: Vec<EncodedCoveragePoint>,
    /// Together, these state that no step outside the prefix could be executed next.
    pub quiescence: Vec<Cond>,
}

impl Constraints {
    pub fn add_axioms(&mut self, section: AxiomSection, axioms: impl IntoIterator<Item = Cond>) {
        self.axioms.entry(section).or_default().extend(axioms.into_iter().filter(|axiom| !axiom.is_true()));
    }

    pub fn add_violation(&mut self, kind: ViolationKind, condition: Cond) {
        if !condition.is_false() {
            self.violations.push(GuardedViolation { kind, condition });
        }
    }

    /// Adds an abort of code that is executed if `premise` holds.
    pub fn add_abort(&mut self, premise: Cond, abort: &GuardedAbort) {
        let condition = premise & abort.condition;
        if condition.is_false() {
            return;
        }
        match abort.kind {
            AbortKind::Violation(ref violation) => self.add_violation(violation.kind, condition),
            AbortKind::AssumptionFailed(span) => self.failed_assumptions.push(FailedAssumption { span, condition }),
            AbortKind::BoundExceeded(exceeded) => {
                self.exceeded_bounds.push(GuardedBoundExceeded { exceeded, condition })
            }
            AbortKind::Blocked => {}
        }
    }

    /// Adds the aborts, in evaluation order, of expressions that the encoder has evaluated under `premise`.
    pub fn add_evaluation_aborts(&mut self, premise: Cond, aborts: Vec<GuardedAbort>) {
        let mut is_running = Cond::TRUE;
        for abort in aborts {
            self.add_abort(premise, &abort.sequence_after(&mut is_running));
        }
    }

    pub fn any_assumption_fails(&self) -> Cond {
        Cond::any(self.failed_assumptions.iter().map(|assumption| assumption.condition))
    }

    /// The condition that no process can execute another step, and that none has stopped at an assumption.
    pub fn is_quiescent(&self) -> Cond {
        Cond::all(self.quiescence.iter().copied()) & !self.any_assumption_fails()
    }
}
