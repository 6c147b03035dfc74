//! Falls back from `--modular` to the real calls where contract stubs cannot replace them.

use super::options::Options;
use super::program::Program;
use super::report::Report;
use crate::base::source::Diagnostic;
use crate::base::verdict::Kind as ViolationKind;
use crate::ir::{CallMode, Harness};
use crate::machine::Execution;
use crate::semantics::Value;

/// The same `program` with the real calls, if the violation in `report` shows only that stubs do not suffice.
pub fn build_fallback_program(program: &Program, report: &Report) -> Option<Program> {
    if !program.options.modular {
        return None;
    }
    let counterexample = report.counterexample()?;
    let warning = find_stub_failure(&counterexample.result.harness, counterexample.execution)?;
    tracing::debug!(reason = warning.message, "falling back to the real calls");
    let mut warnings = program.warnings.clone();
    warnings.push(warning);
    Some(Program {
        harnesses: program.unstubbed_harnesses.clone(),
        unstubbed_harnesses: Vec::new(),
        process_counts: program.process_counts.clone(),
        options: Options { modular: false, ..program.options.clone() },
        config: program.config.clone(),
        warnings,
        deadline: program.deadline.clone(),
        start_time: program.start_time,
        front_end_time: program.front_end_time,
    })
}

/// A warning with the reason, if `execution` shows only that stubs do not suffice. Its violation may then be spurious
/// even though the contracts are as strong as the language allows.
fn find_stub_failure(harness: &Harness, execution: &Execution) -> Option<Diagnostic> {
    let violation = execution.violation.as_ref()?;
    let has_undefined_element = |value: &Value| !value.is_fully_defined().is_true();
    let reads_undefined_stub_value = violation.kind == ViolationKind::Uninitialized
        && execution.steps.iter().flat_map(|step| &step.choices).any(has_undefined_element);
    let reason = if violation.is_stub_obligation {
        violation.message.as_str()
    } else if harness.program.entry.call_mode == CallMode::Synchronized {
        "a process may block before a collective call that others have entered"
    } else if reads_undefined_stub_value || execution.inputs.iter().any(|(_, value)| has_undefined_element(value)) {
        "the contracts do not say whether a global is defined"
    } else {
        return None;
    };
    Some(Diagnostic::at(violation.span, format!("`--modular` checked the real calls instead, because {reason}")))
}
