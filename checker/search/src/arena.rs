//! States in the order in which they were found, which makes the store its own queue.

use primed_system::Rows;

/// Just under a power of two, so that the allocator does not round a chunk up to its next size.
pub(crate) const CHUNK: usize = (1 << 14) - 16;

#[inline(always)]
pub(crate) fn same(a: &[u64], b: &[u64]) -> bool {
    match (a, b) {
        ([a], [b]) => return a == b,
        ([a, c], [b, d]) => return (a ^ b) | (c ^ d) == 0,
        _ => {}
    }
    let (short, long) = if a.len() <= b.len() { (a, b) } else { (b, a) };
    short.iter().zip(long).all(|(a, b)| a == b) && long[short.len()..].iter().all(|word| *word == 0)
}

#[derive(Default)]
pub(crate) struct Arena {
    pub chunks: Vec<Rows>,
    len: usize,
    full_bytes: usize,
}

impl Arena {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn bytes(&self) -> usize {
        self.full_bytes + self.chunks.last().map_or(0, |chunk| 8 * chunk.words.capacity())
    }

    #[inline]
    pub fn get(&self, at: usize) -> &[u64] {
        self.chunks[at / CHUNK].get(at % CHUNK)
    }

    /// The width of the widest state.
    pub fn width(&self) -> usize {
        self.chunks.iter().map(|rows| rows.width).max().unwrap_or(0)
    }

    pub fn iter_from(&self, first: usize) -> impl Iterator<Item = &[u64]> {
        (first..self.len).map(|at| self.get(at))
    }

    #[inline]
    pub fn first_word(&self, at: usize) -> Option<&u64> {
        self.chunks.get(at / CHUNK).and_then(|rows| rows.words.get(at % CHUNK * rows.width))
    }

    #[inline(always)]
    pub fn push(&mut self, row: &[u64]) {
        if self.len.is_multiple_of(CHUNK) {
            self.start_chunk(row.len());
        }
        self.chunks[self.len / CHUNK].push(row);
        self.len += 1;
    }

    #[cold]
    fn start_chunk(&mut self, width: usize) {
        if let Some(full) = self.chunks.last_mut() {
            full.words.shrink_to_fit();
        }
        self.full_bytes = self.bytes();
        let words = Vec::with_capacity(if self.len == 0 { 0 } else { CHUNK * width });
        self.chunks.push(Rows { width, len: 0, words });
    }
}
