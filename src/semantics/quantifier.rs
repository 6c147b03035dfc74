//! Evaluates quantifiers: by expansion over a bounded range, or by instantiation over an unbounded one.

use super::abort::{BoundKind, BoundSite};
use super::environment::UnboundedQuantifier;
use super::evaluator::Evaluator;
use super::value::{Value, defined_part};
use crate::base::budget;
use crate::base::limits;
use crate::base::source::Span;
use crate::base::verdict::Kind as ViolationKind;
use crate::ir::Quantifier;
use crate::smt::term::{Cond, Term};

/// A quantifier over more than `MAX_QUANTIFIER_RANGE` values must short-circuit within this many.
const SHORT_CIRCUIT_ATTEMPTS: usize = 1 << 16;

/// A quantifier with its evaluated domain, the indices `low..=high`.
pub struct QuantifierBinding {
    pub quantifier: Quantifier,
    /// The index of the bound variable, as in `Var::Bound`.
    pub variable: usize,
    pub name_span: Span,
    pub span: Span,
    pub low: Term,
    pub high: Term,
    /// If `Some`, the variable takes the items of this array rather than the indices.
    pub array: Option<Value>,
}

/// `count` consecutive indices from `first`.
struct ExpansionRange {
    first: Term,
    count: usize,
}

/// Combines the values of a quantifier's body.
struct Accumulator {
    quantifier: Quantifier,
    /// The condition that no earlier index has short-circuited a `\forall` or an `\exists`.
    is_undecided: Cond,
    /// The conjuncts of `is_undecided`, for building one flat conjunction.
    conjuncts: Vec<Cond>,
    summands: Vec<Term>,
    /// The maximum or minimum so far. It is undefined while no index has been in range.
    extremum: Term,
}

impl Accumulator {
    fn new(quantifier: Quantifier) -> Self {
        Accumulator {
            quantifier,
            is_undecided: Cond::TRUE,
            conjuncts: Vec::new(),
            summands: Vec::new(),
            extremum: Term::UNDEFINED,
        }
    }

    /// Adds a `value` of the body, which counts only if `in_range` holds.
    #[inline]
    fn add(&mut self, in_range: Cond, value: Term) {
        match self.quantifier {
            Quantifier::Forall => self.add_conjunct(in_range.implies(value.is_nonzero())),
            Quantifier::Exists => self.add_conjunct(in_range.implies(!value.is_nonzero())),
            Quantifier::Sum => self.summands.push(in_range.ite(value, Term::ZERO)),
            Quantifier::Max | Quantifier::Min => {
                let (has_previous, previous) = self.extremum.split_definedness();
                let combined =
                    if self.quantifier == Quantifier::Max { previous.maximum(value) } else { previous.minimum(value) };
                self.extremum = in_range.ite(has_previous.ite(combined, value), self.extremum);
            }
        }
    }

    #[inline]
    fn add_conjunct(&mut self, conjunct: Cond) {
        self.is_undecided &= conjunct;
        if !conjunct.is_true() {
            self.conjuncts.push(conjunct);
        }
    }

    fn into_term(self) -> Term {
        match self.quantifier {
            Quantifier::Forall => Cond::all(self.conjuncts).into(),
            Quantifier::Exists => (!Cond::all(self.conjuncts)).into(),
            Quantifier::Sum => self.summands.into_iter().sum(),
            Quantifier::Max | Quantifier::Min => defined_part(self.extremum),
        }
    }
}

