//! Decides whether an instance has finitely many inputs and choices, and computes the domain of each input variable.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::base::limits;
use crate::base::source::Span;
use crate::engine::symbolic::{Bounds, InputConstraints, InputId, InputVariable, SymbolicInitialState};
use crate::ir::{Effects, ExprKind, Harness, Instance, Op};
use crate::semantics::AbortKind;
use crate::smt::solver::Solver;
use crate::smt::term::{self, Cond, Interval, Term, collect_variables};

/// Up to this many values of one variable are listed individually. More values must lie in a narrow range.
const MAX_LISTED_VALUES: usize = 32;
/// A variable that can exceed this many bits is treated as having infinitely many values.
const MAX_FINITE_BITS: u64 = 4_096;

/// The effects whose nondeterminism the search enumerates: the schedule, the sender of a wildcard receive, whether a
/// send waits, and a `choose` with a range. `STUBBED` is not listed, since a stub may return infinitely many values.
const ENUMERABLE_EFFECTS: Effects = Effects::PRIVATE
    .union(Effects::SEND)
    .union(Effects::RECEIVE)
    .union(Effects::WILDCARD)
    .union(Effects::AWAIT)
    .union(Effects::SHARED)
    .union(Effects::CHOOSE)
    .union(Effects::EMIT)
    .union(Effects::COLLECTIVE)
    .union(Effects::AWAITED_ENTRY)
    .union(Effects::FOREVER)
    .union(Effects::READS_LABEL)
    .union(Effects::READS_CHANNEL)
    .union(Effects::VISIBLE)
    .union(Effects::REVOCABLE_SEND);

/// A superset of the values that the assumptions allow for one variable. Its terms are constants, so it is valid in
/// every arena.
#[derive(Clone, Debug)]
pub enum Domain {
    Range {
        low: Term,
        value_count: usize,
    },
    /// In increasing order.
    Listed(Vec<Term>),
}

impl Domain {
    pub fn get(&self, index: usize) -> Option<Term> {
        match self {
            Domain::Range { low, value_count } => (index < *value_count).then(|| *low + index.into()),
            Domain::Listed(values) => values.get(index).copied(),
        }
    }

    fn hull(&self) -> Interval {
        let value_count = match self {
            Domain::Range { value_count, .. } => *value_count,
            Domain::Listed(values) => values.len(),
        };
        let first = self.get(0);
        let last = value_count.checked_sub(1).and_then(|index| self.get(index));
        Interval::from_bounds(first.zip(last))
    }
}

/// The input values to enumerate.
#[derive(Clone, Debug, Default)]
pub struct InputSpace {
    /// The ranges that the solver has narrowed.
    constraints: InputConstraints,
    /// The domains of the variables whose own range is too wide.
    solved_domains: BTreeMap<InputId, Domain>,
}

impl InputSpace {
    /// Builds the symbolic initial state in the current arena.
    pub fn build_initial_state(&self, instance: Instance) -> SymbolicInitialState {
        SymbolicInitialState::new(
            &instance.harness.program,
            instance.process_count,
            &Bounds::new(instance.bound),
            &mut self.constraints.clone(),
        )
    }

    /// `None` if the variable has too many values.
    pub fn domain(&self, input: &InputVariable) -> Option<Domain> {
        if let Some(domain) = self.solved_domains.get(&input.id) {
            return Some(domain.clone());
        }
        let range = input.variable.range();
        let value_count = range.size().filter(|&size| size <= limits::MAX_ENUMERATED_VALUES)?;
        Some(Domain::Range { low: range.low?.into(), value_count })
    }
}

/// Why the explicit engine does not apply, and the source location of the cause.
pub struct NotEnumerable {
    pub reason: String,
    pub span: Span,
}

/// With a `solver`, an input whose range is too wide is still enumerated if the assumptions leave it few values.
pub fn find_input_space(instance: Instance, mut solver: Option<Solver>) -> Result<InputSpace, NotEnumerable> {
    check_finite_branching(instance.harness)?;
    // Narrowing the length of an array can give it more elements, which are variables too. So iterate to a fixpoint.
    let mut space = InputSpace::default();
    while term::with_new_arena(|| narrow_wide_variables(instance, &mut space, solver.as_mut()))? {}
    tracing::debug!(solved_domains = space.solved_domains.len(), "the inputs are enumerable");
    Ok(space)
}

/// Whether `op` has finitely many outcomes, provided that each of its expressions has finitely many values.
fn has_finite_outcomes(op: &Op) -> bool {
    match op {
        Op::Skip
        | Op::Declare { .. }
        | Op::Assign { .. }
        | Op::Branch { .. }
        | Op::Jump(_)
        | Op::EnterLoop { .. }
        | Op::BeginIteration { .. }
        | Op::Call { .. }
        | Op::Return(_)
        | Op::Send { .. }
        | Op::WaitSend { .. }
        | Op::Receive { .. }
        | Op::Assert(_)
        | Op::Assume(_)
        | Op::Await(_)
        | Op::Print(_)
        | Op::Emit { .. }
        | Op::Exit => true,
        Op::ContractStub => false,
    }
}

