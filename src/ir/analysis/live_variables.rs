//! Live-variable analysis: a backward dataflow analysis of the locals that may be read before they are overwritten.
//!
//! Engines clear the dead locals, so that states which differ only in them compare equal. That is sound if the live
//! sets over-approximate: an instruction must generate every local that it may read, and may kill only a local that
//! it overwrites entirely.

use std::ops::Range;

use fixedbitset::FixedBitSet;

use crate::base::budget;
use crate::ir::{Contract, Function, LocalId, Op, Pc, Program, REQUEST_LOCAL_COUNT, Var};

/// Visiting an instruction costs one unit of fuel, and one more for each this many locals.
const LOCALS_PER_FUEL_UNIT: u64 = 1024;

#[derive(Clone, Debug)]
pub struct LiveVariables {
    /// For each pc, the locals that are live before the instruction.
    live_in: Vec<FixedBitSet>,
}

impl LiveVariables {
    pub fn new(program: &Program) -> LiveVariables {
        let mut analysis = LiveVariables { live_in: vec![FixedBitSet::new(); program.code.len()] };
        // The locals of the bottom frame are the arguments of the entry call.
        analysis.live_in[program.entry.start] = (0..program.entry_function().parameter_count).collect();
        for function in &program.functions {
            // Every cycle contains a `BeginIteration`. In acyclic code one backward pass reaches the fixpoint.
            let code = &program.code[function.code.clone()];
            let has_loop = code.iter().any(|instruction| matches!(instruction.op, Op::BeginIteration { .. }));
            loop {
                let has_changed = analysis.run_backward_pass(program, function);
                if !has_changed || !has_loop {
                    break;
                }
            }
        }
        analysis
    }

    pub fn is_live(&self, pc: Pc, local: LocalId) -> bool {
        self.live_in[pc].contains(local.index())
    }

    /// Returns whether any live set changed.
    fn run_backward_pass(&mut self, program: &Program, function: &Function) -> bool {
        let mut has_changed = false;
        for pc in function.code.clone().rev() {
            budget::consume_fuel(1 + function.locals.len() as u64 / LOCALS_PER_FUEL_UNIT);
            let op = &program.code[pc].op;
            let mut live = FixedBitSet::with_capacity(function.locals.len());
            for successor in op.successors(pc) {
                live.union_with(&self.live_in[successor]);
            }
            apply_transfer_function(program, function, op, &mut live);
            has_changed |= live != self.live_in[pc];
            self.live_in[pc] = live;
        }
        has_changed
    }
}

fn to_bit_range(first: LocalId, count: usize) -> Range<usize> {
    first.index()..first.index() + count
}

/// Turns `live`, the locals that are live after `op`, into those that are live before it.
fn apply_transfer_function(program: &Program, function: &Function, op: &Op, live: &mut FixedBitSet) {
    match *op {
        Op::Declare { local, .. } | Op::EnterLoop { counter: local } | Op::Call { result: Some(local), .. } => {
            live.remove(local.index());
        }
        Op::Receive { message, sender, .. } => {
            live.remove(message.index());
            if let Some(sender) = sender {
                live.remove(sender.index());
            }
        }
        Op::Send { request: Some(request), .. } => live.remove_range(to_bit_range(request, REQUEST_LOCAL_COUNT)),
        Op::WaitSend { request } => live.insert_range(to_bit_range(request, REQUEST_LOCAL_COUNT)),
        Op::BeginIteration { counter, .. } => live.insert(counter.index()),
        Op::Assign { ref place, operator, .. } => {
            if let Var::Local(local) = place.var {
                // A compound assignment, a store to an element and a check of fixed lengths all need the old value.
                let reads_old_value = operator.is_some() || !place.indices.is_empty() || place.fixed_length_mask != 0;
                live.set(local.index(), reads_old_value);
            }
        }
        Op::Return(_) | Op::ContractStub => {
            // The clauses that are evaluated at the exit read the state that was saved at entry.
            if let Some(contract) = &function.contract {
                let count = Contract::snapshot_local_count(function.parameter_count, program.globals.len());
                live.insert_range(to_bit_range(contract.first_snapshot_local, count));
            }
        }
        // These access locals only through their expressions.
        Op::Skip
        | Op::Branch { .. }
        | Op::Jump(_)
        | Op::Call { result: None, .. }
        | Op::Send { request: None, .. }
        | Op::Assert(_)
        | Op::Assume(_)
        | Op::Await(_)
        | Op::Print(_)
        | Op::Emit { .. }
        | Op::Exit => {}
    }
    for expr in op.expressions() {
        expr.visit_reads(program, &mut |var| {
            if let Var::Local(local) = var {
                live.insert(local.index());
            }
        });
    }
}
