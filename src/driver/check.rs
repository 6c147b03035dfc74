//! The `check` command: one job for each harness and process count, run by the portfolio scheduler.

use std::sync::Arc;

use super::job::{Job, JobTarget};
use super::modular::build_fallback_program;
use super::portfolio::{self, ScheduleLimits};
use super::program::Program;
use super::report::Report;
use crate::base::budget;
use crate::base::source::Diagnostic;
use crate::base::tuning::portfolio::MODULAR_FALLBACK_FUEL;
use crate::ir::{Harness, Instance};

/// The properties that jobs check.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Properties {
    All,
    /// All but deadlock and nontermination.
    SafetyOnly,
}

impl Program {
    /// Searches all executions for a violation, or proves that there is none.
    pub fn check(&self) -> Report {
        self.recheck_if_stubs_fail(self.check_harnesses(budget::UNLIMITED))
    }

    /// Returns `report`, unless its violation requires a check with the real calls instead of contract stubs.
    pub(super) fn recheck_if_stubs_fail(&self, report: Report) -> Report {
        match build_fallback_program(self, &report) {
            Some(unstubbed_program) => unstubbed_program.check(),
            None => report,
        }
    }

    /// The program that `check` would fall back to, as far as a search with fixed fuel shows.
    pub(super) fn find_fallback_program(&self) -> Option<Program> {
        if !self.options.modular {
            return None;
        }
        build_fallback_program(self, &self.check_harnesses(MODULAR_FALLBACK_FUEL))
    }

    fn check_harnesses(&self, max_slice_fuel: u64) -> Report {
        self.run_to_report(|| {
            self.test_external_solver()?;
            let mut jobs = self.create_jobs(&self.harnesses, Properties::All)?;
            self.run_jobs(&mut jobs, max_slice_fuel);
            Ok(jobs.into_iter().map(Job::finish).collect())
        })
    }

    pub(super) fn test_external_solver(&self) -> Result<(), Diagnostic> {
        let Some(command) = &self.options.solver else { return Ok(()) };
        command.self_test().map_err(|message| {
            Diagnostic::without_span(message).with_help(
                "`--solver` takes a command that reads SMT-LIB on its standard input, such as `cvc5` or `z3 -in`",
            )
        })
    }

    /// Each process count, in increasing order, with each of the `harnesses` whose caller exists at that count.
    pub(super) fn list_targets<'p>(&self, harnesses: &'p [Arc<Harness>], properties: Properties) -> Vec<JobTarget<'p>> {
        let is_safety_only = properties == Properties::SafetyOnly;
        let mut targets = Vec::new();
        for process_count in self.process_counts.clone() {
            for harness in harnesses {
                if harness.program.entry.caller.is_none_or(|caller| caller.index() < process_count) {
                    let instance = Instance { harness, process_count, bound: self.options.bound, is_safety_only };
                    targets.push(JobTarget { harness, instance });
                }
            }
        }
        targets
    }

    pub(super) fn create_jobs<'p>(
        &'p self,
        harnesses: &'p [Arc<Harness>],
        properties: Properties,
    ) -> Result<Vec<Job<'p>>, Diagnostic> {
        let targets = self.list_targets(harnesses, properties);
        targets.into_iter().map(|target| Job::new(target, self.options.engine, &self.config)).collect()
    }

    pub(super) fn run_jobs(&self, jobs: &mut [Job], max_slice_fuel: u64) {
        let refinement_fuel = self.config.refinement_fuel;
        portfolio::run_jobs(jobs, &ScheduleLimits { deadline: self.deadline.clone(), max_slice_fuel, refinement_fuel });
    }
}
