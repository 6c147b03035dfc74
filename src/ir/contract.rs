//! Function contracts, as one list of clauses in source order.

use super::LocalId;
use super::expression::Expr;
use crate::base::source::Span;

#[derive(Clone, Debug, Default)]
pub struct Contract {
    pub is_collective: bool,
    pub behaviors: Vec<Behavior>,
    pub clauses: Vec<Clause>,
    /// The first of the consecutive locals that save the state at entry: the parameters, the globals, then the segment
    /// (the number of collective events that the process has executed).
    pub first_snapshot_local: LocalId,
}

/// A case of a contract. Its clauses apply if all its `assumptions` hold at entry.
#[derive(Clone, Debug)]
pub struct Behavior {
    /// `None` for the default behavior of the contract's local or collective part.
    pub name: Option<(String, Span)>,
    pub assumptions: Vec<Expr>,
}

#[derive(Clone, Debug)]
pub struct Clause {
    pub kind: ClauseKind,
    pub span: Span,
    /// An index into `Contract::behaviors`.
    pub behavior: usize,
    /// Whether the clause uses `@`. It can then be evaluated only once every process has reached the entry or exit.
    pub has_remote_reads: bool,
}

#[derive(Clone, Debug)]
pub enum ClauseKind {
    Requires(Expr),
    Ensures(Expr),
    /// All targets of a behavior. Lowering merges the behavior's `assigns` clauses into the first.
    Assigns(Vec<AssignsTarget>),
    Waitsfor(Vec<ProcessSet>),
}

#[derive(Clone, Debug)]
pub struct AssignsTarget {
    /// An index into `Program::globals`.
    pub global: usize,
    pub span: Span,
    /// The first and last indices; `None` for the whole variable.
    pub elements: Option<(Expr, Expr)>,
}

#[derive(Clone, Debug)]
pub enum ProcessSet {
    /// The first and last process IDs.
    Range(Expr, Expr),
    /// The comprehension `{ member | condition }`, in which `Var::Bound(0)` ranges over all process IDs.
    Set { member: Expr, condition: Expr },
}

impl ClauseKind {
    fn append_expressions<'a>(&'a self, expressions: &mut Vec<&'a Expr>) {
        match self {
            ClauseKind::Requires(condition) | ClauseKind::Ensures(condition) => expressions.push(condition),
            ClauseKind::Assigns(targets) => {
                for (low, high) in targets.iter().flat_map(|target| &target.elements) {
                    expressions.extend([low, high]);
                }
            }
            ClauseKind::Waitsfor(sets) => {
                for set in sets {
                    match set {
                        ProcessSet::Range(low, high) => expressions.extend([low, high]),
                        ProcessSet::Set { member, condition } => expressions.extend([member, condition]),
                    }
                }
            }
        }
    }
}

impl Contract {
    /// The assumptions of the behaviors, then the expressions of the clauses.
    pub fn expressions(&self) -> Vec<&Expr> {
        let mut expressions: Vec<&Expr> = self.behaviors.iter().flat_map(|behavior| &behavior.assumptions).collect();
        for clause in &self.clauses {
            clause.kind.append_expressions(&mut expressions);
        }
        expressions
    }

    /// Whether some `waitsfor` clause is not empty.
    pub fn has_waitsfor(&self) -> bool {
        self.clauses.iter().any(|clause| matches!(&clause.kind, ClauseKind::Waitsfor(sets) if !sets.is_empty()))
    }

    /// The number of locals that start at `first_snapshot_local`.
    pub(super) fn snapshot_local_count(parameter_count: usize, global_count: usize) -> usize {
        parameter_count + global_count + 1
    }
}
