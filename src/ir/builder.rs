//! Builds the code of one function: instructions, locals, backpatched jumps, loops and step boundaries. It is
//! independent of the source language.
//!
//! A step is the unit of interleaving. It runs from an instruction with `is_step_start` up to the next such
//! instruction. [`FunctionBuilder::begin_step`] only requests a boundary, which is attached to the next instruction
//! that is not control flow, so a process is never suspended at a jump.

use std::mem;

use super::{
    Expr, ExprKind, FunctionId, Instruction, LabelId, Local, LocalId, Loop, Op, Pc, Place, Program, Type, Var,
};
use crate::base::source::Span;

/// The target of a [`ForwardJump`] until it is patched.
const UNPATCHED_TARGET: Pc = 0;

/// A jump or branch whose target [`FunctionBuilder::patch_jump`] has yet to set.
#[must_use = "the jump has no target until it is patched"]
pub struct ForwardJump(Pc);

/// An instruction that [`FunctionBuilder::patch_store`] has yet to replace with an assignment.
#[must_use = "the instruction is a no-op until it is patched"]
pub struct ReservedStore(Pc);

/// The attributes of the next instruction that is not control flow.
#[derive(Clone, Default)]
pub struct PendingStep {
    is_step_start: bool,
    labels: Vec<LabelId>,
}

