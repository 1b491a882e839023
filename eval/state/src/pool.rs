//! The values that states are made of, each stored once, in a form that every worker can read without a lock.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use fixedbitset::FixedBitSet;
use primed_model::Symbol;
use primed_value::{Attempt, Problem, internal, order};
use serde::{Deserialize, Serialize};

/// A small value itself, or the place of a node. Equal values have equal references.
///
/// The lowest bit says whether it is a node, and the next whether there is a model value anywhere in it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Ref(pub u32);

/// What a reference stands for.
pub enum Referent {
    Nothing,
    Bool(bool),
    Int(i64),
    Str(Symbol),
    /// One that has no type.
    Model(Symbol),
    Node,
}

const NODE: u32 = 1;
const MODELS: u32 = 2;
const INTEGER: u32 = 4;
const STRING: u32 = 8;
const BOOLEAN: u32 = 12;
const TAG_BITS: u32 = 4;

impl Ref {
    pub const NOTHING: Self = Self(0);

    pub fn boolean(truth: bool) -> Self {
        Self(u32::from(truth) << TAG_BITS | BOOLEAN)
    }

    #[inline]
    pub fn integer(number: i64) -> Option<Self> {
        let shifted = i32::try_from(number).ok()?.checked_mul(1 << TAG_BITS)?;
        Some(Self(shifted.cast_unsigned() | INTEGER))
    }

    /// The key of a sequence's element, counted from 0. No node is so long that it would not fit.
    #[inline]
    pub fn index(at: usize) -> Self {
        Self((at as u32 + 1) << TAG_BITS | INTEGER)
    }

    pub fn string(symbol: Symbol) -> Option<Self> {
        Some(Self(symbol.0.checked_mul(1 << TAG_BITS)? | STRING))
    }

    pub fn model(symbol: Symbol) -> Option<Self> {
        Some(Self(symbol.0.checked_mul(1 << TAG_BITS)? | MODELS))
    }

    #[inline]
    pub fn is_node(self) -> bool {
        self.0 & NODE != 0
    }

    #[inline]
    pub fn has_models(self) -> bool {
        self.0 & MODELS != 0
    }

    #[inline]
    pub fn referent(self) -> Referent {
        match self.0 % (1 << TAG_BITS) {
            _ if self.is_node() => Referent::Node,
            MODELS => Referent::Model(Symbol(self.0 >> TAG_BITS)),
            INTEGER => Referent::Int((self.0.cast_signed() >> TAG_BITS).into()),
            STRING => Referent::Str(Symbol(self.0 >> TAG_BITS)),
            BOOLEAN => Referent::Bool(self.0 >> TAG_BITS != 0),
            _ => Referent::Nothing,
        }
    }

    /// Of its node's first word.
    fn position(self) -> usize {
        (self.0 >> 2) as usize * ALIGNMENT
    }
}

/// A set holds its elements, and a scalar its length and bytes. The others hold pairs of a key and a value. Elements
/// and keys are in the order of their references, which is quicker to restore than that of their values.
#[derive(Clone, Copy, PartialEq, Eq, strum::FromRepr)]
#[repr(u32)]
pub enum NodeKind {
    Set = 1,
    /// Also a record or a tuple.
    Function,
    Map,
    List,
    /// Its one key is the tag.
    Variant,
    Scalar,
    /// A scalar that is a model value.
    Model,
}

#[derive(Clone, Copy)]
pub struct Stored<'a> {
    pub kind: NodeKind,
    words: &'a [AtomicU32],
}

impl<'a> Stored<'a> {
    #[inline]
    pub fn words(self) -> impl ExactSizeIterator<Item = u32> + 'a {
        self.words.iter().map(|word| word.load(Ordering::Relaxed))
    }

    /// The keys with their values, or the elements with nothing.
    #[inline]
    pub fn entries(self) -> impl ExactSizeIterator<Item = (Ref, Ref)> + 'a {
        let (is_set, part) = (self.kind == NodeKind::Set, |word: &AtomicU32| Ref(word.load(Ordering::Relaxed)));
        self.words
            .chunks_exact(if is_set { 1 } else { 2 })
            .map(move |entry| (part(&entry[0]), entry.get(1).map_or(Ref::NOTHING, part)))
    }

    pub fn is_scalar(self) -> bool {
        matches!(self.kind, NodeKind::Scalar | NodeKind::Model)
    }
}

/// A node starts at a multiple of so many words, so that 30 bits can place one in 16 GiB.
const ALIGNMENT: usize = 4;
const KIND_BITS: u32 = 3;
const LONGEST_NODE: usize = 1 << 27;
/// Each segment is as long as all before it, so the words never move.
const FIRST_SEGMENT_BITS: u32 = 14;
const SEGMENTS: usize = 33 - FIRST_SEGMENT_BITS as usize;
const SHARDS: usize = 256;

/// Each entry is a node's hash and its reference, or nothing. Most look-ups wait for memory, and with linear probing
/// they do so once.
#[derive(Default)]
#[repr(align(64))]
struct Shard {
    entries: Box<[(u32, Ref)]>,
    count: usize,
}

