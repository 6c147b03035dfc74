//! The text for the result of `prove`: what was proved, or the counterexample to induction.

use ariadne::Color;

use super::diagnostic::Label;
use super::style::{self, apply_style, pad, sanitize, truncate};
use super::writer::TextWriter;
use crate::engine::induction::{CounterexampleToInduction, Proof, VariableDiff};

const BEFORE_HEADER: &str = "before";

pub fn write_proof(writer: &mut TextWriter, proof: &Proof) {
    match &proof.counterexample {
        Some(counterexample) => write_counterexample(writer, counterexample),
        None => {
            writer.write_paragraph(&format!("Proved: {}.", proof.proved.join(", ")));
            writer.write_paragraph(&format!("Not proved: {}.", proof.not_proved.join(", ")));
        }
    }
}

fn write_counterexample(writer: &mut TextWriter, counterexample: &CounterexampleToInduction) {
    let mut labels =
        vec![Label::new(counterexample.statement, format!("process {} takes this step", counterexample.pid))];
    if let Some((span, text)) = &counterexample.failed_check
        && *span != counterexample.statement
    {
        labels.push(Label::new(*span, text));
    }
    writer.write_snippet(&labels, Color::Yellow);
    writer.write_heading("Counterexample to induction: a state, perhaps unreachable, that satisfies every invariant");
    write_variable_table(writer, &counterexample.variables);
    writer.write_line("");
    writer.write_paragraph(
        "No execution that reaches it was found. If it is unreachable, add an invariant that \
         excludes the `before` state, such as `\\at(label) ==> ...` for this process's location.",
    );
}

/// Writes each variable's name, its value before the step, and its value after the step if that differs.
fn write_variable_table(writer: &mut TextWriter, variables: &[VariableDiff]) {
    let max_column_width = writer.layout().width / 3;
    let measure_column = |get_cell: fn(&VariableDiff) -> &String| {
        let cell_widths = variables.iter().map(|variable| get_cell(variable).chars().count());
        cell_widths.fold(BEFORE_HEADER.len(), usize::max).min(max_column_width)
    };
    let name_width = measure_column(|variable| &variable.name);
    let before_width = measure_column(|variable| &variable.before);

    let header = format!("{}  {}  after", pad("", name_width), pad(BEFORE_HEADER, before_width));
    writer.write_line(&format!("  {}", apply_style(style::DIMMED, header)));
    for variable in variables {
        let name = pad(&sanitize(&variable.name), name_width);
        let before = pad(&sanitize(&variable.before), before_width);
        let after = if variable.after == variable.before {
            String::new()
        } else {
            apply_style(style::WARNING, truncate(&sanitize(&variable.after), max_column_width))
        };
        writer.write_line(format!("  {name}  {before}  {after}").trim_end());
    }
}
