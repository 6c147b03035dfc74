//! Lowers the abstract syntax tree to IR. Resolves names, checks types and purity, and removes all syntactic sugar.
//!
//! Each file adds the methods for one group of constructs to [`Lowerer`]. Instructions are emitted through the
//! language-independent [`FunctionBuilder`].

mod aggregate;
mod argument_order;
mod atomic;
mod builtin;
mod call;
mod capabilities;
mod coercion;
mod contract;
mod declaration;
mod diagnostics;
mod event;
mod expression;
mod function;
mod item;
mod message;
mod operator;
mod place;
mod quantifier;
mod scope;
mod spec;
mod spec_recursion;
mod statement;

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::base::source::{Diagnostic, Span};
use crate::frontend::minimp::syntax::ParsedProgram;
use crate::ir::builder::FunctionBuilder;
use crate::ir::{Buffer, FunctionId, Program, Type};
use crate::smt::term::Term;
use argument_order::ArgumentOrderEvidence;
use atomic::{AtomicBlocks, SendingBlock};
use diagnostics::LoweringResult;
use event::EmitSite;
use function::Callable;
use scope::{GlobalSymbol, Scope};

pub struct LoweringOutput {
    /// Has no entry point until `frontend::build_harnesses` sets one. Invalid unless `errors` is empty.
    pub program: Program,
    pub errors: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
}

/// Lowers `parsed`, which must have no syntax errors. `defines` are the names and values of the `-D` options.
pub fn lower_program(parsed: &ParsedProgram, defines: &[(String, Term)], buffer: Buffer) -> LoweringOutput {
    let mut lowerer = Lowerer::lower_program(parsed, defines, buffer, FxHashSet::default());
    if lowerer.errors.is_empty() && buffer != Buffer::Unbounded {
        // An `atomic` block that sends needs a wait at its exit. Whether it sends depends on callees that may be
        // lowered after it, so the waits are emitted by a second pass.
        let sending_blocks = lowerer.atomic_blocks.find_sending_blocks(&lowerer.program);
        if !sending_blocks.is_empty() {
            lowerer = Lowerer::lower_program(parsed, defines, buffer, sending_blocks);
        }
    }
    let Lowerer { mut program, mut errors, warnings, events, .. } = lowerer;
    program.events = events.into_iter().map(str::to_owned).collect();
    errors.sort_by_key(|error| error.span);
    LoweringOutput { program, errors, warnings }
}

/// The state of one lowering pass. `'a` is the lifetime of the syntax tree.
#[derive(Default)]
struct Lowerer<'a> {
    program: Program,
    errors: Vec<Diagnostic>,
    warnings: Vec<Diagnostic>,

    /// The top-level constants, inputs and variables, in declaration order.
    global_symbols: IndexMap<&'a str, GlobalSymbol>,
    /// The functions and definitions, in declaration order.
    callables: IndexMap<&'a str, Callable<'a>>,
    /// Indexed by `LabelId`.
    labels: IndexMap<&'a str, Span>,
    /// Indexed by `EventId`.
    events: IndexSet<&'a str>,

    scope: Scope<'a>,
    /// The sum of the expression depths of the definitions that are currently being lowered inside one another.
    definition_depth: usize,
    /// The function whose body is being lowered. This field and the next two are unused outside function bodies.
    function_id: FunctionId,
    builder: FunctionBuilder,
    sending_block: Option<SendingBlock>,

    atomic_blocks: AtomicBlocks,
    emit_sites: Vec<EmitSite>,
    /// Each message type that is sent, with the first `send` of that type.
    message_types: IndexMap<Type, Span>,
    /// Keyed by file ID.
    argument_order_evidence: FxHashMap<u32, ArgumentOrderEvidence>,
}

impl<'a> Lowerer<'a> {
    /// Runs one pass. `sending_blocks` has the keyword spans of the `atomic` blocks that wait for their sends.
    fn lower_program(
        parsed: &'a ParsedProgram,
        defines: &[(String, Term)],
        buffer: Buffer,
        sending_blocks: FxHashSet<Span>,
    ) -> Self {
        let mut lowerer = Lowerer {
            program: Program { sources: Arc::new(parsed.sources.clone()), buffer, ..Program::default() },
            warnings: parsed.warnings.clone(),
            atomic_blocks: AtomicBlocks::new(sending_blocks),
            ..Lowerer::default()
        };
        lowerer.lower_items(&parsed.items, defines);
        lowerer.check_argument_order();
        if lowerer.errors.is_empty() {
            lowerer.errors = lowerer.atomic_blocks.check_contents(&lowerer.program);
        }
        lowerer
    }

    /// Records the error of `result`, if any, so that lowering can continue.
    fn report_error<T>(&mut self, result: LoweringResult<T>) -> Option<T> {
        match result {
            Ok(value) => Some(value),
            Err(error) => {
                self.errors.push(error);
                None
            }
        }
    }
}
