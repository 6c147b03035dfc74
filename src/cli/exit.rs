//! Exit codes, and the result type of a command.

use crate::base::source::Diagnostic;
use crate::base::verdict::Verdict;
use crate::driver::Report;

pub const SUCCESS: u8 = 0;
/// A violation was found, or a suite has a failed check.
pub const FAILURE: u8 = 1;
pub const REJECTED: u8 = 2;
/// The verdict is `bounded`, `vacuous` or `unknown`.
pub const INCONCLUSIVE: u8 = 3;
pub const INTERNAL_ERROR: u8 = 4;
/// By shell convention, 128 plus the number of `SIGINT`.
pub const INTERRUPTED: u8 = 130;

/// An exit code, or a report that is still to be printed and says why the command failed.
pub type CommandResult = Result<u8, Box<Report>>;

/// A report with the verdict `rejected` and one error that has no source location.
pub fn reject(message: impl Into<String>) -> Box<Report> {
    Box::new(Report::rejected(Default::default(), vec![Diagnostic::without_span(message)]))
}

pub fn to_exit_code(report: &Report) -> u8 {
    if report.internal_error().is_some() {
        return INTERNAL_ERROR;
    }
    match report.verdict() {
        Verdict::Verified => SUCCESS,
        Verdict::Violation => FAILURE,
        Verdict::Rejected => REJECTED,
        Verdict::Bounded | Verdict::Vacuous | Verdict::Unknown => INCONCLUSIVE,
    }
}