impl Shard {
    /// The node with this hash that passes the test, or else the place for it.
    #[inline]
    fn find(&self, hash: u32, is_same: impl Fn(Ref) -> bool) -> Result<Ref, usize> {
        let mut at = hash as usize;
        loop {
            at &= self.entries.len() - 1;
            match self.entries[at] {
                (_, Ref::NOTHING) => return Err(at),
                (own, node) if own == hash && is_same(node) => return Ok(node),
                _ => at += 1,
            }
        }
    }

    fn grow_into(&mut self, larger: Box<[(u32, Ref)]>) {
        for (hash, node) in
            std::mem::replace(&mut self.entries, larger).into_iter().filter(|(_, node)| *node != Ref::NOTHING)
        {
            if let Err(at) = self.find(hash, |_| false) {
                self.entries[at] = (hash, node);
            }
        }
    }
}

pub struct Pool {
    segments: [OnceLock<Box<[AtomicU32]>>; SEGMENTS],
    /// The first word that is free.
    end: AtomicUsize,
    shards: Box<[Mutex<Shard>]>,
}

impl Default for Pool {
    fn default() -> Self {
        Self { segments: Default::default(), end: 0.into(), shards: (0..SHARDS).map(|_| Mutex::default()).collect() }
    }
}

/// The segment that has a word, and the position at which that starts.
#[inline]
fn segment_of(position: usize) -> (usize, usize) {
    let number = (usize::BITS - (position >> FIRST_SEGMENT_BITS).leading_zeros()) as usize;
    (number, ((1 << number) >> 1) << FIRST_SEGMENT_BITS)
}

fn segment_length(start: usize) -> usize {
    start.max(1 << FIRST_SEGMENT_BITS)
}

#[inline]
fn hash_node(kind: NodeKind, words: &[u32]) -> u64 {
    let (pairs, last) = words.as_chunks::<2>();
    let sum = pairs.iter().fold(kind as u64, |sum, [a, b]| order::mix(sum, u64::from(*a) << 32 | u64::from(*b)));
    order::mix(sum, last.first().map_or(0, |word| u64::from(*word)) | (words.len() as u64) << 32)
}

fn reference(position: usize, kind: NodeKind, words: &[u32]) -> Ref {
    let models = match kind {
        NodeKind::Scalar => 0,
        NodeKind::Model => MODELS,
        _ => words.iter().fold(0, |all, word| all | word) & MODELS,
    };
    Ref(((position / ALIGNMENT) as u32) << 2 | models | NODE)
}

impl Pool {
    fn shard(&self, at: usize) -> MutexGuard<'_, Shard> {
        self.shards[at % SHARDS].lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn bytes(&self) -> usize {
        4 * self.end.load(Ordering::Relaxed)
            + (0..SHARDS).map(|at| size_of_val(&*self.shard(at).entries)).sum::<usize>()
    }

