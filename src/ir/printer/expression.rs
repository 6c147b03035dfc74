//! Formats variables and expressions.

use itertools::Itertools;

use crate::ir::{
    BinaryOp, Expr, ExprKind, Function, Local, LocalId, Program, Quantifier, QuantifierDomain, Type, UnaryOp, Var,
};

/// Escapes quotes, backslashes and unprintable characters, so that `text` stays on one line and is safe for a terminal.
pub fn escape_text(text: &str) -> String {
    text.escape_debug().to_string()
}

pub fn binary_operator_symbol(operator: BinaryOp) -> &'static str {
    match operator {
        BinaryOp::Add => "+",
        BinaryOp::Subtract => "-",
        BinaryOp::Multiply => "*",
        BinaryOp::Divide => "/",
        BinaryOp::Remainder => "%",
        BinaryOp::BitAnd => "&",
        BinaryOp::BitOr => "|",
        BinaryOp::BitXor => "^",
        BinaryOp::ShiftLeft => "<<",
        BinaryOp::ShiftRight => ">>",
        BinaryOp::Less => "<",
        BinaryOp::LessEqual => "<=",
        BinaryOp::Greater => ">",
        BinaryOp::GreaterEqual => ">=",
        BinaryOp::Equal => "==",
        BinaryOp::NotEqual => "!=",
        BinaryOp::And => "&&",
        BinaryOp::Or => "||",
        BinaryOp::Implies => "==>",
        BinaryOp::Max => "max",
        BinaryOp::Min => "min",
    }
}

fn quantifier_keyword(quantifier: Quantifier) -> &'static str {
    match quantifier {
        Quantifier::Forall => "\\forall",
        Quantifier::Exists => "\\exists",
        Quantifier::Sum => "\\sum",
        Quantifier::Max => "\\max",
        Quantifier::Min => "\\min",
    }
}

/// Resolves the IDs in one scope to names.
pub struct Formatter<'a> {
    pub program: &'a Program,
    locals: &'a [Local],
}

impl<'a> Formatter<'a> {
    pub fn top_level(program: &'a Program) -> Self {
        Formatter { program, locals: &[] }
    }

    pub fn in_function(program: &'a Program, function: &'a Function) -> Self {
        Formatter { program, locals: &function.locals }
    }

    pub fn local_type(&self, local: LocalId) -> Type {
        self.locals[local].ty
    }

    /// The ID distinguishes locals that have the same name.
    pub fn format_local(&self, local: LocalId) -> String {
        format!("{}%{local}", escape_text(&self.locals[local].name))
    }

    pub fn format_variable(&self, var: Var) -> String {
        match var {
            Var::Local(local) => self.format_local(local),
            Var::Parameter(index) => self.format_local(LocalId::new(index)),
            Var::Global(index) => escape_text(&self.program.globals[index].name),
            Var::Shared(index) => escape_text(&self.program.shared[index].name),
            Var::ReadOnly(index) => escape_text(&self.program.read_only[index].variable.name),
            Var::Bound(level) => format!("${level}"),
        }
    }

    /// `int name[length][] = initializer`.
    pub fn format_declaration(
        &self,
        ty: Type,
        name: &str,
        lengths: &[Option<Expr>],
        initializer: Option<&Expr>,
    ) -> String {
        let mut text = format!("{} {name}", ty.with_rank(0));
        for length in lengths {
            let length = length.as_ref().map(|length| self.format_expression(length));
            text += &format!("[{}]", length.unwrap_or_default());
        }
        if let Some(initializer) = initializer {
            text += &format!(" = {}", self.format_expression(initializer));
        }
        text
    }

    pub fn format_range(&self, low: &Expr, high: &Expr) -> String {
        format!("{} .. {}", self.format_operand(low), self.format_operand(high))
    }

    pub fn format_list(&self, expressions: &[Expr]) -> String {
        expressions.iter().map(|expr| self.format_expression(expr)).join(", ")
    }

    pub fn format_expression(&self, expr: &Expr) -> String {
        match &expr.kind {
            ExprKind::Integer(value) => value.to_string(),
            ExprKind::Pid => "PID".to_owned(),
            ExprKind::Nprocs => "NPROCS".to_owned(),
            ExprKind::Var(var) => self.format_variable(*var),
            ExprKind::Index(operands) => {
                let [array, index] = &**operands;
                format!("{}[{}]", self.format_operand(array), self.format_expression(index))
            }
            ExprKind::Array(elements) => format!("{{{}}}", self.format_list(elements)),
            ExprKind::Length(array) => format!("\\length({})", self.format_expression(array)),
            ExprKind::Unary(operator, operand) => match operator {
                UnaryOp::Negate => format!("-{}", self.format_operand(operand)),
                UnaryOp::Not => format!("!{}", self.format_operand(operand)),
                UnaryOp::Complement => format!("~{}", self.format_operand(operand)),
                UnaryOp::Abs => format!("abs({})", self.format_expression(operand)),
            },
            ExprKind::Binary(operator, operands) => self.format_infix(&[*operator], &operands[..]),
            ExprKind::Chain(operators, operands) => self.format_infix(operators, operands),
            ExprKind::Conditional(operands) => {
                let [condition, if_true, if_false] = operands.each_ref().map(|operand| self.format_operand(operand));
                format!("{condition} ? {if_true} : {if_false}")
            }
            ExprKind::Choose(None) => "choose()".to_owned(),
            ExprKind::Choose(Some(bounds)) => format!("choose({})", self.format_list(&bounds[..])),
            ExprKind::Quantified { quantifier, slot, domain, body, .. } => {
                let domain = match &**domain {
                    QuantifierDomain::Range(low, high) => self.format_range(low, high),
                    QuantifierDomain::Elements(array) => self.format_operand(array),
                };
                format!("{} ${slot} in {domain}; {}", quantifier_keyword(*quantifier), self.format_expression(body))
            }
            ExprKind::Apply(definition, arguments) => {
                format!("definition#{definition}({})", self.format_list(arguments))
            }
            ExprKind::Remote(operands) => format!("\\on({})", self.format_list(&operands[..])),
            ExprKind::Old(operand) => format!("\\old({})", self.format_expression(operand)),
            ExprKind::Result => "\\result".to_owned(),
            ExprKind::At(label) => format!("\\at({})", escape_text(&self.program.labels[*label])),
            ExprKind::Channel(operands, _) => format!("\\channel({})", self.format_list(&operands[..])),
        }
    }

    /// Like `format_expression`, with parentheses if `expr` has a prefix or infix operator.
    pub fn format_operand(&self, expr: &Expr) -> String {
        let text = self.format_expression(expr);
        let is_compound = matches!(
            expr.kind,
            ExprKind::Unary(UnaryOp::Negate | UnaryOp::Not | UnaryOp::Complement, _)
                | ExprKind::Binary(..)
                | ExprKind::Chain(..)
                | ExprKind::Conditional(_)
                | ExprKind::Quantified { .. }
        );
        if is_compound { format!("({text})") } else { text }
    }

    fn format_infix(&self, operators: &[BinaryOp], operands: &[Expr]) -> String {
        let mut text = self.format_operand(&operands[0]);
        for (&operator, operand) in operators.iter().zip(&operands[1..]) {
            text += &format!(" {} {}", binary_operator_symbol(operator), self.format_operand(operand));
        }
        text
    }
}
