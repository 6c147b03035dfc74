//! How much of the matching of receives with sends is decided during unrolling.

use crate::engine::EngineConfig;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MatchingMode {
    /// Every receive is left to the solver.
    Symbolic,
    /// A receive is matched during unrolling if that loses no execution.
    Static,
    /// Wildcard receives are matched by a scheduling policy too. This under-approximates, so only a violation counts.
    Heuristic(SchedulingPolicy),
}

impl MatchingMode {
    pub fn from_config(config: &EngineConfig) -> MatchingMode {
        if config.reduce { MatchingMode::Static } else { MatchingMode::Symbolic }
    }
}

/// Which message a wildcard receive takes in a schedule that is likely to expose a race.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SchedulingPolicy {
    /// The lowest waiting receiver takes the message of its lowest sender, which lets that sender run ahead.
    LowestSender,
    /// The highest waiting receiver takes the message of its highest sender.
    HighestSender,
    /// The highest waiting receiver takes the message that was unrolled last.
    LatestMessage,
    /// A pseudorandom receiver takes a pseudorandom message.
    Random,
}

impl SchedulingPolicy {
    /// In the order in which they are tried.
    pub const ALL: [SchedulingPolicy; 4] = [
        SchedulingPolicy::LowestSender,
        SchedulingPolicy::HighestSender,
        SchedulingPolicy::LatestMessage,
        SchedulingPolicy::Random,
    ];
}
