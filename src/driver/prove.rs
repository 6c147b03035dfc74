//! The `prove` command: k-induction for the proof, and the portfolio for violations and vacuity.
//!
//! It has three phases: a short search, one induction attempt for each instance, and a longer search on the instances
//! that the induction has not decided. The induction is not a portfolio member, since it cannot be suspended.

use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;

use super::check::Properties;
use super::job::Job;
use super::options::{Engine, Options};
use super::portfolio::count_jobs_before_violation;
use super::program::Program;
use super::report::Report;
use super::verdict::{JobResult, JobStatus, ProofSource, select_proof_source};
use crate::base::budget::{self, Deadline};
use crate::base::source::Diagnostic;
use crate::base::tuning::induction::{FINAL_SEARCH_FUEL, INITIAL_SEARCH_FUEL, OPTIONAL_INDUCTION_FUEL};
use crate::base::verdict::Verdict;
use crate::engine::bmc::find_inevitable_failed_assumption;
use crate::engine::induction::{InductionProver, Proof};
use crate::engine::{EngineConfig, Stats};
use crate::ir::{Effects, Harness, Instance};
use crate::smt::term;

/// A proof obligation as SMT-LIB.
pub struct ObligationScript {
    pub file_name: String,
    pub text: String,
}

/// An induction attempt on one instance.
struct InductionTask<'p> {
    original_harness: &'p Harness,
    /// `original_harness` without the properties that induction does not cover.
    safety_harness: &'p Arc<Harness>,
    process_count: usize,
    fuel: u64,
    exports_scripts: bool,
}

struct InductionOutcome {
    result: JobResult,
    /// The properties that a proof of this instance covers, whichever engine finds it.
    scope: Proof,
    scripts: Vec<ObligationScript>,
}

/// Proves the safety properties for executions of any length. Appends the proof obligations to `scripts`, if given.
pub fn prove(program: &Program, mut scripts: Option<&mut Vec<ObligationScript>>) -> Report {
    let exports_scripts = scripts.is_some();
    program.run_to_report(|| {
        program.test_external_solver()?;
        for harness in &program.harnesses {
            check_supported(harness, &program.options)?;
        }
        let safety_harnesses = program.harnesses.iter().map(|harness| build_safety_harness(harness)).collect_vec();
        let mut jobs = program.create_jobs(&safety_harnesses, Properties::SafetyOnly)?;
        program.run_jobs(&mut jobs, INITIAL_SEARCH_FUEL);

        let tasks = plan_inductions(program, &safety_harnesses, &jobs, exports_scripts);
        let inductions: Vec<InductionOutcome> = tasks.into_par_iter().map(|task| task.run(program)).collect();
        for (job, induction) in jobs.iter_mut().zip(&inductions) {
            if !needs_final_search(&induction.result) {
                job.cancel();
            }
        }
        program.run_jobs(&mut jobs, FINAL_SEARCH_FUEL);

        let mut inductions = inductions.into_iter();
        let mut results = Vec::new();
        for job in jobs {
            let mut result = job.finish();
            if let Some(mut induction) = inductions.next() {
                if let Some(scripts) = &mut scripts {
                    scripts.append(&mut induction.scripts);
                }
                result = select_result(result, induction, &program.config);
            }
            results.push(result);
        }
        Ok(results)
    })
}

/// Runs only the induction, so that no search can hide a wrong proof.
#[cfg(test)]
pub fn prove_by_induction(program: &Program) -> Report {
    program.run_to_report(|| {
        let task = InductionTask {
            original_harness: &program.harnesses[0],
            safety_harness: &build_safety_harness(&program.harnesses[0]),
            process_count: *program.process_counts.start(),
            fuel: budget::UNLIMITED,
            exports_scripts: false,
        };
        Ok(vec![task.run(program).result])
    })
}

fn check_supported(harness: &Harness, options: &Options) -> Result<(), Diagnostic> {
    if options.modular || options.bound.is_some() {
        return Err(Diagnostic::without_span(
            "`prove` covers executions of any length, so it takes neither `--modular` nor `--bound`",
        ));
    }
    let analysis = &harness.effect_analysis;
    for function_id in analysis.reachable_functions(harness.program.entry.function) {
        if analysis.is_recursive[function_id] {
            let function = &harness.program.functions[function_id];
            let message = format!("`prove` cannot handle recursion, and `{}` is recursive", function.name);
            return Err(Diagnostic::at(function.span, message).with_help("write it as a loop, or use `check`"));
        }
    }
    Ok(())
}

