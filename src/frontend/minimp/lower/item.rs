//! Lowers top-level items, in four phases: declarations, initializers, functions, and properties.

use rustc_hash::FxHashMap;

use super::Lowerer;
use super::capabilities::Capabilities;
use super::declaration::compute_fixed_length_mask;
use super::diagnostics::{LoweringResult, add_spelling_suggestion, diagnose_redeclaration};
use super::scope::{Binding, GlobalSymbol, Scope};
use crate::base::source::{Diagnostic, Span};
use crate::frontend::minimp::syntax::ast::{self, Declarator, Identifier, Item, PropertyKind, StorageClass};
use crate::ir::{Expr, ExprKind, Property, ReadOnlyVariable, ScalarType, Type, Var, Variable};
use crate::smt::term::Term;

#[derive(Clone, Copy, PartialEq, Eq)]
enum SymbolKind {
    Constant,
    Input,
    Global,
    Shared,
}

impl SymbolKind {
    /// For a constant, the capabilities of its initializer are added once that is lowered.
    fn required_capabilities(self) -> Capabilities {
        match self {
            SymbolKind::Constant => Capabilities::empty(),
            SymbolKind::Input => Capabilities::INPUT,
            SymbolKind::Global => Capabilities::GLOBAL,
            SymbolKind::Shared => Capabilities::SHARED,
        }
    }

    /// The scope of the lengths and the initializer in a declaration of this kind.
    fn make_scope<'a>(self, declaration_index: usize) -> Scope<'a> {
        let (description, capabilities) = match self {
            SymbolKind::Constant => ("a constant", Capabilities::NPROCS),
            SymbolKind::Input => ("an input's length", Capabilities::READ_ONLY),
            SymbolKind::Global => ("a global's declaration", Capabilities::PURE),
            SymbolKind::Shared => {
                ("a shared variable has one copy, so its declaration", Capabilities::READ_ONLY | Capabilities::SHARED)
            }
        };
        make_initializer_scope(description, capabilities, declaration_index)
    }
}

impl From<StorageClass> for SymbolKind {
    fn from(storage_class: StorageClass) -> SymbolKind {
        match storage_class {
            StorageClass::Global => SymbolKind::Global,
            StorageClass::Shared => SymbolKind::Shared,
        }
    }
}

/// A scope for code that is evaluated before the initial state exists.
fn make_initializer_scope<'a>(
    description: &'static str,
    capabilities: Capabilities,
    declaration_index: usize,
) -> Scope<'a> {
    let mut scope = Scope::new(description, capabilities, declaration_index);
    scope.is_initializer = true;
    scope
}

/// The declared names of invariants, goals and specs, which are three separate namespaces.
#[derive(Default)]
struct PropertyNames<'a> {
    invariants: Namespace<'a>,
    goals: Namespace<'a>,
    specs: Namespace<'a>,
}

type Namespace<'a> = FxHashMap<&'a str, Span>;

fn declare_name<'a>(namespace: &mut Namespace<'a>, name: &'a Identifier) -> LoweringResult<()> {
    match namespace.insert(&name.text, name.span) {
        Some(previous_span) => Err(diagnose_redeclaration(name, previous_span)),
        None => Ok(()),
    }
}

impl<'a> Lowerer<'a> {
    pub(super) fn lower_items(&mut self, items: &'a [Item], defines: &[(String, Term)]) {
        // All names are declared first, because functions and definitions may be used before their declarations.
        let mut declaration_indices = Vec::new();
        for item in items {
            declaration_indices.push(self.global_symbols.len());
            let result = self.declare_item(item);
            self.report_error(result);
        }
        if !self.errors.is_empty() {
            return;
        }

        for (item, &declaration_index) in items.iter().zip(&declaration_indices) {
            let result = self.lower_item_initializers(item, declaration_index);
            self.report_error(result);
        }
        for (name, value) in defines {
            let result = self.apply_define(name, *value);
            self.report_error(result);
        }

        self.lower_callables();

        // Properties come last, because they refer to the labels, message types and events of function bodies.
        let mut property_names = PropertyNames::default();
        for (item, &declaration_index) in items.iter().zip(&declaration_indices) {
            let result = self.lower_property(item, declaration_index, &mut property_names);
            self.report_error(result);
        }
        self.warn_of_unmonitored_events();
    }

