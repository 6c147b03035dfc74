//! Random callees for `--modular`, with what contracts cannot express: undefined values, `assume`, and a `requires`
//! that holds for only some processes or inputs.

use super::Generator;

/// Globals without initializers, and a function that conditionally writes one and reads none.
const GLOBALS: &str = "int total;\nint cells[2];\nvoid set_total_if(int v) assigns total; { if (v > 0) total = 1; }\n";

const REQUIREMENTS: [&str; 6] = ["true", "true", "PID == 0", "PID < u", "PID <= w", "u > 0"];

/// A local function's clauses and its body, which has the parameters `v` and `values[2]`.
const LOCAL_FUNCTIONS: [(&str, &str); 14] = [
    ("assigns \\nothing;", "return v;"),
    ("assigns \\nothing;", "if (v > 0) return 1;"),
    ("assigns \\nothing;", "return values[1];"),
    ("assigns \\nothing;", "return total;"),
    ("assigns \\nothing;", "assert NPROCS == 1 || u == 2 || w; return 0;"),
    ("assigns \\nothing;", "assert u >= NPROCS; return 0;"),
    ("assigns \\nothing; ensures v > 0;", "assume v > 0; return 0;"),
    ("assigns total;", "if (v > 0) total = 1; return 0;"),
    ("assigns total; ensures total == 1;", "total = 1; return 0;"),
    ("assigns total;", "total += 0; return 0;"),
    ("assigns cells;", "cells[0] = v; return 0;"),
    ("assigns cells; ensures cells[1] == v;", "cells = {v, v}; return 0;"),
    ("assigns h, cells;", "int partial[2]; partial[0] = 1; if (v > 0) h = partial; else cells = partial; return 0;"),
    ("", "return 0;"),
];

impl Generator {
    /// Declares `local0`, `local1` and the collective `pass`. `callees` gets the `requires` of the local ones.
    pub fn generate_stubbed_functions(&mut self) -> String {
        let mut source = GLOBALS.to_owned();
        for index in 0..2 {
            let requirement = self.choose_text(&REQUIREMENTS);
            let (clauses, body) = LOCAL_FUNCTIONS[self.random.usize(..LOCAL_FUNCTIONS.len())];
            source += &format!(
                "int local{index}(int v, int[] values)\nrequires \\length(values) == 2 && {requirement}; \
                 {clauses}\n{{ {body} }}\n"
            );
            self.callees.push(requirement);
        }
        // With the second contract, the stub's `ensures` is unsatisfiable unless all processes meet the `requires`.
        let contract = self.choose_text(&[
            "collective:",
            "ensures v == 0; collective: requires v == v@(NPROCS - 1); requires PID == NPROCS - 1 ==> v == 0;",
        ]);
        source
            + &format!(
                "void pass(int v)\nassigns \\nothing; {contract}\n\
             {{ if (NPROCS > 1 && PID == 0) send 7 to 1; else if (PID == 1) recv v from 0; }}\n"
            )
    }

    fn generate_guarded_call(&mut self) -> String {
        let index = self.random.usize(..self.callees.len());
        let array = self.choose_text(&["a", "a", "h", "cells"]);
        let call = format!("local{index}({}, {array});", self.choose_text(&["w", "u", "0", "1"]));
        let target = self.choose_text(&["y = ", "y = ", ""]);
        format!("if ({}) {target}{call}", self.callees[index])
    }

    pub fn generate_stub_statement(&mut self) -> String {
        let prefix = self.choose_text(&["", "", "total = 0;", "cells = {0, 0};", "total = 0; cells = {0, 0};"]);
        let suffix =
            self.choose_text(&["", "", "x = total;", "x = total;", "x = cells[0];", "x = cells[1];", "x = h[1];"]);
        let call = self.generate_guarded_call();
        match self.random.u32(..10) {
            0 => format!("{prefix} {call} pass(0); {suffix}"),
            // A named receive takes a message of the collective call, whose caller may then stop.
            1 => format!(
                "{prefix} if (NPROCS == 2) {{ if (PID == 0 && !w) {{ pass(0); {call} }} \
                 if (PID == 0) send 1 to 1; else recv x from 0; }}"
            ),
            // The last process may block before the call.
            2 => {
                format!("if (PID == NPROCS - 1 && {}) recv x from 0 tag 8; pass(w);", self.choose_text(&["w", "u > 2"]))
            }
            3 => format!("set_total_if({}); x = total;", self.choose_text(&["w", "u", "1"])),
            _ => format!("{prefix} {call} {suffix}"),
        }
    }
}
