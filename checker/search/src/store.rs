//! Every state found so far.
//!
//! Once memory is short, the states go to disk. A successor then waits in memory until one pass over the disk
//! has shown which of those waiting are new: Korf's delayed duplicate detection.

use std::collections::VecDeque;
use std::io::Result;
use std::path::PathBuf;

use crate::arena::{Arena, CHUNK, Rows};
use crate::disk::Log;
use crate::parents::Parents;
use crate::successors::{Successors, hash};
use crate::table::{BATCH, Filter, Table};

#[derive(Clone, Debug)]
pub struct Storage {
    /// Whether a key only stands for its state, as under a symmetry or a view.
    pub has_keys: bool,
    /// The bytes of a bitstate filter to use instead of an exact store.
    pub bitstate: Option<usize>,
    /// Where to spill.
    pub folder: PathBuf,
}

/// How a state was first reached.
#[derive(Clone, Copy)]
struct Origin {
    /// `INITIAL` for none.
    parent: u64,
    generated: u64,
    action: u32,
}

const INITIAL: u64 = u64::MAX;
/// A table numbers its states with 32 bits.
const MOST_IN_MEMORY: usize = 4_000_000_000;

pub(crate) struct Spilled {
    pub keys: Log,
    pub states: Option<Log>,
}

pub(crate) struct Store {
    pub storage: Storage,
    /// All of them, or after spilling those that wait.
    pub keys: Arena,
    pub states: Arena,
    table: Table,
    waiting: Vec<Origin>,
    pub spilled: Option<Spilled>,
    pub filter: Option<Filter>,

    pub len: u64,
    pub initial: u64,
    pub parents: Parents,
    /// The first state of each level.
    pub levels: Vec<u64>,
    /// For each state that has not been checked, how many had been generated when it was found.
    pub unchecked: VecDeque<u64>,
    /// How many states each action found.
    pub found_by: Vec<u64>,
    pub budget: usize,
}

impl Store {
    pub fn new(storage: Storage) -> Result<Self> {
        let mut store = Self {
            filter: storage.bitstate.map(Filter::new),
            storage,
            keys: Arena::default(),
            states: Arena::default(),
            table: Table::default(),
            waiting: Vec::new(),
            spilled: None,
            len: 0,
            initial: 0,
            parents: Parents::default(),
            levels: Vec::new(),
            unchecked: VecDeque::new(),
            found_by: Vec::new(),
            budget: usize::MAX,
        };
        if store.filter.is_some() {
            store.spill()?;
        }
        Ok(store)
    }

    /// What stays in memory even after spilling.
    pub fn fixed_bytes(&self) -> usize {
        8 * (self.parents.words.capacity() + self.levels.capacity() + self.unchecked.capacity())
            + self.filter.as_ref().map_or(0, Filter::bytes)
    }

    pub fn bytes(&self) -> usize {
        let waiting = self.waiting.len() * (size_of::<Origin>() + 2 * size_of::<u64>());
        self.fixed_bytes() + self.keys.bytes() + self.states.bytes() + self.table.bytes() + waiting
    }

    pub fn has_waiting(&self) -> bool {
        !self.waiting.is_empty()
    }

    pub fn level_of(&self, state: u64) -> usize {
        self.levels.partition_point(|first| *first <= state)
    }

    pub fn number_of(&self, hash: u64, key: &[u64]) -> Option<u32> {
        self.table.find(&self.keys, hash, key).ok()
    }

    pub fn touch(&self, hashes: impl Iterator<Item = u64> + Clone) {
        self.table.touch_with_states(&self.keys, hashes);
    }

    /// Adds the successors of a run that starts at `first`, or initial states. `generated` came before them.
    /// Returns `false` if it stopped at `most` states.
    pub fn add(&mut self, successors: &Successors, first: Option<u64>, generated: u64, most: u64) -> Result<bool> {
        for batch in successors.candidates.chunks(BATCH) {
            if self.keys.len() + BATCH > self.table.capacity() || self.bytes() > self.budget {
                self.make_room()?;
            }
            self.table.touch_with_states(&self.keys, batch.iter().map(|candidate| candidate.hash));
            for candidate in batch {
                let key = successors.key(candidate);
                let Err(bucket) = self.table.find(&self.keys, candidate.hash, key) else { continue };
                if self.len >= most {
                    return Ok(false);
                }
                if self.filter.as_mut().is_some_and(|filter| !filter.is_new(candidate.hash)) {
                    continue;
                }
                self.table.put(bucket, candidate.hash, self.keys.len() as u32);
                self.keys.push(key);
                if self.storage.has_keys {
                    self.states.push(successors.extra(candidate));
                }
                let parent = first.map_or(INITIAL, |first| first + u64::from(candidate.parent));
                let origin = Origin {
                    parent,
                    generated: generated.saturating_add(candidate.generated),
                    action: candidate.action,
                };
                if self.spilled.is_some() { self.waiting.push(origin) } else { self.confirm(origin) }
            }
        }
        Ok(true)
    }

    #[inline]
    fn confirm(&mut self, origin: Origin) {
        if self.levels.last().is_none_or(|last| origin.parent != INITIAL && origin.parent >= *last) {
            self.levels.push(self.len);
        }
        if origin.parent == INITIAL {
            self.initial += 1;
        } else {
            self.parents.push(origin.parent);
            if origin.action as usize >= self.found_by.len() {
                self.found_by.resize(origin.action as usize + 1, 0);
            }
            self.found_by[origin.action as usize] += 1;
        }
        self.unchecked.push_back(origin.generated);
        self.len += 1;
    }

