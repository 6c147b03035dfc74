//! Leaves a dependency that cannot be resolved to the solver, with fresh variables for its outcome.

use itertools::Itertools;

use super::environment::{UnrollEnvironment, format_variable_name};
use super::executor::Executor;
use super::refinement::{RefinementState, RequiredAbstractions, ValueSource};
use crate::base::budget;
use crate::base::index::ProcessId;
use crate::engine::ReductionMark;
use crate::engine::bmc::events::{Dependency, SymbolicReceive};
use crate::engine::bmc::instruction_class::InstructionClass;
use crate::engine::symbolic::AbstractValue;
use crate::ir::{Program, Type};
use crate::semantics::EnablingCondition;
use crate::semantics::communication::{ReceivePattern, ReceivedMessage, process_term};
use crate::smt::term::{Cond, Term};

/// When all processes wait, lets one continue with a symbolic dependency. Returns whether any process can continue.
pub fn defer_to_solver(executor: &mut Executor, refinement: &RefinementState) -> bool {
    let process_count = executor.process_count();
    budget::consume_fuel(process_count as u64);
    let blocked =
        ProcessId::all(process_count).filter(|&pid| executor.processes[pid].blocked_on.is_some()).collect_vec();
    if let Some(pid) = select_process(executor, &blocked) {
        execute_blocked_step(executor, refinement, pid);
        executor.environment.ready.push(pid);
        return true;
    }
    // Every process in `blocked` is unconditionally at a receive with no candidate send, so none gets past it.
    for pid in blocked {
        execute_blocked_step(executor, refinement, pid);
        executor.processes[pid].is_finished = true;
    }
    false
}

/// A process in `blocked` that may get past its next step in some execution.
fn select_process(executor: &mut Executor, blocked: &[ProcessId]) -> Option<ProcessId> {
    let Executor { harness, processes, environment, .. } = executor;
    // A receive whose message is already unrolled is preferred, since then fewer matches point backward.
    for &pid in blocked {
        if let Some(pattern) = processes[pid].blocked_pattern()
            && environment.mailboxes.candidates(&environment.events, pattern).next().is_some()
        {
            return Some(pid);
        }
    }
    if let Some(&pid) = blocked.iter().find(|&&pid| processes[pid].blocked_pattern().is_none()) {
        return Some(pid);
    }
    blocked.iter().copied().find(|&pid| !processes[pid].next_guard(harness).is_true())
}

fn execute_blocked_step(executor: &mut Executor, refinement: &RefinementState, pid: ProcessId) {
    let harness = executor.harness;
    let state = &mut executor.processes[pid];
    let dependency = match state.blocked_on.take() {
        Some(EnablingCondition::MessageAvailable(pattern)) => add_symbolic_receive(executor, refinement, pattern),
        Some(EnablingCondition::BufferSpace(pending)) => {
            let UnrollEnvironment { events, mailboxes, .. } = &executor.environment;
            let guard = state.next_guard(harness);
            Dependency::BufferSpace(mailboxes.find_releasing_messages(events, harness.program.buffer, &pending, guard))
        }
        Some(EnablingCondition::PeersEntered(peers)) => {
            Dependency::PeersEntered { peers: peers.to_vec(), entry_segment: state.stub_entry_segment(harness) }
        }
        Some(EnablingCondition::Always) | None => unreachable!("process {pid} is not blocked"),
    };
    executor.environment.loops.record_fresh_values(pid, 1);
    executor.execute_next_step(pid, dependency);
}

/// Gives the receive with `pattern`, which must be executed next, a message of fresh variables.
fn add_symbolic_receive(executor: &mut Executor, refinement: &RefinementState, pattern: ReceivePattern) -> Dependency {
    let is_wildcard = pattern.is_wildcard();
    let mark = if is_wildcard { ReductionMark::SymbolicWildcardReceive } else { ReductionMark::SymbolicNamedReceive };
    executor.record_reduction(mark);
    let program = &executor.harness.program;
    let selector_count = if is_wildcard { executor.process_count() - 1 } else { 0 };
    let receive = executor.processes[pattern.receiver].waiting_receive(executor.harness, pattern);
    let environment = &mut executor.environment;
    let ty = receive.ty;
    let span = program.code[receive.pc()].span;
    let format_name = |suffix: &str| format_variable_name(program, pattern.receiver, span, suffix);

    let known_payloads = abstract_candidate_payloads(environment, pattern, ty);
    let abstraction = refinement.get_abstraction(ValueSource::Receive(receive.pc()), known_payloads);
    let sender_selectors =
        (0..selector_count).map(|sender| Cond::fresh(&format_name(&format!("from{sender}")))).collect_vec();
    let sender = pattern.source.unwrap_or_else(|| selected_sender(&sender_selectors));
    let payload = abstraction.instantiate(&format_name("message"));
    let type_matches = if sends_other_type(program, ty) { Cond::fresh(&format_name("type-fits")) } else { Cond::TRUE };

    if is_wildcard {
        environment.record_wildcard_sender(sender);
    }
    environment.mailboxes.add_symbolic_receive(pattern);
    environment.set_next_message(ReceivedMessage { sender, payload: payload.clone(), type_matches });
    let step = environment.events.next_step_id();
    environment.events.symbolic_receives.push(SymbolicReceive {
        step,
        pattern,
        sender_selectors,
        ty,
        segment: receive.process.segment,
        payload,
        type_matches,
        abstraction,
    });
    Dependency::Message
}

/// The first process whose selector holds, or else the last process, which has no selector.
fn selected_sender(selectors: &[Cond]) -> Term {
    let mut sender = process_term(ProcessId::new(selectors.len()));
    for (index, selector) in selectors.iter().enumerate().rev() {
        sender = selector.ite(process_term(ProcessId::new(index)), sender);
    }
    sender
}

/// Whether some instruction sends a message that is not compatible with `expected`.
fn sends_other_type(program: &Program, expected: Type) -> bool {
    let mut classes = program.code.iter().map(|instruction| InstructionClass::from_op(&instruction.op));
    classes.any(|class| matches!(class, InstructionClass::Send { ty } if !ty.is_compatible_with(expected)))
}

/// An abstraction of the payloads of all candidate sends for `pattern` that are compatible with `ty`.
fn abstract_candidate_payloads(environment: &UnrollEnvironment, pattern: ReceivePattern, ty: Type) -> AbstractValue {
    let mut abstraction = AbstractValue::empty(ty.rank);
    for send in environment.mailboxes.candidates(&environment.events, pattern) {
        let message = &environment.events.sends[send].data.message;
        if message.ty.is_compatible_with(ty) {
            budget::consume_fuel(1);
            abstraction = abstraction.join(&AbstractValue::from_value(ty.rank, &message.payload));
        }
    }
    abstraction
}

/// After unrolling, checks that the abstraction of each symbolic receive covers every message that it can take.
pub fn check_receive_abstractions(environment: &UnrollEnvironment, requirements: &mut RequiredAbstractions) {
    for receive in &environment.events.symbolic_receives {
        let payloads = abstract_candidate_payloads(environment, receive.pattern, receive.ty);
        let pc = environment.events.steps[receive.step].pc;
        requirements.check(ValueSource::Receive(pc), &receive.abstraction, &payloads);
    }
}
