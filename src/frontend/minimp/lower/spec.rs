//! Lowers `spec` blocks: equations, derived event types, patterns and trace expressions.

use indexmap::IndexMap;
use itertools::Itertools;

use super::Lowerer;
use super::aggregate::check_aggregate_condition;
use super::diagnostics::{LoweringResult, diagnose_redeclaration, diagnose_undeclared};
use super::spec_recursion::{find_recursive_event_type, find_unguarded_equation};
use crate::base::limits;
use crate::base::source::{Diagnostic, Span};
use crate::frontend::minimp::syntax::ast::{self, Identifier, SpecItem};
use crate::ir::{
    DerivedEventType, Equation, EventId, Expr, ExprKind, Pattern, PatternArgument, PatternKind, Spec, TraceExpr,
    TraceOp, Type, Var,
};
use crate::smt::term::Term;

/// A set of spec variables. Bit `i` stands for `Var::Bound(i)`.
type VariableMask = u64;

/// An entry that was appended to `Spec::patterns` or `Spec::operands`.
struct TableEntry {
    index: usize,
    used_variables: VariableMask,
}

/// Derived event types can be overloaded on their number of parameters.
#[derive(PartialEq, Eq, Hash)]
struct EventSignature<'a> {
    name: &'a str,
    arity: usize,
}

/// The spec that is being lowered, and its symbol tables.
#[derive(Default)]
struct SpecContext<'a> {
    spec: Spec,
    /// Indexed like `Spec::equations`.
    equations: IndexMap<&'a str, &'a ast::Equation>,
    /// Indexed like `Spec::derived`.
    derived_event_types: IndexMap<EventSignature<'a>, &'a Identifier>,
    /// The copy counts of the repetitions that enclose the current trace expression.
    enclosing_repetitions: Vec<usize>,
}

impl<'a> SpecContext<'a> {
    fn declare_item(&mut self, item: &'a SpecItem) -> LoweringResult<()> {
        match item {
            SpecItem::Equation(equation) => {
                if let Some(previous) = self.equations.insert(&equation.name.text, equation) {
                    return Err(diagnose_redeclaration(&equation.name, previous.name.span));
                }
            }
            SpecItem::DerivedEventType(ast::DerivedEventType { name, parameters, .. }) => {
                let signature = EventSignature { name: &name.text, arity: parameters.len() };
                if let Some(previous) = self.derived_event_types.insert(signature, name) {
                    return Err(diagnose_redeclaration(name, previous.span));
                }
            }
        }
        Ok(())
    }

    fn find_main_equation(&self, spec_span: Span) -> LoweringResult<usize> {
        match self.equations.get_full("Main") {
            Some((index, _, equation)) if equation.parameters.is_empty() => Ok(index),
            _ => Err(Diagnostic::at(spec_span, "a spec starts from an equation `Main` with no parameters")
                .with_help("add `Main = ...;`")),
        }
    }

    fn check_recursion(&self) -> LoweringResult<()> {
        if let Some(index) = find_unguarded_equation(&self.spec) {
            let name = &self.equations[index].name;
            let message = format!("`{}` can reach itself without consuming an event", name.text);
            return Err(Diagnostic::at(name.span, message).with_help("put an event before the recursion, or use `*`"));
        }
        if let Some(index) = find_recursive_event_type(&self.spec) {
            let name = self.derived_event_types[index];
            return Err(Diagnostic::at(name.span, format!("the event type `{}` is defined by itself", name.text)));
        }
        Ok(())
    }
}

/// The events that occur in `patterns`, in order of first occurrence.
fn collect_alphabet(patterns: &[Pattern]) -> Vec<EventId> {
    let events = patterns.iter().filter_map(|pattern| match pattern.kind {
        PatternKind::Event(event) => Some(event),
        PatternKind::Any | PatternKind::None | PatternKind::Derived(_) => None,
    });
    events.unique().collect()
}

