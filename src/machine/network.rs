//! The messages in transit.
//!
//! Architecture invariant: this is the one operational definition of matching and of send completion. It applies
//! the conditions of `semantics::communication` to concrete envelopes, and the rest of the machine only calls it.

use std::collections::{BTreeMap, VecDeque};

use crate::base::index::ProcessId;
use crate::base::source::Span;
use crate::ir::{Buffer, Type};
use crate::semantics::Value;
use crate::semantics::communication::{ChannelId, ReceivePattern, has_buffer_space};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Message {
    pub payload: Value,
    pub ty: Type,
    /// The `send` statement.
    pub span: Span,
}

/// One FIFO queue for each channel. With another item type, it holds metadata for each message in transit.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Network<T = Message> {
    /// Holds no empty queue, so equal contents give equal values.
    queues: BTreeMap<ChannelId, VecDeque<T>>,
}

impl<T> Default for Network<T> {
    fn default() -> Self {
        Network { queues: BTreeMap::new() }
    }
}

impl<T> Network<T> {
    /// Appends `item` to `channel`. A send always does this at once, even if it then waits for buffer space.
    pub fn send(&mut self, channel: ChannelId, item: T) {
        self.queues.entry(channel).or_default().push_back(item);
    }

    /// Removes the oldest item of `channel`, which must have one.
    pub fn receive(&mut self, channel: ChannelId) -> T {
        let queue = self.queues.get_mut(&channel).expect("a receive is executed only when it is enabled");
        let oldest = queue.pop_front().expect("empty queues are removed");
        if queue.is_empty() {
            self.queues.remove(&channel);
        }
        oldest
    }

    /// The non-empty channels that a concrete `pattern` matches, in the order of their senders.
    pub fn matching_channels(&self, pattern: ReceivePattern) -> impl Iterator<Item = ChannelId> {
        // The order of `ChannelId` makes the candidates adjacent. The range is only an index: `matches` decides.
        let sender = pattern.constant_source();
        let first = pattern.channel_from(sender.unwrap_or(ProcessId::new(0)));
        let last = pattern.channel_from(sender.unwrap_or(ProcessId::new(u32::MAX as usize)));
        let candidates = self.queues.range(first..=last).map(|(&channel, _)| channel);
        candidates.filter(move |channel| pattern.matches(&channel.envelope()).is_true())
    }

    /// Whether a receive with a concrete `pattern` is enabled.
    pub fn has_match(&self, pattern: ReceivePattern) -> bool {
        self.matching_channels(pattern).next().is_some()
    }

    /// Whether a waiting send on `channel` can complete.
    pub fn has_buffer_space(&self, channel: ChannelId, buffer: Buffer) -> bool {
        let channel_length = self.queue(channel).map_or(0, VecDeque::len);
        has_buffer_space(buffer, channel_length.into()).is_true()
    }

    /// `None` if the channel is empty.
    pub fn queue(&self, channel: ChannelId) -> Option<&VecDeque<T>> {
        self.queues.get(&channel)
    }

    pub fn set_queue(&mut self, channel: ChannelId, queue: VecDeque<T>) {
        if queue.is_empty() {
            self.queues.remove(&channel);
        } else {
            self.queues.insert(channel, queue);
        }
    }

    /// The non-empty channels, with their items oldest first.
    pub fn queues(&self) -> impl Iterator<Item = (ChannelId, &VecDeque<T>)> {
        self.queues.iter().map(|(&channel, queue)| (channel, queue))
    }

    pub fn items_mut(&mut self) -> impl Iterator<Item = (ChannelId, &mut T)> {
        self.queues.iter_mut().flat_map(|(&channel, queue)| queue.iter_mut().map(move |item| (channel, item)))
    }

