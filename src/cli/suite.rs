//! The `suite` command: runs the expectations of many files in parallel, and prints the results in file order.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;

use itertools::Itertools;

use super::arguments::{Format, Shard, SuiteArgs};
use super::exit::{self, CommandResult, reject};
use super::expectation::{Expectation, parse_expectations};
use super::suite_check::SuiteCheck;
use super::{files, streams};
use crate::base::budget::Deadline;
use crate::base::{limits, memory, source};
use crate::report::{self, SuiteResults, TestResult};

/// A program that has at least one expectation.
struct TestFile<'a> {
    path: &'a Path,
    expectations: Vec<Expectation>,
}

pub fn run_suite(arguments: &SuiteArgs) -> CommandResult {
    let program_paths = find_programs(&arguments.paths).map_err(reject)?;
    let program_paths = program_paths.iter().map(PathBuf::as_path).collect_vec();
    if let Some(junit_path) = &arguments.junit {
        files::validate_output_path(junit_path, &program_paths).map_err(reject)?;
    }
    let test_files = read_test_files(&program_paths).map_err(reject)?;
    if test_files.is_empty() {
        return Err(reject("found no `// expect:` line in any .mmp file there"));
    }
    let checks = select_checks(&test_files, arguments);
    let results = run_checks(&checks, arguments);
    print_results(&SuiteResults { skipped_count: checks.len() - results.len(), results }, arguments)
}

/// The files among `paths`, and the `.mmp` files under its directories, in a fixed order.
fn find_programs(paths: &[PathBuf]) -> Result<Vec<PathBuf>, String> {
    let mut program_paths = Vec::new();
    for path in paths {
        for entry in walkdir::WalkDir::new(path).follow_links(true).sort_by_file_name() {
            let entry = entry.map_err(|error| error.to_string())?;
            let is_named_directly = entry.depth() == 0;
            if entry.file_type().is_file() && (is_named_directly || files::has_program_extension(entry.path())) {
                program_paths.push(entry.into_path());
            }
        }
    }
    Ok(program_paths.into_iter().unique().collect())
}

fn read_test_files<'a>(paths: &[&'a Path]) -> Result<Vec<TestFile<'a>>, String> {
    let mut test_files = Vec::new();
    for &path in paths {
        // A file that is too long, or not UTF-8, may expect to be rejected, so it is read leniently.
        let bytes = source::read_prefix(path, limits::MAX_FILE_BYTES)?;
        let expectations = parse_expectations(&String::from_utf8_lossy(&bytes));
        if !expectations.is_empty() {
            test_files.push(TestFile { path, expectations });
        }
    }
    Ok(test_files)
}

/// Applies `--shard` and `--only-line`.
fn select_checks<'a>(test_files: &'a [TestFile], arguments: &'a SuiteArgs) -> Vec<SuiteCheck<'a>> {
    let shard = arguments.shard.unwrap_or(Shard { number: 1, count: 1 });
    let mut checks = Vec::new();
    for file in test_files.iter().skip(shard.number - 1).step_by(shard.count) {
        for expectation in &file.expectations {
            if arguments.only_line.is_none_or(|line| line == expectation.line) {
                checks.push(SuiteCheck { path: file.path, expectation, engine_args: &arguments.engine_args });
            }
        }
    }
    checks
}

/// Returns the results in the order of `checks`. After an interrupt there are fewer results than checks.
fn run_checks(checks: &[SuiteCheck], arguments: &SuiteArgs) -> Vec<TestResult> {
    let core_count = std::thread::available_parallelism().map_or(1, usize::from);
    let requested_job_count = arguments.jobs.map_or(core_count, usize::from);
    let job_count = requested_job_count.min(checks.len()).min(memory::max_worker_count()).max(1);
    let threads_per_job = core_count.div_ceil(job_count).max(2).min(memory::max_worker_count() / job_count);
    let next_index = AtomicUsize::new(0);
    let (sender, receiver) = mpsc::channel();
    std::thread::scope(|scope| {
        for _ in 0..job_count {
            let sender = sender.clone();
            let next_index = &next_index;
            scope.spawn(move || {
                while Deadline::default().abort_reason().is_none() {
                    let index = next_index.fetch_add(1, Ordering::Relaxed);
                    let Some(check) = checks.get(index) else { break };
                    let is_only_check = checks.len() == 1;
                    let result =
                        if is_only_check { check.run(threads_per_job) } else { check.run_isolated(threads_per_job) };
                    sender.send((index, result)).ok();
                }
            });
        }
        drop(sender);
        collect_in_order(receiver, arguments.format)
    })
}

/// Orders the results by their index, and prints each as soon as all earlier ones have arrived.
fn collect_in_order(indexed_results: impl IntoIterator<Item = (usize, TestResult)>, format: Format) -> Vec<TestResult> {
    let mut results = Vec::new();
    let mut pending_results = BTreeMap::new();
    for (index, result) in indexed_results {
        pending_results.insert(index, result);
        while let Some(result) = pending_results.remove(&results.len()) {
            if format == Format::Text {
                streams::print_styled(&result.render_text()).ok();
            }
            results.push(result);
        }
    }
    results
}

fn print_results(suite: &SuiteResults, arguments: &SuiteArgs) -> CommandResult {
    if let Some(junit_path) = &arguments.junit {
        files::write_output(junit_path, &report::render_junit(&suite.results)).map_err(reject)?;
    }
    let text = match arguments.format {
        Format::Text => format!("\n{}\n", suite.render_totals()),
        Format::Json => format!("{:#}\n", suite.render_json()),
    };
    streams::print_plain(&text).map_err(reject)?;
    Ok(if suite.failed_count() + suite.skipped_count == 0 { exit::SUCCESS } else { exit::FAILURE })
}
