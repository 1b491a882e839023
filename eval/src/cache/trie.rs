//! One cache: a decision tree over the bits of a state, stored in a hash table.
//!
//! The path to a result covers every bit that its evaluation read. A cache starts by asking for all the bits of
//! a word at once, which is quickest. If that seldom hits, it asks for them in the order in which they were
//! read, and if that does not pay either, it rests.

use crate::state::{Bits, Packed, Shapes};

/// Bits to look at, or if there are none, where the result is.
#[derive(Clone, Copy, Default)]
struct Step {
    mask: u64,
    /// Or the length of the result.
    word: u32,
    /// Or the start of the result.
    node: u32,
}

#[derive(Clone, Copy, Default)]
struct Edge {
    bits: u64,
    /// Zero in a free entry.
    from: u32,
    to: Step,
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

pub(super) struct Trie {
    root: Option<Step>,
    edges: Vec<Edge>,
    results: Vec<u64>,
    /// How many of the layout's changes it has taken into account.
    changes_seen: usize,
    /// How many more look-ups it sits out.
    resting: u32,
    hits: u32,
    touched: Shapes,
    misses: u32,
    edge_count: u32,
    rests: u32,
    role: Role,
    grain: Grain,
}

#[inline(always)]
fn home(from: u32, bits: u64) -> usize {
    let product = u128::from(bits ^ u64::from(from).wrapping_mul(0xd6e8_feb8_6659_fd93)) * 0x9e37_79b9_7f4a_7c15;
    (product as u64 ^ (product >> 64) as u64) as usize
}

impl Trie {
    pub fn new(role: Role) -> Self {
        let (root, edges, results) = Default::default();
        let grain = Grain::Words;
        Self {
            root,
            edges,
            results,
            changes_seen: 0,
            resting: 0,
            hits: 0,
            touched: 0,
            misses: 0,
            edge_count: 0,
            rests: 0,
            role,
            grain,
        }
    }

    pub fn become_leaf(&mut self) {
        self.role = Role::Leaf;
    }

    pub fn is_empty(&self) -> bool {
        self.root.is_none()
    }

    #[inline(always)]
    pub fn is_on(&mut self, packed: &mut Packed) -> bool {
        if self.resting > 0 {
            self.resting -= 1;
            return false;
        }
        if self.changes_seen != packed.changes.len() {
            self.catch_up(packed);
        }
        true
    }

    #[cold]
    fn catch_up(&mut self, packed: &mut Packed) {
        if self.touched != 0 && packed.changes[self.changes_seen..].iter().any(|shapes| shapes & self.touched != 0) {
            self.clear(packed);
        }
        self.changes_seen = packed.changes.len();
    }

    fn bytes(&self) -> usize {
        let each_result = if self.role == Role::Value { 128 } else { 8 };
        self.edges.len() * size_of::<Edge>() + self.results.len() * each_result
    }

    fn clear(&mut self, packed: &mut Packed) {
        packed.cache_bytes = packed.cache_bytes.saturating_sub(self.bytes());
        (self.root, self.edges, self.results, self.edge_count, self.touched) = Default::default();
    }

    #[inline(always)]
    fn follow(&self, from: u32, bits: u64) -> Option<Step> {
        let mut at = home(from, bits);
        loop {
            at &= self.edges.len().wrapping_sub(1);
            let edge = self.edges.get(at)?;
            if edge.from == from && edge.bits == bits {
                return Some(edge.to);
            }
            if edge.from == 0 {
                return None;
            }
            at += 1;
        }
    }

    /// With `LOGS`, what it looks at counts as read by the evaluation around it.
    #[inline(always)]
    pub fn look_up<const LOGS: bool>(&mut self, packed: &mut Packed) -> Option<&[u64]> {
        let mut step = self.root?;
        let mark = packed.reads.len();
        while step.mask != 0 {
            if LOGS {
                packed.reads.push(Bits { word: step.word, mask: step.mask });
            }
            let Some(next) = self.follow(step.node, packed.words[step.word as usize] & step.mask) else {
                packed.reads.truncate(mark);
                return None;
            };
            step = next;
        }
        if LOGS {
            packed.touched |= self.touched;
        }
        self.hits = self.hits.saturating_add(1);
        Some(&self.results[step.node as usize..][..step.word as usize])
    }