    #[cold]
    pub fn make_room(&mut self) -> Result<()> {
        let len = self.keys.len();
        if len + BATCH > self.table.capacity() {
            let factors: &[usize] = if len < 1 << 19 {
                &[16, 8, 5]
            } else if len < 1 << 24 {
                &[8, 6, 5]
            } else {
                &[6, 5]
            };
            let others = self.bytes() - self.table.bytes();
            let fits = |capacity: &usize| {
                let filled = others + (others - self.fixed_bytes()) / len.max(1) * (capacity - len) / 2;
                *capacity <= MOST_IN_MEMORY && (filled + Table::bytes_for(*capacity) <= self.budget || len < CHUNK)
            };
            if let Some(capacity) = factors.iter().map(|quarters| (len + BATCH) / 4 * quarters).find(fits) {
                self.table.rebuild(&self.keys, capacity);
                return Ok(());
            }
        } else if len < CHUNK {
            return Ok(());
        }
        if self.spilled.is_some() { self.settle() } else { self.spill() }
    }

    pub fn spill(&mut self) -> Result<()> {
        self.table = Table::default();
        let log = |arena: &mut Arena| {
            let mut log = Log::create(&self.storage.folder)?;
            arena.chunks.iter().try_for_each(|rows| log.append(rows))?;
            Result::Ok(log)
        };
        let states = self.storage.has_keys.then(|| log(&mut self.states)).transpose()?;
        self.spilled = Some(Spilled { keys: log(&mut self.keys)?, states });
        (self.keys, self.states) = Default::default();
        Ok(())
    }

    /// Numbers those waiting states that are not on disk already.
    pub fn settle(&mut self) -> Result<()> {
        let Some(spilled) = self.spilled.as_mut().filter(|_| !self.waiting.is_empty()) else { return Ok(()) };
        let mut is_known = vec![false; self.waiting.len()];
        let mut hashes = Vec::with_capacity(BATCH);
        for block in 0..if self.filter.is_some() { 0 } else { spilled.keys.blocks() } {
            let rows = spilled.keys.block(block)?;
            for first in (0..rows.len).step_by(BATCH) {
                hashes.clear();
                hashes.extend((first..rows.len.min(first + BATCH)).map(|at| hash(rows.get(at))));
                self.table.touch(hashes.iter().copied());
                for (hash, at) in hashes.iter().zip(first..) {
                    if let Ok(number) = self.table.find(&self.keys, *hash, rows.get(at)) {
                        is_known[number as usize] = true;
                    }
                }
            }
        }
        self.table = Table::default();
        for (arena, log) in [(&mut self.keys, Some(&mut spilled.keys)), (&mut self.states, spilled.states.as_mut())] {
            let Some(log) = log else { continue };
            for (rows, known) in std::mem::take(arena).chunks.into_iter().zip(is_known.chunks(CHUNK)) {
                let mut new = Rows::default();
                rows.iter().zip(known).filter(|(_, known)| !**known).for_each(|(row, _)| new.push(row));
                log.append(&new)?;
            }
        }
        self.unchecked.reserve_exact(is_known.iter().filter(|known| !**known).count());
        let waiting = std::mem::take(&mut self.waiting);
        waiting.into_iter().zip(is_known).filter(|(_, known)| !known).for_each(|(origin, _)| self.confirm(origin));
        Ok(())
    }

    /// Copies at most `most` states from `first` on, all of one level.
    pub fn copy(&mut self, first: u64, most: usize, to: &mut Rows) -> Result<()> {
        let end = self.levels.get(self.level_of(first)).copied().unwrap_or(self.len);
        let (rows, at) = match &mut self.spilled {
            Some(spilled) => spilled.states.as_mut().unwrap_or(&mut spilled.keys).around(first)?,
            None => {
                let arena = if self.storage.has_keys { &self.states } else { &self.keys };
                (&arena.chunks[first as usize / CHUNK], first as usize % CHUNK)
            }
        };
        to.copy_from(rows, at..rows.len.min(at + most.min((end - first) as usize)));
        Ok(())
    }

    /// Takes states from a checkpoint, which are known to be distinct.
    pub fn restore(&mut self, keys: &Rows, states: &Rows, total: usize) -> Result<()> {
        if self.spilled.is_none() && (self.bytes() + Table::bytes_for(total) > self.budget || total > MOST_IN_MEMORY) {
            self.spill()?;
        }
        if let Some(spilled) = &mut self.spilled {
            spilled.keys.append(keys)?;
            return spilled.states.as_mut().map_or(Ok(()), |log| log.append(states));
        }
        keys.iter().for_each(|row| self.keys.push(row));
        states.iter().for_each(|row| self.states.push(row));
        if self.keys.len() == total {
            self.table.rebuild(&self.keys, total + total / 4 + BATCH);
        }
        Ok(())
    }

    /// Goes through the keys of all settled states, with the states if those are apart.
    pub fn for_each_block(&mut self, mut visit: impl FnMut(&Rows, &Rows) -> Result<()>) -> Result<()> {
        let none = Rows::default();
        match &mut self.spilled {
            Some(Spilled { keys, states }) => (0..keys.blocks()).try_for_each(|at| {
                visit(keys.block(at)?, states.as_mut().map_or(Ok(&none), |states| states.block(at))?)
            }),
            None => (self.keys.chunks.iter().enumerate())
                .try_for_each(|(at, keys)| visit(keys, self.states.chunks.get(at).unwrap_or(&none))),
        }
    }
}
