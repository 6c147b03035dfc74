//! Two redundant axioms that a solver cannot derive from the matching efficiently, since they are pigeonhole arguments:
//! the number of consumed messages equals the number of executed receives, and the sums of their payloads are equal.

use std::collections::BTreeMap;

use super::constraints::{AxiomSection, Constraints};
use super::context::EncodingContext;
use super::literals::ExecutionLiterals;
use super::matching::Matching;
use crate::base::index::ProcessId;
use crate::engine::bmc::events::{ConditionalStep, SendId, SymbolicReceive};
use crate::ir::Type;
use crate::semantics::Value;
use crate::smt::term::{Cond, Interval, Term};

/// With fewer wildcards than this, the counting axioms only slow the solver down.
const MIN_COUNTED_RECEIVES: usize = 3;

/// A message that is counted if `condition` holds.
struct CountedMessage<'a> {
    condition: Cond,
    ty: Type,
    payload: &'a Value,
}

/// The condition that one of `receives` takes the message of `send`. If there are many, it is a fresh variable, so that
/// the counting axioms can be used without the matching axioms.
pub fn encode_consumed(
    context: &EncodingContext,
    send: SendId,
    receives: &[ConditionalStep],
    constraints: &mut Constraints,
) -> Cond {
    let is_consumed = Cond::any(receives.iter().map(|receive| receive.condition));
    if receives.len() < MIN_COUNTED_RECEIVES {
        return is_consumed;
    }
    let variable = context.fresh_bool(context.events.sends[send].step, "consumed");
    constraints.add_axioms(AxiomSection::Matching, [variable.iff(is_consumed)]);
    variable
}

/// Adds the axioms for the symbolic `receives` of `pid`, in program order, which may take the messages of `sends`.
pub fn encode_counting_axioms(
    literals: &ExecutionLiterals,
    matching: &Matching,
    pid: ProcessId,
    receives: &[&SymbolicReceive],
    sends: &[SendId],
    constraints: &mut Constraints,
) {
    // The axioms hold for any set of receives. Constant tags separate sets that take different messages.
    let has_constant_tags = receives.iter().all(|receive| receive.pattern.tag.is_constant());
    let mut groups: BTreeMap<Option<Term>, Vec<&SymbolicReceive>> = BTreeMap::new();
    for &receive in receives {
        groups.entry(has_constant_tags.then_some(receive.pattern.tag)).or_default().push(receive);
    }
    for group in groups.values() {
        if group.iter().filter(|receive| receive.pattern.is_wildcard()).count() < MIN_COUNTED_RECEIVES {
            continue;
        }
        let consumed = collect_consumed_messages(literals, matching, group, sends);
        let received: Vec<CountedMessage> = group
            .iter()
            .map(|receive| CountedMessage {
                condition: literals.steps[receive.step].executed,
                ty: receive.ty,
                payload: &receive.payload,
            })
            .collect();
        let mut axioms = Vec::new();
        let consumed_count = count_messages(pid, &consumed, &mut axioms);
        let received_count = count_messages(pid, &received, &mut axioms);
        axioms.push(consumed_count.equals(received_count));
        if consumed.iter().chain(&received).all(|message| message.ty.rank == 0) {
            axioms.push(sum_payloads(&consumed).equals(sum_payloads(&received)));
        }
        constraints.add_axioms(AxiomSection::Counting, axioms);
    }
}

/// The messages of `sends` that the receives of `group` may take.
fn collect_consumed_messages<'a>(
    literals: &ExecutionLiterals<'a>,
    matching: &Matching,
    group: &[&SymbolicReceive],
    sends: &[SendId],
) -> Vec<CountedMessage<'a>> {
    let is_in_group =
        |receive: &ConditionalStep| group.binary_search_by_key(&receive.step, |member| member.step).is_ok();
    let mut consumed = Vec::new();
    for &send in sends {
        let receives = &matching.receives[send];
        let condition = if receives.iter().all(is_in_group) {
            matching.consumed[send]
        } else {
            Cond::any(receives.iter().filter(|receive| is_in_group(receive)).map(|receive| receive.condition))
        };
        if !condition.is_false() {
            let message = &literals.events.sends[send].data.message;
            consumed.push(CountedMessage { condition, ty: message.ty, payload: &message.payload });
        }
    }
    consumed
}

/// The sum of one indicator variable for each of `messages`. Their definitions are added to `axioms`.
///
/// A solver learns that `ite(c, 1, 0)` is in 0..=1 only after it has decided `c`, but knows the range of a variable.
fn count_messages(pid: ProcessId, messages: &[CountedMessage], axioms: &mut Vec<Cond>) -> Term {
    let define_indicator = |message: &CountedMessage| {
        let indicator = Term::fresh(&format!("p{pid}.counted"), Interval::new(0, 1));
        axioms.push(message.condition.iff(indicator.is_nonzero()));
        indicator
    };
    messages.iter().map(define_indicator).sum()
}

fn sum_payloads(messages: &[CountedMessage]) -> Term {
    messages.iter().map(|message| message.condition.ite(message.payload.scalar_value(), Term::ZERO)).sum()
}
