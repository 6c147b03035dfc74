//! Random specs, and programs that emit their events.

use super::Generator;

impl Generator {
    pub fn generate_emit(&mut self) -> String {
        let value = self.choose_text(&["x", "u", "PID", "1", "y"]);
        self.choose_text(&["emit tick;", "emit put(V);", "emit get(V);"]).replace('V', &value)
    }

    pub fn generate_event_statement(&mut self) -> String {
        match self.random.u32(..5) {
            0 => format!("if (PID == 0) {{ {} {} }}", self.generate_emit(), self.generate_emit()),
            1 => format!("if ({}) {}", self.generate_condition(), self.generate_emit()),
            2 => format!("emit put(x); emit get({});", self.maybe_mutate("x", &["y"])),
            _ => self.generate_emit(),
        }
    }

    fn generate_event_pattern(&mut self, variables: &[String]) -> String {
        let argument = match self.random.choice(variables) {
            Some(variable) if !self.draw_one_in(3) => variable.clone(),
            _ => self.choose_text(&["_", "_", "1", "0"]),
        };
        self.choose_text(&["tick", "put(V)", "put(V)", "get(V)", "get(V)", "moves(V)", "big(V)", "still", "any"])
            .replace('V', &argument)
    }

    fn generate_trace_expression(&mut self, depth: usize, variables: &[String]) -> String {
        if depth == 0 {
            return if self.draw_one_in(6) {
                self.choose_text(&["all", "empty", "Count<0>", "Stack"])
            } else {
                self.generate_event_pattern(variables)
            };
        }
        let left = self.generate_trace_expression(depth - 1, variables);
        let right = self.generate_trace_expression(depth - 1, variables);
        match self.random.u32(..12) {
            0 | 1 => format!("({left} {right})"),
            2 | 3 => format!("({left} \\/ {right})*"),
            4 => format!("({left} /\\ {right})"),
            5 => format!("({left} | {right})"),
            6 | 7 => format!("({left}){}", self.choose_text(&["*", "*", "+", "?", "!"])),
            8 => format!(
                "({} >> {left}{})",
                self.generate_event_pattern(variables),
                if self.draw_one_in(2) { format!(" : {right}") } else { String::new() }
            ),
            9 => format!("({left}! {})", self.choose_text(&["all", "any*"])),
            _ => {
                let variable = self.generate_name("v");
                let inner_variables = [variables, std::slice::from_ref(&variable)].concat();
                let body = self.generate_trace_expression(depth - 1, &inner_variables);
                let body = if self.draw_one_in(3) {
                    format!("(if ({variable} > 0) {body} else Count<{variable}>)")
                } else {
                    body
                };
                format!("{{ let {variable}; {}({variable}) {body} }}", self.choose_text(&["put", "moves"]))
            }
        }
    }

    pub fn generate_spec(&mut self) -> String {
        let depth = self.random.usize(1..=3);
        let main = format!(
            "{}{}",
            self.generate_trace_expression(depth, &[]),
            self.choose_text(&["", "!", "*", "*!", " | tick*", "! | any*"])
        );
        format!(
            "spec Random {{\n  moves(v) matches put(v) | get(v);\n  big(v) matches moves(v) with v > 0;\n  \
             still not matches moves(_);\n  \
             Count<n> = (put(_) Count<(n + 1) % 3> \\/ (if (n > 0) get(_) Count<n - 1> else tick Count<n>))?;\n  \
             Stack = {{ let e; put(e) Stack get(e) }}*;\n  Main = {main};\n}}\n"
        )
    }
}
