//! File encodings, input that exceeds the limits, and outputs that could overwrite a file or inject markup.

use crate::support::TestDirectory;

const FAILING_PROGRAM: &str = "// é 你好\nint main() {\n\tprint(\"ü\");\n\tassert 1 > 2;\n}";

#[test]
fn line_endings_and_byte_order_marks_do_not_change_the_result() {
    for text in [
        FAILING_PROGRAM.to_owned(),
        FAILING_PROGRAM.replace('\n', "\r\n"),
        FAILING_PROGRAM.replace('\n', "\r"),
        format!("\u{feff}{FAILING_PROGRAM}\n"),
    ] {
        let directory = TestDirectory::with_program("");
        directory.write_file("größe 文.mmp", text);
        let report = directory.run_minimp("check 'größe 文.mmp' --format json").assert_exit(1, "").parse_json();
        assert_eq!(report["violation"]["line"], 4);
    }
}

#[test]
fn non_utf8_input_and_typographic_characters_are_rejected() {
    TestDirectory::with_program(b"// \xe9\nint main() {}")
        .run_minimp("check a.mmp")
        .assert_exit(2, "not UTF-8 text (line 1)");
    TestDirectory::with_program("int main() { print(“a”); }")
        .run_minimp("check a.mmp")
        .assert_exit(2, "typographic quote");
    TestDirectory::with_program("int main() { int x = 1 − 2; }")
        .run_minimp("check a.mmp")
        .assert_exit(2, "typographic minus");
}

#[test]
fn input_that_exceeds_a_limit_is_rejected() {
    let main = |body: String| format!("int main() {{ int x = 1; {body} }}");
    for (program, code) in [
        (main(format!("x = {}1{};", "(".repeat(100_000), ")".repeat(100_000))), 2),
        (main(format!("x = {}1;", "!".repeat(100_000))), 2),
        (main(format!("x = {}1;", "x + ".repeat(100_000))), 2),
        (main(format!("x = {}1;", "x ? 1 : ".repeat(100_000))), 2),
        (main(format!("{};", "if (x) ".repeat(100_000))), 2),
        (main(format!("x = {};", "9".repeat(100_000))), 2),
        (main(" ".repeat(5 << 20)), 2),
        (main("int a[1 << 40];".into()), 3),
        (format!("input int v; {}", main("x = v; for (int i = 0; i < 100; i++) x *= x; assert x >= 0;".into())), 3),
        (main("x = 1 << (1 << 40);".into()), 3),
        (main("x = 2; for (int i = 0; i < 100; i++) x *= x; assert x > 0;".into()), 3),
    ] {
        TestDirectory::with_program(program).run_minimp("check a.mmp -n 1").assert_exit(code, "limit");
    }
    TestDirectory::with_program("int main() {}").run_minimp("check a.mmp -n 1000000000").assert_exit(2, "limit");
}

#[test]
fn a_call_statement_at_the_depth_limit_keeps_its_arguments() {
    for operator_count in 4_998..=5_001 {
        let program = format!("void f(int v) {{}} int main() {{ int x = 1; f({}x); }}", "x + ".repeat(operator_count));
        let output = TestDirectory::with_program(program).run_minimp("check a.mmp -n 1");
        assert!(output.exit_code == 0 || output.combined.contains("limit of 5000"), "{}", output.combined);
    }
}

#[test]
fn the_nesting_limit_is_exact_for_statements() {
    let nest = |header: &str, depth: usize| format!("int main() {{ int x = 1; {} x = 0; }}", header.repeat(depth));
    for header in ["if (x) ", "while (x) "] {
        TestDirectory::with_program(nest(header, 1_001)).run_minimp("check a.mmp -n 1").assert_exit(2, "limit of 1000");
    }
    TestDirectory::with_program(nest("if (x) ", 1_000)).run_minimp("check a.mmp -n 1").assert_exit(0, "verified");
    TestDirectory::with_program(nest("if (x == 0) ; else ", 2_000))
        .run_minimp("check a.mmp -n 1")
        .assert_exit(0, "verified");
    TestDirectory::with_program(nest("if (x == 0) ; else ", 3_100))
        .run_minimp("check a.mmp -n 1")
        .assert_exit(2, "limit of 3000");
}

