//! The index from a state to its number in an arena: about seven bytes a state, and one cache line a look-up.

use std::sync::{Mutex, PoisonError};

use primed_system::hash;

use wide::u8x16;

use crate::arena::{Arena, CHUNK, same};
use crate::mapped::Array;

const SLOTS: usize = 12;
const FULLEST: usize = 10;
/// Each of the threads that fill a new table hashes every state, so more would gain little.
const MOST_FILLERS: usize = 8;
/// States are added so many at a time.
pub(crate) const GROUP: usize = 64;
/// A bucket is fetched so many states before it is needed.
pub(crate) const AHEAD: usize = 32;

/// A byte of each state's hash, and in the last byte how many there are.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
struct Bucket {
    tags: [u8; 16],
    numbers: [u32; SLOTS],
}

impl Bucket {
    #[inline]
    fn len(&self) -> usize {
        self.tags[15].into()
    }

    #[inline]
    fn numbers(&self) -> impl Iterator<Item = usize> {
        self.numbers[..self.len()].iter().map(|number| *number as usize)
    }

    #[inline(always)]
    fn put(&mut self, hash: u64, number: u32) {
        let slot = self.len();
        (self.numbers[slot], self.tags[slot]) = (number, tag(hash));
        self.tags[15] += 1;
    }

    /// A bit for each slot that has the tag.
    #[inline]
    fn matches(&self, tag: u8) -> u32 {
        u8x16::from_array(self.tags).simd_eq(u8x16::splat(tag)).to_bitmask() % (1 << SLOTS)
    }
}

/// A plain load would hold up everything after it. `docs/performance.md` has the gain.
#[inline(always)]
fn prefetch<T: Copy>(place: &T) {
    #[cfg(target_arch = "x86_64")]
    #[allow(unsafe_code)]
    // SAFETY: every x86-64 processor has SSE, and a prefetch changes nothing that a program can see.
    unsafe {
        std::arch::x86_64::_mm_prefetch(std::ptr::from_ref(place).cast(), std::arch::x86_64::_MM_HINT_T0);
    }
    #[cfg(not(target_arch = "x86_64"))]
    std::hint::black_box(*place);
}

#[inline]
fn tag(hash: u64) -> u8 {
    ((hash >> 8) as u8).max(1)
}

pub(crate) struct Table {
    buckets: Array<Bucket>,
}

/// It has room for one group.
impl Default for Table {
    fn default() -> Self {
        Self { buckets: Array::zeroed(GROUP.div_ceil(FULLEST)) }
    }
}

impl Table {
    pub fn bytes(&self) -> usize {
        self.buckets.len() * size_of::<Bucket>()
    }

    pub fn capacity(&self) -> usize {
        self.buckets.len() * FULLEST
    }

    /// The size of a table for that many states.
    pub fn bytes_for(states: usize) -> usize {
        states.div_ceil(FULLEST) * size_of::<Bucket>()
    }

    #[inline(always)]
    pub fn index(&mut self) -> Index<'_> {
        Index(&mut self.buckets)
    }

    /// Visits the hash and the number of each state, from the least hash to the greatest.
    ///
    /// Home buckets are in the order of the hashes, and no state lies past a bucket that has room. So only the
    /// states between two such buckets need sorting, and those that overflowed the table's end into its start.
    pub fn in_order_of_hash<E>(
        &self,
        arena: &Arena,
        mut visit: impl FnMut(u64, usize) -> Result<(), E>,
    ) -> Result<(), E> {
        const BUCKETS_AHEAD: usize = 4;
        let (buckets, mut cluster, mut wrapped) = (&self.buckets[..], Vec::new(), Vec::new());
        for (at, bucket) in buckets.iter().enumerate() {
            let coming = buckets.get(at + BUCKETS_AHEAD).into_iter().flat_map(Bucket::numbers);
            coming.filter_map(|number| arena.first_word(number)).for_each(prefetch);
            for number in bucket.numbers() {
                let hash = hash(arena.get(number));
                (if home(hash, buckets.len()) > at { &mut wrapped } else { &mut cluster }).push((hash, number));
            }
            let is_last = at + 1 == buckets.len();
            if is_last {
                cluster.append(&mut wrapped);
            }
            if is_last || bucket.len() < SLOTS {
                cluster.sort_unstable_by_key(|(hash, _)| *hash);
                cluster.drain(..).try_for_each(|(hash, number)| visit(hash, number))?;
            }
        }
        Ok(())
    }

    /// The old table goes first, since the arena has all that it had. Each thread fills a stretch of the new one.
    pub fn rebuild(&mut self, arena: &Arena, capacity: usize, threads: usize) {
        *self = Self::default();
        self.buckets = Array::zeroed(capacity.max(GROUP).div_ceil(FULLEST));
        let (total, threads) = (self.buckets.len(), threads.clamp(1, MOST_FILLERS));
        let length = total.div_ceil(threads);
        let stretches = Mutex::new(self.buckets.chunks_mut(length).zip((0..).step_by(length)));
        let overflow = Mutex::new(Vec::new());
        let work = || {
            while let Some((buckets, first)) = { stretches.lock().unwrap_or_else(PoisonError::into_inner).next() } {
                let beyond = fill(buckets, first, total, arena);
                overflow.lock().unwrap_or_else(PoisonError::into_inner).extend(beyond);
            }
        };
        std::thread::scope(|scope| {
            // A thread that cannot be started leaves its stretch to the others.
            (1..threads).for_each(|_| drop(std::thread::Builder::new().spawn_scoped(scope, work)));
            work();
        });
        let mut index = self.index();
        for (hash, number) in overflow.into_inner().unwrap_or_else(PoisonError::into_inner) {
            index.put(index.with_room(hash), hash, number);
        }
    }
}

