//! Declares and lowers callables. A *function* has a block body and compiles to instructions. A *definition* has an
//! expression body; it is pure, and a call of it takes no step.

use std::mem;

use itertools::Itertools;

use super::Lowerer;
use super::capabilities::Capabilities;
use super::coercion::check_rank;
use super::diagnostics::{LoweringResult, diagnose_redeclaration};
use super::scope::Scope;
use crate::base::limits;
use crate::base::source::Diagnostic;
use crate::frontend::minimp::syntax::ast::{self, Body};
use crate::ir::builder::FunctionBuilder;
use crate::ir::{Definition, Effects, Expr, Function, FunctionId, Op, Program, Var};

#[derive(Clone, Copy)]
pub struct Callable<'a> {
    pub ast_node: &'a ast::Function,
    /// An index into `Program::definitions` for a definition, and into `Program::functions` otherwise.
    pub id: usize,
    /// The number of global symbols that are declared before it.
    declaration_index: usize,
    /// Used only for a definition.
    state: LoweringState,
}

impl Callable<'_> {
    pub fn is_definition(&self) -> bool {
        matches!(self.ast_node.body, Body::Definition(_))
    }
}

/// A definition is lowered on demand, because each call is checked against the requirements of its body.
#[derive(Clone, Copy)]
enum LoweringState {
    NotStarted,
    InProgress,
    Finished(DefinitionRequirements),
}

/// What the body of a definition requires of each context that calls it.
#[derive(Clone, Copy)]
pub struct DefinitionRequirements {
    pub capabilities: Capabilities,
    /// The body accesses only the first `declaration_count` global symbols.
    pub declaration_count: usize,
}

impl<'a> Lowerer<'a> {
    /// Adds a placeholder for `function` to the program, and checks its signature.
    pub(super) fn declare_callable(&mut self, function: &'a ast::Function) -> LoweringResult<()> {
        let name = &function.name;
        if let Some(previous) = self.callables.get(name.text.as_str()) {
            return Err(diagnose_redeclaration(name, previous.ast_node.name.span));
        }
        let program = &mut self.program;
        let id = match function.body {
            Body::Definition(_) => {
                let body = Expr::integer(0, name.span);
                program.definitions.push(Definition { body, reads: Vec::new(), effects: Effects::empty(), depth: 0 });
                program.definitions.len() - 1
            }
            Body::Block(_) => {
                program.functions.push(Function {
                    name: name.text.clone(),
                    span: name.span,
                    parameter_count: function.parameters.len(),
                    result: function.result_type,
                    ..Function::default()
                });
                program.functions.len() - 1
            }
        };
        let declaration_index = self.global_symbols.len();
        let callable = Callable { ast_node: function, id, declaration_index, state: LoweringState::NotStarted };
        self.callables.insert(&name.text, callable);
        check_signature(function)
    }

    /// Lowers all functions, and then the definitions that no function calls. Those may refer to any label or message
    /// type, which are known only after the functions.
    pub(super) fn lower_callables(&mut self) {
        for callable_index in 0..self.callables.len() {
            let Callable { ast_node, id, declaration_index, .. } = self.callables[callable_index];
            if let Body::Block(body) = &ast_node.body {
                let scope = Scope::new("a statement", Capabilities::PURE | Capabilities::IMPURE, declaration_index);
                self.with_scope(scope, |this| this.lower_function(id, ast_node, body));
            }
        }
        for callable_index in 0..self.callables.len() {
            if self.callables[callable_index].is_definition() {
                self.lower_definition(callable_index);
            }
        }
    }

    fn lower_function(&mut self, function_id: FunctionId, function: &'a ast::Function, body: &'a ast::Block) {
        self.function_id = function_id;
        self.builder = FunctionBuilder::new(&self.program);
        for parameter in &function.parameters {
            let local = self.builder.allocate_variable(&parameter.name.text, parameter.name.span, parameter.ty);
            let result = self.scope.declare_variable(&parameter.name, Var::Local(local), parameter.ty, 0);
            self.report_error(result);
        }
        if let Some(contract) = &function.contract {
            self.program.functions[function_id].contract = Some(self.lower_contract(function, contract));
        }
        self.lower_statements(&body.statements);
        self.builder.begin_step(body.closing_brace);
        self.builder.emit(Op::Return(None));
        mem::take(&mut self.builder).finish(&mut self.program, function_id);
        // After an error, some jumps may be unpatched.
        if self.errors.is_empty() {
            copy_labels_to_send_waits(&mut self.program, function_id);
        }
    }

