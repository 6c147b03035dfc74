//! Lowers `atomic` blocks, and checks the effects that they have directly or through the functions that they call.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::Lowerer;
use crate::base::source::{Diagnostic, Span};
use crate::frontend::minimp::syntax::ast::{MessageStatement, Statement, StatementKind};
use crate::ir::builder::FunctionBuilder;
use crate::ir::{EffectAnalysis, Effects, LocalId, Op, Pc, Program, REQUEST_LOCAL_COUNT, Type};

/// The effects that an operand step may have. That step precedes its block, so it is indistinguishable from being
/// part of the block only if no other process or property can observe it: it must not access shared variables, send,
/// emit an event, or be visible to a property.
const OPERAND_STEP_EFFECTS: Effects = Effects::PRIVATE
    .union(Effects::CHOOSE)
    // These imply one of the `FORBIDDEN_EFFECTS`, which has a more specific error message.
    .union(Effects::RECEIVE)
    .union(Effects::WILDCARD)
    .union(Effects::AWAIT)
    .union(Effects::COLLECTIVE)
    .union(Effects::AWAITED_ENTRY)
    .union(Effects::FOREVER)
    // This implies `SEND`, which is rejected.
    .union(Effects::REVOCABLE_SEND)
    // These cannot occur: stubs are introduced after lowering, and only properties read labels and channels.
    .union(Effects::STUBBED)
    .union(Effects::READS_LABEL)
    .union(Effects::READS_CHANNEL);

/// The effects that the language forbids in an `atomic` block after its first instruction, with their descriptions.
const FORBIDDEN_EFFECTS: [(Effects, &str); 5] = [
    (Effects::RECEIVE, "a receive"),
    (Effects::AWAIT, "an `await`"),
    (Effects::COLLECTIVE, "a collective call"),
    (Effects::FOREVER, "a `forever` loop"),
    (Effects::LABEL, "a label"),
];

struct AtomicBlock {
    keyword_span: Span,
    code: Range<Pc>,
}

/// The outermost `atomic` blocks of a program.
#[derive(Default)]
pub struct AtomicBlocks {
    blocks: Vec<AtomicBlock>,
    /// The steps that evaluate the calls and `choose` expressions in the source and tag of a block's leading receive.
    operand_steps: Vec<Range<Pc>>,
    /// The keyword spans of the blocks after which the process waits for its sends.
    sending_blocks: FxHashSet<Span>,
}

impl AtomicBlocks {
    pub fn new(sending_blocks: FxHashSet<Span>) -> AtomicBlocks {
        AtomicBlocks { sending_blocks, ..AtomicBlocks::default() }
    }

    pub fn record_operand_step(&mut self, code: Range<Pc>) {
        self.operand_steps.push(code);
    }

    /// Returns the keyword spans of the blocks that may send.
    pub fn find_sending_blocks(&self, program: &Program) -> FxHashSet<Span> {
        let analysis = EffectAnalysis::new(program);
        let may_send = |pc: Pc| analysis.effects_with_callee(program, pc).contains(Effects::SEND);
        self.blocks.iter().filter(|block| block.code.clone().any(may_send)).map(|block| block.keyword_span).collect()
    }

    /// Returns an error for each instruction and operand step that has an effect that `atomic` forbids.
    pub fn check_contents(&self, program: &Program) -> Vec<Diagnostic> {
        let analysis = EffectAnalysis::new(program);
        let mut errors = Vec::new();
        for (pc, instruction) in program.code.iter().enumerate() {
            if instruction.is_atomic && !instruction.is_step_start {
                errors.extend(check_forbidden_effects(program, pc, analysis.effects_with_callee(program, pc)));
            }
        }
        for code in &self.operand_steps {
            errors.extend(check_operand_step(program, &analysis, code.clone()));
        }
        errors
    }
}

/// Reports the first of the `FORBIDDEN_EFFECTS` among the `effects` of the instruction at `pc`.
fn check_forbidden_effects(program: &Program, pc: Pc, effects: Effects) -> Option<Diagnostic> {
    let &(effect, description) = FORBIDDEN_EFFECTS.iter().find(|&&(effect, _)| effects.contains(effect))?;
    let instruction = &program.code[pc];
    let mut error = Diagnostic::at(instruction.span, format!("an `atomic` block cannot contain {description} here"));
    if let Op::Call { function, .. } = instruction.op {
        error = error.with_related(program.functions[function].span, "it comes from calling this function");
    }
    if effect == Effects::RECEIVE || effect == Effects::AWAIT {
        error = error.with_help("only its first statement may be a `recv` or an `await`");
    }
    Some(error)
}

