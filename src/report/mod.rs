//! Renders results as text, JSON, HTML, saved traces and JUnit XML. Nothing here does I/O.

mod chart;
mod coverage;
mod diagnostic;
mod html;
mod induction;
mod json;
mod junit;
mod rows;
mod stats;
mod style;
mod suite;
mod summary;
mod svg;
mod text;
mod trace;
mod writer;

pub use html::render_html;
pub use json::{render_json, render_json_without_verdict, render_stats_json};
pub use junit::render_junit;
pub use stats::render_stats;
pub use suite::{SuiteResults, TestFailure, TestResult};
pub use summary::describe_run;
pub use text::{render_plain_text, render_text};
pub use trace::SavedTrace;
pub use writer::Layout;
