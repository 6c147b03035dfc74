//! Loads a program, and runs commands on it in a thread pool and within its deadline.

use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use itertools::Itertools;

use super::options::Options;
use super::report::Report;
use super::verdict::{JobResult, combine_results};
use crate::base::budget::{self, AbortReason, Deadline};
use crate::base::source::{Diagnostic, SourceMap};
use crate::base::{limits, memory};
use crate::engine::EngineConfig;
use crate::frontend::minimp::{lower, syntax};
use crate::ir::{self, Harness};
use crate::{frontend, semantics};

/// Used if neither the options nor the program give process counts.
const DEFAULT_PROCESS_COUNTS: RangeInclusive<usize> = 1..=4;

/// A well-formed program, with the options for checking it.
pub struct Program {
    /// One for each function to check. Under `--modular` a function may have several.
    pub(crate) harnesses: Vec<Arc<Harness>>,
    /// Under `--modular`: the harnesses with the real calls, for when contract stubs do not suffice.
    pub(super) unstubbed_harnesses: Vec<Arc<Harness>>,
    pub(super) process_counts: RangeInclusive<usize>,
    pub(super) options: Options,
    pub(super) config: EngineConfig,
    pub(super) warnings: Vec<Diagnostic>,
    pub(super) deadline: Deadline,
    pub(super) start_time: Instant,
    pub(super) front_end_time: Duration,
}

impl Program {
    /// Reads the program at `path`. The error is a report that says why it is rejected.
    /// The timeout of `options` starts now.
    pub fn load(path: impl AsRef<Path>, options: &Options) -> Result<Program, Box<Report>> {
        Program::compile(path.as_ref(), None, options)
    }

    /// Like [`Program::load`], for `text` in memory. `name` is shown in reports, and locates includes.
    pub fn parse(name: &str, text: &str, options: &Options) -> Result<Program, Box<Report>> {
        Program::compile(Path::new(name), Some(text), options)
    }

    fn compile(path: &Path, text: Option<&str>, options: &Options) -> Result<Program, Box<Report>> {
        let start_time = Instant::now();
        let deadline = Deadline::after(options.timeout);
        run_in_pool(1, &deadline, || Program::run_front_end(path, text, options, &deadline, start_time))
            .unwrap_or_else(|reason| Err(Box::new(Report::aborted(Arc::default(), reason))))
    }

    fn run_front_end(
        path: &Path,
        text: Option<&str>,
        options: &Options,
        deadline: &Deadline,
        start_time: Instant,
    ) -> Result<Program, Box<Report>> {
        let parsed = syntax::load_program(path, text);
        let reject_all = |errors| Box::new(Report::rejected(Arc::new(parsed.sources.clone()), errors));
        let reject = |error| reject_all(vec![error]);
        if !parsed.errors.is_empty() {
            return Err(reject_all(parsed.errors.clone()));
        }
        let defines = options.parse_defines().map_err(reject)?;
        let lowered = lower::lower_program(&parsed, &defines, options.buffer);
        if !lowered.errors.is_empty() {
            return Err(reject_all(lowered.errors));
        }

        let function = options.function.as_deref();
        let process_counts = resolve_process_counts(&lowered.program, options).map_err(reject)?;
        let modular_harnesses = if options.modular {
            Some(frontend::build_modular_harnesses(&lowered.program, function, *process_counts.end()).map_err(reject)?)
        } else {
            None
        };
        let real_harnesses = frontend::build_harnesses(&lowered.program, function).map_err(reject)?;
        let mut warnings = lowered.warnings;
        warnings.extend(frontend::warn_of_skipped_properties(&lowered.program, &real_harnesses));
        let (harnesses, unstubbed_harnesses) = match modular_harnesses {
            Some(modular_harnesses) => (modular_harnesses, real_harnesses),
            None => (real_harnesses, Vec::new()),
        };
        tracing::debug!(harness_count = harnesses.len(), ?process_counts, "loaded the program");
        Ok(Program {
            harnesses: harnesses.into_iter().map(Arc::new).collect(),
            unstubbed_harnesses: unstubbed_harnesses.into_iter().map(Arc::new).collect(),
            process_counts,
            options: options.clone(),
            config: options.to_engine_config(),
            warnings,
            deadline: deadline.clone(),
            start_time,
            front_end_time: start_time.elapsed(),
        })
    }

