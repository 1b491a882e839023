//! The nodes of multi-valued decision diagrams, each stored once.
//!
//! The part at position `p` of the order is read at level `2p`, and written at level `2p + 1`. A node has an edge for
//! some codes, and one more, `otherwise`. Where a part is read, that is for all other codes. Where it is written, that
//! is for leaving it as it is. A node with no edge but that one is left out.

use std::hash::BuildHasher;
use std::sync::atomic::{AtomicBool, Ordering};

use fixedbitset::FixedBitSet;
use hashbrown::HashTable;
use primed_system::relational::{Abort, Code, Outcome, Set};
use rustc_hash::FxBuildHasher;

use crate::cache::Cache;

pub type Level = u32;

/// That of the two terminals.
pub const BOTTOM: Level = Level::MAX;

pub type Edge = (Code, Set);

#[derive(Clone, Copy)]
pub struct Node {
    pub level: Level,
    pub first: u32,
    pub end: u32,
    pub otherwise: Set,
    /// Its closure under the groups of its level and below, or the empty set if that is not known.
    pub saturated: Set,
}

pub struct Forest<'a> {
    nodes: Vec<Node>,
    pub edges: Vec<Edge>,
    unique: HashTable<Set>,
    free: Vec<Set>,
    pub cache: Cache,
    /// The edges of the nodes that are being made, the innermost last.
    pub stack: Vec<Edge>,
    /// Counts the edges that operations have gone through.
    pub work: u64,
    pub budget: u64,
    /// In bytes.
    pub room: usize,
    next_look: u64,
    /// Once this is set, no result can be believed.
    pub failure: Option<Abort>,
    interrupt: &'a AtomicBool,
}

fn hash(level: Level, otherwise: Set, edges: &[Edge]) -> u64 {
    FxBuildHasher.hash_one((level, otherwise, edges))
}

impl<'a> Forest<'a> {
    pub fn new(room: usize, interrupt: &'a AtomicBool) -> Self {
        let terminal = |own| Node { level: BOTTOM, first: 0, end: 0, otherwise: own, saturated: own };
        Self {
            nodes: vec![terminal(Set::EMPTY), terminal(Set::ALL)],
            edges: Vec::new(),
            unique: HashTable::new(),
            free: Vec::new(),
            cache: Cache::new(room / 4),
            stack: Vec::new(),
            work: 0,
            budget: u64::MAX,
            room,
            next_look: 0,
            failure: None,
            interrupt,
        }
    }

    #[inline(always)]
    pub fn node(&self, set: Set) -> Node {
        self.nodes[set.0 as usize]
    }

    #[inline(always)]
    pub fn edges_of(&self, node: Node) -> &[Edge] {
        &self.edges[node.first as usize..node.end as usize]
    }

    /// The node as one of this level, which is its own or above it.
    #[inline(always)]
    pub fn at_level(&self, set: Set, level: Level) -> Node {
        let node = self.node(set);
        if node.level == level { node } else { Node { level, first: 0, end: 0, otherwise: set, ..node } }
    }

    /// Where a code leads that is read.
    #[inline(always)]
    pub fn child(&self, node: Node, code: Code) -> Set {
        let edges = self.edges_of(node);
        edges.binary_search_by_key(&code, |edge| edge.0).map_or(node.otherwise, |at| edges[at].1)
    }

    pub fn note_saturated(&mut self, set: Set, closure: Set) {
        self.nodes[set.0 as usize].saturated = closure;
    }

