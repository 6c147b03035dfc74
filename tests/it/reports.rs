//! Snapshots of the text reports, each beside its program. `INSTA_UPDATE=always` writes them again.

use crate::support::{
    depends_on_z3_version, list_files, parse_report_command, project_root, read_project_file, run_minimp_in,
};

/// Each program's file name starts with its verdict or its kind of violation.
#[test]
fn report_snapshots_match() {
    for path in list_files("tests/reports", "mmp") {
        let text = read_project_file(&path);
        let name = path.file_stem().unwrap().to_str().unwrap();
        let command = parse_report_command(&text);
        let report = run_minimp_in(&project_root().join("tests/reports"), &format!("{command} {name}.mmp")).combined;
        let outcome = name.split('.').next().unwrap();
        assert!(
            report.lines().any(|line| line.starts_with(outcome) || line.starts_with(&format!("violation: {outcome}"))),
            "{name}:\n{report}"
        );
        if depends_on_z3_version(&report) {
            continue;
        }
        insta::with_settings!({
            snapshot_path => "../reports",
            prepend_module_to_snapshot => false,
            omit_expression => true,
        }, {
            insta::assert_snapshot!(name, report);
        });
    }
}
