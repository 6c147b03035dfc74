//! Validates the IDs, arities and expressions in declarations, contracts and instructions.

use super::error::{
    CheckResult, IdKind, IrLocation, ValidationError, ValidationErrorKind, check_arity, check_condition, check_id,
};
use crate::ir::{
    ClauseKind, Contract, Expr, ExprKind, Function, Instruction, Local, LocalId, Op, Place, Program,
    REQUEST_LOCAL_COUNT, Var,
};

/// Requires the code ranges and the entry point to be valid.
pub fn validate_operands(program: &Program) -> Result<(), ValidationError> {
    check_top_level(program).map_err(|kind| kind.at(IrLocation::TopLevel))?;
    for (id, function) in program.functions.iter().enumerate() {
        check_function(program, function).map_err(|kind| kind.at(IrLocation::Function(id)))?;
        let scope = Scope { locals: &function.locals, ..Scope::top_level(program) };
        for pc in function.code.clone() {
            scope
                .check_instruction(function, &program.code[pc])
                .map_err(|kind| kind.at(IrLocation::Instruction(pc)))?;
        }
    }
    // The locals of the bottom frame are the arguments of the entry call.
    let function = program.entry_function();
    let scope = Scope { locals: &function.locals[..function.parameter_count], ..Scope::top_level(program) };
    scope
        .check_instruction(function, &program.code[program.entry.start])
        .map_err(|kind| kind.at(IrLocation::EntryPoint))
}

fn check_top_level(program: &Program) -> CheckResult {
    let scope = Scope::top_level(program);
    let read_only_variables = program.read_only.iter().map(|read_only| &read_only.variable);
    for variable in read_only_variables.chain(&program.shared).chain(&program.globals) {
        scope.check_expressions(variable.lengths.iter().flatten().chain(&variable.initializer))?;
    }
    let input_ranges = program.read_only.iter().flat_map(|read_only| &read_only.range);
    for (low, high) in input_ranges.chain(&program.processes) {
        scope.check_expressions([low, high])?;
    }
    for definition in &program.definitions {
        scope.check_expression(&definition.body)?;
        for &var in &definition.reads {
            scope.check_variable(var)?;
        }
    }
    scope.check_expressions(&program.assumptions)?;
    scope.check_expressions(program.properties().map(|property| &property.condition))
}

/// Checks everything in `function` but its code.
fn check_function(program: &Program, function: &Function) -> CheckResult {
    let body_scope = Scope { locals: &function.locals, ..Scope::top_level(program) };
    body_scope.check_local_range(LocalId::new(0), function.parameter_count)?;
    if let Some(request) = function.block_request {
        body_scope.check_local_range(request, REQUEST_LOCAL_COUNT)?;
    }

    let Some(contract) = &function.contract else { return Ok(()) };
    let snapshot_local_count = Contract::snapshot_local_count(function.parameter_count, program.globals.len());
    body_scope.check_local_range(contract.first_snapshot_local, snapshot_local_count)?;
    for clause in &contract.clauses {
        check_id(IdKind::Behavior, clause.behavior, contract.behaviors.len())?;
        if let ClauseKind::Assigns(targets) = &clause.kind {
            for target in targets {
                check_id(IdKind::Global, target.global, program.globals.len())?;
            }
        }
    }
    let contract_scope = Scope { contract_function: Some(function), ..Scope::top_level(program) };
    contract_scope.check_expressions(contract.expressions())
}

/// What an expression may refer to, besides the top-level declarations.
pub struct Scope<'a> {
    program: &'a Program,
    locals: &'a [Local],
    /// The function whose contract contains the expression.
    contract_function: Option<&'a Function>,
}

impl<'a> Scope<'a> {
    pub fn top_level(program: &'a Program) -> Self {
        Scope { program, locals: &[], contract_function: None }
    }

