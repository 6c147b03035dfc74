//! Replays a witness on the concrete machine, including the proof that a divergence needs.

use crate::engine::EngineConfig;
use crate::engine::nontermination::{Divergence, check_divergence};
use crate::ir::Instance;
use crate::machine::{Replay, ReplayError, Witness, WitnessKind};

/// Executes `witness`. A finite schedule cannot show a divergence, so that is proved again from the final state.
pub fn replay_witness<'p>(
    instance: Instance<'p>,
    config: &EngineConfig,
    witness: &Witness,
) -> Result<Replay<'p>, ReplayError> {
    let mut replay = Replay::run_witness(instance.harness, instance.bound, witness)?;
    if let WitnessKind::Divergence(pid) = witness.kind
        && !replay.is_finished()
        && instance.bound.is_none()
        && let Divergence::Confirmed(violation) = check_divergence(instance.harness, config, witness, pid)
    {
        replay.set_violation(violation, witness.kind);
    }
    Ok(replay)
}
