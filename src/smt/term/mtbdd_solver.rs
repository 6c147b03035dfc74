//! An incomplete procedure that proves a condition unsatisfiable by case analysis on an MTBDD.
//!
//! Each term is translated to a diagram over the Boolean variables and the integer variables with small ranges. A
//! leaf is the simplified term for one case. A comparison that does not fold to a constant at a leaf is abstracted by
//! an unconstrained decision variable. Every assignment of the symbolic variables therefore follows some path of the
//! diagram, so a condition whose diagram is the leaf `FALSE` has no model. The converse does not hold.
//!
//! For example, 12 steps that each push, pop or do nothing have 3^12 paths, but only about 12 stack depths. A diagram
//! merges the paths of equal depth immediately, whereas a solver has to learn that clause by clause.

use rustc_hash::FxHashMap;

use super::arena;
use super::cone::collect_cone_excluding;
use super::handle::{Cond, NodeId, Term};
use super::mtbdd::{Level, MtbddId, MtbddManager};
use super::node::{BinaryOperator, Node, Relation};
use crate::base::budget;

/// An integer variable with at most this many values is case-split, with a decision variable for each value.
const MAX_SPLIT_VALUES: usize = 16;
/// Limits the nodes that get decision variables, and so the depth of a diagram and of the recursion on it.
const MAX_DECISION_NODES: usize = 20_000;
const FUEL_PER_OPERATION: u64 = 2;
/// Set in the levels of the input condition's nodes, which puts them above the comparisons created at leaves.
const INPUT_LEVEL_BIT: Level = 1 << 48;

/// An operation that `apply_operation` lifts from pairs of leaves to diagrams.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum LeafOperation {
    /// `left + coefficient * right`.
    AddScaled {
        coefficient: Term,
    },
    /// The operator of the node `id`. Results are cached for each node separately.
    Binary {
        operator: BinaryOperator,
        id: NodeId,
    },
    Compare(Relation),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct ApplyKey {
    operation: LeafOperation,
    operands: [MtbddId; 2],
}

/// Every private method that returns an `Option` returns `None` when a limit is reached.
pub struct MtbddSolver {
    manager: MtbddManager,
    diagram_by_node: FxHashMap<NodeId, MtbddId>,
    /// The variables and comparisons that have decision variables.
    level_by_node: FxHashMap<NodeId, Level>,
    apply_cache: FxHashMap<ApplyKey, MtbddId>,
}

/// The level of the decision variable for value `value_index` of the node `id` of an input condition.
///
/// Newer nodes get higher levels, so each step of a program extends a diagram at its root.
fn compute_input_level(id: NodeId, value_index: usize) -> Level {
    INPUT_LEVEL_BIT | (id.index() as Level * MAX_SPLIT_VALUES as Level + value_index as Level)
}

impl MtbddSolver {
    /// A solver whose calls to `proves_unsat` together consume about `fuel`, after which they fail.
    pub fn new(fuel: u64) -> MtbddSolver {
        MtbddSolver {
            manager: MtbddManager::new(fuel / FUEL_PER_OPERATION),
            diagram_by_node: [(NodeId::UNIT, MtbddId::TRUE)].into_iter().collect(),
            level_by_node: FxHashMap::default(),
            apply_cache: FxHashMap::default(),
        }
    }

    /// Whether `cond` was proved unsatisfiable. `false` means only that no proof was found.
    pub fn proves_unsat(&mut self, cond: Cond) -> bool {
        if cond.is_constant() || self.manager.count_operation().is_none() {
            return cond.is_false();
        }
        let untranslated_nodes = collect_cone_excluding([cond.node_id()], |id| self.diagram_by_node.contains_key(&id));
        for id in untranslated_nodes {
            let count_before = self.manager.operation_count();
            let diagram = self.translate_node(id);
            budget::consume_fuel(FUEL_PER_OPERATION * (self.manager.operation_count() - count_before));
            let Some(diagram) = diagram else { return false };
            self.diagram_by_node.insert(id, diagram);
        }
        let unsat_diagram = if cond.is_negated() { MtbddId::TRUE } else { MtbddId::FALSE };
        self.diagram_by_node[&cond.node_id()] == unsat_diagram
    }

    /// The operands of the node `id` must already be translated.
    fn translate_node(&mut self, id: NodeId) -> Option<MtbddId> {
        self.manager.count_operation()?;
        match arena::get_node(id) {
            Node::Unit | Node::MaybeUndefined { .. } => None,
            Node::BoolVariable(_) => self.make_decision_variable(id, compute_input_level(id, 0)),
            Node::IntVariable(_) => self.translate_int_variable(id),
            Node::Sum { constant, summands } => {
                let mut sum = self.get_diagram(constant);
                for summand in summands.iter() {
                    let operands = [sum, self.get_diagram(summand.term)];
                    let operation = LeafOperation::AddScaled { coefficient: summand.coefficient };
                    sum = self.apply_operation(operation, operands)?;
                }
                Some(sum)
            }
            Node::Binary { operator, left, right } => {
                let operands = [self.get_diagram(left), self.get_diagram(right)];
                self.apply_operation(LeafOperation::Binary { operator, id }, operands)
            }
            Node::Ite { cond, then, otherwise } => {
                let then = self.get_diagram(then);
                let otherwise = self.get_diagram(otherwise);
                self.build_ite(cond, then, otherwise)
            }
            Node::And(left, right) => self.build_conjunction(&[left, right]),
            Node::All(conjuncts) => self.build_conjunction(&conjuncts),
            Node::Comparison { relation, term, constant } => {
                let term_diagram = self.get_diagram(term);
                let constant_diagram = self.get_diagram(constant);
                if self.manager.as_leaf(term_diagram) == Some(term) {
                    // No case split affects `term`, so the comparison is abstracted as it is.
                    return self.make_decision_variable(id, compute_input_level(id, 0));
                }
                self.apply_operation(LeafOperation::Compare(relation), [term_diagram, constant_diagram])
            }
        }
    }

