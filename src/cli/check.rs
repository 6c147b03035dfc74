//! The commands that compute one report: `check`, `prove` and `decode`.

use std::path::Path;

use super::arguments::{InputArgs, OutputArgs, QueryOptions};
use super::exit::{CommandResult, reject};
use super::input::{CommandFiles, list_source_paths, load_program};
use super::spinner::Spinner;
use super::{files, output};
use crate::base::{limits, source};
use crate::driver::{self, Program, QueryKind, Report};

pub fn run_check(input: &InputArgs, output: &OutputArgs) -> CommandResult {
    compute_and_print(input, output, &[], |program| Ok(program.check()))
}

pub fn run_prove(input: &InputArgs, output: &OutputArgs, output_directory: Option<&Path>) -> CommandResult {
    compute_and_print(input, output, &[], |program| prove_and_dump(program, output_directory))
}

pub fn run_decode(input: &InputArgs, output: &OutputArgs, model_path: &Path, query: &QueryOptions) -> CommandResult {
    compute_and_print(input, output, &[model_path], |program| decode_model(program, model_path, query.query))
}

/// Loads the program, applies `compute_report` to it while a spinner runs, and prints the report.
fn compute_and_print(
    input: &InputArgs,
    output: &OutputArgs,
    other_inputs: &[&Path],
    compute_report: impl FnOnce(&Program) -> Result<Report, Box<Report>>,
) -> CommandResult {
    let spinner = Spinner::start();
    let options = input.model.apply_to(spinner.default_options());
    let program = load_program(&input.file, &options, CommandFiles { inputs: other_inputs, outputs: &output.paths() })?;
    let report = compute_report(&program)?;
    drop(spinner);
    Ok(output::print_report(&report, output))
}

/// Also writes the proof obligations to `output_directory`, if there is one.
fn prove_and_dump(program: &Program, output_directory: Option<&Path>) -> Result<Report, Box<Report>> {
    let Some(directory) = output_directory else { return Ok(driver::prove(program, None)) };
    let mut scripts = Vec::new();
    let report = driver::prove(program, Some(&mut scripts));
    std::fs::create_dir_all(directory)
        .map_err(|error| reject(format!("cannot create the directory {}: {error}", directory.display())))?;
    let source_paths = list_source_paths(program);
    for script in scripts {
        let path = directory.join(script.file_name);
        files::validate_output_path(&path, &source_paths).map_err(reject)?;
        files::write_output(&path, &script.text).map_err(reject)?;
    }
    Ok(report)
}

fn decode_model(program: &Program, model_path: &Path, query: QueryKind) -> Result<Report, Box<Report>> {
    if query == QueryKind::Bound {
        return Err(reject("a model of `--query bound` is not a counterexample, so there is nothing to decode"));
    }
    let path = if model_path == Path::new("-") { Path::new("/dev/stdin") } else { model_path };
    let solver_output = source::read_text(path, limits::MAX_DATA_BYTES).map_err(reject)?;
    Ok(driver::decode(program, &solver_output))
}
