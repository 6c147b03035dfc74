//! Boolean connectives. Each is expressed by conjunction and negation, as in an and-inverter graph.

use std::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, Not};

use rustc_hash::FxHashSet;

use super::handle::Cond;
use super::node::Node;

impl From<bool> for Cond {
    #[inline]
    fn from(value: bool) -> Cond {
        if value { Cond::TRUE } else { Cond::FALSE }
    }
}

impl BitAnd for Cond {
    type Output = Cond;

    #[inline]
    fn bitand(self, other: Cond) -> Cond {
        match (self, other) {
            (Cond::TRUE, cond) | (cond, Cond::TRUE) => cond,
            (Cond::FALSE, _) | (_, Cond::FALSE) => Cond::FALSE,
            _ => build_conjunction(self.min(other), self.max(other)),
        }
    }
}

impl BitOr for Cond {
    type Output = Cond;

    #[inline]
    fn bitor(self, other: Cond) -> Cond {
        !(!self & !other)
    }
}

impl BitAndAssign for Cond {
    #[inline]
    fn bitand_assign(&mut self, other: Cond) {
        *self = *self & other;
    }
}

impl BitOrAssign for Cond {
    #[inline]
    fn bitor_assign(&mut self, other: Cond) {
        *self = *self | other;
    }
}

/// `older & newer`, where neither is a constant and `older <= newer` as handles.
fn build_conjunction(older: Cond, newer: Cond) -> Cond {
    if older.node_id() == newer.node_id() {
        return if older == newer { older } else { Cond::FALSE };
    }
    if let Node::And(left, right) = newer.node() {
        for (x, y) in [(left, right), (right, left)] {
            let rewritten =
                if newer.is_negated() { rewrite_and_nand(older, x, y) } else { rewrite_and_and(older, newer, x) };
            if let Some(cond) = rewritten {
                return cond;
            }
        }
    }
    Cond::from_node(Node::And(older, newer))
}

/// Simplifies `cond & conjunction`, where `x` is an operand of `conjunction`.
fn rewrite_and_and(cond: Cond, conjunction: Cond, x: Cond) -> Option<Cond> {
    // Idempotence: `x & (x & y)` is `x & y`.
    if cond == x {
        return Some(conjunction);
    }
    // Contradiction: `!x & (x & y)` is false.
    if cond == !x {
        return Some(Cond::FALSE);
    }
    None
}

/// Simplifies `cond & !(x & y)`.
fn rewrite_and_nand(cond: Cond, x: Cond, y: Cond) -> Option<Cond> {
    // Substitution: `x & !(x & y)` is `x & !y`.
    if cond == x {
        return Some(cond & !y);
    }
    // Subsumption: `!x & !(x & y)` is `!x`.
    if cond == !x {
        return Some(cond);
    }
    // Resolution: `!(x & !y) & !(x & y)` is `!x`. This restores the path condition where two branches merge.
    if cond.is_negated() && cond.node() == Node::And(x.min(!y), x.max(!y)) {
        return Some(!x);
    }
    None
}

impl Cond {
    /// The conjunction of `conds`.
    pub fn all(conds: impl IntoIterator<Item = Cond>) -> Cond {
        let mut conjuncts: Vec<Cond> = conds.into_iter().filter(|cond| !cond.is_true()).collect();
        // Sorting puts `FALSE` first, and each literal next to its negation.
        conjuncts.sort_unstable();
        conjuncts.dedup();
        match conjuncts[..] {
            [] => Cond::TRUE,
            [Cond::FALSE, ..] => Cond::FALSE,
            [conjunct] => conjunct,
            [left, right] => left & right,
            _ if conjuncts.windows(2).any(|pair| pair[0] == !pair[1]) => Cond::FALSE,
            _ => Cond::from_node(Node::All(conjuncts.into())),
        }
    }

    /// The disjunction of `conds`.
    pub fn any(conds: impl IntoIterator<Item = Cond>) -> Cond {
        !Cond::all(conds.into_iter().map(Cond::not))
    }

    pub fn implies(self, other: Cond) -> Cond {
        !self | other
    }

    pub fn iff(self, other: Cond) -> Cond {
        self.ite_bool(other, !other)
    }

    /// `self ? then : otherwise`.
    #[inline]
    pub fn ite_bool(self, then: Cond, otherwise: Cond) -> Cond {
        if then == otherwise { then } else { (self & then) | (!self & otherwise) }
    }

    /// The distinct conjuncts of the condition, none of which is itself a conjunction.
    pub fn conjuncts(self) -> Vec<Cond> {
        flatten_conjunctions(&[self])
    }
}

/// The distinct conjuncts of `conds` from left to right, omitting `TRUE`.
pub(super) fn flatten_conjunctions(conds: &[Cond]) -> Vec<Cond> {
    let mut stack: Vec<Cond> = conds.iter().rev().copied().collect();
    let mut visited = FxHashSet::default();
    let mut conjuncts = Vec::new();
    while let Some(cond) = stack.pop() {
        if cond.is_true() || !visited.insert(cond) {
            continue;
        }
        match cond.node() {
            Node::And(left, right) if !cond.is_negated() => stack.extend([right, left]),
            Node::All(operands) if !cond.is_negated() => stack.extend(operands.iter().rev()),
            _ => conjuncts.push(cond),
        }
    }
    conjuncts
}
