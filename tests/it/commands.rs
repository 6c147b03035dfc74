//! The output and options of `check`, `prove`, `run`, `dump` and `decode`.

use crate::support::{
    TestDirectory, WILDCARD_RACE, is_solver_installed, list_files, quote_path, read_project_file, run_command,
    run_minimp,
};

#[test]
fn json_is_one_object_with_the_documented_fields() {
    let report = TestDirectory::with_program(WILDCARD_RACE)
        .run_minimp("check a.mmp --format json")
        .assert_exit(1, "")
        .parse_json();
    let violation = &report["violation"];
    assert_eq!(
        (&report["schema"], &violation["kind"], &violation["nprocs"], &violation["line"]),
        (&1.into(), &"assertion".into(), &3.into(), &4.into())
    );
    assert!(report["engine"].is_string() && !report["trace"].as_array().unwrap().is_empty());
    for arguments in ["check missing.mmp", "check a.mmp -n 0"] {
        assert_eq!(
            TestDirectory::with_program(WILDCARD_RACE)
                .run_minimp(&format!("{arguments} --format json"))
                .assert_exit(2, "")
                .parse_json()["verdict"],
            "rejected"
        );
    }
}

#[test]
fn a_write_only_global_needs_no_fallback_to_the_real_calls() {
    let check = |name: &str| {
        run_minimp(&format!("check tests/cases/regressions/{name}.mmp -n 1 --modular --format json"))
            .assert_exit(0, "")
            .parse_json()
    };
    let modular = check("stub-of-a-write-only-global");
    assert_eq!((modular["results"].as_array().unwrap().len(), modular["warnings"].as_array().unwrap().len()), (3, 0));
    assert!(check("partly-defined-argument-falls-back")["warnings"][0]["message"].to_string().contains("real calls"));
}

#[test]
fn unchecked_properties_get_a_warning() {
    for (program, warning) in [
        ("int x = 0; invariant never: x > 0; void f() ensures true; { }", "the invariant `never` is not checked"),
        ("void f() ensures true; { } void g() { assert false; }", "this assertion"),
        ("/** @requires a positive n */ int main() { }", "looks like an annotation"),
        ("//@ ensure it works\nint main() { }", "looks like an annotation"),
        ("int main() { int a[1] = 9; assert 0 <= \\sum v in a; v <= 5; }", "counted and not checked"),
    ] {
        TestDirectory::with_program(program).run_minimp("check a.mmp -n 1").assert_exit(0, warning);
    }
}

#[test]
fn a_counterexample_to_induction_satisfies_every_invariant() {
    let text = read_project_file("tests/cases/soundness/nested-quantifier-over-a-channel.mmp")
        .replace("number < next", "number <= next");
    let report = TestDirectory::with_program(text)
        .run_minimp("prove a.mmp -n 2 --timeout 300 --format json")
        .assert_exit(3, "")
        .parse_json();
    let before = &report["results"][0]["proof"]["counterexample"]["before"];
    let channel = before["\\channel(0, 1)"].as_str().unwrap().trim_matches(['{', '}']);
    let messages: Vec<i64> = channel.split(", ").map(|message| message.parse().unwrap()).collect();
    assert!(messages.is_sorted_by(|a, b| a < b), "{before}");
    assert_eq!(before["next@0"], messages.last().unwrap().to_string());
}

#[test]
fn a_proof_reports_that_vacuity_is_undecided() {
    let text = "shared int count = 0; int main() { forever { count++; assume count < 1 << 40; } }";
    TestDirectory::with_program(text)
        .run_minimp("prove a.mmp -n 1")
        .assert_exit(0, "that some execution escapes every `assume`");
}

#[test]
fn a_solver_error_on_standard_error_voids_the_answer() {
    let directory = TestDirectory::with_program("input int a; input int b; int main() { assert a + b != 7; }");
    let script = "query=$(cat)\ncase $query in\n*declare*) echo '(error \"bad\")' >&2; echo unsat;;\n\
        *true*) echo sat;;\n*) echo unsat;;\nesac\n";
    directory.write_file("solver.sh", script);
    directory.run_minimp("check a.mmp -n 1 --solver 'sh solver.sh'").assert_exit(3, "reported an error");
}

