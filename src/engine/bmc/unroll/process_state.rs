//! The symbolic state of one process during unrolling.

use super::shared_memory::SharedRead;
use crate::engine::bmc::events::StepId;
use crate::engine::bmc::instruction_class::InstructionClass;
use crate::engine::bmc::reduction::WaitingReceive;
use crate::engine::symbolic::{Path, PathWorklist};
use crate::ir::Harness;
use crate::semantics::communication::ReceivePattern;
use crate::semantics::{EnablingCondition, GuardedAbort, Process};
use crate::smt::term::{Cond, Term};

/// The side effects of evaluating an enabling condition, which belong to the step that it enables.
#[derive(Default)]
pub struct EnablingEffects {
    pub early_aborts: Vec<GuardedAbort>,
    /// The step reads the same values again.
    pub shared_reads: Vec<SharedRead>,
}

pub struct ProcessState {
    pub paths: PathWorklist,
    /// The enabling condition of the next path, while its dependency is unresolved.
    pub blocked_on: Option<EnablingCondition>,
    pub enabling_effects: EnablingEffects,
    /// Whether no more steps are unrolled, because the process has terminated, stopped or deadlocked.
    pub is_finished: bool,
    /// Its last step, if that is local. Nothing refers to such a step, so the next local step can be merged into it.
    pub last_local_step: Option<StepId>,
}

impl ProcessState {
    pub fn new(process: Process) -> ProcessState {
        ProcessState {
            paths: PathWorklist::from_path(Path::new(process)),
            blocked_on: None,
            enabling_effects: EnablingEffects::default(),
            is_finished: false,
            last_local_step: None,
        }
    }

    /// The path that is executed next. The process must have one.
    pub fn next_path(&mut self, harness: &Harness) -> &Path {
        self.paths.peek_next(harness).expect("a process with a next step has a path")
    }

    pub fn next_guard(&mut self, harness: &Harness) -> Cond {
        self.next_path(harness).guard.condition()
    }

    /// The segment that the process was in before it entered the stubbed call in which it waits.
    pub fn stub_entry_segment(&mut self, harness: &Harness) -> Term {
        self.next_path(harness).process.segment - Term::ONE
    }

    /// The pattern of the receive at which the process is blocked, if it is blocked at one.
    pub fn blocked_pattern(&self) -> Option<ReceivePattern> {
        match self.blocked_on.as_ref()? {
            EnablingCondition::MessageAvailable(pattern) => Some(*pattern),
            EnablingCondition::Always | EnablingCondition::BufferSpace(_) | EnablingCondition::PeersEntered(_) => None,
        }
    }

    /// The receive at which the next path is. Its operands have evaluated to `pattern`.
    pub fn waiting_receive(&mut self, harness: &Harness, pattern: ReceivePattern) -> WaitingReceive<'_> {
        let Path { guard, process } = self.next_path(harness);
        let InstructionClass::Receive { ty } = InstructionClass::from_op(&process.instruction(&harness.program).op)
        else {
            unreachable!("only a receive waits for a message")
        };
        WaitingReceive { pattern, ty, guard: guard.condition(), process }
    }
}
