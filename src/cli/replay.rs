//! The `replay` command: executes a saved counterexample on a program that may have been edited since.

use std::path::Path;

use super::arguments::{Format, InputArgs, OutputArgs};
use super::exit::{self, CommandResult, reject};
use super::input::{CommandFiles, load_program};
use super::{output, streams};
use crate::base::verdict::Verdict;
use crate::base::{limits, source};
use crate::driver::{self, Options, Program, RunResult};
use crate::report::{self, SavedTrace};

pub fn replay_trace(input: &InputArgs, trace_path: &Path, output: &OutputArgs) -> CommandResult {
    let reject_trace = |reason: String| reject(format!("cannot use {} as a trace: {reason}", trace_path.display()));
    let trace_text = source::read_text(trace_path, limits::MAX_DATA_BYTES).map_err(reject)?;
    let trace = SavedTrace::from_json(&trace_text).map_err(reject_trace)?;
    let saved_options = trace.to_options().map_err(reject_trace)?;
    let witness = trace.to_witness().map_err(reject_trace)?;
    // The recorded choices depend on whether calls were stubbed, so the trace decides that.
    let options = Options { modular: saved_options.modular, ..input.model.apply_to(saved_options) };
    let program =
        load_program(&input.file, &options, CommandFiles { inputs: &[trace_path], outputs: &output.paths() })?;

    let result = if trace.is_unreachable_goal() {
        check_goals_again(&program)
    } else {
        driver::replay(&program, &trace.entry, &witness)
    };
    let saved_violation = format!("the saved violation ({} at line {})", trace.kind.escape_debug(), trace.line);
    match result {
        RunResult::Report(report) => {
            let has_different_kind = report.kind().is_some_and(|kind| kind.to_string() != trace.kind);
            if has_different_kind && output.format == Format::Text {
                let notice = format!("This execution now has another violation than {saved_violation}.\n");
                streams::print_styled(&notice).map_err(reject)?;
            }
            Ok(output::print_report(&report, output))
        }
        RunResult::Mismatch(reason) => Err(reject(format!("the trace does not match the program: {reason}"))),
        RunResult::NoViolation(_) => {
            output::report_stale_files(output);
            let summary =
                format!("{saved_violation} does not reproduce in this execution; `minimp check` covers the others");
            let text = match output.format {
                Format::Json => format!("{:#}\n", report::render_json_without_verdict(&summary)),
                Format::Text => format!("{summary}\n"),
            };
            streams::print_plain(&text).map_err(reject)?;
            Ok(exit::SUCCESS)
        }
    }
}

/// An unreachable goal is a property of all executions, so there is no single one to replay.
fn check_goals_again(program: &Program) -> RunResult {
    let report = program.check();
    if report.verdict() == Verdict::Verified {
        RunResult::NoViolation(Box::default())
    } else {
        RunResult::Report(Box::new(report))
    }
}
