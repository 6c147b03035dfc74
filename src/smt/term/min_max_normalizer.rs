//! Canonical forms for nested maxima and minima, by the 0-1 principle.
//!
//! Fix a threshold `t`. Then `max(a, b) >= t` is `a >= t || b >= t`, and `min(a, b) >= t` is `a >= t && b >= t`, so a
//! nest of maxima and minima is a Boolean function, its threshold function, of which leaves are at least `t`. If the
//! function of `a` implies that of `b`, then choosing `t = a` gives `a <= b`. Hence equal functions give equal terms.
//!
//! The functions are stored as BDDs, so a sorting network, or a maximum computed in any order, needs no solver.

use rustc_hash::FxHashMap;

use super::handle::Term;
use super::mtbdd::{Level, MtbddId, MtbddManager};

/// After this many BDD operations, new maxima and minima are treated as leaves, which loses only simplifications.
const MAX_OPERATION_COUNT: u64 = 3_000_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Extremum {
    Max,
    Min,
}

pub(super) struct MinMaxNormalizer {
    manager: MtbddManager,
    function_by_term: FxHashMap<Term, MtbddId>,
    term_by_function: FxHashMap<MtbddId, Term>,
}

impl Default for MinMaxNormalizer {
    fn default() -> Self {
        MinMaxNormalizer {
            manager: MtbddManager::new(MAX_OPERATION_COUNT),
            function_by_term: FxHashMap::default(),
            term_by_function: FxHashMap::default(),
        }
    }
}

impl MinMaxNormalizer {
    /// The number of BDD operations so far.
    pub fn operation_count(&self) -> u64 {
        self.manager.operation_count()
    }

    /// The threshold function of the `extremum` of `left` and `right`, or `None` at the operation limit.
    pub fn compute_function(&mut self, extremum: Extremum, left: Term, right: Term) -> Option<MtbddId> {
        let left_function = self.get_or_create_function(left);
        let right_function = self.get_or_create_function(right);
        self.combine_functions(extremum, left_function, right_function)
    }

    /// The term that was last registered with the threshold function `function`.
    pub fn find_term(&self, function: MtbddId) -> Option<Term> {
        self.term_by_function.get(&function).copied()
    }

    pub fn register_term(&mut self, term: Term, function: MtbddId) {
        self.function_by_term.entry(term).or_insert(function);
        self.term_by_function.insert(function, term);
    }

    /// Whether the threshold function of `left` is known to imply that of `right`, so that `left <= right`.
    pub fn proves_less_equal(&mut self, left: Term, right: Term) -> bool {
        let Some(&left_function) = self.function_by_term.get(&left) else { return false };
        let Some(&right_function) = self.function_by_term.get(&right) else { return false };
        self.combine_functions(Extremum::Max, left_function, right_function) == Some(right_function)
    }

    /// An unregistered `term` is a leaf, and gets a new BDD variable.
    fn get_or_create_function(&mut self, term: Term) -> MtbddId {
        if let Some(&function) = self.function_by_term.get(&term) {
            return function;
        }
        let function = self.manager.make_variable(self.function_by_term.len() as Level + 1);
        self.register_term(term, function);
        function
    }

    fn combine_functions(&mut self, extremum: Extremum, left: MtbddId, right: MtbddId) -> Option<MtbddId> {
        match extremum {
            Extremum::Max => self.manager.ite(left, MtbddId::TRUE, right),
            Extremum::Min => self.manager.ite(left, right, MtbddId::FALSE),
        }
    }
}
