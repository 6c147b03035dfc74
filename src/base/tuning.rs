//! Every fuel budget. These values affect only speed and how much is decided, never whether a verdict is right.

/// The fuel that takes about one second.
pub const FUEL_PER_SECOND: u64 = 20_000_000;

/// The fuel that takes about `duration` milliseconds.
const fn milliseconds(duration: u64) -> u64 {
    duration * (FUEL_PER_SECOND / 1_000)
}

/// Portfolio scheduling.
pub mod portfolio {
    use super::milliseconds;

    /// The first time slice. Small programs finish within it.
    pub const FIRST_SLICE_FUEL: u64 = milliseconds(20);
    /// The factor by which time slices grow from one round to the next.
    pub const SLICE_GROWTH: u64 = 3;
    /// The least slice of an engine that runs alone. An aborted BMC iteration restarts, so short slices waste fuel.
    pub const MIN_EXCLUSIVE_FUEL: u64 = milliseconds(3_000);
    /// The timeout divided by this is spent on improving a result that could already be reported.
    pub const REFINEMENT_TIMEOUT_DIVISOR: f64 = 6.0;
    /// For showing that the assumptions leave the inputs few enough values to enumerate.
    pub const INPUT_DOMAIN_FUEL: u64 = milliseconds(2_000);
    /// For `dump` and `decode` to find out whether `--modular` needs the real calls.
    pub const MODULAR_FALLBACK_FUEL: u64 = milliseconds(3_000);
}

/// Minimizing and replaying counterexamples.
pub mod witness {
    use super::milliseconds;

    pub const MINIMIZATION_FUEL: u64 = milliseconds(125);
    pub const MINIMIZATION_FUEL_PER_STEP: u64 = 8;
    /// For finding an infinite execution again after the program of a saved lasso was edited.
    pub const REPLAY_NONTERMINATION_FUEL: u64 = milliseconds(2_000);
}

/// Bounded model checking. A budget with a factor or a divisor also grows with the fuel that the iteration has used.
pub mod bmc {
    use super::milliseconds;

    /// The fuel for increasing bounds, as a multiple of the refinement fuel.
    pub const BOUND_INCREASE_FACTOR: u64 = 2;
    /// The refinement fuel is divided by this where no bound can be enough.
    pub const UNBOUNDED_INCREASE_DIVISOR: u64 = 6;
    /// For refuting the violation condition with a decision diagram, before the solver is asked.
    pub const DECISION_DIAGRAM_FUEL: u64 = milliseconds(100);
    /// For a proof from the counting axioms, without the matching.
    pub const COUNTING_PROOF_FUEL: u64 = milliseconds(1_000);
    /// For preferring a violated precondition to the violation that it causes.
    pub const PRECONDITION_QUERY_FUEL: u64 = milliseconds(1_000);
    /// For each heuristic schedule.
    pub const HEURISTIC_SCHEDULE_FUEL: u64 = milliseconds(50);
    pub const HEURISTIC_SCHEDULE_FACTOR: u64 = 4;
    /// For finding the unreachable assertions and clauses.
    pub const COVERAGE_FUEL: u64 = milliseconds(100);
    pub const COVERAGE_DIVISOR: u64 = 2;
    /// For executing one iteration of a wildcard loop in isolation, which may diverge on symbolic values.
    pub const LOOP_ITERATION_FUEL: u64 = milliseconds(20);
    pub const LOOP_ITERATION_FUEL_PER_ELEMENT: u64 = 200;
    /// For all comparisons of send and receive guards in one unrolling.
    pub const GUARD_COMPARISON_FUEL: u64 = milliseconds(100);
    /// For one query about whether two iterations commute.
    pub const COMMUTATIVITY_QUERY_FUEL: u64 = milliseconds(1_000);
    /// Up to this many consistent cuts, a spec's monitor runs over the cuts rather than over event ranks.
    pub const MAX_MONITOR_CUTS: usize = 20_000;
}

/// Explicit-state search.
pub mod explicit {
    use super::milliseconds;

    /// Beside the SMT engine, a search that exceeds its slice by this factor and this margin is restarted.
    pub const SLICE_OVERRUN_FACTOR: u64 = 4;
    pub const SLICE_OVERRUN_FUEL: u64 = milliseconds(100);
}

/// Searching for infinite executions.
pub mod nontermination {
    use super::milliseconds;

    /// The least fuel for examining one execution prefix.
    pub const PROBE_FUEL: u64 = milliseconds(250);
    /// The search for a lasso gets the remaining fuel, or this much if that is unlimited, divided by the divisor.
    pub const LASSO_SEARCH_FUEL: u64 = milliseconds(1_000);
    pub const LASSO_SEARCH_DIVISOR: u64 = 8;
    /// For finding a recurrent set of one loop or recursion.
    pub const RECURRENT_SET_FUEL: u64 = milliseconds(50);
}

/// Induction, and the searches that `prove` runs beside it.
pub mod induction {
    use super::milliseconds;

    /// For finding a violation before the induction.
    pub const INITIAL_SEARCH_FUEL: u64 = milliseconds(20);
    /// For finding a violation after a failed induction, or vacuity after a successful one.
    pub const FINAL_SEARCH_FUEL: u64 = milliseconds(1_000);
    /// For an induction when an exhaustive search has already given the verdict.
    pub const OPTIONAL_INDUCTION_FUEL: u64 = milliseconds(500);
    /// For running Houdini on the relational candidates.
    pub const RELATIONAL_CANDIDATE_FUEL: u64 = milliseconds(4_000);
    /// For each k above 1.
    pub const K_INDUCTION_FUEL: u64 = milliseconds(1_000);
    /// For trying a failed obligation again with a round of E-matching.
    pub const MATCHING_ATTEMPT_FUEL: u64 = milliseconds(250);
    /// For finding a small counterexample to induction: for each prefix length, and for each query.
    pub const COUNTEREXAMPLE_PREFIX_FUEL: u64 = milliseconds(4_000);
    pub const COUNTEREXAMPLE_QUERY_FUEL: u64 = milliseconds(1_000);
    /// For evaluating the invariants on a counterexample to induction.
    pub const COUNTEREXAMPLE_EVALUATION_FUEL: u64 = milliseconds(1_000);
}

/// What solver calls cost.
pub mod solver {
    use super::milliseconds;

    /// For each unit of Z3's deterministic resource count.
    pub const FUEL_PER_Z3_UNIT: u64 = 6;
    pub const Z3_STARTUP_FUEL: u64 = milliseconds(10);
    pub const Z3_FUEL_PER_DEFINITION: u64 = 10;
    /// An external solver reports no resource count, so a query is charged by its size.
    pub const EXTERNAL_QUERY_FUEL: u64 = milliseconds(5);
    pub const EXTERNAL_FUEL_PER_DEFINITION: u64 = 400;
    /// A long wait is charged at a quarter of the usual rate, so that an optional query cannot take all the time.
    pub const EXTERNAL_FUEL_PER_MILLISECOND: u64 = milliseconds(1) / 4;
}
