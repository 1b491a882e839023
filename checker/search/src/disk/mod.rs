//! The states that no longer fit in memory, in files that have no name and go when the process does.
//!
//! Each state is there twice. A `log` has the states in the order of their numbers, so it is the queue and gives
//! traces. Sorted `run`s have the keys in the order of their hashes, as in a log-structured merge tree, so that
//! finding out whether a state is known costs a few pages at most.

mod bloom;
mod log;
mod run;

use std::fs::File;
use std::io::{Read, Result, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use fixedbitset::FixedBitSet;
use primed_system::hash;

use crate::Tuning;
use crate::arena::Arena;
use crate::mapped::Array;
use crate::table::Table;
pub(crate) use log::Log;
use run::{Run, RunWriter, rank};

/// A file that grows at its end.
struct Words {
    file: File,
    len: u64,
}

impl Words {
    fn create(folder: &Path) -> Result<Self> {
        Ok(Self { file: tempfile::tempfile_in(folder)?, len: 0 })
    }

    fn append(&mut self, words: &[u64]) -> Result<()> {
        self.file.seek(SeekFrom::Start(8 * self.len))?;
        self.file.write_all(bytemuck::cast_slice(words))?;
        self.len += words.len() as u64;
        Ok(())
    }

    fn read(&self, first: u64, count: usize, to: &mut Vec<u64>) -> Result<()> {
        to.resize(count, 0);
        (&self.file).seek(SeekFrom::Start(8 * first))?;
        (&self.file).read_exact(bytemuck::cast_slice_mut(to))
    }
}

/// The set of the keys that have left memory. No key is in two runs.
pub(crate) struct Runs {
    /// From the oldest. Each is at least twice as long as the next, so they are few.
    runs: Vec<Run>,
    folder: PathBuf,
    tuning: Tuning,
}

impl Runs {
    pub fn new(folder: &Path, tuning: Tuning) -> Self {
        Self { runs: Vec::new(), folder: folder.to_owned(), tuning }
    }

    /// What it keeps in memory.
    pub fn bytes(&self) -> usize {
        self.runs.iter().map(Run::bytes).sum()
    }

    /// Frees most of that memory. Look-ups then read more, and give the same answers.
    pub fn drop_filters(&mut self) {
        self.runs.iter_mut().for_each(Run::drop_filter);
    }

    /// Adds the keys of an arena that are not `known`. Its table lists them by hash, so nothing large is sorted.
    ///
    /// A new filter gets its run's share of `room`. Older runs got theirs when they were a larger part of the
    /// whole, but as lengths halve from run to run, all filters together take less than twice `room`.
    pub fn add(&mut self, keys: Arena, table: Table, known: &FixedBitSet, room: usize) -> Result<()> {
        let count = (keys.len() - known.count_ones(..)) as u64;
        if count == 0 {
            return Ok(());
        }
        let total = count + self.runs.iter().map(Run::len).sum::<u64>();
        let bits = ((room as u64).saturating_mul(8) / total).min(self.tuning.filter_bits as u64);
        let writer = |count, width| RunWriter::create(&self.folder, &self.tuning, count, width, bits);

        let mut sorted = writer(count, keys.width())?;
        table.in_order_of_hash(&keys, |hash, number| match known.contains(number) {
            true => Ok(()),
            false => sorted.push(rank(hash), keys.get(number)),
        })?;
        drop((keys, table));
        let mut newest = sorted.finish()?;
        while let Some(mut older) = self.runs.pop_if(|older| older.len() < 2 * newest.len()) {
            [&mut older, &mut newest].into_iter().for_each(Run::drop_filter);
            newest = writer(older.len() + newest.len(), older.width().max(newest.width()))?.merge(&older, &newest)?;
        }
        self.runs.push(newest);
        Ok(())
    }

    /// Marks those keys of an arena, from `first` on, that some run has.
    pub fn mark_known(&self, keys: &Arena, first: usize, known: &mut FixedBitSet) -> Result<()> {
        if self.runs.is_empty() {
            return Ok(());
        }
        // Each is a rank above a number.
        let (mut suspects, mut count) = (Array::<u64>::zeroed(keys.len() - first), 0);
        let parts = |suspect: u64| ((suspect >> 32) as u32, suspect as u32 as usize);
        for number in first..keys.len() {
            let rank = rank(hash(keys.get(number)));
            suspects[count] = u64::from(rank) << 32 | number as u64;
            count += usize::from(self.runs.iter().fold(false, |any, run| any | run.may_have(rank)));
        }
        // In this order each run is read from its start to its end, and no page is read twice.
        suspects[..count].sort_unstable();
        for run in self.runs.iter().rev() {
            let mut reader = run.reader();
            for at in 0..std::mem::take(&mut count) {
                let (rank, number) = parts(suspects[at]);
                if reader.has(rank, || keys.get(number))? {
                    known.insert(number);
                } else {
                    suspects[count] = suspects[at];
                    count += 1;
                }
            }
        }
        Ok(())
    }
}
