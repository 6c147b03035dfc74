//! Lowers function contracts to a flat list of clauses.

use super::Lowerer;
use super::capabilities::Capabilities;
use super::diagnostics::{LoweringResult, diagnose_expected_array};
use super::scope::Scope;
use crate::base::source::Diagnostic;
use crate::frontend::minimp::syntax::ast;
use crate::ir::{AssignsTarget, Behavior, Clause, ClauseKind, Contract, Expr, LocalId, ProcessSet, Type, Var};

/// What every expression in a contract may use.
const CONTRACT_CAPABILITIES: Capabilities = Capabilities::PRIVATE.union(Capabilities::OLD);

#[derive(Clone, Copy, PartialEq, Eq)]
enum ContractPart {
    Local,
    Collective,
}

impl<'a> Lowerer<'a> {
    pub(super) fn lower_contract(&mut self, function: &'a ast::Function, ast_contract: &'a ast::Contract) -> Contract {
        let mut contract = Contract {
            is_collective: ast_contract.collective.is_some(),
            first_snapshot_local: self.allocate_entry_snapshot(function),
            ..Contract::default()
        };
        let mut scope = Scope::new("a contract", CONTRACT_CAPABILITIES, self.scope.declaration_index);
        scope.result_type = function.result_type;
        for (index, parameter) in function.parameters.iter().enumerate() {
            // `lower_function` has already reported a duplicate parameter name.
            let _ = scope.declare_variable(&parameter.name, Var::Parameter(index), parameter.ty, 0);
        }
        self.with_scope(scope, |this| {
            for behavior in &ast_contract.local {
                this.lower_behavior(behavior, ContractPart::Local, &mut contract);
            }
            for behavior in ast_contract.collective.iter().flatten() {
                this.lower_behavior(behavior, ContractPart::Collective, &mut contract);
            }
        });
        contract
    }

    /// Allocates the consecutive locals that store the state at function entry: the parameters, the globals and the
    /// segment number. Returns the first.
    fn allocate_entry_snapshot(&mut self, function: &ast::Function) -> LocalId {
        let first_local = self.builder.next_local();
        for parameter in &function.parameters {
            self.builder.allocate_temporary(parameter.ty);
        }
        for global in &self.program.globals {
            self.builder.allocate_temporary(global.ty);
        }
        self.builder.allocate_temporary(Type::INT);
        first_local
    }

    /// Appends `behavior` and its clauses to `contract`. Its `assigns` clauses are merged into the first of them.
    fn lower_behavior(&mut self, behavior: &'a ast::Behavior, part: ContractPart, contract: &mut Contract) {
        let assumptions = behavior.assumptions.iter().map(|assumption| self.lower_condition(assumption)).collect();
        let assumptions = self.report_error(assumptions).unwrap_or_default();
        let name = behavior.name.as_ref().map(|name| (name.text.clone(), name.span));
        let behavior_index = contract.behaviors.len();
        contract.behaviors.push(Behavior { name, assumptions });

        let first_clause_index = contract.clauses.len();
        for clause in &behavior.clauses {
            self.scope.used_capabilities = Capabilities::empty();
            let result = self.lower_clause(clause, part);
            let Some(mut kind) = self.report_error(result) else { continue };
            if let ClauseKind::Assigns(targets) = &mut kind
                && let Some(merged_targets) = find_assigns_targets(&mut contract.clauses[first_clause_index..])
            {
                merged_targets.append(targets);
                continue;
            }
            let has_remote_reads = self.scope.used_capabilities.contains(Capabilities::REMOTE);
            contract.clauses.push(Clause { kind, span: clause.span, behavior: behavior_index, has_remote_reads });
        }
    }

    fn lower_clause(&mut self, clause: &'a ast::Clause, part: ContractPart) -> LoweringResult<ClauseKind> {
        match &clause.kind {
            ast::ClauseKind::Requires(condition) => {
                self.lower_clause_condition(condition, part, CONTRACT_CAPABILITIES).map(ClauseKind::Requires)
            }
            ast::ClauseKind::Ensures(condition) => {
                let mut capabilities = CONTRACT_CAPABILITIES;
                if self.scope.result_type.is_some() {
                    capabilities |= Capabilities::RESULT;
                }
                self.lower_clause_condition(condition, part, capabilities).map(ClauseKind::Ensures)
            }
            ast::ClauseKind::Assigns(targets) => {
                let targets = targets.iter().map(|target| self.lower_assigns_target(target));
                Ok(ClauseKind::Assigns(targets.collect::<LoweringResult<_>>()?))
            }
            ast::ClauseKind::Waitsfor(_) if part == ContractPart::Local => {
                Err(Diagnostic::at(clause.span, "`waitsfor` belongs in the collective part of a contract")
                    .with_help("write `collective:` before it"))
            }
            ast::ClauseKind::Waitsfor(sets) => {
                let sets = sets.iter().map(|set| self.lower_process_set(set));
                Ok(ClauseKind::Waitsfor(sets.collect::<LoweringResult<_>>()?))
            }
        }
    }

    /// Lowers a precondition or postcondition. In the collective part it may use `@` in addition to `capabilities`.
    fn lower_clause_condition(
        &mut self,
        condition: &'a ast::Expr,
        part: ContractPart,
        capabilities: Capabilities,
    ) -> LoweringResult<Expr> {
        let (description, capabilities) = match part {
            ContractPart::Local => ("the local part of a contract", capabilities),
            ContractPart::Collective => ("a contract", capabilities | Capabilities::REMOTE),
        };
        self.with_capabilities(description, capabilities, |this| this.lower_condition(condition))
    }

    fn lower_assigns_target(&mut self, target: &'a ast::AssignsTarget) -> LoweringResult<AssignsTarget> {
        let name = &target.name;
        let binding = self.resolve_variable(name)?;
        let Var::Global(global) = binding.var else {
            let message = format!("`assigns` lists globals only, and `{}` is not one", name.text);
            return Err(Diagnostic::at(name.span, message).with_related(binding.span, "declared here"));
        };
        let elements = match &target.elements {
            Some(_) if binding.ty.rank == 0 => return Err(diagnose_expected_array(name.span)),
            Some(range) => Some(self.lower_range(range)?),
            None => None,
        };
        Ok(AssignsTarget { global, span: name.span, elements })
    }

    fn lower_process_set(&mut self, set: &'a ast::ProcessSet) -> LoweringResult<ProcessSet> {
        match set {
            ast::ProcessSet::Range(range) => {
                let (low, high) = self.lower_range(range)?;
                Ok(ProcessSet::Range(low, high))
            }
            ast::ProcessSet::Comprehension { member, variable, condition } => self.with_block(|this| {
                this.scope.declare_bound_variable(variable, Type::INT)?;
                let member = this.lower_scalar(member)?;
                let condition = this.lower_condition(condition)?;
                Ok(ProcessSet::Set { member, condition })
            }),
        }
    }
}

/// The targets of the first `assigns` clause among `clauses`.
fn find_assigns_targets(clauses: &mut [Clause]) -> Option<&mut Vec<AssignsTarget>> {
    clauses.iter_mut().find_map(|clause| match &mut clause.kind {
        ClauseKind::Assigns(targets) => Some(targets),
        ClauseKind::Requires(_) | ClauseKind::Ensures(_) | ClauseKind::Waitsfor(_) => None,
    })
}
