//! Finds the numbers of many keys in a store that has spilled, without a read for each: a Grace hash join.
//!
//! The keys that are asked about go to files by their hashes. For each file, the states with such hashes fit in memory.

use std::io::Result;
use std::sync::atomic::{AtomicBool, Ordering};

use primed_system::{LabelledGraph, Rows, hash};

use crate::Tuning;
use crate::arena::Arena;
use crate::crew::Alone;
use crate::disk::Log;
use crate::graph::NOWHERE;
use crate::store::Store;
use crate::table::Table;

/// Each takes two open files.
const MOST_PARTITIONS: usize = 256;

struct Partition {
    asked: Log,
    /// Those that have yet to be written.
    waiting: Rows,
}

pub(crate) struct Join {
    partitions: Vec<Partition>,
    block_states: usize,
}

/// A table goes by the high bits of a hash and by the low ones, so this mixes them again.
fn partition_of(key_hash: u64, partitions: usize) -> usize {
    (((hash(&[key_hash]) >> 32) * partitions as u64) >> 32) as usize
}

impl Partition {
    fn flush(&mut self) -> Result<()> {
        self.asked.append(std::mem::take(&mut self.waiting).iter())
    }
}

impl Join {
    /// Empties the store's memory, which the join then uses.
    pub fn new(store: &mut Store, tuning: Tuning) -> Result<Self> {
        store.spill()?;
        let (states, width) = (store.len as usize, store.key_width());
        let bytes = states * (8 * width + size_of::<u32>()) + Table::bytes_for(states + states / 4);
        let room = (store.budget.saturating_sub(store.bytes()) / 2).max(1);
        let count = bytes.div_ceil(room).max(states.div_ceil(tuning.most_in_memory)).clamp(1, MOST_PARTITIONS);
        let block_states = (room / 8 / count / (8 * width.max(1))).clamp(1, tuning.block_states);
        let partition =
            |_| Ok(Partition { asked: Log::create(&store.storage.folder, block_states)?, waiting: Rows::default() });
        Ok(Self { partitions: (0..count).map(partition).collect::<Result<_>>()?, block_states })
    }

    /// Gives what stands for the key's number until [`Self::finish`].
    pub fn ask(&mut self, key: &[u64]) -> Result<u32> {
        let number = partition_of(hash(key), self.partitions.len());
        let partition = &mut self.partitions[number];
        partition.waiting.push(key);
        if partition.waiting.len >= self.block_states {
            partition.flush()?;
        }
        Ok(number as u32)
    }

    /// Puts the numbers into the edges from the states from `first` on. Says how many of the keys have none.
    /// After an interrupt, those edges lead nowhere.
    pub fn finish(
        self,
        store: &mut Store,
        graph: &mut impl LabelledGraph,
        first: u64,
        interrupt: &AtomicBool,
    ) -> Result<u64> {
        let (count, mut answers) = (self.partitions.len(), Vec::new());
        for (own, mut partition) in self.partitions.into_iter().enumerate() {
            if interrupt.load(Ordering::Relaxed) {
                graph.retarget(first, &mut |_| NOWHERE);
                return Ok(0);
            }
            partition.flush()?;
            let (mut keys, mut numbers, mut next) = (Arena::default(), Vec::new(), 0);
            store.for_each_block(|block, _| {
                let found: Vec<_> =
                    block.iter().zip(next..).filter(|(key, _)| partition_of(hash(key), count) == own).collect();
                keys.extend(found.iter().map(|(key, _)| *key));
                numbers.extend(found.iter().map(|(_, number)| *number));
                next += block.len as u32;
                Ok(())
            })?;
            let mut table = Table::new(1, keys.len() + keys.len() / 4);
            table.fill(&mut keys, &mut Alone);
            let mut found = Log::create(&store.storage.folder, self.block_states)?;
            for block in 0..partition.asked.blocks() {
                let number = |key| table.number_of(&keys, hash(key), key).map_or(NOWHERE, |at| numbers[at as usize]);
                let block: Vec<u64> = partition.asked.block(block)?.iter().map(|key| number(key).into()).collect();
                found.append(block.chunks(1))?;
            }
            answers.push((found, 0, Vec::new().into_iter()));
        }
        let (mut missing, mut failure) = (0, None);
        graph.retarget(first, &mut |partition| {
            let (log, next, block) = &mut answers[partition as usize];
            if block.len() == 0 {
                let read = log.block(*next).map_err(|error| failure = Some(error));
                (*block, *next) =
                    (read.map_or(Vec::new(), |rows| rows.words.clone()).into_iter(), *next + usize::from(read.is_ok()));
            }
            let target = block.next().map_or(NOWHERE, |number| number as u32);
            missing += u64::from(target == NOWHERE);
            target
        });
        failure.map_or(Ok(missing), Err)
    }
}
