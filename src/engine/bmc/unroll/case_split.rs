//! Finds an input with few values on which the communication structure depends.

use super::config::UnrollConfig;
use crate::engine::symbolic::InputVariable;
use crate::smt::term::{Cond, Term, collect_variables};

/// How many symbolic sends and receives of one unrolling are searched for such an input.
const MAX_SEARCH_COUNT: usize = 64;

/// A request to check each value of `input` separately, so that more terms become constants.
/// The cases together cover exactly the same inputs.
pub struct CaseSplit {
    pub input: InputVariable,
}

pub struct CaseSplitter<'a> {
    inputs: &'a [InputVariable],
    max_case_count: usize,
    remaining_search_count: usize,
}

impl<'a> CaseSplitter<'a> {
    pub fn new(config: &UnrollConfig<'a>) -> Self {
        let inputs = &config.initial_state.variables;
        let may_split = config.max_case_count > 1 && !inputs.is_empty();
        CaseSplitter {
            inputs,
            max_case_count: config.max_case_count,
            remaining_search_count: if may_split { MAX_SEARCH_COUNT } else { 0 },
        }
    }

    /// Requests a split if the `operands` or the `guard` of a send or a receive depend on a suitable input.
    pub fn check_operands(&mut self, operands: &[Term], guard: Cond) -> Result<(), CaseSplit> {
        if self.remaining_search_count == 0 || (guard.is_true() && operands.iter().all(|term| term.is_constant())) {
            return Ok(());
        }
        self.remaining_search_count -= 1;
        let variables = collect_variables(operands, &[guard]);
        for input in self.inputs {
            if variables.binary_search(&input.variable).is_ok()
                && count_cases(input).is_some_and(|count| count <= self.max_case_count)
            {
                return Err(CaseSplit { input: input.clone() });
            }
        }
        Ok(())
    }
}

/// A split on one array element, or on the argument of one process, pays only if all its copies can be split too.
/// So this counts the cases of all copies. It is `None` on overflow.
fn count_cases(input: &InputVariable) -> Option<usize> {
    input.variable.range().size()?.checked_pow(u32::try_from(input.copy_count).ok()?)
}
