//! Assembles a random program, and the options to check it with.

use super::{Generator, LOCAL_DECLARATIONS, ProgramKind, blocks};
use crate::driver::Options;
use crate::ir::Buffer;

const COMMON_DECLARATIONS: &str = "\
int g = 0;
int h[2] = {1, 0};
int twice(int v) { if (v > 1) return 2; return 2 * v; }
int depth(int v) { return v <= 0 ? 0 : 1 + depth(v - 1); }
";

/// The prefixes of the generated statements that send an array.
const ARRAY_SENDS: [&str; 7] = ["send a ", "send h ", "send {", "send b ", "sendrecv a ", "sendrecv h ", "sendrecv {"];

pub struct TestCase {
    pub source: String,
    pub options: Options,
}

/// The optional parts of a program.
struct Features {
    has_contracts: bool,
    has_events: bool,
    /// Whether `f0` is checked instead of `main`.
    is_function_harness: bool,
    has_shared: bool,
}

pub fn generate_test_case(kind: ProgramKind, seed: u64) -> TestCase {
    let mut random = fastrand::Rng::with_seed(seed << 8 | kind as u64);
    let features = choose_features(kind, &mut random);
    let process_counts: &[usize] = match kind {
        ProgramKind::Wildcards => &[3, 3, 4],
        ProgramKind::Arrays => &[1, 2, 2],
        _ if features.has_shared || features.is_function_harness => &[1, 2, 2, 2, 2, 3],
        _ => &[1, 2, 2, 3, 3],
    };
    let process_count = process_counts[random.usize(..process_counts.len())];
    let mutation_period = [4, 6, 10, 30][random.usize(..4)];
    let injects_errors = kind != ProgramKind::Wildcards && random.u32(..6) == 0;
    let mut generator = Generator {
        random,
        kind,
        process_count,
        mutation_period,
        injects_errors,
        // Only `main` uses shared variables.
        has_shared: false,
        has_events: features.has_events,
        labels: Vec::new(),
        callees: Vec::new(),
        name_count: 0,
    };
    let source = generator.generate_program(&features);
    let buffer = generator.choose_buffer();
    let bound = generator.choose_bound(&source);
    let function = features.is_function_harness.then(|| "f0".to_owned());
    let nprocs = Some(process_count..=process_count);
    TestCase { source, options: Options { nprocs, buffer, bound, function, ..Options::default() } }
}

fn choose_features(kind: ProgramKind, random: &mut fastrand::Rng) -> Features {
    use ProgramKind::{Blocks, Contracts, Functions, Invariants, Mixed, Shared, Specs};
    let has_contracts = match kind {
        Contracts | Functions => true,
        Mixed => random.u32(..3) == 0,
        _ => false,
    };
    let has_events = match kind {
        Specs => true,
        Mixed | Blocks => random.u32(..3) == 0,
        _ => false,
    };
    let is_function_harness = kind == Functions && random.u32(..3) > 0;
    let has_shared = match kind {
        Shared | Invariants => true,
        Mixed => random.u32(..3) == 0,
        Blocks => random.bool(),
        _ => false,
    };
    Features { has_contracts, has_events, is_function_harness, has_shared }
}

impl Generator {
    fn generate_program(&mut self, features: &Features) -> String {
        let mut source = self.generate_inputs();
        source += COMMON_DECLARATIONS;
        if self.draw_one_in(6) {
            source += "allow unreceived;\n";
        }
        if features.has_shared {
            source += "shared int s = 0;\nshared int t[2] = 0;\n";
        }
        match self.kind {
            ProgramKind::Arrays => source += &self.generate_array_declarations(),
            ProgramKind::Stubs => source += &self.generate_stubbed_functions(),
            ProgramKind::Blocks | ProgramKind::Mixed => source += blocks::DECLARATIONS,
            _ => {}
        }
        if features.has_contracts {
            source += &self.generate_functions(features.is_function_harness);
        }
        self.has_shared = features.has_shared;
        source += &self.generate_main();
        if features.has_shared {
            let sends_arrays = ARRAY_SENDS.iter().any(|send| source.contains(send));
            source += &self.generate_properties(sends_arrays);
        }
        if self.kind == ProgramKind::Wildcards {
            source += &self.generate_order_invariant();
        }
        if features.has_events {
            source += &self.generate_spec();
        }
        if self.is_checked_by_induction() {
            // Induction does not support recursion.
            source = source.replace("y = depth(u);", ";").replace("1 + depth(v - 1)", "1");
        }
        source
    }

    fn is_checked_by_induction(&self) -> bool {
        matches!(self.kind, ProgramKind::Invariants | ProgramKind::Arrays)
    }

    fn generate_inputs(&mut self) -> String {
        if self.kind == ProgramKind::Wildcards {
            return "input int u in 1 .. 1;\ninput int w in 0 .. 1;\n".to_owned();
        }
        let assumption = self.choose_text(&["", "", "assume u != 1 || w;\n", "assume u < NPROCS;\n"]);
        format!("input int u in 0 .. 2;\ninput bool w;\n{assumption}")
    }

    fn generate_main(&mut self) -> String {
        let max_statement_count = match self.kind {
            ProgramKind::Wildcards | ProgramKind::Blocks | ProgramKind::Stubs => 2,
            _ => 4,
        };
        let mut body = self.generate_statements(1, max_statement_count);
        if (self.has_shared && self.draw_one_in(3)) || (self.kind == ProgramKind::Mixed && self.draw_one_in(8)) {
            body = format!("forever {{\n{body}}}\n");
        }
        let assumption = if self.injects_errors {
            format!("  if (PID == {}) assume u != 2;\n", self.random.usize(..self.process_count))
        } else {
            String::new()
        };
        format!("int main() {{\n{LOCAL_DECLARATIONS}{assumption}{body}}}\n")
    }

    fn choose_buffer(&mut self) -> Buffer {
        const LIMITED_BUFFERS: [Buffer; 3] = [Buffer::Holds(0), Buffer::Holds(1), Buffer::Any];
        let period = if matches!(self.kind, ProgramKind::Functions | ProgramKind::Blocks) { 2 } else { 5 };
        if self.draw_one_in(period) {
            LIMITED_BUFFERS[self.random.usize(..LIMITED_BUFFERS.len())]
        } else {
            Buffer::Unbounded
        }
    }

    fn choose_bound(&mut self, source: &str) -> Option<usize> {
        if self.is_checked_by_induction() {
            return None;
        }
        let is_bounded = if source.contains("forever") { !self.draw_one_in(4) } else { self.draw_one_in(8) };
        if is_bounded { Some(self.random.usize(1..=self.process_count.max(2))) } else { None }
    }
}
