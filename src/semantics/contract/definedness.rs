//! The part of a stubbed function's contract that no clause can state: which values are defined.
//!
//! A function is proved for fully defined arguments and globals, except the globals that it only writes, so each call
//! must establish that they are defined. Its stub produces defined values, so its proof must establish that the body
//! does too. If either obligation fails, the program may still be correct, so the driver checks it with the real calls.

use crate::base::source::Span;
use crate::base::verdict::{Kind, Violation};
use crate::ir::GlobalUse;
use crate::semantics::snapshot::Snapshot;
use crate::semantics::{AbortKind, Interpreter, Value};
use crate::smt::term::{Cond, Term};

fn is_term_defined(term: Term) -> Cond {
    let (is_defined, _) = term.split_definedness();
    is_defined
}

impl Value {
    /// The condition that the value has a length in each dimension, and no undefined element.
    pub fn is_fully_defined(&self) -> Cond {
        let (is_defined, _) = self.clone().split_definedness();
        let mut conditions = vec![is_defined];
        self.visit_elements(Cond::TRUE, &mut |is_in_bounds, element| {
            conditions.push(is_in_bounds.implies(is_term_defined(element)));
        });
        Cond::all(conditions)
    }

    /// The condition that each defined element is also defined in `later`, which has the same shape.
    pub(super) fn stays_defined_in(&self, later: &Value) -> Cond {
        if let Value::Scalar(term) = *self {
            return is_term_defined(term).implies(is_term_defined(later.term()));
        }
        let mut conditions = Vec::new();
        for (index, (item, later_item)) in self.items().iter().zip(later.items()).enumerate() {
            conditions.push(self.is_in_bounds(index).implies(item.stays_defined_in(later_item)));
        }
        Cond::all(conditions)
    }
}

impl Interpreter<'_> {
    /// At the entry of a stub: checks that the function was proved for these arguments and globals.
    pub(super) fn check_stub_call(&mut self, entry: &Snapshot, call_span: Span) {
        let function = self.current_function();
        for (parameter, argument) in function.locals.iter().zip(&entry.parameters) {
            self.check_definedness_obligation(argument.is_fully_defined(), call_span, || {
                format!("`{}` is called with an undefined element in `{}`", function.name, parameter.name)
            });
        }
        for (global, variable) in self.context.program.globals.iter().enumerate() {
            if function.global_uses[global] == GlobalUse::Read {
                self.check_definedness_obligation(entry.globals[global].is_fully_defined(), call_span, || {
                    format!("`{}` is called while `{}` is not fully defined", function.name, variable.name)
                });
            }
        }
    }

    /// At the exit of a function that is being proved: checks that every value which its stub defines is defined.
    pub(super) fn check_stub_exit(&mut self, exit: &Snapshot, span: Span) {
        let function = self.current_function();
        if function.is_result_used {
            self.check_definedness_obligation(exit.result.is_fully_defined(), span, || {
                format!("the result of `{}` may be undefined", function.name)
            });
        }
        for (global, variable) in self.context.program.globals.iter().enumerate() {
            let is_defined = match function.global_uses[global] {
                GlobalUse::Unused => continue,
                GlobalUse::WriteOnly => exit.old_globals[global].stays_defined_in(&exit.globals[global]),
                GlobalUse::Read => exit.globals[global].is_fully_defined(),
            };
            self.check_definedness_obligation(is_defined, span, || {
                format!("`{}` may make `{}` undefined", function.name, variable.name)
            });
        }
    }

    fn check_definedness_obligation(&mut self, obligation: Cond, span: Span, message: impl FnOnce() -> String) {
        if !self.context.program.entry.checks_definedness || obligation.is_true() {
            return;
        }
        let mut violation = Violation::new(Kind::Uninitialized, span, Some(self.pid), message());
        violation.is_stub_obligation = true;
        self.aborts.push(!obligation, AbortKind::Violation(Box::new(violation)));
    }
}
