//! Havoc with widening: generalizes a value until it subsumes its values in all iterations of a loop.

use rustc_hash::FxHashSet;

use super::abstract_value::AbstractValue;
use super::local_executor::Unsupported;
use crate::semantics::Value;
use crate::smt::term::{Interval, Term};

/// Makes `value` subsume `next`, by replacing the scalars in which they differ with fresh variables. `havocked` has
/// the replacements made so far. Returns whether `value` changed. Arrays of different shapes are unsupported.
pub fn widen_with(value: &mut Value, next: &Value, havocked: &mut FxHashSet<Term>) -> Result<bool, Unsupported> {
    if let (&Value::Scalar(current), &Value::Scalar(next)) = (&*value, next) {
        let Some(abstraction) = widen_scalar(current, next, havocked) else { return Ok(false) };
        *value = abstraction.instantiate("any");
        return Ok(havocked.insert(value.term()));
    }
    if value == next {
        return Ok(false);
    }
    if value.shape() != next.shape() || value.items().len() != next.items().len() {
        return Err(Unsupported);
    }
    let mut has_changed = false;
    for (item, next_item) in value.items_mut().iter_mut().zip(next.items()) {
        has_changed |= widen_with(item, next_item, havocked)?;
    }
    Ok(has_changed)
}

/// The abstraction with which to havoc `current`, or `None` if `current` already subsumes `next`.
fn widen_scalar(current: Term, next: Term, havocked: &FxHashSet<Term>) -> Option<AbstractValue> {
    let (is_current_defined, current_value) = current.split_definedness();
    let (is_next_defined, next_value) = next.split_definedness();
    let may_be_undefined = !(is_current_defined & is_next_defined).is_true();
    let hull = current_value.range().hull(next_value.range());

    // Only a havocked term takes every value of its range. Any other term subsumes nothing but itself.
    let is_havocked = havocked.contains(&current);
    let may_current_be_undefined = !is_current_defined.is_true();
    let is_stable = hull == current_value.range() && may_be_undefined == may_current_be_undefined;
    if current == next || (is_havocked && is_stable) {
        return None;
    }
    // The first havoc keeps the hull, which is stable for a bit mask or a remainder. The second drops both bounds.
    let range = if is_havocked || hull.size() == Some(1) { Interval::ANY } else { hull };
    Some(AbstractValue {
        elements: Some(range),
        may_have_undefined_elements: may_be_undefined,
        ..AbstractValue::empty(0)
    })
}
