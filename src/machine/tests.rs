//! Tests of lasso validation, on small programs with explicit schedules.

use std::path::Path;

use super::lasso::LassoCheck;
use super::{Replay, Witness, WitnessKind};
use crate::base::index::ProcessId;
use crate::base::verdict::Kind as ViolationKind;
use crate::frontend::build_harnesses;
use crate::frontend::minimp::{lower, syntax};
use crate::ir::{Buffer, Harness};
use crate::smt::term::with_new_arena;

const PROCESS_COUNT: usize = 2;

/// Enough steps for a process in these programs to reach its loop, or to block.
const PREFIX_STEPS_PER_PROCESS: usize = 8;

fn build_harness(source: &str) -> Harness {
    let parsed = syntax::load_program(Path::new("test.mmp"), Some(source));
    assert!(parsed.errors.is_empty(), "{:?}", parsed.errors);
    let lowered = lower::lower_program(&parsed, &[], Buffer::Unbounded);
    assert!(lowered.errors.is_empty(), "{:?}", lowered.errors);
    build_harnesses(&lowered.program, None).expect("the program has `main`").remove(0)
}

/// Runs both processes of `source` into their loops, and validates `cycle` from there. Also asserts that replaying
/// the whole lasso reports nontermination exactly if the cycle is valid.
fn validate_cycle(source: &str, cycle: &[usize]) -> LassoCheck {
    with_new_arena(|| {
        let harness = build_harness(source);
        let cycle: Vec<ProcessId> = cycle.iter().map(|&index| ProcessId::new(index)).collect();
        let mut witness = Witness { kind: WitnessKind::Prefix, ..Witness::new(PROCESS_COUNT, Vec::new()) };
        for pid in ProcessId::all(PROCESS_COUNT) {
            witness.schedule.extend([pid; PREFIX_STEPS_PER_PROCESS]);
        }
        let mut replay = Replay::run_witness(&harness, None, &witness).unwrap();
        assert!(!replay.is_finished(), "the prefix has a violation");
        let check = replay.check_lasso(&cycle).unwrap();

        witness.kind = WitnessKind::Lasso(witness.schedule.len());
        witness.schedule.extend(cycle);
        let execution = Replay::run_witness(&harness, None, &witness).unwrap().finish();
        let is_valid = matches!(check, LassoCheck::NonProgressCycle { .. });
        let violation_kind = execution.violation.map(|violation| violation.kind);
        assert_eq!(violation_kind == Some(ViolationKind::Nontermination), is_valid);
        assert_eq!(matches!(execution.kind, WitnessKind::Lasso(_)), is_valid);
        check
    })
}

#[track_caller]
fn assert_non_progress_cycle(check: LassoCheck, expected_pid: usize) {
    let LassoCheck::NonProgressCycle { pid, .. } = check else { panic!("the cycle is rejected: {check:?}") };
    assert_eq!(pid, ProcessId::new(expected_pid));
}

/// An iteration is two steps: the test and the assignment.
const BUSY_LOOP: &str = "int main() { int x = 0; while (x == 0) { x = 0; } }";

#[test]
fn fair_non_progress_cycle_is_accepted() {
    assert_non_progress_cycle(validate_cycle(BUSY_LOOP, &[0, 1, 0, 1]), 0);
}

#[test]
fn cycle_that_omits_a_blocked_process_is_accepted() {
    let source = "int main() { int x = 0; if (PID == 0) { recv x from 1; } while (x == 0) { x = 0; } }";
    assert_non_progress_cycle(validate_cycle(source, &[1, 1]), 1);
}

#[test]
fn progress_of_another_process_does_not_hide_a_non_progress_cycle() {
    let source = "int main() { int x = 0; if (PID == 0) { forever { x = 0; } } while (x == 0) { x = 0; } }";
    assert_non_progress_cycle(validate_cycle(source, &[0, 0, 1, 1]), 1);
}

#[test]
fn cycle_that_starves_an_enabled_process_is_rejected() {
    assert_eq!(validate_cycle(BUSY_LOOP, &[0, 0]), LassoCheck::Unfair);
}

#[test]
fn cycle_that_ends_at_another_location_is_rejected() {
    assert_eq!(validate_cycle(BUSY_LOOP, &[0, 0, 1]), LassoCheck::StateDiffers);
}

#[test]
fn cycle_that_changes_a_variable_is_rejected() {
    let source = "int main() { int x = 0; while (x < 100) { x = x + 1; } }";
    assert_eq!(validate_cycle(source, &[0, 0, 1, 1]), LassoCheck::StateDiffers);
}

#[test]
fn cycle_of_blocked_processes_is_rejected() {
    let source = "int main() { int x = 0; while (x == 0) { recv x from 1 - PID; } }";
    assert_eq!(validate_cycle(source, &[0, 1]), LassoCheck::NotExecutable);
}

#[test]
fn cycle_with_progress_is_rejected() {
    let source = "int main() { int x = 0; forever { x = 0; } }";
    assert_eq!(validate_cycle(source, &[0, 0, 1, 1]), LassoCheck::MakesProgress);
}

#[test]
fn skipped_step_of_a_blocked_process_is_not_a_non_progress_step() {
    let source = "int main() { int x = 0; if (PID == 0) { recv x from 1; } forever { x = 0; } }";
    assert_eq!(validate_cycle(source, &[0, 1, 1]), LassoCheck::MakesProgress);
}

#[test]
fn cycle_that_reaches_another_violation_is_rejected() {
    let source = "int main() { int x = 0; while (x >= 0) { x = x + 1; assert x < 10; } }";
    assert_eq!(validate_cycle(source, &[0; 40]), LassoCheck::Interrupted);
}
