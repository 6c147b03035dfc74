//! Trace minimization: removes the steps that the end of an execution does not depend on, and shrinks its inputs.
//!
//! Every candidate is replayed, and accepted only if it ends with the same kind of violation at the same location.
//! The heuristics that propose candidates therefore cannot affect soundness.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::witness::replay_witness;
use crate::base::budget::{self, AbortReason, Deadline};
use crate::base::tuning::witness::{MINIMIZATION_FUEL, MINIMIZATION_FUEL_PER_STEP};
use crate::base::verdict::Violation;
use crate::engine::EngineConfig;
use crate::ir::{Effects, Instance};
use crate::machine::{Execution, Replay, Step, TraceEvent, Witness, WitnessKind};
use crate::smt::term::Term;

/// Steps beyond this many add nothing to the budget.
const MAX_BUDGETED_STEPS: usize = 100_000;
/// The cost of hashing a state, for each process in it.
const STATE_HASH_FUEL_PER_PROCESS: u64 = 8;
const MAX_LASSO_CANDIDATES: usize = 64;
/// The length of the shortest prefix that is tried for a divergence.
const MIN_PREFIX_LENGTH: usize = 4;
/// The values that are tried for an input, in order of preference.
const SMALL_VALUES: [i64; 5] = [0, 1, -1, 2, 3];

/// The smallest variant of `execution` that is found within the fuel budget.
pub fn minimize_execution(instance: Instance, config: &EngineConfig, execution: Execution) -> Execution {
    // A candidate for a divergence needs a nontermination proof for every process that diverges.
    let proof_count = if let WitnessKind::Divergence(_) = execution.kind { instance.process_count as u64 } else { 1 };
    let step_count = execution.steps.len().min(MAX_BUDGETED_STEPS) as u64;
    let fuel = MINIMIZATION_FUEL * proof_count + MINIMIZATION_FUEL_PER_STEP * step_count;

    let mut minimizer = TraceMinimizer { instance, config, best: execution };
    let run = budget::run_with_budget(Deadline::current(), fuel, || minimizer.minimize());
    // Any other abort only ends the minimization: a timeout here must not lose the violation.
    if let Err(internal_error @ AbortReason::InternalError(_)) = run.result {
        budget::abort(internal_error);
    }
    minimizer.best
}

struct TraceMinimizer<'p> {
    instance: Instance<'p>,
    config: &'p EngineConfig,
    /// The last candidate that was accepted.
    best: Execution,
}

