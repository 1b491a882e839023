//! One cache: a decision tree over the bits of a state, stored in a hash table.
//!
//! The path to a result covers every bit that its evaluation read. A cache starts by asking for all the bits of
//! a word at once, which is quickest. If that seldom hits, it asks for them in the order in which they were
//! read, and if that does not pay either, it rests.

use std::hint::select_unpredictable;

use primed_checker::BATCH;
use wide::i32x4;

use super::batch::RowSet;
use crate::state::{Bits, Packed, Shapes};

/// A node with the number of its question, or else where a result is.
#[derive(Clone, Copy, Default, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub(super) struct Target(pub u32);

pub(super) type Targets = [Target; BATCH];

const QUESTION_BITS: u32 = 9;
pub(super) const RESULT: u32 = 1 << 31;
const MOST_NODES: u32 = RESULT >> QUESTION_BITS;

impl Target {
    /// Nothing is known yet.
    pub const NONE: Self = Self(0);
    /// The commonest result.
    pub const EMPTY: Self = Self(RESULT);

    #[inline(always)]
    pub fn is_result(self) -> bool {
        self.0 >= RESULT
    }

    #[inline(always)]
    fn question(self) -> usize {
        self.0 as usize % (1 << QUESTION_BITS)
    }
}

#[derive(Clone, Copy, Default)]
struct Edge {
    bits: u64,
    /// `NONE` in a free entry.
    from: Target,
    to: Target,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// A miss costs an evaluation.
    Leaf,
    /// A miss costs the look-ups of the caches below it.
    Group,
    /// Like a leaf, but each entry keeps a value alive.
    Value,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Grain {
    Words,
    Reads,
}

/// A cache is judged after this many misses.
const WINDOW: u32 = 1024;
const LONGEST_RESULT: usize = 1 << 14;

/// What a look-up needs comes first, to share a cache line.
#[repr(C)]
pub(super) struct Trie {
    root: Target,
    /// How many more look-ups it sits out.
    resting: u32,
    /// How many of the layout's changes it has taken into account.
    changes_seen: u32,
    hits: u32,
    edges: Box<[Edge]>,
    questions: Vec<Bits>,
    touched: Shapes,
    misses: u32,
    edge_count: u32,
    rests: u32,
    role: Role,
    grain: Grain,
}

#[inline(always)]
fn home(from: Target, bits: u64) -> usize {
    // The top bytes of a product depend on all of its factor.
    let salt = u64::from(from.0).wrapping_mul(0xd6e8_feb8_6659_fd93);
    bits.wrapping_add(salt).wrapping_mul(0x9e37_79b9_7f4a_7c15).swap_bytes() as usize
}

impl Trie {
    pub fn new(role: Role) -> Self {
        let (root, edges, questions) = Default::default();
        // In a small search, filling the caches of groups costs more than it saves.
        let resting = if role == Role::Group { 4 * WINDOW } else { 0 };
        let (changes_seen, hits, touched, misses, edge_count, rests) = Default::default();
        Self {
            root,
            resting,
            changes_seen,
            hits,
            edges,
            questions,
            touched,
            misses,
            edge_count,
            rests,
            role,
            grain: Grain::Words,
        }
    }

    pub fn become_leaf(&mut self) {
        (self.role, self.resting) = (Role::Leaf, 0);
    }

    pub fn is_empty(&self) -> bool {
        self.root == Target::NONE
    }

    #[inline(always)]
    pub fn is_on(&mut self, packed: &mut Packed) -> bool {
        if self.resting > 0 {
            self.resting -= 1;
            return false;
        }
        if self.changes_seen != packed.changes.len() as u32 {
            self.catch_up(packed);
        }
        true
    }

    #[cold]
    fn catch_up(&mut self, packed: &mut Packed) {
        let voids = |shapes: &Shapes| *shapes == Shapes::MAX || shapes & self.touched != 0;
        if !self.is_empty() && packed.changes[self.changes_seen as usize..].iter().any(voids) {
            self.clear(packed);
        }
        self.changes_seen = packed.changes.len() as u32;
    }

    fn bytes(&self) -> usize {
        self.edges.len() * size_of::<Edge>() + if self.role == Role::Value { 128 * self.edge_count as usize } else { 0 }
    }

    fn clear(&mut self, packed: &mut Packed) {
        packed.cache_bytes = packed.cache_bytes.saturating_sub(self.bytes());
        (self.root, self.edges, self.questions) = Default::default();
        (self.edge_count, self.touched) = (0, 0);
    }

