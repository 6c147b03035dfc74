//! The conditions that compare message groups, final states and sends in a commutativity query.

use itertools::{Itertools, iproduct};

use super::message_groups::payload_at;
use crate::engine::symbolic::{GuardedSend, MessageGroup, Path};
use crate::semantics::Value;
use crate::smt::term::{Cond, Term};

/// How many leading elements of a payload are candidates for a key.
const MAX_KEY_ELEMENTS: usize = 4;

pub fn groups_equal(left: &MessageGroup, right: &MessageGroup) -> Cond {
    let payloads_equal = (0..left.messages.len()).map(|index| payload_at(left, index).equals(payload_at(right, index)));
    left.sender.equals(right.sender) & Cond::all(payloads_equal)
}

/// The condition that `left` and `right` differ in every key, as any two of `groups` do. A key is an element of the
/// first payload that is a different constant in each of `groups`, such as an array index.
pub fn keys_differ(groups: &[MessageGroup], left: &MessageGroup, right: &MessageGroup) -> Cond {
    let mut conditions = Vec::new();
    for index in 0..MAX_KEY_ELEMENTS {
        let element_of = |group: &MessageGroup| element_or_undefined(payload_at(group, 0), index);
        let is_key =
            groups.iter().all(|group| element_of(group).is_constant()) && groups.iter().map(element_of).all_unique();
        if !is_key {
            continue;
        }
        let left_key = element_of(left);
        let right_key = element_of(right);
        if left_key != Term::UNDEFINED && right_key != Term::UNDEFINED {
            let (_, left_value) = left_key.split_definedness();
            let (_, right_value) = right_key.split_definedness();
            conditions.push(!left_value.equals(right_value));
        }
    }
    Cond::all(conditions)
}

/// A scalar `payload` itself, or the element at `index` if the array always has one.
fn element_or_undefined(payload: &Value, index: usize) -> Term {
    if payload.shape().is_empty() {
        return payload.term();
    }
    match payload.items().get(index) {
        Some(element) if payload.is_in_bounds(index).is_true() => element.term(),
        _ => Term::UNDEFINED,
    }
}

/// Conjuncts of the condition that whichever of the `left` paths is taken, the `right` path at the same position is
/// taken too, and has the same state.
pub fn final_state_equalities(left: &[Path], right: &[Path]) -> Vec<Cond> {
    let mut equalities = Vec::new();
    for path in left {
        let conjuncts =
            match right.iter().find(|other| other.process.control_location().eq(path.process.control_location())) {
                Some(other) => {
                    let value_pairs = path.process.values().zip(other.process.values());
                    let mut conjuncts = Cond::all(value_pairs.map(|(left, right)| left.equals(right))).conjuncts();
                    conjuncts.push(other.guard.condition());
                    conjuncts
                }
                None => vec![Cond::FALSE],
            };
        equalities.extend(conjuncts.into_iter().map(|conjunct| path.guard.condition().implies(conjunct)));
    }
    equalities
}

/// The condition that two sequences of sends are pairwise equal.
pub fn sends_equal(left: &[GuardedSend], right: &[GuardedSend]) -> Cond {
    if left.len() != right.len() {
        return Cond::FALSE;
    }
    Cond::all(left.iter().zip(right).map(|(left, right)| {
        let messages_equal = if left.message.ty == right.message.ty {
            is_same_channel(left, right) & left.message.payload.equals(&right.message.payload)
        } else {
            Cond::FALSE
        };
        left.condition.ite_bool(right.condition & messages_equal, !right.condition)
    }))
}

/// The condition that no send of `left` shares a channel with one of `right`. Channels are FIFO, so only then can the
/// sends of two iterations be swapped.
pub fn channels_disjoint(left: &[GuardedSend], right: &[GuardedSend]) -> Cond {
    let pairs = iproduct!(left, right);
    Cond::all(pairs.map(|(left, right)| !(left.condition & right.condition & is_same_channel(left, right))))
}

fn is_same_channel(left: &GuardedSend, right: &GuardedSend) -> Cond {
    left.message.envelope.is_same_channel(&right.message.envelope)
}
