//! Random uses of shared variables, and invariants and goals about them.

use super::{Generator, ProgramKind};

#[derive(Clone, Copy)]
enum PropertyKind {
    Invariant,
    Goal,
}

/// Predicates that read the contents of scalar messages.
const MESSAGE_PREDICATES: [&str; 3] = [
    "(\\forall m in \\channel(PID, (PID + 1) % NPROCS); m != 2)",
    "(\\sum m in \\channel(0, NPROCS - 1); m) <= 2",
    "(\\length(\\channel(PID, PID)) > 0 ==> \\channel(PID, PID)[0] < 3)",
];

impl Generator {
    fn generate_update(&mut self) -> String {
        match self.random.u32(..6) {
            0 | 1 => format!("{} = {} % 3;", self.choose_text(&["s", "t[w]", "t[PID % 2]"]), self.generate_integer()),
            2 => "s = (s + 1) % 3;".into(),
            3 => format!("{} = {};", self.choose_text(&["x", "g"]), self.choose_text(&["s", "t[0]", "t[w]"])),
            4 => self.choose_text(&["t = {s, x % 2};", "a = t;", "if (s == PID) t[1] = 1;"]),
            _ => self.generate_local_statement(),
        }
    }

    pub fn generate_shared_statement(&mut self) -> String {
        let mut label = String::new();
        if self.draw_one_in(3) {
            label = self.generate_name("L");
            self.labels.push(label.clone());
            label += ": ";
        }
        let event = if self.has_events { self.generate_emit() } else { String::new() };
        let statement = match self.random.u32(..12) {
            0 => format!("await {};", self.choose_text(&["s != 1", "s == PID % 2", "t[0] <= s", "s < 2 || x > 0"])),
            1 => format!("atomic {{ {} {event} {} }}", self.generate_update(), self.generate_update()),
            2 => format!(
                "atomic {{ await s != 1; s = 1; }} {} s = {};",
                self.generate_update(),
                self.maybe_mutate("0", &["1"])
            ),
            3 => format!(
                "atomic {{ {} {event} assume {}; {} }}",
                self.generate_update(),
                self.generate_condition(),
                self.generate_update()
            ),
            4 => format!(
                "atomic {{ send x to (PID + 1) % NPROCS; {} }} atomic {{ recv x from any; {} }}",
                self.generate_update(),
                self.generate_update()
            ),
            5 => format!(
                "while ({}) {}",
                self.choose_text(&["s == 1", "t[0] > s", "s != PID % 2"]),
                self.choose_text(&[";", "s = 0;", "y = 0;"])
            ),
            6 => format!(
                "send s to PID; recv {} from {};",
                self.choose_text(&["s", "x", "t[w]"]),
                self.choose_text(&["PID", "PID + s - s", "any"])
            ),
            _ => self.generate_update(),
        };
        label + &statement
    }

    fn generate_state_predicate(&mut self, property_kind: PropertyKind) -> String {
        let label = if self.labels.is_empty() {
            "true".to_owned()
        } else {
            format!("\\at({})", self.labels[self.random.usize(..self.labels.len())])
        };
        let limit = match property_kind {
            PropertyKind::Goal => self.random.i32(0..3),
            PropertyKind::Invariant => self.random.i32(1..5),
        };
        match self.random.u32(..8) {
            0 => format!("s + t[0] <= {limit}"),
            1 => format!("(\\sum p in 0 .. NPROCS - 1; ({label})@p) <= {limit}"),
            2 => format!("({label} ==> {} != {limit})", self.choose_text(&["s", "g", "t[1]"])),
            3 => format!("g@0 + g != {limit}"),
            4 => format!("\\length(\\channel(PID, (PID + 1) % NPROCS)) < {limit}"),
            5 => format!("(!{label} || g@(NPROCS - 1) <= s + {limit} - 1)"),
            6 => format!(
                "(\\{} i in 0 .. \\length(\\channel(0, NPROCS - 1)) - 1; i != {limit})",
                self.choose_text(&["forall", "forall", "exists"])
            ),
            _ => format!("-3 <= {} <= {limit}", self.choose_text(&["s", "g", "t[0]", "h[0]"])),
        }
    }

    /// Invariants, and perhaps a goal. If the program `sends_arrays`, no property may read the contents of a message.
    pub fn generate_properties(&mut self, sends_arrays: bool) -> String {
        let min_invariant_count = usize::from(self.kind == ProgramKind::Invariants);
        let invariant_count = self.random.usize(min_invariant_count..3);
        let mut source = String::new();
        for index in 0..invariant_count {
            let predicate = if !sends_arrays && self.draw_one_in(4) {
                self.choose_text(&MESSAGE_PREDICATES)
            } else {
                self.generate_state_predicate(PropertyKind::Invariant)
            };
            source += &format!("invariant i{index}: {predicate};\n");
        }
        if self.draw_one_in(4) {
            source += &format!("reachable goal: !({});\n", self.generate_state_predicate(PropertyKind::Goal));
        }
        source
    }
}