    /// Lowers the definition `callables[callable_index]` unless that has been done. Returns `None` if it is currently
    /// being lowered, which means that it is recursive.
    pub(super) fn lower_definition(&mut self, callable_index: usize) -> Option<DefinitionRequirements> {
        let Callable { ast_node, id, declaration_index, state } = self.callables[callable_index];
        match state {
            LoweringState::NotStarted => {}
            LoweringState::InProgress => return None,
            LoweringState::Finished(requirements) => return Some(requirements),
        }
        let Body::Definition(ast_body) = &ast_node.body else {
            unreachable!("`{}` is not a definition", ast_node.name.text);
        };

        self.callables[callable_index].state = LoweringState::InProgress;
        self.definition_depth += ast_body.depth + 1;
        let scope = Scope::new("a definition", Capabilities::PROPERTY, declaration_index);
        let (result, scope) = self.with_scope(scope, |this| this.lower_definition_body(ast_node, ast_body));
        self.definition_depth -= ast_body.depth + 1;
        let requirements = DefinitionRequirements {
            capabilities: scope.used_capabilities,
            declaration_count: scope.required_declarations,
        };
        self.callables[callable_index].state = LoweringState::Finished(requirements);

        if let Some(body) = self.report_error(result) {
            self.program.definitions[id] = build_definition(body, &self.program);
        }
        Some(requirements)
    }

    fn lower_definition_body(
        &mut self,
        definition: &'a ast::Function,
        ast_body: &'a ast::Expr,
    ) -> LoweringResult<Expr> {
        let name_span = definition.name.span;
        let diagnose_depth = || {
            let limit = limits::MAX_EXPRESSION_DEPTH;
            Diagnostic::at(name_span, format!("definitions are nested deeper than the limit of {limit} operators"))
        };
        // This check bounds the recursion of lowering. The one below bounds the recursion of evaluation.
        if self.definition_depth > limits::MAX_EXPRESSION_DEPTH + 1 {
            return Err(diagnose_depth());
        }
        for parameter in &definition.parameters {
            self.scope.declare_bound_variable(&parameter.name, parameter.ty)?;
        }
        let body = self.lower_expression(ast_body)?;
        let Some(result_type) = definition.result_type else {
            return Err(Diagnostic::at(name_span, "a definition has a value, so it cannot be `void`"));
        };
        let body = body.coerce_to(result_type)?;
        if body.depth(&self.program) > limits::MAX_EXPRESSION_DEPTH {
            return Err(diagnose_depth());
        }
        Ok(body)
    }
}

fn check_signature(function: &ast::Function) -> LoweringResult<()> {
    if let Some(result_type) = function.result_type {
        check_rank(result_type.rank, function.name.span)?;
    }
    for parameter in &function.parameters {
        check_rank(parameter.ty.rank, parameter.name.span)?;
        if let Some(length) = parameter.lengths.iter().flatten().next() {
            return Err(Diagnostic::at(length.span, "a parameter takes its argument's length")
                .with_help("write `[]`, and `requires \\length(a) == n;`"));
        }
    }
    Ok(())
}

fn build_definition(body: Expr, program: &Program) -> Definition {
    let mut variables = Vec::new();
    body.visit_reads(program, &mut |var| variables.push(var));
    let reads = variables.into_iter().filter(|var| !matches!(var, Var::Bound(_))).sorted().dedup().collect();
    Definition { reads, effects: body.effects(program), depth: body.depth(program), body }
}

/// Gives each `Op::WaitSend` the labels of the step that follows it. A process whose send has completed counts as
/// being at those labels, although it has yet to execute the wait.
fn copy_labels_to_send_waits(program: &mut Program, function_id: FunctionId) {
    for pc in program.functions[function_id].code.clone() {
        if let Op::WaitSend { .. } = program.code[pc].op {
            let next_pc = program.skip_control_flow(pc + 1);
            program.code[pc].labels = program.code[next_pc].labels.clone();
        }
    }
}
