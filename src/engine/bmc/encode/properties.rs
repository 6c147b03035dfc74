//! Evaluates the invariants and the goals in the state at the end of the prefix.

use rustc_hash::FxHashMap;

use super::constraints::Constraints;
use super::context::EncodingContext;
use super::literals::ExecutionLiterals;
use super::matching::Matching;
use crate::base::index::ProcessId;
use crate::engine::bmc::events::SendId;
use crate::engine::bmc::instruction_class::InstructionClass;
use crate::engine::symbolic::Bounds;
use crate::ir::{LabelId, Pc, Program, Type};
use crate::semantics::communication::{ReceivePattern, process_term};
use crate::semantics::{BoundSite, EvaluationEnvironment, Evaluator, ProcessView, StepAborts, Value};
use crate::smt::term::{Cond, Term};

/// What earlier passes have determined about the end of the prefix.
pub struct FinalState {
    pub shared_values: Vec<Value>,
    /// The prefix ends in a state of the program only if these hold, since a released wait completes immediately.
    pub released_waits_complete: Vec<Cond>,
    pub initial_state_in_bounds: Cond,
}

/// Adds the violations of the invariants. Returns, for each goal, the condition that it holds.
pub fn encode_properties(
    context: &EncodingContext,
    literals: &ExecutionLiterals,
    matching: &Matching,
    final_state: FinalState,
    constraints: &mut Constraints,
) -> Vec<Cond> {
    if context.harness.program.properties().next().is_none() {
        return Vec::new();
    }
    let ObservedProcesses { globals, is_at_label } = encode_observations(context, literals);
    let views = ProcessView::for_all_processes(&globals);
    let mut environment = PropertyEnvironment {
        bounds: context.bounds,
        literals,
        matching,
        shared_values: final_state.shared_values,
        is_at_label,
        channel_cache: FxHashMap::default(),
    };
    let mut aborts = StepAborts::default();
    let mut goals = Evaluator::for_all_processes(context.evaluation_context(), &views, &mut environment, &mut aborts)
        .check_invariants();
    let is_program_state = Cond::all(final_state.released_waits_complete);
    for goal in &mut goals {
        *goal = final_state.initial_state_in_bounds & is_program_state & *goal & !aborts.halt_condition();
    }
    constraints.add_evaluation_aborts(is_program_state, aborts.take());
    goals
}

/// Both fields are indexed by process. Only the entries that some property reads are up to date.
struct ObservedProcesses {
    globals: Vec<Vec<Value>>,
    is_at_label: Vec<Vec<Cond>>,
}

/// Takes the globals and the labels of each process from its last executed observation.
fn encode_observations(context: &EncodingContext, literals: &ExecutionLiterals) -> ObservedProcesses {
    let EncodingContext { harness, events, .. } = *context;
    let program = &harness.program;
    let processes = &context.initial_state.state.processes;
    let initial_labels = (0..program.labels.len()).map(|label| has_label(program, program.entry.start, label).into());
    let mut is_at_label: Vec<Vec<Cond>> = vec![initial_labels.collect(); processes.len()];
    let mut globals: Vec<Vec<Value>> = processes.iter().map(|process| process.globals.clone()).collect();
    for observation in &events.observations {
        let pid = events.process_of(observation.step);
        let occurs = literals.steps[observation.step].executed & observation.condition;
        for global in harness.effect_analysis.observed_globals.ones() {
            globals[pid][global] = Value::ite(occurs, &observation.data.globals[global], &globals[pid][global]);
        }
        for label in harness.effect_analysis.observed_labels.ones() {
            let reaches_label = has_label(program, observation.data.pc, label);
            is_at_label[pid][label] = occurs.ite_bool(reaches_label.into(), is_at_label[pid][label]);
        }
    }
    ObservedProcesses { globals, is_at_label }
}

/// A process that waits for a send is at no label until its next observation, which its release makes immediately.
fn has_label(program: &Program, pc: Pc, label: LabelId) -> bool {
    let instruction = &program.code[pc];
    !InstructionClass::from_op(&instruction.op).is_wait_send() && instruction.labels.contains(&label)
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct ChannelQuery {
    /// It names a constant source, and so matches one channel.
    pattern: ReceivePattern,
    /// If false, only the number of messages is needed.
    needs_payloads: bool,
}

struct PropertyEnvironment<'e> {
    bounds: &'e Bounds,
    literals: &'e ExecutionLiterals<'e>,
    matching: &'e Matching,
    shared_values: Vec<Value>,
    is_at_label: Vec<Vec<Cond>>,
    channel_cache: FxHashMap<ChannelQuery, Value>,
}

impl EvaluationEnvironment for PropertyEnvironment<'_> {
    fn read_shared(&mut self, variable: usize, _: Option<usize>) -> Value {
        self.shared_values[variable].clone()
    }

    fn size_bound(&mut self, site: BoundSite, required: Term) -> usize {
        self.bounds.size_bound(site, required)
    }

    fn is_at_label(&mut self, pid: ProcessId, label: LabelId) -> Cond {
        self.is_at_label[pid][label]
    }

    fn read_channel(&mut self, sender: ProcessId, receiver: ProcessId, tag: Term, ty: Option<Type>) -> Value {
        let pattern = ReceivePattern { receiver, source: Some(process_term(sender)), tag };
        let query = ChannelQuery { pattern, needs_payloads: ty.is_some() };
        self.channel_cache.entry(query).or_insert_with(|| encode_channel(self.literals, self.matching, query)).clone()
    }
}

/// The array of the messages that are sent but not consumed, oldest first.
fn encode_channel(literals: &ExecutionLiterals, matching: &Matching, query: ChannelQuery) -> Value {
    let mut length = Term::ZERO;
    let mut items = Vec::<Value>::new();
    for (id, send) in SendId::enumerate(&literals.events.sends) {
        let message = &send.data.message;
        if query.pattern.accepts_source(message.envelope.source).is_false() {
            continue;
        }
        let is_in_channel = query.pattern.matches(&message.envelope) & literals.is_sent(id) & !matching.consumed[id];
        if query.needs_payloads && !is_in_channel.is_false() {
            for (index, item) in items.iter_mut().enumerate() {
                *item = Value::ite(is_in_channel & length.equals(index.into()), &message.payload, item);
            }
            items.push(message.payload.clone());
        }
        length = length + is_in_channel.into();
    }
    Value::array([length], items)
}
