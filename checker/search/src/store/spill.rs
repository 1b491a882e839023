//! The store once memory is short.
//!
//! Memory then holds only the keys met since it was last emptied. A successor that is not among them waits there,
//! and all that wait are looked up on disk together: Korf's delayed duplicate detection. They are numbered in the
//! order in which they came, so every state gets the number that it would have had in memory.

use std::io::Result;

use fixedbitset::FixedBitSet;
use primed_system::Rows;

use super::Store;
use crate::arena::{Arena, CHUNK};
use crate::crew::Alone;
use crate::disk::{Log, Runs};
use crate::table::Table;
use crate::tree::{Brood, Origin};

pub(crate) struct Spilled {
    /// Every key that has a number, and its state if the key only stands for it.
    pub(super) keys: Log,
    pub(super) states: Option<Log>,
    /// Every key that has a number and is no longer in memory.
    runs: Runs,
    /// The keys in memory before this one no longer wait.
    settled: usize,
    /// Those of them that got no number, since a run had them.
    known: FixedBitSet,
    /// For each key that waits, job by job.
    pub(super) waiting: Vec<Vec<Origin>>,
}

impl Spilled {
    pub(super) fn fixed_bytes(&self) -> usize {
        self.runs.bytes() + self.keys.bytes() + self.states.as_ref().map_or(0, Log::bytes)
    }

    /// With the two words for each state that settling it takes.
    pub(super) fn waiting_bytes(&self, waiting: usize) -> usize {
        waiting * (size_of::<Origin>() + 2 * size_of::<u64>()) + self.known.len() / 8
    }
}

impl Store {
    /// How many keys have not been looked up on disk yet.
    pub fn waiting(&self) -> usize {
        self.spilled.as_ref().map_or(0, |spilled| self.keys.len() - spilled.settled)
    }

    /// The words of the widest key on disk.
    pub fn key_width(&self) -> usize {
        self.spilled.as_ref().map_or(0, |spilled| spilled.keys.width())
    }

    /// Writes the logs of a store that has had all its states in memory.
    fn start_logs(&mut self) -> Result<Spilled> {
        let (folder, tuning) = (&self.storage.folder, self.tuning);
        let log = |arena: &Arena| {
            let mut log = Log::create(folder, tuning.block_states.min(CHUNK))?;
            log.append(arena.iter_from(0)).map(|()| log)
        };
        let (keys, states) = (log(&self.keys)?, self.storage.has_keys.then(|| log(&self.states)).transpose()?);
        let (runs, settled) = (Runs::new(folder, tuning), self.keys.len());
        self.states = Arena::default();
        Ok(Spilled { keys, states, runs, settled, known: FixedBitSet::new(), waiting: Vec::new() })
    }

    /// Moves all the keys and states in memory to disk.
    pub fn spill(&mut self) -> Result<()> {
        self.settle()?;
        if self.spilled.is_none() {
            self.spilled = Some(self.start_logs()?);
        }
        let (keys, table) =
            (std::mem::take(&mut self.keys), std::mem::replace(&mut self.table, Table::new(self.shards, 0)));
        let Some(spilled) = &mut self.spilled else { return Ok(()) };
        let known = std::mem::take(&mut spilled.known);
        spilled.settled = 0;
        // A bitstate search has decided by its bits what is new, and never asks the disk.
        if self.bitstate.is_some() { Ok(()) } else { spilled.runs.add(keys, table, &known, self.budget / 8) }
    }

    /// Gives up the memory that only saves reading.
    pub fn drop_filters(&mut self) {
        self.spilled.iter_mut().for_each(|spilled| spilled.runs.drop_filters());
    }

    /// Numbers those waiting states that are not on disk already.
    pub fn settle(&mut self) -> Result<()> {
        self.settle_within(u64::MAX).map(drop)
    }

    /// The same, up to `most` states. If one more is new, it gives the origin of that, and the
    /// store must take no others.
    pub(super) fn settle_within(&mut self, most: u64) -> Result<Option<Origin>> {
        let Some(spilled) = self.spilled.as_mut().filter(|spilled| !spilled.waiting.is_empty()) else {
            return Ok(None);
        };
        let (first, end) = (std::mem::replace(&mut spilled.settled, self.keys.len()), self.keys.len());
        let (waiting, states) = (std::mem::take(&mut spilled.waiting), std::mem::take(&mut self.states));
        let mut known = std::mem::take(&mut spilled.known);
        known.grow(end);
        spilled.runs.mark_known(&self.keys, first, &mut known)?;

        let is_new = |number: &usize| !known.contains(*number);
        let (new, room) = (known.count_zeroes(first..), most.saturating_sub(self.len));
        let taken = room.min(new as u64) as usize;
        let logs =
            [(self.keys.iter_from(first), Some(&mut spilled.keys)), (states.iter_from(0), spilled.states.as_mut())];
        for (rows, log) in logs {
            let rows = rows.zip(first..).filter(|(_, number)| is_new(number)).map(|(row, _)| row);
            log.map_or(Ok(()), |log| log.append(rows.take(taken)))?;
        }
        drop(states);
        let (mut numbers, mut left, mut beyond) = (first.., taken, None);
        for mut origins in waiting {
            origins.retain(|_| numbers.next().is_some_and(|number| is_new(&number)));
            beyond = beyond.or(origins.get(left).copied());
            origins.truncate(left);
            left -= origins.len();
            self.confirm(Brood::of(origins));
        }
        self.spilled.iter_mut().for_each(|spilled| spilled.known = std::mem::take(&mut known));
        Ok(beyond)
    }

    /// Takes states from a checkpoint, which are known to be distinct and `total` in all.
    pub fn restore(&mut self, keys: &Rows, states: &Rows, total: usize) -> Result<()> {
        self.keys.extend(keys.iter());
        self.len += keys.len as u64;
        let restored = match &mut self.spilled {
            Some(spilled) => {
                spilled.keys.append(keys.iter())?;
                spilled.states.as_mut().map_or(Ok(()), |log| log.append(states.iter()))?;
                spilled.settled = self.keys.len();
                spilled.keys.len() as usize
            }
            None => {
                self.states.extend(states.iter());
                self.keys.len()
            }
        };
        let (len, capacity) = (self.keys.len(), self.keys.len() + self.keys.len() / 4);
        let is_over = len >= CHUNK && self.bytes() + Table::bytes_for(capacity) > self.budget;
        let is_full = is_over || len >= self.tuning.most_in_memory;
        if is_full || restored == total {
            self.rebuild_table(&mut Alone, capacity.max(Table::needed(&self.keys, self.shards)));
        }
        if is_full { self.spill() } else { Ok(()) }
    }
}
