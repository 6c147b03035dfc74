//! The state on which instructions are executed.

use super::abort::StepAborts;
use super::evaluator::{EvaluationContext, Evaluator, ProcessView};
use super::execution_environment::ExecutionEnvironment;
use super::process::Process;
use super::value::Value;
use crate::base::index::ProcessId;
use crate::ir::LocalId;

/// Executes instructions of one process.
pub struct Interpreter<'a> {
    pub context: EvaluationContext<'a>,
    pub pid: ProcessId,
    pub process: &'a mut Process,
    pub environment: &'a mut dyn ExecutionEnvironment,
    pub aborts: &'a mut StepAborts,
}

impl Interpreter<'_> {
    /// An evaluator for the operands of the current instruction.
    #[inline]
    pub(super) fn evaluator(&mut self) -> Evaluator<'_> {
        let frame = self.process.frame();
        let view = ProcessView::new(self.pid, &self.process.globals, &frame.locals);
        Evaluator::new(self.context, view, self.environment, self.aborts, self.context.program.code[frame.pc].span)
    }

    /// Stores `value` in a local of the current frame.
    #[inline]
    pub(super) fn set_local(&mut self, local: LocalId, value: Value) {
        self.process.frame_mut().locals[local] = value;
    }
}
