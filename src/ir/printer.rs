//! Prints the IR as text, for `dump --emit ir`. The listing is for reading and is not a stable format.
//!
//! An instruction's row has its pc, its source line, `*` if it starts a step, `a` if it is inside `atomic`, and the
//! instruction with its labels. A local is printed as `name%id`, a temporary as `%id`, and a bound variable as
//! `$level`. Every compound operand is parenthesized.

mod contract;
mod expression;
mod instruction;
mod spec;

use itertools::Itertools;

use super::{CallMode, Function, GlobalUse, Harness, LocalId, Pc, Program, Variable};
use crate::base::source::Span;
use expression::{Formatter, escape_text};

const LEGEND: &str = "// Columns: pc, source line, `*` at the start of a step, `a` inside `atomic`, instruction.";

/// The listing of the harness's declarations, functions, entry call, properties and specs.
pub fn print_harness(harness: &Harness) -> String {
    let program = &harness.program;
    let mut sections = vec![format_header(program), format_declarations(program)];
    sections.extend(program.functions.iter().map(|function| format_function(program, function)));
    sections.push(format_entry_point(program));
    sections.push(format_properties(program));
    sections.extend(program.specs.iter().map(|spec| spec::format_spec(program, spec)));
    let mut paragraphs = sections.iter().filter(|lines| !lines.is_empty()).map(|lines| lines.join("\n"));
    paragraphs.join("\n\n") + "\n"
}

fn format_header(program: &Program) -> Vec<String> {
    let mut lines = vec![LEGEND.to_owned()];
    if let Some((low, high)) = &program.processes {
        lines.push(format!("processes {}", Formatter::top_level(program).format_range(low, high)));
    }
    if let Some(buffer) = program.buffer.to_cli_value() {
        lines.push(format!("buffer {buffer}"));
    }
    if program.allow_unreceived {
        lines.push("allow unreceived".to_owned());
    }
    lines
}

fn format_declarations(program: &Program) -> Vec<String> {
    let formatter = Formatter::top_level(program);
    let format_variable = |keyword: &str, variable: &Variable| {
        let name = escape_text(&variable.name);
        let declaration =
            formatter.format_declaration(variable.ty, &name, &variable.lengths, variable.initializer.as_ref());
        format!("{keyword} {declaration}")
    };
    let mut lines = Vec::new();
    for read_only in &program.read_only {
        let mut line = format_variable(if read_only.is_input { "input" } else { "const" }, &read_only.variable);
        if let Some((low, high)) = &read_only.range {
            line += &format!(" in {}", formatter.format_range(low, high));
        }
        lines.push(line);
    }
    lines.extend(program.shared.iter().map(|variable| format_variable("shared", variable)));
    lines.extend(program.globals.iter().map(|variable| format_variable("global", variable)));
    for (id, definition) in program.definitions.iter().enumerate() {
        lines.push(format!("definition#{id} = {}", formatter.format_expression(&definition.body)));
    }
    for assumption in &program.assumptions {
        lines.push(format!("assume {}", formatter.format_expression(assumption)));
    }
    lines
}

fn format_function(program: &Program, function: &Function) -> Vec<String> {
    let formatter = Formatter::in_function(program, function);
    let locals: Vec<String> = LocalId::enumerate(&function.locals)
        .map(|(id, local)| format!("{} {}", local.ty, formatter.format_local(id)))
        .collect();
    let (parameters, other_locals) = locals.split_at(function.parameter_count);
    let result = function.result.map_or("void".to_owned(), |ty| ty.to_string());
    let name = escape_text(&function.name);
    let stub_suffix = if function.is_stubbed { ", stubbed" } else { "" };

    let mut lines = vec![format!("function {result} {name}({}){stub_suffix}", parameters.join(", "))];
    if !other_locals.is_empty() {
        lines.push(format!("  locals {}", other_locals.join(", ")));
    }
    if !function.global_uses.is_empty() {
        let mut uses = program.globals.iter().zip(&function.global_uses).map(|(variable, global_use)| {
            let description = match global_use {
                GlobalUse::Unused => "unused",
                GlobalUse::WriteOnly => "write-only",
                GlobalUse::Read => "read",
            };
            format!("{} {description}", escape_text(&variable.name))
        });
        lines.push(format!("  globals {}", uses.join(", ")));
    }
    if let Some(contract) = &function.contract {
        lines.extend(contract::format_contract(&formatter, contract));
    }
    lines.extend(function.code.clone().map(|pc| format_row(&formatter, pc)));
    lines
}

fn format_entry_point(program: &Program) -> Vec<String> {
    let entry = program.entry;
    let function = program.entry_function();
    let mut attributes = vec![format!("entry {}", escape_text(&function.name))];
    if entry.is_function_harness {
        attributes.push("function harness".to_owned());
    }
    if entry.justifies_stub {
        attributes.push("justifies its stub".to_owned());
    }
    if let Some(caller) = entry.caller {
        attributes.push(format!("called by process {caller}"));
    }
    match entry.call_mode {
        CallMode::Real => {}
        CallMode::Stubbed => attributes.push("stubbed calls".to_owned()),
        CallMode::Synchronized => attributes.push("synchronized stubbed calls".to_owned()),
    }
    if entry.checks_definedness {
        attributes.push("checks definedness".to_owned());
    }
    let formatter = Formatter::in_function(program, function);
    vec![attributes.join(", "), format_row(&formatter, entry.start), format_row(&formatter, entry.start + 1)]
}

fn format_properties(program: &Program) -> Vec<String> {
    let formatter = Formatter::top_level(program);
    let mut lines = Vec::new();
    for (keyword, properties) in [("invariant", &program.invariants), ("goal", &program.goals)] {
        for property in properties {
            let condition = formatter.format_expression(&property.condition);
            lines.push(format!("{keyword} {}: {condition}", escape_text(&property.name)));
        }
    }
    lines
}

fn format_row(formatter: &Formatter, pc: Pc) -> String {
    let program = formatter.program;
    let instruction = &program.code[pc];
    let line = format_source_line(program, instruction.span);
    let step_marker = if instruction.is_step_start { '*' } else { ' ' };
    let atomic_marker = if instruction.is_atomic { 'a' } else { ' ' };
    let mut row = format!("{pc:>6} {line:>5} {step_marker}{atomic_marker} ");
    for &label in &instruction.labels {
        row += &format!("{}: ", escape_text(&program.labels[label]));
    }
    row + &instruction::format_op(formatter, &instruction.op)
}

/// `L7` in the root file, and `file:7` in an included file.
fn format_source_line(program: &Program, span: Span) -> String {
    if span.file == 0 {
        format!("L{}", program.sources.line(span))
    } else {
        escape_text(&program.sources.format_location(span))
    }
}
