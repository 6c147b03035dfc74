//! Symbolic variables.

use std::fmt;
use std::rc::Rc;

use super::arena;
use super::generation::ArenaTag;
use super::handle::{Cond, NodeId, Term};
use super::interval::Interval;
use super::node::Node;

/// An integer or Boolean symbolic variable. Variables are ordered by creation.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Variable {
    id: NodeId,
    arena: ArenaTag,
}

impl Variable {
    /// `id` must refer to a `Node::IntVariable` or a `Node::BoolVariable`.
    pub(super) fn from_node_id(id: NodeId) -> Variable {
        Variable { id, arena: ArenaTag::current() }
    }

    pub(super) fn node_id(self) -> NodeId {
        self.arena.debug_assert_current();
        self.id
    }

    /// The declared range. That of a Boolean variable is `0..=1`.
    pub fn range(self) -> Interval {
        self.term().range()
    }

    /// The term of an integer variable.
    pub fn term(self) -> Term {
        Term::from_node_id(self.node_id())
    }
}

impl fmt::Debug for Variable {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Variable").field(&self.id.index()).finish()
    }
}

/// Interns a new variable node. If `name` is in use, `~` and the new node's ID are appended to it.
fn declare_variable(name: &str, make_node: fn(Rc<str>) -> Node, range: Interval) -> NodeId {
    let next_id = NodeId::new(arena::term_count());
    let id = arena::intern_node(make_node(name.into()), range);
    if id == next_id {
        return id;
    }
    arena::intern_node(make_node(format!("{name}~{next_id}").into()), range)
}

impl Term {
    /// A new integer variable, or a constant if `range` has one value.
    ///
    /// Every query that mentions the variable asserts `range`, which must not be empty.
    pub fn fresh(name: &str, range: Interval) -> Term {
        match range.values(1) {
            Some(values) => Term::from(*values.start()),
            None => Term::from_node_id(declare_variable(name, Node::IntVariable, range)),
        }
    }

    pub fn as_variable(self) -> Option<Variable> {
        let id = self.node_id()?;
        match arena::get_node(id) {
            Node::IntVariable(_) => Some(Variable::from_node_id(id)),
            _ => None,
        }
    }
}

impl Cond {
    /// A new Boolean variable.
    pub fn fresh(name: &str) -> Cond {
        Cond::from_node_id(declare_variable(name, Node::BoolVariable, Interval::new(0, 1)))
    }
}
