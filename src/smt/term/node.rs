//! The nodes of the term DAG.

use std::rc::Rc;

use super::handle::{Cond, NodeId, Term};

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Node {
    /// The node at `NodeId::UNIT`: true as a condition, undefined as an integer.
    Unit,
    IntVariable(Rc<str>),
    BoolVariable(Rc<str>),
    /// `constant` plus the `summands`, which are sorted by term.
    Sum {
        constant: Term,
        summands: Rc<[Summand]>,
    },
    Binary {
        operator: BinaryOperator,
        left: Term,
        right: Term,
    },
    Ite {
        cond: Cond,
        then: Term,
        otherwise: Term,
    },
    /// `value` if `is_defined` holds, and undefined otherwise. It is never an operand of another node.
    MaybeUndefined {
        is_defined: Cond,
        value: Term,
    },
    /// The operands are in ascending order.
    And(Cond, Cond),
    /// A conjunction of three or more conditions, in ascending order.
    All(Rc<[Cond]>),
    Comparison {
        relation: Relation,
        term: Term,
        constant: Term,
    },
}

/// `coefficient * term`, where `coefficient` is a constant and `term` is not.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Summand {
    pub term: Term,
    pub coefficient: Term,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum BinaryOperator {
    Multiply,
    /// Floor division. The divisor is positive.
    DivFloor,
    /// The remainder of `DivFloor`.
    ModFloor,
    Max,
    Min,
}

impl BinaryOperator {
    pub fn apply(self, left: Term, right: Term) -> Term {
        match self {
            BinaryOperator::Multiply => left * right,
            BinaryOperator::DivFloor => left.div_floor(right),
            BinaryOperator::ModFloor => left.mod_floor(right),
            BinaryOperator::Max => left.maximum(right),
            BinaryOperator::Min => left.minimum(right),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Relation {
    LessEqual,
    Equal,
}

impl Relation {
    pub fn apply(self, left: Term, right: Term) -> Cond {
        match self {
            Relation::LessEqual => left.less_equal(right),
            Relation::Equal => left.equals(right),
        }
    }
}

impl Node {
    /// Calls `visit` with the node of each operand. Integer constants have no node and are skipped.
    pub fn for_each_operand(&self, mut visit: impl FnMut(NodeId)) {
        let mut visit_term = |term: Term| {
            if let Some(id) = term.node_id() {
                visit(id);
            }
        };
        match *self {
            Node::Unit | Node::IntVariable(_) | Node::BoolVariable(_) => {}
            Node::Sum { ref summands, .. } => {
                for summand in summands.iter() {
                    visit_term(summand.term);
                }
            }
            Node::Binary { left, right, .. } => {
                visit_term(left);
                visit_term(right);
            }
            Node::Ite { cond, then, otherwise } => {
                visit_term(then);
                visit_term(otherwise);
                visit(cond.node_id());
            }
            Node::MaybeUndefined { is_defined, value } => {
                visit_term(value);
                visit(is_defined.node_id());
            }
            Node::And(left, right) => {
                visit(left.node_id());
                visit(right.node_id());
            }
            Node::All(ref conjuncts) => {
                for conjunct in conjuncts.iter() {
                    visit(conjunct.node_id());
                }
            }
            Node::Comparison { term, .. } => visit_term(term),
        }
    }
}
