//! Types and expressions. Function calls have been hoisted into instructions, so an expression never spans two steps.

use std::fmt;

use smallvec::{SmallVec, smallvec};

use super::{LabelId, LocalId, Program};
use crate::base::source::Span;
use crate::smt::term::{Interval, Term};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ScalarType {
    Int,
    Bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    pub element: ScalarType,
    /// The number of array dimensions; 0 for a scalar.
    pub rank: usize,
}

impl Type {
    pub const INT: Type = Type { element: ScalarType::Int, rank: 0 };
    pub const BOOL: Type = Type { element: ScalarType::Bool, rank: 0 };

    pub fn with_rank(self, rank: usize) -> Type {
        Type { rank, ..self }
    }

    /// The range of one element.
    pub fn range(self) -> Interval {
        match self.element {
            ScalarType::Bool => Interval::new(0, 1),
            ScalarType::Int => Interval::ANY,
        }
    }

    /// The type of a message that carries a value of this type. Every scalar is sent as an `int`.
    pub fn as_message(self) -> Type {
        if self.rank == 0 { Type::INT } else { self }
    }

    /// Whether values of the two types can be stored in, sent to and compared with each other.
    pub fn is_compatible_with(self, other: Type) -> bool {
        self.as_message() == other.as_message()
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let element = match self.element {
            ScalarType::Int => "int",
            ScalarType::Bool => "bool",
        };
        write!(f, "{element}{}", "[]".repeat(self.rank))
    }
}

/// A reference to a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Var {
    Local(LocalId),
    /// An index into `Program::globals`.
    Global(usize),
    /// An index into `Program::shared`.
    Shared(usize),
    /// An index into `Program::read_only`.
    ReadOnly(usize),
    /// Bound by a quantifier, a definition or a spec. The index is a de Bruijn level: 0 is the outermost binder.
    Bound(usize),
    /// In a contract: the value at entry of the parameter with this index.
    Parameter(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Negate,
    Not,
    Complement,
    Abs,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    BitAnd,
    BitOr,
    BitXor,
    ShiftLeft,
    ShiftRight,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    Equal,
    NotEqual,
    And,
    Or,
    Implies,
    /// `Max` and `Min` have no source syntax. They combine the bounds extracted from a quantifier's guard.
    Max,
    Min,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Quantifier {
    Forall,
    Exists,
    Sum,
    Max,
    Min,
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum QuantifierDomain {
    /// The inclusive lower and upper bounds.
    Range(Expr, Expr),
    /// The elements of an array.
    Elements(Expr),
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    Integer(Term),
    Pid,
    Nprocs,
    Var(Var),
    /// The array and the index.
    Index(Box<[Expr; 2]>),
    /// An array literal, with at least one element.
    Array(Vec<Expr>),
    Length(Box<Expr>),
    Unary(UnaryOp, Box<Expr>),
    Binary(BinaryOp, Box<[Expr; 2]>),
    /// A comparison chain such as `a < b <= c`: one operator between each operand and the next.
    Chain(Vec<BinaryOp>, Vec<Expr>),
    /// The condition, the value if it holds, and the value if not.
    Conditional(Box<[Expr; 3]>),
    /// A nondeterministic integer, within the inclusive bounds if there are any.
    Choose(Option<Box<[Expr; 2]>>),
    /// Binds `Var::Bound(slot)` in `body`.
    Quantified {
        quantifier: Quantifier,
        slot: usize,
        name: Span,
        domain: Box<QuantifierDomain>,
        body: Box<Expr>,
    },
    /// An index into `Program::definitions`, and the arguments.
    Apply(usize, Vec<Expr>),
    /// `value@process`: an expression, and the process on whose variables it is evaluated.
    Remote(Box<[Expr; 2]>),
    /// In a contract: the operand's value at function entry.
    Old(Box<Expr>),
    /// In a postcondition: the return value.
    Result,
    /// Whether the process is at the label.
    At(LabelId),
    /// The messages in the channel with this sender, receiver and tag. The type is `None` if only the length is read.
    Channel(Box<[Expr; 3]>, Option<Type>),
}

impl Expr {
    pub fn new(kind: ExprKind, span: Span) -> Expr {
        Expr { kind, span }
    }

    pub fn integer(value: i64, span: Span) -> Expr {
        Expr::new(ExprKind::Integer(value.into()), span)
    }

    pub fn local(local: LocalId, span: Span) -> Expr {
        Expr::new(ExprKind::Var(Var::Local(local)), span)
    }

    pub fn binary(op: BinaryOp, left: Expr, right: Expr) -> Expr {
        let span = if left.span < right.span { left.span.to(right.span) } else { left.span };
        Expr::new(ExprKind::Binary(op, Box::new([left, right])), span)
    }

    pub fn negated(self) -> Expr {
        let span = self.span;
        Expr::new(ExprKind::Unary(UnaryOp::Not, Box::new(self)), span)
    }

    /// The direct subexpressions, from left to right.
    pub fn operands(&self) -> SmallVec<[&Expr; 3]> {
        use ExprKind::*;
        match &self.kind {
            Integer(_) | Pid | Nprocs | Var(_) | Result | At(_) | Choose(None) => SmallVec::new(),
            Length(operand) | Unary(_, operand) | Old(operand) => smallvec![&**operand],
            Index(operands) | Binary(_, operands) | Remote(operands) | Choose(Some(operands)) => {
                operands.iter().collect()
            }
            Conditional(operands) | Channel(operands, _) => operands.iter().collect(),
            Array(operands) | Chain(_, operands) | Apply(_, operands) => operands.iter().collect(),
            Quantified { domain, body, .. } => match &**domain {
                QuantifierDomain::Range(low, high) => smallvec![low, high, &**body],
                QuantifierDomain::Elements(array) => smallvec![array, &**body],
            },
        }
    }

    /// Visits this expression and its subexpressions in preorder, without entering the bodies of definitions.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        visit(self);
        for operand in self.operands() {
            operand.walk(visit);
        }
    }

    /// The recursion depth of evaluating this expression, including the bodies of definitions.
    pub fn depth(&self, program: &Program) -> usize {
        let mut max_depth = match self.kind {
            ExprKind::Apply(definition, _) => program.definitions[definition].depth,
            _ => 0,
        };
        for operand in self.operands() {
            max_depth = max_depth.max(operand.depth(program));
        }
        1 + max_depth
    }

    /// Visits the variables that this expression reads, including those that its definitions read.
    pub fn visit_reads(&self, program: &Program, visit: &mut impl FnMut(Var)) {
        self.walk(&mut |expr| match expr.kind {
            ExprKind::Var(var) => visit(var),
            ExprKind::Apply(definition, _) => {
                for &var in &program.definitions[definition].reads {
                    visit(var);
                }
            }
            _ => {}
        });
    }
}
