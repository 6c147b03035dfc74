//! Trace specifications in the style of RML. A [`TraceExpr`] is both the body of an equation and a monitor state: the
//! residual of the specification after some events.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use rustc_hash::FxBuildHasher;

use super::EventId;
use super::expression::Expr;
use crate::base::source::Span;
use crate::smt::term::Term;

#[derive(Clone, Debug, Default)]
pub struct Spec {
    pub name: String,
    pub span: Span,
    /// The index of the equation `Main`.
    pub main: usize,
    pub equations: Vec<Equation>,
    pub derived: Vec<DerivedEventType>,
    pub patterns: Vec<Pattern>,
    /// The arguments of each `TraceOp::Call`, and the condition of each `TraceOp::If`.
    pub operands: Vec<Vec<Expr>>,
    /// The events that the patterns name. The monitor is given no others.
    pub alphabet: Vec<EventId>,
}

impl Spec {
    /// The monitor's initial state.
    pub fn initial_state(&self) -> TraceExpr {
        self.equations[self.main].body.clone()
    }
}

/// A named trace expression. Its parameters are its first variables.
#[derive(Clone, Debug)]
pub struct Equation {
    pub body: TraceExpr,
}

/// An event type that is defined by other patterns. Its parameters are its first variables.
#[derive(Clone, Debug)]
pub struct DerivedEventType {
    /// Whether it matches exactly the events that no alternative matches.
    pub is_negated: bool,
    pub variable_count: usize,
    /// Indices into `Spec::patterns`. The first alternative that matches is used.
    pub alternatives: Vec<usize>,
    /// The `with` condition.
    pub condition: Option<Expr>,
}

#[derive(Clone, Debug)]
pub struct Pattern {
    pub kind: PatternKind,
    pub arguments: Vec<PatternArgument>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PatternKind {
    Any,
    None,
    Event(EventId),
    /// An index into `Spec::derived`.
    Derived(usize),
}

#[derive(Clone, Debug)]
pub enum PatternArgument {
    /// `_`, which matches any value.
    Ignored,
    /// Binds the variable if it is unbound, and otherwise matches its value.
    Variable(usize),
    Value(Expr),
}

/// The operator of a trace expression. The binary operators try their left operand first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TraceOp {
    /// Only the empty trace.
    Empty,
    /// Every trace.
    All,
    /// One event that matches the pattern with this index.
    Pattern(usize),
    /// Indices into `Spec::equations` and `Spec::operands`.
    Call {
        equation: usize,
        operands: usize,
    },
    /// The scope of `variable`. If `is_bound`, the variable's value is `TraceExprNode::value`.
    Let {
        variable: usize,
        is_bound: bool,
    },
    Optional,
    Star,
    Plus,
    PrefixClosure,
    Concatenation,
    Intersection,
    Union,
    Shuffle,
    /// The first operand consumes the events that match the pattern with this index, and the second all others.
    Filter(usize),
    /// Selects an operand by the condition with this index into `Spec::operands`.
    If(usize),
}

#[derive(Debug)]
pub struct TraceExprNode {
    pub op: TraceOp,
    /// The value that a `Let` has bound; otherwise `Term::UNDEFINED`.
    pub value: Term,
    pub operands: Vec<TraceExpr>,
    /// A bit set of the variables that this node uses, excluding its operands.
    pub used_variables: u64,
    /// A bit set of the free variables of the whole tree.
    pub free_variables: u64,
    /// A hash of the tree that ignores each node's `value`.
    pub structure_hash: u64,
    /// A hash of the tree that includes each node's `value`.
    hash: u64,
    /// The height of the tree; 0 for a leaf.
    pub depth: u32,
}

/// An immutable tree whose subtrees are shared.
#[derive(Clone, Debug)]
pub struct TraceExpr(Arc<TraceExprNode>);

impl TraceExpr {
    pub fn new(op: TraceOp, value: Term, used_variables: u64, operands: Vec<TraceExpr>) -> TraceExpr {
        let mut free_variables = used_variables;
        let mut structure_hash = FxBuildHasher.hash_one(op);
        let mut hash = FxBuildHasher.hash_one((op, value));
        let mut depth = 0;
        for operand in &operands {
            free_variables |= operand.free_variables;
            structure_hash = FxBuildHasher.hash_one((structure_hash, operand.structure_hash));
            hash = FxBuildHasher.hash_one((hash, operand.hash));
            depth = u32::max(depth, operand.depth + 1);
        }
        if let TraceOp::Let { variable, .. } = op {
            free_variables &= !(1 << variable);
        }
        let node = TraceExprNode { op, value, operands, used_variables, free_variables, structure_hash, hash, depth };
        TraceExpr(Arc::new(node))
    }

    /// A node that has no value and uses no variable itself.
    pub fn from_operands(op: TraceOp, operands: Vec<TraceExpr>) -> TraceExpr {
        TraceExpr::new(op, Term::UNDEFINED, 0, operands)
    }
}

impl std::ops::Deref for TraceExpr {
    type Target = TraceExprNode;

    fn deref(&self) -> &TraceExprNode {
        &self.0
    }
}

impl PartialEq for TraceExpr {
    fn eq(&self, other: &TraceExpr) -> bool {
        if Arc::ptr_eq(&self.0, &other.0) {
            return true;
        }
        self.hash == other.hash && self.op == other.op && self.value == other.value && self.operands == other.operands
    }
}

impl Eq for TraceExpr {}

impl Hash for TraceExpr {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.hash);
    }
}
