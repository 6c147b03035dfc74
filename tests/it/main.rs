//! Tests of the `minimp` command as users run it, and of the project's structure.

mod architecture;
mod commands;
mod conformance;
mod docs;
mod examples;
mod fuzzing;
mod invalid_input;
mod module_graph;
mod replay;
mod reports;
mod suite;
mod support;
