//! Hash-consed integer and Boolean terms that are simplified on construction.
//!
//! A [`Term`] is one word: an inline constant, an interned big constant, or a node of the current thread's arena.
//! Operations on constants fold to constants, so the concrete machine and the symbolic engines share one evaluator.
//!
//! Constants are valid in every arena. A node is valid only inside the call to [`with_new_arena`] that created it,
//! which debug builds check.

mod arena;
mod arithmetic;
mod bits;
mod compare;
mod cone;
mod constant;
mod generation;
mod handle;
mod interval;
mod ite;
mod linear;
mod logic;
mod min_max;
mod min_max_normalizer;
mod model;
mod mtbdd;
mod mtbdd_solver;
mod node;
mod query;
#[cfg(test)]
mod tests;
mod variable;

pub use arena::{term_count, with_new_arena};
pub use compare::SimpleConstraint;
pub use cone::collect_variables;
pub use handle::{Cond, Term};
pub use interval::Interval;
pub use model::Model;
pub use mtbdd_solver::MtbddSolver;
pub use query::{Operator, Query, QueryVariable, SmtExpr, Sort};
pub use variable::Variable;
