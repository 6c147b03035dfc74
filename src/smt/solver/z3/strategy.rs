//! A sequential portfolio of Z3 tactics, scheduled by Z3's deterministic resource count (`rlimit`).
//!
//! Z3's default strategy is unsuitable. On linear integer formulas of this kind it is far slower than the plain `smt`
//! tactic. On nonlinear ones it first bit-blasts without a limit, and then switches tactics on wall-clock timeouts.
//! Here the tactics run round-robin with growing resource limits, so the result does not depend on the machine.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use z3::{Params, SatResult, Solver, StatisticsValue, Tactic};

use super::translation::Translation;

const PREPROCESSING_TACTICS: [&str; 3] = ["simplify", "propagate-values", "solve-eqs"];
/// The factor by which a configuration's resource limit and timeout grow from one slice to the next.
const SLICE_GROWTH: u32 = 4;
/// The only dependence on the clock. Z3 does not count all of its nonlinear computation, so a slice also has a
/// timeout, which is many times the expected duration of its resource limit.
const FIRST_SLICE_TIMEOUT: Duration = Duration::from_secs(2);
/// The value of Z3's `rlimit` parameter that disables the limit.
const NO_RESOURCE_LIMIT: u32 = 0;

struct TacticConfig {
    /// Applied in sequence after `PREPROCESSING_TACTICS`.
    tactics: &'static [&'static str],
    /// Whether polynomials are expanded to sums of monomials (Z3's `som` parameter).
    expands_products: bool,
    /// The resource limit of the first slice.
    first_slice_units: u64,
}

const LINEAR_CONFIGS: &[TacticConfig] =
    &[TacticConfig { tactics: &["smt"], expands_products: false, first_slice_units: u64::MAX }];

/// Each configuration immediately decides some common formulas on which the others do not terminate.
const NONLINEAR_CONFIGS: &[TacticConfig] = &[
    // This returns `unsat` only if the bit-vectors cover the whole range of every variable.
    TacticConfig {
        tactics: &["nla2bv", "simplify", "bit-blast", "sat"],
        expands_products: false,
        first_slice_units: 600_000,
    },
    // The limit is lower because `smt` counts little of its nonlinear computation.
    TacticConfig { tactics: &["smt"], expands_products: true, first_slice_units: 100_000 },
    TacticConfig { tactics: &["qfnra-nlsat"], expands_products: true, first_slice_units: 600_000 },
];

pub(super) enum CheckResult {
    /// A decimal numeral for each variable of the query.
    Sat(Vec<String>),
    Unsat,
    /// The resource limit or the slice's timeout was reached.
    ResourceLimit,
    /// Z3's reason for returning `unknown`.
    Unknown(String),
}

pub(super) struct CheckOutcome {
    pub result: CheckResult,
    /// The increase in Z3's resource count during the query.
    pub units_consumed: u64,
}

/// A scheduled run of `config`, with its first slice's limits multiplied by `scale`.
struct Slice {
    config: &'static TacticConfig,
    scale: u32,
}

#[derive(Default)]
pub(super) struct TacticPortfolio {
    /// Z3's latest resource count, which is cumulative over all queries in this thread's context.
    resource_count: u64,
}

impl TacticPortfolio {
    /// Runs slices until one decides `query`, all configurations return `unknown`, `max_units` are consumed, or
    /// `is_canceled` is set.
    pub fn check_sat(&mut self, query: &Translation, max_units: u64, is_canceled: &AtomicBool) -> CheckOutcome {
        let configs = if query.is_nonlinear { NONLINEAR_CONFIGS } else { LINEAR_CONFIGS };
        let mut queue: VecDeque<Slice> = configs.iter().map(|config| Slice { config, scale: 1 }).collect();
        let initial_count = self.resource_count;
        let mut result = CheckResult::ResourceLimit;
        while let Some(Slice { config, scale }) = queue.pop_front() {
            if is_canceled.load(Ordering::Relaxed) {
                break;
            }
            let remaining_units = max_units.saturating_sub(self.resource_count - initial_count);
            if remaining_units == 0 {
                result = CheckResult::ResourceLimit;
                break;
            }
            let slice_units = config.first_slice_units.saturating_mul(u64::from(scale)).min(remaining_units);
            // The last remaining configuration cannot starve another, so it needs no timeout.
            let timeout = if queue.is_empty() { None } else { Some(FIRST_SLICE_TIMEOUT.saturating_mul(scale)) };
            result = self.run_tactic(query, config, slice_units, timeout);
            match result {
                CheckResult::Sat(_) | CheckResult::Unsat => break,
                CheckResult::ResourceLimit => {
                    queue.push_back(Slice { config, scale: SLICE_GROWTH.saturating_mul(scale) });
                }
                CheckResult::Unknown(_) => {}
            }
        }
        CheckOutcome { result, units_consumed: self.resource_count - initial_count }
    }

    fn run_tactic(
        &mut self,
        query: &Translation,
        config: &TacticConfig,
        max_units: u64,
        timeout: Option<Duration>,
    ) -> CheckResult {
        let resource_limit = u32::try_from(max_units).unwrap_or(NO_RESOURCE_LIMIT);
        let solver = build_solver(config, resource_limit, timeout);
        for assertion in &query.assertions {
            solver.assert(assertion);
        }

        let start_time = Instant::now();
        let initial_count = self.resource_count;
        let sat_result = solver.check();
        self.resource_count = initial_count.max(read_resource_count(&solver));
        match sat_result {
            SatResult::Unsat => CheckResult::Unsat,
            SatResult::Sat => match solver.get_model().and_then(|model| query.evaluate_variables(&model)) {
                Some(numerals) => CheckResult::Sat(numerals),
                None => CheckResult::Unknown("it gave no model".to_owned()),
            },
            SatResult::Unknown => {
                let is_out_of_units =
                    resource_limit != NO_RESOURCE_LIMIT && self.resource_count - initial_count >= max_units;
                let is_timed_out = timeout.is_some_and(|timeout| start_time.elapsed() >= timeout);
                if is_out_of_units || is_timed_out {
                    CheckResult::ResourceLimit
                } else {
                    CheckResult::Unknown(solver.get_reason_unknown().unwrap_or_default())
                }
            }
        }
    }
}

fn build_solver(config: &TacticConfig, resource_limit: u32, timeout: Option<Duration>) -> Solver {
    let tactics = PREPROCESSING_TACTICS.iter().chain(config.tactics).map(|name| Tactic::new(name));
    let solver = tactics.rev().reduce(|suffix, tactic| tactic.and_then(&suffix)).expect("there are tactics").solver();

    let mut parameters = Params::new();
    parameters.set_u32("rlimit", resource_limit);
    // Z3 must not replace this process's SIGINT handler.
    parameters.set_bool("ctrl_c", false);
    if let Some(timeout) = timeout
        && let Ok(milliseconds) = u32::try_from(timeout.as_millis())
    {
        parameters.set_u32("timeout", milliseconds);
    }
    if config.expands_products {
        parameters.set_bool("som", true);
    }
    solver.set_params(&parameters);
    solver
}

fn read_resource_count(solver: &Solver) -> u64 {
    match solver.get_statistics().value("rlimit count") {
        Some(StatisticsValue::UInt(units)) => u64::from(units),
        Some(StatisticsValue::Double(units)) => units as u64,
        None => 0,
    }
}
