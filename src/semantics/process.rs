//! The state of one process: its globals and its call stack.

use super::communication::{Envelope, PendingSend, PendingSends};
use super::value::Value;
use crate::base::index::ProcessId;
use crate::ir::{FunctionId, Harness, Instruction, LiveVariables, LocalId, Op, Pc, Program, Var};
use crate::smt::term::{Cond, Term};

/// A send request is three consecutive locals: the destination, the tag, and whether the send waits. They are
/// scalars for one send, parallel arrays for the sends of an `atomic` block, and undefined for no send.
type SendRequest = [Value; 3];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Frame {
    pub function: FunctionId,
    /// In the frame of a caller, the `Call` that has not yet returned.
    pub pc: Pc,
    pub locals: Vec<Value>,
    /// Whether the function was called inside `atomic`.
    pub is_atomic: bool,
    /// The number of enclosing calls of the same function.
    pub recursion_depth: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Process {
    pub globals: Vec<Value>,
    /// The first frame only calls the entry function, and holds its arguments. It is never popped.
    pub frames: Vec<Frame>,
    /// The number of collective events executed, if the environment counts them.
    pub segment: Term,
}

impl Frame {
    fn request(&self, first_local: LocalId) -> &SendRequest {
        self.locals[first_local.index()..].first_chunk().expect("lowering allocates three locals for a request")
    }

    pub(super) fn request_mut(&mut self, first_local: LocalId) -> &mut SendRequest {
        self.locals[first_local.index()..].first_chunk_mut().expect("lowering allocates three locals for a request")
    }

    /// Stores the request of a single send. `waits` is 0 or 1.
    pub(super) fn write_request(&mut self, first_local: LocalId, envelope: Envelope, waits: Term) {
        *self.request_mut(first_local) = [envelope.destination.into(), envelope.tag.into(), waits.into()];
    }
}

/// Returns the sends in a request of process `source` that may have to wait.
fn decode_request(source: ProcessId, [destinations, tags, wait_flags]: &SendRequest) -> PendingSends {
    let make_envelope = |destination: &Value, tag: &Value| Envelope {
        source,
        destination: destination.scalar_value(),
        tag: tag.scalar_value(),
    };
    let mut sends = PendingSends::new();
    if let Value::Scalar(_) = wait_flags {
        let envelope = make_envelope(destinations, tags);
        sends.push(PendingSend { envelope, waits: wait_flags.scalar_value().is_nonzero() });
    }
    for (index, wait_flag) in wait_flags.items().iter().enumerate() {
        let waits = wait_flags.is_in_bounds(index) & wait_flag.scalar_value().is_nonzero();
        let envelope = make_envelope(&destinations.items()[index], &tags.items()[index]);
        sends.push(PendingSend { envelope, waits });
    }
    sends.retain(|send| !send.waits.is_false());
    sends
}

/// Returns the request of an `atomic` block with these `sends`.
fn encode_block_request(sends: &[PendingSend]) -> SendRequest {
    let build_array = |field: fn(&PendingSend) -> Term| {
        Value::list(sends.len().into(), sends.iter().map(|send| field(send).into()).collect())
    };
    let destinations = build_array(|send| send.envelope.destination);
    let tags = build_array(|send| send.envelope.tag);
    let wait_flags = build_array(|send| send.waits.into());
    [destinations, tags, wait_flags]
}

impl Process {
    /// The innermost frame.
    #[inline]
    pub fn frame(&self) -> &Frame {
        self.frames.last().expect("the first frame is never popped")
    }

    #[inline]
    pub fn frame_mut(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("the first frame is never popped")
    }

    #[inline]
    pub fn pc(&self) -> Pc {
        self.frame().pc
    }

    /// The next instruction.
    #[inline]
    pub fn instruction<'a>(&self, program: &'a Program) -> &'a Instruction {
        &program.code[self.pc()]
    }

    pub fn is_finished(&self, program: &Program) -> bool {
        matches!(self.instruction(program).op, Op::Exit)
    }

    /// At a `WaitSend`, the sends that may have to wait. At any other instruction there are none.
    pub fn pending_sends(&self, program: &Program, pid: ProcessId) -> PendingSends {
        let Op::WaitSend { request } = self.instruction(program).op else { return PendingSends::new() };
        decode_request(pid, self.frame().request(request))
    }

    /// Adds `send` to those that the process waits for after the current `atomic` block.
    pub(super) fn defer_send(&mut self, program: &Program, send: PendingSend) {
        // The block is in the innermost function that was not itself called inside `atomic`.
        let frame = self.frames.iter_mut().rfind(|frame| !frame.is_atomic).expect("the first frame is not atomic");
        let first_local = program.functions[frame.function].block_request.expect("a block that sends has a request");
        let request = frame.request_mut(first_local);
        let mut sends = decode_request(send.envelope.source, request);
        if send.waits.is_false() || sends.contains(&send) {
            return;
        }
        sends.push(send);
        *request = encode_block_request(&sends);
    }

    /// Whether the process is at the `WaitSend` that follows an `atomic` block with sends.
    pub fn is_after_sending_block(&self, program: &Program) -> bool {
        let Op::WaitSend { request } = self.instruction(program).op else { return false };
        program.functions[self.frame().function].block_request == Some(request)
    }

    /// Whether a step has ended: the next instruction starts a step, or is control flow that leads to one.
    #[inline]
    pub fn is_between_steps(&self, program: &Program) -> bool {
        let frame = self.frame();
        if frame.is_atomic {
            return false;
        }
        let instruction = &program.code[frame.pc];
        instruction.is_step_start
            || (!instruction.is_atomic && program.code[program.skip_control_flow(frame.pc)].is_step_start)
    }

    /// The control location: the `pc` of each frame, outermost first. Symbolic execution runs the path with the
    /// least one first, so that branches merge again.
    pub fn control_location(&self) -> impl Iterator<Item = Pc> {
        self.frames.iter().map(|frame| frame.pc)
    }

    /// Clears what cannot influence a later step: dead locals, and values outside the cone of influence.
    pub fn canonicalize(&mut self, harness: &Harness) {
        self.clear_dead_locals(&harness.live_variables);
        let cone = &harness.cone_of_influence;
        for (index, value) in self.globals.iter_mut().enumerate() {
            if !cone.contains_top_level(Var::Global(index)) {
                value.mask_elements();
            }
        }
        for frame in &mut self.frames {
            for (local, value) in LocalId::enumerate(&mut frame.locals) {
                if *value != Value::UNDEFINED && !cone.contains_local(frame.function, local) {
                    value.mask_elements();
                }
            }
        }
    }

    pub fn clear_dead_locals(&mut self, live_variables: &LiveVariables) {
        for frame in &mut self.frames {
            for (local, value) in LocalId::enumerate(&mut frame.locals) {
                if !live_variables.is_live(frame.pc, local) {
                    *value = Value::UNDEFINED;
                }
            }
        }
    }

    /// The globals, then the locals of each frame.
    pub fn values(&self) -> impl Iterator<Item = &Value> {
        self.globals.iter().chain(self.frames.iter().flat_map(|frame| &frame.locals))
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.globals.iter_mut().chain(self.frames.iter_mut().flat_map(|frame| &mut frame.locals))
    }

    /// Merges two states at one control location: the result is `other` if `condition` holds, else `self`.
    pub fn merge(&mut self, condition: Cond, other: &Process) {
        self.segment = condition.ite(other.segment, self.segment);
        for (value, other_value) in self.values_mut().zip(other.values()) {
            let is_same_scalar =
                matches!((&*value, other_value), (Value::Scalar(left), Value::Scalar(right)) if left == right);
            if !is_same_scalar {
                *value = Value::ite(condition, other_value, value);
            }
        }
    }
}
