//! The set of visited states. States are stored in the order of discovery, so the set is also the BFS queue.
//!
//! A record holds the parent's ID in 4 bytes, the byte length of the state as a varint, and the state's component IDs
//! as varints.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::collapse::ComponentId;
use crate::base::budget;
use crate::base::index::define_index;

define_index! {
    /// The byte offset of a state's record. A state that was discovered later has a greater ID.
    pub struct StateId;
}

impl StateId {
    pub const FIRST: StateId = StateId::new(0);
    /// Stands for no state, in an empty bucket and as the parent of an initial state.
    const NONE: StateId = StateId::new(u32::MAX as usize);
}

const PARENT_BYTES: usize = size_of::<u32>();
const INITIAL_BUCKET_COUNT: usize = 64;

/// It holds the hash, so that neither growing the table nor a failed lookup has to read the record.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Bucket {
    hash: u32,
    id: StateId,
}

const EMPTY_BUCKET: Bucket = Bucket { hash: 0, id: StateId::NONE };

struct Record<'a> {
    encoded_state: &'a [u8],
    next_id: StateId,
}

/// The bucket that holds a state, or else the empty bucket where it belongs.
struct Probe {
    hash: u32,
    bucket_index: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Insertion {
    pub id: StateId,
    pub is_new: bool,
}

pub struct VisitedSet {
    records: Vec<u8>,
    /// A hash table with linear probing, whose length is a power of two. Cache misses in it dominate the search, and
    /// a library's table cannot be prefetched.
    buckets: Vec<Bucket>,
    state_count: usize,
    last_id: Option<StateId>,
    /// The encoding of the state that was probed last.
    encoded_state: Vec<u8>,
}

impl Default for VisitedSet {
    fn default() -> Self {
        VisitedSet {
            records: Vec::new(),
            buckets: vec![EMPTY_BUCKET; INITIAL_BUCKET_COUNT],
            state_count: 0,
            last_id: None,
            encoded_state: Vec::new(),
        }
    }
}

/// Appends `value` in LEB128.
fn write_varint(bytes: &mut Vec<u8>, mut value: u32) {
    while value >= 0x80 {
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    bytes.push(value as u8);
}

fn read_varint(bytes: &mut &[u8]) -> Option<u32> {
    let mut value = 0;
    let mut shift = 0;
    loop {
        let byte = *bytes.split_off_first()?;
        value |= u32::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(value);
        }
        shift += 7;
    }
}

/// `None` if `id` is the end of `records`.
fn read_record(records: &[u8], id: StateId) -> Option<Record<'_>> {
    let mut remaining = records.get(id.index() + PARENT_BYTES..)?;
    let length = read_varint(&mut remaining)? as usize;
    let next_id = StateId::new(records.len() - remaining.len() + length);
    Some(Record { encoded_state: &remaining[..length], next_id })
}

/// A slot that is allocated later is 0 in all earlier states, so trailing zeros must not distinguish states.
fn trim_trailing_zeros(state: &[ComponentId]) -> &[ComponentId] {
    let length = state.iter().rposition(|&id| id != 0).map_or(0, |last| last + 1);
    &state[..length]
}

fn hash_state(state: &[ComponentId]) -> u32 {
    const FIBONACCI_MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;
    (FxBuildHasher.hash_one(trim_trailing_zeros(state)).wrapping_mul(FIBONACCI_MULTIPLIER) >> 32) as u32
}

/// Where the probe for `hash` starts. It is monotonic in `hash`, so growing the table reads and writes sequentially.
fn initial_bucket(hash: u32, buckets: &[Bucket]) -> usize {
    ((u64::from(hash) * buckets.len() as u64) >> 32) as usize
}

/// The index of the first bucket in the probe sequence of `hash` that is empty or satisfies `is_match`.
fn find_bucket(hash: u32, buckets: &[Bucket], is_match: impl Fn(Bucket) -> bool) -> usize {
    debug_assert!(buckets.len().is_power_of_two());
    let mut index = initial_bucket(hash, buckets);
    while buckets[index] != EMPTY_BUCKET && !is_match(buckets[index]) {
        index = (index + 1) & (buckets.len() - 1);
    }
    index
}

impl VisitedSet {
    pub fn state_count(&self) -> usize {
        self.state_count
    }

    pub fn size_in_bytes(&self) -> usize {
        self.records.len() + size_of_val(self.buckets.as_slice())
    }

    pub fn last_id(&self) -> Option<StateId> {
        self.last_id
    }

    /// Whether `id` is just past the last record.
    pub fn is_end(&self, id: StateId) -> bool {
        id.index() == self.records.len()
    }

    /// Prefetches the bucket at which a lookup of `state` starts.
    pub fn prefetch(&self, state: &[ComponentId]) {
        prefetch_index::prefetch_index(&self.buckets, initial_bucket(hash_state(state), &self.buckets));
    }

    /// Looks `state` up, and leaves its encoding in `self.encoded_state`.
    fn probe(&mut self, state: &[ComponentId]) -> Probe {
        budget::consume_fuel(2 + state.len() as u64 / 16);
        let hash = hash_state(state);
        // As a local, the vector's length and pointer stay in registers.
        let mut encoded_state = std::mem::take(&mut self.encoded_state);
        encoded_state.clear();
        for &id in trim_trailing_zeros(state) {
            write_varint(&mut encoded_state, id);
        }
        let bucket_index = find_bucket(hash, &self.buckets, |bucket| {
            bucket.hash == hash
                && read_record(&self.records, bucket.id).is_some_and(|record| record.encoded_state == encoded_state)
        });
        self.encoded_state = encoded_state;
        Probe { hash, bucket_index }
    }