impl PendingStep {
    pub fn is_step_start(&self) -> bool {
        self.is_step_start
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LoopKind {
    /// Expected to terminate.
    Ordinary,
    /// Intended to run indefinitely: each iteration is a progress transition.
    Forever,
}

/// A loop that has begun but not ended.
struct LoopContext {
    kind: LoopKind,
    span: Span,
    counter: LocalId,
    /// The target of the back edge.
    head: Pc,
    iteration_start: Option<Pc>,
    exit_jumps: Vec<ForwardJump>,
    continue_jumps: Vec<ForwardJump>,
}

/// Accumulates a function, which [`finish`](Self::finish) appends to a [`Program`]. Every `Pc` that it returns is
/// already an index into `Program::code`, so no other code may be appended to the program in the meantime.
#[derive(Default)]
pub struct FunctionBuilder {
    /// The `Pc` of `code[0]`.
    start_pc: Pc,
    code: Vec<Instruction>,
    locals: Vec<Local>,
    /// In the order in which they ended, so an inner loop precedes the loops that enclose it.
    loops: Vec<Loop>,
    /// The innermost loop is last.
    loop_stack: Vec<LoopContext>,
    /// The source location of the instructions that are emitted next.
    span: Span,
    is_atomic: bool,
    pending_step: PendingStep,
    /// Whether the next statement must be a step even if it has no effect.
    is_step_required: bool,
}

impl FunctionBuilder {
    /// Starts a function whose code will follow the existing code of `program`.
    pub fn new(program: &Program) -> FunctionBuilder {
        FunctionBuilder { start_pc: program.code.len(), ..FunctionBuilder::default() }
    }

    /// Appends the code and loops to `program`, and sets the `code` and `locals` of `program.functions[function_id]`.
    pub fn finish(self, program: &mut Program, function_id: FunctionId) {
        debug_assert_eq!(program.code.len(), self.start_pc, "`program.code` changed since `FunctionBuilder::new`");
        debug_assert!(self.loop_stack.is_empty(), "`begin_loop` has no matching `end_loop`");
        let function = &mut program.functions[function_id];
        function.code = self.start_pc..self.next_pc();
        function.locals = self.locals;
        program.code.extend(self.code);
        program.loops.extend(self.loops);
    }

    // Locals.

    pub fn next_local(&self) -> LocalId {
        LocalId::new(self.locals.len())
    }

    /// Allocates a source-level variable. The parameters must be allocated first.
    pub fn allocate_variable(&mut self, name: &str, span: Span, ty: Type) -> LocalId {
        let local = self.next_local();
        self.locals.push(Local { name: name.to_owned(), span, ty, is_temporary: false });
        local
    }

    pub fn allocate_temporary(&mut self, ty: Type) -> LocalId {
        let local = self.next_local();
        self.locals.push(Local { name: String::new(), span: Span::default(), ty, is_temporary: true });
        local
    }

    /// Allocates `count` consecutive temporaries and returns the first.
    pub fn allocate_temporaries(&mut self, ty: Type, count: usize) -> LocalId {
        let first = self.next_local();
        for _ in 0..count {
            self.allocate_temporary(ty);
        }
        first
    }

    // Step boundaries.

    /// The source location of the current step.
    pub fn span(&self) -> Span {
        self.span
    }

    /// Sets the source location to `span` and, outside an atomic block, requests a step boundary.
    pub fn begin_step(&mut self, span: Span) {
        self.span = span;
        if !self.is_atomic {
            self.pending_step.is_step_start = true;
        }
    }

    /// Attaches `label` to the next instruction that is not control flow.
    pub fn add_label(&mut self, label: LabelId) {
        self.pending_step.labels.push(label);
        self.is_step_required = true;
    }

    /// Emits a statement that has no effect. It is a step only if it is labeled, so that a process can be observed at
    /// the label, or first in a [`LoopKind::Forever`] loop, so that every iteration takes a step.
    pub fn emit_noop(&mut self, span: Span) {
        if self.is_step_required {
            self.begin_step(span);
            self.emit(Op::Skip);
        }
    }

    pub fn pending_step(&self) -> &PendingStep {
        &self.pending_step
    }

    /// Requests the boundary and labels of `pending_step` again, which splits one statement into two steps.
    pub fn restore_pending_step(&mut self, pending_step: PendingStep) {
        self.pending_step = pending_step;
    }

    pub fn is_atomic(&self) -> bool {
        self.is_atomic
    }

    /// Suppresses new step boundaries until `exit_atomic`. A boundary that is already pending is kept. Does not nest.
    pub fn enter_atomic(&mut self) {
        self.is_atomic = true;
    }

    pub fn exit_atomic(&mut self) {
        self.is_atomic = false;
    }

    // Instructions.

    pub fn next_pc(&self) -> Pc {
        self.start_pc + self.code.len()
    }

    /// Appends an instruction and returns its `Pc`.
    pub fn emit(&mut self, op: Op) -> Pc {
        let mut step = PendingStep::default();
        if !op.is_control_flow() {
            step = mem::take(&mut self.pending_step);
            self.is_step_required = false;
        }
        let pc = self.next_pc();
        let PendingStep { is_step_start, labels } = step;
        self.code.push(Instruction { op, span: self.span, is_step_start, is_atomic: self.is_atomic, labels });
        pc
    }

    /// Emits `local = value`.
    pub fn emit_store(&mut self, local: LocalId, value: Expr) {
        self.emit(self.make_store(local, value));
    }

    /// Reserves an instruction for an assignment whose target or value is not known yet.
    pub fn reserve_store(&mut self) -> ReservedStore {
        ReservedStore(self.emit(Op::Skip))
    }

    /// Replaces the `reserved` instruction with `local = value`.
    pub fn patch_store(&mut self, reserved: ReservedStore, local: LocalId, value: Expr) {
        self.code[reserved.0 - self.start_pc].op = self.make_store(local, value);
    }

    fn make_store(&self, local: LocalId, value: Expr) -> Op {
        let place = Place {
            var: Var::Local(local),
            indices: Vec::new(),
            ty: self.locals[local].ty,
            fixed_length_mask: 0,
            name_span: value.span,
            span: value.span,
        };
        Op::Assign { place, operator: None, value }
    }

    /// Evaluates `expr` now into a temporary of type `ty`, and replaces `expr` with a read of that temporary. An
    /// expression whose value cannot change is left as it is.
    pub fn spill_to_temporary(&mut self, expr: &mut Expr, ty: Type) {
        if matches!(expr.kind, ExprKind::Integer(_) | ExprKind::Pid | ExprKind::Nprocs) {
            return;
        }
        let temporary = self.allocate_temporary(ty);
        let value = mem::replace(expr, Expr::local(temporary, expr.span));
        self.emit_store(temporary, value);
    }

    // Forward jumps.

    pub fn emit_jump(&mut self) -> ForwardJump {
        ForwardJump(self.emit(Op::Jump(UNPATCHED_TARGET)))
    }

    pub fn emit_branch_if_false(&mut self, condition: Expr) -> ForwardJump {
        ForwardJump(self.emit(Op::Branch { condition, else_pc: UNPATCHED_TARGET }))
    }

    /// Sets the target of `jump` to the instruction that is emitted next.
    pub fn patch_jump(&mut self, jump: ForwardJump) {
        let next_pc = self.next_pc();
        let (Op::Jump(target) | Op::Branch { else_pc: target, .. }) = &mut self.code[jump.0 - self.start_pc].op else {
            unreachable!("a `ForwardJump` refers to an `Op::Jump` or an `Op::Branch`");
        };
        *target = next_pc;
    }

    // Loops. The calls are: `begin_loop`, `begin_iteration`, the body, `patch_continue_jumps`, `end_loop`, with
    // `emit_loop_test` before `begin_iteration` or before `end_loop`. All act on the innermost loop, and panic if
    // `loop_depth` is 0.

    /// The number of loops that enclose the next instruction.
    pub fn loop_depth(&self) -> usize {
        self.loop_stack.len()
    }

    /// Allocates and resets the iteration counter. The next instruction is the loop head.
    pub fn begin_loop(&mut self, kind: LoopKind, span: Span) {
        let counter = self.allocate_temporary(Type::INT);
        self.emit(Op::EnterLoop { counter });
        self.loop_stack.push(LoopContext {
            kind,
            span,
            counter,
            head: self.next_pc(),
            iteration_start: None,
            exit_jumps: Vec::new(),
            continue_jumps: Vec::new(),
        });
    }

    /// Exits the loop if `condition` is false.
    pub fn emit_loop_test(&mut self, condition: Expr) {
        let jump = self.emit_branch_if_false(condition);
        self.innermost_loop().exit_jumps.push(jump);
    }

    /// Marks the start of the body, where the unwinding bound is checked.
    pub fn begin_iteration(&mut self) {
        let LoopContext { kind, span, counter, .. } = *self.innermost_loop();
        let is_forever = kind == LoopKind::Forever;
        self.span = span;
        let pc = self.emit(Op::BeginIteration { counter, is_forever });
        self.innermost_loop().iteration_start = Some(pc);
        self.is_step_required |= is_forever;
    }

    pub fn emit_break(&mut self) {
        let jump = self.emit_jump();
        self.innermost_loop().exit_jumps.push(jump);
    }

    pub fn emit_continue(&mut self) {
        let jump = self.emit_jump();
        self.innermost_loop().continue_jumps.push(jump);
    }

    /// Makes the instruction that is emitted next the target of each `continue`.
    pub fn patch_continue_jumps(&mut self) {
        for jump in mem::take(&mut self.innermost_loop().continue_jumps) {
            self.patch_jump(jump);
        }
    }

    /// Emits the back edge and patches the exits.
    pub fn end_loop(&mut self) {
        let context = self.loop_stack.pop().expect("`begin_loop` precedes `end_loop`");
        debug_assert!(context.continue_jumps.is_empty(), "`patch_continue_jumps` precedes `end_loop`");
        self.emit(Op::Jump(context.head));
        for jump in context.exit_jumps {
            self.patch_jump(jump);
        }
        self.loops.push(Loop {
            span: context.span,
            code: context.head..self.next_pc(),
            iteration_start: context.iteration_start.expect("`begin_iteration` precedes `end_loop`"),
            is_forever: context.kind == LoopKind::Forever,
        });
    }

    fn innermost_loop(&mut self) -> &mut LoopContext {
        self.loop_stack.last_mut().expect("`loop_depth` is not 0")
    }
}

#[cfg(test)]
mod tests;
