//! Random inputs and choices, for `run`.

use super::choice::Choice;
use super::witness::Witness;
use crate::ir::Harness;
use crate::semantics::communication::process_term;
use crate::semantics::{EvaluationEnvironment, InitialState, NondetRequest, StepAborts, Value};
use crate::smt::term::{Interval, Term};

/// An unbounded end of a range is replaced by one at this distance from the value closest to 0.
const UNBOUNDED_RANGE_RADIUS: i64 = 100;

/// The greatest length generated for an array of any length.
const MAX_ARRAY_LENGTH: usize = 4;

fn generate_integer(rng: &mut fastrand::Rng, range: Interval) -> Term {
    let center = range.closest_to_zero();
    let low = range.low.unwrap_or(center.saturating_sub(UNBOUNDED_RANGE_RADIUS));
    let high = range.high.unwrap_or(center.saturating_add(UNBOUNDED_RANGE_RADIUS));
    rng.i64(low..=high.max(low)).into()
}

/// Returns `None` for a value of a contract stub, which would have to satisfy the contract.
pub fn generate_choice(rng: &mut fastrand::Rng, choice: Choice) -> Option<Term> {
    match choice {
        Choice::Integer(None) => Some(generate_integer(rng, Interval::ANY)),
        Choice::Integer(Some((low, high))) => {
            // The offset is generated rather than the value, because `low` need not fit in 64 bits.
            let offsets = Interval { low: Some(0), high: (high - low).as_i64() };
            Some(low + generate_integer(rng, offsets))
        }
        Choice::Sender(senders) => Some(process_term(senders[rng.usize(..senders.len())])),
        Choice::StubValue => None,
    }
}

/// Generates and records the nondeterministic values of the initial state.
struct RandomInputs {
    rng: fastrand::Rng,
    inputs: Vec<(String, Value)>,
}

impl EvaluationEnvironment for RandomInputs {
    fn fresh_value(&mut self, request: &NondetRequest, _aborts: &mut StepAborts) -> Value {
        let mut shape = Vec::new();
        for fixed_length in request.shape {
            shape.push(fixed_length.unwrap_or_else(|| self.rng.usize(..=MAX_ARRAY_LENGTH).into()));
        }
        let extents: Vec<usize> = shape.iter().map(|length| length.as_usize().unwrap_or(0)).collect();
        let value = Value::build(&shape, &extents, &mut |_| generate_integer(&mut self.rng, request.range));
        self.inputs.push((request.name.clone(), value.clone()));
        value
    }
}

/// Returns a witness with random inputs and no steps. The inputs may violate the assumptions.
pub fn generate_random_inputs(harness: &Harness, process_count: usize, seed: u64) -> Witness {
    let mut environment = RandomInputs { rng: fastrand::Rng::with_seed(seed), inputs: Vec::new() };
    let records_values = false;
    InitialState::new(&harness.program, process_count, &mut environment, records_values);
    Witness::new(process_count, environment.inputs)
}
