//! Encodes infinite message sequences, and quantifiers over them, in quantifier-free arithmetic.
//!
//! Sequences use Ackermann's reduction: a fresh value for each position that occurs, and equal positions have equal
//! elements. A quantifier is a fresh variable that axioms relate to finitely many instances of its body: at its own
//! Skolem constants, at those of the other quantifiers over the same channel, and at the positions that a step reads
//! or writes. A sum is a difference of prefix sums. Every axiom is true of the real values, so a proof from the axioms
//! is sound, and a missing instance can only make a proof fail.
//!
//! Rounds of E-matching add instances: a body that reads a channel at its variable plus an offset is instantiated
//! wherever it then reads an element that already occurs in the obligation.

use std::collections::BTreeMap;

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;

use super::abstract_states::AbstractStates;
use super::state::SymbolicState;
use crate::ir::Quantifier;
use crate::semantics::{UnboundedQuantifier, Value};
use crate::smt::term::{Cond, Interval, Model, Term, collect_variables};

/// The instances that an obligation gets in addition to those at Skolem constants and at accessed positions.
#[derive(Clone, Copy, Debug, Default)]
pub struct InstantiationConfig {
    /// Every quantifier is instantiated at the positions below this one.
    pub prefix_length: usize,
    pub matching_rounds: usize,
}

/// What a quantifier ranges over. A position is the value of the bound variable plus `origin`.
#[derive(Clone, Copy)]
struct Domain {
    /// The index of the channel, or `None` for an integer range that is unrelated to any channel.
    channel: Option<usize>,
    origin: Term,
}

impl Domain {
    fn new(quantified: &UnboundedQuantifier, state: &SymbolicState) -> Domain {
        if let Some(slice) = quantified.slice {
            return Domain { channel: Some(slice.channel), origin: slice.start };
        }
        // A range that ends at a constant distance from the length of a channel probably indexes that channel.
        for (index, channel) in state.channels.values().enumerate() {
            if (quantified.high - channel.length).is_constant() {
                return Domain { channel: Some(index), origin: channel.read_position };
            }
        }
        Domain { channel: None, origin: Term::ZERO }
    }
}

/// The body of a quantifier as a function of the position, which `placeholder` represents. Without `placeholder`,
/// a body over its own variable would equal a body over the variable of an enclosing quantifier.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Body {
    channel: Option<usize>,
    placeholder: Term,
    value: Term,
}

/// Quantifiers with equal keys have equal values. `low` and `high` are inclusive positions.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct QuantifierKey {
    quantifier: Quantifier,
    low: Term,
    high: Term,
    body: Body,
}

#[derive(Clone)]
struct EncodedQuantifier {
    value: Term,
    skolem_constants: Vec<Term>,
}

struct ElementRead {
    channel: usize,
    position: Term,
}

/// A quantifier whose body is being evaluated.
#[derive(Default)]
struct ActiveQuantifier {
    remaining_positions: Vec<Term>,
    /// The elements that the body has read, which are the triggers for E-matching.
    reads: Vec<ElementRead>,
}

/// The axioms for one instance of a body.
struct InstanceAxioms {
    /// Holds at every position in the range.
    universal: Cond,
    /// If this holds, the Skolem constant is in the range and satisfies `witnessed`.
    needs_witness: Cond,
    witnessed: Cond,
}

pub struct QuantifierInstantiator<'p> {
    abstract_states: &'p AbstractStates,
    pub axioms: IndexSet<Cond>,
    /// By channel index, the element at each position that occurs.
    elements: Vec<IndexMap<Term, Value>>,
    /// By `Domain::channel`, the positions at which every quantifier is instantiated.
    instantiation_terms: BTreeMap<Option<usize>, IndexSet<Term>>,
    /// While this is set, a quantifier only adds its Skolem constants to `instantiation_terms`.
    is_collecting_terms: bool,
    /// By nesting depth, a variable that represents an arbitrary position.
    placeholders: Vec<Term>,
    /// Outermost first.
    active: Vec<ActiveQuantifier>,
    encoded: IndexMap<QuantifierKey, EncodedQuantifier>,
    /// For each body of a sum, the sum of its values before each position.
    prefix_sums: IndexMap<Body, IndexMap<Term, Term>>,
    /// By channel index, the positions that E-matching matches against.
    ground_positions: Vec<Vec<Term>>,
}

