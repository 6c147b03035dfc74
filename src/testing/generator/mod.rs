//! Generates random programs: correct patterns with occasional mutations, so that every verdict occurs.
//!
//! A seed identifies a program only as long as the order of the random draws stays the same.

mod arrays;
mod blocks;
mod contracts;
mod expressions;
mod messages;
mod program;
mod shared;
mod specs;
mod statements;
mod stubs;
mod wildcards;

pub use program::{TestCase, generate_test_case};

/// The language features that a program concentrates on. The discriminant is part of the random seed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProgramKind {
    Messages,
    Wildcards,
    Contracts,
    Functions,
    Shared,
    Specs,
    Mixed,
    Invariants,
    Arrays,
    Stubs,
    Blocks,
}

/// The start of every generated function body. `z` is uninitialized.
const LOCAL_DECLARATIONS: &str = "  int x = PID, y = u, z, a[2] = {w, 1};\n";

/// Every body can use the inputs `u` and `w`, the globals `g` and `h[2]`, and the [`LOCAL_DECLARATIONS`].
struct Generator {
    random: fastrand::Rng,
    kind: ProgramKind,
    process_count: usize,
    /// On average, one in this many mutation sites is mutated.
    mutation_period: u32,
    /// Whether one process stops when `u` is 2, and some operands then have a run-time error. Such an error is
    /// reachable only if it depends on no later step of that process.
    injects_errors: bool,
    /// Whether statements may use the shared variables `s` and `t[2]`.
    has_shared: bool,
    has_events: bool,
    labels: Vec<String>,
    /// The functions that a body may call. For [`ProgramKind::Stubs`], their preconditions instead.
    callees: Vec<String>,
    name_count: usize,
}

impl Generator {
    /// Returns true with probability `1 / period`.
    fn draw_one_in(&mut self, period: u32) -> bool {
        self.random.u32(..period) == 0
    }

    fn should_mutate(&mut self) -> bool {
        self.draw_one_in(self.mutation_period)
    }

    fn choose_text(&mut self, alternatives: &[&str]) -> String {
        alternatives[self.random.usize(..alternatives.len())].to_owned()
    }

    /// Returns `original`, or occasionally one of `mutants`.
    fn maybe_mutate(&mut self, original: &str, mutants: &[&str]) -> String {
        if self.should_mutate() { self.choose_text(mutants) } else { original.to_owned() }
    }

    /// A fresh identifier that starts with `prefix`.
    fn generate_name(&mut self, prefix: &str) -> String {
        self.name_count += 1;
        format!("{prefix}{}", self.name_count)
    }
}
