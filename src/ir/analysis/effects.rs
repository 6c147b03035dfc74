//! Effect analysis: what each instruction, function and step may do, and which steps are visible to properties.
//!
//! Reductions decide from these sets which steps they may reorder, so every set must over-approximate.

use fixedbitset::FixedBitSet;
use indexmap::IndexSet;
use petgraph::graph::DiGraph;
use rustc_hash::FxHashSet;

use crate::ir::{Buffer, Contract, Expr, ExprKind, Function, FunctionId, Op, Pc, Program, Var};

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Effects: u32 {
        const SEND = 1;
        const RECEIVE = 1 << 1;
        /// Receives from any sender.
        const WILDCARD = 1 << 2;
        const AWAIT = 1 << 3;
        /// Reads or writes a shared variable.
        const SHARED = 1 << 4;
        /// Makes a nondeterministic choice.
        const CHOOSE = 1 << 5;
        const EMIT = 1 << 6;
        /// Calls a collective function.
        const COLLECTIVE = 1 << 7;
        /// Enters a collective call that another process may be unable to exit until then.
        const AWAITED_ENTRY = 1 << 8;
        /// Begins an iteration of a `forever` loop.
        const FOREVER = 1 << 9;
        /// Begins an iteration of any other loop.
        const LOOP = 1 << 10;
        const ASSUME = 1 << 11;
        /// Executes a labeled statement.
        const LABEL = 1 << 12;
        /// Executes a contract stub.
        const STUBBED = 1 << 13;
        const RECURSION = 1 << 14;
        const READS_LABEL = 1 << 15;
        const READS_CHANNEL = 1 << 16;
        /// Changes something that an invariant, a goal or a spec observes.
        const VISIBLE = 1 << 17;
        const READS_PID = 1 << 18;
        /// A send in an `atomic` block that may be rolled back. It then leaves no message, so it is a violation only
        /// if its receiver has already passed the sender's segment.
        const REVOCABLE_SEND = 1 << 19;

        /// The effects that only the process itself can observe, or that are properties of its code: no other process
        /// or property can tell when such a step happens. Each reduction lists what it allows, starting from this.
        const PRIVATE = Self::LOOP.bits()
            | Self::RECURSION.bits()
            | Self::ASSUME.bits()
            | Self::LABEL.bits()
            | Self::READS_PID.bits();
        const COMMUNICATES = Self::SEND.bits() | Self::RECEIVE.bits() | Self::COLLECTIVE.bits();
        /// The order of such a step relative to the steps of other processes matters.
        const DEPENDENT = Self::SHARED.bits()
            | Self::VISIBLE.bits()
            | Self::AWAITED_ENTRY.bits()
            | Self::STUBBED.bits()
            | Self::REVOCABLE_SEND.bits();
    }
}

/// The effects with which an `atomic` block cannot be rolled back after a send. A failed `assume` can roll it back,
/// and so can the bound on a loop or a recursion. An `await` precedes every send of its block, and an iteration of
/// `forever` can begin only after the block has ended.
const NO_ROLLBACK: Effects = Effects::COMMUNICATES
    .union(Effects::WILDCARD)
    .union(Effects::AWAIT)
    .union(Effects::SHARED)
    .union(Effects::CHOOSE)
    .union(Effects::EMIT)
    .union(Effects::AWAITED_ENTRY)
    .union(Effects::FOREVER)
    .union(Effects::LABEL)
    .union(Effects::READS_LABEL)
    .union(Effects::READS_CHANNEL)
    .union(Effects::READS_PID)
    .union(Effects::VISIBLE);

fn effects_if(condition: bool, effects: Effects) -> Effects {
    if condition { effects } else { Effects::empty() }
}

impl Expr {
    /// The effects of evaluating this expression, including those of the definitions that it applies.
    pub fn effects(&self, program: &Program) -> Effects {
        let mut effects = Effects::empty();
        self.walk(&mut |expr| {
            effects |= match expr.kind {
                ExprKind::Var(Var::Shared(_)) => Effects::SHARED,
                ExprKind::Choose(_) => Effects::CHOOSE,
                ExprKind::Pid => Effects::READS_PID,
                ExprKind::At(_) => Effects::READS_LABEL,
                ExprKind::Channel(..) => Effects::READS_CHANNEL,
                ExprKind::Apply(definition, _) => program.definitions[definition].effects,
                ExprKind::Var(
                    Var::Local(_) | Var::Global(_) | Var::ReadOnly(_) | Var::Bound(_) | Var::Parameter(_),
                )
                | ExprKind::Integer(_)
                | ExprKind::Nprocs
                | ExprKind::Index(_)
                | ExprKind::Array(_)
                | ExprKind::Length(_)
                | ExprKind::Unary(..)
                | ExprKind::Binary(..)
                | ExprKind::Chain(..)
                | ExprKind::Conditional(_)
                | ExprKind::Quantified { .. }
                | ExprKind::Remote(_)
                | ExprKind::Old(_)
                | ExprKind::Result => Effects::empty(),
            }
        });
        effects
    }
}

