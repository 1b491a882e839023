//! The index from a state to its number in an arena: about seven bytes a state, and one cache line a look-up.

use memmap2::MmapMut;

use crate::arena::{Arena, same};
use crate::successors::hash;

const SLOTS: usize = 12;
const FULLEST: usize = 10;
/// States are added so many at a time.
pub(crate) const BATCH: usize = 64;
/// A bucket is fetched so many states before it is needed.
pub(crate) const AHEAD: usize = 16;

/// A byte of each state's hash, and in the last byte how many there are.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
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

/// Mapped straight from the system, which takes the memory back at once. The allocator would keep it for a
/// while, and so hold an old table and its successor together.
enum Buckets {
    Mapped(MmapMut),
    /// For a small table, or where the system refuses.
    Allocated(Vec<Bucket>),
}

impl Buckets {
    fn new(count: usize) -> Self {
        const HUGE_PAGE: usize = 2 << 20;
        let bytes = count * size_of::<Bucket>();
        match (bytes >= HUGE_PAGE).then(|| MmapMut::map_anon(bytes.next_multiple_of(HUGE_PAGE))) {
            Some(Ok(map)) => {
                #[cfg(target_os = "linux")]
                drop(map.advise(memmap2::Advice::HugePage));
                Self::Mapped(map)
            }
            _ => Self::Allocated(vec![Bucket::default(); count.max(256)]),
        }
    }
}

impl std::ops::Deref for Buckets {
    type Target = [Bucket];

    #[inline(always)]
    fn deref(&self) -> &[Bucket] {
        match self {
            Self::Mapped(map) => bytemuck::cast_slice(map),
            Self::Allocated(buckets) => buckets,
        }
    }
}

impl std::ops::DerefMut for Buckets {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [Bucket] {
        match self {
            Self::Mapped(map) => bytemuck::cast_slice_mut(map),
            Self::Allocated(buckets) => buckets,
        }
    }
}

pub(crate) struct Table {
    buckets: Buckets,
}

impl Default for Table {
    fn default() -> Self {
        Self { buckets: Buckets::new(0) }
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

    /// Starts to fetch the buckets of these states from memory.
    #[inline]
    pub fn touch(&self, hashes: impl Iterator<Item = u64>) {
        hashes.for_each(|hash| prefetch(&self.buckets[self.home(hash)].tags));
    }

    /// Starts to fetch the state that a bucket seems to have.
    #[inline(always)]
    pub fn touch_state(&self, arena: &Arena, hash: u64) {
        let bucket = &self.buckets[self.home(hash)];
        let slot = bucket.matches(tag(hash)).trailing_zeros() as usize / 8;
        let number = std::hint::select_unpredictable(slot < SLOTS, bucket.numbers[slot.min(SLOTS - 1)], 0);
        arena.first_word(number as usize).into_iter().for_each(prefetch);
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
        *self = Self::default();
        self.buckets = Buckets::new(capacity.div_ceil(FULLEST));
        let mut ahead = [0; AHEAD];
        let mut hashes = arena.chunks.iter().flat_map(|rows| rows.iter()).map(hash);
        for step in 0..arena.len() + AHEAD {
            let coming = hashes.next().unwrap_or(0);
            self.touch([coming].into_iter());
            let hash = std::mem::replace(&mut ahead[step % AHEAD], coming);
            let Some(number) = step.checked_sub(AHEAD) else { continue };
            let mut at = self.home(hash);
            while self.buckets[at].len() == SLOTS {
                at = (at + 1) % self.buckets.len();
            }
            self.put(at, hash, number as u32);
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
