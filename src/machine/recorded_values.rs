//! Supplies the inputs and the choices of a witness to the machine.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::choice::{Choice, ChoiceOracle, satisfies_request};
use super::random::generate_choice;
use super::witness::Witness;
use crate::base::index::ProcessId;
use crate::semantics::{EvaluationEnvironment, NondetRequest, SHADOWED_GLOBAL_PREFIX, StepAborts, Value};

/// The oracle that gives each process its recorded choices in order.
pub struct RecordedChoices {
    queues: Vec<VecDeque<Value>>,
    /// If `Some`, generates the choices of a process that has no recorded choice left.
    pub fallback_rng: Option<fastrand::Rng>,
}

impl RecordedChoices {
    pub fn new(witness: &Witness) -> Self {
        let queues = witness.choices.iter().map(|choices| choices.iter().cloned().collect()).collect();
        RecordedChoices { queues, fallback_rng: None }
    }

    /// The next recorded choice of process `pid`.
    pub fn peek(&self, pid: ProcessId) -> Option<&Value> {
        self.queues[pid].front()
    }
}

impl ChoiceOracle for RecordedChoices {
    fn choose(&mut self, pid: ProcessId, choice: Choice) -> Option<Value> {
        if let Some(recorded) = self.queues[pid].pop_front() {
            return Some(recorded);
        }
        generate_choice(self.fallback_rng.as_mut()?, choice).map(Value::Scalar)
    }
}

/// The environment that gives the initial state its recorded inputs.
pub struct RecordedInputs<'w> {
    values: FxHashMap<&'w str, &'w Value>,
    /// The name of the first input that has no recorded value of the right shape and type.
    pub first_missing: Option<String>,
}

impl<'w> RecordedInputs<'w> {
    pub fn new(witness: &'w Witness) -> Self {
        let values = witness.inputs.iter().map(|(name, value)| (name.as_str(), value)).collect();
        RecordedInputs { values, first_missing: None }
    }
}

impl EvaluationEnvironment for RecordedInputs<'_> {
    fn fresh_value(&mut self, request: &NondetRequest, _aborts: &mut StepAborts) -> Value {
        // A trace may have one value for both a parameter and the global that it shadows.
        let names = [request.name.as_str(), request.name.trim_start_matches(SHADOWED_GLOBAL_PREFIX)];
        // Only the type's range is checked here. The declared range is checked with the assumptions, which
        // distinguish an empty range from one with a run-time error.
        if let Some(&value) = names.iter().find_map(|name| self.values.get(name))
            && satisfies_request(value, request, request.ty.range())
        {
            return value.clone();
        }
        self.first_missing.get_or_insert_with(|| request.name.clone());
        Value::UNDEFINED
    }
}
