//! Arrays that stay in memory while a budget lasts, and go on in a file after that.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use bytemuck::Pod;
use rustc_hash::FxHashMap;

/// Memory is taken for so many items at a time.
const CHUNK: usize = 1 << 14;
/// So many items are read or written together.
const PAGE: usize = 1 << 8;
/// An iterator takes so many items of a page at once, since each visit to the cache takes its lock.
const AHEAD: usize = 8;
/// The cache of a file may take one part in so many. A quarter of the room is left for them, and few are open at once.
const CACHE_PARTS: usize = 48;

/// The memory and the folder that a graph shares with the searches in it.
pub struct Room {
    bytes: AtomicUsize,
    used: AtomicUsize,
    folder: PathBuf,
    failure: OnceLock<io::ErrorKind>,
}

/// How many quarters of the room may be in use for an array to grow in memory. What is read in order gives way first.
#[derive(Clone, Copy)]
pub(crate) enum Claim {
    Graph = 1,
    Rows = 2,
    Table = 3,
}

impl Room {
    pub fn new(bytes: usize, folder: PathBuf) -> Arc<Self> {
        Arc::new(Self { bytes: bytes.into(), used: 0.into(), folder, failure: OnceLock::new() })
    }

    /// A room in which nothing goes to disk.
    pub fn unlimited() -> Arc<Self> {
        Self::new(usize::MAX, PathBuf::new())
    }

    /// What is in memory already stays there.
    pub fn resize(&self, bytes: usize) {
        self.bytes.store(bytes, Ordering::Relaxed);
    }

    pub(crate) fn bytes(&self) -> usize {
        self.bytes.load(Ordering::Relaxed)
    }

    /// Once a file has failed, no answer can be trusted.
    pub(crate) fn failure(&self) -> Option<io::ErrorKind> {
        self.failure.get().copied()
    }

    fn take(&self, bytes: usize, claim: Claim) -> bool {
        let within = |used: usize| Some(used + bytes).filter(|used| *used <= self.bytes() / 4 * claim as usize);
        self.used.fetch_update(Ordering::Relaxed, Ordering::Relaxed, within).is_ok()
    }
}

struct Page<T> {
    number: usize,
    is_dirty: bool,
    items: Vec<T>,
}

/// A file without a name, behind a direct-mapped cache.
struct Pages<T> {
    cache: Vec<Option<Page<T>>>,
    file: Option<File>,
    /// The pages that the file is long enough for.
    stored: usize,
    /// Those that could not be written. They keep the array whole until the search has noticed the failure.
    stranded: FxHashMap<usize, Vec<T>>,
}

impl<T: Pod> Pages<T> {
    fn new(room: &Room) -> Self {
        let pages = (room.bytes() / CACHE_PARTS / (PAGE * size_of::<T>())).max(1);
        let cache = std::iter::repeat_with(|| None).take(1 << pages.ilog2()).collect();
        Self { cache, file: None, stored: 0, stranded: FxHashMap::default() }
    }

    fn file_at(&mut self, page: usize, room: &Room) -> io::Result<&mut File> {
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(tempfile::tempfile_in(&room.folder)?),
        };
        file.seek(SeekFrom::Start(page as u64 * (PAGE * size_of::<T>()) as u64))?;
        Ok(file)
    }

    fn page(&mut self, number: usize, room: &Room) -> &mut Page<T> {
        let slot = number & (self.cache.len() - 1);
        let page = match self.cache[slot].take() {
            Some(page) if page.number == number => page,
            other => self.replace(other, number, room),
        };
        self.cache[slot].insert(page)
    }

    #[cold]
    fn replace(&mut self, old: Option<Page<T>>, number: usize, room: &Room) -> Page<T> {
        let mut page = old.unwrap_or_else(|| Page { number, is_dirty: false, items: vec![T::zeroed(); PAGE] });
        if page.is_dirty {
            match self.file_at(page.number, room).and_then(|file| file.write_all(bytemuck::cast_slice(&page.items))) {
                Ok(()) => self.stored = self.stored.max(page.number + 1),
                Err(error) => {
                    room.failure.get_or_init(|| error.kind());
                    self.stranded.insert(page.number, page.items.clone());
                }
            }
        }
        if let Some(items) = self.stranded.remove(&number) {
            return Page { number, is_dirty: true, items };
        }
        let bytes = bytemuck::cast_slice_mut(&mut page.items);
        if number < self.stored
            && let Err(error) = self.file_at(number, room).and_then(|file| file.read_exact(bytes))
        {
            room.failure.get_or_init(|| error.kind());
        }
        Page { number, is_dirty: false, ..page }
    }
}

pub(crate) struct Array<T> {
    /// The first items. A chunk keeps what was pushed to it after the array has been cut short.
    chunks: Vec<Vec<T>>,
    rest: Option<Box<Mutex<Pages<T>>>>,
    len: usize,
    claim: Claim,
    room: Arc<Room>,
}

