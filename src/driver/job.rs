//! A job checks one harness at one process count: it selects the engines, and validates the result that they return.

use std::sync::Arc;

use super::options::Engine;
use super::portfolio::{Member, Portfolio, PortfolioSummary, Schedulable, TimeSlice};
use super::validate::{validate_goals, validate_witness};
use super::verdict::{JobResult, JobStatus, derive_status, is_reportable_partial_result};
use crate::base::budget::{self, AbortReason, Deadline};
use crate::base::source::Diagnostic;
use crate::base::tuning::portfolio::INPUT_DOMAIN_FUEL;
use crate::engine::bmc::BmcEngine;
use crate::engine::explicit::{InputSpace, NotEnumerable, find_input_space};
use crate::engine::nontermination::{ExplicitEngine, SearchRole};
use crate::engine::{EngineConfig, Stats};
use crate::ir::{Effects, Harness, Instance};
use crate::machine::EngineResult;

/// The names of phases in `--stats`.
const SEARCH_PHASE: &str = "search";
const REPLAY_PHASE: &str = "replay";

const EXPLICIT_PRIORITY: u8 = 2;
const SMT_PRIORITY: u8 = 1;

/// What a job checks.
#[derive(Clone, Copy)]
pub struct JobTarget<'p> {
    /// The shared owner of `instance.harness`, for the result.
    pub harness: &'p Arc<Harness>,
    pub instance: Instance<'p>,
}

pub struct Job<'p> {
    target: JobTarget<'p>,
    /// The value of `--engine`.
    selected_engine: Engine,
    config: &'p EngineConfig,
    portfolio: Portfolio<'p>,
    /// The validated decision of the portfolio.
    result: Option<JobResult>,
    stats: Stats,
}

impl<'p> Job<'p> {
    /// Fails if `selected_engine` is the explicit engine and the inputs cannot be enumerated.
    pub fn new(target: JobTarget<'p>, selected_engine: Engine, config: &'p EngineConfig) -> Result<Self, Diagnostic> {
        let instance = target.instance;
        let mut portfolio = Portfolio::new(instance.bound);
        match selected_engine {
            Engine::Auto | Engine::Smt => portfolio.add_member(create_smt_member(instance, config)),
            Engine::Explicit => {
                let inputs = find_input_space(instance, Some(config.new_solver())).map_err(describe_not_enumerable)?;
                portfolio.add_member(create_explicit_member(instance, config, inputs, SearchRole::Alone));
            }
        }
        Ok(Job { target, selected_engine, config, portfolio, result: None, stats: Stats::default() })
    }

    pub fn is_verified(&self) -> bool {
        self.result.as_ref().is_some_and(|result| matches!(result.status, JobStatus::Verified))
    }

    /// Stops the engines, because their result is no longer needed.
    pub fn cancel(&mut self) {
        self.portfolio.cancel();
    }

    /// Stops the engines and returns the best result that is known.
    pub fn finish(self) -> JobResult {
        let Job { target, selected_engine, config, portfolio, result, mut stats } = self;
        let deadline = Deadline::current();
        let PortfolioSummary { partial_result, abort_reason, stats: engine_stats } = portfolio.finish(&deadline);
        stats.merge(&engine_stats);
        if let Some(result) = result {
            return JobResult { stats, ..result };
        }

        let engine = if selected_engine == Engine::Explicit { Engine::Explicit } else { Engine::Smt };
        let result = match partial_result {
            Some(mut summary) if is_reportable_partial_result(&summary, abort_reason.as_ref()) => {
                if deadline.abort_reason().is_some() {
                    // Replaying a goal witness would abort, and the bounded result would be lost.
                    summary.goals.clear();
                }
                let result = EngineResult::NoViolation(summary);
                stats.time_phase(REPLAY_PHASE, || target.validate(config, engine, result, abort_reason, &deadline))
            }
            _ => target.build_result(engine, JobStatus::Unknown(abort_reason.unwrap_or(AbortReason::OutOfFuel))),
        };
        tracing::debug!(process_count = result.process_count, verdict = ?result.verdict(), "job ended undecided");
        JobResult { stats, ..result }
    }

    /// Adds the members that are costly to set up. This is part of the first slice, which jobs run in parallel.
    fn start(&mut self, deadline: &Deadline) {
        tracing::debug!(engine = %self.selected_engine, "starting the job");
        // `--stats` lists this phase even if the explicit engine does not run.
        self.stats.phases.entry(SEARCH_PHASE).or_default();
        let instance = self.target.instance;
        if self.selected_engine == Engine::Auto
            && let Some(inputs) = find_enumerable_inputs(instance, self.config, deadline)
        {
            self.portfolio.add_member(create_explicit_member(instance, self.config, inputs, SearchRole::BesideSmt));
        }
    }
}

