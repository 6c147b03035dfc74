//! Assignments of values to variables, and the evaluation of terms under them.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::arena;
use super::handle::{Cond, NodeId, Term};
use super::node::{Node, Relation};
use super::variable::Variable;
use crate::base::budget;

/// A total assignment: a variable that was not set has the value of its range that is closest to zero.
///
/// Boolean values are represented as 0 and 1.
#[derive(Clone, Default)]
pub struct Model {
    assignment: FxHashMap<NodeId, Term>,
    value_cache: FxHashMap<NodeId, Term>,
}

impl Model {
    pub fn set(&mut self, variable: Variable, value: Term) {
        self.assignment.insert(variable.node_id(), value);
        self.value_cache.clear();
    }

    /// Evaluates `term` to a constant or to `Term::UNDEFINED`.
    pub fn evaluate(&mut self, term: Term) -> Term {
        match term.node_id() {
            None | Some(NodeId::UNIT) => term,
            Some(id) => self.evaluate_cone(id),
        }
    }

    pub fn holds(&mut self, cond: Cond) -> bool {
        if cond.is_constant() {
            return cond.is_true();
        }
        let is_node_true = self.evaluate_cone(cond.node_id()) == Term::ONE;
        is_node_true != cond.is_negated()
    }

    /// Evaluates `root` after its operands. The stack is explicit because a DAG can be millions of nodes deep.
    fn evaluate_cone(&mut self, root: NodeId) -> Term {
        if let Some(&value) = self.value_cache.get(&root) {
            return value;
        }
        let mut stack: SmallVec<[NodeId; 16]> = smallvec::smallvec![root];
        while let Some(&id) = stack.last() {
            let node = arena::get_node(id);
            let length_before = stack.len();
            node.for_each_operand(|operand| {
                if !self.value_cache.contains_key(&operand) {
                    stack.push(operand);
                }
            });
            let are_operands_cached = stack.len() == length_before;
            if are_operands_cached {
                budget::consume_fuel(1);
                let value = self.evaluate_node(id, &node);
                self.value_cache.insert(id, value);
                stack.pop();
            }
        }
        self.value_cache[&root]
    }

    /// The values of the operands of `node` must be in `value_cache`.
    fn evaluate_node(&mut self, id: NodeId, node: &Node) -> Term {
        match *node {
            Node::Unit => Term::ONE,
            Node::IntVariable(_) | Node::BoolVariable(_) => match self.assignment.get(&id) {
                Some(&value) => value,
                None => Term::from(Variable::from_node_id(id).range().closest_to_zero()),
            },
            Node::Sum { constant, ref summands } => {
                let mut sum = constant;
                for summand in summands.iter() {
                    sum = sum + summand.coefficient * self.evaluate(summand.term);
                }
                sum
            }
            Node::Binary { operator, left, right } => operator.apply(self.evaluate(left), self.evaluate(right)),
            Node::Ite { cond, then, otherwise } => {
                if self.holds(cond) {
                    self.evaluate(then)
                } else {
                    self.evaluate(otherwise)
                }
            }
            Node::MaybeUndefined { is_defined, value } => {
                if self.holds(is_defined) {
                    self.evaluate(value)
                } else {
                    Term::UNDEFINED
                }
            }
            Node::And(left, right) => encode_bool(self.holds(left) && self.holds(right)),
            Node::All(ref conjuncts) => encode_bool(conjuncts.iter().all(|&conjunct| self.holds(conjunct))),
            Node::Comparison { relation: Relation::LessEqual, term, constant } => {
                Term::from(self.evaluate(term).less_equal(constant))
            }
            Node::Comparison { relation: Relation::Equal, term, constant } => {
                encode_bool(self.evaluate(term) == constant)
            }
        }
    }
}

fn encode_bool(value: bool) -> Term {
    if value { Term::ONE } else { Term::ZERO }
}