    /// The items in all channels to process `pid`.
    pub fn items_addressed_to_mut(&mut self, pid: ProcessId) -> impl Iterator<Item = (ChannelId, &mut T)> {
        self.items_mut().filter(move |(channel, _)| channel.envelope().is_addressed_to(pid).is_true())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PROCESS_COUNT: usize = 4;

    fn make_channel(source: usize, destination: usize, tag: i64) -> ChannelId {
        ChannelId { source: ProcessId::new(source), destination: ProcessId::new(destination), tag: tag.into() }
    }

    fn make_wildcard(receiver: usize, tag: i64) -> ReceivePattern {
        ReceivePattern { receiver: ProcessId::new(receiver), source: None, tag: tag.into() }
    }

    fn make_network(channels: &[ChannelId]) -> Network<()> {
        let mut network = Network::default();
        for &channel in channels {
            network.send(channel, ());
        }
        network
    }

    #[test]
    fn each_channel_is_fifo() {
        let untagged = make_channel(0, 1, 0);
        let tagged = make_channel(0, 1, 7);
        let mut network = Network::default();
        network.send(untagged, "first");
        network.send(tagged, "second");
        network.send(untagged, "third");
        assert_eq!(network.receive(tagged), "second");
        assert_eq!(network.receive(untagged), "first");
        assert_eq!(network.receive(untagged), "third");
    }

    #[test]
    fn drained_network_equals_empty_network() {
        let channel = make_channel(0, 1, 0);
        let mut network = make_network(&[channel]);
        network.receive(channel);
        assert_eq!(network, Network::default());
        network.set_queue(channel, VecDeque::new());
        assert_eq!(network, Network::default());
    }

    #[test]
    fn wildcard_matches_each_sender_once_with_its_receiver_and_tag() {
        let from_0 = make_channel(0, 1, 5);
        let from_3 = make_channel(3, 1, 5);
        let other_tag = make_channel(2, 1, 6);
        let other_receiver = make_channel(2, 0, 5);
        let network = make_network(&[from_3, other_tag, from_0, other_receiver, from_3]);
        let candidates: Vec<ChannelId> = network.matching_channels(make_wildcard(1, 5)).collect();
        assert_eq!(candidates, [from_0, from_3]);
        assert!(!network.has_match(make_wildcard(1, 4)));
        assert!(network.has_match(make_wildcard(1, 5).with_source(ProcessId::new(3))));
        assert!(!network.has_match(make_wildcard(1, 5).with_source(ProcessId::new(2))));
    }

    /// The range lookup must not omit a channel that the pattern matches.
    #[test]
    fn matching_channels_agrees_with_receive_pattern() {
        let tags = [-1, 0, 1];
        let mut channels = Vec::new();
        for (source, destination, tag) in itertools::iproduct!(0..PROCESS_COUNT, 0..PROCESS_COUNT, tags) {
            channels.push(make_channel(source, destination, tag));
        }
        let network = make_network(&channels);
        for (receiver, tag) in itertools::iproduct!(0..PROCESS_COUNT, tags) {
            let wildcard = make_wildcard(receiver, tag);
            let directed = ProcessId::all(PROCESS_COUNT).map(|sender| wildcard.with_source(sender));
            for pattern in directed.chain([wildcard]) {
                let mut expected = channels.clone();
                expected.retain(|channel| pattern.matches(&channel.envelope()).is_true());
                assert!(!expected.is_empty());
                assert_eq!(network.matching_channels(pattern).collect::<Vec<_>>(), expected, "{pattern:?}");
            }
        }
    }

    #[test]
    fn send_completes_when_its_channel_is_within_capacity() {
        let channel = make_channel(0, 1, 0);
        let mut network = make_network(&[channel, channel, make_channel(0, 1, 1)]);
        assert!(network.has_buffer_space(channel, Buffer::Unbounded));
        assert!(network.has_buffer_space(channel, Buffer::Holds(2)));
        assert!(!network.has_buffer_space(channel, Buffer::Holds(1)));
        network.receive(channel);
        assert!(network.has_buffer_space(channel, Buffer::Holds(1)));
    }

    #[test]
    fn rendezvous_send_completes_when_its_message_is_received() {
        let channel = make_channel(0, 1, 0);
        for buffer in [Buffer::Holds(0), Buffer::Any] {
            let mut network = make_network(&[channel]);
            assert!(!network.has_buffer_space(channel, buffer));
            network.receive(channel);
            assert!(network.has_buffer_space(channel, buffer));
        }
    }
}
