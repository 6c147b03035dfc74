//! Checks, after unrolling, that no message races with a wildcard receive that was matched statically.
//!
//! The assumptions hold if every other message for that process and tag is sent only after the last receive of the
//! assumption. Suppose that some execution violates an assumption, and take the first receive that does. Up to there,
//! the execution differs from the unrolled one only in the order of commuting iterations. So the message that this
//! receive takes is one of the unrolled sends, and was sent before the last receive of the assumption.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::base::index::ProcessId;
use crate::engine::bmc::events::{EventGraph, SendEvent, SendId, StepId};
use crate::engine::bmc::happens_before::HappensBefore;
use crate::engine::bmc::instruction_class::InstructionClass;
use crate::ir::{Harness, Pc};
use crate::semantics::communication::{Envelope, ReceivePattern, process_term};
use crate::smt::term::Term;

/// Why wildcard receives were matched statically. The kinds that are least likely to be refuted come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ReductionKind {
    CommutingLoop,
    /// There is one sender so far, and the enclosing loop, if any, ends with its message.
    LastMessage,
    /// There is one sender so far.
    SingleSender,
}

/// The assumption that one or more consecutive wildcard receives can take only the messages chosen for them.
pub struct NoRaceAssumption {
    /// The first receive.
    pub pc: Pc,
    pub kind: ReductionKind,
    pub pattern: ReceivePattern,
    /// `None` for a commuting loop, which has several senders.
    pub single_sender: Option<ProcessId>,
    /// The sends that the receives complete in an observable order. After those, their senders must execute nothing
    /// observable until `last_receive` is executed.
    pub released_sends: Vec<SendId>,
    pub last_receive: StepId,
}

/// The `assumptions` that a race may violate, possibly with duplicates. Those of one process are in program order.
pub fn find_refuted_assumptions<'a>(
    harness: &Harness,
    events: &EventGraph,
    assumptions: &[&'a NoRaceAssumption],
) -> Vec<&'a NoRaceAssumption> {
    if assumptions.is_empty() {
        return Vec::new();
    }
    let checker = RaceChecker { harness, events, order: HappensBefore::new(events), assumptions };
    let mut refuted = checker.find_races_with_sends();
    refuted.extend(checker.find_races_with_released_senders());
    refuted.extend(checker.find_races_with_function_exits());
    refuted
}

struct RaceChecker<'c, 'a> {
    harness: &'c Harness,
    events: &'c EventGraph,
    order: HappensBefore,
    assumptions: &'c [&'a NoRaceAssumption],
}

impl<'a> RaceChecker<'_, 'a> {
    fn find_races_with_sends(&self) -> Vec<&'a NoRaceAssumption> {
        let process_count = self.events.process_count();
        let mut chains_by_process = vec![BTreeMap::<Term, AssumptionChain>::new(); process_count];
        for &assumption in self.assumptions {
            let pattern = assumption.pattern;
            debug_assert!(pattern.tag.is_constant(), "a reduced wildcard has a symbolic tag");
            chains_by_process[pattern.receiver].entry(pattern.tag).or_default().push(assumption);
        }
        let mut refuted = Vec::new();
        for send in &self.events.sends {
            let envelope = send.data.envelope();
            for receiver in envelope.feasible_destinations(process_count) {
                // The check is conservative: it treats every feasible destination as the real one.
                let envelope = Envelope { destination: process_term(receiver), ..*envelope };
                let chains = &chains_by_process[receiver];
                let tag = envelope.tag;
                let feasible_chains = if tag.is_constant() { chains.range(tag..=tag) } else { chains.range(..) };
                for (_, chain) in feasible_chains {
                    // A send that follows the latest assumption which it could violate follows the earlier ones too.
                    if !chain.pattern().matches(&envelope).is_false()
                        && let Some(assumption) = chain.find_latest_affected_by(&send.data)
                        && !self.order.happens_before(assumption.last_receive, send.step)
                    {
                        refuted.push(assumption);
                    }
                }
            }
        }
        refuted
    }

    /// A sender that a commuting block releases must execute nothing observable until the block has ended.
    fn find_races_with_released_senders(&self) -> Vec<&'a NoRaceAssumption> {
        if self.assumptions.iter().all(|assumption| assumption.released_sends.is_empty()) {
            return Vec::new();
        }
        let mut observable_steps = vec![Vec::new(); self.events.process_count()];
        for (id, step) in StepId::enumerate(&self.events.steps) {
            // Only local steps and the wait for the release itself are allowed.
            let is_wait = InstructionClass::from_op(&self.harness.program.code[step.pc].op).is_wait_send();
            if !step.is_local && !is_wait {
                observable_steps[step.process].push(id);
            }
        }
        let next_observable_step = |&send: &SendId| {
            let send = &self.events.sends[send];
            let steps: &[StepId] = &observable_steps[send.data.sender()];
            steps.get(steps.partition_point(|&step| step <= send.step)).copied()
        };
        let is_refuted = |assumption: &&NoRaceAssumption| {
            let mut next_steps = assumption.released_sends.iter().filter_map(next_observable_step);
            next_steps.any(|step| !self.order.happens_before(assumption.last_receive, step))
        };
        self.assumptions.iter().copied().filter(is_refuted).collect()
    }

    /// A process that has returned from a function which is checked in isolation may send any message.
    fn find_races_with_function_exits(&self) -> Vec<&'a NoRaceAssumption> {
        if !self.harness.checks_wildcard_interference() {
            return Vec::new();
        }
        let entry_function = self.harness.program.entry.function;
        let collective_events = self.events.collective_events.iter();
        let exits =
            collective_events.filter(|event| event.data.is_exit && event.data.function == entry_function).collect_vec();
        let is_refuted = |assumption: &&NoRaceAssumption| {
            exits.iter().any(|exit| {
                assumption.single_sender != Some(self.events.process_of(exit.step))
                    && !self.order.happens_before(assumption.last_receive, exit.step)
            })
        };
        self.assumptions.iter().copied().filter(is_refuted).collect()
    }
}

/// The assumptions with one pattern, in program order. There is at least one.
#[derive(Clone, Default)]
struct AssumptionChain<'a> {
    links: Vec<ChainLink<'a>>,
}

#[derive(Clone, Copy)]
struct ChainLink<'a> {
    assumption: &'a NoRaceAssumption,
    /// The latest earlier assumption with a different `single_sender`.
    previous_with_other_sender: Option<&'a NoRaceAssumption>,
}

impl<'a> AssumptionChain<'a> {
    fn push(&mut self, assumption: &'a NoRaceAssumption) {
        let previous_with_other_sender = match self.links.last() {
            Some(last) if last.assumption.single_sender == assumption.single_sender => last.previous_with_other_sender,
            Some(last) => Some(last.assumption),
            None => None,
        };
        self.links.push(ChainLink { assumption, previous_with_other_sender });
    }

    fn pattern(&self) -> ReceivePattern {
        self.links[0].assumption.pattern
    }

    /// The latest assumption whose receives could take the message of `send`. They must precede the receive that it is
    /// matched with. By FIFO order, a message does not race with an older one of the same sender.
    fn find_latest_affected_by(&self, send: &SendEvent) -> Option<&'a NoRaceAssumption> {
        let precedes_match =
            |link: &ChainLink| send.matched_receive.is_none_or(|receive| link.assumption.last_receive < receive.step);
        let latest = self.links[..self.links.partition_point(precedes_match)].last()?;
        if latest.assumption.single_sender == Some(send.sender()) {
            latest.previous_with_other_sender
        } else {
            Some(latest.assumption)
        }
    }
}
