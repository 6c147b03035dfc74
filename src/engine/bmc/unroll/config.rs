//! The parameters of an unrolling.

use crate::engine::bmc::matching_mode::MatchingMode;
use crate::engine::symbolic::{Bounds, SymbolicInitialState};
use crate::ir::Harness;
use crate::semantics::EvaluationContext;

#[derive(Clone, Copy)]
pub struct UnrollConfig<'a> {
    pub harness: &'a Harness,
    pub initial_state: &'a SymbolicInitialState,
    pub bounds: &'a Bounds,
    pub matching: MatchingMode,
    /// The most cases that a case split may produce. With 1 there is no split.
    pub max_case_count: usize,
}

impl<'a> UnrollConfig<'a> {
    pub fn process_count(&self) -> usize {
        self.initial_state.state.processes.len()
    }

    pub fn evaluation_context(&self) -> EvaluationContext<'a> {
        EvaluationContext {
            program: &self.harness.program,
            process_count: self.process_count(),
            read_only: &self.initial_state.state.read_only,
        }
    }
}
