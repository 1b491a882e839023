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
use rustc_hash::FxHashMap;

use crate::Caches;
use crate::ledger::{ALONE, DESCENT_STEP, LOOK_UP, Ledger, Mean, STORING};
use crate::results::{QUESTION_BITS, RESULT, Target};
use front::Front;

const MOST_NODES: u32 = RESULT >> QUESTION_BITS;

/// No query has this answer, so no edge is found for it.
const NO_ANSWER: u64 = u64::MAX;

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
    has_queries: bool,

    /// What an answer costs without it, for a state apart and for a row of a batch.
    usual: [Mean; 2],
    front: Option<Box<Front>>,
    front_ledger: Ledger,
    /// What a row costs without the front.
    descent: Mean,

    /// Those of the later questions.
    numbers: FxHashMap<(u32, u64), u32>,
}

/// What has happened since a cache was last judged.
#[derive(Default)]
struct Round {
    /// Of states apart.
    hits: u32,
    /// Of batches, whether they hit or not.
    rows: u32,
    /// The rows that were not found, and so were looked up again as states apart.
    retried: u32,
    misses: u32,
    /// The edges that were added for the misses, and the reads that were gone through.
    edges: u32,
    reads: u32,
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
            has_queries: false,
            usual: Default::default(),
            front: None,
            front_ledger: Ledger::default(),
            descent: Mean::default(),

            numbers: FxHashMap::default(),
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
            self.numbers.clear();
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
        (self.root, self.edges, self.questions, self.front, self.numbers) = Default::default();
        (self.edge_count, self.touched, self.has_queries) = (0, 0, false);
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
            at = self.follow(at, packed.answer(question).unwrap_or(NO_ANSWER));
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

    pub fn is_resting(&self) -> bool {
        self.ledger.is_resting()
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
        let Round { hits, rows, retried, misses, edges, reads, work } = std::mem::take(&mut self.round);
        let storing = u64::from(misses) * STORING + u64::from(edges) * 2 * LOOK_UP + u64::from(reads) * DESCENT_STEP;
        let (hits, misses) = (u64::from(hits), u64::from(misses));
        let (rows, retried, [apart, in_batch]) = (u64::from(rows), u64::from(retried), self.usual);
        let alone = (hits + misses).saturating_sub(retried);
        let found = (rows + alone).saturating_sub(misses);
        let looking =
            (work + (hits + misses) * LOOK_UP) * (1 + self.bytes() / NEAR_BYTES).min(4) as u64 + retried * ALONE;
        let can_refine = self.role != Role::Group && self.grain == Grain::Words;
        let (saved, spent) = match self.role {
            // The alternative is the finer grain, which takes more steps and misses less.
            _ if can_refine => (found * 3 * DESCENT_STEP, apart.times(misses) + misses * STORING),
            // The parts answer a batch no slower than they answer its rows one by one.
            Role::Group if in_batch.count() > 0 => (
                apart.times(alone) + in_batch.times(rows).min(apart.times(rows)),
                looking + apart.times(misses) + storing,
            ),
            _ => (apart.times(found), looking + storing),
        };
        let credit = if self.role == Role::Group { caches.tuning.group_credit } else { caches.tuning.credit };
        if !self.ledger.book(saved, spent, credit) {
            self.clear(caches);
            match can_refine {
                true => self.grain = Grain::Reads,
                false => self.ledger.rest(caches.tuning.first_rest),
            }
        }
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

    /// `unasked` is all zero, before and after.
    fn insert(&mut self, packed: &mut Packed, reads: &[Bits], unasked: &mut Vec<u64>, result: Target) -> bool {
        unasked.resize(reads.iter().map(|bits| bits.word as usize + 1).fold(unasked.len(), usize::max), 0);
        reads.iter().for_each(|bits| unasked[bits.word as usize] |= bits.mask);
        let is_stored = self.add_path(packed, reads, unasked, result).is_some();
        reads.iter().for_each(|bits| unasked[bits.word as usize] = 0);
        is_stored
    }

    fn add_path(&mut self, packed: &mut Packed, reads: &[Bits], unasked: &mut [u64], result: Target) -> Option<()> {
        let (mut last, mut known) = (None, self.root);
        while known != Target::NONE {
            let asked = *self.questions.get(known.question()).filter(|_| !known.is_result())?;
            unasked.get_mut(asked.word as usize).into_iter().for_each(|mask| *mask &= !asked.mask);
            let bits = packed.answer(asked)?;
            (last, known) = (Some((known, bits)), self.follow(known, bits));
        }
        let mut link = |trie: &mut Self, to: Target, bits: u64| match last.replace((to, bits)) {
            Some((from, bits)) => trie.add_edge(Edge { bits, from, to }),
            None => trie.root = to,
        };
        for Bits { word, mask } in reads.iter().copied() {
            let bits =
                Bits { word, mask: unasked[word as usize] & if self.grain == Grain::Words { u64::MAX } else { mask } };
            if bits.mask == 0 {
                continue;
            }
            unasked[word as usize] &= !bits.mask;
            let node = Some(if self.is_empty() { 1 } else { self.edge_count + 2 }).filter(|node| *node < MOST_NODES)?;
            self.has_queries |= packed.is_query(bits);
            let (question, answer) = (self.number_of(bits)?, packed.answer(bits)?);
            link(self, Target(node << QUESTION_BITS | question), answer);
            self.round.edges += 1;
        }
        link(self, result, 0);
        Some(())
    }

    /// `None` if there is no room for another question.
    fn number_of(&mut self, bits: Bits) -> Option<u32> {
        /// So few are searched one by one.
        const FEW: usize = 24;
        let key = |bits: &Bits| (bits.word, bits.mask);
        let (few, others) = self.questions.split_at(FEW.min(self.questions.len()));
        if self.numbers.len() != others.len() {
            self.numbers = others.iter().map(key).zip(FEW as u32..).collect();
        }
        if let Some(known) = few
            .iter()
            .position(|asked| *asked == bits)
            .map(|at| at as u32)
            .or_else(|| self.numbers.get(&key(&bits)).copied())
        {
            return Some(known);
        }
        let number = Some(self.questions.len() as u32).filter(|number| number >> QUESTION_BITS == 0)?;
        self.questions.push(bits);
        self.numbers.extend((number >= FEW as u32).then_some((key(&bits), number)));
        self.front.take_if(|front| !front.covers(bits));
        Some(number)
    }
}