impl Evaluator<'_> {
    /// Returns the value of the quantifier. `body` evaluates its body for the current value of the bound variable.
    pub(super) fn apply_quantifier(&mut self, binding: &QuantifierBinding, body: &impl Fn(&mut Self) -> Term) -> Term {
        if let Quantifier::Max | Quantifier::Min = binding.quantifier {
            self.report_violation_if(
                binding.high.less_than(binding.low),
                ViolationKind::InvalidArgument,
                binding.span,
                |_| "an empty range has no maximum or minimum".into(),
            );
        }
        let outer_length = self.bound_variables.len();
        let stack_index = self.bound_base + binding.variable;
        // In a spec, that entry may hold a variable of the equation that called the current one.
        let shadowed = self.bound_variables.get(stack_index).cloned();
        let result = match self.instantiate_quantifier(binding, body) {
            Some(result) => result,
            None => self.expand_quantifier(binding, body),
        };
        self.bound_variables.truncate(outer_length);
        if let Some(shadowed) = shadowed {
            self.bound_variables[stack_index] = shadowed;
        }
        result
    }

    fn evaluate_body_at(
        &mut self,
        binding: &QuantifierBinding,
        index: Term,
        body: &impl Fn(&mut Self) -> Term,
    ) -> Term {
        budget::consume_fuel(1);
        let value = match &binding.array {
            Some(array) => {
                let item = self.load_item(array, index);
                self.unwrap_defined(item, binding.name_span, Some(index))
            }
            None => index.into(),
        };
        let stack_index = self.bound_base + binding.variable;
        if self.bound_variables.len() <= stack_index {
            self.bound_variables.resize(stack_index + 1, Value::UNDEFINED);
        }
        self.bound_variables[stack_index] = value;
        body(self)
    }

    /// Evaluates the body at the terms that the environment selects. Returns `None` if the range is bounded, or
    /// if the environment selects none.
    fn instantiate_quantifier(
        &mut self,
        binding: &QuantifierBinding,
        body: &impl Fn(&mut Self) -> Term,
    ) -> Option<Term> {
        let &QuantifierBinding { quantifier, low, high, .. } = binding;
        let slice = binding.array.as_ref().and_then(Value::channel_slice);
        let is_bounded = if binding.array.is_some() { slice.is_none() } else { (high - low).range().high.is_some() };
        if is_bounded {
            return None;
        }
        let unbounded = UnboundedQuantifier { quantifier, low, high, slice };
        let mut instances = Vec::new();
        while let Some(index) = self.environment.next_instance(&unbounded, &instances) {
            // The value of the body must not depend on the guard or on earlier aborts, so it is evaluated without
            // them. Its own aborts count only under the guard and within the range.
            let in_range = index.is_between(low, high);
            let outer_guard = std::mem::replace(&mut self.guard, Cond::TRUE);
            let was_unconditional = self.aborts.has_unconditional_abort;
            let outer_aborts = self.aborts.take();
            instances.push((index, self.evaluate_body_at(binding, index, body)));
            let body_aborts = std::mem::replace(&mut self.aborts.list, outer_aborts);
            self.guard = outer_guard;
            self.aborts.has_unconditional_abort = was_unconditional;
            for abort in body_aborts {
                self.aborts.push(outer_guard & in_range & abort.condition, abort.kind);
            }
        }
        if instances.is_empty() {
            return None;
        }
        Some(self.environment.quantifier_value(&unbounded, &instances))
    }

    /// Returns indices that include the quantifier's range in every execution that is within the bound.
    fn find_expansion_range(&mut self, binding: &QuantifierBinding) -> ExpansionRange {
        let &QuantifierBinding { low, high, span, .. } = binding;
        let size = high - low + Term::ONE;
        if let Some(array) = &binding.array {
            self.record_items_read(array, size);
            return ExpansionRange { first: low, count: array.items().len() };
        }
        if size.is_constant() {
            let count = if size.less_than(Term::ZERO).is_true() { 0 } else { size.as_usize().unwrap_or(usize::MAX) };
            return ExpansionRange { first: low, count };
        }
        let max_size = self.apply_size_bound(BoundSite { span, kind: BoundKind::Range }, size);
        // A constant index reads an array without a case split, which is worth a few more indices.
        let hull = low.range().hull(high.range());
        match hull.values(4 * max_size + 16) {
            Some(indices) => ExpansionRange { first: (*indices.start()).into(), count: indices.count() },
            None => ExpansionRange { first: low, count: max_size },
        }
    }

    /// Evaluates the body at each index in order. `\forall` and `\exists` short-circuit.
    fn expand_quantifier(&mut self, binding: &QuantifierBinding, body: &impl Fn(&mut Self) -> Term) -> Term {
        let ExpansionRange { first, count } = self.find_expansion_range(binding);
        let earlier_read_count = self.aborts.values_read.as_ref().map_or(0, Vec::len);
        let mut accumulator = Accumulator::new(binding.quantifier);
        for offset in 0..count {
            if accumulator.is_undecided.is_false() || self.aborts.has_unconditional_abort {
                break;
            }
            if offset == SHORT_CIRCUIT_ATTEMPTS && count > limits::MAX_QUANTIFIER_RANGE {
                budget::abort_limit_exceeded(format!(
                    "a quantifier exceeds the limit of {} values",
                    limits::MAX_QUANTIFIER_RANGE
                ));
            }
            let index = first + offset.into();
            let in_range = index.is_between(binding.low, binding.high);
            self.truncate_values_read(earlier_read_count);
            let is_evaluated = in_range & accumulator.is_undecided;
            if let Some(value) = self.with_guard(is_evaluated, |this| this.evaluate_body_at(binding, index, body)) {
                accumulator.add(in_range, value);
            }
        }
        // The values read at the last index explain the result only if that index short-circuited or aborted.
        if accumulator.is_undecided.is_true() && !self.aborts.has_unconditional_abort {
            self.truncate_values_read(earlier_read_count);
        }
        accumulator.into_term()
    }

    #[inline]
    fn truncate_values_read(&mut self, count: usize) {
        if let Some(values_read) = &mut self.aborts.values_read {
            values_read.truncate(count);
        }
    }
}
