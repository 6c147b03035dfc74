//! The thread-local arena of hash-consed nodes, with the simplifier's caches.

use std::cell::RefCell;
use std::hash::BuildHasher;
use std::rc::Rc;

use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::generation::GenerationGuard;
use super::handle::{Cond, NodeId, Term};
use super::interval::Interval;
use super::min_max_normalizer::MinMaxNormalizer;
use super::node::Node;
use crate::base::budget;
use crate::base::limits;

const FUEL_PER_INTERNED_NODE: u64 = 3;
/// The leaf count of a node that is not a tree of `ite`s over constants, or whose count saturates.
const UNKNOWN_LEAF_COUNT: u8 = u8::MAX;

struct NodeEntry {
    node: Node,
    range: Interval,
    /// See `Term::constant_leaf_count`.
    constant_leaf_count: u8,
}

/// The operands of `left <= right` before normalization.
#[derive(Clone, Copy)]
pub(super) struct ComparisonOperands {
    pub left: Term,
    pub right: Term,
}

pub(super) struct TermArena {
    /// Indexed by `NodeId`.
    entries: Vec<NodeEntry>,
    /// The hash-consing table, keyed by the node that an ID refers to.
    unique_table: HashTable<NodeId>,
    pub min_max_normalizer: MinMaxNormalizer,
    /// For each result of `less_equal`, its latest operands. `ite` uses them to recognize a minimum or a maximum.
    pub comparison_operands: FxHashMap<Cond, ComparisonOperands>,
    /// For each `Node::Comparison` that was distributed over an `ite`, the condition that replaces it.
    pub distributed_comparisons: FxHashMap<Node, Cond>,
    /// For each result of `bitwise`, its bits from the least significant to the sign.
    pub bit_decompositions: FxHashMap<Term, Rc<[Cond]>>,
}

impl Default for TermArena {
    fn default() -> Self {
        let unit = NodeEntry { node: Node::Unit, range: Interval::ANY, constant_leaf_count: UNKNOWN_LEAF_COUNT };
        TermArena {
            entries: vec![unit],
            unique_table: HashTable::new(),
            min_max_normalizer: MinMaxNormalizer::default(),
            comparison_operands: FxHashMap::default(),
            distributed_comparisons: FxHashMap::default(),
            bit_decompositions: FxHashMap::default(),
        }
    }
}

impl TermArena {
    /// The ID of the existing entry with the same node, or else of `entry`, which is appended.
    fn find_or_insert(&mut self, entry: NodeEntry) -> NodeId {
        let entries = &mut self.entries;
        let next_id = NodeId::new(entries.len());
        let hash = FxBuildHasher.hash_one(&entry.node);
        let has_same_node = |&id: &NodeId| entries[id].node == entry.node;
        let rehash = |&id: &NodeId| FxBuildHasher.hash_one(&entries[id].node);
        let id = *self.unique_table.entry(hash, has_same_node, rehash).or_insert(next_id).get();
        if id == next_id {
            entries.push(entry);
        }
        id
    }
}

thread_local! {
    static ARENA: RefCell<TermArena> = RefCell::default();
}

/// Borrows the current arena for `body`, which therefore must not create or inspect nodes.
pub(super) fn with_arena<T>(body: impl FnOnce(&mut TermArena) -> T) -> T {
    ARENA.with_borrow_mut(body)
}

/// Restores the enclosing arena when dropped, which includes unwinding.
struct ArenaGuard {
    outer_arena: TermArena,
    _generation: GenerationGuard,
}

impl Drop for ArenaGuard {
    fn drop(&mut self) {
        with_arena(|arena| std::mem::swap(arena, &mut self.outer_arena));
    }
}

/// Runs `body` with an empty arena, which is dropped afterwards.
///
/// Only constants may be passed into or out of `body`. Debug builds panic when a node of another arena is accessed.
pub fn with_new_arena<T>(body: impl FnOnce() -> T) -> T {
    let _guard = ArenaGuard { outer_arena: ARENA.take(), _generation: GenerationGuard::new() };
    body()
}

/// The number of nodes in the current arena.
pub fn term_count() -> usize {
    with_arena(|arena| arena.entries.len())
}

pub(super) fn get_node(id: NodeId) -> Node {
    with_arena(|arena| arena.entries[id].node.clone())
}

/// The ID of `node`. If the node is new, `range` is recorded as its range.
pub(super) fn intern_node(node: Node, range: Interval) -> NodeId {
    budget::consume_fuel(FUEL_PER_INTERNED_NODE);
    if cfg!(debug_assertions) {
        // Visiting an operand also checks that it belongs to the current arena.
        node.for_each_operand(|operand| assert!(operand.index() < term_count(), "operand {operand} does not exist"));
    }
    let constant_leaf_count = match node {
        Node::Ite { then, otherwise, .. } => then.constant_leaf_count().saturating_add(otherwise.constant_leaf_count()),
        _ => UNKNOWN_LEAF_COUNT,
    };
    let id = with_arena(|arena| arena.find_or_insert(NodeEntry { node, range, constant_leaf_count }));
    if id.index() > limits::MAX_TERM_COUNT {
        budget::abort_limit_exceeded(format!("the formula exceeds the limit of {} terms", limits::MAX_TERM_COUNT));
    }
    id
}

impl Term {
    /// An over-approximation of the term's values that holds on every path.
    pub fn range(self) -> Interval {
        match self.node_id() {
            Some(id) => with_arena(|arena| arena.entries[id].range),
            None => Interval::from_constant(self),
        }
    }

    /// The term for `node`, or a constant if `range` has exactly one value.
    pub(super) fn from_node(node: Node, range: Interval) -> Term {
        match range.values(1) {
            Some(values) if !values.is_empty() => Term::from(*values.start()),
            _ => Term::from_node_id(intern_node(node, range)),
        }
    }

    /// `None` for a constant.
    pub(super) fn node(self) -> Option<Node> {
        self.node_id().map(get_node)
    }

    /// 1 for a constant, the number of leaves for a tree of `ite`s over constants, and `u8::MAX` for any other term.
    pub(super) fn constant_leaf_count(self) -> u8 {
        match self.node_id() {
            Some(id) => with_arena(|arena| arena.entries[id].constant_leaf_count),
            None => 1,
        }
    }
}

impl Cond {
    pub(super) fn from_node(node: Node) -> Cond {
        Cond::from_node_id(intern_node(node, Interval::ANY))
    }

    /// The node of the condition, ignoring its negation bit.
    pub(super) fn node(self) -> Node {
        get_node(self.node_id())
    }
}
