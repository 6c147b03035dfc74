//! Random point-to-point communication patterns.

use super::Generator;

/// The `tag` clauses of a send and of its receive. Each is empty or starts with a space.
struct TagClauses {
    send_tag: String,
    receive_tag: String,
}

struct Payload {
    value: String,
    /// The lvalue that receives `value`.
    target: String,
}

impl Generator {
    fn generate_tags(&mut self) -> TagClauses {
        let send_tag = self.choose_text(&["", "", "", " tag 1", " tag w"]);
        let receive_clause = self.maybe_mutate(&send_tag, &[" tag 1", " tag u", ""]);
        let receive_tag = match receive_clause.strip_prefix(" tag ") {
            Some(value) => format!(" tag {}", self.maybe_add_error(value, 2)),
            None => String::new(),
        };
        TagClauses { send_tag, receive_tag }
    }

    /// The source of a receive that is meant to match `sender`. It may be a wildcard.
    fn generate_source(&mut self, sender: &str) -> String {
        let sender = self.maybe_add_error(sender, 3);
        if self.draw_one_in(3) {
            self.choose_text(&["any", "any y"])
        } else {
            self.maybe_mutate(&sender, &["0", "PID", "PID - 1", "u"])
        }
    }

    fn generate_payload(&mut self) -> Payload {
        if self.draw_one_in(8) {
            Payload { value: self.choose_text(&["a", "h", "{x, 2}"]), target: self.maybe_mutate("a", &["x"]) }
        } else {
            Payload { value: self.generate_atom(), target: self.maybe_mutate("x", &["a", "a[u]"]) }
        }
    }

    /// Sends and receives that match, unless they are mutated.
    pub fn generate_communication(&mut self) -> String {
        let Payload { value, target } = self.generate_payload();
        let TagClauses { send_tag, receive_tag } = self.generate_tags();
        let root = self.choose_text(&["0", "0", "NPROCS - 1", "u % NPROCS"]);
        let left = "(PID + NPROCS - 1) % NPROCS";
        let right = self.maybe_mutate("(PID + 1) % NPROCS", &["PID + 1", "0"]);
        let peer_loop = format!("for (int p = {}; p < NPROCS; p++) if (p != {root})", self.maybe_mutate("0", &["1"]));
        match self.random.u32(..11) {
            9 | 10 => self.generate_client_server(),
            _ if self.draw_one_in(3 * self.mutation_period) => {
                format!("if ({}) send {value} to {right};", self.generate_condition())
            }
            0 => format!(
                "send {value} to {right}{send_tag}; recv {target} from {}{receive_tag};",
                self.generate_source(left)
            ),
            1 => format!(
                "sendrecv {value} to {right}{send_tag}, {target} from {}{receive_tag};",
                self.generate_source(left)
            ),
            2 => format!(
                "if (PID == {root}) {{ {peer_loop} send {value} to p{send_tag}; \
                 }} else recv {target} from {}{receive_tag};",
                self.generate_source(&root)
            ),
            3 => format!(
                "if (PID != {root}) send {value} to {root}{send_tag}; \
                 else {peer_loop} {{ recv {target} from {}{receive_tag}; {} }}",
                self.generate_source("p"),
                self.generate_local_statement()
            ),
            4 => format!(
                "if (PID > 0) recv {target} from {}{receive_tag}; \
                 if (PID < NPROCS - 1) send {value} to PID + 1{send_tag};",
                self.generate_source("PID - 1")
            ),
            5 => {
                let count = self.choose_text(&["x % 3", "u", "choose(0, 2)"]);
                let source = self.generate_source("0");
                format!(
                    "if (PID == 0) {{ int c = {count}; send c to NPROCS - 1{send_tag}; \
                     while (c > 0) {{ send c to NPROCS - 1{send_tag}; c--; }} }} \
                     if (PID == NPROCS - 1) {{ int c; recv c from 0{receive_tag}; \
                     for (int j = 0; j < c; j++) recv x from {source}{receive_tag}; }}"
                )
            }
            6 => format!(
                "if (PID == 0 && ({0})) send {value} to NPROCS - 1{send_tag}; if (PID == NPROCS - 1 && ({0})) recv \
                    {target} from 0{receive_tag};",
                self.generate_uniform_condition()
            ),
            7 => format!(
                "{{ int b[PID + w] = x, c[]; send b to {right}{send_tag}; recv c from {}{receive_tag}; \
                 y = \\length(c); }}",
                self.generate_source(left)
            ),
            _ => format!(
                "if (PID != 0) {{ send {value} to 0{send_tag}; recv y from 0; }} else for (int p = 1; p < NPROCS; \
                    p++) {{ int q; recv {target} from any q{receive_tag}; send p to q; }}"
            ),
        }
    }

    /// A client whose branches send different requests, and a server whose branches answer them.
    fn generate_client_server(&mut self) -> String {
        let request = self.choose_text(&["choose(0, 2)", "u", "x % 3", "u + w"]);
        let source = self.generate_source("0");
        let argument = self.generate_atom();
        let second_guard = self.maybe_mutate("c == 1", &["c == 1 && w", "c > 0"]);
        let client_guard = self.maybe_mutate("PID == 0", &["PID < 2"]);
        let reply_guard = self.maybe_mutate("c == 1", &["c >= 1", "c == 2"]);
        let third_request =
            self.maybe_mutate("send 2 to NPROCS - 1;", &[";", "send a to NPROCS - 1;", "send 2 to u % NPROCS;"]);
        let receive_reply =
            self.choose_text(&["recv y from NPROCS - 1 tag 2;", "recv y from any tag 2; assume y != 2;"]);
        format!(
            "if (NPROCS > 1 && {client_guard}) {{ int c = {request}; \
             if (c == 0) {{ send 0 to NPROCS - 1; send {argument} to NPROCS - 1; }} \
             else if ({second_guard}) {{ send 1 to NPROCS - 1; {receive_reply} }} else {third_request} }} \
             else if (NPROCS > 1 && PID == NPROCS - 1) {{ int c; recv c from {source}; \
             if ({reply_guard}) send x to 0 tag 2; else if (c == 0) recv x from {source}; {} }}",
            self.generate_assertion()
        )
    }
}
