//! Enumerates, depth first, every sequence of nondeterministic choices that one transition can make.

use crate::base::index::ProcessId;
use crate::base::{budget, limits};
use crate::machine::{Choice, ChoiceOracle};
use crate::semantics::Value;
use crate::semantics::communication::process_term;
use crate::smt::term::Term;

/// With [`ChoicePolicy::Sampled`], a choice with more values than this is sampled.
const SAMPLING_THRESHOLD: usize = 64;
/// How many values of a sampled choice are tried.
const SAMPLE_COUNT: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChoicePolicy {
    /// Tries every value, and aborts the search if there are too many.
    Exhaustive,
    /// Tries only the first values of a wide choice. This under-approximates, so it can only find violations.
    Sampled,
}

struct ChoicePoint {
    value_index: usize,
    value_count: usize,
}

pub struct ChoiceEnumerator {
    /// The sender that a wildcard receive matches.
    sender: Option<ProcessId>,
    policy: ChoicePolicy,
    /// The current sequence.
    choice_points: Vec<ChoicePoint>,
    /// The index in `choice_points` of the next choice.
    position: usize,
    chosen_values: Vec<Value>,
}

impl ChoiceEnumerator {
    pub fn new(sender: Option<ProcessId>, policy: ChoicePolicy) -> Self {
        ChoiceEnumerator { sender, policy, choice_points: Vec::new(), position: 0, chosen_values: Vec::new() }
    }

    /// Removes and returns the values that were chosen since the last call.
    pub fn take_chosen_values(&mut self) -> Vec<Value> {
        std::mem::take(&mut self.chosen_values)
    }

    /// Backtracks to the next sequence. Returns whether there is one.
    pub fn advance(&mut self) -> bool {
        self.position = 0;
        while let Some(last) = self.choice_points.last_mut() {
            if last.value_index + 1 != last.value_count {
                last.value_index += 1;
                return true;
            }
            self.choice_points.pop();
        }
        false
    }

    /// How many of a choice's `value_count` values are tried.
    fn limit_value_count(&self, value_count: usize) -> usize {
        match self.policy {
            ChoicePolicy::Exhaustive if value_count > limits::MAX_ENUMERATED_VALUES => {
                budget::abort_limit_exceeded(format!(
                    "a `choose` has more than the {} values that the explicit engine enumerates",
                    limits::MAX_ENUMERATED_VALUES
                ))
            }
            ChoicePolicy::Sampled if value_count > SAMPLING_THRESHOLD => SAMPLE_COUNT,
            ChoicePolicy::Exhaustive | ChoicePolicy::Sampled => value_count,
        }
    }
}

impl ChoiceOracle for ChoiceEnumerator {
    fn choose(&mut self, _: ProcessId, choice: Choice) -> Option<Value> {
        let (first_value, value_count) = match choice {
            Choice::Sender(_) => (process_term(self.sender?), 1),
            Choice::Integer(Some((low, high))) => (low, (high - low).as_usize().map_or(usize::MAX, |width| width + 1)),
            Choice::Integer(None) => (-Term::ONE, usize::MAX),
            // Only the search for a lasso after a symbolic prefix reaches a stub, and that search is optional.
            Choice::StubValue => {
                budget::abort_limit_exceeded("the explicit engine cannot choose what a contract stub returns")
            }
        };
        let value_count = self.limit_value_count(value_count);
        if self.position == self.choice_points.len() {
            self.choice_points.push(ChoicePoint { value_index: 0, value_count });
        }
        let value = Value::from(first_value + self.choice_points[self.position].value_index.into());
        self.position += 1;
        self.chosen_values.push(value.clone());
        Some(value)
    }
}
