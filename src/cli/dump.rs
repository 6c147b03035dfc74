//! The `dump` command: writes the SMT-LIB query or the IR.

use std::path::Path;

use super::arguments::{DumpFormat, InputArgs, QueryOptions};
use super::exit::{self, CommandResult, reject};
use super::input::{CommandFiles, load_program};
use super::spinner::Spinner;
use super::{files, streams};
use crate::driver;

/// Writes to standard output if `output_path` is `None` or `-`.
pub fn run_dump(
    input: &InputArgs,
    query: &QueryOptions,
    format: DumpFormat,
    output_path: Option<&Path>,
) -> CommandResult {
    let spinner = Spinner::start();
    let options = input.model.apply_to(spinner.default_options());
    let program = load_program(&input.file, &options, CommandFiles { inputs: &[], outputs: output_path.as_slice() })?;
    let text = match format {
        DumpFormat::Smt => driver::dump(&program, query.query, query.with_model)?,
        DumpFormat::Ir => program.print_ir()?,
    };
    drop(spinner);
    match output_path {
        Some(path) if path != Path::new("-") => files::write_output(path, &text).map_err(reject)?,
        _ => {
            streams::print_plain(&text).map_err(reject)?;
        }
    }
    Ok(exit::SUCCESS)
}
