//! One cache: a decision tree over the bits of a state, stored in a hash table.
//!
//! The path to a result covers every bit that its evaluation read. A cache starts by asking for all the bits of
//! a word at once, which is quickest. If that seldom hits, it asks for them in the order in which they were
//! read, and if that does not pay either, it rests.

pub mod front;
pub mod many;
pub mod recording;

use primed_state::{Bits, Packed, Shapes, Update};
use primed_value::Block;

use crate::Caches;
use crate::ledger::{DESCENT_STEP, LOOK_UP, Ledger, Mean, STORING};
use crate::results::{QUESTION_BITS, RESULT, Target};
use front::Front;

const MOST_NODES: u32 = RESULT >> QUESTION_BITS;

#[derive(Clone, Copy, Default)]
struct Edge {
    bits: u64,
    /// `NONE` in a free entry.
    from: Target,
    to: Target,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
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

/// What a look-up needs comes first, to share a cache line.
#[repr(C)]
pub struct Trie {
    root: Target,
    /// How many of the layout's updates it has taken into account.
    updates_seen: u32,
    ledger: Ledger,
    edges: Box<[Edge]>,
    questions: Vec<Bits>,
    touched: Shapes,
    round: Round,
    edge_count: u32,
    role: Role,
    grain: Grain,
    /// What an answer costs without it, for a state apart and for a row of a batch.
    usual: [Mean; 2],
    front: Option<Box<Front>>,
    front_ledger: Ledger,
    /// What a row costs without the front.
    descent: Mean,
}

/// What has happened since a cache was last judged.
#[derive(Default)]
struct Round {
    /// Of states apart.
    hits: u32,
    /// Of batches, whether they hit or not.
    rows: u32,
    misses: u32,
    /// Of looking up the rows.
    work: u64,
}

#[inline(always)]
fn home(from: Target, bits: u64) -> usize {
    // The top bytes of a product depend on all of its factor.
    let salt = u64::from(from.0).wrapping_mul(0xd6e8_feb8_6659_fd93);
    bits.wrapping_add(salt).wrapping_mul(0x9e37_79b9_7f4a_7c15).swap_bytes() as usize
}

impl Trie {
    /// It sits out the first `warm_up` look-ups.
    pub fn new(role: Role, warm_up: u32) -> Self {
        Self {
            root: Target::NONE,
            updates_seen: 0,
            ledger: Ledger::after(warm_up),
            edges: Box::default(),
            questions: Vec::new(),
            touched: 0,
            round: Round::default(),
            edge_count: 0,
            role,
            grain: Grain::Words,
            usual: Default::default(),
            front: None,
            front_ledger: Ledger::default(),
            descent: Mean::default(),
        }
    }

    pub fn become_leaf(&mut self) {
        (self.role, self.ledger) = (Role::Leaf, Ledger::default());
    }

    pub fn is_empty(&self) -> bool {
        self.root == Target::NONE
    }

    #[inline(always)]
    pub fn is_on(&mut self, packed: &Packed, caches: &mut Caches) -> bool {
        if self.ledger.rests_for(1) {
            return false;
        }
        if self.updates_seen != packed.updates.len() as u32 {
            self.catch_up(packed, caches);
        }
        true
    }

    #[cold]
    fn catch_up(&mut self, packed: &Packed, caches: &mut Caches) {
        for at in self.updates_seen as usize..packed.updates.len() {
            match packed.updates[at] {
                _ if self.role == Role::Mask => self.clear(caches),
                Update::Widened { old, new } => self.widen(packed, caches, old, new),
                Update::Voided(shapes) if shapes & self.touched == 0 => {}
                Update::Voided(_) | Update::Emptied => self.clear(caches),
            }
        }
        self.updates_seen = packed.updates.len() as u32;
    }

    /// Each path that read a part now asks for its new bit too. Its edges already say that this is zero.
    fn widen(&mut self, packed: &Packed, caches: &mut Caches, old: Bits, new: u64) {
        let words = [Block::Cur, Block::Next, Block::Diff].map(|block| packed.offset(block) as u32 + old.word);
        for question in self.questions.iter_mut().filter(|bits| words.contains(&bits.word) && bits.mask & old.mask != 0)
        {
            question.mask |= new;
            caches.bytes = caches.bytes.saturating_sub(self.front.take().map_or(0, |front| front.bytes()));
        }
    }

    fn bytes(&self) -> usize {
        self.front.as_ref().map_or(0, |front| front.bytes())
            + self.edges.len() * size_of::<Edge>()
            + if self.role == Role::Value { 128 * self.edge_count as usize } else { 0 }
    }

    pub fn clear(&mut self, caches: &mut Caches) {
        caches.bytes = caches.bytes.saturating_sub(self.bytes());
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
        self.round.hits = self.round.hits.wrapping_add(1);
        Some(at)
    }

    /// Sits out so many look-ups, if it is resting.
    #[inline]
    pub fn rests_for(&mut self, look_ups: usize) -> bool {
        self.ledger.rests_for(look_ups)
    }

    pub fn has_failed(&self) -> bool {
        self.ledger.has_failed()
    }

    /// Notes what the caches below it took for so many rows while it rested.
    pub fn note_work_below(&mut self, work: u64, rows: usize) {
        self.usual[1].add(work, rows);
    }

    /// Books the round. A cache that does not pay is emptied, and then tries a finer grain or rests.
    #[cold]
    fn judge(&mut self, caches: &mut Caches) {
        /// So many bytes of a table fit in the processor's cache. A look-up in a larger one takes longer.
        const NEAR_BYTES: usize = 1 << 19;
        let Round { hits, rows, misses, work } = std::mem::take(&mut self.round);
        let (hits, misses) = (u64::from(hits), u64::from(misses));
        let (row_hits, [apart, in_batch]) = (u64::from(rows).saturating_sub(misses), self.usual);
        let looking = (work + (hits + misses) * LOOK_UP) * (1 + self.bytes() / NEAR_BYTES).min(4) as u64;
        let can_refine = self.role != Role::Group && self.grain == Grain::Words;
        let (saved, spent) = match self.role {
            // The alternative is the finer grain, which takes more steps and misses less.
            _ if can_refine => ((hits + row_hits) * 3 * DESCENT_STEP, apart.times(misses) + misses * STORING),
            Role::Group if in_batch.count() > 0 => {
                (apart.times(hits) + in_batch.times(rows.into()), looking + apart.times(misses) + misses * STORING)
            }
            _ => (apart.times(hits + row_hits), looking + misses * STORING),
        };
        let credit = caches.tuning.credit / if self.role == Role::Group { 4 } else { 1 };
        if !self.ledger.book(saved, spent, credit) {
            self.clear(caches);
            match can_refine {
                true => self.grain = Grain::Reads,
                false => self.ledger.rest(caches.tuning.first_rest),
            }
        }
    }

    /// About how many cases it tells apart, if it is in use.
    pub fn cases(&self) -> Option<usize> {
        (!self.ledger.is_resting() && !self.is_empty()).then_some(self.edge_count.max(1) as usize)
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
}