    pub fn check_expressions<'e>(&self, expressions: impl IntoIterator<Item = &'e Expr>) -> CheckResult {
        expressions.into_iter().try_for_each(|expr| self.check_expression(expr))
    }

    pub fn check_expression(&self, expr: &Expr) -> CheckResult {
        match &expr.kind {
            ExprKind::Var(var) => self.check_variable(*var)?,
            ExprKind::Apply(definition, _) => {
                check_id(IdKind::Definition, *definition, self.program.definitions.len())?
            }
            ExprKind::At(label) => check_id(IdKind::Label, *label, self.program.labels.len())?,
            ExprKind::Chain(operators, operands) => check_arity(operators.len().max(1) + 1, operands.len())?,
            ExprKind::Array(elements) => check_condition(!elements.is_empty(), ValidationErrorKind::EmptyArrayLiteral)?,
            ExprKind::Old(_) | ExprKind::Result => {
                check_condition(self.contract_function.is_some(), ValidationErrorKind::ContractOnlyExpression)?;
            }
            ExprKind::Integer(_)
            | ExprKind::Pid
            | ExprKind::Nprocs
            | ExprKind::Index(_)
            | ExprKind::Length(_)
            | ExprKind::Unary(..)
            | ExprKind::Binary(..)
            | ExprKind::Conditional(_)
            | ExprKind::Choose(_)
            | ExprKind::Quantified { .. }
            | ExprKind::Remote(_)
            | ExprKind::Channel(..) => {}
        }
        self.check_expressions(expr.operands())
    }

    fn check_variable(&self, var: Var) -> CheckResult {
        match var {
            Var::Local(local) => self.check_local(local),
            Var::Global(index) => check_id(IdKind::Global, index, self.program.globals.len()),
            Var::Shared(index) => check_id(IdKind::Shared, index, self.program.shared.len()),
            Var::ReadOnly(index) => check_id(IdKind::ReadOnly, index, self.program.read_only.len()),
            Var::Parameter(index) => {
                let parameter_count = self.contract_function.map_or(0, |function| function.parameter_count);
                check_id(IdKind::Parameter, index, parameter_count)
            }
            // The IR does not record how many parameters a definition or an equation binds.
            Var::Bound(_) => Ok(()),
        }
    }

    fn check_local(&self, local: LocalId) -> CheckResult {
        check_id(IdKind::Local, local.index(), self.locals.len())
    }

    fn check_local_range(&self, first: LocalId, count: usize) -> CheckResult {
        if count == 0 {
            return Ok(());
        }
        self.check_local(first.offset(count - 1))
    }

    fn check_place(&self, place: &Place) -> CheckResult {
        self.check_variable(place.var)?;
        let variable_type = match place.var {
            Var::Local(local) => self.locals[local].ty,
            Var::Global(index) => self.program.globals[index].ty,
            Var::Shared(index) => self.program.shared[index].ty,
            Var::ReadOnly(_) | Var::Bound(_) | Var::Parameter(_) => return Err(ValidationErrorKind::ImmutablePlace),
        };
        let expected = variable_type.rank;
        let actual = place.indices.len() + place.ty.rank;
        check_condition(expected == actual, ValidationErrorKind::RankMismatch { expected, actual })
    }

    fn check_instruction(&self, function: &Function, instruction: &Instruction) -> CheckResult {
        for &label in &instruction.labels {
            check_id(IdKind::Label, label, self.program.labels.len())?;
        }
        self.check_expressions(instruction.op.expressions())?;
        match instruction.op {
            Op::Declare { local, .. }
            | Op::EnterLoop { counter: local }
            | Op::BeginIteration { counter: local, .. } => self.check_local(local),
            Op::Assign { ref place, .. } => self.check_place(place),
            Op::Call { function: callee, ref arguments, result } => {
                check_id(IdKind::Function, callee, self.program.functions.len())?;
                let callee = &self.program.functions[callee];
                check_arity(callee.parameter_count, arguments.len())?;
                let Some(result) = result else { return Ok(()) };
                check_condition(callee.result.is_some(), ValidationErrorKind::ResultOfVoidFunction)?;
                self.check_local(result)
            }
            Op::Return(Some(_)) => {
                check_condition(function.result.is_some(), ValidationErrorKind::ResultOfVoidFunction)
            }
            Op::Send { request: Some(request), .. } | Op::WaitSend { request } => {
                self.check_local_range(request, REQUEST_LOCAL_COUNT)
            }
            Op::Receive { message, sender, .. } => {
                self.check_local(message)?;
                sender.map_or(Ok(()), |sender| self.check_local(sender))
            }
            Op::Emit { event, .. } => check_id(IdKind::Event, event, self.program.events.len()),
            Op::Skip
            | Op::Branch { .. }
            | Op::Jump(_)
            | Op::Return(None)
            | Op::ContractStub
            | Op::Send { request: None, .. }
            | Op::Assert(_)
            | Op::Assume(_)
            | Op::Await(_)
            | Op::Print(_)
            | Op::Exit => Ok(()),
        }
    }
}