    pub fn find(&mut self, state: &[ComponentId]) -> Option<StateId> {
        let Probe { bucket_index, .. } = self.probe(state);
        let bucket = self.buckets[bucket_index];
        (bucket != EMPTY_BUCKET).then_some(bucket.id)
    }

    /// Adds `state` unless it is present. A state keeps the `parent` of its first insertion.
    pub fn insert(&mut self, state: &[ComponentId], parent: Option<StateId>) -> Insertion {
        let Probe { hash, bucket_index } = self.probe(state);
        let bucket = self.buckets[bucket_index];
        if bucket != EMPTY_BUCKET {
            return Insertion { id: bucket.id, is_new: false };
        }
        let id = StateId::new(self.records.len());
        self.buckets[bucket_index] = Bucket { hash, id };
        self.state_count += 1;
        // The maximum load factor is 3/4.
        if 4 * self.state_count > 3 * self.buckets.len() {
            self.grow_table();
        }
        self.records.extend((parent.unwrap_or(StateId::NONE).index() as u32).to_le_bytes());
        write_varint(&mut self.records, self.encoded_state.len() as u32);
        self.records.extend_from_slice(&self.encoded_state);
        self.last_id = Some(id);
        Insertion { id, is_new: true }
    }

    fn grow_table(&mut self) {
        let mut new_buckets = vec![EMPTY_BUCKET; 2 * self.buckets.len()];
        for &bucket in self.buckets.iter().filter(|&&bucket| bucket != EMPTY_BUCKET) {
            let index = find_bucket(bucket.hash, &new_buckets, |_| false);
            new_buckets[index] = bucket;
        }
        self.buckets = new_buckets;
    }

    /// Decodes state `id` into `state` and returns the ID after it. `None` if `id` is the end.
    pub fn read_state(&self, id: StateId, state: &mut Vec<ComponentId>) -> Option<StateId> {
        let Record { mut encoded_state, next_id } = read_record(&self.records, id)?;
        state.clear();
        while let Some(component_id) = read_varint(&mut encoded_state) {
            state.push(component_id);
        }
        Some(next_id)
    }

    /// `None` for an initial state.
    pub fn parent(&self, id: StateId) -> Option<StateId> {
        let bytes = self.records[id.index()..].first_chunk()?;
        let parent = StateId::new(u32::from_le_bytes(*bytes) as usize);
        (parent != StateId::NONE).then_some(parent)
    }

    /// The IDs less than `end`, in increasing order.
    pub fn ids_before(&self, end: StateId) -> Vec<StateId> {
        std::iter::successors(Some(StateId::FIRST), |&id| Some(read_record(&self.records, id)?.next_id))
            .take_while(|&id| id < end)
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn varints_round_trip() {
        for (value, expected_length) in [(0, 1), (0x7f, 1), (0x80, 2), (0x3fff, 2), (0x4000, 3), (u32::MAX, 5)] {
            let mut bytes = Vec::new();
            write_varint(&mut bytes, value);
            assert_eq!(bytes.len(), expected_length);
            assert_eq!(read_varint(&mut bytes.as_slice()), Some(value));
        }
    }

    #[test]
    fn a_duplicate_keeps_its_id_and_its_parent() {
        let mut visited = VisitedSet::default();
        let root = visited.insert(&[1], None).id;
        let child = visited.insert(&[2], Some(root)).id;
        assert_eq!(visited.insert(&[1], Some(child)), Insertion { id: root, is_new: false });
        assert_eq!(visited.parent(root), None);
        assert_eq!(visited.parent(child), Some(root));
        assert_eq!(visited.last_id(), Some(child));
    }

    #[test]
    fn only_trailing_zeros_are_ignored() {
        let mut visited = VisitedSet::default();
        let empty = visited.insert(&[], None).id;
        let id = visited.insert(&[3, 0], None).id;
        assert_eq!(visited.find(&[0, 0]), Some(empty));
        assert_eq!(visited.find(&[3]), Some(id));
        assert_eq!(visited.find(&[3, 0, 0]), Some(id));
        assert_eq!(visited.find(&[0, 3]), None);
    }

    #[test]
    fn states_with_equal_hashes_are_distinct() {
        let mut states_by_hash = rustc_hash::FxHashMap::default();
        let mut random = fastrand::Rng::with_seed(0);
        let (first, second) = loop {
            let state = [random.u32(..), random.u32(..), random.u32(..)];
            if let Some(earlier) = states_by_hash.insert(hash_state(&state), state) {
                break (earlier, state);
            }
        };
        let mut visited = VisitedSet::default();
        let first_id = visited.insert(&first, None).id;
        assert!(visited.insert(&second, None).is_new);
        assert_eq!(visited.find(&first), Some(first_id));
    }

    #[test]
    fn states_are_read_in_insertion_order_after_the_table_grows() {
        let states: Vec<[ComponentId; 3]> = (0..1_000).map(|index| [index % 7, index * 1_000, 1]).collect();
        let mut visited = VisitedSet::default();
        let ids: Vec<StateId> = states.iter().map(|state| visited.insert(state, None).id).collect();
        assert_eq!(visited.state_count(), states.len());

        let mut cursor = StateId::FIRST;
        let mut state = Vec::new();
        for expected in &states {
            assert_eq!(visited.find(expected), Some(cursor));
            cursor = visited.read_state(cursor, &mut state).unwrap();
            assert_eq!(state, expected);
        }
        assert!(visited.is_end(cursor));
        assert_eq!(visited.read_state(cursor, &mut state), None);
        assert_eq!(visited.ids_before(cursor), ids);
    }
}
