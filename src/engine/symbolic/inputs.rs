//! The symbolic variables of the initial state, and the constraints that are built into them.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use smallvec::SmallVec;

use crate::base::source::Span;
use crate::smt::term::{Interval, Variable};

/// Identifies one symbolic variable of the initial state, in every arena.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct InputId {
    /// Which of the initial state's nondeterministic values it belongs to, in the order of their creation.
    pub(super) value_index: usize,
    pub(super) part: InputPart,
}

/// What a variable represents within a value. An element is identified by its indices.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum InputPart {
    Length { dimension: usize },
    Element(SmallVec<[usize; 2]>),
    IsUndefined(SmallVec<[usize; 2]>),
}

/// A symbolic variable of the initial state.
#[derive(Clone, Debug)]
pub struct InputVariable {
    pub id: InputId,
    pub variable: Variable,
    /// The name in the declaration of the input, parameter or global.
    pub declaration: Span,
    /// How many variables the declaration creates for this part, over all elements and processes.
    pub copy_count: usize,
}

/// The ranges and equalities of inputs that follow from the assumptions or from a case split.
#[derive(Clone, Debug, Default)]
pub struct InputConstraints {
    ranges: BTreeMap<InputId, Interval>,
    /// Maps an input to an earlier input that it equals.
    aliases: BTreeMap<InputId, InputId>,
}

impl InputConstraints {
    /// Restricts `input` to `range`, and returns whether its range changed. A variable cannot have an empty range,
    /// so a contradiction is ignored here and left to the solver.
    pub fn narrow(&mut self, input: &InputVariable, range: Interval) -> bool {
        let current = self.range(&input.id, input.variable.range());
        let narrowed = current.intersect(range);
        if narrowed == current || narrowed.is_empty() {
            return false;
        }
        self.ranges.insert(input.id.clone(), narrowed);
        true
    }

    /// Records that `alias` equals the earlier input `original`. Returns false if `alias` already has an original.
    pub(super) fn add_alias(&mut self, alias: &InputId, original: &InputId) -> bool {
        let Entry::Vacant(entry) = self.aliases.entry(alias.clone()) else { return false };
        entry.insert(original.clone());
        true
    }

    /// The earlier input that `alias` equals, if there is one.
    pub(super) fn find_original(&self, alias: &InputId) -> Option<&InputId> {
        self.aliases.get(alias)
    }

    /// The range of input `id` within `declared_range`, or `declared_range` if that would be empty.
    pub(super) fn range(&self, id: &InputId, declared_range: Interval) -> Interval {
        let narrowed = self.ranges.get(id).map(|range| range.intersect(declared_range));
        narrowed.filter(|range| !range.is_empty()).unwrap_or(declared_range)
    }
}
