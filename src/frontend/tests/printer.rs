//! Snapshots of the IR listing.

use super::{build_main_harness, build_stubbed_harness};
use crate::ir::print_harness;

#[test]
fn listing_shows_all_constructs() {
    insta::assert_snapshot!("all_constructs", print_harness(&build_main_harness()));
}

#[test]
fn listing_shows_stubs_and_behaviors() {
    insta::assert_snapshot!("stubbed_call", print_harness(&build_stubbed_harness()));
}

#[test]
fn control_characters_are_escaped() {
    let mut harness = build_main_harness();
    harness.program.labels[0] = "\u{1b}[2J\n".to_owned();
    let listing = print_harness(&harness);
    assert!(listing.contains(r"\u{1b}[2J\n: assert"), "{listing}");
    assert!(!listing.contains('\u{1b}'));
}