    /// A case split over the values of a variable with a small range. Any other variable is a leaf.
    fn translate_int_variable(&mut self, id: NodeId) -> Option<MtbddId> {
        let variable = Term::from_node_id(id);
        let values = match variable.range().values(MAX_SPLIT_VALUES) {
            Some(values) if self.level_by_node.len() < MAX_DECISION_NODES => values,
            _ => return Some(self.manager.make_leaf(variable)),
        };
        self.level_by_node.insert(id, compute_input_level(id, 0));
        let mut diagram = self.manager.make_leaf(Term::from(*values.start()));
        for (value_index, value) in values.enumerate().skip(1) {
            let has_value = self.manager.make_variable(compute_input_level(id, value_index));
            let leaf = self.manager.make_leaf(Term::from(value));
            diagram = self.manager.ite(has_value, leaf, diagram)?;
        }
        Some(diagram)
    }

    /// The diagram of a constant or of a translated node.
    fn get_diagram(&mut self, term: Term) -> MtbddId {
        match term.node_id() {
            Some(id) => self.diagram_by_node[&id],
            None => self.manager.make_leaf(term),
        }
    }

    fn build_ite(&mut self, cond: Cond, then: MtbddId, otherwise: MtbddId) -> Option<MtbddId> {
        let positive_cond = self.diagram_by_node[&cond.node_id()];
        if cond.is_negated() {
            self.manager.ite(positive_cond, otherwise, then)
        } else {
            self.manager.ite(positive_cond, then, otherwise)
        }
    }

    fn build_conjunction(&mut self, conjuncts: &[Cond]) -> Option<MtbddId> {
        let mut conjunction = MtbddId::TRUE;
        for &conjunct in conjuncts {
            conjunction = self.build_ite(conjunct, conjunction, MtbddId::FALSE)?;
        }
        Some(conjunction)
    }

    /// The decision variable of the Boolean node `id`. It is at `new_level` unless the node already has a level.
    fn make_decision_variable(&mut self, id: NodeId, new_level: Level) -> Option<MtbddId> {
        let level = *self.level_by_node.entry(id).or_insert(new_level);
        if self.level_by_node.len() > MAX_DECISION_NODES {
            return None;
        }
        Some(self.manager.make_variable(level))
    }

    /// Bryant's `apply`: the diagram whose leaves are `operation` on the corresponding leaves of `operands`.
    fn apply_operation(&mut self, operation: LeafOperation, operands: [MtbddId; 2]) -> Option<MtbddId> {
        let key = ApplyKey { operation, operands };
        if let Some(&cached) = self.apply_cache.get(&key) {
            return Some(cached);
        }
        self.manager.count_operation()?;
        let result = match operands.map(|operand| self.manager.as_leaf(operand)) {
            [Some(left), Some(right)] => self.apply_to_leaves(operation, left, right)?,
            _ => {
                let cofactors = self.manager.compute_cofactors(operands);
                let low = self.apply_operation(operation, cofactors.low)?;
                let high = self.apply_operation(operation, cofactors.high)?;
                // `low` and `high` may have new variables above `cofactors.level`; `ite` restores the order.
                let variable = self.manager.make_variable(cofactors.level);
                self.manager.ite(variable, high, low)?
            }
        };
        self.apply_cache.insert(key, result);
        Some(result)
    }

    fn apply_to_leaves(&mut self, operation: LeafOperation, left: Term, right: Term) -> Option<MtbddId> {
        match operation {
            LeafOperation::AddScaled { coefficient } => Some(self.manager.make_leaf(left + coefficient * right)),
            LeafOperation::Binary { operator, .. } => Some(self.manager.make_leaf(operator.apply(left, right))),
            LeafOperation::Compare(relation) => self.abstract_condition(relation.apply(left, right)),
        }
    }

    /// The BDD of `cond`, with its node treated as an unconstrained decision variable.
    fn abstract_condition(&mut self, cond: Cond) -> Option<MtbddId> {
        let id = cond.node_id();
        let positive_cond =
            if cond.is_constant() { MtbddId::TRUE } else { self.make_decision_variable(id, id.index() as Level)? };
        if cond.is_negated() {
            self.manager.ite(positive_cond, MtbddId::FALSE, MtbddId::TRUE)
        } else {
            Some(positive_cond)
        }
    }
}
