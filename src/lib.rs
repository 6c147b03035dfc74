//! A bounded model checker for MiniMP: copies of one C-like program that talk over FIFO channels.
//!
//! Parse a [`Program`], check it, and read the [`Report`]:
//!
//! ```
//! use minimp::{Kind, Options, Program, Verdict};
//!
//! let text = "int main() { int x; recv x from (PID + 1) % NPROCS; }";
//! let mut options = Options::default();
//! options.nprocs = Some(2..=2);
//!
//! let report = Program::parse("wait.mmp", text, &options)?.check();
//! assert_eq!(report.verdict(), Verdict::Violation);
//! assert_eq!(report.kind(), Some(Kind::Deadlock));
//! assert!(report.to_string().contains("process 0 waits for a message from process 1"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Limits on time and memory end a computation by unwinding, so the crate needs `panic = "unwind"`.

#![warn(missing_docs)]

// `docs/architecture.md` gives the order of these layers. Each imports only from those before it.
mod api;
mod base;
mod cli;
mod driver;
mod engine;
mod frontend;
mod ir;
mod machine;
mod report;
mod semantics;
mod smt;
#[cfg(test)]
mod testing;

pub use api::{Program, Report};
pub use base::verdict::{Kind, Verdict};
#[doc(hidden)]
pub use cli::main as run_command_line;
pub use driver::{Engine, Options};
pub use ir::Buffer;
