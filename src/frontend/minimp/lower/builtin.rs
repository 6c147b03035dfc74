//! Lowers the built-in functions `\length`, `\old`, `\on`, `\at` and `\channel`.

use super::Lowerer;
use super::capabilities::Capabilities;
use super::coercion::TypedExpr;
use super::diagnostics::{LoweringResult, diagnose_undeclared};
use super::expression::into_boxed_array;
use crate::base::source::{Diagnostic, Span};
use crate::frontend::minimp::syntax::ast::{self, Identifier};
use crate::ir::{Expr, ExprKind, Type};

struct Builtin {
    name: &'static str,
    /// The help text for a call with invalid arguments.
    usage: &'static str,
}

const BUILTINS: [Builtin; 5] = [
    Builtin { name: "length", usage: "write `\\length(array)`" },
    Builtin { name: "old", usage: "write `\\old(value)`" },
    Builtin { name: "on", usage: "write `\\on(value, process)`" },
    Builtin { name: "at", usage: "write `\\at(label)`" },
    Builtin { name: "channel", usage: "write `\\channel(sender, receiver)` or `\\channel(sender, receiver, tag)`" },
];

fn diagnose_invalid_call(name: &Identifier, call_span: Span) -> Diagnostic {
    match BUILTINS.iter().find(|builtin| builtin.name == name.text) {
        Some(builtin) => {
            Diagnostic::at(call_span, format!("wrong arguments for `\\{}`", builtin.name)).with_help(builtin.usage)
        }
        None => diagnose_undeclared("built-in function", name, BUILTINS.iter().map(|builtin| builtin.name)),
    }
}

fn is_channel_call(expr: &ast::Expr) -> bool {
    let ast::ExprKind::Builtin(name) = &expr.kind else { return false };
    name.text == "channel" && matches!(expr.operands.len(), 2 | 3)
}

impl<'a> Lowerer<'a> {
    pub(super) fn lower_builtin(&mut self, name: &Identifier, call: &'a ast::Expr) -> LoweringResult<TypedExpr> {
        let span = call.span;
        match (name.text.as_str(), &call.operands[..]) {
            ("length", [array]) => {
                // The length of a channel is defined even if its messages have different types.
                let array = if is_channel_call(array) {
                    self.lower_channel(array, None)?
                } else {
                    self.lower_expression(array)?.require_array()?.expr
                };
                Ok(TypedExpr::new(ExprKind::Length(Box::new(array)), Type::INT, span))
            }
            ("old", [value]) => {
                self.scope.require_capabilities(Capabilities::OLD, name.span)?;
                let value = self.lower_expression(value)?;
                Ok(TypedExpr::new(ExprKind::Old(Box::new(value.expr)), value.ty, span))
            }
            ("on", [value, process]) => {
                self.scope.require_capabilities(Capabilities::REMOTE, name.span)?;
                let value = self.lower_expression(value)?;
                let process = self.lower_scalar(process)?;
                Ok(TypedExpr::new(ExprKind::Remote(Box::new([value.expr, process])), value.ty, span))
            }
            ("at", [ast::Expr { kind: ast::ExprKind::Identifier(label), .. }]) => {
                self.scope.require_capabilities(Capabilities::SYSTEM_STATE, name.span)?;
                let Some(label_id) = self.labels.get_index_of(label.text.as_str()) else {
                    return Err(diagnose_undeclared("label", label, self.labels.keys().copied()));
                };
                Ok(TypedExpr::new(ExprKind::At(label_id), Type::BOOL, span))
            }
            _ if is_channel_call(call) => {
                let message_type = self.find_unique_message_type(span)?;
                let channel = self.lower_channel(call, Some(message_type))?;
                Ok(TypedExpr { expr: channel, ty: message_type.with_rank(message_type.rank + 1) })
            }
            _ => Err(diagnose_invalid_call(name, span)),
        }
    }

    /// The type of all messages in the program, or `int` if there is no `send`. Errors are reported at `span`.
    fn find_unique_message_type(&self, span: Span) -> LoweringResult<Type> {
        let Some((&message_type, &first_send)) = self.message_types.first() else { return Ok(Type::INT) };
        if let Some((_, &conflicting_send)) = self.message_types.get_index(1) {
            let first_line = self.program.sources.line(first_send);
            return Err(Diagnostic::at(span, "reading a channel's messages needs every `send` to have one type")
                .with_related(conflicting_send, format!("this differs from the `send` on line {first_line}")));
        }
        Ok(message_type)
    }

    /// `message_type` is `None` if only the length of the channel is read.
    fn lower_channel(&mut self, call: &'a ast::Expr, message_type: Option<Type>) -> LoweringResult<Expr> {
        self.scope.require_capabilities(Capabilities::SYSTEM_STATE, call.span)?;
        let mut operands = self.lower_scalars(&call.operands)?;
        // The third operand is the tag, which defaults to 0.
        operands.resize(3, Expr::integer(0, call.span));
        Ok(Expr::new(ExprKind::Channel(into_boxed_array(operands), message_type), call.span))
    }
}
