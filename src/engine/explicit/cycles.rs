//! Finds weakly fair cycles in a graph of states.
//!
//! A cycle is weakly fair if each process takes a step in it, or is disabled in one of its states. A cycle through all
//! edges of a strongly connected component (SCC) is at least as fair as any cycle inside it, so only SCCs are tested.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, VecDeque};

use fixedbitset::FixedBitSet;
use indexmap::IndexSet;
use petgraph::graph::{DiGraph, EdgeIndex, NodeIndex};
use petgraph::visit::{EdgeFiltered, EdgeRef};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::base::budget;
use crate::base::index::{ProcessId, define_index};

define_index! {
    /// An index into `StateGraph::process_sets`.
    struct ProcessSetId;
}

#[derive(Clone, Copy, Default)]
struct NodeLabel {
    /// The caller's index of the state. Unlike a `NodeIndex`, it survives the removal of nodes.
    state_index: usize,
    enabled_processes: ProcessSetId,
    has_stopped_process: bool,
}

#[derive(Clone, Copy)]
struct EdgeLabel {
    /// The caller's index of the edge among those of its source.
    edge_index: u32,
    /// The processes that take a step.
    active_processes: ProcessSetId,
    /// The processes that start an iteration of a `forever` loop.
    progressing_processes: ProcessSetId,
}

/// One of the steps that an edge consists of.
#[derive(Clone, Copy)]
pub struct ProcessStep {
    pub pid: ProcessId,
    /// Whether it starts an iteration of a `forever` loop.
    pub is_progress: bool,
}

/// An edge of a cycle, with the indices that were passed to [`StateGraph::add_edge`].
pub struct CycleEdge {
    pub source: usize,
    pub edge_index: usize,
}

pub struct StateGraph {
    process_count: usize,
    graph: DiGraph<NodeLabel, EdgeLabel>,
    process_sets: IndexSet<FixedBitSet, FxBuildHasher>,
}

impl StateGraph {
    pub fn new(process_count: usize, state_count: usize) -> StateGraph {
        let mut graph = DiGraph::with_capacity(state_count, state_count);
        for _ in 0..state_count {
            graph.add_node(NodeLabel::default());
        }
        StateGraph { process_count, graph, process_sets: IndexSet::default() }
    }

    pub fn set_state(&mut self, state_index: usize, enabled_processes: &[ProcessId], has_stopped_process: bool) {
        let mut enabled = FixedBitSet::with_capacity(self.process_count);
        enabled.extend(enabled_processes.iter().map(|&pid| pid.index()));
        let enabled_processes = self.intern_set(enabled);
        self.graph[NodeIndex::new(state_index)] = NodeLabel { state_index, enabled_processes, has_stopped_process };
    }

    pub fn add_edge(
        &mut self,
        source: usize,
        target: usize,
        edge_index: usize,
        steps: impl IntoIterator<Item = ProcessStep>,
    ) {
        let mut active = FixedBitSet::with_capacity(self.process_count);
        let mut progressing = FixedBitSet::with_capacity(self.process_count);
        for step in steps {
            active.insert(step.pid.index());
            if step.is_progress {
                progressing.insert(step.pid.index());
            }
        }
        let label = EdgeLabel {
            edge_index: edge_index as u32,
            active_processes: self.intern_set(active),
            progressing_processes: self.intern_set(progressing),
        };
        self.graph.add_edge(NodeIndex::new(source), NodeIndex::new(target), label);
    }

    /// Removes the nodes and edges that are on no cycle.
    pub fn restrict_to_cycles(self) -> StateGraph {
        let mut cyclic_edges = FixedBitSet::with_capacity(self.graph.edge_count());
        let mut cyclic_nodes = FixedBitSet::with_capacity(self.graph.node_count());
        for edge in self.find_sccs(|_| true).into_iter().flatten() {
            cyclic_edges.insert(edge.index());
            cyclic_nodes.insert(self.source(edge).index());
        }
        let graph = self.graph.filter_map(
            |node, &label| cyclic_nodes[node.index()].then_some(label),
            |edge, &label| cyclic_edges[edge.index()].then_some(label),
        );
        StateGraph { graph, ..self }
    }

    #[cfg(test)]
    pub fn has_cycle(&self) -> bool {
        !self.find_sccs(|_| true).is_empty()
    }

    /// Whether there is a fair cycle on which no process is stopped.
    pub fn has_cycle_without_stops(&self) -> bool {
        // A stopped process never resumes, so all states of an SCC agree on `has_stopped_process`.
        self.find_sccs(|_| true)
            .iter()
            .any(|scc| !self.graph[self.source(scc[0])].has_stopped_process && self.is_fair(scc))
    }

    /// A fair cycle in which some process takes steps but starts no iteration of a `forever` loop.
    pub fn find_non_progress_cycle(&self) -> Option<Vec<CycleEdge>> {
        for pid in ProcessId::all(self.process_count) {
            let sccs = self.find_sccs(|label| !self.set_contains(label.progressing_processes, pid));
            for scc in sccs.iter().filter(|scc| self.is_fair(scc)) {
                if let Some(&first_edge) = scc.iter().find(|&&edge| self.is_active(edge, pid)) {
                    let cycle = self.build_fair_cycle(scc, first_edge);
                    return Some(cycle.into_iter().map(|edge| self.to_cycle_edge(edge)).collect());
                }
            }
        }
        None
    }

