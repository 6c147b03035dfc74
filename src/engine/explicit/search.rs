//! The breadth-first search, and the result that follows from the states that it has found.

use rustc_hash::FxHashSet;

use super::choice_enumerator::ChoicePolicy;
use super::collapse::ComponentId;
use super::domains::InputSpace;
use super::inputs::{InputAssignment, InputCursor, InputEnumerator};
use super::memory_limit::check_memory_limit;
use super::state_space::{EdgeRef, Origin, StateSpace};
use super::successors::{Expansion, Successors};
use super::transition_cache::TransitionCache;
use super::visited::StateId;
use crate::base::budget;
use crate::ir::{Effects, Instance};
use crate::machine::{CoverageSummary, EngineResult, Machine, State, StopReason, Witness, WitnessKind};
use crate::semantics::{BoundExceeded, BoundKind, BoundSite};
use crate::smt::term::{self, Term};

/// The next input is started after this many states are expanded, so that no input starves the others.
const STATES_PER_INPUT: usize = 256;

/// An unfinished search looks for cycles only below this number of states, since that takes a second pass.
const MAX_STATES_FOR_EARLY_CYCLE_SEARCH: usize = 200_000;

/// `Err` holds the witness of a violation.
type SearchResult<T> = Result<T, Box<Witness>>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum SearchStatus {
    Suspended,
    /// Every reachable state of every input has been expanded.
    Exhausted,
}

pub struct ExplicitSearch<'p> {
    instance: Instance<'p>,
    /// If present, the search starts from this state instead of the initial states.
    start_state: Option<State>,
    input_space: InputSpace,
    input_cursor: InputCursor,
    state_space: StateSpace<'p>,
    /// The head of the BFS queue: the next state to expand.
    queue_head: StateId,
    /// Whether some edge leads to a state that was not discovered after its source. Every cycle has such an edge.
    has_back_edge: bool,
    /// The observations on which the invariants and goals have been evaluated.
    checked_observations: FxHashSet<Vec<u32>>,
    summary: CoverageSummary,
    transition_count: usize,
}

impl<'p> ExplicitSearch<'p> {
    pub fn new(instance: Instance<'p>, input_space: InputSpace) -> Self {
        let goals = vec![None; instance.harness.program.goals.len()];
        ExplicitSearch {
            instance,
            start_state: None,
            input_space,
            input_cursor: InputCursor::default(),
            state_space: StateSpace::default(),
            queue_head: StateId::FIRST,
            has_back_edge: false,
            checked_observations: FxHashSet::default(),
            summary: CoverageSummary { goals, ..CoverageSummary::default() },
            transition_count: 0,
        }
    }

    /// A search from `state` that only samples wide choices. Its witnesses start at `state` too.
    pub fn from_state(instance: Instance<'p>, state: State) -> Self {
        ExplicitSearch { start_state: Some(state), ..ExplicitSearch::new(instance, InputSpace::default()) }
    }

    /// Discards all states. A search that was aborted while it expanded a state cannot be resumed.
    pub fn restart(&mut self) {
        *self = ExplicitSearch::new(self.instance, std::mem::take(&mut self.input_space));
    }

    pub fn state_count(&self) -> usize {
        self.state_space.visited.state_count()
    }

    pub fn transition_count(&self) -> usize {
        self.transition_count
    }

    /// Resumes the search for about `fuel`. `None` if it is still unfinished.
    pub fn run(&mut self, fuel: u64) -> Option<EngineResult> {
        term::with_new_arena(|| match self.run_in_arena(fuel) {
            Ok(summary) => summary.map(EngineResult::NoViolation),
            Err(witness) => Some(EngineResult::Violation(*witness)),
        })
    }

    /// An execution to the state that was discovered last, as a prefix for other analyses.
    pub fn build_last_witness(&mut self) -> Option<Witness> {
        let last_id = self.state_space.visited.last_id()?;
        term::with_new_arena(|| {
            let mut inputs = self.create_input_enumerator();
            Some(self.state_space.build_state_witness(&mut inputs, last_id))
        })
    }

