//! A formula in SMT-LIB operators, copied out of the arena so that another thread or process can solve it.

use rustc_hash::FxHashMap;

use super::arena;
use super::cone::collect_cone;
use super::handle::{Cond, NodeId, Term};
use super::linear::LinearExpr;
use super::logic::flatten_conjunctions;
use super::node::{BinaryOperator, Node, Relation, Summand};
use super::variable::Variable;
use crate::base::budget;
use crate::base::limits;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sort {
    Int,
    Bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Add,
    Multiply,
    Divide,
    Modulo,
    Ite,
    Not,
    And,
    LessEqual,
    Equal,
}

#[derive(Clone, Debug)]
pub enum SmtExpr {
    /// The term is a constant, so it is valid on every thread.
    Int(Term),
    Bool(bool),
    /// An index into `Query::variables`.
    Variable(usize),
    /// An index into `Query::definitions`.
    Definition(usize),
    Apply(Operator, Vec<SmtExpr>),
}

pub struct QueryVariable {
    pub variable: Variable,
    pub name: String,
    pub sort: Sort,
}

/// A shared subexpression. Its `body` refers only to earlier definitions.
#[derive(Debug)]
pub struct Definition {
    pub sort: Sort,
    pub body: SmtExpr,
}

/// A group of assertions. A script has the `title` as a comment above them.
#[derive(Debug)]
pub struct Section {
    pub title: &'static str,
    pub assertions: Vec<SmtExpr>,
}

#[derive(Default)]
pub struct Query {
    pub variables: Vec<QueryVariable>,
    pub definitions: Vec<Definition>,
    /// The first section asserts the ranges of the variables.
    pub sections: Vec<Section>,
    /// Whether the query has a product of symbolic terms or a symbolic divisor.
    pub is_nonlinear: bool,
}

