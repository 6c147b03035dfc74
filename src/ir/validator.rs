//! Checks the structural invariants of the IR, which the analyses and the engines rely on without checking.
//!
//! - Every ID is in range, and a variable is used only where it is in scope.
//! - The code of each function is a nonempty range that overlaps no other, and control cannot leave it except by a
//!   call or a return.
//! - Every backward jump is the back edge of a `Loop`, and no jump bypasses the loop's `BeginIteration`. So the
//!   unwinding bound applies to every cycle.
//! - An instruction that may block starts a step, and a control-flow instruction never does.
//! - Calls and returns agree with the function's signature, and only mutable variables are assigned.
//! - The entry point is a `Call` followed by `Exit`, and `ContractStub` is exactly the body of each stubbed function.
//!
//! Expressions are not type-checked. A failure is a bug in a front end, never an error in the user's program.
//! Validation builds no term and consumes no fuel, so it cannot affect a result.

mod control_flow;
mod error;
mod operands;
mod spec;

pub use error::ValidationError;
#[cfg(test)]
pub use error::{IdKind, ValidationErrorKind};

use super::Program;

/// Returns the first violated invariant of `program`, whose entry point must be set.
pub fn validate_program(program: &Program) -> Result<(), ValidationError> {
    control_flow::validate_control_flow(program)?;
    operands::validate_operands(program)?;
    spec::validate_specs(program)
}
