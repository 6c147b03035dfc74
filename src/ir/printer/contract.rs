//! Formats contracts.

use super::expression::{Formatter, escape_text};
use crate::ir::{AssignsTarget, ClauseKind, Contract, ProcessSet, Var};

/// The lines of `contract`, with the clauses grouped by behavior.
pub fn format_contract(formatter: &Formatter, contract: &Contract) -> Vec<String> {
    let keyword = if contract.is_collective { "collective contract" } else { "contract" };
    let mut lines = vec![format!("  {keyword}, entry state saved from %{}", contract.first_snapshot_local)];
    for (index, behavior) in contract.behaviors.iter().enumerate() {
        let mut indent = "    ";
        if let Some((name, _)) = &behavior.name {
            lines.push(format!("{indent}behavior {}", escape_text(name)));
            indent = "      ";
        }
        for assumption in &behavior.assumptions {
            lines.push(format!("{indent}assumes {}", formatter.format_expression(assumption)));
        }
        for clause in contract.clauses.iter().filter(|clause| clause.behavior == index) {
            lines.push(format!("{indent}{}", format_clause(formatter, &clause.kind)));
        }
    }
    lines
}

fn format_clause(formatter: &Formatter, kind: &ClauseKind) -> String {
    match kind {
        ClauseKind::Requires(condition) => format!("requires {}", formatter.format_expression(condition)),
        ClauseKind::Ensures(condition) => format!("ensures {}", formatter.format_expression(condition)),
        ClauseKind::Assigns(targets) => {
            format!("assigns {}", join_items(targets.iter().map(|target| format_target(formatter, target)).collect()))
        }
        ClauseKind::Waitsfor(sets) => {
            format!("waitsfor {}", join_items(sets.iter().map(|set| format_process_set(formatter, set)).collect()))
        }
    }
}

fn join_items(items: Vec<String>) -> String {
    if items.is_empty() { "\\nothing".to_owned() } else { items.join(", ") }
}

fn format_target(formatter: &Formatter, target: &AssignsTarget) -> String {
    let name = formatter.format_variable(Var::Global(target.global));
    match &target.elements {
        Some((low, high)) => format!("{name}[{}]", formatter.format_range(low, high)),
        None => name,
    }
}

fn format_process_set(formatter: &Formatter, set: &ProcessSet) -> String {
    match set {
        ProcessSet::Range(low, high) => formatter.format_range(low, high),
        ProcessSet::Set { member, condition } => {
            format!("{{ {} | $0; {} }}", formatter.format_operand(member), formatter.format_expression(condition))
        }
    }
}