fn make_node(operator: TraceOp, used_variables: VariableMask, operands: Vec<TraceExpr>) -> TraceExpr {
    TraceExpr::new(operator, Term::UNDEFINED, used_variables, operands)
}

impl<'a> Lowerer<'a> {
    pub(super) fn lower_spec(&mut self, name: &Identifier, items: &'a [SpecItem]) -> LoweringResult<Spec> {
        let mut context = SpecContext::default();
        for item in items {
            context.declare_item(item)?;
        }
        let main = context.find_main_equation(name.span)?;
        for item in items {
            self.with_block(|this| match item {
                SpecItem::Equation(equation) => this.lower_equation(equation, &mut context),
                SpecItem::DerivedEventType(event_type) => this.lower_derived_event_type(event_type, &mut context),
            })?;
        }
        context.check_recursion()?;
        let alphabet = collect_alphabet(&context.spec.patterns);
        let spec = Spec { name: name.text.clone(), span: name.span, main, alphabet, ..context.spec };
        self.check_emit_sites(&spec);
        Ok(spec)
    }

    fn declare_spec_variables(&mut self, names: impl IntoIterator<Item = &'a Identifier>) -> LoweringResult<()> {
        for name in names {
            let level = self.scope.declare_bound_variable(name, Type::INT)?;
            if level >= limits::MAX_SPEC_VARIABLES {
                let message = format!("at most {} variables may be in scope in a spec", limits::MAX_SPEC_VARIABLES);
                return Err(Diagnostic::at(name.span, message));
            }
        }
        Ok(())
    }

    fn lower_equation(&mut self, equation: &'a ast::Equation, context: &mut SpecContext<'a>) -> LoweringResult<()> {
        self.declare_spec_variables(&equation.parameters)?;
        let body = self.lower_trace(&equation.body, context)?;
        context.spec.equations.push(Equation { body });
        Ok(())
    }

    fn lower_derived_event_type(
        &mut self,
        event_type: &'a ast::DerivedEventType,
        context: &mut SpecContext<'a>,
    ) -> LoweringResult<()> {
        if event_type.is_negated && event_type.condition.is_some() {
            return Err(Diagnostic::at(event_type.name.span, "`not matches` takes no `with`")
                .with_help("derive a type with `with`, and negate that one"));
        }
        self.declare_spec_variables(&event_type.parameters)?;
        // An undeclared identifier that is a pattern argument is implicitly declared.
        for argument in event_type.alternatives.iter().flat_map(|pattern| &pattern.arguments) {
            if let Some(name) = argument.as_identifier()
                && !self.is_declared(&name.text)
                && !matches!(name.text.as_str(), "_" | "nprocs")
            {
                self.declare_spec_variables([name])?;
            }
        }
        let mut alternatives = Vec::new();
        for pattern in &event_type.alternatives {
            alternatives.push(self.lower_pattern(pattern, context)?.index);
        }
        let condition = match &event_type.condition {
            Some(condition) => Some(self.lower_condition(condition)?),
            None => None,
        };
        context.spec.derived.push(DerivedEventType {
            is_negated: event_type.is_negated,
            variable_count: self.scope.bound_variable_count(),
            alternatives,
            condition,
        });
        Ok(())
    }

    /// The spec variables that occur in `expr`. The variables of quantifiers inside `expr` are not included.
    fn collect_used_variables(&self, expr: &Expr) -> VariableMask {
        let mut used_variables = 0;
        expr.walk(&mut |subexpression| {
            if let ExprKind::Var(Var::Bound(level)) = subexpression.kind
                && level < self.scope.bound_variable_count()
            {
                used_variables |= 1 << level;
            }
        });
        used_variables
    }

