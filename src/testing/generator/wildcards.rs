//! Random gather loops with wildcard receives. Their iterations may or may not commute, and later sends may race.

use super::{Generator, ProgramKind};

/// What an iteration does with the message `m` from `q`.
const BODIES: [&str; 17] = [
    "y += m;",
    "y += m;",
    "y ^= m;",
    "y = (y + m) % 3; if (y == 2) x = q;",
    "if (m > y) y = m;",
    "if (m > y) { y = m; x = q; }",
    "y = 2 * y + m;",
    "seen[q] = m;",
    "seen[m % NPROCS] = q;",
    "y = m;",
    "if (m % 2) y += m; else x++;",
    "y += m; assert y != 4;",
    "y += m; if (m == 2) break;",
    "assert m != 3 || x != 1; x = 1;",
    "y += m; assume y != 3;",
    "if (m >= y) y = m; x = x + q;",
    "x++; if (x == 2) y = m;",
];

/// What the root sends in each iteration and after the loop, and how the others receive it.
const REPLIES: [[&str; 3]; 8] = [
    ["send m + 1 to q tag 5;", "", "recv x from any tag 5;"],
    ["send y to q tag 5;", "", "recv x from any tag 5;"],
    [
        "send q to (PID + 1) % NPROCS tag 6;",
        "",
        "if (PID == (ROOT + 1) % NPROCS) for (int p = 1; p < NPROCS; p++) recv x from ROOT tag 6; assert x != 1;",
    ],
    ["", "for (int p = 0; p < NPROCS; p++) if (p != PID) send y to p tag 5;", "recv x from ROOT tag 5;"],
    ["", "for (int p = 0; p < NPROCS; p++) if (p != PID) send y to p tag 5;", "recv x from ROOT tag 5;"],
    ["", "", ""],
    ["", "", ""],
    ["", "", ""],
];

/// The transfer of one value to the root.
struct Exchange {
    send: String,
    /// Receives the value into `m` and its sender into `q`.
    receive: String,
}

impl Generator {
    fn generate_exchange(&mut self) -> Exchange {
        let tag = self.choose_text(&["0", "0", "1"]);
        let value = self.choose_text(&["PID", "PID + w", "x", "PID % 2", "y", "2 * PID"]);
        let receive_tag = if self.draw_one_in(3 * self.mutation_period) {
            self.choose_text(&["x % 2", "y % 2", "seen[2] > 0"])
        } else {
            tag.clone()
        };
        let (send, receive) = match self.random.u32(..7) {
            0 => (
                format!("send {{{value}, 1}} to ROOT tag {tag};"),
                format!("int v[2]; recv v from any q tag {receive_tag}; m = v[0];"),
            ),
            1 | 2 => {
                let second_tag = self.choose_text(&[&tag, "3"]);
                let source = self.maybe_mutate("q", &["any", "NPROCS - 1"]);
                (
                    format!("{{ send 1 to ROOT tag {tag}; send {value} to ROOT tag {second_tag}; }}"),
                    format!("recv m from any q tag {receive_tag}; recv m from {source} tag {second_tag};"),
                )
            }
            _ => (format!("send {value} to ROOT tag {tag};"), format!("recv m from any q tag {receive_tag};")),
        };
        let send = match self.random.u32(..6) {
            0 => format!("{{ if (w == PID % 2) {send} else {{ x++; y++; {send} }} }}"),
            1 if self.should_mutate() => format!("{{ if (w) {send} else if (PID != 1) {send} }}"),
            _ => send,
        };
        Exchange { send, receive }
    }

    fn generate_labeled_step(&mut self) -> String {
        let label = self.generate_name("L");
        self.labels.push(label.clone());
        format!("y += 0; {label}: y += 0;")
    }

    /// An invariant that observes the order of a loop's replies: no sender has its reply before another has sent.
    pub fn generate_order_invariant(&mut self) -> String {
        let [before_send, after_reply, ..] = &self.labels[..] else { return String::new() };
        let (early_sender, late_sender) = if self.random.bool() { (1, 2) } else { (2, 1) };
        format!("invariant order: !(\\at({after_reply})@{early_sender} && \\at({before_send})@{late_sender});\n")
    }

    pub fn generate_wildcard_loop(&mut self) -> String {
        let Exchange { send, receive } = self.generate_exchange();
        let body = self.choose_text(&BODIES);
        let [reply, broadcast, receive_reply] = REPLIES[self.random.usize(..REPLIES.len())];
        let round_count = self.choose_text(&["1", "1", "1", "2"]);
        let message_count = self.maybe_mutate(&format!("{round_count} * (NPROCS - 1)"), &["NPROCS - 2", "NPROCS"]);
        let header = match self.random.u32(..4) {
            0 => format!("for (int n = 0; n < {message_count}; n++) {{"),
            1 => format!("int n = {message_count}; while (n > 0) {{ n--;"),
            2 => {
                let first_body = self.maybe_mutate("y = m;", &["y = m + 1;", "x = q;"]);
                format!("{{ int m, q; {receive} {first_body} {reply} }} for (int n = 1; n < {message_count}; n++) {{")
            }
            _ => format!("for (int r = 0; r < {round_count}; r++) for (int n = NPROCS; n > 1; n--) {{"),
        };
        let sender_prologue = match self.random.u32(..6) {
            0 => "assume PID != 2 || w;",
            1 if self.process_count > 3 => "if (PID == 2) recv x from 3 tag 9; if (PID == 3) send 0 to 2 tag 9;",
            _ => "",
        };
        let result = self.choose_text(&["y", "x", "seen[1] + 2 * seen[2]", "x + y"]);
        let excluded_value = self.random.i32(0..9);
        let is_observed = self.kind == ProgramKind::Wildcards && self.draw_one_in(4);
        let [before_send, after_reply] =
            [(); 2].map(|()| if is_observed { self.generate_labeled_step() } else { String::new() });
        let template = format!(
            "if (PID != ROOT) {{ {sender_prologue} {before_send} for (int r = 0; r < {round_count}; \
             r++) {send} {receive_reply} {after_reply} }}\n  \
             else {{ int seen[NPROCS] = 0; {header} int m, q; {receive} {body} {reply} }} \
             assert {result} != {excluded_value}; {broadcast} }}"
        );
        template.replace("ROOT", &self.choose_text(&["0", "0", "1"]))
    }
}