#[test]
fn a_run_prints_and_depends_only_on_its_seed() {
    let directory = TestDirectory::with_program("int main() { print(\"drew \", choose(0, 1000000)); }");
    let run = |seed: u32| directory.run_minimp(&format!("run a.mmp -n 2 --seed {seed}")).assert_exit(0, "drew ").stdout;
    assert!(run(1) == run(1) && run(1) != run(2));
    TestDirectory::with_program("int main() { int x; recv x from 0; }")
        .run_minimp("run a.mmp -n 1")
        .assert_exit(1, "deadlock");
}

#[test]
fn a_broken_solver_gives_no_verdict() {
    let directory = TestDirectory::with_program("int main() {}");
    for (solver, message) in [
        ("no-such-solver", "cannot run"),
        ("false", "failed"),
        ("echo unsat", "wrong answer"),
        ("echo \"(error \\\"x\\\") sat\"", "reported an error"),
    ] {
        directory.run_minimp(&format!("check a.mmp --solver '{solver}'")).assert_exit(2, message);
    }
    directory.run_minimp("check a.mmp --solver 'sleep 1000' --timeout 0.2").assert_exit(3, "unknown");
}

#[test]
fn decode_rejects_output_that_is_not_a_model_of_the_query() {
    let directory = TestDirectory::with_program(WILDCARD_RACE);
    for (output, message) in [
        ("unsat", "`unsat`"),
        ("sat", "no model"),
        ("sat ((define-fun x () Int 1))", "another query"),
        ("(error \"bad\") sat", "reported an error"),
        ("sat ((", "not a complete"),
    ] {
        directory.write_file("model", output);
        directory.run_minimp("decode a.mmp model -n 3").assert_exit(2, message);
    }
}

#[test]
fn the_explicit_engine_rejects_unbounded_inputs() {
    run_minimp("check examples/ring.mmp --engine explicit").assert_exit(2, "`value` has too many values");
}

#[test]
fn obligations_are_unsat_and_recursion_is_rejected() {
    let directory = TestDirectory::with_program(read_project_file("tests/cases/prove/ticket-lock.mmp"));
    directory.run_minimp("prove a.mmp -n 2 --dump out").assert_exit(0, "Not proved: deadlock, termination");
    for entry in std::fs::read_dir(directory.path().join("out")).unwrap().filter(|_| is_solver_installed("z3")) {
        assert_eq!(run_command(std::process::Command::new("z3").arg(entry.unwrap().path())).combined.trim(), "unsat");
    }
    TestDirectory::with_program("void f() { f(); } int main() { f(); }")
        .run_minimp("prove a.mmp")
        .assert_exit(2, "recursion");
}

#[test]
fn help_completions_and_stats_are_printed() {
    run_minimp("--help").assert_exit(0, "Examples:");
    run_minimp("completions bash").assert_exit(0, "--save-trace");
    run_minimp("check examples/maximum-repaired.mmp -n 8 --stats")
        .assert_exit(0, "commutativity reduction: wildcard loops");
}

#[test]
fn the_ir_of_every_example_is_printed() {
    for path in list_files("examples", "mmp").into_iter().filter(|path| read_project_file(path).contains("// expect")) {
        run_minimp(&format!("dump {} --emit ir", quote_path(&path))).assert_exit(0, "function ");
    }
}

#[test]
fn logging_goes_to_standard_error_and_is_off_by_default() {
    let directory = TestDirectory::with_program(WILDCARD_RACE);
    let quiet = directory.run_minimp("check a.mmp");
    assert_eq!(quiet.combined, quiet.stdout);
    let logged = directory.run_in_shell("MINIMP_LOG=debug \"$MINIMP\" check a.mmp").assert_exit(1, "DEBUG");
    assert_eq!(logged.stdout, quiet.stdout);
}
