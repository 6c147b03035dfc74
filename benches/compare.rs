//! Times minimp beside SPIN, checks both verdicts, and prints a table. Arguments select programs by name.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

/// A program, and its process counts. SPIN runs those that have a model in `benches/spin`.
const PROGRAMS: [(&str, &[usize]); 13] = [
    ("ring", &[4, 8, 256]),
    ("broadcast", &[4, 64, 256]),
    ("allreduce", &[4, 8, 1024]),
    ("wildcard-max", &[4, 9, 128]),
    ("wildcard-sum", &[4, 9, 1024]),
    ("wildcard-gather", &[4, 8, 1024]),
    ("wildcard-log", &[4, 48]),
    ("wildcard-race", &[4, 64, 256]),
    ("odd-even-sort", &[4, 9, 16]),
    ("rotate-contract", &[4, 64]),
    ("task-farm", &[4, 8]),
    ("leader-election", &[4, 9]),
    ("filter-lock", &[4, 5]),
];

struct Measurement {
    seconds: f64,
    megabytes: f64,
    output: String,
}

/// Runs a shell script. The memory is that of its largest process.
#[expect(clippy::zombie_processes, reason = "wait4 reaps it, and also gives its memory")]
fn measure_script(script: &str, arguments: &[&Path], working_directory: &Path) -> Measurement {
    let start_time = Instant::now();
    let mut child = Command::new("sh")
        .args(["-c", script, "sh"])
        .args(arguments)
        .current_dir(working_directory)
        .stdout(Stdio::piped())
        .spawn()
        .expect("sh runs");
    let output = std::io::read_to_string(child.stdout.take().expect("piped")).expect("the output is text");
    // SAFETY: `rusage` is plain data, and both pointers are valid for the call.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::wait4(child.id() as libc::pid_t, &mut 0, 0, &mut usage);
        usage
    };
    let units_per_megabyte = if cfg!(target_os = "macos") { 1024.0 * 1024.0 } else { 1024.0 };
    Measurement {
        seconds: start_time.elapsed().as_secs_f64(),
        megabytes: usage.ru_maxrss as f64 / units_per_megabyte,
        output,
    }
}

fn measure_spin(model: &Path, name: &str, process_count: usize, working_directory: &Path) -> Measurement {
    let state_vector_size = if process_count < 64 { 1024 } else { 8192 };
    let max_depth = if name == "filter-lock" { 2_000_000 } else { 20_000 };
    let script = format!(
        "spin -a \"$1\" && gcc -O2 -w -DSAFETY -DNOFAIR -DNOBOUNDCHECK -DVECTORSZ={state_vector_size} -o pan pan.c && \
            ./pan -n -m{max_depth} -w26"
    );
    let measurement = measure_script(&script, &[model], working_directory);
    let has_expected_verdict = match name {
        "wildcard-race" => measurement.output.contains("assertion violated"),
        _ => {
            measurement.output.contains("errors: 0")
                && !measurement.output.contains("too small")
                && !measurement.output.contains("not completed")
        }
    };
    assert!(
        has_expected_verdict,
        "SPIN (`apt install spin`) gave no verdict, or the wrong one, on {}:\n{}",
        model.display(),
        measurement.output
    );
    measurement
}

fn measure_minimp(program: &Path, name: &str, process_count: usize, working_directory: &Path) -> Measurement {
    let script = format!("exec \"$1\" check \"$2\" -n {process_count}");
    let measurement = measure_script(&script, &[Path::new(env!("CARGO_BIN_EXE_minimp")), program], working_directory);
    let expected_verdict = if name == "wildcard-race" { "violation: assertion" } else { "verified" };
    assert!(measurement.output.starts_with(expected_verdict), "{name} at {process_count}:\n{}", measurement.output);
    measurement
}

fn main() {
    let selected_names: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let bench_directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("benches");
    let working_directory = tempfile::tempdir().expect("a temporary directory");
    println!("| program | N | minimp s | MiB | SPIN s | MiB | time ratio |");
    println!("| --- | ---: | ---: | ---: | ---: | ---: | ---: |");
    for (name, process_counts) in PROGRAMS {
        if !selected_names.is_empty() && !selected_names.iter().any(|selected| selected == name) {
            continue;
        }
        for &process_count in process_counts {
            let program = bench_directory.join(format!("programs/{name}.mmp"));
            let minimp = measure_minimp(&program, name, process_count, working_directory.path());
            let model = bench_directory.join(format!("spin/{name}-{process_count}.pml"));
            let spin_cells = if model.exists() {
                let spin = measure_spin(&model, name, process_count, working_directory.path());
                format!("{:.2} | {:.0} | {:.1}", spin.seconds, spin.megabytes, spin.seconds / minimp.seconds)
            } else {
                " | | ".to_owned()
            };
            println!("| `{name}` | {process_count} | {:.3} | {:.0} | {spin_cells} |", minimp.seconds, minimp.megabytes);
        }
    }
}