#[inline(always)]
fn home(hash: u64, buckets: usize) -> usize {
    ((u128::from(hash) * buckets as u128) >> 64) as usize
}

/// Adds the states that belong in a stretch of a table, and returns those that find no room before its end.
fn fill(buckets: &mut [Bucket], first: usize, total: usize, arena: &Arena) -> Vec<(u64, u32)> {
    let (mut own, mut overflow) = (vec![(0, 0); CHUNK.min(arena.len())], Vec::new());
    let (length, place) = (buckets.len(), |hash: u64| home(hash, total).wrapping_sub(first));
    for (rows, start) in arena.chunks.iter().zip((0..).step_by(CHUNK)) {
        let mut count = 0;
        let mut offer = |(hash, number): (u64, u32)| {
            own[count] = (hash, number);
            count += usize::from(place(hash) < length);
        };
        match rows.width {
            1 => rows.words.iter().map(|word| hash(&[*word])).zip(start..).for_each(&mut offer),
            _ => rows.iter().map(hash).zip(start..).for_each(&mut offer),
        }
        for (at, &(hash, number)) in own[..count].iter().enumerate() {
            own[..count].get(at + AHEAD).into_iter().for_each(|(coming, _)| prefetch(&buckets[place(*coming)].tags));
            match buckets[place(hash)..].iter_mut().find(|bucket| bucket.len() < SLOTS) {
                Some(bucket) => bucket.put(hash, number),
                None => overflow.push((hash, number)),
            }
        }
    }
    overflow
}

/// A table that is in use.
pub(crate) struct Index<'a>(&'a mut [Bucket]);

impl Index<'_> {
    #[inline(always)]
    fn home(&self, hash: u64) -> usize {
        home(hash, self.0.len())
    }

    #[inline(always)]
    fn after(&self, bucket: usize) -> usize {
        if bucket + 1 == self.0.len() { 0 } else { bucket + 1 }
    }

    /// Starts to fetch the bucket of a state from memory.
    #[inline(always)]
    pub fn touch(&self, hash: u64) {
        prefetch(&self.0[self.home(hash)].tags);
    }

    /// Starts to fetch the state that a bucket seems to have.
    #[inline(always)]
    pub fn touch_state(&self, arena: &Arena, hash: u64) {
        let bucket = &self.0[self.home(hash)];
        let slot = (bucket.matches(tag(hash)) | 1 << SLOTS).trailing_zeros() as usize;
        let number = std::hint::select_unpredictable(slot < SLOTS, bucket.numbers[slot.min(SLOTS - 1)], 0);
        arena.first_word(number as usize).into_iter().for_each(prefetch);
    }

    /// The number of a state, or else the bucket for it.
    #[inline(always)]
    pub fn find(&self, arena: &Arena, hash: u64, key: &[u64]) -> Result<u32, usize> {
        let mut at = self.home(hash);
        loop {
            let bucket = &self.0[at];
            let mut matches = bucket.matches(tag(hash));
            while matches != 0 {
                let number = bucket.numbers[matches.trailing_zeros() as usize];
                if same(arena.get(number as usize), key) {
                    return Ok(number);
                }
                matches &= matches - 1;
            }
            if bucket.len() < SLOTS {
                return Err(at);
            }
            at = self.after(at);
        }
    }

    #[inline(always)]
    fn with_room(&self, hash: u64) -> usize {
        let mut at = self.home(hash);
        while self.0[at].len() >= SLOTS {
            at = self.after(at);
        }
        at
    }

    #[inline(always)]
    pub fn put(&mut self, bucket: usize, hash: u64, number: u32) {
        self.0[bucket].put(hash, number);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_that_several_threads_filled_has_every_state() {
        let (mut arena, mut table, count) = (Arena::default(), Table::default(), 24 * CHUNK as u64);
        (0..count).for_each(|word| arena.push(&[word]));
        // Nearly every slot is taken, so each stretch overflows into the next.
        table.rebuild(&arena, arena.len() / SLOTS * FULLEST + 1000, 3);
        let index = table.index();
        assert!((0..count).all(|word| index.find(&arena, hash(&[word]), &[word]) == Ok(word as u32)));
    }

    #[test]
    fn a_crowded_table_lists_its_states_in_the_order_of_their_hashes() {
        for count in (0..400).step_by(7) {
            let (mut arena, mut table, mut listed) = (Arena::default(), Table::default(), Vec::new());
            (0..count).for_each(|word| arena.push(&[word, count]));
            table.rebuild(&arena, (arena.len() / SLOTS + 1) * FULLEST, 1);
            let visit = |hash, number| {
                listed.push((hash, number));
                Ok::<_, ()>(())
            };
            assert_eq!(table.in_order_of_hash(&arena, visit), Ok(()));
            let mut expected: Vec<_> = arena.iter_from(0).map(hash).zip(0..).collect();
            expected.sort_unstable();
            assert_eq!(listed, expected);
        }
    }
}
