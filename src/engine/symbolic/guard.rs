//! A path condition, kept as a persistent list of branch decisions so that a join can factor out the common prefix.

use std::rc::Rc;

use crate::smt::term::Cond;

/// How many of the latest decisions `Guard::simplify` searches.
const MAX_SEARCHED_DECISIONS: usize = 48;

#[derive(Clone, Default)]
pub struct Guard {
    last: Option<Rc<Decision>>,
}

struct Decision {
    parent: Guard,
    branch_condition: Cond,
    /// The conjunction of `branch_condition` and all earlier decisions.
    path_condition: Cond,
    depth: usize,
}

/// The result of `left.join(right)`.
pub struct JoinedGuard {
    pub guard: Guard,
    /// Given `guard`, this is true on the right path and false on the left path.
    pub selects_right: Cond,
}

impl Guard {
    /// The conjunction of all decisions.
    pub fn condition(&self) -> Cond {
        self.last.as_ref().map_or(Cond::TRUE, |last| last.path_condition)
    }

    /// The number of decisions.
    pub fn depth(&self) -> usize {
        self.last.as_ref().map_or(0, |last| last.depth)
    }

    /// The branch conditions, latest first.
    pub fn decisions(&self) -> impl Iterator<Item = Cond> {
        std::iter::successors(self.last.as_deref(), |decision| decision.parent.last.as_deref())
            .map(|decision| decision.branch_condition)
    }

    /// This guard with one more decision.
    pub fn and(&self, branch_condition: Cond) -> Guard {
        if branch_condition.is_true() {
            return self.clone();
        }
        let decision = Decision {
            parent: self.clone(),
            branch_condition,
            path_condition: self.condition() & branch_condition,
            depth: self.depth() + 1,
        };
        Guard { last: Some(Rc::new(decision)) }
    }

    /// The truth value of `condition` if a recent decision determines it, or else `condition`.
    pub fn simplify(&self, condition: Cond) -> Cond {
        for decision in self.decisions().take(MAX_SEARCHED_DECISIONS) {
            if decision == condition {
                return Cond::TRUE;
            }
            if decision == !condition {
                return Cond::FALSE;
            }
        }
        condition
    }

    /// The disjunction of the guards of two mutually exclusive paths.
    pub fn join(&self, right: &Guard) -> JoinedGuard {
        // Walk up to the lowest common ancestor, and collect the decisions below it on each side.
        let mut left = self;
        let mut right = right;
        let mut left_suffix = Vec::new();
        let mut right_suffix = Vec::new();
        while !left.is_same_node(right) {
            if right.depth() > left.depth() {
                right = right.move_last_decision(&mut right_suffix);
            } else {
                left = left.move_last_decision(&mut left_suffix);
            }
        }
        let left_condition = conjoin_oldest_first(&left_suffix);
        let right_condition = conjoin_oldest_first(&right_suffix);
        // The paths are mutually exclusive, so either suffix distinguishes them. The shorter gives smaller terms.
        let selects_right = if right_suffix.len() <= left_suffix.len() { right_condition } else { !left_condition };
        JoinedGuard { guard: left.and(left_condition | right_condition), selects_right }
    }

    fn is_same_node(&self, other: &Guard) -> bool {
        self.last.as_ref().map(Rc::as_ptr) == other.last.as_ref().map(Rc::as_ptr)
    }

    /// Appends the last decision to `suffix`, and returns the guard before it.
    fn move_last_decision(&self, suffix: &mut Vec<Cond>) -> &Guard {
        let last = self.last.as_deref().expect("the deeper of two different guards has a decision");
        suffix.push(last.branch_condition);
        &last.parent
    }
}

/// The conjunction of `decisions`, which are listed latest first.
fn conjoin_oldest_first(decisions: &[Cond]) -> Cond {
    decisions.iter().rev().fold(Cond::TRUE, |conjunction, &decision| conjunction & decision)
}
