//! Finds the loops around a wildcard receive, and executes their iterations without the other processes.
//!
//! An iteration runs from the receive until the process is at that receive again, or has left the loop. It may take
//! further messages from the same sender, such as the data after a header. A receive just before the loop, as in
//! `recv best from any; for (...) ...`, can count as the first iteration.

use std::ops::Range;

use itertools::Itertools;

use super::context::ReductionContext;
use crate::base::index::ProcessId;
use crate::base::{budget, tuning};
use crate::engine::bmc::allowed_effects;
use crate::engine::bmc::instruction_class::InstructionClass;
use crate::engine::symbolic::{LocalExecutor, LocalRunResult, MessageGroup, Path, PathWorklist, ReceiveSignature};
use crate::ir::Pc;
use crate::semantics::Process;

/// How many of the innermost loops are candidates, and how many of the innermost frames are searched for them.
const MAX_ENCLOSING_LOOPS: usize = 3;
const MAX_SEARCHED_FRAMES: usize = 16;

/// The code of a loop in the frame at one depth of the call stack.
#[derive(Clone)]
pub struct LoopRegion {
    depth: usize,
    code: Range<Pc>,
}

impl LoopRegion {
    /// Whether `process` is in the loop, or in a function that is called from it.
    pub fn contains(&self, process: &Process) -> bool {
        process.frames.get(self.depth).is_some_and(|frame| self.code.contains(&frame.pc))
    }
}

pub struct Iteration {
    /// The final path that is at the loop's receive again, if there is one.
    pub continuing_path: Option<Path>,
    /// Its final paths are merged by position.
    pub result: LocalRunResult,
}

pub struct LoopBodyExecutor<'a> {
    executor: LocalExecutor<'a>,
    region: LoopRegion,
    /// The program counters of all frames at the loop's receive.
    receive_position: Vec<Pc>,
}

impl<'a> LoopBodyExecutor<'a> {
    /// An executor for each loop around the receive at which `process` is, innermost first.
    pub fn for_enclosing_loops(context: ReductionContext<'a>, pid: ProcessId, process: &Process) -> Vec<Self> {
        let frames = process.frames.iter().enumerate().rev().take(MAX_SEARCHED_FRAMES);
        let regions = frames.flat_map(|(depth, frame)| {
            let loops = context.harness.program.enclosing_loops(frame.pc);
            loops.map(move |enclosing| LoopRegion { depth, code: enclosing.code.clone() })
        });
        let new_executor = |region| LoopBodyExecutor {
            executor: new_local_executor(context, pid),
            region,
            receive_position: process.control_location().collect(),
        };
        regions.take(MAX_ENCLOSING_LOOPS).map(new_executor).collect()
    }

    /// An executor for the innermost loop around the receive that `start` reaches after taking `first_group`.
    /// Its region is extended back to `start`, which must precede the loop in the same call.
    pub fn for_following_loop(
        context: ReductionContext<'a>,
        pid: ProcessId,
        start: &Process,
        first_group: &MessageGroup,
    ) -> Option<Self> {
        let is_at_receive_or_exit = |process: &Process| {
            let class = InstructionClass::from_op(&process.instruction(&context.harness.program).op);
            class.is_receive() || class.is_exit()
        };
        let result = run_until(&mut new_local_executor(context, pid), start, first_group, is_at_receive_or_exit)?;
        let next = result.final_paths.into_iter().exactly_one().ok()?.process;
        let mut body = Self::for_enclosing_loops(context, pid, &next).into_iter().next()?;
        let depth = body.region.depth;
        let frame = start.frames.get(depth)?;
        let is_same_call = start.control_location().take(depth).eq(next.control_location().take(depth));
        let precedes_loop = frame.function == next.frames[depth].function && frame.pc < body.region.code.start;
        if !is_same_call || !precedes_loop {
            return None;
        }
        body.region.code.start = frame.pc;
        Some(body)
    }

    pub fn into_region(self) -> LoopRegion {
        self.region
    }

    pub fn is_at_receive(&self, process: &Process) -> bool {
        process.control_location().eq(self.receive_position.iter().copied())
    }

    /// If the last iteration failed at a receive of one more message from the same sender, what that receive expects.
    pub fn missing_receive(&self) -> Option<ReceiveSignature> {
        self.executor.next_receive
    }

    /// `None` if the iteration cannot be executed without the other processes, or does not receive exactly `group`.
    pub fn run_iteration(&mut self, start: &Process, group: &MessageGroup) -> Option<Iteration> {
        let LoopBodyExecutor { executor, region, receive_position } = self;
        let is_finished = |process: &Process| {
            process.control_location().eq(receive_position.iter().copied()) || !region.contains(process)
        };
        let result = run_until(executor, start, group, is_finished)?;
        let continuing_path = result.final_paths.iter().find(|path| self.is_at_receive(&path.process)).cloned();
        Some(Iteration { continuing_path, result })
    }
}

fn new_local_executor(context: ReductionContext<'_>, pid: ProcessId) -> LocalExecutor<'_> {
    let allowed = allowed_effects::COMMUTING_LOOP_BODY;
    LocalExecutor::new(context.harness, context.evaluation, pid, context.user_bound, allowed)
}

/// Runs every path from `start` until `is_finished` holds, and merges the final paths by position.
/// Returns `None` unless all messages of `group` are received.
fn run_until(
    executor: &mut LocalExecutor,
    start: &Process,
    group: &MessageGroup,
    is_finished: impl Fn(&Process) -> bool,
) -> Option<LocalRunResult> {
    executor.incoming = group.clone();
    executor.next_receive = None;
    let element_count: u64 = start.values().map(|value| value.items().len() as u64).sum();
    let fuel = tuning::bmc::LOOP_ITERATION_FUEL + tuning::bmc::LOOP_ITERATION_FUEL_PER_ELEMENT * element_count;
    let mut result = budget::try_with_fuel(fuel, || executor.run(start.clone(), is_finished))?.ok()?;
    let mut worklist = PathWorklist::default();
    for path in result.final_paths.drain(..) {
        worklist.push(path);
    }
    while let Some(path) = worklist.pop_next(executor.harness) {
        result.final_paths.push(path);
    }
    executor.incoming.messages.is_empty().then_some(result)
}
