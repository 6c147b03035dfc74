//! The manual's samples and commands work.

use std::path::Path;
use std::process::Command;

use crate::support::{
    TestDirectory, depends_on_z3_version, is_solver_installed, list_files, project_root, read_project_file, run_command,
};

/// The contents of the fenced code blocks in `language`, from the README and every page of the manual.
fn extract_code_blocks(language: &str) -> Vec<String> {
    let mut blocks = Vec::new();
    for path in list_files("docs", "md").into_iter().chain([project_root().join("README.md")]) {
        let page = read_project_file(path);
        let fenced_parts = page.split("```").skip(1).step_by(2);
        blocks.extend(fenced_parts.filter_map(|part| part.strip_prefix(&format!("{language}\n")).map(str::to_owned)));
    }
    blocks
}

#[test]
fn sample_programs_meet_their_expectations() {
    let samples = extract_code_blocks("c");
    assert!(samples.len() >= 5);
    for sample in samples {
        TestDirectory::with_program(sample).run_minimp("suite a.mmp").assert_exit(0, " 0 failed");
    }
}

/// In a `console` block, what follows a command must be what it prints.
#[test]
fn console_blocks_match_the_actual_output() {
    let directory = TestDirectory::with_program("");
    std::os::unix::fs::symlink(project_root().join("examples"), directory.path().join("examples")).unwrap();
    let binary_directory = Path::new(env!("CARGO_BIN_EXE_minimp")).parent().unwrap();
    let search_path = format!("{}:{}", binary_directory.display(), std::env::var("PATH").unwrap());
    for block in extract_code_blocks("console") {
        if block.contains("cvc5") && !is_solver_installed("cvc5") {
            continue;
        }
        for transcript in format!("\n{block}").split("\n$ ").skip(1) {
            let (command, documented) = transcript.split_once('\n').unwrap_or((transcript, ""));
            let mut shell = Command::new("sh");
            let output =
                run_command(shell.args(["-c", command]).current_dir(directory.path()).env("PATH", &search_path));
            assert!([0, 1, 3].contains(&output.exit_code), "{command}:\n{}", output.combined);
            assert!(matches_documented_output(&output.combined, documented), "{command}:\n{}", output.combined);
        }
    }
}

/// A line `…` in `documented` ends the comparison.
fn matches_documented_output(actual: &str, documented: &str) -> bool {
    if depends_on_z3_version(actual) {
        return actual.starts_with(documented.lines().next().unwrap_or_default().trim_end());
    }
    match documented.split_once("\n…") {
        Some((prefix, _)) => actual.starts_with(prefix.trim_end()),
        None => actual.trim_end() == documented.trim_end(),
    }
}

#[test]
fn the_manual_uses_the_standard_search_terms() {
    for (term, page) in [
        ("counterexample", "tutorial"),
        ("k-induction", "proving"),
        ("weak fairness", "language"),
        ("partial-order reduction", "encoding"),
        ("MPI_ANY_SOURCE", "language"),
    ] {
        assert!(read_project_file(format!("docs/{page}.md")).contains(term), "{page}.md lacks {term:?}");
    }
}