    #[inline(always)]
    fn follow(&self, from: Target, bits: u64) -> Target {
        let mut at = home(from, bits);
        loop {
            at &= self.edges.len().wrapping_sub(1);
            let Some(edge) = self.edges.get(at) else { return Target::NONE };
            if (edge.from == from && edge.bits == bits) || edge.from == Target::NONE {
                return edge.to;
            }
            at += 1;
        }
    }

    /// With `LOGS`, what it looks at counts as read by the evaluation around it.
    #[inline(always)]
    pub fn look_up<const LOGS: bool>(&mut self, packed: &mut Packed) -> Option<Target> {
        let mut at = self.root;
        let mark = packed.reads.len();
        while !at.is_result() {
            if at == Target::NONE {
                packed.reads.truncate(mark);
                return None;
            }
            let question = self.questions[at.question()];
            if LOGS {
                packed.reads.push(question);
            }
            at = self.follow(at, packed.words[question.word as usize] & question.mask);
        }
        if LOGS {
            packed.touched |= self.touched;
        }
        self.hits = self.hits.wrapping_add(1);
        Some(at)
    }

    /// Sits out this many look-ups, if it is resting.
    pub fn rests_for(&mut self, count: usize) -> bool {
        let is_resting = self.resting as usize > count;
        self.resting -= if is_resting { count as u32 } else { 0 };
        is_resting
    }

    pub fn is_resting(&self) -> bool {
        self.resting > 0
    }

    /// Looks up many rows at once, and returns those that it does not know. The targets start as `EMPTY`.
    /// No step waits for another or branches on what it finds.
    #[inline(never)]
    pub fn look_up_all(&mut self, columns: &[[u64; BATCH]], rows: RowSet, targets: &mut Targets) -> RowSet {
        let (edges, root) = (&self.edges[..], self.root);
        // A miss is looked up again, and counted then.
        self.hits = self.hits.wrapping_add(rows.size() as u32);
        if root.is_result() {
            rows.for_each(|row| targets[row] = root);
            return RowSet::default();
        }
        let Some(last) = edges.len().checked_sub(1) else { return rows };
        let first = self.questions[root.question()];
        let column = &columns[first.word as usize];
        let first_step = |word: u64| {
            let edge = edges[home(root, word & first.mask) & last];
            let to = select_unpredictable(edge.bits == word & first.mask, edge.to, root);
            select_unpredictable(edge.from == root, to, root)
        };
        if rows.0 == u64::MAX {
            for (targets, words) in targets.as_chunks_mut::<4>().0.iter_mut().zip(column.as_chunks().0) {
                *targets = <[u64; 4]>::map(*words, first_step);
            }
        } else {
            rows.for_each(|row| targets[row] = first_step(column[row]));
        }
        let pending = RowSet(!RowSet::matching(targets, |four| four).0);
        if pending.is_empty() {
            return pending;
        }
        self.follow_all(columns, pending, targets);
        RowSet::matching(targets, |four| four.simd_eq(i32x4::ZERO))
    }

    #[inline(never)]
    fn follow_all(&self, columns: &[[u64; BATCH]], pending: RowSet, targets: &mut Targets) {
        let (edges, questions) = (&self.edges[..], &self.questions[..]);
        let Some(last) = edges.len().checked_sub(1) else { return };
        // The first entry has been tried for those that are still at the root.
        let mut probes = targets.map(|target| u32::from(target == self.root));
        let mut step = |row: usize, targets: &mut Targets| {
            let from = targets[row];
            let Bits { word, mask } = questions[from.question()];
            let bits = columns[word as usize][row] & mask;
            let edge = edges[home(from, bits).wrapping_add(probes[row] as usize) & last];
            // A free entry leads nowhere, whatever its bits.
            let differences = (edge.bits ^ bits) | u64::from(edge.from.0 ^ from.0);
            let has_arrived = select_unpredictable(edge.from == Target::NONE, 0, differences) == 0;
            targets[row] = select_unpredictable(has_arrived, edge.to, from);
            probes[row] = select_unpredictable(has_arrived, 0, probes[row] + 1);
        };
        let mut pending = pending;
        while !pending.is_empty() {
            pending.for_each(|row| step(row, targets));
            pending = RowSet::matching(targets, |four| four.simd_gt(i32x4::ZERO));
        }
    }

    fn add_edge(&mut self, edge: Edge) {
        if 5 * (self.edge_count as usize + 1) > 2 * self.edges.len() {
            let larger = vec![Edge::default(); (2 * self.edges.len()).max(16)].into();
            let old = std::mem::replace(&mut self.edges, larger);
            old.iter().filter(|edge| edge.from != Target::NONE).for_each(|edge| self.place(*edge));
        }
        self.edge_count += 1;
        self.place(edge);
    }