    fn intern_set(&mut self, processes: FixedBitSet) -> ProcessSetId {
        let (index, _) = self.process_sets.insert_full(processes);
        ProcessSetId::new(index)
    }

    fn set_contains(&self, set: ProcessSetId, pid: ProcessId) -> bool {
        self.process_sets[set.index()][pid.index()]
    }

    fn source(&self, edge: EdgeIndex) -> NodeIndex {
        self.graph.raw_edges()[edge.index()].source()
    }

    fn target(&self, edge: EdgeIndex) -> NodeIndex {
        self.graph.raw_edges()[edge.index()].target()
    }

    fn to_cycle_edge(&self, edge: EdgeIndex) -> CycleEdge {
        CycleEdge {
            source: self.graph[self.source(edge)].state_index,
            edge_index: self.graph[edge].edge_index as usize,
        }
    }

    /// The nontrivial SCCs of the subgraph whose edges satisfy `predicate`, each as its sorted internal edges.
    fn find_sccs(&self, predicate: impl Fn(&EdgeLabel) -> bool) -> Vec<Vec<EdgeIndex>> {
        budget::consume_fuel(2 * self.graph.edge_count() as u64);
        let subgraph = EdgeFiltered::from_fn(&self.graph, |edge| predicate(edge.weight()));
        let mut scc_by_node = vec![0; self.graph.node_count()];
        for (scc_index, nodes) in petgraph::algo::kosaraju_scc(&subgraph).iter().enumerate() {
            for node in nodes {
                scc_by_node[node.index()] = scc_index;
            }
        }
        let mut edges_by_scc: BTreeMap<usize, Vec<EdgeIndex>> = BTreeMap::new();
        for edge in self.graph.edge_references() {
            let scc_index = scc_by_node[edge.source().index()];
            if predicate(edge.weight()) && scc_index == scc_by_node[edge.target().index()] {
                edges_by_scc.entry(scc_index).or_default().push(edge.id());
            }
        }
        let mut sccs: Vec<Vec<EdgeIndex>> = edges_by_scc.into_values().collect();
        sccs.sort_unstable_by_key(|edges| edges[0]);
        sccs
    }

    fn is_active(&self, edge: EdgeIndex, pid: ProcessId) -> bool {
        self.set_contains(self.graph[edge].active_processes, pid)
    }

    /// Whether process `pid` takes a step in `edge`, or is disabled at its source.
    fn is_fair_to(&self, edge: EdgeIndex, pid: ProcessId) -> bool {
        self.is_active(edge, pid) || !self.set_contains(self.graph[self.source(edge)].enabled_processes, pid)
    }

    fn is_fair(&self, edges: &[EdgeIndex]) -> bool {
        ProcessId::all(self.process_count).all(|pid| edges.iter().any(|&edge| self.is_fair_to(edge, pid)))
    }

    /// A fair cycle that starts with `first_edge` and stays within `scc`, which must be fair.
    fn build_fair_cycle(&self, scc: &[EdgeIndex], first_edge: EdgeIndex) -> Vec<EdgeIndex> {
        let mut path = vec![first_edge];
        for pid in ProcessId::all(self.process_count) {
            if !path.iter().any(|&edge| self.is_fair_to(edge, pid)) {
                self.extend_path(&mut path, scc, |edge| self.is_fair_to(edge, pid));
            }
        }
        let start_node = self.source(first_edge);
        if self.target(path[path.len() - 1]) != start_node {
            self.extend_path(&mut path, scc, |edge| self.target(edge) == start_node);
        }
        debug_assert!(self.is_fair(&path) && self.target(path[path.len() - 1]) == start_node);
        path
    }

    /// Appends to `path` a shortest path within `scc` whose last edge satisfies `is_goal`.
    fn extend_path(&self, path: &mut Vec<EdgeIndex>, scc: &[EdgeIndex], is_goal: impl Fn(EdgeIndex) -> bool) {
        let start_node = self.target(path[path.len() - 1]);
        let mut incoming_edges = FxHashMap::from_iter([(start_node, None)]);
        let mut queue = VecDeque::from([start_node]);
        while let Some(node) = queue.pop_front() {
            for edge in self.graph.edges(node).filter(|edge| scc.binary_search(&edge.id()).is_ok()) {
                if is_goal(edge.id()) {
                    let reversed: Vec<EdgeIndex> =
                        std::iter::successors(Some(edge.id()), |&later| incoming_edges[&self.source(later)]).collect();
                    path.extend(reversed.into_iter().rev());
                    return;
                }
                if let Entry::Vacant(entry) = incoming_edges.entry(edge.target()) {
                    entry.insert(Some(edge.id()));
                    queue.push_back(edge.target());
                }
            }
        }
    }
}
