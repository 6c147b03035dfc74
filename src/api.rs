//! The library's public types. They wrap the driver and the renderers, which stay private.

use std::fmt;
use std::path::Path;

use crate::base::verdict::{Kind, Verdict};
use crate::driver::{self, Options};
use crate::report;

/// A well-formed program, with the options for checking it.
pub struct Program(driver::Program);

impl Program {
    /// Reads the program at `path`. The error is a report that says why it is rejected.
    /// The timeout of `options` starts now.
    pub fn load(path: impl AsRef<Path>, options: &Options) -> Result<Program, Box<Report>> {
        driver::Program::load(path, options).map(Program).map_err(|rejection| Box::new(Report(*rejection)))
    }

    /// Like [`Program::load`], for `text` in memory. `name` is shown in reports, and locates includes.
    pub fn parse(name: &str, text: &str, options: &Options) -> Result<Program, Box<Report>> {
        driver::Program::parse(name, text, options).map(Program).map_err(|rejection| Box::new(Report(*rejection)))
    }

    /// Searches all executions for a violation, or proves that there is none.
    pub fn check(&self) -> Report {
        Report(self.0.check())
    }
}

/// The result of a check. Its `Display` is the text report, without color.
#[derive(Clone)]
pub struct Report(driver::Report);

impl Report {
    /// The verdict over all process counts and functions.
    pub fn verdict(&self) -> Verdict {
        self.0.verdict()
    }

    /// The kind of the violation, if there is one.
    pub fn kind(&self) -> Option<Kind> {
        self.0.kind()
    }

    /// The 1-based line at which the violation is reported.
    pub fn line(&self) -> Option<usize> {
        self.0.line()
    }

    /// The report as the JSON object that `--format json` prints.
    pub fn to_json(&self) -> String {
        format!("{:#}", report::render_json(&self.0))
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&report::render_plain_text(&self.0))
    }
}

impl fmt::Debug for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Lets `?` propagate a rejection.
impl std::error::Error for Report {}
