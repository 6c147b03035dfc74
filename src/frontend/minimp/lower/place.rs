//! Lowers places (lvalues): variables and their elements.

use super::Lowerer;
use super::diagnostics::{LoweringResult, diagnose_expected_array};
use crate::base::source::Diagnostic;
use crate::frontend::minimp::syntax::ast;
use crate::ir::{Place, Var};

/// An expression such as `a[i][j]`, decomposed into its base and zero or more subscripts.
pub struct IndexedExpr<'a> {
    pub base: &'a ast::Expr,
    /// The `ExprKind::Index` nodes, innermost first: `a[i]`, then `a[i][j]`.
    pub subscripts: Vec<&'a ast::Expr>,
}

impl<'a> IndexedExpr<'a> {
    pub fn new(expr: &'a ast::Expr) -> Self {
        let mut base = expr;
        let mut subscripts = Vec::new();
        while let ast::ExprKind::Index = base.kind {
            subscripts.push(base);
            base = &base.operands[0];
        }
        subscripts.reverse();
        IndexedExpr { base, subscripts }
    }

    /// The index expressions, from left to right.
    pub fn indices(&self) -> impl Iterator<Item = &'a ast::Expr> {
        self.subscripts.iter().map(|&subscript| &subscript.operands[1])
    }
}

impl<'a> Lowerer<'a> {
    /// Checks that `expr` is assignable and determines its variable and type. Emits no code, and leaves
    /// `Place::indices` empty.
    pub(super) fn resolve_place(&mut self, expr: &'a ast::Expr) -> LoweringResult<Place> {
        let indexed = IndexedExpr::new(expr);
        let Some(name) = indexed.base.as_identifier() else {
            return Err(Diagnostic::at(expr.span, "expected a variable or an element of one"));
        };
        let binding = self.resolve_variable(name)?;
        if let Var::ReadOnly(index) = binding.var {
            let description = if self.program.read_only[index].is_input { "an input" } else { "a constant" };
            return Err(Diagnostic::at(name.span, format!("`{}` is {description}, so it is read-only", name.text))
                .with_related(binding.span, "declared here")
                .with_help("copy it into a variable"));
        }
        let Some(rank) = binding.ty.rank.checked_sub(indexed.subscripts.len()) else {
            return Err(diagnose_expected_array(expr.operands[0].span));
        };
        // Arrays are rectangular, so an assignment to a row cannot change any length.
        let fixed_length_mask = if indexed.subscripts.is_empty() { binding.fixed_length_mask } else { u8::MAX };
        Ok(Place {
            var: binding.var,
            indices: Vec::new(),
            ty: binding.ty.with_rank(rank),
            fixed_length_mask,
            name_span: name.span,
            span: expr.span,
        })
    }

    pub(super) fn lower_place(&mut self, expr: &'a ast::Expr) -> LoweringResult<Place> {
        let indices = self.lower_scalars(IndexedExpr::new(expr).indices())?;
        Ok(Place { indices, ..self.resolve_place(expr)? })
    }
}
