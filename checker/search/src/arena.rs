//! States in the order in which they were found, which makes the store its own queue.

use std::ops::Range;

use primed_system::{Rows, States};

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

/// Adds states to a chunk. One that has a good part of its states gets room for all, so that it is not moved again.
pub(crate) fn fill(chunk: &mut Rows, more: States) {
    chunk.widen(more.width);
    if chunk.len + more.count >= CHUNK / 64 {
        chunk.words.reserve_exact((CHUNK - chunk.len) * chunk.width);
    }
    chunk.extend(more);
    if chunk.len == CHUNK {
        chunk.words.shrink_to_fit();
    }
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
        self.full_bytes
            + self.chunks.last().filter(|last| last.len < CHUNK).map_or(0, |chunk| 8 * chunk.words.capacity())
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

    /// Copies at most so many states, all of one chunk.
    pub fn copy(&self, first: usize, most: usize, to: &mut Rows) {
        let (rows, at) = (&self.chunks[first / CHUNK], first % CHUNK);
        to.copy_from(rows, at..rows.len.min(at + most));
    }

    pub fn extend<'a>(&mut self, mut rows: impl ExactSizeIterator<Item = &'a [u64]>) {
        for (mut chunk, places) in self.open(rows.len()) {
            rows.by_ref().take(places.len()).for_each(|row| fill(&mut chunk, States::one(row)));
            self.close(chunk);
        }
    }

    /// Hands out the chunks that so many more states go to, each with the places among those of its own.
    pub fn open(&mut self, count: usize) -> Vec<(Rows, Range<usize>)> {
        let (mut last, mut opened) = (self.chunks.pop_if(|last| last.len < CHUNK && count > 0), Vec::new());
        let mut done = 0;
        while done < count {
            let rows = last.take().unwrap_or_default();
            let end = count.min(done + CHUNK - rows.len);
            opened.push((rows, std::mem::replace(&mut done, end)..end));
        }
        opened
    }

    /// Takes one of those back, filled.
    pub fn close(&mut self, chunk: Rows) {
        self.len = self.chunks.len() * CHUNK + chunk.len;
        self.full_bytes += if chunk.len == CHUNK { 8 * chunk.words.capacity() } else { 0 };
        self.chunks.push(chunk);
    }
}
