//! Name resolution: the symbol table of nested blocks, and the capabilities of the current context.

use std::mem;

use rustc_hash::FxHashMap;

use super::Lowerer;
use super::capabilities::{Capabilities, diagnose_missing_capability};
use super::diagnostics::{LoweringResult, diagnose_redeclaration, diagnose_undeclared};
use crate::base::source::{Diagnostic, Span};
use crate::frontend::minimp::syntax::ast::Identifier;
use crate::ir::{Type, Var};

/// The variable that an identifier refers to.
#[derive(Clone, Copy, Debug)]
pub struct Binding {
    pub var: Var,
    pub ty: Type,
    /// Bit `i` is set if dimension `i` has a declared length.
    pub fixed_length_mask: u8,
    /// The identifier in the declaration.
    pub span: Span,
}

/// A top-level constant, input or variable.
#[derive(Clone, Copy, Debug)]
pub struct GlobalSymbol {
    pub binding: Binding,
    /// What a context must allow in order to access the symbol.
    pub required_capabilities: Capabilities,
}

struct LocalSymbol {
    binding: Binding,
    /// The length of `Scope::blocks` at the declaration.
    block_depth: usize,
}

/// The context in which one top-level item or contract is lowered.
#[derive(Default)]
pub struct Scope<'a> {
    /// Names the context in error messages: "a constant", "an invariant".
    description: &'static str,
    allowed_capabilities: Capabilities,
    /// The capabilities that the code lowered so far has required.
    pub used_capabilities: Capabilities,
    /// The number of global symbols that are declared before this item. It may refer only to those.
    pub declaration_index: usize,
    /// The length of the shortest prefix of the global symbols that contains all that the code accesses.
    pub required_declarations: usize,
    /// Whether the code is evaluated while the initial state is constructed.
    pub is_initializer: bool,
    pub is_spec: bool,
    /// The type of `\result`, in the contract of a function that returns a value.
    pub result_type: Option<Type>,
    /// The number of `Var::Bound` variables in scope.
    bound_variable_count: usize,
    /// The declarations of each name. The last one shadows the others.
    symbols: FxHashMap<&'a str, Vec<LocalSymbol>>,
    /// The names that each enclosing block declares, outermost block first.
    blocks: Vec<Vec<&'a str>>,
}

impl<'a> Scope<'a> {
    pub fn new(description: &'static str, allowed_capabilities: Capabilities, declaration_index: usize) -> Self {
        Scope { description, allowed_capabilities, declaration_index, blocks: vec![Vec::new()], ..Scope::default() }
    }

    pub fn allows(&self, capabilities: Capabilities) -> bool {
        self.allowed_capabilities.contains(capabilities)
    }

    pub fn bound_variable_count(&self) -> usize {
        self.bound_variable_count
    }

    /// Records that the code at `span` uses `capabilities`, and fails unless they are allowed.
    pub fn require_capabilities(&mut self, capabilities: Capabilities, span: Span) -> LoweringResult<()> {
        self.used_capabilities |= capabilities;
        if self.allows(capabilities) {
            return Ok(());
        }
        Err(diagnose_missing_capability(self.description, capabilities - self.allowed_capabilities, span))
    }

    /// Declares `name` in the innermost block.
    pub fn declare_variable(
        &mut self,
        name: &'a Identifier,
        var: Var,
        ty: Type,
        fixed_length_mask: u8,
    ) -> LoweringResult<()> {
        let block_depth = self.blocks.len();
        let declarations = self.symbols.entry(&name.text).or_default();
        if let Some(previous) = declarations.last()
            && previous.block_depth == block_depth
        {
            return Err(diagnose_redeclaration(name, previous.binding.span));
        }
        declarations
            .push(LocalSymbol { binding: Binding { var, ty, fixed_length_mask, span: name.span }, block_depth });
        self.blocks[block_depth - 1].push(&name.text);
        Ok(())
    }

    /// Declares `name` as the next `Var::Bound`, and returns its de Bruijn level.
    pub fn declare_bound_variable(&mut self, name: &'a Identifier, ty: Type) -> LoweringResult<usize> {
        let level = self.bound_variable_count;
        self.declare_variable(name, Var::Bound(level), ty, 0)?;
        self.bound_variable_count += 1;
        Ok(level)
    }