/// The call graph, and the effects of each instruction and function.
#[derive(Clone, Debug)]
pub struct EffectAnalysis {
    /// For each pc, the effects of the instruction without those of its callee.
    direct_effects: Vec<Effects>,
    /// For each function, its effects with those of its transitive callees.
    pub function_effects: Vec<Effects>,
    /// For each function, whether it is on a cycle of the call graph.
    pub is_recursive: Vec<bool>,
    callees: Vec<Vec<FunctionId>>,
    /// The effects of evaluating the invariants and goals.
    pub property_effects: Effects,
    /// The globals that an invariant or a goal reads.
    pub observed_globals: FixedBitSet,
    /// A superset of the labels that an invariant or a goal reads.
    pub observed_labels: FixedBitSet,
}

impl EffectAnalysis {
    pub fn new(program: &Program) -> EffectAnalysis {
        let function_count = program.functions.len();
        let collect_callees = |function: &Function| {
            program.code[function.code.clone()].iter().filter_map(|instruction| instruction.op.callee()).collect()
        };
        let mut analysis = EffectAnalysis {
            direct_effects: Vec::new(),
            function_effects: vec![Effects::empty(); function_count],
            is_recursive: vec![false; function_count],
            callees: program.functions.iter().map(collect_callees).collect(),
            property_effects: Effects::empty(),
            observed_globals: FixedBitSet::with_capacity(program.globals.len()),
            observed_labels: FixedBitSet::with_capacity(program.labels.len()),
        };
        analysis.analyze_properties(program);
        analysis.direct_effects =
            (0..program.code.len()).map(|pc| analysis.compute_direct_effects(program, pc)).collect();
        analysis.summarize_functions(program);
        analysis
    }

    /// The effects of the instruction at `pc`, and of the whole function that it calls.
    pub fn effects_with_callee(&self, program: &Program, pc: Pc) -> Effects {
        match program.code[pc].op.callee() {
            Some(callee) => self.direct_effects[pc] | self.function_effects[callee],
            None => self.direct_effects[pc],
        }
    }

    /// `root` and its transitive callees, in breadth-first order.
    pub fn reachable_functions(&self, root: FunctionId) -> Vec<FunctionId> {
        let mut reachable = IndexSet::from([root]);
        let mut next_index = 0;
        while let Some(&caller) = reachable.get_index(next_index) {
            reachable.extend(&self.callees[caller]);
            next_index += 1;
        }
        reachable.into_iter().collect()
    }

    /// For each pc, the effects of the step that starts there; empty where none does.
    pub fn compute_step_effects(&self, program: &Program) -> Vec<Effects> {
        let mut step_effects = vec![Effects::empty(); program.code.len()];
        for (pc, instruction) in program.code.iter().enumerate() {
            if instruction.is_step_start {
                step_effects[pc] = self.analyze_step(program, pc);
            }
        }
        step_effects
    }

    /// Computes `property_effects`, `observed_globals` and `observed_labels`.
    fn analyze_properties(&mut self, program: &Program) {
        for property in program.properties() {
            self.property_effects |= property.condition.effects(program);
            property.condition.visit_reads(program, &mut |var| {
                if let Var::Global(global) = var {
                    self.observed_globals.insert(global);
                }
            });
        }
        if !self.property_effects.contains(Effects::READS_LABEL) {
            return;
        }
        let conditions = program.properties().map(|property| &property.condition);
        let definition_bodies = program.definitions.iter().map(|definition| &definition.body);
        for root in conditions.chain(definition_bodies) {
            root.walk(&mut |expr| {
                if let ExprKind::At(label) = expr.kind {
                    self.observed_labels.insert(label);
                }
            });
        }
    }

    fn compute_direct_effects(&self, program: &Program, pc: Pc) -> Effects {
        let instruction = &program.code[pc];
        let mut effects = self.compute_op_effects(program, &instruction.op);
        for expr in instruction.op.expressions() {
            effects |= expr.effects(program);
        }
        // A `WaitSend` only copies the labels of the next statement.
        let is_labeled = !instruction.labels.is_empty() && !matches!(instruction.op, Op::WaitSend { .. });
        effects | effects_if(is_labeled, Effects::LABEL)
    }