impl<T> Drop for Array<T> {
    fn drop(&mut self) {
        self.room.used.fetch_sub(self.chunks.len() * CHUNK * size_of::<T>(), Ordering::Relaxed);
    }
}

impl<T: Pod> Array<T> {
    pub fn new(room: &Arc<Room>, claim: Claim) -> Self {
        Self { chunks: Vec::new(), rest: None, len: 0, claim, room: room.clone() }
    }

    /// So many copies of an item, to be read and written in any order.
    pub fn table(room: &Arc<Room>, len: usize, item: T) -> Self {
        let mut table = Self::new(room, Claim::Table);
        (0..len).for_each(|_| table.push(item));
        table
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn get(&self, at: usize) -> T {
        match self.chunks.get(at / CHUNK) {
            Some(chunk) => chunk[at % CHUNK],
            None => self.get_paged(at),
        }
    }

    #[inline(always)]
    pub fn set(&mut self, at: usize, item: T) {
        match self.chunks.get_mut(at / CHUNK) {
            Some(chunk) => chunk[at % CHUNK] = item,
            None => self.set_paged(at, item),
        }
    }

    #[inline(always)]
    pub fn push(&mut self, item: T) {
        let at = self.len;
        self.len += 1;
        match self.chunks.get_mut(at / CHUNK) {
            Some(chunk) if chunk.len() == at % CHUNK => chunk.push(item),
            Some(chunk) => chunk[at % CHUNK] = item,
            None => self.grow(at, item),
        }
    }

    /// Takes the last item, if more than so many are there.
    #[inline]
    pub fn pop_above(&mut self, len: usize) -> Option<T> {
        self.len = self.len.checked_sub(1).filter(|rest| *rest >= len)?;
        Some(self.get(self.len))
    }

    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    #[inline]
    pub fn items(&self, range: Range<usize>) -> Items<'_, T> {
        Items { array: self, range, ahead: None }
    }

    pub fn iter(&self) -> Items<'_, T> {
        self.items(0..self.len)
    }

    #[inline(never)]
    fn grow(&mut self, at: usize, item: T) {
        if self.rest.is_some() || !self.room.take(CHUNK * size_of::<T>(), self.claim) {
            return self.set_paged(at, item);
        }
        let mut chunk = Vec::with_capacity(if at == 0 { 0 } else { CHUNK });
        chunk.push(item);
        self.chunks.push(chunk);
    }

    #[inline(never)]
    fn get_paged(&self, at: usize) -> T {
        self.with_page(at, |page| page[at % PAGE])
    }

    /// The items from the last multiple of [`AHEAD`] on.
    #[inline(never)]
    fn get_ahead(&self, at: usize) -> [T; AHEAD] {
        self.with_page(at, |page| page.as_chunks().0[at % PAGE / AHEAD])
    }

    #[inline]
    fn with_page<R>(&self, at: usize, read: impl FnOnce(&[T]) -> R) -> R {
        let Some(rest) = &self.rest else { unreachable!("an item that is not in memory was paged") };
        read(&rest.lock().unwrap_or_else(PoisonError::into_inner).page(at / PAGE, &self.room).items)
    }

    #[inline(never)]
    fn set_paged(&mut self, at: usize, item: T) {
        let rest = self.rest.get_or_insert_with(|| Box::new(Mutex::new(Pages::new(&self.room))));
        let page = rest.get_mut().unwrap_or_else(PoisonError::into_inner).page(at / PAGE, &self.room);
        (page.items[at % PAGE], page.is_dirty) = (item, true);
    }
}

#[derive(Clone)]
pub(crate) struct Items<'a, T> {
    array: &'a Array<T>,
    range: Range<usize>,
    ahead: Option<[T; AHEAD]>,
}

impl<T: Pod> Iterator for Items<'_, T> {
    type Item = T;

    #[inline(always)]
    fn next(&mut self) -> Option<T> {
        let at = self.range.next()?;
        Some(match (self.array.chunks.get(at / CHUNK), &self.ahead) {
            (Some(chunk), _) => chunk[at % CHUNK],
            (None, Some(ahead)) if at % AHEAD > 0 => ahead[at % AHEAD],
            (None, _) => self.ahead.insert(self.array.get_ahead(at))[at % AHEAD],
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_array_is_whole_in_memory_on_disk_and_where_the_disk_fails() {
        let folder = std::env::temp_dir();
        for (bytes, folder, fails) in [(8 * CHUNK, folder.clone(), false), (0, folder.join("no such folder"), true)] {
            let (room, len) = (Room::new(bytes, folder), 3 * CHUNK);
            let mut array = Array::table(&room, len, 0u32);
            (0..len).map(|at| at * 259 % len).for_each(|at| array.set(at, at as u32));
            assert!(array.iter().eq(0..len as u32));
            assert_eq!((array.chunks.len(), room.failure().is_some()), (usize::from(!fails), fails));
        }
    }
}
