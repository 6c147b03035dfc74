//! The explicit-state search as a member of the portfolio, with a check for loops that never repeat a state.

use super::search::find_divergence;
use crate::base::budget::{self, AbortReason, Deadline};
use crate::base::tuning::explicit::{SLICE_OVERRUN_FACTOR, SLICE_OVERRUN_FUEL};
use crate::base::tuning::nontermination::PROBE_FUEL;
use crate::engine::explicit::{ExplicitSearch, InputSpace};
use crate::engine::{Engine, EngineConfig, EngineStatus, Stats};
use crate::ir::{Effects, Instance};
use crate::machine::{CoverageSummary, EngineResult};

/// Whether the SMT engine checks the same instance.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SearchRole {
    Alone,
    BesideSmt,
}

pub struct ExplicitEngine<'p> {
    search: ExplicitSearch<'p>,
    instance: Instance<'p>,
    config: &'p EngineConfig,
    role: SearchRole,
}

impl<'p> ExplicitEngine<'p> {
    pub fn new(instance: Instance<'p>, inputs: InputSpace, config: &'p EngineConfig, role: SearchRole) -> Self {
        ExplicitEngine { search: ExplicitSearch::new(instance, inputs), instance, config, role }
    }

    /// Tests the last state of the search for divergence. Without the SMT engine, nothing else detects an infinite
    /// loop that never repeats a state.
    fn probe_for_divergence(&mut self, fuel: u64) -> Option<EngineResult> {
        let instance = self.instance;
        let may_diverge = instance.harness.may_diverge() || instance.harness.effects.contains(Effects::RECURSION);
        if !may_diverge || self.role != SearchRole::Alone || instance.bound.is_some() || instance.is_safety_only {
            return None;
        }
        let prefix = self.search.build_last_witness()?;
        let witness = budget::try_with_fuel(fuel.max(PROBE_FUEL), || find_divergence(instance, self.config, &prefix))?;
        witness.map(EngineResult::Violation)
    }
}

impl Engine for ExplicitEngine<'_> {
    fn run(&mut self, deadline: Deadline, fuel: u64) -> Result<EngineStatus, AbortReason> {
        self.config.report_progress(|| {
            format!("{} processes: searching, {} states so far", self.instance.process_count, self.search.state_count())
        });
        // The search suspends only between states, and expanding one state can take arbitrarily long. That must not
        // starve the SMT engine.
        let max_fuel = match self.role {
            SearchRole::Alone => budget::UNLIMITED,
            SearchRole::BesideSmt => SLICE_OVERRUN_FACTOR * fuel + SLICE_OVERRUN_FUEL,
        };
        let run_slice = || self.search.run(fuel).or_else(|| self.probe_for_divergence(fuel));
        match budget::run_with_budget(deadline, max_fuel, run_slice).result {
            Ok(Some(result)) => Ok(EngineStatus::Finished(result)),
            Ok(None) => Ok(EngineStatus::Suspended),
            Err(AbortReason::OutOfFuel) => {
                tracing::debug!(max_fuel, "restarting the explicit search, which overran its time slice");
                self.search.restart();
                Ok(EngineStatus::Suspended)
            }
            Err(reason) => Err(reason),
        }
    }

    fn partial_result(&self) -> Option<CoverageSummary> {
        None
    }

    fn stats(&self) -> Stats {
        let mut stats = Stats::default();
        stats.counts.insert("states", self.search.state_count());
        stats.counts.insert("transitions", self.search.transition_count());
        stats
    }
}
