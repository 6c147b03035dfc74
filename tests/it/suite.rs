//! The `suite` command.

use crate::support::TestDirectory;

#[test]
fn a_suite_reports_failures_and_shards_cover_it() {
    let directory = TestDirectory::with_program("// expect: deadlock -n 1\nint main() { assert 1 < 0; }");
    directory.write_file("b<&>.mmp", "// expect: verified -n 1\nint main() {}");
    directory
        .run_minimp("suite . --junit out.xml")
        .assert_exit(1, "expected deadlock, got assertion at line 2 repeat: minimp check ./a.mmp -n 1");
    assert!(
        directory.read_file("out.xml").contains("failures=\"1\"")
            && directory.read_file("out.xml").contains("b&lt;&amp;&gt;.mmp")
    );
    directory.run_minimp("suite . --shard 1/2").assert_exit(1, "0 passed, 1 failed");
    directory.run_minimp("suite . --shard 2/2").assert_exit(0, "1 passed, 0 failed");
    TestDirectory::with_program("int main() {}").run_minimp("suite .").assert_exit(2, "no `// expect:` line");
    TestDirectory::with_program("// expect: assertion -n 1\nint main() {\nassert false;\nassert true; //~\n}")
        .run_minimp("suite .")
        .assert_exit(1, "not marked");
    TestDirectory::with_program("// expect: verified --solver true\nint main() {}")
        .run_minimp("suite .")
        .assert_exit(1, "belongs on the command line");
}

#[test]
fn a_suite_fails_on_near_misses_of_an_expectation() {
    for line in [
        "// Expect: verified",
        "// expects: verified -n 1",
        "// expect verified",
        "/// expect: verified",
        "int x; // expect: verified",
        "/* expect: verified */",
        "// exepct: deadlock|assertion",
        "// expect prove: verified",
    ] {
        TestDirectory::with_program(format!("// expect: verified -n 1\n{line}\nint main() {{}}"))
            .run_minimp("suite a.mmp")
            .assert_exit(1, "on a line of its own");
    }
    for line in [
        "// expects: a sorted array",
        "// Expect deadlock when buffers fill",
        "void f() { print(\"// expect: verified\"); }",
    ] {
        TestDirectory::with_program(format!("// expect: verified -n 1\n{line}\nint main() {{}}"))
            .run_minimp("suite a.mmp")
            .assert_exit(0, "1 passed");
    }
}

#[test]
fn the_repeat_line_of_a_suite_runs_for_any_file_name() {
    for name in ["-n.mmp", "a\u{1b}[2J\nb'.mmp"] {
        let directory = TestDirectory::with_program("");
        directory.write_file(name, "// expect: verified -n 1\nint main() { assert false; }");
        let output = directory
            .run_minimp(&format!("suite -- {}", shlex::try_quote(name).unwrap()))
            .assert_exit(1, "1 failed")
            .stdout;
        assert!(!output.contains('\u{1b}') && !output.contains("\nb'"), "{output}");
        let arguments = output.lines().find_map(|line| line.trim().strip_prefix("repeat: minimp ")).unwrap();
        directory.run_in_shell(&format!("\"$MINIMP\" {arguments}")).assert_exit(1, "violation: assertion");
    }
}
