//! Continues a replay beyond the schedule of its witness, with a random or a round-robin scheduler.

use super::replay::{Replay, ReplayError, StepOutcome};
use crate::base::index::ProcessId;
use crate::ir::Effects;

/// The most consecutive steps that the random scheduler gives to one process.
const MAX_TIME_SLICE: usize = 8;

impl Replay<'_> {
    /// Executes about `max_steps` more steps, with random processes and choices. The last time slice may exceed
    /// that number. Returns whether the execution has ended.
    pub fn run_random(&mut self, seed: u64, max_steps: usize) -> Result<bool, ReplayError> {
        let mut rng = fastrand::Rng::with_seed(seed);
        self.choose_at_random(rng.fork());
        let process_count = self.machine.process_count();
        let step_limit = self.step_count().saturating_add(max_steps);
        // Each round tries every process once, in random order. That is fair, and needs no list of blocked processes.
        let mut untried: Vec<ProcessId> = ProcessId::all(process_count).collect();
        let mut round_has_step = false;
        while !self.is_finished() && self.step_count() < step_limit {
            if untried.is_empty() {
                if !round_has_step {
                    self.check_state();
                    return Ok(true);
                }
                untried.extend(ProcessId::all(process_count));
                round_has_step = false;
            }
            let pid = untried.swap_remove(rng.usize(..untried.len()));
            for _ in 0..rng.usize(1..=MAX_TIME_SLICE) {
                round_has_step |= self.step(pid)? != StepOutcome::Skipped;
            }
        }
        Ok(self.is_finished())
    }

    /// Executes about `max_steps` more steps in round-robin order, with the recorded choices only: a process that
    /// needs another choice is skipped. Returns whether the execution has ended.
    pub fn run_recorded(&mut self, max_steps: usize) -> Result<bool, ReplayError> {
        let step_limit = self.step_count().saturating_add(max_steps);
        while !self.is_finished() && self.step_count() < step_limit {
            let round_start = self.step_count();
            for pid in ProcessId::all(self.machine.process_count()) {
                let may_choose = self.next_step_effects(pid).intersects(Effects::CHOOSE | Effects::STUBBED);
                if !may_choose || self.choices.peek(pid).is_some() {
                    self.step(pid)?;
                }
            }
            if self.step_count() == round_start {
                return self.check_idle_round();
            }
        }
        Ok(self.is_finished())
    }

    /// After a round without a step: returns whether no process is enabled. An enabled process that has a recorded
    /// choice was skipped at a wildcard receive, so the witness does not match the program.
    fn check_idle_round(&mut self) -> Result<bool, ReplayError> {
        let is_finished = self.check_state();
        let all_processes = ProcessId::all(self.machine.process_count());
        let enabled: Vec<ProcessId> = all_processes.filter(|&pid| self.machine.block_reason(pid).is_none()).collect();
        if !is_finished && let Some(pid) = enabled.iter().find(|&&pid| self.choices.peek(pid).is_some()) {
            return Err(ReplayError(format!("process {pid} waits for a sender that no longer sends")));
        }
        Ok(enabled.is_empty())
    }
}