    /// Makes a node of the edges on the stack from `mark` on, which are in order, and none of them idle.
    pub fn make(&mut self, level: Level, mark: usize, otherwise: Set) -> Set {
        let Self { nodes, edges, unique, free, stack, .. } = self;
        let own = &stack[mark..];
        if own.is_empty() {
            return otherwise;
        }
        let parts = |set: &Set| {
            let node = &nodes[set.0 as usize];
            (node.level, node.otherwise, &edges[node.first as usize..node.end as usize])
        };
        let code = hash(level, otherwise, own);
        let set = unique.find(code, |known| parts(known) == (level, otherwise, own)).copied().unwrap_or_else(|| {
            let set = free.pop().unwrap_or(Set(nodes.len() as u32));
            let (first, end) = (edges.len() as u32, (edges.len() + own.len()) as u32);
            let node = Node { level, first, end, otherwise, saturated: Set::EMPTY };
            edges.extend_from_slice(own);
            match nodes.get_mut(set.0 as usize) {
                Some(place) => *place = node,
                None => nodes.push(node),
            }
            unique.insert_unique(code, set, |known| {
                let node = &nodes[known.0 as usize];
                hash(node.level, node.otherwise, &edges[node.first as usize..node.end as usize])
            });
            set
        });
        self.stack.truncate(mark);
        set
    }

    /// Counts work, and says whether there is any point in doing it.
    #[inline(always)]
    pub fn goes_on(&mut self, work: u32) -> bool {
        self.work += u64::from(work) + 1;
        self.work < self.next_look || self.look()
    }

    #[cold]
    fn look(&mut self) -> bool {
        const BETWEEN_LOOKS: u64 = 1 << 12;
        self.cache.grow_if_busy();
        let failure = match () {
            () if self.interrupt.load(Ordering::Relaxed) => Some(Abort::Interrupted),
            () if self.bytes() > self.room || self.edges.len() > u32::MAX as usize / 2 => Some(Abort::Memory),
            () => (self.work > self.budget).then_some(Abort::Budget),
        };
        self.failure = self.failure.or(failure);
        self.next_look = if self.failure.is_some() { 0 } else { self.work + BETWEEN_LOOKS };
        self.failure.is_none()
    }

    /// The result of an operation, unless that was cut short.
    pub fn checked(&mut self, result: Set) -> Outcome {
        self.goes_on(0);
        self.failure.map_or(Ok(result), Err)
    }

    /// What its nodes take, garbage included.
    pub fn node_bytes(&self) -> usize {
        // The table has a byte beside each entry, and may be half empty.
        self.unique.len() * (size_of::<Node>() + 10) + self.edges.len() * size_of::<Edge>()
    }

    fn bytes(&self) -> usize {
        self.node_bytes() + self.cache.bytes()
    }

    /// Frees every node that the roots do not lead to, and with them whatever an operation that was cut short has left.
    pub fn collect(&mut self, mut roots: Vec<Set>) {
        let mut live = FixedBitSet::with_capacity(self.nodes.len());
        roots.extend([Set::EMPTY, Set::ALL]);
        while let Some(set) = roots.pop() {
            if !live.put(set.0 as usize) {
                let node = self.node(set);
                roots.extend(self.edges_of(node).iter().map(|edge| edge.1).chain([node.otherwise]));
            }
        }
        let mut order: Vec<usize> = live.ones().skip(2).collect();
        order.sort_unstable_by_key(|at| self.nodes[*at].first);
        self.unique.clear();
        let mut end = 0;
        for at in order {
            let node = &mut self.nodes[at];
            self.edges.copy_within(node.first as usize..node.end as usize, end as usize);
            (node.first, node.end) = (end, end + node.end - node.first);
            end = node.end;
            if !live.contains(node.saturated.0 as usize) {
                node.saturated = Set::EMPTY;
            }
            let code = hash(node.level, node.otherwise, &self.edges[node.first as usize..end as usize]);
            // The table has held all of these, so it does not grow.
            self.unique.insert_unique(code, Set(at as u32), |_| code);
        }
        self.edges.truncate(end as usize);
        self.free = live.zeroes().map(|at| Set(at as u32)).collect();
        self.cache.clear();
        self.stack.clear();
        (self.failure, self.next_look) = (None, 0);
    }
}