impl TraceMinimizer<'_> {
    fn minimize(&mut self) {
        match self.best.kind {
            WitnessKind::Lasso(_) => self.minimize_lasso(),
            WitnessKind::Divergence(_) => self.minimize_divergence_prefix(),
            WitnessKind::Violation | WitnessKind::Goal(_) | WitnessKind::Prefix => {
                self.slice_steps();
                self.shrink_inputs();
                self.slice_steps();
            }
        }
    }

    /// Replaces `best` with the execution of `candidate` if it ends in the same way. Returns whether it does.
    fn try_candidate(&mut self, candidate: &Witness) -> bool {
        let Ok(replay) = replay_witness(self.instance, self.config, candidate) else { return false };
        let identify = |violation: &Violation| (violation.kind, violation.span);
        if !replay.is_finished() || replay.violation().map(identify) != self.best.violation.as_ref().map(identify) {
            return false;
        }
        self.best = replay.finish();
        true
    }

    fn build_best_witness(&self) -> Witness {
        self.best.to_witness(|_| true)
    }

    /// Dynamic slicing from the last step. It tries program order and messages alone, and then ever larger sets of
    /// effects as further dependences.
    fn slice_steps(&mut self) {
        let effect_sets = [
            Effects::empty(),
            Effects::SHARED | Effects::VISIBLE,
            Effects::DEPENDENT | Effects::COLLECTIVE,
            Effects::all(),
        ];
        for dependent_effects in effect_sets {
            let is_in_slice = self.compute_slice(dependent_effects);
            let has_all_steps = !is_in_slice.contains(&false);
            if has_all_steps || self.try_candidate(&self.best.to_witness(|index| is_in_slice[index])) {
                return;
            }
        }
    }

    /// For each step, whether it is the last step, has one of `dependent_effects`, or happens before such a step.
    fn compute_slice(&self, dependent_effects: Effects) -> Vec<bool> {
        let steps = &self.best.steps;
        let mut is_in_slice = vec![false; steps.len()];
        let mut has_later_step_in_slice = vec![false; self.best.process_count];
        for (index, step) in steps.iter().enumerate().rev() {
            let is_last = index + 1 == steps.len();
            is_in_slice[index] |=
                is_last || has_later_step_in_slice[step.pid] || self.has_any_effect(step, dependent_effects);
            if !is_in_slice[index] {
                continue;
            }
            has_later_step_in_slice[step.pid] = true;
            for event in &step.events {
                if let TraceEvent::Receive { sent_at, .. } = *event {
                    is_in_slice[sent_at] = true;
                }
            }
        }
        is_in_slice
    }

    /// Whether `step` has one of `effects`. An exit from a collective function counts as `Effects::COLLECTIVE`.
    fn has_any_effect(&self, step: &Step, effects: Effects) -> bool {
        let harness = self.instance.harness;
        let is_collective_exit = |event: &TraceEvent| match *event {
            TraceEvent::Leave { function, .. } => harness.program.functions[function].is_collective(),
            _ => false,
        };
        harness.step_effects[step.pc].intersects(effects)
            || (effects.contains(Effects::COLLECTIVE) && step.events.iter().any(is_collective_exit))
    }

    /// Tries zero for all inputs at once, and then the small values for each element in turn.
    fn shrink_inputs(&mut self) {
        let zero_inputs: Vec<_> =
            self.best.inputs.iter().map(|(name, value)| (name.clone(), value.map(&mut |_| Term::ZERO))).collect();
        if zero_inputs == self.best.inputs
            || self.try_candidate(&Witness { inputs: zero_inputs, ..self.build_best_witness() })
        {
            return;
        }
        for input_index in 0..self.best.inputs.len() {
            let (_, input) = &self.best.inputs[input_index];
            let mut elements = Vec::new();
            input.map(&mut |element| {
                elements.push(element);
                element
            });
            for (element_index, element) in elements.into_iter().enumerate() {
                for small_value in SMALL_VALUES.map(Term::from) {
                    if small_value == element || self.try_input_element(input_index, element_index, small_value) {
                        break;
                    }
                }
            }
        }
    }

    fn try_input_element(&mut self, input_index: usize, element_index: usize, new_element: Term) -> bool {
        let mut candidate = self.build_best_witness();
        let (_, input) = &mut candidate.inputs[input_index];
        let mut indices = 0..;
        *input = input.map(&mut |element| if indices.next() == Some(element_index) { new_element } else { element });
        self.try_candidate(&candidate)
    }

    /// The explicit engine's transitions span many steps, so its cycles are long. The first state that repeats
    /// between single steps gives a far shorter cycle.
    fn minimize_lasso(&mut self) {
        let witness = self.build_best_witness();
        let Ok(mut replay) = Replay::start(self.instance.harness, self.instance.bound, &witness) else { return };
        let mut index_by_state_hash = FxHashMap::default();
        let mut candidate_count = 0;
        for (index, &pid) in witness.schedule.iter().enumerate() {
            let state = replay.machine.canonical_state();
            budget::consume_fuel(STATE_HASH_FUEL_PER_PROCESS * state.processes.len() as u64);
            if let Some(cycle_start) = index_by_state_hash.insert(FxBuildHasher.hash_one(&state), index) {
                let schedule = witness.schedule[..index].to_vec();
                if self.try_candidate(&Witness { schedule, kind: WitnessKind::Lasso(cycle_start), ..witness.clone() }) {
                    return;
                }
                candidate_count += 1;
                if candidate_count == MAX_LASSO_CANDIDATES {
                    self.remove_self_loops(&witness);
                    return;
                }
            }
            replay.step(pid).ok();
        }
    }

    /// Removes the self-loops from a lasso: runs of steps by one process that return to the same state.
    /// The first self-loop of each process within the cycle stays, so that the cycle remains fair.
    fn remove_self_loops(&mut self, witness: &Witness) {
        let WitnessKind::Lasso(cycle_start) = witness.kind else { return };
        let Ok(mut replay) = Replay::start(self.instance.harness, self.instance.bound, witness) else { return };
        let mut is_kept = vec![true; witness.schedule.len()];
        let mut has_self_loop_in_cycle = vec![false; witness.process_count()];
        let mut index_by_state_hash = FxHashMap::default();
        for (index, &pid) in witness.schedule.iter().enumerate() {
            let is_context_switch = index > 0 && witness.schedule[index - 1] != pid;
            if index == cycle_start || is_context_switch {
                index_by_state_hash.clear();
            }
            let state = replay.machine.canonical_state();
            if let Some(loop_start) = index_by_state_hash.insert(FxBuildHasher.hash_one(&state), index) {
                let keeps_loop = index > cycle_start && !has_self_loop_in_cycle[pid];
                has_self_loop_in_cycle[pid] |= keeps_loop;
                is_kept[loop_start..index].fill(keeps_loop);
                // A later loop may neither start inside this one nor enclose one that is kept.
                index_by_state_hash
                    .retain(|_, state_index| *state_index == index || (*state_index < loop_start && !keeps_loop));
            }
            replay.step(pid).ok();
        }
        let kind = WitnessKind::Lasso(is_kept[..cycle_start].iter().filter(|&&is_kept| is_kept).count());
        self.try_candidate(&Witness { kind, ..self.best.to_witness(|index| is_kept[index]) });
    }

    /// Tries prefixes of doubling length, since a divergence is usually provable from the first iterations.
    fn minimize_divergence_prefix(&mut self) {
        let mut length = MIN_PREFIX_LENGTH;
        while length < self.best.steps.len() {
            if self.try_candidate(&self.best.to_witness(|index| index < length)) {
                return;
            }
            length *= 2;
        }
    }
}
