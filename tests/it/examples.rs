//! The examples do what they say.

use crate::support::{TestDirectory, list_files, project_root, quote_path, read_project_file, run_minimp};

#[test]
fn examples_and_benchmarks_meet_their_expectations() {
    run_minimp("suite examples benches --timeout 300").assert_exit(0, " 0 failed");
}

#[test]
fn example_reports_are_deterministic() {
    for path in list_files("examples", "mmp") {
        let command = if read_project_file(&path).contains("expect-prove") { "prove -n 2" } else { "check" };
        let command = format!("{command} {} --format json", quote_path(&path));
        assert_eq!(run_minimp(&command).stdout, run_minimp(&command).stdout);
    }
}

/// An injected bug in a file of `examples/collectives`.
struct Mutant {
    example: &'static str,
    original: &'static str,
    replacement: &'static str,
}

/// For each collective, a mutant of its body and then a mutant of its contract.
const MUTANTS: [Mutant; 20] = [
    Mutant { example: "barrier", original: "distance *= 2", replacement: "distance *= 3" },
    Mutant { example: "barrier", original: "assigns \\nothing;", replacement: "ensures PID == 0;" },
    Mutant { example: "broadcast", original: "rank < 2 * span", replacement: "rank <= 2 * span" },
    Mutant { example: "broadcast", original: "value@root", replacement: "value@0" },
    Mutant { example: "reduce", original: "value += part", replacement: "value = part" },
    Mutant { example: "reduce", original: "assume PID == root;", replacement: "assume PID == 0;" },
    Mutant { example: "allreduce", original: "2 * core <= NPROCS", replacement: "4 * core <= NPROCS" },
    Mutant { example: "allreduce", original: "0 .. NPROCS-1; value@p", replacement: "1 .. NPROCS-1; value@p" },
    Mutant { example: "gather", original: "    recv value from root;\n", replacement: "" },
    Mutant { example: "gather", original: "== value@p", replacement: "== value@root" },
    Mutant { example: "scatter", original: "send values[p]", replacement: "send values[PID]" },
    Mutant { example: "scatter", original: "waitsfor root", replacement: "waitsfor 0 .. NPROCS-1" },
    Mutant { example: "allgather", original: "PID - round + NPROCS", replacement: "PID + round" },
    Mutant { example: "allgather", original: "== value@p", replacement: "== value" },
    Mutant { example: "alltoall", original: "values[target] to", replacement: "values[source] to" },
    Mutant { example: "alltoall", original: "(values@p)[PID]", replacement: "(values@p)[p]" },
    Mutant { example: "scan", original: "distance *= 2", replacement: "distance++" },
    Mutant { example: "scan", original: "waitsfor 0 .. PID", replacement: "waitsfor 0 .. NPROCS-1" },
    Mutant { example: "halo", original: "sendrecv first to", replacement: "sendrecv last to" },
    Mutant { example: "halo", original: "{last@", replacement: "{first@" },
];

#[test]
fn collective_mutants_are_detected() {
    for Mutant { example, original, replacement } in MUTANTS {
        let text = read_project_file(format!("examples/collectives/{example}.mmp"));
        assert!(text.contains(original), "{example} has no `{original}`");
        let directory = TestDirectory::with_program(text.replace(original, replacement));
        directory.run_minimp("check a.mmp -n 1..6 --buffer any").assert_exit(1, "violation");
    }
}

#[test]
fn the_shortest_farmer_witness_has_seven_crossings() {
    let report = run_minimp("check examples/shared/farmer.mmp --format json").assert_exit(0, "").parse_json();
    assert_eq!(report["goals"][0]["trace"].to_string().matches("\"cross ").count(), 7);
}

#[test]
fn the_snapshot_needs_its_location_properties() {
    let text: String = read_project_file("examples/prove/snapshot.mmp")
        .lines()
        .filter(|line| !line.starts_with("invariant at_handle"))
        .map(|line| format!("{line}\n"))
        .collect();
    TestDirectory::with_program(text)
        .run_minimp("prove a.mmp -n 2 --timeout 200")
        .assert_exit(3, "is not inductive")
        .assert_exit(3, "perhaps unreachable")
        .assert_exit(3, "(handle)");
}

/// Set `UPDATE_DUMPS` to write them again.
#[test]
fn stored_dumps_are_current() {
    for (name, arguments) in [
        ("midpoint.sat", "midpoint.mmp -n 1"),
        ("midpoint-repaired.unsat", "midpoint-repaired.mmp -n 1"),
        ("maximum.sat", "maximum.mmp -n 3"),
        ("ring.unsat", "ring.mmp -n 2 --no-reduce"),
        ("ring-any-buffer.sat", "ring.mmp -n 2 --buffer any"),
    ] {
        let path = project_root().join(format!("smt-dumps/{name}.smt2"));
        let dump = run_minimp(&format!("dump examples/{arguments}")).assert_exit(0, "(check-sat)").stdout;
        if std::env::var_os("UPDATE_DUMPS").is_some() {
            std::fs::write(&path, &dump).unwrap();
        }
        assert_eq!(read_project_file(&path), dump, "{name}");
    }
}
