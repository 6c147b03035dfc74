//! Runs one expectation of a suite.

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::process::Command;
use std::sync::Mutex;
use std::time::Instant;

use itertools::Itertools;

use super::arguments::{EngineArgs, ModelArgs};
use super::expectation::{Expectation, ExpectationCommand};
use super::shell;
use crate::base::memory;
use crate::driver::{self, Options, Program, Report};
use crate::report::{self, TestFailure, TestResult};

pub struct SuiteCheck<'a> {
    pub path: &'a Path,
    pub expectation: &'a Expectation,
    /// The suite's own options. Those of the expectation override them.
    pub engine_args: &'a EngineArgs,
}

impl SuiteCheck<'_> {
    pub fn run(&self, thread_count: usize) -> TestResult {
        let start_time = Instant::now();
        let failure = self.find_failure(thread_count);
        let Expectation { line, command, outcomes, option_words, .. } = self.expectation;
        let name = format!("line {line}: {command} {}: {outcomes}", option_words.join(" "));
        TestResult {
            file: self.path.display().to_string(),
            name: name.replace(char::is_control, " "),
            time: start_time.elapsed(),
            failure,
        }
    }

    /// Runs the check beside others. The memory limit is for the whole process, so if it was reached meanwhile,
    /// another check may be the cause. This one is then repeated in a child process, one such process at a time.
    pub fn run_isolated(&self, thread_count: usize) -> TestResult {
        static CHILD_PROCESS_LOCK: Mutex<()> = Mutex::new(());
        let exhaustion_count = memory::exhaustion_count();
        let mut result = self.run(thread_count);
        if memory::exhaustion_count() != exhaustion_count {
            let _guard = CHILD_PROCESS_LOCK.lock();
            result.failure = self.find_failure_in_child_process().unwrap_or_else(|error| {
                let message = format!("the check ran out of memory and could not be repeated: {error}");
                Some(TestFailure { message, details: String::new() })
            });
        }
        result
    }

    fn find_failure(&self, thread_count: usize) -> Option<TestFailure> {
        let report = match &self.expectation.model_args {
            Ok(model_args) => self.compute_report(model_args, thread_count),
            Err(error) => {
                let message = format!("the expectation cannot be read: {error}");
                return Some(TestFailure { message, details: String::new() });
            }
        };
        let actual = self.expectation.describe_mismatch(&report)?;
        Some(TestFailure {
            message: format!("expected {}, got {actual}", self.expectation.outcomes),
            details: format!("repeat: minimp {}\n\n{}", self.format_arguments(), report::render_plain_text(&report)),
        })
    }

    fn compute_report(&self, model_args: &ModelArgs, thread_count: usize) -> Report {
        let suite_options = self.engine_args.apply_to(Options { threads: thread_count, ..Options::default() });
        let program = match Program::load(self.path, &model_args.apply_to(suite_options)) {
            Ok(program) => program,
            Err(report) => return *report,
        };
        match self.expectation.command {
            ExpectationCommand::Check => program.check(),
            ExpectationCommand::Prove => driver::prove(&program, None),
        }
    }

    /// The arguments that repeat this check, quoted for a shell.
    fn format_arguments(&self) -> String {
        let mut arguments = vec![OsString::from(self.expectation.command.to_string())];
        arguments.push(shell::as_operand(self.path).into_os_string());
        arguments.extend(self.engine_args.to_arguments().into_iter().map(OsString::from));
        arguments.extend(self.expectation.option_words.iter().map(OsString::from));
        arguments.iter().map(|argument| shell::quote_argument(argument)).join(" ")
    }

    fn find_failure_in_child_process(&self) -> io::Result<Option<TestFailure>> {
        let output = Command::new(std::env::current_exe()?)
            .args(["suite", "--format", "json", "--only-line", &self.expectation.line.to_string()])
            .args(self.engine_args.to_arguments())
            .arg(shell::as_operand(self.path))
            .output()?;
        let report: serde_json::Value =
            serde_json::from_slice(&output.stdout).map_err(|_| io::Error::other(output.status.to_string()))?;
        let result = report["results"].get(0).ok_or_else(|| io::Error::other("it gave no result"))?;
        let Some(message) = result["failure"].as_str() else { return Ok(None) };
        let details = result["details"].as_str().unwrap_or_default();
        Ok(Some(TestFailure { message: message.to_owned(), details: details.to_owned() }))
    }
}
