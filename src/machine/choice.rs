//! The nondeterministic choices within a step, and the validation of the values chosen.

use crate::base::index::ProcessId;
use crate::semantics::{NondetRequest, Value};
use crate::smt::term::{Interval, Term};

pub enum Choice<'a> {
    /// An integer of an inclusive range, or any integer.
    Integer(Option<(Term, Term)>),
    /// At a wildcard receive: one of the processes whose message it can match.
    Sender(&'a [ProcessId]),
    /// In a contract stub: a value that the contract allows.
    StubValue,
}

/// Resolves the choices of a step. The machine checks that each answer is possible.
pub trait ChoiceOracle {
    /// Returns `None` if it has no answer.
    fn choose(&mut self, pid: ProcessId, choice: Choice) -> Option<Value>;
}

/// The oracle for instructions that make no choice.
pub struct NoChoices;

impl ChoiceOracle for NoChoices {
    fn choose(&mut self, _pid: ProcessId, _choice: Choice) -> Option<Value> {
        None
    }
}

/// Whether `value` has the shape and the definedness that `request` asks for, and constant elements in `range`.
pub fn satisfies_request(value: &Value, request: &NondetRequest, range: Interval) -> bool {
    let is_valid_element = |element: Term| match element {
        Term::UNDEFINED => request.may_be_undefined,
        _ => element.is_constant() && element.is_in_range(range).is_true(),
    };
    has_shape(value, request.shape, &is_valid_element)
}

/// Whether `value` is rectangular, has the fixed lengths in `shape`, and has only valid elements.
fn has_shape(value: &Value, shape: &[Option<Term>], is_valid_element: &impl Fn(Term) -> bool) -> bool {
    let array = match value {
        Value::Scalar(element) => return shape.is_empty() && is_valid_element(*element),
        Value::Array(array) => array,
    };
    let Some((_, row_shape)) = shape.split_first() else { return false };
    // A negative fixed length is a run-time error of its own, so it accepts any length.
    let is_valid_length = |(fixed, &length): (&Option<Term>, &Term)| {
        fixed.is_none_or(|fixed| fixed == length || fixed.less_than(Term::ZERO).is_true())
    };
    let is_valid_row = |row: &Value| row.shape() == &array.shape[1..] && has_shape(row, row_shape, is_valid_element);
    array.shape.len() == shape.len()
        && shape.iter().zip(&array.shape).all(is_valid_length)
        && array.items.iter().all(is_valid_row)
}
