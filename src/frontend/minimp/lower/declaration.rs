//! Lowers variable declarations: array lengths, initializers and locals.

use super::Lowerer;
use super::coercion::check_rank;
use super::diagnostics::LoweringResult;
use crate::frontend::minimp::syntax::ast::{self, Declarator};
use crate::ir::{Expr, Op, Type, Var};

/// Bit `i` of the result is set if dimension `i` has a declared length.
pub fn compute_fixed_length_mask(declarator: &Declarator) -> u8 {
    declarator.lengths.iter().rev().fold(0, |mask, length| (mask << 1) | u8::from(length.is_some()))
}

fn contains_identifier(expr: &ast::Expr, name: &str) -> bool {
    expr.as_identifier().is_some_and(|identifier| identifier.text == name)
        || expr.operands.iter().any(|operand| contains_identifier(operand, name))
}

impl<'a> Lowerer<'a> {
    pub(super) fn lower_local_declaration(&mut self, declarator: &'a Declarator) -> LoweringResult<()> {
        let name = &declarator.name;
        // The variable is not in scope in its own lengths. It is declared even if they have an error, which avoids
        // follow-on errors at its uses.
        let lengths = self.lower_lengths(declarator);
        let local = self.builder.allocate_variable(&name.text, name.span, declarator.ty);
        self.scope.declare_variable(name, Var::Local(local), declarator.ty, compute_fixed_length_mask(declarator))?;
        let mut lengths = lengths?;

        // As in C, the variable exists, uninitialized, while its initializer is evaluated.
        if let Some(initializer) = &declarator.initializer
            && (self.contains_call(initializer) || contains_identifier(initializer, &name.text))
        {
            for length in lengths.iter_mut().flatten() {
                self.builder.spill_to_temporary(length, Type::INT);
            }
            self.builder.emit(Op::Declare { local, lengths: lengths.clone(), initializer: None });
        }
        let initializer = self.lower_initializer(declarator)?;
        self.builder.emit(Op::Declare { local, lengths, initializer });
        Ok(())
    }

    /// Returns the length of each dimension, or `None` where the declarator has `[]`.
    pub(super) fn lower_lengths(&mut self, declarator: &'a Declarator) -> LoweringResult<Vec<Option<Expr>>> {
        check_rank(declarator.ty.rank, declarator.name.span)?;
        let mut declared_lengths = self.lower_scalars(declarator.lengths.iter().flatten())?.into_iter();
        let mut lengths = Vec::new();
        for length in &declarator.lengths {
            lengths.push(if length.is_some() { declared_lengths.next() } else { None });
        }
        Ok(lengths)
    }

    pub(super) fn lower_initializer(&mut self, declarator: &'a Declarator) -> LoweringResult<Option<Expr>> {
        let Some(initializer) = &declarator.initializer else { return Ok(None) };
        let value = self.lower_expression(initializer)?;
        // A scalar initializes every element of an array whose lengths are all declared.
        let is_fill_value = value.ty.rank == 0 && declarator.lengths.iter().all(Option::is_some);
        let ty = if is_fill_value { declarator.ty.with_rank(0) } else { declarator.ty };
        value.coerce_to(ty).map(Some)
    }
}
