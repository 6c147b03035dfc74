//! The arena generation check rejects handles of other arenas, and is otherwise unobservable.

use std::cmp::Ordering;
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use crate::base::budget;
use crate::smt::term::{Cond, Interval, Term, with_new_arena};

fn create_variable() -> Term {
    Term::fresh("x", Interval::ANY)
}

#[test]
fn constants_are_valid_in_every_arena() {
    let (zero, big_constant, tautology, undefined) = with_new_arena(|| {
        let variable = create_variable();
        let cond = Cond::fresh("c");
        let zero = variable + -variable;
        (zero, Term::power_of_two(100), cond | !cond, cond.ite(Term::UNDEFINED, Term::UNDEFINED))
    });
    with_new_arena(|| {
        assert!(matches!(zero, Term::ZERO) && matches!(tautology, Cond::TRUE));
        assert!(!(create_variable() + zero + big_constant).is_constant());
        assert!(tautology.conjuncts().is_empty());
        assert_eq!((!tautology).conjuncts(), [Cond::FALSE]);
        assert_eq!(undefined.split_definedness(), (Cond::FALSE, Term::ZERO));
    });
}

#[test]
fn outer_terms_are_valid_after_a_nested_arena_returns_or_unwinds() {
    with_new_arena(|| {
        let variable = Term::fresh("x", Interval::NATURAL);
        with_new_arena(create_variable);
        budget::try_with_fuel(0, || with_new_arena(|| budget::abort_limit_exceeded("test limit")));
        assert_eq!(variable.range(), Interval::NATURAL);
    });
}

#[test]
fn generation_does_not_affect_equality_ordering_or_hashing() {
    let create_handles = || (create_variable(), Cond::fresh("c"));
    let first_handles = with_new_arena(create_handles);
    let second_handles = with_new_arena(create_handles);
    assert_eq!(first_handles, second_handles);
    assert_eq!(first_handles.cmp(&second_handles), Ordering::Equal);

    // The term is node 1 with the tag 0b01, and the condition is the positive literal of node 2.
    let (term, cond) = first_handles;
    assert_eq!(FxBuildHasher.hash_one(term), FxBuildHasher.hash_one(0b101_i64));
    assert_eq!(FxBuildHasher.hash_one(cond), FxBuildHasher.hash_one(0b100_u32));
}

#[cfg(debug_assertions)]
mod cross_arena_use {
    use super::*;

    #[test]
    #[should_panic(expected = "was used in arena")]
    fn term_of_dropped_arena_panics() {
        let stale_term = with_new_arena(create_variable);
        with_new_arena(|| create_variable() + stale_term);
    }

    #[test]
    #[should_panic(expected = "was used in arena")]
    fn cond_of_outer_arena_panics() {
        with_new_arena(|| {
            let outer_cond = Cond::fresh("c");
            with_new_arena(|| (!outer_cond).ite(Term::ONE, create_variable()));
        });
    }

    #[test]
    #[should_panic(expected = "was used in arena")]
    fn variable_of_dropped_arena_panics() {
        let stale_variable = with_new_arena(|| create_variable().as_variable().unwrap());
        stale_variable.term();
    }

    #[test]
    #[should_panic(expected = "was used in arena")]
    fn term_of_another_thread_panics() {
        let foreign_term = std::thread::spawn(create_variable).join().unwrap();
        foreign_term.range();
    }
}