impl Schedulable for Job<'_> {
    fn run_slice(&mut self, deadline: &Deadline, slice: TimeSlice) {
        let target = self.target;
        let function = target.harness.program.entry_function().name.as_str();
        let process_count = target.instance.process_count;
        tracing::debug!(function, process_count, ?slice, "scheduling a job");
        if !self.portfolio.has_started() {
            self.start(deadline);
        }
        let Some(decision) = self.portfolio.run_slice(deadline, slice) else { return };
        let engine = decision.engine;
        let result = match decision.result {
            Ok(result) => {
                self.stats.time_phase(REPLAY_PHASE, || target.validate(self.config, engine, result, None, deadline))
            }
            Err(internal_error) => target.build_result(engine, JobStatus::Unknown(internal_error)),
        };
        tracing::debug!(function, process_count, %engine, verdict = ?result.verdict(), "job decided");
        self.result = Some(result);
    }

    fn is_done(&self) -> bool {
        self.portfolio.is_done()
    }

    fn has_violation(&self) -> bool {
        self.result.as_ref().is_some_and(|result| result.execution().is_some())
    }
}

impl JobTarget<'_> {
    pub fn build_result(self, engine: Engine, status: JobStatus) -> JobResult {
        JobResult::new(self.harness, self.instance.process_count, engine, status)
    }

    /// Replays the witnesses in `result`. `abort_reason` is why its bounds were not increased further.
    fn validate(
        self,
        config: &EngineConfig,
        engine: Engine,
        result: EngineResult,
        abort_reason: Option<AbortReason>,
        deadline: &Deadline,
    ) -> JobResult {
        let replay_witnesses = || match result {
            EngineResult::Violation(witness) => {
                let execution = validate_witness(self.instance, config, &witness);
                self.build_result(engine, JobStatus::Violation(Box::new(execution)))
            }
            EngineResult::NoViolation(summary) => {
                let goals = validate_goals(self.instance, config, &summary.goals);
                let status = derive_status(self.instance, &summary, abort_reason);
                JobResult { goals, reached: summary.reached, ..self.build_result(engine, status) }
            }
        };
        let run = budget::run_with_budget(deadline.clone(), budget::UNLIMITED, replay_witnesses);
        run.result.unwrap_or_else(|reason| self.build_result(engine, JobStatus::Unknown(reason)))
    }
}

/// A user who selects a solver or an encoding expects it to be used. Otherwise the explicit engine runs first, since
/// a small search is over before Z3 would have started.
fn is_smt_first(config: &EngineConfig) -> bool {
    config.solver_command.is_some() || !config.reduce
}

fn create_smt_member<'p>(instance: Instance<'p>, config: &'p EngineConfig) -> Member<'p> {
    Member {
        kind: Engine::Smt,
        engine: Box::new(BmcEngine::new(instance, config)),
        priority: SMT_PRIORITY,
        runs_in_first_slice: is_smt_first(config),
        prefers_long_slices: true,
        is_unbounded: false,
        timed_phase: None,
    }
}

fn create_explicit_member<'p>(
    instance: Instance<'p>,
    config: &'p EngineConfig,
    inputs: InputSpace,
    role: SearchRole,
) -> Member<'p> {
    Member {
        kind: Engine::Explicit,
        engine: Box::new(ExplicitEngine::new(instance, inputs, config, role)),
        priority: EXPLICIT_PRIORITY,
        runs_in_first_slice: !is_smt_first(config),
        prefers_long_slices: false,
        is_unbounded: true,
        timed_phase: Some(SEARCH_PHASE),
    }
}

/// The inputs of `instance`, if the explicit engine can enumerate them.
fn find_enumerable_inputs(instance: Instance, config: &EngineConfig, deadline: &Deadline) -> Option<InputSpace> {
    let find_inputs = |solver, fuel| {
        let run = budget::run_with_budget(deadline.clone(), fuel, || find_input_space(instance, solver));
        run.result.ok()?.ok()
    };
    // Solver queries for the input domains pay off only if no bound may be enough for the SMT engine.
    let harness = instance.harness;
    let may_be_unbounded = instance.bound.is_none()
        && (harness.may_diverge() || harness.effects.intersects(Effects::FOREVER | Effects::RECURSION));
    let inputs = find_inputs(None, budget::UNLIMITED);
    if inputs.is_none() && may_be_unbounded {
        return find_inputs(Some(config.new_solver()), INPUT_DOMAIN_FUEL);
    }
    inputs
}

fn describe_not_enumerable(NotEnumerable { reason, span }: NotEnumerable) -> Diagnostic {
    Diagnostic::at(span, format!("the explicit engine needs finite inputs and choices, but {reason}"))
        .with_help("give it a small range, fix it with `-D`, or omit `--engine explicit`")
}
