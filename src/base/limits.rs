//! The size limits above which input is rejected or a check returns `unknown`. `docs/limits.md` lists them.

/// The size of one source file.
pub const MAX_FILE_BYTES: u64 = 4 << 20;
/// The size of a saved trace or of a solver's output.
pub const MAX_DATA_BYTES: u64 = 256 << 20;
/// The nesting depth of brackets, statements or includes.
pub const MAX_NESTING_DEPTH: usize = 1_000;
/// The number of branches in one `else if` chain.
pub const MAX_ELSE_IF_BRANCHES: usize = 3_000;
/// The number of copies of a trace expression that counted repetitions, such as `a{2}`, expand to.
pub const MAX_REPETITIONS: usize = 1_000;
/// The depth of an expression tree, including the definitions that it refers to.
pub const MAX_EXPRESSION_DEPTH: usize = 5_000;
/// The number of dimensions of an array.
pub const MAX_ARRAY_RANK: usize = 8;
/// The number of variables in one equation of a spec.
pub const MAX_SPEC_VARIABLES: usize = 64;
/// The nesting depth of a monitor state (a residual trace expression), such as the depth of a stack that it describes.
pub const MAX_SPEC_DEPTH: u32 = 20_000;
/// The number of distinct states that a spec's monitor can be in at one point of a symbolic execution.
pub const MAX_MONITOR_STATES: usize = 20_000;
/// The value of `NPROCS`.
pub const MAX_PROCESS_COUNT: usize = 4_096;
/// The number of elements in one array, over all its dimensions.
pub const MAX_ARRAY_ELEMENTS: usize = 1 << 22;
/// The number of values that one quantifier is expanded over.
pub const MAX_QUANTIFIER_RANGE: usize = 1 << 24;
/// The bit length of an integer's magnitude.
pub const MAX_INTEGER_BITS: u64 = 1 << 16;
/// The degree of a polynomial in a solver query.
pub const MAX_POLYNOMIAL_DEGREE: u64 = 1 << 16;
/// The number of loop iterations inside one `atomic` step.
pub const MAX_ATOMIC_ITERATIONS: u64 = 1 << 22;
/// The number of frames on one process's call stack.
pub const MAX_CALL_DEPTH: usize = 200_000;
/// The number of nodes in one term arena, and of steps with an effect in one unrolling.
pub const MAX_TERM_COUNT: usize = 6_000_000;
/// The number of values of one input or one `choose` that the explicit engine enumerates.
pub const MAX_ENUMERATED_VALUES: usize = 1 << 20;
/// The size of the states that one explicit search stores.
pub const MAX_SEARCH_BYTES: usize = 1_500 << 20;
/// The resident memory of the whole process. It bounds whatever the other limits do not.
pub const MAX_MEMORY_BYTES: usize = 8 << 30;
/// The stack size of every worker thread, which is enough for recursion up to the depth limits. Only the pages that
/// are accessed become resident.
pub const STACK_BYTES: usize = 128 << 20;
