//! Verdicts and property violations.

use strum::{Display, EnumIter, EnumString};

use crate::base::index::ProcessId;
use crate::base::source::Span;

/// The result of a check. The verdict for several process counts or functions is the maximum of their verdicts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display, EnumString, EnumIter)]
#[strum(serialize_all = "kebab-case")]
pub enum Verdict {
    /// No execution of any length has a violation.
    Verified,
    /// There is no violation, but in every execution some process stops at a false `assume`.
    Vacuous,
    /// There is no violation within the unwinding bound, but some execution exceeds the bound.
    Bounded,
    /// A timeout or a resource limit was reached, the solver failed, or an induction was inconclusive.
    Unknown,
    /// A counterexample was found and validated by replay.
    Violation,
    /// The program, an input file or an option is invalid.
    Rejected,
}

/// The kinds of violation. The language reference defines each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display, EnumString, EnumIter)]
#[strum(serialize_all = "kebab-case")]
#[allow(missing_docs)]
#[non_exhaustive]
pub enum Kind {
    Assertion,
    DivisionByZero,
    IndexOutOfBounds,
    Uninitialized,
    InvalidPeer,
    InvalidArgument,
    ShapeMismatch,
    Deadlock,
    Unreceived,
    Nontermination,
    Precondition,
    Postcondition,
    Assigns,
    Waitsfor,
    CollectiveMismatch,
    CollectiveMessage,
    Invariant,
    Unreachable,
    Spec,
}

impl Kind {
    /// Whether `prove` checks this kind: an error in a single step, or a violated invariant.
    pub(crate) fn is_provable(self) -> bool {
        match self {
            Kind::Assertion
            | Kind::DivisionByZero
            | Kind::IndexOutOfBounds
            | Kind::Uninitialized
            | Kind::InvalidPeer
            | Kind::InvalidArgument
            | Kind::ShapeMismatch
            | Kind::Precondition
            | Kind::Postcondition
            | Kind::Assigns
            | Kind::Invariant => true,
            Kind::Deadlock
            | Kind::Unreceived
            | Kind::Nontermination
            | Kind::Waitsfor
            | Kind::CollectiveMismatch
            | Kind::CollectiveMessage
            | Kind::Unreachable
            | Kind::Spec => false,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Violation {
    pub kind: Kind,
    /// The statement, clause or invariant that fails.
    pub span: Span,
    /// The span that a report underlines. It may be inside a definition that `span` refers to.
    pub primary_span: Span,
    pub process: Option<ProcessId>,
    pub message: String,
    /// The subexpressions that were evaluated before the failure, with their formatted values.
    pub values: Vec<(Span, String)>,
    /// Secondary spans and their labels.
    pub related: Vec<(Span, String)>,
    /// Whether it only shows that a contract stub cannot soundly replace a call. Such a violation is never reported.
    pub is_stub_obligation: bool,
}

impl Violation {
    pub fn new(kind: Kind, span: Span, process: Option<ProcessId>, message: String) -> Violation {
        Violation {
            kind,
            span,
            primary_span: span,
            process,
            message,
            values: Vec::new(),
            related: Vec::new(),
            is_stub_obligation: false,
        }
    }

    pub fn with_related(mut self, span: Span, label: String) -> Violation {
        self.related.push((span, label));
        self
    }
}
