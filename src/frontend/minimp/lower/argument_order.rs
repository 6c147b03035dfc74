//! Resolves the argument order of the call forms `send(a, b)` and `recv(a, b)`.
//!
//! The default order has the peer first: `send(destination, value)` and `recv(source, target)`. `recv(target, source)`
//! is accepted where the default order is ill-typed. A file with such a receive follows the peer-last convention, so
//! each call in that file that is well-typed in both orders is rejected as ambiguous.

use super::Lowerer;
use super::diagnostics::LoweringResult;
use super::place::IndexedExpr;
use crate::base::source::{Diagnostic, Span};
use crate::frontend::minimp::syntax::ast::{self, ReceiveSource};

/// What the call forms of one file indicate about its argument order.
#[derive(Default)]
pub struct ArgumentOrderEvidence {
    /// The first receive, such as `recv(x, 0)`, that is valid only with the peer last.
    peer_last_receive: Option<Span>,
    ambiguous_calls: Vec<AmbiguousCall>,
}

/// A call that is valid in both orders, with the equivalent keyword statement for each.
struct AmbiguousCall {
    span: Span,
    peer_first_statement: String,
    peer_last_statement: String,
}

pub struct ResolvedReceive<'a> {
    pub target: &'a ast::Expr,
    pub source: &'a ReceiveSource,
}

impl<'a> Lowerer<'a> {
    /// Records `send(first, second)`. Any expression can be sent, so the call is always considered ambiguous.
    pub(super) fn record_send_call(&mut self, first: &ast::Expr, second: &ast::Expr, span: Span) {
        self.record_ambiguous_call("send", "to", first, second, span);
    }

    /// Determines the target and the source of `recv(first, second)`.
    pub(super) fn resolve_receive_call(
        &mut self,
        first: &'a ReceiveSource,
        second: &'a ReceiveSource,
        span: Span,
    ) -> LoweringResult<ResolvedReceive<'a>> {
        let peer_first = self.try_argument_order(second, first);
        let peer_last = self.try_argument_order(first, second);
        match (peer_first, peer_last) {
            (Some(peer_first), Some(peer_last)) => {
                self.record_ambiguous_call("recv", "from", peer_last.target, peer_first.target, span);
                Ok(peer_first)
            }
            (Some(peer_first), None) => Ok(peer_first),
            (None, Some(peer_last)) => {
                self.argument_order_evidence.entry(span.file).or_default().peer_last_receive.get_or_insert(span);
                Ok(peer_last)
            }
            (None, None) => {
                match second {
                    // Lowering the default order reports the specific error.
                    ReceiveSource::Process(target) => Ok(ResolvedReceive { target, source: first }),
                    ReceiveSource::Any { .. } => Err(Diagnostic::at(span, "neither argument is an lvalue")
                        .with_help("write `recv VARIABLE from any;`")),
                }
            }
        }
    }

    /// Succeeds if `target` is assignable and `source` is not an array variable or a row of one.
    fn try_argument_order(
        &mut self,
        target: &'a ReceiveSource,
        source: &'a ReceiveSource,
    ) -> Option<ResolvedReceive<'a>> {
        if let ReceiveSource::Process(process) = source
            && self.is_array_place(process)
        {
            return None;
        }
        let ReceiveSource::Process(target) = target else { return None };
        self.resolve_place(target).ok()?;
        Some(ResolvedReceive { target, source })
    }

    fn is_array_place(&mut self, expr: &ast::Expr) -> bool {
        let indexed = IndexedExpr::new(expr);
        let Some(name) = indexed.base.as_identifier() else { return false };
        self.resolve_variable(name).is_ok_and(|binding| binding.ty.rank > indexed.subscripts.len())
    }

    fn record_ambiguous_call(
        &mut self,
        keyword: &str,
        preposition: &str,
        first: &ast::Expr,
        second: &ast::Expr,
        span: Span,
    ) {
        let first = self.program.sources.snippet(first.span);
        let second = self.program.sources.snippet(second.span);
        let call = AmbiguousCall {
            span,
            peer_first_statement: format!("{keyword} {second} {preposition} {first};"),
            peer_last_statement: format!("{keyword} {first} {preposition} {second};"),
        };
        self.argument_order_evidence.entry(span.file).or_default().ambiguous_calls.push(call);
    }

    /// Reports the ambiguous calls of each file that has a peer-last receive.
    pub(super) fn check_argument_order(&mut self) {
        for evidence in self.argument_order_evidence.values() {
            let Some(peer_last_receive) = evidence.peer_last_receive else { continue };
            for call in &evidence.ambiguous_calls {
                let error = Diagnostic::at(call.span, "the order of these arguments is ambiguous")
                    .with_related(peer_last_receive, "this receive puts the peer last")
                    .with_help(format!("write `{}` or `{}`", call.peer_first_statement, call.peer_last_statement));
                self.errors.push(error);
            }
        }
    }
}
