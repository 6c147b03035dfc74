//! `assigns` clauses: the locations that a function may modify, and the frame condition on all others.

use crate::base::verdict::Kind;
use crate::ir::{AssignsTarget, Function};
use crate::semantics::{Evaluator, Value};
use crate::smt::term::{Cond, Term};

/// A global, or one element of its outermost dimension.
#[derive(Clone, Copy)]
pub(super) struct GlobalLocation {
    pub global: usize,
    /// `None` for the variable as a whole.
    pub element: Option<usize>,
}

/// An inclusive range of indices.
#[derive(Clone, Copy)]
struct IndexRange {
    first: Term,
    last: Term,
}

struct EvaluatedTarget {
    global: usize,
    /// `None` for the whole variable.
    elements: Option<IndexRange>,
}

/// The locations that one `assigns` clause lists.
pub(super) struct AssignsSet {
    targets: Vec<EvaluatedTarget>,
}

impl AssignsSet {
    /// The condition that `location` is in the set.
    pub fn contains(&self, location: GlobalLocation) -> Cond {
        let targets = self.targets.iter().filter(|target| target.global == location.global);
        Cond::any(targets.map(|target| match (target.elements, location.element) {
            (None, _) => Cond::TRUE,
            (Some(_), None) => Cond::FALSE,
            (Some(range), Some(index)) => Term::from(index).is_between(range.first, range.last),
        }))
    }

    fn contains_whole_variable(&self, global: usize) -> bool {
        self.targets.iter().any(|target| target.global == global && target.elements.is_none())
    }
}

/// One conjunct of the frame condition: `holds` if `location` is unchanged or may be modified.
struct FrameCondition {
    location: GlobalLocation,
    holds: Cond,
}

impl Evaluator<'_> {
    /// Evaluates `targets` in the state at entry, and checks that each nonempty index range is in bounds.
    pub(super) fn evaluate_assigns_set(&mut self, targets: &[AssignsTarget]) -> AssignsSet {
        let mut evaluated = Vec::with_capacity(targets.len());
        for target in targets {
            evaluated.push(EvaluatedTarget { global: target.global, elements: self.evaluate_target_range(target) });
        }
        AssignsSet { targets: evaluated }
    }

    fn evaluate_target_range(&mut self, target: &AssignsTarget) -> Option<IndexRange> {
        let (low, high) = target.elements.as_ref()?;
        let range = self.with_old_state(|evaluator| IndexRange {
            first: evaluator.evaluate_scalar(low),
            last: evaluator.evaluate_scalar(high),
        });
        let array = &self.view.old_globals[target.global];
        self.with_guard(range.first.less_equal(range.last), |evaluator| {
            evaluator.check_index(array, range.first, target.span, low.span);
            evaluator.check_index(array, range.last, target.span, high.span);
        });
        Some(range)
    }

    /// The condition that nothing outside `targets` has changed since the entry.
    pub(super) fn frame_condition_holds(&mut self, targets: &[AssignsTarget]) -> Cond {
        Cond::all(self.collect_frame_conditions(targets).into_iter().map(|condition| condition.holds))
    }

    /// Reports a violation for each location outside `targets` that has changed since the entry.
    pub(super) fn check_frame_condition(&mut self, function: &Function, targets: &[AssignsTarget]) {
        for FrameCondition { location, holds } in self.collect_frame_conditions(targets) {
            self.report_violation_if(!holds, Kind::Assigns, self.site, |evaluator| {
                evaluator.describe_frame_violation(function, location)
            });
        }
    }

    fn collect_frame_conditions(&mut self, targets: &[AssignsTarget]) -> Vec<FrameCondition> {
        let assigns_set = self.evaluate_assigns_set(targets);
        let mut conditions = Vec::new();
        for (global, (old, new)) in self.view.old_globals.iter().zip(self.view.globals).enumerate() {
            if assigns_set.contains_whole_variable(global) {
                continue;
            }
            let variable = GlobalLocation { global, element: None };
            if old.items().is_empty() || new.items().is_empty() || old == new {
                conditions.push(FrameCondition { location: variable, holds: old.equals(new) });
                continue;
            }
            // An array without items compares only its shape.
            let has_same_shape = Value::array(old.shape().to_vec(), Vec::new()).equals(new);
            conditions.push(FrameCondition { location: variable, holds: has_same_shape });
            for (index, (old_item, new_item)) in old.items().iter().zip(new.items()).enumerate() {
                let location = GlobalLocation { global, element: Some(index) };
                let holds = !old.is_in_bounds(index) | assigns_set.contains(location) | old_item.equals(new_item);
                conditions.push(FrameCondition { location, holds });
            }
        }
        conditions
    }

    fn describe_frame_violation(&self, function: &Function, location: GlobalLocation) -> String {
        let mut name = self.context.program.globals[location.global].name.clone();
        let mut old = &self.view.old_globals[location.global];
        let mut new = &self.view.globals[location.global];
        if let Some(index) = location.element {
            name = format!("{name}[{index}]");
            old = &old.items()[index];
            new = &new.items()[index];
        }
        format!("`{}` changed `{name}` from {old} to {new}, but does not list it in `assigns`", function.name)
    }
}
