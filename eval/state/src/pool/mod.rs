//! The values that states are made of, each stored once. Workers read them and add to them without a lock.

mod index;
mod nodes;
mod reference;

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::sync::Arc;

use fixedbitset::FixedBitSet;
use primed_value::{Attempt, Problem, internal, order};

use index::{Index, Probe, SHARDS, Table};
pub use nodes::{NodeKind, Stored};
use nodes::{Nodes, room_for};
use reference::ALIGNMENT;
pub use reference::{Ref, Referent};

#[derive(Default)]
pub struct SharedPool {
    nodes: Nodes,
    index: Index,
}

impl SharedPool {
    pub fn bytes(&self) -> usize {
        4 * self.nodes.end() + self.index.bytes()
    }

    /// What [`Pool::restore`] reads. No worker may be busy.
    pub fn to_words(&self) -> Vec<u32> {
        self.nodes.to_words()
    }
}

#[derive(Clone, Copy)]
pub struct NodeHash(u64);

impl NodeHash {
    /// It is a sum, so the entries need not be in order yet.
    #[inline]
    pub fn of_entries(kind: NodeKind, entries: impl Iterator<Item = (Ref, Ref)>) -> Self {
        const SEED: u64 = 0xd134_2543_de82_ef95;
        let each = entries.map(|(key, value)| order::mix(SEED, u64::from(value.0) << 32 | u64::from(key.0)));
        Self(order::mix(SEED, each.fold(kind as u64, u64::wrapping_add)))
    }

    #[inline]
    pub fn of(kind: NodeKind, words: &[u32]) -> Self {
        match kind {
            NodeKind::Set => Self::of_entries(kind, words.iter().map(|word| (Ref(*word), Ref::NOTHING))),
            NodeKind::Scalar | NodeKind::Model => {
                Self::of_entries(kind, words.iter().zip(0..).map(|(word, at)| (Ref(*word), Ref(at))))
            }
            _ => Self::of_entries(kind, words.as_chunks().0.iter().map(|[key, value]| (Ref(*key), Ref(*value)))),
        }
    }

    fn shard(self) -> usize {
        (self.0 >> 32) as usize % SHARDS
    }

    fn in_shard(self) -> u32 {
        self.0 as u32
    }
}

/// One worker's access to the pool.
pub struct Pool {
    shared: Arc<SharedPool>,
    tables: RefCell<Vec<Table>>,
    /// Words that only this worker fills, so that it seldom writes where another does. They start and end there.
    block: Cell<(usize, usize)>,
    /// The most words that it takes ahead of need.
    most_spare: usize,
}

impl Default for Pool {
    fn default() -> Self {
        Self::new(Arc::default())
    }
}

impl Pool {
    pub fn new(shared: Arc<SharedPool>) -> Self {
        Self { shared, tables: vec![Table::default(); SHARDS].into(), block: Cell::default(), most_spare: 1 << 12 }
    }