fn depends_on(term: Term, variable: Term) -> bool {
    variable.as_variable().is_some_and(|variable| collect_variables(&[term], &[]).contains(&variable))
}

impl<'p> QuantifierInstantiator<'p> {
    pub fn new(abstract_states: &'p AbstractStates, prefix_length: usize) -> Self {
        let channel_count = abstract_states.channels.len();
        let prefix: IndexSet<Term> = (0..prefix_length).map(Term::from).collect();
        let domains = (0..channel_count).map(Some).chain([None]);
        QuantifierInstantiator {
            abstract_states,
            axioms: IndexSet::new(),
            elements: vec![IndexMap::new(); channel_count],
            instantiation_terms: domains.map(|channel| (channel, prefix.clone())).collect(),
            is_collecting_terms: true,
            placeholders: Vec::new(),
            active: Vec::new(),
            encoded: IndexMap::new(),
            prefix_sums: IndexMap::new(),
            ground_positions: vec![Vec::new(); channel_count],
        }
    }

    pub fn has_quantifiers(&self) -> bool {
        !self.encoded.is_empty()
    }

    /// The condition that the range of every quantifier is empty or lies within the first `length` positions.
    pub fn are_ranges_within(&self, length: usize) -> Cond {
        Cond::all(self.encoded.keys().map(|key| {
            key.high.less_than(key.low) | (Term::ZERO.less_equal(key.low) & key.high.less_than(length.into()))
        }))
    }

    /// From now on, quantifiers are instantiated at the terms that have been collected.
    pub fn begin_instantiation(&mut self) {
        self.is_collecting_terms = false;
    }

    /// Makes the positions and Skolem constants that have occurred so far available for instantiation.
    pub fn begin_matching_round(&mut self) {
        let is_ground =
            |position: &Term| !self.placeholders.iter().any(|&placeholder| depends_on(*position, placeholder));
        for (channel, elements) in self.elements.iter().enumerate() {
            self.ground_positions[channel] = elements.keys().copied().filter(is_ground).collect();
        }
        for (key, encoded) in &self.encoded {
            self.instantiation_terms.entry(key.body.channel).or_default().extend(&encoded.skolem_constants);
        }
    }

    /// The values of `placeholder` for which the body of the innermost quantifier reads a ground position.
    fn find_matching_positions(&self, placeholder: Term) -> IndexSet<Term> {
        let mut positions = IndexSet::new();
        for read in self.active.last().into_iter().flat_map(|innermost| &innermost.reads) {
            let offset = read.position - placeholder;
            let ground_positions = &self.ground_positions[read.channel];
            if !ground_positions.is_empty() && !depends_on(offset, placeholder) {
                positions.extend(ground_positions.iter().map(|&ground| ground - offset));
            }
        }
        positions
    }

    /// The element that an expression reads.
    pub fn read_element(&mut self, channel: usize, position: Term) -> Value {
        for quantifier in &mut self.active {
            quantifier.reads.push(ElementRead { channel, position });
        }
        self.encode_element(channel, position)
    }

    /// The element that a step sends or receives.
    pub fn access_element(&mut self, channel: usize, position: Term) -> Value {
        self.instantiation_terms.entry(Some(channel)).or_default().insert(position);
        self.encode_element(channel, position)
    }

    fn encode_element(&mut self, channel: usize, position: Term) -> Value {
        if let Some(element) = self.elements[channel].get(&position) {
            return element.clone();
        }
        let (id, abstraction) = self.abstract_states.channels.iter().nth(channel).expect("a valid channel index");
        let name = format!("channel({},{},{}).message", id.source, id.destination, id.tag);
        let element = abstraction.messages.value.instantiate(&name);
        for (&other_position, other_element) in &self.elements[channel] {
            self.axioms.insert(position.equals(other_position).implies(element.equals(other_element)));
        }
        self.elements[channel].insert(position, element.clone());
        element
    }

