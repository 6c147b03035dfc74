//! The text that `--stats` prints.

use std::collections::BTreeMap;

use super::style::{self, apply_style};
use crate::driver::Report;
use crate::engine::Stats;

/// The statistics of all jobs, with the times of the front end and of the whole command.
pub fn compute_total_stats(report: &Report) -> Stats {
    let mut total = Stats::default();
    total.phases.insert("parse and lower", report.front_end_time);
    total.phases.insert("whole command", report.total_time);
    for result in &report.results {
        total.merge(&result.stats);
    }
    total
}

pub fn render_stats(report: &Report) -> String {
    let total = compute_total_stats(report);
    [
        render_section("Time, added over threads", &total.phases, |time| format!("{:.3} s", time.as_secs_f64())),
        render_section("Work", &total.counts, usize::to_string),
        render_section("Largest sizes", &total.sizes, usize::to_string),
        render_section("Reductions", &total.describe_reductions(), usize::to_string),
    ]
    .concat()
}

/// Empty if there are no `entries`.
fn render_section<T>(title: &str, entries: &BTreeMap<&str, T>, format_value: impl Fn(&T) -> String) -> String {
    if entries.is_empty() {
        return String::new();
    }
    let mut text = format!("\n{}\n", apply_style(style::BOLD, title));
    for (name, value) in entries {
        text += &format!("  {:>10}  {name}\n", format_value(value));
    }
    text
}
