//! Random statements: local computation, and the choice among the statements of each program kind.

use itertools::Itertools;

use super::{Generator, ProgramKind};

impl Generator {
    pub fn generate_assertion(&mut self) -> String {
        let condition = if self.should_mutate() {
            self.generate_condition()
        } else {
            format!("{} != {}", self.choose_text(&["x", "x + y", "g", "y - x", "a[0]"]), self.random.i32(2..6))
        };
        format!("assert {condition};")
    }

    pub fn generate_local_statement(&mut self) -> String {
        match self.random.u32(..15) {
            0..4 => {
                format!("{} = {} % 4;", self.choose_text(&["x", "y", "g", "a[w]", "h[0]"]), self.generate_integer())
            }
            4 => format!("{0} = ({0} + 1) % 3;", self.choose_text(&["x", "y", "g"])),
            5 | 6 => self.generate_assertion(),
            7 => format!(
                "if ({}) {{ {} }} else {{ {} }}",
                self.generate_condition(),
                self.generate_local_statement(),
                self.generate_local_statement()
            ),
            8 => format!("if ({}) z = {};", self.generate_condition(), self.generate_atom()),
            9 if self.draw_one_in(2) => format!("assume {};", self.generate_condition()),
            10 => self.choose_text(&[
                "a = h;",
                "h = {x, y};",
                "a = {y, 1};",
                "{ int b[u + 1] = x; y = b[u] + \\length(b) % 2; }",
                "x = twice(y) % 3;",
            ]),
            11 => format!(
                "y = ({} {} twice({})) % 3;",
                self.generate_atom(),
                self.choose_text(&["+", "&&", "||"]),
                self.generate_atom()
            ),
            12 => format!(
                "for (int i = 0; i < u; i++) {{ if ({}) {}; {} }}",
                self.generate_comparison(),
                self.choose_text(&["break", "continue"]),
                self.generate_local_statement()
            ),
            13 if self.draw_one_in(2) => {
                format!("while (x > 0) x {};", self.maybe_mutate("--", &["= 1", "= (x + 2) % 4", "-= w"]))
            }
            14 if self.draw_one_in(2) => "y = depth(u);".into(),
            _ => format!("y = {};", self.generate_atom()),
        }
    }

    /// A statement with at most `depth` levels of nested branches and loops around other such statements.
    pub fn generate_statement(&mut self, depth: usize) -> String {
        let kind = self.kind;
        if depth > 0 && self.draw_one_in(10) {
            return self.generate_assume_false_branch();
        }
        match self.random.u32(..12) {
            0 if depth > 0 => {
                format!("if ({}) {{\n{}}}", self.generate_uniform_condition(), self.generate_statements(depth - 1, 2))
            }
            1 if depth > 0 => format!(
                "for (int k = 0; k < {}; k++) {{\n{}}}",
                self.choose_text(&["2", "u", "w + 1"]),
                self.generate_statements(depth - 1, 1)
            ),
            2..11 if kind == ProgramKind::Arrays => self.generate_array_statement(),
            2..10 if kind == ProgramKind::Stubs && !self.callees.is_empty() => self.generate_stub_statement(),
            2..9 if kind == ProgramKind::Blocks => self.generate_atomic_statement(),
            2 if kind == ProgramKind::Mixed && self.draw_one_in(2) => self.generate_atomic_statement(),
            2..5 if !self.callees.is_empty() => self.generate_call(),
            2..8 if self.has_shared && (kind != ProgramKind::Mixed || self.draw_one_in(2)) => {
                self.generate_shared_statement()
            }
            2..8 if self.has_events && (kind != ProgramKind::Mixed || self.draw_one_in(2)) => {
                self.generate_event_statement()
            }
            2..9 if kind == ProgramKind::Wildcards => self.generate_wildcard_loop(),
            8 if kind == ProgramKind::Mixed => self.generate_wildcard_loop(),
            5..9 => self.generate_communication(),
            _ => self.generate_local_statement(),
        }
    }

    /// A statement that one process may execute early with other values, in a branch that ends in `assume false`.
    /// The guards of later steps do not mention that branch.
    fn generate_assume_false_branch(&mut self) -> String {
        let pid = self.random.usize(..self.process_count);
        let statement = if self.callees.is_empty() || self.kind == ProgramKind::Stubs || self.draw_one_in(2) {
            self.generate_statement(0)
        } else {
            self.generate_call()
        };
        let has_label = self.labels.iter().any(|label| statement.contains(label));
        let early_statement = if has_label || self.draw_one_in(3) {
            self.generate_statement(0)
        } else {
            statement.replace("(w);", "(1 - w);")
        };
        format!("if (PID == {pid} && choose(0, 1)) {{ {early_statement} assume false; }} {statement}")
    }

    pub fn generate_statements(&mut self, depth: usize, max_count: usize) -> String {
        (0..self.random.usize(1..=max_count)).map(|_| format!("  {}\n", self.generate_statement(depth))).join("")
    }
}