    /// The first `length` elements of the sequence of `channel` in `model`. An element that does not occur in the
    /// obligation gets the default value of the channel's abstraction.
    pub fn evaluate_sequence(&self, channel: usize, length: usize, model: &mut Model) -> Vec<Value> {
        let abstraction = self.abstract_states.channels.values().nth(channel).expect("a valid channel index");
        let mut sequence = vec![abstraction.messages.value.instantiate("unmentioned").evaluate(model); length];
        for (&position, value) in &self.elements[channel] {
            if let Some(element) = model.evaluate(position).as_usize().and_then(|index| sequence.get_mut(index)) {
                *element = value.evaluate(model);
            }
        }
        sequence
    }

    /// The key of the innermost active quantifier, whose body has `body_value` at the placeholder.
    fn create_key(&self, quantified: &UnboundedQuantifier, domain: Domain, body_value: Term) -> QuantifierKey {
        let placeholder = self.placeholders[self.active.len() - 1];
        QuantifierKey {
            quantifier: quantified.quantifier,
            low: quantified.low + domain.origin,
            high: quantified.high + domain.origin,
            body: Body { channel: domain.channel, placeholder, value: body_value },
        }
    }

    /// The next value of the bound variable. `instances` has the earlier ones, each with the value of the body.
    /// The first instance is at the placeholder, and determines the others.
    pub fn next_instance(
        &mut self,
        quantified: &UnboundedQuantifier,
        state: &SymbolicState,
        instances: &[(Term, Term)],
    ) -> Option<Term> {
        let domain = Domain::new(quantified, state);
        if instances.is_empty() {
            let depth = self.active.len();
            if self.placeholders.len() == depth {
                self.placeholders.push(Term::fresh("position", Interval::ANY));
            }
            self.active.push(ActiveQuantifier::default());
            return Some(self.placeholders[depth] - domain.origin);
        }
        if let [(_, body_value)] = *instances {
            let key = self.create_key(quantified, domain, body_value);
            let positions = self.select_positions(key);
            self.active.last_mut()?.remaining_positions = positions;
        }
        let position = self.active.last_mut()?.remaining_positions.pop()?;
        Some(position - domain.origin)
    }

    /// The positions at which to instantiate the innermost active quantifier.
    fn select_positions(&mut self, key: QuantifierKey) -> Vec<Term> {
        let mut positions = self.encode_quantifier(key).skolem_constants;
        let terms = self.instantiation_terms.entry(key.body.channel).or_default();
        if self.is_collecting_terms {
            terms.extend(&positions);
            return positions;
        }
        positions.extend(terms.iter());
        positions.extend([key.low, key.high]);
        positions.extend(self.find_matching_positions(key.body.placeholder));
        positions.into_iter().unique().collect()
    }

    fn encode_quantifier(&mut self, key: QuantifierKey) -> EncodedQuantifier {
        if let Some(encoded) = self.encoded.get(&key) {
            return encoded.clone();
        }
        let QuantifierKey { quantifier, low, high, body } = key;
        let value = match quantifier {
            Quantifier::Forall | Quantifier::Exists => Cond::fresh("quantifier").into(),
            Quantifier::Max | Quantifier::Min => Term::fresh("extreme", Interval::ANY),
            Quantifier::Sum => {
                let is_nonempty = low.less_equal(high);
                let sum = self.encode_prefix_sum(body, high + Term::ONE) - self.encode_prefix_sum(body, low);
                is_nonempty.ite(sum, Term::ZERO)
            }
        };
        // A negative sum has a negative summand, and a positive sum has a positive one.
        let skolem_count = if quantifier == Quantifier::Sum { 2 } else { 1 };
        let skolem_constants = (0..skolem_count).map(|_| Term::fresh("witness", Interval::ANY)).collect();
        let encoded = EncodedQuantifier { value, skolem_constants };
        self.encoded.insert(key, encoded.clone());
        encoded
    }

