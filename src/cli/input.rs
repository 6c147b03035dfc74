//! Loads the program of a command, after which the command's output paths can be validated.

use std::path::Path;

use super::exit::reject;
use super::files;
use crate::driver::{Options, Program, Report};

/// The files that a command uses, other than the program.
pub struct CommandFiles<'a> {
    pub inputs: &'a [&'a Path],
    pub outputs: &'a [&'a Path],
}

/// Loads the program at `path`, and checks that no output would overwrite an input or another output.
pub fn load_program(path: &Path, options: &Options, command_files: CommandFiles) -> Result<Program, Box<Report>> {
    let program = Program::load(path, options)?;
    let mut input_paths = list_source_paths(&program);
    input_paths.push(path);
    input_paths.extend(command_files.inputs);
    for (index, output_path) in command_files.outputs.iter().enumerate() {
        files::validate_output_path(output_path, &input_paths).map_err(reject)?;
        let earlier_outputs = &command_files.outputs[..index];
        if earlier_outputs.iter().any(|earlier| files::is_same_output(earlier, output_path)) {
            return Err(reject(format!("two outputs would both be written to {}", output_path.display())));
        }
    }
    Ok(program)
}

/// The program's own file, and those that it includes.
pub fn list_source_paths(program: &Program) -> Vec<&Path> {
    program.sources().files.iter().map(|file| Path::new(&file.name)).collect()
}
