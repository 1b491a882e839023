//! The index from a state to its number in an arena: about seven bytes a state, and one cache line a look-up.

use memmap2::MmapMut;
use wide::u8x16;

use crate::arena::{Arena, CHUNK, same};
use crate::successors::hash;

const SLOTS: usize = 12;
const FULLEST: usize = 10;
/// States are added so many at a time.
pub(crate) const GROUP: usize = 64;
/// A bucket is fetched so many states before it is needed.
pub(crate) const AHEAD: usize = 16;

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

    #[inline(always)]
    pub fn index(&mut self) -> Index<'_> {
        Index(&mut self.buckets)
    }

    /// The old table goes first, since the arena has all that it had.
    pub fn rebuild(&mut self, arena: &Arena, capacity: usize) {
        *self = Self::default();
        self.buckets = Buckets::new(capacity.div_ceil(FULLEST));
        let (mut index, mut ahead) = (self.index(), [0; AHEAD]);
        let mut step = |number: usize, coming: u64| {
            index.touch(coming);
            let hash = std::mem::replace(&mut ahead[number % AHEAD], coming);
            if let Some(number) = number.checked_sub(AHEAD) {
                index.put(index.with_room(hash), hash, number as u32);
            }
        };
        for (rows, first) in arena.chunks.iter().zip((0..).step_by(CHUNK)) {
            match rows.width {
                1 => rows.words.iter().zip(first..).for_each(|(word, number)| step(number, hash(&[*word]))),
                _ => rows.iter().zip(first..).for_each(|(row, number)| step(number, hash(row))),
            }
        }
        (arena.len()..arena.len() + AHEAD).for_each(|number| step(number, 0));
    }
}

/// A table that is in use.
pub(crate) struct Index<'a>(&'a mut [Bucket]);

impl Index<'_> {
    #[inline(always)]
    fn home(&self, hash: u64) -> usize {
        ((u128::from(hash) * self.0.len() as u128) >> 64) as usize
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
        let bucket = &mut self.0[bucket];
        let slot = bucket.len();
        (bucket.numbers[slot], bucket.tags[slot]) = (number, tag(hash));
        bucket.tags[15] += 1;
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
