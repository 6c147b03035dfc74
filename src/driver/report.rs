//! The result of a whole command, which `crate::report` renders.

use std::sync::Arc;
use std::time::Duration;

use super::options::{Engine, Options};
use super::verdict::{CombinedResults, JobResult, JobStatus};
use crate::base::budget::AbortReason;
use crate::base::source::{Diagnostic, SourceMap};
use crate::base::verdict::{Kind as ViolationKind, Verdict, Violation};
use crate::machine::Execution;

#[derive(Clone)]
pub struct Report {
    pub(crate) verdict: Verdict,
    pub(crate) sources: Arc<SourceMap>,
    pub(crate) options: Options,
    pub(crate) errors: Vec<Diagnostic>,
    pub(crate) warnings: Vec<Diagnostic>,
    /// In order of increasing process count, up to and including the first violation.
    pub(crate) results: Vec<JobResult>,
    /// Why there are no results, unless the program was rejected.
    pub(crate) abort_reason: Option<AbortReason>,
    pub(crate) total_time: Duration,
    pub(crate) front_end_time: Duration,
}

/// An execution, with the result of the job that found it.
#[derive(Clone, Copy)]
pub struct JobExecution<'r> {
    pub result: &'r JobResult,
    pub execution: &'r Execution,
}

impl Report {
    fn empty(verdict: Verdict, sources: Arc<SourceMap>) -> Report {
        Report {
            verdict,
            sources,
            options: Options::default(),
            errors: Vec::new(),
            warnings: Vec::new(),
            results: Vec::new(),
            abort_reason: None,
            total_time: Duration::ZERO,
            front_end_time: Duration::ZERO,
        }
    }

    pub(super) fn new(sources: Arc<SourceMap>, options: Options, combined: CombinedResults) -> Report {
        Report { options, results: combined.results, ..Report::empty(combined.verdict, sources) }
    }

    pub(crate) fn rejected(sources: Arc<SourceMap>, errors: Vec<Diagnostic>) -> Report {
        Report { errors, ..Report::empty(Verdict::Rejected, sources) }
    }

    pub(super) fn aborted(sources: Arc<SourceMap>, reason: AbortReason) -> Report {
        Report { abort_reason: Some(reason), ..Report::empty(Verdict::Unknown, sources) }
    }

    /// The verdict over all process counts and functions.
    pub fn verdict(&self) -> Verdict {
        self.verdict
    }

    /// The kind of the violation, if there is one.
    pub fn kind(&self) -> Option<ViolationKind> {
        self.violation().map(|violation| violation.kind)
    }

    /// The 1-based line at which the violation is reported.
    pub fn line(&self) -> Option<usize> {
        self.violation().map(|violation| self.sources.line(violation.span))
    }

    pub(crate) fn counterexample(&self) -> Option<JobExecution<'_>> {
        let result = self.results.last()?;
        Some(JobExecution { result, execution: result.execution()? })
    }

    pub(crate) fn violation(&self) -> Option<&Violation> {
        self.counterexample()?.execution.violation.as_ref()
    }

    /// The message of a bug in minimp itself, which invalidates the verdict.
    pub(crate) fn internal_error(&self) -> Option<&str> {
        for result in &self.results {
            if let JobStatus::Unknown(AbortReason::InternalError(message)) = &result.status {
                return Some(message);
            }
        }
        if let Some(AbortReason::InternalError(message)) = &self.abort_reason { Some(message) } else { None }
    }

    /// The engine of the last result with the worst verdict.
    pub(crate) fn engine(&self) -> Option<Engine> {
        self.results.iter().max_by_key(|result| result.verdict()).map(|result| result.engine)
    }
}
