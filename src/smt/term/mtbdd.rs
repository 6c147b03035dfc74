//! Reduced, ordered multi-terminal binary decision diagrams (MTBDDs) whose leaves are terms.
//!
//! Diagrams are hash-consed, so equal functions have equal IDs. A BDD is a diagram whose only leaves are
//! `MtbddId::FALSE` and `MtbddId::TRUE`.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::handle::Term;
use crate::base::index::define_index;

define_index! {
    /// The root of a diagram, as an index into `MtbddManager::nodes`.
    pub(super) struct MtbddId;
}

impl MtbddId {
    /// The leaf `Term::ZERO`.
    pub const FALSE: MtbddId = MtbddId::new(0);
    /// The leaf `Term::ONE`.
    pub const TRUE: MtbddId = MtbddId::new(1);
}

/// Identifies a decision variable and its position in the variable order. Higher levels are nearer the root.
pub(super) type Level = u64;

/// Lower than the level of every decision variable.
const LEAF_LEVEL: Level = 0;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum MtbddNode {
    Leaf(Term),
    /// `high` if the variable at `level` is true, and `low` otherwise.
    Decision {
        level: Level,
        low: MtbddId,
        high: MtbddId,
    },
}

/// The Shannon cofactors of `N` diagrams with respect to the variable at `level`.
pub(super) struct Cofactors<const N: usize> {
    pub level: Level,
    /// The diagrams where the variable is false.
    pub low: [MtbddId; N],
    /// The diagrams where the variable is true.
    pub high: [MtbddId; N],
}

pub(super) struct MtbddManager {
    nodes: IndexSet<MtbddNode, FxBuildHasher>,
    /// The results of `ite`, keyed by its three arguments.
    ite_cache: FxHashMap<[MtbddId; 3], MtbddId>,
    operation_count: u64,
    /// Once `operation_count` reaches this, operations that miss their cache return `None`.
    max_operation_count: u64,
}

impl MtbddManager {
    pub fn new(max_operation_count: u64) -> MtbddManager {
        let nodes = [Term::ZERO, Term::ONE].map(MtbddNode::Leaf).into_iter().collect();
        MtbddManager { nodes, ite_cache: FxHashMap::default(), operation_count: 0, max_operation_count }
    }

    pub fn operation_count(&self) -> u64 {
        self.operation_count
    }

    /// Counts one operation, or returns `None` at the operation limit.
    pub fn count_operation(&mut self) -> Option<()> {
        if self.operation_count >= self.max_operation_count {
            return None;
        }
        self.operation_count += 1;
        Some(())
    }

    pub fn make_leaf(&mut self, term: Term) -> MtbddId {
        self.intern_node(MtbddNode::Leaf(term))
    }

    /// The BDD of the variable at `level`.
    pub fn make_variable(&mut self, level: Level) -> MtbddId {
        self.make_decision(level, MtbddId::FALSE, MtbddId::TRUE)
    }

    pub fn as_leaf(&self, diagram: MtbddId) -> Option<Term> {
        match self.nodes[diagram.index()] {
            MtbddNode::Leaf(term) => Some(term),
            MtbddNode::Decision { .. } => None,
        }
    }

    /// The cofactors of `diagrams` with respect to the highest variable in any of them.
    pub fn compute_cofactors<const N: usize>(&self, diagrams: [MtbddId; N]) -> Cofactors<N> {
        let roots = diagrams.map(|diagram| self.nodes[diagram.index()]);
        let mut cofactors = Cofactors { level: LEAF_LEVEL, low: diagrams, high: diagrams };
        for root in roots {
            if let MtbddNode::Decision { level, .. } = root {
                cofactors.level = cofactors.level.max(level);
            }
        }
        for (index, root) in roots.into_iter().enumerate() {
            if let MtbddNode::Decision { level, low, high } = root
                && level == cofactors.level
            {
                cofactors.low[index] = low;
                cofactors.high[index] = high;
            }
        }
        cofactors
    }

    /// The diagram that is `then` where the BDD `cond` is true and `otherwise` elsewhere, or `None` at the
    /// operation limit.
    pub fn ite(&mut self, cond: MtbddId, then: MtbddId, otherwise: MtbddId) -> Option<MtbddId> {
        let then = if then == cond { MtbddId::TRUE } else { then };
        let otherwise = if otherwise == cond { MtbddId::FALSE } else { otherwise };
        if cond == MtbddId::TRUE || then == otherwise {
            return Some(then);
        }
        if cond == MtbddId::FALSE {
            return Some(otherwise);
        }
        if then == MtbddId::TRUE && otherwise == MtbddId::FALSE {
            return Some(cond);
        }

        let arguments = [cond, then, otherwise];
        if let Some(&cached) = self.ite_cache.get(&arguments) {
            return Some(cached);
        }
        self.count_operation()?;
        let cofactors = self.compute_cofactors(arguments);
        let [low_cond, low_then, low_otherwise] = cofactors.low;
        let [high_cond, high_then, high_otherwise] = cofactors.high;
        let low = self.ite(low_cond, low_then, low_otherwise)?;
        let high = self.ite(high_cond, high_then, high_otherwise)?;
        let result = self.make_decision(cofactors.level, low, high);
        self.ite_cache.insert(arguments, result);
        Some(result)
    }

    fn make_decision(&mut self, level: Level, low: MtbddId, high: MtbddId) -> MtbddId {
        debug_assert!(level > LEAF_LEVEL, "a decision variable must be above the leaves");
        if low == high { low } else { self.intern_node(MtbddNode::Decision { level, low, high }) }
    }

    fn intern_node(&mut self, node: MtbddNode) -> MtbddId {
        let (index, _) = self.nodes.insert_full(node);
        MtbddId::new(index)
    }
}