    fn place(&mut self, edge: Edge) {
        let last = self.edges.len() - 1;
        let mut at = home(edge.from, edge.bits) & last;
        while self.edges[at].from != Target::NONE {
            at = (at + 1) & last;
        }
        self.edges[at] = edge;
    }

    /// `reads` has no bit twice.
    fn insert(&mut self, words: &[u64], reads: &mut Vec<Bits>, result: Target) -> bool {
        let (mut last, mut known) = (None, self.root);
        while known != Target::NONE {
            if known.is_result() {
                return false;
            }
            let asked = self.questions[known.question()];
            reads.iter_mut().filter(|bits| bits.word == asked.word).for_each(|bits| bits.mask &= !asked.mask);
            let bits = words[asked.word as usize] & asked.mask;
            (last, known) = (Some((known, bits)), self.follow(known, bits));
        }
        if self.grain == Grain::Words {
            for at in 1..reads.len() {
                if let Some(first) = reads[..at].iter().position(|bits| bits.word == reads[at].word && bits.mask != 0) {
                    reads[first].mask |= std::mem::take(&mut reads[at].mask);
                }
            }
        }
        reads.retain(|bits| bits.mask != 0);
        let mut link = |trie: &mut Self, to: Target, bits: u64| match last.replace((to, bits)) {
            Some((from, bits)) => trie.add_edge(Edge { bits, from, to }),
            None => trie.root = to,
        };
        for bits in reads.iter() {
            let node = if self.is_empty() { 1 } else { self.edge_count + 2 };
            let question = self.questions.iter().position(|asked| asked == bits).unwrap_or(self.questions.len());
            if node >= MOST_NODES || question >> QUESTION_BITS != 0 {
                return false;
            }
            if question == self.questions.len() {
                self.questions.push(*bits);
            }
            link(self, Target(node << QUESTION_BITS | question as u32), words[bits.word as usize] & bits.mask);
        }
        link(self, result, 0);
        true
    }

    fn count_miss(&mut self, packed: &mut Packed) {
        self.misses += 1;
        if !self.misses.is_multiple_of(WINDOW) {
            return;
        }
        let hits = std::mem::take(&mut self.hits).saturating_sub(WINDOW);
        let (fewest_edges, hits_wanted) = match (self.role, self.grain) {
            (Role::Group, _) => (2 * WINDOW, 16 * WINDOW),
            (_, Grain::Words) => (8 * WINDOW, 16 * WINDOW),
            (_, Grain::Reads) => (32 * WINDOW, WINDOW / 4),
        };
        let is_too_large = self.role == Role::Group && self.edge_count > 16 * WINDOW;
        if !is_too_large && (hits >= hits_wanted || self.edge_count.max(self.misses / 8) < fewest_edges) {
            return;
        }
        self.clear(packed);
        self.misses = 0;
        if self.role != Role::Group && self.grain == Grain::Words {
            self.grain = Grain::Reads;
        } else {
            self.resting = (64 * fewest_edges) << (2 * self.rests).min(10);
            self.rests += 1;
        }
    }
}

/// An evaluation whose reads are being noted.
pub(super) struct Recording {
    outer_from: usize,
    outer_touched: Shapes,
    disturbances: u64,
}

impl Recording {
    pub fn start(packed: &mut Packed) -> Self {
        let outer_from = std::mem::replace(&mut packed.reads_from, packed.reads.len());
        Self { outer_from, outer_touched: std::mem::take(&mut packed.touched), disturbances: packed.disturbances }
    }

    /// Stores the result if it is fit for that, and says whether it did.
    pub fn finish(self, packed: &mut Packed, trie: &mut Trie, result: Option<&[u64]>) -> bool {
        packed.compact_reads();
        let mut is_stored = false;
        if let Some(result) =
            result.filter(|result| self.disturbances == packed.disturbances && result.len() <= LONGEST_RESULT)
        {
            let before = trie.bytes();
            let result = packed.results.intern(result);
            packed.scratch.clear();
            packed.scratch.extend_from_slice(&packed.reads[packed.reads_from..]);
            is_stored = trie.insert(&packed.words, &mut packed.scratch, result);
            trie.touched |= packed.touched;
            packed.cache_bytes += trie.bytes() - before;
            if packed.cache_bytes > packed.cache_budget / 2 && trie.bytes() > packed.cache_budget / 16 {
                trie.clear(packed);
            }
            if packed.cache_bytes + packed.results.bytes() + packed.effects.bytes() > packed.cache_budget {
                packed.empty_caches();
            }
        }
        trie.count_miss(packed);
        packed.reads_from = self.outer_from;
        packed.touched |= self.outer_touched;
        is_stored
    }
}