#[test]
#[cfg(target_os = "linux")]
fn a_limited_address_space_is_enough_for_z3() {
    let directory = TestDirectory::with_program("input int a; input int b; int main() { assert a + b != 7; }");
    directory.run_in_shell("ulimit -v 2097152; \"$MINIMP\" check a.mmp").assert_exit(1, "violation: assertion");
}

/// Large integers are interned for the life of the process, so the first check leaves its memory exhausted.
#[test]
#[cfg(target_os = "linux")]
fn a_check_that_exhausts_the_memory_does_not_fail_its_neighbors() {
    let directory = TestDirectory::with_program(
        "// expect: unknown -n 1 --engine explicit\nint main() { int x = 1 << 60000; forever { x++; assert x > 0; } }",
    );
    directory.write_file(
        "b.mmp",
        "// expect: verified -n 1\nint main() { for (int i = 0; i < 1000000; i++) assert i >= 0; }",
    );
    directory.run_in_shell("ulimit -v 2097152; \"$MINIMP\" suite . --jobs 1 --timeout 300").assert_exit(0, "2 passed");
}

#[test]
fn two_outputs_cannot_name_one_file() {
    let directory = TestDirectory::with_program(FAILING_PROGRAM);
    std::os::unix::fs::symlink("x", directory.path().join("link")).unwrap();
    for other in ["x", "./x", "link"] {
        directory.run_minimp(&format!("check a.mmp --html x --save-trace {other}")).assert_exit(2, "two outputs");
    }
}

#[test]
fn a_stale_trace_file_is_reported() {
    let directory = TestDirectory::with_program(FAILING_PROGRAM);
    directory.run_minimp("check a.mmp --save-trace t.json").assert_exit(1, "");
    let trace = directory.read_file("t.json");
    for (program, exit_code) in [("int main() {}", 0), ("int main() {", 2)] {
        directory.write_file("a.mmp", program);
        for command in ["check", "run"] {
            directory
                .run_minimp(&format!("{command} a.mmp --save-trace t.json"))
                .assert_exit(exit_code, "t.json was not written");
        }
    }
    assert_eq!(directory.read_file("t.json"), trace);
}

#[test]
fn files_may_include_each_other() {
    let directory = TestDirectory::with_program("include \"b.mmp\";\nint main() { f(); }");
    directory.write_file("b.mmp", "include \"a.mmp\";\nvoid f() { assert false; }");
    directory.run_minimp("check a.mmp").assert_exit(1, "b.mmp:2:");
}

#[test]
fn the_timeout_interrupts_a_long_execution() {
    TestDirectory::with_program("int main() { int s = 0; for (int i = 0; i < 1 << 60; i++) s += i; assert s > 0; }")
        .run_minimp("check a.mmp --timeout 0.5")
        .assert_exit(3, "unknown: timeout after 0.5 s");
}

#[test]
fn no_output_overwrites_the_program() {
    let directory = TestDirectory::with_program(FAILING_PROGRAM);
    std::fs::hard_link(directory.path().join("a.mmp"), directory.path().join("link")).unwrap();
    for arguments in [
        "check a.mmp --html a.mmp",
        "check a.mmp --save-trace ./link",
        "dump a.mmp -n 1 -o a.mmp",
        "suite . --junit a.mmp",
    ] {
        directory.run_minimp(arguments).assert_exit(2, "refusing to overwrite");
    }
    directory.run_minimp("check a.mmp --html missing/page.html").assert_exit(2, "does not exist");
    assert_eq!(directory.read_file("a.mmp"), FAILING_PROGRAM);
}

#[test]
fn junit_output_is_valid_xml() {
    let directory = TestDirectory::with_program(
        "// expect: verified -n 1\nint main() { assert 0 /* \u{ffff}\u{fffe}\u{1}<b>]]> */ > 1; }",
    );
    directory.run_minimp("suite a.mmp --junit out.xml").assert_exit(1, "1 failed");
    let xml = directory.read_file("out.xml");
    assert!(xml.contains("&lt;b&gt;]]&gt;") && !xml.contains(['\u{ffff}', '\u{fffe}', '\u{1}']), "{xml}");
}

#[test]
fn user_text_is_escaped_in_html() {
    let directory =
        TestDirectory::with_program("int main() { print(\"</script><img src=x> @@steps@@\"); assert false; }");
    directory.run_minimp("check a.mmp --html page.html").assert_exit(1, "");
    assert!(
        !directory.read_file("page.html").contains("<img")
            && directory.read_file("page.html").contains("&lt;img src=x&gt; @@steps@@")
    );
}
