//! What a contract can read at the entry or the exit of a call.

use crate::base::index::ProcessId;
use crate::semantics::{ProcessView, Value};

/// The boundary of a call at which clauses are evaluated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Boundary {
    Entry,
    Exit,
}

/// The values of one process that a contract can read at an entry or an exit.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Snapshot {
    /// The parameters at entry.
    pub parameters: Vec<Value>,
    /// The globals at entry.
    pub old_globals: Vec<Value>,
    pub globals: Vec<Value>,
    /// Undefined at an entry.
    pub result: Value,
}

impl Snapshot {
    pub fn view(&self, pid: ProcessId) -> ProcessView<'_> {
        ProcessView {
            pid,
            globals: &self.globals,
            locals: &[],
            parameters: &self.parameters,
            old_globals: &self.old_globals,
            result: &self.result,
        }
    }

    /// The view of each process, given `snapshots` indexed by process ID.
    pub fn views(snapshots: &[Snapshot]) -> Vec<ProcessView<'_>> {
        ProcessId::enumerate(snapshots).map(|(pid, snapshot)| snapshot.view(pid)).collect()
    }

    pub fn values(&self) -> impl Iterator<Item = &Value> {
        self.parameters.iter().chain(&self.old_globals).chain(&self.globals).chain([&self.result])
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.parameters.iter_mut().chain(&mut self.old_globals).chain(&mut self.globals).chain([&mut self.result])
    }
}
