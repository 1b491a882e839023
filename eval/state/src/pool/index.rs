//! The index from the contents of a node to its reference. Only its growth takes a lock.
//!
//! A worker keeps the table that it last saw of each shard. One that has been replaced still has true entries, and its
//! free slots are sealed. So whoever misses in it is sent to fetch the new one.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use primed_system::prefetch_atomic;

use super::reference::Ref;

pub(super) const SHARDS: usize = 256;

/// A slot has one of these, or a node's hash above its reference. No reference of a node is even.
const FREE: u64 = 0;
const SEALED: u64 = 2;

/// Most look-ups wait for memory, and with linear probing they do so once.
#[derive(Clone, Default)]
pub(super) struct Table(Arc<[AtomicU64]>);

pub(super) enum Probe<'a> {
    Found(Ref),
    Free(Vacancy<'a>),
    /// The table has been replaced, or is due to be.
    Outgrown,
}

pub(super) struct Vacancy<'a> {
    slot: &'a AtomicU64,
    hash: u32,
}

impl Vacancy<'_> {
    /// Says whether the slot was still free. Whoever finds the node there also sees its words.
    pub fn fill(self, node: Ref) -> bool {
        let entry = u64::from(self.hash) << 32 | u64::from(node.0);
        self.slot.compare_exchange(FREE, entry, Ordering::Release, Ordering::Relaxed).is_ok()
    }
}

impl Table {
    /// The slots in which a hash may be, in their order.
    #[inline]
    fn run(&self, hash: u32) -> impl Iterator<Item = &AtomicU64> {
        (0..self.0.len()).map(move |step| &self.0[(hash as usize).wrapping_add(step) & (self.0.len() - 1)])
    }

    /// Starts to fetch the place of a hash from memory.
    #[inline]
    pub fn touch(&self, hash: u32) {
        self.run(hash).next().into_iter().for_each(prefetch_atomic);
    }

    /// Counting the nodes would make workers write to one place. A long run tells as well that a table is full: one
    /// is met when about two thirds of the slots are taken.
    #[inline]
    pub fn probe(&self, hash: u32, is_same: impl Fn(Ref) -> bool) -> Probe<'_> {
        const LONGEST_RUN: usize = 96;
        let mut others = 0;
        for slot in self.run(hash) {
            match slot.load(Ordering::Acquire) {
                FREE if others <= LONGEST_RUN.min(self.0.len() / 4) => return Probe::Free(Vacancy { slot, hash }),
                FREE | SEALED => break,
                entry if (entry >> 32) as u32 != hash => others += 1,
                entry if is_same(Ref(entry as u32)) => return Probe::Found(Ref(entry as u32)),
                _ => {}
            }
        }
        Probe::Outgrown
    }

    /// Each slot is either sealed, or was filled before and is copied.
    fn move_into(&self, larger: &Self) {
        for slot in self.0.iter() {
            let entry = match slot.load(Ordering::Acquire) {
                FREE => slot.compare_exchange(FREE, SEALED, Ordering::Acquire, Ordering::Acquire).err(),
                entry => Some(entry),
            };
            let Some(entry) = entry else { continue };
            let free = larger.run((entry >> 32) as u32).find(|slot| slot.load(Ordering::Relaxed) == FREE);
            free.into_iter().for_each(|slot| slot.store(entry, Ordering::Relaxed));
        }
    }
}

pub(super) struct Index(Box<[Mutex<Table>]>);

impl Default for Index {
    fn default() -> Self {
        Self((0..SHARDS).map(|_| Mutex::default()).collect())
    }
}

impl Index {
    fn shard(&self, at: usize) -> MutexGuard<'_, Table> {
        self.0[at].lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn bytes(&self) -> usize {
        (0..SHARDS).map(|at| size_of_val(&*self.shard(at).0)).sum()
    }

    /// A table of this shard that is larger than one which has been outgrown.
    #[cold]
    pub fn after(&self, at: usize, outgrown: &Table) -> Table {
        let length = outgrown.0.len();
        if let Some(later) = Some(self.shard(at).clone()).filter(|table| table.0.len() > length) {
            return later;
        }
        // The system may take milliseconds to give this memory, so the shard is not locked yet.
        let larger = Table((0..(2 * length).max(64)).map(|_| AtomicU64::new(FREE)).collect());
        let mut table = self.shard(at);
        if table.0.len() == length {
            table.move_into(&larger);
            *table = larger;
        }
        table.clone()
    }
}
