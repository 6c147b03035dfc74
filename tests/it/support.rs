//! Runs the `minimp` binary, and finds the project's files.

use std::path::{Path, PathBuf};
use std::process::Command;

use itertools::Itertools;

pub struct CommandOutput {
    pub exit_code: i32,
    pub stdout: String,
    /// Standard output, then standard error.
    pub combined: String,
}

pub fn project_root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

pub fn run_command(command: &mut Command) -> CommandOutput {
    let output = command.env("COLUMNS", "100").env_remove("CLICOLOR_FORCE").output().unwrap();
    let stdout = String::from_utf8_lossy(&output.stdout).into_owned();
    let combined = format!("{stdout}{}", String::from_utf8_lossy(&output.stderr));
    CommandOutput { exit_code: output.status.code().expect("no signal terminates the command"), stdout, combined }
}

/// Runs minimp in `directory`, with `arguments` split as a shell would.
pub fn run_minimp_in(directory: &Path, arguments: &str) -> CommandOutput {
    let mut command = Command::new(env!("CARGO_BIN_EXE_minimp"));
    command.args(shlex::split(arguments).unwrap()).current_dir(directory).env_remove("MINIMP_LOG");
    run_command(&mut command)
}

pub fn run_minimp(arguments: &str) -> CommandOutput {
    run_minimp_in(project_root(), arguments)
}

impl CommandOutput {
    /// Asserts the exit code, and that the output contains `expected_text`, however its lines are wrapped.
    #[track_caller]
    pub fn assert_exit(self, expected_code: i32, expected_text: &str) -> CommandOutput {
        let unwrapped = self.combined.split_whitespace().join(" ");
        assert!(
            self.exit_code == expected_code && unwrapped.contains(expected_text),
            "expected exit {expected_code} and {expected_text:?}, got exit {}:\n{}",
            self.exit_code,
            self.combined
        );
        self
    }

    pub fn parse_json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}:\n{}", self.combined))
    }
}

/// A temporary directory.
pub struct TestDirectory(tempfile::TempDir);

impl TestDirectory {
    /// A directory that holds `program` as `a.mmp`.
    pub fn with_program(program: impl AsRef<[u8]>) -> TestDirectory {
        let directory = TestDirectory(tempfile::tempdir().unwrap());
        directory.write_file("a.mmp", program);
        directory
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write_file(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.path().join(name), content).unwrap();
    }

    pub fn read_file(&self, name: &str) -> String {
        std::fs::read_to_string(self.path().join(name)).unwrap()
    }

    pub fn run_minimp(&self, arguments: &str) -> CommandOutput {
        run_minimp_in(self.path(), arguments)
    }

    /// Runs a `bash` script in which `$MINIMP` is the binary.
    pub fn run_in_shell(&self, script: &str) -> CommandOutput {
        let mut command = Command::new("bash");
        command.args(["-c", script]).env("MINIMP", env!("CARGO_BIN_EXE_minimp")).current_dir(self.path());
        run_command(&mut command)
    }
}

/// The files with this `extension` under a `directory` of the project, in a fixed order.
pub fn list_files(directory: &str, extension: &str) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(project_root().join(directory)).sort_by_file_name().into_iter();
    let paths = entries.map(|entry| entry.unwrap().into_path());
    paths.filter(|path| path.extension().is_some_and(|actual| actual == extension)).collect()
}

pub fn read_project_file(path: impl AsRef<Path>) -> String {
    std::fs::read_to_string(project_root().join(path)).unwrap()
}

pub fn quote_path(path: &Path) -> String {
    shlex::try_quote(path.to_str().unwrap()).unwrap().into_owned()
}

/// The first line of a program in `tests/reports` is a comment that holds the command to run on it.
pub fn parse_report_command(program: &str) -> &str {
    program.lines().next().unwrap().trim_start_matches("// ")
}

/// CI must have every solver.
pub fn is_solver_installed(solver: &str) -> bool {
    let is_installed = Command::new(solver).arg("--version").output().is_ok();
    assert!(is_installed || std::env::var_os("CI").is_none(), "{solver} is not installed");
    if !is_installed {
        eprintln!("skipped: {solver} is not installed");
    }
    is_installed
}

/// Whether `report` may show a model from another Z3 version than the one that the stored texts come from.
pub fn depends_on_z3_version(report: &str) -> bool {
    report.contains("engine: smt") && !report.starts_with("verified") && !z3::full_version().contains("4.8.12")
}

/// Fails its assertion with 3 processes, if the messages arrive out of rank order.
pub const WILDCARD_RACE: &str = "int main() {\n  int x;\n  if (PID > 0) send PID to 0;\n  \
    else for (int i = 1; i < NPROCS; i++) { recv x from any; assert x == i; }\n}\n";
