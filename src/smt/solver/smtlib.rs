//! Writes a query as an SMT-LIB 2.6 script.

use std::fmt::{self, Write};

use crate::base::budget;
use crate::smt::term::{Operator, Query, SmtExpr, Sort};

/// A definition with a single use is inlined, unless that would nest more definitions than this.
const MAX_INLINING_DEPTH: usize = 4;
const FUEL_PER_DEFINITION: u64 = 4;

#[derive(Default)]
pub struct ScriptOptions<'a> {
    /// Comment lines for the top of the script.
    pub heading: &'a [String],
    /// A value for the constant `FINGERPRINT`. Every model contains it, which identifies the model's script.
    pub fingerprint: Option<u64>,
    /// Whether the script ends with `(get-model)`.
    pub requests_model: bool,
}

impl ScriptOptions<'_> {
    /// The symbol of the constant that holds `fingerprint`.
    pub const FINGERPRINT: &'static str = "query.fingerprint";
}

pub fn write_script(query: &Query, options: &ScriptOptions) -> String {
    let mut writer = ScriptWriter {
        query,
        is_inlined: select_inlined_definitions(query),
        is_visited: vec![false; query.definitions.len()],
        output: String::new(),
    };
    writer.write_commands(options).expect("writing to a string cannot fail");
    writer.output
}

/// The ASCII symbol for the variable `name`, without bars. The prefix `$` prevents clashes with SMT-LIB's symbols.
pub(super) fn format_variable_symbol(name: &str) -> String {
    let mut symbol = String::from("$");
    for character in name.chars() {
        if character.is_ascii() {
            symbol.push(character);
        } else {
            write!(symbol, "%{:x};", u32::from(character)).expect("writing to a string cannot fail");
        }
    }
    symbol
}

/// Replaces each control character by a space, so that `text` fits in a one-line comment or message.
pub(super) fn replace_control_characters(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// Calls `visit` with the index of each definition that occurs in `expr` itself.
fn for_each_reference(expr: &SmtExpr, visit: &mut impl FnMut(usize)) {
    match expr {
        SmtExpr::Definition(index) => visit(*index),
        SmtExpr::Apply(_, operands) => {
            for operand in operands {
                for_each_reference(operand, visit);
            }
        }
        SmtExpr::Int(_) | SmtExpr::Bool(_) | SmtExpr::Variable(_) => {}
    }
}

/// For each definition, whether it is written at its use rather than as a `define-fun`.
fn select_inlined_definitions(query: &Query) -> Vec<bool> {
    let mut use_counts = vec![0_usize; query.definitions.len()];
    let bodies = query.definitions.iter().map(|definition| &definition.body);
    for expr in bodies.chain(query.assertions()) {
        for_each_reference(expr, &mut |index| use_counts[index] += 1);
    }

    // The nesting depth of each inlined definition, and 0 for the others.
    let mut inlining_depths: Vec<usize> = Vec::new();
    for (definition, use_count) in query.definitions.iter().zip(use_counts) {
        let mut depth = 1;
        for_each_reference(&definition.body, &mut |index| depth = depth.max(inlining_depths[index] + 1));
        let is_inlined = use_count == 1 && depth <= MAX_INLINING_DEPTH;
        inlining_depths.push(if is_inlined { depth } else { 0 });
    }
    inlining_depths.into_iter().map(|depth| depth > 0).collect()
}

fn select_logic(query: &Query) -> &'static str {
    // QF_LIA excludes `div` and `mod`, even by a constant.
    let has_division = query
        .definitions
        .iter()
        .any(|definition| matches!(definition.body, SmtExpr::Apply(Operator::Divide | Operator::Modulo, _)));
    if query.is_nonlinear || has_division { "QF_NIA" } else { "QF_LIA" }
}

fn get_sort_symbol(sort: Sort) -> &'static str {
    match sort {
        Sort::Int => "Int",
        Sort::Bool => "Bool",
    }
}

fn get_operator_symbol(operator: Operator) -> &'static str {
    match operator {
        Operator::Add => "+",
        Operator::Multiply => "*",
        Operator::Divide => "div",
        Operator::Modulo => "mod",
        Operator::Ite => "ite",
        Operator::Not => "not",
        Operator::And => "and",
        Operator::LessEqual => "<=",
        Operator::Equal => "=",
    }
}

