//! The driver: loads a program, schedules the engines on each of its instances, and derives the verdict.
//!
//! A *job* checks one harness at one process count. `portfolio` schedules the jobs and their engines, `validate`
//! replays every witness that an engine returns, and `verdict` combines the results.

mod check;
mod dump;
mod job;
mod minimize;
mod modular;
mod options;
mod portfolio;
mod program;
mod prove;
mod report;
mod run;
mod validate;
mod verdict;
mod witness;

pub use dump::{QueryKind, decode, dump};
pub use options::{Engine, Options};
pub use program::Program;
pub use prove::prove;
#[cfg(test)]
pub use prove::prove_by_induction;
pub use report::{JobExecution, Report};
pub use run::{RunResult, replay, run};
pub use verdict::{JobResult, JobStatus, ReachedGoal};
