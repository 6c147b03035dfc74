//! The `dump` and `decode` commands: the BMC query as one SMT-LIB script, and a solver's model of it as an execution.

use std::collections::BTreeSet;
use std::hash::BuildHasher;
use std::path::Path;

use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::check::Properties;
use super::job::JobTarget;
use super::options::Engine;
use super::program::Program;
use super::report::Report;
use super::validate::validate_witness;
use super::verdict::{JobResult, JobStatus};
use crate::base::source::Diagnostic;
use crate::engine::bmc::{Formula, FormulaGoal, UnrolledInstance};
use crate::smt::solver::{ScriptOptions, SolverResponse, build_model, parse_response, write_script};
use crate::smt::term::{self, Cond, Query, Term};

/// What makes a dump satisfiable.
// The variants' names and doc comments are the values and the help text of a command-line option.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum QueryKind {
    /// The program has a violation within the bound
    #[default]
    Violation,
    /// Some execution reaches the bound
    Bound,
}

/// The part of a query that covers one instance.
struct Disjunct<'p> {
    target: JobTarget<'p>,
    formula: Formula<'p>,
    /// The conjunction of the formula's axioms and its goal.
    condition: Cond,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct BoundAtLine {
    line: usize,
    bound: usize,
}

/// The SMT-LIB script of the query. With `requests_model`, the script also asks for the values that `decode` needs.
pub fn dump(program: &Program, kind: QueryKind, requests_model: bool) -> Result<String, Box<Report>> {
    if let Some(unstubbed_program) = program.find_fallback_program() {
        return dump(&unstubbed_program, kind, requests_model);
    }
    let render_script = |query: &Query, disjuncts: &[Disjunct]| {
        let heading = build_heading(program, kind, disjuncts);
        let fingerprint = Some(compute_fingerprint(query));
        write_script(query, &ScriptOptions { heading: &heading, fingerprint, requests_model })
    };
    program.run_with_deadline(|| Ok(with_query(program, kind, render_script)))
}

/// Reports the execution in `solver_output`, which a solver printed for the dump of the same program and options.
pub fn decode(program: &Program, solver_output: &str) -> Report {
    let decode_to_report =
        |program: &Program| program.run_to_report(|| Ok(vec![decode_model(program, solver_output)?]));
    match program.find_fallback_program() {
        Some(unstubbed_program) => decode_to_report(&unstubbed_program),
        None => program.recheck_if_stubs_fail(decode_to_report(program)),
    }
}

fn decode_model(program: &Program, solver_output: &str) -> Result<JobResult, Diagnostic> {
    const HELP: &str = "dump with `--with-model`, and give `decode` the same file and options as `dump`";
    let values = match parse_response(solver_output).map_err(Diagnostic::without_span)? {
        SolverResponse::Unsat => {
            return Err(Diagnostic::without_span(
                "the solver answered `unsat`, so there is no counterexample to decode",
            ));
        }
        SolverResponse::Sat(values) if values.is_empty() => {
            return Err(Diagnostic::without_span("the solver answered `sat` but printed no model").with_help(HELP));
        }
        SolverResponse::Sat(values) => values,
    };
    with_query(program, QueryKind::Violation, |query, disjuncts| {
        let expected_fingerprint = Term::from(compute_fingerprint(query) as i64);
        if values.get(ScriptOptions::FINGERPRINT) != Some(&expected_fingerprint) {
            return Err(Diagnostic::without_span("this model belongs to another query").with_help(HELP));
        }
        let mut model = build_model(query, &values);
        let Some(disjunct) = disjuncts.iter().find(|disjunct| model.holds(disjunct.condition)) else {
            return Err(Diagnostic::without_span("this model does not satisfy the query"));
        };
        let witness = disjunct.formula.decode(&mut model);
        let execution = validate_witness(disjunct.target.instance, &program.config, &witness);
        Ok(disjunct.target.build_result(Engine::Smt, JobStatus::Violation(Box::new(execution))))
    })
}

/// Builds the query in a new term arena, and passes it to `f` with its disjuncts.
fn with_query<T>(program: &Program, kind: QueryKind, f: impl FnOnce(&Query, &[Disjunct]) -> T) -> T {
    let (goal, goal_title) = match kind {
        QueryKind::Violation => (FormulaGoal::Violation, "The goal: some step or state is a violation"),
        QueryKind::Bound => (FormulaGoal::BoundExceeded, "The goal: some process reaches the bound"),
    };
    term::with_new_arena(|| {
        let targets = program.list_targets(&program.harnesses, Properties::All);
        let unrolled_instances = targets
            .iter()
            .map(|target| UnrolledInstance::with_final_bounds(target.instance, &program.config))
            .collect_vec();
        let mut disjuncts = Vec::new();
        for (&target, unrolled) in targets.iter().zip(&unrolled_instances) {
            let formula = unrolled.encode(goal);
            let condition = formula.conjunction();
            disjuncts.push(Disjunct {
                target: JobTarget { instance: unrolled.instance, ..target },
                formula,
                condition,
            });
        }
        let query = if let [Disjunct { formula, .. }] = &disjuncts[..] {
            // A single formula keeps its titled sections, which makes the script readable.
            let axiom_sections = formula.axiom_sections();
            Query::new(&axiom_sections.chain([(goal_title, &[formula.goal_condition()][..])]).collect_vec())
        } else {
            Query::new(&[(goal_title, &[Cond::any(disjuncts.iter().map(|disjunct| disjunct.condition))])])
        };
        f(&query, &disjuncts)
    })
}

/// A 48-bit hash of `query`, by which `decode` recognizes the model of a different query.
fn compute_fingerprint(query: &Query) -> u64 {
    FxBuildHasher.hash_one(write_script(query, &ScriptOptions::default())) >> 16
}

/// The comment lines at the top of the script.
fn build_heading(program: &Program, kind: QueryKind, disjuncts: &[Disjunct]) -> Vec<String> {
    let sources = program.sources();
    let file_name = Path::new(&sources.files[0].name).file_name().unwrap_or_default().display();
    let meaning = match kind {
        QueryKind::Violation => "has a violation within the bounds",
        QueryKind::Bound => "has an execution that reaches a bound",
    };
    let mut heading = vec![format!("A minimp query: sat exactly when {file_name} {meaning}.")];
    for Disjunct { target, formula, .. } in disjuncts {
        let function_name = &target.harness.program.entry_function().name;
        heading.push(format!("It covers `{function_name}` with {} process(es).", target.instance.process_count));
        let bounds: BTreeSet<BoundAtLine> = formula
            .exceeded_bounds()
            .map(|exceeded| BoundAtLine { line: sources.line(exceeded.site.span), bound: exceeded.bound })
            .collect();
        for BoundAtLine { line, bound } in bounds {
            heading.push(format!("The bound at line {line} is {bound}."));
        }
    }
    heading
}