    #[inline]
    fn node_at(&self, position: usize) -> Option<Stored<'_>> {
        let (segment, start) = segment_of(position);
        let (header, rest) = self.segments.get(segment)?.get()?.get(position - start..)?.split_first()?;
        let header = header.load(Ordering::Relaxed);
        Some(Stored {
            kind: NodeKind::from_repr(header % (1 << KIND_BITS))?,
            words: rest.get(..(header >> KIND_BITS) as usize)?,
        })
    }

    #[inline]
    pub fn node(&self, reference: Ref) -> Attempt<Stored<'_>> {
        let node = reference.is_node().then(|| self.node_at(reference.position())).flatten();
        node.ok_or_else(|| internal("a state refers to a value that is not stored"))
    }

    /// Finds room that lies within one segment.
    fn allocate(&self, length: usize) -> Option<usize> {
        let length = length.next_multiple_of(ALIGNMENT);
        let fitting = |mut position: usize| loop {
            let (_, start) = segment_of(position);
            match start + segment_length(start) {
                end if position + length <= end => return position,
                end => position = end,
            }
        };
        let claim = |end| Some(fitting(end) + length).filter(|end| segment_of(end - 1).0 < SEGMENTS);
        self.end.fetch_update(Ordering::Relaxed, Ordering::Relaxed, claim).ok().map(fitting)
    }

    /// The words from this one to the end of its segment.
    fn words_from(&self, position: usize) -> &[AtomicU32] {
        let (segment, start) = segment_of(position);
        let words =
            self.segments.get(segment).map(|it| it.get_or_init(|| bytemuck::zeroed_slice_box(segment_length(start))));
        words.map_or(&[], |words| &words[position - start..])
    }

    fn store(&self, position: usize, kind: NodeKind, words: &[u32]) {
        let all = [(words.len() as u32) << KIND_BITS | kind as u32].into_iter().chain(words.iter().copied());
        self.words_from(position).iter().zip(all).for_each(|(place, word)| place.store(word, Ordering::Relaxed));
    }

    /// The system may take milliseconds to give a huge page, and every worker would wait for the one at the end. So
    /// whoever passes a mark in a large pool asks for a page further on.
    fn reach_ahead(&self, stored: Range<usize>) {
        const MARK: usize = 1 << 18;
        const AHEAD: usize = 4 * MARK;
        if stored.start / MARK != stored.end / MARK && stored.start >= 2 * AHEAD {
            // It is a write that changes nothing, since the word may be in use by now.
            let touch = |word: &AtomicU32| _ = word.compare_exchange(0, 0, Ordering::Relaxed, Ordering::Relaxed);
            self.words_from(stored.end + AHEAD).first().into_iter().for_each(touch);
        }
    }

    /// For the same reason, a shard's new memory is written before the shard is locked again.
    #[cold]
    fn grow<'a>(&'a self, at: usize, shard: MutexGuard<'a, Shard>) -> MutexGuard<'a, Shard> {
        let length = (2 * shard.entries.len()).max(64);
        drop(shard);
        // The hash of a free entry means nothing, and zeros would not be written.
        let (larger, mut shard) = (vec![(1, Ref::NOTHING); length], self.shard(at));
        if shard.entries.len() < length {
            shard.grow_into(larger.into());
        }
        shard
    }

    /// Whoever learns of the reference does so through a lock, and so sees the words.
    pub fn intern(&self, kind: NodeKind, words: &[u32]) -> Attempt<Ref> {
        let full = hash_node(kind, words);
        let (mut shard, hash) = (self.shard((full >> 32) as usize), full as u32);
        let is_same = |node: Stored| {
            node.kind == kind && node.words.len() == words.len() && node.words().zip(words).all(|(a, b)| a == *b)
        };
        while 3 * shard.count >= 2 * shard.entries.len() {
            shard = self.grow((full >> 32) as usize, shard);
        }
        let at = match shard.find(hash, |node| self.node(node).is_ok_and(is_same)) {
            Ok(known) => return Ok(known),
            Err(at) => at,
        };
        let position = (words.len() < LONGEST_NODE).then(|| self.allocate(1 + words.len())).flatten();
        let position = position.ok_or_else(|| Box::new(Problem::PoolFull))?;
        self.store(position, kind, words);
        let new = reference(position, kind, words);
        (shard.entries[at], shard.count) = ((hash, new), shard.count + 1);
        drop(shard);
        self.reach_ahead(position..position + (1 + words.len()).next_multiple_of(ALIGNMENT));
        Ok(new)
    }

    /// Every node in order, each after its first word.
    pub fn to_words(&self) -> Vec<u32> {
        // Nothing is added meanwhile.
        let _shards: Vec<_> = (0..SHARDS).map(|at| self.shard(at)).collect();
        let (mut words, mut position) = (Vec::new(), 0);
        while position < self.end.load(Ordering::Relaxed) {
            let node = self.node_at(position);
            words.extend(node.map(|node| (node.words.len() as u32) << KIND_BITS | node.kind as u32));
            words.extend(node.into_iter().flat_map(Stored::words));
            position += node.map_or(1, |node| 1 + node.words.len()).next_multiple_of(ALIGNMENT);
        }
        words
    }

    /// Fills an empty pool, in which the nodes then have the places that they had. `None` if they are not sound.
    pub fn restore(&self, mut all: &[u32]) -> Option<()> {
        let mut known = FixedBitSet::new();
        while let Some((header, rest)) = all.split_first() {
            let kind = NodeKind::from_repr(header % (1 << KIND_BITS))?;
            let words;
            (words, all) = rest.split_at_checked((header >> KIND_BITS) as usize)?;
            let stride = if kind == NodeKind::Set { 1 } else { 2 };
            let is_known = |word: &u32| !Ref(*word).is_node() || known.contains(*word as usize >> 2);
            let is_sound = words.len() % stride == 0
                && words.iter().all(is_known)
                && words.iter().step_by(stride).is_sorted_by(|a, b| a < b);
            let new = self
                .intern(kind, words)
                .ok()
                .filter(|_| is_sound || matches!(kind, NodeKind::Scalar | NodeKind::Model))?;
            known.grow_and_insert(new.0 as usize >> 2);
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_restored_pool_has_its_nodes_in_the_same_places() {
        let (pool, copy) = (Pool::default(), Pool::default());
        // Some of these do not fit in what is left of a segment.
        let sets: Vec<Vec<u32>> =
            [3, 9000, 9001, 2, 70_000, 0].map(|length| (0..length).map(|at| Ref::index(at).0).collect()).into();
        let intern =
            |pool: &Pool| sets.iter().map(|words| pool.intern(NodeKind::Set, words).ok()).collect::<Option<Vec<_>>>();
        let references = intern(&pool).expect("room");
        copy.restore(&pool.to_words()).expect("sound nodes");
        assert_eq!(copy.bytes(), pool.bytes());
        assert_eq!(intern(&copy), Some(references));
    }
}
