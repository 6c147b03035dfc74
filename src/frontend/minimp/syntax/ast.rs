//! The abstract syntax tree of MiniMP. Identifiers are not yet resolved and types are not yet checked.

use crate::base::limits;
use crate::base::source::Span;
use crate::ir::TraceOp;
pub use crate::ir::{BinaryOp, Quantifier, Type, UnaryOp};
use crate::smt::term::Term;

#[derive(Clone, Debug)]
pub struct Identifier {
    pub text: String,
    pub span: Span,
}

impl Identifier {
    pub fn new(text: &str, span: Span) -> Identifier {
        Identifier { text: text.to_owned(), span }
    }
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    /// The subexpressions, in source order.
    pub operands: Vec<Expr>,
    /// Includes any parentheses around the expression.
    pub span: Span,
    /// The height of the tree: 0 for a leaf.
    pub depth: usize,
}

impl Expr {
    /// An expression deeper than `MAX_EXPRESSION_DEPTH` keeps its `depth`, so that the parser can report it, but
    /// loses its `operands`, so that no recursive traversal overflows the stack.
    pub fn new(kind: ExprKind, mut operands: Vec<Expr>, span: Span) -> Expr {
        let depth = operands.iter().map(|operand| operand.depth + 1).max().unwrap_or(0);
        if depth > limits::MAX_EXPRESSION_DEPTH {
            operands.clear();
        }
        Expr { kind, operands, span, depth }
    }

    pub fn leaf(kind: ExprKind, span: Span) -> Expr {
        Expr::new(kind, Vec::new(), span)
    }

    /// The identifier, if the expression consists of just that.
    pub fn as_identifier(&self) -> Option<&Identifier> {
        if let ExprKind::Identifier(identifier) = &self.kind { Some(identifier) } else { None }
    }
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    Integer(Term),
    Boolean(bool),
    Identifier(Identifier),
    Pid,
    Nprocs,
    /// `{a, b, c}`, with at least one operand.
    ArrayLiteral,
    /// `array[index]`.
    Index,
    Call(Identifier),
    Unary(UnaryOp),
    Binary(BinaryOp),
    /// One or more of `<`, `<=`, `>` and `>=`, between successive operands.
    ComparisonChain(Vec<BinaryOp>),
    /// `condition ? then_value : else_value`.
    Conditional,
    Choose,
    /// A call of `\length`, `\old` or another built-in, named without the backslash. `e@q` is parsed as `\on(e, q)`.
    Builtin(Identifier),
    /// `\result`.
    Result,
    /// The last operand is the body. The operands before it are the domain: two bounds, one array, or none for
    /// `int i;`.
    Quantified {
        quantifier: Quantifier,
        variable: Identifier,
    },
}

/// The declaration of one variable or parameter.
#[derive(Clone, Debug)]
pub struct Declarator {
    pub name: Identifier,
    pub ty: Type,
    /// The declared length of each dimension, or `None` for `[]`.
    pub lengths: Vec<Option<Expr>>,
    pub initializer: Option<Expr>,
}

/// `value to destination tag tag`.
#[derive(Clone, Debug)]
pub struct SendArguments {
    pub value: Expr,
    pub destination: Expr,
    pub tag: Option<Expr>,
}

/// `target from source tag tag`.
#[derive(Clone, Debug)]
pub struct ReceiveArguments {
    pub target: Expr,
    pub source: ReceiveSource,
    pub tag: Option<Expr>,
}

#[derive(Clone, Debug)]
pub enum ReceiveSource {
    Process(Expr),
    /// The wildcard `any`, with an optional lvalue that is assigned the sender's process ID.
    Any {
        sender_target: Option<Expr>,
    },
}

#[derive(Clone, Debug)]
#[allow(clippy::large_enum_variant, reason = "`Statement::kind` is boxed")]
pub enum MessageStatement {
    Send(SendArguments),
    Receive(ReceiveArguments),
    SendReceive(SendArguments, ReceiveArguments),
    /// `send(destination, value)`.
    SendCall {
        destination: Expr,
        value: Expr,
    },
    /// `recv(first, second)`. Lowering resolves which argument is the source and which is the target.
    ReceiveCall {
        first: ReceiveSource,
        second: ReceiveSource,
    },
}

#[derive(Clone, Debug)]
pub enum PrintArgument {
    Text(String),
    Value(Expr),
}

#[derive(Clone, Debug)]
pub struct Statement {
    pub kind: Box<StatementKind>,
    pub span: Span,
}

#[derive(Clone, Debug)]
#[allow(clippy::large_enum_variant, reason = "`Statement::kind` is boxed")]
pub enum StatementKind {
    Empty,
    Declare(Vec<Declarator>),
    Block(Vec<Statement>),
    Labeled {
        label: Identifier,
        body: Statement,
    },
    /// `operator` is that of a compound assignment. `x++` is parsed as `x += 1`.
    Assign {
        target: Expr,
        operator: Option<BinaryOp>,
        value: Expr,
    },
    /// An expression of kind `ExprKind::Call` whose value is discarded.
    Call(Expr),
    If {
        condition: Condition,
        then_branch: Statement,
        else_branch: Option<Statement>,
    },
    /// `while` is parsed as a `for` with only a condition.
    For {
        initializer: Option<Statement>,
        condition: Condition,
        update: Option<Statement>,
        body: Statement,
    },
    DoWhile {
        body: Statement,
        condition: Condition,
    },
    Forever(Statement),
    Break,
    Continue,
    Return(Option<Expr>),
    Message(MessageStatement),
    Assert(Expr),
    Assume(Expr),
    Await(Expr),
    Atomic(Vec<Statement>),
    Print(Vec<PrintArgument>),
    Emit {
        event: Identifier,
        arguments: Vec<Expr>,
    },
}

