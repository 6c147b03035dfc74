//! Finds a small counterexample to induction, and describes it with the names of the source program.

use itertools::Itertools;

use super::concrete::ConcreteStep;
use super::instantiation::InstantiationConfig;
use super::obligation::{FailureKind, InvariantMode, Obligation, ObligationKind, ProofContext};
use super::state::{ChannelState, SymbolicState};
use crate::base::budget;
use crate::base::index::ProcessId;
use crate::base::source::Span;
use crate::base::tuning::induction::{COUNTEREXAMPLE_PREFIX_FUEL, COUNTEREXAMPLE_QUERY_FUEL};
use crate::ir::Program;
use crate::semantics::{Process, Value};
use crate::smt::solver::Solver;
use crate::smt::term::{Cond, Interval, Model, Term, with_new_arena};

/// The most messages of one channel that are displayed.
const MAX_DISPLAYED_MESSAGES: usize = 5;
/// The values of `InstantiationConfig::prefix_length` to try. The first allows channels of up to 3 messages, which
/// a person can check.
const PREFIX_LENGTHS: [usize; 3] = [4, 16, 64];
const SMALL_VALUES: Interval = Interval::new(-9, 9);
const EMPTY_ARRAY_TEXT: &str = "{}";

/// A step from a state that satisfies the invariants, but may be unreachable, to a failure.
#[derive(Clone, Debug)]
pub struct CounterexampleToInduction {
    pub headline: String,
    pub statement: Span,
    pub pid: ProcessId,
    /// The invariant or the clause that fails, and a label for it.
    pub failed_check: Option<(Span, String)>,
    pub variables: Vec<VariableDiff>,
}

#[derive(Clone, Debug)]
pub struct VariableDiff {
    pub name: String,
    pub before: String,
    pub after: String,
}

/// A counterexample to the obligation `kind`, if one is found that concrete evaluation confirms.
pub fn find_counterexample(
    context: &ProofContext,
    kind: ObligationKind,
    config: InstantiationConfig,
    solver: &mut Solver,
) -> Option<CounterexampleToInduction> {
    let mut search = |prefix_length: usize| {
        with_new_arena(|| find_within_prefix(context, kind, InstantiationConfig { prefix_length, ..config }, solver))
    };
    // Quantifiers are exact on the prefix, so a model whose channels and ranges fit in it is rarely spurious.
    for prefix_length in PREFIX_LENGTHS {
        let counterexample = budget::try_with_fuel(COUNTEREXAMPLE_PREFIX_FUEL, || search(prefix_length)).flatten();
        if counterexample.is_some() {
            return counterexample;
        }
    }
    search(0)
}

/// If `config.prefix_length` is 0, channels and ranges may have any length.
fn find_within_prefix(
    context: &ProofContext,
    kind: ObligationKind,
    config: InstantiationConfig,
    solver: &mut Solver,
) -> Option<CounterexampleToInduction> {
    let mut obligation = Obligation::new(context, kind, InvariantMode::Checked, config);
    let fuel = if config.prefix_length > 0 { COUNTEREXAMPLE_QUERY_FUEL } else { budget::UNLIMITED };
    for preference in collect_preferences(&obligation, config.prefix_length) {
        let solve = || solver.solve(&obligation.axioms, obligation.failure_condition() & preference);
        let Some(mut model) = budget::try_with_fuel(fuel, solve).flatten() else { continue };
        if let Some(step) = ConcreteStep::confirm(&mut obligation, &mut model) {
            return Some(describe_counterexample(&obligation, kind, &step, &mut model));
        }
    }
    None
}

/// Conditions that make a counterexample small, the strongest first.
fn collect_preferences(obligation: &Obligation, prefix_length: usize) -> Vec<Cond> {
    if prefix_length == 0 {
        return vec![Cond::TRUE];
    }
    let first = &obligation.states[0];
    let has_short_channels = |max_length: usize| {
        Cond::all(first.channels.values().map(|channel| channel.length.less_equal(max_length.into())))
    };
    let mut small_values = Vec::new();
    for value in first.processes.iter().flat_map(|process| &process.globals).chain(&first.shared) {
        value.visit_elements(Cond::TRUE, &mut |_, element| {
            let (_, defined_value) = element.split_definedness();
            small_values.push(defined_value.is_in_range(SMALL_VALUES));
        });
    }
    let is_exact = obligation.system.instantiator.are_ranges_within(prefix_length);
    let fits_prefix = has_short_channels(prefix_length - 1);
    let preferences = [
        is_exact & has_short_channels(1) & Cond::all(small_values),
        is_exact & has_short_channels(1),
        is_exact & fits_prefix,
        fits_prefix,
    ];
    preferences.into_iter().dedup().collect()
}

