//! Prints a report, and writes the files that go with it.

use std::path::Path;

use super::arguments::{Format, OutputArgs};
use super::{exit, files, shell, streams};
use crate::base::verdict::Verdict;
use crate::driver::Report;
use crate::report::{self, Layout, SavedTrace};

/// Returns the exit code, as do the other `print_` functions.
pub fn print_report(report: &Report, output: &OutputArgs) -> u8 {
    print_report_with_program_output(report, output, None)
}

/// `program_output` becomes the field `output` of a JSON report.
pub fn print_report_with_program_output(
    report: &Report,
    output: &OutputArgs,
    program_output: Option<serde_json::Value>,
) -> u8 {
    let mut errors = Vec::new();
    let print_result = match output.format {
        Format::Json => print_json(report, output, program_output),
        Format::Text => print_text(report, output),
    };
    errors.extend(print_result.err());
    if let Some(path) = &output.html {
        let has_html_report = report.verdict() != Verdict::Rejected;
        errors.extend(write_if_present(path, has_html_report.then(|| report::render_html(report))).err());
    }
    if let Some(path) = &output.save_trace {
        errors.extend(write_if_present(path, SavedTrace::from_report(report).map(|trace| trace.to_json())).err());
    }
    for error in &errors {
        streams::print_error(&format!("error: {}\n", error.replace(char::is_control, " ")));
    }
    if errors.is_empty() { exit::to_exit_code(report) } else { exit::REJECTED }
}

/// Prints why a command failed. Its output paths may not have been validated, so no file is written.
pub fn print_failure(report: &Report, output: &OutputArgs) -> u8 {
    let without_files = OutputArgs { verbose: output.verbose, ..OutputArgs::with_format(output.format) };
    let exit_code = print_report(report, &without_files);
    report_stale_files(output);
    exit_code
}

pub fn print_report_to_stderr(report: &Report) -> u8 {
    let layout = Layout { width: terminal_width(), verbose: false };
    streams::print_error(&report::render_text(report, layout));
    exit::to_exit_code(report)
}

fn print_json(report: &Report, output: &OutputArgs, program_output: Option<serde_json::Value>) -> Result<(), String> {
    let mut json = report::render_json(report);
    if let Some(program_output) = program_output {
        json["output"] = program_output;
    }
    if output.stats {
        json["stats"] = report::render_stats_json(report);
    }
    streams::print_plain(&format!("{json:#}\n"))?;
    Ok(())
}

fn print_text(report: &Report, output: &OutputArgs) -> Result<(), String> {
    if report.verdict() == Verdict::Rejected {
        print_report_to_stderr(report);
        return Ok(());
    }
    let mut text = report::render_text(report, Layout { width: terminal_width(), verbose: output.verbose });
    if output.stats {
        text += &report::render_stats(report);
    }
    streams::print_styled(&text)?;
    Ok(())
}

fn terminal_width() -> usize {
    const MIN_WIDTH: usize = 40;
    const MAX_WIDTH: usize = 400;
    let from_environment = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok());
    let from_terminal = || {
        let (terminal_size::Width(width), _) = terminal_size::terminal_size_of(std::io::stdout())?;
        Some(usize::from(width))
    };
    from_environment.or_else(from_terminal).unwrap_or(Layout::default().width).clamp(MIN_WIDTH, MAX_WIDTH)
}

fn write_if_present(path: &Path, content: Option<String>) -> Result<(), String> {
    let Some(content) = content else {
        report_stale_file(path);
        return Ok(());
    };
    files::write_output(path, &content)
}

/// For a command that ends without writing its output files.
pub fn report_stale_files(output: &OutputArgs) {
    for path in output.paths() {
        report_stale_file(path);
    }
}

/// An output that is not written is left as it is, and must not be taken for a result of this command.
fn report_stale_file(path: &Path) {
    if path.is_file() {
        let name = shell::quote_argument(path.as_os_str());
        streams::print_error(&format!("note: {name} was not written, so it is unchanged from before this command\n"));
    }
}
