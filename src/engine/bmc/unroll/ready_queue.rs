//! The processes whose next step may have become enabled.

use std::collections::VecDeque;

use crate::base::index::ProcessId;

/// A FIFO queue without duplicates.
pub struct ReadyQueue {
    queue: VecDeque<ProcessId>,
    is_queued: Vec<bool>,
}

impl ReadyQueue {
    pub fn with_all_processes(process_count: usize) -> ReadyQueue {
        ReadyQueue { queue: ProcessId::all(process_count).collect(), is_queued: vec![true; process_count] }
    }

    pub fn push(&mut self, pid: ProcessId) {
        if !self.is_queued[pid] {
            self.is_queued[pid] = true;
            self.queue.push_back(pid);
        }
    }

    pub fn pop(&mut self) -> Option<ProcessId> {
        let pid = self.queue.pop_front()?;
        self.is_queued[pid] = false;
        Some(pid)
    }
}
