//! `--save-trace` and `replay`.

use crate::support::{
    TestDirectory, WILDCARD_RACE, list_files, parse_report_command, quote_path, read_project_file, run_minimp,
};

#[test]
fn replay_reports_whether_a_violation_reproduces_after_an_edit() {
    let directory = TestDirectory::with_program(WILDCARD_RACE);
    directory.run_minimp("check a.mmp --save-trace t.json").assert_exit(1, "");
    directory.run_minimp("replay a.mmp t.json").assert_exit(1, "violation: assertion");
    directory.write_file("a.mmp", WILDCARD_RACE.replace("int x;", "int x; int more = 0; more++;"));
    directory.run_minimp("replay a.mmp t.json").assert_exit(1, "violation: assertion");
    directory.write_file("a.mmp", WILDCARD_RACE.replace("x == i", "x > 0"));
    directory.run_minimp("replay a.mmp t.json").assert_exit(0, "does not reproduce");
    directory.write_file("a.mmp", format!("input int n;\n{WILDCARD_RACE}"));
    directory.run_minimp("replay a.mmp t.json").assert_exit(2, "does not match the program");
}

#[test]
fn every_kind_of_violation_replays_from_its_trace() {
    let directory = TestDirectory::with_program("");
    for path in list_files("tests/reports", "mmp") {
        let text = read_project_file(&path);
        let file = quote_path(&path);
        let output = directory.run_minimp(&format!(
            "{} {file} --save-trace t.json --html page.html --format json",
            parse_report_command(&text)
        ));
        if output.exit_code == 1 {
            let replayed = directory.run_minimp(&format!("replay {file} t.json --format json")).assert_exit(1, "");
            assert_eq!(replayed.parse_json()["violation"]["kind"], output.parse_json()["violation"]["kind"]);
        }
    }
}

#[test]
fn a_violation_that_contracts_hide_is_listed_once_and_replays() {
    let text = read_project_file("tests/cases/regressions/wildcard-takes-from-a-replaced-call.mmp");
    let nested = text.replace("NESTED = 0", "NESTED = 1").replace("if (!NESTED) gather_and_pass();", "");
    for (text, expected) in [(text, &["pass", "main"][..]), (nested, &["main", "pass", "outer"])] {
        let directory = TestDirectory::with_program(text);
        let report = directory
            .run_minimp("check a.mmp -n 3 --modular --save-trace t.json --format json")
            .assert_exit(1, "")
            .parse_json();
        let results = report["results"].as_array().unwrap();
        assert_eq!(results.iter().map(|result| result["function"].as_str().unwrap()).collect::<Vec<_>>(), expected);
        directory.run_minimp("replay a.mmp t.json").assert_exit(1, "violation: collective-message");
    }
}

/// A trace that a release has written must open in every later one.
#[test]
fn a_trace_of_version_1_replays() {
    for name in ["version-1", "version-1-hidden-global", "version-1-atomic-send", "version-1-stub"] {
        run_minimp(&format!("replay tests/traces/{name}.mmp tests/traces/{name}.json"))
            .assert_exit(1, "violation: assertion");
    }
}

#[test]
fn a_lasso_is_validated_again_on_an_edited_program() {
    for (name, kind) in
        [("original", "nontermination"), ("becomes-deadlock", "deadlock"), ("becomes-invariant", "invariant")]
    {
        run_minimp(&format!("replay tests/cases/tooling/lasso-{name}.mmp tests/cases/tooling/lasso.json"))
            .assert_exit(1, &format!("violation: {kind}"));
    }
}

#[test]
fn a_divergence_is_validated_again_on_an_edited_program() {
    let text = "int main() { int x = 1; if (PID == 0) while (x > 0) x++; else { for (int i = 0; i < 20000; i++) ; } }";
    let directory = TestDirectory::with_program(text);
    directory.run_minimp("check a.mmp -n 2 --save-trace t.json").assert_exit(1, "violation: nontermination");
    directory.write_file("a.mmp", text.replace("i++) ;", "i++) ; assert false;"));
    directory.run_minimp("replay a.mmp t.json").assert_exit(1, "violation: assertion");
}

#[test]
fn every_modular_trace_replays_with_or_without_the_option() {
    let directory = TestDirectory::with_program("");
    for path in list_files("tests/cases/soundness", "mmp") {
        let text = read_project_file(&path);
        if !text.contains("--modular") {
            continue;
        }
        directory.write_file("a.mmp", text);
        let report = directory
            .run_minimp("check a.mmp -n 2 --modular --save-trace t.json --format json")
            .assert_exit(1, "")
            .parse_json();
        let headline = format!("violation: {}", report["violation"]["kind"].as_str().unwrap());
        directory.run_minimp("replay a.mmp t.json").assert_exit(1, &headline);
        directory.run_minimp("replay a.mmp t.json --modular").assert_exit(1, &headline);
    }
}
