//! The normal form of linear combinations.
//!
//! A short sum is merged into any sum that it is added to. A long sum remains a single summand, so that each update
//! of an accumulator takes constant time. Comparisons flatten such nested sums.

use std::collections::BTreeMap;

use itertools::{EitherOrBoth, Itertools};
use smallvec::SmallVec;

use super::handle::Term;
use super::node::{Node, Summand};
use crate::base::budget;

/// A sum with more summands than this is nested rather than merged.
const MAX_MERGED_SUMMANDS: usize = 8;

/// `constant` plus the `summands`.
#[derive(Clone)]
pub(super) struct LinearExpr {
    pub constant: Term,
    /// Sorted by term, with distinct terms and nonzero coefficients.
    pub summands: SmallVec<[Summand; 4]>,
}

impl LinearExpr {
    pub fn from_term(term: Term) -> LinearExpr {
        match term.node() {
            None => LinearExpr::from_constant(term),
            Some(Node::Sum { constant, summands }) if summands.len() <= MAX_MERGED_SUMMANDS => {
                LinearExpr { constant, summands: SmallVec::from_slice(&summands) }
            }
            Some(_) => LinearExpr::from_summand(Term::ZERO, Summand { term, coefficient: Term::ONE }),
        }
    }

    fn from_constant(constant: Term) -> LinearExpr {
        LinearExpr { constant, summands: SmallVec::new() }
    }

    fn from_summand(constant: Term, summand: Summand) -> LinearExpr {
        LinearExpr { constant, summands: smallvec::smallvec![summand] }
    }

    /// `self + factor * other`, for a constant `factor`.
    pub fn add_scaled(&self, factor: Term, other: &LinearExpr) -> LinearExpr {
        let mut result = LinearExpr::from_constant(self.constant + factor * other.constant);
        for pair in self.summands.iter().merge_join_by(&other.summands, |left, right| left.term.cmp(&right.term)) {
            let summand = match pair {
                EitherOrBoth::Left(&left) => left,
                EitherOrBoth::Right(right) => Summand { term: right.term, coefficient: factor * right.coefficient },
                EitherOrBoth::Both(left, right) => {
                    Summand { term: left.term, coefficient: left.coefficient + factor * right.coefficient }
                }
            };
            if summand.coefficient != Term::ZERO {
                result.summands.push(summand);
            }
        }
        result
    }

    /// `factor * self`, for a constant `factor`.
    pub fn scale(&self, factor: Term) -> LinearExpr {
        LinearExpr::from_constant(Term::ZERO).add_scaled(factor, self)
    }

    /// Sets the constant to zero, and returns its previous value.
    pub fn take_constant(&mut self) -> Term {
        std::mem::replace(&mut self.constant, Term::ZERO)
    }

    /// An equal expression in which no summand is a sum.
    pub fn flatten(self) -> LinearExpr {
        let has_nested_sum = self.summands.iter().any(|summand| matches!(summand.term.node(), Some(Node::Sum { .. })));
        if !has_nested_sum {
            return self;
        }
        // The newest term is processed first, so a shared sum is expanded once, with its total coefficient.
        let mut worklist: BTreeMap<Term, Term> =
            self.summands.into_iter().map(|summand| (summand.term, summand.coefficient)).collect();
        let mut flattened = LinearExpr::from_constant(self.constant);
        while let Some((term, coefficient)) = worklist.pop_last() {
            budget::consume_fuel(1);
            if coefficient == Term::ZERO {
                continue;
            }
            if let Some(Node::Sum { constant, summands }) = term.node() {
                flattened.constant = flattened.constant + coefficient * constant;
                for summand in summands.iter() {
                    let total_coefficient = worklist.entry(summand.term).or_insert(Term::ZERO);
                    *total_coefficient = *total_coefficient + coefficient * summand.coefficient;
                }
            } else {
                flattened.summands.push(Summand { term, coefficient });
            }
        }
        flattened.summands.reverse();
        flattened
    }

    /// Rewrites each summand `c ? a : b` with constants `a` and `b` to `b + (a - b) * (c ? 1 : 0)`.
    ///
    /// Counters that depend on the same conditions then share their indicator terms, which cancel in a difference.
    pub fn introduce_indicators(self) -> LinearExpr {
        let is_binary_choice = |summand: &Summand| summand.term.constant_leaf_count() == 2;
        if self.summands.len() < 2 || !self.summands.iter().any(is_binary_choice) {
            return self;
        }
        let rewritten = self.summands.iter().map(|summand| match summand.term.node() {
            Some(Node::Ite { cond, then, otherwise }) if is_binary_choice(summand) => {
                let constant = summand.coefficient * otherwise;
                let indicator = Term::from(cond);
                let coefficient = summand.coefficient * (then - otherwise);
                LinearExpr::from_summand(constant, Summand { term: indicator, coefficient })
            }
            _ => LinearExpr::from_summand(Term::ZERO, *summand),
        });
        LinearExpr::add_all(rewritten.chain([LinearExpr::from_constant(self.constant)]))
    }

    fn add_all(expressions: impl Iterator<Item = LinearExpr>) -> LinearExpr {
        let mut total = LinearExpr::from_constant(Term::ZERO);
        for expression in expressions {
            total.constant = total.constant + expression.constant;
            total.summands.extend(expression.summands);
        }
        total.summands.sort_unstable_by_key(|summand| summand.term);
        let merge_like_terms = |left: Summand, right: Summand| {
            if left.term == right.term {
                Ok(Summand { term: left.term, coefficient: left.coefficient + right.coefficient })
            } else {
                Err((left, right))
            }
        };
        let merged = total.summands.into_iter().coalesce(merge_like_terms);
        total.summands = merged.filter(|summand| summand.coefficient != Term::ZERO).collect();
        total
    }

    pub fn to_term(&self) -> Term {
        match self.summands[..] {
            [] => self.constant,
            [summand] if summand.coefficient == Term::ONE && self.constant == Term::ZERO => summand.term,
            _ => {
                debug_assert!(self.summands.is_sorted_by_key(|summand| summand.term), "`summands` is not sorted");
                let mut range = self.constant.range();
                for summand in &self.summands {
                    range = range.add(summand.term.range().multiply(summand.coefficient.range()));
                }
                Term::from_node(Node::Sum { constant: self.constant, summands: self.summands[..].into() }, range)
            }
        }
    }
}

impl std::iter::Sum for Term {
    fn sum<I: Iterator<Item = Term>>(terms: I) -> Term {
        LinearExpr::add_all(terms.map(LinearExpr::from_term)).to_term()
    }
}