    fn declare_item(&mut self, item: &'a Item) -> LoweringResult<()> {
        match item {
            Item::Constant(declarator) => {
                if declarator.ty.rank > 0 {
                    return Err(Diagnostic::at(declarator.name.span, "a constant is a scalar")
                        .with_help("remove `const` to make it a global array"));
                }
                self.declare_global_variable(declarator, SymbolKind::Constant)?;
            }
            Item::Input { declarator, .. } => self.declare_global_variable(declarator, SymbolKind::Input)?,
            Item::Variables { storage_class, declarators } => {
                for declarator in declarators {
                    self.declare_global_variable(declarator, SymbolKind::from(*storage_class))?;
                }
            }
            Item::Enum(enumerators) => {
                for name in enumerators {
                    self.declare_global_symbol(name, Type::INT, 0, SymbolKind::Constant)?;
                }
            }
            Item::Function(function) => self.declare_callable(function)?,
            Item::Include { .. }
            | Item::Processes(_)
            | Item::AllowUnreceived
            | Item::Assume(_)
            | Item::Property { .. }
            | Item::Spec { .. } => {}
        }
        Ok(())
    }

    fn declare_global_variable(&mut self, declarator: &'a Declarator, kind: SymbolKind) -> LoweringResult<()> {
        self.declare_global_symbol(&declarator.name, declarator.ty, compute_fixed_length_mask(declarator), kind)
    }

    fn declare_global_symbol(
        &mut self,
        name: &'a Identifier,
        ty: Type,
        fixed_length_mask: u8,
        kind: SymbolKind,
    ) -> LoweringResult<()> {
        if let Some(previous) = self.global_symbols.get(name.text.as_str()) {
            return Err(diagnose_redeclaration(name, previous.binding.span));
        }
        let variable =
            Variable { name: name.text.clone(), span: name.span, ty, lengths: Vec::new(), initializer: None };
        let program = &mut self.program;
        let var = match kind {
            SymbolKind::Shared => {
                program.shared.push(variable);
                Var::Shared(program.shared.len() - 1)
            }
            SymbolKind::Global => {
                program.globals.push(variable);
                Var::Global(program.globals.len() - 1)
            }
            SymbolKind::Constant | SymbolKind::Input => {
                program.read_only.push(ReadOnlyVariable { variable, is_input: kind == SymbolKind::Input, range: None });
                Var::ReadOnly(program.read_only.len() - 1)
            }
        };
        let binding = Binding { var, ty, fixed_length_mask, span: name.span };
        let symbol = GlobalSymbol { binding, required_capabilities: kind.required_capabilities() };
        self.global_symbols.insert(&name.text, symbol);
        Ok(())
    }

    /// The IR variable of `global_symbols[symbol_index]`.
    fn global_variable_mut(&mut self, symbol_index: usize) -> &mut Variable {
        match self.global_symbols[symbol_index].binding.var {
            Var::Shared(index) => &mut self.program.shared[index],
            Var::Global(index) => &mut self.program.globals[index],
            Var::ReadOnly(index) => &mut self.program.read_only[index].variable,
            var @ (Var::Local(_) | Var::Bound(_) | Var::Parameter(_)) => unreachable!("{var:?} is not a global symbol"),
        }
    }

    /// Lowers the parts of `item` that determine the initial state. The item's own symbols, if it declares any, start
    /// at `global_symbols[declaration_index]`.
    fn lower_item_initializers(&mut self, item: &'a Item, declaration_index: usize) -> LoweringResult<()> {
        match item {
            Item::Constant(declarator) => {
                let capabilities = self.lower_global_variable(declarator, SymbolKind::Constant, declaration_index)?;
                self.global_symbols[declaration_index].required_capabilities = capabilities;
            }
            Item::Enum(enumerators) => {
                for (value, name) in enumerators.iter().enumerate() {
                    let initializer = Expr::integer(value as i64, name.span);
                    self.global_variable_mut(declaration_index + value).initializer = Some(initializer);
                }
            }
            Item::Input { declarator, range } => {
                self.lower_global_variable(declarator, SymbolKind::Input, declaration_index)?;
                if let Some(range) = range {
                    self.lower_input_range(range, declaration_index)?;
                }
            }
            Item::Variables { storage_class, declarators } => {
                let kind = SymbolKind::from(*storage_class);
                for (offset, declarator) in declarators.iter().enumerate() {
                    self.lower_global_variable(declarator, kind, declaration_index + offset)?;
                }
            }
            Item::Assume(condition) => {
                let scope =
                    make_initializer_scope("a top-level assumption", Capabilities::READ_ONLY, declaration_index);
                let (condition, _) = self.with_scope(scope, |this| this.lower_condition(condition));
                self.program.assumptions.push(condition?);
            }
            Item::Processes(range) => self.lower_process_counts(range, declaration_index)?,
            Item::AllowUnreceived => self.program.allow_unreceived = true,
            Item::Include { .. } | Item::Property { .. } | Item::Spec { .. } | Item::Function(_) => {}
        }
        Ok(())
    }