/// `harness` without the properties that induction does not cover. It has the same executions, and fewer violations.
fn build_safety_harness(harness: &Harness) -> Arc<Harness> {
    let mut program = harness.program.clone();
    program.specs.clear();
    program.goals.clear();
    program.allow_unreceived = true;
    for function in &mut program.functions {
        if let Some(contract) = &mut function.contract {
            contract.is_collective = false;
        }
    }
    Arc::new(Harness::new(program))
}

/// A proof of depth 0 that lists which properties of `harness` are covered and which are not.
fn describe_proof_scope(harness: &Harness) -> Proof {
    let program = &harness.program;

    let mut proved = program.invariants.iter().map(|invariant| format!("invariant `{}`", invariant.name)).collect_vec();
    if harness.has_assertions() {
        proved.push("assertions".into());
    }
    if harness.has_contracts() {
        proved.push("contract clauses about one process".into());
    }
    proved.push("no undefined value or other run-time error".into());

    let mut not_proved = ["deadlock", "termination", "unreceived messages"].map(str::to_owned).to_vec();
    for function in harness.reachable_functions().filter(|function| function.is_collective()) {
        not_proved.push(format!("the collective clauses of `{}`", function.name));
    }
    not_proved.extend(program.specs.iter().map(|spec| format!("spec `{}`", spec.name)));
    not_proved.extend(program.goals.iter().map(|goal| format!("goal `{}`", goal.name)));
    Proof { proved, not_proved, ..Proof::default() }
}

/// One task for each of the `jobs` before the first violation, or for all of them if scripts are exported.
fn plan_inductions<'p>(
    program: &'p Program,
    safety_harnesses: &'p [Arc<Harness>],
    jobs: &[Job],
    exports_scripts: bool,
) -> Vec<InductionTask<'p>> {
    // Only `--modular` has harnesses that do not apply to every process count.
    debug_assert_eq!(jobs.len(), program.process_counts.clone().count() * safety_harnesses.len());
    let task_count = if exports_scripts { jobs.len() } else { count_jobs_before_violation(jobs) };
    let instances = itertools::iproduct!(program.process_counts.clone(), 0..safety_harnesses.len());
    let mut tasks = Vec::new();
    for (job, (process_count, harness_index)) in jobs[..task_count].iter().zip(instances) {
        let is_optional = job.is_verified() && !exports_scripts;
        tasks.push(InductionTask {
            original_harness: &program.harnesses[harness_index],
            safety_harness: &safety_harnesses[harness_index],
            process_count,
            fuel: if is_optional { OPTIONAL_INDUCTION_FUEL } else { budget::UNLIMITED },
            exports_scripts,
        });
    }
    tasks
}

impl InductionTask<'_> {
    fn run(&self, program: &Program) -> InductionOutcome {
        let process_count = self.process_count;
        program.config.report_progress(|| format!("{process_count} processes: proving by induction"));
        tracing::debug!(process_count, fuel = self.fuel, "starting the induction");
        let scope = describe_proof_scope(self.original_harness);
        let mut scripts = Vec::new();
        let mut stats = Stats::default();
        let run_prover = || {
            let solver = program.config.new_solver();
            let Some(mut prover) = InductionProver::new(self.safety_harness, process_count, solver) else {
                return JobStatus::Skipped { failed_assumption: None };
            };
            let proof = match prover.prove() {
                Ok(depth) => Proof { depth, ..scope.clone() },
                Err(counterexample) => Proof { depth: 1, counterexample: Some(counterexample), ..scope.clone() },
            };
            if self.exports_scripts {
                let prefix = self.build_file_name_prefix(program);
                for (name, text) in prover.render_obligations() {
                    scripts.push(ObligationScript { file_name: format!("{prefix}{name}"), text });
                }
            }
            stats.record_solver(prover.solver.stats);
            JobStatus::Induction(Box::new(proof))
        };
        let run = budget::run_with_budget(program.deadline.clone(), self.fuel, || term::with_new_arena(run_prover));
        let status = run.result.unwrap_or_else(JobStatus::Unknown);
        tracing::debug!(process_count, verdict = ?status.verdict(), "induction finished");
        let result = JobResult { stats, ..JobResult::new(self.safety_harness, process_count, Engine::Smt, status) };
        InductionOutcome { result, scope, scripts }
    }

    /// Distinguishes the scripts of several entry functions.
    fn build_file_name_prefix(&self, program: &Program) -> String {
        if program.harnesses.len() > 1 {
            format!("{}-", self.original_harness.program.entry_function().name)
        } else {
            String::new()
        }
    }
}