    /// The effects of `op` without those of its expressions and its callee.
    fn compute_op_effects(&self, program: &Program, op: &Op) -> Effects {
        let channel_visibility = effects_if(self.observes_channel_operations(program), Effects::VISIBLE);
        match op {
            Op::Send { .. } => {
                Effects::SEND | channel_visibility | effects_if(program.buffer == Buffer::Any, Effects::CHOOSE)
            }
            Op::Receive { source, .. } => {
                Effects::RECEIVE | channel_visibility | effects_if(source.is_none(), Effects::WILDCARD)
            }
            Op::Await(_) => Effects::AWAIT,
            Op::Assume(_) => Effects::ASSUME,
            Op::ContractStub => Effects::STUBBED | Effects::ASSUME,
            Op::BeginIteration { is_forever: true, .. } => Effects::FOREVER,
            Op::BeginIteration { is_forever: false, .. } => Effects::LOOP,
            Op::Emit { event, .. } => {
                let is_monitored = program.specs.iter().any(|spec| spec.alphabet.contains(event));
                Effects::EMIT | effects_if(is_monitored, Effects::VISIBLE)
            }
            Op::Assign { place, .. } => match place.var {
                Var::Shared(_) => Effects::SHARED,
                Var::Global(global) => effects_if(self.observed_globals[global], Effects::VISIBLE),
                Var::Local(_) | Var::ReadOnly(_) | Var::Bound(_) | Var::Parameter(_) => Effects::empty(),
            },
            Op::Call { function, .. } => {
                let callee = &program.functions[*function];
                let is_awaited = callee.is_stubbed || callee.contract.as_ref().is_some_and(Contract::has_waitsfor);
                effects_if(callee.is_collective(), Effects::COLLECTIVE | effects_if(is_awaited, Effects::AWAITED_ENTRY))
            }
            // These change only the process's stack. The `Send` that a `WaitSend` completes has the channel effects,
            // and the `Call` that a `Return` ends has the collective ones.
            Op::Skip
            | Op::Declare { .. }
            | Op::Branch { .. }
            | Op::Jump(_)
            | Op::EnterLoop { .. }
            | Op::Return(_)
            | Op::WaitSend { .. }
            | Op::Assert(_)
            | Op::Print(_)
            | Op::Exit => Effects::empty(),
        }
    }

    /// Whether a send or a receive can change the value of an invariant or a goal.
    fn observes_channel_operations(&self, program: &Program) -> bool {
        // With bounded buffers a receive can unblock a sender, and so move it to a label.
        let may_change_label =
            program.buffer != Buffer::Unbounded && self.property_effects.contains(Effects::READS_LABEL);
        may_change_label || self.property_effects.contains(Effects::READS_CHANNEL)
    }

    /// Computes `function_effects` and `is_recursive` bottom-up over the call graph's strongly connected components.
    fn summarize_functions(&mut self, program: &Program) {
        let mut call_graph = DiGraph::<(), (), usize>::default();
        let nodes: Vec<_> = program.functions.iter().map(|_| call_graph.add_node(())).collect();
        for (caller, callees) in self.callees.iter().enumerate() {
            call_graph.extend_with_edges(callees.iter().map(|&callee| (nodes[caller], nodes[callee])));
        }
        // The components are in reverse topological order, so callees precede their callers.
        for component in petgraph::algo::kosaraju_scc(&call_graph) {
            let members: Vec<FunctionId> = component.iter().map(|node| node.index()).collect();
            let is_recursive = members.len() > 1 || self.callees[members[0]].contains(&members[0]);
            let mut effects = effects_if(is_recursive, Effects::RECURSION);
            for pc in members.iter().flat_map(|&member| program.functions[member].code.clone()) {
                effects |= self.effects_with_callee(program, pc);
            }
            for member in members {
                self.function_effects[member] = effects;
                self.is_recursive[member] = is_recursive;
            }
        }
    }

    /// The effects of the instructions that are reachable from `start` without crossing the start of another step.
    fn analyze_step(&self, program: &Program, start: Pc) -> Effects {
        let mut effects = Effects::empty();
        // Whether the step leaves or reaches a label that a property reads.
        let mut changes_observed_label = self.has_observed_label(program, start);
        let mut worklist = vec![start];
        let mut visited = FxHashSet::default();
        while let Some(pc) = worklist.pop() {
            let instruction = &program.code[pc];
            let successors: Vec<Pc> = match instruction.op.callee() {
                // Outside `atomic`, the step ends at the callee's first statement.
                Some(callee) if !instruction.is_atomic => {
                    effects |= self.direct_effects[pc];
                    vec![program.functions[callee].code.start]
                }
                _ => {
                    effects |= self.effects_with_callee(program, pc);
                    instruction.op.successors(pc).collect()
                }
            };
            for successor in successors {
                if program.code[successor].is_step_start {
                    changes_observed_label |= self.has_observed_label(program, successor);
                } else if visited.insert(successor) {
                    worklist.push(successor);
                }
            }
        }

        let may_roll_back = program.code[start].is_atomic && !NO_ROLLBACK.contains(effects);
        if may_roll_back && effects.contains(Effects::SEND) && program.functions.iter().any(Function::is_collective) {
            effects |= Effects::REVOCABLE_SEND;
        }
        if changes_observed_label && !has_successor_labels(program, start) {
            effects |= Effects::VISIBLE;
        }
        effects
    }

    fn has_observed_label(&self, program: &Program, pc: Pc) -> bool {
        program.code[pc].labels.iter().any(|&label| self.observed_labels[label])
    }
}

/// Whether the step at `pc` only copies the labels of the next step, so that executing it changes no label. A
/// `WaitSend` does, and so does the entry call of a function that is not collective.
fn has_successor_labels(program: &Program, pc: Pc) -> bool {
    let instruction = &program.code[pc];
    matches!(instruction.op, Op::WaitSend { .. }) || (pc == program.entry.start && !instruction.labels.is_empty())
}