    #[inline]
    pub fn node(&self, reference: Ref) -> Attempt<Stored<'_>> {
        let node = reference.is_node().then(|| self.shared.nodes.at(reference.position())).flatten();
        node.ok_or_else(|| internal("a state refers to a value that is not stored"))
    }

    /// Finds room after the node `last_part`. That a whole lies after its parts is what ends each recursion over it.
    fn allocate(&self, length: usize, last_part: usize) -> Option<Range<usize>> {
        let (nodes, (start, end)) = (&self.shared.nodes, self.block.get());
        let fits = start + length <= end;
        if length > self.most_spare / 16 || (fits && last_part > start) {
            // The block shrinks, so that one which is too old for every node is given up in the end.
            self.block.set((end.min(start + ALIGNMENT), end));
            return nodes.allocate(length, 0);
        }
        let spare = || (nodes.end() / 8).min(self.most_spare).next_multiple_of(ALIGNMENT);
        let block = if fits { start..end } else { nodes.allocate(length, spare())? };
        self.block.set((block.start + length, block.end));
        Some(block.start..block.start + length)
    }

    /// Writes a node that is not in the index yet.
    fn write(&self, kind: NodeKind, words: &[u32]) -> Attempt<Ref> {
        let parts = if kind.is_scalar() { &[] } else { words }.iter().map(|word| Ref(*word));
        let last = Ref(parts.clone().fold(0, |last, part| last.max(part.0 * u32::from(part.is_node()))));
        let room = self.allocate(room_for(words.len()), last.position()).ok_or_else(|| Box::new(Problem::PoolFull))?;
        self.shared.nodes.write(room.start, kind, words);
        let has_models = parts.fold(kind == NodeKind::Model, |any, part| any | part.has_models());
        Ok(Ref::of_node(room.start, has_models))
    }

    /// Starts to fetch from memory what it takes to intern a node.
    #[inline]
    pub fn expect(&self, hash: NodeHash) {
        self.tables.borrow()[hash.shard()].touch(hash.in_shard());
    }

    pub fn intern(&self, kind: NodeKind, words: &[u32]) -> Attempt<Ref> {
        self.intern_hashed(NodeHash::of(kind, words), kind, words)
    }

    pub fn intern_hashed(&self, hash: NodeHash, kind: NodeKind, words: &[u32]) -> Attempt<Ref> {
        debug_assert_eq!(hash.0, NodeHash::of(kind, words).0);
        let (table, nodes) = (&mut self.tables.borrow_mut()[hash.shard()], &self.shared.nodes);
        let is_same = |node: Stored| {
            node.kind == kind
                && node.words().len() == words.len()
                && node.words().zip(words).fold(0, |differences, (a, b)| differences | a ^ b) == 0
        };
        loop {
            match table.probe(hash.in_shard(), |node| nodes.at(node.position()).is_some_and(is_same)) {
                Probe::Found(known) => return Ok(known),
                Probe::Outgrown => *table = self.shared.index.after(hash.shard(), table),
                Probe::Free(vacancy) => {
                    let new = self.write(kind, words)?;
                    if vacancy.fill(new) {
                        return Ok(new);
                    }
                    // Another worker was quicker, perhaps with the same words.
                    nodes.erase(new.position()..new.position() + room_for(words.len()));
                }
            }
        }
    }

    /// Fills an empty pool, in which the nodes then have the places that they had. `None` if they are not sound.
    pub fn restore(shared: Arc<SharedPool>, mut all: &[u32]) -> Option<()> {
        let (pool, mut known) = (Self { most_spare: 0, ..Self::new(shared) }, FixedBitSet::new());
        while let Some((header, rest)) = all.split_first() {
            let ((kind, length), words);
            (kind, length) = NodeKind::of_header(*header)?;
            (words, all) = rest.split_at_checked(length)?;
            let stride = if kind == NodeKind::Set { 1 } else { 2 };
            let is_known = |word: &u32| !Ref(*word).is_node() || known.contains(Ref(*word).position() / ALIGNMENT);
            let is_sound = words.len() % stride == 0
                && words.iter().all(is_known)
                && words.iter().step_by(stride).is_sorted_by(|a, b| a < b);
            let new = pool.intern(kind, words).ok().filter(|_| is_sound || kind.is_scalar())?;
            known.grow_and_insert(new.position() / ALIGNMENT);
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use rustc_hash::FxHashSet;

    use super::*;

    fn numbers(pool: &Pool, numbers: Range<usize>) -> Ref {
        let words: Vec<u32> = numbers.map(|at| Ref::index(at).0).collect();
        pool.intern(NodeKind::Set, &words).ok().expect("room")
    }

    fn singleton(pool: &Pool, element: Ref) -> Ref {
        pool.intern(NodeKind::Set, &[element.0]).ok().expect("room")
    }

    fn restored(shared: &SharedPool) -> Arc<SharedPool> {
        let copy = Arc::<SharedPool>::default();
        Pool::restore(copy.clone(), &shared.to_words()).expect("sound nodes");
        copy
    }

    #[test]
    fn a_restored_pool_has_its_nodes_in_the_same_places() {
        // Some of these do not fit in what is left of a segment, and each worker leaves part of a block unused.
        let fill = |shared: &Arc<SharedPool>, lengths: &[usize]| -> Vec<Ref> {
            let workers = [(); 3].map(|()| Pool::new(shared.clone()));
            lengths.iter().zip(workers.iter().cycle()).map(|(length, pool)| numbers(pool, 0..*length)).collect()
        };
        let (mut shared, mut lengths, mut references) = (Arc::default(), Vec::new(), Vec::new());
        for more in [[3, 9000, 9001, 2, 70_000, 0], [1, 4, 5, 6, 7, 8], [9, 200_000, 10, 11, 12, 13]] {
            references.extend(fill(&shared, &more));
            lengths.extend(more);
            shared = restored(&shared);
            let end = shared.nodes.end();
            assert_eq!(fill(&shared, &lengths), references);
            assert_eq!(shared.nodes.end(), end);
        }
    }

    #[test]
    fn a_whole_lies_after_a_part_that_another_worker_has_stored() {
        let shared = Arc::<SharedPool>::default();
        let workers = [(); 2].map(|()| Pool::new(shared.clone()));
        workers.iter().cycle().take(5000).fold(numbers(&workers[0], 0..5000), |part, pool| {
            let whole = singleton(pool, part);
            assert!(whole.position() > part.position());
            whole
        });
    }

    #[test]
    fn workers_that_race_get_one_reference_for_each_value() {
        const WORKERS: usize = 6;
        const VALUES: usize = 60_000;
        let (shared, start) = (Arc::<SharedPool>::default(), Barrier::new(WORKERS));
        let fill = |pool: Pool| Vec::from_iter((0..VALUES).map(|at| singleton(&pool, numbers(&pool, at..at + 3))));
        let race = || {
            start.wait();
            fill(Pool::new(shared.clone()))
        };
        let all = std::thread::scope(|scope| {
            [(); WORKERS].map(|()| scope.spawn(race)).map(|worker| worker.join().expect("no panic"))
        });
        assert!(all.iter().all(|references| *references == all[0]));
        assert_eq!(FxHashSet::from_iter(&all[0]).len(), VALUES);
        assert!(fill(Pool::new(restored(&shared))) == all[0]);
        // The tables are between a sixth full and full.
        assert!((1..6).contains(&(shared.index.bytes() / 8 / (2 * VALUES))));
    }
}
