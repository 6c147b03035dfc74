//! The `run` command: executes the program once, with a random schedule, and shows what it prints.

use serde_json::{Value as Json, json};

use super::arguments::{Format, InputArgs, OutputArgs};
use super::exit::{self, CommandResult, reject};
use super::input::{CommandFiles, load_program};
use super::output;
use super::streams::{self, PipeState};
use crate::base::index::ProcessId;
use crate::driver::{self, Options, RunResult};
use crate::report;

/// Receives the lines that the program prints. Text is streamed, and JSON is collected for the final object.
struct OutputSink {
    format: Format,
    json_lines: Vec<Json>,
    write_error: Option<String>,
}

impl OutputSink {
    /// Returns whether the execution should continue.
    fn write_lines(&mut self, lines: &[(ProcessId, &str)]) -> bool {
        if self.format == Format::Json {
            self.json_lines.extend(lines.iter().map(|(pid, text)| json!({ "process": pid.index(), "text": text })));
            return true;
        }
        let is_unsafe_for_terminal = |character: char| character.is_control() && !"\n\t".contains(character);
        let mut text = String::new();
        for (_, line) in lines {
            text += &line.replace(is_unsafe_for_terminal, " ");
            text.push('\n');
        }
        match streams::print_plain(&text) {
            Ok(state) => state == PipeState::Open,
            Err(error) => {
                self.write_error = Some(error);
                false
            }
        }
    }
}

pub fn run_program(input: &InputArgs, seed: u64, output: &OutputArgs) -> CommandResult {
    let options = input.model.apply_to(Options::default());
    let program = load_program(&input.file, &options, CommandFiles { inputs: &[], outputs: &output.paths() })?;
    let mut sink = OutputSink { format: output.format, json_lines: Vec::new(), write_error: None };
    let result = driver::run(&program, seed, &mut |lines| sink.write_lines(lines));
    if let Some(error) = sink.write_error {
        return Err(reject(error));
    }
    let program_output = Json::from(sink.json_lines);
    match result {
        RunResult::Report(report) => {
            Ok(output::print_report_with_program_output(&report, output, Some(program_output)))
        }
        RunResult::Mismatch(reason) => Err(reject(format!("this program cannot be run on its own: {reason}"))),
        RunResult::NoViolation(execution) => {
            output::report_stale_files(output);
            print_run_summary(&report::describe_run(&execution), output.format, program_output)
        }
    }
}

fn print_run_summary(summary: &str, format: Format, program_output: Json) -> CommandResult {
    match format {
        Format::Json => {
            let mut object = report::render_json_without_verdict(summary);
            object["output"] = program_output;
            streams::print_plain(&format!("{object:#}\n")).map_err(reject)?;
        }
        // Standard output holds only what the program printed.
        Format::Text => streams::print_error(&format!("{summary}\n")),
    }
    Ok(exit::SUCCESS)
}
