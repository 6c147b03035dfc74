//! Matches an event against a pattern.

use super::binding::{Binding, Bindings, GuardedBindings, find_value};
use super::{Event, Monitor};
use crate::ir::{DerivedEventType, ExprKind, PatternArgument, PatternKind, Var};
use crate::semantics::Value;
use crate::smt::term::{Cond, Term};

impl Monitor<'_, '_> {
    /// The matches of `event` against `spec.patterns[pattern_index]`, under disjoint conditions.
    pub(super) fn match_pattern(&mut self, pattern_index: usize, event: Event) -> Vec<GuardedBindings> {
        let pattern = &self.spec.patterns[pattern_index];
        let mut matches = match pattern.kind {
            PatternKind::Any => vec![GuardedBindings::without_bindings(Cond::TRUE)],
            PatternKind::Event(id) if id == event.id && pattern.arguments.len() == event.arguments.len() => {
                vec![self.unify_arguments(&pattern.arguments, event.arguments)]
            }
            PatternKind::Event(_) | PatternKind::None => Vec::new(),
            PatternKind::Derived(index) => self.match_derived(&self.spec.derived[index], &pattern.arguments, event),
        };
        matches.retain(|pattern_match| !pattern_match.condition.is_false());
        matches
    }

    /// Unifies from left to right, so that an argument may use a variable that an earlier one bound. An undefined
    /// element of `values` matches any argument.
    fn unify_arguments(&mut self, arguments: &[PatternArgument], values: &[Term]) -> GuardedBindings {
        let mut condition = Cond::TRUE;
        let mut bindings = Bindings::new();
        for (argument, &value) in arguments.iter().zip(values) {
            if value == Term::UNDEFINED {
                continue;
            }
            let expected = self.with_guard(condition, |monitor| {
                monitor.with_bindings(&bindings, |monitor| monitor.evaluate_argument(argument))
            });
            let Some(expected) = expected else { continue };
            if expected != Term::UNDEFINED {
                condition &= expected.equals(value);
            } else if let PatternArgument::Variable(variable) = *argument {
                bindings.push(Binding { variable, value });
            }
        }
        GuardedBindings { condition, bindings }
    }

    /// The value of `argument`; undefined for `_` and for an unbound variable.
    fn evaluate_argument(&mut self, argument: &PatternArgument) -> Term {
        match argument {
            PatternArgument::Ignored => Term::UNDEFINED,
            PatternArgument::Variable(variable) => self.evaluator.bound_variables[*variable].term(),
            PatternArgument::Value(expr) => self.evaluator.evaluate_scalar(expr),
        }
    }

    /// Like `evaluate_argument`, but also undefined for an expression that reads an unbound variable.
    pub(super) fn evaluate_argument_if_bound(&mut self, argument: &PatternArgument) -> Term {
        if self.reads_unbound_variable(argument) { Term::UNDEFINED } else { self.evaluate_argument(argument) }
    }

    fn reads_unbound_variable(&self, argument: &PatternArgument) -> bool {
        let PatternArgument::Value(root) = argument else { return false };
        // The variables of quantifiers are numbered after those of the spec.
        let mut first_quantified_variable = usize::MAX;
        let mut reads_unbound = false;
        root.walk(&mut |expr| match expr.kind {
            ExprKind::Quantified { slot, .. } => first_quantified_variable = first_quantified_variable.min(slot),
            ExprKind::Var(Var::Bound(variable)) if variable < first_quantified_variable => {
                reads_unbound |= self.evaluator.bound_variables[variable] == Value::UNDEFINED;
            }
            _ => {}
        });
        reads_unbound
    }

    /// The initial scope of a derived event type: its parameters have the values of the `arguments`, and its other
    /// variables are unbound. So is a parameter whose argument reads a variable that this match itself binds; that
    /// argument is compared after the match.
    fn bind_parameters(&mut self, derived: &DerivedEventType, arguments: &[PatternArgument]) -> Bindings {
        let mut scope: Bindings =
            (0..derived.variable_count).map(|variable| Binding { variable, value: Term::UNDEFINED }).collect();
        for (parameter, argument) in arguments.iter().enumerate() {
            scope[parameter].value = self.evaluate_argument_if_bound(argument);
        }
        scope
    }

    /// Tries the alternatives of `derived` in order. The first that matches determines the bindings.
    fn match_derived(
        &mut self,
        derived: &DerivedEventType,
        arguments: &[PatternArgument],
        event: Event,
    ) -> Vec<GuardedBindings> {
        let scope = self.bind_parameters(derived, arguments);
        let mut matches = Vec::new();
        // The condition that no earlier alternative has matched.
        let mut is_unmatched = Cond::TRUE;
        for &alternative in &derived.alternatives {
            let alternative_matches = self.with_guard(is_unmatched, |monitor| {
                monitor.with_bindings(&scope, |monitor| monitor.match_pattern(alternative, event))
            });
            for GuardedBindings { mut condition, bindings } in alternative_matches.unwrap_or_default() {
                if let Some(with_condition) = &derived.condition {
                    let extended_scope: Bindings = scope.iter().chain(&bindings).copied().collect();
                    let holds = self.with_guard(is_unmatched & condition, |monitor| {
                        monitor.with_bindings(&extended_scope, |monitor| {
                            monitor.evaluator.evaluate_condition(with_condition)
                        })
                    });
                    condition &= holds.unwrap_or(Cond::FALSE);
                }

                // Passes the parameters that the alternative bound back to the arguments, in the caller's scope.
                let parameter_values: Vec<Term> = (0..arguments.len())
                    .map(|parameter| find_value(&bindings, parameter).unwrap_or(Term::UNDEFINED))
                    .collect();
                let unifier = self.with_guard(is_unmatched & condition, |monitor| {
                    monitor.unify_arguments(arguments, &parameter_values)
                });
                let Some(unifier) = unifier else { continue };
                matches.push(GuardedBindings {
                    condition: is_unmatched & condition & unifier.condition,
                    bindings: unifier.bindings,
                });
                is_unmatched &= !(condition & unifier.condition);
            }
        }
        if derived.is_negated { vec![GuardedBindings::without_bindings(is_unmatched)] } else { matches }
    }
}