/// Whether the search must continue: after a failed induction to find a violation, and after a proof that involves an
/// `assume` because only a search can show that it is not vacuous.
fn needs_final_search(induction_result: &JobResult) -> bool {
    match induction_result.verdict() {
        Some(Verdict::Unknown) => true,
        Some(Verdict::Verified) => induction_result.harness.effects.contains(Effects::ASSUME),
        _ => false,
    }
}

fn select_result(search_result: JobResult, induction: InductionOutcome, config: &EngineConfig) -> JobResult {
    match select_proof_source(&search_result.status, &induction.result.status) {
        ProofSource::Search => search_result,
        ProofSource::ExhaustiveSearch => {
            JobResult { status: JobStatus::Induction(Box::new(induction.scope)), ..search_result }
        }
        ProofSource::Induction => induction.result,
        ProofSource::PossiblyVacuousInduction => check_vacuity(induction.result, config),
    }
}

/// Qualifies a proof for which no search has found an execution that passes every `assume`.
fn check_vacuity(mut result: JobResult, config: &EngineConfig) -> JobResult {
    if !result.harness.effects.contains(Effects::ASSUME) {
        return result;
    }
    let instance =
        Instance { harness: &result.harness, process_count: result.process_count, bound: None, is_safety_only: true };
    let find_failed_assumption = || term::with_new_arena(|| find_inevitable_failed_assumption(instance, config));
    let run = budget::run_with_budget(Deadline::current(), FINAL_SEARCH_FUEL, find_failed_assumption);
    if let Ok(Some(span)) = run.result {
        result.status = JobStatus::Vacuous { failed_assumption: Some(span) };
    } else if let JobStatus::Induction(proof) = &mut result.status {
        proof.not_proved.push("that some execution escapes every `assume`".into());
    }
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    fn get_induction_verdict(text: &str) -> Verdict {
        let options = Options { nprocs: Some(3..=3), ..Options::default() };
        prove_by_induction(&Program::parse("a.mmp", text, &options).ok().unwrap()).verdict()
    }

    #[test]
    fn candidate_invariant_is_dropped_with_the_candidate_that_supported_it() {
        let text = "shared int s = 0; shared bool ready = false; shared bool go = false;
            invariant waits: ready ==> \\at(waiting)@0;
            void writer() {
              atomic { go = false; s = 0; ready = true; }
              forever { waiting: atomic { await go; if (s == 0) s = 1; } }
            }
            void reader() { await ready; int x = s; assert x == 0; }
            int main() { if (PID == 0) writer(); else if (PID == 1) reader(); else go = true; }";
        assert_eq!(get_induction_verdict(text), Verdict::Unknown);
    }

    #[test]
    fn runtime_error_in_a_tag_occurs_without_a_message() {
        assert_eq!(
            get_induction_verdict("input int d; int main() { int x; recv x from 0 tag 1 / d; }"),
            Verdict::Unknown
        );
    }

    #[test]
    fn sum_of_an_outer_variable_differs_from_sum_of_the_bound_variable() {
        let text = "input int n; assume n >= 2; int k = 0;
            invariant outer: \\forall i in 0 .. n; (\\sum j in 0 .. n; i) >= 0 || true;
            invariant own: (\\sum i in 0 .. n; i) == 0 || true;
            invariant wrong: k < 1000;
            int main() { forever k++; }";
        assert_eq!(get_induction_verdict(text), Verdict::Unknown);
    }

    #[test]
    fn runtime_error_is_found_in_a_step_that_also_sends() {
        let text = "input int n in -1 .. 2; int main() { atomic { int b[n] = 0; send b to 0; } }";
        assert_eq!(get_induction_verdict(text), Verdict::Unknown);
    }

    #[test]
    fn array_that_exceeds_its_length_bound_fails_the_proof() {
        let text = "input int n; assume n >= 0; int main() { int a[n] = 0; assert n < 100000; }";
        assert_eq!(get_induction_verdict(text), Verdict::Unknown);
    }
}