/// Checks that every step has finitely many outcomes.
fn check_finite_branching(harness: &Harness) -> Result<(), NotEnumerable> {
    if let Some(span) = find_unbounded_choice(harness) {
        return Err(NotEnumerable { reason: "`choose()` has no range".into(), span });
    }
    if ENUMERABLE_EFFECTS.contains(harness.effects)
        && harness.reachable_code().all(|instruction| has_finite_outcomes(&instruction.op))
    {
        return Ok(());
    }
    let reason = if harness.effects.contains(Effects::STUBBED) {
        "a contract stub may return any value"
    } else {
        "the explicit engine does not support a step of this program"
    };
    Err(NotEnumerable { reason: reason.into(), span: harness.program.entry_function().span })
}

/// The first reachable `choose()` without a range.
fn find_unbounded_choice(harness: &Harness) -> Option<Span> {
    let mut first_span = None;
    for expr in harness.reachable_code().flat_map(|instruction| instruction.op.expressions()) {
        expr.walk(&mut |subexpression| {
            if first_span.is_none() && matches!(subexpression.kind, ExprKind::Choose(None)) {
                first_span = Some(subexpression.span);
            }
        });
    }
    first_span
}

/// Solves for the domain of each variable whose range is too wide. Returns whether there was such a variable.
fn narrow_wide_variables(
    instance: Instance,
    space: &mut InputSpace,
    solver: Option<&mut Solver>,
) -> Result<bool, NotEnumerable> {
    let initial_state = space.build_initial_state(instance);
    let assumptions = initial_state.input_assumptions;
    let wide_inputs =
        initial_state.variables.iter().filter(|&input| !assumptions.is_false() && space.domain(input).is_none());
    let wide_inputs = wide_inputs.collect_vec();
    if wide_inputs.is_empty() {
        check_array_lengths(&initial_state)?;
        return Ok(false);
    }

    let constrained_variables = collect_variables(&[], &[assumptions]);
    let unconstrained = wide_inputs.iter().find(|input| constrained_variables.binary_search(&input.variable).is_err());
    if let Some(input) = unconstrained {
        return Err(describe_wide_input(instance, input));
    }
    let solver = solver.ok_or_else(|| describe_wide_input(instance, wide_inputs[0]))?;
    for input in wide_inputs {
        let domain = solve_domain(solver, assumptions, input.variable.term())
            .ok_or_else(|| describe_wide_input(instance, input))?;
        space.constraints.narrow(input, domain.hull());
        space.solved_domains.insert(input.id.clone(), domain);
    }
    Ok(true)
}

/// Checks that no array of `initial_state` can exceed its bound, in which case some inputs would be missing.
fn check_array_lengths(initial_state: &SymbolicInitialState) -> Result<(), NotEnumerable> {
    for abort in &initial_state.state.aborts {
        if let AbortKind::BoundExceeded(exceeded) = &abort.kind {
            let reason = "this length may exceed the explicit engine's bound".into();
            return Err(NotEnumerable { reason, span: exceeded.site.span });
        }
    }
    Ok(())
}

fn describe_wide_input(instance: Instance, input: &InputVariable) -> NotEnumerable {
    let name = instance.harness.program.sources.snippet(input.declaration);
    NotEnumerable { reason: format!("`{name}` has too many values to enumerate"), span: input.declaration }
}

/// A domain that covers every value of `variable` under `assumptions`, if a small one exists.
fn solve_domain(solver: &mut Solver, assumptions: Cond, variable: Term) -> Option<Domain> {
    let mut find_value =
        |condition: Cond| solver.solve(&[assumptions], condition).map(|mut model| model.evaluate(variable));
    if find_value(!variable.fits_in_bits(MAX_FINITE_BITS)).is_some() {
        return None;
    }
    let mut values: Vec<Term> = Vec::new();
    while values.len() <= MAX_LISTED_VALUES {
        let is_new = Cond::all(values.iter().map(|&value| !variable.equals(value)));
        let Some(value) = find_value(is_new) else {
            values.sort_by_key(|value| value.to_bigint());
            return Some(Domain::Listed(values));
        };
        values.push(value);
    }

    let origin = values[0];
    let distance_below = origin - variable;
    let distance_above = variable - origin;
    let max_below = find_max_distance(distance_below, |condition| find_value(condition).is_some())?;
    let max_above = find_max_distance(distance_above, |condition| find_value(condition).is_some())?;
    let value_count = max_below + 1 + max_above;
    if value_count > limits::MAX_ENUMERATED_VALUES {
        return None;
    }
    Some(Domain::Range { low: origin - max_below.into(), value_count })
}

/// Finds the maximum of `distance` by binary search, given that 0 is feasible. `None` if it is too large to
/// enumerate. `is_feasible` says whether a condition is satisfiable.
fn find_max_distance(distance: Term, mut is_feasible: impl FnMut(Cond) -> bool) -> Option<usize> {
    let mut feasible = 0;
    let mut infeasible = limits::MAX_ENUMERATED_VALUES;
    if is_feasible(Term::from(infeasible).less_equal(distance)) {
        return None;
    }
    while feasible + 1 < infeasible {
        let middle = usize::midpoint(feasible, infeasible);
        if is_feasible(Term::from(middle).less_equal(distance)) {
            feasible = middle;
        } else {
            infeasible = middle;
        }
    }
    Some(feasible)
}
