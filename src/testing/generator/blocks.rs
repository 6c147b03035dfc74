//! Random `atomic` blocks that send, emit or receive, and that a later `assume` may roll back.

use super::Generator;

/// The functions and the spec that the statements of this module use.
pub const DECLARATIONS: &str = "\
void synchronize() collective: { }
void post(int target) { send 1 to target tag 4; }
int post_and_return(int target) { atomic { send 2 to target tag 4; if (w) return 1; } return 0; }
spec Order { Main = (ready (ready \\/ late)*)?; }
";

const RIGHT_NEIGHBOR: &str = "(PID + 1) % NPROCS";
const LEFT_NEIGHBOR: &str = "(PID + NPROCS - 1) % NPROCS";

impl Generator {
    pub fn generate_atomic_statement(&mut self) -> String {
        match self.random.u32(..8) {
            0..3 => self.generate_rolled_back_block(),
            3 | 4 if self.has_shared => self.generate_receive_with_shared_operands(),
            _ => self.generate_atomic_exchange(),
        }
    }

    /// One process runs a block that stops after its effect, while the others emit or enter a collective call.
    fn generate_rolled_back_block(&mut self) -> String {
        let pid = self.random.usize(..self.process_count);
        let guard = self.choose_text(&["w", "u == 1", "choose(0, 1)"]);
        let assumption = self.choose_text(&["false", "false", "u > 1", "x != PID"]);
        let wait = if self.has_shared && self.draw_one_in(2) {
            self.choose_text(&["await s == 0;", "await s == 1;"])
        } else {
            String::new()
        };
        let update = if self.has_shared && self.draw_one_in(2) { "s = 1;" } else { "" };
        let (effect, other_processes) = if self.draw_one_in(3) {
            // `late` is a violation only before the first `ready`.
            ("emit late;".to_owned(), format!("if (PID != {pid}) {{ emit ready; {update} }}"))
        } else if self.has_events {
            (self.generate_emit(), format!("if (PID != {pid}) {{ {update} {} }}", self.generate_emit()))
        } else {
            (format!("send x to {RIGHT_NEIGHBOR} tag 3;"), format!("{update} synchronize();"))
        };
        format!("if (PID == {pid} && {guard}) atomic {{ {wait} {effect} assume {assumption}; }} {other_processes}")
    }

    fn generate_receive_with_shared_operands(&mut self) -> String {
        let source = self.choose_text(&["0", "any", "s % NPROCS", "0 * (1 / (2 - s))", "twice(0)"]);
        let tag = if source == "twice(0)" { "1".to_owned() } else { self.choose_text(&["s", "s", "t[0]", "1 - s"]) };
        let write_before = self.choose_text(&["s = 1;", "t[0] = 1;", "s = 2;", ""]);
        let write_after = self.choose_text(&["s = 0;", "s = 1;", "", ""]);
        let condition = self.maybe_mutate(&format!("x == {tag}"), &["x == 0", "x == 1"]);
        format!(
            "if (PID == 0) {{ {write_before} send 0 to NPROCS - 1 tag 0; send 1 to NPROCS - 1 tag 1; {write_after} }} \
             if (PID == NPROCS - 1) {{ atomic {{ recv x from {source} tag {tag}; assert {condition}; \
             }} recv y from 0 tag 1 - x; }}"
        )
    }

    /// Each process sends inside a block, which it may leave early, and then receives.
    fn generate_atomic_exchange(&mut self) -> String {
        let send = format!("send x to {RIGHT_NEIGHBOR} tag 4;");
        let (block, message_count) = match self.random.u32(..6) {
            0 => (format!("atomic {{ {send} }}"), "1"),
            1 => (format!("atomic {{ for (int j = 0; j < u; j++) {send} }}"), "u"),
            2 => (format!("atomic {{ post({RIGHT_NEIGHBOR}); if (w) {send} }}"), "1 + w"),
            3 => (format!("y = post_and_return({RIGHT_NEIGHBOR});"), "1"),
            4 => (format!("for (int j = 0; j < 2; j++) atomic {{ {send} if (w) break; else continue; }}"), "2 - w"),
            _ => (format!("atomic {{ y = post_and_return({RIGHT_NEIGHBOR}); {send} }}"), "2"),
        };
        let source = self.choose_text(&[LEFT_NEIGHBOR, LEFT_NEIGHBOR, "any"]);
        let receives = format!("for (int j = 0; j < {message_count}; j++) recv y from {source} tag 4;");
        if self.draw_one_in(2) {
            format!("{block} {receives}")
        } else {
            format!("if (PID % 2 == 0) {{ {block} {receives} }} else {{ {receives} {block} }}")
        }
    }
}