    /// The sum of `body` over the positions before `position`. It is monotonic if `body` is nonnegative.
    fn encode_prefix_sum(&mut self, body: Body, position: Term) -> Term {
        let sums = self.prefix_sums.entry(body).or_default();
        if let Some(&sum) = sums.get(&position) {
            return sum;
        }
        let sum = Term::fresh("total", Interval::ANY);
        for (&other_position, &other_sum) in sums.iter() {
            if body.value.range().is_natural() {
                self.axioms.insert(position.less_equal(other_position).implies(sum.less_equal(other_sum)));
                self.axioms.insert(other_position.less_equal(position).implies(other_sum.less_equal(sum)));
            } else {
                self.axioms.insert(position.equals(other_position).implies(sum.equals(other_sum)));
            }
        }
        sums.insert(position, sum);
        sum
    }

    /// Adds the axioms for the `instances` of the innermost active quantifier, and returns its value.
    pub fn finish_quantifier(
        &mut self,
        quantified: &UnboundedQuantifier,
        state: &SymbolicState,
        instances: &[(Term, Term)],
    ) -> Term {
        let domain = Domain::new(quantified, state);
        let (_, body_at_placeholder) = instances[0];
        let key = self.create_key(quantified, domain, body_at_placeholder);
        self.active.pop();
        let EncodedQuantifier { value, skolem_constants } = self.encode_quantifier(key);
        for &(argument, instance) in instances {
            let position = argument + domain.origin;
            let is_in_range = position.is_between(key.low, key.high);
            let skolem_index = skolem_constants.iter().position(|&constant| constant == position);
            let axioms = self.create_axioms(key, value, position, instance, skolem_index);
            self.axioms.insert(is_in_range.implies(axioms.universal));
            if skolem_index.is_some() {
                self.axioms.insert(axioms.needs_witness.implies(is_in_range & axioms.witnessed));
            }
        }
        value
    }

    /// Relates the `value` of a quantifier to `instance`, the value of its body at `position`. `skolem_index` says
    /// which of the quantifier's Skolem constants `position` is, if any.
    fn create_axioms(
        &mut self,
        key: QuantifierKey,
        value: Term,
        position: Term,
        instance: Term,
        skolem_index: Option<usize>,
    ) -> InstanceAxioms {
        match key.quantifier {
            Quantifier::Forall => InstanceAxioms {
                universal: value.is_nonzero().implies(instance.is_nonzero()),
                needs_witness: !value.is_nonzero(),
                witnessed: !instance.is_nonzero(),
            },
            Quantifier::Exists => InstanceAxioms {
                universal: instance.is_nonzero().implies(value.is_nonzero()),
                needs_witness: value.is_nonzero(),
                witnessed: instance.is_nonzero(),
            },
            Quantifier::Max => InstanceAxioms {
                universal: instance.less_equal(value),
                needs_witness: key.low.less_equal(key.high),
                witnessed: instance.equals(value),
            },
            Quantifier::Min => InstanceAxioms {
                universal: value.less_equal(instance),
                needs_witness: key.low.less_equal(key.high),
                witnessed: instance.equals(value),
            },
            Quantifier::Sum => {
                // Prefix sums at an arbitrary position help only if they are monotonic.
                let is_arbitrary = skolem_index.is_some() || self.placeholders.contains(&position);
                let mut universal = Cond::TRUE;
                if !is_arbitrary || key.body.value.range().is_natural() {
                    let sum_after = self.encode_prefix_sum(key.body, position) + instance;
                    universal = sum_after.equals(self.encode_prefix_sum(key.body, position + Term::ONE));
                }
                let has_sign = |term: Term| {
                    if skolem_index == Some(0) { term.less_than(Term::ZERO) } else { Term::ZERO.less_than(term) }
                };
                InstanceAxioms { universal, needs_witness: has_sign(value), witnessed: has_sign(instance) }
            }
        }
    }
}