fn check_operand_step(program: &Program, analysis: &EffectAnalysis, code: Range<Pc>) -> Option<Diagnostic> {
    let first_pc = code.start;
    let effects: Effects = code.map(|pc| analysis.effects_with_callee(program, pc)).collect();
    if !OPERAND_STEP_EFFECTS.contains(effects) {
        let message = "a call or `choose` in the source or tag of an `atomic` block's receive \
                       cannot be combined with shared state, sends or events";
        let help =
            "compute the source and the tag before the block, or use a definition such as `int source() = turn;`";
        return Some(Diagnostic::at(program.code[first_pc].span, message).with_help(help));
    }
    // `check_contents` skips the first instruction, since it starts a step. That instruction may carry the label of
    // the block itself, so only the effects of its callee are checked.
    let Op::Call { function, .. } = program.code[first_pc].op else { return None };
    let collective_effect = analysis.effects_with_callee(program, first_pc) & Effects::COLLECTIVE;
    check_forbidden_effects(program, first_pc, analysis.function_effects[function] | collective_effect)
}

/// An `atomic` block at whose exits the process must wait for the sends of the block.
#[derive(Clone, Copy)]
pub struct SendingBlock {
    keyword_span: Span,
    /// The first of the array locals that list the block's sends.
    request: LocalId,
    /// The number of loops that enclose the block.
    pub loop_depth: usize,
}

impl SendingBlock {
    /// Emits an exit from the middle of the block: the wait, and then the jump or return that `emit_jump` emits. Both
    /// are outside the block, but the code that follows them is inside it again.
    pub fn emit_early_exit(self, builder: &mut FunctionBuilder, emit_jump: impl FnOnce(&mut FunctionBuilder)) {
        builder.exit_atomic();
        self.emit_wait(builder);
        emit_jump(builder);
        builder.enter_atomic();
    }

    fn emit_wait(self, builder: &mut FunctionBuilder) {
        debug_assert!(!builder.is_atomic(), "`Op::WaitSend` may block, so it must start a step");
        builder.begin_step(self.keyword_span);
        builder.emit(Op::WaitSend { request: self.request });
    }
}

impl<'a> Lowerer<'a> {
    pub(super) fn lower_atomic_block(&mut self, statements: &'a [Statement], keyword_span: Span) {
        self.builder.begin_step(keyword_span);
        if self.builder.is_atomic() {
            // A nested block is part of the outermost one.
            self.lower_atomic_body(statements);
            return;
        }

        let start_pc = self.builder.next_pc();
        self.builder.enter_atomic();
        if self.atomic_blocks.sending_blocks.contains(&keyword_span) {
            let request = self.allocate_block_request();
            self.sending_block = Some(SendingBlock { keyword_span, request, loop_depth: self.builder.loop_depth() });
        }
        self.lower_atomic_body(statements);
        self.builder.exit_atomic();
        self.atomic_blocks.blocks.push(AtomicBlock { keyword_span, code: start_pc..self.builder.next_pc() });
        if let Some(block) = self.sending_block.take() {
            block.emit_wait(&mut self.builder);
        }
    }

    fn lower_atomic_body(&mut self, statements: &'a [Statement]) {
        // A statement that may block must itself start the step. Any other statement could be the target of a back
        // edge, which must not cross a step boundary, so a no-op starts the step instead.
        if !starts_with_blocking_statement(statements) {
            self.builder.emit(Op::Skip);
        }
        self.lower_statements(statements);
    }

    /// Returns the first of the locals that list a block's sends. All blocks of a function share them.
    fn allocate_block_request(&mut self) -> LocalId {
        let function = &mut self.program.functions[self.function_id];
        if let Some(request) = function.block_request {
            return request;
        }
        let request = self.builder.allocate_temporaries(Type::INT.with_rank(1), REQUEST_LOCAL_COUNT);
        function.block_request = Some(request);
        request
    }
}

fn starts_with_blocking_statement(statements: &[Statement]) -> bool {
    let Some(first) = statements.first() else { return false };
    match &*first.kind {
        StatementKind::Block(nested_statements) => starts_with_blocking_statement(nested_statements),
        StatementKind::Await(_)
        | StatementKind::Message(MessageStatement::Receive(_) | MessageStatement::ReceiveCall { .. }) => true,
        _ => false,
    }
}