    /// Appends `pattern` to `Spec::patterns`.
    fn lower_pattern(
        &mut self,
        pattern: &'a ast::Pattern,
        context: &mut SpecContext<'a>,
    ) -> LoweringResult<TableEntry> {
        let mut arguments = Vec::new();
        let mut used_variables = 0;
        for argument in &pattern.arguments {
            if argument.as_identifier().is_some_and(|name| name.text == "_") {
                arguments.push(PatternArgument::Ignored);
                continue;
            }
            let value = self.lower_scalar(argument)?;
            used_variables |= self.collect_used_variables(&value);
            arguments.push(match value.kind {
                ExprKind::Var(Var::Bound(level)) => PatternArgument::Variable(level),
                _ => PatternArgument::Value(value),
            });
        }
        let kind = match (pattern.name.text.as_str(), arguments.len()) {
            ("any", 0) => PatternKind::Any,
            ("none", 0) => PatternKind::None,
            (name, arity) => match context.derived_event_types.get_index_of(&EventSignature { name, arity }) {
                Some(index) => PatternKind::Derived(index),
                None => PatternKind::Event(self.intern_event(name)),
            },
        };
        context.spec.patterns.push(Pattern { kind, arguments, span: pattern.span });
        Ok(TableEntry { index: context.spec.patterns.len() - 1, used_variables })
    }

    /// Appends the list `ast_operands` to `Spec::operands`.
    fn lower_spec_operands(
        &mut self,
        ast_operands: &'a [ast::Expr],
        context: &mut SpecContext<'a>,
    ) -> LoweringResult<TableEntry> {
        let operands = self.lower_scalars(ast_operands)?;
        let used_variables = operands.iter().fold(0, |mask, operand| mask | self.collect_used_variables(operand));
        context.spec.operands.push(operands);
        Ok(TableEntry { index: context.spec.operands.len() - 1, used_variables })
    }

    fn lower_trace(&mut self, trace: &'a ast::TraceExpr, context: &mut SpecContext<'a>) -> LoweringResult<TraceExpr> {
        match trace {
            ast::TraceExpr::Pattern(pattern) => self.lower_pattern_trace(pattern, context),
            ast::TraceExpr::Call { equation, arguments } => self.lower_equation_call(equation, arguments, context),
            ast::TraceExpr::Let { variables, body } => self.with_block(|this| this.lower_let(variables, body, context)),
            ast::TraceExpr::Operator { operator, operands } => {
                Ok(TraceExpr::from_operands(*operator, self.lower_traces(operands, context)?))
            }
            ast::TraceExpr::Repeat { repetition, body } => self.lower_repetition(*repetition, body, context),
            ast::TraceExpr::Filter { pattern, branches } => {
                let pattern = self.lower_pattern(pattern, context)?;
                let mut branches = self.lower_traces(branches, context)?;
                // The branch for the events that do not match defaults to `all`.
                branches.resize(2, TraceExpr::from_operands(TraceOp::All, Vec::new()));
                Ok(make_node(TraceOp::Filter(pattern.index), pattern.used_variables, branches))
            }
            ast::TraceExpr::If { condition, branches } => {
                let condition = self.lower_spec_operands(std::slice::from_ref(condition), context)?;
                check_aggregate_condition(&context.spec.operands[condition.index][0])?;
                let branches = self.lower_traces(branches, context)?;
                Ok(make_node(TraceOp::If(condition.index), condition.used_variables, branches))
            }
        }
    }

    fn lower_traces(
        &mut self,
        traces: &'a [ast::TraceExpr],
        context: &mut SpecContext<'a>,
    ) -> LoweringResult<Vec<TraceExpr>> {
        traces.iter().map(|trace| self.lower_trace(trace, context)).collect()
    }

    fn lower_pattern_trace(
        &mut self,
        pattern: &'a ast::Pattern,
        context: &mut SpecContext<'a>,
    ) -> LoweringResult<TraceExpr> {
        match (pattern.name.text.as_str(), pattern.arguments.len()) {
            ("empty", 0) => Ok(TraceExpr::from_operands(TraceOp::Empty, Vec::new())),
            ("all", 0) => Ok(TraceExpr::from_operands(TraceOp::All, Vec::new())),
            _ => {
                let pattern = self.lower_pattern(pattern, context)?;
                Ok(make_node(TraceOp::Pattern(pattern.index), pattern.used_variables, Vec::new()))
            }
        }
    }

