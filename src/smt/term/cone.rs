//! The cone of a set of nodes: the nodes themselves and their transitive operands.

use rustc_hash::FxHashSet;

use super::arena;
use super::handle::{Cond, NodeId, Term};
use super::node::Node;
use super::variable::Variable;
use crate::base::budget;

/// The cone of `roots` without the unit node, in topological order: operands come first.
pub(super) fn collect_cone(roots: impl IntoIterator<Item = NodeId>) -> Vec<NodeId> {
    collect_cone_excluding(roots, |id| id == NodeId::UNIT)
}

/// The cone of `roots` in topological order. A node that `is_excluded` is neither returned nor traversed.
pub(super) fn collect_cone_excluding(
    roots: impl IntoIterator<Item = NodeId>,
    is_excluded: impl Fn(NodeId) -> bool,
) -> Vec<NodeId> {
    let mut visited = FxHashSet::default();
    let mut worklist: Vec<NodeId> = roots.into_iter().collect();
    while let Some(id) = worklist.pop() {
        if !is_excluded(id) && visited.insert(id) {
            budget::consume_fuel(1);
            arena::get_node(id).for_each_operand(|operand| worklist.push(operand));
        }
    }
    itertools::sorted(visited).collect()
}

/// The variables that occur in `terms` and `conds`, in order of creation.
pub fn collect_variables(terms: &[Term], conds: &[Cond]) -> Vec<Variable> {
    let term_roots = terms.iter().filter_map(|term| term.node_id());
    let cond_roots = conds.iter().map(|cond| cond.node_id());
    let is_variable = |&id: &NodeId| matches!(arena::get_node(id), Node::IntVariable(_) | Node::BoolVariable(_));
    collect_cone(term_roots.chain(cond_roots)).into_iter().filter(is_variable).map(Variable::from_node_id).collect()
}
