//! The interface that each solver implements, and the ways in which a solver can fail.

use crate::base::budget::{self, AbortReason};
use crate::smt::term::{Query, Term};

pub(super) trait Backend {
    /// A satisfying value for each of `query.variables`, or `None` if `query` is unsatisfiable.
    ///
    /// Aborts if the solver fails or the budget is exhausted.
    fn check_sat(&mut self, query: Query) -> Option<Vec<Term>>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum FailureKind {
    /// The solver works, but did not decide this query. An optional query may ignore that.
    Unknown,
    /// The solver did not start, crashed, reported an error or gave an invalid response. That is never ignored.
    Error,
}

/// Why a solver gave neither `sat` nor `unsat`.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct SolverFailure {
    pub kind: FailureKind,
    pub message: String,
}

impl SolverFailure {
    pub fn unknown(message: impl Into<String>) -> SolverFailure {
        SolverFailure { kind: FailureKind::Unknown, message: message.into() }
    }

    pub fn error(message: impl Into<String>) -> SolverFailure {
        SolverFailure { kind: FailureKind::Error, message: message.into() }
    }

    pub fn abort(self) -> ! {
        budget::abort(match self.kind {
            FailureKind::Unknown => AbortReason::SolverUnknown(self.message),
            FailureKind::Error => AbortReason::SolverError(self.message),
        })
    }
}