    fn create_input_enumerator(&self) -> InputEnumerator<'p> {
        match &self.start_state {
            Some(state) => InputEnumerator::from_state(self.instance, state.clone()),
            None => InputEnumerator::new(self.instance, &self.input_space),
        }
    }

    fn run_in_arena(&mut self, fuel: u64) -> SearchResult<Option<CoverageSummary>> {
        let mut inputs = self.create_input_enumerator();
        self.summary.failed_assumption = inputs.failed_assumption();
        let status = self.explore_states(&mut inputs, budget::fuel_consumed().saturating_add(fuel))?;
        tracing::debug!(?status, states = self.state_count(), transitions = self.transition_count, "explored states");
        self.compute_result(&mut inputs, status)
    }

    /// Expands states until none is left or the consumed fuel reaches `fuel_limit`.
    fn explore_states(&mut self, inputs: &mut InputEnumerator, fuel_limit: u64) -> SearchResult<SearchStatus> {
        let mut state = Vec::new();
        let mut successors = Successors::default();
        while budget::fuel_consumed() < fuel_limit {
            let may_have_more_inputs = match inputs.next_assignment(&mut self.input_cursor, fuel_limit) {
                Some(assignment) => {
                    self.insert_initial_state(inputs, assignment, &mut successors)?;
                    true
                }
                None => !self.input_cursor.is_exhausted(),
            };
            for _ in 0..STATES_PER_INPUT {
                let Some(next_id) = self.state_space.visited.read_state(self.queue_head, &mut state) else { break };
                if budget::fuel_consumed() >= fuel_limit {
                    break;
                }
                self.expand_state(inputs, &state, &mut successors)?;
                self.queue_head = next_id;
            }
            if !may_have_more_inputs && self.state_space.visited.is_end(self.queue_head) {
                return Ok(SearchStatus::Exhausted);
            }
            check_memory_limit(self.state_space.size_in_bytes());
        }
        Ok(SearchStatus::Suspended)
    }

    /// `assignment` must be the current assignment of `inputs`.
    fn insert_initial_state(
        &mut self,
        inputs: &mut InputEnumerator,
        assignment: InputAssignment,
        successors: &mut Successors,
    ) -> SearchResult<()> {
        self.summary.inputs_satisfiable = true;
        if inputs.has_initial_violation() {
            return Err(Box::new(inputs.create_witness()));
        }
        let cache = self.state_space.cache.get_or_insert_with(|| {
            let machine = Machine::new(self.instance.harness, self.instance.bound, inputs.evaluate_initial_state());
            let choice_policy =
                if self.start_state.is_some() { ChoicePolicy::Sampled } else { ChoicePolicy::Exhaustive };
            TransitionCache::new(machine, inputs.list_slot_keys(), choice_policy)
        });
        let initial_state = inputs.collapse_initial_state(&mut cache.tables);
        successors.run_independent_steps(cache, &initial_state);
        self.insert_successor(inputs, EdgeRef { origin: &Origin::Inputs(assignment), successors, index: 0 })?;
        Ok(())
    }

    /// `state` must be the state at `queue_head`.
    fn expand_state(
        &mut self,
        inputs: &mut InputEnumerator,
        state: &[ComponentId],
        successors: &mut Successors,
    ) -> SearchResult<()> {
        let id = self.queue_head;
        let origin = Origin::Parent(id);
        for expansion in [Expansion::AmpleSet, Expansion::Full] {
            let is_partial = successors.expand(self.state_space.cache_mut(), state, expansion);
            for target_state in (0..successors.edge_count()).filter_map(|index| successors.target_state(index)) {
                self.state_space.visited.prefetch(target_state);
            }
            let mut has_back_edge = false;
            for index in 0..successors.edge_count() {
                let target = self.insert_successor(inputs, EdgeRef { origin: &origin, successors, index })?;
                has_back_edge |= target.is_some_and(|target| target <= id);
            }
            self.has_back_edge |= has_back_edge;
            // The cycle proviso: every cycle has a back edge, and its source is fully expanded. So no process is
            // postponed along a whole cycle.
            if !(is_partial && has_back_edge) {
                break;
            }
        }
        let needs_state_check = successors.edge_count() == 0 || self.instance.harness.checks_wildcard_interference();
        if needs_state_check && self.is_violating_state(state) {
            return Err(Box::new(self.state_space.build_state_witness(inputs, id)));
        }
        Ok(())
    }

    /// Checks `state` for deadlock, wildcard interference and an invalid end, and updates `is_nonvacuous`.
    fn is_violating_state(&mut self, state: &[ComponentId]) -> bool {
        let cache = self.state_space.cache_mut();
        let are_all_finished = cache.are_all_finished(state);
        let is_violation = cache.load_state(state).check_state().is_err();
        // If deadlock is not checked, an execution that ends in one also satisfies every `assume`.
        self.summary.is_nonvacuous |= are_all_finished || is_violation;
        is_violation && !self.instance.is_safety_only
    }

    /// Stores and checks the target of `edge`, and returns its ID. A valid end state is checked but not stored.
    fn insert_successor(&mut self, inputs: &mut InputEnumerator, edge: EdgeRef) -> SearchResult<Option<StateId>> {
        self.transition_count += 1;
        let Some(state) = edge.successors.target_state(edge.index) else {
            return Err(Box::new(self.state_space.build_edge_witness(inputs, edge)));
        };
        if self.state_space.cache_mut().is_valid_end_state(state) {
            self.summary.is_nonvacuous = true;
            self.check_properties(inputs, state, edge)?;
            return Ok(None);
        }
        let parent = match edge.origin {
            Origin::Parent(parent) => Some(*parent),
            Origin::Inputs(_) => None,
        };
        let insertion = self.state_space.visited.insert(state, parent);
        if insertion.is_new {
            if let Origin::Inputs(assignment) = edge.origin {
                self.state_space.root_inputs.insert(insertion.id, assignment.clone());
            }
            self.check_properties(inputs, state, edge)?;
        }
        Ok(Some(insertion.id))
    }

    /// Evaluates the invariants and goals on `state`, the target of `edge`, unless its observation is known.
    fn check_properties(
        &mut self,
        inputs: &mut InputEnumerator,
        state: &[ComponentId],
        edge: EdgeRef,
    ) -> SearchResult<()> {
        let cache = self.state_space.cache_mut();
        let Some(observation) = cache.observe_state(state) else { return Ok(()) };
        if !self.checked_observations.insert(observation) {
            return Ok(());
        }
        let Ok(goal_values) = cache.load_state(state).check_invariants() else {
            return Err(Box::new(self.state_space.build_edge_witness(inputs, edge)));
        };
        for (goal, is_reached) in goal_values.into_iter().enumerate() {
            if is_reached && self.summary.goals[goal].is_none() {
                let witness = self.state_space.build_edge_witness(inputs, edge);
                self.summary.goals[goal] = Some(Witness { kind: WitnessKind::Goal(goal), ..witness });
            }
        }
        Ok(())
    }

    /// Checks for infinite executions. Returns the summary if the search is exhausted.
    fn compute_result(
        &mut self,
        inputs: &mut InputEnumerator,
        status: SearchStatus,
    ) -> SearchResult<Option<CoverageSummary>> {
        let mut failed_assumption = None;
        let mut exceeded_bounds = Vec::new();
        for stop_reason in self.state_space.cache.iter().flat_map(TransitionCache::stop_reasons) {
            match stop_reason {
                StopReason::AssumptionFailed(span) => failed_assumption = failed_assumption.or(Some(span)),
                StopReason::BoundExceeded(span) => exceeded_bounds.push(BoundExceeded {
                    site: BoundSite { span, kind: BoundKind::SymbolicLoop },
                    bound: self.instance.bound.unwrap_or(0),
                    required: Term::ZERO,
                }),
            }
        }
        let is_exhausted = status == SearchStatus::Exhausted;
        self.summary.is_nonvacuous |= is_exhausted && self.summary.inputs_satisfiable && failed_assumption.is_none();
        self.check_cycles(inputs, status)?;
        if !is_exhausted {
            return Ok(None);
        }
        let mut reached = self.state_space.cache.as_ref().map(TransitionCache::reached_spans).unwrap_or_default();
        reached.extend(inputs.reached_spans());
        Ok(Some(CoverageSummary {
            exceeded_bounds,
            reached,
            failed_assumption: failed_assumption.or(self.summary.failed_assumption),
            ..self.summary.clone()
        }))
    }

    /// Looks among the expanded states for a fair non-progress cycle, which is a violation, and for a fair cycle
    /// without a stopped process, which shows that the assumptions are not vacuous.
    fn check_cycles(&mut self, inputs: &mut InputEnumerator, status: SearchStatus) -> SearchResult<()> {
        let Instance { harness, process_count, bound, is_safety_only } = self.instance;
        let is_exhausted = status == SearchStatus::Exhausted;
        let checks_progress = !is_safety_only
            && harness.may_diverge()
            && (is_exhausted || self.state_count() < MAX_STATES_FOR_EARLY_CYCLE_SEARCH);
        let checks_vacuity = is_exhausted
            && !self.summary.is_nonvacuous
            && (is_safety_only || harness.effects.contains(Effects::FOREVER));
        if !self.has_back_edge || bound.is_some() || !(checks_progress || checks_vacuity) {
            return Ok(());
        }
        let ids = self.state_space.visited.ids_before(self.queue_head);
        tracing::debug!(states = ids.len(), checks_progress, checks_vacuity, "searching for fair cycles");
        let graph = self.state_space.build_graph(process_count, &ids).restrict_to_cycles();
        if let Some(cycle) = graph.find_non_progress_cycle()
            && checks_progress
        {
            return Err(Box::new(self.state_space.build_lasso_witness(inputs, &ids, &cycle)));
        }
        self.summary.is_nonvacuous |= checks_vacuity && graph.has_cycle_without_stops();
        Ok(())
    }
}
