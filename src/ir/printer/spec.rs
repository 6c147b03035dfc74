//! Formats trace specifications. The IR has no names for equations and derived event types, so they are numbered.

use itertools::Itertools;

use super::expression::{Formatter, escape_text};
use crate::ir::{PatternArgument, PatternKind, Program, Spec, TraceExpr, TraceOp};

/// The lines of `spec`.
pub fn format_spec(program: &Program, spec: &Spec) -> Vec<String> {
    let formatter = Formatter::top_level(program);
    let mut lines = vec![format!("spec {}, starting from equation#{}", escape_text(&spec.name), spec.main)];
    for (index, derived) in spec.derived.iter().enumerate() {
        let keyword = if derived.is_negated { "not matches" } else { "matches" };
        let alternatives =
            derived.alternatives.iter().map(|&pattern| format_pattern(&formatter, spec, pattern)).join(" | ");
        let mut line = format!("  derived#{index} {keyword} {alternatives}");
        if let Some(condition) = &derived.condition {
            line += &format!(" with {}", formatter.format_expression(condition));
        }
        lines.push(line);
    }
    for (index, equation) in spec.equations.iter().enumerate() {
        lines.push(format!("  equation#{index} = {}", format_trace(&formatter, spec, &equation.body)));
    }
    lines
}

fn format_pattern(formatter: &Formatter, spec: &Spec, pattern_index: usize) -> String {
    let pattern = &spec.patterns[pattern_index];
    let name = match pattern.kind {
        PatternKind::Any => "any".to_owned(),
        PatternKind::None => "none".to_owned(),
        PatternKind::Event(event) => escape_text(&formatter.program.events[event]),
        PatternKind::Derived(index) => format!("derived#{index}"),
    };
    if pattern.arguments.is_empty() {
        return name;
    }
    let mut arguments = pattern.arguments.iter().map(|argument| match argument {
        PatternArgument::Ignored => "_".to_owned(),
        PatternArgument::Variable(variable) => format!("${variable}"),
        PatternArgument::Value(expr) => formatter.format_expression(expr),
    });
    format!("{name}({})", arguments.join(", "))
}

fn format_trace(formatter: &Formatter, spec: &Spec, expr: &TraceExpr) -> String {
    let format_operand = |index: usize| {
        let operand = &expr.operands[index];
        let text = format_trace(formatter, spec, operand);
        let is_binary = operand.operands.len() == 2;
        if is_binary { format!("({text})") } else { text }
    };
    match expr.op {
        TraceOp::Empty => "empty".to_owned(),
        TraceOp::All => "all".to_owned(),
        TraceOp::Pattern(pattern) => format_pattern(formatter, spec, pattern),
        TraceOp::Call { equation, operands } if spec.operands[operands].is_empty() => format!("equation#{equation}"),
        TraceOp::Call { equation, operands } => {
            format!("equation#{equation}<{}>", formatter.format_list(&spec.operands[operands]))
        }
        TraceOp::Let { variable, .. } => {
            format!("{{ let ${variable}; {} }}", format_trace(formatter, spec, &expr.operands[0]))
        }
        TraceOp::Optional => format!("{}?", format_operand(0)),
        TraceOp::Star => format!("{}*", format_operand(0)),
        TraceOp::Plus => format!("{}+", format_operand(0)),
        TraceOp::PrefixClosure => format!("{}!", format_operand(0)),
        TraceOp::Concatenation => format!("{} {}", format_operand(0), format_operand(1)),
        TraceOp::Intersection => format!("{} /\\ {}", format_operand(0), format_operand(1)),
        TraceOp::Union => format!("{} \\/ {}", format_operand(0), format_operand(1)),
        TraceOp::Shuffle => format!("{} | {}", format_operand(0), format_operand(1)),
        TraceOp::Filter(pattern) => {
            format!("{} >> {} : {}", format_pattern(formatter, spec, pattern), format_operand(0), format_operand(1))
        }
        TraceOp::If(operands) => {
            let condition = formatter.format_list(&spec.operands[operands]);
            format!("if ({condition}) {} else {}", format_operand(0), format_operand(1))
        }
    }
}
