//! Builds nondeterministic values from fresh symbolic variables.

use rustc_hash::FxHashMap;

use super::bounds::Bounds;
use super::inputs::{InputConstraints, InputId, InputPart, InputVariable};
use crate::base::source::Span;
use crate::semantics::{
    AbortKind, BoundExceeded, BoundKind, BoundSite, EvaluationEnvironment, NondetRequest, StepAborts, Value,
    element_name,
};
use crate::smt::term::{Cond, Interval, Term};

/// An assertion, a clause or a behavior, and the condition that it is reached.
#[derive(Clone, Copy, Debug)]
pub struct CoveragePoint {
    pub span: Span,
    pub condition: Cond,
}

/// An evaluation environment that creates a variable for each part of a nondeterministic value.
pub struct VariableFactory<'a> {
    bounds: &'a Bounds,
    input_constraints: &'a InputConstraints,
    terms: FxHashMap<InputId, Term>,
    /// The name and the value of each request, in order.
    pub values: Vec<(String, Value)>,
    /// In the order of creation, and therefore sorted by `variable`.
    pub variables: Vec<InputVariable>,
    /// The range constraints of aliases, which have no variable of their own to carry a range.
    pub constraints: Vec<Cond>,
    pub reached: Vec<CoveragePoint>,
}

impl<'a> VariableFactory<'a> {
    pub fn new(bounds: &'a Bounds, input_constraints: &'a InputConstraints) -> Self {
        VariableFactory {
            bounds,
            input_constraints,
            terms: FxHashMap::default(),
            values: Vec::new(),
            variables: Vec::new(),
            constraints: Vec::new(),
            reached: Vec::new(),
        }
    }

    /// The term for `part` of the value under construction: a fresh variable, a constant if its range is a single
    /// value, or the term of the input that it is an alias of.
    fn create_term(
        &mut self,
        part: InputPart,
        name: &str,
        declaration: Span,
        declared_range: Interval,
        copy_count: usize,
    ) -> Term {
        let id = InputId { value_index: self.values.len(), part };
        let range = self.input_constraints.range(&id, declared_range);
        let original = self.input_constraints.find_original(&id).and_then(|original| self.terms.get(original));
        if let Some(&original) = original {
            self.constraints.push(original.is_in_range(range));
            self.decrement_copy_count(original);
            self.terms.insert(id, original);
            return original;
        }
        let term = Term::fresh(name, range);
        if let Some(variable) = term.as_variable() {
            self.variables.push(InputVariable { id: id.clone(), variable, declaration, copy_count });
        }
        self.terms.insert(id, term);
        term
    }

    /// Records that one copy of `original` is an alias and not a variable of its own.
    fn decrement_copy_count(&mut self, original: Term) {
        let Some(variable) = original.as_variable() else { return };
        if let Ok(index) = self.variables.binary_search_by_key(&variable, |input| input.variable) {
            let input = &mut self.variables[index];
            input.copy_count = (input.copy_count - 1).max(1);
        }
    }

    fn create_length(&mut self, request: &NondetRequest, dimension: usize) -> Term {
        let name = format!("{}{}.length", request.name, "[]".repeat(dimension));
        self.create_term(InputPart::Length { dimension }, &name, request.span, Interval::NATURAL, request.copy_count)
    }

    fn create_element(&mut self, request: &NondetRequest, indices: &[usize], copy_count: usize) -> Term {
        let name = element_name(&request.name, indices);
        let mut is_undefined = Cond::FALSE;
        if request.may_be_undefined {
            let part = InputPart::IsUndefined(indices.into());
            let bit_name = format!("{name}.undefined");
            let bit = self.create_term(part, &bit_name, request.span, Interval::new(0, 1), copy_count);
            is_undefined = bit.is_nonzero();
        }
        let value =
            self.create_term(InputPart::Element(indices.into()), &name, request.span, request.range, copy_count);
        is_undefined.ite(Term::UNDEFINED, value)
    }

    /// How many items to create for a dimension of `length`. An execution that needs more exceeds the bound.
    fn bound_length(&self, site: BoundSite, length: Term, aborts: &mut StepAborts) -> usize {
        let is_negative = site.kind == BoundKind::Length && length.less_than(Term::ZERO).is_true();
        let bound = if is_negative { 0 } else { self.bounds.size_bound(site, length) };
        let exceeded = BoundExceeded { site, bound, required: length };
        aborts.push(Term::from(bound).less_than(length), AbortKind::BoundExceeded(exceeded));
        bound
    }
}

impl EvaluationEnvironment for VariableFactory<'_> {
    fn record_reached(&mut self, span: Span, condition: Cond) {
        self.reached.push(CoveragePoint { span, condition });
    }

    fn size_bound(&mut self, site: BoundSite, required: Term) -> usize {
        self.bounds.size_bound(site, required)
    }

    fn fresh_value(&mut self, request: &NondetRequest, aborts: &mut StepAborts) -> Value {
        let mut shape = Vec::new();
        let mut extents = Vec::new();
        for (dimension, declared_length) in request.shape.iter().enumerate() {
            let length = declared_length.unwrap_or_else(|| self.create_length(request, dimension));
            let kind = if declared_length.is_some() { BoundKind::Length } else { BoundKind::UnboundedLength };
            shape.push(length);
            extents.push(self.bound_length(BoundSite { span: request.span, kind }, length, aborts));
        }
        let copy_count = extents.iter().fold(request.copy_count, |count, &extent| count.saturating_mul(extent));
        let value = Value::build(&shape, &extents, &mut |indices| self.create_element(request, indices, copy_count));
        self.values.push((request.name.clone(), value.clone()));
        value
    }
}
