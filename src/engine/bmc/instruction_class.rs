//! The instructions that this engine treats specially. The match is exhaustive, so a new one needs a decision here.

use crate::ir::{Op, Type};

#[derive(Clone, Copy)]
pub enum InstructionClass {
    /// Appends a message of type `ty` to a channel.
    Send { ty: Type },
    /// Takes a message, which it expects to have type `ty`.
    Receive { ty: Type },
    /// Only waits for a send to complete.
    WaitSend,
    /// The location of a terminated process.
    Exit,
    /// Does not access a channel. Its effects and its calls to the environment describe it completely.
    Other,
}

impl InstructionClass {
    #[inline]
    pub fn from_op(op: &Op) -> InstructionClass {
        match *op {
            Op::Send { ty, .. } => InstructionClass::Send { ty },
            Op::Receive { ty, .. } => InstructionClass::Receive { ty },
            Op::WaitSend { .. } => InstructionClass::WaitSend,
            Op::Exit => InstructionClass::Exit,
            Op::Skip
            | Op::Declare { .. }
            | Op::Assign { .. }
            | Op::Branch { .. }
            | Op::Jump(_)
            | Op::EnterLoop { .. }
            | Op::BeginIteration { .. }
            | Op::Call { .. }
            | Op::Return(_)
            | Op::ContractStub
            | Op::Assert(_)
            | Op::Assume(_)
            | Op::Await(_)
            | Op::Print(_)
            | Op::Emit { .. } => InstructionClass::Other,
        }
    }

    pub fn is_receive(self) -> bool {
        matches!(self, InstructionClass::Receive { .. })
    }

    pub fn is_wait_send(self) -> bool {
        matches!(self, InstructionClass::WaitSend)
    }

    pub fn is_exit(self) -> bool {
        matches!(self, InstructionClass::Exit)
    }
}
