//! A forest of lazily built decision trees. An inner node branches on the component ID in one slot of a state.

use rustc_hash::FxHashMap;

use super::collapse::{ComponentId, Slot, component_id};
use crate::base::index::define_index;

define_index! {
    pub struct NodeId;
}

/// Marks a missing child. The node with this ID belongs to no tree.
const NO_NODE: NodeId = NodeId::new(0);

/// The children with a smaller key are stored in the node, which then about fills a cache line.
const INLINE_CHILD_COUNT: usize = 12;

enum NodeKind<T> {
    /// No state has reached the node yet.
    Unexplored,
    Branch {
        slot: u32,
    },
    Leaf(T),
}

struct Node<T> {
    kind: NodeKind<T>,
    inline_children: [NodeId; INLINE_CHILD_COUNT],
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct ChildKey {
    parent: NodeId,
    key: u32,
}

pub struct DecisionForest<T> {
    nodes: Vec<Node<T>>,
    overflow_children: FxHashMap<ChildKey, NodeId>,
}

impl<T: Copy> DecisionForest<T> {
    pub fn new() -> Self {
        let mut forest = DecisionForest { nodes: Vec::new(), overflow_children: FxHashMap::default() };
        let reserved = forest.add_node();
        debug_assert_eq!(reserved, NO_NODE);
        forest
    }

    pub fn size_in_bytes(&self) -> usize {
        // The hash map has one control byte for each entry.
        let overflow_entry_size = size_of::<ChildKey>() + size_of::<NodeId>() + 1;
        self.nodes.len() * size_of::<Node<T>>() + self.overflow_children.capacity() * overflow_entry_size
    }

    /// Adds an unexplored node without a parent.
    pub fn add_node(&mut self) -> NodeId {
        let id = NodeId::new(self.nodes.len());
        self.nodes.push(Node { kind: NodeKind::Unexplored, inline_children: [NO_NODE; INLINE_CHILD_COUNT] });
        id
    }

    #[inline]
    pub fn get_or_add_child(&mut self, parent: NodeId, key: u32) -> NodeId {
        let child = match self.nodes[parent].inline_children.get(key as usize) {
            Some(&child) => child,
            None => self.overflow_children.get(&ChildKey { parent, key }).copied().unwrap_or(NO_NODE),
        };
        if child != NO_NODE { child } else { self.add_child(parent, key) }
    }

    #[cold]
    fn add_child(&mut self, parent: NodeId, key: u32) -> NodeId {
        let child = self.add_node();
        if let Some(inline_child) = self.nodes[parent].inline_children.get_mut(key as usize) {
            *inline_child = child;
        } else {
            self.overflow_children.insert(ChildKey { parent, key }, child);
        }
        child
    }

    /// The leaf that `state` reaches from `root`. `None` on a cache miss.
    #[inline]
    pub fn find_leaf(&mut self, root: NodeId, state: &[ComponentId]) -> Option<T> {
        let mut node = root;
        loop {
            match self.nodes[node].kind {
                NodeKind::Branch { slot } => node = self.get_or_add_child(node, component_id(state, slot as Slot)),
                NodeKind::Leaf(leaf) => return Some(leaf),
                NodeKind::Unexplored => return None,
            }
        }
    }

    /// Adds the path from `root` that branches on `slots` with their IDs in `state`, and returns its last node.
    pub fn add_path(&mut self, root: NodeId, slots: impl IntoIterator<Item = Slot>, state: &[ComponentId]) -> NodeId {
        let mut node = root;
        for slot in slots {
            self.nodes[node].kind = NodeKind::Branch { slot: slot as u32 };
            node = self.get_or_add_child(node, component_id(state, slot));
        }
        node
    }

    pub fn set_leaf(&mut self, node: NodeId, leaf: T) {
        self.nodes[node].kind = NodeKind::Leaf(leaf);
    }
}