    fn lower_equation_call(
        &mut self,
        name: &Identifier,
        arguments: &'a [ast::Expr],
        context: &mut SpecContext<'a>,
    ) -> LoweringResult<TraceExpr> {
        let Some((equation_index, _, equation)) = context.equations.get_full(name.text.as_str()) else {
            return Err(diagnose_undeclared("equation", name, context.equations.keys().copied()));
        };
        let parameter_count = equation.parameters.len();
        if arguments.len() != parameter_count {
            let message =
                format!("`{}` takes {parameter_count} argument(s), but this use has {}", name.text, arguments.len());
            return Err(Diagnostic::at(name.span, message).with_related(equation.name.span, "declared here"));
        }
        let arguments = self.lower_spec_operands(arguments, context)?;
        let operator = TraceOp::Call { equation: equation_index, operands: arguments.index };
        Ok(make_node(operator, arguments.used_variables, Vec::new()))
    }

    /// Lowers `{let x, y; body}` to one `TraceOp::Let` for each variable.
    fn lower_let(
        &mut self,
        variables: &'a [Identifier],
        body: &'a ast::TraceExpr,
        context: &mut SpecContext<'a>,
    ) -> LoweringResult<TraceExpr> {
        let first_level = self.scope.bound_variable_count();
        self.declare_spec_variables(variables)?;
        let mut trace = self.lower_trace(body, context)?;
        for level in (first_level..first_level + variables.len()).rev() {
            trace = TraceExpr::from_operands(TraceOp::Let { variable: level, is_bound: false }, vec![trace]);
        }
        Ok(trace)
    }

    fn lower_repetition(
        &mut self,
        repetition: ast::Repetition,
        body: &'a ast::TraceExpr,
        context: &mut SpecContext<'a>,
    ) -> LoweringResult<TraceExpr> {
        let ast::Repetition { min_count, max_count, span } = repetition;
        if max_count.is_some_and(|max_count| max_count < min_count) {
            return Err(Diagnostic::at(span, "the minimum of this repetition exceeds its maximum"));
        }
        let copy_count = max_count.unwrap_or(min_count).max(1);
        let total_count =
            context.enclosing_repetitions.iter().fold(copy_count, |total, &count| total.saturating_mul(count));
        if total_count > limits::MAX_REPETITIONS {
            let message = format!("this repetition exceeds the limit of {} copies", limits::MAX_REPETITIONS);
            let help = "count with an equation's parameter, as in `Count<n - 1>`";
            return Err(Diagnostic::at(span, message).with_help(help));
        }
        context.enclosing_repetitions.push(copy_count);
        let body = self.lower_trace(body, context);
        context.enclosing_repetitions.pop();
        Ok(expand_repetition(repetition, &body?))
    }
}

/// Expands `A{2,4}` to `A A (A A?)?`, and `A{2,}` to `A A A*`, from right to left.
fn expand_repetition(repetition: ast::Repetition, body: &TraceExpr) -> TraceExpr {
    let prepend_body = |tail: Option<TraceExpr>| match tail {
        Some(tail) => TraceExpr::from_operands(TraceOp::Concatenation, vec![body.clone(), tail]),
        None => body.clone(),
    };
    let mut expansion = None;
    if let Some(max_count) = repetition.max_count {
        for _ in repetition.min_count..max_count {
            expansion = Some(TraceExpr::from_operands(TraceOp::Optional, vec![prepend_body(expansion)]));
        }
    } else {
        expansion = Some(TraceExpr::from_operands(TraceOp::Star, vec![body.clone()]));
    }
    for _ in 0..repetition.min_count {
        expansion = Some(prepend_body(expansion));
    }
    expansion.unwrap_or_else(|| TraceExpr::from_operands(TraceOp::Empty, Vec::new()))
}
