//! Mutation fuzzing: no mutated program, trace or model causes an internal error.

use std::time::Duration;

use itertools::Itertools;
use minimp::{Options, Program};

use crate::support::{TestDirectory, list_files, read_project_file};

/// Deletes, swaps, replaces or duplicates a few tokens of `text`.
fn mutate_text(text: &str, random: &mut fastrand::Rng) -> String {
    const REPLACEMENTS: [&str; 8] = ["-1 ", "99999999999999999999 ", "[", "{", "\\", "é", "null", "@"];
    let mut tokens: Vec<&str> = text.split_inclusive(|character: char| !character.is_alphanumeric()).collect();
    for _ in 0..random.usize(1..4) {
        let index = random.usize(..tokens.len());
        let other_index = random.usize(..tokens.len());
        match random.u32(..4) {
            0 => tokens[index] = "",
            1 => tokens.swap(index, other_index),
            2 => tokens[index] = REPLACEMENTS[random.usize(..REPLACEMENTS.len())],
            _ => tokens.insert(index, tokens[other_index]),
        }
    }
    tokens.concat()
}

/// One seeded generator for each iteration. `MINIMP_FUZZ_ITERATIONS` overrides `default_count`.
fn create_generators(default_count: u64) -> impl Iterator<Item = fastrand::Rng> {
    let count = std::env::var("MINIMP_FUZZ_ITERATIONS").map_or(default_count, |count| count.parse().unwrap());
    (0..count).map(fastrand::Rng::with_seed)
}

#[test]
fn mutated_programs_cause_no_internal_error() {
    let strip_comments = |text: String| text.lines().filter(|line| !line.starts_with("//")).join("\n");
    let programs =
        list_files("tests/cases", "mmp").into_iter().map(read_project_file).map(strip_comments).collect_vec();
    let mut options = Options::default();
    options.nprocs = Some(2..=2);
    options.timeout = Some(Duration::from_millis(200));
    for mut random in create_generators(1_000) {
        let text = mutate_text(&programs[random.usize(..programs.len())], &mut random);
        let report = Program::parse("a.mmp", &text, &options).map_or_else(|report| *report, |program| program.check());
        assert!(!report.to_string().contains("internal error"), "{text}\n{report}");
        assert!(report.to_json().contains("verdict"), "{text}\n{report}");
    }
}

#[test]
fn mutated_traces_and_models_cause_no_internal_error() {
    const MODEL: &str =
        "sat\n((define-fun |$v[0]| () Int (- 3)) (define-fun query.fingerprint () Int 7) (error \"x\"))";
    let directory = TestDirectory::with_program(read_project_file("tests/traces/version-1.mmp"));
    let trace = read_project_file("tests/traces/version-1.json");
    for mut random in create_generators(100) {
        directory.write_file("data", mutate_text(&trace, &mut random));
        assert!(directory.run_minimp("replay a.mmp data").exit_code < 4, "{}", directory.read_file("data"));
        directory.write_file("data", mutate_text(MODEL, &mut random));
        directory.run_minimp("decode a.mmp data -n 3").assert_exit(2, "error");
    }
}