impl Query {
    /// The conjunction of all conditions in `sections`, each of which is a title and its conditions.
    pub fn new(sections: &[(&'static str, &[Cond])]) -> Query {
        // Z3 splits an asserted conjunction as a tree, which takes exponential time if conjuncts are shared.
        let conjuncts_by_section: Vec<Vec<Cond>> =
            sections.iter().map(|&(_, conds)| flatten_conjunctions(conds)).collect();
        let mut builder = QueryBuilder::default();
        for id in collect_cone(conjuncts_by_section.iter().flatten().map(|conjunct| conjunct.node_id())) {
            let expr = builder.translate_node(id);
            builder.expr_by_node.insert(id, expr);
        }

        let range_assertions = std::mem::take(&mut builder.range_assertions);
        builder.query.sections.push(Section { title: "The ranges of the variables", assertions: range_assertions });
        for (&(title, _), conjuncts) in sections.iter().zip(conjuncts_by_section) {
            let assertions = conjuncts.into_iter().map(|conjunct| builder.translate_cond(conjunct)).collect();
            builder.query.sections.push(Section { title, assertions });
        }
        builder.query
    }

    /// The assertions of all sections.
    pub fn assertions(&self) -> impl Iterator<Item = &SmtExpr> {
        self.sections.iter().flat_map(|section| &section.assertions)
    }

    /// A cache key: two queries have the same key only if they are equal up to the names of their variables.
    pub fn canonical_key(&self) -> String {
        let sorts: Vec<Sort> = self.variables.iter().map(|variable| variable.sort).collect();
        format!("{sorts:?}{:?}{:?}", self.definitions, self.sections)
    }
}

#[derive(Default)]
struct QueryBuilder {
    query: Query,
    /// The `SmtExpr::Variable` or `SmtExpr::Definition` of each translated node.
    expr_by_node: FxHashMap<NodeId, SmtExpr>,
    /// The polynomial degree of each translated node whose degree exceeds 1.
    degree_by_node: FxHashMap<NodeId, u64>,
    range_assertions: Vec<SmtExpr>,
}

fn apply_operator<const N: usize>(operator: Operator, operands: [SmtExpr; N]) -> SmtExpr {
    SmtExpr::Apply(operator, operands.into())
}

impl QueryBuilder {
    /// Declares or defines the node `id`, whose operands must already be translated, and returns a reference to it.
    fn translate_node(&mut self, id: NodeId) -> SmtExpr {
        let node = arena::get_node(id);
        self.check_degree(id, &node);
        match node {
            Node::IntVariable(name) => self.declare_variable(id, &name, Sort::Int),
            Node::BoolVariable(name) => self.declare_variable(id, &name, Sort::Bool),
            Node::Sum { constant, summands } => {
                let body = self.translate_sum(constant, summands.iter().copied());
                self.add_definition(Sort::Int, body)
            }
            Node::Binary { operator, left, right } => {
                self.query.is_nonlinear |= match operator {
                    BinaryOperator::Multiply | BinaryOperator::DivFloor | BinaryOperator::ModFloor => {
                        !right.is_constant()
                    }
                    BinaryOperator::Max | BinaryOperator::Min => false,
                };
                self.add_definition(Sort::Int, self.translate_binary(operator, left, right))
            }
            Node::Ite { cond, then, otherwise } => {
                self.add_definition(Sort::Int, self.translate_ite(self.translate_cond(cond), then, otherwise))
            }
            Node::And(left, right) => self.add_definition(Sort::Bool, self.translate_conjunction(&[left, right])),
            Node::All(conjuncts) => self.add_definition(Sort::Bool, self.translate_conjunction(&conjuncts)),
            Node::Comparison { relation, term, constant } => {
                self.add_definition(Sort::Bool, self.translate_comparison(relation, term, constant))
            }
            Node::Unit | Node::MaybeUndefined { .. } => unreachable!("undefined values are split before they are used"),
        }
    }

    fn add_definition(&mut self, sort: Sort, body: SmtExpr) -> SmtExpr {
        self.query.definitions.push(Definition { sort, body });
        SmtExpr::Definition(self.query.definitions.len() - 1)
    }

    fn declare_variable(&mut self, id: NodeId, name: &str, sort: Sort) -> SmtExpr {
        let variable = Variable::from_node_id(id);
        let expr = SmtExpr::Variable(self.query.variables.len());
        self.query.variables.push(QueryVariable { variable, name: name.to_owned(), sort });
        if sort == Sort::Int {
            let range = variable.range();
            if let Some(low) = range.low {
                let operands = [SmtExpr::Int(Term::from(low)), expr.clone()];
                self.range_assertions.push(apply_operator(Operator::LessEqual, operands));
            }
            if let Some(high) = range.high {
                let operands = [expr.clone(), SmtExpr::Int(Term::from(high))];
                self.range_assertions.push(apply_operator(Operator::LessEqual, operands));
            }
        }
        expr
    }

    /// Records the polynomial degree of `node`, and aborts if it exceeds `limits::MAX_POLYNOMIAL_DEGREE`.
    ///
    /// Solvers expand products, so repeated squaring would exhaust the memory.
    fn check_degree(&mut self, id: NodeId, node: &Node) {
        let get_degree = |term: Term| term.node_id().and_then(|id| self.degree_by_node.get(&id)).copied().unwrap_or(1);
        let degree = match *node {
            Node::Sum { ref summands, .. } => {
                summands.iter().map(|summand| get_degree(summand.term)).max().unwrap_or(1)
            }
            Node::Binary { operator, left, right } => match operator {
                BinaryOperator::Multiply => get_degree(left) + get_degree(right),
                BinaryOperator::Max | BinaryOperator::Min => get_degree(left).max(get_degree(right)),
                BinaryOperator::DivFloor | BinaryOperator::ModFloor => 1,
            },
            Node::Ite { then, otherwise, .. } => get_degree(then).max(get_degree(otherwise)),
            Node::Unit
            | Node::IntVariable(_)
            | Node::BoolVariable(_)
            | Node::MaybeUndefined { .. }
            | Node::And(..)
            | Node::All(_)
            | Node::Comparison { .. } => 1,
        };
        if degree > limits::MAX_POLYNOMIAL_DEGREE {
            budget::abort_limit_exceeded(format!(
                "a product exceeds the limit of {} symbolic factors",
                limits::MAX_POLYNOMIAL_DEGREE
            ));
        }
        if degree > 1 {
            self.degree_by_node.insert(id, degree);
        }
    }

    fn translate_term(&self, term: Term) -> SmtExpr {
        match term.node_id() {
            Some(id) => self.expr_by_node[&id].clone(),
            None => SmtExpr::Int(term),
        }
    }

    fn translate_cond(&self, cond: Cond) -> SmtExpr {
        if cond.is_constant() {
            return SmtExpr::Bool(cond.is_true());
        }
        let positive_expr = self.expr_by_node[&cond.node_id()].clone();
        if cond.is_negated() { apply_operator(Operator::Not, [positive_expr]) } else { positive_expr }
    }

    fn translate_conjunction(&self, conjuncts: &[Cond]) -> SmtExpr {
        SmtExpr::Apply(Operator::And, conjuncts.iter().map(|&conjunct| self.translate_cond(conjunct)).collect())
    }

    fn translate_ite(&self, cond: SmtExpr, then: Term, otherwise: Term) -> SmtExpr {
        apply_operator(Operator::Ite, [cond, self.translate_term(then), self.translate_term(otherwise)])
    }

    fn translate_binary(&self, operator: BinaryOperator, left: Term, right: Term) -> SmtExpr {
        let apply_to_operands =
            |operator| apply_operator(operator, [self.translate_term(left), self.translate_term(right)]);
        match operator {
            BinaryOperator::Multiply => apply_to_operands(Operator::Multiply),
            // For a positive divisor, SMT-LIB's Euclidean division is floor division.
            BinaryOperator::DivFloor => apply_to_operands(Operator::Divide),
            BinaryOperator::ModFloor => apply_to_operands(Operator::Modulo),
            BinaryOperator::Max => self.translate_ite(apply_to_operands(Operator::LessEqual), right, left),
            BinaryOperator::Min => self.translate_ite(apply_to_operands(Operator::LessEqual), left, right),
        }
    }

    fn translate_sum(&self, constant: Term, summands: impl Iterator<Item = Summand>) -> SmtExpr {
        let mut operands: Vec<SmtExpr> = summands.map(|summand| self.translate_summand(summand)).collect();
        if constant != Term::ZERO || operands.is_empty() {
            operands.push(SmtExpr::Int(constant));
        }
        if operands.len() == 1 { operands.remove(0) } else { SmtExpr::Apply(Operator::Add, operands) }
    }

    fn translate_summand(&self, summand: Summand) -> SmtExpr {
        let expr = self.translate_term(summand.term);
        if summand.coefficient == Term::ONE {
            return expr;
        }
        apply_operator(Operator::Multiply, [SmtExpr::Int(summand.coefficient), expr])
    }

    /// Moves negative summands to the right-hand side: `x = y` is more readable than `x - y = 0`, and solves faster.
    fn translate_comparison(&self, relation: Relation, term: Term, constant: Term) -> SmtExpr {
        let sum = LinearExpr::from_term(term);
        let select_summands = |sign: Term| {
            sum.summands
                .iter()
                .map(move |summand| Summand { term: summand.term, coefficient: sign * summand.coefficient })
                .filter(|summand| Term::ZERO.less_than(summand.coefficient).is_true())
        };
        let left_side = self.translate_sum(sum.constant, select_summands(Term::ONE));
        let right_side = self.translate_sum(constant, select_summands(-Term::ONE));
        let operator = match relation {
            Relation::LessEqual => Operator::LessEqual,
            Relation::Equal => Operator::Equal,
        };
        apply_operator(operator, [left_side, right_side])
    }
}
