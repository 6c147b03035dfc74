//! A verification harness: a program with an entry point, and the results of the static analyses.

use super::analysis::cone_of_influence::ConeOfInfluence;
use super::analysis::counting_loops;
use super::analysis::effects::{EffectAnalysis, Effects};
use super::analysis::live_variables::LiveVariables;
use super::instruction::{Instruction, Op};
use super::validator::validate_program;
use super::{Function, Loop, Program};

pub struct Harness {
    pub program: Program,
    pub effect_analysis: EffectAnalysis,
    /// Everything that a process may do: the effects of the entry call and of every reachable step.
    pub effects: Effects,
    /// The effects of the step that starts at each pc; empty where no step starts.
    pub step_effects: Vec<Effects>,
    pub live_variables: LiveVariables,
    pub cone_of_influence: ConeOfInfluence,
}

/// The input of an engine: one harness at one process count.
#[derive(Clone, Copy)]
pub struct Instance<'p> {
    pub harness: &'p Harness,
    pub process_count: usize,
    /// The unwinding bound, if one is given.
    pub bound: Option<usize>,
    /// Whether deadlock and nontermination are ignored.
    pub is_safety_only: bool,
}

impl Harness {
    /// # Panics
    /// With debug assertions, if `program` is not valid IR.
    pub fn new(program: Program) -> Harness {
        if cfg!(debug_assertions)
            && let Err(error) = validate_program(&program)
        {
            panic!("invalid IR: {error}");
        }
        let effect_analysis = EffectAnalysis::new(&program);
        let step_effects = effect_analysis.compute_step_effects(&program);
        // Some effects belong to a step and to none of its instructions, such as moving to an observed label.
        let mut effects =
            effect_analysis.effects_with_callee(&program, program.entry.start) | step_effects[program.entry.start];
        for function in effect_analysis.reachable_functions(program.entry.function) {
            effects.extend(step_effects[program.functions[function].code.clone()].iter().copied());
        }
        Harness {
            effects,
            step_effects,
            live_variables: LiveVariables::new(&program),
            cone_of_influence: ConeOfInfluence::new(&program),
            effect_analysis,
            program,
        }
    }

    /// The same program with each instruction of an `atomic` block as a separate step.
    pub fn without_atomic_blocks(&self) -> Harness {
        let mut program = self.program.clone();
        for instruction in &mut program.code {
            if instruction.is_atomic {
                instruction.is_atomic = false;
                instruction.is_step_start = !instruction.op.is_control_flow();
            }
        }
        Harness::new(program)
    }

    /// The same program without the checks that only decide whether contract stubs can be used.
    pub fn without_definedness_checks(&self) -> Harness {
        let mut program = self.program.clone();
        program.entry.checks_definedness = false;
        Harness::new(program)
    }

    /// The entry function and its transitive callees.
    pub fn reachable_functions(&self) -> impl Iterator<Item = &Function> {
        let function_ids = self.effect_analysis.reachable_functions(self.program.entry.function);
        function_ids.into_iter().map(|id| &self.program.functions[id])
    }

    /// The instructions of the reachable functions.
    pub fn reachable_code(&self) -> impl Iterator<Item = &Instruction> {
        self.reachable_functions().flat_map(|function| &self.program.code[function.code.clone()])
    }

    pub fn has_assertions(&self) -> bool {
        self.reachable_code().any(|instruction| matches!(instruction.op, Op::Assert(_)))
    }

    pub fn has_contracts(&self) -> bool {
        self.reachable_functions().any(|function| function.contract.is_some())
    }

    /// Whether it is a violation if a wildcard receive could match a message that is sent after the entry call.
    pub fn checks_wildcard_interference(&self) -> bool {
        self.program.entry.is_function_harness
            && self.program.entry_function().is_collective()
            && self.effects.contains(Effects::WILDCARD)
    }

    /// Whether some loop other than a `forever` might not terminate.
    pub fn may_diverge(&self) -> bool {
        self.effects.contains(Effects::LOOP)
            && self.program.loops.iter().any(|candidate| !candidate.is_forever && !self.is_counting_loop(candidate))
    }

    /// Whether `candidate` moves a counter by a constant toward a loop-invariant limit, and so terminates.
    pub fn is_counting_loop(&self, candidate: &Loop) -> bool {
        counting_loops::is_counting_loop(&self.program, candidate)
    }
}
