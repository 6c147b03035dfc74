//! A suite's results as text and as JSON.

use std::time::Duration;

use anstyle::AnsiColor;
use serde_json::{Value as Json, json};

use super::json::SCHEMA_VERSION;
use super::style::{apply_style, sanitize};

/// The text output shows only the first lines of a failure's details.
const MAX_DETAIL_LINES: usize = 4;

/// The result of checking one expectation.
pub struct TestResult {
    pub file: String,
    pub name: String,
    pub time: Duration,
    pub failure: Option<TestFailure>,
}

pub struct TestFailure {
    /// One line that says what went wrong.
    pub message: String,
    pub details: String,
}

impl TestResult {
    pub fn render_text(&self) -> String {
        let status = match self.failure {
            Some(_) => apply_style(AnsiColor::Red.on_default(), "FAIL"),
            None => apply_style(AnsiColor::Green.on_default(), "ok  "),
        };
        let mut text = format!("{status} {} {}\n", sanitize(&self.file), self.name);
        if let Some(TestFailure { message, details }) = &self.failure {
            let detail_lines = details.lines().take(MAX_DETAIL_LINES).filter(|line| !line.is_empty());
            for line in std::iter::once(message.as_str()).chain(detail_lines) {
                text += &format!("       {}\n", sanitize(line));
            }
        }
        text
    }

    fn render_json(&self) -> Json {
        let message = self.failure.as_ref().map(|failure| &failure.message);
        let details = self.failure.as_ref().map(|failure| &failure.details);
        json!({ "file": self.file, "name": self.name, "failure": message, "details": details })
    }
}

pub struct SuiteResults {
    pub results: Vec<TestResult>,
    /// The tests that did not run because of an interrupt.
    pub skipped_count: usize,
}

impl SuiteResults {
    pub fn failed_count(&self) -> usize {
        self.results.iter().filter(|result| result.failure.is_some()).count()
    }

    fn passed_count(&self) -> usize {
        self.results.len() - self.failed_count()
    }

    pub fn render_totals(&self) -> String {
        let mut totals = format!("{} passed, {} failed", self.passed_count(), self.failed_count());
        if self.skipped_count > 0 {
            totals += &format!(", {} skipped", self.skipped_count);
        }
        totals
    }

    pub fn render_json(&self) -> Json {
        json!({
            "schema": SCHEMA_VERSION,
            "passed": self.passed_count(),
            "failed": self.failed_count(),
            "skipped": self.skipped_count,
            "results": self.results.iter().map(TestResult::render_json).collect::<Json>(),
        })
    }
}
