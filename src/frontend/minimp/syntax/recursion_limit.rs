//! Limits the recursion depth of the parser, so that no input overflows the stack.

use crate::base::limits;
use crate::base::source::{Diagnostic, Span};

/// A construct that can nest without brackets. The lexer limits the nesting of brackets.
#[derive(Clone, Copy)]
pub enum Construct {
    Expression,
    /// A statement with a body. Braces do not count.
    Statement,
    /// The `if` after an `else`, which continues a chain.
    ElseIf,
    TraceExpression,
}

impl Construct {
    const COUNT: usize = 4;

    fn max_depth(self) -> usize {
        match self {
            Construct::Expression => limits::MAX_EXPRESSION_DEPTH + limits::MAX_NESTING_DEPTH,
            Construct::Statement => limits::MAX_NESTING_DEPTH,
            Construct::ElseIf => limits::MAX_ELSE_IF_BRANCHES,
            // The outermost expression, each bracket and each filter take one level.
            Construct::TraceExpression => 3 * limits::MAX_NESTING_DEPTH,
        }
    }

    /// The error message for exceeding the depth limit.
    pub fn describe_limit(self) -> String {
        match self {
            Construct::Expression => {
                format!("this expression is nested deeper than the limit of {} operators", limits::MAX_EXPRESSION_DEPTH)
            }
            Construct::Statement => format!("statements are nested deeper than the limit of {}", self.max_depth()),
            Construct::ElseIf => {
                format!("this `else if` chain is longer than the limit of {} branches", self.max_depth())
            }
            Construct::TraceExpression => {
                format!("this trace expression is nested deeper than the limit of {}", self.max_depth())
            }
        }
    }
}

/// The parser state: the current depth of each [`Construct`].
#[derive(Default)]
pub struct RecursionDepth {
    depths: [usize; Construct::COUNT],
    /// The first exceeded limit. Not an ordinary parse error, because backtracking discards those.
    error: Option<Diagnostic>,
}

impl RecursionDepth {
    pub fn is_at_limit(&self, construct: Construct) -> bool {
        self.depths[construct as usize] >= construct.max_depth()
    }

    pub fn enter_construct(&mut self, construct: Construct) {
        self.depths[construct as usize] += 1;
    }

    pub fn exit_construct(&mut self, construct: Construct) {
        self.depths[construct as usize] -= 1;
    }

    pub fn report_limit_exceeded(&mut self, construct: Construct, span: Span) {
        if self.error.is_none() {
            self.error = Some(Diagnostic::at(span, construct.describe_limit()));
        }
    }

    pub fn take_error(&mut self) -> Option<Diagnostic> {
        self.error.take()
    }
}
