//! Detects the recursion in a spec on which the monitor would not terminate: unguarded recursion between equations,
//! and any recursion between derived event types.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;

use crate::ir::{PatternKind, Spec, TraceExpr, TraceOp};

/// Returns the index of an equation that can call itself without consuming an event.
pub fn find_unguarded_equation(spec: &Spec) -> Option<usize> {
    let nullable_equations = find_nullable_equations(spec);
    let mut edges = Vec::new();
    for (caller, equation) in spec.equations.iter().enumerate() {
        let mut callees = Vec::new();
        collect_unguarded_calls(&equation.body, &nullable_equations, &mut callees);
        edges.extend(callees.into_iter().map(|callee| (caller, callee)));
    }
    find_node_on_cycle(edges)
}

/// Returns the index of a derived event type that is defined in terms of itself.
pub fn find_recursive_event_type(spec: &Spec) -> Option<usize> {
    let mut edges = Vec::new();
    for (index, event_type) in spec.derived.iter().enumerate() {
        for &pattern_index in &event_type.alternatives {
            if let PatternKind::Derived(dependency) = spec.patterns[pattern_index].kind {
                edges.push((index, dependency));
            }
        }
    }
    find_node_on_cycle(edges)
}

/// Computes, as a least fixpoint, whether each equation may accept the empty trace.
fn find_nullable_equations(spec: &Spec) -> Vec<bool> {
    let mut nullable_equations = vec![false; spec.equations.len()];
    let mut has_changed = true;
    while has_changed {
        has_changed = false;
        for (index, equation) in spec.equations.iter().enumerate() {
            if !nullable_equations[index]
                && collect_unguarded_calls(&equation.body, &nullable_equations, &mut Vec::new())
            {
                nullable_equations[index] = true;
                has_changed = true;
            }
        }
    }
    nullable_equations
}

/// Appends to `callees` the equations that `trace` may unfold before it consumes an event. Returns whether `trace` is
/// nullable, that is, whether it may accept the empty trace.
fn collect_unguarded_calls(trace: &TraceExpr, nullable_equations: &[bool], callees: &mut Vec<usize>) -> bool {
    let mut nullable_count = 0;
    for operand in &trace.operands {
        if collect_unguarded_calls(operand, nullable_equations, callees) {
            nullable_count += 1;
        } else if trace.op == TraceOp::Concatenation {
            // This operand consumes an event, so it guards the operands after it.
            return false;
        }
    }
    match trace.op {
        TraceOp::Call { equation, .. } => {
            callees.push(equation);
            nullable_equations[equation]
        }
        TraceOp::Pattern(_) => false,
        TraceOp::Empty | TraceOp::All | TraceOp::Optional | TraceOp::Star | TraceOp::PrefixClosure => true,
        TraceOp::Union | TraceOp::If(_) => nullable_count > 0,
        TraceOp::Let { .. }
        | TraceOp::Plus
        | TraceOp::Concatenation
        | TraceOp::Intersection
        | TraceOp::Shuffle
        | TraceOp::Filter(_) => nullable_count == trace.operands.len(),
    }
}

fn find_node_on_cycle(edges: Vec<(usize, usize)>) -> Option<usize> {
    let graph = DiGraph::<(), (), usize>::from_edges(edges);
    for component in kosaraju_scc(&graph) {
        let node = component[0];
        if component.len() > 1 || graph.contains_edge(node, node) {
            return Some(node.index());
        }
    }
    None
}