    /// The IR of each harness, as text.
    pub(crate) fn print_ir(&self) -> Result<String, Box<Report>> {
        self.run_with_deadline(|| Ok(self.harnesses.iter().map(|harness| ir::print_harness(harness)).join("\n")))
    }

    pub(crate) fn sources(&self) -> &Arc<SourceMap> {
        &self.harnesses[0].program.sources
    }

    /// Runs `body` in the thread pool. The error is a report of its diagnostic or its abort.
    pub(super) fn run_with_deadline<T: Send>(
        &self,
        body: impl FnOnce() -> Result<T, Diagnostic> + Send,
    ) -> Result<T, Box<Report>> {
        match run_in_pool(self.options.threads, &self.deadline, body) {
            Ok(Ok(value)) => Ok(value),
            Ok(Err(error)) => Err(Box::new(Report::rejected(self.sources().clone(), vec![error]))),
            Err(reason) => Err(Box::new(Report::aborted(self.sources().clone(), reason))),
        }
    }

    /// Runs `body` in the thread pool, and reports its results with the warnings and the times.
    pub(super) fn run_to_report(&self, body: impl FnOnce() -> Result<Vec<JobResult>, Diagnostic> + Send) -> Report {
        let mut report = match self.run_with_deadline(body) {
            Ok(results) => self.build_report(results),
            Err(report) => *report,
        };
        report.warnings = self.warnings.clone();
        report.total_time = self.start_time.elapsed();
        report.front_end_time = self.front_end_time;
        report
    }

    pub(super) fn build_report(&self, results: Vec<JobResult>) -> Report {
        let entry_functions = self.harnesses.iter().map(|harness| harness.program.entry.function).collect_vec();
        Report::new(self.sources().clone(), self.options.clone(), combine_results(&entry_functions, results))
    }
}

/// Runs `body` within `deadline`, on threads whose stacks are large enough for the nesting limits.
/// A `thread_count` of 0 means one thread for each core.
fn run_in_pool<T: Send>(
    thread_count: usize,
    deadline: &Deadline,
    body: impl FnOnce() -> T + Send,
) -> Result<T, AbortReason> {
    let requested_count =
        if thread_count == 0 { std::thread::available_parallelism().map_or(1, usize::from) } else { thread_count };
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(requested_count.min(memory::max_worker_count()))
        .stack_size(limits::STACK_BYTES)
        .build()
        .map_err(|error| AbortReason::LimitExceeded(format!("cannot start a thread: {error}")))?;
    pool.install(|| budget::run_with_budget(deadline.clone(), budget::UNLIMITED, body).result)
}

/// The process counts of `options`, or else those of the program's `processes` declaration, or else the default.
fn resolve_process_counts(program: &ir::Program, options: &Options) -> Result<RangeInclusive<usize>, Diagnostic> {
    let (span, counts) = match (&options.nprocs, &program.processes) {
        (Some(counts), _) => (None, Some(counts.clone())),
        (None, Some((min, max))) => (Some(min.span.to(max.span)), evaluate_declared_counts(program)),
        (None, None) => (None, Some(DEFAULT_PROCESS_COUNTS)),
    };
    if let Some(counts) = counts
        && 1 <= *counts.start()
        && counts.start() <= counts.end()
        && *counts.end() <= limits::MAX_PROCESS_COUNT
    {
        return Ok(*counts.start()..=*counts.end());
    }
    let message =
        format!("process counts range from 1 to the limit of {}, the smaller first", limits::MAX_PROCESS_COUNT);
    Err(Diagnostic { span, ..Diagnostic::without_span(message) })
}

fn evaluate_declared_counts(program: &ir::Program) -> Option<RangeInclusive<usize>> {
    let (min, max) = semantics::process_counts(program)?;
    Some(min.as_usize()?..=max.as_usize()?)
}