    /// Lowers the lengths and initializer of `global_symbols[symbol_index]`, and returns the capabilities they use.
    fn lower_global_variable(
        &mut self,
        declarator: &'a Declarator,
        kind: SymbolKind,
        symbol_index: usize,
    ) -> LoweringResult<Capabilities> {
        let (result, scope) = self.with_scope(kind.make_scope(symbol_index), |this| -> LoweringResult<()> {
            let lengths = this.lower_lengths(declarator)?;
            let initializer = this.lower_initializer(declarator)?;
            let variable = this.global_variable_mut(symbol_index);
            variable.lengths = lengths;
            variable.initializer = initializer;
            Ok(())
        });
        result?;
        Ok(scope.used_capabilities)
    }

    fn lower_input_range(&mut self, range: &'a ast::Range, symbol_index: usize) -> LoweringResult<()> {
        let Var::ReadOnly(input_index) = self.global_symbols[symbol_index].binding.var else {
            unreachable!("an input is a `Var::ReadOnly`");
        };
        let scope = make_initializer_scope("an input's range", Capabilities::READ_ONLY, symbol_index);
        let (range, _) = self.with_scope(scope, |this| this.lower_range(range));
        self.program.read_only[input_index].range = Some(range?);
        Ok(())
    }

    fn lower_process_counts(&mut self, range: &'a ast::Range, declaration_index: usize) -> LoweringResult<()> {
        let scope = make_initializer_scope("`processes`", Capabilities::empty(), declaration_index);
        let (range, _) = self.with_scope(scope, |this| this.lower_range(range));
        let (low, high) = range?;
        if let Some((previous, _)) = &self.program.processes {
            if previous.span.file == low.span.file {
                return Err(Diagnostic::at(low.span, "`processes` is given twice")
                    .with_related(previous.span, "first given here"));
            }
            // An including file has a smaller file ID than the files it includes, and overrides them.
            if previous.span.file < low.span.file {
                return Ok(());
            }
        }
        self.program.processes = Some((low, high));
        Ok(())
    }

    /// Applies `-D name=value`, which sets the initializer of a constant or a scalar input.
    fn apply_define(&mut self, name: &str, value: Term) -> LoweringResult<()> {
        let is_scalar = |variable: &Variable| variable.ty.rank == 0;
        let mut variables = self.program.read_only.iter_mut().map(|read_only| &mut read_only.variable);
        if let Some(variable) = variables.find(|variable| variable.name == name && is_scalar(variable)) {
            let value = if variable.ty.element == ScalarType::Bool { value.is_nonzero().into() } else { value };
            variable.initializer = Some(Expr::new(ExprKind::Integer(value), variable.span));
            return Ok(());
        }

        let message = format!("`-D {name}` names no constant or scalar input");
        if let Some(symbol) = self.global_symbols.get(name) {
            return Err(Diagnostic::at(symbol.binding.span, message));
        }
        let variables = self.program.read_only.iter().map(|read_only| &read_only.variable);
        let candidates = variables.filter(|variable| is_scalar(variable)).map(|variable| variable.name.as_str());
        Err(add_spelling_suggestion(Diagnostic::without_span(message), name, candidates))
    }

    /// Lowers `item` if it is an invariant, a goal or a spec.
    fn lower_property(
        &mut self,
        item: &'a Item,
        declaration_index: usize,
        names: &mut PropertyNames<'a>,
    ) -> LoweringResult<()> {
        match item {
            Item::Property { kind: PropertyKind::Invariant, name, condition } => {
                declare_name(&mut names.invariants, name)?;
                let invariant = self.lower_state_property("an invariant", name, condition, declaration_index)?;
                self.program.invariants.push(invariant);
            }
            Item::Property { kind: PropertyKind::Goal, name, condition } => {
                declare_name(&mut names.goals, name)?;
                let goal = self.lower_state_property("a goal", name, condition, declaration_index)?;
                self.program.goals.push(goal);
            }
            Item::Spec { name, items } => {
                declare_name(&mut names.specs, name)?;
                let mut scope = Scope::new("a spec", Capabilities::NPROCS, declaration_index);
                scope.is_spec = true;
                let (spec, _) = self.with_scope(scope, |this| this.lower_spec(name, items));
                self.program.specs.push(spec?);
            }
            Item::Include { .. }
            | Item::Processes(_)
            | Item::AllowUnreceived
            | Item::Constant(_)
            | Item::Enum(_)
            | Item::Input { .. }
            | Item::Variables { .. }
            | Item::Assume(_)
            | Item::Function(_) => {}
        }
        Ok(())
    }

    fn lower_state_property(
        &mut self,
        description: &'static str,
        name: &Identifier,
        condition: &'a ast::Expr,
        declaration_index: usize,
    ) -> LoweringResult<Property> {
        let scope = Scope::new(description, Capabilities::PROPERTY, declaration_index);
        let (condition, _) = self.with_scope(scope, |this| this.lower_condition(condition));
        let condition = condition?;
        Ok(Property { name: name.text.clone(), span: name.span.to(condition.span), condition })
    }
}
