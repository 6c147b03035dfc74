//! Random expressions over the variables that every function body can use.

use super::Generator;

impl Generator {
    /// Returns `operand`. If `injects_errors`, then once in `period` calls it adds a term that is a run-time error
    /// when `u` is 2, and 0 otherwise.
    pub fn maybe_add_error(&mut self, operand: &str, period: u32) -> String {
        if !self.injects_errors || !self.draw_one_in(period) {
            return operand.to_owned();
        }
        format!("({operand} + {})", self.choose_text(&["0 * (1 / (u - 2))", "0 * h[u]", "(u < 2 ? 0 : 1 << -u)"]))
    }

    pub fn generate_atom(&mut self) -> String {
        let atom = match self.random.u32(..10) {
            0 if self.has_shared => self.choose_text(&["s", "t[0]", "t[PID % 2]"]),
            1 => self.maybe_mutate("a[1]", &["a[x]", "h[u + 1]", "z", "a[PID]"]),
            _ => self.choose_text(&["0", "1", "2", "x", "x", "y", "u", "w", "g", "PID", "h[w]", "a[w]"]),
        };
        self.maybe_add_error(&atom, 10)
    }

    pub fn generate_integer(&mut self) -> String {
        let left = self.generate_atom();
        let right = self.generate_atom();
        match self.random.u32(..16) {
            0..5 => left,
            5 | 6 => format!("({left} + {right})"),
            7 => format!("({left} - {right})"),
            8 => format!("({left} * {right} % 3)"),
            9 => format!("({left} / {})", self.maybe_mutate("2", &["u", "(w - 1)"])),
            10 => format!("({} ? {left} : {right})", self.generate_comparison()),
            11 => {
                format!("({left} {} {})", self.choose_text(&["&", "|", "^"]), self.choose_text(&["1", "u", "-2", "w"]))
            }
            12 => format!("({left} {} {})", self.choose_text(&["<<", ">>"]), self.maybe_mutate("w", &["(u - 1)"])),
            13 => format!(
                "(\\{} i in 0 .. {}; a[i] + {left})",
                self.choose_text(&["sum", "max", "min"]),
                self.maybe_mutate("w", &["u", "w - 1"])
            ),
            14 => format!("({left} < {right} ? {right} : {left})"),
            _ => "choose(0, 1)".into(),
        }
    }

    pub fn generate_comparison(&mut self) -> String {
        format!("{} {} {}", self.generate_atom(), self.choose_text(&["==", "!=", "<", "<=", ">"]), self.generate_atom())
    }

    pub fn generate_condition(&mut self) -> String {
        match self.random.u32(..6) {
            0 => format!(
                "{} {} {}",
                self.generate_comparison(),
                self.choose_text(&["&&", "||", "==>"]),
                self.generate_comparison()
            ),
            1 => format!("(\\{} v in a; v <= {})", self.choose_text(&["forall", "exists"]), self.generate_atom()),
            _ => self.generate_comparison(),
        }
    }

    /// A condition that has the same value on all processes, unless it is mutated.
    pub fn generate_uniform_condition(&mut self) -> String {
        if self.should_mutate() {
            self.generate_condition()
        } else {
            self.choose_text(&["u > 0", "w", "u != w", "u == 2", "!w"])
        }
    }
}
