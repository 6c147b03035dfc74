//! The callbacks through which an expression reads what is outside its process. Each engine implements them.

use super::abort::{BoundSite, StepAborts};
use super::value::{ChannelSlice, Value};
use crate::base::index::ProcessId;
use crate::base::source::Span;
use crate::ir::{LabelId, Quantifier, Type};
use crate::smt::term::{Cond, Interval, Term};

/// A request for a nondeterministic value: an input, an argument of a function harness, or an output of a stub.
pub struct NondetRequest<'a> {
    pub name: String,
    pub span: Span,
    pub ty: Type,
    /// The length of each dimension, or `None` for any length.
    pub shape: &'a [Option<Term>],
    /// The range of each element.
    pub range: Interval,
    /// Whether each element may also be undefined.
    pub may_be_undefined: bool,
    /// How many such values are requested in all: 1, or one for each process.
    pub copy_count: usize,
}

/// A quantifier over `low..=high`, where the size of that range has no upper bound.
pub struct UnboundedQuantifier {
    pub quantifier: Quantifier,
    pub low: Term,
    pub high: Term,
    /// The channel contents that the range indexes, if the quantifier is over messages.
    pub slice: Option<ChannelSlice>,
}

/// What expressions can read. A method that only some expressions can reach panics by default.
pub trait EvaluationEnvironment {
    /// Returns the whole variable. If `element` is `Some`, only that element will be read.
    fn read_shared(&mut self, _variable: usize, _element: Option<usize>) -> Value {
        unreachable!("lowering rejects shared variables in this context")
    }

    fn record_input_read(&mut self, _input: usize, _element: Option<usize>) {}

    /// Records that the assertion, clause or behavior at `span` is reached under `condition`.
    fn record_reached(&mut self, _span: Span, _condition: Cond) {}

    /// Returns a value of the non-empty inclusive `range`, or any integer if that is `None`.
    fn choose(&mut self, _guard: Cond, _range: Option<(Term, Term)>, _span: Span) -> Term {
        unreachable!("lowering rejects `choose` in this context")
    }

    fn fresh_value(&mut self, _request: &NondetRequest, _aborts: &mut StepAborts) -> Value {
        unreachable!("only the initial state and contract stubs request nondeterministic values")
    }

    /// Returns the bound for a length, range or bit width whose size `required` is not a constant.
    fn size_bound(&mut self, _site: BoundSite, _required: Term) -> usize {
        unreachable!("a constant size needs no bound")
    }

    fn is_at_label(&mut self, _pid: ProcessId, _label: LabelId) -> Cond {
        unreachable!("lowering rejects `\\at` in this context")
    }

    /// Returns the messages in a channel as an array. If `message_type` is `None`, only its length is read.
    /// Messages may differ in length, so the array's shape has just one dimension.
    fn read_channel(
        &mut self,
        _source: ProcessId,
        _destination: ProcessId,
        _tag: Term,
        _message_type: Option<Type>,
    ) -> Value {
        unreachable!("lowering rejects `\\channel` in this context")
    }

    /// Returns one message of the channel that a [`ChannelSlice`] refers to.
    fn message_at(&mut self, _channel: usize, _position: Term) -> Value {
        unreachable!("this environment creates no channel slices")
    }

    /// Returns the next term with which to instantiate `quantifier`. `instances` pairs each earlier term with the
    /// value of the body there. An environment that does not support unbounded ranges returns `None` at once.
    fn next_instance(&mut self, _quantifier: &UnboundedQuantifier, _instances: &[(Term, Term)]) -> Option<Term> {
        None
    }

    /// Returns the value of `quantifier`, given all its `instances`.
    fn quantifier_value(&mut self, _quantifier: &UnboundedQuantifier, _instances: &[(Term, Term)]) -> Term {
        unreachable!("this environment instantiates no quantifiers")
    }
}

/// The environment for expressions that read nothing outside their process.
pub struct ConstantEnvironment;

impl EvaluationEnvironment for ConstantEnvironment {}