struct ScriptWriter<'a> {
    query: &'a Query,
    /// Indexed like `query.definitions`.
    is_inlined: Vec<bool>,
    /// For each definition, whether `write_required_definitions` has reached it.
    is_visited: Vec<bool>,
    output: String,
}

impl ScriptWriter<'_> {
    fn write_commands(&mut self, options: &ScriptOptions) -> fmt::Result {
        self.write_preamble(options)?;
        self.write_declarations()?;
        self.write_assertions()?;
        writeln!(self.output, "\n(check-sat)")?;
        if options.requests_model {
            writeln!(self.output, "(get-model)")?;
        }
        Ok(())
    }

    fn write_preamble(&mut self, options: &ScriptOptions) -> fmt::Result {
        for line in options.heading {
            writeln!(self.output, "; {}", replace_control_characters(line))?;
        }
        writeln!(self.output, "(set-info :smt-lib-version 2.6)")?;
        if options.requests_model || options.fingerprint.is_some() {
            writeln!(self.output, "(set-option :produce-models true)")?;
        }
        writeln!(self.output, "(set-logic {})", select_logic(self.query))?;
        if let Some(fingerprint) = options.fingerprint {
            let symbol = ScriptOptions::FINGERPRINT;
            writeln!(self.output, "\n; Ties a model to this query")?;
            writeln!(self.output, "(declare-const {symbol} Int)")?;
            writeln!(self.output, "(assert (= {symbol} {fingerprint}))")?;
        }
        Ok(())
    }

    fn write_declarations(&mut self) -> fmt::Result {
        if !self.query.variables.is_empty() {
            writeln!(self.output, "\n; The variables")?;
        }
        for variable in &self.query.variables {
            let symbol = format_variable_symbol(&variable.name);
            writeln!(self.output, "(declare-const |{symbol}| {})", get_sort_symbol(variable.sort))?;
        }
        Ok(())
    }

    fn write_assertions(&mut self) -> fmt::Result {
        for section in &self.query.sections {
            if !section.assertions.is_empty() {
                writeln!(self.output, "\n; {}", section.title)?;
            }
            for assertion in &section.assertions {
                self.write_required_definitions(assertion)?;
                self.output.push_str("(assert ");
                self.write_expr(assertion)?;
                self.output.push_str(")\n");
            }
        }
        Ok(())
    }

    /// Writes a `define-fun` for each definition that `expr` depends on, unless it is inlined or already written.
    fn write_required_definitions(&mut self, expr: &SmtExpr) -> fmt::Result {
        let mut worklist = Vec::new();
        let mut required_indices = Vec::new();
        for_each_reference(expr, &mut |index| worklist.push(index));
        while let Some(index) = worklist.pop() {
            if self.is_visited[index] {
                continue;
            }
            self.is_visited[index] = true;
            budget::consume_fuel(FUEL_PER_DEFINITION);
            if !self.is_inlined[index] {
                required_indices.push(index);
            }
            for_each_reference(&self.query.definitions[index].body, &mut |operand| worklist.push(operand));
        }

        // A definition refers only to smaller indices, so this order is topological.
        required_indices.sort_unstable();
        for index in required_indices {
            let definition = &self.query.definitions[index];
            write!(self.output, "(define-fun t{index} () {} ", get_sort_symbol(definition.sort))?;
            self.write_expr(&definition.body)?;
            self.output.push_str(")\n");
        }
        Ok(())
    }

    fn write_expr(&mut self, expr: &SmtExpr) -> fmt::Result {
        match *expr {
            SmtExpr::Int(value) if value.is_negative_constant() => write!(self.output, "(- {})", -value),
            SmtExpr::Int(value) => write!(self.output, "{value}"),
            SmtExpr::Bool(value) => write!(self.output, "{value}"),
            SmtExpr::Variable(index) => {
                write!(self.output, "|{}|", format_variable_symbol(&self.query.variables[index].name))
            }
            SmtExpr::Definition(index) if self.is_inlined[index] => {
                self.write_expr(&self.query.definitions[index].body)
            }
            SmtExpr::Definition(index) => write!(self.output, "t{index}"),
            SmtExpr::Apply(operator, ref operands) => {
                self.output.push('(');
                self.output.push_str(get_operator_symbol(operator));
                for operand in operands {
                    self.output.push(' ');
                    self.write_expr(operand)?;
                }
                self.output.write_char(')')
            }
        }
    }
}
