//! A subset of the inputs that is checked separately, with its own bounds.

use crate::base::{budget, tuning};
use crate::engine::symbolic::{Bounds, InputConstraints, InputVariable};
use crate::machine::CoverageSummary;
use crate::semantics::BoundKind;
use crate::smt::term::Interval;

#[derive(Clone)]
pub struct InputPartition {
    pub constraints: InputConstraints,
    pub bounds: Bounds,
    /// Into how many partitions it may still be split.
    pub max_case_count: usize,
    /// The result of the last iteration, if some execution exceeded the bounds of that iteration.
    pub partial_result: Option<CoverageSummary>,
    /// The fuel of its completed iterations.
    pub fuel_consumed: u64,
    /// Whether a violation counts only if it is within the bounds.
    pub is_for_dump: bool,
}

impl InputPartition {
    pub fn with_all_inputs(bounds: Bounds, max_case_count: usize) -> InputPartition {
        InputPartition {
            constraints: InputConstraints::default(),
            bounds,
            max_case_count,
            partial_result: None,
            fuel_consumed: 0,
            is_for_dump: false,
        }
    }

    /// One partition for each value of `input`.
    pub fn split(&self, input: &InputVariable) -> Vec<InputPartition> {
        let values: Vec<i64> = input.variable.range().values(self.max_case_count).into_iter().flatten().collect();
        let mut partitions = Vec::new();
        for &value in &values {
            let mut partition = InputPartition { max_case_count: self.max_case_count / values.len(), ..self.clone() };
            partition.constraints.narrow(input, Interval::new(value, value));
            partitions.push(partition);
        }
        partitions
    }

    /// The fuel for further iterations. Once there is a partial result, they only improve it, and so are limited in
    /// proportion to `refinement_fuel`. A concrete loop or recursion is expected to end, and has no such limit.
    pub fn remaining_fuel(&self, refinement_fuel: u64) -> u64 {
        let Some(partial_result) = &self.partial_result else { return budget::UNLIMITED };
        let sites = || partial_result.exceeded_bounds.iter().map(|exceeded| exceeded.site);
        let has_concrete_site =
            sites().any(|site| matches!(site.kind, BoundKind::ConcreteLoop | BoundKind::ConcreteRecursion));
        if has_concrete_site || refinement_fuel == budget::UNLIMITED {
            return budget::UNLIMITED;
        }
        let total_fuel = if sites().all(|site| self.bounds.is_unbounded(site)) {
            refinement_fuel / tuning::bmc::UNBOUNDED_INCREASE_DIVISOR
        } else {
            refinement_fuel.saturating_mul(tuning::bmc::BOUND_INCREASE_FACTOR)
        };
        total_fuel.saturating_sub(self.fuel_consumed)
    }
}