/// The controlling expression of an `if` or a loop.
#[derive(Clone, Debug)]
pub struct Condition {
    pub expr: Expr,
    /// The source text that a trace shows for the step that evaluates `expr`.
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Block {
    pub statements: Vec<Statement>,
    pub closing_brace: Span,
}

/// The inclusive range `low .. high`, or the single value `low`.
#[derive(Clone, Debug)]
pub struct Range {
    pub low: Expr,
    pub high: Option<Expr>,
}

/// An operand of `waitsfor`.
#[derive(Clone, Debug)]
pub enum ProcessSet {
    Range(Range),
    /// `{member | int variable; condition}`.
    Comprehension {
        member: Expr,
        variable: Identifier,
        condition: Expr,
    },
}

/// An operand of `assigns`: a variable, or a range of its elements.
#[derive(Clone, Debug)]
pub struct AssignsTarget {
    pub name: Identifier,
    pub elements: Option<Range>,
}

#[derive(Clone, Debug)]
pub struct Clause {
    pub kind: ClauseKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum ClauseKind {
    Requires(Expr),
    Ensures(Expr),
    Assigns(Vec<AssignsTarget>),
    Waitsfor(Vec<ProcessSet>),
}

#[derive(Clone, Debug)]
pub struct Behavior {
    /// `None` for the default behavior: the clauses before the first `behavior` keyword.
    pub name: Option<Identifier>,
    pub assumptions: Vec<Expr>,
    pub clauses: Vec<Clause>,
}

#[derive(Clone, Debug)]
pub struct Contract {
    pub local: Vec<Behavior>,
    /// The behaviors after `collective:`.
    pub collective: Option<Vec<Behavior>>,
}

#[derive(Clone, Debug)]
pub struct Function {
    pub name: Identifier,
    /// `None` for `void`.
    pub result_type: Option<Type>,
    pub parameters: Vec<Declarator>,
    pub contract: Option<Contract>,
    pub body: Body,
}

#[derive(Clone, Debug)]
pub enum Body {
    /// `= expression;`, which defines a pure function whose calls take no steps.
    Definition(Expr),
    Block(Block),
}

/// An event pattern in a spec.
#[derive(Clone, Debug)]
pub struct Pattern {
    pub name: Identifier,
    pub arguments: Vec<Expr>,
    pub span: Span,
}

/// A trace expression of RML, the Runtime Monitoring Language.
#[derive(Clone, Debug)]
pub enum TraceExpr {
    /// An event pattern, or one of the constants `empty` and `all`.
    Pattern(Pattern),
    Call {
        equation: Identifier,
        arguments: Vec<Expr>,
    },
    Let {
        variables: Vec<Identifier>,
        body: Box<TraceExpr>,
    },
    Operator {
        operator: TraceOp,
        operands: Vec<TraceExpr>,
    },
    Repeat {
        repetition: Repetition,
        body: Box<TraceExpr>,
    },
    /// `pattern >> a` or `pattern >> a : b`.
    Filter {
        pattern: Pattern,
        branches: Vec<TraceExpr>,
    },
    If {
        condition: Expr,
        branches: Vec<TraceExpr>,
    },
}

/// `{n}`, `{min, max}`, or `{min,}` with no maximum.
#[derive(Clone, Copy, Debug)]
pub struct Repetition {
    pub min_count: usize,
    pub max_count: Option<usize>,
    pub span: Span,
}

/// `Name<parameters> = body`.
#[derive(Clone, Debug)]
pub struct Equation {
    pub name: Identifier,
    pub parameters: Vec<Identifier>,
    pub body: TraceExpr,
}

/// `name(parameters) [not] matches alternatives [with condition]`.
#[derive(Clone, Debug)]
pub struct DerivedEventType {
    pub name: Identifier,
    pub parameters: Vec<Identifier>,
    pub is_negated: bool,
    pub alternatives: Vec<Pattern>,
    pub condition: Option<Expr>,
}

#[derive(Clone, Debug)]
pub enum SpecItem {
    Equation(Equation),
    DerivedEventType(DerivedEventType),
}

#[derive(Clone, Copy, Debug)]
pub enum StorageClass {
    /// Each process has its own copy.
    Global,
    /// All processes access one copy.
    Shared,
}

#[derive(Clone, Copy, Debug)]
pub enum PropertyKind {
    Invariant,
    /// A reachability goal, declared with `reachable`.
    Goal,
}

/// A top-level declaration.
#[derive(Clone, Debug)]
pub enum Item {
    Include { path: String, span: Span },
    Processes(Range),
    AllowUnreceived,
    Constant(Declarator),
    Enum(Vec<Identifier>),
    Input { declarator: Declarator, range: Option<Range> },
    Variables { storage_class: StorageClass, declarators: Vec<Declarator> },
    Assume(Expr),
    Property { kind: PropertyKind, name: Identifier, condition: Expr },
    Spec { name: Identifier, items: Vec<SpecItem> },
    Function(Function),
}
