//! Searches for an infinite execution that starts with a given prefix.

use super::divergence::{Divergence, check_divergence, replay_prefix};
use super::recurrent_set::prove_divergence;
use crate::base::budget;
use crate::base::index::ProcessId;
use crate::base::tuning::nontermination::{LASSO_SEARCH_DIVISOR, LASSO_SEARCH_FUEL};
use crate::engine::EngineConfig;
use crate::engine::explicit::ExplicitSearch;
use crate::ir::Instance;
use crate::machine::{EngineResult, Witness, WitnessKind};

/// Looks for a loop that provably never ends after `prefix`, and then for a fair non-progress cycle.
/// The witness may instead end in another violation that was found on the way.
pub fn find_nontermination(instance: Instance, config: &EngineConfig, prefix: &Witness) -> Option<Witness> {
    find_divergence(instance, config, prefix).or_else(|| find_lasso(instance, prefix))
}

/// Looks for a process that provably never leaves the loop or the recursion that it is in after `prefix`.
pub fn find_divergence(instance: Instance, config: &EngineConfig, prefix: &Witness) -> Option<Witness> {
    let mut replay = replay_prefix(instance.harness, prefix)?;
    let mut solver = config.new_solver();
    let pid = ProcessId::all(instance.process_count)
        .find(|&pid| prove_divergence(&mut replay.machine, &mut solver, pid).is_some())?;
    tracing::debug!(%pid, "found a recurrent set");
    let executed_prefix = replay.finish().to_witness(|_| true);
    match check_divergence(instance.harness, config, &executed_prefix, pid) {
        Divergence::Confirmed(_) => Some(Witness { kind: WitnessKind::Divergence(pid), ..executed_prefix }),
        Divergence::Preempted(witness) => Some(witness),
        Divergence::Unconfirmed => None,
    }
}

/// Runs an explicit-state search from the state after `prefix`.
fn find_lasso(instance: Instance, prefix: &Witness) -> Option<Witness> {
    let replay = replay_prefix(instance.harness, prefix)?;
    let mut search = ExplicitSearch::from_state(instance, replay.machine.state.clone());
    let fuel = budget::fuel_remaining().unwrap_or(LASSO_SEARCH_FUEL) / LASSO_SEARCH_DIVISOR;
    tracing::debug!(fuel, "searching for a lasso");
    let EngineResult::Violation(suffix) = search.run(fuel)? else { return None };

    let mut witness = replay.finish().to_witness(|_| true);
    witness.kind = match suffix.kind {
        WitnessKind::Lasso(loop_start) => WitnessKind::Lasso(witness.schedule.len() + loop_start),
        kind => kind,
    };
    witness.schedule.extend(suffix.schedule);
    for (choices, suffix_choices) in witness.choices.iter_mut().zip(suffix.choices) {
        choices.extend(suffix_choices);
    }
    Some(witness)
}