    fn add_edge(&mut self, edge: Edge) {
        if 2 * (self.edge_count as usize + 1) > self.edges.len() {
            let larger = vec![Edge::default(); (2 * self.edges.len()).max(8)];
            let old = std::mem::replace(&mut self.edges, larger);
            old.into_iter().filter(|edge| edge.from != 0).for_each(|edge| self.place(edge));
        }
        self.edge_count += 1;
        self.place(edge);
    }

    fn place(&mut self, edge: Edge) {
        let last = self.edges.len() - 1;
        let mut at = home(edge.from, edge.bits) & last;
        while self.edges[at].from != 0 {
            at = (at + 1) & last;
        }
        self.edges[at] = edge;
    }

    /// `reads` has no bit twice.
    fn insert(&mut self, words: &[u64], reads: &mut Vec<Bits>, result: &[u64]) -> bool {
        let mut last = None;
        let mut known = self.root;
        while let Some(step) = known {
            if step.mask == 0 {
                return false;
            }
            reads.iter_mut().filter(|bits| bits.word == step.word).for_each(|bits| bits.mask &= !step.mask);
            let bits = words[step.word as usize] & step.mask;
            (last, known) = (Some((step.node, bits)), self.follow(step.node, bits));
        }
        if self.grain == Grain::Words {
            for at in 1..reads.len() {
                if let Some(first) = reads[..at].iter().position(|bits| bits.word == reads[at].word && bits.mask != 0) {
                    reads[first].mask |= std::mem::take(&mut reads[at].mask);
                }
            }
        }
        let mut link = |trie: &mut Self, to: Step| {
            match last {
                Some((from, bits)) => trie.add_edge(Edge { bits, from, to }),
                None => trie.root = Some(to),
            }
            last = Some((to.node, if to.mask == 0 { 0 } else { words[to.word as usize] & to.mask }));
        };
        for bits in reads.iter().filter(|bits| bits.mask != 0) {
            let node = if self.root.is_some() { self.edge_count + 2 } else { 1 };
            link(self, Step { mask: bits.mask, word: bits.word, node });
        }
        link(self, Step { mask: 0, word: result.len() as u32, node: self.results.len() as u32 });
        self.results.extend_from_slice(result);
        true
    }

    fn count_miss(&mut self, packed: &mut Packed) {
        self.misses += 1;
        if !self.misses.is_multiple_of(WINDOW) {
            return;
        }
        let hits = std::mem::take(&mut self.hits);
        let (fewest_edges, hits_wanted) = match (self.role, self.grain) {
            (Role::Group, _) => (2 * WINDOW, 16 * WINDOW),
            (_, Grain::Words) => (8 * WINDOW, 16 * WINDOW),
            (_, Grain::Reads) => (32 * WINDOW, WINDOW / 2),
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
            packed.scratch.clear();
            packed.scratch.extend_from_slice(&packed.reads[packed.reads_from..]);
            is_stored = trie.insert(&packed.words, &mut packed.scratch, result);
            trie.touched |= packed.touched;
            packed.cache_bytes += trie.bytes() - before;
            if packed.cache_bytes > packed.cache_budget {
                if trie.bytes() > packed.cache_budget / 32 {
                    trie.clear(packed);
                } else if packed.cache_bytes > packed.cache_budget / 4 * 5 {
                    packed.changes.push(Shapes::MAX);
                    packed.cache_bytes = 0;
                }
            }
        }
        trie.count_miss(packed);
        packed.reads_from = self.outer_from;
        packed.touched |= self.outer_touched;
        is_stored
    }
}
