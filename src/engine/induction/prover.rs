//! The proof strategy: induction with increasingly expensive candidate invariants, and then k-induction.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::candidates::{CandidateInvariants, CandidateLevel};
use super::counterexample::{CounterexampleToInduction, find_counterexample};
use super::instantiation::InstantiationConfig;
use super::interval_analysis::compute_abstract_states;
use super::obligation::{InvariantMode, Obligation, ObligationKind, ProofContext};
use super::support::check_supported;
use crate::base::budget;
use crate::base::tuning::induction::{K_INDUCTION_FUEL, MATCHING_ATTEMPT_FUEL, RELATIONAL_CANDIDATE_FUEL};
use crate::ir::Harness;
use crate::smt::solver::{ScriptOptions, Solver, write_script};
use crate::smt::term::{Query, with_new_arena};

/// The largest k of k-induction.
const MAX_K: usize = 4;
/// The most rounds of E-matching that spurious counterexamples lead to.
const MAX_MATCHING_ROUNDS: usize = 2;

/// The result of `prove` for one harness.
#[derive(Clone, Debug, Default)]
pub struct Proof {
    pub proved: Vec<String>,
    pub not_proved: Vec<String>,
    /// The k of k-induction, or 0 if the result is from an exhaustive search.
    pub depth: usize,
    pub counterexample: Option<CounterexampleToInduction>,
}

pub struct InductionProver<'p> {
    context: ProofContext<'p>,
    /// The current k.
    depth: usize,
    instantiation: InstantiationConfig,
    pub solver: Solver,
}

impl<'p> InductionProver<'p> {
    /// Runs the interval analysis. Returns `None` if no inputs satisfy the assumptions.
    pub fn new(harness: &'p Harness, process_count: usize, mut solver: Solver) -> Option<Self> {
        check_supported(harness);
        let abstract_states = compute_abstract_states(harness, process_count, &mut solver)?;
        tracing::debug!(location_count = abstract_states.all_locations().count(), "interval analysis finished");
        let context = ProofContext { harness, abstract_states, candidates: CandidateInvariants::default() };
        Some(InductionProver { context, depth: 1, instantiation: InstantiationConfig::default(), solver })
    }

    /// The k for which k-induction succeeds, or a counterexample to 1-induction.
    pub fn prove(&mut self) -> Result<usize, CounterexampleToInduction> {
        loop {
            let failed = match self.try_induction() {
                Ok(depth) => return Ok(depth),
                Err(failed) => failed,
            };
            tracing::debug!(?failed, "searching for a counterexample to induction");
            if let Some(counterexample) =
                find_counterexample(&self.context, failed, self.instantiation, &mut self.solver)
            {
                return Err(counterexample);
            }
            // No counterexample was confirmed, so quantifier instances may be missing.
            if self.instantiation.matching_rounds == MAX_MATCHING_ROUNDS {
                budget::abort_limit_exceeded(
                    "the induction failed, but no counterexample to it could be confirmed; the quantifiers \
                     may need more instances than `prove` finds",
                );
            }
            self.instantiation.matching_rounds += 1;
        }
    }

    /// The k for which k-induction succeeds, or an obligation of 1-induction that fails.
    fn try_induction(&mut self) -> Result<usize, ObligationKind> {
        for level in [CandidateLevel::WithoutInvariants, CandidateLevel::Predicates] {
            self.run_houdini(level);
            let Some(failed) = self.find_failed_obligation() else { return Ok(1) };
            if self.try_matching(failed) && self.find_failed_obligation().is_none() {
                return Ok(1);
            }
        }
        // An aborted run of Houdini leaves candidates that are not inductive, so it must be undone.
        let inductive_candidates = self.context.candidates.clone();
        if budget::try_with_fuel(RELATIONAL_CANDIDATE_FUEL, || self.run_houdini(CandidateLevel::Relational)).is_none() {
            self.context.candidates = inductive_candidates;
        }
        let Some(failed) = self.find_failed_obligation() else { return Ok(1) };
        for depth in 2..=MAX_K {
            tracing::debug!(depth, "trying k-induction");
            self.depth = depth;
            let Some(failure) = budget::try_with_fuel(K_INDUCTION_FUEL, || self.find_failed_obligation()) else {
                break;
            };
            if failure.is_none() {
                return Ok(depth);
            }
        }
        self.depth = 1;
        Err(failed)
    }

    /// Enables a first round of E-matching if that quickly proves the obligation `failed`. Returns whether it did.
    fn try_matching(&mut self, failed: ObligationKind) -> bool {
        if self.instantiation.matching_rounds > 0 {
            return false;
        }
        self.instantiation.matching_rounds = 1;
        let check = || {
            self.with_obligation(failed, InvariantMode::Checked, |obligation, solver| {
                obligation.system.instantiator.has_quantifiers() && obligation.is_valid(solver)
            })
        };
        let is_proved = budget::try_with_fuel(MATCHING_ATTEMPT_FUEL, check).unwrap_or(false);
        if !is_proved {
            self.instantiation.matching_rounds = 0;
        }
        is_proved
    }

