//! The index from a state to its number in an arena: about seven bytes a state, and one cache line a look-up.
//!
//! It has a shard for each range of hashes, and one thread at a time works on a shard.

use primed_system::{IN_BROWSER, hash, prefetch};
use wide::u8x16;

use crate::arena::{Arena, CHUNK, same};
use crate::crew::Threads;
use crate::mapped::Array;

const SLOTS: usize = 12;
const FULLEST: usize = 10;
/// Keys are looked up so many at a time.
pub(crate) const GROUP: usize = 64;
/// So many buckets are fetched together, well before they are needed. A fetch waits for its page to be looked up, and
/// only fetches that are close do that at the same time.
pub(crate) const BURST: usize = 32;

/// A byte of each state's hash, and in the last byte how many there are. The bits that a number does not need hold more
/// of the hash, since each key that is compared in vain has to come from memory.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Bucket {
    tags: [u8; 16],
    numbers: [u32; SLOTS],
}

impl Bucket {
    #[inline]
    fn len(&self) -> usize {
        self.tags[15].into()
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

#[inline]
fn tag(hash: u64) -> u8 {
    ((hash >> 8) as u8).max(1)
}

#[inline(always)]
pub(crate) fn home(hash: u64, places: usize) -> usize {
    if IN_BROWSER {
        // This is the same number. A product of 128 bits would be a call, and `places` has only 32.
        return (((hash >> 32) * places as u64 + ((u64::from(hash as u32) * places as u64) >> 32)) >> 32) as usize;
    }
    ((u128::from(hash) * places as u128) >> 64) as usize
}

pub(crate) struct Shard {
    buckets: Array<Bucket>,
    pub len: usize,
    /// How many shards the table has.
    shards: u64,
}

/// Where a shard has a state.
#[derive(Clone, Copy)]
pub(crate) struct Slot(u64);

#[derive(Default)]
pub(crate) struct Table {
    pub shards: Vec<Shard>,
}

/// The hashes and numbers of the states of one chunk, for each shard.
type Sorted = Vec<Vec<(u64, u32)>>;

fn sort_chunk((arena, shards): &(Arena, usize), (chunk, sorted): &mut (usize, Sorted)) {
    let rows = &arena.chunks[*chunk];
    *sorted = (0..*shards).map(|_| Vec::with_capacity(rows.len / shards * 5 / 4)).collect();
    let offer = |(hash, number)| sorted[home(hash, *shards)].push((hash, number));
    match rows.width {
        1 => rows.words.iter().map(|word| hash(&[*word])).zip((*chunk * CHUNK) as u32..).for_each(offer),
        _ => rows.iter().map(hash).zip((*chunk * CHUNK) as u32..).for_each(offer),
    }
}

#[expect(clippy::ptr_arg, reason = "the threads take what they share by value")]
fn fill_shard(chunks: &Vec<(usize, Sorted)>, (own, shard): &mut (usize, Shard)) {
    let bursts = || chunks.iter().flat_map(|(_, sorted)| sorted[*own].chunks(BURST));
    if shard.len == 0 {
        shard.buckets.populate();
    }
    shard.len += bursts().map(<[_]>::len).sum::<usize>();
    let (mut index, mut fetched) = (shard.index(), &[][..]);
    for coming in bursts().chain([&[][..]]) {
        coming.iter().for_each(|(hash, _)| index.touch(*hash));
        for &(hash, number) in std::mem::replace(&mut fetched, coming) {
            index.put(index.with_room(hash), hash, number);
        }
    }
}

impl Table {
    /// It has room for so many states if they are spread evenly.
    pub fn new(shards: usize, capacity: usize) -> Self {
        let buckets = capacity.div_ceil(shards * FULLEST).max(1);
        Self {
            shards: (0..shards)
                .map(|_| Shard { buckets: Array::zeroed(buckets), len: 0, shards: shards as u64 })
                .collect(),
        }
    }

    pub fn bytes(&self) -> usize {
        self.shards.iter().map(|shard| shard.buckets.len() * size_of::<Bucket>()).sum()
    }

    /// The size of a table for that many states.
    pub fn bytes_for(states: usize) -> usize {
        states.div_ceil(FULLEST) * size_of::<Bucket>()
    }

    /// The capacity that so many shards need for the states of an arena, which may not be spread evenly.
    pub fn needed(arena: &Arena, shards: usize) -> usize {
        let mut counts = vec![0; shards];
        arena.iter_from(0).for_each(|key| counts[home(hash(key), shards)] += 1);
        shards * counts.into_iter().max().unwrap_or(0)
    }

    /// Adds the states of an arena to an empty table, in which each shard has room for its own.
    pub fn fill(&mut self, arena: &mut Arena, threads: &mut impl Threads) {
        const CHUNKS_PER_THREAD: usize = 4;
        let (chunks, wave) =
            (arena.chunks.len(), if threads.count() == 1 { 1 } else { CHUNKS_PER_THREAD * threads.count() });
        let (mut context, mut shards) =
            ((std::mem::take(arena), self.shards.len()), self.shards.drain(..).enumerate().collect());
        for first in (0..chunks).step_by(wave) {
            let sorted;
            (context, sorted) = threads.each(
                context,
                (first..chunks.min(first + wave)).map(|at| (at, Vec::new())).collect(),
                sort_chunk,
            );
            shards = threads.each(sorted, shards, fill_shard).1;
        }
        (*arena, self.shards) = (context.0, shards.into_iter().map(|(_, shard)| shard).collect());
    }

    fn index(&self, hash: u64) -> Index<&[Bucket]> {
        let shard = &self.shards[home(hash, self.shards.len())];
        Index::new(&shard.buckets, shard.shards)
    }

    /// Starts to fetch the bucket of a state from memory.
    pub fn touch(&self, hash: u64) {
        self.index(hash).touch(hash);
    }

    pub fn number_of(&self, arena: &Arena, hash: u64, key: &[u64]) -> Option<u32> {
        self.index(hash).find(hash, |number| same(arena.get(number as usize), key)).ok()
    }

    /// Visits the hash and the number of each state, from the least hash to the greatest.
    pub fn in_order_of_hash<E>(
        &self,
        arena: &Arena,
        mut visit: impl FnMut(u64, usize) -> Result<(), E>,
    ) -> Result<(), E> {
        self.shards.iter().try_for_each(|shard| shard.in_order_of_hash(arena, &mut visit))
    }
}

impl Shard {
    pub fn capacity(&self) -> usize {
        self.buckets.len() * FULLEST
    }

    #[inline(always)]
    pub fn index(&mut self) -> Index<&mut [Bucket]> {
        Index::new(&mut self.buckets, self.shards)
    }

    /// Home buckets are in the order of the hashes, and no state lies past a bucket that has room. So only the
    /// states between two such buckets need sorting, and those that overflowed the shard's end into its start.
    fn in_order_of_hash<E>(&self, arena: &Arena, visit: &mut impl FnMut(u64, usize) -> Result<(), E>) -> Result<(), E> {
        const BUCKETS_AHEAD: usize = 4;
        let (buckets, mut cluster, mut wrapped) = (&self.buckets[..], Vec::new(), Vec::new());
        let index = Index::new(buckets, self.shards);
        for (at, bucket) in buckets.iter().enumerate() {
            let coming = buckets.get(at + BUCKETS_AHEAD).into_iter().flat_map(|bucket| index.numbers(bucket));
            coming.filter_map(|number| arena.first_word(number)).for_each(prefetch);
            for number in index.numbers(bucket) {
                let hash = hash(arena.get(number));
                (if index.home(hash) > at { &mut wrapped } else { &mut cluster }).push((hash, number));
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
}

/// A shard that is in use.
pub(crate) struct Index<B> {
    buckets: B,
    shards: u64,
    /// The bits that it takes to number all the states that the table has room for.
    number_bits: u32,
}

impl<B: std::ops::Deref<Target = [Bucket]>> Index<B> {
    #[inline(always)]
    fn new(buckets: B, shards: u64) -> Self {
        let slots = u32::try_from(shards * (buckets.len() * SLOTS) as u64).unwrap_or(u32::MAX);
        Self { buckets, shards, number_bits: u32::MAX >> (slots | u32::from(u16::MAX)).leading_zeros() }
    }

    fn numbers(&self, bucket: &Bucket) -> impl Iterator<Item = usize> {
        bucket.numbers[..bucket.len()].iter().map(|number| (number & self.number_bits) as usize)
    }

    /// The number in a slot, unless the bits beside it rule out that it is of a state with this hash.
    #[inline(always)]
    fn number_in(&self, bucket: &Bucket, slot: usize, hash: u64) -> Option<u32> {
        let number = bucket.numbers[slot] ^ (hash as u32 & !self.number_bits);
        (number <= self.number_bits).then_some(number)
    }

    #[inline(always)]
    fn home(&self, hash: u64) -> usize {
        home(hash.wrapping_mul(self.shards), self.buckets.len())
    }

    #[inline(always)]
    fn after(&self, bucket: usize) -> usize {
        if bucket + 1 == self.buckets.len() { 0 } else { bucket + 1 }
    }

    #[inline(always)]
    pub fn touch(&self, hash: u64) {
        let home = self.home(hash);
        prefetch(&self.buckets[home].tags);
        prefetch(&self.buckets[self.after(home)].tags);
    }

    #[inline(always)]
    pub fn touch_slot(&self, slot: Slot) {
        prefetch(&self.buckets[slot.0 as usize / 16].tags);
    }

    /// The state that the first two buckets seem to have, or else the first of all. If they are full, it starts to fetch
    /// the third.
    #[inline(always)]
    pub fn guess(&self, hash: u64) -> usize {
        use std::hint::select_unpredictable as select;
        let home = self.home(hash);
        let next = select(self.buckets[home].len() < SLOTS, home, self.after(home));
        let at = select(self.buckets[home].matches(tag(hash)) != 0, home, next);
        let bucket = &self.buckets[at];
        let slot = (bucket.matches(tag(hash)) | 1 << SLOTS).trailing_zeros() as usize;
        prefetch(&self.buckets[select(bucket.len() < SLOTS, at, self.after(at))].tags);
        let number = self.number_in(bucket, slot.min(SLOTS - 1), hash);
        select((slot < SLOTS) & number.is_some(), number.unwrap_or(0), 0) as usize
    }

    /// The number of a state, or else the bucket for it.
    #[inline(always)]
    pub fn find(&self, hash: u64, is_same: impl Fn(u32) -> bool) -> Result<u32, usize> {
        let mut at = self.home(hash);
        loop {
            let bucket = &self.buckets[at];
            let mut matches = bucket.matches(tag(hash));
            while matches != 0 {
                if let Some(number) = self.number_in(bucket, matches.trailing_zeros() as usize, hash)
                    && is_same(number)
                {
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
        while self.buckets[at].len() >= SLOTS {
            at = self.after(at);
        }
        at
    }
}

impl Index<&mut [Bucket]> {
    #[inline(always)]
    pub fn put(&mut self, bucket: usize, hash: u64, number: u32) -> Slot {
        let slot = Slot((16 * bucket + self.buckets[bucket].len()) as u64);
        self.buckets[bucket].put(hash, number | (hash as u32 & !self.number_bits));
        slot
    }

    #[inline(always)]
    pub fn renumber(&mut self, slot: Slot, number: u32) {
        let own = &mut self.buckets[slot.0 as usize / 16].numbers[slot.0 as usize % 16];
        *own = *own & !self.number_bits | number;
    }

    /// Takes back a state, with all that were put after it.
    pub fn take_back(&mut self, slot: Slot) {
        let (bucket, at) = (&mut self.buckets[slot.0 as usize / 16], slot.0 as usize % 16);
        bucket.tags[at..SLOTS].fill(0);
        bucket.tags[15] = bucket.tags[15].min(at as u8);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::crew::Alone;

    #[test]
    fn a_crowded_table_has_every_state_and_lists_them_in_the_order_of_their_hashes() {
        for (count, shards) in (0..400).step_by(7).zip([1, 2, 5].into_iter().cycle()) {
            let keys: Vec<[u64; 2]> = (0..count).map(|word| [word, count]).collect();
            let (mut arena, mut listed) = (Arena::default(), Vec::new());
            arena.extend(keys.iter().map(|key| &key[..]));
            // Nearly every slot of the fullest shard is taken.
            let mut table = Table::new(shards, (Table::needed(&arena, shards) / shards / SLOTS + 1) * FULLEST * shards);
            table.fill(&mut arena, &mut Alone);
            assert!(keys.iter().zip(0..).all(|(key, at)| table.number_of(&arena, hash(key), key) == Some(at)));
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
