//! The explored part of the state space. Edges are not stored: witnesses and the state graph recompute them.

use rustc_hash::FxHashMap;

use super::cycles::{CycleEdge, ProcessStep, StateGraph};
use super::inputs::{InputAssignment, InputEnumerator};
use super::successors::{Expansion, Successors};
use super::transition_cache::TransitionCache;
use super::visited::{StateId, VisitedSet};
use crate::machine::{Witness, WitnessKind};

/// Where an edge starts.
pub enum Origin {
    /// In the initial state of these inputs.
    Inputs(InputAssignment),
    Parent(StateId),
}

/// One edge of a state that has been expanded.
#[derive(Clone, Copy)]
pub struct EdgeRef<'a> {
    pub origin: &'a Origin,
    pub successors: &'a Successors,
    pub index: usize,
}

#[derive(Default)]
pub struct StateSpace<'p> {
    /// `None` until the first input that satisfies the assumptions provides a state for the machine.
    pub cache: Option<TransitionCache<'p>>,
    pub visited: VisitedSet,
    /// For each state without a parent, the inputs that lead to it.
    pub root_inputs: FxHashMap<StateId, InputAssignment>,
}

impl<'p> StateSpace<'p> {
    #[inline]
    pub fn cache_mut(&mut self) -> &mut TransitionCache<'p> {
        self.cache.as_mut().expect("the cache is created with the first initial state")
    }

    pub fn size_in_bytes(&self) -> usize {
        self.visited.size_in_bytes() + self.cache.as_ref().map_or(0, TransitionCache::size_in_bytes)
    }

    /// An execution that ends with `edge`.
    pub fn build_edge_witness(&mut self, inputs: &mut InputEnumerator, edge: EdgeRef) -> Witness {
        let mut witness = match edge.origin {
            Origin::Parent(parent) => self.build_state_witness(inputs, *parent),
            Origin::Inputs(assignment) => {
                inputs.assign(assignment);
                inputs.create_witness()
            }
        };
        self.cache_mut().append_to_witness(edge.successors.path(edge.index), &mut witness);
        witness
    }

    /// An execution that ends in state `id`.
    pub fn build_state_witness(&mut self, inputs: &mut InputEnumerator, id: StateId) -> Witness {
        let mut ancestors: Vec<StateId> = std::iter::successors(Some(id), |&id| self.visited.parent(id)).collect();
        ancestors.reverse();
        inputs.assign(&self.root_inputs[&ancestors[0]]);
        let mut witness = inputs.create_witness();

        let cache = self.cache_mut();
        let initial_state = inputs.collapse_initial_state(&mut cache.tables);
        let mut successors = Successors::default();
        successors.run_independent_steps(cache, &initial_state);
        cache.append_to_witness(successors.path(0), &mut witness);

        for (&parent, &child) in ancestors.iter().zip(&ancestors[1..]) {
            self.expand_stored_state(parent, Expansion::Full, &mut successors);
            let edge_index = (0..successors.edge_count())
                .find(|&edge_index| self.find_target(&successors, edge_index) == Some(child))
                .expect("a parent has an edge to its child");
            self.cache_mut().append_to_witness(successors.path(edge_index), &mut witness);
        }
        witness
    }

    /// A lasso that reaches `cycle` and executes it once. `cycle` is in the graph of the states `ids`.
    pub fn build_lasso_witness(
        &mut self,
        inputs: &mut InputEnumerator,
        ids: &[StateId],
        cycle: &[CycleEdge],
    ) -> Witness {
        let mut witness = self.build_state_witness(inputs, ids[cycle[0].source]);
        witness.kind = WitnessKind::Lasso(witness.schedule.len());
        let mut successors = Successors::default();
        for edge in cycle {
            self.recompute_edges(ids[edge.source], &mut successors);
            self.cache_mut().append_to_witness(successors.path(edge.edge_index), &mut witness);
        }
        witness
    }

    /// The subgraph on the states `ids`, which are sorted. A node is an index into `ids`.
    pub fn build_graph(&mut self, process_count: usize, ids: &[StateId]) -> StateGraph {
        let mut graph = StateGraph::new(process_count, ids.len());
        let mut successors = Successors::default();
        let mut state = Vec::new();
        for (source, &id) in ids.iter().enumerate() {
            self.recompute_edges(id, &mut successors);
            self.visited.read_state(id, &mut state);
            let has_stopped_process = self.cache_mut().has_stopped_process(&state);
            graph.set_state(source, successors.enabled_processes(), has_stopped_process);
            for edge_index in 0..successors.edge_count() {
                let Some(target_id) = self.find_target(&successors, edge_index) else { continue };
                let Ok(target) = ids.binary_search(&target_id) else { continue };
                let cache = self.cache_mut();
                let steps = successors.path(edge_index).iter().map(|&transition_id| {
                    let transition = cache.transition(transition_id);
                    ProcessStep { pid: transition.pid, is_progress: transition.is_progress }
                });
                graph.add_edge(source, target, edge_index, steps);
            }
        }
        graph
    }

    /// Computes the edges that the search followed from state `id`, by applying the same cycle proviso.
    fn recompute_edges(&mut self, id: StateId, successors: &mut Successors) {
        let is_partial = self.expand_stored_state(id, Expansion::AmpleSet, successors);
        if !is_partial {
            return;
        }
        let has_back_edge = (0..successors.edge_count())
            .any(|edge_index| self.find_target(successors, edge_index).is_some_and(|target| target <= id));
        if has_back_edge {
            self.expand_stored_state(id, Expansion::Full, successors);
        }
    }

    /// Returns whether an ample set left out an enabled process.
    fn expand_stored_state(&mut self, id: StateId, expansion: Expansion, successors: &mut Successors) -> bool {
        let mut state = Vec::new();
        self.visited.read_state(id, &mut state);
        successors.expand(self.cache_mut(), &state, expansion)
    }

    fn find_target(&mut self, successors: &Successors, edge_index: usize) -> Option<StateId> {
        self.visited.find(successors.target_state(edge_index)?)
    }
}
