//! Executes declarations and assignments.

use smallvec::SmallVec;

use super::interpreter::Interpreter;
use super::value::{Value, defined_part, feasible_indices};
use super::variable::Lengths;
use crate::ir::{BinaryOp, Expr, LocalId, Place, ScalarType, Var};
use crate::smt::term::{Cond, Term};

impl Interpreter<'_> {
    #[inline]
    pub(super) fn execute_declaration(&mut self, local: LocalId, lengths: &[Option<Expr>], initializer: Option<&Expr>) {
        let value = self.evaluator().evaluate_declaration(lengths, initializer);
        if initializer.is_some() && self.is_tracing() && !self.aborts.has_unconditional_abort {
            self.trace_store(Var::Local(local), &[], &value);
        }
        self.set_local(local, value);
    }

    /// Executes `place = value_expr`, or the compound assignment with `operator`.
    #[inline]
    pub(super) fn execute_assignment(&mut self, place: &Place, operator: Option<BinaryOp>, value_expr: &Expr) {
        let mut evaluator = self.evaluator();
        let mut value = evaluator.evaluate(value_expr);
        let indices: SmallVec<[Term; 2]> = place.indices.iter().map(|index| evaluator.evaluate_scalar(index)).collect();
        if let Some(operator) = operator {
            let old_value = evaluator.load_place(place, &indices);
            let left = evaluator.unwrap_defined(old_value, place.span, indices.last().copied()).term();
            value = evaluator.apply_binary(operator, left, value.scalar_value(), evaluator.site).into();
        } else if place.fixed_length_mask != 0 {
            let old_value = evaluator.load_place(place, &indices);
            let lengths = select_fixed_lengths(&old_value, place.fixed_length_mask);
            evaluator.check_lengths(&lengths, &value, place.span);
            value = value.with_lengths(&lengths);
        }
        if place.ty.rank == 0 && place.ty.element == ScalarType::Bool {
            value = Term::from(value.scalar_value().is_nonzero()).into();
        }
        if self.aborts.has_unconditional_abort {
            return;
        }
        if self.is_tracing() {
            self.trace_store(place.var, &indices, &value);
        }
        let mut guard = Cond::TRUE;
        let variable = match place.var {
            Var::Local(local) => &mut self.process.frame_mut().locals[local],
            Var::Global(index) => &mut self.process.globals[index],
            Var::Shared(index) => {
                // All paths of a step use one copy of shared memory, so the store is guarded by its path condition.
                guard = self.environment.path_condition();
                self.environment.shared_mut(index, indices.first().and_then(|index| index.as_usize()))
            }
            Var::ReadOnly(_) | Var::Bound(_) | Var::Parameter(_) => {
                unreachable!("lowering rejects an assignment to {:?}", place.var)
            }
        };
        store_at_indices(variable, &indices, guard, value);
    }

    /// Whether this step is recorded for a report. Only then are the values that it reads collected.
    #[inline]
    fn is_tracing(&self) -> bool {
        self.aborts.values_read.is_some()
    }

    /// Reports a store to the environment, unless `var` is a temporary.
    fn trace_store(&mut self, var: Var, indices: &[Term], value: &Value) {
        let program = self.context.program;
        let name = match var {
            Var::Local(id) => {
                let local = &program.functions[self.process.frame().function].locals[id];
                if local.is_temporary {
                    return;
                }
                &local.name
            }
            Var::Global(index) => &program.globals[index].name,
            Var::Shared(index) => &program.shared[index].name,
            Var::ReadOnly(_) | Var::Bound(_) | Var::Parameter(_) => return,
        };
        self.environment.record_store(name, indices, value);
    }
}

/// Returns the lengths of `array` in the dimensions whose bit is set in `fixed_length_mask`.
fn select_fixed_lengths(array: &Value, fixed_length_mask: u8) -> Lengths {
    let mut lengths = Lengths::new();
    for (dimension, &length) in array.shape().iter().enumerate() {
        let is_fixed = (fixed_length_mask >> dimension) & 1 == 1;
        lengths.push(is_fixed.then_some(defined_part(length)));
    }
    lengths
}

/// Stores `value` at `target[indices]` if `guard` holds. A symbolic index conditionally updates each feasible item.
fn store_at_indices(target: &mut Value, indices: &[Term], guard: Cond, value: Value) {
    let Some((&index, inner_indices)) = indices.split_first() else {
        *target = if guard.is_true() { value } else { Value::ite(guard, &value, target) };
        return;
    };
    let items = target.items_mut();
    for candidate in feasible_indices(index, items.len()) {
        let item_guard = guard & index.equals(candidate.into());
        store_at_indices(&mut items[candidate], inner_indices, item_guard, value.clone());
    }
}