    fn find_local_binding(&self, name: &str) -> Option<Binding> {
        Some(self.symbols.get(name)?.last()?.binding)
    }
}

impl<'a> Lowerer<'a> {
    /// Runs `body` in `scope` instead of the current scope. Returns the result and the final state of `scope`.
    pub(super) fn with_scope<T>(&mut self, scope: Scope<'a>, body: impl FnOnce(&mut Self) -> T) -> (T, Scope<'a>) {
        let outer_scope = mem::replace(&mut self.scope, scope);
        let result = body(self);
        (result, mem::replace(&mut self.scope, outer_scope))
    }

    /// Runs `body` in a nested block, whose declarations go out of scope afterward.
    pub(super) fn with_block<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> T {
        let outer_bound_variable_count = self.scope.bound_variable_count;
        self.scope.blocks.push(Vec::new());
        let result = body(self);
        for name in self.scope.blocks.pop().expect("the block was pushed above") {
            self.scope.symbols.entry(name).or_default().pop();
        }
        self.scope.bound_variable_count = outer_bound_variable_count;
        result
    }

    /// Runs `body` with the same names in scope, but with a different `description` and `capabilities`.
    pub(super) fn with_capabilities<T>(
        &mut self,
        description: &'static str,
        capabilities: Capabilities,
        body: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer_description = mem::replace(&mut self.scope.description, description);
        let outer_capabilities = mem::replace(&mut self.scope.allowed_capabilities, capabilities);
        let result = body(self);
        self.scope.description = outer_description;
        self.scope.allowed_capabilities = outer_capabilities;
        result
    }

    /// Runs `body` with calls and `choose` forbidden. Errors name `description` unless the enclosing context already
    /// forbids those.
    pub(super) fn with_pure_context<T>(&mut self, description: &'static str, body: impl FnOnce(&mut Self) -> T) -> T {
        let allowed = self.scope.allowed_capabilities;
        let description = if allowed.intersects(Capabilities::IMPURE) { description } else { self.scope.description };
        self.with_capabilities(description, allowed - Capabilities::IMPURE, body)
    }

    pub(super) fn is_declared(&self, name: &str) -> bool {
        self.scope.find_local_binding(name).is_some() || self.global_symbols.contains_key(name)
    }

    /// Looks up `name`, and checks that the current context may access it.
    pub(super) fn resolve_variable(&mut self, name: &Identifier) -> LoweringResult<Binding> {
        if let Some(binding) = self.scope.find_local_binding(&name.text) {
            return Ok(binding);
        }
        let Some((symbol_index, _, &symbol)) = self.global_symbols.get_full(name.text.as_str()) else {
            return Err(self.diagnose_unresolved_variable(name));
        };
        self.require_declarations(symbol_index + 1, name.span)?;
        self.scope.require_capabilities(symbol.required_capabilities, name.span)?;
        Ok(symbol.binding)
    }

    fn diagnose_unresolved_variable(&self, name: &Identifier) -> Diagnostic {
        if self.callables.contains_key(name.text.as_str()) {
            return Diagnostic::at(name.span, format!("`{}` is a function, not a variable", name.text))
                .with_help("call it with `()`");
        }
        let local_names = self.scope.blocks.iter().rev().flatten().copied();
        let candidates = local_names.chain(self.global_symbols.keys().copied()).chain(["PID", "NPROCS"]);
        diagnose_undeclared("variable", name, candidates)
    }

    /// Checks that the first `count` global symbols are declared before the current item.
    pub(super) fn require_declarations(&mut self, count: usize, span: Span) -> LoweringResult<()> {
        self.scope.required_declarations = self.scope.required_declarations.max(count);
        if count <= self.scope.declaration_index {
            return Ok(());
        }
        let (name, symbol) = self.global_symbols.get_index(count - 1).expect("`count` symbols are declared");
        Err(Diagnostic::at(span, format!("`{name}` is used before its declaration"))
            .with_related(symbol.binding.span, "declared here")
            .with_help("move the declaration up"))
    }
}
