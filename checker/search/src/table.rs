//! The index from a state to its number in an arena: about seven bytes a state, and one cache line a look-up.

use std::hint::black_box;

use crate::arena::{Arena, same};
use crate::successors::hash;

const SLOTS: usize = 12;
const FULLEST: usize = 10;
/// So many buckets are fetched from memory at once.
pub(crate) const BATCH: usize = 64;

/// A byte of each state's hash, and in the last byte how many there are.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Bucket {
    tags: u128,
    numbers: [u32; SLOTS],
}

impl Bucket {
    #[inline]
    fn len(&self) -> usize {
        (self.tags >> 120) as usize
    }

    /// The top bit of at least each byte that equals the tag.
    #[inline]
    fn matches(&self, tag: u8) -> u128 {
        const ONES: u128 = (u128::MAX / 255) >> 32;
        let differences = self.tags ^ (ONES * u128::from(tag));
        differences.wrapping_sub(ONES) & !differences & (ONES << 7)
    }
}

#[inline]
fn tag(hash: u64) -> u8 {
    ((hash >> 8) as u8).max(1)
}

pub(crate) struct Table {
    buckets: Vec<Bucket>,
}

impl Default for Table {
    fn default() -> Self {
        Self { buckets: vec![Bucket::default(); 256] }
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

    #[inline]
    fn home(&self, hash: u64) -> usize {
        ((u128::from(hash) * self.buckets.len() as u128) >> 64) as usize
    }

    /// Loads that do not depend on each other wait for memory together.
    #[inline]
    pub fn touch(&self, hashes: impl Iterator<Item = u64>) {
        black_box(hashes.fold(0, |sum, hash| sum ^ self.buckets[self.home(hash)].numbers[0]));
    }

    /// Also fetches the states that these buckets seem to have.
    #[inline]
    pub fn touch_with_states(&self, arena: &Arena, hashes: impl Iterator<Item = u64> + Clone) {
        self.touch(hashes.clone());
        if arena.len() > 1 << 16 {
            black_box(hashes.fold(0, |sum, hash| {
                let bucket = &self.buckets[self.home(hash)];
                let slot = bucket.matches(tag(hash)).trailing_zeros() as usize / 8;
                let number = std::hint::select_unpredictable(slot < SLOTS, bucket.numbers[slot.min(SLOTS - 1)], 0);
                sum ^ arena.get(number as usize).first().unwrap_or(&0)
            }));
        }
    }

    /// The number of a state, or else the bucket for it.
    #[inline(always)]
    pub fn find(&self, arena: &Arena, hash: u64, key: &[u64]) -> Result<u32, usize> {
        let mut at = self.home(hash);
        loop {
            let bucket = &self.buckets[at];
            let mut matches = bucket.matches(tag(hash));
            while matches != 0 {
                let number = bucket.numbers[matches.trailing_zeros() as usize / 8];
                if same(arena.get(number as usize), key) {
                    return Ok(number);
                }
                matches &= matches - 1;
            }
            if bucket.len() < SLOTS {
                return Err(at);
            }
            at = if at + 1 == self.buckets.len() { 0 } else { at + 1 };
        }
    }

    #[inline]
    pub fn put(&mut self, bucket: usize, hash: u64, number: u32) {
        let bucket = &mut self.buckets[bucket];
        let slot = bucket.len();
        bucket.numbers[slot] = number;
        bucket.tags += 1 << 120 | u128::from(tag(hash)) << (8 * slot);
    }

    /// The old table goes first, since the arena has all that it had.
    pub fn rebuild(&mut self, arena: &Arena, capacity: usize) {
        self.buckets = Vec::new();
        self.buckets = vec![Bucket::default(); capacity.div_ceil(FULLEST).max(256)];
        let mut hashes = Vec::with_capacity(BATCH);
        for first in (0..arena.len()).step_by(BATCH) {
            hashes.clear();
            hashes.extend((first..arena.len().min(first + BATCH)).map(|at| hash(arena.get(at))));
            self.touch(hashes.iter().copied());
            for (hash, number) in hashes.iter().zip(first..) {
                let mut at = self.home(*hash);
                while self.buckets[at].len() == SLOTS {
                    at = (at + 1) % self.buckets.len();
                }
                self.put(at, *hash, number as u32);
            }
        }
    }
}

/// Holzmann's bitstate hashing: a few bits for each state, which may hide one that is new.
pub(crate) struct Filter {
    words: Vec<u64>,
    ones: u64,
    /// How many states are likely to have been hidden.
    pub missed: f64,
}

impl Filter {
    const PROBES: u64 = 3;

    pub fn new(bytes: usize) -> Self {
        Self { words: vec![0; (bytes / 8).max(1)], ones: 0, missed: 0.0 }
    }

    pub fn bytes(&self) -> usize {
        8 * self.words.len()
    }

    pub fn is_new(&mut self, hash: u64) -> bool {
        let bits = 64 * self.words.len() as u64;
        let before = self.ones;
        let stride = hash.rotate_left(32).wrapping_mul(0x9e37_79b9_7f4a_7c15) | 1;
        for probe in 0..Self::PROBES {
            let bit = ((u128::from(hash.wrapping_add(stride.wrapping_mul(probe))) * u128::from(bits)) >> 64) as usize;
            self.ones += !self.words[bit / 64] >> (bit % 64) & 1;
            self.words[bit / 64] |= 1 << (bit % 64);
        }
        if self.ones > before {
            let hidden = (before as f64 / bits as f64).powi(Self::PROBES as i32);
            self.missed += hidden / (1.0 - hidden);
        }
        self.ones > before
    }
}
