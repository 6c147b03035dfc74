//! Random arrays whose lengths are symbolic, zero, negative or wrong, in messages and shared variables.

use super::Generator;

impl Generator {
    /// Declares the input `n`, the globals `b[]` and `m[][]`, and shared variables of each kind of length.
    pub fn generate_array_declarations(&mut self) -> String {
        // The initial bound does not cover a wide range, so some of those lengths exceed it.
        let low = self.maybe_mutate("0", &["-1"]);
        let high = self.choose_text(&["2", "3", "300"]);
        let initializer = self.choose_text(&["[] = {1}", "[] = {1}", "[n] = 1"]);
        format!(
            "input int n in {low} .. {high};\nassume n + w <= 6;\nint b[] = {{0, 1}};\nint m[][] = {{{{1}}}};\n\
shared int free{initializer};\nshared int pair[2] = 0;\nshared int grid[2][2] = 0;\nshared int rows[][] = {{{{0}}}};\n"
        )
    }

    fn generate_length(&mut self) -> String {
        let length = self.choose_text(&["0", "2", "n", "n", "u", "w + 1", "PID + w"]);
        self.maybe_mutate(&length, &["n - 1", "u - w"])
    }

    fn generate_array_assertion(&mut self) -> String {
        let array = self.choose_text(&["b", "b", "m", "free", "pair", "rows"]);
        let excluded_value = self.random.u32(1..7);
        match self.random.u32(..5) {
            0 | 1 => format!("assert \\length({array}) != {excluded_value};"),
            2 => format!(
                "assert (\\sum e in {}; e) != {excluded_value};",
                self.choose_text(&["b", "free", "pair", "grid[w]"])
            ),
            3 => {
                format!("{{ int like[{}][{}] = 0; assert m != like; }}", self.generate_length(), self.generate_length())
            }
            _ => format!("if (\\length(m) > 0) assert \\length(m[0]) != {excluded_value};"),
        }
    }

    pub fn generate_array_statement(&mut self) -> String {
        let length = self.generate_length();
        let inner_length = self.generate_length();
        let value = self.choose_text(&["0", "1", "x", "w"]);
        let statement = match self.random.u32(..12) {
            0 | 1 => format!("{{ int c[{length}] = {value}; b = c; }}"),
            2 => format!("{{ int c[{length}][{inner_length}] = {value}; m = c; }}"),
            3 => format!("m = {{b, {}}};", self.maybe_mutate("b", &["a"])),
            4 => self.choose_text(&["free = b;", "b = free;", "rows = m;", "m = rows;", "b = pair;", "m = grid;"]),
            5 => format!(
                "if ({}) {} = b;",
                self.maybe_mutate("\\length(b) == 2", &["w"]),
                self.choose_text(&["pair", "grid[w]", "a"])
            ),
            6 => format!("if (\\length(m) == 2 && {}) grid = m;", self.maybe_mutate("\\length(m[0]) == 2", &["w"])),
            7 | 8 => {
                let array = self.choose_text(&["b", "m"]);
                let source = self.choose_text(&["any", "(PID + NPROCS - 1) % NPROCS"]);
                format!("sendrecv {array} to (PID + 1) % NPROCS, {array} from {source};")
            }
            9 => format!("atomic {{ int c[{length}] = {value}; send {{c, c}} to PID tag 1; }} recv m from PID tag 1;"),
            _ => return self.generate_array_assertion(),
        };
        let statement = if self.draw_one_in(4) {
            format!("if ({}) {{ {statement} }}", self.generate_uniform_condition())
        } else {
            statement
        };
        if self.draw_one_in(3) { format!("{statement} {}", self.generate_array_assertion()) } else { statement }
    }
}
