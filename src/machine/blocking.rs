//! Decides whether a process is enabled, and describes why it is not.

use super::Machine;
use super::choice::NoChoices;
use super::execution::BlockedProcess;
use super::state::{StateComponent, StopReason};
use crate::base::index::ProcessId;
use crate::ir::Op;
use crate::semantics::communication::{ChannelId, PendingSend, ReceivePattern};
use crate::semantics::{AbortKind, EnablingCondition, StepAborts};
use crate::smt::term::Term;

/// Why a process is not enabled.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum BlockReason {
    Finished,
    Stopped(StopReason),
    NoMessage(ReceivePattern),
    NoBufferSpace(ChannelId),
    AwaitConditionFalse,
    /// In a contract stub: this process has not entered the call.
    PeerNotEntered(ProcessId),
}

impl Machine<'_> {
    /// What process `pid` needs for its next step, whether or not that holds.
    pub fn enabling_condition(&mut self, pid: ProcessId) -> EnablingCondition {
        let mut aborts = StepAborts::default();
        self.with_interpreter(pid, &mut NoChoices, &mut aborts, |interpreter| interpreter.enabling_condition()).result
    }

    /// Returns `None` if process `pid` is enabled.
    pub fn block_reason(&mut self, pid: ProcessId) -> Option<BlockReason> {
        if let Some(reason) = self.state.stopped[pid] {
            return Some(BlockReason::Stopped(reason));
        }
        match self.state.processes[pid].instruction(&self.harness.program).op {
            Op::Exit => Some(BlockReason::Finished),
            Op::Await(_) => self.check_await(pid),
            Op::Receive { .. } | Op::WaitSend { .. } | Op::ContractStub => self.check_enabling_condition(pid),
            Op::Skip
            | Op::Declare { .. }
            | Op::Assign { .. }
            | Op::Branch { .. }
            | Op::Jump(_)
            | Op::EnterLoop { .. }
            | Op::BeginIteration { .. }
            | Op::Call { .. }
            | Op::Return(_)
            | Op::Send { .. }
            | Op::Assert(_)
            | Op::Assume(_)
            | Op::Print(_)
            | Op::Emit { .. } => None,
        }
    }

    /// Executes the `await`, which changes only the `pc`, and restores that. A run-time error in the condition
    /// leaves the process enabled, so that its step reports the error.
    fn check_await(&mut self, pid: ProcessId) -> Option<BlockReason> {
        let pc = self.state.processes[pid].pc();
        let mut aborts = StepAborts::default();
        self.with_interpreter(pid, &mut NoChoices, &mut aborts, |interpreter| interpreter.execute());
        self.state.processes[pid].frame_mut().pc = pc;
        let is_blocked = matches!(aborts.list.first()?.kind, AbortKind::Blocked);
        is_blocked.then_some(BlockReason::AwaitConditionFalse)
    }

    fn check_enabling_condition(&mut self, pid: ProcessId) -> Option<BlockReason> {
        match self.enabling_condition(pid) {
            EnablingCondition::Always => None,
            EnablingCondition::MessageAvailable(pattern) => {
                if let Some(sender) = pattern.constant_source() {
                    self.instrumentation.record_access(StateComponent::Channel(pattern.channel_from(sender)));
                }
                if self.state.global.network.has_match(pattern) { None } else { Some(BlockReason::NoMessage(pattern)) }
            }
            EnablingCondition::BufferSpace(sends) => self.find_full_channel(&sends).map(BlockReason::NoBufferSpace),
            EnablingCondition::PeersEntered(peers) => {
                self.instrumentation.record_access(StateComponent::CollectiveQueue);
                let queue = &self.state.global.collective_queue;
                let absent_peer = peers.iter().find(|peer| !queue.has_entered(peer.pid, pid))?;
                Some(BlockReason::PeerNotEntered(absent_peer.pid))
            }
        }
    }

    /// Returns the channel of the first of the `sends` that cannot complete.
    fn find_full_channel(&mut self, sends: &[PendingSend]) -> Option<ChannelId> {
        for channel in sends.iter().filter_map(|send| send.envelope.to_channel()) {
            self.instrumentation.record_access(StateComponent::Channel(channel));
            if !self.state.global.network.has_buffer_space(channel, self.harness.program.buffer) {
                return Some(channel);
            }
        }
        None
    }

    /// Returns the processes that wait for another one. Finished and stopped processes do not.
    pub(super) fn find_blocked_processes(&mut self) -> Vec<BlockedProcess> {
        ProcessId::all(self.process_count()).filter_map(|pid| self.describe_blocked_process(pid)).collect()
    }

    fn describe_blocked_process(&mut self, pid: ProcessId) -> Option<BlockedProcess> {
        let block_reason = self.block_reason(pid)?;
        let program = &self.harness.program;
        let describe_tag = |tag: Term| if tag == Term::ZERO { String::new() } else { format!(" with tag {tag}") };
        let describe_peer = |peer: ProcessId| {
            if peer == pid {
                "itself".to_owned()
            } else if self.state.processes[peer].is_finished(program) {
                format!("process {peer}, which has finished")
            } else {
                format!("process {peer}")
            }
        };
        let reason = match block_reason {
            BlockReason::Finished | BlockReason::Stopped(_) => return None,
            BlockReason::NoMessage(pattern) => {
                let sender = pattern.constant_source().map_or("any process".into(), describe_peer);
                format!("waits for a message{} from {sender}", describe_tag(pattern.tag))
            }
            BlockReason::NoBufferSpace(channel) => {
                format!("is blocked in a send{} to {}", describe_tag(channel.tag), describe_peer(channel.destination))
            }
            BlockReason::AwaitConditionFalse => "waits for a condition that is false".into(),
            BlockReason::PeerNotEntered(peer) => format!("waits for {} to enter the call", describe_peer(peer)),
        };
        let span = self.state.processes[pid].instruction(program).span;
        Some(BlockedProcess { pid, span, reason, is_in_send: matches!(block_reason, BlockReason::NoBufferSpace(_)) })
    }
}
