//! One cache: a decision tree over the bits of a state, stored in a hash table.
//!
//! The path to a result covers every bit that its evaluation read. A cache starts by asking for all the bits of
//! a word at once, which is quickest. If that seldom hits, it asks for them in the order in which they were
//! read, and if that does not pay either, it rests.

mod cost;
mod front;
mod many;
mod recording;

use crate::state::{Bits, Block, Packed, Shapes, Update};
pub(super) use cost::ALONE;
use cost::Cost;
use front::Front;
pub(super) use many::Answers;
pub(super) use recording::Recording;

/// A node with the number of its question, or else where a result is.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Target(pub u32);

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
    fn is_node(self) -> bool {
        self.0 as i32 > 0
    }

    /// Counted in 32 bits, so that it takes four at a time.
    #[inline]
    pub fn count_in(self, targets: &[Self]) -> usize {
        targets.iter().map(|target| u32::from(*target == self)).sum::<u32>() as usize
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
    /// Like a leaf, but its results are bits of the layout, which any change makes void.
    Mask,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Grain {
    Words,
    Reads,
}

/// A cache is judged after this many misses.
const WINDOW: u32 = 1024;
/// In look-ups. Each rest is four times as long as the one before.
const FIRST_REST: u32 = 1 << 21;
const PATIENCE: i64 = 1 << 14;

/// What a look-up needs comes first, to share a cache line.
#[repr(C)]
pub(super) struct Trie {
    root: Target,
    /// How many more look-ups it sits out.
    resting: u32,
    /// How many of the layout's updates it has taken into account.
    updates_seen: u32,
    hits: u32,
    edges: Box<[Edge]>,
    questions: Vec<Bits>,
    touched: Shapes,
    misses: u32,
    edge_count: u32,
    rests: u32,
    role: Role,
    grain: Grain,
    front: Option<Box<Front>>,
    /// How many more steps below the root its batches may take before a front is tried.
    patience: i64,
    fronts_tried: u32,
    cost: Cost,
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
        let (updates_seen, hits, touched, misses, edge_count, rests) = Default::default();
        Self {
            root,
            resting,
            updates_seen,
            hits,
            edges,
            questions,
            touched,
            misses,
            edge_count,
            rests,
            role,
            grain: Grain::Words,
            front: None,
            patience: PATIENCE,
            fronts_tried: 0,
            cost: Cost::default(),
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
        if self.updates_seen != packed.updates.len() as u32 {
            self.catch_up(packed);
        }
        true
    }

    #[cold]
    fn catch_up(&mut self, packed: &mut Packed) {
        for at in self.updates_seen as usize..packed.updates.len() {
            match packed.updates[at] {
                _ if self.role == Role::Mask => self.clear(packed),
                Update::Widened { old, new } => self.widen(packed, old, new),
                Update::Voided(shapes) if shapes & self.touched == 0 => {}
                Update::Voided(_) | Update::Emptied => self.clear(packed),
            }
        }
        self.updates_seen = packed.updates.len() as u32;
    }

    /// Each path that read a part now asks for its new bit too. Its edges already say that this is zero.
    fn widen(&mut self, packed: &mut Packed, old: Bits, new: u64) {
        let words = [Block::Cur, Block::Next, Block::Diff].map(|block| packed.offset(block) as u32 + old.word);
        for question in self.questions.iter_mut().filter(|bits| words.contains(&bits.word) && bits.mask & old.mask != 0)
        {
            question.mask |= new;
            packed.cache_bytes = packed.cache_bytes.saturating_sub(self.front.take().map_or(0, |front| front.bytes()));
        }
    }

    fn bytes(&self) -> usize {
        self.front.as_ref().map_or(0, |front| front.bytes())
            + self.edges.len() * size_of::<Edge>()
            + if self.role == Role::Value { 128 * self.edge_count as usize } else { 0 }
    }

    pub fn clear(&mut self, packed: &mut Packed) {
        packed.cache_bytes = packed.cache_bytes.saturating_sub(self.bytes());
        (self.root, self.edges, self.questions, self.front) = Default::default();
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
        let is_resting = self.resting > 0;
        self.resting = self.resting.saturating_sub(count as u32);
        is_resting
    }

    pub fn note_work_below(&mut self, work: usize, rows: usize) {
        if self.cost.add_below(work, rows) {
            self.resting = 0;
        }
    }

    /// Whether it rests because it has been tried more than once, and did not pay.
    pub fn has_failed(&self) -> bool {
        self.resting > 0 && self.rests > 1
    }

    /// About how many cases it tells apart, if it is in use.
    pub fn cases(&self) -> Option<usize> {
        (self.resting == 0 && !self.is_empty()).then_some(self.edge_count.max(1) as usize)
    }

    fn add_edge(&mut self, edge: Edge) {
        // A small table can afford to be so sparse that few look-ups need a second probe.
        let halves_each = if self.edges.len() < 1024 { 16 } else { 5 };
        if halves_each * (self.edge_count as usize + 1) > 2 * self.edges.len() {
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
                self.front.take_if(|front| !front.covers(*bits));
            }
            link(self, Target(node << QUESTION_BITS | question as u32), words[bits.word as usize] & bits.mask);
        }
        link(self, result, 0);
        true
    }

    fn count_miss(&mut self, packed: &mut Packed) {
        self.misses += 1;
        self.cost.add_miss();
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
            self.rest();
        }
    }

    fn rest(&mut self) {
        self.resting = FIRST_REST << (2 * self.rests).min(9);
        self.rests += 1;
        self.cost.start_again();
    }
}
