//! A file of keys in the order of their hashes, with an index of its pages and a filter in memory.

use std::io::Result;
use std::ops::Range;
use std::path::Path;

use primed_system::hash;

use super::Words;
use super::bloom::Bloom;
use crate::Tuning;
use crate::arena::same;

/// The part of a hash by which a run is sorted. Different keys may share it, so keys are always compared too.
#[inline]
pub fn rank(hash: u64) -> u32 {
    (hash >> 32) as u32
}

pub struct Run {
    file: Words,
    /// The words of each key, and of each page but the last.
    width: usize,
    page_words: usize,
    buffer_pages: usize,
    /// The rank of the first key of each page.
    fences: Vec<u32>,
    filter: Bloom,
}

impl Run {
    pub fn len(&self) -> u64 {
        self.file.len / self.width as u64
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn bytes(&self) -> usize {
        self.filter.bytes() + size_of_val(&self.fences[..])
    }

    pub fn drop_filter(&mut self) {
        self.filter = Bloom::default();
    }

    #[inline]
    pub fn may_have(&self, rank: u32) -> bool {
        self.filter.may_have(rank)
    }

    pub fn reader(&self) -> RunReader<'_> {
        RunReader { run: self, words: Vec::new(), pages: 0..0, page: 0 }
    }
}

/// Goes through a run in one direction.
pub struct RunReader<'a> {
    run: &'a Run,
    /// The words of the pages that were read last.
    words: Vec<u64>,
    pages: Range<usize>,
    /// Where the last look-up began.
    page: usize,
}

