//! Schedules the BMC iterations of all input partitions, and merges their results.

use std::collections::VecDeque;

use itertools::Itertools;
use rayon::prelude::*;

use super::iteration::{BmcIteration, IterationResult};
use super::partition::InputPartition;
use crate::base::budget::{self, AbortReason, BudgetedRun, Deadline};
use crate::engine::symbolic::Bounds;
use crate::engine::{Engine, EngineConfig, EngineStatus, Stats};
use crate::ir::Instance;
use crate::machine::{CoverageSummary, EngineResult};
use crate::smt::term;

/// How many partitions are checked in parallel. It is a constant, so that results do not depend on the core count.
const BATCH_SIZE: usize = 8;

pub struct BmcEngine<'p> {
    instance: Instance<'p>,
    config: &'p EngineConfig,
    worklist: VecDeque<InputPartition>,
    /// The merged results of the finished partitions.
    summary: CoverageSummary,
    /// The bounds of the partition that finished last.
    final_bounds: Bounds,
    stats: Stats,
}

/// What one iteration returned and what it cost.
struct IterationRun {
    result: Result<IterationResult, AbortReason>,
    fuel_consumed: u64,
    stats: Stats,
}

impl<'p> BmcEngine<'p> {
    pub fn new(instance: Instance<'p>, config: &'p EngineConfig) -> Self {
        let max_case_count = if config.reduce { compute_max_case_count(instance.process_count) } else { 1 };
        let partition = InputPartition::with_all_inputs(Bounds::new(instance.bound), max_case_count);
        BmcEngine::with_partition(instance, config, partition)
    }

    /// An engine that finds the bounds for a dump, which is one formula for all inputs.
    pub(super) fn for_dump(instance: Instance<'p>, config: &'p EngineConfig) -> Self {
        let partition = InputPartition::with_all_inputs(Bounds::new(instance.bound), 1);
        BmcEngine::with_partition(instance, config, InputPartition { is_for_dump: true, ..partition })
    }

    fn with_partition(instance: Instance<'p>, config: &'p EngineConfig, partition: InputPartition) -> Self {
        BmcEngine {
            instance,
            config,
            final_bounds: partition.bounds.clone(),
            worklist: VecDeque::from([partition]),
            summary: CoverageSummary::default(),
            stats: Stats::default(),
        }
    }

    pub(super) fn into_final_bounds(self) -> Bounds {
        self.final_bounds
    }
}

/// Enough for a split on one process ID and a small flag, and on two process IDs if there are few processes.
fn compute_max_case_count(process_count: usize) -> usize {
    (4 * process_count).max(process_count.pow(2).min(256)).max(32)
}

impl Engine for BmcEngine<'_> {
    fn stats(&self) -> Stats {
        self.stats.clone()
    }

    /// There is one if every unfinished partition has been checked up to some bounds.
    fn partial_result(&self) -> Option<CoverageSummary> {
        let mut summary = self.summary.clone();
        for partition in &self.worklist {
            summary.merge(partition.partial_result.clone()?);
        }
        (!summary.exceeded_bounds.is_empty()).then_some(summary)
    }

    fn run(&mut self, deadline: Deadline, fuel: u64) -> Result<EngineStatus, AbortReason> {
        let instance = self.instance;
        let config = self.config;
        let mut fuel_consumed = 0;
        while !self.worklist.is_empty() && fuel_consumed < fuel {
            let batch_size = BATCH_SIZE.min(self.worklist.len());
            let mut batch = self.worklist.drain(..batch_size).collect_vec();
            let iteration_fuel = if fuel == budget::UNLIMITED { fuel } else { fuel - fuel_consumed };
            let runs: Vec<IterationRun> = batch
                .par_iter_mut()
                .map(|partition| run_iteration(instance, config, partition, deadline.clone(), iteration_fuel))
                .collect();
            let mut abort_reason = None;
            for (partition, run) in batch.into_iter().zip(runs) {
                fuel_consumed += run.fuel_consumed;
                self.stats.merge(&run.stats);
                match run.result {
                    Ok(IterationResult::Finished(result)) => {
                        self.final_bounds = partition.bounds;
                        match result {
                            EngineResult::NoViolation(summary) => self.summary.merge(summary),
                            violation => return Ok(EngineStatus::Finished(violation)),
                        }
                    }
                    Ok(IterationResult::Split(partitions)) => self.worklist.extend(partitions),
                    Ok(IterationResult::BoundIncreased) | Err(AbortReason::OutOfFuel) => {
                        self.worklist.push_back(partition);
                    }
                    Err(reason) => {
                        self.worklist.push_back(partition);
                        // No other reason may hide an internal error.
                        if !matches!(abort_reason, Some(AbortReason::InternalError(_))) {
                            abort_reason = Some(reason);
                        }
                    }
                }
            }
            if let Some(reason) = abort_reason {
                return Err(reason);
            }
        }
        if self.worklist.is_empty() {
            Ok(EngineStatus::Finished(EngineResult::NoViolation(self.summary.clone())))
        } else {
            Ok(EngineStatus::Suspended)
        }
    }
}

/// Runs one iteration for `partition` in a new term arena, with at most `fuel`.
fn run_iteration(
    instance: Instance,
    config: &EngineConfig,
    partition: &mut InputPartition,
    deadline: Deadline,
    fuel: u64,
) -> IterationRun {
    let mut iteration = BmcIteration::new(instance, config);
    let partition_fuel = partition.remaining_fuel(config.refinement_fuel);
    let BudgetedRun { mut result, fuel_consumed } = budget::run_with_budget(deadline, fuel.min(partition_fuel), || {
        term::with_new_arena(|| iteration.run(partition))
    });
    if result.is_ok() {
        partition.fuel_consumed += fuel_consumed;
    } else if matches!(result, Err(AbortReason::OutOfFuel))
        && partition_fuel <= fuel
        && let Some(partial_result) = &partition.partial_result
    {
        // The partition has exhausted its own fuel, so its partial result is final.
        result = Ok(IterationResult::Finished(EngineResult::NoViolation(partial_result.clone())));
    }
    IterationRun { result, fuel_consumed, stats: iteration.into_stats() }
}
