//! Random functions with contracts.

use itertools::Itertools;

use super::{Generator, LOCAL_DECLARATIONS};

/// The part of a contract that a clause is in.
#[derive(Clone, Copy)]
enum ContractSection {
    Local,
    Collective,
}

impl Generator {
    pub fn generate_call(&mut self) -> String {
        let callee = self.callees[self.random.usize(..self.callees.len())].clone();
        let call = format!("y = {callee}({});", self.maybe_mutate("w", &["PID", "x", "u"]));
        if self.should_mutate() {
            format!("if ({}) {call}", self.choose_text(&["PID == 0", "PID != w", "x < u"]))
        } else {
            call
        }
    }

    fn generate_clause(&mut self, section: ContractSection) -> String {
        let form_count = match section {
            ContractSection::Local => 3,
            ContractSection::Collective => 7,
        };
        let (originals, mutants): (&[&str], &[&str]) = match self.random.u32(..form_count) {
            0 => (&["requires v >= 0;", "requires g < 9;"], &["requires v > 0;", "requires g == v;"]),
            1 => (
                &["ensures \\result == v;", "ensures \\result + \\old(g) - \\old(g) <= v;"],
                &["ensures g == \\old(g);", "ensures \\result > h[v];"],
            ),
            2 => {
                (&["assigns g, h;", "assigns g, h[0 .. 1];"], &["assigns \\nothing;", "assigns g, h[v];", "assigns h;"])
            }
            3 => (&["requires v == v@0;", "requires v@PID == v;"], &["requires g == g@0;", "requires v == v@1;"]),
            4 => (
                &["ensures \\result@0 == v@0;", "ensures \\forall p in 0 .. NPROCS - 1; \\result@p == v@p;"],
                &["ensures g == \\old(g)@(v % NPROCS);", "ensures g@0 <= g;"],
            ),
            _ => (
                &["waitsfor PID;", "waitsfor \\nothing;", "waitsfor 0;", "waitsfor (PID + NPROCS - 1) % NPROCS;"],
                &["waitsfor 0 .. NPROCS - 1;", "waitsfor { j | int j; j < PID };", "waitsfor v;"],
            ),
        };
        if self.draw_one_in(self.mutation_period / 3) { self.choose_text(mutants) } else { self.choose_text(originals) }
    }

    fn generate_clauses(&mut self, section: ContractSection) -> String {
        let clause_count = self.random.usize(..3);
        (0..clause_count).map(|_| format!("  {}\n", self.generate_clause(section))).join("")
    }

    fn generate_contract_section(&mut self, section: ContractSection) -> String {
        let default_clauses = self.generate_clauses(section);
        if !self.draw_one_in(3) {
            return default_clauses;
        }
        let assumption = self.choose_text(&["PID == 0", "PID != 0", "v > 0", "g == 0"]);
        let behavior_clauses = self.generate_clauses(section);
        format!("{default_clauses}behavior b: assume {assumption};\n{behavior_clauses}")
    }

    /// Declares `f0`, and perhaps `f1`, which `f0` may call. With `is_function_harness`, `f0` is the entry point, and
    /// its `requires` keeps its inputs within the range that the reference explorer enumerates.
    pub fn generate_functions(&mut self, is_function_harness: bool) -> String {
        let mut source = String::new();
        let function_count = self.random.usize(1..=2);
        for index in (0..function_count).rev() {
            let input_constraint = if is_function_harness && index == 0 {
                "requires 0 <= v <= 1 && g == 0 && h[0] == 1 && h[1] == 0;\n"
            } else {
                ""
            };
            let mut contract = self.generate_contract_section(ContractSection::Local);
            let is_collective = !self.draw_one_in(5);
            if is_collective {
                contract += "collective:\n";
                contract += &self.generate_contract_section(ContractSection::Collective);
            }
            let early_return = if self.draw_one_in(4) {
                format!("  if ({}) return v;\n", self.generate_uniform_condition())
            } else {
                String::new()
            };
            let body = self.generate_statements(0, 2);
            source += &format!("int f{index}(int v)\n{input_constraint}{contract}");
            source += &format!("{{\n{LOCAL_DECLARATIONS}{early_return}{body}  return v;\n}}\n");
            self.callees.push(format!("f{index}"));
        }
        source
    }
}
