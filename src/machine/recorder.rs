//! Records the steps of an execution while it is replayed.

use super::execution::{Step, TraceEvent};
use super::network::Network;
use crate::base::index::ProcessId;
use crate::ir::{FunctionId, Op, Pc, Program};
use crate::semantics::{CollectiveEvent, Process, Value};

/// An entry to or an exit from a collective function.
struct CollectiveBoundary {
    function: FunctionId,
    is_exit: bool,
}

/// A call of a collective function. The first call of each function has the `ordinal` 1.
struct CollectiveCall {
    function: FunctionId,
    ordinal: usize,
}

#[derive(Default)]
pub struct TraceRecorder {
    pub steps: Vec<Step>,
    /// The number of steps that were removed from the front of `steps`.
    pub truncated_step_count: usize,
    /// For each message in transit, the index of the step that sent it.
    send_steps: Network<usize>,
    /// Every collective event that some process has executed.
    collective_history: Vec<CollectiveBoundary>,
    /// How many of those the collective queue has dropped.
    dropped_collective_count: usize,
}

impl TraceRecorder {
    pub fn begin_step(&mut self, pid: ProcessId, program: &Program, pc: Pc) {
        self.link_messages();
        self.steps.push(Step { pid, pc, span: program.code[pc].span, events: Vec::new(), choices: Vec::new() });
    }

    /// Ends the recording, and returns the steps.
    pub fn into_steps(mut self) -> Vec<Step> {
        self.link_messages();
        self.steps
    }

    /// Sets `sent_at` in the receives of the last step. This runs once for each step, when the step can no longer
    /// be rolled back.
    fn link_messages(&mut self) {
        let step_count = self.truncated_step_count + self.steps.len();
        let Some(step) = self.steps.last_mut() else { return };
        for event in &mut step.events {
            match event {
                TraceEvent::Send { channel, .. } => self.send_steps.send(*channel, step_count - 1),
                TraceEvent::Receive { channel, sent_at, .. } => *sent_at = self.send_steps.receive(*channel),
                _ => {}
            }
        }
    }

    /// Removes the oldest `count` steps.
    pub fn truncate_front(&mut self, count: usize) {
        self.steps.drain(..count);
        self.truncated_step_count += count;
    }

    fn current_step_mut(&mut self) -> &mut Step {
        self.steps.last_mut().expect("a step has begun")
    }

    pub fn record_event(&mut self, event: TraceEvent) {
        self.current_step_mut().events.push(event);
    }

    pub fn record_choice(&mut self, value: Value) {
        self.current_step_mut().choices.push(value);
    }

    /// For a step that is rolled back. Its choices stay, because a replay must make them again.
    pub fn discard_step_events(&mut self) {
        self.current_step_mut().events.clear();
    }

    /// Records the branch, call or return, if any, of the instruction at `pc`, which `process` has just executed.
    pub fn record_control_transfer(&mut self, program: &Program, pc: Pc, process: &Process) {
        let frame = process.frame();
        let instruction = &program.code[pc];
        match &instruction.op {
            Op::Branch { .. } => {
                if !instruction.is_atomic && !frame.is_atomic {
                    self.record_event(TraceEvent::Branch(frame.pc == pc + 1));
                }
            }
            Op::Call { function, arguments, .. } => {
                let arguments = frame.locals[..arguments.len()].to_vec();
                self.record_event(TraceEvent::Enter { function: *function, arguments });
            }
            Op::Return(_) | Op::ContractStub => {
                if let Op::Call { function, result: result_local, .. } = program.code[frame.pc - 1].op {
                    let result = result_local.map(|local| frame.locals[local].clone());
                    self.record_event(TraceEvent::Leave { function, result });
                }
            }
            // The environment records the effects of these.
            Op::Skip
            | Op::Declare { .. }
            | Op::Assign { .. }
            | Op::Jump(_)
            | Op::EnterLoop { .. }
            | Op::BeginIteration { .. }
            | Op::Send { .. }
            | Op::WaitSend { .. }
            | Op::Receive { .. }
            | Op::Assert(_)
            | Op::Assume(_)
            | Op::Await(_)
            | Op::Print(_)
            | Op::Emit { .. }
            | Op::Exit => {}
        }
    }

    /// Records an `event` that no other process has executed yet.
    pub fn record_collective_event(&mut self, event: &CollectiveEvent) {
        self.collective_history.push(CollectiveBoundary { function: event.function, is_exit: event.is_exit });
    }

    pub fn record_dropped_collectives(&mut self, count: usize) {
        self.dropped_collective_count += count;
    }

    /// Describes a `segment`, as the collective queue numbers them now: for example "in call 2 of `f`".
    pub fn describe_segment(&self, program: &Program, segment: usize) -> String {
        let mut call_counts = vec![0; program.functions.len()];
        let mut call_stack = Vec::new();
        let mut returned_call = None;
        for boundary in self.collective_history.iter().take(self.dropped_collective_count + segment) {
            if boundary.is_exit {
                returned_call = call_stack.pop();
            } else {
                let function = boundary.function;
                call_counts[function] += 1;
                call_stack.push(CollectiveCall { function, ordinal: call_counts[function] });
                returned_call = None;
            }
        }
        let describe_call =
            |call: CollectiveCall| format!("call {} of `{}`", call.ordinal, program.functions[call.function].name);
        match (call_stack.pop().map(describe_call), returned_call.map(describe_call)) {
            (Some(enclosing), Some(returned)) => format!("in {enclosing} after {returned}"),
            (Some(enclosing), None) => format!("in {enclosing}"),
            (None, Some(returned)) => format!("after {returned}"),
            (None, None) => "before any collective call".into(),
        }
    }
}
