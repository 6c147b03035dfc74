//! The unresolved dependencies other than receives: a send that waits for buffer space, and a stubbed call that waits
//! for its peers.
//!
//! ```text
//! always:                enabled → released
//! in a quiescent state:  reached ∧ released → enabled
//! ```

use super::clocks::OrderEdge;
use super::constraints::{AxiomSection, Constraints};
use super::literals::{ExecutionLiterals, StepLiterals};
use super::matching::Matching;
use super::segments::SegmentIndex;
use crate::engine::bmc::events::{ConditionalSend, ConditionalStep, Dependency, StepId};
use crate::semantics::AwaitedPeer;
use crate::smt::term::Cond;

/// If `condition` holds, the waiting step needs one of `releasing_steps`.
struct Requirement {
    condition: Cond,
    releasing_steps: Vec<ConditionalStep>,
}

impl Requirement {
    fn is_satisfied(&self) -> Cond {
        self.condition.implies(Cond::any(self.releasing_steps.iter().map(|releasing| releasing.condition)))
    }
}

/// Returns, for each such wait, the condition that its process is not at the wait although it is released.
pub fn encode_waits(
    literals: &ExecutionLiterals,
    matching: &Matching,
    segments: &SegmentIndex,
    edges: &mut Vec<OrderEdge>,
    constraints: &mut Constraints,
) -> Vec<Cond> {
    let mut released_waits_complete = Vec::new();
    for (id, step) in StepId::enumerate(&literals.events.steps) {
        let requirements: Vec<Requirement> = match &step.dependency {
            Dependency::BufferSpace(sends) => {
                let require_receive = |&ConditionalSend { condition, send }: &ConditionalSend| Requirement {
                    condition,
                    releasing_steps: matching.receives[send].clone(),
                };
                sends.iter().map(require_receive).collect()
            }
            Dependency::PeersEntered { peers, entry_segment } => {
                let require_entry = |peer: &AwaitedPeer| Requirement {
                    condition: peer.condition,
                    releasing_steps: segments.find_leaving_steps(literals, peer.pid, *entry_segment),
                };
                peers.iter().map(require_entry).collect()
            }
            Dependency::Resolved(_) | Dependency::Message => continue,
        };
        let StepLiterals { reached, enabled, .. } = literals.steps[id];
        let is_released = Cond::all(requirements.iter().map(Requirement::is_satisfied));
        for requirement in &requirements {
            for releasing in &requirement.releasing_steps {
                let condition = enabled & requirement.condition & releasing.condition;
                edges.push(OrderEdge { condition, earlier: releasing.step, later: id });
            }
        }
        constraints.add_axioms(AxiomSection::Waits, [enabled.implies(is_released)]);
        constraints.quiescence.push((reached & is_released).implies(enabled));
        released_waits_complete.push((reached & is_released).implies(enabled));
    }
    released_waits_complete
}