fn describe_counterexample(
    obligation: &Obligation,
    kind: ObligationKind,
    step: &ConcreteStep,
    model: &mut Model,
) -> CounterexampleToInduction {
    let program = &obligation.system.harness.program;
    let sources = &program.sources;
    let mut pid = ProcessId::new(0);
    let mut statement = program.code[program.entry.start].span;
    let mut cause = "the initial state".to_owned();
    if let ObligationKind::InductiveStep(source) = kind {
        pid = source.pid;
        statement = program.code[obligation.system.abstract_states.pc(source)].span;
        cause = format!("`{}` at line {}", sources.snippet(statement), sources.line(statement));
    }
    let (headline, failed_check) = match step.failure {
        FailureKind::Invariant(index) => {
            let invariant = &program.invariants[index];
            let headline = format!("the invariant `{}` is not inductive: {cause} can violate it", invariant.name);
            (headline, (invariant.span, "false afterwards".to_owned()))
        }
        FailureKind::Violation(kind, span) => {
            let headline = format!("the invariants do not rule out a violation ({kind}) by {cause}");
            (headline, (span, format!("{kind} here")))
        }
        FailureKind::BoundExceeded(span) => {
            let headline = format!("`prove` needs a limit on the size of `{}`", sources.snippet(span));
            (headline, (span, "may be of any size".to_owned()))
        }
    };
    let before = describe_state(obligation, step, &step.before, pid, model);
    let after = describe_state(obligation, step, &step.after, pid, model);
    let variables = diff_states(&before, &after);
    CounterexampleToInduction { headline, statement, pid, failed_check: Some(failed_check), variables }
}

/// A variable, a control location or a channel, formatted for display.
struct StateEntry {
    name: String,
    text: String,
}

/// Pairs the entries by name, and omits those that are empty in both states.
fn diff_states(before: &[StateEntry], after: &[StateEntry]) -> Vec<VariableDiff> {
    let find_text = |entries: &[StateEntry], name: &str| {
        entries.iter().find(|entry| entry.name == name).map_or("-".to_owned(), |entry| entry.text.clone())
    };
    let names = before.iter().chain(after).map(|entry| &entry.name).unique();
    names
        .map(|name| VariableDiff { name: name.clone(), before: find_text(before, name), after: find_text(after, name) })
        .filter(|diff| diff.before != EMPTY_ARRAY_TEXT || diff.after != EMPTY_ARRAY_TEXT)
        .collect()
}

/// Lists the contents of a concrete `state`. Locals are included only for `active_pid`.
fn describe_state(
    obligation: &Obligation,
    step: &ConcreteStep,
    state: &SymbolicState,
    active_pid: ProcessId,
    model: &mut Model,
) -> Vec<StateEntry> {
    let program = &obligation.system.harness.program;
    let mut describe_value = |name: String, value: &Value| StateEntry { name, text: value.evaluate(model).to_string() };
    let mut entries = Vec::new();
    for (name, value) in &obligation.system.initial.inputs {
        entries.push(describe_value(name.clone(), value));
    }
    for (variable, value) in program.shared.iter().zip(&state.shared) {
        entries.push(describe_value(variable.name.clone(), value));
    }
    for (pid, process_state) in ProcessId::enumerate(&state.processes) {
        let location = process_state.locations.iter().find(|location| location.is_current.is_true());
        if let Some(process) = location.and_then(|location| location.call_stack.as_ref()) {
            entries.push(StateEntry { name: format!("p{pid} location"), text: format_location(program, process) });
            let frame = process.frame();
            for (local, value) in program.functions[frame.function].locals.iter().zip(&frame.locals) {
                if pid == active_pid && !local.is_temporary && *value != Value::UNDEFINED {
                    entries.push(describe_value(format!("{}@{pid}", local.name), value));
                }
            }
        }
        for (global, value) in program.globals.iter().zip(&process_state.globals) {
            entries.push(describe_value(format!("{}@{pid}", global.name), value));
        }
    }
    for (index, (id, &channel)) in state.channels.iter().enumerate() {
        let tag = if id.tag == Term::ZERO { String::new() } else { format!(", {}", id.tag) };
        let name = format!("\\channel({}, {}{tag})", id.source, id.destination);
        entries.push(StateEntry { name, text: format_messages(step.messages(index, channel), channel) });
    }
    entries
}

fn format_location(program: &Program, process: &Process) -> String {
    if process.is_finished(program) {
        return "the end".to_owned();
    }
    let instruction = process.instruction(program);
    let labels = instruction.labels.iter().map(|&label| format!(" ({})", program.labels[label])).join("");
    format!("line {}{labels}", program.sources.line(instruction.span))
}

fn format_messages(messages: &[Value], channel: ChannelState) -> String {
    let mut items = messages.iter().take(MAX_DISPLAYED_MESSAGES).map(Value::to_string).collect_vec();
    if Term::from(MAX_DISPLAYED_MESSAGES).less_than(channel.length).is_true() {
        items.push(format!("… {} in all", channel.length));
    }
    format!("{{{}}}", items.join(", "))
}
