//! The cases under every engine, and their dumps under other solvers.

use std::process::Command;

use rayon::prelude::*;

use crate::support::{
    TestDirectory, is_solver_installed, list_files, quote_path, read_project_file, run_command, run_minimp,
};

#[test]
fn all_cases_pass() {
    run_minimp("suite tests/cases").assert_exit(0, " 0 failed");
}

#[test]
fn all_cases_pass_without_reductions() {
    run_minimp("suite tests/cases --no-reduce --timeout 30").assert_exit(0, " 0 failed");
}

#[test]
fn counting_axioms_prove_wildcard_sum() {
    run_minimp("check benches/programs/wildcard-sum.mmp -n 12 --no-reduce --stats")
        .assert_exit(0, "proofs by counting");
}

/// Only a program with infinite executions may be `bounded` where the default engine verifies it.
fn assert_cases_pass_with_smt_engine(options: &str) {
    let report = run_minimp(&format!("suite tests/cases --engine smt --format json {options}")).parse_json();
    for result in report["results"].as_array().unwrap().iter().filter(|result| !result["failure"].is_null()) {
        let has_infinite_executions = read_project_file(result["file"].as_str().unwrap()).contains("forever");
        assert!(has_infinite_executions && result["failure"] == "expected verified, got bounded", "{result}");
    }
    assert!(report["passed"].as_u64() > Some(300));
}

#[test]
fn all_cases_pass_with_the_smt_engine() {
    assert_cases_pass_with_smt_engine("--timeout 20");
}

#[test]
fn all_cases_pass_with_cvc5() {
    if is_solver_installed("cvc5") {
        assert_cases_pass_with_smt_engine("--solver cvc5 --timeout 30");
    }
}

/// An expectation that a dump can express.
struct DumpCase {
    quoted_path: String,
    outcomes: String,
    options: String,
}

fn list_dump_cases() -> Vec<DumpCase> {
    let mut cases = Vec::new();
    for path in list_files("tests/cases", "mmp") {
        let text = read_project_file(&path);
        for (outcomes, options) in text.lines().filter_map(|line| line.strip_prefix("// expect: ")?.split_once(' ')) {
            let has_no_query = outcomes.contains("rejected") || ["nontermination", "unreachable"].contains(&outcomes);
            let needs_unbounded_proof =
                outcomes == "verified" && text.contains("forever") && !options.contains("--bound");
            if !has_no_query && !needs_unbounded_proof {
                cases.push(DumpCase {
                    quoted_path: quote_path(&path),
                    outcomes: outcomes.into(),
                    options: options.into(),
                });
            }
        }
    }
    cases
}

fn assert_solvers_agree(case: &DumpCase) {
    let DumpCase { quoted_path: file, outcomes, options } = case;
    let directory = TestDirectory::with_program("");
    let expects_violation = !["verified", "bounded", "vacuous"].contains(&outcomes.as_str());
    let run_solver =
        |solver: &str| run_command(Command::new(solver).arg("query.smt2").current_dir(directory.path())).combined;
    let model_option = if expects_violation { "--with-model" } else { "" };
    directory.run_minimp(&format!("dump {file} {options} -o query.smt2 {model_option}")).assert_exit(0, "");
    for solver in ["z3", "cvc5"] {
        let response = run_solver(solver);
        let expected_status = if expects_violation { "sat" } else { "unsat" };
        assert_eq!(response.lines().next(), Some(expected_status), "{solver} on {file} {options}");
        assert!(!response.contains("(error"), "{solver} on {file} {options}: {response}");
        if expects_violation {
            directory.write_file("model", response);
            let output = directory.run_minimp(&format!("decode {file} model {options} --format json"));
            let report = output.assert_exit(1, "").parse_json();
            let is_expected_kind = outcomes.split('|').any(|outcome| report["violation"]["kind"] == outcome);
            assert!(is_expected_kind, "{file} {options}: {report}");
        }
    }
    if options.contains("--bound") && !expects_violation {
        directory.run_minimp(&format!("dump {file} {options} --query bound -o query.smt2")).assert_exit(0, "");
        let expected_status = if outcomes == "bounded" { "sat" } else { "unsat" };
        assert_eq!(run_solver("z3").trim(), expected_status, "the bound of {file} {options}");
    }
}

#[test]
fn other_solvers_agree_with_every_dump_and_their_models_decode() {
    if is_solver_installed("z3") && is_solver_installed("cvc5") {
        list_dump_cases().par_iter().for_each(assert_solvers_agree);
    }
}
