//! Integer clocks, which make the dependencies between executed steps acyclic.
//!
//! Edges that point forward in the order of unrolling cannot form a cycle on their own. So clocks are needed only
//! between the ends of backward edges, unless shared variables or the emissions of several processes need a total
//! order.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::constraints::{AxiomSection, Constraints};
use super::context::EncodingContext;
use crate::engine::bmc::events::{EventGraph, StepId};
use crate::smt::term::{Cond, Interval, Term};

/// If `condition` holds, step `earlier` is executed before step `later` begins.
pub struct OrderEdge {
    pub condition: Cond,
    pub earlier: StepId,
    pub later: StepId,
}

/// The order in which steps of different processes are executed.
#[derive(Default)]
pub struct StepOrder {
    /// None has the condition `FALSE`.
    pub edges: Vec<OrderEdge>,
    /// The clocks of the steps that are totally ordered.
    pub clocks: BTreeMap<StepId, Term>,
}

impl StepOrder {
    /// The condition that `left` precedes `right`, both of which have clocks. The lower process wins a tie, so the
    /// order is total.
    pub fn precedes(&self, events: &EventGraph, left: StepId, right: StepId) -> Cond {
        match events.process_of(left).cmp(&events.process_of(right)) {
            Ordering::Equal => (left < right).into(),
            Ordering::Less => self.clocks[&left].less_equal(self.clocks[&right]),
            Ordering::Greater => self.clocks[&left].less_than(self.clocks[&right]),
        }
    }
}

/// Orders the steps by `edges`, which must be complete, and gives a clock to each of `totally_ordered`.
pub fn encode_clocks(
    context: &EncodingContext,
    mut edges: Vec<OrderEdge>,
    totally_ordered: &BTreeSet<StepId>,
    constraints: &mut Constraints,
) -> StepOrder {
    let events = context.events;
    edges.retain(|edge| !edge.condition.is_false());
    let mut clocks = BTreeMap::new();
    let clocked_range = if totally_ordered.is_empty() { find_cycle_range(&edges) } else { Some(0..events.steps.len()) };
    let Some(clocked_range) = clocked_range else { return StepOrder { edges, clocks } };

    let waiting_steps: BTreeSet<StepId> = edges.iter().map(|edge| edge.later).collect();
    // A step without its own clock has the time of the last clock before it in its process.
    let mut latest_clocks: Vec<Option<Term>> = vec![None; events.process_count()];
    let mut times: Vec<Option<Term>> = vec![None; events.steps.len()];
    let mut program_order = Vec::new();
    for id in clocked_range.map(StepId::new) {
        let latest_clock = &mut latest_clocks[events.process_of(id)];
        let is_totally_ordered = totally_ordered.contains(&id);
        if is_totally_ordered || waiting_steps.contains(&id) {
            let clock = Term::fresh(&context.format_name(id, "clock"), Interval::ANY);
            if let Some(previous_clock) = latest_clock.replace(clock) {
                program_order.push(previous_clock.less_than(clock));
            }
            if is_totally_ordered {
                clocks.insert(id, clock);
            }
        }
        times[id] = *latest_clock;
    }
    constraints.add_axioms(AxiomSection::ProgramOrder, program_order);

    let encode_edge =
        |edge: &OrderEdge| Some(edge.condition.implies(times[edge.earlier]?.less_than(times[edge.later]?)));
    constraints.add_axioms(AxiomSection::DependencyOrder, edges.iter().filter_map(encode_edge));
    StepOrder { edges, clocks }
}

/// The smallest range of step indices that contains all backward edges, and hence all cycles. `None` if there are none.
fn find_cycle_range(edges: &[OrderEdge]) -> Option<Range<usize>> {
    let backward_edges = || edges.iter().filter(|edge| edge.earlier >= edge.later);
    let first = backward_edges().map(|edge| edge.later).min()?;
    let last = backward_edges().map(|edge| edge.earlier).max()?;
    Some(first.index()..last.index() + 1)
}
