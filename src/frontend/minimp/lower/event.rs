//! Lowers `emit`, and cross-checks the emitted events against the patterns of the specs.

use itertools::Itertools;

use super::Lowerer;
use super::diagnostics::LoweringResult;
use crate::base::source::{Diagnostic, Span};
use crate::frontend::minimp::syntax::ast::{self, Identifier};
use crate::ir::{EventId, Op, Pattern, PatternKind, Spec};

/// An `emit` statement.
pub struct EmitSite {
    event: EventId,
    argument_count: usize,
    name_span: Span,
}

impl<'a> Lowerer<'a> {
    pub(super) fn intern_event(&mut self, name: &'a str) -> EventId {
        let (event, _) = self.events.insert_full(name);
        event
    }

    pub(super) fn lower_emit(&mut self, name: &'a Identifier, arguments: &'a [ast::Expr]) -> LoweringResult<Op> {
        let event = self.intern_event(&name.text);
        self.emit_sites.push(EmitSite { event, argument_count: arguments.len(), name_span: name.span });
        Ok(Op::Emit { event, arguments: self.lower_scalars(arguments)? })
    }

    /// For each event in the alphabet of `spec`, warns if it is never emitted, and reports each `emit` of it whose
    /// argument count differs from that of every pattern.
    pub(super) fn check_emit_sites(&mut self, spec: &Spec) {
        for &event in &spec.alphabet {
            let name = self.events[event];
            let patterns: Vec<&Pattern> =
                spec.patterns.iter().filter(|pattern| pattern.kind == PatternKind::Event(event)).collect();
            let first_pattern = patterns[0];
            let sites: Vec<&EmitSite> = self.emit_sites.iter().filter(|site| site.event == event).collect();
            if sites.is_empty() {
                self.warnings.push(Diagnostic::at(first_pattern.span, format!("nothing emits `{name}`")));
            }
            for site in sites {
                let count = site.argument_count;
                if patterns.iter().any(|pattern| pattern.arguments.len() == count) {
                    continue;
                }
                let message =
                    format!("`{name}` with {count} argument(s) matches no pattern of the spec `{}`", spec.name);
                let error = Diagnostic::at(site.name_span, message)
                    .with_related(first_pattern.span, format!("here it has {}", first_pattern.arguments.len()));
                self.errors.push(error);
            }
        }
    }

    /// Warns at the first `emit` of each event that is in the alphabet of no spec.
    pub(super) fn warn_of_unmonitored_events(&mut self) {
        for site in self.emit_sites.iter().unique_by(|site| site.event) {
            if !self.program.specs.iter().any(|spec| spec.alphabet.contains(&site.event)) {
                let message = format!("no spec mentions `{}`, so nothing checks it", self.events[site.event]);
                self.warnings.push(Diagnostic::at(site.name_span, message));
            }
        }
    }
}