impl RunReader<'_> {
    /// It reads further and further ahead while the pages that are wanted lie close together.
    fn page(&mut self, page: usize) -> Result<&[u64]> {
        let Run { file, page_words, buffer_pages, .. } = self.run;
        if !self.pages.contains(&page) {
            let is_close = (self.pages.end..=self.pages.end + 1).contains(&page);
            self.pages = page..page + if is_close { (2 * self.pages.len()).clamp(1, *buffer_pages) } else { 1 };
            let first = page as u64 * *page_words as u64;
            file.read(first, (file.len - first).min((self.pages.len() * page_words) as u64) as usize, &mut self.words)?;
        }
        let rest = &self.words[(page - self.pages.start) * page_words..];
        Ok(&rest[..rest.len().min(*page_words)])
    }

    /// The ranks that it is asked about must not decrease. The key is fetched only if one of its rank is there.
    #[inline]
    pub fn has<'k>(&mut self, wanted: u32, key: impl Fn() -> &'k [u64]) -> Result<bool> {
        if !self.run.may_have(wanted) {
            return Ok(false);
        }
        let Run { fences, width, .. } = self.run;
        if fences.get(self.page + 1).is_some_and(|next| *next < wanted) {
            self.page += fences[self.page + 1..].partition_point(|first| *first < wanted);
        }
        // The keys of one rank may go on in the next pages.
        let more = fences[self.page + 1..].iter().take_while(|first| **first == wanted).count();
        for page in self.page..=self.page + more {
            let words = self.page(page)?;
            let (mut low, mut size) = (0, words.len() / width);
            while size > 1 {
                let middle = low + size / 2;
                let is_before = rank(hash(&words[middle * width..][..*width])) < wanted;
                (low, size) = (std::hint::select_unpredictable(is_before, middle, low), size - size / 2);
            }
            let ranked = words[low * width..].chunks_exact(*width).map(|own| (rank(hash(own)), own));
            if ranked.take_while(|(rank, _)| *rank <= wanted).any(|(rank, own)| rank == wanted && same(own, key())) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// The keys of a run one by one.
struct Cursor<'a> {
    run: &'a Run,
    buffer: Vec<u64>,
    /// How many words of the file have been read, and how many of the buffer have been passed.
    read: u64,
    at: usize,
    /// That of the present key, or [`Self::END`].
    rank: u64,
}

impl<'a> Cursor<'a> {
    const END: u64 = u64::MAX;

    fn new(run: &'a Run) -> Result<Self> {
        let mut cursor = Self { run, buffer: Vec::new(), read: 0, at: 0, rank: 0 };
        cursor.advance().map(|()| cursor)
    }

    #[inline]
    fn key(&self) -> &[u64] {
        &self.buffer[self.at..][..self.run.width]
    }

    #[inline]
    fn advance(&mut self) -> Result<()> {
        let Run { file, width, page_words, buffer_pages, .. } = self.run;
        self.at += width;
        if self.at >= self.buffer.len() {
            let count = (file.len - self.read).min((page_words * buffer_pages) as u64);
            file.read(self.read, count as usize, &mut self.buffer)?;
            (self.read, self.at) = (self.read + count, 0);
        }
        self.rank = if self.buffer.is_empty() { Self::END } else { rank(hash(self.key())).into() };
        Ok(())
    }
}

pub struct RunWriter {
    run: Run,
    /// Whole pages and then the one that is being filled, which ends at `page_end`.
    buffer: Vec<u64>,
    page_end: usize,
}

impl RunWriter {
    /// For so many keys of at most this width.
    pub fn create(folder: &Path, tuning: &Tuning, keys: u64, width: usize, filter_bits: u64) -> Result<Self> {
        let width = width.max(1);
        let page_keys = (tuning.page_words / width).max(1);
        let run = Run {
            file: Words::create(folder)?,
            width,
            page_words: page_keys * width,
            buffer_pages: tuning.buffer_pages,
            fences: Vec::with_capacity(keys.div_ceil(page_keys as u64) as usize),
            filter: Bloom::new(keys, filter_bits),
        };
        Ok(Self { run, buffer: Vec::new(), page_end: 0 })
    }

    /// The ranks must not decrease.
    #[inline]
    pub fn push(&mut self, rank: u32, key: &[u64]) -> Result<()> {
        if self.buffer.len() == self.page_end {
            self.start_page(rank)?;
        }
        self.run.filter.insert(rank);
        self.buffer.extend((0..self.run.width).map(|at| key.get(at).copied().unwrap_or(0)));
        Ok(())
    }

    #[cold]
    fn start_page(&mut self, rank: u32) -> Result<()> {
        if self.buffer.len() >= self.run.page_words * self.run.buffer_pages {
            self.run.file.append(&self.buffer)?;
            self.buffer.clear();
        }
        self.run.fences.push(rank);
        self.page_end = self.buffer.len() + self.run.page_words;
        Ok(())
    }

    pub fn finish(mut self) -> Result<Run> {
        self.run.file.append(&self.buffer)?;
        Ok(self.run)
    }

    /// Writes the keys of two runs, and finishes.
    pub fn merge(mut self, one: &Run, other: &Run) -> Result<Run> {
        let mut cursors = [Cursor::new(one)?, Cursor::new(other)?];
        loop {
            let least = &mut cursors[usize::from(cursors[1].rank < cursors[0].rank)];
            if least.rank == Cursor::END {
                return self.finish();
            }
            self.push(least.rank as u32, least.key())?;
            least.advance()?;
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn keys_of_one_rank_are_told_apart_across_pages() {
        let mut by_rank = BTreeMap::new();
        let collision = |key: u64| by_rank.insert(rank(hash(&[key])), key).map(|other| [other, key]);
        let pair = (1..).map(|key: u64| hash(&[key, key])).find_map(collision).expect("two keys of one rank");
        let (shared, folder) = (rank(hash(&[pair[0]])), tempfile::tempdir().expect("a folder"));
        for count in [1, 2] {
            let tuning = Tuning { page_words: 1, ..Tuning::TINY };
            let mut writer = RunWriter::create(folder.path(), &tuning, 2, 2, 3).expect("a file");
            pair[..count].iter().try_for_each(|key| writer.push(shared, &[*key])).expect("a file");
            let run = writer.finish().expect("a file");
            let found = pair.each_ref().map(|key| run.reader().has(shared, || std::slice::from_ref(key)).ok());
            assert_eq!(found, [Some(true), Some(count == 2)]);
        }
    }
}