    /// Builds an obligation in a new term arena, and passes it to `body`.
    fn with_obligation<T>(
        &mut self,
        kind: ObligationKind,
        mode: InvariantMode,
        body: impl FnOnce(&Obligation, &mut Solver) -> T,
    ) -> T {
        with_new_arena(|| body(&Obligation::new(&self.context, kind, mode, self.instantiation), &mut self.solver))
    }

    /// Houdini's algorithm: removes the candidates that the initial state or a step refutes, until none is refuted.
    fn run_houdini(&mut self, level: CandidateLevel) {
        tracing::debug!(?level, "running Houdini");
        let states = &self.context.abstract_states;
        self.context.candidates = CandidateInvariants::generate(self.context.harness, states, level);
        let mode = match level {
            CandidateLevel::WithoutInvariants => InvariantMode::Ignored,
            CandidateLevel::Predicates | CandidateLevel::Relational => InvariantMode::Assumed,
        };
        let all_steps = states.all_locations().map(ObligationKind::InductiveStep).collect_vec();
        self.remove_refuted_candidates(BTreeSet::from([ObligationKind::INITIATION]), mode);
        // A step may rely on a candidate of another process, so the candidates are known to be inductive only after a
        // pass over all steps that removes none.
        while self.remove_refuted_candidates(all_steps.iter().copied().collect(), mode) {}
    }

    /// Removes the candidates that the obligations of `worklist` refute. Returns whether it removed any.
    fn remove_refuted_candidates(&mut self, mut worklist: BTreeSet<ObligationKind>, mode: InvariantMode) -> bool {
        let mut has_changed = false;
        while let Some(kind) = worklist.pop_first() {
            for id in self.with_obligation(kind, mode, |obligation, solver| obligation.find_refuted_candidates(solver))
            {
                self.context.candidates.remove(id);
                // The step from that location can now start in more states.
                worklist.insert(ObligationKind::InductiveStep(id.at));
                has_changed = true;
            }
        }
        has_changed
    }

    /// The obligations of k-induction for the current k.
    fn list_obligations(&self) -> Vec<ObligationKind> {
        let mut kinds = (0..self.depth).map(|step_count| ObligationKind::BaseCase { step_count }).collect_vec();
        if self.depth == 1 {
            let locations = self.context.abstract_states.all_locations();
            let reachable = locations.filter(|&at| self.context.candidates.may_reach(at));
            kinds.extend(reachable.map(ObligationKind::InductiveStep));
        } else {
            kinds.push(ObligationKind::KInductiveStep { step_count: self.depth });
        }
        kinds
    }

    fn find_failed_obligation(&mut self) -> Option<ObligationKind> {
        self.list_obligations().into_iter().find(|&kind| {
            !self.with_obligation(kind, InvariantMode::Checked, |obligation, solver| obligation.is_valid(solver))
        })
    }

    /// A file name and an SMT-LIB script for each obligation. The proof is valid if all are unsatisfiable.
    pub fn render_obligations(&mut self) -> Vec<(String, String)> {
        let process_count = self.context.abstract_states.process_count();
        let mut scripts = Vec::new();
        for (index, kind) in self.list_obligations().into_iter().enumerate() {
            let (name, description) = self.describe_obligation(kind);
            let heading = [
                format!("A minimp proof obligation for {process_count} process(es), about {description}"),
                "It holds if this is unsat.".to_owned(),
            ];
            let script = self.with_obligation(kind, InvariantMode::Checked, |obligation, _| {
                let fails = obligation.failure_condition() | !obligation.preserves_candidates();
                let query = Query::new(&[
                    (
                        "The invariants and auxiliary invariants in the pre-state, and the transitions",
                        &obligation.axioms,
                    ),
                    ("A run-time error, or an invariant that is false in the post-state", &[fails]),
                ]);
                write_script(&query, &ScriptOptions { heading: &heading, ..ScriptOptions::default() })
            });
            scripts.push((format!("n{process_count}-{index:03}-{name}.smt2"), script));
        }
        scripts
    }

    /// A name for the file of an obligation, and a description for its heading.
    fn describe_obligation(&self, kind: ObligationKind) -> (String, String) {
        match kind {
            ObligationKind::INITIATION => ("start".to_owned(), "the initial state".to_owned()),
            ObligationKind::BaseCase { step_count } => {
                (format!("base{step_count}"), format!("{step_count} step(s) from the initial state"))
            }
            ObligationKind::KInductiveStep { step_count } => {
                ("step".to_owned(), format!("any {step_count} consecutive steps"))
            }
            ObligationKind::InductiveStep(source) => {
                let program = &self.context.harness.program;
                let span = program.code[self.context.abstract_states.pc(source)].span;
                let pid = source.pid;
                let line = program.sources.line(span);
                let snippet = program.sources.snippet(span);
                (format!("p{pid}-line{line}"), format!("the step of process {pid} at line {line}: {snippet}"))
            }
        }
    }
}
