//! The abstractions of values that come from other processes, refined from one unrolling attempt to the next.
//!
//! A symbolic receive or a shared read gets fresh variables before all its possible sources are unrolled. If those
//! variables cannot represent some source, the abstraction grows and the unrolling is repeated.

use std::collections::BTreeMap;

use crate::base::budget;
use crate::engine::symbolic::AbstractValue;
use crate::ir::Pc;

/// How often an abstraction grows by a join before it is widened.
const WIDENING_DELAY: usize = 2;
/// Array lengths are not widened, so they may grow in every attempt.
const MAX_REFINEMENT_COUNT: usize = 200;

/// Where a process gets a value from another process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ValueSource {
    Receive(Pc),
    SharedVariable(usize),
}

/// For each source whose abstraction was too small in one attempt, an abstraction that would have been sufficient.
#[derive(Default)]
pub struct RequiredAbstractions {
    by_source: BTreeMap<ValueSource, AbstractValue>,
}

impl RequiredAbstractions {
    /// Records a requirement unless `used`, the abstraction that `source` had, subsumes `actual`.
    pub fn check(&mut self, source: ValueSource, used: &AbstractValue, actual: &AbstractValue) {
        if !used.subsumes(actual) {
            let required = used.join(actual);
            self.by_source.entry(source).and_modify(|earlier| *earlier = earlier.join(&required)).or_insert(required);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.by_source.is_empty()
    }
}

struct RefinedAbstraction {
    abstraction: AbstractValue,
    refinement_count: usize,
}

#[derive(Default)]
pub struct RefinementState {
    by_source: BTreeMap<ValueSource, RefinedAbstraction>,
}

impl RefinementState {
    /// The join of `known_values` and of what earlier attempts required for `source`.
    pub fn get_abstraction(&self, source: ValueSource, known_values: AbstractValue) -> AbstractValue {
        match self.by_source.get(&source) {
            Some(refined) => refined.abstraction.join(&known_values),
            None => known_values,
        }
    }

    pub fn refine(&mut self, requirements: RequiredAbstractions) {
        for (source, required) in requirements.by_source {
            let initial = RefinedAbstraction { abstraction: required.clone(), refinement_count: 0 };
            let RefinedAbstraction { abstraction, refinement_count } = self.by_source.entry(source).or_insert(initial);
            *abstraction = if *refinement_count < WIDENING_DELAY {
                abstraction.join(&required)
            } else {
                abstraction.widen(&required)
            };
            *refinement_count += 1;
            if *refinement_count > MAX_REFINEMENT_COUNT {
                budget::abort_limit_exceeded("the arrays that the processes exchange grow without bound");
            }
        }
    }
}
