//! Translates a query to Z3 ASTs in the current thread's context.

use std::str::FromStr;

use z3::Model;
use z3::ast::{Ast, Bool, Dynamic, Int};

use crate::smt::term::{Operator, Query, SmtExpr, Sort, Term};

/// A conjunction nested deeper than this is replaced by a Tseitin variable.
///
/// Each step's path condition extends the previous one, and Z3 flattens nested conjunctions, which would take time
/// quadratic in the number of steps.
const MAX_CONJUNCTION_DEPTH: usize = 32;

pub(super) struct Translation {
    /// Indexed like `Query::variables`.
    variables: Vec<Dynamic>,
    /// Indexed like `Query::definitions`.
    definitions: Vec<Dynamic>,
    pub assertions: Vec<Bool>,
    pub is_nonlinear: bool,
}

impl Translation {
    pub fn new(query: &Query) -> Translation {
        let mut translation = Translation {
            variables: Vec::with_capacity(query.variables.len()),
            definitions: Vec::with_capacity(query.definitions.len()),
            assertions: Vec::new(),
            is_nonlinear: query.is_nonlinear,
        };
        for (symbol, variable) in (0_u32..).zip(&query.variables) {
            translation.variables.push(match variable.sort {
                Sort::Int => Int::new_const(symbol).into(),
                Sort::Bool => Bool::new_const(symbol).into(),
            });
        }

        let mut conjunction_depths = Vec::new();
        for definition in &query.definitions {
            let mut ast = translation.translate_expr(&definition.body);
            let mut depth = compute_conjunction_depth(&definition.body, &conjunction_depths);
            if depth > MAX_CONJUNCTION_DEPTH
                && let Some(conjunction) = ast.as_bool()
            {
                ast = translation.add_tseitin_variable(&conjunction).into();
                depth = 0;
            }
            translation.definitions.push(ast);
            conjunction_depths.push(depth);
        }

        for assertion in query.assertions() {
            translation.assertions.push(translation.translate_bool(assertion));
        }
        translation
    }

    /// A decimal numeral for each variable's value in `model`, including the don't-care variables.
    pub fn evaluate_variables(&self, model: &Model) -> Option<Vec<String>> {
        let model_completion = true;
        self.variables.iter().map(|variable| Some(format_numeral(&model.eval(variable, model_completion)?))).collect()
    }

    /// A fresh variable that is asserted to be equivalent to `formula`.
    fn add_tseitin_variable(&mut self, formula: &Bool) -> Bool {
        let variable = Bool::fresh_const("chain");
        // Two implications, because Z3 would solve an equation by substituting `formula` for the variable.
        self.assertions.extend([variable.implies(formula), formula.implies(&variable)]);
        variable
    }

    fn translate_int(&self, expr: &SmtExpr) -> Int {
        self.translate_expr(expr).as_int().expect("queries are well sorted")
    }

    fn translate_bool(&self, expr: &SmtExpr) -> Bool {
        self.translate_expr(expr).as_bool().expect("queries are well sorted")
    }

    fn translate_expr(&self, expr: &SmtExpr) -> Dynamic {
        match expr {
            SmtExpr::Int(value) => translate_constant(*value).into(),
            SmtExpr::Bool(value) => Bool::from_bool(*value).into(),
            SmtExpr::Variable(index) => self.variables[*index].clone(),
            SmtExpr::Definition(index) => self.definitions[*index].clone(),
            SmtExpr::Apply(operator, operands) => self.translate_application(*operator, operands),
        }
    }

    fn translate_application(&self, operator: Operator, operands: &[SmtExpr]) -> Dynamic {
        let int_operand = |index: usize| self.translate_int(&operands[index]);
        let bool_operand = |index: usize| self.translate_bool(&operands[index]);
        let int_operands = || (0..operands.len()).map(int_operand).collect::<Vec<Int>>();
        let bool_operands = || (0..operands.len()).map(bool_operand).collect::<Vec<Bool>>();
        match operator {
            Operator::Add => Int::add(&int_operands()).into(),
            Operator::Multiply => Int::mul(&int_operands()).into(),
            Operator::Divide => int_operand(0).div(int_operand(1)).into(),
            Operator::Modulo => int_operand(0).modulo(int_operand(1)).into(),
            Operator::Ite => bool_operand(0).ite(&int_operand(1), &int_operand(2)).into(),
            Operator::Not => bool_operand(0).not().into(),
            Operator::And => Bool::and(&bool_operands()).into(),
            Operator::LessEqual => int_operand(0).le(int_operand(1)).into(),
            Operator::Equal => Ast::eq(&int_operand(0), int_operand(1)).into(),
        }
    }
}

/// The number of directly nested conjunctions at the root of `expr`, given that number for each earlier definition.
fn compute_conjunction_depth(expr: &SmtExpr, definition_depths: &[usize]) -> usize {
    match expr {
        SmtExpr::Definition(index) => definition_depths[*index],
        SmtExpr::Apply(Operator::And, operands) => {
            1 + operands.iter().map(|operand| compute_conjunction_depth(operand, definition_depths)).max().unwrap_or(0)
        }
        SmtExpr::Int(_) | SmtExpr::Bool(_) | SmtExpr::Variable(_) | SmtExpr::Apply(..) => 0,
    }
}

fn translate_constant(constant: Term) -> Int {
    if let Some(value) = constant.as_i64() {
        return Int::from_i64(value);
    }
    // Z3's numeral strings are unsigned.
    if constant.is_negative_constant() {
        return translate_constant(-constant).unary_minus();
    }
    Int::from_str(&constant.to_string()).expect("a non-negative constant is formatted as decimal digits")
}

/// `value` in decimal, with Booleans as 0 and 1.
fn format_numeral(value: &Dynamic) -> String {
    if let Some(boolean) = value.as_bool().and_then(|ast| ast.as_bool()) {
        return u8::from(boolean).to_string();
    }
    if let Some(integer) = value.as_int().and_then(|ast| ast.as_i64()) {
        return integer.to_string();
    }
    // Z3 prints a negative integer as `(- 123)`.
    value.to_string().chars().filter(|&character| !character.is_whitespace() && !"()".contains(character)).collect()
}
