//! The bit-level representation of [`Term`] and [`Cond`].
//!
//! The derived `Ord` compares representations, not values. Among nodes it is the order of creation.

use std::fmt;
use std::ops::Not;

use super::generation::ArenaTag;
use crate::base::index::define_index;

define_index! {
    /// The index of a node in the arena. A node's operands have smaller indices than the node.
    pub(super) struct NodeId;
}

impl NodeId {
    /// The first node of every arena. It represents both `Cond::TRUE` and `Term::UNDEFINED`.
    pub const UNIT: NodeId = NodeId::new(0);
}

/// An unbounded integer, which may be symbolic or undefined.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Term {
    /// An even word is twice an inline constant. An odd word is an index followed by `NODE_TAG` or `BIG_TAG`.
    word: i64,
    arena: ArenaTag,
}

/// A Boolean, which may be symbolic.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Cond {
    /// A `NodeId` followed by a negation bit, as in an and-inverter graph.
    literal: u32,
    arena: ArenaTag,
}

#[cfg(not(debug_assertions))]
const _: () = assert!(size_of::<Term>() == 8 && size_of::<Cond>() == 4);

const TAG_BITS: u32 = 2;
const TAG_MASK: i64 = 0b11;
/// The index is a `NodeId`.
const NODE_TAG: i64 = 0b01;
/// The index refers to the table of big constants.
const BIG_TAG: i64 = 0b11;

impl Term {
    pub const ZERO: Term = Term::from_constant_word(0);
    pub const ONE: Term = Term::from_constant_word(2);
    /// The value of an uninitialized variable. Only `Cond::ite` and `split_definedness` accept it as an operand.
    pub const UNDEFINED: Term = Term::from_constant_word(NODE_TAG);

    #[inline]
    const fn from_constant_word(word: i64) -> Term {
        Term { word, arena: ArenaTag::CONSTANT }
    }

    /// `None` unless `value` is in `-2^62..2^62`.
    #[inline]
    pub(super) fn try_inline(value: i64) -> Option<Term> {
        value.checked_mul(2).map(Term::from_constant_word)
    }

    pub(super) fn from_big_index(index: usize) -> Term {
        Term::from_constant_word((index as i64) << TAG_BITS | BIG_TAG)
    }

    #[inline]
    pub(super) fn from_node_id(id: NodeId) -> Term {
        debug_assert!(id != NodeId::UNIT, "the unit node must be written as `Term::UNDEFINED`");
        Term { word: (id.index() as i64) << TAG_BITS | NODE_TAG, arena: ArenaTag::current() }
    }

    /// Whether the term is an integer constant. `Term::UNDEFINED` is not.
    #[inline]
    pub fn is_constant(self) -> bool {
        self.word & TAG_MASK != NODE_TAG
    }

    /// The value of a constant in `-2^62..2^62`.
    #[inline]
    pub fn as_i64(self) -> Option<i64> {
        (self.word & 1 == 0).then_some(self.word >> 1)
    }

    /// The index of a big constant in the table of big constants.
    #[inline]
    pub(super) fn big_index(self) -> Option<usize> {
        (self.word & TAG_MASK == BIG_TAG).then_some((self.word >> TAG_BITS) as usize)
    }

    /// The term's node in the current arena, or `None` for a constant.
    #[inline]
    pub(super) fn node_id(self) -> Option<NodeId> {
        self.arena.debug_assert_current();
        self.unchecked_node_id()
    }

    /// Like `node_id`, but the node may belong to any arena. For printing only.
    #[inline]
    pub(super) fn unchecked_node_id(self) -> Option<NodeId> {
        if self.is_constant() { None } else { Some(NodeId::new((self.word >> TAG_BITS) as u32 as usize)) }
    }
}

impl Cond {
    pub const TRUE: Cond = Cond { literal: 0, arena: ArenaTag::CONSTANT };
    pub const FALSE: Cond = Cond { literal: 1, arena: ArenaTag::CONSTANT };

    /// Whether this is the constant `TRUE`. A valid formula that was not simplified is not.
    #[inline]
    pub fn is_true(self) -> bool {
        self == Cond::TRUE
    }

    /// Whether this is the constant `FALSE`. An unsatisfiable formula that was not simplified is not.
    #[inline]
    pub fn is_false(self) -> bool {
        self == Cond::FALSE
    }

    #[inline]
    pub fn is_constant(self) -> bool {
        self.literal < 2
    }

    #[inline]
    pub(super) fn from_node_id(id: NodeId) -> Cond {
        debug_assert!(id != NodeId::UNIT, "the unit node must be written as `Cond::TRUE`");
        Cond { literal: (id.index() as u32) << 1, arena: ArenaTag::current() }
    }

    /// The node in the current arena of which this condition is the positive or negative literal.
    #[inline]
    pub(super) fn node_id(self) -> NodeId {
        self.arena.debug_assert_current();
        NodeId::new((self.literal >> 1) as usize)
    }

    #[inline]
    pub(super) fn is_negated(self) -> bool {
        self.literal & 1 == 1
    }
}

impl Not for Cond {
    type Output = Cond;

    #[inline]
    fn not(self) -> Cond {
        Cond { literal: self.literal ^ 1, arena: self.arena }
    }
}

impl fmt::Debug for Cond {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Cond").field(&self.literal).finish()
    }
}
